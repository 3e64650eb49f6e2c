/* Sources: shapes in which a gas's scalars are held at a value, or grow at a rate. */
#pragma once

#include "gas/gas.h"

typedef struct Sources Sources;

/* The keys of one entry of `sources`. */
extern const Key source_keys[];

/* Collective. Call it before gas_start. *sources is set first, so it must be destroyed even on failure. */
PetscErrorCode sources_create(Gas *gas, const DeckNode *section, Sources **sources);
void sources_destroy(Sources *sources);

/* Widens a range of the lattice to the cells in which the sources act from `start` to `end`. */
PetscErrorCode sources_claim(const Sources *sources, double start, double end, Range *cells);

/* A stage. */
PetscErrorCode sources_emit(void *sources, const Step *step);
