/* The steps of a secondary fracture. Private to refracture.c and the files named below. */
#pragma once

#include "fracture/voronoi.h"
#include "post/shot/choice.h"

/* impacts.c */
/* A change in a piece's velocity that gravity does not explain. */
typedef struct {
  double speed; /* its size; 0 for none */
  Vec3 push;    /* its direction, in the world */
  Vec3 place;   /* where it struck, on the piece at home */
} Impact;

enum { IMPACTS_KEPT = 4 };

typedef struct {
  Impact strongest[IMPACTS_KEPT]; /* in falling order */
} Impacts;

/* Between two frames, `dt` apart. Slower ones than `least` count as none. */
Impact impact_between(const Shot *shot, const ShotPiece *piece, const Flight *before, const Flight *after, double dt,
                      double least);
/* One for each piece. The caller frees them. */
Impacts *impacts_record(Shot *shot, const bool *chosen);

/* seeds.c */
/* For one rank. Up to `count` points in the piece, about its centre, as dense as the section asks. */
PetscErrorCode seeds_place(const ShotPiece *piece, const DeckNode *section, const Impacts *impacts, size_t count,
                           uint64_t random, Points *seeds);

/* cut.c */
/* Appends what each seed's Voronoi cell takes of the piece. Takes the seeds. */
void piece_cut(const Shot *shot, const ShotPiece *piece, Points *seeds, ShotPieces *fragments);

/* What becomes of a fragment. */
typedef struct {
  int64_t frame; /* the last in which it rides; NEVER if it always does */
  Vec3 kick;
} Release;

#define NEVER INT64_MAX

/* The shot's pieces are now the fragments, riding along its track. */
typedef struct {
  Shot *shot;
  const DeckNode *section;
  ShotPieces parents; /* one that was not broken has given its skin and shape to its one fragment */
  Track *parent_track;
  Indices firsts;   /* each parent's first fragment, and then their count */
  double mean_size; /* of the broken parents */
  Release *releases;
} Breakage;

static inline bool parent_is_broken(const Breakage *breakage, size_t parent)
{
  return breakage->firsts.items[parent + 1] - breakage->firsts.items[parent] > 1;
}

static inline bool is_released(const Breakage *breakage, int32_t fragment)
{
  return breakage->releases[fragment].frame != NEVER;
}

static inline bool sheds(const Breakage *breakage, size_t parent)
{
  bool any = false;
  for (int32_t i = breakage->firsts.items[parent]; i < breakage->firsts.items[parent + 1]; i++)
    any |= is_released(breakage, i);
  return any;
}

static inline ShotPiece *whole_of(const Breakage *breakage, size_t parent)
{
  return parent_is_broken(breakage, parent) ? &breakage->parents.items[parent]
                                            : &breakage->shot->pieces.items[breakage->firsts.items[parent]];
}

static inline Vec3 upward(const World *world)
{
  return vec_unit_or(vec_negate(world->gravity), vec(0, 0, 1));
}

/* release.c. Collective. Sets the releases. */
PetscErrorCode releases_find(Breakage *breakage);
/* fall.c. Collective. Replaces the flights of the fragments after their release. */
PetscErrorCode fragments_fall(Breakage *breakage);

/* colliders.c. The shapes that the solver sees, about each one's centre. */
const Shape *fragment_collider(const Breakage *breakage, int32_t fragment, size_t parent);
/* Of what stays on the parent's path. `bottom` is the height of the lowest parent's centre. The caller frees it. */
Shape *parent_collider(const Breakage *breakage, size_t parent, double bottom);

/* strays.c. Collective. Warns of released fragments that begin below `ground`, or end below all of the cache. */
PetscErrorCode warn_of_strays(const Breakage *breakage);
