/* The surface in a cell is a contour of the interpolated fractions, at the level that leaves the cell its own
 * fraction, as in the volume-of-fluid method. So the voxels hold exactly the fluid that the simulation had. */
#include "post/cutout.h"

#define IMAGE "/VTKHDF"

/* Of the lattice. A grid that follows the smoke has only some. */
static Range stored_cells(HdfFile *grid, const Domain *domain)
{
  int64_t extent[6] = {0};
  Vec3 origin = domain->lower;
  Range cells = {{0, 0, 0}, {1, 1, 1}};
  hdf_read_attribute(grid, IMAGE, "WholeExtent", VALUE_INT64, extent);
  hdf_read_attribute(grid, IMAGE, "Origin", VALUE_FLOAT64, origin.at);
  for (int axis = 0; axis < domain->dimensions; axis++) {
    cells.lo[axis] = (int)lround((origin.at[axis] - domain->lower.at[axis]) / domain->spacing.at[axis]);
    cells.hi[axis] = cells.lo[axis] + (int)extent[2 * axis + 1];
  }
  return cells;
}

bool cutout_read(HdfFile *grid, const Domain *domain, Range cells, Cutout *cutout)
{
  if (hdf_length(grid, IMAGE "/CellData", "solid") < 0) return false;
  const Range stored = stored_cells(grid, domain);
  for (int axis = 0; axis < 3; axis++) cells.lo[axis]--, cells.hi[axis]++;
  cells = range_meet(cells, stored);
  HdfBox box = {.axes = 3};
  for (int axis = 0; axis < 3; axis++) {
    box.whole[2 - axis] = stored.hi[axis] - stored.lo[axis];
    box.start[2 - axis] = PetscMax(cells.lo[axis] - stored.lo[axis], 0);
    box.count[2 - axis] = cells.hi[axis] - cells.lo[axis];
  }
  *cutout = (Cutout){domain->dimensions, cells, NEW(float, (size_t)range_volume(cells) + 1)};
  hdf_read_array(grid, IMAGE "/CellData", &box,
                 &(ViewArray){"solid", NULL, ON_CELLS, VALUE_FLOAT32, 1, cutout->fractions});
  return true;
}

float cutout_fraction(const Cutout *cutout, int i, int j, int k)
{
  const int *lo = cutout->cells.lo, *hi = cutout->cells.hi;
  if (!range_holds(cutout->cells, i, j, k)) return 0;
  return cutout->fractions[i - lo[0] + (ptrdiff_t)(hi[0] - lo[0]) * (j - lo[1] + (hi[1] - lo[1]) * (k - lo[2]))];
}

/* The weights of the cells before, at and after a voxel's own. */
static void find_weights(int voxel, int voxels, float weights[3])
{
  const float offset = ((float)voxel + 0.5F) / (float)voxels - 0.5F;
  weights[0] = offset < 0 ? -offset : 0;
  weights[1] = 1 - fabsf(offset);
  weights[2] = offset > 0 ? offset : 0;
}

static void interpolate(const Cutout *cutout, const int cell[3], Range voxels, float *solidity)
{
  const Range around = {{0, 0, 0}, {3, 3, 3}};
  float near[3][3][3], weights[3][MOST_REFINEMENT][3];
  FOR_EACH_CELL (around, i, j, k) {
    int at[3] = {cell[0] + i - 1, cell[1] + j - 1, cell[2] + k - 1};
    for (int axis = 0; axis < 3; axis++)
      at[axis] = PetscClipInterval(at[axis], cutout->cells.lo[axis], cutout->cells.hi[axis] - 1);
    near[k][j][i] = cutout_fraction(cutout, at[0], at[1], at[2]);
  }
  for (int axis = 0; axis < 3; axis++)
    for (int n = 0; n < voxels.hi[axis]; n++) find_weights(n, voxels.hi[axis], weights[axis][n]);
  FOR_EACH_ROW (voxels, y, z) {
    float row[3] = {0};
    FOR_EACH_CELL (around, i, j, k) row[i] += weights[2][z][k] * weights[1][y][j] * near[k][j][i];
    for (int x = 0; x < voxels.hi[0]; x++)
      *solidity++ = weights[0][x][0] * row[0] + weights[0][x][1] * row[1] + weights[0][x][2] * row[2];
  }
}

/* Returns their mean. The fraction changes by about 1 across a cell, so the edge is about a voxel wide. */
static float shares_at_level(const float *restrict solidity, int count, float level, float refine,
                             float *restrict shares)
{
  float sum = 0;
#pragma omp simd reduction(+ : sum)
  for (int n = 0; n < count; n++) {
    const float share = 0.5F + (level - solidity[n]) * refine;
    shares[n] = share < 0 ? 0 : share > 1 ? 1 : share;
    sum += shares[n];
  }
  return sum / (float)count;
}

void cutout_shares(const Cutout *cutout, int i, int j, int k, int refine, float *shares)
{
  enum { HALVINGS = 22 };
  const Range voxels = {{0, 0, 0}, {refine, refine, cutout->dimensions == 3 ? refine : 1}};
  const float fluid = 1 - cutout_fraction(cutout, i, j, k);
  float solidity[MOST_REFINEMENT * MOST_REFINEMENT * MOST_REFINEMENT], low = -0.5F, high = 1.5F;
  interpolate(cutout, (int[]){i, j, k}, voxels, solidity);
  for (int n = 0; n < HALVINGS; n++) {
    const float level = (low + high) / 2;
    *(shares_at_level(solidity, (int)range_volume(voxels), level, (float)refine, shares) < fluid ? &low : &high) =
        level;
  }
}
