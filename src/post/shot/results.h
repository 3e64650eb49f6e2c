/* The folder that `pumice post` writes. It is also a cache of bodies; doc/post.md describes it. */
#pragma once

#include "io/lock.h"
#include "post/shot/network.h"

typedef enum { RESULTS_AS_HDF, RESULTS_AS_OBJ } ResultsFormat;

typedef struct {
  Shot *shot;
  Network *network; /* or NULL */
  const Deck *recipe;
  const char *folder;
  ResultsFormat format;
  bool single, force, restart;
  Lock lock;
  bool has_begun; /* so that the folder is there, and ours */
} Results;

/* These are collective. */

/* Before any work: raises ERROR_INPUT if the folder is in use, or holds what must not be replaced. */
PetscErrorCode results_claim(Results *results);
/* Makes the folder, and writes all but the frames and the summary. */
PetscErrorCode results_begin(Results *results);
/* After a restart, only those that are missing. */
PetscErrorCode results_write_frames(Results *results);
