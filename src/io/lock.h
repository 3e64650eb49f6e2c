/* Keeps a second run out of a folder. The system holds the lock for rank 0's process, so it ends with that, however. */
#pragma once

#include "core/error.h"
#include "core/world.h"

/* Start from zeros. */
typedef struct {
  char *path; /* NULL unless it is held */
  int descriptor;
} Lock;

/* For rank 0. Does nothing if the lock is held already, or the folder does not exist. Raises ERROR_INPUT. */
PetscErrorCode lock_take(World *world, const char *folder, Lock *lock);
void lock_release(Lock *lock);
