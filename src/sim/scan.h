/* Evaluates a deck's expressions where the run will, without building its grid or its bodies. */
#pragma once

#include "sim/sim.h"

/* Raises ERROR_INPUT, on every rank alike, for a value that is refused at time 0, and warns of one at a later time.
 * It covers the expressions of place, copy and time alone. */
PetscErrorCode scan_expressions(Sim *sim);
