/* Wray's low-storage third-order Runge-Kutta step (in Spalart, Moser and Rogers, J. Comput. Phys. 96, 1991), with a
 * projection at each stage. Stage k adds dt (now_k F_k + before_k F_k-1), and so spans (now_k + before_k) dt.
 *
 * Implicit viscosity weights each stage's end by `implicit`. Weights of one half (Crank-Nicolson) would leave the
 * stiffest modes ringing. Backward Euler on the short middle stage damps them fully, and the other two make up for it,
 * so that sum span^2 (implicit - 1/2) = 0 and the step stays second order.
 *
 * The scalars' stage values are not limited. Their fluxes are summed over the step, and applied once, within bounds. */
#include "gas/steps.h"
#include "gas/viscosity.h"
#include "grid/advect.h"
#include "grid/bounded.h"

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
  Real *change, *earlier; /* dt F at this stage, and at the one before */
  Real *start, *flux[3];  /* for a scalar: as it was, and its summed fluxes */
} Work;

typedef struct {
  Gas *gas;
  double time, dt;
  bool implicit, has_scalars;
  Real *flow[3], *mean_flow[3], *pressure_sum;
  Work velocity[3], *scalars;
} Stepper;

static void hand_out_fields(Stepper *stepper)
{
  Gas *gas = stepper->gas;
  int next = 0;
  stepper->pressure_sum = gas_held(gas, next++);
  for (int axis = 0; axis < gas->world->dimensions; axis++) {
    stepper->velocity[axis].change = gas_held(gas, next++);
    stepper->velocity[axis].earlier = gas_held(gas, next++);
    stepper->mean_flow[axis] = gas_held(gas, next++);
    stepper->flow[axis] = gas->solids->any ? gas_held(gas, next++) : gas->velocity[axis];
  }
  for (size_t n = 0; n < gas->scalars.count; n++) {
    Work *work = &stepper->scalars[n];
    if (!gas->scalars.items[n].varies) continue;
    stepper->has_scalars = true;
    work->change = gas_held(gas, next++);
    work->earlier = gas_held(gas, next++);
    work->start = gas_held(gas, next++);
    for (int axis = 0; axis < gas->world->dimensions; axis++) work->flux[axis] = gas_held(gas, next++);
  }
}

static PetscErrorCode find_flow(const Stepper *stepper)
{
  const Gas *gas = stepper->gas;
  PetscFunctionBeginUser;
  PetscCall(boundary_fill_velocity(gas, gas->velocity, gas->scheme->velocity->wide ? GHOST_WIDTH : 2));
  for (int axis = 0; axis < 3 && stepper->flow[axis] && gas->solids->any; axis++) {
    const float *restrict open = gas->solids->open[axis];
    const Real *restrict u = gas->velocity[axis];
    Real *restrict flow = stepper->flow[axis];
    for (size_t at = 0, size = gas->grid->block.size; at < size; at++) flow[at] = open[at] * u[at];
    PetscCall(ghosts_fill(gas->grid, flow, (Location)axis, &(Ghosts){0}, 2));
  }
  PetscFunctionReturn(0);
}

/* flux = keep * flux + weight * flow * (sides - base) */
static void sum_flux(const Grid *grid, Real *restrict flux, double keep, double weight, const Real *restrict flow,
                     const Real *restrict sides, double base)
{
  for (size_t at = 0, size = grid->block.size; at < size; at++)
    flux[at] = keep * flux[at] + weight * flow[at] * (sides[at] - base);
}

static PetscErrorCode find_scalar_change(const Stepper *stepper, int stage, const Scalar *scalar, Work *work)
{
  const Gas *gas = stepper->gas;
  const Ghosts upstream = boundary_for_scalar(gas, scalar, FOR_TRACES),
               smooth = boundary_for_scalar(gas, scalar, FOR_STENCILS);
  const Transport transport = {
      gas->solids, stepper->flow, *gas->scheme->scalars, ON_CELLS, scalar->field, &upstream, 0};
  Real *sides = gas->scratch[0];
  PetscFunctionBeginUser;
  PetscCall(ghosts_fill(gas->grid, scalar->field, ON_CELLS, &smooth, GHOST_WIDTH));
  field_zero(gas->grid, work->change);
  for (int axis = 0; axis < gas->world->dimensions; axis++) {
    transport_find_sides(&transport, axis, sides);
    if (stage < STAGES - 1) transport_add_change(&transport, axis, sides, stepper->dt, work->change);
    if (tableau[stage].total > 0)
      sum_flux(gas->grid, work->flux[axis], stage > 0, tableau[stage].total, stepper->flow[axis], sides,
               scalar->ambient);
  }
  PetscFunctionReturn(0);
}

