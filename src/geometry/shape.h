/* Shapes, in their own frame: convex ones, half-spaces, compounds of convex parts, and triangle meshes. In 2D a shape
 * is its cut through z = 0. */
#pragma once

#include "geometry/hull.h"
#include "geometry/mesh.h"

/* Up to SHAPE_MESH, in the order of shape_keys. */
typedef enum {
  SHAPE_SPHERE,
  SHAPE_CAPSULE,
  SHAPE_CYLINDER,
  SHAPE_BOX,
  SHAPE_HULL,
  SHAPE_PLANE,
  SHAPE_MESH,    /* its parts are triangles and flat regions; never dynamic */
  SHAPE_COMPOUND /* its parts are hulls */
} ShapeKind;

/* A 2D shape is held as a prism of unit depth (a disc as a cylinder), so its volume is per unit depth. */
typedef struct Shape {
  ShapeKind kind;
  int dimensions;
  double radius, half_height; /* of the round kinds, whose axis is z; a sphere is a capsule of no height */
  Vec3 half;                  /* a box's half sizes */
  Vec3 normal;                /* a plane's: a unit vector that points out of the solid side */
  Hull hull;
  struct Assembly *assembly; /* of a mesh or compound */

  /* What shape_measure derives. A half-space has no volume, and infinite thickness and reach. */
  double volume;
  Vec3 centre;                   /* of mass */
  Mat3 inertia, inverse_inertia; /* about the centre, for unit mass */
  double thickness;              /* the least width; of a mesh or compound, a typical one, which is never 0 */
  double reach;                  /* from the centre to the furthest point */
} Shape;

typedef struct Assembly {
  LIST(Shape) parts;       /* a compound's hulls, in the compound's own frame */
  BoxTree tree;            /* over them */
  Mesh *mesh;              /* drawn, weighed and shown to fluids; a compound without one uses its parts for that too */
  struct Terrain *terrain; /* of a SHAPE_MESH */
  double thinnest_wall;
  bool is_loose; /* a compound's parts only come close to its solid */
  bool spills;   /* and may reach into bodies that the solid only touches */
  Mesh *smooth;  /* of a loose compound whose mesh is drawn rough: the solid's true surface */
} Assembly;

/* The surface of a compound whose parts only come close to it; NULL for any other shape. */
static inline const Mesh *shape_true_surface(const Shape *shape)
{
  const Assembly *assembly = shape->assembly;
  return !assembly || !assembly->is_loose ? NULL : assembly->smooth ? assembly->smooth : assembly->mesh;
}

static inline bool shape_is_convex(const Shape *shape)
{
  return shape->kind <= SHAPE_PLANE;
}

/* Makes it turn about another point than its own centre of mass. */
static inline void shape_set_centre(Shape *shape, Vec3 centre)
{
  shape->reach += vec_length(vec_sub(centre, shape->centre));
  shape->centre = centre;
}

/* Completes a shape whose kind, dimensions and sizes are set. */
void shape_measure(Shape *shape);
/* Copies hulls that have volume and do not overlap. One hull without `detail` gives a SHAPE_HULL, and all else a
 * SHAPE_COMPOUND. `detail` is NULL or a closed surface, which is taken and left empty. */
Shape *shape_from_hulls(const Hull *hulls, size_t count, Surface *detail);
/* A SHAPE_MESH, which takes the mesh. Triangles that share an edge must share its points. */
Shape *shape_from_mesh(Mesh *mesh);
void shape_free(Shape *shape);

/* Negative inside. Exact near faces; beyond a hull's edges, and inside a compound without a mesh, it may be too
 * near 0. */
double shape_distance(const Shape *shape, Vec3 point);
/* The same, but a mesh may give `far` for a point that is further outside, which is much quicker. */
double shape_distance_within(const Shape *shape, Vec3 point, double far);
/* Whether any point of the segment is inside, or it crosses a sheet. */
bool shape_meets_segment(const Shape *shape, Vec3 from, Vec3 to);
/* The width of its thinnest wall; infinite for a half-space, and 0 for a sheet. */
double shape_thickness(const Shape *shape);
/* In world axes. A half-space's bounds are infinite where it is. Those of a turned mesh may be a little wide. */
Bounds shape_bounds(const Shape *shape, Pose pose);
/* The point that lies furthest along `direction`. For convex shapes other than a half-space. */
Vec3 shape_support(const Shape *shape, Vec3 direction);

/* Degrees, right-handed, about the fixed x, then y, then z axis. */
Quat rotation_from_degrees(Vec3 degrees);
