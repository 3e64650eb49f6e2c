/* One frame of particles becomes one file of fine voxels. */
#pragma once

#include "post/archive.h"
#include "post/swarm.h"

typedef struct {
  LIST(Attribute) fields;
  int refine, compression;
  Vec3 reach; /* in cells */
  double threshold;
} VolumeRecipe;

typedef struct {
  double time;
  int64_t particles, tiles, voxels;
} VolumeFigures;

/* Collective. Raises ERROR_INPUT if the frame cannot be read, and ERROR_RUN if the file cannot be written. */
PetscErrorCode volume_make(const Archive *archive, const VolumeRecipe *recipe, int64_t number, const char *path,
                           VolumeFigures *figures);
