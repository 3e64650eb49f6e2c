/* The default pressure solver, as a PETSc KSP type: flexible conjugate gradients, fused with our multigrid. */
#pragma once

#include <petscksp.h>

#include "pressure/multigrid.h"
#include "pressure/operator.h"

#define KSP_MULTIGRID_CG "multigrid_cg"

/* What such a KSP works on, in place of its matrix and its preconditioner. */
typedef struct {
  Operator *poisson;
  Multigrid *multigrid;
  double b_norm;           /* given before a solve */
  double largest_residual; /* on this rank, after it */
  float *direction, *earlier_b;
} Descent;

/* Makes the type known to PETSc. Calling it again does no harm. */
PetscErrorCode descent_register(void);
/* `descent` stays the caller's, and needs descent_clear. */
void descent_attach(KSP ksp, Descent *descent);
void descent_clear(Descent *descent);
