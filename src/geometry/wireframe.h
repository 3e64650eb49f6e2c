/* A solid as the outlines of its flat faces, which may have holes and several loops. That is enough to cut it by planes
 * and to measure what is left, without ever splitting a face into triangles. */
#pragma once

#include "geometry/surface.h"

typedef struct {
  int32_t from, to;
} WireEdge;

typedef struct {
  Plane plane;
  size_t first, end; /* its edges, in any order; counter-clockwise from outside */
} WireFace;

typedef struct {
  LIST(Vec3) points;
  LIST(WireEdge) edges;
  LIST(WireFace) faces;
} Wireframe;

Wireframe wireframe_of(const Surface *closed);
/* Replaces `kept` by what lies behind the plane. Points within `tolerance` are on it. */
void wireframe_clip(const Wireframe *whole, Plane plane, double tolerance, Wireframe *kept);
void wireframe_clear(Wireframe *wireframe);

double wireframe_face_area(const Wireframe *wireframe, const WireFace *face);
double wireframe_volume(const Wireframe *wireframe);
