/* The liquid's life: from the deck to its initial state. */
#include "liquid/parts.h"
#include "liquid/taps.h"
#include "liquid/whitewater.h"

/* With a surface, and no word from the deck. */
static const double usual_vorticity_memory = 0.5;

/* What the faces give is for a gas. */
static PetscErrorCode check_faces(const Liquid *liquid)
{
  const Domain *domain = &liquid->grid->domain;
  const bool has_gas = deck_find(deck_parent(liquid->section), "gas");
  for (int side = 0; side < 2 * domain->dimensions && has_gas; side++)
    if (deck_given(domain->face_section[side], "velocity"))
      deck_warn(liquid->world, deck_find(domain->face_section[side], "velocity"),
                "it moves only the gas; to the liquid, this face is a still wall");
  for (int side = 0; side < 2 * domain->dimensions && !has_gas; side++) {
    static const char *const for_gas[] = {"velocity", "smoke", "temperature", "fuel"};
    const DeckNode *face = domain->face_section[side];
    DeckCheck(domain->face[side] != FACE_INFLOW, face,
              "an inflow brings gas; for liquid, put one of liquid.emitters at a wall");
    if (domain->face[side] == FACE_NOSLIP && liquid->kinematic_viscosity == 0)
      deck_warn(liquid->world, face, "noslip drags no liquid while liquid.kinematic_viscosity is 0");
    for (int n = 0; n < LENGTH(for_gas); n++)
      if (deck_given(face, for_gas[n]))
        deck_warn(liquid->world, deck_find(face, for_gas[n]), "has no effect on a liquid");
  }
  if (!has_gas && deck_given(liquid->section, "in_gas"))
    deck_warn(liquid->world, deck_find(liquid->section, "in_gas"), "has no effect without a gas");
  return 0;
}

/* The most even lattice of that many. The last axis is up, and gets the most. */
static Sites choose_sites(int count, int dimensions)
{
  Sites sites = {{1, 1, 1}, count};
  for (int axis = 0, left = count; axis < dimensions; left /= sites.along[axis++])
    for (int n = 2; pow(n, dimensions - axis) < left + 0.5; n++)
      if (left % n == 0) sites.along[axis] = n;
  return sites;
}

static void add_particle_arrays(Liquid *liquid)
{
  static const char *const gradient_names[] = {"u_gradient", "v_gradient", "w_gradient"};
  liquid->velocity_array = particles_add_array(liquid->particles, "velocity", 3);
  liquid->volume_array = particles_add_array(liquid->particles, "volume", 1);
  if (liquid->vorticity_memory > 0) liquid->vorticity_array = particles_add_array(liquid->particles, "vorticity", 1);
  for (int axis = 0; axis < LENGTH(gradient_names) && liquid->velocity[axis]; axis++)
    if (deck_flag(liquid->section, "flip.affine"))
      liquid->gradient_array[axis] = particles_add_array(liquid->particles, gradient_names[axis], 3);
}

static PetscErrorCode create_parts(Liquid *liquid)
{
  const DeckNode *surface = deck_find(liquid->section, "surface");
  PetscFunctionBeginUser;
  if (liquid->kinematic_viscosity > 0) PetscCall(liquid_create_viscosity(liquid));
  if (surface)
    PetscCall(surfacing_create(liquid->world, &liquid->grid->domain, liquid->sites.count, surface, &liquid->surfacing));
  PetscCall(taps_create(liquid));
  liquid_register(liquid);
  PetscFunctionReturn(deck_find(liquid->section, "whitewater") ? whitewater_create(liquid) : 0);
}

PetscErrorCode liquid_create(const Solids *solids, const DeckNode *root, bool moves_bodies, Liquid **out)
{
  const Grid *grid = solids->grid;
  const DeckNode *section = deck_find(root, "liquid");
  const size_t size = grid->block.size;
  Liquid *liquid = *out = NEW(Liquid, 1);
  PetscFunctionBeginUser;
  *liquid = (Liquid){.world = grid->world,
                     .grid = grid,
                     .solids = solids,
                     .section = section,
                     .density = deck_number(section, "density"),
                     .kinematic_viscosity = deck_number(section, "kinematic_viscosity"),
                     .surface_tension = deck_number(section, "surface_tension"),
                     .vorticity_memory = deck_find(section, "surface") ? usual_vorticity_memory : 0,
                     .particles = particles_create(grid),
                     .sites = choose_sites((int)deck_integer(section, "flip.per_cell"), grid->block.dimensions),
                     .pressure = grid_new_field(grid),
                     .fraction = grid_new_field(grid),
                     .depth = grid_new_field(grid),
                     .crowding = grid_new_field(grid),
                     .capacity = grid_new_field(grid),
                     .seepage = grid_new_field(grid),
                     .old_sight = NEW(uint32_t, size),
                     .is_free = NEW(uint8_t, size),
                     .sink = NEW(float, size),
                     .capacity_version = -1,
                     .deposits[ON_CELLS] = memory_new_field(size, sizeof(Deposit))};
  for (int axis = 0; axis < grid->block.dimensions; axis++) {
    liquid->velocity[axis] = grid_new_field(grid);
    liquid->saved[axis] = grid_new_field(grid);
    liquid->shift[axis] = grid_new_field(grid);
    liquid->marks[axis] = NEW(uint8_t, size);
    liquid->coefficient[axis] = NEW(float, size);
    liquid->deposits[axis] = memory_new_field(size, sizeof(Deposit));
  }
  for (int n = 0; n < LENGTH(liquid->scratch); n++) liquid->scratch[n] = grid_new_field(grid);
  if (deck_find(section, "vorticity_memory")) liquid->vorticity_memory = deck_number(section, "vorticity_memory");
  liquid->soundings = choose_sites(PetscMin(liquid->sites.count, MOST_SOUNDINGS), grid->block.dimensions);
  add_particle_arrays(liquid);
  particles_reserve(liquid->particles, 1);
  PetscCall(check_faces(liquid));
  PetscCall(create_parts(liquid));
  PetscFunctionReturn(pressure_create(grid, deck_find(root, "pressure"), moves_bodies, &liquid->solver));
}

