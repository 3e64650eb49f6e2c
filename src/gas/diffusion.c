/* Diffusion of the scalars,  V dq/dt = diffusivity div(a grad q) + V supply,  with V the cells' and a the faces' open
 * shares, so that solids are insulated. Every update is a sum of fluxes, which conserves q to round-off.
 *
 * A short step is Heun's, which is bounded. A long one is the two-stage L-stable step of Alexander (SIAM J. Numer.
 * Anal. 14, 1977). No second-order step is bounded at any length (Bolley and Crouzeix, 1978), so if that one
 * overshoots, as it can at a sharp edge, it is blended with just enough of a backward Euler step. */
#include "gas/steps.h"
#include "grid/laplacian.h"

static const double tolerance = BY_PRECISION(1e-12, 1e-6);

typedef struct {
  Gas *gas;
  const Scalar *scalar;
  Ghosts ghosts;
  double scale;       /* diffusivity times the length of the step in hand */
  const Real *supply; /* what the sources add, over that scale */
} Diffusion;

static Real volume_at(const Gas *gas, ptrdiff_t cell)
{
  return greater(1 - gas->solids->fraction[cell], SOLIDS_LEAST_VOLUME);
}

/* sum += scale * div(a grad q) */
static PetscErrorCode add_fluxes(const Diffusion *diffusion, Real *q, Real *sum)
{
  const Gas *gas = diffusion->gas;
  PetscFunctionBeginUser;
  PetscCall(ghosts_fill(gas->grid, q, ON_CELLS, &diffusion->ghosts, 1));
  laplacian_add(gas->grid, block_range(&gas->grid->block, ON_CELLS), gas->solids->any ? gas->solids->open : NULL, q,
                diffusion->scale, sum);
  PetscFunctionReturn(0);
}

/* q += the supply, and the fluxes of `driver`. */
static PetscErrorCode step_explicit(const Diffusion *diffusion, Real *driver, Real *q)
{
  const Gas *gas = diffusion->gas;
  Real *sum = gas->scratch[0];
  PetscFunctionBeginUser;
  field_zero(gas->grid, sum);
  PetscCall(add_fluxes(diffusion, driver, sum));
  for (ptrdiff_t at = 0, size = (ptrdiff_t)gas->grid->block.size; at < size; at++)
    q[at] += sum[at] / volume_at(gas, at) + diffusion->scale * diffusion->supply[at];
  PetscFunctionReturn(0);
}

static PetscErrorCode apply(void *self, Real *x, Real *product)
{
  const Diffusion *diffusion = self;
  const Gas *gas = diffusion->gas;
  const Ghosts ghosts = ghosts_for_changes(diffusion->ghosts);
  const Range own = block_range(&gas->grid->block, ON_CELLS);
  PetscFunctionBeginUser;
  PetscCall(ghosts_fill(gas->grid, x, ON_CELLS, &ghosts, 1));
  FOR_EACH_ROW (own, j, k) {
    const ptrdiff_t first = block_index(&gas->grid->block, 0, j, k);
    const bool cut = solids_cut_row(gas->solids, j, k);
    for (ptrdiff_t at = first; at < first + own.hi[0] && cut; at++) product[at] = volume_at(gas, at) * x[at];
    laplacian_add_row(gas->grid, first, own.hi[0], cut ? gas->solids->open : NULL, x, -diffusion->scale,
                      (cut ? product : x) + first, product + first);
  }
  PetscFunctionReturn(0);
}

static PetscErrorCode step_implicit(Diffusion *diffusion, Real *q)
{
  Gas *gas = diffusion->gas;
  const double plain = diffusion->scale * laplacian_diagonal(gas->grid);
  Real *change = gas->scratch[1], *diagonal = gas->scratch[2];
  PetscFunctionBeginUser;
  for (ptrdiff_t at = 0, size = (ptrdiff_t)gas->grid->block.size; at < size; at++)
    diagonal[at] = volume_at(gas, at) * (1 + plain);
  for (ptrdiff_t at = 0, size = (ptrdiff_t)gas->grid->block.size; at < size; at++)
    change[at] = volume_at(gas, at) * diffusion->scale * diffusion->supply[at];
  PetscCall(add_fluxes(diffusion, q, change));
  PetscCall(implicit_solve(gas->implicit,
                           &(LinearSystem){diffusion->scalar->name, apply, diffusion, diagonal, tolerance}, change));
  field_combine(gas->grid, change, 1, 1, q);
  PetscFunctionReturn(step_explicit(diffusion, change, q));
}

/* How far from `safe` toward `sharp` every cell stays within the bounds. */
static PetscErrorCode largest_share(const Gas *gas, const Real *safe, const Real *sharp, double least, double most,
                                    double *share)
{
  const Range own = block_range(&gas->grid->block, ON_CELLS);
  const double slack =
      BY_PRECISION(1e-10, 1e-5) * (most - least) + 50 * REAL_EPSILON * greater(fabs(least), fabs(most));
  *share = 1;
  FOR_EACH_CELL (own, i, j, k) {
    const ptrdiff_t at = block_index(&gas->grid->block, i, j, k);
    const Real bounded = clamp(sharp[at], least - slack, most + slack);
    if (bounded != sharp[at] && gas->solids->links[at])
      *share = lesser(*share, safe ? clamp((bounded - safe[at]) / (sharp[at] - safe[at]), 0, 1) : 0);
  }
  return grid_reduce(gas->grid, MPI_MIN, 1, share);
}

