/* Moves the gas to another box of the domain's lattice, shared anew among the ranks. All that is built on the grid is
 * destroyed and built again, and its state travels in a stash. So a part that survives a restart survives this. */
#pragma once

#include "sim/sim.h"

/* Collective, between two steps. Cells that both boxes have keep their bits; see gas_extend for the new ones. */
PetscErrorCode sim_regrid(Sim *sim, Range cells);
