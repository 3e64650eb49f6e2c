/* A shape that lies inside the solid of a mesh, where no triangle need touch it. */
#pragma once

#include "geometry/shape.h"

typedef struct {
  Vec3 point;   /* the centre of the deepest convex part, in the mesh's frame */
  double depth; /* how far that part must move, at least; 0 if no part's centre is inside */
} Burial;

/* `pose` places the shape in the mesh's frame. */
Burial burial_in_mesh(const Shape *shape, const Shape *mesh, Pose pose);
/* The one of the mesh's six axes along which a point leaves it soonest. Not downward, which may end at the ground. */
Vec3 burial_way_out(const Shape *mesh, Vec3 point, Vec3 gravity);
