/* Volumes that are kept by the cell, on the rank that owns it. */
#pragma once

#include "core/exchange.h"
#include "core/index.h"
#include "grid/solids.h"

typedef struct {
  int cell[3]; /* counted from this rank's first, except on the way to another */
  double volume;
  Vec3 flow; /* the sum of volume times velocity */
} Parcel;

/* Start with {0}. */
typedef struct {
  LIST(Parcel) list;
  Index index;
  Outbox outbox;
} Parcels;

static inline ptrdiff_t parcel_index(const Block *block, const Parcel *parcel)
{
  return block_index(block, parcel->cell[0], parcel->cell[1], parcel->cell[2]);
}

/* Whether an own or a ghost cell is one of the domain's. */
bool cell_is_in_domain(const Block *block, const int cell[3]);

/* Its cell may be a ghost. */
void parcels_add(Parcels *parcels, const Grid *grid, Parcel parcel);
/* Collective. Hands over what was added to ghosts. */
PetscErrorCode parcels_deliver(Parcels *parcels, const Grid *grid);
/* Collective. Moves what lies in cells with little or no gas to the nearest that have room, leaving volumes of 0. */
PetscErrorCode parcels_unbury(Parcels *parcels, const Solids *solids);
void parcels_clear(Parcels *parcels);
