/* One cache's folder. Private to sim/cache/. Whatever returns a code is collective, and raises ERROR_INPUT. */
#pragma once

#include <sys/stat.h>

#include "io/hdf.h"
#include "sim/cache/caches.h"

/* An entry of the cache's `bodies`. */
typedef struct {
  int32_t group; /* this deck's entry that replays it, or -1 */
  int64_t first_id, count;
  const Recorded *recorded;
} Role;

typedef struct {
  Recording recording; /* first, so that its functions can find the cache */
  World *world;
  const DeckNode *node; /* the first key that names it */
  const char *folder;
  const char *view; /* "bodies" or "debris"; a cache of the second has no deck and no roles */
  Deck *deck;       /* not resolved */
  int place;        /* of its frames, among those that series.c knows */
  LIST(Role) roles;
  double *times; /* of the frames; negative until read */
  bool has_gap;  /* whether more frames follow a missing one */
  bool is_finished;
  struct stat opened; /* the first frame's file, on rank 0 */
} Cache;

/* A row of /Transforms. */
typedef struct {
  int64_t id;
  int32_t role;
  Flight flight;
} Row;

typedef LIST(Row) Rows;

static inline const Role *role_of(const Cache *cache, const Row *row)
{
  return &cache->roles.items[row->role];
}

static inline Sighting sighting_of(const Cache *cache, const Row *row)
{
  return (Sighting){role_of(cache, row)->group, row->id - role_of(cache, row)->first_id, row->flight};
}

/* This rank's even share of a list. */
static inline HdfBox share_of(const World *world, int64_t length)
{
  const int64_t start = length * world->rank / world->ranks;
  return (HdfBox){1, {length}, {start}, .count = {length * (world->rank + 1) / world->ranks - start}};
}

/* series.c */
/* Sets the recording's frame_count. */
PetscErrorCode cache_count_frames(Cache *cache);
PetscErrorCode cache_read_time(Cache *cache, int64_t frame, double *time);
char *cache_frame_path(const Cache *cache, int64_t frame);
/* If it succeeds, cache_close_frame must follow. */
PetscErrorCode cache_open_frame(Cache *cache, int64_t frame, HdfFile **file);
/* Raises `code`, or else the file's failure, as a fault of the deck's key. */
PetscErrorCode cache_close_frame(const Cache *cache, HdfFile *file, PetscErrorCode code);
/* Reads a box of a dataset into new memory, which the caller frees. */
void *cache_read(HdfFile *file, const char *group, const char *name, HdfBox box, ValueType type, int components);

/* transforms.c */
/* Finds the frames, and the ids of each role. */
PetscErrorCode cache_survey(Cache *cache);
/* This rank's share. The caller frees the rows, also after a failure. */
PetscErrorCode cache_read_rows(const Cache *cache, HdfFile *file, int64_t frame, Rows *rows);

/* chips.c */
/* Finds the frames of debris. It sets all of the reel but its shortfall. */
PetscErrorCode cache_find_reel(Cache *cache, Reel *reel);

/* shapes.c */
PetscErrorCode cache_read_bodies(Recording *recording, RecordedBodies *bodies);

/* triangles.c */
/* Adds the bodies of those rows, with shapes that are made from the frame's triangles. */
PetscErrorCode cache_rebuild_bodies(const Cache *cache, HdfFile *file, const Rows *rows, RecordedBodies *bodies);

/* origin.c */
/* The place of the entry with that name in a deck's `bodies`, or -1. */
int entry_named(const Deck *deck, const char *name);
/* Reads folder/deck.yaml. The deck must be freed even on failure. */
PetscErrorCode deck_of_run(const World *world, const char *folder, Deck **deck);
/* Fills in what the deck that first moved an entry's bodies says of them. Messages name `node`. The caller frees
 * `excerpt`. */
PetscErrorCode origin_read(const Cache *cache, const char *name, const DeckNode *node, Recorded *recorded,
                           Deck **excerpt);
