/* Carries fields along a frozen velocity by tracing back from each value's place. */
#pragma once

#include "grid/ghosts.h"
#include "grid/solids.h"

enum { MOST_SPLITS = 1000 };

typedef struct {
  const Solids *solids;
  Real *const *velocity; /* with two valid ghost layers; or it is carried itself, as the last of the cargo */
  bool corrected;        /* limited MacCormack, else plain semi-Lagrangian */
  double dt;             /* in which no trace is longer than a cell */
  Real **spares;         /* at least three fields, which change places with the carried ones */
  int spare_count;
} Advection;

typedef struct {
  Real **field;
  Location location;
  Ghosts upstream; /* what flows in from beyond the domain */
} Cargo;

/* Collective. How many equal parts the step needs for no trace to be longer than a cell along any axis. Raises
 * ERROR_RUN, naming the place, if the velocity is not finite or would need over 1,000. */
PetscErrorCode advect_count_splits(const Grid *grid, Real *const *velocity, double dt, int *splits);

/* Collective. Leaves the fields' ghosts stale. */
PetscErrorCode advect_fields(const Advection *advection, const Cargo *cargo, int count);
