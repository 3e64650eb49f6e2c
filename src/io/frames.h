/* Frames: one parallel VTKHDF file for each view and output time, and the indexes that ParaView opens. */
#pragma once

#include "deck/deck.h"

typedef struct Frames Frames;

/* The keys of the `output` section. */
extern const Key output_keys[];

/* Collective. Call it after the solvers exist. Without the section it writes none, but still keeps track of the frames
 * from before a restart. Touches no file. *frames is set first, so it must be destroyed even on failure. */
PetscErrorCode frames_create(World *world, const DeckNode *output, const char *folder, Frames **frames);
PetscErrorCode frames_destroy(Frames *frames);

/* A stage: writes the next frame, at time step->end, of each view that exists and is wanted. */
PetscErrorCode frames_write(void *frames, const Step *step);

/* Collective. The size that a frame would have now, before compression: the part that goes with the number of cells
 * (the grid and its particles), the rest, and what only the first frame has. */
PetscErrorCode frames_bytes(const Frames *frames, double *with_cells, double *rest, double *once);

/* Before a checkpoint: sees the frames since the last one onto the disk. */
void frames_sync(Frames *frames);
/* Collective. At a restart: removes the frames that came after the checkpoint, from the indexes too. */
PetscErrorCode frames_rewind(Frames *frames);
