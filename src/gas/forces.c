/* Applies the forces that effects/ has given the gas. */
#include "gas/steps.h"

typedef struct {
  const Force *force;
  Real *const *velocity;
} ForceStage;

static PetscErrorCode add_one_force(void *self, const Step *step)
{
  const ForceStage *stage = self;
  return stage->force->add(stage->force->self, step->start, step->dt, stage->velocity);
}

static PetscErrorCode add_forces(Gas *gas, double time, double dt, Real *const *velocity)
{
  PetscFunctionBeginUser;
  if (gas->forces.count) PetscCall(boundary_fill_scalars(gas, 1));
  for (size_t n = 0; n < gas->forces.count; n++) {
    ForceStage stage = {&gas->forces.items[n], velocity};
    PetscCall(stage_run(&gas->world->timers, (Stage){stage.force->name, add_one_force, &stage},
                        &(Step){.start = time, .dt = dt}));
  }
  PetscFunctionReturn(0);
}

PetscErrorCode gas_apply_forces(Gas *gas, double time, double dt, Real *const *velocity)
{
  const int dimensions = gas->world->dimensions == 2 ? 2 : 3;
  const bool in_place = velocity[0] == gas->velocity[0];
  Real *change[3] = {0};
  PetscFunctionBeginUser;
  boundary_charge_entry(gas, dt, velocity);
  if (!gas->brakes.count || !gas->started) PetscFunctionReturn(add_forces(gas, time, dt, velocity));
  for (int axis = 0; axis < dimensions; axis++) { /* the steps that trace hold two fields for each axis */
    change[axis] = in_place ? gas_held(gas, 2 * dimensions + axis) : velocity[axis];
    if (in_place) field_zero(gas->grid, change[axis]);
  }
  PetscCall(add_forces(gas, time, dt, change));
  PetscCall(gas_apply_brakes(gas, dt, change));
  for (int axis = 0; axis < dimensions && in_place; axis++)
    field_combine(gas->grid, velocity[axis], 1, 1, change[axis]);
  PetscFunctionReturn(0);
}
