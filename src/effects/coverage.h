/* The cells that a shape covers, and by how much. */
#pragma once

#include "geometry/mould.h"
#include "grid/grid.h"

typedef struct {
  LIST(ptrdiff_t) cell;
  LIST(double) share, centre[3];
  /* If the shape misses a cell's centre, but holds a neighbour's: the bit of that side, as in the solids' links. */
  LIST(uint8_t) entrance;
} Coverage;

/* Lists this rank's covered cells, in place of those listed before. */
void coverage_find(const Grid *grid, const Shape *shape, Pose pose, Coverage *coverage);
void coverage_clear(Coverage *coverage);
