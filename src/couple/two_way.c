/* The bodies' answer to the pressure is part of its equation (Batty, Bertails and Bridson, SIGGRAPH 2007). With G the
 * map from their motion V to the volume that leaves each cell, G^T p is their load, and
 *
 *   V = V* + dt M^-1 G^T p,    so that    -div(a grad p) + density G M^-1 G^T p / cell volume = the usual right side.
 *
 * Each free body thus adds a term of rank six, and the fluid's added mass acts at once, however light the body.
 * Friction, and the pressure of a Runge-Kutta step's stages, are known beforehand and go into V*. */
#include "couple/two_way.h"

#include "couple/wetted.h"
#include "rigid/meeting.h"

/* In cells. A body is corrected in speed alone, so its place may be wrong by half of this. */
static const double largest_correction = 0.5;

/* In cells. An adaptive step keeps a body this near to its path. */
static const double largest_stray = 0.05;

struct TwoWay {
  Gas *gas; /* one of these two is NULL */
  Liquid *liquid;
  const Solids *solids;
  double kinematic_viscosity;
  Rigid *rigid;
  Obstacles *obstacles;
  WettedList wetted;
  bool has_warned;

  /* The bodies that this rank's gas has met during the part in hand. */
  LIST(int64_t) ids;
  Index places; /* of the ids in those lists */
  LIST(Screw) impulses;
  Freedom *freedoms;
  int32_t *seats;   /* of the free ones' carriers */
  Meeting carriers; /* of the ranks that have cells */
  Screw *changes;   /* for each seat */
  double dt;
};

static int32_t place_of(TwoWay *two_way, int32_t drawn_body)
{
  size_t count;
  const int64_t id = obstacles_drawn(two_way->obstacles, &count)[drawn_body].id;
  int32_t place = index_find(&two_way->places, id);
  if (place >= 0) return place;
  index_set(&two_way->places, id, place = (int32_t)two_way->ids.count);
  LIST_PUSH(two_way->ids, id);
  LIST_PUSH(two_way->impulses, (Screw){0});
  return place;
}

static void take_impulse(void *self, int32_t body, Vec3 point, Vec3 impulse)
{
  TwoWay *two_way = self;
  size_t count;
  const BodyImage *bodies = obstacles_drawn(two_way->obstacles, &count);
  if ((size_t)body >= count) return; /* a periodic face that a body at the other end has closed */
  const Screw about_centre = screw_about((Screw){.linear = impulse}, vec_sub(point, bodies[body].centre));
  const int32_t place = place_of(two_way, body);
  screw_fold(&two_way->impulses.items[place], &about_centre);
}

TwoWay *two_way_create(Gas *gas, Rigid *rigid, Obstacles *obstacles)
{
  TwoWay *two_way = NEW(TwoWay, 1);
  *two_way = (TwoWay){.gas = gas,
                      .solids = gas->solids,
                      .kinematic_viscosity = deck_number(gas->section, "kinematic_viscosity"),
                      .rigid = rigid,
                      .obstacles = obstacles};
  gas->friction = (FrictionTaker){take_impulse, two_way};
  return two_way;
}

TwoWay *two_way_create_for_liquid(Liquid *liquid, Rigid *rigid, Obstacles *obstacles)
{
  TwoWay *two_way = NEW(TwoWay, 1);
  *two_way = (TwoWay){.liquid = liquid,
                      .solids = liquid->solids,
                      .kinematic_viscosity = liquid->kinematic_viscosity,
                      .rigid = rigid,
                      .obstacles = obstacles};
  liquid->friction = (FrictionTaker){take_impulse, two_way};
  return two_way;
}

static PetscErrorCode forget_part(TwoWay *two_way)
{
  PetscFunctionBeginUser;
  two_way->ids.count = two_way->impulses.count = 0;
  free(two_way->places.slots);
  two_way->places = (Index){0};
  free(two_way->freedoms);
  free(two_way->seats);
  free(two_way->changes);
  two_way->freedoms = NULL;
  two_way->seats = NULL;
  two_way->changes = NULL;
  PetscCall(meeting_close(&two_way->carriers));
  PetscFunctionReturn(0);
}

