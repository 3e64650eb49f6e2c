/* Each part of the shape that has fewer looks for its neighbours in the other's tree. */
#include "geometry/parts.h"

#include "geometry/terrain.h"

size_t shape_part_count(const Shape *shape)
{
  return shape_is_convex(shape) ? 1 : shape->assembly->parts.count;
}

static int compare_pairs(const void *first, const void *second)
{
  const PartPair *p = first, *q = second;
  return p->a != q->a ? p->a - q->a : p->b - q->b;
}

/* Unless it is the last one. */
static void add_pair(PartPairs *pairs, PartPair pair)
{
  if (!pairs->count || compare_pairs(&pairs->items[pairs->count - 1], &pair)) LIST_PUSH(*pairs, pair);
}

static void sort_without_repeats(PartPairs *pairs)
{
  const size_t count = pairs->count;
  if (count < 2) return;
  qsort(pairs->items, count, sizeof(PartPair), compare_pairs);
  pairs->count = 0;
  for (size_t i = 0; i < count; i++) add_pair(pairs, pairs->items[i]);
}

static void find_near_plane(const Shape *a, const Shape *plane, Pose pose, Vec3 shift, double margin, PartPairs *pairs)
{
  const Vec3 down = vec_negate(quat_rotate(pose.rotation, plane->normal));
  const double level = vec_dot(pose.position, down) + lesser(vec_dot(shift, down), 0) - margin;
  for (size_t i = 0; i < shape_part_count(a); i++)
    if (vec_dot(shape_support(shape_part(a, i), down), down) >= level) LIST_PUSH(*pairs, (PartPair){(int32_t)i, 0});
}

/* `pose` and `shift` are those of `few`, in the frame of `many`. */
static void find_in_tree(const Shape *few, const Shape *many, Pose pose, Vec3 shift, double margin, PartPairs *pairs)
{
  const Mesh *mesh = many->kind == SHAPE_MESH ? many->assembly->mesh : NULL;
  const BoxTree *tree = mesh ? &mesh->tree : &many->assembly->tree;
  if (mesh) margin += mesh->sheet_thickness / 2;
  for (size_t i = 0; i < shape_part_count(few); i++) {
    const Bounds box = bounds_grow(shape_bounds(shape_part(few, i), pose), margin), swept = bounds_sweep(box, shift);
    BoxWalk walk;
    int32_t j;
    for (box_walk_start(&walk, tree, box, shift); box_walk_next(&walk, &j);) {
      const Bounds own = mesh ? triangle_bounds(surface_triangle(&mesh->surface, j)) : swept;
      if (!bounds_overlap(&own, &swept)) continue;
      int32_t parts[2] = {j};
      const int count = mesh ? terrain_parts_at(many, j, parts) : 1;
      for (int k = 0; k < count; k++) add_pair(pairs, (PartPair){(int32_t)i, parts[k]});
    }
  }
}

void parts_near(const Shape *a, const Shape *b, Pose pose, Vec3 shift, double margin, PartPairs *pairs)
{
  pairs->count = 0;
  if (shape_is_convex(a) && shape_is_convex(b)) {
    LIST_PUSH(*pairs, (PartPair){0, 0});
  } else if (b->kind == SHAPE_PLANE) {
    find_near_plane(a, b, pose, shift, margin, pairs);
  } else if (b->kind == SHAPE_MESH || (b->kind == SHAPE_COMPOUND && shape_part_count(a) <= shape_part_count(b))) {
    find_in_tree(a, b, pose_inverse(pose), quat_unrotate(pose.rotation, vec_negate(shift)), margin, pairs);
  } else {
    find_in_tree(b, a, pose, shift, margin, pairs);
    for (size_t i = 0; i < pairs->count; i++) SWAP(int32_t, pairs->items[i].a, pairs->items[i].b);
  }
  sort_without_repeats(pairs);
}

void parts_collide(const Shape *a, const Shape *b, PartPair pair, Pose pose, double margin, Manifold *manifold)
{
  if (b->kind == SHAPE_MESH)
    terrain_collide(shape_part(a, pair.a), b, pair.b, pose, margin, manifold);
  else
    collide(shape_part(a, pair.a), shape_part(b, pair.b), pose, margin, manifold);
}
