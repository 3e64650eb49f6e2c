/* From a run's stored liquid particles to meshes, in DIR/surfaces/. */
#pragma once

#include "post/archive.h"

/* Collective. The settings are keys of liquid.surface, and change the run's own. */
PetscErrorCode resurface(MPI_Comm comm, const ArchiveRequest *request);