PetscErrorCode two_way_destroy(TwoWay *two_way)
{
  PetscFunctionBeginUser;
  if (!two_way) PetscFunctionReturn(0);
  PetscCall(forget_part(two_way));
  free(two_way->wetted.items);
  free(two_way->ids.items);
  free(two_way->impulses.items);
  free(two_way);
  PetscFunctionReturn(0);
}

PetscErrorCode two_way_limit_step(const TwoWay *two_way, double *dt)
{
  return immersion_limit_step(two_way->rigid, largest_stray * domain_finest_spacing(&two_way->solids->grid->domain),
                              dt);
}

/* From here on, a wetted cell's body is a place in the part's lists. */
static void find_wetted(TwoWay *two_way)
{
  WettedList *wetted = &two_way->wetted;
  wetted_find(two_way->solids, two_way->obstacles, two_way->gas && two_way->gas->viscosity, wetted);
  for (size_t n = 0; n < wetted->count; n++) wetted->items[n].body = place_of(two_way, wetted->items[n].body);
}

/* Adds the impulse of a pressure on the stepped surface, and on the true one, each for its own time. */
static void add_pressure(TwoWay *two_way, const Real *pressure, double on_stepped, double on_area)
{
  for (const Wetted *at = two_way->wetted.items; at < two_way->wetted.items + two_way->wetted.count; at++) {
    Screw *impulse = &two_way->impulses.items[at->body];
    *impulse = screw_add_scaled(*impulse, on_stepped * pressure[at->cell], at->stepped);
    *impulse = screw_add_scaled(*impulse, on_area * pressure[at->cell], at->area);
  }
}

PetscErrorCode two_way_note_pressure(void *self, const Step *part)
{
  TwoWay *two_way = self;
  find_wetted(two_way);
  add_pressure(two_way, two_way->gas->pressure, part->dt, 0);
  return 0;
}

/* The rank whose cells lie nearest to a point. */
static int32_t host_near(const Grid *grid, Vec3 point)
{
  const Domain *domain = &grid->domain;
  int cell[3];
  for (int axis = 0; axis < 3; axis++)
    cell[axis] =
        (int)clamp((point.at[axis] - domain->lower.at[axis]) / domain->spacing.at[axis], 0, domain->cells[axis] - 1);
  return grid_owner(grid, cell);
}

static PetscErrorCode meet_bodies(TwoWay *two_way)
{
  const Grid *grid = two_way->solids->grid;
  const size_t count = two_way->ids.count;
  const FluidPart part = {two_way->dt, two_way->kinematic_viscosity, domain_finest_spacing(&grid->domain)};
  PetscFunctionBeginUser;
  two_way->freedoms = NEW(Freedom, count);
  two_way->seats = NEW(int32_t, count);
  PetscCall(immersion_begin_part(two_way->rigid, part, two_way->ids.items, count, two_way->freedoms));
  for (size_t n = 0; n < count; n++) {
    const Freedom *freedom = &two_way->freedoms[n];
    if (!freedom->is_free) continue;
    two_way->seats[n] =
        meeting_seat(&two_way->carriers, (Seat){freedom->carrier, grid->world->rank}, host_near(grid, freedom->centre));
  }
  PetscCall(meeting_convene(grid->world, &two_way->carriers));
  two_way->changes = NEW(Screw, two_way->carriers.seats.count);
  PetscFunctionReturn(0);
}

