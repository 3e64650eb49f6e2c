/* Moves the gas to another box of the domain's lattice, shared anew among the ranks. All that is built on the grid is
 * destroyed and built again, and its state travels in a stash. So a part that survives a restart survives this. */
#pragma once

#include "sim/sim.h"

/* Call it before the gas is first built, in a run that may regrid. It acts on the whole process. */
void regrid_prepare_allocator(void);

/* Collective, between two steps. Cells that both boxes have keep their bits; see gas_extend for the new ones. */
PetscErrorCode sim_regrid(Sim *sim, Range cells);
