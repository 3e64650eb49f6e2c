/* The gas's views. */
#include "gas/report.h"

#include "gas/boundary.h"
#include "gas/rest.h"
#include "gas/sparse.h"

static void add_field(View *view, const char *name, const char *symbol, Location location, Real *field)
{
  view_add(view, (ViewArray){name, symbol, location, VALUE_REAL, 1, field});
}

static PetscErrorCode fill_ghosts(const Gas *gas, int width)
{
  const Ghosts for_pressure = boundary_for_pressure(gas);
  PetscFunctionBeginUser;
  PetscCall(boundary_fill_scalars(gas, width));
  if (width == 1) PetscFunctionReturn(0);
  PetscCall(boundary_fill_velocity(gas, gas->velocity, width));
  PetscFunctionReturn(ghosts_fill(gas->grid, gas->pressure, ON_CELLS, &for_pressure, width));
}

static PetscErrorCode fill_grid_view(void *self, View *view)
{
  const Gas *gas = self;
  PetscFunctionBeginUser;
  view->grid = grid_view(gas->grid);
  PetscCall(fill_ghosts(gas, view->purpose == VIEW_FOR_GRADIENTS ? 2 : 1));
  PetscCall(grid_publish_velocity(gas->grid, gas->velocity, view));
  add_field(view, "pressure", "p", ON_CELLS, gas->pressure);
  for (size_t n = 0; n < gas->scalars.count; n++) {
    const Scalar *scalar = &gas->scalars.items[n];
    if (!scalar->is_hidden) add_field(view, scalar->name, scalar->name, ON_CELLS, scalar->field);
  }
  add_field(view, "solid", "solid", ON_CELLS, gas->solids->fraction);
  if (view->purpose == VIEW_FOR_OUTPUT) rest_publish(gas, view);
  PetscFunctionReturn(0);
}

static bool is_hidden(const Gas *gas, int particle_array)
{
  for (size_t n = 0; n < gas->scalars.count; n++)
    if (gas->scalars.items[n].is_hidden && gas->scalars.items[n].particle_array == particle_array) return true;
  return flip_is_gradient(gas->flip, particle_array);
}

static PetscErrorCode fill_particle_view(void *self, View *view)
{
  const Gas *gas = self;
  const Particles *particles = gas->flip->particles;
  particles_begin_view(particles, view);
  view_add(view, particles->arrays.items[PARTICLE_ID]);
  for (int n = gas->flip->velocity_array; n < (int)particles->arrays.count; n++)
    if (!is_hidden(gas, n)) view_add(view, particles->arrays.items[n]);
  for (size_t n = 0; n < gas->scalars.count; n++) {
    const Scalar *scalar = &gas->scalars.items[n];
    if (scalar->varies) continue;
    Real *values = view_scratch(view, particles->count, sizeof(Real));
    for (size_t i = 0; i < particles->count && scalar->ambient != 0; i++) values[i] = scalar->ambient;
    add_field(view, scalar->name, NULL, ON_POINTS, values);
  }
  return gas_is_sparse(gas) && gas->started ? sparse_warn_of_haze(gas) : 0;
}

void report_register(Gas *gas)
{
  World *world = gas->world;
  LIST_PUSH(world->publishers, (Publisher){"grid", VIEW_GRID, fill_grid_view, gas});
  if (gas->flip) LIST_PUSH(world->publishers, (Publisher){"particles", VIEW_POINTS, fill_particle_view, gas});
  LIST_PUSH(world->gauges, (Gauge){report_measure, gas});
}
