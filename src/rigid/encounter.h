/* Where two bodies touch, or are about to. */
#pragma once

#include "rigid/state.h"

/* A pair, as it stands at the start of a cycle. */
typedef struct {
  const Body *a, *b;
  double size, cycle, margin;
  double wander; /* of both */
  Vec3 velocity; /* b's relative to a's */
  bool smaller;  /* whether b is */
  Pose stance;   /* of the smaller in the larger's frame */
} Encounter;

void encounter_begin(const Body *a, const Body *b, Encounter *encounter);
/* Lists the parts that may touch in the cycle. */
void encounter_parts(const Encounter *encounter, PartPairs *near);
/* Renews a contact, which has no points if it is new or its parts are far apart. Returns the longest cycle that they
 * allow. */
double encounter_update(const Encounter *encounter, Contact *contact);
