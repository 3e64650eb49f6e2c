#include "grid/sight.h"

/* Solids go straight on beyond the domain. Else a path could pass round the end of a wall through the ghosts. */
static void extend_links(Solids *solids, int side, int width)
{
  const Block *block = &solids->grid->block;
  const int axis = side_axis(side), across = 3 << 2 * axis;
  const ptrdiff_t outward = side_is_upper(side) ? block->stride[axis] : -block->stride[axis];
  const Range edge = range_layer(block_grown(block, width), axis, side_is_upper(side) ? block->n[axis] - 1 : 0);
  FOR_EACH_CELL (edge, i, j, k) {
    uint8_t *links = solids->links + block_index(block, i, j, k);
    const int beyond = (*links & ~across) | (*links & 1 << side ? across : 0);
    for (int depth = 1; depth <= width; depth++) links[depth * outward] = (uint8_t)beyond;
  }
}

/* Spreads the sight of a batch of cells outward, one neighbour at a time for all of them. */
static void spread_sight(const uint8_t *links, const ptrdiff_t stride[3], uint32_t *restrict sight)
{
  static const int outward[3] = {0, -1, 1}, bit_step[3] = {1, 3, 9}; /* nearer cells first */
  uint8_t seen[27][SIGHT_BATCH];
  for (int i = 0; i < SIGHT_BATCH; i++) seen[13][i] = links[i] != 0;
  for (int n = 1; n < 27; n++) {
    const int d[3] = {outward[n % 3], outward[n / 3 % 3], outward[n / 9]}, bit = 13 + d[0] + 3 * d[1] + 9 * d[2];
    const uint8_t *there = links + d[0] + d[1] * stride[1] + d[2] * stride[2];
    uint8_t ways[SIGHT_BATCH] = {0};
    for (int axis = 0; axis < 3; axis++) {
      if (!d[axis]) continue;
      const uint8_t *before = seen[bit - d[axis] * bit_step[axis]], back = (uint8_t)(1 << (2 * axis + (d[axis] < 0)));
      for (int i = 0; i < SIGHT_BATCH; i++) ways[i] |= before[i] & ((there[i] & back) != 0);
    }
    for (int i = 0; i < SIGHT_BATCH; i++) seen[bit][i] = ways[i];
  }
  for (int i = 0; i < SIGHT_BATCH; i++) sight[i] = 0;
  for (int bit = 0; bit < 27; bit++)
    for (int i = 0; i < SIGHT_BATCH; i++) sight[i] |= (uint32_t)seen[bit][i] << bit;
}

static bool all_open(const uint8_t *links, int count)
{
  uint8_t common = LINKS_ALL;
  for (int i = 0; i < count; i++) common &= links[i];
  return common == LINKS_ALL;
}

/* `closed` tells which rows have a closed face. */
static void find_row_sight(Solids *solids, const bool *closed, int j, int k)
{
  const Block *block = &solids->grid->block;
  const ptrdiff_t row = block_index(block, 0, j, k);
  ptrdiff_t suspects[9];
  int count = 0;
  for (int other = 0; other < (block->dimensions == 3 ? 9 : 3); other++) {
    const int beside = j + other % 3 - 1, above = block->dimensions == 3 ? k + other / 3 - 1 : k;
    if (closed[block_row(block, beside, above)]) suspects[count++] = block_index(block, 0, beside, above);
  }
  bool *near = &solids->row_is_near[block_row(block, j, k)];
  if (!count && !*near) return;
  *near = count > 0;
  for (int first = -1; first <= block->n[0]; first += SIGHT_BATCH) {
    const int length = PetscMin(SIGHT_BATCH, block->n[0] + 1 - first);
    uint32_t sight[SIGHT_BATCH];
    bool plain = true;
    for (int n = 0; n < count && plain; n++) plain = all_open(solids->links + suspects[n] + first - 1, length + 2);
    if (!plain) spread_sight(solids->links + row + first, block->stride, sight);
    for (int i = 0; i < length; i++) solids->sight[row + first + i] = plain ? SIGHT_ALL : sight[i];
  }
}

static void find_sight(Solids *solids)
{
  const Block *block = &solids->grid->block;
  const Range inner = block_grown(block, 1), outer = block_grown(block, 2);
  bool *closed = NEW(bool, block_row_count(block));
  FOR_EACH_ROW (outer, j, k)
    closed[block_row(block, j, k)] = !all_open(solids->links + block_index(block, -2, j, k), block->n[0] + 4);
  FOR_EACH_ROW (inner, j, k) find_row_sight(solids, closed, j, k);
  free(closed);
}

/* The outermost ghosts' sight comes from their owners. */
static void mark_outer_ghosts(Solids *solids)
{
  const Block *block = &solids->grid->block;
  const Range inner = block_grown(block, 1), outer = block_grown(block, 2);
  FOR_EACH_ROW (outer, j, k) {
    const uint32_t *sight = solids->sight + block_index(block, 0, j, k);
    const bool found = j >= inner.lo[1] && j < inner.hi[1] && k >= inner.lo[2] && k < inner.hi[2];
    bool *near = &solids->row_is_near[block_row(block, j, k)];
    uint32_t common = sight[outer.lo[0]];
    for (int i = inner.lo[0]; i < inner.hi[0] && !found; i++) common &= sight[i];
    *near = (found && *near) || common != SIGHT_ALL;
  }
}

PetscErrorCode sight_find(Solids *solids)
{
  const Block *block = &solids->grid->block;
  PetscFunctionBeginUser;
  for (int side = 0; side < 6; side++)
    if (block_ends_at(block, side)) extend_links(solids, side, 2);
  PetscCall(halo_exchange(block, solids->links, sizeof(uint8_t), 2));
  find_sight(solids);
  PetscCall(halo_exchange(block, solids->sight, sizeof(uint32_t), 2));
  mark_outer_ghosts(solids);
  PetscFunctionReturn(0);
}
