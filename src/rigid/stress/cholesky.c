/* Right-looking Cholesky factorisation by blocks, in the order of least degree (Tinney and Walker, Proc. IEEE 55 (1967)
 * 1801-1809). A chain or tree gets no fill, so it costs linear time, as in Baraff, SIGGRAPH 1996.
 * PETSc's factorisations would cost more to set up than a linkage's whole cycle does. */
#include "rigid/stress/cholesky.h"

#include <string.h>

#include "core/memory.h"

#define LEAST_PIVOT 1e-15 /* of its diagonal entry; rounding must not make one negative */

typedef LIST(int32_t) Nodes;

static int ascending(const void *a, const void *b)
{
  return *(const int32_t *)a - *(const int32_t *)b;
}

/* Each node's neighbours, once each. */
static Nodes *list_neighbours(int32_t count, const Coupling *couplings, size_t coupling_count)
{
  Nodes *neighbours = NEW(Nodes, (size_t)count);
  int32_t *seen_by = NEW(int32_t, (size_t)count);
  for (size_t i = 0; i < coupling_count; i++) {
    LIST_PUSH(neighbours[couplings[i].a], couplings[i].b);
    LIST_PUSH(neighbours[couplings[i].b], couplings[i].a);
  }
  for (int32_t node = 0; node < count; node++) {
    Nodes *list = &neighbours[node];
    size_t kept = 0;
    for (size_t i = 0; i < list->count; i++) {
      if (seen_by[list->items[i]] != node + 1) list->items[kept++] = list->items[i];
      seen_by[list->items[i]] = node + 1;
    }
    list->count = kept;
  }
  free(seen_by);
  return neighbours;
}

/* Takes the node out of the graph, and joins its neighbours to each other. `marked` is all false before and after. */
static void eliminate(Nodes *neighbours, int32_t node, bool *marked)
{
  const Nodes *clique = &neighbours[node];
  for (size_t i = 0; i < clique->count; i++) {
    Nodes *list = &neighbours[clique->items[i]];
    size_t kept = 0;
    for (size_t n = 0; n < clique->count; n++) marked[clique->items[n]] = true;
    for (size_t n = 0; n < list->count; n++)
      if (list->items[n] != node && !marked[list->items[n]]) list->items[kept++] = list->items[n];
    list->count = kept;
    for (size_t n = 0; n < clique->count; n++) {
      marked[clique->items[n]] = false;
      if (n != i) LIST_PUSH(*list, clique->items[n]);
    }
  }
}

/* Leaves each node with the neighbours that it had when its turn came. */
static void choose_order(Cholesky *matrix, Nodes *neighbours)
{
  bool *marked = NEW(bool, (size_t)matrix->count);
  for (int32_t node = 0; node < matrix->count; node++) matrix->turn_of[node] = -1;
  for (int32_t turn = 0; turn < matrix->count;) {
    size_t least = SIZE_MAX;
    for (int32_t node = 0; node < matrix->count; node++)
      if (matrix->turn_of[node] < 0 && neighbours[node].count < least) least = neighbours[node].count;
    for (int32_t node = 0; node < matrix->count; node++) {
      if (matrix->turn_of[node] >= 0 || neighbours[node].count > least) continue;
      eliminate(neighbours, node, marked);
      matrix->turn_of[node] = turn;
      matrix->node_of[turn++] = node;
    }
  }
  free(marked);
}

Cholesky cholesky_new(int32_t count, const Coupling *couplings, size_t coupling_count)
{
  const size_t size = (size_t)count;
  Cholesky matrix = {count, NEW(int32_t, size), NEW(int32_t, size), .starts = NEW(int32_t, size + 1)};
  Nodes *neighbours = list_neighbours(count, couplings, coupling_count), rows = {0};
  choose_order(&matrix, neighbours);
  for (int32_t turn = 0; turn < count; turn++) {
    const Nodes *below = &neighbours[matrix.node_of[turn]];
    LIST_PUSH(rows, turn);
    for (size_t i = 0; i < below->count; i++) LIST_PUSH(rows, matrix.turn_of[below->items[i]]);
    qsort(rows.items + matrix.starts[turn], below->count + 1, sizeof(int32_t), ascending);
    matrix.starts[turn + 1] = (int32_t)rows.count;
  }
  for (int32_t node = 0; node < count; node++) free(neighbours[node].items);
  free(neighbours);
  matrix.rows = rows.items;
  matrix.blocks = NEW(Block, rows.count);
  return matrix;
}

void cholesky_free(Cholesky *matrix)
{
  free(matrix->node_of);
  free(matrix->turn_of);
  free(matrix->starts);
  free(matrix->rows);
  free(matrix->blocks);
  *matrix = (Cholesky){0};
}

void cholesky_zero(Cholesky *matrix)
{
  memset(matrix->blocks, 0, (size_t)matrix->starts[matrix->count] * sizeof(Block));
}

