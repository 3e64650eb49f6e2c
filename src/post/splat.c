/* A voxel takes the weighted mean of the particles near it (Shepard's interpolation):
 *
 *   q(x) = sum_p w(x - x_p) q_p / sum_p w(x - x_p),     w(d) = product over the axes of (1 - (d / reach)^2)^4.
 *
 * The weights sum to one everywhere, so a uniform field stays uniform however the particles crowd, and each counts in
 * an integral for the space that is nearest to it. The kernel is close to a Gaussian of width 0.3 reach, and as a
 * product it costs one multiply-add for a vector of voxels. */
#include "post/splat.h"

#include <float.h>
#include <string.h>

#include "core/lanes.h"

enum { HAS_PARTICLE = 1, HAS_GAP = 2 };

struct Canvas {
  const Swarm *swarm;
  const Cutout *cutout;
  int refine[3];
  double rounding; /* of a position that was stored as a float, in cells */
  float *sums;     /* a layer for each channel, then one for the weights */
  uint8_t *marks;  /* of the cells */
  /* of the present tile */
  Range cells;
  int voxels[3];
  ptrdiff_t row, plane, layer; /* strides */
};

/* A row has room for a vector that starts at its last voxel. */
static void lay_out(Canvas *canvas, Range cells)
{
  canvas->cells = cells;
  for (int axis = 0; axis < 3; axis++) canvas->voxels[axis] = (cells.hi[axis] - cells.lo[axis]) * canvas->refine[axis];
  canvas->row = canvas->voxels[0] + FLOAT_LANES;
  canvas->plane = canvas->row * canvas->voxels[1] + FLOAT_LANES;
  canvas->layer = canvas->plane * canvas->voxels[2];
}

Canvas *canvas_create(const Swarm *swarm, const Cutout *cutout, int side, int refine)
{
  const Domain *domain = swarm->domain;
  const bool is_flat = domain->dimensions == 2;
  const Range largest = {{0, 0, 0}, {side, side, is_flat ? 1 : side}};
  Canvas *canvas = NEW(Canvas, 1);
  *canvas = (Canvas){swarm, cutout, .refine = {refine, refine, is_flat ? 1 : refine}};
  for (int axis = 0; axis < domain->dimensions; axis++) {
    const double farthest = greater(fabs(domain->lower.at[axis]), fabs(domain->upper.at[axis]));
    canvas->rounding = clamp(FLT_EPSILON * farthest / domain->spacing.at[axis], canvas->rounding, 0.01);
  }
  lay_out(canvas, largest);
  canvas->sums = NEW(float, (size_t)(canvas->layer * (swarm->channels + 1)));
  canvas->marks = NEW(uint8_t, (size_t)range_volume(largest));
  return canvas;
}

void canvas_destroy(Canvas *canvas)
{
  free(canvas->sums);
  free(canvas->marks);
  free(canvas);
}

static float *row_of(const Canvas *canvas, int channel, int y, int z)
{
  return canvas->sums + channel * canvas->layer + z * canvas->plane + y * canvas->row;
}

/* i, j and k count from the tile's first cell. */
static uint8_t *mark_of(const Canvas *canvas, int i, int j, int k)
{
  const int *lo = canvas->cells.lo, *hi = canvas->cells.hi;
  return &canvas->marks[i + (hi[0] - lo[0]) * (j + (hi[1] - lo[1]) * k)];
}

/* One that lies on a face counts for both cells. */
static void mark_particle(const Canvas *canvas, const Mote *mote)
{
  const int *lo = canvas->cells.lo;
  for (int side = -1; side <= 1; side += 2) {
    int at[3];
    for (int axis = 0; axis < 3; axis++) at[axis] = (int)floor(mote->at[axis] + side * canvas->rounding);
    if (range_holds(canvas->cells, at[0], at[1], at[2]))
      *mark_of(canvas, at[0] - lo[0], at[1] - lo[1], at[2] - lo[2]) |= HAS_PARTICLE;
  }
}

/* A particle's weights along one axis, for the tile's voxels that it reaches. */
typedef struct {
  int first, count;
  float weights[2 * MOST_REACH + 2 * FLOAT_LANES];
} Profile;

