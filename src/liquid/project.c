/* The variational projection (Batty, Bertails and Bridson, SIGGRAPH 2007), in the cells below the surface. With a the
 * faces' open shares,
 *
 *   -div(a grad p) = -(density / dt) (div(a u) + the solids' outflow - inflow),    u <- u - (dt / density) grad p.
 *
 * Where the surface lies the share theta of the way to the next centre, the gradient is -p / (theta h): the ghost fluid
 * method (Gibou, Fedkiw, Cheng and Kang, J. Comput. Phys. 176, 2002). Such a face is a sink to the solver. */
#include "liquid/parts.h"

/* The share of the crowding that a step removes; the root mean square that it may leave; and the longest shift, in
 * cells. */
static const double evening_rate = 0.5, crowding_allowed = 1e-3, longest_shift = 0.5;

static void find_coefficients(Liquid *liquid, int axis)
{
  const Block *block = &liquid->grid->block;
  const Range faces = block_range(block, (Location)axis);
  const ptrdiff_t behind = block->stride[axis];
  FOR_EACH_ROW (faces, j, k) {
    const ptrdiff_t first = block_index(block, 0, j, k);
    const Real *restrict depth = liquid->depth + first;
    const float *restrict open = liquid->solids->open[axis] + first;
    float *restrict coefficient = liquid->coefficient[axis] + first;
    uint8_t *restrict marks = liquid->marks[axis] + first;
    for (int i = 0; i < faces.hi[0]; i++) coefficient[i] = lesser(depth[i], depth[i - behind]) > 0 ? open[i] : 0;
    for (int i = 0; i < faces.hi[0]; i++)
      marks[i] |= (greater(depth[i], depth[i - behind]) > 0) & !(marks[i] & MARK_WALL) ? MARK_WET : 0;
  }
}

/* In the solver's unit, the finest spacing. */
static void find_sinks(Liquid *liquid)
{
  const Grid *grid = liquid->grid;
  const Block *block = &grid->block;
  const Range own = block_range(block, ON_CELLS);
  double scale[3];
  for (int axis = 0; axis < 3; axis++)
    scale[axis] = pow(domain_finest_spacing(&grid->domain) / grid->domain.spacing.at[axis], 2);
  FOR_EACH_CELL (own, i, j, k) {
    const ptrdiff_t at = block_index(block, i, j, k);
    double sink = 0;
    for (int side = 0; side < 2 * block->dimensions && liquid->depth[at] > 0; side++) {
      const int axis = side_axis(side);
      const Real other = liquid->depth[block_beyond(block, at, side)];
      if (other > 0) continue;
      sink += scale[axis] * liquid->solids->open[axis][at + side % 2 * block->stride[axis]] *
              steepening(liquid->depth[at], other);
    }
    liquid->sink[at] = (float)sink;
  }
}

/* Adds to the faces that have liquid, and clears the others. */
static void accelerate(Liquid *liquid, Vec3 gain)
{
  const Block *block = &liquid->grid->block;
  for (int axis = 0; axis < block->dimensions; axis++) {
    const uint8_t *restrict marks = liquid->marks[axis];
    Real *restrict u = liquid->velocity[axis];
    const Real more = (Real)gain.at[axis];
    for (size_t at = 0, size = block->size; at < size; at++)
      u[at] = marks[at] & (MARK_CARRIED | MARK_WET) ? u[at] + more : 0;
  }
}

/* A step of no length only makes the operator. */
PetscErrorCode liquid_add_forces(void *self, const Step *step)
{
  Liquid *liquid = self;
  const Solids *solids = liquid->solids;
  PetscFunctionBeginUser;
  if (liquid->solve_step != step->number) liquid->solve = (PressureReport){0};
  liquid->solve_step = step->number;
  for (int axis = 0; axis < liquid->world->dimensions; axis++) find_coefficients(liquid, axis);
  find_sinks(liquid);
  PetscCall(pressure_set_faces_and_sinks(liquid->solver, liquid->coefficient, liquid->sink,
                                         solids->any ? solids->fraction : NULL));
  accelerate(liquid, vec_scale(step->dt, liquid->world->gravity));
  PetscFunctionReturn(liquid->surface_tension > 0 ? liquid_add_tension(liquid, step->dt) : 0);
}

