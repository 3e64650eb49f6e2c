/* Prescribed motion. The deck gives a position and three angles as functions of t. Their rates come from one-sided
 * differences of second order, taken backward once there is a past, so a kink that is still to come does not show.
 * A cached body has its path from replay/. */
#include "rigid/path.h"
#include "rigid/near.h"
#include "rigid/replay/replay.h"
#include "rigid/replay/tween.h"
#include "rigid/roster.h"

typedef struct {
  Vec3 origin, degrees;
} Place;

static PetscErrorCode place_of(const Rigid *rigid, int64_t id, double time, Place *place)
{
  const int32_t group = group_of(rigid, id);
  const DeckNode *node = rigid->groups.items[group].node;
  Binding bindings[BODY_BINDINGS];
  body_bind(rigid, &(Body){.group = group, .copy = id - rigid->groups.items[group].first_id}, time, bindings);
  *place = (Place){0};
  const PetscErrorCode code = deck_evaluate(node, "position", bindings, BODY_BINDINGS, place->origin.at);
  return code ? code : deck_evaluate(node, "rotation", bindings, BODY_BINDINGS, place->degrees.at);
}

static int64_t leader_of(const Body *body)
{
  return body->glued ? body->glued->cluster.anchor : body->id;
}

static PetscErrorCode place_at(const Rigid *rigid, const Body *body, double time, Place *place)
{
  return place_of(rigid, leader_of(body), time, place);
}

/* (to - from) / duration */
static Place mean_rate(Place from, Place to, double duration)
{
  return (Place){vec_scale(1 / duration, vec_sub(to.origin, from.origin)),
                 vec_scale(1 / duration, vec_sub(to.degrees, from.degrees))};
}

/* Each angle turns about its axis as the later rotations have left it. */
static Vec3 spin_from_rates(Vec3 degrees, Vec3 rates)
{
  const double y = degrees.y * PI / 180, z = degrees.z * PI / 180;
  const Mat3 axes = {{vec(cos(y) * cos(z), cos(y) * sin(z), -sin(y)), vec(-sin(z), cos(z), 0), vec(0, 0, 1)}};
  return mat_apply(&axes, vec_scale(PI / 180, rates));
}

/* From the mean rates of the last three intervals. One that holds a jump stands far from the other two, and
 * is ignored. */
static Vec3 rate_from(Vec3 first, Vec3 second, Vec3 third)
{
  Vec3 rate = vec_between(first, second, -0.5);
  for (int axis = 0; axis < 3; axis++) {
    const double a = first.at[axis], b = second.at[axis], c = third.at[axis];
    if (fabs(a - b) > 4 * lesser(fabs(b - c), fabs(a - c))) rate.at[axis] = clamp(c, lesser(a, b), greater(a, b));
  }
  return rate;
}

static PetscErrorCode place_and_rate(const Rigid *rigid, const Body *body, double time, Place *now, Place *rate)
{
  /* A power of two, so that adding it to the time rounds nothing away. */
  const double size = ldexp(1, ilogb(greater(1e-3 * rigid->cycle, 1e-9 * time)));
  const double step = time >= 3 * size ? -size : size;
  Place places[4], rates[3];
  PetscFunctionBeginUser;
  for (int n = 0; n < LENGTH(places); n++) PetscCall(place_at(rigid, body, time + n * step, &places[n]));
  for (int n = 0; n < LENGTH(rates); n++) rates[n] = mean_rate(places[n], places[n + 1], step);
  *now = places[0];
  *rate = (Place){rate_from(rates[0].origin, rates[1].origin, rates[2].origin),
                  rate_from(rates[0].degrees, rates[1].degrees, rates[2].degrees)};
  PetscFunctionReturn(0);
}

static Vec3 centre_at(const Body *body, Place place)
{
  const Cluster *cluster = body->glued ? &body->glued->cluster : NULL;
  const Vec3 own =
      cluster ? quat_rotate(cluster->unturn, vec_sub(body->start.position, cluster->origin)) : body->shape->centre;
  return pose_to_world((Pose){place.origin, rotation_from_degrees(place.degrees)}, own);
}

/* Of the body's own centre. */
static Flight replayed(const Rigid *rigid, const Body *body, double time)
{
  if (!body->glued) return replay_flight(rigid, body->id, time);
  Flight flight = replay_shift(rigid, leader_of(body), time);
  const Vec3 arm = quat_rotate(flight.rotation, body->start.position);
  flight.centre = vec_add(flight.centre, arm);
  flight.velocity = vec_add(flight.velocity, vec_cross(flight.spin, arm));
  return flight;
}

