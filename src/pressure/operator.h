/* The Poisson operator in double precision, on PETSc vectors: matrix-free, or assembled for PETSc's preconditioners.
 * It is scaled so that a plain face across the finest axis has the coefficient 1. */
#pragma once

#include <petscmat.h>

#include "grid/grid.h"
#include "pressure/level.h"
#include "pressure/pockets.h"

typedef struct {
  const Grid *grid;
  Level level; /* holds the faces */
  double scale[3];
  double *shell; /* a padded array of which only the surface and its ghosts are used */
  double *line;  /* a row with a ghost at each end */
} Operator;

void operator_init(Operator *poisson, const Grid *grid);
void operator_clear(Operator *poisson);

/* Collective. `open` holds the faces' coefficients on the grid's block; the domain's boundary is added here. */
PetscErrorCode operator_set_faces(Operator *poisson, float *const open[3]);
/* Call it before that, if there are sinks. They too are on the grid's block. */
void operator_set_sinks(Operator *poisson, const float *sink);

/* Where a row starts in a vector, which has no ghosts. */
static inline ptrdiff_t operator_row_start(const Operator *poisson, int j, int k)
{
  return poisson->level.block.n[0] * (j + (ptrdiff_t)poisson->level.block.n[1] * k);
}

/* A product in two passes of a wavefront over the shell: the first copies there what neighbours need of a row. */
void operator_offer_row(const Operator *poisson, const double *x, int j, int k);
void operator_apply_row(const Operator *poisson, const double *x, int j, int k, double *product);

/* Collective. */
PetscErrorCode operator_apply(Operator *poisson, Vec x, Vec product);
/* Collective. Fills a matrix made by the grid's DMDA. It is regular, and has the operator's solutions among its own. */
PetscErrorCode operator_assemble(const Operator *poisson, const Pockets *pockets, Mat matrix);
