/* Each vertex is put below, on or above the plane once, and all else follows from those signs. A face keeps its edges
 * below the plane, and is closed by joining the places where its outline leaves to those where it returns, in order
 * along the cut. The cap is whatever edges are then left without an opposite. Round-off can swap two places that
 * coincide, but any pairing closes the face, so the result is always a closed surface. */
#include "geometry/knife.h"

typedef struct {
  size_t below, on, above;
} Census;

static Census mark_vertices(Knife *knife, const Polyhedron *polyhedron, Plane plane)
{
  const size_t count = polyhedron->vertices.count;
  Census census = {0};
  LIST_RESERVE(knife->marks, count);
  for (size_t i = 0; i < count; i++) {
    const double height = height_above(plane, polyhedron->vertices.items[i]);
    const bool below = -height > knife->tolerance, above = height > knife->tolerance;
    knife->marks.items[i] = (KnifeMark){below || above ? height : 0, -1, -1};
    census.below += below;
    census.above += above;
  }
  census.on = count - census.below - census.above;
  return census;
}

/* The vertex at which an edge crosses the plane. Both of its faces get the same one. There must be room for it. */
static inline int crossing(Knife *knife, Polyhedron *polyhedron, Edge edge)
{
  KnifeMark *marks = knife->marks.items;
  Vec3 *vertices = polyhedron->vertices.items;
  const bool rises = marks[edge.from].height < 0;
  const int low = rises ? edge.from : edge.to, high = rises ? edge.to : edge.from;
  for (int known = marks[low].link; known >= 0; known = marks[known].link)
    if (marks[known].far_end == high) return known;
  const int made = (int)polyhedron->vertices.count++;
  vertices[made] =
      vec_between(vertices[low], vertices[high], marks[low].height / (marks[low].height - marks[high].height));
  marks[made] = (KnifeMark){0, marks[low].link, high};
  return marks[low].link = made;
}

static void sort_stops(KnifeStop *stops, int count, const Polyhedron *polyhedron, Vec3 along)
{
  for (int i = 0; i < count; i++) {
    const KnifeStop stop = {vec_dot(along, polyhedron->vertices.items[stops[i].vertex]), stops[i].vertex};
    int place = i;
    for (; place > 0; place--) {
      const KnifeStop before = stops[place - 1];
      if (before.along < stop.along || (before.along == stop.along && before.vertex <= stop.vertex)) break;
      stops[place] = before;
    }
    stops[place] = stop;
  }
}

/* Along the cut, with the kept part of the face on the left. */
static Vec3 cut_direction(const Face *face, Vec3 normal, double sign)
{
  return vec_scale(sign, vec_cross(face->plane.normal, normal));
}

/* Makes room for all that a cut can add, so that the loops need not ask. Any face may be split, and any edge; each half
 * of an edge may need one more to close its face. */
static void make_room(Knife *knife, Polyhedron *polyhedron)
{
  LIST_RESERVE(knife->stops, 2 * polyhedron->edges.count);
  LIST_RESERVE(knife->spare.edges, 4 * polyhedron->edges.count);
  LIST_RESERVE(knife->spare.faces, 2 * polyhedron->faces.count + 1);
}

static inline void end_face(Polyhedron *spare, const Face *model, const Edge *end)
{
  const int first = (int)spare->edges.count, count = (int)(end - spare->edges.items) - first;
  spare->faces.items[spare->faces.count] = (Face){model->plane, model->kind, first, count, model->source};
  spare->faces.count += count > 0;
  spare->edges.count += (size_t)count;
}

