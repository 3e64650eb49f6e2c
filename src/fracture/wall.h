/* The boxes of brick, mortar and plaster that make up a wall. Places in a wall are given along it from its start, into
 * it from its front, and up from its foot. */
#pragma once

#include "fracture/fracture.h"

typedef struct {
  Bounds bounds;
  bool along_y;
  Vec3 size;
  int bond;
  double mortar, plaster[2];
  double masonry;                    /* its thickness */
  bool corner[2];                    /* at the start and at the end */
  int64_t courses, leaves, quarters; /* a brick with its joint is four quarters long */
} Wall;

typedef struct {
  Bounds box; /* in the shape's axes */
  Material material;
  int64_t unit; /* shared by a brick and its mortar */
} WallBlock;

typedef LIST(Bounds) Boxes;

/* Fits the wall of a `bricks` section to the box. */
PetscErrorCode wall_read(const DeckNode *section, Bounds bounds, Wall *wall);

/* Bricks and mortar lie in numbered slots, which run along the wall. */
int64_t wall_slot_count(const Wall *wall);
/* These two are false if there is nothing there. Side 0 is the front. */
bool wall_masonry(const Wall *wall, int64_t slot, WallBlock *block);
bool wall_plaster(const Wall *wall, int side, WallBlock *block);
/* Appends the boxes that openings take out. `copy` gives i, j and k. */
PetscErrorCode wall_read_openings(const DeckNode *section, const Wall *wall, const double copy[3], Boxes *openings);

/* Roughly, and without regard to openings. */
void wall_tally(const Wall *wall, Material material, double *count, double *volume);
