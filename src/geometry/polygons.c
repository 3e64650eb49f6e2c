#include "geometry/polygons.h"

#include "geometry/cloud.h"
#include "geometry/polygon.h"

void polygons_end_face(Polygons *polygons, Ring model)
{
  const Ring *last = polygons->faces.count ? &polygons->faces.items[polygons->faces.count - 1] : NULL;
  model.first = last ? last->first + last->count : 0;
  model.count = (int32_t)polygons->corners.count - model.first;
  if (model.count >= 3)
    LIST_PUSH(polygons->faces, model);
  else
    polygons->corners.count = (size_t)model.first;
}

void polygons_clear(Polygons *polygons)
{
  void *const lists[] = {polygons->points.items, polygons->uvs.items, polygons->normals.items, polygons->corners.items,
                         polygons->faces.items};
  for (int i = 0; i < LENGTH(lists); i++) free(lists[i]);
  *polygons = (Polygons){0};
}

Vec3 polygons_span(const Polygons *polygons, const Ring *face)
{
  const Vec3 first = polygons_corner(polygons, face->first);
  Vec3 span = vec(0, 0, 0);
  for (int32_t i = face->first + 2; i < face->first + face->count; i++)
    span = vec_add(span,
                   triangle_span((Triangle){{first, polygons_corner(polygons, i - 1), polygons_corner(polygons, i)}}));
  return span;
}

Bounds polygons_bounds(const Polygons *polygons)
{
  Bounds bounds = BOUNDS_EMPTY;
  for (size_t i = 0; i < polygons->points.count; i++) bounds = bounds_include(bounds, polygons->points.items[i]);
  return bounds;
}

double polygons_mean_side(const Polygons *polygons)
{
  double sum = 0;
  for (const Ring *face = polygons->faces.items; face < polygons->faces.items + polygons->faces.count; face++)
    for (int32_t i = face->first; i < face->first + face->count; i++)
      sum += vec_length(vec_sub(polygons_corner(polygons, ring_next(face, i)), polygons_corner(polygons, i)));
  return sum / (double)polygons->corners.count;
}

static int lowest_first(const void *a, const void *b)
{
  const uint64_t first = *(const uint64_t *)a, second = *(const uint64_t *)b;
  return (first > second) - (first < second);
}

/* Copies the values that one member of the corners names, and makes it name the copies. Returns them. */
static Vec3 *keep_used(Wedge *corners, size_t count, size_t member, const Vec3 *values, size_t *kept)
{
  uint64_t *keys = NEW(uint64_t, count); /* the place, then the corner */
  Vec3 *copies = NEW(Vec3, count);
  size_t used = 0;
  for (size_t i = 0; i < count; i++) {
    const int32_t place = *(int32_t *)((char *)&corners[i] + member);
    if (place >= 0) keys[used++] = (uint64_t)place << 32 | i;
  }
  qsort(keys, used, sizeof *keys, lowest_first);
  *kept = 0;
  for (size_t i = 0; i < used; i++) {
    if (!i || keys[i] >> 32 != keys[i - 1] >> 32) copies[(*kept)++] = values[keys[i] >> 32];
    *(int32_t *)((char *)&corners[(uint32_t)keys[i]] + member) = (int32_t)*kept - 1;
  }
  free(keys);
  return memory_resize(copies, *kept, sizeof *copies);
}

Polygons polygons_extract(const Polygons *polygons, const int32_t *faces, size_t count)
{
  Polygons part = {0};
  for (size_t f = 0; f < count; f++) {
    const Ring *face = &polygons->faces.items[faces[f]];
    for (int32_t i = 0; i < face->count; i++) LIST_PUSH(part.corners, polygons->corners.items[face->first + i]);
    polygons_end_face(&part, *face);
  }
  Wedge *corners = LIST_TRIM(part.corners);
  const size_t length = part.corners.count;
  part.points.items = keep_used(corners, length, offsetof(Wedge, point), polygons->points.items, &part.points.count);
  part.uvs.items = keep_used(corners, length, offsetof(Wedge, uv), polygons->uvs.items, &part.uvs.count);
  part.normals.items =
      keep_used(corners, length, offsetof(Wedge, normal), polygons->normals.items, &part.normals.count);
  return part;
}

Polygons polygons_triangulated(const Polygons *polygons)
{
  Polygons split = {0};
  Surface alone = {0}; /* one face, with a point for each corner */
  Indices ring = {0};
  LIST_COPY(split.points, polygons->points);
  LIST_COPY(split.uvs, polygons->uvs);
  LIST_COPY(split.normals, polygons->normals);
  for (const Ring *face = polygons->faces.items; face < polygons->faces.items + polygons->faces.count; face++) {
    alone.points.count = alone.corners.count = alone.inner.count = ring.count = 0;
    for (int32_t i = 0; i < face->count; i++) {
      LIST_PUSH(alone.points, polygons_corner(polygons, face->first + i));
      LIST_PUSH(ring, i);
    }
    polygon_fill(&alone, ring.items, ring.count);
    for (size_t i = 0; i < alone.corners.count; i++) {
      LIST_PUSH(split.corners, polygons->corners.items[face->first + alone.corners.items[i]]);
      if (i % 3 == 2) polygons_end_face(&split, *face);
    }
  }
  free(ring.items);
  surface_clear(&alone);
  return split;
}

Surface polygons_surface(const Polygons *polygons, Vec3 origin)
{
  Polygons split = polygons_triangulated(polygons);
  Surface surface = {0};
  for (size_t i = 0; i < split.points.count; i++) LIST_PUSH(surface.points, vec_sub(split.points.items[i], origin));
  for (size_t t = 0; t < split.faces.count; t++) {
    const Wedge *corners = split.corners.items + 3 * t;
    surface_add_triangle(&surface, corners[0].point, corners[1].point, corners[2].point, split.faces.items[t].inner);
  }
  polygons_clear(&split);
  return surface;
}

/* The tree keeps floats, so it is built about the first point. */
int32_t *points_merge(const Vec3 *points, size_t count, double tolerance)
{
  Cloud cloud = {0};
  Vec3 *near = NEW(Vec3, count);
  for (size_t i = 0; i < count; i++) {
    near[i] = vec_sub(points[i], points[0]);
    LIST_PUSH(cloud.members, (int32_t)i);
  }
  cloud_index(&cloud, near);
  int32_t *heirs = cloud_merge(&cloud, near, count, NULL, tolerance);
  cloud_clear(&cloud);
  free(near);
  return heirs;
}
