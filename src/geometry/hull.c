/* Convex hulls by Qhull (Barber, Dobkin and Huhdanpaa, ACM TOMS 22 (1996) 469-483). */
#include "geometry/hull.h"

#include <libqhull_r/qhull_ra.h>
#include <stdio.h>
#include <string.h>

/* Relative to the hull's size. Faces this close to one plane are merged, so that a body whose corners were typed with
 * six digits still rests on a whole face. */
#define MERGE_OPTIONS "qhull Pp C-1e-6"
#define FLAT 1e-5

/* Whether the points fill that many dimensions: Gram-Schmidt, always taking the point that sticks out most. */
static bool spans(const Vec3 *points, int count, int dimensions)
{
  Vec3 *rest = NEW(Vec3, count);
  for (int i = 0; i < count; i++) rest[i] = vec_sub(points[i], points[0]);
  double size = 0;
  int found = 0;
  for (; found < dimensions; found++) {
    Vec3 longest = vec(0, 0, 0);
    for (int i = 0; i < count; i++)
      if (vec_square(rest[i]) > vec_square(longest)) longest = rest[i];
    size = greater(size, vec_length(longest));
    if (!(vec_length(longest) > FLAT * size)) break;
    const Vec3 axis = vec_scale(1 / vec_length(longest), longest);
    for (int i = 0; i < count; i++) rest[i] = vec_add_scaled(rest[i], -vec_dot(rest[i], axis), axis);
  }
  free(rest);
  return found == dimensions;
}

static void wind_outward(Hull *hull, HullFace face)
{
  int *corners = hull->corners.items + face.first;
  const Vec3 *v = hull->vertices.items, apex = v[corners[0]];
  Vec3 area = vec(0, 0, 0);
  for (int i = 2; i < face.count; i++)
    area = vec_add(area, vec_cross(vec_sub(v[corners[i - 1]], apex), vec_sub(v[corners[i]], apex)));
  if (vec_dot(area, face.normal) >= 0) return;
  for (int i = 0; i < face.count / 2; i++) SWAP(int, corners[i], corners[face.count - 1 - i]);
}

static void copy_faces(qhT *qh, const Vec3 *points, int count, Hull *hull)
{
  int *place = NEW(int, count);
  for (vertexT *vertex = qh->vertex_list; vertex && vertex->next; vertex = vertex->next) {
    const int point = qh_pointid(qh, vertex->point);
    place[point] = (int)hull->vertices.count;
    LIST_PUSH(hull->vertices, points[point]);
  }
  for (facetT *facet = qh->facet_list; facet && facet->next; facet = facet->next) {
    setT *ring = qh_facet3vertex(qh, facet);
    HullFace face = {.normal = vec(facet->normal[0], facet->normal[1], facet->normal[2]),
                     .first = (int)hull->corners.count,
                     .count = qh_setsize(qh, ring)};
    for (int i = 0; i < face.count; i++)
      LIST_PUSH(hull->corners, place[qh_pointid(qh, SETelemt_(ring, i, vertexT)->point)]);
    qh_settempfree(qh, &ring);
    face.offset = vec_dot(face.normal, hull_support(hull, face.normal));
    wind_outward(hull, face);
    LIST_PUSH(hull->faces, face);
  }
  free(place);
}

/* Qhull sees the points moved and scaled to unit size, so its tolerances are relative. A prism keeps its depth. */
static bool run_qhull(const Vec3 *points, int count, int dimensions, double slack, Hull *hull)
{
  double size = 0;
  for (int i = 0; i < count; i++)
    for (int axis = 0; axis < dimensions; axis++) size = greater(size, fabs(points[i].at[axis] - points[0].at[axis]));
  coordT *scaled = NEW(coordT, 3 * (size_t)count);
  for (int i = 0; i < count; i++)
    for (int axis = 0; axis < 3; axis++)
      scaled[3 * i + axis] = (points[i].at[axis] - points[0].at[axis]) / (axis < dimensions ? size : 1);

  char options[64] = MERGE_OPTIONS, *complaints = NULL;
  if (slack > 1e-5 * size) (void)snprintf(options, sizeof options, MERGE_OPTIONS " W%.2e", slack / size);
  size_t length = 0;
  FILE *quiet = open_memstream(&complaints, &length);
  qhT *qh = NEW(qhT, 1);
  qh_zero(qh, quiet);
  const bool built = !qh_new_qhull(qh, 3, count, scaled, False, options, NULL, quiet);
  if (built) copy_faces(qh, points, count, hull);
  int blocks_left, bytes_left;
  qh_freeqhull(qh, !qh_ALL);
  qh_memfreeshort(qh, &blocks_left, &bytes_left);
  if (quiet) (void)fclose(quiet);
  free(complaints);
  free(qh);
  free(scaled);
  return built;
}

