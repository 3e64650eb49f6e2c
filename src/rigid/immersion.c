/* With L the load that the bodies' step assumed and J the fluid's true impulse, a part's correction is
 *
 *   kick = (M + M')^-1 (J - L dt),    and then    L <- L + M kick / dt.
 *
 * It vanishes in a steady flow, so a body that rests in a wind does not creep. The pressure's part of J is found
 * together with the kick. Friction's is not, and would set a light body swinging. So such a body gets the virtual mass
 * M' of the fluid that sticks to it; since that resists only the change of its acceleration, the error is of second
 * order (Schwarz, Kempe and Froehlich, J. Comput. Phys. 281, 2015).
 *
 * A body does not answer in the ways that a wall has just stopped it, or a joint to one holds it. The wall takes that
 * part of J. */
#include "rigid/immersion.h"

#include "rigid/cycle.h"
#include "rigid/glue/glue.h"
#include "rigid/restraint.h"

/* An owned body, from one step of the bodies to the next. */
typedef struct {
  Freedom freedom;
  double mass_gain, inertia_gain; /* its carrier's (M + M') / M */
  double lightness;               /* added mass / (mass + added mass), at most */
  Screw gained;                   /* by its carrier */
  Screw surplus;                  /* its own share of M kick, and of what joints stop */
  Screw load;                     /* its carrier's L */
  Screw stale;                    /* its share of what stops took of L dt, and the fluid did not bring */
  bool has_struck;
  bool swings; /* it has joints, and nothing to strike */
} Floater;

struct Immersion {
  Floater *floaters;
  double dt;

  /* Of the part in hand. The first seats are those of the bodies that the fluid has named. */
  Meeting meeting;
  size_t named;
  int32_t *seats; /* of the owned bodies */
  Gathering clusters;
};

static Screw screw_of(Stride stride)
{
  return (Screw){stride.velocity, stride.spin};
}

static bool is_free(const Body *body)
{
  return body_motion(body) == MOTION_DYNAMIC;
}

static Vec3 arm_of(const Body *body)
{
  return vec_sub(body->centre, body_carrier(body).flight.centre);
}

/* What a carrier's bodies add up. */
typedef struct {
  Screw load;
  double clinging_mass, added_mass;
  Restraint restraint;
} Burden;

static void add_burden(void *sum, const void *value)
{
  Burden *total = sum;
  const Burden *part = value;
  screw_fold(&total->load, &part->load);
  total->clinging_mass += part->clinging_mass;
  total->added_mass += part->added_mass;
  restraint_join(&total->restraint, &part->restraint);
}

/* Collective. Replaces each glued piece's burden by its cluster's. */
static PetscErrorCode sum_by_carrier(const Rigid *rigid, Burden *burdens)
{
  Gathering *clusters = &rigid->immersion->clusters;
  PetscFunctionBeginUser;
  if (!rigid->has_glue) PetscFunctionReturn(0);
  Burden *totals = NEW(Burden, clusters->meeting.seats.count);
  for (size_t i = 0; i < rigid->owned; i++)
    if (clusters->seats[i] >= 0) add_burden(&totals[clusters->seats[i]], &burdens[i]);
  PetscCall(meeting_hold(&clusters->meeting, totals, sizeof *totals, add_burden));
  for (size_t i = 0; i < rigid->owned; i++)
    if (clusters->seats[i] >= 0) burdens[i] = totals[clusters->seats[i]];
  free(totals);
  PetscFunctionReturn(0);
}

/* The fluid that friction drags along in a part: a Stokes layer, the faces that are tied to the surface, and what
 * stands for steady drag. No convex shape has more area than a sphere of its volume to thickness. */
static double clinging_volume(const Body *body, FluidPart part)
{
  const double spread = part.kinematic_viscosity * part.dt, thickness = body->shape->thickness;
  const double layer = sqrt(spread) + lesser(part.cell_size / 2, 5 * spread / part.cell_size) + 4 * spread / thickness;
  return 4 * body->shape->volume / thickness * layer;
}

/* That of the sphere round it. */
static double most_added_mass(const Rigid *rigid, const Body *body)
{
  return rigid->fluid_density * 2 * PI / 3 * pow(body->shape->reach, 3);
}

