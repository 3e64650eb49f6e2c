/* A thin premixed flame (after Nguyen, Fedkiw and Jensen, SIGGRAPH 2002): a surface that moves into flammable gas at a
 * fixed speed, burns all its fuel at once, and makes it expand. It is part of a fire, whose heat and soot it gives. */
#pragma once

#include "effects/fire.h"

typedef struct Premixed Premixed;

extern const Key premixed_keys[];

/* Call it right after fire_create; `sources` may be NULL. *flame is set first, so destroy it even on failure. */
PetscErrorCode premixed_create(Gas *gas, Sources *sources, Fire *fire, const DeckNode *section, Premixed **flame);
void premixed_destroy(Premixed *flame);

/* Collective. After gas_start, lights the gas that starts hot. */
PetscErrorCode premixed_start(Premixed *flame);

/* Stages. The first comes before the gas moves, and the second when its step is otherwise done. */
PetscErrorCode premixed_move(void *flame, const Step *step);
PetscErrorCode premixed_burn(void *flame, const Step *step);
