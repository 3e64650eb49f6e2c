/* Finds the peaks of a density that are too narrow for even draws to do them justice. */
#pragma once

#include <petscsys.h>

#include "fracture/sampler.h"

enum { DENSITY_BATCH = 256 }; /* the most points in one call */

typedef PetscErrorCode Density(const void *context, const Vec3 *points, size_t count, double *values);

/* Gives the sampler a focus on each. */
PetscErrorCode peaks_focus(Sampler *sampler, Density *density, const void *context, uint64_t random);
