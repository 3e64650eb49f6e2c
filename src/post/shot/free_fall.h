/* Files do not say which way is down, nor what their units are. Their falling pieces do. */
#pragma once

#include "post/shot/shot.h"

/* Collective. Warns at the node if the pieces fall otherwise than the world's gravity would have them. */
PetscErrorCode free_fall_check(Shot *shot, const DeckNode *node);
