/* From the grid to particles, a vector of them at a time. Those beside a solid are then done again, one by one. */
#include "particles/transfer.h"

/* Written with differences, so that a uniform field comes back to the bit. */
ALWAYS_INLINE Reals blend(int taps, Reals share, const Reals *q)
{
  const Reals rest = 1 - share;
  if (taps < 3) return taps == 1 ? q[0] : q[0] + share * (q[1] - q[0]);
  return q[1] + (Real)0.5 * rest * rest * (q[0] - q[1]) + (Real)0.5 * share * share * (q[2] - q[1]);
}

/* Per cell. A linear kernel's is that of its interpolant. A quadratic one's is the fit that keeps angular momentum:
 * the sum of 4 weight offset q. */
ALWAYS_INLINE Reals slope(int taps, Reals share, const Reals *q)
{
  const Reals rest = 1 - share;
  if (taps < 3) return taps == 1 ? reals(0) : q[1] - q[0];
  return rest * rest * (1 + 2 * share) * (q[1] - q[0]) + share * share * (1 + 2 * rest) * (q[2] - q[1]);
}

ALWAYS_INLINE Real slope_weight(int taps, int tap, Real share)
{
  if (taps < 3) return taps == 1 ? 0 : tap ? 1 : -1;
  return 4 * tap_weight(taps, tap, share) * tap_offset(taps, tap, share);
}

ALWAYS_INLINE void sample_vector(int taps, int planes, const Stencil *stencil, const Real *field, ptrdiff_t n,
                                 Real *values, BatchValues *slopes)
{
  const Reals x = reals_load(stencil->share[0] + n), y = reals_load(stencil->share[1] + n);
  const Reals z = planes == 1 ? reals(0) : reals_load(stencil->share[2] + n);
  Reals plane[MOST_TAPS], plane_along_x[MOST_TAPS], plane_along_y[MOST_TAPS];
  FOR_EACH_TAP (k, planes) {
    Reals line[MOST_TAPS], line_along_x[MOST_TAPS];
    FOR_EACH_TAP (j, taps) {
      const Real *row = field + j * stencil->row + k * stencil->plane;
      Reals q[MOST_TAPS];
      if (taps == 3) pairs_gather(row + 1, stencil->first_tap + n, q + 1);
      pairs_gather(row, stencil->first_tap + n, q);
      line[j] = blend(taps, x, q);
      line_along_x[j] = slope(taps, x, q);
    }
    plane[k] = blend(taps, y, line);
    plane_along_x[k] = blend(taps, y, line_along_x);
    plane_along_y[k] = slope(taps, y, line);
  }
  reals_store(values + n, blend(planes, z, plane));
  if (!slopes) return;
  reals_store(slopes[0] + n, blend(planes, z, plane_along_x));
  reals_store(slopes[1] + n, blend(planes, z, plane_along_y));
  reals_store(slopes[2] + n, slope(planes, z, plane));
}

/* The sum of weight (q - base) over the taps in reach, and that of the weights. Along the axis `sloped`, if it is one,
 * the weights are the slope's. */
ALWAYS_INLINE Deposit sum_in_reach(int taps, int planes, const Stencil *stencil, const Reach *reach, const Real *field,
                                   int n, Real base, int sloped)
{
  Real weight[3][MOST_TAPS];
  Deposit sums = {0};
  FOR_EACH_TAP (axis, 3) {
    const int count = axis == 2 ? planes : taps;
    const Real share = count == 1 ? 0 : stencil->share[axis][n];
    FOR_EACH_TAP (tap, count)
      weight[axis][tap] = axis == sloped ? slope_weight(count, tap, share) : tap_weight(count, tap, share);
  }
  FOR_EACH_TAP (k, planes)
    FOR_EACH_TAP (j, taps)
      FOR_EACH_TAP (i, taps) {
        const Real product = weight[2][k] * weight[1][j] * weight[0][i] * reach_has(reach, i, j, k);
        sums.sum += product * (field[stencil->first_tap[n] + i + j * stencil->row + k * stencil->plane] - base);
        sums.weight += product;
      }
  return sums;
}

/* For the slopes, the particle's value stands in for those out of reach. */
ALWAYS_INLINE void sample_near_solids(int taps, int planes, const Stencil *stencil, const Real *field, Real *values,
                                      BatchValues *slopes)
{
  for (int m = 0; m < stencil->batch->near_count; m++) {
    const int n = stencil->batch->near[m];
    const Reach reach = stencil_reach(taps, planes, stencil, n);
    const Deposit sums = sum_in_reach(taps, planes, stencil, &reach, field, n, 0, -1);
    values[n] = sums.weight > 0 ? sums.sum / sums.weight : 0;
    for (int axis = 0; axis < 3 && slopes; axis++)
      slopes[axis][n] = sum_in_reach(taps, planes, stencil, &reach, field, n, values[n], axis).sum;
  }
}

ALWAYS_INLINE void sample_all(int taps, int planes, const Batch *batch, Location location, const Real *field,
                              Real *values, BatchValues *slopes)
{
  const Stencil stencil = batch_stencil(batch, location);
  for (ptrdiff_t n = 0, count = batch->count; n < count; n += REAL_LANES) {
    stencil_fetch_ahead(&stencil, n);
    sample_vector(taps, planes, &stencil, field, n, values, slopes);
  }
}

NEVER_INLINE static void redo_near_solids(const Batch *batch, Location location, const Real *field, Real *values,
                                          BatchValues *slopes)
{
  const Stencil stencil = batch_stencil(batch, location);
  WITH_TAP_COUNTS(sample_near_solids, batch, &stencil, field, values, slopes);
}

NEVER_INLINE static void sample_with_gradients(const Batch *batch, const Real *field, Location location, Real *values,
                                               Real *gradients)
{
  const Domain *domain = &batch->solids->grid->domain;
  BatchValues slopes[3];
  Real per_metre[3];
  WITH_TAP_COUNTS(sample_all, batch, batch, location, field, values, slopes);
  redo_near_solids(batch, location, field, values, slopes);
  for (int axis = 0; axis < 3; axis++) per_metre[axis] = (Real)(1 / domain->spacing.at[axis]);
  for (int n = 0; n < batch->count; n++)
    for (int axis = 0; axis < 3; axis++) gradients[3 * n + axis] = per_metre[axis] * slopes[axis][n];
}

void batch_sample(const Batch *batch, const Real *field, Location location, BatchValues values, Real *gradients)
{
  if (gradients) {
    sample_with_gradients(batch, field, location, values, gradients);
    return;
  }
  WITH_TAP_COUNTS(sample_all, batch, batch, location, field, values, NULL);
  if (batch->near_count) redo_near_solids(batch, location, field, values, NULL);
}
