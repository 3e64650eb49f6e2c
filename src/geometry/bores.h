/* Where a solid's surface looks at itself across empty space: bores, slots and the like. Their volume may be tiny, so
 * convex parts that go by volume alone would fill them. */
#pragma once

#include "geometry/hull.h"
#include "geometry/surface.h"

typedef struct {
  Vec3 probe;   /* a third of the way across; a hull that holds it blocks the bore */
  Plane middle; /* halfway across */
  double width;
} Bore;

typedef LIST(Bore) Bores;

/* One for each triangle that sees another further away than `least_width`; a large surface is sampled. `hull` is the
 * surface's own. The caller frees the list. */
Bores bores_find(const Surface *closed, const Hull *hull, double least_width);
bool bore_is_blocked(const Bore *bore, const Hull *hull);
