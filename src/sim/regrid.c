#include "sim/regrid.h"

#include "io/stash.h"

static PetscErrorCode take_state(const Sim *sim, Stash *stash)
{
  PetscFunctionBeginUser;
  for (const Entries *span = sim->on_grid; span < sim->on_grid + LENGTH(sim->on_grid); span++)
    for (size_t n = span->from.state; n < span->to.state; n++) PetscCall(stash_add(stash, &sim->world.state.items[n]));
  PetscFunctionReturn(0);
}

static PetscErrorCode give_state(const Sim *sim, const Stash *stash)
{
  PetscFunctionBeginUser;
  for (const Entries *span = sim->on_grid; span < sim->on_grid + LENGTH(sim->on_grid); span++)
    for (size_t n = span->from.state; n < span->to.state; n++)
      PetscCall(stash_restore(stash, sim->world.comm, &sim->world.state.items[n]));
  PetscFunctionReturn(0);
}

PetscErrorCode sim_regrid(Sim *sim, Range cells)
{
  const Range old_cells = range_meet(domain_range(&sim->grid->domain), cells);
  Stash stash = {0};
  PetscErrorCode code = take_state(sim, &stash);
  if (!code) code = sim_rebuild_fluids(sim, cells);
  if (!code) code = give_state(sim, &stash);
  stash_clear(&stash);
  if (code) return code;
  sim_list_stages(sim);
  return sim->gas ? gas_extend(sim->gas, old_cells) : 0;
}
