/* Which triangles of a surface meet at which edge. Side 3t + i runs from triangle t's corner i to its next. */
#pragma once

#include "geometry/surface.h"

static inline int32_t side_next(int32_t side)
{
  return side % 3 == 2 ? side - 2 : side + 1;
}

/* Links the sides on each edge into a ring, so a side on the rim of a hole links to itself. The caller frees it. */
int32_t *edges_link(const Surface *surface);

/* Whether just one other side shares its edge. */
static inline bool side_has_twin(const int32_t *ring, int32_t side)
{
  return ring[side] != side && ring[ring[side]] == side;
}

/* For each side, whether an odd number share its edge. The caller frees it. */
bool *edges_find_odd(const Surface *surface);
