/* The gas's life: from the deck to its initial state. */
#include <string.h>

#include "gas/report.h"
#include "gas/rest.h"
#include "gas/sparse.h"
#include "gas/steps.h"
#include "gas/viscosity.h"

#define SCHEME_ADDRESS(name) &name##_scheme,
static const Scheme *const schemes[] = {FOR_EACH_SCHEME(SCHEME_ADDRESS)};

static bool differs_from(const DeckNode *number, double value)
{
  return number && !deck_is_constant(number, value);
}

static void add_scalar(Gas *gas, Scalar scalar)
{
  const Domain *domain = &gas->grid->domain;
  scalar.field = grid_new_field(gas->grid);
  scalar.least = INFINITY;
  scalar.most = -INFINITY;
  scalar.error_column = text_format("error_%s", scalar.name);
  if (!differs_from(scalar.reaction, 0)) scalar.reaction = NULL;
  scalar.varies = scalar.is_hidden || scalar.reaction || differs_from(scalar.initial, scalar.ambient);
  for (int side = 0; side < 6; side++) {
    const DeckNode *value = deck_find(domain->face_section[side], scalar.name);
    if (value && !domain_passes_gas(domain, side) && scalar.diffusivity == 0)
      deck_warn(gas->world, value, "has no effect on a wall while the diffusivity of %s is 0", scalar.name);
    scalar.varies |= differs_from(value, scalar.ambient);
  }
  for (size_t at = 0; at < gas->grid->block.size && scalar.ambient != 0; at++) scalar.field[at] = scalar.ambient;
  LIST_PUSH(gas->scalars, scalar);
}

static bool has_key(const DeckNode *node, const char *name)
{
  for (int n = 0; n < deck_count(node); n++)
    if (has_key(deck_item(node, n), name)) return true;
  return deck_is_map(node) && deck_find(node, name) && !deck_is_map(deck_find(node, name));
}

static int count_built_in_scalars(const DeckNode *root)
{
  const bool has_fuel = has_key(root, "fuel") || deck_uses(root, "fuel");
  return 1 + (deck_find(root, "fire") ? GAS_FLAME : has_fuel ? GAS_FUEL : GAS_TEMPERATURE);
}

static PetscErrorCode read_scalars(Gas *gas)
{
  static const char *const built_in[] = {"smoke", "temperature", "fuel", "flame"};
  const DeckNode *section = gas->section, *own = deck_find(section, "scalars");
  const int built_in_count = count_built_in_scalars(deck_parent(section));
  PetscFunctionBeginUser;
  for (int n = 0; n < built_in_count && n < LENGTH(built_in); n++) {
    const DeckNode *diffusivity = deck_find(deck_find(section, "diffusivity"), built_in[n]);
    add_scalar(gas, (Scalar){.name = built_in[n],
                             .ambient = n == GAS_TEMPERATURE ? deck_number(section, "ambient_temperature") : 0,
                             .diffusivity = diffusivity ? deck_number(diffusivity, "") : 0,
                             .initial = deck_find(deck_find(section, "initial"), built_in[n])});
  }
  static const char *const from_liquid[] = {"steam", "mist", "aeration"};
  for (int n = 0; n < LENGTH(from_liquid); n++) {
    if (!deck_find(deck_parent(section), n ? "liquid.whitewater.volumes" : "liquid")) continue;
    DeckCheck(!deck_find(own, from_liquid[n]), deck_find(own, from_liquid[n]),
              "the liquid writes a field of this name; choose another");
    add_scalar(gas, (Scalar){.name = from_liquid[n]});
  }
  for (int n = 0; n < deck_count(own); n++) {
    const DeckNode *entry = deck_item(own, n);
    PetscCall(deck_check_new_name(entry));
    DeckCheck(words_find("velocity pressure position id type", deck_name(entry)) < 0, entry,
              "this name is built in; choose another");
    DeckCheck(built_in_count <= GAS_FLAME || strcmp(deck_name(entry), "flame") != 0, entry,
              "fire writes a field of this name; choose another");
    DeckCheck(!rest_set_count(section) || words_find("rest rest2 rest_weight", deck_name(entry)) < 0, entry,
              "gas.rest writes a field of this name; choose another");
    add_scalar(gas, (Scalar){.name = deck_name(entry),
                             .ambient = deck_number(entry, "ambient"),
                             .diffusivity = deck_number(entry, "diffusivity"),
                             .initial = deck_find(entry, "initial"),
                             .reaction = deck_find(entry, "reaction")});
  }
  for (int set = 0; set < rest_set_count(section); set++)
    for (int axis = 0; axis < gas->world->dimensions; axis++)
      add_scalar(gas, (Scalar){.name = rest_scalar_names[set][axis], .is_hidden = true});
  PetscFunctionReturn(0);
}

int gas_find_scalar(const Gas *gas, const char *name)
{
  for (int n = 0; n < (int)gas->scalars.count; n++)
    if (!strcmp(gas->scalars.items[n].name, name)) return n;
  return -1;
}

