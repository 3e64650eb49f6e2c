/* On a slope, the open part of a cell's kernel is its upper part, so still liquid would seem to dip there and flow
 * uphill. Here the cell's liquid is poured into that open part from the bottom, and the cell gets the fullness that the
 * same level would give without the solid. A lake at rest then has one depth along its whole row. */
#include "liquid/parts.h"

/* The kernel spans two cells' layers of sites. */
enum { MOST_LAYERS = 2 * MOST_SOUNDINGS + 1 };

/* The sum of the kernel's weights in each layer along the vertical, from the bottom up. */
typedef struct {
  double open[MOST_LAYERS], whole[MOST_LAYERS];
} Profile;

int liquid_vertical_side(const Liquid *liquid)
{
  const Vec3 g = liquid->world->gravity;
  for (int axis = 0; axis < liquid->world->dimensions; axis++)
    if (fabs(g.at[axis]) > 0.99 * vec_length(g)) return 2 * axis + (g.at[axis] < 0);
  return -1;
}

PetscErrorCode liquid_sound_solids(Liquid *liquid)
{
  const Solids *solids = liquid->solids;
  const Block *block = &liquid->grid->block;
  const Range own = block_range(block, ON_CELLS);
  const int count = liquid->soundings.count;
  Vec3 place;
  if (!liquid->closed_sites) liquid->closed_sites = NEW(uint8_t, block->size * count);
  FOR_EACH_CELL (own, i, j, k) {
    const ptrdiff_t cell = block_index(block, i, j, k);
    for (int site = 0; solids->fraction[cell] > 0 && site < count; site++)
      liquid->closed_sites[cell * count + site] =
          (uint8_t)(255.5 - 255 * site_open_share(solids, cell, &liquid->soundings, site, &place));
  }
  return halo_exchange(block, liquid->closed_sites, (size_t)count, 1);
}

/* Adds what a cell gets from the sites of the one that lies `step` from it. */
static void add_neighbour(const Liquid *liquid, ptrdiff_t cell, const int step[3], Range steps, int top,
                          Profile *profile)
{
  const Sites *sites = &liquid->soundings;
  const ptrdiff_t *stride = liquid->grid->block.stride;
  const ptrdiff_t other = cell + step[0] + step[1] * stride[1] + step[2] * stride[2];
  const bool is_seen = liquid->solids->sight[cell] & sight_bit(step[0], step[1], step[2]);
  const double cut = liquid->solids->fraction[other] > 0 ? 1.0 / 255 : 0;
  const int up = side_axis(top);
  for (int site = 0; site < sites->count; site++) {
    const Vec3 place = site_place(sites, site);
    double weight = 1;
    for (int axis = 0; axis < 3; axis++) { /* beyond the domain's ends lie mirror images */
      const double at = place.at[axis];
      weight *= step[axis] ? tent(at, -step[axis])
                           : tent(at, 0) + !steps.lo[axis] * tent(at, -1) + (steps.hi[axis] == 1) * tent(at, 1);
    }
    if (weight == 0) continue;
    const double height = (side_is_upper(top) ? 1 : -1) * (place.at[up] + step[up] - 0.5);
    const int layer = (int)((1 + height) * sites->along[up] + 0.25);
    profile->whole[layer] += weight;
    profile->open[layer] += is_seen ? weight * (1 - cut * liquid->closed_sites[other * sites->count + site]) : 0;
  }
}

double liquid_level_fullness(const Liquid *liquid, const int index[3], int top, double fullness)
{
  const Block *block = &liquid->grid->block;
  Profile profile = {0};
  Range steps = {{-1, -1, -1}, {2, 2, 2}};
  double open = 0, whole = 0, below = 0;
  for (int axis = 0; axis < 3; axis++) {
    if (axis >= block->dimensions || (index[axis] == 0 && block_ends_at(block, 2 * axis))) steps.lo[axis] = 0;
    if (axis >= block->dimensions || (index[axis] == block->n[axis] - 1 && block_ends_at(block, 2 * axis + 1)))
      steps.hi[axis] = 1;
  }
  FOR_EACH_CELL (steps, i, j, k)
    add_neighbour(liquid, block_index(block, index[0], index[1], index[2]), (int[]){i, j, k}, steps, top, &profile);
  const int layers = 2 * liquid->soundings.along[side_axis(top)] + 1;
  for (int layer = 0; layer < layers; layer++) open += profile.open[layer], whole += profile.whole[layer];
  double left = fullness * open;
  for (int layer = 0; layer < layers && left > 1e-9; layer++) {
    below += profile.whole[layer] * (left < profile.open[layer] ? left / profile.open[layer] : 1);
    left -= profile.open[layer];
  }
  return below / whole;
}