/* Adds the face's part below the plane to the spare; with a `sign` of -1, its part above. */
static void keep_side(Knife *knife, Polyhedron *polyhedron, const Face *face, Vec3 normal, double sign)
{
  LIST_RESERVE(polyhedron->vertices, polyhedron->vertices.count + (size_t)face->count);
  const KnifeMark *marks = LIST_RESERVE(knife->marks, polyhedron->vertices.count + (size_t)face->count);
  const Edge *edges = polyhedron->edges.items + face->first;
  Edge *out = knife->spare.edges.items + knife->spare.edges.count;
  KnifeStop *leaves = knife->stops.items, *returns = leaves + face->count;
  int leave_count = 0, return_count = 0;
  for (int i = 0, count = face->count; i < count; i++) {
    Edge edge = edges[i];
    const double from = sign * marks[edge.from].height, to = sign * marks[edge.to].height;
    if (lesser(from, to) >= 0) {
      if (from != 0 || to != 0) continue;
      const Vec3 way = vec_sub(polyhedron->vertices.items[edge.to], polyhedron->vertices.items[edge.from]);
      if (!polyhedron->convex && vec_dot(way, cut_direction(face, normal, sign)) <= 0)
        continue; /* its area is beyond */
    }
    if (greater(from, to) > 0) *(from > 0 ? &edge.from : &edge.to) = crossing(knife, polyhedron, edge);
    returns[return_count].vertex = edge.from;
    leaves[leave_count].vertex = edge.to;
    return_count += from >= 0;
    leave_count += to >= 0;
    *out++ = edge;
  }
  if (leave_count > 1 || return_count > 1) {
    sort_stops(leaves, leave_count, polyhedron, cut_direction(face, normal, sign));
    sort_stops(returns, return_count, polyhedron, cut_direction(face, normal, sign));
  }
  for (int i = 0; i < leave_count && i < return_count; i++)
    if (leaves[i].vertex != returns[i].vertex) *out++ = (Edge){leaves[i].vertex, returns[i].vertex};
  end_face(&knife->spare, face, out);
}

static inline void keep_whole(Knife *knife, const Polyhedron *polyhedron, const Face *face)
{
  Edge *out = knife->spare.edges.items + knife->spare.edges.count;
  memcpy(out, polyhedron->edges.items + face->first, (size_t)face->count * sizeof *out);
  end_face(&knife->spare, face, out + face->count);
}

static void face_heights(const Knife *knife, const Polyhedron *polyhedron, const Face *face, double *least,
                         double *most)
{
  *least = INFINITY;
  *most = -INFINITY;
  for (int i = 0; i < face->count; i++) {
    const double height = knife->marks.items[polyhedron->edges.items[face->first + i].from].height;
    *least = lesser(*least, height);
    *most = greater(*most, height);
  }
}

/* Whether a face in the plane has the kept side behind it. A sliver's normal cannot tell, and the cap can do
 * its job. */
static bool covers(const Knife *knife, const Polyhedron *polyhedron, const Face *face, Plane plane)
{
  Bounds bounds = BOUNDS_EMPTY;
  for (int i = 0; i < face->count; i++) bounds = bounds_include(bounds, face_corner(polyhedron, face, i));
  return vec_dot(face->plane.normal, plane.normal) * face_area(polyhedron, face) >
         knife->tolerance * bounds_diagonal(bounds);
}

/* Copies them, since the spare has far more room than the polyhedron needs. */
static void take_faces_from_spare(Knife *knife, Polyhedron *polyhedron)
{
  LIST_COPY(polyhedron->faces, knife->spare.faces);
  LIST_COPY(polyhedron->edges, knife->spare.edges);
  polyhedron_empty(&knife->spare);
}

static bool expose_seams(const Knife *knife, Polyhedron *polyhedron, FaceKind kind)
{
  bool exposed = false;
  for (size_t f = 0; f < polyhedron->faces.count && kind != FACE_SEAM; f++) {
    Face *face = &polyhedron->faces.items[f];
    double least, most;
    if (face->kind != FACE_SEAM) continue;
    face_heights(knife, polyhedron, face, &least, &most);
    if (least != 0 || most != 0) continue;
    face->kind = kind;
    exposed = true;
  }
  return exposed;
}

