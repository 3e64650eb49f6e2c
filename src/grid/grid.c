#include "grid/grid.h"

#include <petscdmda.h>
#include <string.h>

static PetscErrorCode create_dmda(Grid *grid)
{
  const int *cells = grid->domain.cells, *parts = grid->layout.parts;
  PetscInt *widths[3];
  DMBoundaryType ends[3];
  PetscFunctionBeginUser;
  for (int axis = 0; axis < 3; axis++) {
    /* Along an axis of one cell there is nothing for a matrix to couple. */
    ends[axis] = grid->block.periodic[axis] && cells[axis] > 1 ? DM_BOUNDARY_PERIODIC : DM_BOUNDARY_NONE;
    widths[axis] = NEW(PetscInt, parts[axis]);
    for (int part = 0; part < parts[axis]; part++)
      widths[axis][part] = layout_first(&grid->layout, axis, cells[axis], part + 1) -
                           layout_first(&grid->layout, axis, cells[axis], part);
  }
  if (grid->domain.dimensions == 3)
    PetscCall(DMDACreate3d(grid->block.comm, ends[0], ends[1], ends[2], DMDA_STENCIL_STAR, cells[0], cells[1], cells[2],
                           parts[0], parts[1], parts[2], 1, 1, widths[0], widths[1], widths[2], &grid->dm));
  else
    PetscCall(DMDACreate2d(grid->block.comm, ends[0], ends[1], DMDA_STENCIL_STAR, cells[0], cells[1], parts[0],
                           parts[1], 1, 1, widths[0], widths[1], &grid->dm));
  for (int axis = 0; axis < 3; axis++) free(widths[axis]);
  PetscFunctionReturn(DMSetUp(grid->dm));
}

static PetscErrorCode find_own_block(Grid *grid)
{
  Block *block = &grid->block;
  PetscInt start[3], n[3];
  PetscFunctionBeginUser;
  PetscCall(DMDAGetCorners(grid->dm, &start[0], &start[1], &start[2], &n[0], &n[1], &n[2]));
  for (int axis = 0; axis < 3; axis++) {
    block->start[axis] = (int)start[axis];
    block->n[axis] = (int)n[axis];
  }
  for (int side = 0; side < 2 * block->dimensions; side++) {
    const int axis = side_axis(side), cells = block->cells[axis];
    int beyond[3] = {block->start[0], block->start[1], block->start[2]};
    beyond[axis] += side_is_upper(side) ? block->n[axis] : -1;
    if (!block->periodic[axis] && (beyond[axis] < 0 || beyond[axis] >= cells)) continue;
    beyond[axis] = (beyond[axis] + cells) % cells;
    block->neighbour[side] = grid_owner(grid, beyond);
  }
  PetscFunctionReturn(0);
}

static void tabulate_coordinates(Grid *grid)
{
  const Domain *domain = &grid->domain;
  for (int on_faces = 0; on_faces < 2; on_faces++) {
    for (int axis = 0; axis < 3; axis++) {
      const int count = grid->block.n[axis] + 2 * GHOST_WIDTH;
      double *table = grid->coordinate[on_faces][axis] = NEW(double, count);
      for (int i = 0; i < count && axis < domain->dimensions; i++) {
        const double cells = domain->first[axis] + grid->block.start[axis] + i - GHOST_WIDTH + (on_faces ? 0 : 0.5);
        table[i] = clamp(fma(cells, domain->spacing.at[axis], domain->whole.lower.at[axis]), domain->lower.at[axis],
                         domain->upper.at[axis]);
      }
    }
  }
}

/* The vectors of implicit solves have ghosts, so PETSc must be able to count those too. */
PetscErrorCode grid_check_size(const Domain *domain, Layout layout)
{
  const DeckNode *cells = deck_find(domain->section, "cells");
  double own = 1, all = 1;
  for (int axis = 0; axis < domain->dimensions; axis++) {
    int thinnest, widest;
    layout_widths(&layout, axis, domain->cells[axis], &thinnest, &widest);
    own *= widest + 2 * GHOST_WIDTH;
    all *= domain->cells[axis] + 2.0 * GHOST_WIDTH * layout.parts[axis];
  }
  DeckCheck(own < INT32_MAX, cells, "a rank would hold %.3g cells, and can index 2e9; use more ranks", own);
  DeckCheck(all < (double)PETSC_MAX_INT, cells,
            "this PETSc cannot index %.3g cells, ghosts included; build against one with 64-bit indices", all);
  return 0;
}

PetscErrorCode grid_create(World *world, const Domain *domain, Grid **out)
{
  return grid_create_with(world, domain, layout_choose(domain->cells, world->ranks), out);
}

