/* Continuing a run from its folder. All of these are collective. */
#pragma once

#include "sim/sim.h"

/* Adds the run's own state to the world's: the deck's settings, the clock and the past. It must come first. */
void restart_keep_state(Sim *sim);

/* Opens the folder's newest sound checkpoint as sim->checkpoint, holds the deck against it, and restores the clock.
 * Without one, the run starts afresh, unless it has `finished` already. Raises ERROR_INPUT, and touches no file. */
PetscErrorCode restart_begin(Sim *sim, const char *folder, bool *finished);

/* Removes what the run wrote after its checkpoint, and closes that. Raises ERROR_RUN. */
PetscErrorCode restart_rewind_folder(Sim *sim, const char *folder);
