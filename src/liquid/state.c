/* What checkpoints hold of the liquid. */
#include "liquid/parts.h"
#include "liquid/taps.h"
#include "liquid/whitewater.h"

static PetscErrorCode fill_fields(void *self, View *view)
{
  static const char *const components[] = {"u", "v", "w"};
  Liquid *liquid = self;
  view->grid = grid_view(liquid->grid);
  for (int axis = 0; axis < LENGTH(components) && liquid->velocity[axis]; axis++) {
    const char *name = components[axis];
    view_add(view, (ViewArray){name, NULL, (Location)axis, VALUE_REAL, 1, liquid->velocity[axis]});
    view_add(view,
             (ViewArray){view_name(view, "shift_", name), NULL, (Location)axis, VALUE_REAL, 1, liquid->shift[axis]});
  }
  view_add(view, (ViewArray){"pressure", NULL, ON_CELLS, VALUE_REAL, 1, liquid->pressure});
  view_add(view, (ViewArray){"fraction", NULL, ON_CELLS, VALUE_REAL, 1, liquid->fraction});
  view_add(view, (ViewArray){"is_free", NULL, ON_CELLS, VALUE_UINT8, 1, liquid->is_free});
  view_add(view, (ViewArray){"depth", NULL, ON_CELLS, VALUE_REAL, 1, liquid->depth});
  view_add(view, (ViewArray){"seepage", NULL, ON_CELLS, VALUE_REAL, 1, liquid->seepage});
  if (liquid->inflow) view_add(view, (ViewArray){"inflow", NULL, ON_CELLS, VALUE_REAL, 1, liquid->inflow});
  view_add_shared(view, "time", VALUE_FLOAT64, 1, &liquid->time);
  view_add_shared(view, "filled", VALUE_FLOAT64, 1, &liquid->filled);
  view_add_shared(view, "emitted", VALUE_FLOAT64, 1, &liquid->emitted);
  view_add_shared(view, "drained", VALUE_FLOAT64, 1, &liquid->drained);
  view_add_shared(view, "boiled", VALUE_FLOAT64, 1, &liquid->boiled);
  view_add_shared(view, "crushed", VALUE_FLOAT64, 1, &liquid->crushed);
  if (liquid->taps) taps_add_state(liquid->taps, view);
  return 0;
}

static PetscErrorCode restore_fields(void *self, const View *saved)
{
  const Liquid *liquid = self;
  (void)saved;
  PetscFunctionBeginUser;
  PetscCall(ghosts_fill(liquid->grid, liquid->depth, ON_CELLS, &(Ghosts){0}, 2));
  PetscCall(ghosts_fill(liquid->grid, liquid->fraction, ON_CELLS, &(Ghosts){0}, 1));
  PetscFunctionReturn(liquid_fill_ghosts(liquid, liquid->velocity, 1));
}

void liquid_keep_state(Liquid *liquid)
{
  World *world = liquid->world;
  LIST_PUSH(world->state, (StateView){"liquid", VIEW_GRID, fill_fields, restore_fields, liquid});
  LIST_PUSH(world->state, particles_as_state(liquid->particles, "liquid_particles"));
  if (liquid->whitewater) whitewater_keep_state(liquid->whitewater);
}
