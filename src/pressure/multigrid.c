/* Cell-centred multigrid: pairs of cells merge along the finest-spaced axes, residuals are summed, and corrections are
 * constant over a coarse cell. A coarse face conducts as its fine faces do together, over the longer distance between
 * the coarse centres, so solids and odd sizes need no special case. The red-black sweeps run in reverse on the way up,
 * which keeps the cycle symmetric.
 *
 * Levels and colours follow global indices, so the rank count changes only rounding. A coarse cell belongs to the rank
 * of its first child. As the levels shrink they are gathered onto fewer ranks, and the others wait. */
#include "pressure/multigrid.h"

#include <string.h>

#include "core/vec.h"
#include "pressure/gather.h"
#include "pressure/wavefront.h"

enum { SWEEPS = 2, HALF_SWEEPS = 2 * SWEEPS };

static const float over_relaxation = 1.25f;

typedef struct {
  Level *level; /* NULL on a rank that leaves it to its leader; no tier follows then */
  Teams teams;
  int halved[3]; /* 1 where it has half the cells of the level above, else 0 */
  Gather gather; /* has no windows unless the level has fewer ranks than the one above */
} Tier;

struct Multigrid {
  LIST(Tier) tiers;
};

/* Chooses the axes to halve. False if the level is the coarsest. */
static bool choose_axes(const Tier *fine, Tier *coarse)
{
  const Level *level = fine->level;
  double spacing[3], finest = INFINITY;
  for (int axis = 0; axis < 3; axis++) {
    spacing[axis] =
        level->block.cells[axis] > 1 ? fine->teams.width[axis] / sqrt((double)level->scale[axis]) : INFINITY;
    finest = lesser(finest, spacing[axis]);
  }
  for (int axis = 0; axis < 3; axis++) coarse->halved[axis] = spacing[axis] < 1.42 * finest;
  return finest < INFINITY;
}

Multigrid *multigrid_create(Level *finest, Layout layout)
{
  Multigrid *multigrid = NEW(Multigrid, 1);
  const Block *own = &finest->block;
  Tier fine = LIST_PUSH(multigrid->tiers, (Tier){.level = finest, .teams = teams_of_finest(own->cells, layout)});
  for (Tier tier = {0}; fine.level && choose_axes(&fine, &tier); tier = (Tier){0}) {
    tier.teams = teams_coarsen(fine.teams, tier.halved);
    if (teams_count(&tier.teams) < teams_count(&fine.teams)) tier.gather = gather_create(&fine.teams, &tier.teams, own);
    if (teams_leader(&tier.teams, own->rank) == own->rank) {
      tier.level = NEW(Level, 1);
      level_init(tier.level, teams_block(&tier.teams, own, own->rank), finest->scale);
    }
    fine = LIST_PUSH(multigrid->tiers, tier);
  }
  return multigrid;
}

void multigrid_destroy(Multigrid *multigrid)
{
  if (!multigrid) return;
  for (size_t depth = 1; depth < multigrid->tiers.count; depth++) {
    Tier *tier = &multigrid->tiers.items[depth];
    if (tier->level) level_clear(tier->level);
    free(tier->level);
    gather_destroy(&tier->gather);
  }
  free(multigrid->tiers.items);
  free(multigrid);
}

/* The block in which this rank finds its fine cells' parents. */
static const Block *parents_block(const Tier *coarse)
{
  return coarse->gather.windows.count ? &coarse->gather.windows.items[0].block : &coarse->level->block;
}

/* The array on that block that stands for one of the level's fields. */
static float *parents_values(const Tier *coarse, float *field)
{
  return coarse->gather.windows.count ? coarse->gather.windows.items[0].values : field;
}

/* The index there of the coarse cell that holds a fine one. */
static int parent(const Tier *coarse, int axis, int fine_index)
{
  const int global = coarse[-1].level->block.start[axis] + fine_index;
  return (global >> coarse->halved[axis]) - parents_block(coarse)->start[axis];
}

static ptrdiff_t parent_row(const Tier *coarse, int j, int k)
{
  return block_index(parents_block(coarse), parent(coarse, 0, 0), parent(coarse, 1, j), parent(coarse, 2, k));
}

/* Sums a fine row into its coarse row, whose index for the first value is `to`. */
static void add_to_parents(const Tier *coarse, const float *restrict fine, int n, float weight, float *restrict to)
{
  if (!coarse->halved[0]) {
    for (int i = 0; i < n; i++) to[i] += weight * fine[i];
    return;
  }
  if (coarse[-1].level->block.start[0] % 2) {
    *to++ += weight * *fine++;
    n--;
  }
  for (int i = 0; i < n / 2; i++) to[i] += weight * (fine[2 * i] + fine[2 * i + 1]);
  if (n % 2) to[n / 2] += weight * fine[n - 1];
}

static void add_to_children(const Tier *coarse, const float *restrict from, int n, float *restrict fine)
{
  if (!coarse->halved[0]) {
    for (int i = 0; i < n; i++) fine[i] += from[i];
    return;
  }
  if (coarse[-1].level->block.start[0] % 2) {
    *fine++ += *from++;
    n--;
  }
  for (int i = 0; i < n / 2; i++) {
    fine[2 * i] += from[i];
    fine[2 * i + 1] += from[i];
  }
  if (n % 2) fine[n - 1] += from[n / 2];
}

