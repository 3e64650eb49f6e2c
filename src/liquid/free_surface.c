/* The surface, from the particles' volumes. With the linear kernel w, a cell's fullness is
 *
 *   f = sum of w volume / capacity,
 *
 * where the capacity is that sum if all the space in sight were full. At a depth of d cells below a plane surface,
 * f = 1/2 + d - d |d| / 2, which gives d. Nothing is seen through a wall, however thin. */
#include <string.h>

#include "liquid/parts.h"

/* How far a cut cell trusts its roomier neighbours. Alone, a sliver that no particle is near would count as air. */
static const Real pooling = 4;
/* A level is not trusted in a cell with less than the first. Under an overhang, a few missing particles would lower it
 * far, so there it is trusted less from the second, and not at all from the third. */
static const double least_for_level = 0.05, nearly_full = 0.7, full_enough = 0.95;

/* Along one axis: what a cell gets of the three full cells round it. */
static void find_weights(const Liquid *liquid, int axis, double weights[3])
{
  const int sites = liquid->sites.along[axis];
  double beside = 0;
  for (int n = 0; n < sites; n++) beside += tent((n + 0.5) / sites, 1) / sites;
  weights[0] = weights[2] = beside;
  weights[1] = 1 - 2 * beside;
}

/* Gives what was deposited in ghosts to its owner. What fell beyond the domain is mirrored back, so that a puddle's
 * volume is all counted, however near the floor its particles lie. */
static PetscErrorCode gather_deposits(const Block *block, Real *field)
{
  for (int side = 0; side < 2 * block->dimensions; side++) {
    const int axis = side_axis(side);
    if (!block_ends_at(block, side)) continue;
    const Range edge = range_layer(block_grown(block, 1), axis, side_is_upper(side) ? block->n[axis] - 1 : 0);
    FOR_EACH_CELL (edge, i, j, k) {
      Real *inside = field + block_index(block, i, j, k), *outside = inside + block_beyond(block, 0, side);
      *inside += *outside;
      *outside = 0;
    }
  }
  return halo_add(block, field, MPI_TYPE_REAL, 1, 1);
}

static ptrdiff_t neighbour(const Block *block, ptrdiff_t cell, int n)
{
  return cell + n % 3 - 1 + (n / 3 % 3 - 1) * block->stride[1] + (n / 9 - 1) * block->stride[2];
}

static double capacity_from_whole_cells(const Solids *solids, ptrdiff_t cell, double weights[3][3])
{
  double sum = 0;
  for (int n = 0; n < 27 && solids->sight[cell]; n++)
    if (solids->sight[cell] >> n & 1 && solids->fraction[neighbour(&solids->grid->block, cell, n)] == 0)
      sum += weights[0][n % 3] * weights[1][n / 3 % 3] * weights[2][n / 9];
  return sum;
}

/* A cut cell gives what the particles that could start in it would. */
static void spread_cut_cell(Liquid *liquid, ptrdiff_t cell)
{
  const Solids *solids = liquid->solids;
  for (int site = 0; site < liquid->sites.count; site++) {
    Vec3 place;
    const double share = site_open_share(solids, cell, &liquid->sites, site, &place);
    for (int corner = 0; corner < 8 && share > 0; corner++) {
      double weight = share / liquid->sites.count;
      int n = 13;
      for (int axis = 0, unit = 1; axis < 3; axis++, unit *= 3) {
        const int step = !(corner >> axis & 1) ? 0 : place.at[axis] < 0.5 ? -1 : 1;
        weight *= tent(place.at[axis], step);
        n += unit * step;
      }
      if (solids->sight[cell] >> n & 1) liquid->capacity[neighbour(&liquid->grid->block, cell, n)] += (Real)weight;
    }
  }
}

