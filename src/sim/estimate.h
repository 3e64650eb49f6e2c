/* What `pumice check` predicts: the layout, memory and disk use. */
#pragma once

#include "sim/trial.h"

/* Collective. Tries the deck, and describes its run on `ranks` ranks as YAML comments. Raises ERROR_INPUT for what
 * would stop that run at its start. The simulation is spent afterwards. */
PetscErrorCode estimate_describe(Sim *sim, int ranks, Text *report);