static void find_freedom(const Body *body, Burden burden, double dt, Floater *floater)
{
  const Carrier carrier = body_carrier(body);
  const double clinging = burden.clinging_mass / carrier.mass;
  Freedom *freedom = &floater->freedom;
  floater->mass_gain = greater(clinging + 0.5, 1); /* a body can itself swing twice its own mass */
  floater->inertia_gain = greater(2.5 * clinging + 0.5, 1);
  floater->lightness = burden.added_mass / (burden.added_mass + carrier.mass);
  floater->load = burden.load;
  floater->has_struck = burden.restraint.has_struck;
  floater->swings = burden.restraint.is_jointed && !burden.restraint.may_strike;
  const Mat3 inverse_inertia =
      mat_rotate_tensor(carrier.inverse_inertia, carrier.flight.rotation, 1 / (carrier.mass * floater->inertia_gain));
  *freedom = (Freedom){true, carrier.id, carrier.flight.centre, .arm = arm_of(body)};
  for (int axis = 0; axis < 3; axis++) {
    freedom->to_push[axis].linear.at[axis] = 1 / (carrier.mass * floater->mass_gain);
    freedom->to_twist[axis].angular = mat_apply(&inverse_inertia, vec(axis == 0, axis == 1, axis == 2));
  }
  restraint_apply(&burden.restraint, body, freedom);
  freedom->drift = screw_add_scaled(floater->gained, -dt, freedom_answer(freedom, burden.load));
}

static PetscErrorCode find_freedoms(const Rigid *rigid, FluidPart part)
{
  Immersion *immersion = rigid->immersion;
  Burden *burdens = NEW(Burden, rigid->owned);
  int64_t *labels = NEW(int64_t, rigid->owned);
  Restraint *restraints = NEW(Restraint, rigid->owned);
  PetscFunctionBeginUser;
  PetscCall(restraints_find(rigid, part.dt, restraints));
  for (size_t i = 0; i < rigid->owned; i++) {
    const Body *body = &rigid->bodies.items[i];
    if (body->glued) labels[i] = body->glued->cluster.id;
    if (!is_free(body)) continue;
    burdens[i] =
        (Burden){screw_about(screw_of(body->fluid_load), arm_of(body)),
                 rigid->fluid_density * clinging_volume(body, part), most_added_mass(rigid, body), restraints[i]};
  }
  free(restraints);
  if (rigid->has_glue) PetscCall(gathering_open(rigid, labels, &immersion->clusters));
  PetscCall(sum_by_carrier(rigid, burdens));
  for (size_t i = 0; i < rigid->owned; i++)
    if (is_free(&rigid->bodies.items[i]))
      find_freedom(&rigid->bodies.items[i], burdens[i], part.dt, &immersion->floaters[i]);
  free(labels);
  free(burdens);
  PetscFunctionReturn(0);
}

static void keep_known(void *total, const void *value)
{
  if (((const Freedom *)value)->is_free) *(Freedom *)total = *(const Freedom *)value;
}

PetscErrorCode immersion_begin_part(Rigid *rigid, FluidPart part, const int64_t *ids, size_t count, Freedom *freedoms)
{
  PetscFunctionBeginUser;
  if (!rigid->immersion) {
    rigid->immersion = NEW(Immersion, 1);
    rigid->immersion->floaters = NEW(Floater, rigid->owned);
  }
  Immersion *immersion = rigid->immersion;
  Meeting *meeting = &immersion->meeting;
  const int rank = rigid->world->rank;
  immersion->dt = part.dt;
  immersion->named = count;
  immersion->seats = NEW(int32_t, rigid->owned);
  PetscCall(find_freedoms(rigid, part));
  for (size_t n = 0; n < count; n++) meeting_seat(meeting, (Seat){ids[n], rank}, home_rank(rigid, ids[n]));
  for (size_t i = 0; i < rigid->owned; i++) {
    const int64_t id = rigid->bodies.items[i].id;
    immersion->seats[i] = meeting_seat(meeting, (Seat){id, rank}, home_rank(rigid, id));
  }
  PetscCall(meeting_convene(rigid->world, meeting));
  Freedom *all = NEW(Freedom, meeting->seats.count);
  for (size_t i = 0; i < rigid->owned; i++) all[immersion->seats[i]] = immersion->floaters[i].freedom;
  PetscCall(meeting_hold(meeting, all, sizeof *all, keep_known));
  for (size_t n = 0; n < count; n++) freedoms[n] = all[n];
  free(all);
  PetscFunctionReturn(0);
}

