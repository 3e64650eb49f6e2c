/* No trace is longer than a cell, so it lands among the eight values of one octant round its start. In smooth flow a
 * vector's traces share their octant, and those are eight plain loads. Elsewhere each lane chooses between the
 * neighbours on either side. Neither needs a gather. */
#include "grid/trace.h"

#include "core/lanes.h"

/* The limiter admits a neighbour's value in full once the trace has gone 1/8 of the way to it. Admitting it at once, as
 * is usual, makes the result jump when a velocity changes sign, so round-off on a plane of symmetry would decide it. */
#define LIMITER_REACH 8

/* What stays the same along a sweep. Callers pass the location and the dimensions as constants. */
typedef struct {
  Location location;
  int dimensions;
  const Real *velocity[3];
  ptrdiff_t stride[3];
  Real scale[3]; /* from a sum of velocities to a trace's length in cells */
} Tracer;

typedef struct {
  Reals shift[3];        /* where they end, in cells from their start */
  bool alike;            /* whether they share their octant */
  ptrdiff_t downward[3]; /* then along each axis, -1 if it lies below and 0 if above */
} Traces;

/* The velocity at a location is the mean of the one, two or four nearest faces. */
ALWAYS_INLINE int faces_in_mean(Location location, int axis)
{
  return (int)location == axis ? 1 : location == ON_CELLS ? 2 : 4;
}

ALWAYS_INLINE Tracer tracer_of(const Advection *advection, Location location, int dimensions)
{
  const Grid *grid = advection->solids->grid;
  Tracer tracer = {location, dimensions, .stride = {1, grid->block.stride[1], grid->block.stride[2]}};
  for (int axis = 0; axis < dimensions; axis++) {
    tracer.velocity[axis] = advection->velocity[axis];
    tracer.scale[axis] = -advection->dt / grid->domain.spacing.at[axis] / faces_in_mean(location, axis);
  }
  return tracer;
}

ALWAYS_INLINE Reals shift_along(const Tracer *tracer, int axis, ptrdiff_t at)
{
  const int faces = faces_in_mean(tracer->location, axis);
  const Real *u = tracer->velocity[axis] + at;
  Reals sum = reals_load(u);
  if (faces > 1) sum += reals_load(u + tracer->stride[axis]);
  if (faces > 2) {
    u -= tracer->stride[tracer->location];
    sum += reals_load(u) + reals_load(u + tracer->stride[axis]);
  }
  return tracer->scale[axis] * sum;
}

/* Only the first `count` lanes matter. */
ALWAYS_INLINE Traces traces_at(const Tracer *tracer, ptrdiff_t at, int count)
{
  const unsigned all = (1u << (count < REAL_LANES ? count : REAL_LANES)) - 1;
  unsigned mixed = 0;
  Traces traces = {0};
  UNROLLED
  for (int axis = 0; axis < tracer->dimensions; axis++) {
    traces.shift[axis] = shift_along(tracer, axis, at);
    const unsigned signs = reals_signs(traces.shift[axis]);
    traces.downward[axis] = -(ptrdiff_t)(signs & 1);
    mixed |= signs ^ (unsigned)traces.downward[axis];
  }
  traces.alike = !(mixed & all);
  return traces;
}

/* The values that traces land among. The bits of a corner's number choose the far end along x, y and z. */
typedef struct {
  Reals corner[8];
} Octant;

/* These load a corner when the lanes differ: each takes the value one step toward its own shift. */
ALWAYS_INLINE Reals toward_z(const Traces *traces, const ptrdiff_t step[3], int corner, const Real *q)
{
  if (!(corner & 4)) return reals_load(q);
  return reals_select(traces->shift[2] < 0, reals_load(q - step[2]), reals_load(q + step[2]));
}

