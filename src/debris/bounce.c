/* A step is a row of legs: flights, and slides along a surface. Each ends at a touch, where Newton's restitution and
 * Coulomb's friction act. Bounces and slides on a plane are exact at any step, without drag. */
#include "debris/bounce.h"

enum { MOST_BOUNCES = 4, MOST_TOUCHES = 10 };
static const double least_hop = 0.1; /* of the radius */
static const double instant = 1e-9;  /* of the step */

/* A touch in world axes. */
typedef struct {
  Vec3 normal;
  Vec3 velocity; /* of the surface */
} Footing;

typedef struct {
  Phase from, to;
  double start, end; /* shares of the step */
  bool slides;
  Footing footing; /* that it starts from; 0 for the first */
} Leg;

static Footing footing_of(const Touch *touch, double share, double dt)
{
  const Collider *body = touch->collider;
  if (!body->moved) return (Footing){.normal = quat_rotate(body->pose.rotation, touch->normal)};
  const Vec3 shift = vec_sub(pose_to_world(body->pose, touch->point), pose_to_world(body->earlier, touch->point));
  return (Footing){quat_rotate(collider_pose(body, share).rotation, touch->normal), vec_scale(1 / dt, shift)};
}

static Vec3 without(Vec3 vector, Vec3 normal)
{
  return vec_add_scaled(vector, -vec_dot(vector, normal), normal);
}

static Vec3 shortened(Vec3 vector, double by)
{
  const double length = vec_length(vector);
  return length > by ? vec_scale(1 - by / length, vector) : vec(0, 0, 0);
}

/* The last root in [0, 1] of the parabola that has those heights at its ends, and that slope at its start. */
static double landing(const double heights[2], double slope)
{
  const double bend = heights[1] - heights[0] - slope;
  const double root = sqrt(greater(slope * slope - 4 * bend * heights[0], 0));
  if (slope > 0) return lesser((slope + root) / (-2 * bend), 1);
  return heights[0] > 0 ? lesser(2 * heights[0] / (root - slope), 1) : 0;
}

/* Ends the leg where its curve, rather than its chord, meets the surface. */
static void cut_short(Leg *leg, Touch *touch, Drive drive, double dt)
{
  const double span = leg->end - leg->start;
  const Footing footing = footing_of(touch, leg->start, dt);
  const double slope = span * dt * vec_dot(footing.normal, vec_sub(leg->from.velocity, footing.velocity));
  const double along = leg->slides ? touch->along : landing(touch->heights, slope);
  leg->end = leg->start + along * span;
  const Pose pose = collider_pose(touch->collider, leg->end);
  if (leg->slides) {
    leg->to.velocity = vec_between(leg->from.velocity, leg->to.velocity, along);
  } else {
    leg->to = fly(leg->from, drive, along * span * dt);
    touch->point =
        vec_add(touch->point, without(vec_sub(pose_to_local(pose, leg->to.position), touch->point), touch->normal));
  }
  leg->to.position = pose_to_world(pose, touch->point);
}

/* Turns a flight that would press into the surface into a slide along it. Friction takes its share of the speed and
 * of the distance that the surface has kept the chip from gaining. */
static void slide_if_pressed(Leg *leg, const Touch *touch, const Surroundings *around)
{
  const Footing footing = leg->footing;
  const Pose pose = touch->collider->pose;
  const Vec3 free_way = vec_sub(pose_to_local(pose, leg->to.position), touch->point);
  const double depth = -vec_dot(free_way, touch->normal);
  if (depth <= 0) return;
  const Vec3 first = vec_sub(leg->from.velocity, footing.velocity), last = vec_sub(leg->to.velocity, footing.velocity);
  const Vec3 slip = without(last, footing.normal);
  const double grip = around->friction * greater(-vec_dot(last, footing.normal), 0), spare = grip - vec_length(slip);
  Vec3 way = shortened(without(free_way, touch->normal), around->friction * depth);
  if (spare > 0) {
    const double speed = vec_length(first), until_stop = (leg->end - leg->start) * around->dt * speed / (speed + spare);
    way = without(quat_unrotate(pose.rotation, vec_scale(until_stop / 2, first)), touch->normal);
  }
  leg->to = (Phase){pose_to_world(pose, vec_add(touch->point, way)), vec_add(footing.velocity, shortened(slip, grip))};
  leg->slides = true;
}

/* The sum of multiples of two unit normals that has those components along them. Returns the multiples too. */
static Vec3 span_normals(Vec3 one, Vec3 other, double along_one, double along_other, double multiples[2])
{
  const double cosine = vec_dot(one, other), scale = 1 / (1 - cosine * cosine);
  multiples[0] = scale * (along_one - cosine * along_other);
  multiples[1] = scale * (along_other - cosine * along_one);
  return vec_add_scaled(vec_scale(multiples[0], one), multiples[1], other);
}

/* Turns a leg that would press into the surface that the chip was on before into a slide along their crease, as before
 * a plough. Surfaces that are nearly parallel have none. */
