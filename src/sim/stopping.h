/* Decides between steps whether to write a checkpoint, and whether to stop. Neither ever alters a step. */
#pragma once

#include "deck/deck.h"

#define STOP_FILE "STOP"

/* The keys of the `checkpoint` section. */
extern const Key checkpoint_keys[];

typedef struct {
  const char *study_folder; /* where else a STOP file counts; may be NULL */
  bool checkpoints;         /* whether the deck asks for them */
  int64_t keep;
  /* In seconds of the process's age; a limit that is not set is infinite. */
  double wall_limit, wall_every;
  double last_poll, last_look, last_checkpoint;
  double slowest_step, checkpoint_seconds;
  int64_t polls;
} Stopping;

typedef struct {
  const char *reason; /* to stop: wall_limit, signal or stop_file; else NULL */
  bool checkpoint;    /* whether wall_every has come round */
} Verdict;

void stopping_read(const DeckNode *root, Stopping *stopping);

/* Collective. Call it when a step and its output are complete. */
PetscErrorCode stopping_poll(Stopping *stopping, const World *world, const char *folder, Verdict *verdict);
/* Call it after each checkpoint, with the process's age before it. */
void stopping_note_checkpoint(Stopping *stopping, double began);

/* For rank 0. A STOP file that has been obeyed is removed, so that a restart is not stopped by it. */
void stopping_remove_file(const char *folder);
