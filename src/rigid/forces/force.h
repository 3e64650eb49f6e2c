/* What the files of the forces share. */
#pragma once

#include "geometry/shape.h"
#include "rigid/forces/forces.h"

/* In the order of the `type` key's choices. */
typedef enum {
  FORCE_EXPRESSION,
  FORCE_ATTRACTOR,
  FORCE_VORTEX,
  FORCE_NOISE,
  FORCE_DRAG,
  FORCE_BLAST,
  FORCE_ANTIGRAVITY
} ForceType;

/* One entry of `forces`. */
typedef struct {
  const DeckNode *node;
  ForceType type;
  uint64_t key; /* of its random numbers */
  bool *groups; /* whether it acts on each entry of `bodies`; NULL for all */
  double start, stop, fade_in, fade_out;
  Shape *region; /* may be NULL */
  bool feels_velocity;
} Force;

struct Forces {
  const World *world;
  LIST(Force) list;
  int32_t group_count;
};

/* The mean, over an interval, of how far the force has faded in. `middle` is that of the time for which it is on. */
double force_presence(const Force *force, double time, double duration, double *middle);

/* Targets are taken a batch at a time, with a column for each variable that expressions may use. */
enum { FORCE_BATCH = 128 };
#define TARGET_VARIABLES "x y z u v w wx wy wz speed mass volume id i j k random"
enum {
  AT_POSITION,
  AT_VELOCITY = 3,
  AT_SPIN = 6,
  AT_SPEED = 9,
  AT_MASS,
  AT_VOLUME,
  AT_ID,
  AT_COPY,
  AT_RANDOM = 16,
  AT_TIME
};

typedef struct {
  size_t count;
  const ForceTarget *targets;
  double time;
  double columns[AT_TIME][FORCE_BATCH];
  double weights[FORCE_BATCH]; /* of the force in hand: the product of its masks and fades */
} ForceBatch;

static inline Vec3 batch_vector(const ForceBatch *batch, int first, size_t i)
{
  return vec(batch->columns[first][i], batch->columns[first + 1][i], batch->columns[first + 2][i]);
}

/* The sum of the forces on one target, and how they fall as it moves faster along or about each axis. */
typedef struct {
  Vec3 acceleration, torque;
  Vec3 rates;       /* -d acceleration / d velocity */
  Vec3 dampings;    /* -d torque / d spin */
  double spin_rate; /* of decay, besides the torque */
  bool stirs;
} Influence;

/* laws.c. Adds a force's part to each target's influence. */
PetscErrorCode force_add(const Forces *forces, const Force *force, double presence, ForceBatch *batch,
                         Influence *influences);
