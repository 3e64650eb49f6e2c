/* A liquid in a gas. Where it fills a cell it is a moving solid to the gas; where it is scattered, its drops drag the
 * gas. Either way it cools it, and boils. It does not feel the gas. */
#pragma once

#include "gas/gas.h"
#include "liquid/liquid.h"

typedef struct {
  Gas *gas;
  Liquid *liquid;
} Dousing;

/* Call it once the sources have said which scalars vary. `dousing` must outlive the gas. */
void dousing_attach(Dousing *dousing);

/* Stages. The second gives the gas the mist and aeration of whitewater. */
PetscErrorCode dousing_cool(void *dousing, const Step *step);
PetscErrorCode dousing_aerate(void *dousing, const Step *step);
