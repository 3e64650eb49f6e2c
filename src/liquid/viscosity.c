/* Implicit viscosity in variational form (Batty and Bridson, SCA 2008). The change d of the velocity minimises
 *
 *   sum over faces of  theta d^2  +  dt viscosity (sum of 2 D:D  +  sum of drag (u + d - the wall's velocity)^2),
 *
 * where D is the rate of strain of u + d, and theta a face's open share of liquid. A term of D counts only if all its
 * faces are in the liquid, so the surface bears no stress, and rigid motion is never damped. A wall is a drag on the
 * faces beside it, at its true distance (Gibou, Fedkiw, Cheng and Kang, J. Comput. Phys. 176, 2002).
 *
 * u is the velocity that the step would give without viscosity. So steady flows do not depend on dt. */
#include <string.h>

#include "liquid/parts.h"
#include "pressure/implicit.h"

/* The nearest that a wall is taken to be to a face's centre, in cells. */
static const double nearest_wall = 0.05;

typedef struct {
  int axis, index[3];
  Real on_domain, on_body; /* in 1/m^2 */
  Real force;              /* on the body, in the last step */
} Drag;

struct LiquidViscosity {
  Implicit *implicit;
  uint8_t *is_unknown[3]; /* on faces */
  uint8_t *terms;         /* the bits below */
  /* Each of these holds one field an axis, end to end. */
  Real *mass; /* with the drag */
  Real *diagonal, *change, *unprojected;
  LIST(Drag) drags;
  double scale; /* dt times the viscosity */
};

/* Of the cell, and of the edge at its lower faces across two axes. */
static inline int stretch_bit(int axis)
{
  return 1 << axis;
}

static inline int shear_bit(int axis, int other)
{
  return 4 << (axis + other);
}

PetscErrorCode liquid_create_viscosity(Liquid *liquid)
{
  const size_t size = liquid->grid->block.size;
  const int dimensions = liquid->world->dimensions;
  LiquidViscosity *viscosity = liquid->viscosity = NEW(LiquidViscosity, 1);
  Real **const fields[] = {&viscosity->mass, &viscosity->diagonal, &viscosity->change, &viscosity->unprojected};
  for (int n = 0; n < LENGTH(fields); n++) *fields[n] = memory_new_field(dimensions * size, sizeof(Real));
  for (int axis = 0; axis < dimensions; axis++) viscosity->is_unknown[axis] = NEW(uint8_t, size);
  viscosity->terms = NEW(uint8_t, size);
  return implicit_create(liquid->grid, dimensions, &viscosity->implicit);
}

PetscErrorCode liquid_destroy_viscosity(Liquid *liquid)
{
  LiquidViscosity *viscosity = liquid->viscosity;
  if (!viscosity) return 0;
  const PetscErrorCode code = implicit_destroy(viscosity->implicit);
  void *const blocks[] = {viscosity->is_unknown[0], viscosity->is_unknown[1],
                          viscosity->is_unknown[2], viscosity->terms,
                          viscosity->mass,          viscosity->diagonal,
                          viscosity->change,        viscosity->unprojected,
                          viscosity->drags.items,   viscosity};
  for (int n = 0; n < LENGTH(blocks); n++) free(blocks[n]);
  return code;
}

static PetscErrorCode find_unknowns(const Liquid *liquid, int axis, Real *clearance)
{
  const Block *block = &liquid->grid->block;
  const Range faces = block_range(block, (Location)axis);
  uint8_t *is_unknown = liquid->viscosity->is_unknown[axis];
  PetscFunctionBeginUser;
  FOR_EACH_CELL (faces, i, j, k) {
    const ptrdiff_t at = block_index(block, i, j, k);
    clearance[at] = liquid->solids->any ? solids_face_clearance(liquid->solids, axis, at) : SOLIDS_FAR;
    is_unknown[at] = liquid->marks[axis][at] & MARK_WET && clearance[at] > 0;
  }
  PetscCall(halo_exchange(block, is_unknown, 1, 1));
  PetscFunctionReturn(ghosts_fill(liquid->grid, clearance, (Location)axis, &(Ghosts){0}, 1));
}

