/* The variational projection (Batty, Bertails and Bridson, SIGGRAPH 2007). With a the faces' open shares,
 *
 *   -div(a grad p) = -(density / dt) (div(a u) + the solids' outflow),    u <- u - (dt / density) grad p,
 *
 * and a closed face takes the solid's velocity. */

#include "gas/steps.h"

double gas_find_divergence(const Gas *gas, double scale, Real *divergence)
{
  const Block *block = &gas->grid->block;
  const Range own = block_range(block, ON_CELLS);
  const int n = block->n[0];
  Real largest = 0;
  FOR_EACH_ROW (own, j, k) {
    const ptrdiff_t first = block_index(block, 0, j, k);
    Real *restrict row = divergence + first;
    for (int i = 0; i < n; i++) row[i] = scale * gas->solids->outflow[first + i];
    for (int axis = 0; axis < block->dimensions; axis++) {
      const ptrdiff_t next = block->stride[axis];
      const Real *restrict u = gas->velocity[axis] + first, per_length = scale / gas->grid->domain.spacing.at[axis];
      const float *restrict open = gas->solids->open[axis] + first;
#pragma omp simd reduction(max : largest)
      for (int i = 0; i < n; i++) {
        row[i] += per_length * (open[i + next] * u[i + next] - open[i] * u[i]);
        largest = greater(largest, fabs(per_length * u[i]));
      }
    }
  }
  return largest;
}

void gas_subtract_gradient(const Gas *gas, const Real *pressure, double dt, Real *const *velocity)
{
  const Block *block = &gas->grid->block;
  for (int axis = 0; axis < block->dimensions; axis++) {
    const Range faces = block_range(block, (Location)axis);
    const ptrdiff_t behind = block->stride[axis];
    const Real scale = dt / gas->density / gas->grid->domain.spacing.at[axis];
    FOR_EACH_ROW (faces, j, k) {
      const Real *restrict p = pressure + block_index(block, 0, j, k);
      Real *restrict u = velocity[axis] + block_index(block, 0, j, k);
      for (int i = 0; i < faces.hi[0]; i++) u[i] -= scale * (p[i] - p[i - behind]);
    }
  }
}

static PetscErrorCode project(Gas *gas, double dt, Real *pressure)
{
  const double scale = gas->density / dt;
  const Ghosts ghosts = boundary_for_pressure(gas);
  Real *b = gas->scratch[0];
  PressureReport report;
  PetscFunctionBeginUser;
  const bool redrawn = gas->solver_version != gas->solids->version;
  if (redrawn)
    PetscCall(pressure_set_faces(gas->solver, gas->solids->open, gas->solids->any ? gas->solids->fraction : NULL));
  gas->solver_version = gas->solids->version;
  PetscCall(boundary_fill_velocity(gas, gas->velocity, 1));
  if (redrawn || boundary_changes(gas)) PetscCall(gas_check_inflow(gas));
  double largest_flux = gas_find_divergence(gas, -scale, b);
  PetscCall(grid_reduce(gas->grid, MPI_MAX, 1, &largest_flux));
  PetscCall(pressure_solve(gas->solver, b, 2 * REAL_EPSILON * largest_flux, pressure, &report));
  PetscCall(ghosts_fill(gas->grid, pressure, ON_CELLS, &ghosts, 1));
  gas_subtract_gradient(gas, pressure, dt, gas->velocity);
  solids_impose_velocity(gas->solids, gas->velocity);
  PetscCall(boundary_fill_velocity(gas, gas->velocity, 1));

  gas->solve.iterations = PetscMax(gas->solve.iterations, report.iterations);
  gas->solve.residual = greater(gas->solve.residual, report.residual / scale);
  gas->compression += report.excess / scale * dt;
  PetscFunctionReturn(0);
}

PetscErrorCode gas_project(void *self, const Step *step)
{
  Gas *gas = self;
  return project(gas, step->dt, gas->pressure);
}

typedef struct {
  Gas *gas;
  Real *pressure;
} Projection;

static PetscErrorCode run_projection(void *self, const Step *step)
{
  const Projection *projection = self;
  return project(projection->gas, step->dt, projection->pressure);
}

PetscErrorCode gas_project_with(Gas *gas, double dt, Real *pressure)
{
  return stage_run(&gas->world->timers, (Stage){"pressure", run_projection, &(Projection){gas, pressure}},
                   &(Step){.dt = dt});
}

PetscErrorCode gas_project_again(void *self, const Step *step)
{
  Gas *gas = self;
  PetscFunctionBeginUser;
  if (gas->solver_version == gas->solids->version) PetscFunctionReturn(0);
  PetscCall(project(gas, step->dt, gas->impulse_pressure));
  field_combine(gas->grid, gas->pressure, 1, 1, gas->impulse_pressure);
  PetscFunctionReturn(0);
}
