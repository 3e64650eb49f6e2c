/* A run's folder, for the commands that read its frames. Whatever returns a code is collective, and raises
 * ERROR_INPUT. */
#pragma once

#include "grid/domain.h"
#include "io/folder.h"
#include "io/hdf.h"

typedef struct {
  World *world;
  const char *folder;
  Deck *deck;    /* resolved, but only its domain and its fluids */
  Domain domain; /* the whole, even if the grid followed the smoke */
  bool has_bodies;
} Archive;

/* What a command is asked to do with one. */
typedef struct {
  const char *folder;
  char *const *settings; /* KEY=VALUE */
  int setting_count;
  const char *frames; /* NULL for all */
  bool force;
} ArchiveRequest;

/* Sets the world's dimensions, seed and gravity. The archive must be closed even on failure. */
PetscErrorCode archive_open(World *world, const char *folder, Archive *archive);
/* The same for a run with a liquid, whose `surface` gets the request's settings. */
PetscErrorCode archive_open_liquid(World *world, const ArchiveRequest *request, Archive *archive);
/* The same for a cache of bodies. Without a grid, its domain has no dimensions. */
PetscErrorCode archive_open_cache(World *world, const char *folder, Archive *archive);
void archive_close(Archive *archive);

/* Adds the numbers of a view's frames: all, or a `choice` such as 12, 10:50, ::2 or -1. */
PetscErrorCode archive_choose(const Archive *archive, const char *view, const char *choice, Numbers *numbers);
/* Collective. */
bool archive_has(const Archive *archive, const char *view, int64_t number);
/* Refuses a frame that a stride has thinned. If it succeeds, hdf_finish must follow. */
PetscErrorCode archive_open_frame(const Archive *archive, const char *view, int64_t number, HdfFile **file,
                                  double *time);
