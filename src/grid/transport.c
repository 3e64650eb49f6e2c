#include "grid/transport.h"

#include <string.h>

#include "core/lanes.h"

/* The flow through a side is the mean of the two faces that it straddles: this step apart, or 0 for a cell's side. */
static ptrdiff_t straddle(const Transport *transport)
{
  return transport->location == ON_CELLS ? 0 : transport->solids->grid->block.stride[transport->location];
}

/* Upwind, with van Leer's limited slope if the value further upstream can be reached. */
static Real side_near_solids(const Transport *transport, int axis, ptrdiff_t at, Real flow)
{
  const ptrdiff_t step = transport->solids->grid->block.stride[axis], onward = flow > 0 ? step : -step;
  const ptrdiff_t from = flow > 0 ? at - step : at, side_behind = flow > 0 ? from : from + step;
  const uint8_t *links = transport->solids->links + side_behind;
  const Real *q = transport->field + from;
  const bool reachable = (links[0] | links[-straddle(transport)]) & 1 << 2 * axis;
  const Real ahead = q[onward] - q[0], behind = reachable ? q[0] - q[-onward] : 0;
  return ahead * behind > 0 ? q[0] + ahead * behind / (ahead + behind) : q[0];
}

static void redo_near_solids(const Transport *transport, int axis, ptrdiff_t first, int count, const Real *flow,
                             Real *sides)
{
  const ptrdiff_t step = transport->solids->grid->block.stride[axis];
  const uint32_t *below = transport->solids->sight + first - 2 * step, *above = below + 3 * step;
  uint32_t common = SIGHT_ALL;
  for (int i = 0; i < count; i++) common &= below[i] & above[i];
  for (int i = 0; i < count && common != SIGHT_ALL; i++)
    if ((below[i] & above[i]) != SIGHT_ALL) sides[i] = side_near_solids(transport, axis, first + i, flow[i]);
}

/* Central fluxes keep the energy of whole faces, but the projection counts a cut face by its open share, and between
 * them they could feed a disturbance at a curved body. Upwinding at cut faces drains it. Up to a cell Reynolds number
 * of 20 the body's friction does that, and the fluxes stay central. */
static void redo_at_cut_faces(const Transport *transport, int axis, ptrdiff_t first, int count, const Real *flow,
                              Real *sides)
{
  const ptrdiff_t step = transport->solids->grid->block.stride[axis];
  const float *above = transport->solids->open[transport->location] + first, *below = above - step;
  int cut = 0;
  for (int i = 0; i < count; i++) cut |= below[i] * above[i] < 1;
  const Real calm =
      2 * 20 * transport->viscosity / transport->solids->grid->domain.spacing.at[axis]; /* flow is doubled */
  for (int i = 0; i < count && cut; i++)
    if (below[i] * above[i] < 1 && fabs(flow[i]) > calm)
      sides[i] += (1 - calm / fabs(flow[i])) * (side_near_solids(transport, axis, first + i, flow[i]) - sides[i]);
}

/* The lower sides across an axis of `count` volumes, from the index `first` on. */
static void find_sides(const TransportSweep *sweep, int axis, ptrdiff_t first, int count, Real *sides)
{
  const Transport *transport = &sweep->transport;
  const Real *faces = transport->flow[axis] + first, *behind = faces - straddle(transport);
  Real *flow = sweep->flow;
  if (transport->scheme.wide || transport->solids->any)
    for (int i = 0; i < count; i += REAL_LANES) reals_store(flow + i, reals_load(faces + i) + reals_load(behind + i));
  transport->scheme.reconstruct(count, transport->field + first, transport->solids->grid->block.stride[axis], flow,
                                sides);
  if (!transport->solids->any) return;
  if (transport->scheme.wide)
    redo_near_solids(transport, axis, first, count, flow, sides);
  else if (transport->location != ON_CELLS)
    redo_at_cut_faces(transport, axis, first, count, flow, sides);
}

/* For the row's volumes at a side of the domain that passes gas. */
static void set_boundary_sides(const TransportSweep *sweep, int side, int j, int k)
{
  const Transport *transport = &sweep->transport;
  const Block *block = &transport->solids->grid->block;
  const int axis = side_axis(side), edge = side_is_upper(side) ? sweep->range.hi[axis] - 1 : 0;
  Real *outer = side_is_upper(side) ? sweep->upper[axis] : sweep->lower[axis];
  const Real *inner = side_is_upper(side) ? sweep->lower[axis] : sweep->upper[axis];
  const Real *faces = transport->flow[axis] + sweep->first + side % 2 * block->stride[axis];
  if (axis > 0 && (axis == 1 ? j : k) != edge) return;
  for (int i = axis ? 0 : edge, end = axis ? sweep->range.hi[0] : edge + 1; i < end; i++) {
    const Real flow = faces[i] + faces[i - straddle(transport)];
    const bool enters = side_is_upper(side) ? flow < 0 : flow > 0;
    if ((int)transport->location == axis) /* half of this volume is outside: go one-sided as gas leaves, else level */
      outer[i] = enters ? inner[i] : 2 * transport->field[sweep->first + i] - inner[i];
    else if (enters)
      outer[i] = ghost_value(block, transport->upstream, side, i, j, k);
  }
}