static PetscErrorCode close_part(Immersion *immersion)
{
  PetscFunctionBeginUser;
  free(immersion->seats);
  immersion->seats = NULL;
  PetscCall(meeting_close(&immersion->meeting));
  PetscCall(gathering_close(&immersion->clusters));
  immersion->clusters = (Gathering){0};
  PetscFunctionReturn(0);
}

/* The carrier's own momentum, M V, in a motion. */
static Screw momentum_of(const Body *body, Screw motion)
{
  const Carrier carrier = body_carrier(body);
  const Mat3 inertia = mat_rotate_tensor(carrier.inertia, carrier.flight.rotation, carrier.mass);
  return (Screw){vec_scale(carrier.mass, motion.linear), mat_apply(&inertia, motion.angular)};
}

static Screw virtual_part(const Floater *floater, Screw momentum)
{
  return (Screw){vec_scale(floater->mass_gain - 1, momentum.linear),
                 vec_scale(floater->inertia_gain - 1, momentum.angular)};
}

static Screw stopped_part(const Body *body, const Floater *floater, Screw impulse)
{
  const Screw own = momentum_of(body, freedom_answer(&floater->freedom, impulse));
  return screw_add_scaled(impulse, -1, screw_add_scaled(own, 1, virtual_part(floater, own)));
}

/* `excess` is the carrier's J - L dt. Of that, its pieces share by mass what the virtual mass takes. */
static void kick(const Body *body, Screw excess, double dt, Floater *floater)
{
  const double share = body->mass / body_carried_mass(body);
  const Screw answer = freedom_answer(&floater->freedom, excess);
  floater->gained = screw_add_scaled(floater->gained, 1, answer);
  floater->surplus = screw_add_scaled(floater->surplus, -share, virtual_part(floater, momentum_of(body, answer)));
  if (!floater->has_struck) return;
  /* The blow will not come again, so the load leaves it out. */
  const Screw blow = stopped_part(body, floater, excess), assumed = stopped_part(body, floater, floater->load);
  const double shortfall = -vec_dot(blow.linear, assumed.linear);
  const double stale_time = shortfall > 0 ? lesser(dt, shortfall / vec_square(assumed.linear)) : 0;
  floater->surplus = screw_add_scaled(floater->surplus, -share, blow);
  floater->stale = screw_add_scaled(floater->stale, share * stale_time, assumed);
}

PetscErrorCode immersion_end_part(Rigid *rigid, const Screw *impulses)
{
  Immersion *immersion = rigid->immersion;
  Screw *all = NEW(Screw, immersion->meeting.seats.count);
  Burden *excesses = NEW(Burden, rigid->owned);
  PetscFunctionBeginUser;
  for (size_t n = 0; n < immersion->named; n++) all[n] = impulses[n];
  PetscCall(meeting_hold(&immersion->meeting, all, sizeof *all, screw_fold));
  for (size_t i = 0; i < rigid->owned; i++) {
    const Body *body = &rigid->bodies.items[i];
    const Screw excess = screw_add_scaled(all[immersion->seats[i]], -immersion->dt, screw_of(body->fluid_load));
    screw_fold(&immersion->floaters[i].surplus, &excess);
    if (is_free(body)) excesses[i].load = screw_about(excess, arm_of(body));
  }
  PetscCall(sum_by_carrier(rigid, excesses));
  for (size_t i = 0; i < rigid->owned; i++)
    if (is_free(&rigid->bodies.items[i]))
      kick(&rigid->bodies.items[i], excesses[i].load, immersion->dt, &immersion->floaters[i]);
  free(excesses);
  free(all);
  PetscFunctionReturn(close_part(immersion));
}

/* The share of the surplus by which the load follows. When a contact stops a light body, the fluid goes on pushing it
 * for a few steps. A load that kept up with that would overshoot, and make the body bounce; so where contacts or joints
 * have done more than the kick, it follows at a quarter of the critically damped rate. That lag would damp a body that
 * only swings on joints, and such a one cannot bounce. */