static void add_cap(Knife *knife, const Face *cap, bool may_cancel)
{
  Polyhedron *spare = &knife->spare;
  const size_t first = spare->edges.count;
  for (size_t i = 0; i < first; i++) {
    const Edge edge = spare->edges.items[i];
    if (knife->marks.items[edge.from].height == 0 && knife->marks.items[edge.to].height == 0)
      LIST_PUSH(spare->edges, (Edge){edge.to, edge.from});
  }
  if (may_cancel) spare->edges.count = first + edges_cancel(spare->edges.items + first, spare->edges.count - first);
  polyhedron_end_face(spare, cap);
}

Kept knife_clip(Knife *knife, Polyhedron *polyhedron, Plane plane, FaceKind kind)
{
  const Census census = mark_vertices(knife, polyhedron, plane);
  if (!census.below) return polyhedron_empty(polyhedron), KEPT_NONE;
  const bool exposed = census.on > 2 && expose_seams(knife, polyhedron, kind);
  if (!census.above) return exposed ? KEPT_SOME : KEPT_ALL;

  make_room(knife, polyhedron);
  for (size_t f = 0; f < polyhedron->faces.count; f++) {
    const Face *face = &polyhedron->faces.items[f];
    double least, most;
    face_heights(knife, polyhedron, face, &least, &most);
    if (most < 0 || (least == 0 && most == 0 && covers(knife, polyhedron, face, plane)))
      keep_whole(knife, polyhedron, face);
    else if (least < 0)
      keep_side(knife, polyhedron, face, plane.normal, 1);
  }
  add_cap(knife, &(Face){.plane = plane, .kind = kind}, census.on > 0);
  take_faces_from_spare(knife, polyhedron);
  knife_compact(knife, polyhedron);
  return KEPT_SOME;
}

Kept knife_clip_all(Knife *knife, Polyhedron *polyhedron, const Plane *planes, size_t count, FaceKind kind)
{
  Kept kept = KEPT_ALL;
  for (size_t i = 0; i < count && kept != KEPT_NONE; i++) {
    const Kept now = knife_clip(knife, polyhedron, planes[i], kind);
    if (now != KEPT_ALL) kept = now;
  }
  return kept;
}

void knife_score(Knife *knife, Polyhedron *polyhedron, Plane plane)
{
  const Census census = mark_vertices(knife, polyhedron, plane);
  if (!census.below || !census.above) return;
  make_room(knife, polyhedron);
  for (size_t f = 0; f < polyhedron->faces.count; f++) {
    const Face *face = &polyhedron->faces.items[f];
    double least, most;
    face_heights(knife, polyhedron, face, &least, &most);
    if (least < 0 && most > 0) {
      keep_side(knife, polyhedron, face, plane.normal, 1);
      keep_side(knife, polyhedron, face, plane.normal, -1);
    } else {
      keep_whole(knife, polyhedron, face);
    }
  }
  take_faces_from_spare(knife, polyhedron);
}

void knife_compact(Knife *knife, Polyhedron *polyhedron)
{
  LIST_RESERVE(knife->marks, polyhedron->vertices.count);
  KnifeMark *marks = knife->marks.items;
  Edge *edges = polyhedron->edges.items;
  int kept = 0;
  for (size_t i = 0; i < polyhedron->vertices.count; i++) marks[i].link = -1;
  for (size_t i = 0; i < polyhedron->edges.count; i++) marks[edges[i].from].link = marks[edges[i].to].link = 0;
  for (size_t i = 0; i < polyhedron->vertices.count; i++)
    if (marks[i].link == 0) polyhedron->vertices.items[marks[i].link = kept++] = polyhedron->vertices.items[i];
  for (size_t i = 0; i < polyhedron->edges.count; i++)
    edges[i] = (Edge){marks[edges[i].from].link, marks[edges[i].to].link};
  polyhedron->vertices.count = (size_t)kept;
}

void knife_clear(Knife *knife)
{
  free(knife->marks.items);
  free(knife->stops.items);
  polyhedron_clear(&knife->spare);
}
