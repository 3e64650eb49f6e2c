/* Semi-Lagrangian advection, A q (x) = q(x - dt u), from Stam, SIGGRAPH 1999; and the MacCormack correction
 *
 *   q' = A q + (q - A^R A q) / 2,    with A^R the same step backward in time,
 *
 * from Selle, Fedkiw, Kim, Liu and Rossignac, J. Sci. Comput. 35 (2008), limited to the values that the trace lands
 * among. The correction cancels the straight trace's error too, so it is second order in space.
 *
 * Steps are split until no trace is longer than a cell. A sample then only chooses between the neighbours on either
 * side, which vectorises as blends of plain loads, and no trace can jump a wall or outrun the halo. */
#include "grid/advect.h"

#include "core/simd.h"
#include "grid/finite.h"

/* The limiter admits a neighbour's value in full once the trace has gone 1/8 of the way to it. Admitting it at once, as
 * is usual, makes the result jump when a velocity changes sign, so round-off on a plane of symmetry would decide it. */
#define LIMITER_REACH 8

typedef struct {
  Real value, least, most;
} Sample;

ALWAYS_INLINE Sample mix(Sample here, Sample there, Real shift)
{
  const Real share = fabs(shift), reach = lesser(LIMITER_REACH * share, 1);
  return (Sample){here.value + share * (there.value - here.value),
                  here.least + reach * lesser(there.least - here.least, 0),
                  here.most + reach * greater(there.most - here.most, 0)};
}

ALWAYS_INLINE Real toward(Real shift, Real below, Real above)
{
  return simd_choose(shift < 0, below, above);
}

/* Along x between a row of three values. */
ALWAYS_INLINE Sample sample_line(Real below, Real here, Real above, Real x)
{
  const Real rise = toward(x, below, above) - here, far = here + lesser(LIMITER_REACH * fabs(x), 1) * rise;
  return (Sample){here + fabs(x) * rise, lesser(here, far), greater(here, far)};
}

/* In the plane through `below` or `above`, whichever z points to. */
ALWAYS_INLINE Sample sample_plane(const Real *below, const Real *above, ptrdiff_t row, Real x, Real y, Real z)
{
#define AT(offset) toward(z, below[offset], above[offset])
#define BESIDE(offset) toward(y, AT((offset)-row), AT((offset) + row))
  return mix(sample_line(AT(-1), AT(0), AT(1), x), sample_line(BESIDE(-1), BESIDE(0), BESIDE(1), x), y);
#undef BESIDE
#undef AT
}

/* q interpolated at (x, y, z) cells from q[0]. What a caller leaves unused is never computed. */
ALWAYS_INLINE Sample sample(const Real *q, ptrdiff_t row, ptrdiff_t plane, Real x, Real y, Real z, int dimensions)
{
  const Sample level = sample_plane(q, q, row, x, y, 0);
  return dimensions == 2 ? level : mix(level, sample_plane(q - plane, q + plane, row, x, y, z), z);
}

/* One row's work: where its traces end, in cells from their start, and the arrays at its first value. */
typedef struct {
  int count;
  ptrdiff_t row, plane;
  Real *shift[3];
  const Real *field, *carried;
  Real *result;
} Row;

ALWAYS_INLINE void carry_row(Row r, int dimensions)
{
  INDEPENDENT
  for (int i = 0; i < r.count; i++)
    r.result[i] = sample(r.field + i, r.row, r.plane, r.shift[0][i], r.shift[1][i], r.shift[2][i], dimensions).value;
}

ALWAYS_INLINE void correct_row(Row r, int dimensions)
{
  INDEPENDENT
  for (int i = 0; i < r.count; i++) {
    const Real back =
        sample(r.carried + i, r.row, r.plane, -r.shift[0][i], -r.shift[1][i], -r.shift[2][i], dimensions).value;
    r.result[i] = r.carried[i] + (r.field[i] - back) / 2;
  }
  INDEPENDENT
  for (int i = 0; i < r.count; i++) {
    const Sample among = sample(r.field + i, r.row, r.plane, r.shift[0][i], r.shift[1][i], r.shift[2][i], dimensions);
    r.result[i] = clamp(r.result[i], among.least, among.most);
  }
}

