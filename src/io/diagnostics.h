/* diagnostics.csv: a row a step, holding the solvers' gauges and the deck's probes; and the line probes' files. */
#pragma once

#include "deck/deck.h"

typedef struct Diagnostics Diagnostics;

/* The keys of one entry of `probes`. */
extern const Key probe_keys[];

/* Collective. Call it after the solvers exist: it checks `probes` below the deck's root against their views and
 * columns. Touches no file. *diagnostics is set first, so it must be destroyed even on failure. */
PetscErrorCode diagnostics_create(World *world, const DeckNode *root, const char *folder, Diagnostics **diagnostics);
PetscErrorCode diagnostics_destroy(Diagnostics *diagnostics);

/* A stage: measures the state at step->end and appends its row. Step 0 starts the file. */
PetscErrorCode diagnostics_record(void *diagnostics, const Step *step);
/* Collective. Call it after diagnostics_record, at each frame and at the end: appends the line probes' profiles. */
PetscErrorCode diagnostics_write_lines(Diagnostics *diagnostics, const Step *step, bool last);
/* After the last step of a run that has finished. */
void diagnostics_finish(const Diagnostics *diagnostics, const Step *step);

/* Before a checkpoint: sees the rows so far onto the disk. */
void diagnostics_sync(const Diagnostics *diagnostics);
/* Collective. At a restart: removes the rows that came after the step. Raises ERROR_RUN. */
PetscErrorCode diagnostics_rewind(Diagnostics *diagnostics, const Step *step);
