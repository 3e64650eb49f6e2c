/* The boundary of a solid whose surface crosses or touches itself. */
#pragma once

#include "geometry/surface.h"

/* Replaces a closed surface by the closed, outward boundary of all that it wraps, once or more and either way round.
 * Faces within `tolerance` of each other count as touching. A surface that is such a boundary stays as it is. */
void surface_unite(Surface *surface, double tolerance);
