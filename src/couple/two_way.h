/* A gas or a liquid moves the bodies. */
#pragma once

#include "couple/obstacles.h"
#include "gas/gas.h"
#include "liquid/liquid.h"

typedef struct TwoWay TwoWay;

TwoWay *two_way_create(Gas *gas, Rigid *rigid, Obstacles *obstacles);
TwoWay *two_way_create_for_liquid(Liquid *liquid, Rigid *rigid, Obstacles *obstacles);
PetscErrorCode two_way_destroy(TwoWay *two_way);
/* Collective. Shortens an adaptive step. */
PetscErrorCode two_way_limit_step(const TwoWay *two_way, double *dt);

/* Stages. The first follows gas_advance, and notes what its pressure has done to the bodies. The second is the last
 * projection of each part of a step, and the third follows the last part. */
PetscErrorCode two_way_note_pressure(void *two_way, const Step *part);
PetscErrorCode two_way_project(void *two_way, const Step *part);
PetscErrorCode two_way_finish(void *two_way, const Step *step);
