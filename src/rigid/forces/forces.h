/* The deck's `forces`. They keep no state, and know of what they move only what a ForceTarget tells. */
#pragma once

#include "deck/deck.h"
#include "geometry/algebra.h"

/* The keys of one entry of `forces`. */
extern const Key force_keys[];

typedef struct Forces Forces;

/* A body, a piece or a particle. */
typedef struct {
  int64_t id;
  int32_t group; /* its entry's place in `bodies` */
  Vec3 copy;     /* i, j and k */
  Vec3 position, velocity, spin;
  double mass, volume;
  Mat3 inertia; /* in world axes; all 0 for what cannot turn */
} ForceTarget;

/* Means over an interval, without gravity. */
typedef struct {
  Vec3 force, torque; /* at and about the centre of mass */
  bool stirs;         /* whether they could move it from rest, so that it must not sleep */
} ForceResult;

/* *forces is NULL if the deck has none. It must be freed even on failure. */
PetscErrorCode forces_create(World *world, const DeckNode *root, Forces **forces);
void forces_free(Forces *forces);

/* The next instant after `time` at which a force starts or stops, or infinity. An interval should end there. */
double forces_next_break(const Forces *forces, double time);
/* Whether any force acts in the interval. */
bool forces_act(const Forces *forces, double time, double duration);
/* What to apply steadily from `time` on, to targets as they are at `time`. No result depends on the other targets. Not
 * collective; raises ERROR_INPUT for an expression that is not finite. */
PetscErrorCode forces_evaluate(const Forces *forces, double time, double duration, const ForceTarget *targets,
                               size_t count, ForceResult *results);

/* Whether an entry of the deck's `bodies` makes dynamic ones. */
bool entry_is_dynamic(const DeckNode *body);
