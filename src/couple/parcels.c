#include "couple/parcels.h"

bool cell_is_in_domain(const Block *block, const int cell[3])
{
  for (int axis = 0; axis < 3; axis++)
    if ((cell[axis] < 0 && block_ends_at(block, 2 * axis)) ||
        (cell[axis] >= block->n[axis] && block_ends_at(block, 2 * axis + 1)))
      return false;
  return true;
}

static void send_to_owner(Parcels *parcels, const Grid *grid, Parcel parcel)
{
  const Block *block = &grid->block;
  for (int axis = 0; axis < 3; axis++)
    parcel.cell[axis] = (parcel.cell[axis] + block->start[axis] + block->cells[axis]) % block->cells[axis];
  parcels->outbox.record_size = sizeof parcel;
  *(Parcel *)outbox_add(&parcels->outbox, grid_owner(grid, parcel.cell)) = parcel;
}

void parcels_add(Parcels *parcels, const Grid *grid, Parcel parcel)
{
  for (int axis = 0; axis < 3; axis++) {
    if (parcel.cell[axis] >= 0 && parcel.cell[axis] < grid->block.n[axis]) continue;
    send_to_owner(parcels, grid, parcel);
    return;
  }
  const ptrdiff_t cell = parcel_index(&grid->block, &parcel);
  const int32_t place = index_find(&parcels->index, cell);
  if (place < 0) {
    index_set(&parcels->index, cell, (int32_t)parcels->list.count);
    LIST_PUSH(parcels->list, parcel);
    return;
  }
  Parcel *sum = &parcels->list.items[place];
  sum->volume += parcel.volume;
  sum->flow = vec_add(sum->flow, parcel.flow);
}

PetscErrorCode parcels_deliver(Parcels *parcels, const Grid *grid)
{
  Parcel *arrivals;
  size_t count;
  PetscFunctionBeginUser;
  parcels->outbox.record_size = sizeof(Parcel);
  PetscCall(outbox_deliver(grid->world->comm, &parcels->outbox, &arrivals, &count));
  for (size_t n = 0; n < count; n++) {
    for (int axis = 0; axis < 3; axis++) arrivals[n].cell[axis] -= grid->block.start[axis];
    parcels_add(parcels, grid, arrivals[n]);
  }
  free(arrivals);
  PetscFunctionReturn(0);
}

void parcels_clear(Parcels *parcels)
{
  free(parcels->list.items);
  free(parcels->index.slots);
  free(parcels->outbox.ranks.items);
  free(parcels->outbox.bytes.items);
  *parcels = (Parcels){0};
}

/* A cell's depth counts the moves from it to one with room. A move through a closed face of a cell that has some gas
 * counts for several, so that a parcel keeps to its own side of a wall. */
typedef uint16_t Depth;
enum { UNKNOWN_DEPTH = UINT16_MAX, THROUGH_A_WALL = 4 };
static const double least_room = 0.6; /* of gas. Moving bodies soon cover a more cramped cell, and what it holds */

typedef struct {
  const Solids *solids;
  Depth *depth;
  LIST(Parcel) unknown; /* the own cells whose depth is yet to be found */
} Sounding;

/* As links: the sides through which a cell is at that depth. */
static int ways_out(const Sounding *sounding, const Parcel *parcel, int depth)
{
  const Block *block = &sounding->solids->grid->block;
  const ptrdiff_t cell = parcel_index(block, parcel);
  const int links = sounding->solids->links[cell];
  int ways = 0;
  for (int side = 0; side < 6; side++) {
    int beyond[3] = {parcel->cell[0], parcel->cell[1], parcel->cell[2]};
    const int moves = !links || links & 1 << side ? 1 : THROUGH_A_WALL;
    beyond[side_axis(side)] += side_is_upper(side) ? 1 : -1;
    if (sounding->depth[block_beyond(block, cell, side)] + moves == depth && cell_is_in_domain(block, beyond))
      ways |= 1 << side;
  }
  return ways;
}

static bool is_cramped(const Solids *solids, ptrdiff_t cell)
{
  return solids->fraction[cell] > 1 - least_room;
}

