/* Looks through the gas's state for what has blown up. That costs a pass over every field, so it waits until a sum or a
 * solve has shown that something is wrong. */
#include "gas/flip.h"
#include "grid/finite.h"

static PetscErrorCode check_particles(const Gas *gas)
{
  const Particles *particles = gas->flip->particles;
  for (size_t c = 0; c < gas->flip->carried.count; c++) {
    const Carried *carried = &gas->flip->carried.items[c];
    for (size_t n = 0; n < particles->count; n++) {
      const Real value = *carried_at(gas->flip, carried, n);
      if (fabs(value) < LARGEST_VALUE) continue;
      refuse_value(carried->scalar ? carried->scalar->name : "velocity", carried->location, value,
                   place_of_point(&gas->grid->domain, particles_position(particles, n)));
      return error_rephrase(ERROR_RUN, "a particle's ");
    }
  }
  return 0;
}

/* In the order in which one spoils the next. */
PetscErrorCode gas_check_finite(const Gas *gas)
{
  const Grid *grid = gas->grid;
  MPI_Comm comm = gas->world->comm;
  PetscFunctionBeginUser;
  for (const Scalar *scalar = gas->scalars.items; scalar < gas->scalars.items + gas->scalars.count; scalar++)
    PetscCall(error_agree(comm, field_check_finite(grid, scalar->name, scalar->field, ON_CELLS)));
  for (int axis = 0; axis < gas->world->dimensions; axis++)
    PetscCall(error_agree(comm, field_check_finite(grid, "the velocity", gas->velocity[axis], (Location)axis)));
  PetscCall(error_agree(comm, field_check_finite(grid, "the pressure", gas->pressure, ON_CELLS)));
  PetscFunctionReturn(gas->flip ? error_agree(comm, check_particles(gas)) : 0);
}

PetscErrorCode gas_explain_failure(const Gas *gas, PetscErrorCode code)
{
  PetscFunctionBeginUser;
  if (code == ERROR_RUN) PetscCall(gas_check_finite(gas));
  PetscFunctionReturn(code);
}
