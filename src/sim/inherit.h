/* gas.initial.from: a gas that starts as another run's has ended, on any other grid within that run's. */
#pragma once

#include "gas/gas.h"

/* Collective. Call it before gas_start. Fills the fields that the checkpoint holds, and marks them as inherited. A
 * `trial` reads only the checkpoint's header. Raises ERROR_INPUT. */
PetscErrorCode inherit_gas(Gas *gas, const DeckNode *from, const char *own_folder, bool trial);
/* Collective. Narrows a range of the lattice to the cells that the other run's grid covers, if there are any. */
PetscErrorCode inherit_box(const Gas *gas, const DeckNode *from, bool trial, Range *cells);
