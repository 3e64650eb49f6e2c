/* A grid that follows the smoke: it covers only a box of the domain's cells, which is looked at before every step. The
 * box depends on the state alone, so a restart and another rank count choose the same ones. */
#pragma once

#include "sim/sim.h"

/* Refuses what a grid that follows cannot do, and adds its state and its columns. */
PetscErrorCode follow_create(Sim *sim);

/* The box on which to build the gas: a restart's, a few cells if it follows, or else the whole domain. */
PetscErrorCode follow_building_box(const Sim *sim, Domain *box);

/* The rest are collective. */

/* Builds a gas that has not started again, on the box that time 0 needs. */
PetscErrorCode follow_begin(Sim *sim);
/* Changes the box if a step of up to *dt needs that, and then shortens *dt to what the new box allows. */
PetscErrorCode follow_look(Sim *sim, double *dt);
/* A stage: counts the smoke that leaves through the box's own faces. */
PetscErrorCode follow_count_leak(void *sim, const Step *step);
