/* Contact points are found before the bodies touch, within a margin that grows
 * with their speed, and are used again while the pair barely moves. Impulses pass from old points to new ones. */
#include "rigid/encounter.h"

#include <string.h>

/* As shares of pair_size. */
#define REUSE_SHIFT 0.005
#define GRAZE 0.005      /* an overlap this thin is a seam, not an obstacle */
#define BLOW 0.01        /* an approach in one cycle */
#define MOST_TRAVEL 0.45 /* in a cycle, by two bodies that are near each other */

#define REUSE_TURN 2e-3    /* radians */
#define ROUND_REUSE 0.02   /* scales both limits for a cylinder or capsule, whose point of contact moves as it rolls */
#define SAME_DIRECTION 0.8 /* a cosine */

static bool bears_load(const Contact *contact, Vec3 normal)
{
  if (!contact->count || vec_dot(contact->normal, normal) < SAME_DIRECTION) return false;
  for (int i = 0; i < contact->count; i++)
    if (contact->loads[i][3] > 0) return true;
  return false;
}

KERNEL void encounter_begin(const Body *a, const Body *b, Encounter *e)
{
  const bool b_is_smaller = a->shape->reach > b->shape->reach;
  const Body *small = b_is_smaller ? b : a, *large = b_is_smaller ? a : b;
  e->a = a;
  e->b = b;
  e->size = pair_size(a, b);
  e->cycle = lesser(a->cycle, b->cycle);
  e->wander = a->wander + b->wander;
  e->velocity = vec_sub(b->course, a->course);
  if (b->motion == MOTION_PRESCRIBED && b->shape->kind == SHAPE_PLANE) {
    const double tilting = vec_length(vec_cross(b->swirl, quat_rotate(b->rotation, b->shape->normal)));
    e->wander += tilting * (vec_length(vec_sub(a->centre, b->centre)) + a->shape->reach);
  }
  /* Each body's own speed counts, since a third may stop either of them. */
  e->margin = SKIN * e->size + e->cycle * (a->speed + b->speed + e->wander);
  e->smaller = b_is_smaller;
  e->stance.position = quat_unrotate(large->rotation, vec_sub(small->centre, large->centre));
  e->stance.rotation = quat_multiply(quat_inverse(large->rotation), small->rotation);
}

static bool is_reusable(const Contact *contact, const Encounter *e)
{
  const Shape *a = e->a->shape, *b = e->b->shape;
  if (a->kind == SHAPE_SPHERE || b->kind == SHAPE_SPHERE) return false;
  const double slack = a->kind < SHAPE_BOX || b->kind < SHAPE_BOX ? ROUND_REUSE : 1,
               shift = slack * REUSE_SHIFT * e->size;
  const double most_turn = lesser(slack * REUSE_TURN, shift / lesser(a->reach, b->reach));
  const Quat turn = quat_multiply(e->stance.rotation, quat_inverse(contact->made_at.rotation));
  return e->margin <= contact->margin + REUSE_SHIFT * e->size &&
         vec_square(vec_sub(e->stance.position, contact->made_at.position)) <= shift * shift &&
         4 * vec_square(vec(turn.x, turn.y, turn.z)) <= most_turn * most_turn;
}

