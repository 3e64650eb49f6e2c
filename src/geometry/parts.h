/* Collision of any two shapes, part by part. A convex shape is its own part 0, a compound's parts are its hulls, and a
 * mesh's are its triangles and flat regions. A part's number never changes, not even when its shape is packed. */
#pragma once

#include "geometry/collide.h"

typedef struct {
  int32_t a, b;
} PartPair;

typedef LIST(PartPair) PartPairs;

/* Neither is for a mesh. */
size_t shape_part_count(const Shape *shape);

static inline const Shape *shape_part(const Shape *shape, size_t part)
{
  return shape->kind == SHAPE_COMPOUND ? &shape->assembly->parts.items[part] : shape;
}

/* Replaces the list by the pairs, in rising order, that may come within `margin` while b moves by `shift` from `pose`.
 * Both are in a's frame. Only b may be a mesh or a half-space. Two convex shapes always give {0, 0}. */
void parts_near(const Shape *a, const Shape *b, Pose pose, Vec3 shift, double margin, PartPairs *pairs);

/* As `collide`, in the frame of the whole shape a. A part of a mesh gives no points where another bears the contact. */
void parts_collide(const Shape *a, const Shape *b, PartPair pair, Pose pose, double margin, Manifold *manifold);
