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

/* A symmetric, positive term that a solve adds to the left-hand side, such as the answer of bodies that yield. */
typedef struct {
  /* Collective over the ranks that have cells. Adds the term for `p` to the own cells of `sum`. */
  PetscErrorCode (*add)(void *self, const Real *p, Real *sum);
  void *self;
  Real *spares[2]; /* fields */
} PressureTerm;

/* Solids that give way during a projection. Collective over the ranks that have cells: adds to `sum` the scale times
 * the divergence that their change of motion brings. That is the change which the pressure makes, or without one, the
 * change which they make anyway. */
typedef struct {
  PetscErrorCode (*add_outflow)(void *self, const Real *pressure, double scale, Real *sum);
  void *self;
} Yielding;

typedef struct {
  const Yielding *yielding;
  double scale;
} YieldingAnswer;

/* A PressureTerm's function, for one of those. */
static inline PetscErrorCode yielding_add_answer(void *self, const Real *pressure, Real *sum)
{
  const YieldingAnswer *answer = self;
  return answer->yielding->add_outflow(answer->yielding->self, pressure, answer->scale, sum);
}

/* Collective. Raises ERROR_INPUT for a bad PETSc option. *pressure is set first, so destroy it even on failure. */
PetscErrorCode pressure_create(const Grid *grid, const DeckNode *section, bool takes_terms, Pressure **pressure);
PetscErrorCode pressure_destroy(Pressure *pressure);

const DeckNode *pressure_section(const Pressure *pressure);

/* Collective. Call it before the first solve, and whenever the coefficients change. `solid` holds the cells' solid
 * shares, by which a sealed region's mean pressure is taken; it may be NULL. */
PetscErrorCode pressure_set_faces(Pressure *pressure, float *const coefficients[3], const Real *solid);

/* Collective. The same with a free surface, which adds  sink p / h^2  to the left-hand side, where h is the finest
 * spacing. A cell without a sink or a coefficient is left out, and gets p = 0. A solver has sinks always or never. */
PetscErrorCode pressure_set_faces_and_sinks(Pressure *pressure, float *const coefficients[3], const float *sink,
                                            const Real *solid);

/* Collective. Gives each cell of a sealed region the field's mean there, and every other cell of the gas 0. */
PetscErrorCode pressure_sealed_means(Pressure *pressure, Real *field);

/* Collective. `p` holds a first guess, and gets zero mean in each sealed region. A residual below `noise`, as a root
 * mean square, counts as converged. Raises ERROR_RUN with the reason if the solve fails. `term` may be NULL. */
PetscErrorCode pressure_solve(Pressure *pressure, const PressureTerm *term, const Real *b, double noise, Real *p,
                              PressureReport *report);
