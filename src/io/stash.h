/* A checkpoint in memory. It carries views of the state to solvers that have been built again on another box of the
 * same lattice, or with another layout. Like a checkpoint, it knows no solver. */
#pragma once

#include "core/world.h"

typedef LIST(View) Stash;

/* Collective. Adds a copy of a view, which outlives its solver. */
PetscErrorCode stash_add(Stash *stash, const StateView *state);
/* Collective. Restores the view of that name as a restart would. Cells that it lacks keep their values, and each rank
 * gets its own points again, to send on to their owners. */
PetscErrorCode stash_restore(const Stash *stash, MPI_Comm comm, const StateView *state);
void stash_clear(Stash *stash);
