/* The first particles. Near the surface they stand on the same lattice in every cell, so that a level surface is
 * exactly level, and each has the volume of the liquid in its part of the cell, so that the surface can lie anywhere.
 * Further in they are staggered: a flow that stretches a plain lattice leaves empty cells between its planes. */
#include "liquid/parts.h"

/* A part that the surface cuts is sampled on a rank-1 lattice, whose points differ along every axis. */
enum { SAMPLES = 64 };
static const int sample_strides[3] = {1, 19, 27};

/* On a rank. */
static const double most_particles = 1e9;

typedef struct {
  Liquid *liquid;
  double *at[3], *values; /* points in a cell, and the fill there */
  double *shares;         /* of each site's part */
} Filler;

static void set_point(const Filler *filler, const int cell[3], int n, Vec3 place)
{
  const Grid *grid = filler->liquid->grid;
  const Domain *domain = &grid->domain;
  for (int axis = 0; axis < 3 && axis < domain->dimensions; axis++)
    filler->at[axis][n] =
        domain->lower.at[axis] + (grid->block.start[axis] + cell[axis] + place.at[axis]) * domain->spacing.at[axis];
}

static PetscErrorCode count_filled(const Filler *filler, int points, int *filled)
{
  const Binding bindings[] = {{"x", 0, filler->at[0]}, {"y", 0, filler->at[1]}, {"z", 0, filler->at[2]}};
  PetscFunctionBeginUser;
  PetscCall(deck_evaluate_many(deck_find(filler->liquid->section, "fill"), bindings, LENGTH(bindings), (size_t)points,
                               filler->values));
  *filled = 0;
  for (int n = 0; n < points; n++) *filled += filler->values[n] != 0;
  PetscFunctionReturn(0);
}

static PetscErrorCode sample_part(const Filler *filler, const int cell[3], int site)
{
  const Sites *sites = &filler->liquid->sites;
  int filled = 0;
  PetscFunctionBeginUser;
  for (int n = 0; n < SAMPLES; n++) {
    Vec3 place = site_place(sites, site);
    for (int axis = 0; axis < 3; axis++)
      place.at[axis] += ((n * sample_strides[axis] % SAMPLES + 0.5) / SAMPLES - 0.5) / sites->along[axis];
    set_point(filler, cell, n, place);
  }
  PetscCall(count_filled(filler, SAMPLES, &filled));
  filler->shares[site] = (double)filled / SAMPLES;
  PetscFunctionReturn(0);
}

/* A cell is sampled finely only if its sites and corners disagree. */
static PetscErrorCode find_shares(const Filler *filler, const int cell[3])
{
  const Sites *sites = &filler->liquid->sites;
  const int points = sites->count + 8;
  int filled = 0;
  PetscFunctionBeginUser;
  for (int site = 0; site < sites->count; site++) set_point(filler, cell, site, site_place(sites, site));
  for (int corner = 0; corner < 8; corner++)
    set_point(filler, cell, sites->count + corner, vec(corner & 1, corner >> 1 & 1, corner >> 2));
  PetscCall(count_filled(filler, points, &filled));
  for (int site = 0; site < sites->count; site++) {
    filler->shares[site] = filled > 0;
    if (filled > 0 && filled < points) PetscCall(sample_part(filler, cell, site));
  }
  PetscFunctionReturn(0);
}

/* Whether the liquid reaches more than a cell beyond this one, as far as the domain goes. */
static PetscErrorCode find_if_deep(const Filler *filler, const int cell[3], bool *is_deep)
{
  const Liquid *liquid = filler->liquid;
  const Block *block = &liquid->grid->block;
  int filled = 0;
  PetscFunctionBeginUser;
  *is_deep = false;
  if (filler->shares[0] < 1 || liquid->solids->fraction[block_index(block, cell[0], cell[1], cell[2])] > 0)
    PetscFunctionReturn(0);
  for (int corner = 0; corner < 8; corner++) {
    Vec3 place;
    for (int axis = 0; axis < 3; axis++) {
      const double before = block->start[axis] + cell[axis];
      place.at[axis] = clamp(corner >> axis & 1 ? 2.25 : -1.25, 0.25 - before, block->cells[axis] - before - 0.25);
    }
    set_point(filler, cell, corner, place);
  }
  PetscCall(count_filled(filler, 8, &filled));
  *is_deep = filled == 8;
  PetscFunctionReturn(0);
}

/* No two sites then share a coordinate, and each plane of them keeps its mean. */
static Vec3 staggered_place(const Sites *sites, int site)
{
  const int *along = sites->along, at[3] = {site % along[0], site / along[0] % along[1], site / along[0] / along[1]};
  Vec3 place;
  for (int a = 0; a < 3; a++) {
    const int b = (a + 1) % 3, c = (a + 2) % 3, turn = at[c] + along[c] * (a % 2 ? along[b] - 1 - at[b] : at[b]);
    place.at[a] = (at[a] + (turn + 0.5) / (along[b] * along[c])) / along[a];
  }
  return place;
}

static void seed_cell(const Filler *filler, const int cell[3], bool is_deep)
{
  Liquid *liquid = filler->liquid;
  Particles *particles = liquid->particles;
  const Block *block = &liquid->grid->block;
  const ptrdiff_t index = block_index(block, cell[0], cell[1], cell[2]);
  for (int site = 0; site < liquid->sites.count; site++) {
    Vec3 place;
    const double share = filler->shares[site] * site_open_share(liquid->solids, index, &liquid->sites, site, &place);
    if (share == 0) continue;
    if (is_deep) place = staggered_place(&liquid->sites, site);
    const size_t n =
        particles_add_blank(particles, (uint32_t)index, place, global_cell(block, cell) * liquid->sites.count + site);
    liquid->filled += particles_values(particles, liquid->volume_array)[n] = (Real)(share / liquid->sites.count);
  }
}

static PetscErrorCode fill_cells(const Filler *filler)
{
  const Liquid *liquid = filler->liquid;
  const Range own = block_range(&liquid->grid->block, ON_CELLS);
  PetscFunctionBeginUser;
  FOR_EACH_CELL (own, i, j, k) {
    PetscCall(find_shares(filler, (int[]){i, j, k}));
    bool is_deep;
    PetscCall(find_if_deep(filler, (int[]){i, j, k}, &is_deep));
    seed_cell(filler, (int[]){i, j, k}, is_deep);
    DeckCheck(liquid->particles->count < most_particles, deck_find(liquid->section, "flip.per_cell"),
              "a rank would hold over 1e9 particles; use more ranks");
  }
  PetscFunctionReturn(0);
}

PetscErrorCode liquid_fill(Liquid *liquid)
{
  const size_t points = (size_t)liquid->sites.count + SAMPLES;
  double *room = NEW(double, 5 * points);
  const Filler filler = {liquid, {room, room + points, room + 2 * points}, room + 3 * points, room + 4 * points};
  PetscFunctionBeginUser;
  const PetscErrorCode code = fill_cells(&filler);
  free(room);
  PetscCall(error_agree(liquid->world->comm, code));
  particles_sort(liquid->particles, UINT32_MAX, 0);
  PetscFunctionReturn(grid_reduce(liquid->grid, MPI_SUM, 1, &liquid->filled));
}
