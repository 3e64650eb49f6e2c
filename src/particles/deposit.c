/* From particles to the grid, one particle at a time. A vector holds the deposits of two taps along x. */
#include <string.h>

#include "particles/transfer.h"

typedef Real Pair __attribute__((vector_size(2 * sizeof(Deposit)), aligned(sizeof(Real))));

/* Particles are taken this far apart. One that followed its neighbour would have to wait for that one's sums. */
enum { SKIP = 32 };
/* The last row of taps is new to the cache, and the skips hide from the processor that it is read in order. */
enum { CELLS_AHEAD = 64 };

/* What the particles give. */
typedef struct {
  const Real *values; /* at the first tap */
  ptrdiff_t stride;
  BatchValues *rise; /* from one tap to the next along each axis; NULL without gradients */
} Load;

/* Where each row of taps starts, for a particle whose first tap is 0. */
typedef struct {
  Deposit *at[MOST_TAPS][MOST_TAPS];
} Rows;

ALWAYS_INLINE Rows rows_of(int taps, int planes, const Stencil *stencil, Deposit *deposits)
{
  Rows rows;
  FOR_EACH_TAP (j, taps) {
    FOR_EACH_TAP (k, planes) {
      rows.at[j][k] = deposits + j * stencil->row + k * stencil->plane;
      CONCEAL(rows.at[j][k]);
    }
  }
  return rows;
}

/* pair * tap_weight, in fewer operations. A function could not return a Pair where registers are narrower. */
#define WEIGHTED(taps, tap, share, pair)                                                                               \
  ((taps) == 2 && (tap) == 0 ? (pair) - (pair) * (share) : (pair)*tap_weight(taps, tap, share))

/* `reach` is NULL if the particle has all its taps in reach. */
ALWAYS_INLINE void add_particle(int taps, int planes, const Stencil *stencil, Load load, ptrdiff_t n,
                                const Reach *reach, const Rows *rows)
{
  const Pair is_sum = {1, 0, 1, 0}, is_weight = {0, 1, 0, 1}, is_lower = {1, 1, 0, 0}, is_upper = {0, 0, 1, 1};
  const Real x = stencil->share[0][n], y = stencil->share[1][n], z = planes == 1 ? 0 : stencil->share[2][n];
  const Pair at_first_tap = is_sum * load.values[n * load.stride] + is_weight;
  const FieldIndex first = stencil->first_tap[n];
  UNROLLED
  for (int i = 0; i < taps; i += 2) {
    const Pair along_x = taps == 2 ? is_lower + (is_upper - is_lower) * x
                                   : is_lower * tap_weight(taps, i, x) + is_upper * (i ? 0 : tap_weight(taps, 1, x));
    const Pair in_line = load.rise ? at_first_tap + is_sum * ((Real)i + is_upper) * load.rise[0][n] : at_first_tap;
    FOR_EACH_TAP (j, taps) {
      const Pair in_plane = load.rise && j ? in_line + is_sum * (Real)j * load.rise[1][n] : in_line;
      FOR_EACH_TAP (k, planes) {
        const Pair value = load.rise && k ? in_plane + is_sum * (Real)k * load.rise[2][n] : in_plane;
        Pair added = WEIGHTED(taps, j, y, value * along_x);
        if (reach) added *= is_lower * reach_has(reach, i, j, k) + is_upper * (i ? 0 : reach_has(reach, 1, j, k));
        *(Pair *)(rows->at[j][k] + first + i) += added * WEIGHTED(planes, k, z, is_lower + is_upper);
      }
    }
  }
}

ALWAYS_INLINE void deposit_all(int taps, int planes, const Batch *batch, Location location, Load load,
                               Deposit *deposits)
{
  const Stencil stencil = batch_stencil(batch, location);
  const Rows rows = rows_of(taps, planes, &stencil, deposits);
  const int count = batch->count;
  if (!batch->near_count && count == BATCH_SIZE) {
    for (ptrdiff_t start = 0; start < SKIP; start++) {
      stencil_fetch_ahead(&stencil, start * (BATCH_SIZE / SKIP));
      __builtin_prefetch(rows.at[taps - 1][planes - 1] + stencil.first_tap[start * (BATCH_SIZE / SKIP)] + CELLS_AHEAD);
      UNROLLED
      for (ptrdiff_t n = 0; n < BATCH_SIZE; n += SKIP)
        add_particle(taps, planes, &stencil, load, start + n, NULL, &rows);
    }
    return;
  }
  for (int start = 0; start < SKIP; start++) {
    for (int n = start; n < count; n += SKIP) {
      if (batch->solids->sight[batch->cell[n]] == SIGHT_ALL) {
        add_particle(taps, planes, &stencil, load, n, NULL, &rows);
      } else {
        const Reach reach = stencil_reach(taps, planes, &stencil, n);
        add_particle(taps, planes, &stencil, load, n, &reach, &rows);
      }
    }
  }
}

