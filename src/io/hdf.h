/* One HDF5 file that all ranks write or read together. Every function is collective. A failure is remembered and raised
 * by hdf_finish, so that all ranks make the same calls whatever happens. Paths inside the file are absolute. */
#pragma once

#include "core/error.h"
#include "core/world.h"

typedef struct HdfFile HdfFile;

enum { HDF_MOST_AXES = 3 };

/* This rank's box of a dataset. Axes run from the slowest to the fastest. */
typedef struct {
  int axes;
  int64_t whole[HDF_MOST_AXES], start[HDF_MOST_AXES], count[HDF_MOST_AXES];
  int64_t before[HDF_MOST_AXES], after[HDF_MOST_AXES]; /* entries in memory that are not part of the box */
} HdfBox;

/* If one of these succeeds, hdf_finish must follow. The first raises ERROR_RUN, and the second ERROR_INPUT. */
PetscErrorCode hdf_begin(World *world, const char *path, HdfFile **begun);
PetscErrorCode hdf_open(World *world, const char *path, HdfFile **opened);
/* Raises the first failure so far, on any rank. */
PetscErrorCode hdf_check(const HdfFile *file);
/* Gives a new file its name, or removes it and raises its failure. Frees `file`. */
PetscErrorCode hdf_finish(HdfFile *file);

/* Remembers a failure from outside. */
void hdf_spoil(HdfFile *file, const char *reason);
/* The file will get a checksum (io/seal.h), and be on the disk before it has its name. */
void hdf_seal(HdfFile *file);
/* Later datasets are shuffled and deflated at this level, unless it is 0. */
void hdf_compress(HdfFile *file, int level);
bool hdf_can_compress(void);

/* The box of a list in which each rank's `count` entries follow those of the rank before. */
HdfBox hdf_list_box(HdfFile *file, size_t count);
/* The box of a grid's array. One on faces has one more along their axis. */
HdfBox hdf_grid_box(const ViewGrid *grid, Location location);

void hdf_add_group(HdfFile *file, const char *group);
/* All ranks pass the same values. A count of 0 makes a scalar. */
void hdf_add_attribute(HdfFile *file, const char *group, const char *name, ValueType type, int count,
                       const void *values);
void hdf_add_text_attribute(HdfFile *file, const char *group, const char *name, const char *text);
/* Writes group/NAME. Components, if there are several, make one more axis. `single` rounds doubles to floats. */
void hdf_add_array(HdfFile *file, const char *group, const HdfBox *box, const ViewArray *array, bool single);
/* The same, but if the dataset exists, the box goes into that. */
void hdf_add_part(HdfFile *file, const char *group, const HdfBox *box, const ViewArray *array);

bool hdf_has_attribute(HdfFile *file, const char *group, const char *name);
void hdf_read_attribute(HdfFile *file, const char *group, const char *name, ValueType type, void *values);
bool hdf_has_group(HdfFile *file, const char *group);
/* The length of a dataset's slowest axis, or -1 if the file lacks it. */
int64_t hdf_length(HdfFile *file, const char *group, const char *name);
/* Fills the array from group/NAME, which must have the box's shape. The ranks' boxes may overlap. */
void hdf_read_array(HdfFile *file, const char *group, const HdfBox *box, const ViewArray *array);