/* Each separation changes by how far the smaller body's point has drifted since it was found, as the larger sees it. */
static void reuse(Contact *contact, const Encounter *e)
{
  const Body *small = e->smaller ? e->b : e->a, *large = e->smaller ? e->a : e->b;
  const float *own = contact->own_normal, sign = e->smaller ? 1 : -1;
  const Vec3 normal = quat_rotate((contact->normal_on_b ? e->b : e->a)->rotation, vec(own[0], own[1], own[2]));
  const Mat3 now = mat_from_quat(small->rotation);
  const Mat3 then = mat_from_quat(quat_multiply(large->rotation, contact->made_at.rotation));
  const Vec3 moved = quat_rotate(large->rotation, vec_sub(e->stance.position, contact->made_at.position));
  const Quad shift = quad(moved, vec_dot(moved, normal)), along = quad(normal, 0);
  const Quad between = quad(vec_sub(small->centre, large->centre), 0);
  Quad axes[3], turns[3];
  for (int axis = 0; axis < 3; axis++) {
    const Vec3 turned = vec_sub(now.column[axis], then.column[axis]);
    axes[axis] = quad(now.column[axis], 0);
    turns[axis] = quad(turned, vec_dot(turned, normal));
  }
  /* A point on a face follows the other body's corner, or the two forces would make a couple. */
  const float follows = contact->normal_on_b == e->smaller ? 1 : 0;
  float least = INFINITY;
  for (int i = 0; i < contact->count; i++) {
    const Quad anchor = contact->anchors[i], drift = shift + quad_apply(turns, anchor);
    const Quad arm = quad_apply(axes, anchor) - follows * (drift - drift[3] * along);
    const float separation = anchor[3] + sign * drift[3];
    contact->points[i].arms[e->smaller] = quad_with(arm, separation);
    contact->points[i].arms[!e->smaller] = quad_with(arm + between - sign * separation * along, separation);
    least = separation < least ? separation : least;
  }
  contact->normal = normal;
  contact->separation = least;
}

/* Moves b along its course to where it strikes, by conservative advancement (Mirtich's thesis, Berkeley 1996), and
 * takes the manifold from there: a glancing blow gets its true normal, and a near miss none. Flat bodies go on by
 * GRAZE, so that one which slides over a seam between two others does not trip. Returns the time by which b
 * was moved. */
static double foresee(const Encounter *e, PartPair parts, Pose pose, double horizon, Manifold *manifold)
{
  const Shape *a = e->a->shape, *b = e->b->shape;
  const Vec3 velocity = quat_unrotate(e->a->rotation, e->velocity);
  const double overshoot = a->kind > SHAPE_CAPSULE && b->kind > SHAPE_CAPSULE ? GRAZE * e->size : 0;
  double time = 0;
  for (int round = 0; round < 12 && manifold->distance <= e->margin; round++) {
    const double closing = -vec_dot(velocity, manifold->normal), way = manifold->distance + overshoot;
    if (way < 0.2 * overshoot + 1e-5 * e->size || closing * horizon < 0.1 * GRAZE * e->size) break;
    if (manifold->distance > closing * (horizon - time)) break;
    time += way / closing;
    parts_collide(a, b, parts, (Pose){vec_add_scaled(pose.position, time, velocity), pose.rotation}, e->margin,
                  manifold);
  }
  return time;
}

/* Each old point leaves its impulses to the nearest new one, so the total is kept. */
static void inherit(const Contact *old, const ContactPoint *points, int count, Quad *loads)
{
  for (int i = 0; i < old->count; i++) {
    if (old->loads[i][3] == 0) continue;
    int heir = 0;
    double nearest = INFINITY;
    for (int j = 0; j < count; j++) {
      const double square = vec_square(quad_vector(points[j].arms[old->smaller] - old->points[i].arms[old->smaller]));
      heir = square < nearest ? j : heir;
      nearest = lesser(square, nearest);
    }
    loads[heir] += old->loads[i];
  }
}

