/* What checkpoints hold of the liquid. */
#include "liquid/parts.h"

static PetscErrorCode fill_fields(void *self, View *view)
{
  static const char *const components[] = {"u", "v", "w"};
  Liquid *liquid = self;
  view->grid = grid_view(liquid->grid);
  for (int axis = 0; axis < LENGTH(components) && liquid->velocity[axis]; axis++) {
    const char *name = components[axis];
    view_add(view, (ViewArray){name, NULL, (Location)axis, VALUE_REAL, 1, liquid->velocity[axis]});
    view_add(view, (ViewArray){view_name(view, "shift_", name), NULL, (Location)axis, VALUE_REAL, 1, liquid->shift[axis]});
  }
  view_add(view, (ViewArray){"pressure", NULL, ON_CELLS, VALUE_REAL, 1, liquid->pressure});
  view_add(view, (ViewArray){"fraction", NULL, ON_CELLS, VALUE_REAL, 1, liquid->fraction});
  view_add(view, (ViewArray){"is_free", NULL, ON_CELLS, VALUE_UINT8, 1, liquid->is_free});
  view_add_shared(view, "filled", VALUE_FLOAT64, 1, &liquid->filled);
  view_add_shared(view, "crushed", VALUE_FLOAT64, 1, &liquid->crushed);
  return 0;
}

static PetscErrorCode restore_fields(void *self, const View *saved)
{
  const Liquid *liquid = self;
  (void)saved;
  return liquid_fill_ghosts(liquid, liquid->velocity, 1);
}

static PetscErrorCode fill_particles(void *self, View *view)
{
  const Particles *particles = ((const Liquid *)self)->particles;
  particles_begin_view(particles, view);
  for (size_t n = 0; n < particles->arrays.count; n++) view_add(view, particles->arrays.items[n]);
  return 0;
}

static PetscErrorCode restore_particles(void *self, const View *saved)
{
  return particles_restore(((Liquid *)self)->particles, saved);
}

void liquid_keep_state(Liquid *liquid)
{
  World *world = liquid->world;
  LIST_PUSH(world->state, (StateView){"liquid", VIEW_GRID, fill_fields, restore_fields, liquid});
  LIST_PUSH(world->state, (StateView){"liquid_particles", VIEW_POINTS, fill_particles, restore_particles, liquid});
}
