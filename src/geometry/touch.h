/* A convex shape against one triangle of a mesh. Private to geometry/. */
#pragma once

#include "geometry/patch.h"

typedef struct {
  const Shape *convex;
  const Assembly *assembly;
  int32_t index;
  Pose pose; /* of the terrain, in the convex shape's frame; the triangle and its normal are in that frame too */
  Triangle triangle;
  Vec3 normal; /* out of the solid; a sheet's is on the side of the convex shape's centre. Zero without an area */
  bool is_sheet;
} Touch;

Touch touch_of(const Shape *convex, const Assembly *assembly, int32_t index, Pose pose);
/* How far the convex shape is above the triangle's plane. */
double touch_height(const Touch *touch);
/* Whether the point lies straight above or below the triangle. */
bool touch_covers(const Touch *touch, Vec3 point);
/* As `collide`, without a sheet's thickness. */
void touch_collide(const Touch *touch, double margin, Manifold *manifold);
