/* The Poisson operator on one level of the multigrid, in single precision:
 *
 *   (A x)_c = sum over the faces f of c of  scale[axis] face[f] (x_c - x_beyond f)  +  sink[c] x_c.
 *
 * Beyond the domain x is 0, so a boundary face with a coefficient holds the pressure, and one without is a wall. */
#pragma once

#include "grid/block.h"

enum { MOST_FLOAT_LANES = CACHE_LINE / sizeof(float) };

typedef struct {
  Block block; /* one ghost layer; rows are padded with zeros, so that each starts on a cache line */
  float scale[3];
  float *face[3];
  float *sink;             /* NULL unless there is a free surface */
  float *inverse_diagonal; /* 0 in a cell without open faces or a sink */
  /* For each own row, the index at which a row with equal coefficients starts. Away from solids all rows share a few,
   * which then stay in cache: a sweep streams only x and b. */
  ptrdiff_t *stencil_at;
  bool *row_is_plain; /* whether each of a row's six coefficients is the same all along it, but at the domain's ends */
  float *x, *b;
  float *row; /* scratch */
} Level;

void level_init(Level *level, Block block, const float scale[3]);
void level_clear(Level *level);
/* Zeros; release them with free(). */
float *level_new_field(const Level *level);

/* Call it when the faces have changed, with their ghosts valid. */
void level_prepare(Level *level);

/* The rest work on one row, as passes of a wavefront. */

/* Relaxes the cells of one colour of the global checkerboard. */
void level_relax_row(Level *level, int colour, float over_relaxation, int j, int k);
/* The same from x = 0, whatever x holds. */
void level_start_row(Level *level, int colour, float over_relaxation, int j, int k);
/* Call it after any other change of x. */
void level_wrap_row(Level *level, int j, int k);

/* Puts b - A x in level->row. */
void level_residual_row(Level *level, int j, int k);

/* Sums over the cells of x times b, another field, and b - A x. Each has a place for every lane of a vector. */
typedef struct {
  double with_b[MOST_FLOAT_LANES], with_other[MOST_FLOAT_LANES], with_residual[MOST_FLOAT_LANES];
} LevelSums;

void level_add_row_sums(const Level *level, const float *other, int j, int k, LevelSums *sums);
