#include "grid/laplacian.h"

#include "core/lanes.h"

ALWAYS_INLINE void add_row(int dimensions, const Grid *grid, ptrdiff_t first, int count, float *const *open,
                           const Real *field, double scale, const Real *base, Real *result)
{
  const ptrdiff_t step[3] = {1, grid->block.stride[1], grid->block.stride[2]};
  const float *faces[3] = {0};
  Real weight[3] = {0};
  for (int axis = 0; axis < dimensions; axis++) {
    weight[axis] = (Real)(scale / (grid->domain.spacing.at[axis] * grid->domain.spacing.at[axis]));
    if (open) faces[axis] = open[axis] + first;
  }
  for (int i = 0; i < count; i += REAL_LANES) {
    const Real *q = field + first + i;
    const Reals own = reals_load(q);
    Reals sum = {0};
    UNROLLED
    for (int axis = 0; axis < dimensions; axis++) {
      Reals below = reals_load(q - step[axis]) - own, above = reals_load(q + step[axis]) - own;
      if (open) below *= reals_load_floats(faces[axis] + i);
      if (open) above *= reals_load_floats(faces[axis] + i + step[axis]);
      sum += weight[axis] * (below + above);
    }
    reals_store_first(result + i, reals_load(base + i) + sum, count - i);
  }
}

void laplacian_add_row(const Grid *grid, ptrdiff_t first, int count, float *const *open, const Real *field,
                       double scale, const Real *base, Real *result)
{
  if (open)
    add_row(grid->block.dimensions == 2 ? 2 : 3, grid, first, count, open, field, scale, base, result);
  else if (grid->block.dimensions == 2)
    add_row(2, grid, first, count, NULL, field, scale, base, result);
  else
    add_row(3, grid, first, count, NULL, field, scale, base, result);
}

void laplacian_add(const Grid *grid, Range range, float *const *open, const Real *field, double scale, Real *sum)
{
  FOR_EACH_ROW (range, j, k) {
    const ptrdiff_t first = block_index(&grid->block, range.lo[0], j, k);
    laplacian_add_row(grid, first, range.hi[0] - range.lo[0], open, field, scale, sum + first, sum + first);
  }
}

double laplacian_diagonal(const Grid *grid)
{
  double sum = 0;
  for (int axis = 0; axis < grid->block.dimensions; axis++)
    sum += 2 / (grid->domain.spacing.at[axis] * grid->domain.spacing.at[axis]);
  return sum;
}
