/* A run's output folder. */
#pragma once

#include "io/lock.h"

/* Where users choose the files' names, this file lists those that pumice wrote in its folder, one a line. */
#define FOLDER_MANIFEST ".written"

/* What `volumize` and `surface` write. */
#define VOLUME_FOLDER "volumes"
#define VOLUME_PATTERN "volume_#.hdf"
#define VOLUME_INDEX "volume.hdf.series"
#define SURFACE_PATTERN "surface_#.hdf"
#define SURFACE_INDEX "surface.hdf.series"

/* What `post` writes. Its deck.yaml starts with the mark, and then the files with common names are its own too. */
#define POST_STEM "post"
#define POST_HDF_PATTERN "post_#.hdf"
#define POST_OBJ_PATTERN "post_#.obj"
#define POST_INDEX "post.hdf.series"
#define POST_CACHE_FOLDER "cache"
#define POST_MARK "# Resolved by pumice post"
#define POST_RECIPE "recipe.yaml"
#define POST_TRANSFORMS "transforms.csv"
#define POST_LABELS "labels.json"

typedef LIST(char *) Paths;
typedef LIST(int64_t) Numbers;

/* These are for one rank. In a pattern, '#' stands for a number of five digits or more. */

bool folder_holds(const char *folder, const char *name);
bool folder_holds_results(const char *folder);
/* What --force would remove. */
void folder_list_results(const char *folder, Paths *results);
bool folder_is_of_post(const char *folder);
/* Whether folder/name exists though the folder's manifest does not list it. */
bool folder_holds_foreign(const char *folder, const char *name);
/* Adds the paths of the files that the folder's manifest lists. */
void folder_list_written(const char *folder, Paths *paths);
void paths_free(Paths *paths);
/* Adds, in order, the numbers of the files that match. */
void folder_list_numbers(const char *folder, const char *pattern, Numbers *numbers);
/* Removes from folder/subfolder the files that match with a number of `first` or more. Raises ERROR_RUN. */
PetscErrorCode folder_remove_from(const char *folder, const char *subfolder, const char *pattern, int64_t first);
/* Removes the summary, and the drafts that a killed run has left. */
void folder_reopen(const char *folder);

/* These are collective. */

/* Locks the folder if it exists. Unless results may be `reused`, raises ERROR_INPUT if it holds any. */
PetscErrorCode folder_claim(World *world, const char *folder, bool reused, Lock *lock);
/* Makes the folder and its parents, and locks it. Raises ERROR_INPUT, having changed nothing, if it cannot be written
 * or already holds results; with `force`, removes the files that pumice wrote there, and no others. */
PetscErrorCode folder_prepare(World *world, const char *folder, bool force, Lock *lock);

/* These raise ERROR_RUN. Rank 0 does the work, and a file appears whole or not at all. */
PetscErrorCode folder_make_subfolder(const World *world, const char *folder, const char *name);
PetscErrorCode folder_write_text(World *world, const char *folder, const char *name, const char *text);