static double count_buried(const Parcels *parcels, const Solids *solids, const Depth *depth)
{
  double count = 0;
  for (size_t n = 0; n < parcels->list.count; n++) {
    const ptrdiff_t cell = parcel_index(&solids->grid->block, &parcels->list.items[n]);
    count += depth ? depth[cell] == UNKNOWN_DEPTH : is_cramped(solids, cell);
  }
  return count;
}

static void list_cramped(Sounding *sounding)
{
  const Block *block = &sounding->solids->grid->block;
  const Range own = block_range(block, ON_CELLS);
  FOR_EACH_ROW (own, j, k) {
    for (int i = 0; i < own.hi[0] && solids_cut_row(sounding->solids, j, k); i++) {
      if (!is_cramped(sounding->solids, block_index(block, i, j, k))) continue;
      sounding->depth[block_index(block, i, j, k)] = UNKNOWN_DEPTH;
      LIST_PUSH(sounding->unknown, (Parcel){.cell = {i, j, k}});
    }
  }
}

/* Finds depths layer by layer, until every parcel has one, or no cell is left that could get one. */
static PetscErrorCode sound(Sounding *sounding, const Parcels *parcels, int *deepest)
{
  const Grid *grid = sounding->solids->grid;
  double totals[2] = {1, 0}; /* of the parcels that have no depth, and the cells that have just got one */
  PetscFunctionBeginUser;
  list_cramped(sounding);
  *deepest = 0;
  for (int depth = 1; totals[0] > 0 && depth <= *deepest + THROUGH_A_WALL && depth < UNKNOWN_DEPTH; depth++) {
    size_t kept = 0;
    PetscCall(halo_exchange(&grid->block, sounding->depth, sizeof(Depth), 1));
    for (size_t n = 0; n < sounding->unknown.count; n++) {
      const Parcel *cell = &sounding->unknown.items[n];
      if (ways_out(sounding, cell, depth))
        sounding->depth[parcel_index(&grid->block, cell)] = (Depth)depth;
      else
        sounding->unknown.items[kept++] = *cell;
    }
    totals[0] = count_buried(parcels, sounding->solids, sounding->depth);
    totals[1] = (double)(sounding->unknown.count - kept);
    sounding->unknown.count = kept;
    PetscCall(grid_reduce(grid, MPI_SUM, LENGTH(totals), totals));
    if (totals[1] > 0) *deepest = depth;
  }
  PetscFunctionReturn(0);
}

static void raise_parcel(Parcels *parcels, const Sounding *sounding, size_t place, int depth)
{
  const Parcel whole = parcels->list.items[place];
  const int ways = ways_out(sounding, &whole, depth);
  const double share = 1.0 / __builtin_popcount((unsigned)ways);
  parcels->list.items[place].volume = 0;
  for (int side = 0; side < 6; side++) {
    Parcel part = {{whole.cell[0], whole.cell[1], whole.cell[2]}, share * whole.volume, vec_scale(share, whole.flow)};
    part.cell[side_axis(side)] += side_is_upper(side) ? 1 : -1;
    if (ways & 1 << side) parcels_add(parcels, sounding->solids->grid, part);
  }
}

PetscErrorCode parcels_unbury(Parcels *parcels, const Solids *solids)
{
  const Grid *grid = solids->grid;
  double buried = count_buried(parcels, solids, NULL);
  int deepest;
  PetscFunctionBeginUser;
  PetscCall(grid_reduce(grid, MPI_SUM, 1, &buried));
  if (buried == 0) PetscFunctionReturn(0);
  Sounding sounding = {solids, .depth = NEW(Depth, grid->block.size)};
  PetscCall(sound(&sounding, parcels, &deepest));
  for (int depth = deepest; depth > 0; depth--) {
    for (size_t n = 0; n < parcels->list.count; n++)
      if (sounding.depth[parcel_index(&grid->block, &parcels->list.items[n])] == depth)
        raise_parcel(parcels, &sounding, n, depth);
    PetscCall(parcels_deliver(parcels, grid));
  }
  free(sounding.depth);
  free(sounding.unknown.items);
  PetscFunctionReturn(0);
}