static PetscErrorCode find_velocity_change(const Stepper *stepper, double time)
{
  Gas *gas = stepper->gas;
  Real *change[3] = {0}, *sides = gas->scratch[0];
  PetscFunctionBeginUser;
  for (int component = 0; component < gas->world->dimensions; component++) {
    const Ghosts upstream = boundary_for_velocity(gas, component, FOR_TRACES);
    const Transport transport = {gas->solids,
                                 stepper->flow,
                                 *gas->scheme->velocity,
                                 (Location)component,
                                 gas->velocity[component],
                                 &upstream,
                                 deck_number(gas->section, "kinematic_viscosity")};
    change[component] = stepper->velocity[component].change;
    field_zero(gas->grid, change[component]);
    for (int axis = 0; axis < gas->world->dimensions; axis++) {
      transport_find_sides(&transport, axis, sides);
      transport_add_change(&transport, axis, sides, stepper->dt, change[component]);
    }
  }
  if (gas->viscosity && !stepper->implicit) viscosity_add_explicit(gas->viscosity, stepper->dt, change);
  PetscFunctionReturn(gas_apply_forces(gas, time, stepper->dt, change));
}

/* Leaves the stage's increment in `change`, and its dt F in `earlier`. */
static Real *combine_changes(const Grid *grid, int stage, Work *work)
{
  field_combine(grid, work->earlier, tableau[stage].before, tableau[stage].now, work->change);
  SWAP(Real *, work->change, work->earlier);
  return work->change;
}

/* The first stage's pressure is that at the step's start, and the third's lies midway between the first two. */
static PetscErrorCode project_stage(const Stepper *stepper, int stage, double span)
{
  Gas *gas = stepper->gas;
  Real *pressure = gas->last_stage_pressure;
  PetscFunctionBeginUser;
  if (stage == 0) field_copy(gas->grid, pressure, gas->pressure);
  if (stage == 2) field_combine(gas->grid, pressure, 0.5, 0.5, gas->pressure);
  PetscCall(gas_project_with(gas, span, pressure));
  field_combine(gas->grid, stepper->pressure_sum, stage > 0, tableau[stage].pressure, pressure);
  if (stage != 1) field_copy(gas->grid, gas->pressure, stage == 0 ? pressure : stepper->pressure_sum);
  PetscFunctionReturn(0);
}

static PetscErrorCode take_stage(Stepper *stepper, int stage)
{
  Gas *gas = stepper->gas;
  const double start = stepper->time + tableau[stage].start * stepper->dt;
  const double span = (tableau[stage].now + tableau[stage].before) * stepper->dt;
  Real *increment[3] = {0};
  PetscFunctionBeginUser;
  PetscCall(find_flow(stepper));
  PetscCall(find_velocity_change(stepper, start));
  for (size_t n = 0; n < gas->scalars.count; n++) {
    const Scalar *scalar = &gas->scalars.items[n];
    if (!scalar->varies) continue;
    PetscCall(find_scalar_change(stepper, stage, scalar, &stepper->scalars[n]));
    if (stage < STAGES - 1)
      field_combine(gas->grid, scalar->field, 1, 1, combine_changes(gas->grid, stage, &stepper->scalars[n]));
  }
  for (int axis = 0; axis < gas->world->dimensions; axis++) {
    if (stepper->has_scalars && tableau[stage].total > 0)
      field_combine(gas->grid, stepper->mean_flow[axis], stage > 0, tableau[stage].total, stepper->flow[axis]);
    increment[axis] = combine_changes(gas->grid, stage, &stepper->velocity[axis]);
    if (!stepper->implicit) field_combine(gas->grid, gas->velocity[axis], 1, 1, increment[axis]);
  }
  if (stepper->implicit)
    PetscCall(viscosity_solve(gas->viscosity,
                              &(ViscousStage){increment, gas->last_stage_pressure, tableau[stage].implicit},
                              &(Step){.start = start, .end = start + span, .dt = span}));
  else
    PetscCall(boundary_update(gas, start + span));
  PetscFunctionReturn(project_stage(stepper, stage, span));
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
                      {gas->scratch[0], gas->scratch[1]}};
  PetscFunctionBeginUser;
  field_copy(gas->grid, scalar->field, work->start);
  PetscCall(gas_scalar_range(gas, scalar, &step.least, &step.most));
  step.least = scalar->least = lesser(step.least, scalar->least);
  step.most = scalar->most = greater(step.most, scalar->most);
  PetscFunctionReturn(bounded_step(&step, scalar->field));
}

static PetscErrorCode take_part(Stepper *stepper)
{
  const Gas *gas = stepper->gas;
  PetscFunctionBeginUser;
  for (size_t n = 0; n < gas->scalars.count; n++)
    if (gas->scalars.items[n].varies) field_copy(gas->grid, stepper->scalars[n].start, gas->scalars.items[n].field);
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
    PetscCall(advect_count_splits(gas->grid, gas->velocity, step->dt, &splits)); /* which fails if there are too many */
    PetscCall(grid_reduce(gas->grid, MPI_MAX, 1, &rate));
    parts = (int)greater(ceil(rate * left / largest_cfl), parts);
    stepper->time = step->start + (step->dt - left);
    stepper->dt = left / parts;
    stepper->implicit = gas->viscosity && viscosity_is_stiff(gas->viscosity, stepper->dt);
    PetscCall(take_part(stepper));
    left -= stepper->dt;
  }
  PetscFunctionReturn(0);
}

PetscErrorCode runge_kutta_step(Gas *gas, const Step *step)
{
  Stepper stepper = {.gas = gas, .scalars = NEW(Work, gas->scalars.count)};
  hand_out_fields(&stepper);
  const PetscErrorCode code = take_parts(&stepper, step);
  free(stepper.scalars);
  return code;
}
