/* A rank's box of cells on a lattice, padded with ghost layers, and the exchange of those layers.
 *
 * Indices i, j, k count from the rank's first cell, so ghosts have negative ones. A field on faces holds each cell's
 * lower face; the domain's last face therefore lies in the first upper ghost layer, and belongs to the last rank. */
#pragma once

#include "core/view.h"

/* Sides are numbered xlo xhi ylo yhi zlo zhi. */
static inline int side_axis(int side)
{
  return side / 2;
}

static inline bool side_is_upper(int side)
{
  return side % 2;
}

/* Tags on a block's communicator. A halo's is its side. */
enum { TAG_GATHER = 6, TAG_JUNCTION };

typedef struct {
  MPI_Comm comm; /* the ranks that have cells; MPI_COMM_NULL on the others, whose n is 0 */
  int rank, dimensions;
  int cells[3];       /* of the whole lattice */
  int start[3], n[3]; /* this rank's */
  bool periodic[3];
  int neighbour[6]; /* MPI_PROC_NULL at the domain's boundary */
  /* set by block_pad */
  int ghost[3];
  ptrdiff_t stride[3]; /* 0 along z in 2D, so a 3D stencil reads its own plane */
  ptrdiff_t first;     /* the index of cell (0, 0, 0) */
  size_t size;
} Block;

/* lo <= index < hi */
typedef struct {
  int lo[3], hi[3];
} Range;

static inline bool range_is_empty(Range range)
{
  return range.lo[0] >= range.hi[0] || range.lo[1] >= range.hi[1] || range.lo[2] >= range.hi[2];
}

static inline double range_volume(Range range)
{
  return (double)(range.hi[0] - range.lo[0]) * (range.hi[1] - range.lo[1]) * (range.hi[2] - range.lo[2]);
}

static inline bool range_holds(Range range, int i, int j, int k)
{
  return i >= range.lo[0] && i < range.hi[0] && j >= range.lo[1] && j < range.hi[1] && k >= range.lo[2] &&
         k < range.hi[2];
}

#define FOR_EACH_ROW(range, j, k)                                                                                      \
  for (int k = (range).lo[2]; k < (range).hi[2]; k++)                                                                  \
    for (int j = (range).lo[1]; j < (range).hi[1]; j++)

#define FOR_EACH_CELL(range, i, j, k)                                                                                  \
  FOR_EACH_ROW (range, j, k)                                                                                           \
    for (int i = (range).lo[0]; i < (range).hi[0]; i++)

void block_pad(Block *block, int ghost_width);

/* The same block, laid out in an array that holds just the range. */
Block block_window(const Block *block, Range range);

static inline ptrdiff_t block_index(const Block *block, int i, int j, int k)
{
  return block->first + i + j * block->stride[1] + k * block->stride[2];
}

/* The reverse, along one axis. */
static inline int block_coordinate(const Block *block, ptrdiff_t index, int axis)
{
  if (axis >= block->dimensions) return 0;
  return (int)(index / block->stride[axis] % (block->n[axis] + 2 * block->ghost[axis])) - block->ghost[axis];
}

/* The cell at one side of another. */
static inline ptrdiff_t block_beyond(const Block *block, ptrdiff_t cell, int side)
{
  return cell + (side_is_upper(side) ? 1 : -1) * block->stride[side_axis(side)];
}

/* A corner has the index of the cell above it. The bits of `corner` choose the upper end along x, y and z. */
static inline ptrdiff_t block_corner(const Block *block, ptrdiff_t cell, int corner)
{
  return cell + (corner & 1) + (corner >> 1 & 1) * block->stride[1] + (corner >> 2) * block->stride[2];
}

/* Rows are numbered with their ghosts, for arrays that hold one entry a row. */
static inline size_t block_row_count(const Block *block)
{
  return block->size / (size_t)block->stride[1];
}

static inline ptrdiff_t block_row(const Block *block, int j, int k)
{
  return j + block->ghost[1] + (ptrdiff_t)(k + block->ghost[2]) * (block->n[1] + 2 * block->ghost[1]);
}

static inline size_t block_cell_count(const Block *block)
{
  return (size_t)block->n[0] * (size_t)block->n[1] * (size_t)block->n[2];
}

/* Whether that side of the block is a boundary of the domain. A periodic side is not. */
static inline bool block_ends_at(const Block *block, int side)
{
  return block->n[0] > 0 && side_axis(side) < block->dimensions && block->neighbour[side] == MPI_PROC_NULL;
}

static inline bool block_has_neighbours(const Block *block, int axis)
{
  return block->neighbour[2 * axis] != MPI_PROC_NULL || block->neighbour[2 * axis + 1] != MPI_PROC_NULL;
}

/* Whether the axis is periodic, and this rank holds it whole. */
static inline bool block_wraps(const Block *block, int axis)
{
  return block->neighbour[2 * axis] == block->rank;
}

/* The cells or faces that this rank owns. */
Range block_range(const Block *block, Location location);
/* Its cells, and `width` layers round them. */
Range block_grown(const Block *block, int width);
/* A range, and `width` layers round it. */
Range range_grown(const Block *block, Range range, int width);
/* The layer at one side: the outermost own values of a location at depth 0, the first ghosts at depth 1. It is empty
 * unless the domain ends there. */
Range block_boundary_layer(const Block *block, Location location, int side, int depth);
/* The faces across an axis that bound a range of cells; or for ON_POINTS, its corners. */
Range range_bounding(const Block *block, Range cells, Location location);
/* What lies in both, which may be empty; and the least range that holds both. */
Range range_meet(Range a, Range b);
Range range_join(Range a, Range b);
/* One layer of a range. */
Range range_layer(Range range, int axis, int index);

/* Fills `width` ghost layers, corners too, from the neighbours. Ghosts beyond the domain travel along with them. */
PetscErrorCode halo_exchange(const Block *block, void *field, size_t value_size, int width);
/* One of its three rounds. */
PetscErrorCode halo_exchange_along(const Block *block, int axis, void *field, size_t value_size, int width);
/* A part of such a round, for an axis that block_wraps: it spans the range along the other two. */
void halo_wrap(const Block *block, int axis, void *field, size_t size, int width, Range within);
/* The reverse: adds what was accumulated in ghosts to its owner. Each cell holds `components` values of `type`. */
PetscErrorCode halo_add(const Block *block, void *field, MPI_Datatype type, int components, int width);
