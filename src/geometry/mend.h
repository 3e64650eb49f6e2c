/* Turns triangles as people save them into the boundary of a solid, and sheets. */
#pragma once

#include "geometry/surface.h"

typedef struct {
  double tolerance;    /* points and faces this near each other touch */
  double largest_hole; /* an open shell is closed if its holes have at most this share of its area */
  double largest_mean; /* and those of all shells at most this share of theirs */
} MendRules;

typedef struct {
  Surface solid; /* closed, outward, and nowhere inside itself */
  Surface sheets;
  size_t filled;      /* shells that were closed */
  double filled_area; /* their lids' */
  size_t swallowed;   /* shells wholly inside another that face the same way, and so are no cavities */
  double overlap;     /* the volume that several shells claimed */
} Mended;

/* Takes the surface, and leaves it empty. */
Mended surface_mend(Surface *surface, MendRules rules);
