/* From a resolved deck to solvers and stages. */
#include <string.h>

#include "effects/forces.h"
#include "rigid/forces/forces.h"
#include "sim/balance.h"
#include "sim/follow.h"
#include "sim/footprint.h"
#include "sim/heap.h"
#include "sim/inherit.h"

/* A liquid does unless it is told not to. */
static bool fluid_moves_bodies(const DeckNode *root)
{
  const DeckNode *bodies = deck_find(root, "bodies");
  if (deck_find(root, "coupling") || !deck_find(root, "liquid")) return is_two_way(root);
  for (int n = 0; n < deck_count(bodies); n++)
    if (entry_is_dynamic(deck_item(bodies, n))) return true;
  return false;
}

RigidWalls sim_walls(const Domain *domain)
{
  RigidWalls walls = {.box = {domain->lower, domain->upper}};
  for (int side = 0; side < 2 * domain->dimensions; side++)
    walls.closed[side] = domain->face[side] == FACE_SLIP || domain->face[side] == FACE_NOSLIP;
  return walls;
}

static RigidWalls walls_of(const Sim *sim)
{
  RigidWalls walls = sim_walls(&sim->domain);
  if (fluid_moves_bodies(deck_root(sim->deck)))
    walls.fluid_density = sim->liquid ? sim->liquid->density : sim->gas->density;
  walls.fluid_has_weight = sim->liquid;
  return walls;
}

static struct ListSizes list_sizes(const World *world)
{
  return (struct ListSizes){world->publishers.count, world->state.count, world->gauges.count};
}

static PetscErrorCode build_fluids(Sim *sim, const DeckNode *root, const Domain *box)
{
  PetscFunctionBeginUser;
  sim->on_grid[0].from = list_sizes(&sim->world);
  PetscCall(grid_create_with(&sim->world, box, balance_layout(sim, box), &sim->grid));
  sim->solids = solids_create(sim->grid);
  if (deck_find(root, "gas")) PetscCall(gas_create(sim->solids, root, &sim->gas));
  if (deck_find(root, "liquid")) PetscCall(liquid_create(sim->solids, root, fluid_moves_bodies(root), &sim->liquid));
  sim->on_grid[0].to = list_sizes(&sim->world);
  PetscFunctionReturn(0);
}

static PetscErrorCode build_debris(Sim *sim, const DeckNode *root)
{
  PetscFunctionBeginUser;
  if (deck_find(root, "debris.cache")) heap_map_large_blocks();
  PetscCall(debris_create(&sim->world, root, sim->grid, sim->gas ? sim->gas->velocity : NULL, &sim->debris));
  if (sim->follows) sim->debris->outside_wind = gas_outside_wind(sim->gas);
  if (deck_find(root, "debris.cache")) PetscCall(debris_load_reel(sim->debris, caches_reel(sim->caches)));
  sim->shedding = (Shedding){&sim->scenery, sim->debris};
  PetscFunctionReturn(shedding_begin(&sim->shedding));
}

/* At a restart, gives the parts that have been built since the last call their state. */
static PetscErrorCode restore(const Sim *sim)
{
  return sim->checkpoint ? checkpoint_restore(sim->checkpoint) : 0;
}

static PetscErrorCode build_fire(Sim *sim, const DeckNode *root)
{
  const Kindling kindling = sim->burning ? burning_attach(sim->burning, sim->gas, sim->obstacles) : (Kindling){0};
  PetscFunctionBeginUser;
  PetscCall(fire_create(sim->gas, sim->sources, deck_find(root, "fire"), &sim->fire));
  fire_set_kindling(sim->fire, kindling);
  PetscFunctionReturn(0);
}

static PetscErrorCode attach_bodies(Sim *sim, const DeckNode *root)
{
  PetscFunctionBeginUser;
  sim->obstacles = obstacles_create(sim->rigid, sim->solids);
  PetscCall(obstacles_update(sim->obstacles, &sim->clock.step));
  if (fluid_moves_bodies(root))
    sim->two_way = sim->liquid ? two_way_create_for_liquid(sim->liquid, sim->rigid, sim->obstacles)
                               : two_way_create(sim->gas, sim->rigid, sim->obstacles);
  sim->loads = (Loads){&sim->world, sim->gas, sim->liquid, sim->obstacles};
  loads_publish(&sim->loads, deck_find(root, "probes"));
  PetscFunctionReturn(0);
}

