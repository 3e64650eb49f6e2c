/* Bodies that follow a cache. To the solver they are prescribed, or static if they were.
 *
 * Each stays on its home rank, which holds its flights in the few frames around the present. A rank that has it as a
 * guest, or has pieces that ride on it, borrows those. */
#pragma once

#include "rigid/replay/recording.h"
#include "rigid/state.h"

/* cast.c */
/* Reads an entry whose motion is a cache. */
void replay_read_group(Rigid *rigid, Group *group);
/* Collective. Adds the recorded bodies to the owned ones, wherever they were read. The ids must be set. */
PetscErrorCode replay_make_bodies(Rigid *rigid);
/* Collective. Adds copies of the recorded bodies that have those ids, and frees their list. */
typedef LIST(int64_t) BodyIds;
PetscErrorCode replay_copy_bodies(const Rigid *rigid, BodyIds *ids, Bodies *copies);

/* reel.c */
/* Collective. Call it when the bodies are at home, and before their state is registered. */
PetscErrorCode replay_begin(Rigid *rigid);
void replay_free(Replay *replay);
/* Collective. Brings the frames up to rigid->time, and then does replay_borrow. */
PetscErrorCode replay_seek(Rigid *rigid);
/* Collective. Fetches the flights that new guests and anchors need. */
PetscErrorCode replay_borrow(Rigid *rigid);
/* Collective. Refuses a restart if the cache is no longer the one that the checkpoint's bodies followed. */
PetscErrorCode replay_resume(Rigid *rigid);
/* The longest step that follows this rank's bodies. */
double replay_step_limit(const Rigid *rigid);

/* These hold for times within a cycle of rigid->time. */
Flight replay_flight(const Rigid *rigid, int64_t id, double time);
/* The same for the point of the body that was at the world's origin at time 0, and with the turn since then. */
Flight replay_shift(const Rigid *rigid, int64_t id, double time);

/* False for NO_BODY and the walls. */
bool id_is_recorded(const Rigid *rigid, int64_t id);
