/* Turbulence: an acceleration that is curl noise (Bridson, Hourihan and Nordenstam, SIGGRAPH 2007). It has no
 * divergence, so the projection takes none of it away, except at walls and at the mask's edges. */
#include "effects/control.h"

static PetscErrorCode add(void *self, double time, double dt, Real *const *velocity)
{
  const Control *control = self;
  const Gas *gas = control->gas;
  const Block *block = &gas->grid->block;
  const Real scale = dt * deck_number(control->section, "strength");
  Real *noise = gas->scratch[3];
  (void)time;
  PetscFunctionBeginUser;
  for (int axis = 0; axis < block->dimensions; axis++) /* all first, since they may read the velocity */
    PetscCall(control_mask(control, (Location)axis, gas->scratch[axis]));
  for (int axis = 0; axis < block->dimensions; axis++) {
    const Range faces = block_range(block, (Location)axis);
    WaveTable table = wave_table_create(&control->waves, gas->grid, (Location)axis);
    wave_table_set_time(&table, gas->step.start, gas->step.end);
    FOR_EACH_ROW (faces, j, k) {
      const Real *mask = gas->scratch[axis] + block_index(block, 0, j, k);
      Real *u = velocity[axis] + block_index(block, 0, j, k);
      int first = 0, end = faces.hi[0];
      while (first < end && mask[first] == 0) first++;
      if (first == end) continue;
      wave_table_row(&table, 0, j, k, end, noise);
      for (int i = 0; i < end; i++) u[i] += scale * mask[i] * noise[i];
    }
    wave_table_destroy(&table);
  }
  PetscFunctionReturn(0);
}

/* The mask may open during the step, so it is left out. Noise seldom passes three times its root mean square. */
static PetscErrorCode foresee(void *self, Outlook *outlook)
{
  const Control *control = self;
  const double strength = deck_number(control->section, "strength");
  outlook->acceleration += 3 * strength / domain_finest_spacing(&control->gas->grid->domain);
  if (strength > 0) outlook->rate = greater(outlook->rate, 4 / deck_number(control->section, "period"));
  return 0;
}

PetscErrorCode turbulence_attach(Control *control)
{
  Gas *gas = control->gas;
  control->waves = waves_read(gas->grid, control->section, control->random);
  LIST_PUSH(gas->forces, (Force){"turbulence", add, control});
  LIST_PUSH(gas->forecasters, (Forecaster){foresee, control});
  return 0;
}