PetscErrorCode grid_create_with(World *world, const Domain *domain, Layout layout, Grid **out)
{
  Grid *grid = *out = NEW(Grid, 1);
  Block *block = &grid->block;
  PetscFunctionBeginUser;
  *grid = (Grid){.world = world, .domain = *domain, .layout = layout};
  *block = (Block){.comm = MPI_COMM_NULL, .rank = world->rank, .dimensions = domain->dimensions};
  for (int axis = 0; axis < 3; axis++) {
    block->cells[axis] = domain->cells[axis];
    block->periodic[axis] = domain->face[2 * axis] == FACE_PERIODIC;
    block->neighbour[2 * axis] = block->neighbour[2 * axis + 1] = MPI_PROC_NULL;
  }
  PetscCall(grid_check_size(domain, grid->layout));
  const bool has_cells = world->rank < layout_ranks(grid->layout);
  PetscCallMPI(MPI_Comm_split(world->comm, has_cells ? 0 : MPI_UNDEFINED, world->rank, &block->comm));
  if (has_cells) {
    PetscCall(create_dmda(grid));
    PetscCall(find_own_block(grid));
  }
  block_pad(block, GHOST_WIDTH);
  tabulate_coordinates(grid);
  PetscFunctionReturn(0);
}

PetscErrorCode grid_destroy(Grid *grid)
{
  PetscFunctionBeginUser;
  if (!grid) PetscFunctionReturn(0);
  PetscCall(DMDestroy(&grid->dm));
  if (grid->block.comm != MPI_COMM_NULL) PetscCallMPI(MPI_Comm_free(&grid->block.comm));
  for (int axis = 0; axis < 3; axis++) {
    free(grid->coordinate[0][axis]);
    free(grid->coordinate[1][axis]);
  }
  free(grid);
  PetscFunctionReturn(0);
}

Real *grid_new_field(const Grid *grid)
{
  return memory_new_field(grid->block.size, sizeof(Real));
}

void field_zero(const Grid *grid, Real *field)
{
  memset(field, 0, grid->block.size * sizeof(Real));
}

void field_copy(const Grid *grid, Real *to, const Real *from)
{
  memcpy(to, from, grid->block.size * sizeof(Real));
}

void field_combine(const Grid *grid, Real *restrict to, double keep, double add, const Real *restrict from)
{
  const Real old = keep, new = add;
  for (size_t at = 0, size = grid->block.size; at < size; at++) to[at] = (old == 0 ? 0 : old * to[at]) + new *from[at];
}

int grid_owner(const Grid *grid, const int cell[3])
{
  return layout_owner(&grid->layout, grid->domain.cells, cell);
}

/* By global index. */
static Range all_cells_near(const Domain *domain, Bounds bounds, int margin)
{
  Range range = {{0, 0, 0}, {1, 1, 1}};
  for (int axis = 0; axis < domain->dimensions; axis++) {
    const double lower = domain->lower.at[axis], h = domain->spacing.at[axis], cells = domain->cells[axis];
    range.lo[axis] = (int)fmin(fmax(floor((bounds.lower.at[axis] - lower) / h) - margin, 0), cells);
    range.hi[axis] = (int)fmin(fmax(floor((bounds.upper.at[axis] - lower) / h) + margin + 1, 0), cells);
    if (range.lo[axis] >= range.hi[axis]) return (Range){0};
  }
  return range;
}

Range grid_cells_near(const Grid *grid, Bounds bounds, int margin)
{
  Range range = all_cells_near(&grid->domain, bounds, margin);
  for (int axis = 0; axis < 3; axis++) {
    range.lo[axis] = PetscMax(range.lo[axis] - grid->block.start[axis], 0);
    range.hi[axis] = PetscMin(range.hi[axis] - grid->block.start[axis], grid->block.n[axis]);
    if (range.lo[axis] >= range.hi[axis]) return (Range){0};
  }
  return range;
}

Range grid_to_local(const Grid *grid, Range on_lattice)
{
  for (int axis = 0; axis < 3; axis++) {
    on_lattice.lo[axis] -= grid->domain.first[axis] + grid->block.start[axis];
    on_lattice.hi[axis] -= grid->domain.first[axis] + grid->block.start[axis];
  }
  return on_lattice;
}

int grid_ranks_near(const Grid *grid, Bounds bounds, int margin, int *ranks)
{
  const int *parts = grid->layout.parts, *cells = grid->domain.cells;
  Range range = all_cells_near(&grid->domain, bounds, margin);
  int count = 0;
  if (range.hi[0] == 0) return 0;
  for (int axis = 0; axis < 3; axis++) {
    range.lo[axis] = layout_holder(&grid->layout, axis, cells[axis], range.lo[axis]);
    range.hi[axis] = layout_holder(&grid->layout, axis, cells[axis], range.hi[axis] - 1) + 1;
  }
  FOR_EACH_CELL (range, i, j, k) ranks[count++] = i + parts[0] * (j + parts[1] * k);
  return count;
}

