/* The connected pieces of a welded surface. */
#pragma once

#include "geometry/surface.h"

typedef struct {
  Surface surface;
  bool was_mixed;   /* its triangles did not agree on which side is out */
  double hole_area; /* of the lids that would close it */
  bool is_open;
} Shell;

typedef LIST(Shell) Shells;

/* Each shell comes without doubled triangles, and wound one way: that of most of its area. */
Shells shells_split(const Surface *surface);
void shells_clear(Shells *shells);

/* Puts a lid on every hole. */
void surface_fill_holes(Surface *surface);