/* The velocity at a location is the mean of the one, two or four nearest faces. */
static void trace_row(const Advection *advection, Location location, ptrdiff_t first, Row r)
{
  const Grid *grid = advection->solids->grid;
  for (int axis = 0; axis < grid->block.dimensions; axis++) {
    const bool own = (int)location == axis;
    const ptrdiff_t along = own ? 0 : grid->block.stride[axis];
    const ptrdiff_t across = own || location == ON_CELLS ? 0 : -grid->block.stride[location];
    const Real scale = -advection->dt / advection->splits / grid->domain.spacing.at[axis] / 4;
    const Real *restrict u = advection->velocity[axis] + first;
    Real *restrict shift = r.shift[axis];
    for (int i = 0; i < r.count; i++)
      shift[i] = scale * ((u[i] + u[i + along]) + (u[i + across] + u[i + along + across]));
  }
}

/* Interpolates among the values that can be reached from `at`, which extends the fluid's values into the solid. */
static Real sample_in_sight(const Solids *solids, const Real *field, Location location, ptrdiff_t at,
                            const Real shift[3])
{
  const ptrdiff_t *stride = solids->grid->block.stride;
  const bool on_faces = location != ON_CELLS;
  if (on_faces ? solids->open[location][at] == 0 : !solids->sight[at]) return field[at];
  const uint32_t sight = solids->sight[on_faces && shift[location] < 0 ? at - stride[location] : at];
  Real sum = 0, total = 1e-30; /* the value itself breaks the tie when nothing else has weight */
  for (int corner = 0; corner < 8; corner++) {
    int step[3];
    Real weight = 1;
    for (int axis = 0; axis < 3; axis++) {
      step[axis] = corner >> axis & 1 ? (shift[axis] < 0 ? -1 : 1) : 0;
      weight *= step[axis] ? fabs(shift[axis]) : greater(1 - fabs(shift[axis]), 0);
    }
    const Real value = field[at + step[0] + step[1] * stride[1] + step[2] * stride[2]];
    if (on_faces) step[location] = 0; /* both of its faces belong to the cell that the trace is in */
    if (!(sight & sight_bit(step[0], step[1], step[2]))) continue;
    sum += weight * (value - field[at]);
    total += weight;
  }
  return field[at] + sum / total;
}

/* Within a cell of a solid the scheme is plain semi-Lagrangian, as Selle and others advise. */
static void redo_near_solids(const Solids *solids, const Real *field, Location location, ptrdiff_t first, Row r)
{
  const ptrdiff_t behind = location == ON_CELLS ? 0 : solids->grid->block.stride[location];
  for (int i = 0; i < r.count; i++) {
    if ((solids->sight[first + i] & solids->sight[first + i - behind]) == SIGHT_ALL) continue;
    const Real shift[3] = {r.shift[0][i], r.shift[1][i], r.shift[2][i]};
    r.result[i] = sample_in_sight(solids, field, location, first + i, shift);
  }
}

/* Carries the field; or, given what that gave, corrects it. */
static void sweep(const Advection *advection, const Real *field, const Real *carried, Location location, Real *result)
{
  const Block *block = &advection->solids->grid->block;
  const Range range = block_range(block, location);
  const int count = range.hi[0];
  Real *shifts = NEW(Real, 3 * (size_t)count);
  Row r = {count, block->stride[1], block->stride[2], {shifts, shifts + count, shifts + 2 * (size_t)count}, 0, 0, 0};
  FOR_EACH_ROW (range, j, k) {
    const ptrdiff_t first = block_index(block, 0, j, k);
    r.field = field + first;
    r.result = result + first;
    trace_row(advection, location, first, r);
    if (carried) {
      r.carried = carried + first;
      block->dimensions == 3 ? correct_row(r, 3) : correct_row(r, 2);
    } else {
      block->dimensions == 3 ? carry_row(r, 3) : carry_row(r, 2);
    }
    if (solids_near_row(advection->solids, location, j, k))
      redo_near_solids(advection->solids, field, location, first, r);
  }
  free(shifts);
}

/* The backward trace leaves the domain where the gas does, and should find the field going on smoothly there. */
static Ghosts downstream_of(const Grid *grid, Location location, Ghosts ghosts)
{
  for (int side = 0; side < 6; side++) {
    const FaceType type = grid->domain.face[side];
    const bool fixed = type == FACE_INFLOW && (int)location == side_axis(side);
    if ((type == FACE_OPEN || type == FACE_INFLOW) && !fixed) ghosts.side[side].rule = GHOST_EXTRAPOLATE;
  }
  return ghosts;
}

