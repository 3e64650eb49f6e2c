/* A face's outline leaves and enters the kept side in turn along the line of the cut. Joining each exit to its entry
 * closes the face, and the same joins, reversed, outline the new face in the plane. */
#include "geometry/wireframe.h"

Wireframe wireframe_of(const Surface *closed)
{
  Wireframe wireframe = {0};
  for (size_t i = 0; i < closed->points.count; i++) LIST_PUSH(wireframe.points, closed->points.items[i]);
  for (size_t t = 0; t < surface_count(closed); t++) {
    const Triangle triangle = surface_triangle(closed, t);
    const Vec3 normal = vec_unit_or(triangle_span(triangle), vec(0, 0, 0));
    const int32_t *corners = closed->corners.items + 3 * t;
    for (int i = 0; i < 3; i++) LIST_PUSH(wireframe.edges, (WireEdge){corners[i], corners[(i + 1) % 3]});
    LIST_PUSH(wireframe.faces, (WireFace){{normal, vec_dot(normal, triangle.at[0])}, 3 * t, 3 * t + 3});
  }
  return wireframe;
}

typedef LIST(int32_t) Crossings;

typedef struct {
  const Wireframe *whole;
  Wireframe *kept;
  Plane plane;
  double *heights; /* of the whole's points; 0 on the plane */
  int32_t *places; /* of those behind the plane, among the kept */
  Crossings exits, entries;
  LIST(WireEdge) lid;
} Clipping;

/* Adds the point at which an edge meets the plane, and keeps the list in order along `line`. */
static int32_t cross(Clipping *c, int32_t behind, int32_t ahead, Vec3 line, Crossings *crossings)
{
  const Vec3 *old = c->whole->points.items;
  const double depth = c->heights[behind], height = c->heights[ahead];
  const Vec3 point = height == 0 ? old[ahead] : vec_between(old[behind], old[ahead], depth / (depth - height));
  const int32_t index = (int32_t)c->kept->points.count;
  LIST_PUSH(c->kept->points, point);
  LIST_PUSH(*crossings, index);
  int32_t *items = crossings->items;
  for (size_t i = crossings->count - 1; i && vec_dot(vec_sub(c->kept->points.items[items[i - 1]], point), line) > 0;
       i--)
    SWAP(int32_t, items[i], items[i - 1]);
  return index;
}

static void clip_face(Clipping *c, const WireFace *face)
{
  Wireframe *kept = c->kept;
  const size_t first = kept->edges.count;
  const Vec3 line = vec_cross(face->plane.normal, c->plane.normal);
  c->exits.count = c->entries.count = 0;
  for (size_t e = face->first; e < face->end; e++) {
    const WireEdge edge = c->whole->edges.items[e];
    const bool keeps_from = c->heights[edge.from] < 0, keeps_to = c->heights[edge.to] < 0;
    if (!keeps_from && !keeps_to) continue;
    const int32_t from = keeps_from ? c->places[edge.from] : cross(c, edge.to, edge.from, line, &c->entries);
    const int32_t to = keeps_to ? c->places[edge.to] : cross(c, edge.from, edge.to, line, &c->exits);
    LIST_PUSH(kept->edges, (WireEdge){from, to});
  }
  for (size_t i = 0; i < c->exits.count && i < c->entries.count; i++) {
    LIST_PUSH(kept->edges, (WireEdge){c->exits.items[i], c->entries.items[i]});
    LIST_PUSH(c->lid, (WireEdge){c->entries.items[i], c->exits.items[i]});
  }
  if (kept->edges.count > first) LIST_PUSH(kept->faces, (WireFace){face->plane, first, kept->edges.count});
}

void wireframe_clip(const Wireframe *whole, Plane plane, double tolerance, Wireframe *kept)
{
  const size_t count = whole->points.count;
  Clipping c = {whole, kept, plane, .heights = NEW(double, count), .places = NEW(int32_t, count)};
  kept->points.count = kept->edges.count = kept->faces.count = 0;
  for (size_t i = 0; i < count; i++) {
    const double height = vec_dot(plane.normal, whole->points.items[i]) - plane.offset;
    c.heights[i] = fabs(height) > tolerance ? height : 0;
    c.places[i] = (int32_t)kept->points.count;
    if (c.heights[i] < 0) LIST_PUSH(kept->points, whole->points.items[i]);
  }
  for (size_t f = 0; f < whole->faces.count; f++) clip_face(&c, &whole->faces.items[f]);
  const size_t first = kept->edges.count;
  for (size_t e = 0; e < c.lid.count; e++) LIST_PUSH(kept->edges, c.lid.items[e]);
  if (c.lid.count) LIST_PUSH(kept->faces, (WireFace){plane, first, kept->edges.count});
  free(c.heights);
  free(c.places);
  free(c.exits.items);
  free(c.entries.items);
  free(c.lid.items);
}

void wireframe_clear(Wireframe *wireframe)
{
  free(wireframe->points.items);
  free(wireframe->edges.items);
  free(wireframe->faces.items);
  *wireframe = (Wireframe){0};
}

static Vec3 first_point(const Wireframe *wireframe, const WireFace *face)
{
  return wireframe->points.items[wireframe->edges.items[face->first].from];
}

static Vec3 face_span(const Wireframe *wireframe, const WireFace *face)
{
  const Vec3 *points = wireframe->points.items, hub = first_point(wireframe, face);
  Vec3 span = vec(0, 0, 0);
  for (size_t e = face->first + 1; e < face->end; e++) {
    const WireEdge edge = wireframe->edges.items[e];
    span = vec_add(span, triangle_span((Triangle){{hub, points[edge.from], points[edge.to]}}));
  }
  return span;
}

double wireframe_face_area(const Wireframe *wireframe, const WireFace *face)
{
  return vec_length(face_span(wireframe, face)) / 2;
}

double wireframe_volume(const Wireframe *wireframe)
{
  double volume = 0;
  for (size_t f = 0; f < wireframe->faces.count; f++) {
    const WireFace *face = &wireframe->faces.items[f];
    volume += vec_dot(face_span(wireframe, face), vec_sub(first_point(wireframe, face), wireframe->points.items[0]));
  }
  return volume / 6;
}
