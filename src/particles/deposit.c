/* From particles to the grid. The lanes of a vector are a row of the stencil's deposits, along x. A cell's particles
 * are summed in registers, a vector for each row, which are then added to the grid once. */
#include <string.h>

#include "particles/transfer.h"

/* Constants for the lanes, which hold a sum and a weight for each tap. A short vector takes a row in several parts. */
typedef struct {
  Reals tap;               /* which each lane belongs to */
  Reals is_tap[MOST_TAPS]; /* 1 or 0 */
  Reals is_sum, is_weight;
} Part;

ALWAYS_INLINE Part part_from(int first_lane)
{
  static const Real taps[] = {0, 0, 1, 1, 2, 2, 3, 3, 4, 4, 5, 5, 6, 6, 7, 7};
  static const Real weights[] = {0, 1, 0, 1, 0, 1, 0, 1, 0, 1, 0, 1, 0, 1, 0, 1};
  Part part;
  part.tap = reals_load(taps + first_lane);
  part.is_weight = reals_load(weights);
  part.is_sum = 1 - part.is_weight;
  FOR_EACH_TAP (i, MOST_TAPS) part.is_tap[i] = reals_select(part.tap == (Real)i, reals(1), reals(0));
  return part;
}

/* What the particles give. */
typedef struct {
  const Real *values; /* at the first tap */
  ptrdiff_t stride;
  BatchValues *rise; /* from one tap to the next along each axis; NULL without gradients */
} Load;

typedef Reals Rows[MOST_TAPS][MOST_TAPS];

ALWAYS_INLINE void add_particle(int nx, int ny, int nz, const Stencil *stencil, const Part *part, Load load,
                                ptrdiff_t n, Rows rows)
{
  Reals along_x = part->is_tap[0] * stencil->along[0]->weight[0][n];
  FOR_EACH_TAP (i, nx - 1) along_x += part->is_tap[i + 1] * stencil->along[0]->weight[i + 1][n];
  Reals value = part->is_sum * load.values[n * load.stride] + part->is_weight;
  if (load.rise) value += part->is_sum * part->tap * load.rise[0][n];
  FOR_EACH_TAP (k, nz) {
    const Reals in_plane = load.rise && k ? value + part->is_sum * (Real)k * load.rise[2][n] : value;
    const Real z = nz == 1 ? 1 : stencil->along[2]->weight[k][n];
    FOR_EACH_TAP (j, ny) {
      const Reals in_row = load.rise && j ? in_plane + part->is_sum * (Real)j * load.rise[1][n] : in_plane;
      rows[k][j] += along_x * in_row * z * stencil->along[1]->weight[j][n];
    }
  }
}

/* Clears the lanes of the taps that a cell cannot reach. */
static void hide_unseen(const Stencil *stencil, int first_lane, uint32_t sight, Rows rows)
{
  const Part part = part_from(first_lane);
  for (int k = 0; k < stencil->along[2]->count; k++)
    for (int j = 0; j < stencil->along[1]->count; j++)
      for (int i = 0; i < stencil->along[0]->count; i++)
        if (!stencil_sees(stencil, sight, i, j, k)) rows[k][j] *= 1 - part.is_tap[i];
}

ALWAYS_INLINE void add_rows(int ny, int nz, const Stencil *stencil, Rows rows, Real *to)
{
  FOR_EACH_TAP (k, nz) {
    Real *row = to;
    FOR_EACH_TAP (j, ny) {
      CONCEAL(row);
      reals_store(row, reals_load(row) + rows[k][j]);
      row += 2 * stencil->row;
    }
    to += 2 * stencil->plane;
    CONCEAL(to);
  }
}

ALWAYS_INLINE void deposit_bunches(int nx, int ny, int nz, const Stencil *given, const Batch *batch, Load load,
                                   Deposit *deposits)
{
  const Stencil stencil = *given;
  const uint32_t *sight = batch->near.count ? batch->solids->sight : NULL;
  for (int first_lane = 0; first_lane < 2 * nx; first_lane += REAL_LANES) {
    const Part part = part_from(first_lane);
    for (const Bunch *bunch = batch->bunches.items, *end = bunch + batch->bunches.count; bunch < end; bunch++) {
      Real *to = (Real *)(deposits + stencil.first + bunch->cell) + first_lane;
      Rows rows, seen;
      stencil_fetch_ahead(&stencil, *bunch);
      FOR_EACH_TAP (k, nz)
        FOR_EACH_TAP (j, ny) rows[k][j] = reals(0);
      for (ptrdiff_t n = bunch->start; n < bunch->end; n++) add_particle(nx, ny, nz, &stencil, &part, load, n, rows);
      if (!sight || sight[bunch->cell] == SIGHT_ALL) {
        add_rows(ny, nz, &stencil, rows, to);
        continue;
      }
      FOR_EACH_TAP (k, nz)
        FOR_EACH_TAP (j, ny) seen[k][j] = rows[k][j]; /* so that the rows can stay in registers */
      hide_unseen(given, first_lane, sight[bunch->cell], seen);
      add_rows(ny, nz, &stencil, seen, to);
    }
  }
}

static void deposit_affine(const Batch *batch, const Stencil *stencil, Load load, const Real *gradients,
                           Deposit *deposits)
{
  BatchValues at_first_tap, rise[3];
  for (int n = 0; n < batch->count; n++) at_first_tap[n] = load.values[n * load.stride];
  for (int axis = 0; axis < 3 && batch->place[axis]; axis++) {
    const Real spacing = (Real)batch->solids->grid->domain.spacing.at[axis];
    const Real origin = taps_origin(stencil->along[axis], axis == (int)stencil->location);
    for (int n = 0; n < batch->count; n++) {
      rise[axis][n] = spacing * gradients[3 * n + axis];
      at_first_tap[n] += rise[axis][n] * (origin - batch->place[axis][n]);
    }
  }
  WITH_TAP_COUNTS(deposit_bunches, stencil, batch, (Load){at_first_tap, 1, rise}, deposits)
}

void batch_deposit(const Batch *batch, const Real *values, int stride, const Real *gradients, Location location,
                   Deposit *deposits)
{
  const Stencil stencil = batch_stencil(batch, location);
  const Load load = {values, stride, NULL};
  if (gradients)
    deposit_affine(batch, &stencil, load, gradients, deposits);
  else
    WITH_TAP_COUNTS(deposit_bunches, &stencil, batch, load, deposits)
}

PetscErrorCode deposits_average(const Grid *grid, Deposit *deposits, Location location, int reach, Real *field)
{
  const Real own_weight = (Real)BY_PRECISION(1e-12, 1e-6); /* the old value's, which a particle's swamps */
  const Block *block = &grid->block;
  const Range range = block_range(block, location);
  Deposit *uncleared = deposits;
  PetscFunctionBeginUser;
  PetscCall(halo_add(block, deposits, MPI_TYPE_REAL, 2, reach));
  FOR_EACH_ROW (range, j, k) {
    Deposit *row = deposits + block_index(block, 0, j, k);
    Real *restrict q = field + block_index(block, 0, j, k);
    for (int i = 0; i < range.hi[0]; i++) q[i] = (row[i].sum + own_weight * q[i]) / (row[i].weight + own_weight);
    memset(uncleared, 0, (size_t)(row + range.hi[0] - uncleared) * sizeof(Deposit));
    uncleared = row + range.hi[0];
  }
  memset(uncleared, 0, (size_t)(deposits + block->size - uncleared) * sizeof(Deposit));
  PetscFunctionReturn(0);
}
