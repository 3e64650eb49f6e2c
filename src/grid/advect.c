/* Semi-Lagrangian advection, A q (x) = q(x - dt u), from Stam, SIGGRAPH 1999; and the MacCormack correction
 *
 *   q' = A q + (q - A^R A q) / 2,    with A^R the same step backward in time,
 *
 * from Selle, Fedkiw, Kim, Liu and Rossignac, J. Sci. Comput. 35 (2008), limited to the values that the trace lands
 * among. The correction cancels the straight trace's error too, so it is second order in space.
 *
 * Steps are split until no trace is longer than a cell, so that none can jump a wall or outrun the halo.
 *
 * All fields go through both sweeps one tile at a time, while the tile's velocity is in cache. A q then never goes to
 * memory or to another rank: each tile finds the layer round it for itself. */
#include "grid/advect.h"

#include <string.h>

#include "grid/finite.h"
#include "grid/trace.h"

/* A tile's fields fill about 1 MB. */
static const int largest_tile[2][3] = {{512, 32, 1}, {128, 12, 16}};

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
  const Real cells_per_speed = (side_is_upper(side) ? -1 : 1) * advection->dt / grid->domain.spacing.at[axis];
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

/* The values of a location that belong to a tile of cells. */
static Range values_in(const Block *block, Range tile, Location location)
{
  if (location != ON_CELLS && tile.hi[location] == block->n[location])
    tile.hi[location] = block_range(block, location).hi[location];
  return tile;
}

static bool is_uniform(const Block *block, const Real *field, Range range)
{
  const Real first = field[block_index(block, range.lo[0], range.lo[1], range.lo[2])];
  int differs = 0;
  FOR_EACH_ROW (range, j, k) {
    const Real *row = field + block_index(block, 0, j, k);
    for (int i = range.lo[0]; i < range.hi[0]; i++) differs |= row[i] != first;
    if (differs) return false;
  }
  return true;
}

static void copy_range(const Block *block, Real *to, const Real *from, Range range)
{
  FOR_EACH_ROW (range, j, k) {
    const ptrdiff_t first = block_index(block, range.lo[0], j, k);
    memcpy(to + first, from + first, (size_t)(range.hi[0] - range.lo[0]) * sizeof(Real));
  }
}

static void advect_tile(const Advection *advection, const Cargo *cargo, Range tile, Real *buffer, Real *result)
{
  const Grid *grid = advection->solids->grid;
  const Block *block = &grid->block;
  const Range range = values_in(block, tile, cargo->location), own = block_range(block, cargo->location);
  const Range wide = range_grown(block, range, 1);
  if (is_uniform(block, *cargo->field, wide)) { /* as smoke and heat are, far from their sources */
    copy_range(block, result, *cargo->field, range);
    return;
  }
  if (!advection->corrected) {
    trace_carry(advection, *cargo->field, cargo->location, range, (Patch){*block, result});
    return;
  }
  Range traced = wide;
  for (int axis = 0; axis < block->dimensions; axis++) {
    if (block_ends_at(block, 2 * axis)) traced.lo[axis] = PetscMax(wide.lo[axis], 0);
    if (block_ends_at(block, 2 * axis + 1)) traced.hi[axis] = PetscMin(wide.hi[axis], own.hi[axis]);
  }
  const Patch carried = {block_window(block, wide), buffer};
  const Ghosts downstream = downstream_of(grid, cargo->location, cargo->upstream);
  trace_carry(advection, *cargo->field, cargo->location, traced, carried);
  ghosts_apply(&carried.layout, buffer, cargo->location, &downstream, wide);
  trace_correct(advection, *cargo->field, cargo->location, range, carried, result);
}

/* No more fields than there are spares. */
static void advect_together(const Advection *advection, const Cargo *cargo, int count)
{
  const Grid *grid = advection->solids->grid;
  const Block *block = &grid->block;
  const int *largest = largest_tile[block->dimensions == 3];
  Range tiles = {0};
  size_t size = 1;
  for (int axis = 0; axis < 3; axis++) {
    tiles.hi[axis] = (block->n[axis] + largest[axis] - 1) / largest[axis];
    size *= (size_t)PetscMin(largest[axis], block->n[axis]) + 3;
  }
  Real *buffer = memory_new_field(size, sizeof(Real));
  FOR_EACH_CELL (tiles, i, j, k) {
    Range tile = {.lo = {i * largest[0], j * largest[1], k * largest[2]}};
    for (int axis = 0; axis < 3; axis++) tile.hi[axis] = PetscMin(tile.lo[axis] + largest[axis], block->n[axis]);
    for (int n = 0; n < count; n++) advect_tile(advection, &cargo[n], tile, buffer, advection->spares[n]);
  }
  free(buffer);
  for (int n = 0; n < count; n++) {
    for (int side = 0; side < 6 && advection->corrected && cargo[n].location == ON_CELLS; side++)
      if (domain_passes_gas(&grid->domain, side))
        complete_inflow(advection, *cargo[n].field, side, advection->spares[n]);
  }
  for (int n = 0; n < count; n++) SWAP(Real *, *cargo[n].field, advection->spares[n]);
}

PetscErrorCode advect_fields(const Advection *advection, const Cargo *cargo, int count)
{
  PetscFunctionBeginUser;
  for (int n = 0; n < count; n++)
    PetscCall(ghosts_fill(advection->solids->grid, *cargo[n].field, cargo[n].location, &cargo[n].upstream,
                          advection->corrected ? 2 : 1));
  for (int done = 0, batch; done < count; done += batch) {
    batch = (count - done - 1) % advection->spare_count + 1; /* so that the last is full */
    advect_together(advection, cargo + done, batch);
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
    longest = greater(longest, cells_per_speed * field_peak(block, velocity[axis], range));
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
