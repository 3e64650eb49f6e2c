/* A cell is a box, clipped by the plane halfway to each seed that is near enough to matter (Rycroft, Chaos 19 (2009)
 * 041111). A seed matters if it is nearer than the cell's own to one of the cell's vertices. That test also prunes the
 * tree of seeds well when cells are long, as they are for seeds in a plane or on a line. */
#include "fracture/voronoi.h"

enum { LEAF_SEEDS = 6 };

typedef struct {
  const Voronoi *voronoi;
  Knife *knife;
  int32_t seed;
  Polyhedron *cell;
} Search;

static Vec3 squeezed(const Voronoi *voronoi, Vec3 point)
{
  return vec(point.x * voronoi->squeeze.x, point.y * voronoi->squeeze.y, point.z * voronoi->squeeze.z);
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

static double square_distance_to(const Bounds *box, Vec3 point)
{
  double sum = 0;
  for (int axis = 0; axis < 3; axis++) {
    const double gap = point.at[axis] - clamp(point.at[axis], box->lower.at[axis], box->upper.at[axis]);
    sum += gap * gap;
  }
  return sum;
}

static bool may_cut(const Search *search, const Bounds *box, Vec3 own)
{
  for (size_t i = 0; i < search->cell->vertices.count; i++) {
    const Vec3 vertex = squeezed(search->voronoi, search->cell->vertices.items[i]);
    if (square_distance_to(box, vertex) <= vec_square(vec_sub(vertex, own))) return true;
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
    knife_clip(search->knife, search->cell, (HalfSpace){normal, vec_dot(normal, vec_add(a, b)) / 2}, FACE_INNER);
  else if (other < search->seed)
    polyhedron_empty(search->cell);
}

static void search_below(const Search *search, int32_t index, Vec3 own)
{
  const BoxTree *tree = &search->voronoi->tree;
  const BoxNode *node = &tree->nodes.items[index];
  for (int32_t i = 0; i < node->count; i++) cut_towards(search, tree->order[node->next + i]);
  if (node->count) return;
  const int32_t children[2] = {index + 1, node->next};
  const Bounds boxes[2] = {box_node_bounds(node + 1), box_node_bounds(&tree->nodes.items[node->next])};
  const int nearer = square_distance_to(&boxes[1], own) < square_distance_to(&boxes[0], own);
  for (int i = 0; i < 2; i++)
    if (may_cut(search, &boxes[i ^ nearer], own)) search_below(search, children[i ^ nearer], own);
}

void voronoi_cell(const Voronoi *voronoi, Knife *knife, int64_t number, Bounds room, Polyhedron *cell)
{
  const Search search = {voronoi, knife, voronoi->tree.order[number], cell};
  polyhedron_make_box(cell, room, FACE_OUTER);
  search_below(&search, 0, squeezed(voronoi, voronoi->seeds.items[search.seed]));
}
