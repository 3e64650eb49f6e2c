/* From particles to a closed mesh (Budsberg, Losure, Museth and Baer, DigiPro 2013): their footprints make a level set
 * on fine voxels, filters shape it, and it is contoured.
 *
 * Space is cut into tiles, and only those near particles are made, one at a time. Each has an apron as wide as all the
 * passes reach, so it needs nothing of its neighbours, and two tiles give a shared vertex the same bits. */
#pragma once

#include "grid/domain.h"

/* Places count from the domain's lower corner. Units are SI. */
typedef struct {
  float at[3], velocity[3], volume, vorticity;
} Drop;

/* A ring on the surface. */
typedef struct {
  float at[3], radius, height, wavelength;
} Ripple;

/* Any rank may bring any of them. */
typedef struct {
  double time;
  Drop *drops;
  size_t count;
  LIST(Ripple) ripples;
} Droplets;

typedef struct Surfacing Surfacing;

extern const Key surface_keys[];

/* `per_cell` particles fill one of the domain's cells. *surfacing is set first, so destroy it even on failure. */
PetscErrorCode surfacing_create(World *world, const Domain *domain, int per_cell, const DeckNode *section,
                                Surfacing **surfacing);
void surfacing_destroy(Surfacing *surfacing);

/* Collective. Frees the droplets' lists, and fills a VIEW_MESH. Raises ERROR_INPUT for a mask that is not finite. */
PetscErrorCode surface_make(const Surfacing *surfacing, Droplets *droplets, View *view);