PetscErrorCode gas_check_variables(const Gas *gas, const DeckNode *node)
{
  Text variables = {0};
  text_add(&variables, "x y z t u v w p");
  for (size_t n = 0; n < gas->scalars.count; n++)
    if (!gas->scalars.items[n].is_hidden) text_add(&variables, " %s", gas->scalars.items[n].name);
  const PetscErrorCode code = deck_check_variables(node, variables.chars);
  free(variables.chars);
  return code;
}

static PetscErrorCode check_field_expressions(const Gas *gas)
{
  static const char *const paths[] = {"force", "scalars", "flip.ratio", "flip.scalar_ratio"};
  PetscFunctionBeginUser;
  for (int n = 0; n < LENGTH(paths); n++)
    if (deck_find(gas->section, paths[n])) PetscCall(gas_check_variables(gas, deck_find(gas->section, paths[n])));
  PetscFunctionReturn(0);
}

static void warn_of_idle_friction(const Gas *gas)
{
  const Domain *domain = &gas->grid->domain;
  for (int side = 0; side < 6 && !gas->viscosity; side++)
    if (domain->face[side] == FACE_NOSLIP)
      deck_warn(gas->world, domain->face_section[side], "noslip drags no gas while gas.kinematic_viscosity is 0");
}

static bool is_flip(const DeckNode *section)
{
  return !strcmp(deck_text(section, "method"), "flip");
}

/* Where particles are everywhere, the grid's own advection only gives values to new ones and to faces without any. */
static const Scheme *scheme_of(const DeckNode *section)
{
  if (!is_flip(section)) return schemes[deck_choice(section, "advection")];
  return section_is_sparse(section) ? &maccormack_scheme : &semi_lagrangian_scheme;
}

PetscErrorCode gas_create(const Solids *solids, const DeckNode *root, Gas **out)
{
  const Grid *grid = solids->grid;
  const DeckNode *section = deck_find(root, "gas");
  Gas *gas = *out = NEW(Gas, 1);
  PetscFunctionBeginUser;
  *gas = (Gas){.world = grid->world,
               .grid = grid,
               .solids = solids,
               .section = section,
               .scheme = scheme_of(section),
               .reflects = deck_find(section, "reflection") && deck_flag(section, "reflection"),
               .density = deck_number(section, "density"),
               .pressure = grid_new_field(grid),
               .last_stage_pressure = grid_new_field(grid),
               .impulse_pressure = grid_new_field(grid),
               .face_time = NAN,
               .solver_version = -1,
               .known_links = NEW(uint8_t, grid->block.size)};
  for (int axis = 0; axis < grid->block.dimensions; axis++) gas->velocity[axis] = grid_new_field(grid);
  for (int n = 0; n < LENGTH(gas->scratch); n++) gas->scratch[n] = grid_new_field(grid);
  PetscCall(read_scalars(gas));
  PetscCall(check_field_expressions(gas));
  const DeckNode *up = deck_find(section, "buoyancy.direction");
  DeckCheck(!up || vec_length(deck_vector(up, "")) > 0, up, "it has no length; give a direction, or leave it out");
  if (deck_number(section, "kinematic_viscosity") > 0) gas->viscosity = viscosity_create(gas);
  warn_of_idle_friction(gas);
  if (is_flip(section)) PetscCall(flip_create(gas));
  report_register(gas);
  PetscCall(implicit_create(grid, 1, &gas->implicit));
  PetscFunctionReturn(pressure_create(grid, deck_find(root, "pressure"), is_two_way(root), &gas->solver));
}

PetscErrorCode gas_destroy(Gas *gas)
{
  PetscFunctionBeginUser;
  if (!gas) PetscFunctionReturn(0);
  PetscCall(pressure_destroy(gas->solver));
  PetscCall(implicit_destroy(gas->implicit));
  viscosity_destroy(gas->viscosity);
  flip_destroy(gas->flip);
  for (size_t n = 0; n < gas->scalars.count; n++) {
    free(gas->scalars.items[n].field);
    free(gas->scalars.items[n].error_column);
    for (int side = 0; side < 6; side++) free(gas->scalars.items[n].face_values[side]);
  }
  for (int axis = 0; axis < 3; axis++) {
    free(gas->velocity[axis]);
    for (int side = 0; side < 6; side++) free(gas->face_velocity[side][axis]);
  }
  for (int n = 0; n < LENGTH(gas->scratch); n++) free(gas->scratch[n]);
  for (size_t n = 0; n < gas->held.count; n++) free(gas->held.items[n]);
  free(gas->held.items);
  free(gas->pressure);
  free(gas->last_stage_pressure);
  free(gas->impulse_pressure);
  free(gas->known_links);
  free(gas->scalars.items);
  free(gas->forces.items);
  free(gas->brakes.items);
  free(gas->expansion);
  free(gas->forecasters.items);
  free(gas);
  PetscFunctionReturn(0);
}

Real *gas_held(Gas *gas, int n)
{
  while (gas->held.count <= (size_t)n) LIST_PUSH(gas->held, grid_new_field(gas->grid));
  return gas->held.items[n];
}

