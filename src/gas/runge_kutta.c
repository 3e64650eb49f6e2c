/* Wray's low-storage third-order Runge-Kutta step (in Spalart, Moser and Rogers, J. Comput. Phys. 96, 1991), with a
 * projection at each stage. Stage k adds dt (now_k F_k + before_k F_k-1), and so spans (now_k + before_k) dt.
 *
 * Implicit viscosity weights each stage's end by `implicit`. Weights of one half (Crank-Nicolson) would leave the
 * stiffest modes ringing. Backward Euler on the short middle stage damps them fully, and the other two make up for it,
 * so that sum span^2 (implicit - 1/2) = 0 and the step stays second order.
 *
 * The scalars' stage values are not limited. Their fluxes are summed over the step, and applied once, within bounds. */
#include <string.h>

#include "gas/steps.h"
#include "gas/viscosity.h"
#include "grid/advect.h"
#include "grid/bounded.h"
#include "grid/laplacian.h"

enum { STAGES = 3 };

static const struct {
  double start, now, before, implicit;
  double total; /* F_k's weight in the whole step */
  /* The weight of the stage's pressure in that at the step's end. It extrapolates both what the stages take from their
   * F, which stands at 0, 5/3 and 5/6 of the step, and what they take from their own middles, at 4/15, 3/5 and 5/6. */
  double pressure;
} tableau[STAGES] = {{0, 8.0 / 15, 0, 85.0 / 178, 0.25, -4.0 / 15},
                     {8.0 / 15, 5.0 / 12, -17.0 / 60, 1, 0, -1.0 / 15},
                     {2.0 / 3, 0.75, -5.0 / 12, 85.0 / 178, 0.75, 4.0 / 3}};

/* The sum of |u_i| dt / h_i above which a step is split. WENO with this step is stable to 1.43, central to 1.73. */
static const double largest_cfl = 1.25;

/* What a field needs during the step. */
typedef struct {
  Real *earlier; /* dt F at the stage before */
  Real *flux[3]; /* for a scalar: its summed fluxes */
  int spare;     /* which held field takes turns with it: a velocity's next values, or a scalar as it was */
} Work;

typedef struct {
  Gas *gas;
  double time, dt;
  bool implicit, has_scalars;
  Real *flow[3], *mean_flow[3];
  Real *change; /* a row of dt F */
  Work velocity[3], *scalars;
  int held; /* how many fields those take */
} Stepper;

static Work new_work(Gas *gas, int *next)
{
  const Work work = {.spare = *next, .earlier = gas_held(gas, *next + 1)};
  *next += 2;
  return work;
}

static void hand_out_fields(Stepper *stepper)
{
  Gas *gas = stepper->gas;
  int next = 0;
  for (size_t n = 0; n < gas->scalars.count; n++) {
    if (!gas->scalars.items[n].varies) continue;
    stepper->has_scalars = true;
    stepper->scalars[n] = new_work(gas, &next);
    for (int axis = 0; axis < gas->world->dimensions; axis++) stepper->scalars[n].flux[axis] = gas_held(gas, next++);
  }
  for (int axis = 0; axis < gas->world->dimensions; axis++) {
    stepper->velocity[axis] = new_work(gas, &next);
    if (stepper->has_scalars) stepper->mean_flow[axis] = gas_held(gas, next++);
  }
  stepper->held = next;
}

static PetscErrorCode find_flow(Stepper *stepper)
{
  Gas *gas = stepper->gas;
  const bool wide = gas->scheme->velocity->wide, has_solids = gas->solids->any;
  PetscFunctionBeginUser;
  /* Otherwise the layer that the last projection left is enough. */
  if (wide || has_solids) PetscCall(boundary_fill_velocity(gas, gas->velocity, wide ? GHOST_WIDTH : 2));
  for (int axis = 0; axis < gas->world->dimensions; axis++) {
    if (!has_solids) {
      stepper->flow[axis] = gas->velocity[axis];
      continue;
    }
    const float *restrict open = gas->solids->open[axis];
    const Real *restrict u = gas->velocity[axis];
    Real *restrict flow = stepper->flow[axis] = gas_held(gas, stepper->held + axis);
    for (size_t at = 0, size = gas->grid->block.size; at < size; at++) flow[at] = open[at] * u[at];
    PetscCall(ghosts_fill(gas->grid, flow, (Location)axis, &(Ghosts){0}, 2));
  }
  PetscFunctionReturn(0);
}

