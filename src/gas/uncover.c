/* The gas follows the solids. A cell that a body covers becomes ambient. One that it uncovers or has passed over takes
 * the mean of the gas that it can now reach, layer by layer. Otherwise a body would leave a clean tunnel in smoke, and
 * a thin wall would hand each cell that it crosses to the other side. */
#include <string.h>

#include "gas/boundary.h"

typedef struct {
  ptrdiff_t cell;
  bool was_solid;
  int stale_faces; /* as links: those whose velocity is unknown too */
} Unknown;

typedef LIST(Unknown) Unknowns;

static void make_ambient(const Gas *gas, ptrdiff_t cell)
{
  for (size_t n = 0; n < gas->scalars.count; n++) gas->scalars.items[n].field[cell] = gas->scalars.items[n].ambient;
}

static void find_changes(Gas *gas, Unknowns *unknowns)
{
  const Block *block = &gas->grid->block;
  const Range own = block_range(block, ON_CELLS);
  const uint8_t *links = gas->solids->links;
  FOR_EACH_ROW (own, j, k) {
    const ptrdiff_t first = block_index(block, 0, j, k);
    if (!memcmp(links + first, gas->known_links + first, (size_t)block->n[0])) continue;
    for (ptrdiff_t cell = first; cell < first + block->n[0]; cell++) {
      if (!links[cell]) make_ambient(gas, cell);
      if (links[cell] && !gas->known_links[cell])
        LIST_PUSH(*unknowns, (Unknown){cell, .was_solid = true});
      else
        gas->known_links[cell] = links[cell];
    }
  }
  for (size_t n = 0; n < gas->solids->swept.count; n++) {
    const ptrdiff_t cell = gas->solids->swept.items[n];
    if (gas->known_links[cell]) LIST_PUSH(*unknowns, (Unknown){.cell = cell});
    gas->known_links[cell] = 0;
    make_ambient(gas, cell);
  }
  for (int side = 0; side < 6; side++) { /* nothing is known beyond the domain */
    const Range beyond = block_boundary_layer(block, ON_CELLS, side, 1);
    FOR_EACH_CELL (beyond, i, j, k) gas->known_links[block_index(block, i, j, k)] = 0;
  }
}

/* A face between an unknown cell and a known one was the wall, and has its velocity. So has all that a body uncovers,
 * which is right for a gas that sticks to it. A cell's upper face is the next cell's to fill, unless there is none. */
static int find_stale_faces(const Gas *gas, const Unknown *unknown)
{
  const Block *block = &gas->grid->block;
  int stale = 0;
  for (int side = 0; side < 2 * block->dimensions && !(unknown->was_solid && gas->viscosity); side++) {
    const bool own = !side_is_upper(side) ||
                     (block_ends_at(block, side) &&
                      block_coordinate(block, unknown->cell, side_axis(side)) == block->n[side_axis(side)] - 1);
    if (own && !gas->known_links[block_beyond(block, unknown->cell, side)]) stale |= 1 << side;
  }
  return stale & gas->solids->links[unknown->cell];
}

static void take_mean(Real *field, ptrdiff_t cell, const ptrdiff_t *known, int count)
{
  Real sum = 0;
  for (int n = 0; n < count; n++) sum += field[known[n]];
  field[cell] = sum / count;
}

/* Viscosity and brakes take the last pressure's gradient, which must not be the jump across a wall. */
static bool reuses_pressure(const Gas *gas)
{
  return gas->viscosity || gas->brakes.count;
}

/* False if no neighbour is known yet. */
static bool fill_from_neighbours(const Gas *gas, const Unknown *unknown)
{
  const Block *block = &gas->grid->block;
  const ptrdiff_t cell = unknown->cell;
  ptrdiff_t known[6];
  int count = 0;
  for (int side = 0; side < 2 * block->dimensions; side++)
    if (gas->solids->links[cell] & 1 << side && gas->known_links[block_beyond(block, cell, side)])
      known[count++] = block_beyond(block, cell, side);
  if (!count) return false;
  for (size_t n = 0; n < gas->scalars.count; n++)
    if (gas->scalars.items[n].varies) take_mean(gas->scalars.items[n].field, cell, known, count);
  for (int side = 0; side < 2 * block->dimensions; side++)
    if (unknown->stale_faces & 1 << side)
      take_mean(gas->velocity[side_axis(side)] + side % 2 * block->stride[side_axis(side)], cell, known, count);
  if (reuses_pressure(gas)) take_mean(gas->pressure, cell, known, count);
  if (gas->viscosity && gas_advances_whole(gas)) take_mean(gas->last_stage_pressure, cell, known, count);
  return true;
}

