/* The particles of a stored frame, spread over the ranks. Each step keeps the file's order, so sums over the particles
 * of a tile have the same bits on any number of ranks. */
#pragma once

#include "grid/tiles.h"
#include "io/hdf.h"

/* One of the frame's arrays. Each component is a channel. */
typedef struct {
  const char *name;
  int components;
  float background;
} Attribute;

typedef struct {
  double at[3];   /* in cells from the domain's lower corner; in 2D, z is a half */
  float values[]; /* of each channel, less its background */
} Mote;

typedef LIST(uint32_t) Members;

/* Start from {world, domain, reach}. */
typedef struct {
  const World *world;
  const Domain *domain;
  Vec3 reach; /* how far a particle acts, in cells */
  int channels;
  size_t count, mote_size;
  char *motes;
  int64_t stored;   /* in the frame */
  Members *members; /* for each of this rank's tiles, the particles that reach it */
  size_t tile_count;
} Swarm;

/* Collective. Reads an even share of the frame, and adds the images that reach in across periodic faces. A fault
 * spoils the file. */
void swarm_read(Swarm *swarm, HdfFile *file, const Attribute *attributes, int attribute_count);
/* Collective. Spoils the file unless it has particles with these arrays. */
void swarm_check(HdfFile *file, const Attribute *attributes, int attribute_count);
bool swarm_has(HdfFile *file, const char *name);
/* Collective. Sends each particle to the ranks whose tiles it reaches, drops the rest, and lists the members. */
PetscErrorCode swarm_deal(Swarm *swarm, const Tiles *tiles);
void swarm_clear(Swarm *swarm);

static inline Mote *swarm_mote(const Swarm *swarm, size_t n)
{
  return (Mote *)(swarm->motes + n * swarm->mote_size);
}

/* The domain's cells that a particle reaches: at least one. */
static inline Range swarm_reached(const Swarm *swarm, const Mote *mote)
{
  Range cells;
  for (int axis = 0; axis < 3; axis++) {
    const double last = swarm->domain->lattice[axis] - 1;
    cells.lo[axis] = (int)clamp(mote->at[axis] - swarm->reach.at[axis], 0, last);
    cells.hi[axis] = (int)clamp(mote->at[axis] + swarm->reach.at[axis], 0, last) + 1;
  }
  return cells;
}
