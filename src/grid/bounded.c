/* Flux-corrected transport (Zalesak, J. Comput. Phys. 31, 1979): a first-order upwind step, which is bounded, and then
 * as much of the difference to the high-order fluxes as keeps every cell within bounds. The bounds are those of the
 * whole field (Xu, Math. Comp. 83, 2014): local ones would flatten every smooth peak, and cost the order
 * of accuracy. */
#include "grid/bounded.h"

#include "core/simd.h"

enum { MOST_PASSES = 1000 };

typedef LIST(ptrdiff_t) Cells;

ALWAYS_INLINE Real volume_of(Real solid)
{
  return greater(1 - solid, SOLIDS_LEAST_VOLUME);
}

/* Sums what the faces' values bring into each cell of a row, and what they take out, in cell volumes. */
static void sum_row(const BoundedStep *step, Real *const *faces, ptrdiff_t first, Real *restrict in, Real *restrict out)
{
  const Grid *grid = step->solids->grid;
  const int n = grid->block.n[0];
  for (int i = 0; i < n; i++) in[i] = out[i] = 0;
  for (int axis = 0; axis < grid->block.dimensions; axis++) {
    const Real *restrict lower = faces[axis] + first, *restrict upper = lower + grid->block.stride[axis];
    const Real scale = step->dt / grid->domain.spacing.at[axis];
    for (int i = 0; i < n; i++) {
      in[i] += scale * (greater(lower[i], 0) + greater(-upper[i], 0));
      out[i] += scale * (greater(-lower[i], 0) + greater(upper[i], 0));
    }
  }
}

/* The cells, cut ones mostly, through which more than their own volume flows in the step. */
static Cells find_flushed(const BoundedStep *step)
{
  const Block *block = &step->solids->grid->block;
  const Range own = block_range(block, ON_CELLS);
  Real *in = NEW(Real, 2 * (size_t)block->n[0]);
  Cells flushed = {0};
  FOR_EACH_ROW (own, j, k) {
    const ptrdiff_t first = block_index(block, 0, j, k);
    sum_row(step, step->flow, first, in, in + block->n[0]);
    for (int i = 0; i < block->n[0]; i++)
      if (in[i] > volume_of(step->solids->fraction[first + i])) LIST_PUSH(flushed, first + i);
  }
  free(in);
  return flushed;
}

/* A flushed cell gives up its own content, and then passes on what flows in. */
static Real mean_leaving(const BoundedStep *step, const Real *field, const Real *leaving, ptrdiff_t cell)
{
  const Grid *grid = step->solids->grid;
  Real inflow = 0, brought = 0;
  for (int side = 0; side < 2 * grid->block.dimensions; side++) {
    const int axis = side_axis(side), outward = side_is_upper(side) ? 1 : -1;
    const Real flow = -outward * step->flow[axis][cell + side % 2 * grid->block.stride[axis]];
    const Real volume = greater(flow, 0) * step->dt / grid->domain.spacing.at[axis];
    inflow += volume;
    brought += volume * leaving[cell + outward * grid->block.stride[axis]];
  }
  return brought / inflow + volume_of(step->solids->fraction[cell]) / inflow * (field[cell] - brought / inflow);
}

/* The value of what leaves each cell. Flushed cells may feed one another, so theirs is iterated. */
static PetscErrorCode find_leaving(const BoundedStep *step, const Real *field, Real *leaving)
{
  const Grid *grid = step->solids->grid;
  const double settled = 50 * REAL_EPSILON * greater(fabs(step->least), fabs(step->most));
  Cells flushed = find_flushed(step);
  Real *next = NEW(Real, flushed.count);
  double change = INFINITY;
  PetscFunctionBeginUser;
  field_copy(grid, leaving, field);
  PetscCall(ghosts_fill(grid, leaving, ON_CELLS, step->upstream, 1));
  for (int pass = 0; pass < MOST_PASSES && change > settled; pass++) {
    change = 0;
    for (size_t n = 0; n < flushed.count; n++) next[n] = mean_leaving(step, field, leaving, flushed.items[n]);
    for (size_t n = 0; n < flushed.count; n++) {
      change = greater(change, fabs(next[n] - leaving[flushed.items[n]]));
      leaving[flushed.items[n]] = next[n];
    }
    PetscCall(grid_reduce(grid, MPI_MAX, 1, &change));
    if (change > 0) PetscCall(halo_exchange(&grid->block, leaving, sizeof(Real), 1));
  }
  free(next);
  free(flushed.items);
  PetscFunctionReturn(0);
}

/* The flux through each own face, and each rank's upper neighbour's first, which is computed on both. */
static Range faces_of_own_cells(const Block *block, int axis)
{
  Range range = block_range(block, ON_CELLS);
  if (block->n[0]) range.hi[axis]++;
  return range;
}

static void subtract_divergence(const BoundedStep *step, int axis, const Real *flux, Real *field)
{
  const Grid *grid = step->solids->grid;
  const Range own = block_range(&grid->block, ON_CELLS);
  const ptrdiff_t next = grid->block.stride[axis];
  const Real scale = step->dt / grid->domain.spacing.at[axis], *solid = step->solids->fraction;
  FOR_EACH_ROW (own, j, k) {
    const ptrdiff_t first = block_index(&grid->block, 0, j, k), end = first + own.hi[0];
    INDEPENDENT
    for (ptrdiff_t at = first; at < end; at++) field[at] -= scale * (flux[at + next] - flux[at]) / volume_of(solid[at]);
  }
}

