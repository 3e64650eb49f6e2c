/* A mesh's parts. Of n triangles, part t is triangle t, and part n + t is the flat region that starts at triangle t. */
#pragma once

#include "geometry/collide.h"

typedef struct Terrain {
  int32_t *across;  /* the triangle beyond each triangle's three sides, or -1 */
  int32_t *regions; /* each triangle's flat region, or -1 if no neighbour is in its plane */
  bool *is_inland;  /* whether it is clear of its region's border, and so no part itself */
} Terrain;

Terrain *terrain_new(const Mesh *mesh);
void terrain_free(Terrain *terrain);

/* The parts through which a triangle acts: one or two. */
int terrain_parts_at(const Shape *mesh, int32_t triangle, int32_t parts[2]);
/* As `collide`. */
void terrain_collide(const Shape *convex, const Shape *mesh, int32_t part, Pose pose, double margin,
                     Manifold *manifold);
