/* Convex parts that stand in for a concave solid. */
#pragma once

#include "geometry/bores.h"
#include "geometry/shape.h"

/* How closely the parts are to fit. */
typedef struct {
  double tolerance; /* the volume that they may add, as a share of the solid's */
  int most_parts;
  double negligible; /* one hull that adds no larger a share will do, though a few might fit exactly */
} Fit;

typedef struct {
  LIST(Hull) hulls; /* they do not overlap; none if the solid is too flat for a hull */
  double excess;    /* the volume that they add to the solid, as a share of it */
  Bore blocked;     /* the widest bore or slot that they fill; its width is 0 if there is none */
} Decomposition;

/* A polyhedron with few dents is cut exactly. Any other solid is cut until it has `most_parts`, or else the excess is
 * within the tolerance and all bores are open that are wider than a tenth of the tolerance times the solid's diagonal.
 * The surface must be closed and outward, but its triangles need not share points. */
Decomposition decompose(const Surface *closed, Fit fit);
void decomposition_clear(Decomposition *decomposition);

/* Round-off aside. */
static inline bool excess_is_over(double excess, double tolerance)
{
  return excess > greater(tolerance, 1e-5);
}
