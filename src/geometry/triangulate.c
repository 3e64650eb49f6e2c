/* Splits faces into convex polygons: traces their loops, joins each hole to the outline round it by a bridge, and
 * clips ears (Meisters, Amer. Math. Monthly 82 (1975) 648-651). Every step keeps the face's boundary as it is, so even
 * a face too thin to have a true ear ends as triangles that close the surface and add up to its area. */
#include "geometry/polygon.h"

typedef struct {
  double x, y; /* in the face's plane */
  int vertex, before, after;
  bool in_hole, traced;
} Corner;

typedef struct {
  int corner; /* the rightmost */
  double area;
} Loop;

typedef struct {
  LIST(Corner) corners;
  LIST(Loop) loops;
  int *leaving; /* by vertex: a corner at it that no edge leads to yet, or -1 */
  double tolerance;
  const Face *face;
  Polyhedron made;
} Outline;

/* Twice the triangle's area: positive if c is left of the way from a to b. */
static double turn(const Corner *a, const Corner *b, const Corner *c)
{
  return (b->x - a->x) * (c->y - a->y) - (b->y - a->y) * (c->x - a->x);
}

static double square_distance(const Corner *a, const Corner *b)
{
  return (b->x - a->x) * (b->x - a->x) + (b->y - a->y) * (b->y - a->y);
}

/* 1 if c is left of the line from a to b, -1 if right, and 0 if on it. */
static int side(const Outline *outline, const Corner *a, const Corner *b, const Corner *c)
{
  const double area = turn(a, b, c);
  return area * area <= outline->tolerance * outline->tolerance * square_distance(a, b) ? 0 : area > 0 ? 1 : -1;
}

/* Whether the way from b to `to` starts into the area left of a, b, c. */
static bool opens_to(const Corner *a, const Corner *b, const Corner *c, const Corner *to)
{
  const bool left_of_first = turn(a, b, to) > 0, left_of_second = turn(b, c, to) > 0;
  return turn(a, b, c) > 0 ? left_of_first && left_of_second : left_of_first || left_of_second;
}

/* Corner i starts edge i. Until it is linked, its `before` chains the corners at one vertex. Where several edges leave
 * a vertex, the loop takes the sharpest left turn, so that loops touch there but do not cross. */
static void link_corners(Outline *outline, const Polyhedron *polyhedron)
{
  const Face *face = outline->face;
  const Edge *edges = polyhedron->edges.items + face->first;
  const Vec3 u = vec_perpendicular(face->plane.normal), v = vec_cross(face->plane.normal, u);
  outline->corners.count = 0;
  for (int i = 0; i < face->count; i++) {
    const Vec3 point = polyhedron->vertices.items[edges[i].from];
    LIST_PUSH(outline->corners, (Corner){.x = vec_dot(point, u),
                                         .y = vec_dot(point, v),
                                         .vertex = edges[i].from,
                                         .before = outline->leaving[edges[i].from]});
    outline->leaving[edges[i].from] = i;
  }
  Corner *c = outline->corners.items;
  for (int i = 0; i < face->count; i++) {
    int *best = &outline->leaving[edges[i].to];
    for (int *other = &c[*best].before; *other >= 0; other = &c[*other].before) {
      const Vec3 ends[2] = {polyhedron->vertices.items[edges[*best].to], polyhedron->vertices.items[edges[*other].to]};
      const Corner taken = {.x = vec_dot(ends[0], u), .y = vec_dot(ends[0], v)};
      const Corner rival = {.x = vec_dot(ends[1], u), .y = vec_dot(ends[1], v)};
      if (opens_to(&c[i], &c[*best], &taken, &rival)) best = other;
    }
    c[i].after = *best;
    *best = c[*best].before;
  }
  for (int i = 0; i < face->count; i++) c[c[i].after].before = i;
}

static void find_loops(Outline *outline)
{
  Corner *c = outline->corners.items;
  outline->loops.count = 0;
  for (int start = 0; start < (int)outline->corners.count; start++) {
    if (c[start].traced) continue;
    Loop loop = {start, 0};
    for (int i = start; !c[i].traced; i = c[i].after) {
      c[i].traced = true;
      loop.area += turn(&c[start], &c[i], &c[c[i].after]);
      if (c[i].x > c[loop.corner].x) loop.corner = i;
    }
    for (int i = start; loop.area < 0 && !c[i].in_hole; i = c[i].after) c[i].in_hole = true;
    LIST_PUSH(outline->loops, loop);
    for (Loop *l = &outline->loops.items[outline->loops.count - 1]; l > outline->loops.items; l--)
      if (c[l->corner].x > c[l[-1].corner].x) SWAP(Loop, l[0], l[-1]);
  }
}

static bool is_clear(const Outline *outline, const Corner *a, const Corner *b)
{
  const Corner *c = outline->corners.items;
  const double length = square_distance(a, b);
  for (const Corner *p = c; p < c + outline->corners.count; p++) {
    const Corner *q = &c[p->after];
    if (p->vertex == a->vertex || p->vertex == b->vertex) continue;
    const int first = side(outline, a, b, p);
    if (!first && square_distance(a, p) < length && square_distance(b, p) < length) return false;
    if (first * side(outline, a, b, q) < 0 && (turn(p, q, a) > 0) != (turn(p, q, b) > 0)) return false;
  }
  return true;
}