/* Returns zeros on the parents' block, in which to sum over children. `field` is NULL where the level is. */
static float *begin_sums(const Tier *coarse, float *field)
{
  return memset(parents_values(coarse, field), 0, parents_block(coarse)->size * sizeof(float));
}

/* Completes those sums in `field`, since some children lie on other ranks. */
static PetscErrorCode finish_sums(Tier *coarse, float *field)
{
  const Block *block = coarse->level ? &coarse->level->block : NULL;
  PetscFunctionBeginUser;
  if (coarse->gather.windows.count) PetscCall(gather_sums(&coarse->gather, block, field));
  if (block && teams_count(&coarse->teams) > 1) PetscCall(halo_add(block, field, MPI_FLOAT, 1, 1));
  PetscFunctionReturn(0);
}

/* The distance across a face, by global index, between two centres or from a centre to the boundary. */
static double span(const Tier *tier, int axis, int face)
{
  const Block *block = tier->level ? &tier->level->block : parents_block(tier);
  const int cells = block->cells[axis], width = tier->teams.width[axis];
  const double last = tier->teams.cells[axis] - (double)(cells - 1) * width, first = cells > 1 ? width : last;
  if (face > 0 && face < cells) return (width + (face == cells - 1 ? last : width)) / 2;
  return block->periodic[axis] ? (first + last) / 2 : (face ? last : first) / 2;
}

/* What a fine face adds to a coarse one, and which; false if it lies inside a coarse cell. */
static bool face_share(const Tier *coarse, int axis, int fine_index, int *index, float *share)
{
  const Block *fine = &coarse[-1].level->block, *block = parents_block(coarse);
  const int face = fine->start[axis] + fine_index, halved = coarse->halved[axis];
  const int coarse_face = (face + halved) >> halved;
  *index = coarse_face - block->start[axis];
  *share = (float)(span(coarse - 1, axis, face) / span(coarse, axis, coarse_face));
  const bool joins_a_cell_to_itself = block->periodic[axis] && block->cells[axis] == 1;
  return !joins_a_cell_to_itself && (!(face & halved) || face == fine->cells[axis]);
}

static PetscErrorCode coarsen_faces(Tier *coarse, int axis)
{
  const Level *fine = coarse[-1].level;
  const Block *block = parents_block(coarse);
  const Range range = block_range(&fine->block, (Location)axis);
  float *field = coarse->level ? coarse->level->face[axis] : NULL, *faces = begin_sums(coarse, field), share;
  PetscFunctionBeginUser;
  for (int index = 0; index < range.hi[axis]; index++) {
    int to[3];
    if (!face_share(coarse, axis, index, &to[axis], &share)) continue;
    const Range layer = range_layer(range, axis, index);
    FOR_EACH_ROW (layer, j, k) {
      const int from[3] = {layer.lo[0], j, k};
      for (int other = 0; other < 3; other++)
        if (other != axis) to[other] = parent(coarse, other, from[other]);
      const float *row = fine->face[axis] + block_index(&fine->block, from[0], j, k);
      float *sums = faces + block_index(block, to[0], to[1], to[2]);
      if (axis == 0)
        *sums += share * *row;
      else
        add_to_parents(coarse, row, range.hi[0], share, sums);
    }
  }
  PetscCall(finish_sums(coarse, field));
  PetscFunctionReturn(coarse->level ? halo_exchange(&coarse->level->block, field, sizeof(float), 1) : 0);
}

/* A sink stands for faces to the free surface, so it too conducts over a longer distance. */
static PetscErrorCode coarsen_sinks(Tier *coarse)
{
  const Level *fine = coarse[-1].level;
  const Range own = block_range(&fine->block, ON_CELLS);
  const int *halved = coarse->halved;
  const float share = exp2f(-(float)(halved[0] + halved[1] + halved[2]) / (float)fine->block.dimensions);
  if (coarse->level && !coarse->level->sink) coarse->level->sink = level_new_field(coarse->level);
  float *field = coarse->level ? coarse->level->sink : NULL, *sums = begin_sums(coarse, field);
  PetscFunctionBeginUser;
  FOR_EACH_ROW (own, j, k)
    add_to_parents(coarse, fine->sink + block_index(&fine->block, 0, j, k), own.hi[0], share,
                   sums + parent_row(coarse, j, k));
  PetscCall(finish_sums(coarse, field));
  if (!field) PetscFunctionReturn(0);
  const Block *block = &coarse->level->block;
  const Range cells = block_range(block, ON_CELLS);
  FOR_EACH_ROW (cells, j, k) field[block_index(block, block->n[0], j, k)] = 0; /* the neighbour's, which vectors meet */
  PetscFunctionReturn(0);
}

