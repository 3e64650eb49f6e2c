/* The subfolder of a run into which a command writes a file for each frame: for the kind "volume", volumes/ with
 * volume_NNNNN.hdf and volume.hdf.series. Whatever returns a code is collective. */
#pragma once

#include "io/folder.h"

/* Start from {world, run, kind, command}. */
typedef struct {
  World *world;
  const char *run, *kind, *command;
  char *subfolder, *folder;
  Lock lock;
  Text index;
} Shelf;

/* Makes, locks and empties it. Without `force`, raises ERROR_INPUT if it holds earlier files. */
PetscErrorCode shelf_claim(Shelf *shelf, bool force);
void shelf_clear(Shelf *shelf);

/* The caller frees it. */
char *shelf_path(const Shelf *shelf, int64_t number);
/* Adds a file to the index, once it is whole. */
PetscErrorCode shelf_list(Shelf *shelf, int64_t number, double time);