/* The faintest weights count as 0, so that no product of three is subnormal. */
ALWAYS_INLINE void find_profile(const Canvas *canvas, const Mote *mote, int axis, Profile *profile)
{
  static const float numbers[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
  const double reach = canvas->swarm->reach.at[axis] * canvas->refine[axis];
  const double centre = (mote->at[axis] - canvas->cells.lo[axis]) * canvas->refine[axis] - 0.5;
  const float scale = 1 / (float)reach;
  profile->first = (int)greater(floor(centre - reach) + 1, 0);
  profile->count = (int)lesser(ceil(centre + reach), canvas->voxels[axis]) - profile->first;
  for (int n = 0; n < profile->count; n += FLOAT_LANES) {
    const Floats distance = (floats_load(numbers) + (float)(profile->first + n - centre)) * scale;
    const Floats root = 1 - distance * distance, square = root * root;
    floats_store(profile->weights + n, floats_select(root > 0.01F, square * square, (Floats){0}));
  }
}

ALWAYS_INLINE void add_kernel(const Canvas *canvas, int channel, float value, const Profile along[3])
{
  const ptrdiff_t row = canvas->row, plane = canvas->plane;
  const int width = along[0].count, height = along[1].count, depth = along[2].count;
  float *corner = row_of(canvas, channel, along[1].first, along[2].first) + along[0].first;
  for (int x = 0; x < width; x += FLOAT_LANES) {
    const Floats across = value * floats_load(along[0].weights + x);
    for (int z = 0; z < depth; z++) {
      const Floats in_plane = across * along[2].weights[z];
      float *sums = corner + z * plane + x;
      for (int y = 0; y < height; y++, sums += row)
        floats_store(sums, floats_load(sums) + in_plane * along[1].weights[y]);
    }
  }
}

static void add_particle(const Canvas *canvas, const Mote *mote)
{
  const int channels = canvas->swarm->channels;
  Profile along[3];
  for (int axis = 0; axis < 3; axis++) find_profile(canvas, mote, axis, &along[axis]);
  if (along[0].count <= 0 || along[1].count <= 0 || along[2].count <= 0) return;
  add_kernel(canvas, channels, 1, along);
  for (int channel = 0; channel < channels; channel++)
    if (mote->values[channel] != 0) add_kernel(canvas, channel, mote->values[channel], along);
}

static Range all_voxels(const Canvas *canvas)
{
  return (Range){{0, 0, 0}, {canvas->voxels[0], canvas->voxels[1], canvas->voxels[2]}};
}

/* A gap is a voxel that no particle reaches. */
static void mark_gaps(const Canvas *canvas)
{
  const Range voxels = all_voxels(canvas);
  const int *refine = canvas->refine;
  FOR_EACH_ROW (voxels, y, z) {
    const float *weights = row_of(canvas, canvas->swarm->channels, y, z);
    int gaps = 0;
    for (int x = 0; x < voxels.hi[0]; x++) gaps += weights[x] == 0;
    for (int x = 0; gaps && x < voxels.hi[0]; x++)
      if (weights[x] == 0) *mark_of(canvas, x / refine[0], y / refine[1], z / refine[2]) |= HAS_GAP;
  }
}

/* With the mean of the cell's other voxels. The weights come last, since they tell where the gaps are. */
static void fill_gaps(const Canvas *canvas, Range voxels)
{
  const int channels = canvas->swarm->channels;
  for (int channel = 0; channel <= channels; channel++) {
    double sum = 0;
    FOR_EACH_CELL (voxels, x, y, z) sum += row_of(canvas, channel, y, z)[x];
    if (channel == channels && sum == 0) sum = 1;
    FOR_EACH_CELL (voxels, x, y, z)
      if (row_of(canvas, channels, y, z)[x] == 0) row_of(canvas, channel, y, z)[x] = (float)sum;
  }
}

static void clear_voxels(const Canvas *canvas, Range voxels)
{
  const int channels = canvas->swarm->channels;
  for (int channel = 0; channel <= channels; channel++)
    FOR_EACH_CELL (voxels, x, y, z) row_of(canvas, channel, y, z)[x] = channel == channels;
}

static void scale_voxels(const Canvas *canvas, Range voxels, const float *shares)
{
  for (int channel = 0; channel < canvas->swarm->channels; channel++) {
    const float *share = shares;
    FOR_EACH_CELL (voxels, x, y, z) row_of(canvas, channel, y, z)[x] *= *share++;
  }
}

/* A cell without particles has only the background: the simulation keeps some wherever there is anything to carry.
 * The sliver of fluid in a cut cell may have none by chance. */
static void mend_cell(const Canvas *canvas, int i, int j, int k)
{
  const int *lo = canvas->cells.lo, *refine = canvas->refine;
  const uint8_t marks = *mark_of(canvas, i, j, k);
  const float solid = cutout_fraction(canvas->cutout, lo[0] + i, lo[1] + j, lo[2] + k);
  const Range voxels = {{i * refine[0], j * refine[1], k * refine[2]},
                        {(i + 1) * refine[0], (j + 1) * refine[1], (k + 1) * refine[2]}};
  if (solid >= 1 || (solid == 0 && !(marks & HAS_PARTICLE))) {
    clear_voxels(canvas, voxels);
    return;
  }
  if (marks & HAS_GAP) fill_gaps(canvas, voxels);
  if (solid > 0) {
    float shares[MOST_REFINEMENT * MOST_REFINEMENT * MOST_REFINEMENT];
    cutout_shares(canvas->cutout, lo[0] + i, lo[1] + j, lo[2] + k, refine[0], shares);
    scale_voxels(canvas, voxels, shares);
  }
}

void canvas_paint(Canvas *canvas, Range cells, const Members *members)
{
  const Range own = {{0, 0, 0}, {cells.hi[0] - cells.lo[0], cells.hi[1] - cells.lo[1], cells.hi[2] - cells.lo[2]}};
  lay_out(canvas, cells);
  memset(canvas->sums, 0, (size_t)(canvas->layer * (canvas->swarm->channels + 1)) * sizeof(float));
  memset(canvas->marks, 0, (size_t)range_volume(cells));
  for (size_t n = 0; n < members->count; n++) {
    const Mote *mote = swarm_mote(canvas->swarm, members->items[n]);
    mark_particle(canvas, mote);
    add_particle(canvas, mote);
  }
  mark_gaps(canvas);
  FOR_EACH_CELL (own, i, j, k) mend_cell(canvas, i, j, k);
}

void canvas_copy(const Canvas *canvas, const Attribute *attribute, int channel, float *voxels)
{
  const Range all = all_voxels(canvas);
  const int components = attribute->components, width = all.hi[0];
  const float background = attribute->background;
  FOR_EACH_ROW (all, y, z) {
    const float *restrict weights = row_of(canvas, canvas->swarm->channels, y, z);
    for (int c = 0; c < components; c++) {
      const float *restrict sums = row_of(canvas, channel + c, y, z);
      float *restrict values = voxels + c;
      for (int x = 0; x < width; x++) values[x * components] = background + sums[x] / weights[x];
    }
    voxels += width * components;
  }
}
