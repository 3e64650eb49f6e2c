#include "geometry/polyhedron.h"

enum { FEW_EDGES = 24 }; /* are sorted sooner by insertion */

void box_sides(Bounds box, Plane sides[6])
{
  for (int side = 0; side < 6; side++) {
    sides[side] = (Plane){.offset = side % 2 ? box.upper.at[side / 2] : -box.lower.at[side / 2]};
    sides[side].normal.at[side / 2] = side % 2 ? 1 : -1;
  }
}

void polyhedron_make_box(Polyhedron *polyhedron, Bounds box, FaceKind kind)
{
  static const int corners[6][4] = {{0, 4, 6, 2}, {1, 3, 7, 5}, {0, 1, 5, 4}, {2, 6, 7, 3}, {0, 2, 3, 1}, {4, 5, 7, 6}};
  Plane sides[6];
  box_sides(box, sides);
  polyhedron_empty(polyhedron);
  polyhedron->convex = true;
  for (int i = 0; i < 8; i++)
    LIST_PUSH(polyhedron->vertices, vec((i & 1 ? box.upper : box.lower).x, (i & 2 ? box.upper : box.lower).y,
                                        (i & 4 ? box.upper : box.lower).z));
  for (int side = 0; side < 6; side++) {
    for (int i = 0; i < 4; i++) LIST_PUSH(polyhedron->edges, (Edge){corners[side][i], corners[side][(i + 1) % 4]});
    polyhedron_end_face(polyhedron, &(Face){.plane = sides[side], .kind = kind});
  }
}

void polyhedron_add_triangle(Polyhedron *polyhedron, const int corners[3], FaceKind kind)
{
  const Vec3 *v = polyhedron->vertices.items, first = v[corners[0]];
  const Vec3 normal = vec_unit_or(triangle_span((Triangle){{first, v[corners[1]], v[corners[2]]}}), vec(0, 0, 0));
  for (int i = 0; i < 3; i++) LIST_PUSH(polyhedron->edges, (Edge){corners[i], corners[(i + 1) % 3]});
  polyhedron_end_face(polyhedron, &(Face){.plane = {normal, vec_dot(normal, first)}, .kind = kind});
}

Polyhedron polyhedron_of(const Surface *closed)
{
  Polyhedron polyhedron = {0};
  LIST_COPY(polyhedron.vertices, closed->points);
  for (size_t t = 0; t < surface_count(closed); t++)
    polyhedron_add_triangle(&polyhedron, closed->corners.items + 3 * t,
                            closed->inner.items[t] ? FACE_INNER : FACE_OUTER);
  return polyhedron;
}

void polyhedron_assign(Polyhedron *polyhedron, const Polyhedron *from)
{
  polyhedron->convex = from->convex;
  LIST_COPY(polyhedron->vertices, from->vertices);
  LIST_COPY(polyhedron->faces, from->faces);
  LIST_COPY(polyhedron->edges, from->edges);
}

Polyhedron polyhedron_copy(const Polyhedron *polyhedron)
{
  Polyhedron copy = {0}; /* most copies are cut next, and would then have to grow */
  LIST_RESERVE(copy.vertices, polyhedron->vertices.count + 16);
  LIST_RESERVE(copy.faces, polyhedron->faces.count + 2);
  LIST_RESERVE(copy.edges, polyhedron->edges.count + 16);
  polyhedron_assign(&copy, polyhedron);
  return copy;
}

void polyhedron_empty(Polyhedron *polyhedron)
{
  polyhedron->vertices.count = polyhedron->faces.count = polyhedron->edges.count = 0;
}

void polyhedron_clear(Polyhedron *polyhedron)
{
  free(polyhedron->vertices.items);
  free(polyhedron->faces.items);
  free(polyhedron->edges.items);
  *polyhedron = (Polyhedron){0};
}

