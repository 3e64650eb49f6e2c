#include "geometry/polygon.h"

#include <string.h>

/* Faces whose normals differ by less are taken as parallel. */
#define ROUND_OFF 1e-12

static bool same_plane(const Face *a, const Face *b, double tolerance)
{
  return a->kind == b->kind && vec_square(vec_sub(a->plane.normal, b->plane.normal)) < ROUND_OFF * ROUND_OFF &&
         fabs(a->plane.offset - b->plane.offset) < tolerance;
}

void polyhedron_join_faces(Polyhedron *polyhedron, double tolerance)
{
  const size_t count = polyhedron->faces.count;
  const Face *faces = polyhedron->faces.items;
  Edge *edges = polyhedron->edges.items;
  polyhedron->faces.count = polyhedron->edges.count = 0;
  for (size_t first = 0, next; first < count; first = next) {
    const Face model = faces[first];
    size_t length = (size_t)model.count;
    for (next = first + 1; next < count && same_plane(&model, &faces[next], tolerance); next++)
      length += (size_t)faces[next].count;
    if (next > first + 1) length = edges_cancel(edges + model.first, length);
    memmove(edges + polyhedron->edges.count, edges + model.first, length * sizeof *edges);
    polyhedron->edges.count += length;
    polyhedron_end_face(polyhedron, &model);
  }
}

void polygon_from_face(Polygon *polygon, const Polyhedron *polyhedron, const Face *face)
{
  polygon->count = 0;
  for (int i = 0; i < face->count; i++) LIST_PUSH(*polygon, face_corner(polyhedron, face, i));
}

void polygon_from_triangle(Polygon *polygon, Triangle triangle)
{
  polygon->count = 0;
  for (int i = 0; i < 3; i++) LIST_PUSH(*polygon, triangle.at[i]);
}

/* Sutherland and Hodgman's method. The result is written after the old corners, and then moved down. */
void polygon_clip(Polygon *polygon, Plane plane)
{
  const size_t count = polygon->count;
  for (size_t i = 0; i < count; i++) {
    const Vec3 a = polygon->items[i], b = polygon->items[i + 1 < count ? i + 1 : 0];
    const double from = height_above(plane, a), to = height_above(plane, b);
    if (from <= 0) LIST_PUSH(*polygon, a);
    if ((from < 0 && to > 0) || (from > 0 && to < 0)) LIST_PUSH(*polygon, vec_between(a, b, from / (from - to)));
  }
  polygon->count -= count;
  if (count) memmove(polygon->items, polygon->items + count, polygon->count * sizeof(Vec3));
}

void polygon_clip_over(Polygon *polygon, const Polygon *other, Vec3 normal, double tolerance)
{
  int sides = 0;
  for (size_t i = 0; i < other->count && polygon->count; i++) {
    const Vec3 start = other->items[i], way = vec_sub(other->items[i + 1 < other->count ? i + 1 : 0], start);
    if (vec_square(way) <= tolerance * tolerance) continue; /* its direction is noise */
    const Vec3 outward = vec_cross(way, normal);
    polygon_clip(polygon, (Plane){outward, vec_dot(outward, start)});
    sides++;
  }
  if (sides < 3) polygon->count = 0;
}

Vec3 polygon_twice_area(const Polygon *polygon)
{
  const Vec3 *corners = polygon->items;
  Vec3 span = vec(0, 0, 0);
  for (size_t i = 2; i < polygon->count; i++)
    span = vec_add(span, vec_cross(vec_sub(corners[i - 1], corners[0]), vec_sub(corners[i], corners[0])));
  return span;
}

static Vec3 blade_span(const Surface *surface, const int32_t *ring, size_t last)
{
  const Vec3 *points = surface->points.items;
  return triangle_span((Triangle){{points[ring[0]], points[ring[last - 1]], points[ring[last]]}});
}

Vec3 polygon_span(const Surface *surface, const int32_t *ring, size_t count)
{
  Vec3 span = vec(0, 0, 0);
  for (size_t i = 2; i < count; i++) span = vec_add(span, blade_span(surface, ring, i));
  return span;
}

/* A polyhedron of one face, with a vertex for each corner. Where a slit leads to a hole, a point comes twice; the first
 * then stands for both. */
static Polyhedron face_of_ring(const Surface *surface, const int32_t *ring, size_t count, Vec3 normal)
{
  Polyhedron face = {0};
  int previous = 0;
  for (size_t i = 0; i < count; i++) LIST_PUSH(face.vertices, surface->points.items[ring[i]]);
  for (size_t i = 1; i <= count; i++) {
    int first = 0;
    while (!vec_equal(face.vertices.items[first], face.vertices.items[i % count])) first++;
    LIST_PUSH(face.edges, (Edge){previous, first});
    previous = first;
  }
  face.edges.count = edges_cancel(face.edges.items, count);
  polyhedron_end_face(&face, &(Face){.plane.normal = normal});
  return face;
}

void polygon_fill(Surface *surface, const int32_t *ring, size_t count)
{
  const Vec3 span = count > 3 ? polygon_span(surface, ring, count) : vec(0, 0, 0);
  bool fan_covers = true;
  for (size_t i = 2; i < count && vec_length(span) > 0; i++)
    fan_covers &= vec_dot(blade_span(surface, ring, i), span) > 0;
  if (fan_covers) {
    for (size_t i = 2; i < count; i++) surface_add_triangle(surface, ring[0], ring[i - 1], ring[i], false);
    return;
  }
  Polyhedron face = face_of_ring(surface, ring, count, vec_scale(1 / vec_length(span), span));
  polyhedron_make_triangles(&face, ROUND_OFF * sqrt(vec_length(span)));
  for (size_t i = 0; i < face.edges.count; i += 3) {
    const Edge *sides = face.edges.items + i;
    surface_add_triangle(surface, ring[sides[0].from], ring[sides[1].from], ring[sides[2].from], false);
  }
  polyhedron_clear(&face);
}
