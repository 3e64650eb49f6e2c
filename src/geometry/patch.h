/* Turns the direction in which two shapes meet into the points at which they do. */
#pragma once

#include "geometry/collide.h"

/* A face is taken as the direction of contact unless another is better by this share of the thinner shape. Resting
 * bodies then keep one normal, and do not flicker between near ties. */
#define FACE_PREFERENCE 1e-3

enum { FEATURE_POINTS = 32, PATCH_POINTS = 2 * FEATURE_POINTS + 2 };

/* The part of a shape's core that faces a direction: a point, a segment, or a polygon that is counter-clockwise about
 * its outward normal. */
typedef struct {
  int count;
  Vec3 normal;
  Vec3 points[FEATURE_POINTS];
} Feature;

/* Like a manifold, with any number of points. */
typedef struct {
  int count;
  Vec3 points[PATCH_POINTS];
  double separations[PATCH_POINTS];
} Patch;

/* `direction` is a unit vector in the shape's frame. */
void feature_facing(const Shape *shape, Vec3 direction, Feature *feature);
void feature_of_face(const Hull *hull, const HullFace *face, Feature *feature);
void feature_move(Feature *feature, Vec3 position, const Mat3 *rotation);

/* The corners of the region where the features overlap, seen along `normal`, which points from a to b. */
void patch_between(const Feature *a, const Feature *b, Vec3 normal, Patch *patch);
/* The corners of the part of `other` that lies straight above or below a polygon, and their heights. */
void patch_over_face(const Feature *face, const Feature *other, Patch *patch);
/* The index of the point with the least separation. */
int patch_deepest(const Patch *patch);
/* Keeps the few points within the margin that bear the load best. The manifold's normal must be set. */
void patch_reduce(Patch *patch, double margin, double tolerance, Manifold *manifold);
