/* Runs several passes of a stencil over a block in one sweep through memory. */
#pragma once

#include "grid/block.h"

enum { MOST_PASSES = 8 };

/* A pass at a row may read what the pass before left in the four rows beside it, and the first pass reads no other row.
 * A pass must not change what it reads there. If the rank holds a periodic x whole, rows wrap their own ends. */
typedef struct {
  int passes;
  void (*run)(void *context, int pass, int j, int k);
  void *context;
  void *field; /* whose ghosts the passes read; they are exchanged before each pass but the first */
  size_t value_size;
} Wavefront;

/* Collective. The result is that of running the passes one after another. */
PetscErrorCode wavefront_run(const Block *block, Wavefront wavefront);
