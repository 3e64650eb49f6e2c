/* Connected components: union-find over runs of cells on each rank, then a junction joins the ranks' pieces. */
#include "pressure/pockets.h"

#include <math.h>
#include <string.h>

typedef struct {
  int at[3]; /* the run's first cell */
  size_t parent;
  int64_t label; /* at a root: the least global cell index known in the region, or POCKET_VENTED */
  int piece;     /* at a root: its number in the junction, or -1 if the region lies on this rank alone */
} Member;

/* An open face on the block's surface, with a neighbour behind it. */
typedef struct {
  size_t root;
  ptrdiff_t inside;
  int side;
} Portal;

typedef struct {
  const Level *level;
  Pockets *pockets;
  LIST(Member) members; /* one for each run */
  LIST(Portal) portals;
  int pieces;
} Search;

static int64_t global_index(const Block *block, const int at[3])
{
  int64_t index = 0;
  for (int axis = 2; axis >= 0; axis--) index = index * block->cells[axis] + block->start[axis] + at[axis];
  return index;
}

static size_t root_of(Search *search, size_t run)
{
  Member *members = search->members.items;
  while (members[run].parent != run) run = members[run].parent = members[members[run].parent].parent;
  return run;
}

static void find_runs(Search *search, int j, int k)
{
  const Level *level = search->level;
  const Block *block = &level->block;
  const ptrdiff_t stencil = level->stencil_at[block_row(block, j, k)];
  const float *across = level->face[0] + stencil, *inverse = level->inverse_diagonal + stencil;
  const int n = block->n[0];
  int breaks = 0;
  for (int i = 1; i < n; i++) breaks |= across[i] == 0;
  for (int start = 0, end; start < n; start = end) {
    for (end = breaks ? start + 1 : n; end < n && across[end] > 0;) end++;
    if (inverse[start] == 0) continue;
    Member member = {.at = {start, j, k}, .parent = search->members.count, .piece = -1};
    member.label = global_index(block, member.at);
    LIST_PUSH(search->members, member);
    LIST_PUSH(search->pockets->runs, (Run){{start, j, k}, end - start, 0});
  }
}

/* Joins the runs of a row to those of the row before it along `axis`. Each pair gives a row's first and last run
 * + 1. */
static void join_rows(Search *search, int axis, const size_t row[2], const size_t before[2])
{
  const Run *runs = search->pockets->runs.items;
  Member *members = search->members.items;
  for (size_t a = row[0], b = before[0]; a < row[1] && b < before[1];) {
    const int *at = members[a].at;
    const float *across = search->level->face[axis] + block_index(&search->level->block, 0, at[1], at[2]);
    const int a_end = at[0] + runs[a].length, b_end = members[b].at[0] + runs[b].length, end = PetscMin(a_end, b_end);
    int i = PetscMax(at[0], members[b].at[0]);
    while (i < end && across[i] == 0) i++;
    if (i < end) {
      const size_t one = root_of(search, a), other = root_of(search, b);
      members[PetscMax(one, other)].parent = PetscMin(one, other); /* the earlier run has the lesser label */
    }
    *(a_end < b_end ? &a : &b) += 1;
  }
}

static void find_local_regions(Search *search)
{
  const Block *block = &search->level->block;
  const Range own = block_range(block, ON_CELLS);
  size_t *first_run = NEW(size_t, (size_t)block->n[1] * (size_t)block->n[2] + 1), *row = first_run;
  FOR_EACH_ROW (own, j, k) {
    find_runs(search, j, k);
    row[1] = search->members.count;
    if (j) join_rows(search, 1, row, row - 1);
    if (k) join_rows(search, 2, row, row - block->n[1]);
    row++;
  }
  free(first_run);
}

/* Notes the run's open faces at one side of the block. */
static void find_portals(Search *search, size_t run, int side)
{
  const Block *block = &search->level->block;
  const int axis = side_axis(side), *at = search->members.items[run].at;
  const int length = search->pockets->runs.items[run].length, last = axis == 0 ? at[0] + length - 1 : at[axis];
  if (side_is_upper(side) ? last != block->n[axis] - 1 : at[axis] != 0) return;
  const size_t root = root_of(search, run);
  const ptrdiff_t first = block_index(block, side == 1 ? last : at[0], at[1], at[2]), stride = block->stride[axis];
  for (ptrdiff_t cell = first; cell < first + (axis == 0 ? 1 : length); cell++) {
    if (search->level->face[axis][cell + side % 2 * stride] == 0) continue;
    if (block_ends_at(block, side)) {
      search->members.items[root].label = POCKET_VENTED;
    } else {
      if (search->members.items[root].piece < 0) search->members.items[root].piece = search->pieces++;
      LIST_PUSH(search->portals, (Portal){root, cell, side});
    }
  }
}

