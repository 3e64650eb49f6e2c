/* Closed polyhedra, convex or not.
 *
 * A face is a plane and a set of directed edges, in any order, with its area on their left. It may have holes and
 * islands. Cutting needs no more than that, so it never traces a loop or splits a face into triangles. */
#pragma once

#include <string.h>

#include "geometry/surface.h"

#define LIST_COPY(to, from)                                                                                            \
  do {                                                                                                                 \
    (to).count = (from).count;                                                                                         \
    LIST_RESERVE(to, (from).count);                                                                                    \
    if ((from).count) memcpy((to).items, (from).items, (from).count * sizeof *(from).items);                           \
  } while (0)

/* As a half-space, a plane stands for what lies behind it. */
typedef LIST(Plane) Planes;

typedef enum {
  FACE_OUTER,
  FACE_INNER, /* laid bare by a fracture */
  FACE_SEAM   /* between two parts of one solid, so no part of its surface */
} FaceKind;

typedef struct {
  Plane plane;
  FaceKind kind;
  int first, count; /* its run of edges */
  int source;       /* a mark of the caller's, which cuts pass on; the faces that they make have 0 */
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

static inline double height_above(Plane plane, Vec3 point)
{
  return vec_dot(plane.normal, point) - plane.offset;
}

static inline Plane other_side(Plane plane)
{
  return (Plane){vec_negate(plane.normal), -plane.offset};
}

static inline Plane plane_moved(Plane plane, Pose pose)
{
  const Vec3 normal = quat_rotate(pose.rotation, plane.normal);
  return (Plane){normal, plane.offset + vec_dot(normal, pose.position)};
}

/* Where the face's edge of that number starts. */
static inline Vec3 face_corner(const Polyhedron *polyhedron, const Face *face, int edge)
{
  return polyhedron->vertices.items[polyhedron->edges.items[face->first + edge].from];
}

/* Makes a face like `model` of the edges that were added since the last face, if there are any. */
static inline void polyhedron_end_face(Polyhedron *polyhedron, const Face *model)
{
  const Face *last = polyhedron->faces.count ? &polyhedron->faces.items[polyhedron->faces.count - 1] : NULL;
  const int first = last ? last->first + last->count : 0, count = (int)polyhedron->edges.count - first;
  if (!count) return;
  LIST_PUSH(polyhedron->faces, *model);
  polyhedron->faces.items[polyhedron->faces.count - 1].first = first;
  polyhedron->faces.items[polyhedron->faces.count - 1].count = count;
}

/* In the order xlo, xhi, ylo, ... */
void box_sides(Bounds box, Plane sides[6]);

/* Replaces what the polyhedron held. */
void polyhedron_make_box(Polyhedron *polyhedron, Bounds box, FaceKind kind);
void polyhedron_add_triangle(Polyhedron *polyhedron, const int corners[3], FaceKind kind);
/* If its triangles do not share points, neither will the faces of a cut. */
Polyhedron polyhedron_of(const Surface *closed);
Polyhedron polyhedron_copy(const Polyhedron *polyhedron);
/* These two keep its memory. */
void polyhedron_assign(Polyhedron *polyhedron, const Polyhedron *from);
void polyhedron_empty(Polyhedron *polyhedron);
void polyhedron_clear(Polyhedron *polyhedron);
void polyhedron_move(Polyhedron *polyhedron, Pose pose);

Bounds polyhedron_bounds(const Polyhedron *polyhedron);
/* The least and greatest height of a vertex. */
void polyhedron_span(const Polyhedron *polyhedron, Plane plane, double *least, double *most);
void polyhedron_add_moments(const Polyhedron *polyhedron, Moments *moments);
double polyhedron_volume(const Polyhedron *polyhedron);
double face_area(const Polyhedron *polyhedron, const Face *face);

/* Removes pairs of opposite edges, and returns how many edges are left. */
size_t edges_cancel(Edge *edges, size_t count);