PetscErrorCode multigrid_update(Multigrid *multigrid)
{
  const Block *finest = &multigrid->tiers.items[0].level->block;
  PetscFunctionBeginUser;
  for (size_t depth = 1; depth < multigrid->tiers.count; depth++) {
    Tier *tier = &multigrid->tiers.items[depth];
    for (int axis = 0; axis < finest->dimensions; axis++) PetscCall(coarsen_faces(tier, axis));
    if (tier[-1].level->sink) PetscCall(coarsen_sinks(tier));
    if (tier->level) level_prepare(tier->level);
  }
  PetscFunctionReturn(0);
}

/* A level's part of a cycle. */
typedef struct {
  Tier *tier;
  float *parents;         /* the residual's sums on the way down, and their correction on the way up */
  const float *earlier_b; /* if the products are wanted */
  LevelSums sums;
} Visit;

/* Relaxes, then sums the residual into the parents. */
static void descend(void *context, int pass, int j, int k)
{
  const Visit *visit = context;
  const Tier *coarse = visit->tier + 1;
  Level *level = visit->tier->level;
  if (pass == 0) {
    level_start_row(level, 0, over_relaxation, j, k);
  } else if (pass < HALF_SWEEPS) {
    level_relax_row(level, pass % 2, over_relaxation, j, k);
  } else {
    level_residual_row(level, j, k);
    add_to_parents(coarse, level->row, level->block.n[0], 1, visit->parents + parent_row(coarse, j, k));
  }
}

/* Adds the parents' correction, then relaxes. */
static void ascend(void *context, int pass, int j, int k)
{
  Visit *visit = context;
  const Tier *coarse = visit->tier + 1;
  Level *level = visit->tier->level;
  if (pass == 0) {
    add_to_children(coarse, visit->parents + parent_row(coarse, j, k), level->block.n[0],
                    level->x + block_index(&level->block, 0, j, k));
    level_wrap_row(level, j, k);
  } else if (pass <= HALF_SWEEPS) {
    level_relax_row(level, pass % 2, over_relaxation, j, k);
  } else if (visit->earlier_b) {
    level_add_row_sums(level, visit->earlier_b, j, k, &visit->sums);
  }
}

/* Leaves x with valid ghosts. */
static PetscErrorCode cycle(const Multigrid *multigrid, Visit *visit)
{
  Level *level = visit->tier->level;
  const Block *block = &level->block;
  Tier *coarse = visit->tier + 1;
  PetscFunctionBeginUser;
  if (coarse == multigrid->tiers.items + multigrid->tiers.count) { /* a single cell */
    level_start_row(level, 0, 1, 0, 0);
    if (visit->earlier_b) level_add_row_sums(level, visit->earlier_b, 0, 0, &visit->sums);
    PetscFunctionReturn(halo_exchange(block, level->x, sizeof(float), 1));
  }
  Level *held = coarse->level;
  float *b = held ? held->b : NULL, *x = held ? held->x : NULL;
  visit->parents = begin_sums(coarse, b);
  PetscCall(wavefront_run(block, (Wavefront){HALF_SWEEPS + 1, descend, visit, level->x, sizeof(float)}));
  PetscCall(finish_sums(coarse, b));
  if (held) PetscCall(cycle(multigrid, &(Visit){.tier = coarse}));
  if (coarse->gather.windows.count) PetscCall(gather_return(&coarse->gather, held ? &held->block : NULL, x));
  visit->parents = parents_values(coarse, x);
  PetscFunctionReturn(wavefront_run(block, (Wavefront){HALF_SWEEPS + 2, ascend, visit, level->x, sizeof(float)}));
}

PetscErrorCode multigrid_cycle(Multigrid *multigrid, const float *earlier_b, Products *products)
{
  Visit visit = {.tier = multigrid->tiers.items, .earlier_b = earlier_b};
  double sums[3] = {0, 0, 0};
  PetscFunctionBeginUser;
  PetscCall(cycle(multigrid, &visit));
  for (int lane = 0; lane < MOST_FLOAT_LANES; lane++) {
    sums[0] += visit.sums.with_b[lane];
    sums[1] += visit.sums.with_other[lane];
    sums[2] += visit.sums.with_residual[lane];
  }
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, sums, 3, MPI_DOUBLE, MPI_SUM, visit.tier->level->block.comm));
  *products = (Products){sums[0], sums[1], sums[0] - sums[2]};
  PetscFunctionReturn(0);
}

PetscErrorCode multigrid_apply(Multigrid *multigrid, const double *residual, double size, double *correction)
{
  Level *finest = multigrid->tiers.items[0].level;
  const Range own = block_range(&finest->block, ON_CELLS);
  const int n = finest->block.n[0];
  const double per_size = 1 / size;
  PetscFunctionBeginUser;
  FOR_EACH_ROW (own, j, k) {
    float *b = finest->b + block_index(&finest->block, 0, j, k);
    for (int i = 0; i < n; i++) b[i] = (float)(per_size * residual[i]);
    residual += n;
  }
  PetscCall(cycle(multigrid, &(Visit){.tier = multigrid->tiers.items}));
  FOR_EACH_ROW (own, j, k) {
    const float *x = finest->x + block_index(&finest->block, 0, j, k);
    for (int i = 0; i < n; i++) correction[i] = size * x[i];
    correction += n;
  }
  PetscFunctionReturn(0);
}
