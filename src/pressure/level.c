#include "pressure/level.h"

#include <string.h>

#include "core/lanes.h"

static Block aligned_block(Block block)
{
  block_pad(&block, 1);
  block.stride[1] = (block.n[0] + 2 + MOST_FLOAT_LANES - 1) / MOST_FLOAT_LANES * MOST_FLOAT_LANES;
  const ptrdiff_t plane = block.stride[1] * (block.n[1] + 2);
  block.stride[2] = block.dimensions == 3 ? plane : 0;
  block.first = MOST_FLOAT_LANES + block.stride[1] + block.stride[2];
  block.size = (size_t)(MOST_FLOAT_LANES + plane * (block.n[2] + 2 * block.ghost[2]));
  return block;
}

float *level_new_field(const Level *level)
{
  return memory_new_aligned(level->block.size, sizeof(float));
}

void level_init(Level *level, Block block, const float scale[3])
{
  *level = (Level){.block = aligned_block(block), .scale = {scale[0], scale[1], scale[2]}};
  level->stencil_at = NEW(ptrdiff_t, block_row_count(&level->block));
  level->row_is_plain = NEW(bool, block_row_count(&level->block));
  level->inverse_diagonal = level_new_field(level);
  level->x = level_new_field(level);
  level->b = level_new_field(level);
  level->row = memory_new_aligned((size_t)block.n[0], sizeof(float));
  for (int axis = 0; axis < 3; axis++) level->face[axis] = level_new_field(level);
}

void level_clear(Level *level)
{
  for (int axis = 0; axis < 3; axis++) free(level->face[axis]);
  free(level->sink);
  free(level->inverse_diagonal);
  free(level->stencil_at);
  free(level->row_is_plain);
  free(level->x);
  free(level->b);
  free(level->row);
}

static bool same_stencil(const Level *level, ptrdiff_t a, ptrdiff_t b)
{
  const Block *block = &level->block;
  for (int side = 0; side < 2 * block->dimensions; side++) {
    const float *face = level->face[side_axis(side)] + side % 2 * block->stride[side_axis(side)];
    if (memcmp(face + a, face + b, (size_t)block->n[0] * sizeof(float)) != 0) return false;
  }
  return !level->sink || !memcmp(level->sink + a, level->sink + b, (size_t)block->n[0] * sizeof(float));
}

static void invert_diagonal(Level *level, ptrdiff_t first)
{
  const ptrdiff_t row = level->block.stride[1], plane = level->block.stride[2];
  const float *x = level->face[0] + first, *y = level->face[1] + first, *z = level->face[2] + first;
  const float *scale = level->scale, *sink = level->sink ? level->sink + first : NULL;
  float *restrict inverse = level->inverse_diagonal + first;
  for (int i = 0, n = level->block.n[0]; i < n; i++) {
    float diagonal = scale[0] * (x[i] + x[i + 1]) + scale[1] * (y[i] + y[i + row]) + scale[2] * (z[i] + z[i + plane]);
    if (sink) diagonal += sink[i];
    inverse[i] = diagonal > 0 ? 1 / diagonal : 0;
  }
}

static bool is_plain(const Level *level, ptrdiff_t first)
{
  const Block *block = &level->block;
  const float *across = level->face[0] + first;
  const int n = block->n[0];
  int differs = !(across[1] > 0) || n < 2;
  for (int i = block_ends_at(block, 0); i <= n - block_ends_at(block, 1); i++) differs |= across[i] != across[1];
  for (int side = 2; side < 2 * block->dimensions; side++) {
    const float *face = level->face[side_axis(side)] + first + side % 2 * block->stride[side_axis(side)];
    for (int i = 0; i < n; i++) differs |= face[i] != face[0];
  }
  return !differs;
}

void level_prepare(Level *level)
{
  const Block *block = &level->block;
  const Range own = block_range(block, ON_CELLS);
  FOR_EACH_ROW (own, j, k) {
    const ptrdiff_t first = block_index(block, 0, j, k);
    const ptrdiff_t before = j ? level->stencil_at[block_row(block, j - 1, k)] : -1;
    const ptrdiff_t below = k ? level->stencil_at[block_row(block, j, k - 1)] : -1;
    const ptrdiff_t at = k && same_stencil(level, first, below)    ? below
                         : j && same_stencil(level, first, before) ? before
                                                                   : first;
    level->stencil_at[block_row(block, j, k)] = at;
    if (at == first) invert_diagonal(level, first);
    level->row_is_plain[block_row(block, j, k)] =
        at == first ? is_plain(level, first)
                    : level->row_is_plain[block_row(block, j - (at != below), k - (at == below))];
  }
}

