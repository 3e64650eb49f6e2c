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
  knife->marks.count = count;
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

/* The vertex at which an edge crosses the plane. Both of its faces get the same one. */
static int crossing(Knife *knife, Polyhedron *polyhedron, Edge edge)
{
  const bool rises = knife->marks.items[edge.from].height < 0;
  const int low = rises ? edge.from : edge.to, high = rises ? edge.to : edge.from;
  const KnifeMark a = knife->marks.items[low], b = knife->marks.items[high];
  for (int known = a.link; known >= 0; known = knife->marks.items[known].link)
    if (knife->marks.items[known].far_end == high) return known;
  const Vec3 point =
      vec_between(polyhedron->vertices.items[low], polyhedron->vertices.items[high], a.height / (a.height - b.height));
  LIST_PUSH(polyhedron->vertices, point);
  LIST_PUSH(knife->marks, (KnifeMark){0, a.link, high});
  return knife->marks.items[low].link = (int)polyhedron->vertices.count - 1;
}

/* Keeps the list in order. Few faces have more than one stop. */
static void add_stop(Knife *knife, int list, const Polyhedron *polyhedron, int vertex, Vec3 along)
{
  const KnifeStop stop = {vec_dot(along, polyhedron->vertices.items[vertex]), vertex};
  LIST_PUSH(knife->stops[list], stop);
  KnifeStop *stops = knife->stops[list].items;
  for (size_t i = knife->stops[list].count - 1; i > 0; i--) {
    if (stops[i - 1].along < stop.along || (stops[i - 1].along == stop.along && stops[i - 1].vertex <= vertex)) break;
    SWAP(KnifeStop, stops[i - 1], stops[i]);
  }
}

/* Adds the face's part below the plane to the spare; with a `sign` of -1, its part above. */
static void keep_side(Knife *knife, Polyhedron *polyhedron, const Face *face, Vec3 normal, double sign)
{
  enum { LEAVES, RETURNS };
  const Vec3 along = vec_scale(sign, vec_cross(face->plane.normal, normal));
  knife->stops[LEAVES].count = knife->stops[RETURNS].count = 0;
  for (int i = 0; i < face->count; i++) {
    Edge edge = polyhedron->edges.items[face->first + i];
    const double from = sign * knife->marks.items[edge.from].height, to = sign * knife->marks.items[edge.to].height;
    if (from == 0 && to == 0) {
      const Vec3 way = vec_sub(polyhedron->vertices.items[edge.to], polyhedron->vertices.items[edge.from]);
      if (!polyhedron->convex && vec_dot(way, along) <= 0) continue; /* it bounds an area on the other side */
    } else if (from >= 0 && to >= 0) {
      continue;
    }
    if (from > 0) edge.from = crossing(knife, polyhedron, edge);
    if (to > 0) edge.to = crossing(knife, polyhedron, edge);
    if (from >= 0) add_stop(knife, RETURNS, polyhedron, edge.from, along);
    if (to >= 0) add_stop(knife, LEAVES, polyhedron, edge.to, along);
    LIST_PUSH(knife->spare.edges, edge);
  }
  for (size_t i = 0; i < knife->stops[LEAVES].count && i < knife->stops[RETURNS].count; i++) {
    const Edge edge = {knife->stops[LEAVES].items[i].vertex, knife->stops[RETURNS].items[i].vertex};
    if (edge.from != edge.to) LIST_PUSH(knife->spare.edges, edge);
  }
  polyhedron_end_face(&knife->spare, face);
}

static void keep_whole(Knife *knife, const Polyhedron *polyhedron, const Face *face)
{
  Polyhedron *spare = &knife->spare;
  LIST_RESERVE(spare->edges, spare->edges.count + (size_t)face->count);
  for (int i = 0; i < face->count; i++)
    spare->edges.items[spare->edges.count++] = polyhedron->edges.items[face->first + i];
  polyhedron_end_face(spare, face);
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

/* Whether a face in the plane has the kept side behind it. A sliver's normal cannot tell, and the cap can do its job.
 */
static bool covers(const Knife *knife, const Polyhedron *polyhedron, const Face *face, Plane plane)
{
  Bounds bounds = BOUNDS_EMPTY;
  for (int i = 0; i < face->count; i++) bounds = bounds_include(bounds, face_corner(polyhedron, face, i));
  return vec_dot(face->plane.normal, plane.normal) * face_area(polyhedron, face) >
         knife->tolerance * bounds_diagonal(bounds);
}

static void take_faces_from_spare(Knife *knife, Polyhedron *polyhedron)
{
  const Polyhedron old = *polyhedron;
  polyhedron->faces = knife->spare.faces;
  polyhedron->edges = knife->spare.edges;
  knife->spare.faces = old.faces;
  knife->spare.edges = old.edges;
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
  free(knife->stops[0].items);
  free(knife->stops[1].items);
  polyhedron_clear(&knife->spare);
}