/* Holes come from right to left, so each can see an outline, or a hole that has joined one. */
static bool bridge_hole(Outline *outline, int hole)
{
  Corner *c = outline->corners.items;
  int best = -1;
  for (int i = 0; i < (int)outline->corners.count; i++) {
    if (c[i].in_hole || (best >= 0 && square_distance(&c[hole], &c[i]) >= square_distance(&c[hole], &c[best])))
      continue;
    if (opens_to(&c[c[i].before], &c[i], &c[c[i].after], &c[hole]) &&
        opens_to(&c[c[hole].before], &c[hole], &c[c[hole].after], &c[i]) && is_clear(outline, &c[hole], &c[i]))
      best = i;
  }
  if (best < 0) return false;
  for (int i = hole; c[i].in_hole; i = c[i].after) c[i].in_hole = false;
  const Corner from = c[hole], to = c[best];
  const int hole_again = (int)outline->corners.count, best_again = hole_again + 1;
  LIST_PUSH(outline->corners, from);
  LIST_PUSH(outline->corners, to);
  c = outline->corners.items;
  const int links[][2] = {{best, hole}, {from.before, hole_again}, {hole_again, best_again}, {best_again, to.after}};
  for (int i = 0; i < LENGTH(links); i++) {
    c[links[i][0]].after = links[i][1];
    c[links[i][1]].before = links[i][0];
  }
  return true;
}

static bool is_convex(const Outline *outline, int start)
{
  const Corner *c = outline->corners.items;
  int i = start;
  do {
    if (side(outline, &c[c[i].before], &c[c[i].after], &c[i]) > 0 || c[c[i].before].vertex == c[c[i].after].vertex)
      return false;
  } while ((i = c[i].after) != start);
  return true;
}

static bool is_ear(const Outline *outline, int tip)
{
  const Corner *c = outline->corners.items, *b = &c[tip], *a = &c[b->before], *d = &c[b->after];
  if (side(outline, a, d, b) >= 0) return false;
  for (const Corner *p = &c[d->after]; p != a; p = &c[p->after])
    if (side(outline, d, a, p) >= 0 && turn(a, b, p) >= 0 && turn(b, d, p) >= 0 && p->vertex != a->vertex &&
        p->vertex != b->vertex && p->vertex != d->vertex)
      return false;
  return true;
}

static void cut_off(Outline *outline, int tip)
{
  Corner *c = outline->corners.items, *a = &c[c[tip].before], *d = &c[c[tip].after];
  const int vertices[4] = {a->vertex, c[tip].vertex, d->vertex, a->vertex};
  a->after = c[tip].after;
  d->before = c[tip].before;
  if (vertices[0] == vertices[1] || vertices[1] == vertices[2] || vertices[2] == vertices[0]) return;
  for (int i = 0; i < 3; i++) LIST_PUSH(outline->made.edges, (Edge){vertices[i], vertices[i + 1]});
  polyhedron_end_face(&outline->made, outline->face);
}

/* After a whole round without an ear, the corner that encloses least goes. */
static void clip_ears(Outline *outline, int tip)
{
  const Corner *c = outline->corners.items;
  double least = INFINITY;
  for (int round_from = tip, smallest = tip; c[tip].before != c[tip].after;) {
    if (!is_ear(outline, tip)) {
      const double area = fabs(turn(&c[c[tip].before], &c[tip], &c[c[tip].after]));
      if (area < least) smallest = tip;
      least = lesser(least, area);
      if ((tip = c[tip].after) != round_from) continue;
      tip = smallest;
    }
    cut_off(outline, tip);
    tip = round_from = smallest = c[c[tip].after].after;
    least = INFINITY;
  }
}

static void keep_loop(Outline *outline, int start)
{
  const Corner *c = outline->corners.items;
  int i = start;
  do LIST_PUSH(outline->made.edges, (Edge){c[i].vertex, c[c[i].after].vertex});
  while ((i = c[i].after) != start);
  polyhedron_end_face(&outline->made, outline->face);
}

static void split_faces(Polyhedron *polyhedron, double tolerance, bool to_triangles)
{
  Outline outline = {.leaving = NEW(int, polyhedron->vertices.count), .tolerance = tolerance};
  for (size_t i = 0; i < polyhedron->vertices.count; i++) outline.leaving[i] = -1;
  for (size_t f = 0; f < polyhedron->faces.count; f++) {
    outline.face = &polyhedron->faces.items[f];
    link_corners(&outline, polyhedron);
    find_loops(&outline);
    Loop *loops = outline.loops.items;
    for (size_t i = 0; i < outline.loops.count; i++)
      if (loops[i].area < 0 && bridge_hole(&outline, loops[i].corner)) loops[i].corner = -1;
    for (size_t i = 0; i < outline.loops.count; i++) {
      if (loops[i].corner < 0) continue;
      const bool whole = !to_triangles && (polyhedron->convex || is_convex(&outline, loops[i].corner));
      (whole ? keep_loop : clip_ears)(&outline, loops[i].corner);
    }
  }
  free(polyhedron->faces.items);
  free(polyhedron->edges.items);
  polyhedron->faces = outline.made.faces;
  polyhedron->edges = outline.made.edges;
  free(outline.corners.items);
  free(outline.loops.items);
  free(outline.leaving);
}

void polyhedron_make_polygons(Polyhedron *polyhedron, double tolerance)
{
  split_faces(polyhedron, tolerance, false);
}

void polyhedron_make_triangles(Polyhedron *polyhedron, double tolerance)
{
  split_faces(polyhedron, tolerance, true);
}