static void vent_sinks(Search *search, size_t run)
{
  const int *at = search->members.items[run].at;
  const float *sink = search->level->sink + block_index(&search->level->block, at[0], at[1], at[2]);
  int drains = 0;
  for (int i = 0; i < search->pockets->runs.items[run].length; i++) drains |= sink[i] > 0;
  if (drains) search->members.items[root_of(search, run)].label = POCKET_VENTED;
}

/* A piece is named by its first cell. Each portal learns the name behind it, and is then a seam. */
static PetscErrorCode join_pieces(Search *search)
{
  const Block *block = &search->level->block;
  const Portal *portals = search->portals.items;
  const Member *members = search->members.items;
  int64_t *names = NEW(int64_t, block->size);
  Seams seams = {0};
  Seam latest[6] = {0};
  PetscFunctionBeginUser;
  for (size_t n = 0; n < search->portals.count; n++)
    names[portals[n].inside] = global_index(block, members[portals[n].root].at);
  PetscCall(halo_exchange(block, names, sizeof(int64_t), 1));
  for (size_t n = 0; n < search->portals.count; n++) {
    const Portal portal = portals[n];
    const ptrdiff_t outward = (side_is_upper(portal.side) ? 1 : -1) * block->stride[side_axis(portal.side)];
    const int64_t near = names[portal.inside], far = names[portal.inside + outward];
    const Seam seam = {
        {PetscMin(near, far), PetscMax(near, far)}, members[portal.root].piece, block->neighbour[portal.side]};
    if (near != far && memcmp(seam.names, latest[portal.side].names, sizeof seam.names) != 0)
      latest[portal.side] = LIST_PUSH(seams, seam);
  }
  free(names);
  PetscFunctionReturn(junction_build(block->comm, search->pieces, seams, &search->pockets->junction));
}

/* Gives each piece the least label in its region. A double holds any cell's index exactly. */
static PetscErrorCode spread_labels(Search *search)
{
  Member *members = search->members.items;
  double *labels = NEW(double, search->pieces);
  PetscFunctionBeginUser;
  for (size_t run = 0; run < search->members.count; run++)
    if (members[run].piece >= 0) labels[members[run].piece] = (double)members[run].label;
  PetscCall(junction_combine(&search->pockets->junction, JUNCTION_LEAST, 1, labels));
  for (size_t run = 0; run < search->members.count; run++)
    if (members[run].piece >= 0) members[run].label = (int64_t)labels[members[run].piece];
  free(labels);
  PetscFunctionReturn(0);
}

/* Whether the run starts at the cell that gave its sealed pocket its label. */
static bool is_anchor(const Search *search, size_t run)
{
  const Member *member = &search->members.items[run];
  return member->parent == run && member->label == global_index(&search->level->block, member->at);
}

static void number_pockets(Search *search)
{
  Pockets *pockets = search->pockets;
  Run *runs = pockets->runs.items;
  pockets->count = search->pieces;
  for (size_t run = 0; run < search->members.count; run++) {
    const Member *member = &search->members.items[run];
    if (member->parent != run)
      runs[run].pocket = runs[root_of(search, run)].pocket;
    else if (member->label == POCKET_VENTED)
      runs[run].pocket = POCKET_VENTED;
    else
      runs[run].pocket = member->piece >= 0 ? member->piece : pockets->count++;
    if (is_anchor(search, run)) LIST_PUSH(pockets->anchors, (Anchor){{member->at[0], member->at[1], member->at[2]}});
  }
}

PetscErrorCode pockets_find(const Level *level, Pockets *pockets)
{
  Search search = {.level = level, .pockets = pockets};
  PetscFunctionBeginUser;
  pockets->block = &level->block;
  pockets->runs.count = pockets->anchors.count = 0;
  find_local_regions(&search);
  for (size_t run = 0; run < search.members.count; run++)
    for (int side = 0; side < 2 * level->block.dimensions; side++) find_portals(&search, run, side);
  for (size_t run = 0; level->sink && run < search.members.count; run++) vent_sinks(&search, run);
  PetscCall(join_pieces(&search));
  PetscCall(spread_labels(&search));
  number_pockets(&search);
  free(search.members.items);
  free(search.portals.items);
  PetscFunctionReturn(0);
}

void pockets_clear(Pockets *pockets)
{
  free(pockets->runs.items);
  free(pockets->anchors.items);
  junction_clear(&pockets->junction);
}
