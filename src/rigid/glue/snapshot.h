/* Some islands as they were before a cycle, so that it can be solved again. Islands are marked at their seats. */
#pragma once

#include "rigid/glue/glue.h"
#include "rigid/halo.h"

/* All that a cycle changes in a piece which is anchored to something static. Most of a building is such pieces. */
typedef struct {
  double rest;
  Stride borne;
} Stillness;

/* Start with {0}. The chunks' records follow one another. */
typedef struct {
  LIST(const Chunk *) chunks;
  LIST(Stillness) anchored;
  LIST(BodyParcel) bodies;
  LIST(Contact) contacts;
  LIST(Joint) joints;
} Snapshot;

void snapshot_take(const Rigid *rigid, const bool *islands, Snapshot *snapshot);
/* Puts back the bodies and joints of some of its islands, and the contacts of some. The pieces' displacements stay, as
 * a first guess. No cluster or contact may have come or gone since it was taken. */
void snapshot_restore(Rigid *rigid, const Snapshot *snapshot, const bool *bodies_of, const bool *contacts_of);
void snapshot_free(Snapshot *snapshot);
