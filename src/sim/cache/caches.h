/* The earlier runs whose bodies or debris a deck replays. doc/stages.md describes what such a folder holds. */
#pragma once

#include "debris/replay.h"
#include "rigid/replay/recording.h"
#include "sim/clock.h"

typedef struct Caches Caches;

/* Collective. Looks at the caches that the deck names, and refuses one that cannot serve the run. *caches stays NULL if
 * there is none, and otherwise must be destroyed even on failure. */
PetscErrorCode caches_open(World *world, const DeckNode *root, const Clock *clock, Caches **caches);
/* Collective. The same for all `count` entries of the run that the key names. */
PetscErrorCode caches_open_run(World *world, const DeckNode *node, Caches **caches, int *count);
void caches_destroy(Caches *caches);

/* An item for each entry of `bodies`, for rigid_create; NULL without caches. */
const Recorded *caches_entries(const Caches *caches);

/* For a deck with debris.cache. It is valid while the caches are. */
Reel caches_reel(const Caches *caches);

/* Collective. Refuses a cache that writing to `folder` would replace. */
PetscErrorCode caches_spare(const World *world, const DeckNode *root, const char *folder, bool is_study);
