/* Faces as modelling programs keep them: any number of corners, each with its own texture place and normal. */
#pragma once

#include "geometry/box_tree.h"
#include "geometry/surface.h"

/* Places in the lists of a Polygons. The last two are -1 where there are none. */
typedef struct {
  int32_t point, uv, normal;
} Wedge;

typedef struct {
  int32_t first, count; /* its run of corners, counter-clockwise from outside */
  int32_t label;        /* a place in its file's Labels */
  bool inner;           /* a fracture laid it bare */
} Ring;

typedef struct {
  LIST(Vec3) points, uvs, normals;
  LIST(Wedge) corners;
  LIST(Ring) faces;
} Polygons;

static inline Vec3 polygons_corner(const Polygons *polygons, int32_t corner)
{
  return polygons->points.items[polygons->corners.items[corner].point];
}

static inline int32_t ring_next(const Ring *face, int32_t corner)
{
  return corner + 1 < face->first + face->count ? corner + 1 : face->first;
}

/* Makes a face like `model` of the corners that were added since the last face. Fewer than three are dropped. */
void polygons_end_face(Polygons *polygons, Ring model);
void polygons_clear(Polygons *polygons);

/* Twice the face's area, along its normal. */
Vec3 polygons_span(const Polygons *polygons, const Ring *face);
Bounds polygons_bounds(const Polygons *polygons);
double polygons_mean_side(const Polygons *polygons);

/* The caller clears what these three return. */

/* Those faces, with only the points, texture places and normals that they use, in their old order. */
Polygons polygons_extract(const Polygons *polygons, const int32_t *faces, size_t count);
Polygons polygons_triangulated(const Polygons *polygons);
/* Its triangles are those of polygons_triangulated, and its points are measured from `origin`. */
Surface polygons_surface(const Polygons *polygons, Vec3 origin);

/* Points within the tolerance become one. The caller frees the result: for each point, the one that stands for it. */
int32_t *points_merge(const Vec3 *points, size_t count, double tolerance);
