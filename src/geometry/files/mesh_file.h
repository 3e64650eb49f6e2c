/* The mesh of a deck's body, as Assimp reads it. Errors are ERROR_INPUT, worded to follow the file's name. */
#pragma once

#include "core/error.h"
#include "geometry/surface.h"

/* Adds the file's faces as they are, split into triangles. The surface must be cleared even when this fails. */
PetscErrorCode mesh_file_read(const char *path, Surface *surface);
