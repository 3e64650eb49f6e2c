/* Polygons whose corners are points of a surface. */
#pragma once

#include "geometry/surface.h"

/* Twice its area, along its normal. */
Vec3 polygon_span(const Surface *surface, const int32_t *ring, size_t count);
/* Adds triangles that cover it, be it concave or bent; a convex one becomes a fan from its first corner. */
void polygon_fill(Surface *surface, const int32_t *ring, size_t count);
