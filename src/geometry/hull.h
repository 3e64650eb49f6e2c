/* Convex polyhedra, from points. */
#pragma once

#include "core/memory.h"
#include "geometry/moments.h"

typedef struct {
  Vec3 normal;           /* outward */
  double offset;         /* normal . x on the face */
  int first, count : 31; /* its run of corners, counter-clockwise from outside */
  bool inner : 1;        /* a fracture laid it bare */
} HullFace;

typedef struct {
  LIST(Vec3) vertices;
  LIST(HullFace) faces;
  LIST(int) corners; /* indices of vertices */
} Hull;

/* False if the points span no volume (in 2D, no area). In 2D the hull is a prism from z = -1/2 to 1/2. */
bool hull_build(const Vec3 *points, int count, int dimensions, Hull *hull);
/* In 3D, with fewer vertices: it may leave out points that are up to `slack` beyond its faces. */
bool hull_build_within(const Vec3 *points, int count, double slack, Hull *hull);
/* A copy, stretched along the axes; a negative scale mirrors it. */
Hull hull_scaled(const Hull *hull, Vec3 scale);
/* Takes no more memory than it needs. */
Hull hull_copy(const Hull *hull);
void hull_clear(Hull *hull);

/* Room for a box's hull. */
typedef struct {
  Vec3 vertices[8];
  HullFace faces[6];
  int corners[24];
} BoxStore;

/* It points into `store`, and is not to be cleared. */
Hull hull_of_box(Vec3 half, BoxStore *store);

/* The index of the vertex that lies furthest along `direction`. */
int hull_tip(const Hull *hull, Vec3 direction);

static inline Vec3 hull_support(const Hull *hull, Vec3 direction)
{
  return hull->vertices.items[hull_tip(hull, direction)];
}

double hull_volume(const Hull *hull);
void hull_add_moments(const Hull *hull, Moments *moments);
