/* A shot: rigid pieces and their motion. A recipe reads one from a cache, and each operation changes it.
 *
 * Pieces are numbered, and each rank has a run of the numbers. Every choice and sum goes by those numbers, so the
 * result is the same on any rank count. Whatever returns a code is collective. */
#pragma once

#include "geometry/files/polygon_file.h"
#include "grid/domain.h"
#include "post/shot/piece.h"
#include "post/shot/track.h"

/* What a deck would call an entry of `bodies`. Those that are not dynamic are scenery. */
typedef struct {
  char *name;
  Motion motion;
  bool is_intangible; /* it is solid only to the gas */
} ShotEntry;

typedef struct {
  World *world;
  ShotPieces pieces;
  int64_t *firsts; /* each rank's first number, and then the count of all */
  Track track;
  bool is_reversed; /* so the pieces are at home in the last frame */

  /* As the cache has it. */
  LIST(ShotEntry) entries;
  Labels labels;
  bool has_uvs, has_normals; /* at every corner, or at none */
  double blur;               /* how far rounding may have moved a point */
  int decimals;              /* that its coordinates have */
  Domain domain;             /* of a run that had one */
  Track input;               /* once `track` has changed */
  int64_t first_source;
  uint64_t digest;
} Shot;

static inline int64_t shot_number(const Shot *shot, size_t piece)
{
  return shot->firsts[shot->world->rank] + (int64_t)piece;
}

static inline int64_t shot_count(const Shot *shot)
{
  return shot->firsts[shot->world->ranks];
}

/* That of a fall through that height, under the shot's gravity or else the Earth's. */
static inline double shot_falling_speed(const Shot *shot, double height)
{
  return sqrt(2 * height * (vec_is_zero(shot->world->gravity) ? 9.81 : vec_length(shot->world->gravity)));
}

/* Whether the cache names any object, group or material. */
static inline bool shot_has_labels(const Shot *shot)
{
  bool any = shot->labels.list.count > 1;
  for (int kind = 0; kind < LABEL_WORDS; kind++) any |= *shot->labels.list.items->words[kind] != 0;
  return any;
}

/* Where a rank's even share of the numbers below `count` starts. */
static inline int64_t even_first(const World *world, int64_t count, int rank)
{
  return count * rank / world->ranks;
}

/* Gives `firsts` for runs of these lengths. The caller frees it. */
PetscErrorCode gather_firsts(const World *world, size_t count, int64_t **firsts);
int rank_of(const World *world, const int64_t *firsts, int64_t number);

/* from_files.c and from_run.c. They set the pieces and their track, and raise ERROR_INPUT. */
PetscErrorCode shot_read_files(Shot *shot, const DeckNode *recipe);
PetscErrorCode shot_read_run(Shot *shot, const DeckNode *recipe);

/* Call it when the pieces or their track have changed. It numbers them, and finds how far each moves. */
PetscErrorCode shot_review(Shot *shot);
/* The same after an operation, with the track that it has replaced. The caller still closes that. */
PetscErrorCode shot_retire_track(Shot *shot, Track *earlier);
/* Notes what the cache was, before any operation. */
PetscErrorCode shot_keep_input(Shot *shot);
void shot_clear(Shot *shot);

/* Of the pieces that are marked; 0 if none is. */
PetscErrorCode shot_mean_size(const Shot *shot, const bool *marks, double *size);
/* The sum over the ranks. */
int64_t shot_total(const Shot *shot, int64_t own);
