/* Brakes add  k (U - u)  to du/dt, and k may be far above 1 / dt. With f the other forces and p the last pressure,
 *
 *   change = weight dt (k (U - u) + f - grad p / density) + dt grad p / density,
 *
 * which is exponential time differencing (Cox and Matthews, J. Comput. Phys. 176, 2002). The weight makes a step of the
 * gas's own scheme decay by exactly exp(-k dt). Whatever it is, a brake, a force and the pressure balance as they
 * should.
 */
#include "gas/steps.h"

static double find_weight(const Gas *gas, double k_dt)
{
  if (!gas->scheme->velocity) {
    const double whole = gas->reflects ? 2 * k_dt : k_dt; /* the reflection doubles what half a step adds */
    return whole > 0 ? -expm1(-whole) / whole : 1;
  }
  /* Runge-Kutta multiplies by 1 - z + z^2 / 2 - z^3 / 6, and this is the z at which that is right. */
  const double z = 1 + 2 * sinh(asinh(1 - 3 * exp(-lesser(k_dt, HARDEST_BRAKING))) / 3);
  return k_dt > 1e-3 ? z / k_dt : 1;
}

static void brake_component(const Gas *gas, int axis, double dt, const Real *rate, const Real *pull, Real *change)
{
  const Block *block = &gas->grid->block;
  const Range faces = block_range(block, (Location)axis);
  const Real *u = gas->velocity[axis], *p = gas->pressure;
  const double per_pressure = dt / gas->density / gas->grid->domain.spacing.at[axis];
  double known_rate = 0, weight = 1; /* most masks are level in most places */
  FOR_EACH_CELL (faces, i, j, k) {
    const ptrdiff_t at = block_index(block, i, j, k);
    if (rate[at] == 0) continue;
    if (rate[at] != known_rate) weight = find_weight(gas, dt * (known_rate = rate[at]));
    const double pressed = per_pressure * (p[at] - p[at - block->stride[axis]]);
    change[at] = weight * (dt * (pull[at] - rate[at] * u[at]) + change[at] - pressed) + pressed;
  }
}

typedef struct {
  Gas *gas;
  Real *const *change;
} Braking;

static PetscErrorCode brake(void *self, const Step *step)
{
  const Braking *braking = self;
  const Gas *gas = braking->gas;
  Real *rate = gas->scratch[3], *pull = gas->scratch[4];
  PetscFunctionBeginUser;
  PetscCall(boundary_fill_faces(gas, gas->velocity));
  for (int axis = 0; axis < gas->world->dimensions; axis++) {
    field_zero(gas->grid, rate);
    field_zero(gas->grid, pull);
    for (size_t n = 0; n < gas->brakes.count; n++)
      PetscCall(gas->brakes.items[n].add(gas->brakes.items[n].self, axis, rate, pull));
    brake_component(gas, axis, step->dt, rate, pull, braking->change[axis]);
  }
  PetscFunctionReturn(0);
}

PetscErrorCode gas_apply_brakes(Gas *gas, double dt, Real *const *change)
{
  return stage_run(&gas->world->timers, (Stage){"wind", brake, &(Braking){gas, change}}, &(Step){.dt = dt});
}
