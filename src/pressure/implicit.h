/* The symmetric positive systems of implicit viscosity and diffusion, solved by conjugate gradients with a diagonal
 * preconditioner. It is a PETSc KSP whose vectors are whole padded fields. */
#pragma once

#include "grid/grid.h"

typedef struct Implicit Implicit;

typedef struct {
  const char *name; /* for the message if it fails */
  /* Collective. Sets the unknowns of `product`, which is zero elsewhere. It may overwrite the ghosts of x. */
  PetscErrorCode (*apply)(void *self, Real *x, Real *product);
  void *self;
  const Real *diagonal; /* positive everywhere */
  double tolerance;     /* relative to the right-hand side */
} LinearSystem;

/* Collective. Its arrays hold so many fields, end to end. *implicit is set first, so destroy it even on failure. */
PetscErrorCode implicit_create(const Grid *grid, int fields, Implicit **implicit);
PetscErrorCode implicit_destroy(Implicit *implicit);

/* Collective. Replaces the right-hand side, which is zero but at the unknowns, with the solution. Raises ERROR_RUN. */
PetscErrorCode implicit_solve(Implicit *implicit, const LinearSystem *system, Real *field);
