/* Filters of the level set. Gaussian, Laplacian and curvature flow of one radius r all shrink a ball to R^2 - 2 r^2, to
 * first order: the two flows run for the time r^2 / 2. */
#include <string.h>

#include "surface/parts.h"

/* Stable for both flows. */
static const double longest_step = 1.0 / 6;

static int whole_radius(const Filter *filter)
{
  return (int)greater(round(filter->radius), 1);
}

double filter_reach(const Filter *filter)
{
  if (filter->type <= CLOSE) return (filter->type >= OPEN ? 2 : 1) * offset_reach(filter->radius);
  if (filter->type == MEAN || filter->type == MEDIAN) return whole_radius(filter);
  return ceil(filter->type == GAUSSIAN ? 3 * filter->radius : filter->radius * filter->radius / 2 / longest_step);
}

static void blur(Voxels *voxels, const Filter *filter)
{
  const int reach = (int)filter_reach(filter);
  float *weights = NEW(float, (size_t)reach + 1), total = 0;
  for (int n = 0; n <= reach; n++) {
    weights[n] = filter->type == MEAN ? 1 : (float)exp(-n * n / (2 * filter->radius * filter->radius));
    total += n ? 2 * weights[n] : weights[n];
  }
  for (int n = 0; n <= reach; n++) weights[n] /= total;
  convolve(voxels, weights, reach);
  free(weights);
}

/* The value that as many neighbours lie below as above. */
static float median_at(const float *at, ptrdiff_t row, ptrdiff_t plane)
{
  float near[27];
  int equal = 0;
  for (int n = 0; n < 27; n++) near[n] = at[n % 3 - 1 + (n / 3 % 3 - 1) * row + (n / 9 - 1) * plane];
  for (int n = 0; n < 27; n++) equal += near[n] == *at;
  for (int n = 0; n < 27 && equal <= 13; n++) {
    int below = 0, above = 0;
    for (int m = 0; m < 27; m++) below += near[m]<near[n], above += near[m]> near[n];
    if (below <= 13 && above <= 13) return near[n];
  }
  return *at;
}

/* The Laplacian, less its part along the normal if that is asked for. */
static inline float bend_at(const float *at, ptrdiff_t row, ptrdiff_t plane, bool across_only)
{
  const ptrdiff_t step[3] = {1, row, plane};
  float slope[3], laplacian = 0, along = 0, square = 1e-6f;
  for (int a = 0; a < 3; a++) {
    const float second = at[step[a]] - 2 * *at + at[-step[a]];
    slope[a] = (at[step[a]] - at[-step[a]]) / 2;
    laplacian += second;
    along += slope[a] * slope[a] * second;
    square += slope[a] * slope[a];
    for (int b = 0; b < a; b++)
      along += slope[a] * slope[b] *
               (at[step[a] + step[b]] - at[step[a] - step[b]] - at[step[b] - step[a]] + at[-step[a] - step[b]]) / 2;
  }
  return across_only ? laplacian - along / square : laplacian;
}

static void run_pass(Voxels *voxels, FilterType type, float dt)
{
  const Block *block = &voxels->block;
  const ptrdiff_t row = block->stride[1], plane = block->stride[2];
  const int count = block->n[0];
  repeat_edges(block, voxels->values);
  FOR_EACH_ROW (all_of(block), j, k) {
    const float *restrict from = voxels->values + block_index(block, 0, j, k);
    float *restrict to = voxels->spare + block_index(block, 0, j, k);
    if (type == MEDIAN)
      for (int i = 0; i < count; i++) to[i] = median_at(from + i, row, plane);
    else
      for (int i = 0; i < count; i++) to[i] = from[i] + dt * bend_at(from + i, row, plane, type == CURVATURE_FLOW);
  }
  SWAP(float *, voxels->values, voxels->spare);
}

static void smooth(Voxels *voxels, const Filter *filter, const float *mask)
{
  const size_t size = voxels->block.size;
  const int passes = (int)filter_reach(filter);
  float *before = mask ? memcpy(NEW(float, size), voxels->values, size * sizeof(float)) : NULL;
  if (filter->type == MEAN || filter->type == GAUSSIAN)
    blur(voxels, filter);
  else
    for (int n = 0; n < passes; n++)
      run_pass(voxels, filter->type, (float)(filter->radius * filter->radius / 2 / passes));
  for (size_t at = 0; at < size && mask; at++)
    voxels->values[at] = before[at] + mask[at] * (voxels->values[at] - before[at]);
  free(before);
}

static void reshape(Voxels *voxels, const Filter *filter, const float *mask)
{
  const double first = filter->type == DILATE || filter->type == CLOSE ? filter->radius : -filter->radius;
  offset_surface(voxels, first, mask, false);
  if (filter->type >= OPEN) offset_surface(voxels, -first, mask, false);
}

PetscErrorCode filter_apply(Workpiece *piece, const Filter *filter)
{
  float *on_bins = NULL;
  const PetscErrorCode code = filter->mask ? bins_evaluate(piece, filter->mask, &on_bins) : 0;
  float *mask = on_bins ? bins_refine(piece, on_bins) : NULL;
  (filter->type <= CLOSE ? reshape : smooth)(&piece->voxels, filter, mask);
  free(on_bins);
  free(mask);
  return code;
}