ALWAYS_INLINE Reals toward_y(const Traces *traces, const ptrdiff_t step[3], int corner, const Real *q)
{
  if (!(corner & 2)) return toward_z(traces, step, corner, q);
  return reals_select(traces->shift[1] < 0, toward_z(traces, step, corner, q - step[1]),
                      toward_z(traces, step, corner, q + step[1]));
}

ALWAYS_INLINE Reals toward_x(const Traces *traces, const ptrdiff_t step[3], int corner, const Real *q)
{
  if (!(corner & 1)) return toward_y(traces, step, corner, q);
  return reals_select(traces->shift[0] < 0, toward_y(traces, step, corner, q - step[0]),
                      toward_y(traces, step, corner, q + step[0]));
}

/* `step` holds the array's strides; negated, they trace forward in time. Callers pass `alike` as a constant. */
ALWAYS_INLINE Octant octant_of(const Traces *traces, bool alike, const Real *q, const ptrdiff_t step[3], int dimensions)
{
  ptrdiff_t to[3];
  Octant octant;
  UNROLLED
  for (int axis = 0; axis < 3; axis++) to[axis] = (step[axis] ^ traces->downward[axis]) - traces->downward[axis];
  UNROLLED
  for (int corner = 0; corner < 1 << dimensions; corner++)
    octant.corner[corner] =
        alike ? reals_load(q + (corner & 1) * to[0] + (corner >> 1 & 1) * to[1] + (corner >> 2) * to[2])
              : toward_x(traces, step, corner, q);
  return octant;
}

/* Folds the octant one axis at a time. */
ALWAYS_INLINE Reals interpolate(const Traces *traces, Octant octant, int dimensions)
{
  Reals *q = octant.corner;
  UNROLLED
  for (int axis = 0; axis < dimensions; axis++) {
    UNROLLED
    for (int n = 0; n < 1 << (dimensions - 1 - axis); n++)
      q[n] = q[2 * n] + reals_size(traces->shift[axis]) * (q[2 * n + 1] - q[2 * n]);
  }
  return q[0];
}

ALWAYS_INLINE Reals limit(Reals value, const Traces *traces, Octant octant, int dimensions)
{
  Octant lower = octant, upper = octant;
  Reals *least = lower.corner, *most = upper.corner;
  UNROLLED
  for (int axis = 0; axis < dimensions; axis++) {
    const Reals reach = reals_lesser(LIMITER_REACH * reals_size(traces->shift[axis]), reals(1));
    UNROLLED
    for (int n = 0; n < 1 << (dimensions - 1 - axis); n++) {
      least[n] = reals_lesser(least[2 * n], least[2 * n] + reach * (least[2 * n + 1] - least[2 * n]));
      most[n] = reals_greater(most[2 * n], most[2 * n] + reach * (most[2 * n + 1] - most[2 * n]));
    }
  }
  return reals_lesser(most[0], reals_greater(least[0], value));
}

ALWAYS_INLINE Reals carried_value(const Traces *traces, bool alike, const Real *field, const ptrdiff_t stride[3],
                                  int dimensions)
{
  return interpolate(traces, octant_of(traces, alike, field, stride, dimensions), dimensions);
}

ALWAYS_INLINE Reals corrected_value(const Traces *traces, bool alike, const Real *field, const ptrdiff_t stride[3],
                                    const Real *carried, const ptrdiff_t carried_stride[3], int dimensions)
{
  const ptrdiff_t reversed[3] = {-1, -carried_stride[1], -carried_stride[2]};
  const Octant ahead = octant_of(traces, alike, carried, reversed, dimensions);
  const Reals back = interpolate(traces, ahead, dimensions);
  const Octant among = octant_of(traces, alike, field, stride, dimensions);
  return limit(ahead.corner[0] + (among.corner[0] - back) / 2, traces, among, dimensions);
}

