/* The variational projection (Batty, Bertails and Bridson, SIGGRAPH 2007). With a the faces' open shares,
 *
 *   -div(a grad p) = -(density / dt) (div(a u) + the solids' outflow - expansion),    u <- u - (dt / density) grad p,
 *
 * and a closed face takes the solid's velocity. */

#include "core/lanes.h"
#include "gas/steps.h"

/* Callers pass `cut` and the dimensions as constants. Raises `largest` to the fluxes' sizes. */
ALWAYS_INLINE void find_row_divergence(const Gas *gas, Real scale, ptrdiff_t first, bool cut, int dimensions,
                                       Real *divergence, Reals *largest)
{
  const Solids solids = *gas->solids;
  const Block *block = &gas->grid->block;
  const ptrdiff_t next[3] = {1, block->stride[1], block->stride[2]};
  const Real *u[3] = {gas->velocity[0], gas->velocity[1], gas->velocity[2]};
  const Vec3 h = gas->grid->domain.spacing;
  const Real per_length[3] = {scale / h.x, scale / h.y, scale / h.z};
  Reals peak = *largest;
  for (int i = 0, n = block->n[0]; i < n; i += REAL_LANES) {
    const ptrdiff_t at = first + i;
    Reals sum = cut ? scale * reals_load(solids.outflow + at) : reals(0), flux = reals(0);
    UNROLLED
    for (int axis = 0; axis < dimensions; axis++) {
      Reals lower = reals_load(u[axis] + at), upper = reals_load(u[axis] + at + next[axis]);
      flux = reals_greater(flux, reals_size(per_length[axis] * lower));
      if (cut) lower *= reals_load_floats(solids.open[axis] + at);
      if (cut) upper *= reals_load_floats(solids.open[axis] + at + next[axis]);
      sum += per_length[axis] * (upper - lower);
    }
    peak = reals_greater(peak, reals_keep_first(flux, n - i));
    reals_store_first(divergence + at, sum, n - i);
  }
  *largest = peak;
}

double gas_find_divergence(const Gas *gas, double scale, Real *divergence)
{
  const Block *block = &gas->grid->block;
  const Range own = block_range(block, ON_CELLS);
  Reals largest = reals(0);
  FOR_EACH_ROW (own, j, k) {
    const ptrdiff_t first = block_index(block, 0, j, k);
    if (block->dimensions == 2)
      find_row_divergence(gas, scale, first, true, 2, divergence, &largest);
    else if (solids_cut_row(gas->solids, j, k))
      find_row_divergence(gas, scale, first, true, 3, divergence, &largest);
    else
      find_row_divergence(gas, scale, first, false, 3, divergence, &largest);
    for (ptrdiff_t at = first; at < first + own.hi[0] && gas->expansion; at++)
      divergence[at] -= (Real)scale * (1 - gas->solids->fraction[at]) * gas->expansion[at];
    for (ptrdiff_t at = first; at < first + own.hi[0] && gas->flood.inflow; at++)
      divergence[at] -= (Real)scale * gas->flood.inflow[at];
  }
  return reals_most(largest);
}

static void subtract_in_row(const Gas *gas, const Real *pressure, double dt, int axis, ptrdiff_t first, int count,
                            Real *velocity)
{
  const ptrdiff_t behind = gas->grid->block.stride[axis];
  const Real scale = dt / gas->density / gas->grid->domain.spacing.at[axis], *restrict p = pressure + first;
  Real *restrict u = velocity + first;
  if (!gas->flood.depth)
    for (int i = 0; i < count; i++) u[i] -= scale * (p[i] - p[i - behind]);
  else
    for (int i = 0; i < count; i++)
      u[i] -= (gas_face_is_flooded(gas, axis, first + i) ? (Real)FLOOD_MOBILITY : 1) * scale * (p[i] - p[i - behind]);
}

void gas_subtract_gradient(const Gas *gas, const Real *pressure, double dt, Real *const *velocity)
{
  const Block *block = &gas->grid->block;
  const Range corners = range_bounding(block, block_range(block, ON_CELLS), ON_POINTS);
  for (int k = 0; k < corners.hi[2]; k++) {
    for (int axis = 0; axis < block->dimensions; axis++) {
      const Range faces = block_range(block, (Location)axis);
      for (int j = 0; j < faces.hi[1] && k < faces.hi[2]; j++)
        subtract_in_row(gas, pressure, dt, axis, block_index(block, 0, j, k), faces.hi[0], velocity[axis]);
    }
  }
}

/* Subtracts the gradient, imposes the solids' velocity and fills the ghosts, a plane at a time. */
static PetscErrorCode correct_velocity(const Gas *gas, const Real *pressure, double dt)
{
  const Block *block = &gas->grid->block;
  const Range corners = range_bounding(block, block_range(block, ON_CELLS), ON_POINTS);
  Ghosts ghosts[3];
  PetscFunctionBeginUser;
  for (int axis = 0; axis < block->dimensions; axis++) ghosts[axis] = boundary_for_velocity(gas, axis, FOR_STENCILS);
  for (int k = 0; k < corners.hi[2]; k++) {
    for (int axis = 0; axis < block->dimensions; axis++) {
      const Range faces = block_range(block, (Location)axis);
      if (k >= faces.hi[2]) continue;
      for (int j = 0; j < faces.hi[1]; j++) {
        const ptrdiff_t first = block_index(block, 0, j, k);
        subtract_in_row(gas, pressure, dt, axis, first, faces.hi[0], gas->velocity[axis]);
        if (solids_near_row(gas->solids, (Location)axis, j, k))
          solids_impose_row(gas->solids, axis, first, faces.hi[0], gas->velocity[axis]);
      }
      ghosts_fill_plane(gas->grid, gas->velocity[axis], (Location)axis, &ghosts[axis], 1, k);
    }
  }
  for (int axis = 0; axis < block->dimensions; axis++)
    PetscCall(ghosts_fill_rest(gas->grid, gas->velocity[axis], (Location)axis, &ghosts[axis], 1));
  PetscFunctionReturn(0);
}

