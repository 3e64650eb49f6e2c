/* Welds vertices that coincide, splits edges at the vertices that lie on them, and fills what slits remain. */
#include "fracture/stitch.h"

#include "geometry/cloud.h"

enum { WELD_TOLERANCES = 100 }; /* two parts reach a shared vertex by different cuts */

/* Of the vertices at which some of the edges start. */
static Cloud cloud_of(const Polyhedron *whole, const Edge *edges, size_t count, bool *is_member)
{
  Cloud cloud = {0};
  for (size_t i = 0; i < count; i++) {
    if (!is_member[edges[i].from]) LIST_PUSH(cloud.members, edges[i].from);
    is_member[edges[i].from] = true;
  }
  cloud_index(&cloud, whole->vertices.items);
  return cloud;
}

static void end_face_without_spikes(Polyhedron *whole, size_t first, const Face *model)
{
  whole->edges.count = first + edges_cancel(whole->edges.items + first, whole->edges.count - first);
  polyhedron_end_face(whole, model);
}

static void add_part(Polyhedron *whole, const Polyhedron *part)
{
  const int shift = (int)whole->vertices.count;
  for (size_t i = 0; i < part->vertices.count; i++) LIST_PUSH(whole->vertices, part->vertices.items[i]);
  for (const Face *face = part->faces.items; face < part->faces.items + part->faces.count; face++) {
    const Edge *edges = part->edges.items + face->first;
    for (int i = 0; i < face->count && face->kind != FACE_SEAM; i++)
      LIST_PUSH(whole->edges, (Edge){edges[i].from + shift, edges[i].to + shift});
    polyhedron_end_face(whole, face);
  }
}

static void merge_vertices(Polyhedron *whole, double reach)
{
  Edge *edges = whole->edges.items;
  bool *is_used = NEW(bool, whole->vertices.count);
  Cloud cloud = cloud_of(whole, edges, whole->edges.count, is_used);
  int32_t *heirs = cloud_merge(&cloud, whole->vertices.items, whole->vertices.count, NULL, reach);
  for (size_t i = 0; i < whole->edges.count; i++) edges[i] = (Edge){heirs[edges[i].from], heirs[edges[i].to]};
  free(heirs);
  free(is_used);
  cloud_clear(&cloud);
}

/* The edges without an opposite, in a copy of the polyhedron. */
static Polyhedron loose_edges(const Polyhedron *whole)
{
  Polyhedron loose = polyhedron_copy(whole);
  loose.edges.count = edges_cancel(loose.edges.items, loose.edges.count);
  return loose;
}

static void split_edges(Polyhedron *whole, double reach)
{
  Polyhedron loose = loose_edges(whole), old = polyhedron_copy(whole);
  bool *is_loose = NEW(bool, whole->vertices.count);
  Cloud cloud = cloud_of(whole, loose.edges.items, loose.edges.count, is_loose);
  Indices stops = {0};
  whole->faces.count = whole->edges.count = 0;
  for (const Face *face = old.faces.items; face < old.faces.items + old.faces.count; face++) {
    const size_t first = whole->edges.count;
    for (const Edge *edge = old.edges.items + face->first, *end = edge + face->count; edge < end; edge++) {
      stops.count = 0;
      if (is_loose[edge->from] && is_loose[edge->to])
        cloud_list_between(&cloud, whole->vertices.items, edge->from, edge->to, reach, &stops);
      LIST_PUSH(stops, edge->to);
      for (size_t i = 0; i < stops.count; i++)
        LIST_PUSH(whole->edges, (Edge){i ? stops.items[i - 1] : edge->from, stops.items[i]});
    }
    end_face_without_spikes(whole, first, face);
  }
  free(stops.items);
  free(is_loose);
  cloud_clear(&cloud);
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
  for (size_t i = 0; i < count; i++) add_part(&whole, &parts[i]);
  if (!whole.edges.count) return polyhedron_clear(&whole), whole;
  merge_vertices(&whole, reach);
  split_edges(&whole, reach);
  fill_slits(&whole);
  knife_compact(knife, &whole);
  return whole;
}
