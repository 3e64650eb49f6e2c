/* The adaptive step: (rate + acceleration dt) dt <= cfl, where rate is the largest sum of |u_i| / h_i and acceleration
 * the same for du_i/dt (Foster and Fedkiw, SIGGRAPH 2001). Sources, forces and faces are asked what they will do during
 * the step, not what they do now, so a start from rest is safe. */
#include <string.h>

#include "core/lanes.h"
#include "gas/extent.h"
#include "gas/steps.h"
#include "grid/advect.h"

double gas_flow_rate(const Gas *gas)
{
  const Block *block = &gas->grid->block;
  const Range own = block_range(block, ON_CELLS);
  const int n = block->n[0];
  const Vec3 h = gas->grid->domain.spacing;
  const Real per_length[3] = {1 / h.x, 1 / h.y, 1 / h.z};
  Reals peak = reals(0);
  FOR_EACH_ROW (own, j, k) {
    for (int i = 0; i < n; i += REAL_LANES) {
      Reals rate = reals(0);
      for (int axis = 0; axis < 3 && axis < block->dimensions; axis++) {
        const Real *u = gas->velocity[axis] + block_index(block, i, j, k);
        const Reals lower = reals_load(u), upper = reals_load(u + block->stride[axis]);
        rate += per_length[axis] * reals_greater(reals_size(lower), reals_size(upper));
      }
      peak = reals_greater(peak, reals_keep_first(rate, n - i));
    }
  }
  return reals_most(peak);
}

PetscErrorCode gas_scalar_range(const Gas *gas, const Scalar *scalar, double *least, double *most)
{
  const Block *block = &gas->grid->block;
  const Range own = block_range(block, ON_CELLS);
  const Ghosts ghosts = boundary_for_scalar(gas, scalar, FOR_TRACES);
  Reals lows = reals(INFINITY), highs = -lows;
  PetscFunctionBeginUser;
  *least = *most = scalar->ambient;
  if (!scalar->varies) PetscFunctionReturn(0);
  FOR_EACH_ROW (own, j, k) {
    const Real *q = scalar->field + block_index(block, 0, j, k),
               *solid = gas->solids->fraction + block_index(block, 0, j, k);
    const bool cut = solids_cut_row(gas->solids, j, k);
    for (int i = 0; i < own.hi[0]; i += REAL_LANES) {
      const RealMask counts = reals_first(own.hi[0] - i) & ((cut ? reals_load(solid + i) : reals(0)) < 1);
      lows = reals_lesser(lows, reals_select(counts, reals_load(q + i), reals(INFINITY)));
      highs = reals_greater(highs, reals_select(counts, reals_load(q + i), reals(-INFINITY)));
    }
  }
  double low = reals_least(lows), high = reals_most(highs);
  for (int side = 0; side < 6; side++) {
    if (!domain_passes_gas(&gas->grid->domain, side) && !boundary_holds_scalar(gas, scalar, side)) continue;
    const Range edge = block_boundary_layer(block, ON_CELLS, side, 0);
    FOR_EACH_CELL (edge, i, j, k) {
      low = lesser(low, ghost_value(block, &ghosts, side, i, j, k));
      high = greater(high, ghost_value(block, &ghosts, side, i, j, k));
    }
  }
  double extremes[2] = {-low, high};
  PetscCall(grid_reduce(gas->grid, MPI_MAX, 2, extremes));
  if (-extremes[0] <= extremes[1]) {
    *least = -extremes[0];
    *most = extremes[1];
  }
  PetscFunctionReturn(0);
}

static PetscErrorCode foresee_faces(const Gas *gas, Outlook *outlook)
{
  double face_rate;
  PetscFunctionBeginUser;
  for (int n = 0; n < (boundary_changes(gas) ? OUTLOOK_TIMES : 1); n++) {
    PetscCall(boundary_rate(gas, outlook_time(outlook, n), &face_rate));
    outlook->rate = greater(outlook->rate, face_rate);
  }
  PetscFunctionReturn(0);
}

static PetscErrorCode ask_forecasters(const Gas *gas, Outlook *outlook)
{
  PetscFunctionBeginUser;
  for (size_t n = 0; n < gas->forecasters.count; n++)
    PetscCall(gas->forecasters.items[n].foresee(gas->forecasters.items[n].self, outlook));
  PetscFunctionReturn(0);
}

static PetscErrorCode find_ranges(const Gas *gas, Outlook *outlook)
{
  PetscFunctionBeginUser;
  for (size_t n = 0; n < gas->scalars.count; n++)
    PetscCall(gas_scalar_range(gas, &gas->scalars.items[n], &outlook->least[n], &outlook->most[n]));
  PetscFunctionReturn(0);
}

