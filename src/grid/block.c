#include "grid/block.h"

#include <string.h>

void block_pad(Block *block, int ghost_width)
{
  block->size = 1;
  block->first = 0;
  for (int axis = 0; axis < 3; axis++) {
    const bool used = axis < block->dimensions;
    block->ghost[axis] = used ? ghost_width : 0;
    block->stride[axis] = used ? (ptrdiff_t)block->size : 0;
    block->first += block->ghost[axis] * block->stride[axis];
    if (used) block->size *= (size_t)(block->n[axis] + 2 * ghost_width);
  }
}

Block block_window(const Block *block, Range range)
{
  Block window = *block;
  window.size = 1;
  window.first = 0;
  for (int axis = 0; axis < block->dimensions; axis++) {
    window.stride[axis] = (ptrdiff_t)window.size;
    window.first -= range.lo[axis] * window.stride[axis];
    window.size *= (size_t)(range.hi[axis] - range.lo[axis]);
  }
  return window;
}

Range block_range(const Block *block, Location location)
{
  Range range = block_grown(block, 0);
  if (location < ON_CELLS && block_ends_at(block, 2 * (int)location + 1)) range.hi[location]++;
  return range;
}

Range block_grown(const Block *block, int width)
{
  Range range = {0};
  for (int axis = 0; axis < 3 && block->n[0] > 0; axis++) {
    range.lo[axis] = axis < block->dimensions ? -width : 0;
    range.hi[axis] = block->n[axis] - range.lo[axis];
  }
  return range;
}

Range range_grown(const Block *block, Range range, int width)
{
  for (int axis = 0; axis < block->dimensions; axis++) {
    range.lo[axis] -= width;
    range.hi[axis] += width;
  }
  return range;
}

Range range_bounding(const Block *block, Range cells, Location location)
{
  for (int axis = 0; axis < block->dimensions && cells.hi[0] > 0; axis++)
    cells.hi[axis] += location == ON_POINTS || (int)location == axis;
  return cells;
}

Range range_meet(Range a, Range b)
{
  for (int axis = 0; axis < 3; axis++) {
    a.lo[axis] = PetscMax(a.lo[axis], b.lo[axis]);
    a.hi[axis] = PetscMin(a.hi[axis], b.hi[axis]);
  }
  return range_is_empty(a) ? (Range){0} : a;
}

Range range_join(Range a, Range b)
{
  if (range_is_empty(a) || range_is_empty(b)) return range_is_empty(a) ? b : a;
  for (int axis = 0; axis < 3; axis++) {
    a.lo[axis] = PetscMin(a.lo[axis], b.lo[axis]);
    a.hi[axis] = PetscMax(a.hi[axis], b.hi[axis]);
  }
  return a;
}

Range range_layer(Range range, int axis, int index)
{
  range.lo[axis] = index;
  range.hi[axis] = index + 1;
  return range;
}

Range block_boundary_layer(const Block *block, Location location, int side, int depth)
{
  const Range own = block_range(block, location);
  const int axis = side_axis(side);
  if (!block_ends_at(block, side)) return (Range){0};
  return range_layer(own, axis, side_is_upper(side) ? own.hi[axis] - 1 + depth : -depth);
}

/* The outermost own layers at a side, or the ghosts beyond them. Slabs span the other axes' ghosts, so three rounds of
 * exchange carry the corners. */
static Range slab(const Block *block, int side, int width, bool ghosts)
{
  const int axis = side_axis(side);
  Range range = block_grown(block, width);
  range.lo[axis] = side_is_upper(side) ? block->n[axis] - (ghosts ? 0 : width) : (ghosts ? -width : 0);
  range.hi[axis] = range.lo[axis] + width;
  return range;
}

static size_t range_count(Range range)
{
  return (size_t)(range.hi[0] - range.lo[0]) * (size_t)(range.hi[1] - range.lo[1]) *
         (size_t)(range.hi[2] - range.lo[2]);
}

