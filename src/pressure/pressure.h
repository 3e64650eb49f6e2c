/* Solves  -div(a grad p) = b  on the grid's cells, with a coefficient a on each face, p = 0 at the domain's open faces
 * and no flux through its others. It is a PETSc KSP with the options prefix pressure_. */
#pragma once

#include "grid/grid.h"

typedef struct Pressure Pressure;

extern const Key pressure_keys[];

typedef struct {
  int iterations;
  double residual; /* the largest in any cell, in b's units */
  double excess;   /* the largest mean of b that a sizeable sealed region could not have, and lost */
} PressureReport;

/* Collective. Raises ERROR_INPUT for a bad PETSc option. *pressure is set first, so destroy it even on failure. */
PetscErrorCode pressure_create(const Grid *grid, const DeckNode *section, Pressure **pressure);
PetscErrorCode pressure_destroy(Pressure *pressure);

const DeckNode *pressure_section(const Pressure *pressure);

/* Collective. Call it before the first solve, and whenever the coefficients change. `solid` holds the cells' solid
 * shares, by which a sealed region's mean pressure is taken; it may be NULL. */
PetscErrorCode pressure_set_faces(Pressure *pressure, float *const coefficients[3], const Real *solid);

/* Collective. Gives each cell of a sealed region the field's mean there, and every other cell of the gas 0. */
PetscErrorCode pressure_sealed_means(Pressure *pressure, Real *field);

/* Collective. `p` holds a first guess, and gets zero mean in each sealed region. A residual below `noise`, as a root
 * mean square, counts as converged. Raises ERROR_RUN with the reason if the solve fails. */
PetscErrorCode pressure_solve(Pressure *pressure, const Real *b, double noise, Real *p, PressureReport *report);
