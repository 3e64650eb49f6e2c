/* Each pass follows one plane behind the last, while the rows are still in cache. A row that lies d rows from a
 * neighbour's can go as far as pass d without hearing from it. Those rows catch up afterwards, a pass at a time. */
#include "pressure/wavefront.h"

/* Larger planes are taken in strips, in which each pass also follows one row behind the last. */
enum { STRIP_CELLS = 12800 };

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

static void run_inner_rows(const Block *block, const Wavefront *wavefront, const Range *inner)
{
  const int lag = block->dimensions == 3, height = lag ? PetscMax(STRIP_CELLS / (block->n[0] + 1), 8) : 1;
  for (int strip = 0; strip < block->n[1] + wavefront->passes - 1; strip += height) {
    for (int front = 0; front < block->n[2] + lag * (wavefront->passes - 1); front++) {
      for (int pass = 0; pass < wavefront->passes; pass++) {
        const int k = front - lag * pass, first = PetscMax(strip - pass, inner[pass].lo[1]);
        const int end = PetscMin(strip - pass + height, inner[pass].hi[1]);
        if (k < inner[pass].lo[2] || k >= inner[pass].hi[2]) continue;
        for (int j = first; j < end; j++) wavefront->run(wavefront->context, pass, j, k);
      }
    }
  }
}

PetscErrorCode wavefront_run(const Block *block, Wavefront wavefront)
{
  const Range own = block_range(block, ON_CELLS);
  Range inner[MOST_PASSES];
  bool alone = !block_has_neighbours(block, 0) || block_wraps(block, 0);
  PetscFunctionBeginUser;
  for (int axis = 1; axis < block->dimensions; axis++) alone &= !block_has_neighbours(block, axis);
  for (int pass = 0; pass < wavefront.passes; pass++) inner[pass] = inner_rows(block, pass);
  run_inner_rows(block, &wavefront, inner);

  for (int pass = 1; pass < wavefront.passes && !alone; pass++) {
    for (int axis = block_wraps(block, 0); axis < block->dimensions; axis++)
      PetscCall(halo_exchange_along(block, axis, wavefront.field, wavefront.value_size, 1));
    FOR_EACH_ROW (own, j, k)
      if (!holds(&inner[pass], j, k)) wavefront.run(wavefront.context, pass, j, k);
  }
  PetscFunctionReturn(0);
}
