/* No trace is longer than a cell, so it lands among the eight values of one octant round its start. In smooth flow a
 * vector's traces share the octant of those before them, and those are eight plain loads. Elsewhere each lane chooses
 * between the neighbours on either side. Neither needs a gather. */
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

/* Where a vector's traces end, in cells from their start. */
typedef struct {
  Reals shift[3];
} Traces;

/* An octant in which a sweep expects traces to end. Its loads then need not wait for the traces. */
typedef struct {
  Real scale[3];     /* from a sum of velocities to a shift toward it */
  ptrdiff_t sign[3]; /* 1 if it lies above, and -1 if below */
} Heading;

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

ALWAYS_INLINE Traces traces_at(const Tracer *tracer, const Real scale[3], ptrdiff_t at)
{
  Traces traces = {0};
  UNROLLED
  for (int axis = 0; axis < tracer->dimensions; axis++) {
    const int faces = faces_in_mean(tracer->location, axis);
    const Real *u = tracer->velocity[axis] + at;
    Reals sum = reals_load(u);
    if (faces > 1) sum += reals_load(u + tracer->stride[axis]);
    if (faces > 2) {
      u -= tracer->stride[tracer->location];
      sum += reals_load(u) + reals_load(u + tracer->stride[axis]);
    }
    traces.shift[axis] = scale[axis] * sum;
  }
  return traces;
}

/* That of one lane. */
ALWAYS_INLINE Heading heading_of(const Tracer *tracer, Traces traces, int lane)
{
  Heading heading = {0};
  UNROLLED
  for (int axis = 0; axis < tracer->dimensions; axis++) {
    heading.sign[axis] = 1 - 2 * (ptrdiff_t)(reals_signs(traces.shift[axis]) >> lane & 1);
    heading.scale[axis] = (Real)heading.sign[axis] * tracer->scale[axis];
  }
  return heading;
}

