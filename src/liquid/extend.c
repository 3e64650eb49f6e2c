/* Values for the faces beyond the surface, which particles near it read. The first layer follows the liquid. Further
 * out, spray keeps its own velocity and falls freely, and empty faces take their neighbours'. */
#include <string.h>

#include "liquid/parts.h"

/* The layers of empty faces that a particle can reach in a move. */
enum { EMPTY_LAYERS = 2 };

/* Whether an open face and the next one at a side have no wall between them. */
static bool are_joined(const Solids *solids, int axis, ptrdiff_t face, int side)
{
  const ptrdiff_t *stride = solids->grid->block.stride;
  const float *between = solids->open[side_axis(side)] + face + side % 2 * stride[side_axis(side)];
  return side_axis(side) == axis || between[0] > 0 || between[-stride[axis]] > 0;
}

enum { FIELDS = 3 };

typedef struct {
  const Solids *solids;
  const Real *depth;
  int axis;
  uint8_t *marks;
  Real *fields[FIELDS];
} Extension;

/* Gives a face the mean of its neighbours that have one of the marks. False if there are none. */
static bool take_mean(const Extension *extension, uint8_t sources, ptrdiff_t face)
{
  const Block *block = &extension->solids->grid->block;
  Real sums[FIELDS] = {0}, count = 0;
  for (int side = 0; side < 2 * block->dimensions; side++) {
    const ptrdiff_t other = block_beyond(block, face, side);
    if (!(extension->marks[other] & sources) || !are_joined(extension->solids, extension->axis, face, side)) continue;
    for (int n = 0; n < FIELDS; n++) sums[n] += extension->fields[n][other];
    count++;
  }
  for (int n = 0; n < FIELDS && count > 0; n++) extension->fields[n][face] = sums[n] / count;
  return count > 0;
}

static PetscErrorCode exchange(const Extension *extension)
{
  const Block *block = &extension->solids->grid->block;
  PetscFunctionBeginUser;
  for (int f = 0; f < FIELDS; f++) PetscCall(halo_exchange(block, extension->fields[f], sizeof(Real), 1));
  PetscFunctionReturn(halo_exchange(block, extension->marks, 1, 1));
}

static PetscErrorCode add_layer(const Extension *extension, uint8_t sources)
{
  const Block *block = &extension->solids->grid->block;
  const Range faces = block_range(block, (Location)extension->axis);
  const ptrdiff_t row = block->stride[1], plane = block->stride[2];
  const int n = faces.hi[0];
  LIST(ptrdiff_t) layer = {0};
  PetscFunctionBeginUser;
  PetscCall(exchange(extension));
  uint8_t *restrict is_next = NEW(uint8_t, n + 1);
  FOR_EACH_ROW (faces, j, k) {
    const ptrdiff_t first = block_index(block, 0, j, k);
    const uint8_t *restrict m = extension->marks + first;
    for (int i = 0; i < n; i++)
      is_next[i] = !(m[i] & (sources | MARK_WALL)) &
                   !!((m[i - 1] | m[i + 1] | m[i - row] | m[i + row] | m[i - plane] | m[i + plane]) & sources);
    for (const uint8_t *at = is_next; (at = memchr(at, 1, (size_t)(is_next + n - at))); at++)
      if (take_mean(extension, sources, first + (at - is_next))) LIST_PUSH(layer, first + (at - is_next));
  }
  for (size_t m = 0; m < layer.count; m++) extension->marks[layer.items[m]] |= MARK_EXTENDED;
  free(layer.items);
  free(is_next);
  PetscFunctionReturn(0);
}

/* To the pressure, a wet face weighs only its open share, and at the surface only its share of liquid. A third of that
 * is enough to be trusted. */
static inline Real trust_in(const Extension *extension, ptrdiff_t face)
{
  const Real depth = extension->depth[face],
             other = extension->depth[face - extension->solids->grid->block.stride[extension->axis]];
  const Real open = extension->solids->open[extension->axis][face];
  return depth > 0 && other > 0 ? open : open * (Real)lesser(3 / steepening(depth, other), 1);
}

typedef struct {
  ptrdiff_t face;
  Real values[FIELDS];
} Calmed;

static Calmed calm(const Extension *extension, ptrdiff_t face, Real trust)
{
  const Block *block = &extension->solids->grid->block;
  Calmed calmed = {.face = face};
  Real total = trust;
  for (int n = 0; n < FIELDS; n++) calmed.values[n] = trust * extension->fields[n][face];
  for (int side = 0; side < 2 * block->dimensions; side++) {
    const ptrdiff_t other = block_beyond(block, face, side);
    if (!(extension->marks[other] & MARK_WET) || !are_joined(extension->solids, extension->axis, face, side)) continue;
    const Real weight = (Real)(greater(trust_in(extension, other) - trust, 0) / 2);
    for (int n = 0; n < FIELDS; n++) calmed.values[n] += weight * extension->fields[n][other];
    total += weight;
  }
  for (int n = 0; n < FIELDS; n++) calmed.values[n] /= total;
  return calmed;
}

