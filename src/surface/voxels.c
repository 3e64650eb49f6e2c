/* Arrays on a tile. */
#include <string.h>

#include "surface/parts.h"

Block block_over(Range range, int dimensions)
{
  Block block = {.dimensions = dimensions};
  for (int axis = 0; axis < 3; axis++) {
    block.start[axis] = range.lo[axis];
    block.n[axis] = range.hi[axis] - range.lo[axis];
  }
  block_pad(&block, 1);
  return block;
}

void repeat_edges(const Block *block, float *values)
{
  const int *n = block->n;
  for (int k = 0; k < n[2]; k++) {
    for (int j = 0; j < n[1]; j++) {
      float *row = values + block_index(block, 0, j, k);
      row[-1] = row[0];
      row[n[0]] = row[n[0] - 1];
    }
    float *first = values + block_index(block, -1, 0, k), *last = values + block_index(block, -1, n[1] - 1, k);
    memcpy(first - block->stride[1], first, (size_t)block->stride[1] * sizeof(float));
    memcpy(last + block->stride[1], last, (size_t)block->stride[1] * sizeof(float));
  }
  float *first = values + block_index(block, -1, -1, 0), *last = values + block_index(block, -1, -1, n[2] - 1);
  if (block->dimensions == 2) return;
  memcpy(first - block->stride[2], first, (size_t)block->stride[2] * sizeof(float));
  memcpy(last + block->stride[2], last, (size_t)block->stride[2] * sizeof(float));
}

static void convolve_along(const Block *block, int axis, const float *weights, int reach, const float *from, float *to)
{
  const int count = block->n[0];
  float *padded = NEW(float, (size_t)(count + 2 * reach));
  FOR_EACH_ROW (all_of(block), j, k) {
    const float *row = from + block_index(block, 0, j, k);
    float *restrict sum = to + block_index(block, 0, j, k);
    const int index = axis == 1 ? j : k;
    if (axis == 0) {
      for (int i = 0; i < reach; i++) padded[i] = row[0], padded[reach + count + i] = row[count - 1];
      row = memcpy(padded + reach, row, (size_t)count * sizeof(float));
    }
    for (int i = 0; i < count; i++) sum[i] = weights[0] * row[i];
    for (int n = 1; n <= reach; n++) {
      const float *restrict below = row - (axis ? PetscMin(n, index) : n) * block->stride[axis];
      const float *restrict above = row + (axis ? PetscMin(n, block->n[axis] - 1 - index) : n) * block->stride[axis];
      const float weight = weights[n];
      for (int i = 0; i < count; i++) sum[i] += weight * (below[i] + above[i]);
    }
  }
  free(padded);
}

void convolve(Voxels *voxels, const float *weights, int reach)
{
  for (int axis = 0; axis < voxels->block.dimensions; axis++) {
    convolve_along(&voxels->block, axis, weights, reach, voxels->values, voxels->spare);
    SWAP(float *, voxels->values, voxels->spare);
  }
}
