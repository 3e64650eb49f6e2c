/* The level set's first values: the least distance from any particle's sphere, or from those of its tail. Deep bins are
 * filled whole, and their particles left out. */
#include "surface/parts.h"

/* The voxels within a distance of a place, as the block counts them. */
static Range voxels_near(const Block *block, const float at[3], float distance)
{
  Range near = {.hi = {1, 1, 1}};
  for (int axis = 0; axis < 3 && axis < block->dimensions; axis++) {
    near.lo[axis] = (int)clamp(ceil(at[axis] - distance - 0.5) - block->start[axis], 0, block->n[axis]);
    near.hi[axis] = (int)clamp(floor(at[axis] + distance + 0.5) - block->start[axis], 0, block->n[axis]);
  }
  return near;
}

static inline float square_across(const Block *block, const float at[3], int j, int k)
{
  const float y = (float)(block->start[1] + j) + 0.5f - at[1], z = (float)(block->start[2] + k) + 0.5f - at[2];
  return y * y + z * z;
}

/* Only the voxels that touch the surface need their distance. */
static void draw_sphere(Voxels *voxels, const float at[3], float radius)
{
  const Block *block = &voxels->block;
  const Range near = voxels_near(block, at, radius + 1);
  const float centre = at[0];
  const int start = block->start[0];
  FOR_EACH_ROW (near, j, k) {
    const float across = square_across(block, at, j, k);
    float *restrict row = voxels->values + block_index(block, 0, j, k);
    if (across > (radius + 1) * (radius + 1)) continue;
    for (int first = near.lo[0]; first < near.hi[0]; first += STROKE) {
      float *restrict stroke = row + first;
#pragma omp simd simdlen(8)
      for (int i = 0; i < STROKE; i++) {
        const float x = (float)(start + first + i) + 0.5f - centre, distance = sqrtf(x * x + across) - radius;
        const float old = stroke[i], drawn = first + i < near.hi[0] ? distance : BAND;
        stroke[i] = drawn < old ? drawn : old;
      }
    }
  }
}

/* A particle that is not whole stands for a thinner layer. The inset is taken off every sphere later. */
static void draw_drop(Workpiece *piece, const Drop *drop)
{
  const Surfacing *surfacing = piece->surfacing;
  const double radius = surfacing->radius - (1 - lesser(drop->volume / surfacing->drop_volume, 1)) * surfacing->spacing;
  draw_sphere(&piece->voxels, drop->at, (float)radius);
  if (surfacing->trail == 0) return;
  Vec3 tail =
      vec_scale(-surfacing->trail / surfacing->voxel.x, vec(drop->velocity[0], drop->velocity[1], drop->velocity[2]));
  tail = vec_scale(lesser(surfacing->longest / vec_length(tail), 1), tail);
  const double narrowing = (1 - surfacing->taper) * greater(radius - surfacing->inset, 0);
  for (int n = 1, count = (int)ceil(2 * vec_length(tail) / surfacing->spacing); n <= count; n++) {
    float at[3];
    for (int axis = 0; axis < 3; axis++) at[axis] = drop->at[axis] + (float)(tail.at[axis] * n / count);
    draw_sphere(&piece->voxels, at, (float)(radius - narrowing * n / count));
  }
}

static void fill_deep_bins(Workpiece *piece)
{
  const Block *block = &piece->voxels.block;
  const int refine = piece->surfacing->refine;
  FOR_EACH_ROW (all_of(block), j, k) {
    const bool *is_deep =
        piece->bins.is_deep + index_on_lattice(&piece->bins.block, block->start[0] / refine,
                                               (block->start[1] + j) / refine, (block->start[2] + k) / refine);
    float *row = piece->voxels.values + block_index(block, 0, j, k);
    for (int i = 0, part = block->start[0] % refine; i < block->n[0]; i++) {
      row[i] = *is_deep ? -BAND : BAND;
      if (++part == refine) part = 0, is_deep++;
    }
  }
}

void footprints_draw(Workpiece *piece, const Crowd *crowd)
{
  const Surfacing *surfacing = piece->surfacing;
  fill_deep_bins(piece);
  for (size_t n = 0; n < crowd->count; n++) {
    const Drop *drop = &crowd->all[crowd->chosen[n]];
    if (!piece->bins.is_deep[index_on_lattice(&piece->bins.block, bin_along(surfacing, drop, 0),
                                              bin_along(surfacing, drop, 1), bin_along(surfacing, drop, 2))])
      draw_drop(piece, drop);
  }
}

/* A crest between two troughs, with no volume in all. */
static void draw_ring(const Block *block, const Ripple *ripple, float *heights)
{
  const float reach = ripple->radius + ripple->wavelength;
  const Range near = voxels_near(block, ripple->at, reach);
  const Ripple ring = *ripple;
  const int start = block->start[0];
  FOR_EACH_ROW (near, j, k) {
    const float across = square_across(block, ripple->at, j, k);
    float *restrict row = heights + block_index(block, 0, j, k);
    for (int i = near.lo[0]; i < near.hi[0] && across < reach * reach; i++) {
      const float x = (float)(start + i) + 0.5f - ring.at[0],
                  s = (sqrtf(x * x + across) - ring.radius) / ring.wavelength;
      const float fade = s * s < 1 ? 1 - s * s : 0;
      row[i] += ring.height * fade * fade * (1 - 7 * s * s);
    }
  }
}

/* However many meet, the surface stays within the band. */
void ripples_draw(Workpiece *piece, const Ripple *ripples, size_t count)
{
  const Block *block = &piece->voxels.block;
  const float most = 0.75f * BAND;
  float *heights = NEW(float, block->size);
  for (size_t n = 0; n < count; n++) draw_ring(block, &ripples[n], heights);
  for (size_t at = 0; at < block->size; at++)
    piece->voxels.values[at] -= heights[at] / sqrtf(1 + heights[at] * heights[at] / (most * most));
  free(heights);
}