static PetscErrorCode find_capacity(Liquid *liquid)
{
  const Solids *solids = liquid->solids;
  const Block *block = &liquid->grid->block;
  const Range own = block_range(block, ON_CELLS);
  double weights[3][3];
  PetscFunctionBeginUser;
  field_zero(liquid->grid, liquid->capacity);
  for (int axis = 0; axis < 3; axis++) find_weights(liquid, axis, weights[axis]);
  FOR_EACH_ROW (own, j, k) {
    bool is_near = false;
    for (int n = 0; n < 9 && solids->any; n++) { /* any cut cell in the rows round this one */
      const Real *row = solids->fraction + neighbour(block, block_index(block, 0, j, k), 3 * n);
      for (int i = 0; i < own.hi[0] + 2; i++) is_near |= row[i] > 0;
    }
    for (int i = 0; i < own.hi[0]; i++) {
      const ptrdiff_t cell = block_index(block, i, j, k);
      liquid->capacity[cell] +=
          (Real)(is_near || solids->sight[cell] != SIGHT_ALL ? capacity_from_whole_cells(solids, cell, weights) : 1);
      if (is_near && solids->fraction[cell] > 0 && solids->links[cell]) spread_cut_cell(liquid, cell);
    }
  }
  PetscCall(gather_deposits(block, liquid->capacity));
  liquid->capacity_version = solids->version;
  if (solids->any) PetscCall(liquid_sound_solids(liquid));
  PetscFunctionReturn(ghosts_fill(liquid->grid, liquid->capacity, ON_CELLS, &(Ghosts){0}, 1));
}

/* The mean over a cell and its roomier neighbours at these sides, of a volume. */
static Real pooled_fullness(const Liquid *liquid, const Real *volume, ptrdiff_t cell, int sides)
{
  const Block *block = &liquid->grid->block;
  const Real *capacity = liquid->capacity;
  Real sum = volume[cell], room = capacity[cell];
  for (int side = 0; side < 2 * block->dimensions; side++) {
    const ptrdiff_t other = block_beyond(block, cell, side);
    const Real weight = sides >> side & 1 ? pooling * greater(capacity[other] - capacity[cell], 0) : 0;
    sum += weight * volume[other];
    room += weight * capacity[other];
  }
  return room > 0 ? lesser(sum / room, 1) : 0;
}

static inline Real depth_of(Real fullness)
{
  const Real beyond_half = 2 * fullness - 1;
  return (Real)copysign(1 - sqrt(1 - fabs(beyond_half)), beyond_half);
}

/* Leaves the fullness in `fraction`. */
static void find_depth(Liquid *liquid, const Real *volume)
{
  const Block *block = &liquid->grid->block;
  const Solids *solids = liquid->solids;
  const Range own = block_range(block, ON_CELLS);
  FOR_EACH_ROW (own, j, k) {
    const ptrdiff_t first = block_index(block, 0, j, k), end = first + own.hi[0];
    Real *restrict full = liquid->fraction, *restrict depth = liquid->depth;
    for (ptrdiff_t at = first; at < end; at++)
      full[at] = lesser(volume[at] / greater(liquid->capacity[at], REAL_TINY), 1);
    for (ptrdiff_t at = first; at < end && solids_cut_row(solids, j, k); at++)
      if (solids->fraction[at] > 0)
        full[at] = solids->links[at] ? pooled_fullness(liquid, volume, at, solids->links[at]) : 0;
    for (ptrdiff_t at = first; at < end; at++) depth[at] = depth_of(full[at]);
  }
}

static bool is_on_shore(const Liquid *liquid, ptrdiff_t cell)
{
  const Solids *solids = liquid->solids;
  bool is_near = solids->sight[cell] != SIGHT_ALL && solids->distance[cell] < SOLIDS_FAR;
  if (liquid->fraction[cell] == 0 || liquid->fraction[cell] == 1) return false;
  for (int n = 0; n < 27; n++) is_near |= solids->fraction[neighbour(&liquid->grid->block, cell, n)] > 0;
  return is_near;
}

