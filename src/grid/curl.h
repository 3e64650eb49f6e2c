/* Vorticity. It is exact to second order on the cells' edges, between the four faces that meet there. */
#pragma once

#include "grid/solids.h"

/* The first axis that vorticity has: in 2D it points along z alone. */
static inline int curl_first_axis(const Grid *grid)
{
  return grid->block.dimensions == 2 ? 2 : 0;
}

/* The component along `axis` on the lower edges of a row's first `count` cells; 0 beside a closed face, so that slip
 * along a solid is no vortex. The velocity needs one valid ghost layer. */
void curl_on_edges(const Solids *solids, Real *const *velocity, int axis, int j, int k, int count, Real *curl);

/* Keeps the edges round one plane of cells. Release `edges` with free(). */
typedef struct {
  const Solids *solids;
  Real *const *velocity;
  Real *edges;
  ptrdiff_t row, plane;
} Curls;

Curls curls_begin(const Solids *solids, Real *const *velocity);
/* Fills the own cells of a field's plane with the mean of their four edges. Take the planes in order. */
void curls_on_cells(const Curls *curls, int axis, int k, Real *curl);
