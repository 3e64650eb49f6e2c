/* A surface as the zeros of a signed distance on cells (Osher and Sethian, J. Comput. Phys. 79, 1988). The distance is
 * cut off a few cells from the surface, and work is done only in that band. Nothing passes through a closed face, and
 * the surface meets solids and the domain's faces at right angles. */
#pragma once

#include "grid/solids.h"

typedef struct {
  const Solids *solids;
  Real *distance;       /* from -width to width; each collective function below leaves two valid ghost layers */
  double cell, width;   /* the coarsest spacing, and the band's reach to either side */
  LIST(ptrdiff_t) band; /* the own cells whose distance differed from a neighbour's when it was last redistanced */
  LIST(Real) values;    /* scratch, for the band */
} LevelSet;

/* It starts with no surface, and positive. */
LevelSet level_set_create(const Solids *solids, double width_in_cells);
void level_set_destroy(LevelSet *set);

/* The cell at one side of another, or the same one if a solid is in the way. */
static inline ptrdiff_t level_set_beside(const LevelSet *set, ptrdiff_t cell, int side)
{
  return set->solids->links[cell] >> side & 1 ? block_beyond(&set->solids->grid->block, cell, side) : cell;
}

/* How many passes between neighbours carry a value that far in any direction. */
int level_set_passes(const LevelSet *set, double length);

/* Collective. Makes any values a signed distance again, and lists the band. The cells that touch the surface keep their
 * values while their slope is near 1, so calling it at every step does not move the surface. */
PetscErrorCode level_set_redistance(LevelSet *set);

/* Collective. Solves d phi/dt + u . grad phi + speed |grad phi| = 0 in the band, which the surface must not leave. The
 * velocity is on faces, and the speed, which is on cells and not negative, moves the surface toward positive phi. */
PetscErrorCode level_set_move(LevelSet *set, Real *const *velocity, const Real *speed, double dt);
