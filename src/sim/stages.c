/* The order of a step. A stage whose solver is NULL is left out. */
#include "core/subnormals.h"
#include "gas/rest.h"
#include "gas/sparse.h"
#include "liquid/whitewater.h"
#include "sim/follow.h"

/* The cells that a body may cross before a fluid sees it again. The gas that it passes is replaced by that beside it,
 * but the liquid must be moved out of its way. */
static const double longest_move_in_gas = 2, longest_move_in_liquid = 1;

static void add(Sim *sim, const char *name, StageRun run, void *solver)
{
  if (solver) LIST_PUSH(sim->fluid_stages, (Stage){name, run, solver});
}

/* From where its particles and the solids have moved to. */
static void add_liquid(Sim *sim)
{
  Liquid *liquid = sim->liquid;
  add(sim, "solids", liquid_leave_solids, sim->obstacles ? liquid : NULL);
  add(sim, "emitters", liquid_run_taps, liquid->taps ? liquid : NULL);
  add(sim, "to_grid", liquid_to_grid, liquid);
  add(sim, "free_surface", liquid_find_surface, liquid);
  add(sim, "pressure", liquid_add_forces, liquid);
  add(sim, "viscosity", liquid_add_viscosity, liquid->viscosity ? liquid : NULL);
  add(sim, "pressure", liquid_project, sim->two_way ? NULL : liquid);
  add(sim, "pressure", two_way_project, sim->two_way);
  add(sim, "solids", liquid_seep, sim->obstacles ? liquid : NULL);
  add(sim, "evening", liquid_even_out, liquid);
  add(sim, "extension", liquid_extend, liquid);
  add(sim, "to_particles", liquid_to_particles, liquid);
  add(sim, "to_particles", liquid_remember_vorticity, liquid->vorticity_array ? liquid : NULL);
}

/* To a gas, a liquid is one of them. */
static void add_moving_solids(Sim *sim)
{
  add(sim, "advection", liquid_move, sim->liquid);
  add(sim, "solids", obstacles_move, sim->obstacles);
  add(sim, "solids", gas_follow_solids, sim->obstacles ? sim->gas : NULL);
  if (sim->liquid) add_liquid(sim);
  add(sim, "dust", dust_cover, sim->dust);
}

static void add_dousing(Sim *sim)
{
  if (!sim->liquid) return;
  add(sim, "dousing", dousing_cool, &sim->dousing);
  add(sim, "whitewater", dousing_aerate, deck_find(sim->liquid->section, "whitewater.volumes") ? &sim->dousing : NULL);
}

/* NULL unless it is the gas that moves the bodies. */
static TwoWay *blown_bodies(const Sim *sim)
{
  return sim->liquid ? NULL : sim->two_way;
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
  add_dousing(sim);
  add(sim, "to_grid", flip_to_grid, flip);
  add(sim, "diffusion", gas_diffuse, gas_has_diffusion(gas) ? gas : NULL);
  add_spreading(sim);
  add(sim, "boundary", gas_add_forces, gas); /* each force is a stage within it */
  add(sim, "viscosity", gas_add_viscosity, gas->viscosity ? gas : NULL);
  add(sim, "pressure", gas_project, blown_bodies(sim) ? NULL : gas);
  add(sim, "pressure", two_way_project, blown_bodies(sim));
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
      add(sim, "coupling", two_way_note_pressure, blown_bodies(sim));
      add_moving_solids(sim);
      add(sim, "fire", fire_close_audit, audited_fire(sim));
      add_dousing(sim);
      add(sim, "pressure", gas_project_again, (sim->obstacles || sim->liquid) && !blown_bodies(sim) ? gas : NULL);
      add(sim, "pressure", two_way_project, blown_bodies(sim));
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

static void list_fluid_step(Sim *sim)
{
  Whitewater *whitewater = sim->liquid ? sim->liquid->whitewater : NULL;
  sim->gas ? list_gas_step(sim) : add_moving_solids(sim);
  add(sim, "whitewater", whitewater_move, whitewater);
  add(sim, "whitewater", whitewater_emit, whitewater);
}

static PetscErrorCode run_in_parts(Sim *sim, const Step *step, int parts)
{
  const StageList *stages = &sim->fluid_stages;
  const unsigned mode = subnormals_flush();
  PetscErrorCode code = 0;
  Step part = {step->number, .end = step->start, .dt = step->dt / parts, .full_dt = step->full_dt};
  for (int left = parts - 1; left >= 0 && !code; left--) {
    part.start = part.end;
    part.end = step->end - left * part.dt;
    for (size_t n = 0; n < stages->count && !code; n++) code = stage_run(&sim->world.timers, stages->items[n], &part);
  }
  subnormals_restore(mode);
  return sim->gas ? gas_explain_failure(sim->gas, code) : code;
}

/* The fluids follow fast bodies, a fast expansion and a fast liquid in several parts of a step. */
static PetscErrorCode step_fluids(void *self, const Step *step)
{
  Sim *sim = self;
  int parts = 1;
  PetscFunctionBeginUser;
  if (sim->obstacles)
    PetscCall(obstacles_plan(sim->obstacles, step, sim->liquid ? longest_move_in_liquid : longest_move_in_gas, &parts));
  if (sim->fire && sim->gas->expansion) PetscCall(gas_count_parts(sim->gas, step, &parts));
  if (sim->liquid) PetscCall(liquid_count_parts(sim->liquid, step, &parts));
  PetscFunctionReturn(run_in_parts(sim, step, parts));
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
  sim->stages.count = sim->fluid_stages.count = 0;
  if (sim->dust) LIST_PUSH(sim->stages, (Stage){"dust", dust_watch, sim->dust});
  if (sim->burning) LIST_PUSH(sim->stages, (Stage){"fire", burning_weaken_glue, sim->burning});
  if (sim->rigid) LIST_PUSH(sim->stages, (Stage){"rigid", rigid_step, sim->rigid});
  list_debris(sim);
  if (sim->grid) {
    list_fluid_step(sim);
    LIST_PUSH(sim->stages, (Stage){sim->obstacles ? "solids" : "advection", step_fluids, sim});
  }
  if (sim->follows) LIST_PUSH(sim->stages, (Stage){"follow", follow_count_leak, sim});
  if (sim->two_way) LIST_PUSH(sim->stages, (Stage){"coupling", two_way_finish, sim->two_way});
  if (sim->dust) LIST_PUSH(sim->stages, (Stage){"dust", dust_forget, sim->dust});
}
