/* Cuts polyhedra with planes. */
#pragma once

#include "geometry/polyhedron.h"

/* What one cut knows of a vertex. */
typedef struct {
  double height; /* exactly 0 on the plane */
  int link;      /* the first crossing on its edges; of a crossing, the next. -1 ends the chain */
  int far_end;   /* of a crossing's edge */
} KnifeMark;

/* Where a face's outline meets the plane. */
typedef struct {
  double along;
  int vertex;
} KnifeStop;

/* Start with {tolerance}. The rest is memory that cuts reuse. */
typedef struct {
  double tolerance; /* a vertex this near a plane is on it */
  LIST(KnifeMark) marks;
  LIST(KnifeStop) stops;
  Polyhedron spare;
} Knife;

typedef enum { KEPT_NONE, KEPT_SOME, KEPT_ALL } Kept;

/* Keeps what lies in the half-space, and closes it with a face of the given kind. A seam in the plane takes that kind
 * too, and counts as a change. */
Kept knife_clip(Knife *knife, Polyhedron *polyhedron, Plane plane, FaceKind kind);
/* The same for what lies in all of them. */
Kept knife_clip_all(Knife *knife, Polyhedron *polyhedron, const Plane *planes, size_t count, FaceKind kind);
/* Splits the faces that cross the plane, and leaves the polyhedron whole. */
void knife_score(Knife *knife, Polyhedron *polyhedron, Plane plane);
/* Drops the vertices that no edge uses. */
void knife_compact(Knife *knife, Polyhedron *polyhedron);
void knife_clear(Knife *knife);
