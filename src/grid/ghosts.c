#include "grid/ghosts.h"

static int padded(const Block *block, int axis)
{
  return axis < block->dimensions ? block->n[axis] + 2 * block->ghost[axis] : 1;
}

Real *plane_new(const Block *block, int side)
{
  return NEW(Real, block->size / (size_t)padded(block, side_axis(side)));
}

ptrdiff_t plane_index(const Block *block, int side, int i, int j, int k)
{
  const int at[3] = {i, j, k}, first = side_axis(side) == 0 ? 1 : 0, second = side_axis(side) == 2 ? 1 : 2;
  return at[first] + block->ghost[first] + (ptrdiff_t)(at[second] + block->ghost[second]) * padded(block, first);
}

PetscErrorCode plane_evaluate(const Grid *grid, int side, Location location, const DeckNode *number, double time,
                              Real *plane)
{
  const Block *block = &grid->block;
  const int axis = side_axis(side), beyond = side_is_upper(side) ? block->n[axis] : -1;
  const Range range = range_layer(block_grown(block, GHOST_WIDTH), axis, beyond); /* whose coordinate is the side's */
  PetscFunctionBeginUser;
  FOR_EACH_ROW (range, j, k) {
    Real *row = plane + plane_index(block, side, range.lo[0], j, k) - range.lo[0];
    PetscCall(grid_evaluate_row(grid, number, location, time, range, j, k, row));
  }
  PetscFunctionReturn(0);
}

/* A line of ghosts, and where their images lie. */
typedef struct {
  Real *values;
  const Real *given; /* the rule's values */
  int count;
  ptrdiff_t step, given_step;
  ptrdiff_t image, further;
} Line;

static void fill_line(GhostRule rule, Line line)
{
  for (int n = 0; n < line.count; n++) {
    Real *q = line.values + n * line.step;
    switch (rule) {
    case GHOST_MIRROR: *q = q[line.image]; break;
    case GHOST_ABOUT_VALUE: *q = 2 * line.given[n * line.given_step] - q[line.image]; break;
    case GHOST_VALUE: *q = line.given[n * line.given_step]; break;
    case GHOST_EXTRAPOLATE: *q = 2 * q[line.image] - q[line.further]; break;
    }
  }
}

/* Fills the layer that lies `depth` beyond the last own value. At depth 0 that is the boundary's own face. */
static void fill_layer(const Block *block, Real *field, Location location, int side, const GhostSide *ghost, int depth,
                       Range within)
{
  const int axis = side_axis(side), outward = side_is_upper(side) ? 1 : -1, along = axis == 0;
  const bool on_boundary = (int)location == axis;
  const int index = (side_is_upper(side) ? block->n[axis] - !on_boundary : 0) + outward * depth;
  if (index < within.lo[axis] || index >= within.hi[axis]) return;
  if (depth == 0 && !(on_boundary && ghost->rule == GHOST_ABOUT_VALUE)) return;
  const GhostRule rule = depth ? ghost->rule : GHOST_VALUE;
  const ptrdiff_t inward = -outward * block->stride[axis];
  const int image = rule == GHOST_EXTRAPOLATE ? 1 : 2 * depth - 1 + (on_boundary && rule == GHOST_ABOUT_VALUE);
  Line line = {.given = &ghost->constant,
               .count = within.hi[along] - within.lo[along],
               .step = block->stride[along],
               .given_step = ghost->plane != NULL,
               .image = image * inward,
               .further = block->cells[axis] > 1 ? 2 * inward : inward};
  const Range starts = range_layer(range_layer(within, axis, index), along, within.lo[along]);
  FOR_EACH_ROW (starts, j, k) {
    line.values = field + block_index(block, starts.lo[0], j, k);
    if (ghost->plane) line.given = ghost->plane + plane_index(block, side, starts.lo[0], j, k);
    fill_line(rule, line);
  }
}

/* Both ends advance together, since on a thin grid one end's image may be a ghost of the other. */
static void fill_axis(const Block *block, Real *field, Location location, const Ghosts *ghosts, int axis, Range within)
{
  if (!block_ends_at(block, 2 * axis) && !block_ends_at(block, 2 * axis + 1)) return;
  const int deepest = PetscMax(-within.lo[axis], within.hi[axis] - block->n[axis]);
  for (int depth = 0; depth <= deepest; depth++)
    for (int side = 2 * axis; side < 2 * axis + 2; side++)
      if (block_ends_at(block, side)) fill_layer(block, field, location, side, &ghosts->side[side], depth, within);
}

void ghosts_apply(const Block *block, Real *field, Location location, const Ghosts *ghosts, Range within)
{
  /* Each ghost across x has a cache line to itself, so all those of a plane are filled while it is in cache. */
  for (int k = within.lo[2]; k < within.hi[2]; k++)
    for (int axis = 0; axis < 2; axis++) fill_axis(block, field, location, ghosts, axis, range_layer(within, 2, k));
  fill_axis(block, field, location, ghosts, 2, within);
}

/* An open upper face is an unknown that lies in the first ghost layer itself, so its stencils reach one further. */
static int width_needed(const Grid *grid, Location location, int width)
{
  return width + (location < ON_CELLS && grid->domain.face[2 * location + 1] == FACE_OPEN && width < GHOST_WIDTH);
}

static Range range_needed(const Block *block, Location location, int width)
{
  Range within = block_grown(block, width);
  if (location < ON_CELLS && block_ends_at(block, 2 * (int)location + 1) && width < GHOST_WIDTH) within.hi[location]++;
  return within;
}

void ghosts_fill_plane(const Grid *grid, Real *field, Location location, const Ghosts *ghosts, int width, int k)
{
  const Block *block = &grid->block;
  width = width_needed(grid, location, width);
  const Range plane = range_layer(range_needed(block, location, width), 2, k);
  for (int axis = 0; axis < 2; axis++) fill_axis(block, field, location, ghosts, axis, plane);
  if (block_wraps(block, 0)) halo_wrap(block, 0, field, sizeof(Real), width, plane);
}

PetscErrorCode ghosts_fill_rest(const Grid *grid, Real *field, Location location, const Ghosts *ghosts, int width)
{
  const Block *block = &grid->block;
  PetscFunctionBeginUser;
  width = width_needed(grid, location, width);
  const Range within = range_needed(block, location, width);
  fill_axis(block, field, location, ghosts, 2, within);
  for (int side = 4; side < 6 && block_wraps(block, 0); side++) { /* the rule's values differ across the period */
    Range beyond = within;
    *(side_is_upper(side) ? &beyond.lo[2] : &beyond.hi[2]) = side_is_upper(side) ? block->n[2] : 1;
    if (block_ends_at(block, side)) halo_wrap(block, 0, field, sizeof(Real), width, beyond);
  }
  for (int axis = block_wraps(block, 0); axis < block->dimensions; axis++)
    PetscCall(halo_exchange_along(block, axis, field, sizeof(Real), width));
  PetscFunctionReturn(0);
}

PetscErrorCode ghosts_fill(const Grid *grid, Real *field, Location location, const Ghosts *ghosts, int width)
{
  for (int k = 0, end = block_range(&grid->block, location).hi[2]; k < end; k++)
    ghosts_fill_plane(grid, field, location, ghosts, width, k);
  return ghosts_fill_rest(grid, field, location, ghosts, width);
}

Ghosts ghosts_for_changes(Ghosts ghosts)
{
  for (int side = 0; side < 6; side++) ghosts.side[side] = (GhostSide){.rule = ghosts.side[side].rule};
  return ghosts;
}
