#include "gas/samples.h"

#include "gas/boundary.h"
#include "gas/flip.h"

Samples samples_create(const Gas *gas, const DeckNode *node, double time)
{
  static const char *const names[SAMPLE_SCALARS] = {"x", "y", "z", "u", "v", "w", "p", "t"};
  const int variables = SAMPLE_SCALARS + (int)gas->scalars.count;
  Samples samples = {gas, 0, variables, NEW(Binding, variables), memory_new((size_t)variables, sizeof *samples.values)};
  for (int n = 0; n < SAMPLE_SCALARS; n++) {
    samples.bindings[n] = (Binding){names[n], n == SAMPLE_T ? time : 0, NULL};
    if (n != SAMPLE_T && (n != SAMPLE_U + 2 || gas->velocity[2]) && deck_uses(node, names[n]))
      samples_want(&samples, n);
  }
  for (int n = SAMPLE_SCALARS; n < variables; n++) {
    const Scalar *scalar = &gas->scalars.items[n - SAMPLE_SCALARS];
    samples.bindings[n] = (Binding){scalar->name, scalar->ambient, NULL};
    if (scalar->varies && deck_uses(node, scalar->name)) samples_want(&samples, n);
  }
  return samples;
}

void samples_want(Samples *samples, int variable)
{
  samples->bindings[variable].values = samples->values[variable];
}

void samples_destroy(Samples *samples)
{
  free(samples->bindings);
  free(samples->values);
}

static bool wants_any(const Samples *samples, int first, int end)
{
  for (int n = first; n < end; n++)
    if (samples->bindings[n].values) return true;
  return false;
}

PetscErrorCode samples_fill_ghosts(const Samples *samples, Location location)
{
  const Gas *gas = samples->gas;
  PetscFunctionBeginUser;
  if (wants_any(samples, SAMPLE_U, SAMPLE_P)) PetscCall(boundary_fill_velocity(gas, gas->velocity, 1));
  if (location != ON_CELLS && wants_any(samples, SAMPLE_SCALARS, samples->variables))
    PetscCall(boundary_fill_scalars(gas, 1));
  PetscFunctionReturn(0);
}

void samples_take_row(Samples *samples, Location location, int i, int j, int k, int count)
{
  const Gas *gas = samples->gas;
  const Block *block = &gas->grid->block;
  samples->count = count;
  for (int n = 0; n < samples->variables; n++) {
    double *restrict values = samples->values[n];
    if (!samples->bindings[n].values || n == SAMPLE_T) continue;
    if (n < SAMPLE_U) {
      const double *along = grid_coordinates(gas->grid, location, n) + (n == 0 ? i : n == 1 ? j : k);
      for (int at = 0; at < count; at++) values[at] = along[n == 0 ? at : 0];
      continue;
    }
    const Location home = n < SAMPLE_P ? (Location)(n - SAMPLE_U) : ON_CELLS;
    const Real *field = n < SAMPLE_P    ? gas->velocity[home]
                        : n == SAMPLE_P ? gas->pressure
                                        : gas->scalars.items[n - SAMPLE_SCALARS].field;
    const Real *q = field + block_index(block, i, j, k);
    const ptrdiff_t up = home == location || home == ON_CELLS ? 0 : block->stride[home];
    const ptrdiff_t down = home == location || location == ON_CELLS ? 0 : -block->stride[location];
    for (int at = 0; at < count; at++) values[at] = ((q[at] + q[at + up]) + (q[at + down] + q[at + up + down])) / 4;
  }
}

void samples_take_particles(Samples *samples, size_t first, int count)
{
  const Gas *gas = samples->gas;
  const Particles *particles = gas->flip->particles;
  const Real *velocities = particles_values(particles, gas->flip->velocity_array) + 3 * first;
  samples->count = count;
  for (int n = 0; n < samples->variables; n++) {
    double *restrict values = samples->values[n];
    if (!samples->bindings[n].values || n == SAMPLE_T) continue;
    if (n == SAMPLE_P) {
      Batch batch;
      BatchValues pressures;
      batch_take(&batch, particles, gas->solids, KERNEL_LINEAR, first, count);
      batch_sample(&batch, gas->pressure, ON_CELLS, pressures, NULL);
      for (int at = 0; at < count; at++) values[at] = pressures[at];
    } else if (n < SAMPLE_U) {
      particles_coordinates(particles, n, first, (size_t)count, values, 1);
    } else if (n < SAMPLE_P) {
      for (int at = 0; at < count; at++) values[at] = velocities[3 * at + n - SAMPLE_U];
    } else {
      const Real *carried = particles_values(particles, gas->scalars.items[n - SAMPLE_SCALARS].particle_array) + first;
      for (int at = 0; at < count; at++) values[at] = carried[at];
    }
  }
}

static PetscErrorCode evaluate_own(Samples *samples, const DeckNode *number, Location location, Real *field)
{
  const Block *block = &samples->gas->grid->block;
  const Range range = block_range(block, location);
  PetscFunctionBeginUser;
  FOR_EACH_ROW (range, j, k) {
    for (int i = 0; i < range.hi[0]; i += BATCH_SIZE) {
      samples_take_row(samples, location, i, j, k, batch_count((size_t)i, (size_t)range.hi[0]));
      PetscCall(deck_evaluate_reals(number, samples->bindings, samples->variables, (size_t)samples->count,
                                    field + block_index(block, i, j, k)));
    }
  }
  PetscFunctionReturn(0);
}

PetscErrorCode gas_evaluate(const Gas *gas, const DeckNode *number, Location location, double time, Real *field)
{
  Samples samples = samples_create(gas, number, time);
  PetscErrorCode code = samples_fill_ghosts(&samples, location);
  if (!code) code = error_agree(gas->world->comm, evaluate_own(&samples, number, location, field));
  samples_destroy(&samples);
  return code;
}
