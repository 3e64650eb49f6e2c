/* Each pass follows one plane behind the last, while the rows are still in cache. A row that lies d rows from a
 * neighbour's can go as far as pass d without hearing from it. Those rows catch up afterwards, a pass at a time. */
#include "pressure/wavefront.h"

/* The rows whose passes up to this one need no ghosts. */
static Range inner_rows(const Block *block, int pass)
{
  Range rows = block_range(block, ON_CELLS);
  if (pass > 0 && block_has_neighbours(block, 0) && !block_wraps(block, 0)) return (Range){0};
  for (int axis = 1; axis < block->dimensions; axis++) {
    if (!block_ends_at(block, 2 * axis)) rows.lo[axis] += pass;
    if (!block_ends_at(block, 2 * axis + 1)) rows.hi[axis] -= pass;
  }
  return rows;
}

static bool holds(const Range *rows, int j, int k)
{
  return j >= rows->lo[1] && j < rows->hi[1] && k >= rows->lo[2] && k < rows->hi[2];
}

PetscErrorCode wavefront_run(const Block *block, Wavefront wavefront)
{
  const Range own = block_range(block, ON_CELLS);
  const int j_lag = block->dimensions == 2, k_lag = !j_lag;
  Range inner[MOST_PASSES], fronts = own;
  bool alone = !block_has_neighbours(block, 0) || block_wraps(block, 0);
  PetscFunctionBeginUser;
  for (int axis = 1; axis < block->dimensions; axis++) alone &= !block_has_neighbours(block, axis);
  for (int pass = 0; pass < wavefront.passes; pass++) inner[pass] = inner_rows(block, pass);
  fronts.hi[block->dimensions - 1] += wavefront.passes - 1;
  FOR_EACH_ROW (fronts, j, k)
    for (int pass = 0; pass < wavefront.passes; pass++)
      if (holds(&inner[pass], j - pass * j_lag, k - pass * k_lag))
        wavefront.run(wavefront.context, pass, j - pass * j_lag, k - pass * k_lag);

  for (int pass = 1; pass < wavefront.passes && !alone; pass++) {
    for (int axis = block_wraps(block, 0); axis < block->dimensions; axis++)
      PetscCall(halo_exchange_along(block, axis, wavefront.field, wavefront.value_size, 1));
    FOR_EACH_ROW (own, j, k)
      if (!holds(&inner[pass], j, k)) wavefront.run(wavefront.context, pass, j, k);
  }
  PetscFunctionReturn(0);
}
