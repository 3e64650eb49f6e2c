/* Time steps for the schemes that trace: split, or with a reflection. */
#include "gas/flip.h"
#include "gas/steps.h"
#include "gas/viscosity.h"
#include "grid/advect.h"

/* Carries every field along `carrier`, which may be the gas's own velocity if the step is not split. */
static PetscErrorCode advect_all(Gas *gas, Real *const *carrier, double dt, int splits)
{
  const Advection advection = {gas->solids, carrier,      gas->scheme->corrected,
                               dt / splits, gas->scratch, LENGTH(gas->scratch)};
  LIST(Cargo) cargo = {0};
  PetscErrorCode code = 0;
  for (Scalar *scalar = gas->scalars.items; scalar < gas->scalars.items + gas->scalars.count; scalar++)
    if (scalar->varies)
      LIST_PUSH(cargo, (Cargo){&scalar->field, ON_CELLS, boundary_for_scalar(gas, scalar, FOR_TRACES)});
  for (int axis = 0; axis < gas->world->dimensions; axis++)
    LIST_PUSH(cargo, (Cargo){&gas->velocity[axis], (Location)axis, boundary_for_velocity(gas, axis, FOR_TRACES)});
  for (int split = 0; split < splits && !code; split++) code = advect_fields(&advection, cargo.items, (int)cargo.count);
  free(cargo.items);
  return code;
}

/* A copy of the velocity, which stays as it is through the parts of a split step. */
static PetscErrorCode freeze_velocity(Gas *gas, Real *frozen[3])
{
  PetscFunctionBeginUser;
  for (int axis = 0; axis < gas->world->dimensions; axis++) {
    const Ghosts upstream = boundary_for_velocity(gas, axis, FOR_TRACES);
    field_copy(gas->grid, frozen[axis] = gas_held(gas, axis), gas->velocity[axis]);
    PetscCall(ghosts_fill(gas->grid, frozen[axis], (Location)axis, &upstream, 2));
  }
  PetscFunctionReturn(0);
}

PetscErrorCode gas_begin_step(void *self, const Step *step)
{
  Gas *gas = self;
  if (gas->step.number != step->number) gas->solve = (PressureReport){0}; /* a step may come in several parts */
  gas->step = *step;
  if (gas->expansion) field_zero(gas->grid, gas->expansion);
  return 0;
}

PetscErrorCode gas_advect(void *self, const Step *step)
{
  Gas *gas = self;
  Real *frozen[3] = {0};
  int splits;
  PetscFunctionBeginUser;
  PetscCall(advect_count_splits(gas->grid, gas->velocity, step->dt, &splits));
  if (gas->flip) PetscCall(flip_move(gas, step, splits));
  if (splits > 1) PetscCall(freeze_velocity(gas, frozen));
  PetscCall(advect_all(gas, splits > 1 ? frozen : gas->velocity, step->dt, splits));
  PetscFunctionReturn(boundary_update(gas, step->end));
}

PetscErrorCode gas_add_forces(void *self, const Step *step)
{
  Gas *gas = self;
  return gas_apply_forces(gas, step->start + step->dt / 2, step->dt, gas->velocity);
}

PetscErrorCode gas_add_viscosity(void *self, const Step *step)
{
  Gas *gas = self;
  return viscosity_step(gas->viscosity, step, gas->pressure);
}

static PetscErrorCode advect_half(Gas *gas, Real *const *carrier, const Step *step, double end)
{
  int splits;
  PetscFunctionBeginUser;
  PetscCall(advect_count_splits(gas->grid, carrier, step->dt / 2, &splits));
  for (int axis = 0; axis < gas->world->dimensions; axis++)
    PetscCall(halo_exchange(&gas->grid->block, carrier[axis], sizeof(Real), 2));
  PetscCall(advect_all(gas, carrier, step->dt / 2, splits));
  PetscFunctionReturn(boundary_update(gas, end));
}

/* Advection-reflection (Zehnder, Narain and Thomaszewski, SIGGRAPH 2018), in its second-order form (Narain, Zehnder and
 * Thomaszewski, SCA 2019). A projection throws away the energy of what it removes. Here the projection at mid-step is
 * applied twice over, which reflects the velocity and keeps its energy; the one at the end has little left
 * to remove. */
PetscErrorCode reflection_step(Gas *gas, const Step *step)
{
  const Grid *grid = gas->grid;
  const int dimensions = gas->world->dimensions;
  const double middle = step->start + step->dt / 2;
  Real *carrier[3] = {0}, *advected[3] = {0}, *remainder = gas->last_stage_pressure;
  PetscFunctionBeginUser;
  for (int axis = 0; axis < dimensions; axis++) {
    carrier[axis] = gas_held(gas, 2 * axis);
    advected[axis] = gas_held(gas, 2 * axis + 1);
    field_copy(grid, carrier[axis], gas->velocity[axis]);
  }
  PetscCall(advect_half(gas, carrier, step, middle));
  for (int axis = 0; axis < dimensions; axis++) field_copy(grid, advected[axis], gas->velocity[axis]);
  PetscCall(gas_apply_forces(gas, middle, step->dt / 2, gas->velocity));
  field_combine(grid, gas->pressure, 1, -1, remainder);
  PetscCall(gas_project_with(gas, step->dt / 2, gas->pressure));
  for (int axis = 0; axis < dimensions; axis++) {
    field_combine(grid, carrier[axis], -1, 2, gas->velocity[axis]);
    field_combine(grid, gas->velocity[axis], 2, -1, advected[axis]);
  }
  PetscCall(advect_half(gas, carrier, step, step->end));
  if (gas->viscosity) PetscCall(viscosity_step(gas->viscosity, step, remainder));
  PetscCall(gas_project_with(gas, step->dt, remainder));
  field_combine(grid, gas->pressure, 1, 1, remainder);
  PetscFunctionReturn(0);
}

PetscErrorCode gas_advance(void *self, const Step *step)
{
  Gas *gas = self;
  return gas->reflects ? reflection_step(gas, step) : runge_kutta_step(gas, step);
}