PetscErrorCode liquid_destroy(Liquid *liquid)
{
  PetscFunctionBeginUser;
  if (!liquid) PetscFunctionReturn(0);
  PetscCall(pressure_destroy(liquid->solver));
  PetscCall(liquid_destroy_viscosity(liquid));
  taps_destroy(liquid->taps);
  whitewater_destroy(liquid->whitewater);
  surfacing_destroy(liquid->surfacing);
  particles_destroy(liquid->particles);
  for (int axis = 0; axis < 3; axis++) {
    void *const fields[] = {liquid->velocity[axis], liquid->saved[axis],       liquid->shift[axis],
                            liquid->marks[axis],    liquid->coefficient[axis], liquid->deposits[axis],
                            liquid->scratch[axis]};
    for (int n = 0; n < LENGTH(fields); n++) free(fields[n]);
  }
  void *const fields[] = {liquid->pressure,     liquid->fraction, liquid->depth,  liquid->crowding,
                          liquid->capacity,     liquid->is_free,  liquid->sink,   liquid->deposits[ON_CELLS],
                          liquid->closed_sites, liquid->seepage,  liquid->inflow, liquid->old_sight};
  for (int n = 0; n < LENGTH(fields); n++) free(fields[n]);
  free(liquid);
  PetscFunctionReturn(0);
}

/* The fields, and what the solids and the solver take. */
double liquid_bytes_in_a_cell(const DeckNode *root, int dimensions)
{
  return (double)sizeof(Real) * (10 + (deck_number(root, "liquid.kinematic_viscosity") > 0 ? 16 : 5) * dimensions) +
         5 * dimensions + 150;
}

/* Each has its id, its cell and two lists' entries; its place and what it carries; and what frames add. */
double liquid_particle_bytes_in_a_cell(const DeckNode *root, int dimensions, bool is_written)
{
  const double values = dimensions + 4 + (deck_flag(root, "liquid.flip.affine") ? 3 * dimensions : 0);
  return (20 + values * sizeof(Real) + (is_written ? 32 : 0) + (deck_find(root, "liquid.surface") ? 110 : 0)) *
         deck_number(root, "liquid.flip.per_cell");
}

PetscErrorCode liquid_fill_ghosts(const Liquid *liquid, Real *const *on_faces, int width)
{
  PetscFunctionBeginUser;
  for (int axis = 0; axis < liquid->world->dimensions; axis++)
    PetscCall(ghosts_fill(liquid->grid, on_faces[axis], (Location)axis, &(Ghosts){0}, width));
  PetscFunctionReturn(0);
}

PetscErrorCode liquid_fill_pressure_ghosts(const Liquid *liquid, Real *pressure, int width)
{
  Ghosts ghosts = {0};
  for (int side = 0; side < 6; side++)
    if (liquid->grid->domain.face[side] == FACE_OPEN) ghosts.side[side].rule = GHOST_ABOUT_VALUE;
  return ghosts_fill(liquid->grid, pressure, ON_CELLS, &ghosts, width);
}

/* Finds the pressure that gravity raises at once, and the walls that the liquid will leave. */
static PetscErrorCode bear_weight(Liquid *liquid)
{
  double dt = 1;
  PetscFunctionBeginUser;
  PetscCall(liquid_limit_step(liquid, 1, 0, &dt));
  for (int axis = 0; axis < liquid->world->dimensions; axis++)
    field_copy(liquid->grid, liquid->saved[axis], liquid->velocity[axis]);
  field_zero(liquid->grid, liquid->pressure);
  PetscCall(liquid_add_forces(liquid, &(Step){.dt = dt}));
  PetscCall(liquid_project(liquid, &(Step){.dt = dt}));
  for (int axis = 0; axis < liquid->world->dimensions; axis++)
    field_copy(liquid->grid, liquid->velocity[axis], liquid->saved[axis]);
  PetscFunctionReturn(0);
}

PetscErrorCode liquid_start(Liquid *liquid)
{
  const DeckNode *velocity = deck_find(liquid->section, "initial.velocity");
  const Step instant = {0};
  PetscFunctionBeginUser;
  PetscCall(liquid_fill(liquid));
  PetscCall(liquid_to_grid(liquid, &instant));
  PetscCall(liquid_find_surface(liquid, &instant));
  if (liquid->wet_cells == 0 && !deck_count(deck_find(liquid->section, "emitters")) && !liquid->grid->domain.stands_in)
    deck_warn(liquid->world, deck_find(liquid->section, "fill"),
              "it fills no cell by half, so the liquid has no pressure; fill more, or use finer cells");
  for (int axis = 0; axis < liquid->world->dimensions; axis++)
    PetscCall(grid_evaluate(liquid->grid, deck_item(velocity, axis), (Location)axis, 0, liquid->velocity[axis]));
  PetscCall(liquid_add_forces(liquid, &instant));
  PetscCall(liquid_remove_divergence(liquid, 1));
  PetscCall(bear_weight(liquid));
  PetscCall(liquid_extend(liquid, &instant));
  PetscCall(liquid_blend(liquid, 0));
  PetscFunctionReturn(liquid->vorticity_array ? liquid_remember_vorticity(liquid, &instant) : 0);
}