/* next = field + the stage's increment, along a row. `field` may be NULL for zeros, and `change` is kept if wanted. */
static void advance_row(int stage, int count, const Real *restrict field, const Real *restrict change, bool keep,
                        Real *restrict earlier, Real *restrict next)
{
  const Real now = (Real)tableau[stage].now, before = (Real)tableau[stage].before;
  for (int i = 0; i < count; i++)
    next[i] = (field ? field[i] : 0) + (now * change[i] + (stage ? before * earlier[i] : 0));
  if (keep) memcpy(earlier, change, (size_t)count * sizeof(Real));
}

/* Adds the stage's share of flow * (sides - base) to the step's flux. */
static void sum_flux(int stage, int count, const Real *restrict flow, const Real *restrict sides, Real base,
                     Real *restrict flux)
{
  const Real weight = (Real)tableau[stage].total;
  for (int i = 0; i < count; i++) flux[i] = (stage ? flux[i] : 0) + weight * flow[i] * (sides[i] - base);
}

/* Through the row's lower sides, and the upper ones that no later row has. */
static void sum_row_fluxes(const TransportSweep *sweep, int stage, int j, int k, Real base, Real *const *fluxes)
{
  const Block *block = &sweep->transport.solids->grid->block;
  for (int axis = 0; axis < block->dimensions; axis++) {
    const Real *flow = sweep->transport.flow[axis] + sweep->first;
    const ptrdiff_t up = block->stride[axis];
    Real *flux = fluxes[axis] + sweep->first;
    sum_flux(stage, block->n[0] + (axis == 0), flow, sweep->lower[axis], base, flux);
    if (axis > 0 && (axis == 1 ? j : k) == block->n[axis] - 1)
      sum_flux(stage, block->n[0], flow + up, sweep->upper[axis], base, flux + up);
  }
}

static PetscErrorCode advance_scalar(const Stepper *stepper, int stage, Scalar *scalar, const Work *work)
{
  Gas *gas = stepper->gas;
  const Ghosts upstream = boundary_for_scalar(gas, scalar, FOR_TRACES),
               smooth = boundary_for_scalar(gas, scalar, FOR_STENCILS);
  /* The first stage leaves the scalar's old values in its spare, and the last takes them back. */
  Real **next = stage == 1 ? &gas->scratch[0] : &gas->held.items[work->spare];
  PetscFunctionBeginUser;
  PetscCall(ghosts_fill(gas->grid, scalar->field, ON_CELLS, &smooth, GHOST_WIDTH));
  TransportSweep sweep = transport_begin(
      &(Transport){gas->solids, stepper->flow, *gas->scheme->scalars, ON_CELLS, scalar->field, &upstream, 0});
  sweep.results[0] = *next;
  sweep.results[1] = work->earlier;
  FOR_EACH_ROW (sweep.range, j, k) {
    transport_take_row(&sweep, j, k);
    if (tableau[stage].total > 0) sum_row_fluxes(&sweep, stage, j, k, (Real)scalar->ambient, work->flux);
    if (stage == STAGES - 1) continue;
    transport_find_change(&sweep, stepper->dt, stepper->change);
    advance_row(stage, sweep.range.hi[0], scalar->field + sweep.first, stepper->change, stage == 0,
                work->earlier + sweep.first, *next + sweep.first);
  }
  transport_end(&sweep);
  SWAP(Real *, scalar->field, *next);
  PetscFunctionReturn(0);
}

