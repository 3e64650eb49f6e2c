/* Welds vertices that coincide, splits edges at the vertices that lie on them, and fills what slits remain. Vertices
 * are sorted along a slanted line, so those near a point or an edge have numbers near its own. */
#include "fracture/stitch.h"

enum { WELD_TOLERANCES = 100 }; /* two parts reach a shared vertex by different cuts */

typedef struct {
  double along;
  Vec3 point;
  size_t source;
} Sorted;

static int compare_sorted(const void *a, const void *b)
{
  const Sorted *first = a, *second = b;
  if (first->along != second->along) return first->along < second->along ? -1 : 1;
  return (first->source > second->source) - (first->source < second->source);
}

/* Gives `whole` its vertices. Returns the new number of each old one, counted through all the parts. */
static int *weld(const Polyhedron *parts, size_t count, double reach, Polyhedron *whole)
{
  const Vec3 slant = vec(0.7548776662, 0.5698402910, 0.3247179572);
  LIST(Sorted) sorted = {0};
  for (const Polyhedron *part = parts; part < parts + count; part++)
    for (size_t i = 0; i < part->vertices.count; i++) {
      const Sorted vertex = {vec_dot(slant, part->vertices.items[i]), part->vertices.items[i], sorted.count};
      LIST_PUSH(sorted, vertex);
    }
  if (sorted.count) qsort(sorted.items, sorted.count, sizeof(Sorted), compare_sorted);
  int *numbers = NEW(int, sorted.count);
  for (size_t i = 0; i < sorted.count; i++) {
    const Sorted *vertex = &sorted.items[i];
    int number = -1;
    for (size_t j = i; j-- > 0 && number < 0 && vertex->along - sorted.items[j].along <= reach;)
      if (vec_square(vec_sub(vertex->point, sorted.items[j].point)) <= reach * reach)
        number = numbers[sorted.items[j].source];
    numbers[vertex->source] = number < 0 ? (int)whole->vertices.count : number;
    if (number < 0) LIST_PUSH(whole->vertices, vertex->point);
  }
  free(sorted.items);
  return numbers;
}

static void end_face_without_spikes(Polyhedron *whole, size_t first, const Face *model)
{
  whole->edges.count = first + edges_cancel(whole->edges.items + first, whole->edges.count - first);
  polyhedron_end_face(whole, model);
}

static void add_faces(Polyhedron *whole, const Polyhedron *part, const int *numbers)
{
  for (size_t f = 0; f < part->faces.count; f++) {
    const Face *face = &part->faces.items[f];
    const Edge *edges = part->edges.items + face->first;
    const size_t first = whole->edges.count;
    if (face->kind == FACE_SEAM) continue;
    for (int i = 0; i < face->count; i++) LIST_PUSH(whole->edges, (Edge){numbers[edges[i].from], numbers[edges[i].to]});
    end_face_without_spikes(whole, first, face);
  }
}

/* The edges without an opposite, in a copy of the polyhedron. */
static Polyhedron loose_edges(const Polyhedron *whole)
{
  Polyhedron loose = polyhedron_copy(whole);
  loose.edges.count = edges_cancel(loose.edges.items, loose.edges.count);
  return loose;
}

static void add_edge_in_steps(Polyhedron *whole, Edge edge, const bool *is_loose, double reach)
{
  const Vec3 *v = whole->vertices.items;
  const int step = edge.from < edge.to ? 1 : -1;
  const Vec3 low = v[step > 0 ? edge.from : edge.to], way = vec_scale(step, vec_sub(v[edge.to], v[edge.from]));
  const bool may_split = is_loose[edge.from] && is_loose[edge.to];
  for (int i = edge.from + step; may_split && i != edge.to; i += step) {
    if (!is_loose[i] || vec_square(vec_cross(way, vec_sub(v[i], low))) > reach * reach * vec_square(way)) continue;
    LIST_PUSH(whole->edges, (Edge){edge.from, i});
    edge.from = i;
  }
  LIST_PUSH(whole->edges, edge);
}

static void split_edges(Polyhedron *whole, double reach)
{
  Polyhedron loose = loose_edges(whole), old = polyhedron_copy(whole);
  bool *is_loose = NEW(bool, whole->vertices.count);
  for (size_t i = 0; i < loose.edges.count; i++) is_loose[loose.edges.items[i].from] = true;
  whole->faces.count = whole->edges.count = 0;
  for (size_t f = 0; f < old.faces.count; f++) {
    const Face *face = &old.faces.items[f];
    const size_t first = whole->edges.count;
    for (int i = 0; i < face->count; i++) add_edge_in_steps(whole, old.edges.items[face->first + i], is_loose, reach);
    end_face_without_spikes(whole, first, face);
  }
  free(is_loose);
  polyhedron_clear(&loose);
  polyhedron_clear(&old);
}

/* Loose edges form loops. Each step joins two that follow each other, and fills the triangle between. */
static void fill_slits(Polyhedron *whole)
{
  Polyhedron loose = loose_edges(whole);
  Edge *edges = loose.edges.items;
  for (size_t count = loose.edges.count; count > 0;) {
    const Edge last = edges[--count];
    for (size_t i = count; last.from != last.to && i-- > 0;) {
      if (edges[i].from != last.to) continue;
      if (edges[i].to != last.from)
        polyhedron_add_triangle(whole, (int[]){edges[i].to, last.to, last.from}, FACE_OUTER);
      edges[i].from = last.from;
      break;
    }
  }
  polyhedron_clear(&loose);
}

Polyhedron stitch(Knife *knife, const Polyhedron *parts, size_t count)
{
  const double reach = WELD_TOLERANCES * knife->tolerance;
  Polyhedron whole = {0};
  int *numbers = weld(parts, count, reach, &whole);
  for (size_t i = 0, first = 0; i < count; first += parts[i++].vertices.count)
    add_faces(&whole, &parts[i], numbers + first);
  free(numbers);
  if (!whole.vertices.items) return whole;
  split_edges(&whole, reach);
  fill_slits(&whole);
  knife_compact(knife, &whole);
  return whole;
}
