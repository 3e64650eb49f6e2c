/* Reads a deck, and refuses sections that do not go together. */
#include "gas/sparse.h"
#include "sim/balance.h"
#include "sim/follow.h"
#include "sim/restart.h"

static PetscErrorCode check_liquid(const DeckNode *root)
{
  static const char *const unsupported[] = {"debris", "domain.follow", "fire.premixed"};
  DeckCheck(deck_find(root, "domain"), deck_find(root, "liquid"),
            "a liquid needs a grid; add domain: {upper: [1, 1, 1], cells: [32, 32, 32]}");
  for (int n = 0; n < LENGTH(unsupported); n++)
    DeckCheck(!deck_find(root, unsupported[n]), deck_find(root, unsupported[n]),
              "this is not supported together with a liquid; remove one of them");
  DeckCheck(!section_is_sparse(deck_find(root, "gas")), deck_find(root, "gas.flip.seeding"),
            "sparse particles are not supported together with a liquid; give everywhere");
  return 0;
}

static PetscErrorCode check_sections(const DeckNode *root)
{
  const DeckNode *gas = deck_find(root, "gas"), *sources = deck_find(root, "sources");
  if (deck_find(root, "liquid")) PetscCall(check_liquid(root));
  DeckCheck(gas || !deck_count(sources), sources, "there is no gas to emit into; add gas: {}");
  DeckCheck(gas || !deck_count(deck_find(root, "shaping")), deck_find(root, "shaping"),
            "there is no gas to shape; add gas: {}");
  DeckCheck(gas || !deck_find(root, "fire"), deck_find(root, "fire"), "there is no gas to burn in; add gas: {}");
  DeckCheck(fluid_section(root) || deck_count(deck_find(root, "bodies")) || deck_find(root, "debris.cache"), root,
            "there is nothing to simulate; add gas: {} or bodies");
  DeckCheck(!gas || deck_find(root, "domain"), gas,
            "a gas needs a grid; add domain: {upper: [1, 1, 1], cells: [32, 32, 32]}");
  DeckCheck(!is_two_way(root) || (fluid_section(root) && deck_count(deck_find(root, "bodies"))),
            deck_find(root, "coupling"),
            "two_way needs both a gas and bodies, or a liquid and bodies; add them, or give one_way");
  return 0;
}

static PetscErrorCode resolve_deck(Sim *sim)
{
  const DeckNode *root = deck_root(sim->deck);
  World *world = &sim->world;
  PetscFunctionBeginUser;
  world->dimensions = domain_dimensions(deck_find(root, "domain"));
  PetscCall(deck_resolve(sim->deck, sim_keys, world));
  PetscCall(check_sections(root));
  world->seed = (uint64_t)deck_integer(root, "seed");
  world->gravity = deck_vector(root, "gravity");
  if (deck_find(root, "domain")) PetscCall(domain_read(world, deck_find(root, "domain"), &sim->domain));
  stopping_read(root, &sim->stopping);
  restart_keep_state(sim);
  if (deck_find(root, "domain.follow")) PetscCall(follow_create(sim));
  balance_create(sim);
  PetscFunctionReturn(clock_read(root, &sim->clock));
}

PetscErrorCode sim_read(MPI_Comm comm, const char *deck_path, char *const *overrides, int override_count, Sim **out)
{
  Sim *sim = *out = NEW(Sim, 1);
  World *world = &sim->world;
  PetscFunctionBeginUser;
  sim->born = MPI_Wtime();
  PetscCall(world_init(world, comm));
  PetscCall(deck_load(world->comm, deck_path, &sim->deck));
  for (int n = 0; n < override_count; n++) PetscCall(deck_override(sim->deck, overrides[n]));
  PetscFunctionReturn(resolve_deck(sim));
}

PetscErrorCode sim_read_quietly(MPI_Comm comm, const Deck *deck, Sim **out)
{
  Sim *sim = *out = NEW(Sim, 1);
  PetscFunctionBeginUser;
  sim->born = MPI_Wtime();
  PetscCall(world_init(&sim->world, comm));
  sim->world.quiet = true;
  sim->deck = deck_copy(deck);
  PetscFunctionReturn(resolve_deck(sim));
}
