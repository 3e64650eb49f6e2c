/* From a run's stored FLIP particles to sparse volumes that are finer than its grid, in DIR/volumes/. */
#pragma once

#include "post/archive.h"

extern const Key volumize_keys[];

/* Collective. */
PetscErrorCode volumize(MPI_Comm comm, const ArchiveRequest *request);
