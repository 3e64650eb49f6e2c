#include "fracture/polyhedron.h"

#include <string.h>

void box_sides(Bounds box, HalfSpace sides[6])
{
  for (int side = 0; side < 6; side++) {
    sides[side] = (HalfSpace){.offset = side % 2 ? box.upper.at[side / 2] : -box.lower.at[side / 2]};
    sides[side].normal.at[side / 2] = side % 2 ? 1 : -1;
  }
}

void polyhedron_make_box(Polyhedron *polyhedron, Bounds box, FaceKind kind)
{
  static const int corners[6][4] = {{0, 4, 6, 2}, {1, 3, 7, 5}, {0, 1, 5, 4}, {2, 6, 7, 3}, {0, 2, 3, 1}, {4, 5, 7, 6}};
  HalfSpace sides[6];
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

void polyhedron_end_face(Polyhedron *polyhedron, const Face *model)
{
  const Face *last = polyhedron->faces.count ? &polyhedron->faces.items[polyhedron->faces.count - 1] : NULL;
  const int first = last ? last->first + last->count : 0;
  const Face face = {model->plane, model->kind, first, (int)polyhedron->edges.count - first};
  if (face.count) LIST_PUSH(polyhedron->faces, face);
}

void polyhedron_add_triangle(Polyhedron *polyhedron, const int corners[3], FaceKind kind)
{
  const Vec3 *v = polyhedron->vertices.items, first = v[corners[0]];
  const Vec3 normal =
      vec_unit_or(vec_cross(vec_sub(v[corners[1]], first), vec_sub(v[corners[2]], first)), vec(0, 0, 1));
  for (int i = 0; i < 3; i++) LIST_PUSH(polyhedron->edges, (Edge){corners[i], corners[(i + 1) % 3]});
  polyhedron_end_face(polyhedron, &(Face){.plane = {normal, vec_dot(normal, first)}, .kind = kind});
}

#define LIST_COPY(to, from)                                                                                            \
  do {                                                                                                                 \
    (to).count = (from).count;                                                                                         \
    LIST_RESERVE(to, (from).count);                                                                                    \
    if ((from).count) memcpy((to).items, (from).items, (from).count * sizeof *(from).items);                           \
  } while (0)

Polyhedron polyhedron_copy(const Polyhedron *polyhedron)
{
  Polyhedron copy = {.convex = polyhedron->convex};
  LIST_COPY(copy.vertices, polyhedron->vertices);
  LIST_COPY(copy.faces, polyhedron->faces);
  LIST_COPY(copy.edges, polyhedron->edges);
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
    polyhedron->faces.items[i].plane = half_space_moved(polyhedron->faces.items[i].plane, pose);
}

Bounds polyhedron_bounds(const Polyhedron *polyhedron)
{
  Bounds bounds = BOUNDS_EMPTY;
  for (size_t i = 0; i < polyhedron->vertices.count; i++)
    bounds = bounds_include(bounds, polyhedron->vertices.items[i]);
  return bounds;
}

void polyhedron_span(const Polyhedron *polyhedron, HalfSpace plane, double *least, double *most)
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

Moments polyhedron_moments(const Polyhedron *polyhedron)
{
  return solid_moments(&(Solid){.items = (Polyhedron *)polyhedron, .count = 1});
}

double face_area(const Polyhedron *polyhedron, const Face *face)
{
  const Vec3 *v = polyhedron->vertices.items, hub = face_corner(polyhedron, face, 0);
  const Edge *edges = polyhedron->edges.items + face->first;
  double twice = 0;
  for (int i = 1; i < face->count; i++)
    twice += vec_dot(face->plane.normal, vec_cross(vec_sub(v[edges[i].from], hub), vec_sub(v[edges[i].to], hub)));
  return twice / 2;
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
  if (count) qsort(edges, count, sizeof *edges, compare_edges);
  for (size_t i = 0; i < count; i++) {
    if (kept && edges[kept - 1].from == edges[i].to && edges[kept - 1].to == edges[i].from)
      kept--;
    else if (edges[i].from != edges[i].to)
      edges[kept++] = edges[i];
  }
  return kept;
}

Bounds solid_bounds(const Solid *solid)
{
  Bounds bounds = BOUNDS_EMPTY;
  for (size_t i = 0; i < solid->count; i++) bounds = bounds_join(bounds, polyhedron_bounds(&solid->items[i]));
  return bounds;
}

/* A fan of signed triangles from any one corner covers a face once, whatever its shape. */
Moments solid_moments(const Solid *solid)
{
  Moments moments = {.apex = solid->count ? solid->items[0].vertices.items[0] : vec(0, 0, 0)};
  for (const Polyhedron *part = solid->items; part != solid->items + solid->count; part++)
    for (size_t f = 0; f < part->faces.count; f++) {
      const Edge *edges = part->edges.items + part->faces.items[f].first;
      const Vec3 *v = part->vertices.items;
      for (int i = 1; i < part->faces.items[f].count; i++)
        if (edges[i].to != edges[0].from)
          moments_add_triangle(&moments, v[edges[0].from], v[edges[i].from], v[edges[i].to]);
    }
  return moments;
}

void solid_truncate(Solid *solid, size_t count)
{
  while (solid->count > count) polyhedron_clear(&solid->items[--solid->count]);
}

void solid_clear(Solid *solid)
{
  solid_truncate(solid, 0);
  free(solid->items);
  *solid = (Solid){0};
}

void solids_clear(Solids *solids)
{
  for (size_t i = 0; i < solids->count; i++) solid_clear(&solids->items[i]);
  free(solids->items);
  *solids = (Solids){0};
}
