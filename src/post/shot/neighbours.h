/* A rank's pieces and those of other ranks that are near them at home. Whatever returns a code is collective. */
#pragma once

#include "core/route.h"
#include "post/shot/shot.h"

typedef struct {
  int64_t number;
  Vec3 centre;
  Bounds bounds;
  double size;
  int64_t family; /* the caller's marks */
  double family_size;
  bool is_closed, is_loose, is_still;
  size_t triangles;
  Mesh *mesh; /* NULL for one of this rank's that takes no part */
} Neighbour;

typedef struct {
  LIST(Neighbour) all; /* in order of number, so this rank's own lie in a run */
  size_t first_own, own;
  BoxTree tree;    /* over those with a mesh */
  Indices members; /* its items' places in `all` */
  Route route;
  Indices lent; /* the own piece that each item of the route is */
} Neighbourhood;

typedef struct {
  const bool *chosen;
  double reach;
  const int64_t *families; /* these two may be NULL */
  const double *family_sizes;
} NeighbourRequest;

/* It must be cleared even on failure. */
PetscErrorCode neighbourhood_gather(const Shot *shot, NeighbourRequest request, Neighbourhood *hood);
PetscErrorCode neighbourhood_clear(Neighbourhood *hood);

static inline bool neighbour_is_own(const Neighbourhood *hood, int32_t place)
{
  return (size_t)place - hood->first_own < hood->own;
}

/* Replaces the list by the places, in order, of those whose bounds come within `reach` of the box. */
void neighbourhood_find(const Neighbourhood *hood, Bounds box, double reach, Indices *found);
/* `poses` has one for each neighbour. Fills in the other ranks' from their own. */
PetscErrorCode neighbourhood_share(Neighbourhood *hood, Pose *poses);
/* Sets all of them to the motion from home, given the flights of this rank's pieces. */
PetscErrorCode neighbourhood_move(Neighbourhood *hood, const Flight *flights, Pose *motions);