/* Kept out of the sweeps, whose registers their 27 addresses would crowd.  */
static NEVER_INLINE Reals carried_unlike(Reals x, Reals y, Reals z, const Real *field, const ptrdiff_t stride[3])
{
  const Traces traces = {.shift = {x, y, z}};
  return stride[2] ? carried_value(&traces, false, field, stride, 3) : carried_value(&traces, false, field, stride, 2);
}

static NEVER_INLINE Reals corrected_unlike(Reals x, Reals y, Reals z, const Real *field, const ptrdiff_t stride[3],
                                           const Real *carried, const ptrdiff_t carried_stride[3])
{
  const Traces traces = {.shift = {x, y, z}};
  return stride[2] ? corrected_value(&traces, false, field, stride, carried, carried_stride, 3)
                   : corrected_value(&traces, false, field, stride, carried, carried_stride, 2);
}

/* Interpolates among the values that can be reached from `at`, which extends the fluid's values into the solid. */
static Real sample_in_sight(const Solids *solids, const Real *field, Location location, ptrdiff_t at,
                            const Real shift[3])
{
  const ptrdiff_t *stride = solids->grid->block.stride;
  const bool on_faces = location != ON_CELLS;
  if (on_faces ? solids->open[location][at] == 0 : !solids->sight[at]) return field[at];
  const uint32_t sight = solids->sight[on_faces && shift[location] < 0 ? at - stride[location] : at];
  ptrdiff_t step[3];
  int sight_step[3];
  for (int axis = 0, bit = 1; axis < 3; axis++, bit *= 3) {
    step[axis] = shift[axis] < 0 ? -stride[axis] : stride[axis];
    /* Both of a face's neighbours along its own axis belong to the cell that the trace is in. */
    sight_step[axis] = (int)location == axis ? 0 : shift[axis] < 0 ? -bit : bit;
  }
  Real sum = 0, total = 1e-30; /* the value itself breaks the tie when nothing else has weight */
  UNROLLED
  for (int corner = 0; corner < 8; corner++) {
    ptrdiff_t there = at;
    int bit = 13;
    Real weight = 1;
    UNROLLED
    for (int axis = 0; axis < 3; axis++) {
      const int far = corner >> axis & 1;
      there += far * step[axis];
      bit += far * sight_step[axis];
      weight *= far ? fabs(shift[axis]) : greater(1 - fabs(shift[axis]), 0);
    }
    if (!(sight >> bit & 1)) continue;
    sum += weight * (field[there] - field[at]);
    total += weight;
  }
  return field[at] + sum / total;
}

/* A bit for each of a vector's first `count` values that lies within a cell of a solid. */
ALWAYS_INLINE unsigned near_solids(const Tracer *tracer, const uint32_t *sight, int count)
{
  const ptrdiff_t behind = tracer->location == ON_CELLS ? 0 : tracer->stride[tracer->location];
  unsigned near = 0;
  for (int lane = 0; lane < count && lane < REAL_LANES; lane++)
    near |= (unsigned)((sight[lane] & sight[lane - behind]) != SIGHT_ALL) << lane;
  return near;
}

ALWAYS_INLINE void carry(const Advection *advection, const Real *field, Range range, Patch carried, Location location,
                         int dimensions)
{
  const Solids *solids = advection->solids;
  const Tracer tracer = tracer_of(advection, location, dimensions);
  FOR_EACH_ROW (range, j, k) {
    const ptrdiff_t row = block_index(&solids->grid->block, 0, j, k), to = block_index(&carried.layout, 0, j, k);
    for (int i = range.lo[0]; i < range.hi[0]; i += REAL_LANES) {
      const Traces traces = traces_at(&tracer, row + i, range.hi[0] - i);
      const Reals *shift = traces.shift;
      /* The loads' addresses wait for the traces, so they would miss the cache one after another. */
      __builtin_prefetch(field + row + i + 2 * tracer.stride[dimensions - 1]);
      const Reals value =
          traces.alike ? carried_value(&traces, true, field + row + i, tracer.stride, dimensions)
                       : carried_unlike(shift[0], shift[1], shift[2], field + row + i, solids->grid->block.stride);
      reals_store_first(carried.values + (to + i), value, range.hi[0] - i);
    }
    for (int i = range.lo[0]; i < range.hi[0] && solids_near_row(solids, location, j, k); i += REAL_LANES) {
      unsigned near = near_solids(&tracer, solids->sight + row + i, range.hi[0] - i);
      if (!near) continue;
      const Traces traces = traces_at(&tracer, row + i, range.hi[0] - i);
      for (; near; near &= near - 1) {
        const int lane = __builtin_ctz(near);
        const Real shift[3] = {traces.shift[0][lane], traces.shift[1][lane], traces.shift[2][lane]};
        carried.values[to + i + lane] = sample_in_sight(solids, field, location, row + i + lane, shift);
      }
    }
  }
}

