/* The cells that a shape covers, and by how much. */
#pragma once

#include "core/index.h"
#include "geometry/mould.h"
#include "grid/grid.h"

typedef struct {
  LIST(ptrdiff_t) cell;
  LIST(double) share, peak; /* over a time, the mean share and the largest */
  LIST(double) centre[3];
  /* If the shape misses a cell's centre, but holds a neighbour's: the bit of that side, as in the solids' links. */
  LIST(uint8_t) entrance;
  LIST(double) motion[3]; /* of dust alone: the mean velocity of what raises it */
} Coverage;

/* Lists this rank's covered cells, in place of those listed before. */
void coverage_find(const Grid *grid, const Shape *shape, Pose pose, Coverage *coverage);
/* Adds the coverage of an instant, which stands for the share `weight` of a time. `places` finds the sum's cells. */
void coverage_add(Coverage *sum, Index *places, const Coverage *instant, double weight);
void coverage_empty(Coverage *coverage);
void coverage_clear(Coverage *coverage);
