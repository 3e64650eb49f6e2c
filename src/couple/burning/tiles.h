/* Cuts a shape's surface along a lattice that fits its bounds. The tiles in one cell of the lattice that face the same
 * one of six ways share a key, so the number of keys follows the area, however coarse or fine the triangles are. */
#pragma once

#include "geometry/shape.h"

enum { TILE_CORNERS = 12, TILE_SIDES = 8, TILE_AXIS_BITS = 20 };

/* A convex part of one triangle, in the shape's frame. */
typedef struct {
  int64_t key;     /* the cell's three indices, then the side */
  size_t triangle; /* as surface_add numbers them */
  int count;
  Vec3 weights[TILE_CORNERS]; /* of the triangle's corners in each of its own */
  Vec3 centre, normal;
  double area; /* the true surface's, in 2D per unit depth; 0 if it is drawn, but is no part of that */
} Tile;

/* No cell is longer than `size`, which must leave fewer than 2^TILE_AXIS_BITS along an axis. Not for planes. */
void tiles_visit(const Shape *shape, double size, void (*visit)(void *context, const Tile *tile), void *context);
/* The sum of the tiles' areas, or a little more. */
double tiles_area(const Shape *shape);

/* The same for keys in a block of eight cells each way. */
static inline int64_t tile_block(int64_t key)
{
  return key / TILE_SIDES & ~(7 * (1 + (INT64_C(1) << TILE_AXIS_BITS) + (INT64_C(1) << 2 * TILE_AXIS_BITS)));
}
