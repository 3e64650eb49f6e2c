/* From the grid to particles. The lanes of a vector are a cell's particles, and each of the stencil's values is spread
 * over them. Spare lanes spill into the next particles' results, which are written later. */
#include "particles/transfer.h"

ALWAYS_INLINE Reals weights_of(const Stencil *stencil, int axis, int tap, Bunch pack)
{
  return reals_load(stencil->along[axis]->weight[tap] + pack.start);
}

/* The weights of a pack's particles for one tap are at the same place in the next BatchValues. */
typedef struct {
  const Real *x, *y, *z;
} Weights;

ALWAYS_INLINE Reals at_tap(const Real *weights, int tap)
{
  return reals_load(weights + tap * (sizeof(BatchValues) / sizeof(Real)));
}

ALWAYS_INLINE Reals interpolate(int nx, int ny, int nz, const Stencil *stencil, Weights weights, const Real *q)
{
  Reals sum = {0};
  FOR_EACH_TAP (k, nz) {
    const Real *row = q;
    Reals plane = {0};
    FOR_EACH_TAP (j, ny) {
      CONCEAL(row);
      Reals line = at_tap(weights.x, 0) * row[0];
      FOR_EACH_TAP (i, nx - 1) line += at_tap(weights.x, i + 1) * row[i + 1];
      plane = j ? plane + at_tap(weights.y, j) * line : at_tap(weights.y, j) * line;
      row += stencil->row;
    }
    sum = nz == 1 ? plane : k ? sum + at_tap(weights.z, k) * plane : at_tap(weights.z, k) * plane;
    q += stencil->plane;
    CONCEAL(q);
  }
  return sum;
}

ALWAYS_INLINE void sample_packs(int nx, int ny, int nz, const Stencil *given, const Bunches *packs, const Real *field,
                                Real *restrict values)
{
  const Stencil stencil = *given;
  const Real *first = field + stencil.first;
  CONCEAL(first);
  for (const Bunch *pack = packs->items, *end = pack + packs->count; pack < end; pack++) {
    Weights weights = {stencil.along[0]->weight[0] + pack->start, stencil.along[1]->weight[0] + pack->start,
                       stencil.along[2]->weight[0] + pack->start};
    CONCEAL(weights.x);
    CONCEAL(weights.y);
    CONCEAL(weights.z);
    stencil_fetch_ahead(&stencil, *pack);
    reals_store(values + pack->start, interpolate(nx, ny, nz, &stencil, weights, first + pack->cell));
  }
}

static void sample_regardless_of_solids(const Batch *batch, const Stencil *stencil, const Real *field, Real *values)
{
  WITH_TAP_COUNTS(sample_packs, stencil, &batch->packs, field, values)
}

typedef struct {
  Reals values, weights;
} Sums;

static Sums sum_in_sight(const Batch *batch, const Stencil *stencil, Bunch pack, const Real *field)
{
  const uint32_t sight = batch->solids->sight[pack.cell];
  const Real *q = field + stencil->first + pack.cell;
  Sums sums = {0};
  for (int k = 0; k < stencil->along[2]->count; k++) {
    for (int j = 0; j < stencil->along[1]->count; j++) {
      const Reals across = weights_of(stencil, 1, j, pack) * weights_of(stencil, 2, k, pack);
      for (int i = 0; i < stencil->along[0]->count; i++) {
        if (!stencil_sees(stencil, sight, i, j, k)) continue;
        const Reals weight = across * weights_of(stencil, 0, i, pack);
        sums.values += weight * q[i + j * stencil->row + k * stencil->plane];
        sums.weights += weight;
      }
    }
  }
  return sums;
}

/* The particle's value stands in for those out of sight. Slopes add up to 0, so it can be taken from all instead. */
static void sample_derivative(const Batch *batch, Stencil stencil, int axis, const Real *field, const Real *values,
                              Real *derivatives)
{
  Taps slopes;
  batch_find_slopes(batch, axis == (int)stencil.location, axis, &slopes);
  stencil.along[axis] = &slopes;
  sample_regardless_of_solids(batch, &stencil, field, derivatives);
  for (const Bunch *pack = batch->near.items; pack < batch->near.items + batch->near.count; pack++) {
    const Sums sums = sum_in_sight(batch, &stencil, *pack, field);
    reals_store_first(derivatives + pack->start, sums.values - reals_load(values + pack->start) * sums.weights,
                      pack->end - pack->start);
  }
}

void batch_sample(const Batch *batch, const Real *field, Location location, BatchValues values, Real *gradients)
{
  const Stencil stencil = batch_stencil(batch, location);
  sample_regardless_of_solids(batch, &stencil, field, values);
  for (const Bunch *pack = batch->near.items; pack < batch->near.items + batch->near.count; pack++) {
    const Sums sums = sum_in_sight(batch, &stencil, *pack, field);
    reals_store_first(values + pack->start, reals_select(sums.weights > 0, sums.values / sums.weights, reals(0)),
                      pack->end - pack->start);
  }
  for (int axis = 0; axis < 3 && gradients; axis++) {
    const Real per_metre = (Real)(1 / batch->solids->grid->domain.spacing.at[axis]);
    BatchValues derivatives = {0};
    if (batch->place[axis]) sample_derivative(batch, stencil, axis, field, values, derivatives);
    for (int n = 0; n < batch->count; n++) gradients[3 * n + axis] = per_metre * derivatives[n];
  }
}
