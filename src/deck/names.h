/* One part of a deck naming an entry of another. */
#pragma once

#include "deck/deck.h"

/* The place of the entry that `name` names in the top-level map `section`. `noun` is what one entry is called. */
PetscErrorCode deck_look_up(const DeckNode *name, const char *section, const char *noun, int32_t *place);
