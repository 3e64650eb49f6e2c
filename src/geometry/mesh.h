/* A triangle mesh with a tree, which answers questions about points and segments. */
#pragma once

#include "geometry/box_tree.h"
#include "geometry/surface.h"

/* Its first `solid_count` triangles enclose a solid; they need not share points. The rest are sheets, which have two
 * sides and nothing inside. */
typedef struct {
  Surface surface;
  size_t solid_count;
  double sheet_thickness; /* sheets stand for all that is within half of this */
  BoxTree tree;
} Mesh;

/* Takes the surface, which needs a triangle at least, and leaves it empty. */
Mesh *mesh_new(Surface *surface, size_t solid_count, double sheet_thickness);
void mesh_free(Mesh *mesh);

/* How many times the solid's triangles wrap the point: 0 outside. */
int mesh_winding(const Mesh *mesh, Vec3 point);
/* Negative inside. Outside, it looks no further than `far`, and gives that at most. */
double mesh_distance_within(const Mesh *mesh, Vec3 point, double far);

static inline double mesh_distance(const Mesh *mesh, Vec3 point)
{
  return mesh_distance_within(mesh, point, INFINITY);
}

/* The share of the segment that lies before the first triangle; infinite if it meets none. */
double mesh_first_hit(const Mesh *mesh, Vec3 from, Vec3 to);
/* The width of the solid's thinnest wall, or of its sheets. */
double mesh_thinnest_wall(const Mesh *mesh);

Vec3 triangle_nearest(Triangle triangle, Vec3 point);