/* See shore.c. */
static PetscErrorCode level_shores(Liquid *liquid, const Real *volume, int top)
{
  const Block *block = &liquid->grid->block;
  const Range own = block_range(block, ON_CELLS);
  Real *levelled = liquid->scratch[1];
  LIST(ptrdiff_t) shore = {0};
  FOR_EACH_CELL (own, i, j, k) {
    const ptrdiff_t at = block_index(block, i, j, k);
    levelled[at] = lesser(volume[at], liquid->capacity[at]);
    if (!is_on_shore(liquid, at)) continue;
    const double full = levelled[at] / greater(liquid->capacity[at], REAL_TINY);
    const double level = full > 0 && full < 1 ? liquid_level_fullness(liquid, (int[]){i, j, k}, top, full) : full;
    levelled[at] += (Real)(lesser(full / least_for_level, 1) * (level - full) * liquid->capacity[at]);
    LIST_PUSH(shore, at);
  }
  const PetscErrorCode code = ghosts_fill(liquid->grid, levelled, ON_CELLS, &(Ghosts){0}, 1);
  for (const ptrdiff_t *at = shore.items; at < shore.items + shore.count; at++) {
    const int sideways =
        liquid->solids->fraction[*at] > 0 ? liquid->solids->links[*at] & ~(3 << 2 * side_axis(top)) : 0;
    const double level = pooled_fullness(liquid, levelled, *at, sideways), plain = liquid->fraction[*at];
    const double doubt = level < plain ? clamp((plain - nearly_full) / (full_enough - nearly_full), 0, 1) : 0;
    liquid->depth[*at] = depth_of((Real)(level + doubt * (plain - level)));
  }
  free(shore.items);
  return code;
}

/* Whether all that a cell sees is below the surface. */
static bool is_submerged(const Liquid *liquid, ptrdiff_t cell)
{
  const Block *block = &liquid->grid->block;
  const uint32_t sight = liquid->solids->sight[cell];
  uint32_t wet = 0;
  UNROLLED
  for (int n = 0; n < 27; n++) wet |= (uint32_t)(liquid->depth[neighbour(block, cell, n)] > 0) << n;
  return !(sight & ~wet);
}

/* A submerged cell is full, however few its particles; near the surface, only too many show that they are uneven. */
static void find_crowding(Liquid *liquid, const Real *volume)
{
  const Block *block = &liquid->grid->block;
  const Range own = block_range(block, ON_CELLS);
  liquid->wet_cells = 0;
  FOR_EACH_CELL (own, i, j, k) {
    const ptrdiff_t at = block_index(block, i, j, k);
    liquid->crowding[at] = 0;
    if (liquid->depth[at] <= 0) continue;
    const bool submerged = is_submerged(liquid, at);
    const Real room = liquid->capacity[at];
    liquid->crowding[at] = (Real)clamp(volume[at] - room, submerged ? -room / 2 : 0, room / 2);
    if (submerged) liquid->fraction[at] = 1;
    liquid->wet_cells++;
  }
}

/* Where the liquid leaves a wall, the surface passes through the cell's centre. */
static void part_from_walls(Liquid *liquid)
{
  const Block *block = &liquid->grid->block;
  const Range own = block_range(block, ON_CELLS);
  FOR_EACH_CELL (own, i, j, k) {
    const ptrdiff_t at = block_index(block, i, j, k);
    liquid->is_free[at] &= liquid->depth[at] > 0;
    liquid->depth[at] = liquid->is_free[at] ? 0 : liquid->depth[at];
  }
}

PetscErrorCode liquid_find_surface(void *self, const Step *step)
{
  Liquid *liquid = self;
  const Grid *grid = liquid->grid;
  Deposit *deposits = liquid->deposits[ON_CELLS];
  Real *volume = liquid->scratch[0];
  liquid->time = step->end;
  PetscFunctionBeginUser;
  if (liquid->capacity_version != liquid->solids->version) PetscCall(find_capacity(liquid));
  for (size_t at = 0; at < grid->block.size; at++) volume[at] = deposits[at].sum;
  memset(deposits, 0, grid->block.size * sizeof(Deposit));
  PetscCall(gather_deposits(&grid->block, volume));
  PetscCall(ghosts_fill(grid, volume, ON_CELLS, &(Ghosts){0}, 1));
  find_depth(liquid, volume);
  const int top = liquid_vertical_side(liquid);
  if (liquid->solids->any && top >= 0) PetscCall(level_shores(liquid, volume, top));
  part_from_walls(liquid);
  PetscCall(ghosts_fill(grid, liquid->depth, ON_CELLS, &(Ghosts){0}, 2));
  find_crowding(liquid, volume);
  PetscCall(ghosts_fill(grid, liquid->fraction, ON_CELLS, &(Ghosts){0}, 1));
  PetscFunctionReturn(grid_reduce(grid, MPI_SUM, 1, &liquid->wet_cells));
}