static PetscErrorCode find_bounds(const Diffusion *diffusion, double *least, double *most)
{
  const Gas *gas = diffusion->gas;
  double reach[2] = {0, 0}; /* of the supply, down and up */
  PetscFunctionBeginUser;
  for (size_t at = 0; at < gas->grid->block.size; at++) {
    reach[0] = greater(reach[0], -diffusion->supply[at]);
    reach[1] = greater(reach[1], diffusion->supply[at]);
  }
  PetscCall(grid_reduce(gas->grid, MPI_MAX, 2, reach));
  PetscCall(gas_scalar_range(gas, diffusion->scalar, least, most));
  *least -= diffusion->scale * reach[0];
  *most += diffusion->scale * reach[1];
  PetscFunctionReturn(0);
}

static PetscErrorCode step_long(Diffusion *diffusion, Real *q, Real *start)
{
  const Gas *gas = diffusion->gas;
  const double whole = diffusion->scale, stage = 1 - sqrt(0.5);
  double least, most, share;
  PetscFunctionBeginUser;
  PetscCall(find_bounds(diffusion, &least, &most));
  diffusion->scale = stage * whole;
  PetscCall(step_implicit(diffusion, q));
  field_combine(gas->grid, q, (1 - stage) / stage, 1 - (1 - stage) / stage, start);
  PetscCall(step_implicit(diffusion, q));
  PetscCall(largest_share(gas, NULL, q, least, most, &share));
  if (share == 1) PetscFunctionReturn(0);
  diffusion->scale = whole;
  PetscCall(step_implicit(diffusion, start));
  PetscCall(largest_share(gas, start, q, least, most, &share));
  field_combine(gas->grid, q, share, 1 - share, start);
  PetscFunctionReturn(0);
}

/* Heun's step, without solids. `gain` is what the sources add, or NULL. */
static PetscErrorCode step_short(const Diffusion *diffusion, const Real *gain, Real *q)
{
  const Grid *grid = diffusion->gas->grid;
  const Range own = block_range(&grid->block, ON_CELLS);
  Real *middle = diffusion->gas->scratch[0], *row = diffusion->gas->scratch[1];
  PetscFunctionBeginUser;
  for (int stage = 0; stage < 2; stage++) {
    Real *from = stage ? middle : q;
    PetscCall(ghosts_fill(grid, from, ON_CELLS, &diffusion->ghosts, 1));
    FOR_EACH_ROW (own, j, k) {
      const ptrdiff_t first = block_index(&grid->block, 0, j, k);
      Real *restrict to = stage ? row : middle + first;
      laplacian_add_row(grid, first, own.hi[0], NULL, from, diffusion->scale, from + first, to);
      for (int i = 0; i < own.hi[0] && gain; i++) to[i] += gain[first + i];
      for (int i = 0; i < own.hi[0] && stage; i++) q[first + i] = (q[first + i] + to[i]) / 2;
    }
  }
  PetscFunctionReturn(0);
}

static PetscErrorCode diffuse_scalar(Gas *gas, int number, const Step *step)
{
  const Scalar *scalar = &gas->scalars.items[number];
  Real *gain = gas->scratch[3], *supply = gas->scratch[4];
  Diffusion diffusion = {gas, scalar, boundary_for_scalar(gas, scalar, FOR_STENCILS), scalar->diffusivity * step->dt,
                         supply};
  /* A wall that holds a value is half a cell away, which can double the diagonal. */
  const bool is_long = gas->solids->any || 2 * diffusion.scale * laplacian_diagonal(gas->grid) > 1;
  const bool is_supplied = gas->supplier.supply && !scalar->feeds_fire;
  PetscFunctionBeginUser;
  if (is_long || is_supplied) field_zero(gas->grid, gain);
  if (is_supplied) PetscCall(gas->supplier.supply(gas->supplier.self, number, step, gain));
  if (!is_long) PetscFunctionReturn(step_short(&diffusion, is_supplied ? gain : NULL, scalar->field));
  field_combine(gas->grid, supply, 0, 1 / diffusion.scale, gain);
  Real *start = gain;
  field_copy(gas->grid, start, scalar->field);
  PetscFunctionReturn(step_long(&diffusion, scalar->field, start));
}

PetscErrorCode gas_diffuse(void *self, const Step *step)
{
  Gas *gas = self;
  PetscFunctionBeginUser;
  for (size_t n = 0; n < gas->scalars.count; n++)
    if (gas->scalars.items[n].varies && gas->scalars.items[n].diffusivity > 0)
      PetscCall(diffuse_scalar(gas, (int)n, step));
  PetscFunctionReturn(0);
}

bool gas_has_diffusion(const Gas *gas)
{
  for (size_t n = 0; n < gas->scalars.count; n++)
    if (gas->scalars.items[n].varies && gas->scalars.items[n].diffusivity > 0) return true;
  return false;
}