static PetscErrorCode attach_to_gas(Sim *sim, const DeckNode *root)
{
  PetscFunctionBeginUser;
  if (deck_count(deck_find(root, "sources")))
    PetscCall(sources_create(sim->gas, deck_find(root, "sources"), &sim->sources));
  PetscCall(dust_create(sim->gas, sim->sources, &sim->scenery, sim->debris, &sim->dust));
  if (deck_find(root, "fire")) PetscCall(build_fire(sim, root));
  if (deck_find(root, "fire.premixed"))
    PetscCall(premixed_create(sim->gas, sim->sources, sim->fire, deck_find(root, "fire.premixed"), &sim->premixed));
  forces_attach(sim->gas);
  if (deck_count(deck_find(root, "shaping")))
    PetscCall(shaping_create(sim->gas, sim->sources, deck_find(root, "shaping"), &sim->shaping));
  if (sim->liquid) sim->dousing = (Dousing){sim->gas, sim->liquid};
  if (sim->liquid) dousing_attach(&sim->dousing);
  gas_keep_state(sim->gas);
  PetscFunctionReturn(0);
}

/* These parts are built again whenever the grid changes, and destroy_fluids must undo them. */
static PetscErrorCode attach_to_fluids(Sim *sim, const DeckNode *root)
{
  PetscFunctionBeginUser;
  sim->on_grid[1].from = list_sizes(&sim->world);
  if (sim->rigid) PetscCall(attach_bodies(sim, root));
  if (sim->gas) PetscCall(attach_to_gas(sim, root));
  if (sim->liquid) liquid_keep_state(sim->liquid);
  sim->on_grid[1].to = list_sizes(&sim->world);
  PetscFunctionReturn(0);
}

static PetscErrorCode destroy_fluids(Sim *sim)
{
  PetscFunctionBeginUser;
  PetscCall(two_way_destroy(sim->two_way));
  obstacles_destroy(sim->obstacles);
  shaping_destroy(sim->shaping);
  dust_destroy(sim->dust);
  premixed_destroy(sim->premixed);
  fire_destroy(sim->fire);
  sources_destroy(sim->sources);
  PetscCall(liquid_destroy(sim->liquid));
  PetscCall(gas_destroy(sim->gas));
  solids_destroy(sim->solids);
  PetscCall(grid_destroy(sim->grid));
  sim->two_way = NULL;
  sim->obstacles = NULL;
  sim->shaping = NULL;
  sim->dust = NULL;
  sim->premixed = NULL;
  sim->fire = NULL;
  sim->sources = NULL;
  sim->gas = NULL;
  sim->liquid = NULL;
  sim->solids = NULL;
  sim->grid = NULL;
  PetscFunctionReturn(0);
}

static void cut_out(void *items, size_t *count, size_t size, size_t from, size_t to)
{
  memmove((char *)items + from * size, (char *)items + to * size, (*count - to) * size);
  *count -= to - from;
}

#define CUT_OUT(world, list, entries)                                                                                  \
  cut_out((world).list.items, &(world).list.count, sizeof *(world).list.items, (entries).from.list, (entries).to.list)

PetscErrorCode sim_rebuild_fluids(Sim *sim, Range cells)
{
  const DeckNode *root = deck_root(sim->deck);
  const Domain box = domain_part(&sim->domain, cells);
  int32_t *plan;
  PetscFunctionBeginUser;
  PetscCall(balance_plan(sim, &box, &plan));
  for (int n = LENGTH(sim->on_grid) - 1; n >= 0; n--) {
    CUT_OUT(sim->world, publishers, sim->on_grid[n]);
    CUT_OUT(sim->world, state, sim->on_grid[n]);
    CUT_OUT(sim->world, gauges, sim->on_grid[n]);
  }
  PetscCall(destroy_fluids(sim));
  free(sim->layout_plan);
  sim->layout_plan = plan;
  PetscCall(build_fluids(sim, root, &box));
  if (sim->debris) PetscCall(debris_change_grid(sim->debris, sim->grid, sim->gas->velocity));
  PetscFunctionReturn(attach_to_fluids(sim, root));
}