/* Besides the smoke. */
static double count_carried_scalars(const DeckNode *root, int dimensions)
{
  const DeckNode *section = deck_find(root, "gas");
  return deck_count(deck_find(section, "scalars")) + dimensions * rest_set_count(section) +
         (deck_find(root, "fire") ? 3 : 0);
}

/* Each has its id, its cell and two lists' entries; its place and what it carries; and what frames add. */
double flip_bytes_in_a_cell(const DeckNode *root, int dimensions, bool is_written)
{
  const double word = sizeof(Real), gradients = deck_flag(root, "gas.flip.affine") ? 3 * dimensions : 0;
  const double values = dimensions + 4 + count_carried_scalars(root, dimensions) + gradients +
                        (deck_find(root, "gas.flip.separation") ? 3 : 0);
  return (20 + values * word + (is_written ? 24 + word : 0)) * deck_number(root, "gas.flip.per_cell");
}

double gas_bytes(const DeckNode *root, int dimensions, bool is_written, double own_cells, double padded_cells)
{
  const DeckNode *section = deck_find(root, "gas");
  /* Fitted to the peak resident size of the plume, whose smoke varies. */
  const double word = sizeof(Real), scalars = count_carried_scalars(root, dimensions);
  const double solver = 110, implicit = 56 + word, runge_kutta = (4 * dimensions + 2) * word;
  double padded = 30 + (dimensions == 3 ? 10 : 7.5) * word + scalars * word;
  if (deck_number(section, "kinematic_viscosity") > 0) padded += implicit;
  if (deck_find(root, "fire.premixed")) padded += 3 * word;
  if (!is_flip(section)) {
    if (schemes[deck_choice(section, "advection")]->velocity) padded += runge_kutta + (2 + dimensions) * scalars * word;
    return padded * padded_cells + solver * own_cells;
  }
  const double transfers = 9 + 3 * (dimensions + 1 + scalars) * word;
  return (padded + transfers) * padded_cells +
         (solver + flip_bytes_in_a_cell(root, dimensions, is_written)) * own_cells;
}

/* Finds the pressure that the forces raise at once. Viscosity's first step needs it, or still gas would start
 * to stir. */
static PetscErrorCode balance_forces(Gas *gas)
{
  const PressureReport initial = gas->solve;
  double rate = gas_flow_rate(gas);
  Real *kept[3] = {0};
  PetscFunctionBeginUser;
  PetscCall(grid_reduce(gas->grid, MPI_MAX, 1, &rate));
  const double dt = rate > 0 ? 1 / rate : 1; /* in gas at rest, any length gives the same pressure */
  for (int axis = 0; axis < 3 && gas->velocity[axis]; axis++)
    field_copy(gas->grid, kept[axis] = grid_new_field(gas->grid), gas->velocity[axis]);
  PetscErrorCode code = gas_apply_forces(gas, 0, dt, gas->velocity);
  if (!code) code = gas_explain_failure(gas, gas_project(gas, &(Step){.dt = dt}));
  for (int axis = 0; axis < 3; axis++) {
    free(gas->velocity[axis]);
    gas->velocity[axis] = kept[axis];
  }
  if (gas->scheme->velocity) field_copy(gas->grid, gas->last_stage_pressure, gas->pressure);
  gas->solve = initial;
  PetscFunctionReturn(code);
}

PetscErrorCode gas_start(Gas *gas)
{
  const DeckNode *velocity = deck_find(gas->section, "initial.velocity");
  const DeckNode *vorticity = deck_find(gas->section, "initial.vorticity");
  PetscFunctionBeginUser;
  PetscCall(boundary_update(gas, 0));
  for (int axis = 0; axis < gas->world->dimensions && !gas->inherited; axis++)
    PetscCall(grid_evaluate(gas->grid, deck_item(velocity, axis), (Location)axis, 0, gas->velocity[axis]));
  if (vorticity && !gas->inherited) PetscCall(gas_add_vortical_flow(gas, vorticity));
  for (size_t n = 0; n < gas->scalars.count; n++) {
    const Scalar *scalar = &gas->scalars.items[n];
    if (scalar->initial && scalar->varies && !scalar->inherited)
      PetscCall(grid_evaluate(gas->grid, scalar->initial, ON_CELLS, 0, scalar->field));
  }
  memset(gas->known_links, LINKS_ALL, gas->grid->block.size);
  PetscCall(gas_follow_solids(gas, &(Step){0}));

  /* This projection takes no time: what it finds is an impulse, not a pressure. */
  PetscCall(gas_explain_failure(gas, gas_project(gas, &(Step){.dt = 1})));
  field_zero(gas->grid, gas->pressure);
  if (gas->forces.count) PetscCall(balance_forces(gas));
  gas->compression = 0;
  if (gas->flip) PetscCall(flip_start(gas));
  gas->started = true;
  PetscFunctionReturn(0);
}

Real *gas_carriers(const Gas *gas, int scalar, ptrdiff_t cell, size_t *count)
{
  if (gas->flip) return flip_carriers(gas, scalar, cell, count);
  *count = 1;
  return gas->scalars.items[scalar].field + cell;
}