/* Gives the faces in the liquid its velocity, and the solver their mobility. */
static PetscErrorCode meet_flood(const Gas *gas)
{
  const Block *block = &gas->grid->block;
  float *coefficients[3] = {0};
  for (int axis = 0; axis < 3 && axis < block->dimensions; axis++) {
    const Range faces = range_bounding(block, block_range(block, ON_CELLS), (Location)axis);
    coefficients[axis] = NEW(float, block->size);
    FOR_EACH_CELL (faces, i, j, k) {
      const ptrdiff_t at = block_index(block, i, j, k);
      const bool is_flooded = gas_face_is_flooded(gas, axis, at);
      coefficients[axis][at] = (is_flooded ? (float)FLOOD_MOBILITY : 1) * gas->solids->open[axis][at];
      if (is_flooded) gas->velocity[axis][at] = gas->flood.velocity[axis][at];
    }
  }
  const PetscErrorCode code =
      pressure_set_faces(gas->solver, coefficients, gas->solids->any ? gas->solids->fraction : NULL);
  for (int axis = 0; axis < 3; axis++) free(coefficients[axis]);
  return code;
}

/* `yielding` may be NULL. */
static PetscErrorCode project(Gas *gas, double dt, const Yielding *yielding, Real *pressure)
{
  const double scale = gas->density / dt;
  const Ghosts ghosts = boundary_for_pressure(gas);
  Real *b = gas->scratch[0];
  const PressureTerm term = {
      yielding_add_answer, &(YieldingAnswer){yielding, scale}, {gas->scratch[1], gas->scratch[2]}};
  PressureReport report;
  PetscFunctionBeginUser;
  const bool redrawn = gas->solver_version != gas->solids->version;
  if (gas->flood.depth)
    PetscCall(meet_flood(gas));
  else if (redrawn)
    PetscCall(pressure_set_faces(gas->solver, gas->solids->open, gas->solids->any ? gas->solids->fraction : NULL));
  gas->solver_version = gas->solids->version;
  PetscCall(boundary_fill_faces(gas, gas->velocity));
  if (redrawn || boundary_changes(gas)) PetscCall(gas_check_inflow(gas));
  double largest_flux = gas_find_divergence(gas, -scale, b);
  PetscCall(grid_reduce(gas->grid, MPI_MAX, 1, &largest_flux));
  if (yielding) PetscCall(yielding->add_outflow(yielding->self, NULL, -scale, b));
  PetscCall(
      pressure_solve(gas->solver, yielding ? &term : NULL, b, 2 * REAL_EPSILON * largest_flux, pressure, &report));
  PetscCall(ghosts_fill(gas->grid, pressure, ON_CELLS, &ghosts, 1));
  PetscCall(correct_velocity(gas, pressure, dt));

  gas->solve.iterations = PetscMax(gas->solve.iterations, report.iterations);
  gas->solve.residual = greater(gas->solve.residual, report.residual / scale);
  gas->compression += report.excess / scale * dt;
  PetscFunctionReturn(0);
}

PetscErrorCode gas_project(void *self, const Step *step)
{
  Gas *gas = self;
  return project(gas, step->dt, NULL, gas->pressure);
}

typedef struct {
  Gas *gas;
  Real *pressure;
} Projection;

static PetscErrorCode run_projection(void *self, const Step *step)
{
  const Projection *projection = self;
  return project(projection->gas, step->dt, NULL, projection->pressure);
}

PetscErrorCode gas_project_with(Gas *gas, double dt, Real *pressure)
{
  return stage_run(&gas->world->timers, (Stage){"pressure", run_projection, &(Projection){gas, pressure}},
                   &(Step){.dt = dt});
}

PetscErrorCode gas_project_yielding(Gas *gas, const Step *step, const Yielding *yielding)
{
  PetscFunctionBeginUser;
  PetscCall(project(gas, step->dt, yielding, gas_last_pressure(gas)));
  if (gas_advances_whole(gas)) field_combine(gas->grid, gas->pressure, 1, 1, gas->impulse_pressure);
  PetscFunctionReturn(0);
}

PetscErrorCode gas_project_again(void *self, const Step *step)
{
  Gas *gas = self;
  return gas->solver_version == gas->solids->version && !gas->flood.depth ? 0 : gas_project_yielding(gas, step, NULL);
}

PetscErrorCode gas_take_solids_velocity(const Gas *gas)
{
  solids_impose_velocity(gas->solids, gas->velocity);
  return boundary_fill_velocity(gas, gas->velocity, 1);
}