static PetscErrorCode start_fluids(Sim *sim, const DeckNode *root)
{
  PetscFunctionBeginUser;
  PetscCall(attach_to_fluids(sim, root));
  if (sim->checkpoint) PetscFunctionReturn(restore(sim));
  if (sim->liquid) PetscCall(liquid_start(sim->liquid));
  if (!sim->gas) PetscFunctionReturn(0);
  if (sim->follows) PetscCall(follow_begin(sim));
  const DeckNode *from = deck_find(root, "gas.initial.from");
  if (from) PetscCall(inherit_gas(sim->gas, from, sim->folder, !*sim->folder));
  PetscCall(gas_start(sim->gas));
  PetscFunctionReturn(sim->premixed ? premixed_start(sim->premixed) : 0);
}

PetscErrorCode sim_open_caches(Sim *sim)
{
  return sim->caches ? 0 : caches_open(&sim->world, deck_root(sim->deck), &sim->clock, &sim->caches);
}

PetscErrorCode sim_build(Sim *sim, const char *folder)
{
  const DeckNode *root = deck_root(sim->deck);
  World *world = &sim->world;
  double first_dt;
  Domain box;
  PetscFunctionBeginUser;
  sim->folder = folder;
  PetscCall(sim_open_caches(sim));
  PetscCall(follow_building_box(sim, &box));
  PetscCall(footprint_refuse_if_too_large(sim, &box));
  if (deck_find(root, "insitu"))
    PetscCall(insitu_create(world, deck_find(root, "insitu"), folder, &sim->past.insitu, &sim->insitu));
  if (fluid_section(root)) PetscCall(build_fluids(sim, root, &box));
  if (deck_count(deck_find(root, "bodies")))
    PetscCall(rigid_create(world, root, walls_of(sim), caches_entries(sim->caches), &sim->rigid));
  PetscCall(burning_create(world, root, &sim->domain, sim->rigid, &sim->burning));
  scenery_init(&sim->scenery, sim->rigid, walls_of(sim));
  if (deck_find(root, "debris")) PetscCall(build_debris(sim, root));
  PetscCall(restore(sim));
  if (sim->grid) PetscCall(start_fluids(sim, root));
  sim_list_stages(sim);
  if (!clock_reason_to_end(&sim->clock)) PetscCall(sim_full_step(sim, &first_dt));
  PetscCall(frames_create(world, deck_find(root, "output"), folder, &sim->frames));
  PetscCall(diagnostics_create(world, root, folder, &sim->diagnostics));
  PetscFunctionReturn(restore(sim));
}

PetscErrorCode sim_destroy(Sim *sim)
{
  PetscFunctionBeginUser;
  checkpoint_close(sim->checkpoint);
  if (sim->insitu) PetscCall(insitu_destroy(sim->insitu));
  if (sim->frames) PetscCall(frames_destroy(sim->frames));
  if (sim->diagnostics) PetscCall(diagnostics_destroy(sim->diagnostics));
  debris_destroy(sim->debris);
  burning_destroy(sim->burning);
  PetscCall(destroy_fluids(sim));
  if (sim->rigid) PetscCall(rigid_destroy(sim->rigid));
  caches_destroy(sim->caches);
  deck_free(sim->deck);
  PetscCall(world_clear(&sim->world));
  lock_release(&sim->lock);
  const Past *past = &sim->past;
  char *const texts[] = {past->settings.chars, past->restarts.chars, past->changes.chars,
                         past->warnings.chars, past->timers.chars,   past->insitu.memory.chars};
  for (int n = 0; n < LENGTH(texts); n++) free(texts[n]);
  free(sim->layout_plan);
  free(sim->stages.items);
  free(sim->fluid_stages.items);
  free(sim);
  PetscFunctionReturn(0);
}
