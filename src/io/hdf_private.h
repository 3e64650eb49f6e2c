/* What hdf.c, which keeps the file, shares with hdf_data.c, which fills and reads it. */
#pragma once

#include <hdf5.h>

#include "io/hdf.h"

struct HdfFile {
  World *world;
  char *path, *draft; /* a file that is being read has no draft */
  hid_t id;
  int folder;       /* a descriptor, or -1 */
  int64_t reserved; /* bytes */
  int compression;
  bool sealed;
  char failure[256]; /* this rank's first, or empty */
  struct {
    H5E_auto2_t handler;
    void *context;
  } outer; /* where HDF5 sent its errors before */
};

/* Whether there is room for so many more bytes, and no rank has failed so far. */
bool hdf_reserve(HdfFile *file, int64_t bytes);
