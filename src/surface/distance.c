/* To move the surface, the level set must be a distance that far out. The voxels that touch the surface are scaled by
 * their slope (Russo and Smereka, J. Comput. Phys. 163, 2000), and the rest solve |grad phi| = 1 upwind (Rouy and
 * Tourin, SIAM J. Numer. Anal. 29, 1992). The passes are Jacobi's, since each then reaches exactly one voxel. */
#include "surface/parts.h"

static inline float least(float a, float b)
{
  return a < b ? a : b;
}

static inline float most(float a, float b)
{
  return a > b ? a : b;
}

static inline bool touches_surface(const float *at, ptrdiff_t row, ptrdiff_t plane)
{
  const bool inside = *at < 0;
  return ((at[-1] < 0) ^ inside) | ((at[1] < 0) ^ inside) | ((at[-row] < 0) ^ inside) | ((at[row] < 0) ^ inside) |
         ((at[-plane] < 0) ^ inside) | ((at[plane] < 0) ^ inside);
}

/* The central difference, unless the voxel is on a ridge. */
static inline float slope_along(const float *at, ptrdiff_t step)
{
  const float above = at[step] - *at, below = *at - at[-step];
  return above * below < 0 ? most(fabsf(above), fabsf(below)) : (above + below) / 2;
}

static inline float first_guess(const float *at, ptrdiff_t row, ptrdiff_t plane, bool is_distance, float width)
{
  const float x = slope_along(at, 1), y = slope_along(at, row), z = slope_along(at, plane);
  const float scaled = least(fabsf(*at) / sqrtf(x * x + y * y + z * z + 1e-12f), 1);
  const float size = touches_surface(at, row, plane) ? (is_distance ? least(fabsf(*at), 1) : scaled) : width;
  return *at < 0 ? -most(size, 1e-6f) : size;
}

static inline float relaxed(const float *at, ptrdiff_t row, ptrdiff_t plane)
{
  const float x = least(fabsf(at[-1]), fabsf(at[1])), y = least(fabsf(at[-row]), fabsf(at[row]));
  const float z = least(fabsf(at[-plane]), fabsf(at[plane]));
  const float a = least(x, least(y, z)), b = most(least(x, y), least(most(x, y), z)) - a, c = most(x, most(y, z)) - a;
  const float by_two = (b + sqrtf(most(2 - b * b, 0))) / 2;
  const float by_three = (b + c + sqrtf(most(3 - 2 * (b * b + c * c - b * c), 0))) / 3;
  const float size = least(a + (b >= 1 ? 1 : c >= by_two ? by_two : by_three), fabsf(*at));
  return touches_surface(at, row, plane) ? *at : *at < 0 ? -size : size;
}

static void run_pass(Voxels *voxels, bool is_first, bool is_distance, float width)
{
  const Block *block = &voxels->block;
  const ptrdiff_t row = block->stride[1], plane = block->stride[2];
  const int count = block->n[0];
  repeat_edges(block, voxels->values);
  FOR_EACH_ROW (all_of(block), j, k) {
    const float *restrict from = voxels->values + block_index(block, 0, j, k);
    float *restrict to = voxels->spare + block_index(block, 0, j, k);
    if (is_first)
      for (int i = 0; i < count; i++) to[i] = first_guess(from + i, row, plane, is_distance, width);
    else
      for (int i = 0; i < count; i++) to[i] = relaxed(from + i, row, plane);
  }
  SWAP(float *, voxels->values, voxels->spare);
}

/* Along a diagonal, a pass gains only 1 / sqrt(3) of a voxel. */
int offset_reach(double distance)
{
  return 1 + (int)ceil(sqrt(3) * (fabs(distance) + BAND - 1));
}

void offset_surface(Voxels *voxels, double distance, const float *mask, bool is_distance)
{
  for (int pass = 0; pass < offset_reach(distance); pass++)
    run_pass(voxels, pass == 0, is_distance, (float)fabs(distance) + BAND);
  float *restrict values = voxels->values;
  for (size_t at = 0, size = voxels->block.size; at < size; at++)
    values[at] = least(most(values[at] - (float)distance * (mask ? mask[at] : 1), -BAND), BAND);
}
