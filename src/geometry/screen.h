/* Assimp reads some damaged files as a different mesh, and crashes or hangs on others. These checks refuse such files
 * with ERROR_INPUT, and rewrite habits of sound files that it stumbles over. The text needs two spare bytes. */
#pragma once

#include "core/error.h"
#include "core/text.h"

PetscErrorCode screen_obj(Text *file);
PetscErrorCode screen_stl(Text *file);
PetscErrorCode screen_ply(Text *file);
