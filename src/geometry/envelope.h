/* The volume of a convex hull, many times quicker than Qhull gives it for a few hundred points. It serves to compare
 * candidates: round-off on flat sides may blur it, and no shape is made from it. */
#pragma once

#include "geometry/polyhedron.h"

typedef struct {
  Plane plane;
  int corners[3];
  int name; /* which it keeps when it moves in the list */
} EnvelopeFace;

/* A point that is still outside, and a face that it is above. */
typedef struct {
  double height;
  int point, face;
} EnvelopeLead;

/* Start with {0}. All of it is memory that is reused. */
typedef struct {
  LIST(EnvelopeFace) faces;
  LIST(EnvelopeLead) leads;
  LIST(Edge) horizon;
  LIST(bool) is_gone; /* by a face's name */
} Envelope;

/* Leaves out points up to `slack` outside, which must be above round-off. 0 if they are too flat for a hull. */
double envelope_volume(Envelope *envelope, const Vec3 *points, size_t count, double slack);
void envelope_clear(Envelope *envelope);
