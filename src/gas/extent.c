#include "gas/extent.h"

#include "core/lanes.h"
#include "gas/steps.h"

double scalar_threshold(const DeckNode *thresholds, const Scalar *scalar)
{
  return deck_number(thresholds, deck_find(thresholds, scalar->name) ? scalar->name : "smoke");
}

/* The part of a row of `count` values that is further than `threshold` from `ambient`, as a range from cell `first`. */
static Range row_extent(const Real *row, int count, Real ambient, Real threshold, const int first[3])
{
  Reals peak = reals(0);
  for (int i = 0; i < count; i += REAL_LANES)
    peak = reals_greater(peak, reals_keep_first(reals_size(reals_load(row + i) - ambient), count - i));
  if (!(reals_most(peak) > threshold)) return (Range){0};
  int lo = 0, hi = count;
  while (lo < hi && !(fabs(row[lo] - ambient) > threshold)) lo++;
  while (lo < hi && !(fabs(row[hi - 1] - ambient) > threshold)) hi--;
  return (Range){{first[0] + lo, first[1], first[2]}, {first[0] + hi, first[1] + 1, first[2] + 1}};
}

/* A face counts for the cell above it. */
static Range field_extent(const Grid *grid, const Real *field, double ambient, double threshold)
{
  const Block *block = &grid->block;
  const Range own = block_range(block, ON_CELLS), origin = grid_to_local(grid, (Range){0});
  Range extent = {0};
  FOR_EACH_ROW (own, j, k)
    extent = range_join(extent, row_extent(field + block_index(block, 0, j, k), own.hi[0], ambient, threshold,
                                           (int[]){-origin.lo[0], j - origin.lo[1], k - origin.lo[2]}));
  return extent;
}

PetscErrorCode gas_extent(const Gas *gas, const DeckNode *thresholds, Range *cells)
{
  const DeckNode *speed = deck_find(thresholds, "speed");
  *cells = (Range){0};
  for (const Scalar *scalar = gas->scalars.items; scalar < gas->scalars.items + gas->scalars.count; scalar++)
    if (scalar->varies && !scalar->is_hidden)
      *cells = range_join(
          *cells, field_extent(gas->grid, scalar->field, scalar->ambient, scalar_threshold(thresholds, scalar)));
  for (int axis = 0; axis < gas->world->dimensions && speed; axis++)
    *cells = range_join(
        *cells, field_extent(gas->grid, gas->velocity[axis], gas_outside_wind(gas).at[axis], deck_number(speed, "")));
  return grid_join_ranges(gas->grid, cells);
}

static double centre_on_lattice(const Domain *domain, int axis, int cell)
{
  return axis < domain->dimensions ? fma(cell + 0.5, domain->spacing.at[axis], domain->whole.lower.at[axis]) : 0;
}

/* The ranks take the rows in turn. */
static PetscErrorCode add_initial_extent(const Gas *gas, const Scalar *scalar, double threshold, Range *cells)
{
  const Domain *domain = &gas->grid->domain;
  const int *lattice = domain->lattice;
  double *x = NEW(double, lattice[0]);
  Real *row = memory_new_field((size_t)lattice[0], sizeof(Real));
  PetscErrorCode code = 0;
  for (int i = 0; i < lattice[0]; i++) x[i] = centre_on_lattice(domain, 0, i);
  for (int64_t n = gas->world->rank; n < (int64_t)lattice[1] * lattice[2] && !code; n += gas->world->ranks) {
    const int first[3] = {0, (int)(n % lattice[1]), (int)(n / lattice[1])};
    const Binding bindings[] = {{"x", 0, x},
                                {"y", centre_on_lattice(domain, 1, first[1]), NULL},
                                {"z", centre_on_lattice(domain, 2, first[2]), NULL},
                                {"t", 0, NULL}};
    code = deck_evaluate_reals(scalar->initial, bindings, LENGTH(bindings), (size_t)lattice[0], row);
    *cells = range_join(*cells, row_extent(row, lattice[0], scalar->ambient, threshold, first));
  }
  free(x);
  free(row);
  return error_agree(gas->world->comm, code);
}

PetscErrorCode gas_initial_extent(const Gas *gas, const DeckNode *thresholds, Range *cells)
{
  PetscFunctionBeginUser;
  *cells = (Range){0};
  for (const Scalar *scalar = gas->scalars.items; scalar < gas->scalars.items + gas->scalars.count; scalar++)
    if (scalar->initial && !deck_is_constant(scalar->initial, scalar->ambient))
      PetscCall(add_initial_extent(gas, scalar, scalar_threshold(thresholds, scalar), cells));
  PetscFunctionReturn(grid_join_ranges(gas->grid, cells));
}

PetscErrorCode gas_travel(const Gas *gas, double solid_rate, double dt, double *cells)
{
  double diffusivity = 0;
  for (size_t n = 0; n < gas->scalars.count; n++)
    if (gas->scalars.items[n].varies)
      diffusivity = greater(diffusivity, gas->scalars.items[n].diffusivity + gas->scalars.items[n].spreading);
  *cells = dt * greater(gas_flow_rate(gas), solid_rate) +
           4 * sqrt(diffusivity * dt) / domain_finest_spacing(&gas->grid->domain);
  return grid_reduce(gas->grid, MPI_MAX, 1, cells);
}

PetscErrorCode gas_smoke_outside(const Gas *gas, Range cells, double *mass)
{
  const Block *block = &gas->grid->block;
  const Range own = block_range(block, ON_CELLS), inside = grid_to_local(gas->grid, cells);
  double sum = 0;
  FOR_EACH_CELL (own, i, j, k) {
    const ptrdiff_t at = block_index(block, i, j, k);
    if (!range_holds(inside, i, j, k)) sum += gas->scalars.items[GAS_SMOKE].field[at] * (1 - gas->solids->fraction[at]);
  }
  *mass = sum * domain_cell_volume(&gas->grid->domain);
  return grid_reduce(gas->grid, MPI_SUM, 1, mass);
}

PetscErrorCode gas_smoke_leak(const Gas *gas, double *rate)
{
  const Domain *domain = &gas->grid->domain;
  const Block *block = &gas->grid->block;
  *rate = 0;
  for (int side = 0; side < 2 * domain->dimensions; side++) {
    const int axis = side_axis(side);
    const Range edge = domain->face_section[side] ? (Range){0} : block_boundary_layer(block, ON_CELLS, side, 0);
    const double area = (side_is_upper(side) ? 1 : -1) * domain_cell_volume(domain) / domain->spacing.at[axis];
    FOR_EACH_CELL (edge, i, j, k) {
      const ptrdiff_t cell = block_index(block, i, j, k), face = cell + side % 2 * block->stride[axis];
      *rate += greater(area * gas->velocity[axis][face], 0) * gas->solids->open[axis][face] *
               gas->scalars.items[GAS_SMOKE].field[cell];
    }
  }
  return grid_reduce(gas->grid, MPI_SUM, 1, rate);
}
