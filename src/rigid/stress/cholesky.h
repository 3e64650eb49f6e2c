/* A direct solver for sparse, symmetric, positive definite systems with six unknowns a node. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "rigid/stress/wrench.h"

typedef struct {
  Wrench column[6];
} Block;

/* Two nodes that the matrix couples. */
typedef struct {
  int32_t a, b;
} Coupling;

/* Nodes are eliminated in turns. The blocks of turn t are those from starts[t] up to starts[t + 1]: the diagonal one,
 * then those below it, whose turns `rows` gives in order. */
typedef struct {
  int32_t count;
  int32_t *node_of, *turn_of, *starts, *rows;
  Block *blocks;
} Cholesky;

/* Chooses the order, and makes room for a matrix of zeros. A coupling may be listed more than once. */
Cholesky cholesky_new(int32_t count, const Coupling *couplings, size_t coupling_count);
void cholesky_free(Cholesky *matrix);

void cholesky_zero(Cholesky *matrix);
/* Adds a symmetric block on the diagonal, or any block at a coupling, with its mirror image. */
void cholesky_add(Cholesky *matrix, int32_t row, int32_t column, const Block *block);
/* Replaces the matrix by its factor. */
void cholesky_factor(Cholesky *matrix);
/* Replaces the right-hand side, which has a value for each node, by the solution. */
void cholesky_solve(const Cholesky *matrix, Wrench *values);