/* Behind a body that has just come in, there is only the gas that follows it through the face. False if there
 * is none. */
static bool fill_from_outside(const Gas *gas, const Unknown *unknown)
{
  const Block *block = &gas->grid->block;
  int at[3] = {0};
  for (int axis = 0; axis < block->dimensions; axis++) at[axis] = block_coordinate(block, unknown->cell, axis);
  for (int side = 0; side < 2 * block->dimensions; side++) {
    const int axis = side_axis(side);
    const bool outermost = block_ends_at(block, side) && at[axis] == (side_is_upper(side) ? block->n[axis] - 1 : 0);
    if (!outermost || !domain_passes_gas(&gas->grid->domain, side) || !(gas->solids->links[unknown->cell] & 1 << side))
      continue;
    for (size_t n = 0; n < gas->scalars.count; n++) {
      const Ghosts outside = boundary_for_scalar(gas, &gas->scalars.items[n], FOR_TRACES);
      gas->scalars.items[n].field[unknown->cell] = ghost_value(block, &outside, side, at[0], at[1], at[2]);
    }
    return true;
  }
  return false;
}

static PetscErrorCode fill_ghosts(const Gas *gas)
{
  const Ghosts for_pressure = boundary_for_pressure(gas);
  PetscFunctionBeginUser;
  PetscCall(boundary_fill_scalars(gas, 1));
  PetscCall(boundary_fill_velocity(gas, gas->velocity, 1));
  if (reuses_pressure(gas)) PetscCall(ghosts_fill(gas->grid, gas->pressure, ON_CELLS, &for_pressure, 1));
  if (gas->viscosity && gas_advances_whole(gas))
    PetscCall(ghosts_fill(gas->grid, gas->last_stage_pressure, ON_CELLS, &for_pressure, 1));
  PetscFunctionReturn(halo_exchange(&gas->grid->block, gas->known_links, sizeof(uint8_t), 1));
}

static void accept_from(Gas *gas, Unknowns *unknowns, size_t first)
{
  for (size_t n = first; n < unknowns->count; n++)
    gas->known_links[unknowns->items[n].cell] = gas->solids->links[unknowns->items[n].cell];
  unknowns->count = first;
}

static PetscErrorCode fill_in_layers(Gas *gas, Unknowns *unknowns)
{
  PetscFunctionBeginUser;
  solids_impose_velocity(gas->solids, gas->velocity);
  PetscCall(fill_ghosts(gas));
  for (size_t n = 0; n < unknowns->count; n++)
    unknowns->items[n].stale_faces = find_stale_faces(gas, &unknowns->items[n]);
  double progress[2] = {1, 1}; /* the cells that the last layer filled, and those that are left */
  for (bool tried_outside = false; progress[1] > 0 && (progress[0] > 0 || !tried_outside);) {
    const bool stuck = progress[0] == 0;
    tried_outside |= stuck;
    size_t left = unknowns->count;
    for (size_t n = left; n-- > 0;) {
      if (!(stuck ? fill_from_outside : fill_from_neighbours)(gas, &unknowns->items[n])) continue;
      left--;
      SWAP(Unknown, unknowns->items[n], unknowns->items[left]);
    }
    progress[0] = (double)(unknowns->count - left);
    progress[1] = (double)left;
    accept_from(gas, unknowns, left); /* only now, so that the order of the cells does not matter */
    PetscCall(grid_reduce(gas->grid, MPI_SUM, 2, progress));
    PetscCall(fill_ghosts(gas));
  }
  accept_from(gas, unknowns, 0);
  PetscFunctionReturn(0);
}

PetscErrorCode gas_follow_solids(void *self, const Step *step)
{
  Gas *gas = self;
  Unknowns unknowns = {0};
  (void)step;
  PetscFunctionBeginUser;
  if (gas->known_version == gas->solids->version) PetscFunctionReturn(0);
  gas->known_version = gas->solids->version;
  find_changes(gas, &unknowns);
  const PetscErrorCode code = fill_in_layers(gas, &unknowns);
  free(unknowns.items);
  PetscFunctionReturn(code);
}
