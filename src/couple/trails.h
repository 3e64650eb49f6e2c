/* Small moving volumes as a coverage of the grid. Each cell gets a volume for just as long as that is in it, so a trail
 * has no gaps at any speed, and the total does not depend on the cells. */
#pragma once

#include "couple/parcels.h"
#include "debris/scene.h"
#include "effects/coverage.h"

typedef struct {
  Vec3 from, to, velocity;
  double volume; /* its mean over the time in hand */
} Trail;

/* One step's. Set the first two members, and leave the rest zero. */
typedef struct {
  const Solids *solids;
  const Scene *walls; /* the bodies that stand still within two cells of this rank's */
  Parcels parcels;
  Outbox outbox;
  int *ranks;
  /* Over all ranks, once they are finished. */
  double volume; /* within the grid */
  bool missed;   /* whether any left a grid that is only part of the domain */
} Trails;

/* It may lie anywhere. What is outside the domain is lost. */
void trails_add(Trails *trails, const Trail *trail);
/* Collective. Call it when all are added. */
PetscErrorCode trails_finish(Trails *trails);
/* Collective. Fills an empty coverage. Shares are of the cells' gas, and may exceed 1. What lies in the solids goes to
 * the nearest gas. */
PetscErrorCode trails_cover(const Trails *trails, Coverage *coverage);
void trails_clear(Trails *trails);
