/* Each particle keeps the largest vorticity that it has met, and forgets it slowly. A surface shows where the liquid
 * has been stirred by that (Budsberg, Losure, Museth and Baer, DigiPro 2013). */
#include "liquid/parts.h"

/* The mean over the cell's edges along an axis. One with a face outside the liquid would see false shear. */
static double curl_in_cell(const Liquid *liquid, int axis, ptrdiff_t cell)
{
  const int a = (axis + 1) % 3, b = (axis + 2) % 3;
  const ptrdiff_t sa = liquid->grid->block.stride[a], sb = liquid->grid->block.stride[b];
  const Vec3 h = liquid->grid->domain.spacing;
  const Real *ua = liquid->velocity[a], *ub = liquid->velocity[b];
  double along_a = 0, along_b = 0;
  int count = 0;
  for (int corner = 0; corner < 4; corner++) {
    const ptrdiff_t at = cell + corner % 2 * sa + corner / 2 * sb;
    if (!(liquid->marks[a][at] & liquid->marks[a][at - sb] & liquid->marks[b][at] & liquid->marks[b][at - sa] &
          MARK_WET))
      continue;
    along_a += ub[at] - ub[at - sa];
    along_b += ua[at] - ua[at - sb];
    count++;
  }
  return count ? (along_a / h.at[a] - along_b / h.at[b]) / count : 0;
}

PetscErrorCode liquid_remember_vorticity(void *self, const Step *step)
{
  const Liquid *liquid = self;
  const Particles *particles = liquid->particles;
  const Block *block = &liquid->grid->block;
  const Range own = block_range(block, ON_CELLS);
  const Real kept = (Real)exp(-step->dt / liquid->vorticity_memory);
  Real *remembered = particles_values(particles, liquid->vorticity_array);
  FOR_EACH_CELL (own, i, j, k) {
    const ptrdiff_t cell = block_index(block, i, j, k);
    Vec3 curl = vec(0, 0, 0);
    if (!particles->tally[cell]) continue;
    for (int axis = block->dimensions == 2 ? 2 : 0; axis < 3; axis++) curl.at[axis] = curl_in_cell(liquid, axis, cell);
    const Real size = (Real)vec_length(curl);
    for (uint32_t n = particles->first[cell]; n < particles->first[cell + 1]; n++)
      remembered[n] = greater(kept * remembered[n], size);
  }
  return 0;
}
