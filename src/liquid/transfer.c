/* The transfers. With u the grid's velocity as the particles gave it and u' after the grid's work, a particle takes
 *
 *   u_p <- ratio u_p + (u' - ratio u). */
#include <string.h>

#include "liquid/parts.h"

static Real *gradients_from(const Liquid *liquid, int axis, size_t first)
{
  const int array = liquid->gradient_array[axis];
  return array ? particles_values(liquid->particles, array) + 3 * first : NULL;
}

static void take_batch(const Liquid *liquid, Batch *batch, size_t first)
{
  const Particles *particles = liquid->particles;
  batch_take(batch, particles, liquid->solids, KERNEL_LINEAR, first, batch_count(first, particles->count));
  batch_look_ahead(batch, particles, liquid->velocity_array, first);
}

static PetscErrorCode average(Liquid *liquid, int axis)
{
  const Grid *grid = liquid->grid;
  const Block *block = &grid->block;
  const Range faces = block_range(block, (Location)axis);
  Deposit *deposits = liquid->deposits[axis];
  PetscFunctionBeginUser;
  PetscCall(halo_add(block, deposits, MPI_TYPE_REAL, 2, 1));
  FOR_EACH_ROW (faces, j, k) {
    const ptrdiff_t first = block_index(block, 0, j, k);
    const float *restrict open = liquid->solids->open[axis] + first;
    Real *restrict u = liquid->velocity[axis] + first, *restrict saved = liquid->saved[axis] + first;
    uint8_t *restrict marks = liquid->marks[axis] + first;
    for (int i = 0; i < faces.hi[0]; i++) saved[i] = u[i] = deposit_mean(deposits[first + i], 0);
    for (int i = 0; i < faces.hi[0]; i++)
      marks[i] = open[i] == 0 ? MARK_WALL : deposits[first + i].weight > (Real)1e-4 ? MARK_CARRIED : 0;
  }
  memset(deposits, 0, block->size * sizeof(Deposit));
  for (int side = 2 * axis; side < 2 * axis + 2; side++) {
    if (!is_domain_wall(grid, side)) continue;
    const Range wall = block_boundary_layer(block, (Location)axis, side, 0);
    FOR_EACH_CELL (wall, i, j, k) liquid->marks[axis][block_index(block, i, j, k)] = MARK_WALL;
  }
  PetscFunctionReturn(0);
}

/* The volumes stay in their deposits, for liquid_find_surface. */
PetscErrorCode liquid_to_grid(void *self, const Step *step)
{
  Liquid *liquid = self;
  const Particles *particles = liquid->particles;
  const int dimensions = liquid->world->dimensions;
  Batch batch;
  (void)step;
  PetscFunctionBeginUser;
  for (size_t first = 0; first < particles->count; first += (size_t)batch.count) {
    const Real *velocity = particles_values(particles, liquid->velocity_array) + 3 * first;
    take_batch(liquid, &batch, first);
    for (int axis = 0; axis < dimensions; axis++)
      batch_deposit(&batch, velocity + axis, 3, gradients_from(liquid, axis, first), (Location)axis,
                    liquid->deposits[axis]);
    batch_deposit(&batch, particles_values(particles, liquid->volume_array) + first, 1, NULL, ON_CELLS,
                  liquid->deposits[ON_CELLS]);
  }
  for (int axis = 0; axis < dimensions; axis++) PetscCall(average(liquid, axis));
  PetscFunctionReturn(0);
}

PetscErrorCode liquid_blend(Liquid *liquid, double ratio)
{
  const Particles *particles = liquid->particles;
  const int dimensions = liquid->world->dimensions;
  Real **change = liquid->saved;
  Batch batch;
  BatchValues values;
  PetscFunctionBeginUser;
  PetscCall(liquid_fill_ghosts(liquid, liquid->velocity, 1));
  PetscCall(liquid_fill_ghosts(liquid, liquid->saved, 1));
  for (int axis = 0; axis < dimensions; axis++)
    field_combine(liquid->grid, change[axis], -ratio, 1, liquid->velocity[axis]);
  for (size_t first = 0; first < particles->count; first += (size_t)batch.count) {
    Real *velocity = particles_values(particles, liquid->velocity_array) + 3 * first;
    take_batch(liquid, &batch, first);
    for (int axis = 0; axis < dimensions; axis++) {
      Real *gradients = gradients_from(liquid, axis, first);
      if (gradients) batch_sample(&batch, liquid->velocity[axis], (Location)axis, values, gradients);
      if (!gradients || ratio > 0) batch_sample(&batch, change[axis], (Location)axis, values, NULL);
      for (int n = 0; n < batch.count; n++) velocity[3 * n + axis] = (Real)ratio * velocity[3 * n + axis] + values[n];
    }
  }
  PetscFunctionReturn(0);
}

PetscErrorCode liquid_to_particles(void *self, const Step *step)
{
  Liquid *liquid = self;
  const DeckNode *flip = deck_find(liquid->section, "flip");
  return liquid_blend(liquid, deck_find(flip, "relaxation_time")
                                  ? exp(-step->dt / deck_number(flip, "relaxation_time"))
                                  : pow(deck_number(flip, "ratio"), step->dt / step->full_dt));
}
