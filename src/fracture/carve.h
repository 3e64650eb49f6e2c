/* Takes from a solid what lies in a region of space. Every method of fracture is a way to choose regions. */
#pragma once

#include "fracture/solid.h"
#include "fracture/warp.h"

/* A convex cell in warped space, or all that is outside it. */
typedef struct {
  const Plane *planes;
  size_t count;
  bool outside;
  FaceKind kind; /* of the faces that it lays bare */
  Warp warp;
} Region;

/* Convex parts stay convex: they are split where the region is not. The caller clears the result. */
Solid carve(Knife *knife, const Solid *solid, const Region *region);
/* What lies in the box; the new faces are seams. */
Solid crop(Knife *knife, const Solid *solid, Bounds box);