static PetscErrorCode exchange_velocity(const Liquid *liquid)
{
  PetscFunctionBeginUser;
  for (int axis = 0; axis < liquid->world->dimensions; axis++)
    PetscCall(halo_exchange(&liquid->grid->block, liquid->velocity[axis], sizeof(Real), 1));
  PetscFunctionReturn(0);
}

/* Fills the own cells with scale times the divergence. Returns the largest flux in that, by which to judge its
 * round-off. */
static double find_divergence(const Liquid *liquid, double scale, Real *divergence)
{
  const Block *block = &liquid->grid->block;
  const Range own = block_range(block, ON_CELLS);
  Real largest = 0;
  FOR_EACH_ROW (own, j, k) {
    const ptrdiff_t first = block_index(block, 0, j, k);
    Real *restrict sum = divergence + first;
    for (int i = 0; i < own.hi[0]; i++) sum[i] = (Real)scale * liquid->solids->outflow[first + i];
    for (int i = 0; i < own.hi[0] && liquid->inflow; i++) sum[i] -= (Real)scale * liquid->inflow[first + i];
    for (int axis = 0; axis < block->dimensions; axis++) {
      const Real *restrict u = liquid->velocity[axis] + first,
                           per_length = (Real)(scale / liquid->grid->domain.spacing.at[axis]);
      const float *restrict open = liquid->solids->open[axis] + first;
      const ptrdiff_t next = block->stride[axis];
#pragma omp simd reduction(max : largest)
      for (int i = 0; i < own.hi[0]; i++) {
        sum[i] += per_length * (open[i + next] * u[i + next] - open[i] * u[i]);
        largest = greater(largest, (Real)fabs(per_length * u[i]));
      }
    }
  }
  return largest;
}

/* field -= scale grad(potential), on the wet faces. The potential is 0 in dry cells. */
static PetscErrorCode subtract_gradient(const Liquid *liquid, Real *potential, double scale, Real *const *field)
{
  const Block *block = &liquid->grid->block;
  PetscFunctionBeginUser;
  PetscCall(liquid_fill_pressure_ghosts(liquid, potential, 1));
  for (int axis = 0; axis < block->dimensions; axis++) {
    const Range faces = block_range(block, (Location)axis);
    const ptrdiff_t behind = block->stride[axis];
    const Real per_length = (Real)(scale / liquid->grid->domain.spacing.at[axis]);
    FOR_EACH_ROW (faces, j, k) {
      const ptrdiff_t first = block_index(block, 0, j, k);
      const Real *restrict p = potential + first, *restrict depth = liquid->depth + first;
      const uint8_t *restrict marks = liquid->marks[axis] + first;
      Real *restrict u = field[axis] + first;
      for (int i = 0; i < faces.hi[0]; i++)
        if (marks[i] & MARK_WET) u[i] -= per_length * steepening(depth[i], depth[i - behind]) * (p[i] - p[i - behind]);
    }
  }
  PetscFunctionReturn(0);
}

static PetscErrorCode project(Liquid *liquid, double dt, const Yielding *yielding)
{
  const double scale = liquid->density / dt;
  Real *b = liquid->scratch[0];
  const PressureTerm term = {
      yielding_add_answer, &(YieldingAnswer){yielding, scale}, {liquid->scratch[1], liquid->scratch[2]}};
  PressureReport report;
  PetscFunctionBeginUser;
  PetscCall(exchange_velocity(liquid));
  double largest_flux = find_divergence(liquid, -scale, b);
  PetscCall(grid_reduce(liquid->grid, MPI_MAX, 1, &largest_flux));
  if (yielding) PetscCall(yielding->add_outflow(yielding->self, NULL, -scale, b));
  PetscCall(pressure_solve(liquid->solver, yielding ? &term : NULL, b, 2 * REAL_EPSILON * largest_flux,
                           liquid->pressure, &report));
  liquid->solve.iterations = PetscMax(liquid->solve.iterations, report.iterations);
  liquid->solve.residual = greater(liquid->solve.residual, report.residual / scale);
  PetscFunctionReturn(subtract_gradient(liquid, liquid->pressure, 1 / scale, liquid->velocity));
}