static void slide_in_crease(Leg *leg, Footing former, Drive drive, const Surroundings *around)
{
  const Footing own = leg->footing;
  const double time = (leg->end - leg->start) * around->dt, cosine = vec_dot(own.normal, former.normal);
  const Vec3 way = vec_add_scaled(vec_sub(leg->to.position, leg->from.position), -time, former.velocity);
  if (vec_dot(way, former.normal) >= 0 || cosine < -0.5 || cosine > 0.999) return;
  const Vec3 crease = vec_unit_or(vec_cross(own.normal, former.normal), own.normal);
  const Vec3 unhindered = fly(leg->from, drive, time).velocity;
  double pushes[2];
  const Vec3 across = span_normals(own.normal, former.normal, vec_dot(own.velocity, own.normal),
                                   vec_dot(former.velocity, former.normal), pushes);
  const Vec3 change = vec_sub(across, unhindered);
  span_normals(own.normal, former.normal, vec_dot(change, own.normal), vec_dot(change, former.normal), pushes);
  const double grip = around->friction * (greater(pushes[0], 0) + greater(pushes[1], 0));
  const double surface = vec_dot(crease, pushes[0] > pushes[1] ? own.velocity : former.velocity);
  const double slip = vec_dot(crease, unhindered) - surface, last = surface + slip - clamp(slip, -grip, grip);
  leg->from.velocity = vec_add_scaled(across, vec_dot(crease, leg->from.velocity), crease);
  leg->to.velocity = vec_add_scaled(across, last, crease);
  leg->to.position = vec_add_scaled(leg->from.position, time, vec_between(leg->from.velocity, leg->to.velocity, 0.5));
  leg->slides = true;
}

/* The leg that follows a touch, up to the step's end. */
static Leg rebound(Chip *chip, const Leg *leg, const Touch *touch, Drive drive, const Surroundings *around,
                   bool may_hop)
{
  const Footing footing = footing_of(touch, leg->end, around->dt);
  const Vec3 relative = vec_sub(leg->to.velocity, footing.velocity);
  const double closing = greater(-vec_dot(relative, footing.normal), 0);
  const double pressing = -vec_dot(drive_acceleration(drive, footing.velocity), footing.normal);
  double parting = around->restitution * closing;
  if (!may_hop || parting * parting < 2 * least_hop * chip->radius * pressing) parting = 0;
  const Vec3 slip = shortened(without(relative, footing.normal), around->friction * (closing + parting));
  Leg next = {{leg->to.position, vec_add(footing.velocity, vec_add_scaled(slip, parting, footing.normal))},
              .start = leg->end,
              .end = 1,
              .footing = footing};
  next.to = fly(next.from, drive, (1 - next.start) * around->dt);
  if (parting == 0) slide_if_pressed(&next, touch, around);
  if (parting == 0 && (leg->slides || leg->end - leg->start < instant))
    slide_in_crease(&next, leg->footing, drive, around);
  chip->spin = lesser(chip->spin, vec_length(vec_sub(next.to.velocity, footing.velocity)) / chip->radius);
  return next;
}

static bool leg_touches(const Leg *leg, const Chip *chip, const Scene *scene, Touch *touch)
{
  return scene_first_touch(scene, (Chord){leg->from.position, leg->to.position, leg->start, leg->end}, chip->radius,
                           touch);
}

/* A leg that was cut short has a new chord, which may meet something else first. */
static void find_first_touch(Leg *leg, Touch *touch, const Chip *chip, Drive drive, const Surroundings *around)
{
  Touch sooner;
  for (int tries = 1;; tries++) {
    cut_short(leg, touch, drive, around->dt);
    if (tries == MOST_TOUCHES || leg->slides || leg->end - leg->start < instant) return;
    if (!leg_touches(leg, chip, around->scene, &sooner)) return;
    *touch = sooner;
  }
}

/* A chip that is wedged goes along with what holds it. */
static Phase carried(const Collider *holder, Phase phase, double share, double dt)
{
  if (!holder || !holder->moved) return (Phase){.position = phase.position};
  const Touch held = {holder, .point = pose_to_local(collider_pose(holder, share), phase.position)};
  return (Phase){pose_to_world(holder->pose, held.point), footing_of(&held, 1, dt).velocity};
}

void chip_advance(Chip *chip, Drive drive, const Surroundings *around)
{
  Leg leg = {{chip->position, chip->velocity}, .end = 1};
  const Collider *holder = NULL;
  Touch touch;
  leg.to = fly(leg.from, drive, around->dt);
  for (int touches = 0;; touches++) {
    if (touches == MOST_TOUCHES ||
        (touches && vec_square(vec_sub(leg.to.position, chip->position)) > around->reach * around->reach)) {
      leg.to = carried(holder, leg.from, leg.start, around->dt);
      break;
    }
    if (!leg_touches(&leg, chip, around->scene, &touch)) break;
    find_first_touch(&leg, &touch, chip, drive, around);
    if (!holder || !holder->firm || touch.collider->firm) holder = touch.collider;
    leg = rebound(chip, &leg, &touch, drive, around, touches < MOST_BOUNCES);
  }
  chip->position = holder ? scene_lift(around->scene, leg.to.position, chip->radius) : leg.to.position;
  chip->velocity = leg.to.velocity;
  chip->rest = holder && vec_is_zero(chip->velocity) ? chip->rest + around->dt : 0;
  if (chip->rest > 0) chip->spin = 0;
  chip->turn += around->dt * chip->spin;
}
