/* Carries a list's items to the ranks that they are addressed to, and answers back, any number of times. Only opening
 * involves all ranks; after that a rank waits for its partners alone. */
#pragma once

#include "core/sets.h"
#include "core/world.h"

enum { NO_RANK = -1 };

typedef struct {
  int rank, count;
} Leg;

typedef LIST(Leg) Legs;

typedef struct {
  MPI_Comm comm;
  int tag;
  int32_t *order; /* the items that travel, by rank */
  Legs out, in;
  size_t sent, received; /* items; those received are in order of sender, then of the sender's list */
  LIST(char) packed;
  MPI_Request *requests;
} Route;

/* Collective. An item addressed to NO_RANK stays out. */
PetscErrorCode route_open(const World *world, const int32_t *ranks, size_t count, Route *route);
/* Also for a route that is {0}. */
PetscErrorCode route_close(Route *route);

/* These two are collective. `items` is the whole list, and `arrivals` has route->received entries of the same size. */
PetscErrorCode route_forward(Route *route, const void *items, size_t size, void *arrivals);
PetscErrorCode route_back(Route *route, void *arrivals, size_t size, void *items);
