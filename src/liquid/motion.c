/* Moves the particles, and puts those that a solid has caught back into the open. A gas can drop such particles and
 * seed others, but here they are the liquid's volume. */
#include "grid/advect.h"
#include "liquid/parts.h"
#include "particles/move.h"

/* A particle goes at most a cell in each round. One that is still in a solid cell after the last is crushed. */
enum { ROUNDS = 4 };

/* How far from a solid a particle is put, in finest cells, and how far inside its cell. */
static const double clearance = 0.02, inset = 1e-4;

PetscErrorCode liquid_move(void *self, const Step *step)
{
  Liquid *liquid = self;
  Real **drift = liquid->scratch;
  int splits;
  PetscFunctionBeginUser;
  for (int axis = 0; axis < liquid->world->dimensions; axis++) {
    field_copy(liquid->grid, drift[axis], liquid->velocity[axis]);
    field_combine(liquid->grid, drift[axis], 1, 1 / step->dt, liquid->shift[axis]);
  }
  PetscCall(liquid_fill_ghosts(liquid, drift, GHOST_WIDTH));
  PetscCall(advect_count_splits(liquid->grid, drift, step->dt, &splits));
  for (int n = 0; n < splits; n++) {
    particles_move(liquid->particles, liquid->solids, drift, step->dt / splits);
    PetscCall(particles_rehome(liquid->particles));
  }
  PetscFunctionReturn(0);
}

/* The side by which a solid that has passed over a cell has left it: best a closed one. -1 if nothing moves. */
static int side_ahead(const Solids *solids, ptrdiff_t cell)
{
  const Grid *grid = solids->grid;
  double best = 0;
  int ahead = -1;
  for (int side = 0; side < 2 * grid->block.dimensions; side++) {
    const int axis = side_axis(side);
    const ptrdiff_t face = cell + side % 2 * grid->block.stride[axis];
    const double rate = (side_is_upper(side) ? 1 : -1) * solids->velocity[axis][face] / grid->domain.spacing.at[axis];
    const double score = rate * (1.001 - solids->open[axis][face]);
    if (score <= best) continue;
    best = score;
    ahead = side;
  }
  return ahead;
}

/* Each of these returns how many particles have changed cell. */

/* What a thin wall has passed over belongs in front of it. */
static size_t sweep_cell(Particles *particles, const Solids *solids, ptrdiff_t cell)
{
  const int side = side_ahead(solids, cell);
  size_t moved = 0;
  for (uint32_t n = particles->first[cell]; n < particles->first[cell + 1] && side >= 0; n++) {
    if (particles->cell[n] != cell) continue;
    particles_relocate(particles, n, (uint32_t)block_beyond(&solids->grid->block, cell, side));
    moved++;
  }
  return moved;
}

/* The grid would not stop a drop that is too small to have a pressure. `outward` is per cell, along each axis. */
static void stop_approach(const Liquid *liquid, size_t n, Vec3 outward)
{
  const Grid *grid = liquid->grid;
  const uint32_t cell = liquid->particles->cell[n];
  Real *velocity = particles_values(liquid->particles, liquid->velocity_array) + 3 * n;
  double approach = 0;
  for (int axis = 0; axis < 3 && axis < grid->block.dimensions; axis++) {
    const Real *wall = liquid->solids->velocity[axis] + cell;
    outward.at[axis] /= grid->domain.spacing.at[axis];
    approach += ((wall[0] + wall[grid->block.stride[axis]]) / 2 - velocity[axis]) * outward.at[axis];
  }
  for (int axis = 0; axis < 3 && approach > 0; axis++)
    velocity[axis] += (Real)(approach * outward.at[axis] / vec_dot(outward, outward));
}

