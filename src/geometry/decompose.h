/* Convex parts that stand in for a concave solid. */
#pragma once

#include "geometry/shape.h"

typedef struct {
  LIST(Hull) hulls; /* they do not overlap; none if the solid is too flat for a hull */
  double excess;    /* the volume that they add to the solid, as a share of it */
} Decomposition;

/* A polyhedron with few dents is cut exactly. Any other solid is cut until the excess is within `tolerance`, or it has
 * `most_parts`. The surface must be closed and outward, but its triangles need not share points. */
Decomposition decompose(const Surface *closed, double tolerance, int most_parts);
void decomposition_clear(Decomposition *decomposition);

/* The shape of those parts, or NULL without any. It takes the surface as its detail, and leaves it empty. */
Shape *shape_decompose(Surface *closed, double tolerance, int most_parts);