/* A Yielding's function. */
static PetscErrorCode add_outflow(void *self, const Real *pressure, double scale, Real *sum)
{
  TwoWay *two_way = self;
  const size_t count = two_way->ids.count;
  const Wetted *first = two_way->wetted.items, *end = first + two_way->wetted.count;
  const double per_volume = scale / domain_cell_volume(&two_way->solids->grid->domain);
  Screw *bodies = NEW(Screw, count), *carriers = two_way->changes; /* impulses at first, and then motions */
  PetscFunctionBeginUser;
  for (size_t n = 0; n < count && !pressure; n++) bodies[n] = two_way->impulses.items[n];
  for (const Wetted *at = first; at < end && pressure; at++)
    bodies[at->body] = screw_add_scaled(bodies[at->body], two_way->dt * pressure[at->cell], at->area);
  for (size_t seat = 0; seat < two_way->carriers.seats.count; seat++) carriers[seat] = (Screw){0};
  for (size_t n = 0; n < count; n++) {
    const Screw impulse = screw_about(bodies[n], two_way->freedoms[n].arm);
    if (two_way->freedoms[n].is_free) screw_fold(&carriers[two_way->seats[n]], &impulse);
  }
  PetscCall(meeting_hold(&two_way->carriers, carriers, sizeof *carriers, screw_fold));
  for (size_t n = 0; n < count; n++) {
    const Freedom *freedom = &two_way->freedoms[n];
    const Screw answer = freedom->is_free ? freedom_answer(freedom, carriers[two_way->seats[n]]) : (Screw){0};
    bodies[n] = screw_add_scaled(answer, !pressure, freedom->drift);
    bodies[n].linear = vec_add(bodies[n].linear, vec_cross(bodies[n].angular, freedom->arm));
  }
  for (const Wetted *at = first; at < end; at++)
    sum[at->cell] += per_volume * (vec_dot(at->area.linear, bodies[at->body].linear) +
                                   vec_dot(at->area.angular, bodies[at->body].angular));
  free(bodies);
  PetscFunctionReturn(0);
}

PetscErrorCode two_way_project(void *self, const Step *part)
{
  TwoWay *two_way = self;
  Gas *gas = two_way->gas;
  const Real *pressure = gas ? gas_last_pressure(gas) : two_way->liquid->pressure;
  const Yielding yielding = {add_outflow, two_way};
  PetscFunctionBeginUser;
  two_way->dt = part->dt;
  find_wetted(two_way);
  /* The equation has the true surface, so what the steps add to that is taken from the pressure before. */
  if (gas && gas->viscosity) add_pressure(two_way, pressure, part->dt, -part->dt);
  if (two_way->liquid) liquid_visit_added_impulses(two_way->liquid, part->dt, take_impulse, two_way);
  PetscCall(meet_bodies(two_way));
  PetscCall(gas ? gas_project_yielding(gas, part, &yielding)
                : liquid_project_yielding(two_way->liquid, part, &yielding));
  add_pressure(two_way, pressure, 0, part->dt);
  PetscCall(immersion_end_part(two_way->rigid, two_way->impulses.items));
  PetscFunctionReturn(forget_part(two_way));
}

PetscErrorCode two_way_finish(void *self, const Step *step)
{
  TwoWay *two_way = self;
  Gas *gas = two_way->gas;
  const Grid *grid = two_way->solids->grid;
  const double largest_kick = largest_correction * domain_finest_spacing(&grid->domain) / step->dt;
  int64_t id;
  PetscFunctionBeginUser;
  PetscCall(immersion_end_step(two_way->rigid, step->dt, largest_kick, &id));
  if (id != INT64_MAX && !two_way->has_warned) {
    two_way->has_warned = true;
    deck_warn(grid->world, rigid_body_entry(two_way->rigid, id),
              "the %s's force on it changes so much in a step that its path is off by part of a cell or more; take "
              "shorter steps, with time.dt or time.dt_max",
              gas ? "gas" : "liquid");
  }
  PetscCall(obstacles_update(two_way->obstacles, step));
  PetscFunctionReturn(gas ? gas_take_solids_velocity(gas) : 0);
}