PetscErrorCode liquid_remove_divergence(Liquid *liquid, double dt)
{
  return project(liquid, dt, NULL);
}

static bool touches_wall(const Liquid *liquid, const int at[3], ptrdiff_t cell)
{
  const Block *block = &liquid->grid->block;
  for (int side = 0; side < 2 * block->dimensions; side++) {
    const int axis = side_axis(side);
    if (liquid->solids->open[axis][cell + side % 2 * block->stride[axis]] < 1) return true;
    if (is_wall_face(liquid->grid, at, side)) return true;
  }
  return false;
}

/* At a wall, p >= 0, div u >= 0, and one of them is 0 (Batty et al., section 4). Each step makes one round of the
 * active-set method: a cell that the wall pulls on is freed, and stays so until the liquid comes back. A sealed
 * region's pressure has no zero, and no air could come in. */
static PetscErrorCode choose_free_cells(Liquid *liquid, double dt)
{
  const Grid *grid = liquid->grid;
  const Range own = block_range(&grid->block, ON_CELLS);
  const double h = domain_finest_spacing(&grid->domain), least_strain = 1e-6;
  const double least_pull =
      liquid->density * h * (1e-3 * vec_length(liquid->world->gravity) + least_strain * h / (dt * dt)) +
      2 * liquid->surface_tension / h;
  Real *strain = liquid->scratch[0], *is_sealed = liquid->scratch[1];
  PetscFunctionBeginUser;
  PetscCall(exchange_velocity(liquid));
  find_divergence(liquid, dt, strain);
  for (size_t at = 0; at < grid->block.size; at++) is_sealed[at] = 1;
  PetscCall(pressure_sealed_means(liquid->solver, is_sealed));
  FOR_EACH_CELL (own, i, j, k) {
    const ptrdiff_t at = block_index(&grid->block, i, j, k);
    const bool parts = liquid->is_free[at] ? strain[at] > -least_strain
                                           : liquid->pressure[at] < -least_pull && is_sealed[at] < (Real)0.5;
    liquid->is_free[at] = parts && touches_wall(liquid, (int[]){i, j, k}, at);
  }
  PetscFunctionReturn(0);
}

PetscErrorCode liquid_project_yielding(Liquid *liquid, const Step *step, const Yielding *yielding)
{
  PetscFunctionBeginUser;
  PetscCall(project(liquid, step->dt, yielding));
  if (deck_flag(liquid->section, "leaves_walls")) PetscFunctionReturn(choose_free_cells(liquid, step->dt));
  PetscFunctionReturn(PetscMemzero(liquid->is_free, liquid->grid->block.size));
}

PetscErrorCode liquid_project(void *liquid, const Step *step)
{
  return liquid_project_yielding(liquid, step, NULL);
}

/* Particles drift together or apart, even in a flow without divergence. The same operator gives the shift that undoes
 * that, and changes no velocity (Kugelstadt, Longva, Thuerey and Bender, IEEE TVCG 27, 2021). */
PetscErrorCode liquid_even_out(void *self, const Step *step)
{
  Liquid *liquid = self;
  const Grid *grid = liquid->grid;
  const double noise = crowding_allowed * sqrt(liquid->wet_cells / domain_cell_count(&grid->domain));
  Real *potential = liquid->scratch[0];
  PressureReport report;
  (void)step;
  PetscFunctionBeginUser;
  field_zero(grid, potential);
  PetscCall(pressure_solve(liquid->solver, NULL, liquid->crowding, noise, potential, &report));
  for (int axis = 0; axis < grid->block.dimensions; axis++) field_zero(grid, liquid->shift[axis]);
  PetscCall(subtract_gradient(liquid, potential, evening_rate, liquid->shift));
  for (int axis = 0; axis < grid->block.dimensions; axis++) {
    const Real most = (Real)(longest_shift * grid->domain.spacing.at[axis]);
    Real *shift = liquid->shift[axis];
    for (size_t at = 0; at < grid->block.size; at++) shift[at] = lesser(greater(shift[at], -most), most);
  }
  PetscFunctionReturn(0);
}
