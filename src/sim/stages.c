/* The order of a step. A stage whose solver is NULL is left out. */
#include "core/subnormals.h"
#include "gas/rest.h"
#include "gas/sparse.h"
#include "sim/follow.h"

/* The cells that a body may cross before a fluid sees it again. The gas that it passes is replaced by that beside it,
 * but the liquid must be moved out of its way. */
static const double longest_move_in_gas = 2, longest_move_in_liquid = 1;

static void add(Sim *sim, const char *name, StageRun run, void *solver)
{
  if (solver) LIST_PUSH(sim->gas_stages, (Stage){name, run, solver});
}

static void add_moving_solids(Sim *sim)
{
  add(sim, "solids", obstacles_move, sim->obstacles);
  add(sim, "solids", gas_follow_solids, sim->obstacles ? sim->gas : NULL);
  add(sim, "dust", dust_cover, sim->dust);
}

static Fire *audited_fire(const Sim *sim)
{
  return sim->gas->flip || sim->gas->scheme->scalars ? NULL : sim->fire;
}

static Stage emission(const Sim *sim)
{
  return shaping_fades(sim->shaping) ? (Stage){"dissipation", shaping_emit_and_fade, sim->shaping}
                                     : (Stage){"sources", sources_emit, sim->sources};
}

static void add_spreading(Sim *sim)
{
  add(sim, "dissipation", shaping_spread, shaping_spreads(sim->shaping) ? sim->shaping : NULL);
}

/* First order in time. Under FLIP, sources and reactions act on the particles, and the rest on the grid. */
static void list_split_step(Sim *sim)
{
  Gas *gas = sim->gas, *flip = gas->flip ? gas : NULL;
  add(sim, "separation", flip_separate, deck_find(gas->section, "flip.separation") ? gas : NULL);
  add(sim, "turbulence", shaping_stir, shaping_stirs(sim->shaping) ? sim->shaping : NULL);
  add(sim, "fire", fire_open_audit, audited_fire(sim));
  add(sim, "advection", gas_advect, gas);
  add_moving_solids(sim);
  add(sim, "fire", fire_close_audit, audited_fire(sim));
  add(sim, "sources", sources_claim_particles, gas_is_sparse(gas) ? sim->sources : NULL);
  add(sim, "resampling", flip_resample, flip);
  add(sim, "fire", fire_burn, sim->fire);
  add(sim, emission(sim).name, emission(sim).run, emission(sim).solver);
  add(sim, "reaction", gas_react, gas_has_reactions(gas) ? gas : NULL);
  add(sim, "to_grid", flip_to_grid, flip);
  add(sim, "diffusion", gas_diffuse, gas_has_diffusion(gas) ? gas : NULL);
  add_spreading(sim);
  add(sim, "boundary", gas_add_forces, gas); /* each force is a stage within it */
  add(sim, "viscosity", gas_add_viscosity, gas->viscosity ? gas : NULL);
  add(sim, "pressure", gas_project, sim->two_way ? NULL : gas);
  add(sim, "pressure", two_way_project, sim->two_way);
  add(sim, "to_particles", flip_to_particles, flip);
}

static PetscErrorCode run_half(void *self, const Step *step)
{
  const HalfStage *half = self;
  Step part = *step;
  part.dt /= 2;
  *(half->second ? &part.start : &part.end) = step->start + part.dt;
  return half->stage.run(half->stage.solver, &part);
}

/* Second order in time: what acts on the scalars in place does half a step before the flow, and half after, in reverse
 * (Strang, SIAM J. Numer. Anal. 5, 1968). */
static void list_whole_step(Sim *sim)
{
  Gas *gas = sim->gas;
  const Stage in_place[LENGTH(sim->halves) / 2] = {{"fire", fire_burn, sim->fire},
                                                   emission(sim),
                                                   {"reaction", gas_react, gas_has_reactions(gas) ? gas : NULL},
                                                   {"diffusion", gas_diffuse, gas_has_diffusion(gas) ? gas : NULL}};
  for (int n = 0; n < LENGTH(sim->halves); n++) {
    const bool second = n >= LENGTH(in_place);
    const Stage stage = in_place[second ? LENGTH(sim->halves) - 1 - n : n];
    if (n == LENGTH(in_place)) {
      add_spreading(sim);
      add(sim, "fire", fire_open_audit, audited_fire(sim));
      add(sim, "advection", gas_advance, gas); /* forces, viscosity and pressure are stages within it */
      add(sim, "coupling", two_way_note_pressure, sim->two_way);
      add_moving_solids(sim);
      add(sim, "fire", fire_close_audit, audited_fire(sim));
      add(sim, "pressure", gas_project_again, sim->obstacles && !sim->two_way ? gas : NULL);
      add(sim, "pressure", two_way_project, sim->two_way);
    }
    sim->halves[n] = (HalfStage){stage, second};
    add(sim, stage.name, run_half, stage.solver ? &sim->halves[n] : NULL);
  }
}

