/* Bodies as debris sees them: what sheds it, and what it bounces on. */
#pragma once

#include "couple/scenery.h"
#include "debris/debris.h"

typedef struct {
  const Scenery *scenery;
  Debris *debris;
} Shedding;

/* Collective. Finds the cracks. The bodies must be as at time 0. */
PetscErrorCode shedding_begin(Shedding *shedding);
/* A stage: takes the debris through the step that the bodies have taken. */
PetscErrorCode shedding_step(void *shedding, const Step *step);