/* Slabs across x have rows of one to three values, for which a call to memcpy costs more than the copy. */
static inline void copy_row(char *to, const char *from, size_t bytes)
{
  if (bytes == 4)
    memcpy(to, from, 4);
  else if (bytes == 8)
    memcpy(to, from, 8);
  else
    memcpy(to, from, bytes);
}

static void copy_slab(const Block *block, Range range, char *field, size_t size, char *buffer, bool into_field)
{
  const size_t bytes = size * (size_t)(range.hi[0] - range.lo[0]);
  FOR_EACH_ROW (range, j, k) {
    char *row = field + size * (size_t)block_index(block, range.lo[0], j, k);
    copy_row(into_field ? row : buffer, into_field ? buffer : row, bytes);
    buffer += bytes;
  }
}

/* Layer by layer, since the axis may have fewer cells than ghosts. */
void halo_wrap(const Block *block, int axis, void *field, size_t size, int width, Range within)
{
  const ptrdiff_t period = (ptrdiff_t)size * block->n[axis] * block->stride[axis];
  for (int layer = 0; layer < 2 * width; layer++) {
    const bool upper = layer % 2;
    const Range range = range_layer(within, axis, upper ? block->n[axis] + layer / 2 : -1 - layer / 2);
    FOR_EACH_ROW (range, j, k) {
      char *row = (char *)field + size * (size_t)block_index(block, range.lo[0], j, k);
      copy_row(row, upper ? row - period : row + period, size * (size_t)(range.hi[0] - range.lo[0]));
    }
  }
}

/* Ghosts across x share their cache lines, so all those of a plane are filled together. */
static void wrap(const Block *block, int axis, char *field, size_t size, int width)
{
  const Range all = block_grown(block, width);
  if (axis > 0) halo_wrap(block, axis, field, size, width, all);
  for (int k = all.lo[2]; k < all.hi[2] && axis == 0; k++)
    halo_wrap(block, axis, field, size, width, range_layer(all, 2, k));
}

/* Swaps slabs with both neighbours along an axis. The buffer holds two slabs to send, then the two received. */
static PetscErrorCode swap_slabs(const Block *block, int axis, char *field, size_t size, int width, bool send_ghosts,
                                 char *buffer, size_t bytes)
{
  MPI_Request requests[4];
  PetscFunctionBeginUser;
  PetscCheck(bytes <= INT32_MAX, PETSC_COMM_SELF, PETSC_ERR_ARG_SIZ, "a halo is too large for one message");
  for (int end = 0; end < 2; end++) {
    const int side = 2 * axis + end, rank = block->neighbour[side];
    PetscCallMPI(
        MPI_Irecv(buffer + (2 + end) * bytes, (int)bytes, MPI_BYTE, rank, side ^ 1, block->comm, &requests[end]));
    if (rank != MPI_PROC_NULL)
      copy_slab(block, slab(block, side, width, send_ghosts), field, size, buffer + end * bytes, false);
    PetscCallMPI(MPI_Isend(buffer + end * bytes, (int)bytes, MPI_BYTE, rank, side, block->comm, &requests[2 + end]));
  }
  PetscCallMPI(MPI_Waitall(4, requests, MPI_STATUSES_IGNORE));
  PetscFunctionReturn(0);
}

/* A slab across the last axis is one stretch of memory, but for the ends of its rows. */
static size_t stretch_count(const Block *block, Range slab)
{
  return (size_t)(block_index(block, slab.hi[0] - 1, slab.hi[1] - 1, slab.hi[2] - 1) + 1 -
                  block_index(block, slab.lo[0], slab.lo[1], slab.lo[2]));
}

static bool is_nearly_whole(const Block *block, Range slab)
{
  return stretch_count(block, slab) <= range_count(slab) + range_count(slab) / 8;
}