static void advance_velocity_row(const Stepper *stepper, int stage, const TransportSweep *sweep, bool is_forced,
                                 Real *next)
{
  const Transport *transport = &sweep->transport;
  const int count = sweep->range.hi[0];
  Real *restrict change = stepper->change;
  transport_find_change(sweep, stepper->dt, change);
  if (transport->viscosity > 0 && !stepper->implicit)
    laplacian_add_row(stepper->gas->grid, sweep->first, count, NULL, transport->field,
                      transport->viscosity * stepper->dt, change, change);
  for (int i = 0; i < count && is_forced; i++) change[i] += next[sweep->first + i];
  advance_row(stage, count, stepper->implicit ? NULL : transport->field + sweep->first, change, stage < STAGES - 1,
              stepper->velocity[transport->location].earlier + sweep->first, next + sweep->first);
}

/* `next` holds what the forces add, if there are any. It gets the new velocity, or its increment if viscosity is
 * implicit. The components go through each plane together, while it is in cache. */
static void advance_velocity(const Stepper *stepper, int stage, bool is_forced, Real *const *next)
{
  const Gas *gas = stepper->gas;
  const int dimensions = gas->world->dimensions == 2 ? 2 : 3;
  Ghosts upstream[3];
  TransportSweep sweeps[3];
  for (int axis = 0; axis < dimensions; axis++) {
    upstream[axis] = boundary_for_velocity(gas, axis, FOR_TRACES);
    sweeps[axis] = transport_begin(&(Transport){gas->solids, stepper->flow, *gas->scheme->velocity, (Location)axis,
                                                gas->velocity[axis], &upstream[axis],
                                                deck_number(gas->section, "kinematic_viscosity")});
    sweeps[axis].results[0] = next[axis];
    sweeps[axis].results[1] = stepper->velocity[axis].earlier;
  }
  for (int k = 0; k < sweeps[dimensions - 1].range.hi[2]; k++) {
    for (int j = 0; j < sweeps[1].range.hi[1]; j++) {
      for (int axis = 0; axis < dimensions; axis++) {
        if (j >= sweeps[axis].range.hi[1] || k >= sweeps[axis].range.hi[2]) continue;
        transport_take_row(&sweeps[axis], j, k);
        advance_velocity_row(stepper, stage, &sweeps[axis], is_forced, next[axis]);
      }
    }
  }
  for (int axis = 0; axis < dimensions; axis++) transport_end(&sweeps[axis]);
}

/* The first stage's pressure is that at the step's start, and the third's lies midway between the first two. */
static PetscErrorCode project_stage(Gas *gas, int stage, double span)
{
  Real *restrict pressure = gas->pressure, *restrict last = gas->last_stage_pressure;
  PetscFunctionBeginUser;
  for (size_t at = 0, size = stage == 2 ? gas->grid->block.size : 0; at < size; at++) {
    const Real first = pressure[at], second = last[at];
    pressure[at] = (Real)tableau[0].pressure * first + (Real)tableau[1].pressure * second;
    last[at] = (first + second) / 2;
  }
  PetscCall(gas_project_with(gas, span, stage == 0 ? pressure : last));
  if (stage == 0) field_copy(gas->grid, last, pressure);
  if (stage == 2) field_combine(gas->grid, pressure, 1, tableau[2].pressure, last);
  PetscFunctionReturn(0);
}

static PetscErrorCode take_stage(Stepper *stepper, int stage)
{
  Gas *gas = stepper->gas;
  const int dimensions = gas->world->dimensions == 2 ? 2 : 3;
  const double start = stepper->time + tableau[stage].start * stepper->dt;
  const double span = (tableau[stage].now + tableau[stage].before) * stepper->dt;
  const bool is_forced = gas->forces.count || gas->brakes.count || domain_is_vented(&gas->grid->domain);
  Real *next[3] = {0};
  PetscFunctionBeginUser;
  for (int axis = 0; axis < dimensions; axis++) {
    next[axis] = gas_held(gas, stepper->velocity[axis].spare);
    if (is_forced) field_zero(gas->grid, next[axis]);
  }
  if (is_forced) PetscCall(gas_apply_forces(gas, start, stepper->dt, next));
  PetscCall(find_flow(stepper));
  advance_velocity(stepper, stage, is_forced, next);
  for (size_t n = 0; n < gas->scalars.count; n++)
    if (gas->scalars.items[n].varies)
      PetscCall(advance_scalar(stepper, stage, &gas->scalars.items[n], &stepper->scalars[n]));
  for (int axis = 0; axis < dimensions; axis++) {
    if (stepper->has_scalars && tableau[stage].total > 0)
      field_combine(gas->grid, stepper->mean_flow[axis], stage > 0, tableau[stage].total, stepper->flow[axis]);
    if (!stepper->implicit) SWAP(Real *, gas->velocity[axis], gas->held.items[stepper->velocity[axis].spare]);
  }
  if (stepper->implicit)
    PetscCall(viscosity_solve(gas->viscosity, &(ViscousStage){next, gas->last_stage_pressure, tableau[stage].implicit},
                              &(Step){.start = start, .end = start + span, .dt = span}));
  else
    PetscCall(boundary_update(gas, start + span));
  PetscFunctionReturn(project_stage(gas, stage, span));
}

