/* A checksum of a whole file, kept in a line at its end. It shows any damage before HDF5, which trusts its own records,
 * reads the file. The ranks share the reading. */
#pragma once

#include "core/error.h"
#include "core/world.h"

/* Collective. Seals a file that is complete, and sees it onto the disk. Returns 0 or an errno, on this rank. */
int seal_add(const World *world, const char *path);

/* Collective. Raises ERROR_INPUT if the file cannot be opened, which says nothing of what it holds. */
PetscErrorCode seal_check(const World *world, const char *path, bool *sound);