bool hull_build(const Vec3 *points, int count, int dimensions, Hull *hull)
{
  *hull = (Hull){0};
  if (count <= dimensions || !spans(points, count, dimensions)) return false;
  if (dimensions == 3) return run_qhull(points, count, 3, 0, hull);
  Vec3 *prism = NEW(Vec3, 2 * (size_t)count);
  for (int i = 0; i < 2 * count; i++) prism[i] = vec(points[i / 2].x, points[i / 2].y, i % 2 - 0.5);
  const bool built = run_qhull(prism, 2 * count, 2, 0, hull);
  free(prism);
  return built;
}

bool hull_build_within(const Vec3 *points, int count, double slack, Hull *hull)
{
  *hull = (Hull){0};
  return count > 3 && spans(points, count, 3) && run_qhull(points, count, 3, slack, hull);
}

static void *copy_of(const void *items, size_t count, size_t size)
{
  return memcpy(memory_resize(NULL, count, size), items, count * size);
}

Hull hull_copy(const Hull *hull)
{
  const size_t vertices = hull->vertices.count, faces = hull->faces.count, corners = hull->corners.count;
  return (Hull){{copy_of(hull->vertices.items, vertices, sizeof(Vec3)), vertices, vertices},
                {copy_of(hull->faces.items, faces, sizeof(HullFace)), faces, faces},
                {copy_of(hull->corners.items, corners, sizeof(int)), corners, corners}};
}

Hull hull_scaled(const Hull *hull, Vec3 scale)
{
  Hull scaled = hull_copy(hull);
  const Vec3 inverse = vec(1 / scale.x, 1 / scale.y, 1 / scale.z);
  for (size_t i = 0; i < scaled.vertices.count; i++)
    scaled.vertices.items[i] = vec_times(scale, hull->vertices.items[i]);
  for (size_t f = 0; f < scaled.faces.count; f++) {
    HullFace *face = &scaled.faces.items[f];
    const Vec3 across = vec_times(inverse, face->normal);
    face->normal = vec_scale(1 / vec_length(across), across);
    face->offset /= vec_length(across);
    wind_outward(&scaled, *face);
  }
  return scaled;
}

void hull_clear(Hull *hull)
{
  free(hull->vertices.items);
  free(hull->faces.items);
  free(hull->corners.items);
  *hull = (Hull){0};
}

Hull hull_of_box(Vec3 half, BoxStore *store)
{
  static const int corners[] = {0, 4, 6, 2, 1, 3, 7, 5, 0, 1, 5, 4, 2, 6, 7, 3, 0, 2, 3, 1, 4, 5, 7, 6};
  memcpy(store->corners, corners, sizeof corners);
  for (int i = 0; i < 8; i++) store->vertices[i] = vec_times(half, vec(i & 1 ? 1 : -1, i & 2 ? 1 : -1, i & 4 ? 1 : -1));
  for (int f = 0; f < 6; f++) {
    store->faces[f] = (HullFace){.offset = half.at[f / 2], .first = 4 * f, .count = 4};
    store->faces[f].normal.at[f / 2] = f % 2 ? 1 : -1;
  }
  return (Hull){{store->vertices, 8, 8}, {store->faces, 6, 6}, {store->corners, 24, 24}};
}

int hull_tip(const Hull *hull, Vec3 direction)
{
  int best = 0;
  double furthest = -INFINITY;
  for (int i = 0; i < (int)hull->vertices.count; i++) {
    const double along = vec_dot(hull->vertices.items[i], direction);
    best = along > furthest ? i : best; /* no branch: it could not be predicted */
    furthest = greater(along, furthest);
  }
  return best;
}

void hull_add_moments(const Hull *hull, Moments *moments)
{
  const Vec3 *v = hull->vertices.items;
  for (size_t f = 0; f < hull->faces.count; f++) {
    const int *corners = hull->corners.items + hull->faces.items[f].first;
    for (int i = 2; i < hull->faces.items[f].count; i++)
      moments_add_triangle(moments, v[corners[0]], v[corners[i - 1]], v[corners[i]]);
  }
}

double hull_volume(const Hull *hull)
{
  Moments moments = {.apex = hull->vertices.items[0]};
  hull_add_moments(hull, &moments);
  return moments.volume;
}
