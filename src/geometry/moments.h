/* The exact volume, centre of mass and inertia of a polyhedron, as a sum over the tetrahedra from a point to
 * its faces. */
#pragma once

#include "geometry/algebra.h"

/* Start with {apex}: any point, but one near the polyhedron loses fewest digits. */
typedef struct {
  Vec3 apex;
  double volume;
  Vec3 first;
  Mat3 second;
} Moments;

/* Counter-clockwise from outside. */
void moments_add_triangle(Moments *moments, Vec3 a, Vec3 b, Vec3 c);
Vec3 moments_centre(const Moments *moments);
/* About the centre, for unit mass. */
Mat3 moments_inertia(const Moments *moments);
