/* The separating axes of two polyhedra: their faces' normals, and the directions across two edges. */
#pragma once

#include "geometry/gap.h"

/* A hull, as it stands in the first shape's frame. */
typedef struct {
  const Hull *hull;
  Vec3 position;
  Mat3 rotation;
  Vec3 centre;
} Placed;

typedef struct {
  double separation;
  const HullFace *face;
  Plane plane; /* the face's, in the first shape's frame */
} FaceAxis;

/* The face of `own` that `other` lies furthest in front of, or the first that it clears by more than `margin`. */
FaceAxis axes_best_face(const Placed *own, const Placed *other, double margin);

/* Looks among the edges that cross within `reach` of each other, and improves `gap` if a pair parts the hulls better.
 * `width` is then the distance between those edges. False if there are too many to try. */
bool axes_try_edges(const Placed *a, const Placed *b, const FaceAxis faces[2], double reach, Gap *gap, double *width);

/* How far the point is in front of the hull's faces, at most. */
double placed_height(const Placed *placed, Vec3 point);
