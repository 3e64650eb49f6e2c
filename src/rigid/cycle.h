/* A cycle solves the contacts in a few sub-steps (solver.c), then surveys the new poses:
 * - broad.c seeks the pairs of the bodies that have left their roomy bounds;
 * - if the pairs have changed, plan.c finds their islands and chunks, and shard.c moves those to their ranks;
 * - contacts.c finds where the pairs touch;
 * - pace.c sets each island's next cycle, or puts it to sleep. */
#pragma once

#include "rigid/state.h"

/* pace.c */
/* Counts the time for which a body that has just moved by `shift` has been still. */
void body_note_rest(const Rigid *rigid, Body *body, Stride shift, double duration);
/* Collective. After a listing: wakes the sleepers that have joined an island which is awake, and makes due the bodies
 * that lag behind others of their island. Says whether any rank has those. */
PetscErrorCode pace_reconcile(Rigid *rigid, bool *any_due);
/* Collective. Updates the contacts and pace of the islands that are at rigid->time, and their sleep. */
PetscErrorCode pace_update(Rigid *rigid);
/* Collective. Moves rigid->time on to the end of the next cycle of any island, and makes due those that stop there. */
PetscErrorCode pace_next(Rigid *rigid, double end);

/* solver.c */
typedef struct {
  double start, duration;
  int substeps;
  bool any_split; /* whether a split island is moving, on any rank */
} Cycle;
/* Collective. Takes the moving bodies through the cycle, and lists the transfers. */
PetscErrorCode solver_advance(Rigid *rigid, Cycle cycle);
void solver_free(Solver *solver);

/* pull.c. Both are collective. */
/* Sets the `pull` of the moving bodies. */
PetscErrorCode pull_bodies(Rigid *rigid, Cycle cycle);
/* Ends the rest of the bodies that the deck's forces are about to stir. */
PetscErrorCode pull_sleepers(Rigid *rigid);

/* immersion.c */
PetscErrorCode immersion_release(Rigid *rigid);

/* cycle.c */
/* Collective. Prepares the next cycle again, after velocities have changed between steps. */
PetscErrorCode cycle_review(Rigid *rigid);
/* Collective. Prepares the first cycle. */
PetscErrorCode cycle_begin(Rigid *rigid);
/* Collective. Derives the rest from restored bodies and edges. */
PetscErrorCode cycle_resume(Rigid *rigid);