static double following_rate(const Rigid *rigid, const Body *body, const Floater *floater, double dt)
{
  if (floater->swings) return 1;
  const Vec3 acceleration = vec_add(rigid->world->gravity, body->pull.velocity);
  const Vec3 unhindered = vec_add_scaled(body->launch, dt, acceleration);
  const double hindrance = vec_length(vec_sub(body_carrier(body).flight.velocity, unhindered));
  const double push = vec_length(floater->gained.linear) + body->shape->reach * vec_length(floater->gained.angular);
  const double root = sqrt(floater->lightness), slow = (1 - root) / (1 + root) / 4;
  const double noise = 1e-6 * (vec_length(unhindered) + dt * vec_length(acceleration));
  const double hindered = hindrance > noise ? lesser((hindrance - noise) / (push + noise), 1) : 0;
  return 1 - (1 - slow) * hindered;
}

/* A body that had felt no load yet has flown without its added mass, even if something has stopped it since. */
static double blind_speed(const Rigid *rigid, const Body *body, const Floater *floater, double dt)
{
  if (!vec_is_zero(body->fluid_load.velocity) || rigid->groups.items[body->group].hidden_from_gas) return 0;
  const double gained = dt * vec_length(vec_add(rigid->world->gravity, body->pull.velocity));
  const double moved = vec_length(vec_sub(body_pose(body).position, body->earlier.position));
  return floater->lightness * lesser(gained, 2 * moved / dt);
}

PetscErrorCode immersion_end_step(Rigid *rigid, double dt, double largest_kick, int64_t *jolted)
{
  PetscFunctionBeginUser;
  *jolted = INT64_MAX;
  for (size_t i = 0; i < rigid->owned; i++) {
    Body *body = &rigid->bodies.items[i];
    const Floater *floater = &rigid->immersion->floaters[i];
    if (body->motion != MOTION_DYNAMIC) continue;
    const double rate = is_free(body) ? following_rate(rigid, body, floater, dt) : 1;
    const double error = greater(rate * vec_length(floater->gained.linear), blind_speed(rigid, body, floater, dt));
    /* However slowly it follows, it drops what is stale, such as the drag on a body that has now come to rest. */
    const Screw change = screw_add_scaled(screw_add_scaled((Screw){0}, rate, floater->surplus), -1, floater->stale);
    body->fluid_load = stride_add_scaled(body->fluid_load, 1 / dt, (Stride){change.linear, change.angular});
    if (!is_free(body)) continue;
    Flight flight = body_carrier(body).flight;
    flight.velocity = vec_add(flight.velocity, floater->gained.linear);
    flight.spin = vec_add(flight.spin, floater->gained.angular);
    body_carry(body, flight);
    if (error > largest_kick) *jolted = PetscMin(*jolted, body->id);
  }
  PetscCall(immersion_release(rigid));
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, jolted, 1, MPI_INT64_T, MPI_MIN, rigid->world->comm));
  PetscFunctionReturn(cycle_review(rigid));
}

/* The added mass may undo its share of the acceleration. A glued piece's own load says nothing of its cluster's. */
PetscErrorCode immersion_limit_step(const Rigid *rigid, double distance, double *dt)
{
  PetscFunctionBeginUser;
  for (const Body *body = rigid->bodies.items; body < rigid->bodies.items + rigid->owned; body++) {
    if (body->motion != MOTION_DYNAMIC || rigid->groups.items[body->group].hidden_from_gas) continue;
    const double added = most_added_mass(rigid, body);
    Vec3 force = vec_scale(body->mass - rigid->lifting_density * body->shape->volume, rigid->world->gravity);
    if (!body->glued) force = vec_add(force, body->fluid_load.velocity);
    const double doubt = added / (added + body->mass) * vec_length(force) / body->mass;
    if (doubt * *dt * *dt > 2 * distance) *dt = sqrt(2 * distance / doubt);
  }
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, dt, 1, MPI_DOUBLE, MPI_MIN, rigid->world->comm));
  PetscFunctionReturn(0);
}

PetscErrorCode immersion_release(Rigid *rigid)
{
  PetscFunctionBeginUser;
  if (!rigid->immersion) PetscFunctionReturn(0);
  PetscCall(close_part(rigid->immersion));
  free(rigid->immersion->floaters);
  free(rigid->immersion);
  rigid->immersion = NULL;
  PetscFunctionReturn(0);
}
