/* A checkpoint in memory. It carries views of the state to solvers that have been built again on another box of the
 * same lattice, or with another layout. Like a checkpoint, it knows no solver. */
#pragma once

#include "core/world.h"

typedef LIST(View) Snapshot;

/* Collective. Adds a copy of a view, which outlives its solver. */
PetscErrorCode snapshot_add(Snapshot *snapshot, const StateView *state);
/* Collective. Restores the view of that name as a restart would. Cells that it lacks keep their values, and each rank
 * gets its own points again, to send on to their owners. */
PetscErrorCode snapshot_restore(const Snapshot *snapshot, MPI_Comm comm, const StateView *state);
void snapshot_clear(Snapshot *snapshot);
