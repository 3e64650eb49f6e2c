/* A fixed tree of bounding boxes over numbered items: a compound's parts, or a mesh's triangles. */
#pragma once

#include <stdint.h>

#include "core/memory.h"
#include "geometry/algebra.h"

enum { BOX_TREE_DEPTH = 96 }; /* at most */

typedef struct {
  float lower[3], upper[3]; /* rounded outward */
  int32_t count;            /* of a leaf's items; 0 in a branch, whose first child is the next node */
  int32_t next;             /* a leaf's first place in `order`, or a branch's second child */
} BoxNode;

typedef struct {
  LIST(BoxNode) nodes; /* the root comes first */
  int32_t *order;
} BoxTree;

typedef LIST(int32_t) Indices;

/* Needs at least one box. */
void box_tree_build(BoxTree *tree, const Bounds *boxes, size_t count, int leaf_size);
void box_tree_clear(BoxTree *tree);

static inline Bounds box_node_bounds(const BoxNode *node)
{
  return (Bounds){vec(node->lower[0], node->lower[1], node->lower[2]),
                  vec(node->upper[0], node->upper[1], node->upper[2])};
}

/* Yields the items of the leaves that a box meets on its way along `shift`; a point's way is a segment:
 * `for (box_walk_start(&walk, tree, box, shift); box_walk_next(&walk, &item);)` */
typedef struct {
  const BoxTree *tree;
  Bounds box, swept;
  Vec3 slowness; /* 1 / shift, or 0 */
  int32_t place, end, depth, stack[BOX_TREE_DEPTH];
} BoxWalk;

void box_walk_start(BoxWalk *walk, const BoxTree *tree, Bounds box, Vec3 shift);
bool box_walk_next(BoxWalk *walk, int32_t *item);

/* The least of `square_distance` over all items, which must not be less than that to the item's box; or `least`, if
 * that is less. */
double box_tree_nearest(const BoxTree *tree, Vec3 point, double least,
                        double (*square_distance)(const void *context, int32_t item, Vec3 point), const void *context);
