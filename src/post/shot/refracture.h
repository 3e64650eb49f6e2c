/* Secondary fracture: breaks a shot's pieces into fragments, which ride on them until they are released (Lee, "Art
 * directing rigid body dynamics as a post-process", SIGGRAPH 2014 talks). */
#pragma once

#include "post/shot/choice.h"

extern const Key refracture_keys[];

/* Collective. */
PetscErrorCode refracture(Shot *shot, const DeckNode *section);