Stride path_stride(const Rigid *rigid, const Body *body, double start, double duration)
{
  if (id_is_recorded(rigid, leader_of(body))) {
    const Flight ends[] = {replayed(rigid, body, start), replayed(rigid, body, start + duration)};
    return flight_stride(&ends[0], &ends[1], duration);
  }
  Place from, to;
  /* A path need not be defined beyond the end of the run. Within the run, path_follow reports it. */
  if (place_at(rigid, body, start, &from) || place_at(rigid, body, start + duration, &to))
    return (Stride){body->velocity, body->spin};
  return (Stride){vec_scale(1 / duration, vec_sub(centre_at(body, to), centre_at(body, from))),
                  spin_from_rates(vec_between(from.degrees, to.degrees, 0.5), mean_rate(from, to, duration).degrees)};
}

static PetscErrorCode follow_deck(const Rigid *rigid, Body *body, double time)
{
  Place now, rate;
  PetscFunctionBeginUser;
  PetscCall(place_and_rate(rigid, body, time, &now, &rate));
  Flight flight = {now.origin, rotation_from_degrees(now.degrees), rate.origin,
                   spin_from_rates(now.degrees, rate.degrees)};
  if (body->glued) {
    flight.rotation = quat_multiply(flight.rotation, body->glued->cluster.unturn);
  } else {
    flight.centre = centre_at(body, now);
    flight.velocity = vec_add(rate.origin, vec_cross(flight.spin, vec_sub(flight.centre, now.origin)));
  }
  body_carry(body, flight);
  PetscFunctionReturn(0);
}

PetscErrorCode path_follow(const Rigid *rigid, Body *body, double time)
{
  const bool is_recorded = id_is_recorded(rigid, leader_of(body));
  PetscFunctionBeginUser;
  if (is_recorded)
    body_carry(body, (body->glued ? replay_shift : replay_flight)(rigid, leader_of(body), time));
  else
    PetscCall(follow_deck(rigid, body, time));
  /* Only contacts need the course. */
  const Stride stride = rigid->dynamic_count ? path_stride(rigid, body, time, rigid->cycle) : (Stride){0};
  body->course = stride.velocity;
  body->swirl = stride.spin;
  body->time = time;
  PetscFunctionReturn(0);
}

void path_mount(const Rigid *rigid, Cluster *cluster)
{
  Place start = {0}; /* all cached bodies are mounted alike, so that a cluster can pass from one to another */
  if (!id_is_recorded(rigid, cluster->anchor))
    (void)place_of(rigid, cluster->anchor, 0, &start); /* the anchor was made from this */
  cluster->origin = start.origin;
  cluster->unturn = quat_inverse(rotation_from_degrees(start.degrees));
}

const Body *body_at(const Rigid *rigid, const Body *body, double time, Body *scratch)
{
  if (body->motion != MOTION_PRESCRIBED || body->time == time) return body;
  *scratch = *body;
  (void)path_follow(rigid, scratch, time); /* its owner has been there */
  body_sweep(scratch);
  return scratch;
}

/* From above, since most of a cache's many bodies pass the first trial. */
static double replayed_steady_time(const Rigid *rigid, const Body *body, double lever, double tolerance, double least,
                                   double most)
{
  while (most > least) {
    const Stride mean = path_stride(rigid, body, rigid->time, most);
    const double stray =
        vec_length(vec_sub(mean.velocity, body->velocity)) + lever * vec_length(vec_sub(mean.spin, body->spin));
    if (stray * most <= tolerance) return most;
    most *= lesser(sqrt(tolerance / (stray * most)), 0.8);
  }
  return least;
}

double path_steady_time(const Rigid *rigid, const Body *body, double tolerance, double least, double most)
{
  const double lever = body->shape->kind == SHAPE_PLANE ? rigid->length : body->shape->reach;
  if (id_is_recorded(rigid, body->id)) return replayed_steady_time(rigid, body, lever, tolerance, least, most);
  Place now, rate, then;
  if (place_and_rate(rigid, body, rigid->time, &now, &rate)) return least;
  double steady = least;
  while (steady < most) {
    const double trial = lesser(1.5 * steady, most);
    if (place_at(rigid, body, rigid->time + trial, &then)) break;
    const Place mean = mean_rate(now, then, trial);
    const double stray = vec_length(vec_sub(mean.origin, rate.origin)) +
                         lever * PI / 180 * vec_length(vec_sub(mean.degrees, rate.degrees));
    if (stray * trial > tolerance) break;
    steady = trial;
  }
  return steady;
}
