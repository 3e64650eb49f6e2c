/* Boxes are split at the middle of their centres' longest extent. Segments meet boxes by the slab test (Kay and Kajiya,
 * SIGGRAPH 1986). */
#include "geometry/box_tree.h"

#include <float.h>

enum { DEEPEST_SPATIAL_SPLIT = BOX_TREE_DEPTH - 34 }; /* below it, halving ends within 32 levels */

static Vec3 doubled_centre(const Bounds *box)
{
  return vec_add(box->lower, box->upper);
}

/* Reorders the items, and returns how many go to the first child. */
static int32_t split(const Bounds *boxes, int32_t *items, int32_t count, int depth)
{
  Bounds centres = BOUNDS_EMPTY;
  for (int32_t i = 0; i < count; i++) centres = bounds_include(centres, doubled_centre(&boxes[items[i]]));
  const int axis = bounds_longest_axis(centres);
  const double middle = doubled_centre(&centres).at[axis] / 2;
  int32_t first = 0;
  for (int32_t i = 0; i < count; i++) {
    if (!(doubled_centre(&boxes[items[i]]).at[axis] < middle)) continue;
    SWAP(int32_t, items[i], items[first]);
    first++;
  }
  return first == 0 || first == count || depth > DEEPEST_SPATIAL_SPLIT ? count / 2 : first;
}

static Bounds build(BoxTree *tree, const Bounds *boxes, int32_t first, int32_t count, int leaf_size, int depth)
{
  const size_t index = tree->nodes.count;
  BoxNode node = {.count = count, .next = first};
  Bounds bounds = BOUNDS_EMPTY;
  LIST_PUSH(tree->nodes, node);
  if (count <= leaf_size) {
    for (int32_t i = first; i < first + count; i++) bounds = bounds_join(bounds, boxes[tree->order[i]]);
  } else {
    const int32_t half = split(boxes, tree->order + first, count, depth);
    bounds = build(tree, boxes, first, half, leaf_size, depth + 1);
    node = (BoxNode){.next = (int32_t)tree->nodes.count};
    bounds = bounds_join(bounds, build(tree, boxes, first + half, count - half, leaf_size, depth + 1));
  }
  for (int axis = 0; axis < 3; axis++) {
    const double lower = bounds.lower.at[axis], upper = bounds.upper.at[axis];
    const double room = FLT_EPSILON * greater(fabs(lower), fabs(upper)) + FLT_MIN;
    node.lower[axis] = (float)(lower - room);
    node.upper[axis] = (float)(upper + room);
  }
  tree->nodes.items[index] = node;
  return bounds;
}

void box_tree_build(BoxTree *tree, const Bounds *boxes, size_t count, int leaf_size)
{
  *tree = (BoxTree){.order = NEW(int32_t, count)};
  for (size_t i = 0; i < count; i++) tree->order[i] = (int32_t)i;
  build(tree, boxes, 0, (int32_t)count, leaf_size, 0);
  LIST_TRIM(tree->nodes);
}

void box_tree_clear(BoxTree *tree)
{
  free(tree->nodes.items);
  free(tree->order);
  *tree = (BoxTree){0};
}

void box_walk_start(BoxWalk *walk, const BoxTree *tree, Bounds box, Vec3 shift)
{
  walk->tree = tree;
  walk->box = box;
  walk->swept = bounds_sweep(box, shift);
  for (int axis = 0; axis < 3; axis++) walk->slowness.at[axis] = fabs(shift.at[axis]) > 1e-100 ? 1 / shift.at[axis] : 0;
  walk->place = walk->end = walk->stack[0] = 0;
  walk->depth = 1;
}

static bool walk_meets(const BoxWalk *walk, const BoxNode *node)
{
  const Bounds bounds = box_node_bounds(node);
  if (!bounds_overlap(&bounds, &walk->swept)) return false;
  double enter = 0, leave = 1;
  for (int axis = 0; axis < 3; axis++) {
    if (walk->slowness.at[axis] == 0) continue;
    const double one = (bounds.lower.at[axis] - walk->box.upper.at[axis]) * walk->slowness.at[axis];
    const double other = (bounds.upper.at[axis] - walk->box.lower.at[axis]) * walk->slowness.at[axis];
    enter = greater(enter, lesser(one, other));
    leave = lesser(leave, greater(one, other));
  }
  return enter <= leave + 1e-12;
}

bool box_walk_next(BoxWalk *walk, int32_t *item)
{
  while (walk->place == walk->end) {
    if (!walk->depth) return false;
    const int32_t index = walk->stack[--walk->depth];
    const BoxNode *node = &walk->tree->nodes.items[index];
    if (!walk_meets(walk, node)) continue;
    if (node->count) {
      walk->place = node->next;
      walk->end = node->next + node->count;
    } else {
      walk->stack[walk->depth++] = node->next;
      walk->stack[walk->depth++] = index + 1;
    }
  }
  *item = walk->tree->order[walk->place++];
  return true;
}

typedef struct {
  int32_t index;
  double square_distance;
} Visit;

static Visit visit(const BoxTree *tree, int32_t index, Vec3 point)
{
  const BoxNode *node = &tree->nodes.items[index];
  Vec3 beyond;
  for (int axis = 0; axis < 3; axis++)
    beyond.at[axis] = point.at[axis] - clamp(point.at[axis], node->lower[axis], node->upper[axis]);
  return (Visit){index, vec_square(beyond)};
}

double box_tree_nearest(const BoxTree *tree, Vec3 point, double least,
                        double (*square_distance)(const void *context, int32_t item, Vec3 point), const void *context)
{
  Visit stack[BOX_TREE_DEPTH];
  stack[0] = (Visit){0, 0};
  for (int depth = 1; depth;) {
    const Visit here = stack[--depth];
    if (here.square_distance >= least) continue;
    const BoxNode *node = &tree->nodes.items[here.index];
    for (int32_t i = 0; i < node->count; i++)
      least = lesser(square_distance(context, tree->order[node->next + i], point), least);
    if (node->count) continue;
    const Visit one = visit(tree, here.index + 1, point), other = visit(tree, node->next, point);
    const bool first_is_nearer = one.square_distance < other.square_distance;
    stack[depth++] = first_is_nearer ? other : one;
    stack[depth++] = first_is_nearer ? one : other;
  }
  return least;
}
