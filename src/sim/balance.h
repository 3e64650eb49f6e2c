/* Shares a sparse gas or a liquid anew among the ranks, as its particles spread. The choice follows from counts, never
 * from timings, and checkpoints hold it, so a restart on as many ranks keeps its bits. */
#pragma once

#include "sim/sim.h"

/* Call it once the deck is resolved. There is a plan only if it has one of those, on several ranks. */
void balance_create(Sim *sim);

/* Collective. A plan for that box, which suits the particles that there are now; it replaces sim->layout_plan once
 * the old grid is gone. It is NULL if that is. */
PetscErrorCode balance_plan(const Sim *sim, const Domain *box, int32_t **plan);
/* The layout of sim->layout_plan, or an even one. */
Layout balance_layout(const Sim *sim, const Domain *box);

/* A stage, between two steps. Now and then it looks whether a regrid would pay. */
PetscErrorCode balance_look(void *sim, const Step *step);
