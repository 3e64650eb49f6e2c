/* A cell is a box, clipped by the plane halfway to each seed that is near enough to matter (Rycroft, Chaos 19 (2009)
 * 041111). A seed matters if it is nearer than the cell's own to one of the cell's vertices. That test also prunes the
 * tree of seeds well when cells are long, as they are for seeds in a plane or on a line. */
#include "fracture/voronoi.h"

enum { LEAF_SEEDS = 6 };

/* A seed, or a node of their tree. */
typedef struct {
  double square_distance;
  int32_t index;
  bool is_seed;
} Lead;

typedef struct {
  const Voronoi *voronoi;
  Knife *knife;
  int32_t seed;
  Polyhedron *cell;
  LIST(Lead) leads; /* a heap: taking the nearest first wastes fewest cuts */
} Search;

static Vec3 squeezed(const Voronoi *voronoi, Vec3 point)
{
  return vec_times(point, voronoi->squeeze);
}

Voronoi voronoi_new(Points *seeds, Vec3 stretch)
{
  Voronoi voronoi = {.seeds = *seeds, .squeeze = vec(1 / stretch.x, 1 / stretch.y, 1 / stretch.z)};
  Bounds *boxes = NEW(Bounds, seeds->count);
  for (size_t i = 0; i < seeds->count; i++) boxes[i].lower = boxes[i].upper = squeezed(&voronoi, seeds->items[i]);
  if (seeds->count) box_tree_build(&voronoi.tree, boxes, seeds->count, LEAF_SEEDS);
  free(boxes);
  *seeds = (Points){0};
  return voronoi;
}

void voronoi_clear(Voronoi *voronoi)
{
  free(voronoi->seeds.items);
  box_tree_clear(&voronoi->tree);
  *voronoi = (Voronoi){0};
}

static bool may_cut(const Search *search, const Bounds *box, Vec3 own)
{
  for (size_t i = 0; i < search->cell->vertices.count; i++) {
    const Vec3 vertex = squeezed(search->voronoi, search->cell->vertices.items[i]);
    if (bounds_square_distance(box, vertex) <= vec_square(vec_sub(vertex, own))) return true;
  }
  return false;
}

/* The other seed's cell gets exactly the opposite half-space. */
static void cut_towards(const Search *search, int32_t other)
{
  const Voronoi *voronoi = search->voronoi;
  const Vec3 a = voronoi->seeds.items[search->seed], b = voronoi->seeds.items[other];
  const Vec3 normal = vec_unit_or(squeezed(voronoi, squeezed(voronoi, vec_sub(b, a))), vec(0, 0, 0));
  if (!vec_is_zero(normal))
    knife_clip(search->knife, search->cell, (Plane){normal, vec_dot(normal, vec_add(a, b)) / 2}, FACE_INNER);
  else if (other < search->seed)
    polyhedron_empty(search->cell);
}

static void enqueue(Search *search, Lead lead)
{
  LIST_PUSH(search->leads, lead);
  Lead *heap = search->leads.items;
  size_t place = search->leads.count - 1;
  for (; place && heap[(place - 1) / 2].square_distance > lead.square_distance; place = (place - 1) / 2)
    heap[place] = heap[(place - 1) / 2];
  heap[place] = lead;
}

static Lead dequeue(Search *search)
{
  Lead *heap = search->leads.items;
  const size_t count = --search->leads.count;
  const Lead nearest = heap[0], last = heap[count];
  size_t place = 0;
  for (size_t child = 1; child < count; place = child, child = 2 * child + 1) {
    child += child + 1 < count && heap[child + 1].square_distance < heap[child].square_distance;
    if (heap[child].square_distance >= last.square_distance) break;
    heap[place] = heap[child];
  }
  heap[place] = last;
  return nearest;
}

static void open_node(Search *search, int32_t index, Vec3 own)
{
  const Voronoi *voronoi = search->voronoi;
  const BoxNode *nodes = voronoi->tree.nodes.items, *node = &nodes[index];
  const Bounds bounds = box_node_bounds(node);
  if (!may_cut(search, &bounds, own)) return;
  for (int32_t i = 0; i < node->count; i++) {
    const int32_t seed = voronoi->tree.order[node->next + i];
    enqueue(search, (Lead){vec_square(vec_sub(squeezed(voronoi, voronoi->seeds.items[seed]), own)), seed, true});
  }
  for (int i = 0; i < 2 && !node->count; i++) {
    const int32_t child = i ? node->next : index + 1;
    const Bounds box = box_node_bounds(&nodes[child]);
    enqueue(search, (Lead){bounds_square_distance(&box, own), child, false});
  }
}

void voronoi_cell(const Voronoi *voronoi, Knife *knife, int64_t number, Bounds room, Polyhedron *cell)
{
  Search search = {voronoi, knife, voronoi->tree.order[number], cell, {0}};
  const Vec3 own = squeezed(voronoi, voronoi->seeds.items[search.seed]);
  polyhedron_make_box(cell, room, FACE_OUTER);
  for (enqueue(&search, (Lead){0}); search.leads.count;) {
    const Lead lead = dequeue(&search);
    if (lead.is_seed)
      cut_towards(&search, lead.index);
    else
      open_node(&search, lead.index, own);
  }
  free(search.leads.items);
}
