/* Checkpoints: one sealed HDF5 file with a group for each view of World.state. They know no solver, and any number of
 * ranks can read them. All of these functions are collective. */
#pragma once

#include "io/hdf.h"

#define CHECKPOINT_FOLDER "checkpoints"
#define CHECKPOINT_PATTERN "step_#.hdf"
/* Has a dataset for each view of points, with the number that each rank wrote. */
#define CHECKPOINT_SHARES "/points_per_rank"

/* Raise it when a release would misread an earlier one's checkpoints, and migrate those. New arrays need no new one. */
enum { CHECKPOINT_VERSION = 1 };

/* Writes the state after a step into the run's folder, and then removes all but the last `keep`. Raises ERROR_RUN. */
PetscErrorCode checkpoint_write(World *world, const char *folder, const Step *step, int64_t keep);

typedef struct {
  World *world;
  HdfFile *file;
  char *path;
  int64_t step;
  double time;
  int32_t ranks;   /* that wrote it */
  size_t restored; /* how many of the world's views */
} Checkpoint;

/* The rest raise ERROR_INPUT. */

/* Opens the newest sound checkpoint of a run's folder, and warns of each newer one that is damaged. *checkpoint is NULL
 * if the folder has none; it is an error if all are damaged. */
PetscErrorCode checkpoint_open_latest(World *world, const char *folder, Checkpoint **checkpoint);
/* Opens one file. Checking its seal reads it all. */
PetscErrorCode checkpoint_open(World *world, const char *path, bool check_seal, Checkpoint **checkpoint);
/* The path of a folder's newest checkpoint, sound or not, or NULL. The caller frees it. */
char *checkpoint_find_newest(const World *world, const char *folder);
void checkpoint_close(Checkpoint *checkpoint);

/* Restores the views that have joined the world's state since the last call. */
PetscErrorCode checkpoint_restore(Checkpoint *checkpoint);

/* The lattice of a saved grid view; its start, n and ghost are 0. False if there is no such view. */
bool checkpoint_grid(const Checkpoint *checkpoint, const char *group, ViewGrid *grid);

/* Not collective. Where a step's checkpoint is; the caller frees it. */
char *checkpoint_path(const char *folder, int64_t step);
