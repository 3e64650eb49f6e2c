/* One step: its length, and then its stages. */
#include "sim/balance.h"
#include "sim/follow.h"

/* Longer than any step that a deck could mean, in seconds. */
static const double ages = 1e12;

PetscErrorCode sim_full_step(Sim *sim, double *dt)
{
  const Clock *clock = &sim->clock;
  const DeckNode *time = deck_find(deck_root(sim->deck), "time");
  PetscFunctionBeginUser;
  *dt = clock->fixed_dt;
  if (*dt > 0) PetscFunctionReturn(0);
  *dt = INFINITY;
  if (sim->rigid) PetscCall(rigid_step_limit(sim->rigid, clock->step.end, dt));
  if (sim->debris) PetscCall(debris_limit_step(sim->debris, dt));
  *dt = lesser(lesser(*dt, clock_longest_step(clock)), ages);
  if (sim->two_way) PetscCall(two_way_limit_step(sim->two_way, dt));
  if (sim->gas)
    PetscCall(gas_step_limit(sim->gas, clock->step.end, clock->cfl, sim->obstacles ? obstacles_rate(sim->obstacles) : 0,
                             *dt, dt));
  if (sim->liquid)
    PetscCall(liquid_limit_step(sim->liquid, clock->cfl, sim->obstacles ? obstacles_rate(sim->obstacles) : 0, dt));
  DeckCheck(*dt < ages, time, "nothing moves, so nothing sets the step's length; give dt, dt_max or end");
  RunCheck(*dt > 1e-12 * clock->step.end && *dt > 0,
           "the step has shrunk to %g s, so the flow is blowing up; check the forces", *dt);
  RunCheck(isfinite(clock->last_step) || *dt > 1e-15 * lesser(clock->end, 1),
           "the step is %g s, so the run would never reach its end; check the sources and forces", *dt);
  PetscFunctionReturn(0);
}

typedef struct {
  Sim *sim;
  double *dt;
} Look;

static PetscErrorCode look(void *self, const Step *step)
{
  (void)step;
  return follow_look(((Look *)self)->sim, ((Look *)self)->dt);
}

static PetscErrorCode choose_step(void *self, const Step *step)
{
  Sim *sim = self;
  double dt;
  PetscFunctionBeginUser;
  PetscCall(sim_full_step(sim, &dt));
  if (sim->follows) PetscCall(stage_run(&sim->world.timers, (Stage){"follow", look, &(Look){sim, &dt}}, step));
  clock_advance(&sim->clock, dt);
  PetscFunctionReturn(0);
}

PetscErrorCode sim_take_step(Sim *sim)
{
  Timers *timers = &sim->world.timers;
  PetscFunctionBeginUser;
  if (sim->layout_plan) PetscCall(stage_run(timers, (Stage){"balance", balance_look, sim}, &sim->clock.step));
  PetscCall(stage_run(timers, (Stage){"step_length", choose_step, sim}, &sim->clock.step));
  for (size_t n = 0; n < sim->stages.count; n++) PetscCall(stage_run(timers, sim->stages.items[n], &sim->clock.step));
  PetscFunctionReturn(0);
}
