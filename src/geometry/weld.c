#include "geometry/weld.h"

#include <string.h>

#include "core/random.h"
#include "geometry/cloud.h"
#include "geometry/edges.h"

#define GAP_SHARE 0.02 /* of a rim point's shortest edge */

/* Gives each point's corners to `heirs[point]`. */
static void merge_points(Surface *surface, const int32_t *heirs)
{
  Surface merged = {0};
  int32_t *places = NEW(int32_t, surface->points.count);
  for (size_t i = 0; i < surface->corners.count; i++) surface->corners.items[i] = heirs[surface->corners.items[i]];
  for (size_t t = 0; t < surface_count(surface); t++)
    if (!vec_is_zero(triangle_span(surface_triangle(surface, t)))) surface_copy_triangle(&merged, surface, t, places);
  free(places);
  surface_clear(surface);
  *surface = merged;
}

static uint64_t hash_point(Vec3 point)
{
  uint64_t bits[3];
  point = vec_add(point, vec(0, 0, 0)); /* -0 becomes 0 */
  memcpy(bits, point.at, sizeof bits);
  return random_key(random_key(random_key(0, bits[0]), bits[1]), bits[2]);
}

static void merge_equal_points(Surface *surface)
{
  const Vec3 *points = surface->points.items;
  const size_t count = surface->points.count, slots = 2 * count + 1;
  int32_t *table = NEW(int32_t, slots), *heirs = NEW(int32_t, count); /* the table counts points from 1 */
  for (size_t i = 0; i < count; i++) {
    size_t slot = hash_point(points[i]) % slots;
    while (table[slot] && !vec_equal(points[table[slot] - 1], points[i])) slot = (slot + 1) % slots;
    if (!table[slot]) table[slot] = (int32_t)i + 1;
    heirs[i] = table[slot] - 1;
  }
  free(table);
  merge_points(surface, heirs);
  free(heirs);
}

/* The edges that an odd number of triangles share, and their points. */
typedef struct {
  bool *has_side;
  double *shortest; /* each point's shortest such edge, or 0 */
  Cloud cloud;
} Rim;

static Rim rim_of(const Surface *surface)
{
  const Vec3 *points = surface->points.items;
  Rim rim = {.has_side = edges_find_odd(surface), .shortest = NEW(double, surface->points.count)};
  for (int32_t side = 0; side < (int32_t)surface->corners.count; side++) {
    const int32_t ends[] = {surface->corners.items[side], surface->corners.items[side_next(side)]};
    for (int i = 0; i < 2 && rim.has_side[side]; i++) {
      const double length = vec_length(vec_sub(points[ends[0]], points[ends[1]]));
      double *shortest = &rim.shortest[ends[i]];
      if (*shortest == 0) LIST_PUSH(rim.cloud.members, ends[i]);
      *shortest = *shortest == 0 ? length : lesser(*shortest, length);
    }
  }
  cloud_index(&rim.cloud, points);
  return rim;
}

static void rim_clear(Rim *rim)
{
  free(rim->has_side);
  free(rim->shortest);
  cloud_clear(&rim->cloud);
}

static void merge_near_points(Surface *surface, const Rim *rim, double tolerance, double widest)
{
  const size_t count = surface->points.count;
  double *reaches = NEW(double, count);
  for (size_t i = 0; i < count; i++) reaches[i] = clamp(GAP_SHARE * rim->shortest[i], tolerance, widest);
  int32_t *heirs = cloud_merge(&rim->cloud, surface->points.items, count, reaches, widest);
  merge_points(surface, heirs);
  free(heirs);
  free(reaches);
}

/* Adds the rim's points that lie on a side, but for the triangle's own tip. */
static void add_points_on_side(const Surface *surface, const Rim *rim, int32_t side, double tolerance, Indices *ring)
{
  const int32_t *corners = surface->corners.items, tip = corners[side_next(side_next(side))];
  size_t kept = ring->count;
  cloud_list_between(&rim->cloud, surface->points.items, corners[side], corners[side_next(side)], tolerance, ring);
  for (size_t i = kept; i < ring->count; i++)
    if (ring->items[i] != tip) ring->items[kept++] = ring->items[i];
  ring->count = kept;
}

/* A triangle with points on its sides becomes a fan about its middle. */
static void split_sides(Surface *surface, const Rim *rim, double tolerance)
{
  Indices ring = {0};
  const int32_t count = (int32_t)surface_count(surface);
  for (int32_t t = 0; t < count; t++) {
    ring.count = 0;
    for (int32_t side = 3 * t; side < 3 * t + 3; side++) {
      LIST_PUSH(ring, surface->corners.items[side]);
      if (rim->has_side[side]) add_points_on_side(surface, rim, side, tolerance, &ring);
    }
    if (ring.count == 3) continue;
    const Vec3 middle = triangle_middle(surface_triangle(surface, t));
    const int32_t hub = (int32_t)surface->points.count;
    LIST_PUSH(surface->points, middle);
    memcpy(surface->corners.items + 3 * t, (int32_t[]){hub, ring.items[ring.count - 1], ring.items[0]},
           3 * sizeof(int32_t));
    for (size_t i = 1; i < ring.count; i++)
      surface_add_triangle(surface, hub, ring.items[i - 1], ring.items[i], surface->inner.items[t]);
  }
  free(ring.items);
}

void surface_weld(Surface *surface, double tolerance, double widest)
{
  merge_equal_points(surface);
  Rim rim = rim_of(surface);
  if (rim.cloud.members.count) {
    merge_near_points(surface, &rim, tolerance, widest);
    rim_clear(&rim);
    rim = rim_of(surface);
  }
  if (rim.cloud.members.count) split_sides(surface, &rim, tolerance);
  rim_clear(&rim);
}
