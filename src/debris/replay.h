/* Debris from an earlier run's frames. A rank holds the chips whose ids fall to it, wherever they are, in
 * two frames. */
#pragma once

#include "core/error.h"
#include "core/world.h"
#include "debris/chip.h"

/* The frames, as sim/ reads them. Both functions are collective. */
typedef struct {
  int64_t frame_count;
  PetscErrorCode (*read_time)(void *self, int64_t frame, double *time);
  /* Adds any share of the frame's chips. */
  PetscErrorCode (*read_chips)(void *self, int64_t frame, Chips *chips);
  void *self;
  char *shortfall;   /* what to say to a run that goes beyond the last */
  double most_chips; /* in those that were looked at */
} Reel;

typedef struct {
  int64_t number; /* -1 if there is none */
  double time;
  Chips chips; /* in order of id */
} Still;

typedef struct {
  World *world;
  Reel reel;
  Still before, after;  /* round the time in hand; at the last frame, there is none after */
  double shortest_life; /* of any chip that has been read */
} Replay;

/* The lists of chips that it needs at once: two frames, the time in hand, and a frame as it is read. */
enum { REPLAY_LISTS = 4 };

Replay *replay_create(World *world, Reel reel);
void replay_destroy(Replay *replay);

/* Collective. Takes the chips, which are in order of id, from `start` to `end`. Those that die meanwhile are kept. */
PetscErrorCode replay_advance(Replay *replay, double start, double end, Chips *chips);
/* The time between the two frames. */
double replay_interval(const Replay *replay);