void cholesky_add(Cholesky *matrix, int32_t row, int32_t column, const Block *block)
{
  int32_t later = matrix->turn_of[row], earlier = matrix->turn_of[column];
  const bool mirrored = later < earlier;
  if (mirrored) SWAP(int32_t, later, earlier);
  int32_t place = matrix->starts[earlier];
  while (matrix->rows[place] != later) place++;
  for (int j = 0; j < 6; j++)
    for (int i = 0; i < 6; i++)
      matrix->blocks[place].column[j].at[i] += mirrored ? block->column[i].at[j] : block->column[j].at[i];
}

/* Leaves the lower triangle of the factor, with its diagonal inverted. */
static void factor_diagonal(Block *block)
{
  Wrench *column = block->column;
  for (int j = 0; j < 6; j++) {
    const double least = LEAST_PIVOT * fabs(column[j].at[j]);
    for (int k = 0; k < j; k++)
      for (int i = j; i < 6; i++) column[j].at[i] -= column[k].at[j] * column[k].at[i];
    column[j].at[j] = 1 / sqrt(greater(least, fabs(column[j].at[j])));
    for (int i = j + 1; i < 6; i++) column[j].at[i] *= column[j].at[j];
  }
}

/* block = block diagonal^-T */
static void divide(Block *restrict block, const Block *restrict diagonal)
{
  for (int j = 0; j < 6; j++) {
    for (int k = 0; k < j; k++)
      block->column[j] = wrench_add_scaled(block->column[j], -diagonal->column[k].at[j], block->column[k]);
    block->column[j] = wrench_scale(diagonal->column[j].at[j], block->column[j]);
  }
}

/* block -= a b^T */
static void subtract_product(Block *restrict block, const Block *restrict a, const Block *restrict b)
{
  for (int j = 0; j < 6; j++)
#pragma GCC unroll 6
    for (int k = 0; k < 6; k++)
#pragma GCC unroll 6
      for (int i = 0; i < 6; i++) block->column[j].at[i] -= a->column[k].at[i] * b->column[k].at[j];
}

void cholesky_factor(Cholesky *matrix)
{
  Block *blocks = matrix->blocks;
  for (int32_t turn = 0; turn < matrix->count; turn++) {
    const int32_t diagonal = matrix->starts[turn], end = matrix->starts[turn + 1];
    factor_diagonal(&blocks[diagonal]);
    for (int32_t i = diagonal + 1; i < end; i++) divide(&blocks[i], &blocks[diagonal]);
    for (int32_t j = diagonal + 1; j < end; j++)
      for (int32_t i = j, place = matrix->starts[matrix->rows[j]]; i < end; i++) {
        while (matrix->rows[place] != matrix->rows[i]) place++;
        subtract_product(&blocks[place], &blocks[i], &blocks[j]);
      }
  }
}

static void solve_forward(const Cholesky *matrix, int32_t turn, Wrench *values)
{
  const Block *diagonal = &matrix->blocks[matrix->starts[turn]];
  Wrench value = values[matrix->node_of[turn]];
  for (int j = 0; j < 6; j++) {
    value.at[j] *= diagonal->column[j].at[j];
    for (int i = j + 1; i < 6; i++) value.at[i] -= diagonal->column[j].at[i] * value.at[j];
  }
  values[matrix->node_of[turn]] = value;
  for (int32_t place = matrix->starts[turn] + 1; place < matrix->starts[turn + 1]; place++) {
    Wrench *later = &values[matrix->node_of[matrix->rows[place]]];
    for (int j = 0; j < 6; j++) *later = wrench_add_scaled(*later, -value.at[j], matrix->blocks[place].column[j]);
  }
}

static void solve_backward(const Cholesky *matrix, int32_t turn, Wrench *values)
{
  const Block *diagonal = &matrix->blocks[matrix->starts[turn]];
  Wrench value = values[matrix->node_of[turn]];
  for (int32_t place = matrix->starts[turn] + 1; place < matrix->starts[turn + 1]; place++) {
    const Wrench later = values[matrix->node_of[matrix->rows[place]]];
    for (int j = 0; j < 6; j++) value.at[j] -= wrench_dot(matrix->blocks[place].column[j], later);
  }
  for (int j = 5; j >= 0; j--) {
    for (int i = j + 1; i < 6; i++) value.at[j] -= diagonal->column[j].at[i] * value.at[i];
    value.at[j] *= diagonal->column[j].at[j];
  }
  values[matrix->node_of[turn]] = value;
}

void cholesky_solve(const Cholesky *matrix, Wrench *values)
{
  for (int32_t turn = 0; turn < matrix->count; turn++) solve_forward(matrix, turn, values);
  for (int32_t turn = matrix->count - 1; turn >= 0; turn--) solve_backward(matrix, turn, values);
}