void polyhedron_move(Polyhedron *polyhedron, Pose pose)
{
  for (size_t i = 0; i < polyhedron->vertices.count; i++)
    polyhedron->vertices.items[i] = pose_to_world(pose, polyhedron->vertices.items[i]);
  for (size_t i = 0; i < polyhedron->faces.count; i++)
    polyhedron->faces.items[i].plane = plane_moved(polyhedron->faces.items[i].plane, pose);
}

Bounds polyhedron_bounds(const Polyhedron *polyhedron)
{
  Bounds bounds = BOUNDS_EMPTY;
  for (size_t i = 0; i < polyhedron->vertices.count; i++)
    bounds = bounds_include(bounds, polyhedron->vertices.items[i]);
  return bounds;
}

void polyhedron_span(const Polyhedron *polyhedron, Plane plane, double *least, double *most)
{
  double low = INFINITY, high = -INFINITY;
  for (size_t i = 0; i < polyhedron->vertices.count; i++) {
    const double height = height_above(plane, polyhedron->vertices.items[i]);
    low = lesser(low, height);
    high = greater(high, height);
  }
  *least = low;
  *most = high;
}

/* A fan of signed triangles from any one corner covers a face once, whatever its shape. */
void polyhedron_add_moments(const Polyhedron *polyhedron, Moments *moments)
{
  const Vec3 *v = polyhedron->vertices.items;
  for (size_t f = 0; f < polyhedron->faces.count; f++) {
    const Edge *edges = polyhedron->edges.items + polyhedron->faces.items[f].first;
    for (int i = 1; i < polyhedron->faces.items[f].count; i++)
      if (edges[i].to != edges[0].from)
        moments_add_triangle(moments, v[edges[0].from], v[edges[i].from], v[edges[i].to]);
  }
}

/* Twice its area, along its normal. */
static Vec3 face_span(const Polyhedron *polyhedron, const Face *face)
{
  const Vec3 *v = polyhedron->vertices.items, hub = face_corner(polyhedron, face, 0);
  const Edge *edges = polyhedron->edges.items + face->first;
  Vec3 span = vec(0, 0, 0);
  for (int i = 1; i < face->count; i++)
    span = vec_add(span, triangle_span((Triangle){{hub, v[edges[i].from], v[edges[i].to]}}));
  return span;
}

double polyhedron_volume(const Polyhedron *polyhedron)
{
  double volume = 0;
  for (size_t f = 0; f < polyhedron->faces.count; f++) {
    const Face *face = &polyhedron->faces.items[f];
    volume +=
        vec_dot(face_span(polyhedron, face), vec_sub(face_corner(polyhedron, face, 0), polyhedron->vertices.items[0]));
  }
  return volume / 6;
}

double face_area(const Polyhedron *polyhedron, const Face *face)
{
  return vec_length(face_span(polyhedron, face)) / 2;
}

/* The same for an edge and its opposite, but for the last bit. */
static uint64_t edge_key(const Edge *edge)
{
  const uint64_t from = (uint64_t)edge->from, to = (uint64_t)edge->to;
  return from < to ? from << 32 | to << 1 : to << 32 | from << 1 | 1;
}

static int compare_edges(const void *a, const void *b)
{
  return (edge_key(a) > edge_key(b)) - (edge_key(a) < edge_key(b));
}

size_t edges_cancel(Edge *edges, size_t count)
{
  size_t kept = 0;
  if (count > FEW_EDGES) qsort(edges, count, sizeof *edges, compare_edges);
  for (size_t i = 1; i < count; i++)
    for (size_t j = i; j && edge_key(&edges[j - 1]) > edge_key(&edges[j]); j--) SWAP(Edge, edges[j - 1], edges[j]);
  for (size_t i = 0; i < count; i++) {
    if (kept && edges[kept - 1].from == edges[i].to && edges[kept - 1].to == edges[i].from)
      kept--;
    else if (edges[i].from != edges[i].to)
      edges[kept++] = edges[i];
  }
  return kept;
}