/* How many rows pass before an upper side across the axis is a lower one. */
static size_t rows_kept(const TransportSweep *sweep, int axis)
{
  return axis == 2 ? (size_t)sweep->range.hi[1] : (size_t)axis;
}

TransportSweep transport_begin(const Transport *transport)
{
  const Block *block = &transport->solids->grid->block;
  TransportSweep sweep = {*transport, .range = block_range(block, transport->location)};
  sweep.row_size = (size_t)(sweep.range.hi[0] / REAL_LANES + 2) * REAL_LANES;
  sweep.flow = memory_new_aligned(sweep.row_size, sizeof(Real));
  for (int axis = 0; axis < 3 && axis < block->dimensions; axis++)
    sweep.kept[axis] = memory_new_aligned((rows_kept(&sweep, axis) + 1) * sweep.row_size, sizeof(Real));
  return sweep;
}

void transport_end(TransportSweep *sweep)
{
  free(sweep->flow);
  for (int axis = 0; axis < 3; axis++) free(sweep->kept[axis]);
}

/* The domain's last face has no ghosts enough for an upper side. It needs none, unless the boundary sets it. */
void transport_take_row(TransportSweep *sweep, int j, int k)
{
  const Grid *grid = sweep->transport.solids->grid;
  const Block *block = &grid->block;
  const int count = sweep->range.hi[0];
  const ptrdiff_t first = sweep->first = block_index(block, 0, j, k);
  find_sides(sweep, 0, first, block->n[0] + 1, sweep->lower[0] = sweep->kept[0]);
  sweep->upper[0] = sweep->lower[0] + 1;
  sweep->upper[0][block->n[0]] = sweep->lower[0][block->n[0]];
  for (int axis = 1; axis < 3 && axis < block->dimensions; axis++) {
    const size_t kept = rows_kept(sweep, axis);
    const int index = axis == 1 ? j : k;
    sweep->lower[axis] = sweep->kept[axis] + sweep->rows_done % (kept + 1) * sweep->row_size;
    sweep->upper[axis] = sweep->kept[axis] + (sweep->rows_done + kept) % (kept + 1) * sweep->row_size;
    if (index == 0) find_sides(sweep, axis, first, count, sweep->lower[axis]);
    if (index < block->n[axis])
      find_sides(sweep, axis, first + block->stride[axis], count, sweep->upper[axis]);
    else
      memcpy(sweep->upper[axis], sweep->lower[axis], (size_t)count * sizeof(Real));
  }
  sweep->rows_done++;
  for (int side = 0; side < 2 * block->dimensions; side++)
    if (block_ends_at(block, side) && domain_passes_gas(&grid->domain, side)) set_boundary_sides(sweep, side, j, k);
}

ALWAYS_INLINE void find_change(int dimensions, const TransportSweep *sweep, double dt, Real *change)
{
  const Transport *transport = &sweep->transport;
  const Grid *grid = transport->solids->grid;
  const ptrdiff_t across = straddle(transport), count = sweep->range.hi[0];
  const Real *q = transport->field + sweep->first;
  const ptrdiff_t next_row = sweep->first + grid->block.stride[1];
  const ptrdiff_t reach = (transport->scheme.wide ? 3 : 1) * grid->block.stride[dimensions - 1];
  UNROLLED
  for (int axis = 0; axis < dimensions; axis++) {
    /* Each pass fetches one array's next row: the rows are too short for the processor to see them coming. */
    const Real *ahead = axis && sweep->results[axis - 1] ? sweep->results[axis - 1] : transport->field + reach;
    const Real scale = (Real)(dt / grid->domain.spacing.at[axis] / 2);
    const Real *in = transport->flow[axis] + sweep->first, *out = in + grid->block.stride[axis];
    const Real *lower = sweep->lower[axis], *upper = sweep->upper[axis];
    for (ptrdiff_t i = 0; i < count; i += REAL_LANES) {
      __builtin_prefetch(ahead + next_row + i, 0, 2);
      const Reals own = reals_load(q + i);
      const Reals net = (reals_load(in + i) + reals_load(in + i - across)) * (reals_load(lower + i) - own) -
                        (reals_load(out + i) + reals_load(out + i - across)) * (reals_load(upper + i) - own);
      reals_store(change + i, axis ? reals_load(change + i) + scale * net : scale * net);
    }
  }
}

void transport_find_change(const TransportSweep *sweep, double dt, Real *change)
{
  sweep->transport.solids->grid->block.dimensions == 2 ? find_change(2, sweep, dt, change)
                                                       : find_change(3, sweep, dt, change);
}
