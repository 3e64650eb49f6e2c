#include "effects/audit.h"

#include "core/lanes.h"
#include "gas/boundary.h"

/* These sums are over this rank's cells, and lack the factor of a cell's volume. */
static double sum_amount(const Gas *gas, const Real *field)
{
  const Block *block = &gas->grid->block;
  const Range own = block_range(block, ON_CELLS);
  Reals sums = reals(0);
  FOR_EACH_ROW (own, j, k) {
    const ptrdiff_t first = block_index(block, 0, j, k);
    const Real *solid = solids_cut_row(gas->solids, j, k) ? gas->solids->fraction + first : NULL;
    for (int i = 0; i < own.hi[0]; i += REAL_LANES)
      sums += reals_keep_first(reals_load(field + first + i) * (solid ? 1 - reals_load(solid + i) : reals(1)),
                               own.hi[0] - i);
  }
  return reals_sum(sums);
}

/* Of q div u. */
static double sum_swelling(const Gas *gas, const Real *field)
{
  const Block *block = &gas->grid->block;
  const Range own = block_range(block, ON_CELLS);
  const Solids *solids = gas->solids;
  double sum = 0;
  FOR_EACH_CELL (own, i, j, k) {
    const ptrdiff_t at = block_index(block, i, j, k);
    if (field[at] == 0 || !solids->links[at]) continue;
    double divergence = solids->outflow[at];
    for (int axis = 0; axis < block->dimensions; axis++) {
      const ptrdiff_t above = at + block->stride[axis];
      const Real *u = gas->velocity[axis];
      divergence +=
          (solids->open[axis][above] * u[above] - solids->open[axis][at] * u[at]) / gas->grid->domain.spacing.at[axis];
    }
    sum += field[at] * divergence;
  }
  return sum;
}

static void add_fluxes(const Gas *gas, const Scalar *scalar, double *entering, double *leaving)
{
  const Block *block = &gas->grid->block;
  const Ghosts outside = boundary_for_scalar(gas, scalar, FOR_TRACES);
  for (int side = 0; side < 2 * block->dimensions; side++) {
    if (!domain_passes_gas(&gas->grid->domain, side)) continue;
    const int axis = side_axis(side);
    const double scale = (side_is_upper(side) ? 1 : -1) / gas->grid->domain.spacing.at[axis];
    const Range edge = block_boundary_layer(block, ON_CELLS, side, 0);
    FOR_EACH_CELL (edge, i, j, k) {
      const ptrdiff_t at = block_index(block, i, j, k), face = side_is_upper(side) ? block_beyond(block, at, side) : at;
      const double outward = scale * gas->solids->open[axis][face] * gas->velocity[axis][face];
      *leaving += greater(outward, 0) * scalar->field[at];
      *entering += greater(-outward, 0) * ghost_value(block, &outside, side, i, j, k);
    }
  }
}

PetscErrorCode audit_integrate(const Gas *gas, const Real *field, double *integral)
{
  *integral = sum_amount(gas, field) * domain_cell_volume(&gas->grid->domain);
  return grid_reduce(gas->grid, MPI_SUM, 1, integral);
}

PetscErrorCode audit_open(Audit *audit, const Gas *gas, int scalar, double dt)
{
  enum { AMOUNT, GAINING, LEAVING, SUM_COUNT };
  const Scalar *carried = &gas->scalars.items[scalar];
  const double volume = domain_cell_volume(&gas->grid->domain);
  double sums[SUM_COUNT] = {sum_amount(gas, carried->field), gas->expansion ? sum_swelling(gas, carried->field) : 0, 0};
  PetscFunctionBeginUser;
  add_fluxes(gas, carried, &sums[GAINING], &sums[LEAVING]);
  PetscCall(grid_reduce(gas->grid, MPI_SUM, SUM_COUNT, sums));
  audit->gone += volume * dt * sums[LEAVING];
  audit->due = volume * (sums[AMOUNT] + dt * (sums[GAINING] - sums[LEAVING]));
  PetscFunctionReturn(0);
}

PetscErrorCode audit_close(Audit *audit, const Gas *gas, int scalar)
{
  double amount;
  PetscFunctionBeginUser;
  PetscCall(audit_integrate(gas, gas->scalars.items[scalar].field, &amount));
  audit->made += amount - audit->due;
  audit->due = amount;
  PetscFunctionReturn(0);
}