/* A sliver can have any speed, but particles would carry that away whole. So it leans on its neighbours. */
static PetscErrorCode calm_slivers(const Extension *extension)
{
  const Block *block = &extension->solids->grid->block;
  const Range faces = block_range(block, (Location)extension->axis);
  LIST(Calmed) list = {0};
  PetscFunctionBeginUser;
  PetscCall(exchange(extension));
  FOR_EACH_ROW (faces, j, k) {
    const ptrdiff_t first = block_index(block, 0, j, k);
    for (ptrdiff_t face = first; face < first + faces.hi[0]; face++) {
      const Real trust = extension->marks[face] & MARK_WET ? trust_in(extension, face) : 1;
      if (trust < 1) LIST_PUSH(list, calm(extension, face, trust));
    }
  }
  for (size_t m = 0; m < list.count; m++)
    for (int n = 0; n < FIELDS; n++) extension->fields[n][list.items[m].face] = list.items[m].values[n];
  free(list.items);
  PetscFunctionReturn(0);
}

/* A wall lets go of what moves away from it in a cell without pressure: its face then follows the one opposite. */
static void let_go(const Liquid *liquid, ptrdiff_t cell, int side, Real *u)
{
  const ptrdiff_t stride = liquid->grid->block.stride[side_axis(side)];
  const ptrdiff_t face = cell + side % 2 * stride, opposite = cell + !(side % 2) * stride;
  if (liquid->depth[cell] > 0 || liquid->marks[side_axis(side)][opposite] & MARK_WALL) return;
  u[face] = side_is_upper(side) ? lesser(u[face], u[opposite]) : greater(u[face], u[opposite]);
}

/* A thin wall's face serves both its sides, so it keeps the wall's velocity. */
static void let_go_of_solids(const Liquid *liquid, int axis, Real *u)
{
  const Solids *solids = liquid->solids;
  const Block *block = &liquid->grid->block;
  const Range faces = block_range(block, (Location)axis);
  FOR_EACH_ROW (faces, j, k) {
    for (int i = 0; i < faces.hi[0] && solids_near_row(solids, (Location)axis, j, k); i++) {
      const ptrdiff_t above = block_index(block, i, j, k), below = above - block->stride[axis];
      if ((solids->fraction[above] == 1) == (solids->fraction[below] == 1)) continue;
      solids->fraction[above] == 1 ? let_go(liquid, below, 2 * axis + 1, u) : let_go(liquid, above, 2 * axis, u);
    }
  }
}

static PetscErrorCode meet_walls(const Liquid *liquid, Real *const *velocity)
{
  const Block *block = &liquid->grid->block;
  PetscFunctionBeginUser;
  solids_impose_velocity(liquid->solids, velocity);
  for (int axis = 0; axis < block->dimensions; axis++) {
    PetscCall(halo_exchange(block, velocity[axis], sizeof(Real), 1));
    if (liquid->solids->any) let_go_of_solids(liquid, axis, velocity[axis]);
    for (int side = 2 * axis; side < 2 * axis + 2; side++) {
      if (!is_domain_wall(liquid->grid, side)) continue;
      const Range cells = block_boundary_layer(block, ON_CELLS, side, 0);
      FOR_EACH_CELL (cells, i, j, k) {
        const ptrdiff_t cell = block_index(block, i, j, k);
        velocity[axis][cell + side % 2 * block->stride[axis]] = 0;
        let_go(liquid, cell, side, velocity[axis]);
      }
    }
  }
  PetscFunctionReturn(0);
}

/* The saved velocity is treated alike, so that particles feel only what the grid has done. */
PetscErrorCode liquid_extend(void *self, const Step *step)
{
  Liquid *liquid = self;
  (void)step;
  PetscFunctionBeginUser;
  for (int axis = 0; axis < liquid->world->dimensions; axis++) {
    const Extension extension = {liquid->solids,
                                 liquid->depth,
                                 axis,
                                 liquid->marks[axis],
                                 {liquid->velocity[axis], liquid->saved[axis], liquid->shift[axis]}};
    PetscCall(calm_slivers(&extension));
    PetscCall(add_layer(&extension, MARK_WET));
    for (int n = 0; n < EMPTY_LAYERS; n++) PetscCall(add_layer(&extension, MARK_WET | MARK_EXTENDED | MARK_CARRIED));
  }
  PetscCall(meet_walls(liquid, liquid->velocity));
  PetscFunctionReturn(meet_walls(liquid, liquid->saved));
}
