/* A convex shape against one triangle of a mesh. */
#pragma once

#include "geometry/collide.h"

/* As `collide`. */
void terrain_collide(const Shape *convex, const Shape *terrain, int32_t triangle, Pose pose, double margin,
                     Manifold *manifold);
