/* Views in the VTKHDF 1.0 file format. */
#pragma once

#include "io/hdf.h"

/* The grid as files describe it. ParaView's readers cannot put a flat image with cell data in the x-y plane, so a 2D
 * grid becomes a thin layer of cells whose centres are at z = 0. */
ViewGrid vtkhdf_stored_grid(const View *view);

/* As hdf_begin, with the attributes that every frame has. */
PetscErrorCode vtkhdf_begin(World *world, const char *path, double time, HdfFile **file);
/* Collective. Writes the group /VTKHDF: a grid as ImageData, points and meshes as an UnstructuredGrid. `single` rounds
 * doubles to floats. */
void vtkhdf_add_view(HdfFile *file, const View *view, bool single);
/* Collective. Writes /VTKHDF and /Transforms. Without a `mesh` the frame refers to the first one's, and ParaView sees
 * the bodies' centres. */
void vtkhdf_add_bodies(HdfFile *file, const View *mesh, const View *transforms, bool single);
/* Collective. Writes /Shapes, from a row for each body and the bytes of them all. */
void vtkhdf_add_shapes(HdfFile *file, const View *rows, const View *packed);
/* About how many bytes this rank adds to that group, before compression. */
double vtkhdf_bytes(const View *view, bool single);
