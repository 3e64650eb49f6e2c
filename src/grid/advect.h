/* Carries a field along a frozen velocity by tracing back from each value's place. */
#pragma once

#include "grid/ghosts.h"
#include "grid/solids.h"

enum { MOST_SPLITS = 1000 };

typedef struct {
  const Solids *solids;
  Real *const *velocity; /* with one valid ghost layer */
  bool corrected;        /* limited MacCormack, else plain semi-Lagrangian */
  double dt;
  int splits;       /* from advect_count_splits */
  Real *scratch[2]; /* fields; the second is touched only by a split step */
} Advection;

/* Collective. How many equal parts the step needs for no trace to be longer than a cell along any axis. Raises
 * ERROR_RUN, naming the place, if the velocity is not finite or would need over 1,000. */
PetscErrorCode advect_count_splits(const Grid *grid, Real *const *velocity, double dt, int *splits);

/* Collective. `upstream` says what flows in from beyond the domain; the field's first ghost layer must follow it. */
PetscErrorCode advect_field(const Advection *advection, const Real *field, Location location, const Ghosts *upstream,
                            Real *result);
