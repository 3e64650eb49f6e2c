/* Advection that traces back along the flow does not conserve. An audit finds how much of a scalar it has made or lost:
 * the change in the scalar's integral, less what the faces and the gas's expansion account for. */
#pragma once

#include "gas/gas.h"

/* Start from zero. All are integrals of the scalar. */
typedef struct {
  double made; /* by advection so far; negative if lost */
  double gone; /* through the faces so far */
  double due;  /* after the advection in hand; once that is closed, what there is */
} Audit;

enum { AUDIT_NUMBERS = sizeof(Audit) / sizeof(double) };

/* Collective. Of a field on cells, over the gas. */
PetscErrorCode audit_integrate(const Gas *gas, const Real *field, double *integral);

/* Collective. They go before and after the advection of a step, and the solids' motion. */
PetscErrorCode audit_open(Audit *audit, const Gas *gas, int scalar, double dt);
PetscErrorCode audit_close(Audit *audit, const Gas *gas, int scalar);
