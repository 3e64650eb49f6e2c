/* The deck's own acceleration, gas.force. */
#include "effects/forces.h"
#include "grid/finite.h"

static const DeckNode *component(const Gas *gas, int axis)
{
  const DeckNode *number = deck_item(deck_find(gas->section, "force"), axis);
  return deck_is_constant(number, 0) ? NULL : number;
}

static bool is_on(const Gas *gas)
{
  for (int axis = 0; axis < gas->world->dimensions; axis++)
    if (component(gas, axis)) return true;
  return false;
}

static PetscErrorCode add(void *self, double time, double dt, Real *const *velocity)
{
  const Gas *gas = self;
  const Block *block = &gas->grid->block;
  PetscErrorCode code = 0;
  PetscFunctionBeginUser;
  /* All are evaluated before any is added, since they may read the velocity. */
  for (int axis = 0; axis < block->dimensions; axis++)
    if (component(gas, axis))
      PetscCall(gas_evaluate(gas, component(gas, axis), (Location)axis, time, gas->scratch[axis]));
  for (int axis = 0; axis < block->dimensions; axis++) {
    if (!component(gas, axis)) continue;
    const Range faces = block_range(block, (Location)axis);
    FOR_EACH_ROW (faces, j, k) {
      const Real *restrict force = gas->scratch[axis] + block_index(block, 0, j, k);
      Real *restrict u = velocity[axis] + block_index(block, 0, j, k);
      for (int i = 0; i < faces.hi[0]; i++) u[i] += dt * force[i];
    }
    if (!code) code = field_check_finite(gas->grid, "the velocity", velocity[axis], (Location)axis);
  }
  PetscFunctionReturn(error_agree(gas->world->comm, code));
}

/* The largest size of a - b on the own faces, where b may be NULL. */
static double largest_gap(const Grid *grid, int axis, const Real *a, const Real *b)
{
  const Range faces = block_range(&grid->block, (Location)axis);
  double largest = 0;
  FOR_EACH_CELL (faces, i, j, k) {
    const ptrdiff_t at = block_index(&grid->block, i, j, k);
    largest = greater(largest, fabs(a[at] - (b ? b[at] : 0)));
  }
  return largest;
}

/* The sum of |df/du_i| for one component f, whose values are in scratch[0], by nudging a copy of the velocity. */
static PetscErrorCode find_response(const Gas *gas, int axis, double time, double nudge, double *response)
{
  static const char *const names[] = {"u", "v", "w"};
  PetscFunctionBeginUser;
  *response = 0;
  for (int along = 0; along < LENGTH(names); along++) {
    if (!gas->velocity[along] || !deck_uses(component(gas, axis), names[along])) continue;
    Gas nudged = *gas;
    nudged.velocity[along] = gas->scratch[1];
    for (size_t at = 0; at < gas->grid->block.size; at++) gas->scratch[1][at] = gas->velocity[along][at] + nudge;
    PetscCall(gas_evaluate(&nudged, component(gas, axis), (Location)axis, time, gas->scratch[2]));
    double gap = largest_gap(gas->grid, axis, gas->scratch[2], gas->scratch[0]);
    PetscCall(grid_reduce(gas->grid, MPI_MAX, 1, &gap));
    *response += gap / nudge;
  }
  PetscFunctionReturn(0);
}

/* Forces are explicit, so a drag or a Coriolis force also limits the step: at a CFL number of 1, to a twentieth of its
 * time scale. The nudge is a tenth of a cell a step, so that a force with a jump in it does not stall the run. */
static PetscErrorCode foresee(void *self, Outlook *outlook)
{
  const Gas *gas = self;
  const double nudge = 0.1 * domain_finest_spacing(&gas->grid->domain) / outlook->dt;
  PetscFunctionBeginUser;
  for (int axis = 0; axis < 3 && gas->velocity[axis]; axis++) {
    const DeckNode *number = component(gas, axis);
    double peak = 0, response;
    for (int sample = 0; number && sample < (deck_uses(number, "t") ? OUTLOOK_TIMES : 1); sample++) {
      PetscCall(gas_evaluate(gas, number, (Location)axis, outlook_time(outlook, sample), gas->scratch[0]));
      peak = greater(peak, largest_gap(gas->grid, axis, gas->scratch[0], NULL));
      PetscCall(find_response(gas, axis, outlook_time(outlook, sample), nudge, &response));
      outlook->rate = greater(outlook->rate, 20 * response);
    }
    PetscCall(grid_reduce(gas->grid, MPI_MAX, 1, &peak));
    outlook->acceleration += peak / gas->grid->domain.spacing.at[axis];
  }
  PetscFunctionReturn(0);
}

const ForceKind expression_force = {"force", is_on, add, foresee};
