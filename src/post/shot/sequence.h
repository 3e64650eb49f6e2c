/* The files of a cache, in the order of their numbers. */
#pragma once

#include "deck/deck.h"
#include "io/folder.h"

/* Collective. The key names a pattern such as wall_*.obj, one file, or a folder. Raises ERROR_INPUT for a missing
 * or doubled frame. The caller frees the paths, also after a failure. */
PetscErrorCode sequence_list(World *world, const DeckNode *node, Paths *paths);