/* One row of the operator, with everything in registers that the compiler could not otherwise keep there. */
typedef struct {
  const float *x, *b, *across_x, *across_y, *across_z, *inverse;
  ptrdiff_t row, plane;
  float scale_x, scale_y, scale_z;
} Stencil;

ALWAYS_INLINE Stencil stencil_of(const Level *level, int j, int k)
{
  const Block *block = &level->block;
  const ptrdiff_t first = block_index(block, 0, j, k), at = level->stencil_at[block_row(block, j, k)];
  return (Stencil){level->x + first,    level->b + first,    level->face[0] + at,
                   level->face[1] + at, level->face[2] + at, level->inverse_diagonal + at,
                   block->stride[1],    block->stride[2],    level->scale[0],
                   level->scale[1],     level->scale[2]};
}

/* Written in differences, so that a constant in x, which a sealed region allows, costs no digits. */
ALWAYS_INLINE Floats residual(const Stencil *s, ptrdiff_t i, Floats left)
{
  const float *x = s->x + i;
  const Floats here = floats_load(x);
#define FLUX(face, beyond) (floats_load((face) + i) * ((beyond)-here))
  const Floats along_x = FLUX(s->across_x, left) + FLUX(s->across_x + 1, floats_load(x + 1));
  const Floats along_y =
      FLUX(s->across_y, floats_load(x - s->row)) + FLUX(s->across_y + s->row, floats_load(x + s->row));
  const Floats along_z =
      FLUX(s->across_z, floats_load(x - s->plane)) + FLUX(s->across_z + s->plane, floats_load(x + s->plane));
#undef FLUX
  return floats_load(s->b + i) + s->scale_x * along_x + s->scale_y * along_y + s->scale_z * along_z;
}

/* The row's sinks, or NULL. */
ALWAYS_INLINE const float *sinks_of(const Level *level, int j, int k)
{
  return level->sink ? level->sink + level->stencil_at[block_row(&level->block, j, k)] : NULL;
}

/* 1 at the row's cells of that colour. */
ALWAYS_INLINE Floats colour_mask(const Level *level, int colour, int j, int k)
{
  static const float alternating[MOST_FLOAT_LANES + 1] = {1, 0, 1, 0, 1, 0, 1, 0, 1, 0, 1, 0, 1, 0, 1, 0, 1};
  const int *start = level->block.start;
  return floats_load(alternating + ((colour + start[0] + start[1] + j + start[2] + k) & 1));
}

ALWAYS_INLINE void wrap(const Block *block, float *x)
{
  if (!block_wraps(block, 0)) return;
  x[-1] = x[block->n[0] - 1];
  x[block->n[0]] = x[0];
}

void level_wrap_row(Level *level, int j, int k)
{
  wrap(&level->block, level->x + block_index(&level->block, 0, j, k));
}

/* The ends need no care: x is 0 beyond the domain, and their faces show in the diagonal. */
ALWAYS_INLINE void relax_plain_row(const Stencil *s, Floats weight, int n, float *x)
{
  const float along = s->scale_x * s->across_x[1];
  const float south = s->scale_y * s->across_y[0], north = s->scale_y * s->across_y[s->row];
  const float below = s->scale_z * s->across_z[0], above = s->scale_z * s->across_z[s->plane];
  Floats left = floats_load(x - 1);
  for (int i = 0; i < n; i += FLOAT_LANES) {
    const Floats here = floats_load(x + i);
    const Floats near = along * (left + floats_load(x + i + 1)) + south * floats_load(x + i - s->row) +
                        north * floats_load(x + i + s->row);
    const Floats far =
        floats_load(s->b + i) + below * floats_load(x + i - s->plane) + above * floats_load(x + i + s->plane);
    const Floats change = floats_load(s->inverse + i) * (near + far) - here;
    left = floats_load(x + i + FLOAT_LANES - 1);
    if (n - i < FLOAT_LANES) weight = floats_select(floats_first(n - i), weight, (Floats){0});
    floats_store(x + i, here + weight * change);
  }
}