/* Whether traces that were scaled by a heading all follow it. */
ALWAYS_INLINE bool all_follow(const Traces *traces)
{
  return !reals_signs((Reals)((RealMask)traces->shift[0] | (RealMask)traces->shift[1] | (RealMask)traces->shift[2]));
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

/* `step` holds the array's strides; negated, they trace forward in time. The heading is a constant NULL unless all the
 * traces follow it. */
ALWAYS_INLINE Octant octant_of(const Traces *traces, const Heading *heading, const Real *q, const ptrdiff_t step[3],
                               int dimensions)
{
  ptrdiff_t to[3] = {0};
  Octant octant;
  UNROLLED
  for (int axis = 0; heading && axis < dimensions; axis++) to[axis] = heading->sign[axis] * step[axis];
  UNROLLED
  for (int corner = 0; corner < 1 << dimensions; corner++)
    octant.corner[corner] =
        heading ? reals_load(q + (corner & 1) * to[0] + (corner >> 1 & 1) * to[1] + (corner >> 2) * to[2])
                : toward_x(traces, step, corner, q);
  return octant;
}

ALWAYS_INLINE Traces lengths_of(Traces traces, const Heading *heading)
{
  UNROLLED
  for (int axis = 0; !heading && axis < 3; axis++) traces.shift[axis] = reals_size(traces.shift[axis]);
  return traces;
}

/* Folds the octant one axis at a time. */
ALWAYS_INLINE Reals interpolate(Traces lengths, Octant octant, int dimensions)
{
  Reals *q = octant.corner;
  UNROLLED
  for (int axis = 0; axis < dimensions; axis++) {
    UNROLLED
    for (int n = 0; n < 1 << (dimensions - 1 - axis); n++)
      q[n] = q[2 * n] + lengths.shift[axis] * (q[2 * n + 1] - q[2 * n]);
  }
  return q[0];
}

ALWAYS_INLINE Reals limit(Reals value, Traces lengths, Octant octant, int dimensions)
{
  Octant lower = octant, upper = octant;
  Reals *least = lower.corner, *most = upper.corner;
  UNROLLED
  for (int axis = 0; axis < dimensions; axis++) {
    const Reals reach = reals_lesser(LIMITER_REACH * lengths.shift[axis], reals(1));
    UNROLLED
    for (int n = 0; n < 1 << (dimensions - 1 - axis); n++) {
      least[n] = reals_lesser(least[2 * n], least[2 * n] + reach * (least[2 * n + 1] - least[2 * n]));
      most[n] = reals_greater(most[2 * n], most[2 * n] + reach * (most[2 * n + 1] - most[2 * n]));
    }
  }
  return reals_lesser(most[0], reals_greater(least[0], value));
}

ALWAYS_INLINE Reals carried_value(const Traces *traces, const Heading *heading, const Real *field,
                                  const ptrdiff_t stride[3], int dimensions)
{
  return interpolate(lengths_of(*traces, heading), octant_of(traces, heading, field, stride, dimensions), dimensions);
}

ALWAYS_INLINE Reals corrected_value(const Traces *traces, const Heading *heading, const Real *field,
                                    const ptrdiff_t stride[3], const Real *carried, const ptrdiff_t carried_stride[3],
                                    int dimensions)
{
  const ptrdiff_t reversed[3] = {-1, -carried_stride[1], -carried_stride[2]};
  const Octant ahead = octant_of(traces, heading, carried, reversed, dimensions);
  const Reals back = interpolate(lengths_of(*traces, heading), ahead, dimensions);
  const Octant among = octant_of(traces, heading, field, stride, dimensions);
  return limit(ahead.corner[0] + (among.corner[0] - back) / 2, lengths_of(*traces, heading), among, dimensions);
}

/* Kept out of the sweeps, whose registers their 27 addresses would crowd.  */
static NEVER_INLINE Reals carried_unlike(Reals x, Reals y, Reals z, const Real *field, const ptrdiff_t stride[3])
{
  const Traces traces = {.shift = {x, y, z}};
  return stride[2] ? carried_value(&traces, NULL, field, stride, 3) : carried_value(&traces, NULL, field, stride, 2);
}

static NEVER_INLINE Reals corrected_unlike(Reals x, Reals y, Reals z, const Real *field, const ptrdiff_t stride[3],
                                           const Real *carried, const ptrdiff_t carried_stride[3])
{
  const Traces traces = {.shift = {x, y, z}};
  return stride[2] ? corrected_value(&traces, NULL, field, stride, carried, carried_stride, 3)
                   : corrected_value(&traces, NULL, field, stride, carried, carried_stride, 2);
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

/* One row of each array, from its index 0. */
typedef struct {
  const Real *field;
  Real *carried, *result;
  ptrdiff_t carried_stride[3];
} Rows;

/* The last vector is moved back to end with the row. */
ALWAYS_INLINE void sweep_row(const Tracer *tracer, const Block *block, const Block *carried_layout, ptrdiff_t row,
                             Rows rows, int lo, int hi, bool corrects)
{
  const int dimensions = tracer->dimensions, last = PetscMax(hi - REAL_LANES, lo);
  const bool whole = hi - lo >= REAL_LANES;
  Real *to = corrects ? rows.result : rows.carried;
  Heading heading = heading_of(tracer, traces_at(tracer, tracer->scale, row + lo), 0);
  for (int next = lo; next < hi;) {
    for (; next < hi && whole; next += REAL_LANES) {
      const int i = PetscMin(next, last);
      const Traces traces = traces_at(tracer, heading.scale, row + i);
      if (!all_follow(&traces)) break;
      const Real *q = rows.field + i;
      reals_store(to + i, corrects ? corrected_value(&traces, &heading, q, tracer->stride, rows.carried + i,
                                                     rows.carried_stride, dimensions)
                                   : carried_value(&traces, &heading, q, tracer->stride, dimensions));
    }
    if (next >= hi) break;
    const int i = PetscMin(next, last);
    const Traces traces = traces_at(tracer, tracer->scale, row + i);
    const Reals x = traces.shift[0], y = traces.shift[1], z = traces.shift[2];
    const Real *q = rows.field + i;
    reals_store_first(to + i,
                      corrects ? corrected_unlike(x, y, z, q, block->stride, rows.carried + i, carried_layout->stride)
                               : carried_unlike(x, y, z, q, block->stride),
                      hi - i);
    heading = heading_of(tracer, traces, REAL_LANES - 1);
    next += REAL_LANES;
  }
}

/* Within a cell of a solid the scheme stays plain semi-Lagrangian, as Selle and others advise. */
ALWAYS_INLINE void mend_row(const Tracer *tracer, const Solids *solids, ptrdiff_t row, Rows rows, int lo, int hi,
                            bool corrects)
{
  for (int i = lo; i < hi; i += REAL_LANES) {
    unsigned near = near_solids(tracer, solids->sight + row + i, hi - i);
    if (!near) continue;
    const Traces traces = traces_at(tracer, tracer->scale, row + i);
    for (; near; near &= near - 1) {
      const int lane = __builtin_ctz(near), at = i + lane;
      const Real shift[3] = {traces.shift[0][lane], traces.shift[1][lane], traces.shift[2][lane]};
      if (corrects)
        rows.result[at] = rows.carried[at];
      else
        rows.carried[at] = sample_in_sight(solids, rows.field - row, tracer->location, row + at, shift);
    }
  }
}

ALWAYS_INLINE void sweep(const Advection *advection, const Real *field, Range range, Patch carried, Real *result,
                         bool corrects, Location location, int dimensions)
{
  const Solids *solids = advection->solids;
  const Block *block = &solids->grid->block;
  const Tracer tracer = tracer_of(advection, location, dimensions);
  FOR_EACH_ROW (range, j, k) {
    const ptrdiff_t row = block_index(block, 0, j, k);
    const Rows rows = {field + row,
                       carried.values + block_index(&carried.layout, 0, j, k),
                       corrects ? result + row : NULL,
                       {1, carried.layout.stride[1], carried.layout.stride[2]}};
    sweep_row(&tracer, block, &carried.layout, row, rows, range.lo[0], range.hi[0], corrects);
    if (solids_near_row(solids, location, j, k))
      mend_row(&tracer, solids, row, rows, range.lo[0], range.hi[0], corrects);
  }
}

/* Calls the sweep with its last two arguments as constants. */
#define SPECIALISED(...)                                                                                               \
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
  SPECIALISED(advection, field, range, carried, NULL, false)
}

void trace_correct(const Advection *advection, const Real *field, Location location, Range range, Patch carried,
                   Real *result)
{
  SPECIALISED(advection, field, range, carried, result, true)
}
