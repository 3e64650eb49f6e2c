/* Where the bodies are, finer than a cell, from the `solid` fractions of a grid's frame. */
#pragma once

#include "grid/domain.h"
#include "io/hdf.h"

enum { MOST_REFINEMENT = 16 };

/* Zeros stand for no bodies. */
typedef struct {
  int dimensions;
  Range cells;
  float *fractions; /* the caller frees them */
} Cutout;

/* Collective. Reads what these cells need. False if the frame has no `solid`. */
bool cutout_read(HdfFile *grid, const Domain *domain, Range cells, Cutout *cutout);

/* 0 beyond the grid. */
float cutout_fraction(const Cutout *cutout, int i, int j, int k);
/* The share of fluid in each voxel of a cell that is partly solid, x fastest. Their mean is that of the cell. */
void cutout_shares(const Cutout *cutout, int i, int j, int k, int refine, float *shares);
