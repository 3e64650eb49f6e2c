/* Shapes as planes and polyhedra. */
#pragma once

#include "geometry/knife.h"
#include "geometry/shape.h"

enum { FINE_SECTORS = 24, COARSE_SECTORS = 12 };

/* Replaces the list by the sides of a convex shape. Flat faces come first, in a hull's own order. A round surface gets
 * `sectors` facets about its axis and half as many from pole to pole, placed so that the volume is the true one. */
void facets_of(const Shape *shape, int sectors, Planes *planes);
void planes_move(Planes *planes, Pose pose);

/* Of any shape that has a volume, moved by `shift`. */
Polyhedron polyhedron_from_shape(Knife *knife, const Shape *shape, Vec3 shift);
/* The faces must be convex polygons. The caller clears the result. */
Hull hull_from_polyhedron(const Polyhedron *polyhedron);
/* Triangulates the polyhedron's faces. The caller clears the result. */
Surface surface_from_polyhedron(const Polyhedron *polyhedron, double tolerance);
/* For mesh_free; NULL if it has no triangle. */
Mesh *mesh_from_polyhedron(const Polyhedron *polyhedron, double tolerance);
