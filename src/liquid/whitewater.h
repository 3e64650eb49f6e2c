/* Spray, foam and bubbles (Ihmsen, Akinci, Akinci and Teschner, Visual Computer 28, 2012), and the ripples that spray
 * makes as it falls back. They follow the liquid, and do not act on it. */
#pragma once

#include "liquid/liquid.h"

/* The array `kind` in frames. */
enum { KIND_SPRAY, KIND_FOAM, KIND_BUBBLE, KIND_RIPPLE, KIND_COUNT };

struct Whitewater {
  Liquid *liquid;
  const DeckNode *section;
  Particles *particles;
  int velocity_array, kind_array, life_array; /* life falls from 1 to 0 */
  Real *const *wind;                          /* on faces, with a ghost layer; NULL for still air */
};

extern const Key whitewater_keys[];

/* Publishes the view "whitewater". liquid->whitewater is set first, and the liquid destroys it. */
PetscErrorCode whitewater_create(Liquid *liquid);
void whitewater_destroy(Whitewater *whitewater);
void whitewater_keep_state(Whitewater *whitewater);

/* Stages, after the liquid's. */
PetscErrorCode whitewater_move(void *whitewater, const Step *step);
PetscErrorCode whitewater_emit(void *whitewater, const Step *step);

/* Spray in a solid ends, and the rest is pushed out. They must be sorted. */
void whitewater_leave_solids(Whitewater *whitewater);
/* Adds a particle, unsorted, to an own cell or the next. */
void whitewater_add(Whitewater *whitewater, uint32_t cell, Vec3 place, int kind, Vec3 velocity, uint64_t key);
/* Uniform in the unit ball, or in 2D the disc. It uses the key's draws from 8 on. */
Vec3 whitewater_scatter(uint64_t key, int dimensions);

/* The ring of a particle of that kind. The position counts from the domain's lower corner. */
Ripple whitewater_ripple(const DeckNode *section, Vec3 position, double life);
