/* The connected regions of an operator's cells. A region that reaches no open face or sink is a sealed pocket: its
 * pressure is known only up to a constant, and its right-hand side must sum to zero. */
#pragma once

#include "pressure/junction.h"
#include "pressure/level.h"

enum { POCKET_VENTED = -1 };

/* Cells in a row that are joined along x. Cells without open faces are in no run. */
typedef struct {
  int at[3]; /* its first cell */
  int length;
  int pocket;
} Run;

typedef struct {
  int at[3];
} Anchor;

typedef struct {
  const Block *block;
  LIST(Run) runs;
  int count;            /* on this rank, where a pocket that leaves it and returns counts twice */
  Junction junction;    /* its pieces are the first pockets */
  LIST(Anchor) anchors; /* over all ranks, one cell of each pocket */
} Pockets;

/* Collective. `pockets` is zero, or was found before. */
PetscErrorCode pockets_find(const Level *level, Pockets *pockets);
void pockets_clear(Pockets *pockets);

/* These copy between a field on `block` and a vector, which has no ghosts. They take each pocket's mean away, and zero
 * the cells without open faces. Both are collective. */

/* Of the means that this rank removed from pockets of many cells, `largest` is the furthest from zero. */
PetscErrorCode pockets_load(const Pockets *pockets, const Block *block, const Real *field, double *vector,
                            double *largest, double *norm);
/* In the mean, cells count by their share of fluid, or equally if `solid` is NULL. */
PetscErrorCode pockets_store(const Pockets *pockets, const Block *block, const Real *solid, const double *vector,
                             double scale, Real *field);
