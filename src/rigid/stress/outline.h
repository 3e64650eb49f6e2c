/* Where a bond's stress can peak: its outermost corners, from its centroid. */
#pragma once

#include "core/vec.h"

enum { OUTLINE_CORNERS = 8 };

typedef struct {
  float along[3][OUTLINE_CORNERS];
} Outline;

static inline void outline_set(Outline *outline, int corner, Vec3 arm)
{
  for (int axis = 0; axis < 3; axis++) outline->along[axis][corner] = (float)arm.at[axis];
}