static void list_gas_step(Sim *sim)
{
  Gas *gas = sim->gas, *with_rest = rest_set_count(gas->section) ? gas : NULL;
  add(sim, "advection", gas_begin_step, gas);
  add(sim, "dust", dust_cover, sim->dust);
  add(sim, "sources", sources_release_gas, gas->expansion ? sim->sources : NULL);
  add(sim, "rest_fields", rest_begin_step, with_rest);
  add(sim, "vorticles", shaping_carry_vorticles, shaping_has_vorticles(sim->shaping) ? sim->shaping : NULL);
  add(sim, "premixed", premixed_move, sim->premixed);
  gas_advances_whole(gas) ? list_whole_step(sim) : list_split_step(sim);
  add(sim, "premixed", premixed_burn, sim->premixed);
  add(sim, "rest_fields", rest_end_step, with_rest);
}

static PetscErrorCode run_in_parts(Sim *sim, const StageList *stages, const Step *step, int parts)
{
  const unsigned mode = subnormals_flush();
  PetscErrorCode code = 0;
  Step part = {step->number, .end = step->start, .dt = step->dt / parts, .full_dt = step->full_dt};
  for (int left = parts - 1; left >= 0 && !code; left--) {
    part.start = part.end;
    part.end = step->end - left * part.dt;
    for (size_t n = 0; n < stages->count && !code; n++) code = stage_run(&sim->world.timers, stages->items[n], &part);
  }
  subnormals_restore(mode);
  return code;
}

/* The gas follows fast bodies, and its own fast expansion, in several parts of a step. */
static PetscErrorCode step_gas(void *self, const Step *step)
{
  Sim *sim = self;
  int parts = 1;
  PetscFunctionBeginUser;
  if (sim->obstacles) PetscCall(obstacles_plan(sim->obstacles, step, longest_move_in_gas, &parts));
  if (sim->fire && sim->gas->expansion) PetscCall(gas_count_parts(sim->gas, step, &parts));
  PetscFunctionReturn(gas_explain_failure(sim->gas, run_in_parts(sim, &sim->gas_stages, step, parts)));
}

static void list_liquid_step(Sim *sim)
{
  Liquid *liquid = sim->liquid;
  const Stage stages[] = {{"advection", liquid_move, liquid},
                          {"solids", obstacles_move, sim->obstacles},
                          {"solids", liquid_leave_solids, sim->obstacles ? liquid : NULL},
                          {"to_grid", liquid_to_grid, liquid},
                          {"free_surface", liquid_find_surface, liquid},
                          {"pressure", liquid_project, sim->two_way ? NULL : liquid},
                          {"pressure", two_way_project, sim->two_way},
                          {"evening", liquid_even_out, liquid},
                          {"extension", liquid_extend, liquid},
                          {"to_particles", liquid_to_particles, liquid}};
  for (int n = 0; n < LENGTH(stages); n++)
    if (stages[n].solver) LIST_PUSH(sim->liquid_stages, stages[n]);
}

static PetscErrorCode step_liquid(void *self, const Step *step)
{
  Sim *sim = self;
  int parts = 1;
  PetscFunctionBeginUser;
  if (sim->obstacles) PetscCall(obstacles_plan(sim->obstacles, step, longest_move_in_liquid, &parts));
  PetscCall(liquid_count_parts(sim->liquid, step, &parts));
  PetscFunctionReturn(run_in_parts(sim, &sim->liquid_stages, step, parts));
}

/* Debris goes before the gas, which takes its dust in the same step. */
static void list_debris(Sim *sim)
{
  if (sim->debris) LIST_PUSH(sim->stages, (Stage){"debris", shedding_step, &sim->shedding});
  if (sim->dust) LIST_PUSH(sim->stages, (Stage){"dust", dust_gather, sim->dust});
  if (sim->debris) LIST_PUSH(sim->stages, (Stage){"debris", debris_retire, sim->debris});
}

void sim_list_stages(Sim *sim)
{
  sim->stages.count = sim->gas_stages.count = sim->liquid_stages.count = 0;
  if (sim->dust) LIST_PUSH(sim->stages, (Stage){"dust", dust_watch, sim->dust});
  if (sim->burning) LIST_PUSH(sim->stages, (Stage){"fire", burning_weaken_glue, sim->burning});
  if (sim->rigid) LIST_PUSH(sim->stages, (Stage){"rigid", rigid_step, sim->rigid});
  list_debris(sim);
  if (sim->gas) {
    list_gas_step(sim);
    LIST_PUSH(sim->stages, (Stage){sim->obstacles ? "solids" : "advection", step_gas, sim});
  }
  if (sim->liquid) {
    list_liquid_step(sim);
    LIST_PUSH(sim->stages, (Stage){"step_length", step_liquid, sim});
  }
  if (sim->follows) LIST_PUSH(sim->stages, (Stage){"follow", follow_count_leak, sim});
  if (sim->two_way) LIST_PUSH(sim->stages, (Stage){"coupling", two_way_finish, sim->two_way});
  if (sim->dust) LIST_PUSH(sim->stages, (Stage){"dust", dust_forget, sim->dust});
}
