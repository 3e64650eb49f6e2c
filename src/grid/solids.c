#include "grid/solids.h"

#include <string.h>

#include "core/lanes.h"
#include "grid/ghosts.h"
#include "grid/sight.h"

/* One that is written only near solids, and so costs less memory on small pages. */
static Real *new_sparse_field(const Grid *grid)
{
  return NEW(Real, grid->block.size + FIELD_SPARE_ITEMS);
}

Solids *solids_create(const Grid *grid)
{
  const size_t size = grid->block.size;
  Solids *solids = NEW(Solids, 1);
  *solids = (Solids){.grid = grid,
                     .fraction = new_sparse_field(grid),
                     .distance = NEW(float, size),
                     .outflow = new_sparse_field(grid),
                     .links = NEW(uint8_t, size + SIGHT_BATCH),
                     .sight = NEW(uint32_t, size),
                     .row_is_near = NEW(bool, block_row_count(&grid->block)),
                     .row_is_cut = NEW(bool, block_row_count(&grid->block))};
  for (int axis = 0; axis < grid->block.dimensions; axis++) {
    solids->velocity[axis] = new_sparse_field(grid);
    solids->body[axis] = NEW(int32_t, size);
    solids->open[axis] = memory_new_field(size, sizeof(float));
    for (size_t at = 0; at < size; at++) solids->open[axis][at] = 1;
  }
  for (size_t at = 0; at < size; at++) {
    solids->distance[at] = SOLIDS_FAR;
    solids->links[at] = LINKS_ALL;
    solids->sight[at] = SIGHT_ALL;
  }
  return solids;
}

void solids_destroy(Solids *solids)
{
  if (!solids) return;
  for (int axis = 0; axis < 3; axis++) {
    free(solids->open[axis]);
    free(solids->body[axis]);
    free(solids->velocity[axis]);
  }
  free(solids->swept.items);
  free(solids->fraction);
  free(solids->distance);
  free(solids->outflow);
  free(solids->links);
  free(solids->sight);
  free(solids->row_is_near);
  free(solids->row_is_cut);
  free(solids);
}

static bool meets_solid(const Solids *solids, ptrdiff_t row)
{
  const Block *block = &solids->grid->block;
  const Real *fraction = solids->fraction + row;
  int cut = 0;
  for (int i = 0, n = block->n[0]; i < n; i++) cut |= fraction[i] > 0;
  for (int axis = 0; axis < block->dimensions; axis++) {
    const float *lower = solids->open[axis] + row, *upper = lower + block->stride[axis];
    for (int i = 0, n = block->n[0]; i < n; i++) cut |= (lower[i] < 1) | (upper[i] < 1);
  }
  return cut;
}

/* Finds a row's links, and makes its fractions agree with its faces. */
static void settle_row(Solids *solids, ptrdiff_t row, bool cut)
{
  const Block *block = &solids->grid->block;
  const int n = block->n[0];
  uint8_t *restrict links = memset(solids->links + row, 0, (size_t)n);
  Real *restrict fraction = solids->fraction + row;
  for (int side = 0; side < 2 * block->dimensions; side++) {
    const float *restrict open = solids->open[side_axis(side)] + row + side % 2 * block->stride[side_axis(side)];
    for (int i = 0; i < n; i++) links[i] |= open[i] > 0 ? 1 << side : 0;
  }
  /* In 2D the planes above and below are this one, so every fluid cell reaches them. */
  for (int i = 0; i < n && block->dimensions == 2; i++) links[i] |= links[i] ? 3 << 4 : 0;
  for (int i = 0; i < n && cut; i++) fraction[i] = links[i] ? lesser(fraction[i], 1 - SOLIDS_LEAST_VOLUME) : 1;
  if (!cut) memset(solids->outflow + row, 0, (size_t)n * sizeof(Real));
}

/* Returns whether any row is cut. */
static bool settle_rows(Solids *solids)
{
  const Block *block = &solids->grid->block;
  const Range own = block_range(block, ON_CELLS);
  bool any = false;
  FOR_EACH_ROW (own, j, k) {
    const ptrdiff_t row = block_index(block, 0, j, k);
    const bool cut = meets_solid(solids, row);
    if (cut || solids_cut_row(solids, j, k)) settle_row(solids, row, cut);
    any |= solids->row_is_cut[block_row(block, j, k)] = cut;
  }
  return any;
}

/* Whether a cell of the gas is cut, and so is every cell that it sees. */
static bool is_in_crevice(const Solids *solids, ptrdiff_t cell)
{
  const ptrdiff_t *stride = solids->grid->block.stride;
  for (int n = 0; n < 27; n++)
    if (solids->sight[cell] >> n & 1 &&
        solids->fraction[cell + n % 3 - 1 + (n / 3 % 3 - 1) * stride[1] + (n / 9 - 1) * stride[2]] == 0)
      return false;
  return true;
}

/* The solid part of each face moves with the solid (Ng, Min and Gibou, J. Comput. Phys. 228, 2009). One rigid body
 * never asks more of a cell than its open faces can pass at the body's speed. Two closing bodies, or one and a wall,
 * do, and would drive the last gas out through a sliver at any speed. So in a crevice, which the grid does not resolve,
 * the outflow is what lets the gas move with the nearest body, and at a crevice's mouth it is held to that bound. */
