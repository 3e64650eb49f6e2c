/* Applies a step's high-order fluxes to a scalar on cells, as far as keeps it within bounds. What leaves one cell
 * enters the next, so the scalar's integral over the gas is kept to round-off while the flow has no divergence. */
#pragma once

#include "grid/ghosts.h"
#include "grid/solids.h"

typedef struct {
  const Solids *solids;
  Real *const *flow; /* on faces: the step's mean of the velocity times the open share */
  Real *const *flux; /* on faces: its mean of the flow times (the scalar - base); overwritten */
  double base; /* taken off, so that a divergence at the solver's tolerance does not act on a large ambient value */
  double least, most, dt;
  const Ghosts *upstream;
  Real *scratch[2];
  bool diverges; /* whether moving solids or released gas may give the flow a divergence */
} BoundedStep;

/* Collective. `field` holds the scalar as it was before the step. */
PetscErrorCode bounded_step(const BoundedStep *step, Real *field);
