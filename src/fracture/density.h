/* Random points in a piece, as dense as a layer's `density` and `impact` ask. */
#pragma once

#include "fracture/plan.h"
#include "fracture/sampler.h"

/* Appends `count` of them. The whole shape gets that many or an error; a piece of it may get fewer. */
PetscErrorCode density_scatter(const Fracture *plan, const DeckNode *section, const Sampler *sampler, size_t count,
                               uint64_t random, Points *seeds);
