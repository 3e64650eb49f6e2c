/* A noisy deformation of space that keeps volume, never folds and has an exact inverse, whatever its amplitude.
 *
 * It is a few shears in a row. Each slices space into slabs, and slides every boundary between them sideways by a
 * random distance. Within a slab the map is affine, so a polyhedron that is cut at the slabs' boundaries stays one. A
 * flat cut made in warped space comes back jagged, while the surface that was there before returns to its place. */
#pragma once

#include "geometry/knife.h"

enum { WARP_SHEARS = 4 };

typedef struct {
  Plane base;   /* boundary 0; the others follow along its normal */
  Vec3 slide;   /* the furthest that a boundary moves, within its own plane */
  double width; /* of a slab */
  uint64_t random;
} Shear;

/* {0} leaves space as it is. */
typedef struct {
  int count;
  Shear shears[WARP_SHEARS];
} Warp;

typedef enum { WARP_BACK = -1, WARP_FORTH = 1 } WarpWay;

Warp warp_new(double amplitude, double width, uint64_t random);
Vec3 warp_point(const Warp *warp, Vec3 point);
/* The furthest that the shears from `first` on can move a point along a unit vector. */
double warp_reach(const Warp *warp, int first, Vec3 direction);
/* Holds all that the warp, or its inverse, can make of the box. */
Bounds warp_bounds(const Warp *warp, Bounds box);
/* Splits faces as needed. */
void warp_polyhedron(Knife *knife, const Warp *warp, WarpWay way, Polyhedron *polyhedron);

/* The first and last boundary that cut the polyhedron; none does if last < first. */
void shear_boundaries(const Shear *shear, const Polyhedron *polyhedron, double tolerance, int64_t *first,
                      int64_t *last);
Plane shear_boundary(const Shear *shear, int64_t boundary);
/* No face may cross a boundary. */
void shear_polyhedron(const Shear *shear, WarpWay way, Polyhedron *polyhedron);
