/* Closed polyhedra, convex or not, and solids made of several.
 *
 * A face is a plane and a set of directed edges, in any order, with its area on their left. It may have holes and
 * islands. Cutting needs no more than that, so loops are traced and triangulated only once, at the end (polygon.h). */
#pragma once

#include <stdint.h>

#include "geometry/hull.h"

/* The points with normal . x <= offset; the normal is a unit vector. */
typedef struct {
  Vec3 normal;
  double offset;
} HalfSpace;

typedef LIST(HalfSpace) HalfSpaces;

typedef enum {
  FACE_OUTER,
  FACE_INNER, /* laid bare by the fracture */
  FACE_SEAM   /* between two parts of one solid, so no part of its surface */
} FaceKind;

typedef struct {
  HalfSpace plane;
  FaceKind kind;
  int first, count; /* its run of edges */
} Face;

typedef struct {
  int from, to;
} Edge;

typedef struct {
  LIST(Vec3) vertices;
  LIST(Face) faces;
  LIST(Edge) edges;
  bool convex; /* known to be */
} Polyhedron;

/* Parts that do not overlap. */
typedef LIST(Polyhedron) Solid;
typedef LIST(Solid) Solids;

static inline double height_above(HalfSpace plane, Vec3 point)
{
  return vec_dot(plane.normal, point) - plane.offset;
}

static inline HalfSpace other_side(HalfSpace plane)
{
  return (HalfSpace){vec_negate(plane.normal), -plane.offset};
}

static inline HalfSpace half_space_moved(HalfSpace plane, Pose pose)
{
  const Vec3 normal = quat_rotate(pose.rotation, plane.normal);
  return (HalfSpace){normal, plane.offset + vec_dot(normal, pose.position)};
}

/* Where the face's edge of that number starts. */
static inline Vec3 face_corner(const Polyhedron *polyhedron, const Face *face, int edge)
{
  return polyhedron->vertices.items[polyhedron->edges.items[face->first + edge].from];
}

/* In the order xlo, xhi, ylo, ... */
void box_sides(Bounds box, HalfSpace sides[6]);

/* Replaces what the polyhedron held. */
void polyhedron_make_box(Polyhedron *polyhedron, Bounds box, FaceKind kind);
/* Makes a face like `model` of the edges that were added since the last face, if there are any. */
void polyhedron_end_face(Polyhedron *polyhedron, const Face *model);
void polyhedron_add_triangle(Polyhedron *polyhedron, const int corners[3], FaceKind kind);
Polyhedron polyhedron_copy(const Polyhedron *polyhedron);
/* Keeps its memory. */
void polyhedron_empty(Polyhedron *polyhedron);
void polyhedron_clear(Polyhedron *polyhedron);
void polyhedron_move(Polyhedron *polyhedron, Pose pose);

Bounds polyhedron_bounds(const Polyhedron *polyhedron);
/* The least and greatest height of a vertex. */
void polyhedron_span(const Polyhedron *polyhedron, HalfSpace plane, double *least, double *most);
Moments polyhedron_moments(const Polyhedron *polyhedron);
double face_area(const Polyhedron *polyhedron, const Face *face);

/* Removes pairs of opposite edges, and returns how many edges are left. */
size_t edges_cancel(Edge *edges, size_t count);

Bounds solid_bounds(const Solid *solid);
Moments solid_moments(const Solid *solid);
/* Frees the parts from `count` on. */
void solid_truncate(Solid *solid, size_t count);
void solid_clear(Solid *solid);
void solids_clear(Solids *solids);