PetscErrorCode grid_evaluate_row(const Grid *grid, const DeckNode *number, Location location, double time, Range range,
                                 int j, int k, Real *row)
{
  const Vec3 first = grid_point(grid, location, range.lo[0], j, k);
  const double *x = grid_coordinates(grid, location, 0) + range.lo[0];
  const Binding bindings[] = {{"x", 0, x}, {"y", first.y, NULL}, {"z", first.z, NULL}, {"t", time, NULL}};
  return deck_evaluate_reals(number, bindings, LENGTH(bindings), (size_t)(range.hi[0] - range.lo[0]),
                             row + range.lo[0]);
}

static PetscErrorCode evaluate_own(const Grid *grid, const DeckNode *number, Location location, double time,
                                   Real *field)
{
  const Range range = block_range(&grid->block, location);
  PetscFunctionBeginUser;
  FOR_EACH_ROW (range, j, k)
    PetscCall(grid_evaluate_row(grid, number, location, time, range, j, k, field + block_index(&grid->block, 0, j, k)));
  PetscFunctionReturn(0);
}

PetscErrorCode grid_evaluate(const Grid *grid, const DeckNode *number, Location location, double time, Real *field)
{
  return error_agree(grid->world->comm, evaluate_own(grid, number, location, time, field));
}

PetscErrorCode grid_reduce(const Grid *grid, MPI_Op operation, int count, double *values)
{
  PetscFunctionBeginUser;
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, values, count, MPI_DOUBLE, operation, grid->world->comm));
  PetscFunctionReturn(0);
}

PetscErrorCode grid_join_ranges(const Grid *grid, Range *range)
{
  int ends[2][3];
  PetscFunctionBeginUser;
  for (int axis = 0; axis < 3; axis++) {
    ends[0][axis] = range_is_empty(*range) ? -INT32_MAX : -range->lo[axis];
    ends[1][axis] = range_is_empty(*range) ? -INT32_MAX : range->hi[axis];
  }
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, ends, 6, MPI_INT, MPI_MAX, grid->world->comm));
  *range = (Range){{-ends[0][0], -ends[0][1], -ends[0][2]}, {ends[1][0], ends[1][1], ends[1][2]}};
  if (range_is_empty(*range)) *range = (Range){0};
  PetscFunctionReturn(0);
}

ViewGrid grid_view(const Grid *grid)
{
  ViewGrid view = {.dimensions = grid->domain.dimensions};
  for (int axis = 0; axis < 3; axis++) {
    view.cells[axis] = grid->block.cells[axis];
    view.start[axis] = grid->block.start[axis];
    view.n[axis] = grid->block.n[axis];
    view.ghost[axis] = grid->block.ghost[axis];
    view.origin[axis] = grid->domain.lower.at[axis];
    view.spacing[axis] = grid->domain.spacing.at[axis];
  }
  return view;
}

static Real *velocity_on_cells(const Grid *grid, Real *const *velocity, View *view)
{
  const Block *block = &grid->block;
  const Range own = block_range(block, ON_CELLS);
  Real *centred = view_scratch(view, 3 * block->size, sizeof(Real));
  FOR_EACH_ROW (own, j, k) {
    const ptrdiff_t first = block_index(block, 0, j, k);
    for (int axis = 0; axis < block->dimensions; axis++) {
      const Real *u = velocity[axis] + first;
      for (int i = 0; i < block->n[0]; i++) centred[3 * (first + i) + axis] = (u[i] + u[i + block->stride[axis]]) / 2;
    }
  }
  return centred;
}

PetscErrorCode grid_publish_velocity(const Grid *grid, Real *const *velocity, View *view)
{
  static const char *const names[] = {"u", "v", "w"};
  if (view->purpose == VIEW_FOR_OUTPUT) {
    Real *centred = velocity_on_cells(grid, velocity, view);
    view_add(view, (ViewArray){"velocity", NULL, ON_CELLS, VALUE_REAL, 3, centred});
    return halo_exchange(&grid->block, centred, 3 * sizeof(Real), 1);
  }
  for (int axis = 0; axis < LENGTH(names) && velocity[axis]; axis++)
    view_add(view, (ViewArray){names[axis], names[axis], (Location)axis, VALUE_REAL, 1, velocity[axis]});
  return 0;
}