static PetscErrorCode look_ahead(const Gas *gas, const Outlook *now, Outlook *outlook)
{
  PetscFunctionBeginUser;
  outlook->rate = now->rate;
  outlook->acceleration = outlook->sudden_rate = outlook->braking = outlook->growth = 0;
  memcpy(outlook->least, now->least, gas->scalars.count * sizeof(double));
  memcpy(outlook->most, now->most, gas->scalars.count * sizeof(double));
  PetscCall(foresee_faces(gas, outlook));
  PetscCall(ask_forecasters(gas, outlook));
  outlook->rate = greater(outlook->rate, outlook->growth / gas_largest_growth);
  PetscFunctionReturn(0);
}

PetscErrorCode gas_count_parts(Gas *gas, const Step *step, int *parts)
{
  double *ranges = NEW(double, 2 * gas->scalars.count);
  Outlook outlook = {step->start, step->dt, ranges, ranges + gas->scalars.count, .rate = 0};
  PetscErrorCode code = find_ranges(gas, &outlook);
  if (!code) code = ask_forecasters(gas, &outlook);
  free(ranges);
  PetscCall(code);
  const double needed = ceil(outlook.growth * step->dt / gas_largest_growth - 1e-3);
  RunCheck(needed <= MOST_SPLITS,
           "the fire needs %.3g parts of one step, and may take %d; take shorter steps, or leave out time.dt", needed,
           MOST_SPLITS);
  *parts = PetscMax(*parts, (int)needed);
  return 0;
}

PetscErrorCode gas_driven_rate(Gas *gas, const Step *step, double *rate)
{
  double *ranges = NEW(double, 2 * gas->scalars.count);
  Outlook outlook = {step->start, step->dt, ranges, ranges + gas->scalars.count, .rate = 0};
  PetscErrorCode code = gas->forces.count ? find_ranges(gas, &outlook) : 0;
  if (!code && (gas->forces.count || gas->brakes.count || gas->expansion)) code = ask_forecasters(gas, &outlook);
  outlook.rate = greater(sqrt(outlook.acceleration), outlook.sudden_rate); /* the forecasters' rates are for accuracy */
  outlook.rate =
      greater(outlook.rate, lesser(outlook.braking, 0.999 * MOST_BRAKING_PARTS * HARDEST_BRAKING / step->dt));
  if (!code && boundary_changes(gas)) code = foresee_faces(gas, &outlook);
  *rate = outlook.rate;
  free(ranges);
  return code;
}

/* Implicit diffusion is stable at any step, but not accurate. It counts as the speed at which it crosses the domain, so
 * that a gas at rest still takes steps, and they shrink with the cells. */
static double spreading_rate(const Gas *gas)
{
  const Domain *domain = &gas->grid->domain;
  double fastest = deck_number(gas->section, "kinematic_viscosity"), size = 0;
  for (size_t n = 0; n < gas->scalars.count; n++)
    if (gas->scalars.items[n].varies) fastest = greater(fastest, gas->scalars.items[n].diffusivity);
  for (int axis = 0; axis < domain->dimensions; axis++)
    size = greater(size, domain->whole.upper.at[axis] - domain->whole.lower.at[axis]);
  return PI * fastest / size / domain_finest_spacing(domain);
}

static PetscErrorCode search(Gas *gas, Outlook *now, double cfl, Outlook *outlook)
{
  PetscFunctionBeginUser;
  now->rate = greater(now->rate, spreading_rate(gas));
  PetscCall(grid_reduce(gas->grid, MPI_MAX, 1, &now->rate));
  PetscCall(find_ranges(gas, now));
  if (now->rate * outlook->dt > cfl) outlook->dt = cfl / now->rate;
  while (true) {
    PetscCall(look_ahead(gas, now, outlook));
    const double rate = outlook->rate, allowed = 2 * cfl / (rate + sqrt(rate * rate + 4 * outlook->acceleration * cfl));
    if (!(allowed < outlook->dt / 4)) {
      outlook->dt = lesser(allowed, outlook->dt);
      PetscFunctionReturn(0);
    }
    outlook->dt /= 2; /* what was foreseen for a far longer step may lie beyond the shorter one */
  }
}

PetscErrorCode gas_step_limit(Gas *gas, double time, double cfl, double solid_rate, double longest, double *dt)
{
  const size_t scalars = gas->scalars.count;
  double *ranges = NEW(double, 4 * scalars);
  Outlook now = {time, 0, ranges, ranges + scalars, .rate = greater(gas_flow_rate(gas), solid_rate)};
  Outlook outlook = {time, longest, ranges + 2 * scalars, ranges + 3 * scalars, .rate = 0};
  const PetscErrorCode code = search(gas, &now, cfl, &outlook);
  *dt = outlook.dt;
  free(ranges);
  return code;
}