static void find_terms(const Liquid *liquid)
{
  const Block *block = &liquid->grid->block;
  const Range cells = block_grown(block, 1);
  uint8_t *const *is_unknown = liquid->viscosity->is_unknown;
  FOR_EACH_CELL (cells, i, j, k) {
    const ptrdiff_t at = block_index(block, i, j, k), *stride = block->stride;
    int terms = 0;
    for (int a = 0; a < block->dimensions; a++) {
      if (!is_unknown[a][at]) continue;
      if (is_unknown[a][at + stride[a]] && liquid->depth[at] > 0) terms |= stretch_bit(a);
      for (int b = 0; b < a; b++)
        if (is_unknown[a][at - stride[b]] && is_unknown[b][at] && is_unknown[b][at - stride[a]])
          terms |= shear_bit(a, b);
    }
    liquid->viscosity->terms[at] = (uint8_t)terms;
  }
}

static void add_drag(const Liquid *liquid, const Real *clearance, int side, Drag *drag)
{
  const Grid *grid = liquid->grid;
  const Block *block = &grid->block;
  const int along = side_axis(side), upper = side_is_upper(side), is_ahead = along == drag->axis;
  const ptrdiff_t at = block_index(block, drag->index[0], drag->index[1], drag->index[2]);
  const ptrdiff_t beyond = block_beyond(block, at, side), behind = block->stride[drag->axis];
  const Real weight = (Real)((1 + is_ahead) / pow(grid->domain.spacing.at[along], 2));
  const int cell = drag->index[along] - (is_ahead && !upper); /* that the way passes through or leaves */
  if (is_ahead && liquid->depth[upper ? at : beyond] <= 0) return;
  if (block_ends_at(block, side) && (upper ? cell >= block->n[along] - 1 : cell <= 0)) {
    if (is_ahead && is_domain_wall(grid, side)) drag->on_domain += weight;
    if (!is_ahead && grid->domain.face[side] == FACE_NOSLIP) drag->on_domain += 2 * weight;
  } else if (clearance[beyond] <= 0) {
    drag->on_body += weight / (Real)greater(clearance[at] / (clearance[at] - clearance[beyond]), nearest_wall);
  } else if (!is_ahead && !((liquid->solids->links[at] | liquid->solids->links[at - behind]) & 1 << side)) {
    drag->on_body += 2 * weight; /* a thin wall */
  }
}

/* Sets the mass and the diagonal, and leaves the walls' part of the right-hand side in `change`. */
static void weigh_faces(const Liquid *liquid, int axis, const Real *clearance)
{
  LiquidViscosity *viscosity = liquid->viscosity;
  const Block *block = &liquid->grid->block;
  const Range faces = block_range(block, (Location)axis);
  const Vec3 h = liquid->grid->domain.spacing;
  const Real *u = liquid->velocity[axis];
  FOR_EACH_CELL (faces, i, j, k) {
    const ptrdiff_t at = block_index(block, i, j, k), row = axis * (ptrdiff_t)block->size + at;
    if (!viscosity->is_unknown[axis][at]) continue;
    Drag drag = {axis, .index = {i, j, k}};
    double stiffness = 0;
    for (int side = 0; side < 2 * block->dimensions; side++) {
      const int along = side_axis(side);
      const uint8_t terms = viscosity->terms[at + (side % 2 - (along == axis)) * block->stride[along]];
      const bool has_term = terms & (along == axis ? stretch_bit(axis) : shear_bit(axis, along));
      if (has_term) stiffness += (1 + (along == axis)) / (h.at[along] * h.at[along]);
      if (!has_term) add_drag(liquid, clearance, side, &drag);
    }
    if (drag.on_body > 0) LIST_PUSH(viscosity->drags, drag);
    viscosity->mass[row] =
        (Real)(liquid->solids->open[axis][at] / steepening(liquid->depth[at], liquid->depth[at - block->stride[axis]]) +
               viscosity->scale * (drag.on_domain + drag.on_body));
    viscosity->diagonal[row] = viscosity->mass[row] + (Real)(viscosity->scale * stiffness);
    viscosity->change[row] =
        (Real)viscosity->scale * (drag.on_body * (liquid->solids->velocity[axis][at] - u[at]) - drag.on_domain * u[at]);
  }
}

