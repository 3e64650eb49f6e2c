/* Finds impacts from the bodies' shapes and motion alone, so it does not matter what moves them: two have met if they
 * were closing when a step began, came together in it, and close more slowly at its end. */
#pragma once

#include "debris/spots.h"

/* Bodies have come together if the gap is less than this share of the smaller one's size. */
#define BLOW_TOUCHING 0.05

typedef struct {
  const Scene *before; /* as the step began; its shapes are not read */
  const Scene *scene;
  const Regions *regions;
  const Step *step;
  double least_speed; /* slower blows are left out */
} BlowSearch;

/* Adds the spots of the blows in this rank's region. Both scenes must be complete within the way that two bodies could
 * have closed in the step, and that gap. */
void blows_find(const BlowSearch *search, Spots *spots);
