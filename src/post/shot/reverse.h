/* Reversed destruction: plays a shot backward, each piece by its own clock, and disturbs the paths by curl noise. */
#pragma once

#include "post/shot/choice.h"

extern const Key reverse_keys[];

/* Collective. Its first frame is the shot's last, and its last the shot's first, to the bit. */
PetscErrorCode reverse(Shot *shot, const DeckNode *section);