/* sum += scale div(2 D), along a row of faces. Faces that are not unknown have no terms. */
static void add_stress(const Liquid *liquid, Real *const u[3], int a, ptrdiff_t first, int count, double scale,
                       Real *restrict sum)
{
  const Block *block = &liquid->grid->block;
  const Vec3 h = liquid->grid->domain.spacing;
  const uint8_t *restrict terms = liquid->viscosity->terms + first;
  const Real *restrict ua = u[a] + first, per_a = (Real)(1 / h.at[a]);
  const ptrdiff_t sa = block->stride[a];
  for (int i = 0, bit = stretch_bit(a); i < count; i++) {
    const Real above = ua[i + sa] - ua[i], below = ua[i] - ua[i - sa];
    sum[i] += 2 * (Real)scale * per_a * per_a * ((terms[i] & bit ? above : 0) - (terms[i - sa] & bit ? below : 0));
  }
  for (int b = 0; b < block->dimensions; b++) {
    const Real *restrict ub = u[b] + first, per_b = (Real)(1 / h.at[b]);
    const ptrdiff_t sb = block->stride[b];
    if (b == a) continue;
    for (int i = 0, bit = shear_bit(a, b); i < count; i++) {
      const Real above = per_b * (ua[i + sb] - ua[i]) + per_a * (ub[i + sb] - ub[i + sb - sa]);
      const Real below = per_b * (ua[i] - ua[i - sb]) + per_a * (ub[i] - ub[i - sa]);
      sum[i] += (Real)scale * per_b * ((terms[i + sb] & bit ? above : 0) - (terms[i] & bit ? below : 0));
    }
  }
}

/* sums = mass u + scale div(2 D); or without a mass, the second is added to them. */
static PetscErrorCode add_stresses(const Liquid *liquid, Real *const u[3], const Real *mass, double scale, Real *sums)
{
  const Block *block = &liquid->grid->block;
  PetscFunctionBeginUser;
  for (int axis = 0; axis < 3 && axis < block->dimensions; axis++)
    PetscCall(halo_exchange(block, u[axis], sizeof(Real), 1));
  for (int axis = 0; axis < block->dimensions; axis++) {
    const Range faces = block_range(block, (Location)axis);
    FOR_EACH_ROW (faces, j, k) {
      const ptrdiff_t first = block_index(block, 0, j, k), row = axis * (ptrdiff_t)block->size + first;
      if (!memchr(liquid->viscosity->is_unknown[axis] + first, 1, (size_t)faces.hi[0])) continue;
      for (int i = 0; i < faces.hi[0] && mass; i++) sums[row + i] = mass[row + i] * u[axis][first + i];
      add_stress(liquid, u, axis, first, faces.hi[0], scale, sums + row);
    }
  }
  PetscFunctionReturn(0);
}

static PetscErrorCode apply(void *self, Real *x, Real *product)
{
  const Liquid *liquid = self;
  const size_t size = liquid->grid->block.size;
  Real *const u[3] = {x, x + size, x + (liquid->world->dimensions - 1) * size};
  return add_stresses(liquid, u, liquid->viscosity->mass, -liquid->viscosity->scale, product);
}

static PetscErrorCode find_change(Liquid *liquid)
{
  LiquidViscosity *viscosity = liquid->viscosity;
  const int dimensions = liquid->world->dimensions;
  const double tolerance = lesser(deck_number(pressure_section(liquid->solver), "tolerance"), 1e-6);
  PetscFunctionBeginUser;
  for (size_t at = 0; at < dimensions * liquid->grid->block.size; at++) {
    viscosity->mass[at] = viscosity->change[at] = 0;
    viscosity->diagonal[at] = 1;
  }
  viscosity->drags.count = 0;
  for (int axis = 0; axis < dimensions; axis++) PetscCall(find_unknowns(liquid, axis, liquid->scratch[axis]));
  find_terms(liquid);
  for (int axis = 0; axis < dimensions; axis++) weigh_faces(liquid, axis, liquid->scratch[axis]);
  PetscCall(add_stresses(liquid, liquid->velocity, NULL, viscosity->scale, viscosity->change));
  const LinearSystem system = {"the liquid's viscosity", apply, liquid, viscosity->diagonal, tolerance};
  PetscFunctionReturn(implicit_solve(viscosity->implicit, &system, viscosity->change));
}

