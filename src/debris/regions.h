/* Which rank has which part of space. With a grid it is the one that has the nearest cell, so that a chip finds its gas
 * there. Without, space is cut into cubes that are dealt to the ranks by a hash. */
#pragma once

#include "grid/grid.h"

typedef struct {
  const World *world;
  const Grid *grid; /* or NULL */
  double side;      /* of the cubes */
} Regions;

int regions_owner(const Regions *regions, Vec3 point);
/* Lists the ranks whose regions the bounds reach, each once, and returns how many. */
int regions_near(const Regions *regions, Bounds bounds, int *ranks);

/* Collective. Sends each record of a list, which starts with its position, to that point's owner. Those that stay keep
 * their order. */
#define REGIONS_MIGRATE(regions, list)                                                                                 \
  regions_migrate(regions, (void **)&(list).items, &(list).count, &(list).capacity, sizeof *(list).items)
PetscErrorCode regions_migrate(const Regions *regions, void **items, size_t *count, size_t *capacity, size_t size);
