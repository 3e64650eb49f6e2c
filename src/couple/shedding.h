/* Bodies as debris sees them: what sheds it, and what it bounces on. */
#pragma once

#include "debris/debris.h"
#include "rigid/rigid.h"

typedef struct {
  Rigid *rigid;
  RigidWalls walls;
  Debris *debris;
  Shape wall_shapes[6];
} Shedding;

/* Collective. Finds the cracks. The first three members must be set, and the bodies as at time 0. */
PetscErrorCode shedding_begin(Shedding *shedding);
/* A stage: takes the debris through the step that the bodies have taken. */
PetscErrorCode shedding_step(void *shedding, const Step *step);