/* A face whose centre is in a solid holds a film, whose mean speed decays at the rate 3 viscosity / thickness^2. */
static void slow_films(const Liquid *liquid, int axis, Real *change)
{
  const Block *block = &liquid->grid->block;
  const Solids *solids = liquid->solids;
  const Range faces = block_range(block, (Location)axis);
  const double h = domain_finest_spacing(&liquid->grid->domain), pull = 3 * liquid->viscosity->scale;
  FOR_EACH_CELL (faces, i, j, k) {
    const ptrdiff_t at = block_index(block, i, j, k);
    if (!(liquid->marks[axis][at] & MARK_WET) || liquid->viscosity->is_unknown[axis][at]) continue;
    const double share = pull / (pull + pow(solids->open[axis][at] * h, 2));
    change[at] = (Real)share * (solids->velocity[axis][at] - liquid->velocity[axis][at]);
  }
}

static void measure_friction(const Liquid *liquid)
{
  const LiquidViscosity *viscosity = liquid->viscosity;
  const Block *block = &liquid->grid->block;
  const double scale = liquid->density * liquid->kinematic_viscosity * domain_cell_volume(&liquid->grid->domain);
  for (Drag *drag = viscosity->drags.items; drag < viscosity->drags.items + viscosity->drags.count; drag++) {
    const ptrdiff_t at = block_index(block, drag->index[0], drag->index[1], drag->index[2]);
    const Real u = liquid->velocity[drag->axis][at] + viscosity->change[drag->axis * (ptrdiff_t)block->size + at];
    drag->force = (Real)scale * drag->on_body * (u - liquid->solids->velocity[drag->axis][at]);
  }
}

void liquid_visit_friction(const Liquid *liquid, double scale, LoadVisitor visit, void *context)
{
  const LiquidViscosity *viscosity = liquid->viscosity;
  for (size_t n = 0; viscosity && n < viscosity->drags.count; n++) {
    const Drag *drag = &viscosity->drags.items[n];
    const int *at = drag->index;
    Vec3 force = vec(0, 0, 0);
    force.at[drag->axis] = scale * drag->force;
    visit(context, liquid->solids->body[drag->axis][block_index(&liquid->grid->block, at[0], at[1], at[2])],
          grid_point(liquid->grid, (Location)drag->axis, at[0], at[1], at[2]), force);
  }
}

PetscErrorCode liquid_add_viscosity(void *self, const Step *step)
{
  Liquid *liquid = self;
  const Grid *grid = liquid->grid;
  LiquidViscosity *viscosity = liquid->viscosity;
  PetscFunctionBeginUser;
  viscosity->scale = step->dt * liquid->kinematic_viscosity;
  for (int axis = 0; axis < grid->block.dimensions; axis++)
    field_copy(grid, viscosity->unprojected + axis * grid->block.size, liquid->velocity[axis]);
  PetscCall(liquid_remove_divergence(liquid, step->dt));
  PetscCall(find_change(liquid));
  measure_friction(liquid);
  if (liquid->friction.take) liquid_visit_friction(liquid, step->dt, liquid->friction.take, liquid->friction.self);
  for (int axis = 0; axis < grid->block.dimensions; axis++) {
    Real *change = viscosity->change + axis * grid->block.size;
    if (liquid->solids->any) slow_films(liquid, axis, change);
    field_copy(grid, liquid->velocity[axis], viscosity->unprojected + axis * grid->block.size);
    field_combine(grid, liquid->velocity[axis], 1, 1, change);
  }
  PetscFunctionReturn(0);
}
