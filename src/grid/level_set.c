/* Both equations use Godunov's upwind differences (Rouy and Tourin, SIAM J. Numer. Anal. 29, 1992), so corners form and
 * surfaces merge as they should. Every pass reads only the pass before, so the rank count changes nothing. */
#include "grid/level_set.h"

#include "core/lanes.h"
#include "grid/ghosts.h"

/* Beside the surface, slopes from 1 over this up to this are left alone. Others are reflected back, as far as 1. */
static const double steepest = 1.25;
static const double largest_cfl = 0.9;

LevelSet level_set_create(const Solids *solids, double width_in_cells)
{
  const Domain *domain = &solids->grid->domain;
  LevelSet set = {solids, grid_new_field(solids->grid), .cell = domain_finest_spacing(domain)};
  for (int axis = 0; axis < domain->dimensions; axis++)
    if (domain->lattice[axis] > 1) set.cell = greater(set.cell, domain->spacing.at[axis]);
  set.width = (Real)(width_in_cells * set.cell);
  for (size_t at = 0; at < solids->grid->block.size; at++) set.distance[at] = set.width;
  return set;
}

void level_set_destroy(LevelSet *set)
{
  free(set->distance);
  free(set->band.items);
  free(set->values.items);
}

/* The most cells that a metre crosses, summed over the axes. */
static double crossings_per_length(const Domain *domain)
{
  double sum = 0;
  for (int axis = 0; axis < domain->dimensions; axis++)
    if (domain->lattice[axis] > 1) sum += 1 / (domain->spacing.at[axis] * domain->spacing.at[axis]);
  return sqrt(sum);
}

int level_set_passes(const LevelSet *set, double length)
{
  return (int)ceil(length * crossings_per_length(&set->solids->grid->domain) - 1e-6);
}

static PetscErrorCode fill_ghosts(const LevelSet *set, int width)
{
  return ghosts_fill(set->solids->grid, set->distance, ON_CELLS, &(Ghosts){0}, width);
}

static PetscErrorCode store_values(const LevelSet *set, int ghost_width)
{
  for (size_t n = 0; n < set->band.count; n++) set->distance[set->band.items[n]] = set->values.items[n];
  return fill_ghosts(set, ghost_width);
}

ALWAYS_INLINE int is_uneven(const Real *phi, ptrdiff_t row, ptrdiff_t plane)
{
  return (phi[-1] != *phi) | (phi[1] != *phi) | (phi[-row] != *phi) | (phi[row] != *phi) | (phi[-plane] != *phi) |
         (phi[plane] != *phi);
}

static void list_band(LevelSet *set)
{
  const Block *block = &set->solids->grid->block;
  const Range own = block_range(block, ON_CELLS);
  const ptrdiff_t row = block->stride[1], plane = block->stride[2];
  const Real *phi = set->distance, width = set->width;
  set->band.count = 0;
  FOR_EACH_ROW (own, j, k) {
    const ptrdiff_t first = block_index(block, 0, j, k), end = first + own.hi[0];
    int any = 0;
    for (ptrdiff_t at = first; at < end; at++) any |= is_uneven(phi + at, row, plane) | (fabs(phi[at]) != width);
    for (ptrdiff_t at = first; at < end && any; at++)
      if (is_uneven(phi + at, row, plane) || fabs(phi[at]) != width) LIST_PUSH(set->band, at);
  }
  LIST_RESERVE(set->values, set->band.count);
}

static bool touches_surface(const LevelSet *set, ptrdiff_t cell)
{
  bool touches = false;
  for (int side = 0; side < 2 * set->solids->grid->block.dimensions; side++)
    touches |= (set->distance[level_set_beside(set, cell, side)] < 0) != (set->distance[cell] < 0);
  return touches;
}

/* Along an axis on which the surface is crossed, the slope is the one across it. Along another, it is the gentler of
 * the two sides', since the steeper may be a jump to the cut-off. */
static Real anchored_distance(const LevelSet *set, ptrdiff_t cell)
{
  const Domain *domain = &set->solids->grid->domain;
  const double phi = set->distance[cell];
  double squares = 0;
  for (int axis = 0; axis < domain->dimensions; axis++) {
    double across = 0, gentler = INFINITY;
    for (int side = 2 * axis; side < 2 * axis + 2; side++) {
      const double other = set->distance[level_set_beside(set, cell, side)];
      const double slope = fabs(other - phi) / domain->spacing.at[axis];
      if ((other < 0) != (phi < 0)) across = greater(across, slope);
      if (other != phi) gentler = lesser(gentler, slope);
    }
    const double slope = across > 0 ? across : gentler < INFINITY ? gentler : 0;
    squares += slope * slope;
  }
  const double slope = sqrt(squares), bound = clamp(slope, 1 / steepest, steepest);
  const double wanted = clamp(bound * bound / slope, lesser(bound, 1), greater(bound, 1));
  return clamp(phi * wanted / slope, -set->width, set->width);
}