/* Takes the upwind step along an axis, and leaves the rest of the flux; less of it in cut cells, which are
 * too small. */
static void step_upwind(const BoundedStep *step, int axis, const Real *leaving, Real *upwind, Real *field)
{
  const Block *block = &step->solids->grid->block;
  const Range faces = faces_of_own_cells(block, axis);
  const ptrdiff_t behind = block->stride[axis];
  const Real *flow = step->flow[axis], *solid = step->solids->fraction, base = step->base;
  Real *flux = step->flux[axis];
  FOR_EACH_ROW (faces, j, k) {
    const ptrdiff_t first = block_index(block, 0, j, k), end = first + faces.hi[0];
    INDEPENDENT
    for (ptrdiff_t at = first; at < end; at++) {
      upwind[at] = flow[at] * (simd_choose(flow[at] > 0, leaving[at - behind], leaving[at]) - base);
      flux[at] = (flux[at] - upwind[at]) * (1 - greater(solid[at], solid[at - behind]));
    }
  }
  subtract_divergence(step, axis, upwind, field);
}

/* The flow's divergence must not thin the scalar. */
static void undo_expansion(const BoundedStep *step, Real *field)
{
  const Block *block = &step->solids->grid->block;
  const Range own = block_range(block, ON_CELLS);
  Real *in = NEW(Real, 2 * (size_t)block->n[0]), *out = in + block->n[0];
  FOR_EACH_ROW (own, j, k) {
    const ptrdiff_t first = block_index(block, 0, j, k);
    sum_row(step, step->flow, first, in, out);
    for (int i = 0; i < block->n[0]; i++)
      field[first + i] +=
          (field[first + i] - step->base) * (out[i] - in[i]) / volume_of(step->solids->fraction[first + i]);
  }
  free(in);
}

/* The shares of the remaining fluxes into and out of each cell that it has room for. */
static void find_room(const BoundedStep *step, const Real *field, Real *to_rise, Real *to_fall)
{
  const Block *block = &step->solids->grid->block;
  const Range own = block_range(block, ON_CELLS);
  const Real least = step->least, most = step->most, *solid = step->solids->fraction;
  FOR_EACH_ROW (own, j, k) {
    const ptrdiff_t first = block_index(block, 0, j, k), end = first + own.hi[0];
    sum_row(step, step->flux, first, to_rise + first, to_fall + first);
    INDEPENDENT
    for (ptrdiff_t at = first; at < end; at++) {
      to_rise[at] = clamp((most - field[at]) * volume_of(solid[at]) / (to_rise[at] + REAL_TINY), 0, 1);
      to_fall[at] = clamp((field[at] - least) * volume_of(solid[at]) / (to_fall[at] + REAL_TINY), 0, 1);
    }
  }
}

static void limit_flux(const BoundedStep *step, int axis, const Real *to_rise, const Real *to_fall)
{
  const Block *block = &step->solids->grid->block;
  const Range faces = faces_of_own_cells(block, axis);
  const ptrdiff_t behind = block->stride[axis];
  Real *flux = step->flux[axis];
  FOR_EACH_ROW (faces, j, k) {
    const ptrdiff_t first = block_index(block, 0, j, k), end = first + faces.hi[0];
    INDEPENDENT
    for (ptrdiff_t at = first; at < end; at++)
      flux[at] *= simd_choose(flux[at] > 0, lesser(to_rise[at], to_fall[at - behind]),
                              lesser(to_fall[at], to_rise[at - behind]));
  }
}

static void clamp_gas_cells(const BoundedStep *step, Real *field)
{
  const Block *block = &step->solids->grid->block;
  for (size_t at = 0; at < block->size; at++)
    if (step->solids->links[at]) field[at] = clamp(field[at], step->least, step->most);
}

PetscErrorCode bounded_step(const BoundedStep *step, Real *field)
{
  const Grid *grid = step->solids->grid;
  const int dimensions = grid->block.dimensions;
  Real *const *scratch = step->scratch;
  Ghosts unlimited;
  PetscFunctionBeginUser;
  PetscCall(find_leaving(step, field, scratch[0]));
  if (step->diverges) undo_expansion(step, field);
  for (int axis = 0; axis < dimensions; axis++) step_upwind(step, axis, scratch[0], scratch[1], field);
  if (step->diverges) clamp_gas_cells(step, field);

  find_room(step, field, scratch[0], scratch[1]);
  for (int side = 0; side < 6; side++) unlimited.side[side] = (GhostSide){GHOST_VALUE, 1, NULL};
  for (int n = 0; n < 2; n++) PetscCall(ghosts_fill(grid, scratch[n], ON_CELLS, &unlimited, 1));
  for (int axis = 0; axis < dimensions; axis++) {
    limit_flux(step, axis, scratch[0], scratch[1]);
    subtract_divergence(step, axis, step->flux[axis], field);
  }
  PetscFunctionReturn(0);
}
