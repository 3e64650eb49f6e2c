/* The layers of clean particles round the smoke do two jobs. Every cell that smoke can reach has its full share of
 * particles, so a cell's mean is that of all its gas. And the flow's detail is carried that far out, before the grid's
 * smoother advection takes over. */
#include "gas/sparse.h"

#include <string.h>

#include "gas/extent.h"

static const double most_unnoticed_haze = 0.05;

bool section_is_sparse(const DeckNode *gas_section)
{
  return deck_find(gas_section, "flip") && deck_choice(gas_section, "flip.seeding") == 1;
}

/* The ghosts beyond a face have what is about to enter there. */
static void want_cells(const Gas *gas, const Scalar *scalar, Real threshold, uint8_t *restrict wanted)
{
  const Block *block = &gas->grid->block;
  const Range own = block_range(block, ON_CELLS);
  const Real *restrict q = scalar->field, ambient = (Real)scalar->ambient;
  FOR_EACH_ROW (own, j, k) {
    const ptrdiff_t first = block_index(block, 0, j, k), end = first + own.hi[0];
    for (ptrdiff_t at = first; at < end; at++) wanted[at] |= fabs(q[at] - ambient) > threshold;
  }
  for (int side = 0; side < 6; side++) {
    const Range edge = block_boundary_layer(block, ON_CELLS, side, 0);
    FOR_EACH_CELL (edge, i, j, k) {
      const ptrdiff_t at = block_index(block, i, j, k);
      wanted[at] |= fabs(q[block_beyond(block, at, side)] - ambient) > threshold;
    }
  }
}

/* A wisp may be too thin to show in its cell's mean. */
static void want_carriers(const Particles *particles, const Scalar *scalar, Real threshold, uint8_t *restrict wanted)
{
  const Real *restrict q = particles_values(particles, scalar->particle_array), ambient = (Real)scalar->ambient;
  const uint32_t *restrict cell = particles->cell;
  for (size_t n = 0, count = particles->count; n < count; n++)
    if (fabs(q[n] - ambient) > threshold) wanted[cell[n]] = 1;
}

static void widen_along(const Block *block, int axis, const uint8_t *restrict from, uint8_t *restrict to)
{
  const ptrdiff_t stride = block->stride[axis], end = (ptrdiff_t)block->size - stride;
  for (ptrdiff_t at = stride; at < end; at++) to[at] = from[at - stride] | from[at] | from[at + stride];
}

/* Deepens every own cell that has a populated one among the 27 round it. */
static PetscErrorCode add_layer(const Block *block, uint8_t *restrict depth, uint8_t *const spare[2])
{
  const Range own = block_range(block, ON_CELLS);
  PetscFunctionBeginUser;
  PetscCall(halo_exchange(block, depth, 1, 1));
  widen_along(block, 0, depth, spare[0]);
  widen_along(block, 1, spare[0], spare[1]);
  widen_along(block, 2, spare[1], spare[0]);
  const uint8_t *restrict near = spare[0];
  FOR_EACH_ROW (own, j, k) {
    const ptrdiff_t first = block_index(block, 0, j, k), end = first + own.hi[0];
    for (ptrdiff_t at = first; at < end; at++) depth[at] += near[at] != 0;
  }
  PetscFunctionReturn(0);
}

static PetscErrorCode find_depths(const Gas *gas)
{
  const Flip *flip = gas->flip;
  const Block *block = &gas->grid->block;
  uint8_t *const spare[2] = {flip->wanted, (uint8_t *)gas->scratch[0]};
  PetscFunctionBeginUser;
  flip->wanted[PARTICLE_GONE] = 0;
  memcpy(flip->depth, flip->wanted, block->size);
  for (int64_t layers = deck_integer(flip->section, "extrapolation"); layers > 0; layers--)
    PetscCall(add_layer(block, flip->depth, spare));
  memset(flip->wanted, 0, block->size);
  for (int side = 0; side < 6; side++) {
    const Range edge = block_boundary_layer(block, ON_CELLS, side, 0);
    FOR_EACH_CELL (edge, i, j, k)
      flip->depth[block_beyond(block, block_index(block, i, j, k), side)] = flip->depth[block_index(block, i, j, k)];
  }
  PetscFunctionReturn(halo_exchange(block, flip->depth, 1, flip_reach(flip)));
}

/* Returns how many cells have particles, among those from which transfers reach this rank's own. */
static double find_reached_rows(const Flip *flip, const Block *block)
{
  const Range senders = block_grown(block, flip_reach(flip)), all = block_grown(block, GHOST_WIDTH);
  double cells = 0;
  memset(flip->row_is_reached, 0, block_row_count(block));
  FOR_EACH_ROW (senders, j, k) {
    const uint8_t *depth = flip->depth + block_index(block, 0, j, k);
    int count = 0;
    for (int i = senders.lo[0]; i < senders.hi[0]; i++) count += depth[i] != 0;
    if (!count) continue;
    const Range round = range_meet(range_grown(block, (Range){{0, j, k}, {1, j + 1, k + 1}}, flip_reach(flip)), all);
    FOR_EACH_ROW (round, near_j, near_k) flip->row_is_reached[block_row(block, near_j, near_k)] = true;
    cells += count;
  }
  return cells;
}

