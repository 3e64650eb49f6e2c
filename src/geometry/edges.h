/* Which triangles of a surface meet at which edge. Side 3t + i runs from triangle t's corner i to its next. */
#pragma once

#include "geometry/surface.h"

static inline int32_t side_next(int32_t side)
{
  return side % 3 == 2 ? side - 2 : side + 1;
}

/* Links the sides on each edge into a ring, so a side on the rim of a hole links to itself. The caller frees it. */
int32_t *edges_link(const Surface *surface);