/* Within a cell of a solid the scheme stays plain semi-Lagrangian, as Selle and others advise. */
ALWAYS_INLINE void correct(const Advection *advection, const Real *field, Range range, Patch carried, Real *result,
                           Location location, int dimensions)
{
  const Solids *solids = advection->solids;
  const Tracer tracer = tracer_of(advection, location, dimensions);
  const ptrdiff_t carried_stride[3] = {1, carried.layout.stride[1], carried.layout.stride[2]};
  FOR_EACH_ROW (range, j, k) {
    const ptrdiff_t row = block_index(&solids->grid->block, 0, j, k), from = block_index(&carried.layout, 0, j, k);
    for (int i = range.lo[0]; i < range.hi[0]; i += REAL_LANES) {
      const Traces traces = traces_at(&tracer, row + i, range.hi[0] - i);
      const Reals *shift = traces.shift;
      const Real *q = field + row + i, *moved = carried.values + (from + i);
      const Reals value = traces.alike
                              ? corrected_value(&traces, true, q, tracer.stride, moved, carried_stride, dimensions)
                              : corrected_unlike(shift[0], shift[1], shift[2], q, solids->grid->block.stride, moved,
                                                 carried.layout.stride);
      reals_store_first(result + row + i, value, range.hi[0] - i);
    }
    for (int i = range.lo[0]; i < range.hi[0] && solids_near_row(solids, location, j, k); i += REAL_LANES)
      for (unsigned near = near_solids(&tracer, solids->sight + row + i, range.hi[0] - i); near; near &= near - 1)
        result[row + i + __builtin_ctz(near)] = carried.values[from + i + __builtin_ctz(near)];
  }
}

/* Calls a sweep with its last two arguments as constants. */
#define SPECIALISED(sweep, ...)                                                                                        \
  switch (advection->solids->grid->block.dimensions == 3 ? (int)location : -1 - (int)location) {                       \
  case ON_X_FACES: sweep(__VA_ARGS__, ON_X_FACES, 3); break;                                                           \
  case ON_Y_FACES: sweep(__VA_ARGS__, ON_Y_FACES, 3); break;                                                           \
  case ON_Z_FACES: sweep(__VA_ARGS__, ON_Z_FACES, 3); break;                                                           \
  case ON_CELLS: sweep(__VA_ARGS__, ON_CELLS, 3); break;                                                               \
  case -1 - ON_X_FACES: sweep(__VA_ARGS__, ON_X_FACES, 2); break;                                                      \
  case -1 - ON_Y_FACES: sweep(__VA_ARGS__, ON_Y_FACES, 2); break;                                                      \
  default: sweep(__VA_ARGS__, ON_CELLS, 2);                                                                            \
  }

void trace_carry(const Advection *advection, const Real *field, Location location, Range range, Patch carried)
{
  SPECIALISED(carry, advection, field, range, carried)
}

void trace_correct(const Advection *advection, const Real *field, Location location, Range range, Patch carried,
                   Real *result)
{
  SPECIALISED(correct, advection, field, range, carried, result)
}
