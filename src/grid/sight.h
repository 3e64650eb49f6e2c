/* Finds what each cell can see. Private to grid/solids.c. */
#pragma once

#include "grid/solids.h"

/* Cells are taken this many at a time, so the links need as many to spare. */
enum { SIGHT_BATCH = 32 };

/* Collective. From the own cells' links, fills the ghosts' links, the sight and row_is_near. */
PetscErrorCode sight_find(Solids *solids);