/* Sends such stretches as they lie, with no copy. */
static PetscErrorCode swap_in_place(const Block *block, int axis, char *field, size_t size, int width)
{
  MPI_Request requests[4];
  PetscFunctionBeginUser;
  for (int end = 0; end < 2; end++) {
    const int side = 2 * axis + end, rank = block->neighbour[side];
    const Range in = slab(block, side, width, true), out = slab(block, side, width, false);
    const size_t bytes = size * stretch_count(block, in);
    PetscCheck(bytes <= INT32_MAX, PETSC_COMM_SELF, PETSC_ERR_ARG_SIZ, "a halo is too large for one message");
    PetscCallMPI(MPI_Irecv(field + size * (size_t)block_index(block, in.lo[0], in.lo[1], in.lo[2]), (int)bytes,
                           MPI_BYTE, rank, side ^ 1, block->comm, &requests[end]));
    PetscCallMPI(MPI_Isend(field + size * (size_t)block_index(block, out.lo[0], out.lo[1], out.lo[2]), (int)bytes,
                           MPI_BYTE, rank, side, block->comm, &requests[2 + end]));
  }
  PetscCallMPI(MPI_Waitall(4, requests, MPI_STATUSES_IGNORE));
  PetscFunctionReturn(0);
}

PetscErrorCode halo_exchange_along(const Block *block, int axis, void *field, size_t value_size, int width)
{
  PetscFunctionBeginUser;
  if (block_wraps(block, axis)) {
    wrap(block, axis, field, value_size, width);
  } else if (!block_has_neighbours(block, axis)) {
    PetscFunctionReturn(0);
  } else if (axis == block->dimensions - 1 && is_nearly_whole(block, slab(block, 2 * axis, width, true))) {
    PetscCall(swap_in_place(block, axis, field, value_size, width));
  } else {
    const size_t bytes = value_size * range_count(slab(block, 2 * axis, width, true));
    char *buffer = memory_resize(NULL, 4, bytes);
    PetscCall(swap_slabs(block, axis, field, value_size, width, false, buffer, bytes));
    for (int side = 2 * axis; side < 2 * axis + 2; side++)
      if (block->neighbour[side] != MPI_PROC_NULL)
        copy_slab(block, slab(block, side, width, true), field, value_size, buffer + (2 + side % 2) * bytes, true);
    free(buffer);
  }
  PetscFunctionReturn(0);
}

PetscErrorCode halo_exchange(const Block *block, void *field, size_t value_size, int width)
{
  PetscFunctionBeginUser;
  for (int axis = 0; axis < block->dimensions; axis++)
    PetscCall(halo_exchange_along(block, axis, field, value_size, width));
  PetscFunctionReturn(0);
}

PetscErrorCode halo_add(const Block *block, void *field, MPI_Datatype type, int components, int width)
{
  int type_size;
  PetscFunctionBeginUser;
  PetscCallMPI(MPI_Type_size(type, &type_size));
  const size_t size = (size_t)type_size * (size_t)components;
  for (int axis = block->dimensions - 1; axis >= 0; axis--) {
    if (!block_has_neighbours(block, axis)) continue;
    const size_t count = range_count(slab(block, 2 * axis, width, true)), bytes = size * count;
    char *buffer = memory_resize(NULL, 4, bytes);
    PetscCall(swap_slabs(block, axis, field, size, width, true, buffer, bytes));
    for (int side = 2 * axis; side < 2 * axis + 2; side++) {
      if (block->neighbour[side] == MPI_PROC_NULL) continue;

      const Range edge = slab(block, side, width, false);
      char *received = buffer + (2 + side % 2) * bytes;
      const int n = block->n[axis];
      if (n >= width) {
        copy_slab(block, edge, field, size, buffer, false);
        PetscCallMPI(MPI_Reduce_local(received, buffer, (int)count * components, type, MPI_SUM));
        copy_slab(block, edge, field, size, buffer, true);
        continue;
      }
      FOR_EACH_CELL (edge, i, j, k) { /* a periodic axis with fewer cells than ghosts */
        int at[3] = {i, j, k};
        at[axis] = (at[axis] % n + n) % n;
        char *own = (char *)field + size * (size_t)block_index(block, at[0], at[1], at[2]);
        PetscCallMPI(MPI_Reduce_local(received, own, components, type, MPI_SUM));
        received += size;
      }
    }
    free(buffer);
  }
  PetscFunctionReturn(0);
}
