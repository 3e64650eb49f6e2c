/* What the particles carry, summed in bins. It tells which are deep in the liquid, and gives masks and vertices their
 * velocity and vorticity. */
#include <string.h>

#include "surface/parts.h"

/* If a bin and its six neighbours are this full after smoothing, it is 0.7 of a bin or more below a level surface. */
static const float deep_fullness = 0.6f;
/* What a bin passes to its neighbours, so that those without particles have values too. */
static const float seepage = 0.01f;

static void find_deep(Bins *bins)
{
  const Block *block = &bins->block;
  Voxels full = {*block, NEW(float, block->size), NEW(float, block->size)};
  memcpy(full.values, bins->sums[BIN_VOLUME], block->size * sizeof(float));
  convolve(&full, (const float[]){0.5f, 0.25f}, 1);
  repeat_edges(block, full.values);
  FOR_EACH_CELL (all_of(block), i, j, k) {
    const ptrdiff_t at = block_index(block, i, j, k);
    bool is_deep = full.values[at] > deep_fullness;
    for (int side = 0; side < 6 && is_deep; side++)
      is_deep = full.values[block_beyond(block, at, side)] > deep_fullness;
    bins->is_deep[at] = is_deep;
  }
  free(full.values);
  free(full.spare);
}

void bins_fill(Workpiece *piece, const Crowd *crowd)
{
  const Surfacing *surfacing = piece->surfacing;
  const float per_volume = (float)(1 / domain_cell_volume(&surfacing->lattice));
  Bins *bins = &piece->bins;
  for (int n = 0; n < BIN_SUMS; n++) bins->sums[n] = NEW(float, bins->block.size);
  bins->is_deep = NEW(bool, bins->block.size);
  if (!crowd->count) return;
  for (size_t n = 0; n < crowd->count; n++) {
    const Drop *drop = &crowd->all[crowd->chosen[n]];
    const ptrdiff_t at = index_on_lattice(&bins->block, bin_along(surfacing, drop, 0), bin_along(surfacing, drop, 1),
                                          bin_along(surfacing, drop, 2));
    const float share = per_volume * drop->volume;
    bins->sums[BIN_VOLUME][at] += share;
    for (int axis = 0; axis < 3; axis++) bins->sums[BIN_VELOCITY + axis][at] += share * drop->velocity[axis];
    bins->sums[BIN_VORTICITY][at] += share * drop->vorticity;
  }
  if (surfacing->culls) find_deep(bins);
  Voxels sum = {bins->block, .spare = NEW(float, bins->block.size)};
  for (int n = 0; n < BIN_SUMS; n++) {
    sum.values = bins->sums[n];
    for (int pass = 0; pass < surfacing->spread; pass++) convolve(&sum, (const float[]){1, seepage}, 1);
    repeat_edges(&bins->block, bins->sums[n] = sum.values);
  }
  free(sum.spare);
}

void bins_clear(Bins *bins)
{
  for (int n = 0; n < BIN_SUMS; n++) free(bins->sums[n]);
  free(bins->is_deep);
  free(bins->ocean);
}

float bins_sample(const Workpiece *piece, const float *values, Vec3 place)
{
  const Block *block = &piece->bins.block;
  int at[3] = {0, 0, 0};
  float share[3] = {0, 0, 0}, rows[4];
  for (int axis = 0; axis < 3 && axis < block->dimensions; axis++) {
    const double bins = place.at[axis] / piece->surfacing->refine + 0.5;
    at[axis] = (int)bins - 1;
    share[axis] = (float)(bins - (int)bins);
  }
  const float *first = values + index_on_lattice(block, at[0], at[1], at[2]);
  for (int n = 0; n < 4; n++) {
    const float *row = first + block_corner(block, 0, 2 * n);
    rows[n] = row[0] + share[0] * (row[1] - row[0]);
  }
  const float below = rows[0] + share[1] * (rows[1] - rows[0]), above = rows[2] + share[1] * (rows[3] - rows[2]);
  return below + share[2] * (above - below);
}

float *bins_refine(const Workpiece *piece, const float *values)
{
  const Block *block = &piece->voxels.block;
  const Vec3 first = vec(block->start[0] + 0.5, block->start[1] + 0.5, block->start[2] + 0.5);
  float *fine = NEW(float, block->size);
  FOR_EACH_CELL (all_of(block), i, j, k)
    fine[block_index(block, i, j, k)] = bins_sample(piece, values, vec_add(first, vec(i, j, k)));
  return fine;
}

enum { ROW_X, ROW_U, ROW_V, ROW_W, ROW_VORTICITY, ROW_SPEED, ROW_MASK, ROW_COUNT };

static PetscErrorCode evaluate_row(const Workpiece *piece, const DeckNode *mask, int j, int k, double *room,
                                   float *values)
{
  const Block *block = &piece->bins.block;
  const Domain *lattice = &piece->surfacing->lattice;
  const ptrdiff_t first = block_index(block, 0, j, k);
  const int count = block->n[0];
  double *rows[ROW_COUNT], across[3] = {0, 0, 0};
  PetscFunctionBeginUser;
  for (int n = 0; n < ROW_COUNT; n++) rows[n] = room + (ptrdiff_t)n * count;
  for (int axis = 1; axis < 3 && axis < block->dimensions; axis++)
    across[axis] =
        lattice->lower.at[axis] + (block->start[axis] + (axis == 1 ? j : k) + 0.5) * lattice->spacing.at[axis];
  for (int i = 0; i < count; i++) {
    const double volume = piece->bins.sums[BIN_VOLUME][first + i];
    rows[ROW_X][i] = lattice->lower.x + (block->start[0] + i + 0.5) * lattice->spacing.x;
    for (int n = BIN_VELOCITY; n < BIN_SUMS; n++)
      rows[ROW_U + n - BIN_VELOCITY][i] = volume > 0 ? piece->bins.sums[n][first + i] / volume : 0;
    rows[ROW_SPEED][i] = vec_length(vec(rows[ROW_U][i], rows[ROW_V][i], rows[ROW_W][i]));
  }
  const Binding bindings[] = {
      {"x", 0, rows[ROW_X]},    {"y", across[1], NULL},        {"z", across[2], NULL},
      {"t", piece->time, NULL}, {"u", 0, rows[ROW_U]},         {"v", 0, rows[ROW_V]},
      {"w", 0, rows[ROW_W]},    {"speed", 0, rows[ROW_SPEED]}, {"vorticity", 0, rows[ROW_VORTICITY]}};
  PetscCall(deck_evaluate_many(mask, bindings, LENGTH(bindings), (size_t)count, rows[ROW_MASK]));
  /* Rounded, since an expression's last bit may depend on the bin's place in the row. */
  for (int i = 0; i < count; i++)
    values[first + i] = (float)(floor(1024 * clamp(rows[ROW_MASK][i], 0, 1) + 0.4321) / 1024);
  PetscFunctionReturn(0);
}

PetscErrorCode bins_evaluate(const Workpiece *piece, const DeckNode *mask, float **values)
{
  const Block *block = &piece->bins.block;
  double *room = NEW(double, ROW_COUNT *(size_t)block->n[0]);
  PetscErrorCode code = 0;
  *values = NEW(float, block->size);
  FOR_EACH_ROW (all_of(block), j, k)
    if (!code) code = evaluate_row(piece, mask, j, k, room, *values);
  repeat_edges(block, *values);
  free(room);
  return code;
}
