/* The domain's staggered (MAC) grid, decomposed by a PETSc DMDA. A field is a padded array of Real on the
 * grid's block. */
#pragma once

#include <petscdm.h>

#include "grid/block.h"
#include "grid/domain.h"
#include "grid/layout.h"

enum { GHOST_WIDTH = 3 };

typedef struct {
  World *world;
  Domain domain;
  Layout layout;
  DM dm; /* NULL on a rank without cells */
  Block block;
  double *coordinate[2][3]; /* [on faces][axis], by local index, kept inside the domain; see grid_coordinates */
} Grid;

/* Raises ERROR_INPUT if indices would overflow. */
PetscErrorCode grid_check_size(const Domain *domain, Layout layout);
/* Collective. *grid is set first, so it must be destroyed even on failure. */
PetscErrorCode grid_create(World *world, const Domain *domain, Grid **grid);
/* The same with a given layout, whose cuts must outlive the grid. */
PetscErrorCode grid_create_with(World *world, const Domain *domain, Layout layout, Grid **grid);
PetscErrorCode grid_destroy(Grid *grid);

/* A field of zeros; release it with free(). */
Real *grid_new_field(const Grid *grid);

void field_zero(const Grid *grid, Real *field);
void field_copy(const Grid *grid, Real *to, const Real *from);
/* to = keep * to + add * from, ghosts included. */
void field_combine(const Grid *grid, Real *to, double keep, double add, const Real *from);

/* Where the values of a location lie along an axis, by local index. Ghosts beyond the domain get the boundary's
 * coordinate, so that expressions are never asked about the outside. z is 0 in 2D. */
static inline const double *grid_coordinates(const Grid *grid, Location location, int axis)
{
  return grid->coordinate[(int)location == axis][axis] + GHOST_WIDTH;
}

static inline Vec3 grid_point(const Grid *grid, Location location, int i, int j, int k)
{
  return vec(grid_coordinates(grid, location, 0)[i], grid_coordinates(grid, location, 1)[j],
             grid_coordinates(grid, location, 2)[k]);
}

/* A cell's lower corner. */
static inline Vec3 grid_node(const Grid *grid, int i, int j, int k)
{
  return vec(grid_coordinates(grid, ON_X_FACES, 0)[i], grid_coordinates(grid, ON_Y_FACES, 1)[j],
             grid_coordinates(grid, ON_Z_FACES, 2)[k]);
}

/* The rank that owns a cell, by global index. */
int grid_owner(const Grid *grid, const int cell[3]);
/* This rank's cells that come within `margin` cells of the bounds. It may be empty. */
Range grid_cells_near(const Grid *grid, Bounds bounds, int margin);
/* The same range in this rank's indices; it may reach beyond them. */
Range grid_to_local(const Grid *grid, Range on_lattice);
/* Lists the ranks for which grid_cells_near is not empty, and returns how many. */
int grid_ranks_near(const Grid *grid, Bounds bounds, int margin, int *ranks);

/* Evaluates a deck's number of x y z t along the range's row (j, k) into row[range.lo[0]...]. Raises ERROR_INPUT, on
 * this rank alone, for a value that its key does not allow. */
PetscErrorCode grid_evaluate_row(const Grid *grid, const DeckNode *number, Location location, double time, Range range,
                                 int j, int k, Real *row);
/* Collective. The same for all of a field's own values. */
PetscErrorCode grid_evaluate(const Grid *grid, const DeckNode *number, Location location, double time, Real *field);

/* Collective. Combines values over all ranks, those without cells too. */
PetscErrorCode grid_reduce(const Grid *grid, MPI_Op operation, int count, double *values);
/* Collective. Gives every rank the least range that holds all of theirs. */
PetscErrorCode grid_join_ranges(const Grid *grid, Range *range);

ViewGrid grid_view(const Grid *grid);
/* Collective. Adds a velocity on faces to a view, in the form that its purpose needs. */
PetscErrorCode grid_publish_velocity(const Grid *grid, Real *const *velocity, View *view);
