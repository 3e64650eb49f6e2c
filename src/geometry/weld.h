/* Makes triangles that touch share their points and edges. */
#pragma once

#include "geometry/surface.h"

/* Merges equal points, and drops triangles without area and points without triangles. Then closes cracks: points on
 * their rims merge, and split the edges that they lie on, within `tolerance`. Where the rim's edges are far longer than
 * the gap, points merge across up to `widest`. */
void surface_weld(Surface *surface, double tolerance, double widest);
