/* Sides are sorted into buckets by their lower point, and then by their higher one. */
#include "geometry/edges.h"

static int compare_keys(const void *first, const void *second)
{
  const uint64_t a = *(const uint64_t *)first, b = *(const uint64_t *)second;
  return (a > b) - (a < b);
}

static int32_t lower_point(const int32_t *corners, int32_t side)
{
  return corners[side] < corners[side_next(side)] ? corners[side] : corners[side_next(side)];
}

int32_t *edges_link(const Surface *surface)
{
  const int32_t *corners = surface->corners.items, sides = (int32_t)surface->corners.count;
  int32_t *ring = NEW(int32_t, sides), *ends = NEW(int32_t, surface->points.count + 1);
  uint64_t *keys = NEW(uint64_t, sides); /* the higher point, then the side */
  for (int32_t side = 0; side < sides; side++) ends[lower_point(corners, side) + 1]++;
  for (size_t point = 0; point < surface->points.count; point++) ends[point + 1] += ends[point];
  for (int32_t side = 0; side < sides; side++) {
    const int32_t lower = lower_point(corners, side), higher = corners[side] - lower + corners[side_next(side)];
    keys[ends[lower]++] = (uint64_t)higher << 32 | (uint64_t)side;
  }
  for (int32_t point = 0, first = 0; point < (int32_t)surface->points.count; point++) {
    qsort(keys + first, (size_t)(ends[point] - first), sizeof *keys, compare_keys);
    for (int32_t i = first; i < ends[point]; i++) {
      const bool last = i + 1 == ends[point] || keys[i + 1] >> 32 != keys[i] >> 32;
      ring[(uint32_t)keys[i]] = (int32_t)(uint32_t)keys[last ? first : i + 1];
      if (last) first = i + 1;
    }
  }
  free(keys);
  free(ends);
  return ring;
}

bool *edges_find_odd(const Surface *surface)
{
  int32_t *ring = edges_link(surface);
  bool *odd = NEW(bool, surface->corners.count);
  for (int32_t side = 0; side < (int32_t)surface->corners.count; side++) {
    odd[side] = true;
    for (int32_t other = ring[side]; other != side; other = ring[other]) odd[side] = !odd[side];
  }
  free(ring);
  return odd;
}
