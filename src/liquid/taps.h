/* Emitters and drains. Private to liquid/. */
#pragma once

#include "liquid/liquid.h"

/* liquid->taps stays NULL if the deck has neither. */
PetscErrorCode taps_create(Liquid *liquid);
void taps_destroy(Taps *taps);

/* Raises *rate to the largest sum of |u_i| / h_i that an emitter has at that time, or when it next starts. */
PetscErrorCode taps_raise_rate(const Taps *taps, double time, double *rate);
void taps_add_state(Taps *taps, View *view);
