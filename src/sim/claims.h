/* The cells that a grid which follows the smoke must have, though they hold none yet: those of sources and bodies. */
#pragma once

#include "sim/sim.h"

/* `section` is domain.follow. */
PetscErrorCode claims_check(const DeckNode *section);
/* Collective. The least range of the lattice with all that is claimed in the next `dt` seconds. */
PetscErrorCode claims_find(const Sim *sim, const DeckNode *section, double dt, Range *cells);
