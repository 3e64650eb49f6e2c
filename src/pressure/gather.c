#include "pressure/gather.h"

#include <string.h>

static Window window_of(const Teams *fine, const Teams *coarse, const Block *finest, int rank)
{
  Block block = teams_block(fine, finest, rank);
  for (int axis = 0; axis < block.dimensions; axis++) {
    const int halved = coarse->width[axis] > fine->width[axis];
    const int last_face = (block.start[axis] + block.n[axis] + halved) >> halved;
    block.cells[axis] = (block.cells[axis] + halved) >> halved;
    block.start[axis] >>= halved;
    block.n[axis] = last_face + 1 - block.start[axis];
  }
  block_pad(&block, 0);
  return (Window){block, NEW(float, block.size)};
}

Gather gather_create(const Teams *fine, const Teams *coarse, const Block *finest)
{
  Gather gather = {.leader = teams_leader(coarse, finest->rank)};
  Ranks members = {0};
  if (gather.leader == finest->rank)
    members = teams_members(coarse, fine, gather.leader);
  else
    LIST_PUSH(members, finest->rank);
  for (size_t n = 0; n < members.count; n++)
    LIST_PUSH(gather.windows, window_of(fine, coarse, finest, members.items[n]));
  gather.requests = NEW(MPI_Request, members.count);
  free(members.items);
  return gather;
}

void gather_destroy(Gather *gather)
{
  for (size_t n = 0; n < gather->windows.count; n++) free(gather->windows.items[n].values);
  free(gather->windows.items);
  free(gather->requests);
}

static PetscErrorCode transfer(Gather *gather, bool to_leader)
{
  const Block *own = &gather->windows.items[0].block;
  const bool leads = own->rank == gather->leader;
  MPI_Request *request = gather->requests;
  PetscFunctionBeginUser;
  for (size_t n = leads; n < gather->windows.count; n++) {
    const Window *window = &gather->windows.items[n];
    const int count = (int)window->block.size, partner = leads ? window->block.rank : gather->leader;
    if (leads == to_leader)
      PetscCallMPI(MPI_Irecv(window->values, count, MPI_FLOAT, partner, TAG_GATHER, own->comm, request));
    else
      PetscCallMPI(MPI_Isend(window->values, count, MPI_FLOAT, partner, TAG_GATHER, own->comm, request));
    request++;
  }
  PetscCallMPI(MPI_Waitall((int)(request - gather->requests), gather->requests, MPI_STATUSES_IGNORE));
  PetscFunctionReturn(0);
}

/* Where a window's row starts in the leader's block. */
static ptrdiff_t row_in(const Block *block, const Block *window, int j, int k)
{
  return block_index(block, window->start[0] - block->start[0], window->start[1] - block->start[1] + j,
                     window->start[2] - block->start[2] + k);
}

PetscErrorCode gather_sums(Gather *gather, const Block *block, float *field)
{
  PetscFunctionBeginUser;
  PetscCall(transfer(gather, true));
  if (!block) PetscFunctionReturn(0);
  memset(field, 0, block->size * sizeof(float));
  for (size_t n = 0; n < gather->windows.count; n++) {
    const Block *window = &gather->windows.items[n].block;
    const Range all = block_grown(window, 0);
    FOR_EACH_ROW (all, j, k) {
      const float *restrict from = gather->windows.items[n].values + block_index(window, 0, j, k);
      float *restrict to = field + row_in(block, window, j, k);
      for (int i = 0; i < all.hi[0]; i++) to[i] += from[i];
    }
  }
  PetscFunctionReturn(0);
}

PetscErrorCode gather_return(Gather *gather, const Block *block, const float *field)
{
  for (size_t n = 0; block && n < gather->windows.count; n++) {
    const Block *window = &gather->windows.items[n].block;
    const Range all = block_grown(window, 0);
    FOR_EACH_ROW (all, j, k)
      memcpy(gather->windows.items[n].values + block_index(window, 0, j, k), field + row_in(block, window, j, k),
             (size_t)all.hi[0] * sizeof(float));
  }
  return transfer(gather, false);
}
