/* With r the largest sum of |u_i| / h_i and a that of |g_i| / h_i, a step has the CFL number (r + 2 a dt) dt. The 2
 * keeps the shortest surface waves stable at a CFL number of 1. Surface tension has its own limit, which is longer than
 * the usual one, since the curvature is smoothed. */
#include "grid/advect.h"
#include "liquid/parts.h"
#include "liquid/taps.h"

static PetscErrorCode find_rate(const Liquid *liquid, double *rate)
{
  const Grid *grid = liquid->grid;
  const Block *block = &grid->block;
  const Range own = block_range(block, ON_CELLS);
  Real *restrict sums = NEW(Real, own.hi[0]), peak = (Real)*rate;
  FOR_EACH_ROW (own, j, k) {
    for (int axis = 0; axis < block->dimensions; axis++) {
      const Real *lower = liquid->velocity[axis] + block_index(block, 0, j, k), *upper = lower + block->stride[axis];
      const Real per_length = (Real)(1 / grid->domain.spacing.at[axis]);
      for (int i = 0; i < own.hi[0]; i++)
        sums[i] = (axis ? sums[i] : 0) + per_length * (Real)greater(fabs(lower[i]), fabs(upper[i]));
    }
    const uint32_t *tally = liquid->particles->tally + block_index(block, 0, j, k);
#pragma omp simd reduction(max : peak)
    for (int i = 0; i < own.hi[0]; i++) peak = greater(peak, tally[i] ? sums[i] : 0);
  }
  free(sums);
  *rate = peak;
  return grid_reduce(grid, MPI_MAX, 1, rate);
}

PetscErrorCode liquid_limit_step(const Liquid *liquid, double cfl, double solid_rate, double *dt)
{
  double rate = solid_rate, gain = 0;
  PetscFunctionBeginUser;
  if (liquid->taps) PetscCall(taps_raise_rate(liquid->taps, liquid->time, &rate));
  PetscCall(find_rate(liquid, &rate));
  if (liquid->surface_tension > 0)
    *dt = lesser(
        *dt,
        cfl * sqrt(liquid->density * pow(domain_finest_spacing(&liquid->grid->domain), 3) / liquid->surface_tension) /
            2);
  for (int axis = 0; axis < liquid->world->dimensions; axis++)
    gain += 2 * fabs(liquid->world->gravity.at[axis]) / liquid->grid->domain.spacing.at[axis];
  if ((rate + gain * *dt) * *dt > cfl) *dt = 2 * cfl / (rate + sqrt(rate * rate + 4 * gain * cfl));
  PetscFunctionReturn(0);
}

PetscErrorCode liquid_count_parts(const Liquid *liquid, const Step *step, int *parts)
{
  double longest = step->dt;
  PetscFunctionBeginUser;
  PetscCall(liquid_limit_step(liquid, 1, 0, &longest));
  const double needed = ceil(step->dt / longest - 1e-6);
  RunCheck(needed <= MOST_SPLITS,
           "the liquid needs steps of %.3g s, and can follow %d of those in one; take shorter steps, with time.dt or "
           "time.cfl",
           longest, MOST_SPLITS);
  *parts = PetscMax(*parts, (int)needed);
  PetscFunctionReturn(0);
}