/* Beyond the row's end the inverse diagonal is 0. */
ALWAYS_INLINE void relax_any_row(const Stencil *s, const float *sink, Floats weight, int n, float *x)
{
  Floats left = floats_load(x - 1);
  for (int i = 0; i < n; i += FLOAT_LANES) {
    Floats left_over = residual(s, i, left);
    if (sink) left_over -= floats_load(sink + i) * floats_load(x + i);
    const Floats relaxed = floats_load(x + i) + weight * floats_load(s->inverse + i) * left_over;
    left = floats_load(x + i + FLOAT_LANES - 1);
    floats_store(x + i, relaxed);
  }
}

/* Whole vectors are computed and half is masked out: contiguous loads beat strided ones. Each vector's left neighbours
 * are loaded before the store that overlaps them, which would otherwise stall the load. */
void level_relax_row(Level *level, int colour, float over_relaxation, int j, int k)
{
  const Stencil s = stencil_of(level, j, k);
  const Floats weight = over_relaxation * colour_mask(level, colour, j, k);
  float *x = level->x + block_index(&level->block, 0, j, k);
  if (level->row_is_plain[block_row(&level->block, j, k)])
    relax_plain_row(&s, weight, level->block.n[0], x);
  else if (level->sink)
    relax_any_row(&s, sinks_of(level, j, k), weight, level->block.n[0], x);
  else
    relax_any_row(&s, NULL, weight, level->block.n[0], x);
  wrap(&level->block, x);
}

void level_start_row(Level *level, int colour, float over_relaxation, int j, int k)
{
  const Stencil s = stencil_of(level, j, k);
  const Floats weight = over_relaxation * colour_mask(level, colour, j, k);
  float *x = level->x + block_index(&level->block, 0, j, k);
  for (ptrdiff_t i = 0, n = level->block.n[0]; i < n; i += FLOAT_LANES)
    floats_store(x + i, weight * floats_load(s.inverse + i) * floats_load(s.b + i));
  wrap(&level->block, x);
}

void level_residual_row(Level *level, int j, int k)
{
  const Stencil s = stencil_of(level, j, k);
  float *row = level->row;
  for (ptrdiff_t i = 0, n = level->block.n[0]; i < n; i += FLOAT_LANES)
    floats_store(row + i, residual(&s, i, floats_load(s.x + i - 1)));
  const float *sink = sinks_of(level, j, k);
  for (ptrdiff_t i = 0, n = level->block.n[0]; sink && i < n; i += FLOAT_LANES)
    floats_store(row + i, floats_load(row + i) - floats_load(sink + i) * floats_load(s.x + i));
}

ALWAYS_INLINE void add_lanes(double *sums, Floats row)
{
#pragma omp simd simdlen(FLOAT_LANES)
  for (int lane = 0; lane < FLOAT_LANES; lane++) sums[lane] += row[lane];
}

void level_add_row_sums(const Level *level, const float *other, int j, int k, LevelSums *sums)
{
  const Stencil s = stencil_of(level, j, k);
  Floats with_b = {0}, with_other = {0}, with_residual = {0};
  other += block_index(&level->block, 0, j, k);
  for (int i = 0, n = level->block.n[0]; i < n; i += FLOAT_LANES) {
    const Floats x = floats_select(floats_first(n - i), floats_load(s.x + i), (Floats){0});
    with_b += x * floats_load(s.b + i);
    with_other += x * floats_load(other + i);
    with_residual += x * residual(&s, i, floats_load(s.x + i - 1));
  }
  const float *sink = sinks_of(level, j, k); /* 0 beyond the row's end */
  for (int i = 0, n = level->block.n[0]; sink && i < n; i += FLOAT_LANES)
    with_residual -= floats_load(sink + i) * floats_load(s.x + i) * floats_load(s.x + i);
  add_lanes(sums->with_b, with_b);
  add_lanes(sums->with_other, with_other);
  add_lanes(sums->with_residual, with_residual);
}
