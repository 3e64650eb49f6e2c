/* Polygons: as faces of a polyhedron, as lists of points, and as rings of a surface's points. */
#pragma once

#include "geometry/polyhedron.h"

typedef LIST(Vec3) Polygon;

/* Both leave each face a convex polygon with its edges in order. The first splits only those that are not convex. */
void polyhedron_make_polygons(Polyhedron *polyhedron, double tolerance);
void polyhedron_make_triangles(Polyhedron *polyhedron, double tolerance);
/* Joins runs of faces that lie in one plane. Their edges are then in no order. */
void polyhedron_join_faces(Polyhedron *polyhedron, double tolerance);

/* Replaces the polygon by a face whose edges are in order. */
void polygon_from_face(Polygon *polygon, const Polyhedron *polyhedron, const Face *face);
void polygon_from_triangle(Polygon *polygon, Triangle triangle);
/* These keep what lies in the half-space, whose normal may have any length, and what lies over another convex polygon
 * that runs counter-clockwise about `normal`. */
void polygon_clip(Polygon *polygon, Plane plane);
void polygon_clip_over(Polygon *polygon, const Polygon *other, Vec3 normal, double tolerance);
/* Twice its area, along its normal. */
Vec3 polygon_twice_area(const Polygon *polygon);

/* The same for a ring. */
Vec3 polygon_span(const Surface *surface, const int32_t *ring, size_t count);
/* Adds triangles that cover a ring, be it concave or bent: a fan from its first corner, if that covers it once. */
void polygon_fill(Surface *surface, const int32_t *ring, size_t count);