/* The manifold shows the bodies `ahead` in time, when they were `distance` apart at the start. */
static void adopt(Contact *contact, const Encounter *e, const Manifold *manifold, double ahead, double distance)
{
  const Mat3 turn_a = mat_from_quat(e->a->rotation), turn_b = mat_from_quat(e->b->rotation);
  const Vec3 between = vec_add_scaled(vec_sub(e->b->centre, e->a->centre), ahead, e->velocity);
  const Vec3 normal = mat_apply(&turn_a, manifold->normal);
  const Vec3 own_normal = manifold->on_b ? mat_apply_transposed(&turn_b, normal) : manifold->normal;
  const double approach = ahead * greater(-vec_dot(e->velocity, normal), 0);
  ContactPoint points[MANIFOLD_POINTS] = {0};
  Quad loads[MANIFOLD_POINTS] = {0};
  contact->separation = INFINITY;
  for (int i = 0; i < manifold->count; i++) {
    const double found = manifold->separations[i];
    const double separation = ahead > 0 ? greater(found + approach, lesser(distance, 0)) : found;
    const Vec3 on_a = vec_sub(manifold->points[i], e->a->shape->centre), arm_a = mat_apply(&turn_a, on_a);
    const Vec3 arm_b = vec_sub(vec_add_scaled(arm_a, found, normal), between);
    points[i] = (ContactPoint){{quad(arm_a, separation), quad(arm_b, separation)}};
    contact->anchors[i] = quad(e->smaller ? mat_apply_transposed(&turn_b, arm_b) : on_a, found);
    contact->separation = lesser(contact->separation, separation);
  }
  if (contact->count && vec_dot(contact->normal, normal) >= SAME_DIRECTION)
    inherit(contact, points, manifold->count, loads);
  memcpy(contact->points, points, sizeof points);
  memcpy(contact->loads, loads, sizeof loads);
  contact->count = manifold->count;
  contact->normal_on_b = manifold->on_b;
  contact->smaller = e->smaller;
  contact->normal = normal;
  for (int axis = 0; axis < 3; axis++) contact->own_normal[axis] = (float)own_normal.at[axis];
  contact->made_at = e->stance;
  contact->margin = ahead > 0 ? -INFINITY : (float)e->margin;
}

/* Bodies that are near each other move by a part of their size at most, so that the contact which one finds holds for
 * the whole cycle, and the one that is struck cannot pass through a third. Turning counts double: it bends the path. */
static double cycle_allowed(const Encounter *e, double distance, Vec3 normal)
{
  const double sliding =
      e->b->shape->kind == SHAPE_PLANE ? fabs(vec_dot(e->velocity, normal)) : vec_length(e->velocity);
  const double speed = greater(sliding + e->wander, 2 * e->wander);
  const double travel = MOST_TRAVEL * e->size / (1 + greater(e->a->restitution, e->b->restitution));
  return speed > 0 ? greater(distance - travel, travel) / speed : INFINITY;
}

/* Parts off the course count as far as a bounce can take the bodies before they are surveyed again. */
void encounter_parts(const Encounter *e, PartPairs *near)
{
  const Body *a = e->a, *b = e->b;
  const double aside = lesser(a->speed, b->speed) + e->wander;
  const double margin = lesser(e->margin, (SKIN + MOST_TRAVEL) * e->size + e->cycle * aside);
  parts_near(a->shape, b->shape, pose_relative(body_pose(a), body_pose(b)),
             quat_unrotate(a->rotation, vec_scale(e->cycle, e->velocity)), margin, near);
}

static void note_blow(const Encounter *e, Contact *contact)
{
  const double closing = -vec_dot(e->velocity, contact->normal) * e->cycle;
  contact->hit = closing > BLOW * e->size && closing > contact->separation;
}

NEVER_INLINE static double seek_points(const Encounter *e, Contact *contact)
{
  const Body *a = e->a, *b = e->b;
  const Pose pose = pose_relative(body_pose(a), body_pose(b));
  Manifold manifold;
  parts_collide(a->shape, b->shape, contact->parts, pose, e->margin, &manifold);
  const double distance = manifold.distance;
  const Vec3 normal = quat_rotate(a->rotation, manifold.normal);
  const double allowed = cycle_allowed(e, distance, normal);
  const bool may_strike = b->shape->kind != SHAPE_PLANE && !bears_load(contact, normal);
  const double ahead = may_strike ? foresee(e, contact->parts, pose, lesser(allowed, e->cycle), &manifold) : 0;
  if (manifold.count) {
    adopt(contact, e, &manifold, ahead, distance);
    note_blow(e, contact);
  } else {
    contact->count = 0;
  }
  return allowed;
}

KERNEL double encounter_update(const Encounter *e, Contact *contact)
{
  if (!contact->count || !is_reusable(contact, e)) return seek_points(e, contact);
  reuse(contact, e);
  note_blow(e, contact);
  return cycle_allowed(e, contact->separation, contact->normal);
}
