/* Moves the particles, and puts those that a solid has caught back into the open. A gas can drop such particles and
 * seed others, but here they are the liquid's volume. */
#include <string.h>

#include "grid/advect.h"
#include "liquid/parts.h"
#include "particles/move.h"

/* A particle goes at most a cell in each round. One that is still in a solid cell after the last is crushed. */
enum { ROUNDS = 4 };

/* How far from a solid a particle is put, in finest cells, and how far inside its cell. */
static const double clearance = 0.02, inset = 1e-4;

/* By the velocity where they start. A midpoint rule would sample the waves that a stream carries where they no longer
 * are, and they would grow. What this rule adds to the crowding is evened out with the rest. */
static void move_particles(Particles *particles, const Solids *solids, Real *const *velocity, double dt)
{
  const Domain *domain = &particles->grid->domain;
  Batch batch;
  BatchValues to[3] = {0};
  for (size_t first = 0; first < particles->count; first += (size_t)batch.count) {
    batch_take(&batch, particles, solids, KERNEL_LINEAR, first, batch_count(first, particles->count));
    for (int axis = 0; axis < 3 && axis < domain->dimensions; axis++) {
      const Real scale = (Real)(dt / domain->spacing.at[axis]), *restrict from = batch.place[axis];
      batch_sample(&batch, velocity[axis], (Location)axis, to[axis], NULL);
      for (int n = 0; n < batch.count; n++) to[axis][n] = from[n] + scale * to[axis][n];
    }
    particles_move_to(particles, &batch, first, to);
  }
}

PetscErrorCode liquid_move(void *self, const Step *step)
{
  Liquid *liquid = self;
  Real **drift = liquid->scratch;
  int splits;
  PetscFunctionBeginUser;
  if (liquid->solids->any)
    memcpy(liquid->old_sight, liquid->solids->sight, liquid->grid->block.size * sizeof(uint32_t));
  liquid->knows_old_sight = liquid->solids->any;
  for (int axis = 0; axis < liquid->world->dimensions; axis++) {
    field_copy(liquid->grid, drift[axis], liquid->velocity[axis]);
    field_combine(liquid->grid, drift[axis], 1, 1 / step->dt, liquid->shift[axis]);
  }
  PetscCall(liquid_fill_ghosts(liquid, drift, GHOST_WIDTH));
  PetscCall(advect_count_splits(liquid->grid, drift, step->dt, &splits));
  for (int n = 0; n < splits; n++) {
    move_particles(liquid->particles, liquid->solids, drift, step->dt / splits);
    PetscCall(particles_rehome(liquid->particles));
  }
  PetscFunctionReturn(0);
}

/* Moves a particle to the nearest cell that its own could reach before, and that no solid has since passed over or
 * closed. That is on its own side of any wall. False if there is none. */
static bool take_refuge(const Liquid *liquid, const uint8_t *is_lost, size_t n)
{
  Particles *particles = liquid->particles;
  const Block *block = &liquid->grid->block;
  const uint32_t cell = particles->cell[n], sight = liquid->knows_old_sight ? liquid->old_sight[cell] : SIGHT_ALL;
  const Range steps = range_grown(block, (Range){.hi = {1, 1, 1}}, 1);
  double least = INFINITY;
  int best[3] = {0, 0, 0};
  FOR_EACH_CELL (steps, i, j, k) {
    const ptrdiff_t other = cell + i + j * block->stride[1] + k * block->stride[2];
    const int step[3] = {i, j, k};
    if (!(sight & sight_bit(i, j, k)) || is_lost[other]) continue;
    double cost = liquid->solids->fraction[other];
    for (int axis = 0; axis < 3 && axis < block->dimensions; axis++)
      cost += step[axis] ? pow(particles_places(particles, axis)[n] - 0.5 - step[axis], 2) : 0;
    if (cost < least) least = cost, memcpy(best, step, sizeof best);
  }
  if (least == INFINITY) return false;
  for (int axis = 0; axis < 3 && axis < block->dimensions; axis++)
    if (best[axis])
      particles_places(particles, axis)[n] = (particles_places(particles, axis)[n] + (Real)(best[axis] < 0)) / 2;
  particles_relocate(particles, n,
                     (uint32_t)(cell + best[0] + best[1] * block->stride[1] + best[2] * block->stride[2]));
  return true;
}

/* Collective. Empties the cells that solids have passed over or closed. */
static PetscErrorCode evacuate(const Liquid *liquid)
{
  const Solids *solids = liquid->solids;
  const Block *block = &liquid->grid->block;
  const Range own = block_range(block, ON_CELLS);
  Particles *particles = liquid->particles;
  uint8_t *is_lost = memset(NEW(uint8_t, block->size), 1, block->size); /* so it stays beyond the domain */
  double moved = 0;
  PetscFunctionBeginUser;
  FOR_EACH_CELL (own, i, j, k) is_lost[block_index(block, i, j, k)] = !solids->sight[block_index(block, i, j, k)];
  for (size_t n = 0; n < solids->swept.count; n++) is_lost[solids->swept.items[n]] = true;
  const PetscErrorCode code = halo_exchange(block, is_lost, 1, 1);
  for (size_t n = 0; n < particles->count; n++)
    if (is_lost[particles->cell[n]]) moved += take_refuge(liquid, is_lost, n);
  free(is_lost);
  PetscCall(code);
  PetscCall(grid_reduce(liquid->grid, MPI_SUM, 1, &moved));
  PetscFunctionReturn(moved > 0 ? particles_rehome(particles) : 0);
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

/* A Newton step along the distance's gradient. From an open cell, it leads only to one in sight. Returns
 * whether the particle has changed cell. */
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
    world_warn(liquid->world, "over 1%% of the liquid has vanished, where bodies closed on it faster than it could "
                              "flow out of the last cell or two; finer cells lose less");
  PetscFunctionReturn(0);
}

PetscErrorCode liquid_leave_solids(void *self, const Step *step)
{
  Liquid *liquid = self;
  (void)step;
  PetscFunctionBeginUser;
  PetscCall(evacuate(liquid));
  for (int round = 0; round < ROUNDS; round++) {
    double moved = (double)push_all_out(liquid);
    PetscCall(grid_reduce(liquid->grid, MPI_SUM, 1, &moved));
    if (moved == 0) break;
    PetscCall(particles_rehome(liquid->particles));
  }
  PetscFunctionReturn(crush(liquid));
}
