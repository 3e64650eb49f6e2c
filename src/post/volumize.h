/* From a run's stored FLIP particles to sparse volumes that are finer than its grid, in DIR/volumes/. */
#pragma once

#include "deck/deck.h"

extern const Key volumize_keys[];

typedef struct {
  const char *folder;
  char *const *settings; /* KEY=VALUE */
  int setting_count;
  const char *frames; /* NULL for all */
  bool force;
} VolumizeRequest;

/* Collective. */
PetscErrorCode volumize(MPI_Comm comm, const VolumizeRequest *request);
