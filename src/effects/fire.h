/* Fire: fuel that burns where the gas is hot, and gives heat, soot and more gas. It acts where the scalars are kept, in
 * cells or on particles, and takes what sources give the fuel and the temperature along with it. */
#pragma once

#include "effects/sources.h"

typedef struct Fire Fire;

extern const Key fire_keys[];

/* Collective. Call it after the sources are made, which may be NULL, and before the forces. *fire is set first, so
 * destroy it even on failure. */
PetscErrorCode fire_create(Gas *gas, Sources *sources, const DeckNode *section, Fire **fire);
void fire_destroy(Fire *fire);

/* A stage. */
PetscErrorCode fire_burn(void *fire, const Step *step);