PetscErrorCode sparse_survey(Gas *gas)
{
  const Flip *flip = gas->flip;
  Particles *particles = flip->particles;
  PetscFunctionBeginUser;
  for (const Scalar *scalar = gas->scalars.items; scalar < gas->scalars.items + gas->scalars.count; scalar++) {
    if (!scalar->varies || scalar->is_hidden) continue;
    const Real threshold = (Real)scalar_threshold(deck_find(flip->section, "threshold"), scalar);
    want_cells(gas, scalar, threshold, flip->wanted);
    want_carriers(particles, scalar, threshold, flip->wanted);
  }
  PetscCall(find_depths(gas));
  for (size_t n = 0; n < particles->count; n++)
    if (!flip->depth[particles->cell[n]]) particles_remove(particles, n);
  double most = find_reached_rows(flip, &gas->grid->block) * flip->per_cell;
  PetscCall(grid_reduce(gas->grid, MPI_MAX, 1, &most));
  RunCheck(most < FLIP_MOST_PARTICLES, "a rank would hold %.3g particles, and the limit is 1e9; use more ranks", most);
  PetscFunctionReturn(0);
}

PetscErrorCode sparse_average(const Gas *gas, const Carried *carried)
{
  const Block *block = &gas->grid->block;
  const Range own = block_range(block, carried->location);
  const ptrdiff_t across = carried->location == ON_CELLS ? 0 : block->stride[carried->location];
  const size_t length = (size_t)block->stride[1];
  const uint8_t *restrict depth = gas->flip->depth;
  Real *restrict field = *carried->field;
  PetscFunctionBeginUser;
  PetscCall(halo_add(block, carried->deposits, MPI_TYPE_REAL, 2, flip_reach(gas->flip)));
  FOR_EACH_ROW (own, j, k) {
    const ptrdiff_t first = block_index(block, 0, j, k), end = first + own.hi[0];
    if (!gas->flip->row_is_reached[block_row(block, j, k)]) continue;
    for (ptrdiff_t at = first; at < end; at++)
      if (depth[at] && depth[at - across]) field[at] = deposit_mean(carried->deposits[at], field[at]);
  }
  for (size_t row = 0; row < block_row_count(block); row++)
    if (gas->flip->row_is_reached[row]) memset(carried->deposits + row * length, 0, length * sizeof(Deposit));
  PetscFunctionReturn(0);
}

void sparse_save(const Gas *gas, const Carried *carried, double keep)
{
  const Block *block = &gas->grid->block;
  const size_t length = (size_t)block->stride[1];
  const Real *restrict field = *carried->field, old = (Real)keep;
  Real *restrict saved = carried->saved;
  for (size_t row = 0; row < block_row_count(block); row++) {
    if (!gas->flip->row_is_reached[row]) continue;
    for (size_t at = row * length; at < (row + 1) * length; at++)
      saved[at] = (old == 0 ? 0 : old * saved[at]) + field[at];
  }
}

/* Against the most that there has been, since all of a scalar is haze once it has faded. */
static PetscErrorCode weigh_haze(const Gas *gas, Carried *carried)
{
  const Block *block = &gas->grid->block;
  const Range own = block_range(block, ON_CELLS);
  const Scalar *scalar = carried->scalar;
  const uint32_t *first = gas->flip->particles->first;
  const double threshold = scalar_threshold(deck_find(gas->flip->section, "threshold"), scalar);
  double sums[2] = {0, 0}; /* what has particles or is about to, and the haze */
  PetscFunctionBeginUser;
  FOR_EACH_CELL (own, i, j, k) {
    const ptrdiff_t at = block_index(block, i, j, k);
    const double departure = fabs(scalar->field[at] - scalar->ambient);
    const bool is_bare = !gas->flip->depth[at] && first[at] == first[at + 1]; /* between steps, either may be stale */
    sums[is_bare && departure <= threshold] += departure * (1 - gas->solids->fraction[at]);
  }
  PetscCall(grid_reduce(gas->grid, MPI_SUM, LENGTH(sums), sums));
  carried->most_shown = greater(carried->most_shown, sums[0] + sums[1]);
  if (sums[1] > most_unnoticed_haze * carried->most_shown)
    world_warn(gas->world,
               "over %g%% of the %s is too faint to have particles, so their frames lack it, and so will pumice "
               "volumize; the grid has it all. Lower gas.flip.threshold.%s",
               100 * most_unnoticed_haze, scalar->name, scalar->name);
  PetscFunctionReturn(0);
}

PetscErrorCode sparse_warn_of_haze(const Gas *gas)
{
  const Flip *flip = gas->flip;
  const Scalar *flame = deck_find(deck_parent(gas->section), "fire") ? &gas->scalars.items[GAS_FLAME] : NULL;
  PetscFunctionBeginUser;
  for (Carried *carried = flip->carried.items; carried < flip->carried.items + flip->carried.count; carried++)
    if (carried->scalar && !carried->scalar->is_hidden && carried->scalar != flame) PetscCall(weigh_haze(gas, carried));
  PetscFunctionReturn(0);
}

void sparse_fill_domain(Gas *gas)
{
  for (size_t n = 0; n < gas->flip->particles->count; n++) particles_remove(gas->flip->particles, n);
  memset(gas->flip->depth, DEPTH_OF_RIM, gas->grid->block.size);
  flip_seed_around(gas, (Range){0});
}

int gas_next_bare_cells(const Gas *gas, ptrdiff_t *first, ptrdiff_t end)
{
  if (!gas_is_sparse(gas)) return gas->flip ? 0 : (int)(end - *first);
  const uint8_t *depth = gas->flip->depth;
  while (*first < end && depth[*first]) ++*first;
  ptrdiff_t last = *first;
  while (last < end && !depth[last]) last++;
  return (int)(last - *first);
}