/* A Newton step along the distance's gradient. From an open cell, it leads only to one in sight. */
static size_t push_out(const Liquid *liquid, size_t n)
{
  Particles *particles = liquid->particles;
  const Solids *solids = liquid->solids;
  const Block *block = &solids->grid->block;
  const int dimensions = block->dimensions == 2 ? 2 : 3;
  const uint32_t cell = particles->cell[n], sight = solids->sight[cell];
  Vec3 place = vec(0, 0, 0), gradient;
  int step[3] = {0, 0, 0};
  for (int axis = 0; axis < dimensions; axis++) place.at[axis] = particles_places(particles, axis)[n];
  const double distance = solids_distance(solids, cell, place, &gradient), slope = vec_dot(gradient, gradient);
  if ((distance >= 0 && sight) || slope < 1e-12) return 0;
  if (sight) stop_approach(liquid, n, gradient);
  const double way = sight ? clearance - distance : greater(clearance - distance, 0.5);
  for (int axis = 0; axis < dimensions; axis++) {
    place.at[axis] += clamp(way * gradient.at[axis] / slope, -1, 1);
    step[axis] = (place.at[axis] > 1) - (place.at[axis] < 0);
  }
  const bool may_leave = !sight || sight & sight_bit(step[0], step[1], step[2]);
  const ptrdiff_t hop = may_leave ? step[0] + step[1] * block->stride[1] + step[2] * block->stride[2] : 0;
  for (int axis = 0; axis < dimensions; axis++)
    particles_places(particles, axis)[n] = (Real)clamp(place.at[axis] - (may_leave ? step[axis] : 0), inset, 1 - inset);
  if (hop) particles_relocate(particles, n, (uint32_t)(cell + hop));
  return hop != 0;
}

static size_t push_all_out(const Liquid *liquid)
{
  const Particles *particles = liquid->particles;
  const Solids *solids = liquid->solids;
  const Block *block = &solids->grid->block;
  const Range own = block_range(block, ON_CELLS);
  size_t moved = 0;
  FOR_EACH_ROW (own, j, k) {
    const ptrdiff_t first = block_index(block, 0, j, k);
    for (ptrdiff_t cell = first; cell < first + own.hi[0] && solids_cut_row(solids, j, k); cell++)
      for (uint32_t n = particles->first[cell]; solids->fraction[cell] > 0 && n < particles->first[cell + 1]; n++)
        if (particles->cell[n] == cell) moved += push_out(liquid, n);
  }
  return moved;
}

static PetscErrorCode crush(Liquid *liquid)
{
  Particles *particles = liquid->particles;
  double volume = 0;
  PetscFunctionBeginUser;
  for (size_t n = 0; n < particles->count; n++) {
    if (liquid->solids->sight[particles->cell[n]]) continue;
    volume += particles_values(particles, liquid->volume_array)[n];
    particles_remove(particles, n);
  }
  if (volume > 0) particles_sort(particles, UINT32_MAX, 0);
  PetscCall(grid_reduce(liquid->grid, MPI_SUM, 1, &volume));
  liquid->crushed += volume;
  if (liquid->crushed > 0.01 * (liquid->filled + liquid->emitted))
    world_warn(liquid->world, "over 1%% of the liquid has vanished, where bodies closed on it and it had no way out");
  PetscFunctionReturn(0);
}

PetscErrorCode liquid_leave_solids(void *self, const Step *step)
{
  Liquid *liquid = self;
  const Solids *solids = liquid->solids;
  double moved = 0;
  (void)step;
  PetscFunctionBeginUser;
  for (size_t n = 0; n < solids->swept.count; n++)
    moved += (double)sweep_cell(liquid->particles, solids, solids->swept.items[n]);
  for (int round = 0; round < ROUNDS; round++) {
    moved += (double)push_all_out(liquid);
    PetscCall(grid_reduce(liquid->grid, MPI_SUM, 1, &moved));
    if (moved == 0) break;
    PetscCall(particles_rehome(liquid->particles));
    moved = 0;
  }
  PetscFunctionReturn(crush(liquid));
}