/* The bounds only widen. A smooth peak's largest sample dips as it passes between cells, and bounds that followed it
 * down would shave the peak a little at every pass. */
static PetscErrorCode finish_scalar(const Stepper *stepper, Scalar *scalar, const Work *work)
{
  const Gas *gas = stepper->gas;
  const Ghosts upstream = boundary_for_scalar(gas, scalar, FOR_TRACES);
  BoundedStep step = {gas->solids,
                      stepper->mean_flow,
                      work->flux,
                      scalar->ambient,
                      0,
                      0,
                      stepper->dt,
                      &upstream,
                      {gas->scratch[0], gas->scratch[1]},
                      gas->solids->moving || gas->expansion};
  PetscFunctionBeginUser;
  PetscCall(gas_scalar_range(gas, scalar, &step.least, &step.most));
  step.least = scalar->least = lesser(step.least, scalar->least);
  step.most = scalar->most = greater(step.most, scalar->most);
  PetscFunctionReturn(bounded_step(&step, scalar->field));
}

static PetscErrorCode take_part(Stepper *stepper)
{
  const Gas *gas = stepper->gas;
  PetscFunctionBeginUser;
  for (int stage = 0; stage < STAGES; stage++) PetscCall(take_stage(stepper, stage));
  for (size_t n = 0; n < gas->scalars.count; n++)
    if (gas->scalars.items[n].varies) PetscCall(finish_scalar(stepper, &gas->scalars.items[n], &stepper->scalars[n]));
  PetscFunctionReturn(0);
}

/* The gas may speed up, so what is left of the step is divided anew after each part. */
static PetscErrorCode take_parts(Stepper *stepper, const Step *step)
{
  Gas *gas = stepper->gas;
  double driven_rate, left = step->dt;
  PetscFunctionBeginUser;
  PetscCall(gas_driven_rate(gas, step, &driven_rate));
  driven_rate = lesser(driven_rate, MOST_SPLITS / step->dt);
  for (int parts = 1, splits; parts > 0; parts--) {
    double rate = greater(gas_flow_rate(gas), driven_rate);
    PetscCall(grid_reduce(gas->grid, MPI_MAX, 1, &rate));
    if (!(rate * step->dt < MOST_SPLITS)) /* this fails if there are too many */
      PetscCall(advect_count_splits(gas->grid, gas->velocity, step->dt, &splits));
    parts = (int)greater(ceil(rate * left / largest_cfl), parts);
    stepper->time = step->start + (step->dt - left);
    stepper->dt = left / parts;
    /* Brakes use up most of the damping that an explicit step can bear. */
    stepper->implicit = gas->viscosity && viscosity_is_stiff(gas->viscosity, (gas->brakes.count ? 8 : 1) * stepper->dt);
    PetscCall(take_part(stepper));
    left -= stepper->dt;
  }
  PetscFunctionReturn(0);
}

PetscErrorCode runge_kutta_step(Gas *gas, const Step *step)
{
  Stepper stepper = {.gas = gas,
                     .change = memory_new_aligned((size_t)gas->grid->block.n[0], sizeof(Real)),
                     .scalars = NEW(Work, gas->scalars.count)};
  hand_out_fields(&stepper);
  const PetscErrorCode code = take_parts(&stepper, step);
  free(stepper.change);
  free(stepper.scalars);
  return code;
}
