/* A reduction by key. Each seat has a key, a turn and a value. The values of one key meet at its host rank, are folded
 * in order of turn, and every seat gets the result. Keys and turns that depend on the scene alone thus give sums with
 * the same bits on any rank count. */
#pragma once

#include "core/index.h"
#include "core/route.h"

typedef struct {
  int64_t key, turn;
} Seat;

/* Start with {0}. */
typedef struct {
  LIST(Seat) seats;
  LIST(int32_t) hosts;
  Index latest; /* the last seat of each key */
  Route route;
  Buckets tables; /* the seats of each key hosted here: first this rank's are numbered, then the arrivals */
  size_t table_count;
  LIST(char) arrivals;
} Meeting;

typedef void (*Fold)(void *total, const void *value);

static inline void fold_any(void *total, const void *value)
{
  *(bool *)total |= *(const bool *)value;
}

/* A host for a key that has no natural one. */
static inline int32_t meeting_any_host(const World *world, int64_t key)
{
  return (int32_t)(random_key(1, (uint64_t)key) % (uint64_t)world->ranks);
}

/* Returns the seat's number, which is that of the key's last seat if it has the same turn. */
int32_t meeting_seat(Meeting *meeting, Seat seat, int32_t host);
/* Collective. Comes after the last seat. */
PetscErrorCode meeting_convene(const World *world, Meeting *meeting);
/* Collective. Replaces each seat's value by its key's total. A meeting that was not convened leaves them as
 * they are. */
PetscErrorCode meeting_hold(Meeting *meeting, void *values, size_t size, Fold fold);
PetscErrorCode meeting_close(Meeting *meeting);