static Real cell_outflow(const Solids *solids, const int at[3])
{
  const Grid *grid = solids->grid;
  const ptrdiff_t cell = block_index(&grid->block, at[0], at[1], at[2]);
  double outflow = 0, carried = 0, opening = 0, speed = 0;
  for (int side = 0; side < 2 * grid->block.dimensions; side++) {
    const int axis = side_axis(side);
    const ptrdiff_t face = cell + side % 2 * grid->block.stride[axis];
    const double open = solids->open[axis][face], h = grid->domain.spacing.at[axis];
    const double rate = (side_is_upper(side) ? 1 : -1) * solids->velocity[axis][face] / h;
    const bool outermost = block_ends_at(&grid->block, side) && at[axis] == (side % 2 ? grid->block.n[axis] - 1 : 0);
    if (!outermost || domain_passes_gas(&grid->domain, side)) {
      opening += open / h;
      carried += open * rate;
    }
    if (open == 1) continue;
    outflow += (1 - open) * rate;
    speed = greater(speed, fabs(solids->velocity[axis][face]));
  }
  if (speed == 0 && solids->fraction[cell] == 0) return 0;
  return is_in_crevice(solids, cell) ? -carried : clamp(outflow, -opening * speed, opening * speed);
}

/* Whether a cell has both solid and gas. */
static bool is_cut(const Solids *solids, ptrdiff_t cell)
{
  const Block *block = &solids->grid->block;
  float open = 1;
  if (!solids->links[cell]) return false;
  for (int axis = 0; axis < block->dimensions; axis++)
    open *= solids->open[axis][cell] * solids->open[axis][cell + block->stride[axis]];
  return open < 1 || solids->fraction[cell] > 0;
}

/* Returns whether any cell has outflow. */
static bool find_outflow(Solids *solids)
{
  const Block *block = &solids->grid->block;
  const Range own = block_range(block, ON_CELLS);
  const int n = block->n[0];
  int any = 0;
  FOR_EACH_ROW (own, j, k) {
    const ptrdiff_t row = block_index(block, 0, j, k);
    Real *outflow = solids->outflow + row;
    if (!solids_cut_row(solids, j, k)) continue;
    for (int i = 0; i < n; i++) {
      outflow[i] = is_cut(solids, row + i) ? cell_outflow(solids, (int[]){i, j, k}) : 0;
      any |= outflow[i] != 0;
    }
  }
  return any;
}

PetscErrorCode solids_finish(Solids *solids)
{
  const Grid *grid = solids->grid;
  const Block *block = &grid->block;
  PetscFunctionBeginUser;
  for (int axis = 0; axis < block->dimensions; axis++) {
    PetscCall(halo_exchange(block, solids->open[axis], sizeof(float), 1));
    PetscCall(halo_exchange(block, solids->velocity[axis], sizeof(Real), 1));
  }
  double found[2] = {settle_rows(solids)};
  PetscCall(sight_find(solids));
  PetscCall(ghosts_fill(grid, solids->fraction, ON_CELLS, &(Ghosts){0}, 2));
  found[1] = find_outflow(solids);
  PetscCall(grid_reduce(grid, MPI_MAX, 2, found));
  solids->any = found[0] > 0;
  solids->moving = found[1] > 0;
  solids->version++;
  PetscFunctionReturn(0);
}

void solids_impose_row(const Solids *solids, int axis, ptrdiff_t first, int count, Real *velocity)
{
  for (ptrdiff_t at = first; at < first + count; at += REAL_LANES) {
    const RealMask closed = reals_load_floats(solids->open[axis] + at) == 0;
    const RealMask wanted = closed & reals_first((int)(first + count - at));
    if (!reals_signs((Reals)wanted)) continue;
    reals_store(velocity + at,
                reals_select(wanted, reals_load(solids->velocity[axis] + at), reals_load(velocity + at)));
  }
}

void solids_impose_velocity(const Solids *solids, Real *const *velocity)
{
  const Block *block = &solids->grid->block;
  for (int axis = 0; axis < block->dimensions; axis++) {
    const Range faces = block_range(block, (Location)axis);
    FOR_EACH_ROW (faces, j, k) {
      if (!solids_near_row(solids, (Location)axis, j, k)) continue;
      solids_impose_row(solids, axis, block_index(block, 0, j, k), faces.hi[0], velocity[axis]);
    }
  }
}

double solids_distance(const Solids *solids, ptrdiff_t cell, Vec3 place, Vec3 *gradient)
{
  const ptrdiff_t *stride = solids->grid->block.stride;
  double distance = 0;
  *gradient = vec(0, 0, 0);
  for (int corner = 0; corner < 8; corner++) {
    const int x = corner & 1, y = corner >> 1 & 1, z = corner >> 2;
    const double value = solids->distance[cell + x + y * stride[1] + z * stride[2]];
    const Vec3 w = vec(x ? place.x : 1 - place.x, y ? place.y : 1 - place.y, z ? place.z : 1 - place.z);
    distance += value * w.x * w.y * w.z;
    *gradient = vec_add_scaled(*gradient, value,
                               vec((2 * x - 1) * w.y * w.z, (2 * y - 1) * w.x * w.z, (2 * z - 1) * w.x * w.y));
  }
  return distance;
}
