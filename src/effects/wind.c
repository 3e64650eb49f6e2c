/* Wind and drag: du/dt = rate mask (wind - u). The gas integrates that as a brake. */
#include "effects/control.h"

static PetscErrorCode add(void *self, int axis, Real *rate, Real *pull)
{
  const Control *control = self;
  const Gas *gas = control->gas;
  const DeckNode *velocity = deck_find(control->section, "velocity");
  const Range faces = block_range(&gas->grid->block, (Location)axis);
  const Real full_rate = deck_number(control->section, "rate");
  Real *mask = gas->scratch[0], *wind = gas->scratch[1];
  PetscFunctionBeginUser;
  PetscCall(control_mask(control, (Location)axis, mask));
  if (velocity)
    PetscCall(grid_evaluate(gas->grid, deck_item(velocity, axis), (Location)axis, gas_step_middle(gas), wind));
  FOR_EACH_ROW (faces, j, k) {
    const ptrdiff_t first = block_index(&gas->grid->block, 0, j, k), end = first + faces.hi[0];
    for (ptrdiff_t at = first; at < end; at++) rate[at] += full_rate * mask[at];
    for (ptrdiff_t at = first; at < end && velocity; at++) pull[at] += full_rate * mask[at] * wind[at];
  }
  PetscFunctionReturn(0);
}

/* The largest sum of |U_i| / h_i, or a little more. */
static PetscErrorCode find_wind_rate(const Gas *gas, const DeckNode *velocity, double time, double *rate)
{
  const Block *block = &gas->grid->block;
  PetscFunctionBeginUser;
  *rate = 0;
  for (int axis = 0; axis < block->dimensions; axis++) {
    const Range faces = block_range(block, (Location)axis);
    double peak = 0;
    PetscCall(grid_evaluate(gas->grid, deck_item(velocity, axis), (Location)axis, time, gas->scratch[0]));
    FOR_EACH_CELL (faces, i, j, k) peak = greater(peak, fabs(gas->scratch[0][block_index(block, i, j, k)]));
    PetscCall(grid_reduce(gas->grid, MPI_MAX, 1, &peak));
    *rate += peak / gas->grid->domain.spacing.at[axis];
  }
  PetscFunctionReturn(0);
}

static PetscErrorCode foresee(void *self, Outlook *outlook)
{
  const Control *control = self;
  const DeckNode *velocity = deck_find(control->section, "velocity");
  const double rate = deck_number(control->section, "rate");
  PetscFunctionBeginUser;
  outlook->braking += rate;
  for (int sample = 0; velocity && sample < (deck_uses(velocity, "t") ? OUTLOOK_TIMES : 1); sample++) {
    double reached;
    PetscCall(find_wind_rate(control->gas, velocity, outlook_time(outlook, sample), &reached));
    reached *= -expm1(-rate * outlook->dt);
    outlook->rate = greater(outlook->rate, reached);
    outlook->sudden_rate = greater(outlook->sudden_rate, reached);
  }
  PetscFunctionReturn(0);
}

PetscErrorCode wind_attach(Control *control)
{
  LIST_PUSH(control->gas->brakes, (Brake){add, control});
  LIST_PUSH(control->gas->forecasters, (Forecaster){foresee, control});
  return 0;
}
