/* Moves particles through a grid's velocity, and keeps them out of solids. */
#pragma once

#include "particles/batch.h"

/* One midpoint (RK2) step, in which nothing may move more than a cell along any axis. The velocity needs all its ghost
 * layers. No particle enters a cell that its own cannot reach. Migrate and sort before the next move. */
void particles_move(Particles *particles, const Solids *solids, Real *const *velocity, double dt);

/* Moves a batch's particles, from number `first` on, to places that are at most a cell outside their own. The same
 * holds for these. */
void particles_move_to(Particles *particles, const Batch *batch, size_t first, BatchValues places[3]);

/* Collective. Migrates and sorts, after either. */
PetscErrorCode particles_rehome(Particles *particles);

/* Pushes particles that a solid has covered to its surface, within their cell, and removes the rest of those.
 * So go those in the cells that a solid has passed over. */
void particles_leave_solids(Particles *particles, const Solids *solids);
