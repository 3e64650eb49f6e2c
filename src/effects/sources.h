/* Sources: shapes in which a gas's scalars and velocity are held at a value, or grow at a rate, and which
 * release gas. */
#pragma once

#include "effects/coverage.h"
#include "gas/gas.h"

typedef struct Sources Sources;

/* The keys of one entry of `sources`. */
extern const Key source_keys[];

/* Collective. Call it before gas_start. *sources is set first, so it must be destroyed even on failure. */
PetscErrorCode sources_create(Gas *gas, const DeckNode *section, Sources **sources);
void sources_destroy(Sources *sources);

/* Widens a range of the lattice to the cells in which the shaped sources act from `start` to `end`. */
PetscErrorCode sources_claim(const Sources *sources, double start, double end, Range *cells);

/* Empties the coverage of a source that has `from` in place of a shape, for the caller to fill. Shares may exceed 1. */
Coverage *sources_renew_coverage(Sources *sources, int number);

/* Collective. Applies what they `set` of one scalar during a time: to a field on cells, or with NULL to the gas. */
PetscErrorCode sources_hold(Sources *sources, int scalar, const Step *time, Real *field);
/* The first instant between the two at which a source starts or stops, or else `end`. */
double sources_next_switch(const Sources *sources, double start, double end);

/* Stages. The first is for a gas that has an expansion, and follows gas_begin_step. */
PetscErrorCode sources_release_gas(void *sources, const Step *step);
PetscErrorCode sources_emit(void *sources, const Step *step);
/* For a sparse gas, just before flip_resample: asks for particles wherever they are about to emit. */
PetscErrorCode sources_claim_particles(void *sources, const Step *step);
