/* A shape from the triangles that were drawn of it. */
#pragma once

#include "geometry/decompose.h"

/* A hull if they are convex. Otherwise a compound, or a mesh if `fit` allows no parts or they enclose nothing. `blur`
 * is how far rounding may have moved a point. Takes the surface. NULL if it has no area. */
Shape *shape_rebuild(Surface *surface, int dimensions, double blur, Fit fit);
