/* What contacts and joints do to a free body's motion, as a fluid that pushes it has to know. */
#pragma once

#include "rigid/immersion.h"
#include "rigid/state.h"

/* Start with {0}. */
typedef struct {
  /* The loads that things which cannot yield take from its carrier, about that one's centre. They are orthonormal, with
   * torques over the carrier's radius of gyration. */
  Screw stops[6];
  int count;
  bool has_struck; /* some of them are a contact's or a limit's */
  bool is_jointed;
  bool may_strike; /* it has a contact, or a joint whose load can jump */
} Restraint;

/* Collective. Gives one for each owned body. */
PetscErrorCode restraints_find(const Rigid *rigid, double dt, Restraint *restraints);
/* For two pieces of a cluster. */
void restraint_join(Restraint *total, const Restraint *part);
/* Takes from a body's freedom the motions that are stopped. */
void restraint_apply(const Restraint *restraint, const Body *body, Freedom *freedom);
