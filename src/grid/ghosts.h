/* Boundary conditions, as rules for the ghost values beyond the domain. */
#pragma once

#include "grid/grid.h"

typedef enum {
  GHOST_MIRROR,      /* no gradient */
  GHOST_ABOUT_VALUE, /* the field passes through the value at the boundary; a face that lies there is set to it */
  GHOST_VALUE,       /* the outside has the value */
  GHOST_EXTRAPOLATE  /* the field goes on in a straight line */
} GhostRule;

typedef struct {
  GhostRule rule;
  Real constant;
  const Real *plane; /* values that vary along the side, in place of the constant */
} GhostSide;

typedef struct {
  GhostSide side[6];
} Ghosts;

/* Makes `width` ghost layers valid: beyond the domain by the rules, elsewhere from the neighbours. */
PetscErrorCode ghosts_fill(const Grid *grid, Real *field, Location location, const Ghosts *ghosts, int width);

/* The same in two parts, for a kernel that fills each plane's ghosts while the plane is in cache: the first for every
 * own plane, and then the second. */
void ghosts_fill_plane(const Grid *grid, Real *field, Location location, const Ghosts *ghosts, int width, int k);
PetscErrorCode ghosts_fill_rest(const Grid *grid, Real *field, Location location, const Ghosts *ghosts, int width);

/* Only applies the rules, to the ghosts in a range. The block may be a window on that range. */
void ghosts_apply(const Block *block, Real *field, Location location, const Ghosts *ghosts, Range within);

/* The same rules with every value 0: those that a change of the field obeys. */
Ghosts ghosts_for_changes(Ghosts ghosts);

/* A plane holds a value for each cell of a side, ghosts included. Release it with free(). */
Real *plane_new(const Block *block, int side);
ptrdiff_t plane_index(const Block *block, int side, int i, int j, int k);
static inline Real ghost_value(const Block *block, const Ghosts *ghosts, int side, int i, int j, int k)
{
  const GhostSide *ghost = &ghosts->side[side];
  return ghost->plane ? ghost->plane[plane_index(block, side, i, j, k)] : ghost->constant;
}

/* Evaluates a deck's number on a side that the block ends at. Raises ERROR_INPUT on this rank alone. */
PetscErrorCode plane_evaluate(const Grid *grid, int side, Location location, const DeckNode *number, double time,
                              Real *plane);