/* The corrected step takes in the mean of the outside's value and the first cell's, where it should take the outside's.
 * This adds the difference. */
static void complete_inflow(const Advection *advection, const Real *field, int side, Real *result)
{
  const Grid *grid = advection->solids->grid;
  const int axis = side_axis(side);
  const ptrdiff_t outward = side_is_upper(side) ? grid->block.stride[axis] : -grid->block.stride[axis];
  const Real cells_per_speed =
      (side_is_upper(side) ? -1 : 1) * advection->dt / advection->splits / grid->domain.spacing.at[axis];
  const Range edge = block_boundary_layer(&grid->block, ON_CELLS, side, 0);
  FOR_EACH_CELL (edge, i, j, k) {
    const ptrdiff_t at = block_index(&grid->block, i, j, k);
    const Real shift =
        clamp(cells_per_speed * advection->velocity[axis][side_is_upper(side) ? at + outward : at], 0, 1);
    const Real outside = field[at + outward], completed = result[at] + shift * (1 - shift) / 2 * (outside - field[at]);
    if (advection->solids->sight[at] == SIGHT_ALL)
      result[at] = clamp(completed, lesser(result[at], outside), greater(result[at], outside));
  }
}

PetscErrorCode advect_field(const Advection *advection, const Real *field, Location location, const Ghosts *upstream,
                            Real *result)
{
  const Grid *grid = advection->solids->grid;
  const Ghosts downstream = downstream_of(grid, location, *upstream);
  Real *carried = advection->scratch[0];
  PetscFunctionBeginUser;
  for (int left = advection->splits - 1; left >= 0; left--) {
    Real *next = left % 2 ? advection->scratch[1] : result;
    if (advection->corrected) {
      sweep(advection, field, NULL, location, carried);
      PetscCall(ghosts_fill(grid, carried, location, &downstream, 1));
    }
    sweep(advection, field, advection->corrected ? carried : NULL, location, next);
    for (int side = 0; side < 6 && advection->corrected && location == ON_CELLS; side++)
      if (domain_passes_gas(&grid->domain, side)) complete_inflow(advection, field, side, next);
    if (left) PetscCall(ghosts_fill(grid, next, location, upstream, 1));
    field = next;
  }
  PetscFunctionReturn(0);
}

static double longest_trace(const Grid *grid, Real *const *velocity, double dt)
{
  const Block *block = &grid->block;
  double longest = 0;
  for (int axis = 0; axis < block->dimensions; axis++) {
    const Range range = block_range(block, (Location)axis);
    const double cells_per_speed = dt / grid->domain.spacing.at[axis];
    FOR_EACH_ROW (range, j, k)
      longest = greater(longest, cells_per_speed * row_peak(velocity[axis] + block_index(block, 0, j, k), range.hi[0]));
  }
  return longest;
}

static PetscErrorCode refuse_trace(const Grid *grid, Real *const *velocity, double dt, double longest)
{
  for (int axis = 0; axis < grid->block.dimensions; axis++) {
    const Range range = block_range(&grid->block, (Location)axis);
    const double cells_per_speed = dt / grid->domain.spacing.at[axis];
    FOR_EACH_CELL (range, i, j, k) {
      const ptrdiff_t at = block_index(&grid->block, i, j, k);
      RunCheck(cells_per_speed * fabs(velocity[axis][at]) < longest,
               "the velocity along %c is %g m/s at %s, over %d cells a step; check the forces, or take shorter steps",
               "xyz"[axis], velocity[axis][at], place_in_field(grid, (Location)axis, at).text, MOST_SPLITS);
    }
  }
  return 0;
}

PetscErrorCode advect_count_splits(const Grid *grid, Real *const *velocity, double dt, int *splits)
{
  double longest = longest_trace(grid, velocity, dt);
  PetscFunctionBeginUser;
  PetscCall(grid_reduce(grid, MPI_MAX, 1, &longest));
  if (longest > MOST_SPLITS) PetscCall(error_agree(grid->world->comm, refuse_trace(grid, velocity, dt, longest)));
  *splits = longest > 1 ? (int)ceil(longest - 1e-9) : 1; /* a CFL number of 1 is one step, whatever its rounding */
  PetscFunctionReturn(0);
}
