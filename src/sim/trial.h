/* Tries a deck out at a size that a login node can bear. */
#pragma once

#include "sim/sim.h"

/* How many times larger the deck's run is than its trial. */
typedef struct {

  double cells, bodies;
  double frame_cells; /* those that frames keep; a coarser trial keeps all */
} Trial;

/* Collective. Builds the simulation, with a coarser grid or fewer copies of bodies if it is large. The simulation and
 * its deck are then good only for measuring. */
PetscErrorCode trial_build(Sim *sim);

/* Collective. Builds it, takes a step, and looks at the Catalyst script. Whatever would stop a run on `ranks` ranks
 * there raises ERROR_INPUT. Touches no file. */
PetscErrorCode trial_run(Sim *sim, int ranks, Trial *trial);

static inline bool trial_is_smaller(const Trial *trial)
{
  return trial->cells > 1 || trial->bodies > 1;
}
