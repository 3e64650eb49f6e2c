/* Where two bodies touch, or are about to. */
#pragma once

#include "rigid/state.h"

/* A pair, as it stands at the start of a cycle. */
typedef struct {
  const Body *a, *b;
  double size, cycle, margin;
  double wander; /* of both */
  Vec3 velocity; /* b's relative to a's */
  Pose stance;   /* of the smaller in the larger's frame */
} Encounter;

Encounter encounter_of(const Body *a, const Body *b);
/* Lists the parts that may touch in the cycle. */
void encounter_parts(const Encounter *encounter, PartPairs *near);
/* Renews a contact, which has no points if it is new or its parts are far apart. Returns the longest cycle that they
 * allow. */
double encounter_update(const Encounter *encounter, Contact *contact);

static inline double contact_separation(const Contact *contact)
{
  double least = INFINITY;
  for (int i = 0; i < contact->count; i++) least = lesser(least, contact->points[i].separation);
  return least;
}