/* Solves |grad phi| = 1 from the nearer neighbour along each axis, taking in the nearest first. */
static Real distance_from_neighbours(const LevelSet *set, ptrdiff_t cell)
{
  const Domain *domain = &set->solids->grid->domain;
  const Real *phi = set->distance;
  double near[3], weight[3], found = set->width, a = 0, b = 0, c = -1;
  for (int axis = 0; axis < domain->dimensions; axis++) {
    near[axis] = set->width;
    weight[axis] = 1 / (domain->spacing.at[axis] * domain->spacing.at[axis]);
    for (int side = 2 * axis; side < 2 * axis + 2; side++)
      near[axis] = lesser(near[axis], fabs(phi[level_set_beside(set, cell, side)]));
    for (int n = axis; n > 0 && near[n] < near[n - 1]; n--) {
      SWAP(double, near[n], near[n - 1]);
      SWAP(double, weight[n], weight[n - 1]);
    }
  }
  for (int n = 0; n < domain->dimensions && near[n] < found; n++) {
    a += weight[n];
    b += weight[n] * near[n];
    c += weight[n] * near[n] * near[n];
    found = (b + sqrt(greater(b * b - a * c, 0))) / a;
  }
  return copysign(lesser(found, fabs(phi[cell])), phi[cell]);
}

PetscErrorCode level_set_redistance(LevelSet *set)
{
  PetscFunctionBeginUser;
  PetscCall(fill_ghosts(set, 1));
  list_band(set);
  for (size_t n = 0; n < set->band.count; n++) {
    const ptrdiff_t cell = set->band.items[n];
    const Real far = set->distance[cell] < 0 ? -set->width : set->width;
    set->values.items[n] = touches_surface(set, cell) ? anchored_distance(set, cell) : far;
  }
  PetscCall(store_values(set, 1));
  for (int left = level_set_passes(set, set->width); left > 0; left--) {
    list_band(set);
    for (size_t n = 0; n < set->band.count; n++) {
      const ptrdiff_t cell = set->band.items[n];
      set->values.items[n] = touches_surface(set, cell) ? set->distance[cell] : distance_from_neighbours(set, cell);
    }
    PetscCall(store_values(set, left > 1 ? 1 : 2));
  }
  list_band(set);
  PetscFunctionReturn(0);
}

static double minmod(double a, double b)
{
  return a > 0 ? clamp(b, 0, a) : clamp(b, a, 0);
}

static double velocity_in_cell(const Block *block, Real *const *velocity, int axis, ptrdiff_t cell)
{
  return (velocity[axis][cell] + velocity[axis][cell + block->stride[axis]]) / 2;
}

/* -d phi/dt, to second order where phi is smooth. */
static double falling_rate(const LevelSet *set, Real *const *velocity, double speed, ptrdiff_t cell)
{
  const Grid *grid = set->solids->grid;
  const Real *phi = set->distance;
  double carried = 0, squares = 0;
  for (int axis = 0; axis < grid->block.dimensions; axis++) {
    const ptrdiff_t lower = level_set_beside(set, cell, 2 * axis), upper = level_set_beside(set, cell, 2 * axis + 1);
    const double steps[4] = {phi[lower] - phi[level_set_beside(set, lower, 2 * axis)], phi[cell] - phi[lower],
                             phi[upper] - phi[cell], phi[level_set_beside(set, upper, 2 * axis + 1)] - phi[upper]};
    const double h = grid->domain.spacing.at[axis], bend = steps[2] - steps[1];
    const double below = (steps[1] + minmod(steps[1] - steps[0], bend) / 2) / h;
    const double above = (steps[2] - minmod(steps[3] - steps[2], bend) / 2) / h;
    const double u = velocity_in_cell(&grid->block, velocity, axis, cell), upwind = greater(greater(below, -above), 0);
    carried += u * (u > 0 ? below : above);
    squares += upwind * upwind;
  }
  return carried + speed * sqrt(squares);
}

static PetscErrorCode count_splits(const LevelSet *set, Real *const *velocity, const Real *speed, double dt,
                                   int *splits)
{
  const Grid *grid = set->solids->grid;
  const double per_length = crossings_per_length(&grid->domain);
  double fastest = 0;
  PetscFunctionBeginUser;
  for (const ptrdiff_t *cell = set->band.items; cell < set->band.items + set->band.count; cell++) {
    double rate = per_length * speed[*cell];
    for (int axis = 0; axis < grid->block.dimensions; axis++)
      rate += fabs(velocity_in_cell(&grid->block, velocity, axis, *cell)) / grid->domain.spacing.at[axis];
    fastest = greater(fastest, rate);
  }
  PetscCall(grid_reduce(grid, MPI_MAX, 1, &fastest));
  *splits = (int)ceil(lesser(fastest * dt / largest_cfl - 1e-6, 1000));
  PetscFunctionReturn(0);
}

/* Heun's method: two Euler steps, and then the mean with the start. */
static PetscErrorCode take_step(LevelSet *set, Real *const *velocity, const Real *speed, double dt, Real *start)
{
  PetscFunctionBeginUser;
  for (int stage = 0; stage < 2; stage++) {
    for (size_t n = 0; n < set->band.count; n++) {
      const ptrdiff_t cell = set->band.items[n];
      const double next = set->distance[cell] - dt * falling_rate(set, velocity, speed[cell], cell);
      if (stage == 0) start[n] = set->distance[cell];
      set->values.items[n] = clamp(stage == 0 ? next : (start[n] + next) / 2, -set->width, set->width);
    }
    PetscCall(store_values(set, 2));
  }
  PetscFunctionReturn(0);
}

PetscErrorCode level_set_move(LevelSet *set, Real *const *velocity, const Real *speed, double dt)
{
  int splits = 0;
  PetscFunctionBeginUser;
  PetscCall(count_splits(set, velocity, speed, dt, &splits));
  Real *start = NEW(Real, set->band.count);
  PetscErrorCode code = 0;
  for (int split = 0; split < splits && !code; split++) code = take_step(set, velocity, speed, dt / splits, start);
  free(start);
  PetscFunctionReturn(code);
}
