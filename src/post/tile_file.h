/* Tiles of voxels as a VTKHDF OverlappingAMR of one level: a list of boxes, and arrays that hold one box after another.
 * These are collective. */
#pragma once

#include "grid/tiles.h"
#include "io/hdf.h"

static inline int64_t voxels_in_a_cell(const Domain *domain, int refine)
{
  return (int64_t)refine * refine * (domain->dimensions == 3 ? refine : 1);
}

void tile_file_add_boxes(HdfFile *file, const Tiles *tiles, int refine);
/* Writes the voxels of the tiles from `first` up to `end`, which may be none. Later calls add to the same array. */
void tile_file_add_voxels(HdfFile *file, const Tiles *tiles, int refine, size_t first, size_t end,
                          const ViewArray *array);
