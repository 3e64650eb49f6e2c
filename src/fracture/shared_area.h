/* The area that two touching shapes share, from which glue takes its strength. */
#pragma once

#include "geometry/shape.h"

enum { SHARED_CORNERS = 8 };

/* In the first shape's frame. */
typedef struct {
  double area;
  Vec3 centroid;
  Vec3 normal;                  /* the mean, from the first shape to the second; a unit vector */
  Mat3 moments;                 /* the integral of r r' over the area, with r from the centroid */
  Vec3 corners[SHARED_CORNERS]; /* those that stick out most, from the centroid; if there are fewer, some repeat */
} SharedArea;

/* `pose` places b in a's frame; either may be a half-space. Flat faces touch where they look at each other across no
 * more than `gap`. Shapes that overlap more deeply share the section through the overlap. False if they share no area:
 * apart, or meeting along an edge or at a point, as round surfaces do. */
bool shared_area_between(const Shape *a, const Shape *b, Pose pose, double gap, SharedArea *shared);
/* Takes it from the frame that `pose` places to the world. */
void shared_area_move(SharedArea *shared, Pose pose);
