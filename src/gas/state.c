/* What checkpoints hold of the gas. */
#include <string.h>

#include "gas/flip.h"
#include "gas/steps.h"

static void add_field(View *view, const char *name, Location location, Real *field)
{
  view_add(view, (ViewArray){name, NULL, location, VALUE_REAL, 1, field});
}

static const char *stage_pressure_name(const Gas *gas)
{
  return gas->reflects ? "remainder_pressure" : "last_stage_pressure";
}

static PetscErrorCode fill_fields(void *self, View *view)
{
  Gas *gas = self;
  view->grid = grid_view(gas->grid);
  for (int axis = 0; axis < LENGTH(gas->velocity) && gas->velocity[axis]; axis++)
    add_field(view, gas_saved_velocity[axis], (Location)axis, gas->velocity[axis]);
  add_field(view, "pressure", ON_CELLS, gas->pressure);
  if (gas_advances_whole(gas)) {
    add_field(view, stage_pressure_name(gas), ON_CELLS, gas->last_stage_pressure);
    add_field(view, "impulse_pressure", ON_CELLS, gas->impulse_pressure);
  }
  for (size_t n = 0; n < gas->scalars.count; n++) {
    Scalar *scalar = &gas->scalars.items[n];
    double *ambient = view_scratch(view, 1, sizeof(double));
    *ambient = scalar->ambient;
    if (scalar->varies || !gas->started)
      add_field(view, view_name(view, GAS_SAVED_SCALAR, scalar->name), ON_CELLS, scalar->field);
    view_add_shared(view, view_name(view, GAS_SAVED_AMBIENT, scalar->name), VALUE_FLOAT64, 1, ambient);
    view_add_shared(view, view_name(view, "least_", scalar->name), VALUE_FLOAT64, 1, &scalar->least);
    view_add_shared(view, view_name(view, "most_", scalar->name), VALUE_FLOAT64, 1, &scalar->most);
  }
  double *density = view_scratch(view, 1, sizeof(double));
  *density = gas->density;
  view_add_shared(view, "density", VALUE_FLOAT64, 1, density);
  view_add_shared(view, "compression", VALUE_FLOAT64, 1, &gas->compression);
  view_add_shared(view, "time", VALUE_FLOAT64, 1, &gas->step.end);
  view_add_shared(view, "face_time", VALUE_FLOAT64, 1, &gas->face_time);
  return 0;
}

static const void *find_saved(const View *saved, const char *prefix, const char *name)
{
  char *full = text_format("%s%s", prefix, name);
  const ViewArray *array = view_find(saved, full);
  free(full);
  return array ? array->data : NULL;
}

/* A scalar that has varied goes on doing so without its source. One that has not was saved as its ambient
 * value alone. */
static void restore_scalar(const Gas *gas, const View *saved, Scalar *scalar)
{
  const double *ambient = find_saved(saved, GAS_SAVED_AMBIENT, scalar->name);
  if (find_saved(saved, GAS_SAVED_SCALAR, scalar->name)) {
    scalar->varies = true;
  } else if (ambient && *ambient != scalar->ambient) {
    scalar->varies = true;
    for (size_t at = 0; at < gas->grid->block.size; at++) scalar->field[at] = *ambient;
  }
}

/* The pressures are the next solves' first guesses, so they follow a change of the density or the scheme. */
static PetscErrorCode restore_pressures(Gas *gas, const View *saved)
{
  const double scale = gas->density / *(const double *)find_saved(saved, "", "density");
  const Ghosts ghosts = boundary_for_pressure(gas);
  Real *const pressures[] = {gas->pressure, gas->last_stage_pressure, gas->impulse_pressure};
  PetscFunctionBeginUser;
  if (gas->scheme->velocity && !find_saved(saved, "", stage_pressure_name(gas)))
    field_copy(gas->grid, gas->last_stage_pressure, gas->pressure);
  for (int n = 0; n < (gas_advances_whole(gas) ? LENGTH(pressures) : 1); n++) {
    for (size_t at = 0; at < gas->grid->block.size; at++) pressures[n][at] *= scale;
    PetscCall(ghosts_fill(gas->grid, pressures[n], ON_CELLS, &ghosts, 1));
  }
  PetscFunctionReturn(0);
}

static PetscErrorCode restore_fields(void *self, const View *saved)
{
  Gas *gas = self;
  const double face_time = gas->face_time;
  PetscFunctionBeginUser;
  for (size_t n = 0; n < gas->scalars.count; n++) restore_scalar(gas, saved, &gas->scalars.items[n]);
  gas->face_time = NAN;
  PetscCall(boundary_update(gas, face_time));
  PetscCall(boundary_fill_velocity(gas, gas->velocity, 1));
  PetscCall(boundary_fill_scalars(gas, 1));
  PetscCall(restore_pressures(gas, saved));
  memcpy(gas->known_links, gas->solids->links, gas->grid->block.size);
  gas->known_version = gas->solids->version;
  if (gas->flip) flip_list_carried(gas);
  gas->started = true;
  PetscFunctionReturn(0);
}

static const Scalar *scalar_of_array(const Gas *gas, int array)
{
  for (size_t n = 0; n < gas->scalars.count; n++)
    if (gas->scalars.items[n].varies && gas->scalars.items[n].particle_array == array) return &gas->scalars.items[n];
  return NULL;
}

static PetscErrorCode fill_particles(void *self, View *view)
{
  const Gas *gas = self;
  Particles *particles = gas->flip->particles;
  particles_begin_view(particles, view);
  for (int n = 0; n < (int)particles->arrays.count; n++) {
    ViewArray array = particles->arrays.items[n];
    if (scalar_of_array(gas, n)) array.name = view_name(view, GAS_SAVED_SCALAR, array.name);
    view_add(view, array);
  }
  view_add_shared(view, "generation", VALUE_INT64, 1, &particles->generation);
  return 0;
}

static PetscErrorCode restore_particles(void *self, const View *saved)
{
  const Gas *gas = self;
  Particles *particles = gas->flip->particles;
  const Block *block = &gas->grid->block;
  PetscFunctionBeginUser;
  PetscCall(particles_restore(particles, saved));
  for (int n = 0; n < (int)particles->arrays.count; n++) { /* a scalar that was not saved is uniform */
    const Scalar *scalar = saved->arrays.items[1 + n].data ? NULL : scalar_of_array(gas, n);
    for (size_t i = 0; scalar && i < particles->count; i++)
      particles_values(particles, n)[i] = scalar->field[block->first];
  }
  PetscFunctionReturn(0);
}

const char *const gas_saved_velocity[3] = {"u", "v", "w"};

void gas_keep_state(Gas *gas)
{
  LIST_PUSH(gas->world->state, (StateView){GAS_SAVED_VIEW, VIEW_GRID, fill_fields, restore_fields, gas});
  if (gas->flip)
    LIST_PUSH(gas->world->state, (StateView){"gas_particles", VIEW_POINTS, fill_particles, restore_particles, gas});
}
