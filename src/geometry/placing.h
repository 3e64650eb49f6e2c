/* Where a deck's shape is, and when: for sources, emitters, drains and forces. */
#pragma once

#include "deck/deck.h"

typedef struct {
  Vec3 position, degrees;
} Stance;

/* Evaluates the section's `position` and `rotation`, which may use t. */
PetscErrorCode stance_evaluate(const DeckNode *section, double time, Stance *stance);
Pose stance_pose(Stance stance);

/* Reads the section's `during`. Without one, it is always on. */
PetscErrorCode during_read(const DeckNode *section, double *start, double *stop);
