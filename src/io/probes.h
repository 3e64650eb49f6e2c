/* The deck's `probes`: expressions of the fields or of the bodies, each reduced to one number a step or to a profile
 * along a line. */
#pragma once

#include "deck/deck.h"

typedef struct Probes Probes;

/* Collective. Checks `probes` below the deck's root against the solvers' views, and the probes' names against the
 * columns and files that are taken. *created is set first, so it must be destroyed even on failure. */
PetscErrorCode probes_create(World *world, const DeckNode *root, const char *folder, const Columns *taken,
                             Probes **created);
void probes_destroy(Probes *probes);

/* Collective. Call it at every step. Adds a column for each probe but the lines, with the same value on every rank. */
PetscErrorCode probes_measure(Probes *probes, const Step *step, Columns *columns);
/* Collective. Appends each line's profile to its file. */
PetscErrorCode probes_write_lines(Probes *probes, const Step *step, bool last);
/* Warns of averages that never began. */
void probes_finish(const Probes *probes, const Step *step);