NEVER_INLINE static void deposit_affine(const Batch *batch, Location location, Load load, const Real *gradients,
                                        Deposit *deposits)
{
  const int taps = batch->kernel == KERNEL_QUADRATIC ? 3 : 2;
  BatchValues at_first_tap, rise[3];
  for (int n = 0; n < batch->count; n++) at_first_tap[n] = load.values[n * load.stride];
  for (int axis = 0; axis < 3 && batch->place[axis]; axis++) {
    const Real spacing = (Real)batch->solids->grid->domain.spacing.at[axis];
    const Real *share = batch->share[axis == (int)location][axis];
    for (int n = 0; n < batch->count; n++) {
      rise[axis][n] = spacing * gradients[3 * n + axis];
      at_first_tap[n] += rise[axis][n] * tap_offset(taps, 0, share[n]);
    }
  }
  WITH_TAP_COUNTS(deposit_all, batch, batch, location, (Load){at_first_tap, 1, rise}, deposits);
}

void batch_deposit(const Batch *batch, const Real *values, int stride, const Real *gradients, Location location,
                   Deposit *deposits)
{
  const Load load = {values, stride, NULL};
  if (gradients)
    deposit_affine(batch, location, load, gradients, deposits);
  else
    WITH_TAP_COUNTS(deposit_all, batch, batch, location, load, deposits);
}

/* Along one axis: a cube's share at each tap, and how far its value has risen there. */
typedef struct {
  Real weight[MOST_TAPS], rise[MOST_TAPS];
} Slices;

static Slices slice_cube(Real width, Real share, Real rise_in_a_cell)
{
  const Real half = (Real)0.5, below = greater(half - share / width, 0), above = greater(half - (1 - share) / width, 0);
  Slices slices = {.weight = {below, 1 - below - above, above}};
  FOR_EACH_TAP (tap, MOST_TAPS) slices.rise[tap] = rise_in_a_cell * tap_offset(MOST_TAPS, tap, share);
  return slices;
}

void batch_deposit_cubes(const Batch *batch, Real width, const Real *values, int stride, const Real *gradients,
                         Location location, Deposit *deposits)
{
  const Stencil stencil = batch_stencil(batch, location);
  const Vec3 spacing = batch->solids->grid->domain.spacing;
  const int planes = batch->place[2] ? MOST_TAPS : 1;
  for (ptrdiff_t n = 0; n < batch->count; n++) {
    const bool sees_all = batch->solids->sight[batch->cell[n]] == SIGHT_ALL;
    const Reach reach = sees_all ? (Reach){0} : stencil_reach(MOST_TAPS, planes, &stencil, (int)n);
    Slices along[3] = {[2] = {.weight = {1}}};
    for (int axis = 0; axis < (planes == 1 ? 2 : 3); axis++)
      along[axis] =
          slice_cube(width, stencil.share[axis][n], gradients ? gradients[3 * n + axis] * (Real)spacing.at[axis] : 0);
    for (int k = 0; k < planes; k++) {
      for (int j = 0; j < MOST_TAPS; j++) {
        const Real across = along[1].weight[j] * along[2].weight[k];
        const Real value = values[n * stride] + along[1].rise[j] + along[2].rise[k];
        Deposit *row = deposits + stencil.first_tap[n] + j * stencil.row + k * stencil.plane;
        for (int i = 0; i < MOST_TAPS && across > 0; i++) {
          const Real weight = across * along[0].weight[i] * (sees_all ? 1 : reach_has(&reach, i, j, k));
          row[i].sum += weight * (value + along[0].rise[i]);
          row[i].weight += weight;
        }
      }
    }
  }
}

PetscErrorCode deposits_average(const Grid *grid, Deposit *deposits, Location location, int reach, Real *field)
{
  const Block *block = &grid->block;
  const Range range = block_range(block, location);
  Deposit *uncleared = deposits;
  PetscFunctionBeginUser;
  PetscCall(halo_add(block, deposits, MPI_TYPE_REAL, 2, reach));
  FOR_EACH_ROW (range, j, k) {
    Deposit *row = deposits + block_index(block, 0, j, k);
    Real *restrict q = field + block_index(block, 0, j, k);
    for (int i = 0; i < range.hi[0]; i++) q[i] = deposit_mean(row[i], q[i]);
    memset(uncleared, 0, (size_t)(row + range.hi[0] - uncleared) * sizeof(Deposit));
    uncleared = row + range.hi[0];
  }
  memset(uncleared, 0, (size_t)(deposits + block->size - uncleared) * sizeof(Deposit));
  PetscFunctionReturn(0);
}
