#include "rigid/restraint.h"

/* A stop that is within this angle of those before it adds nothing. */
static const double least_angle = 0.05;

/* A body that came nearer in a step by less than this share of its thickness was at rest. */
static const double least_approach = 5e-5;

static double gyration_radius(const Body *body)
{
  const Mat3 *inertia = body_carrier(body).inertia;
  return sqrt((inertia->column[0].x + inertia->column[1].y + inertia->column[2].z) / 2);
}

static void add_stop(Restraint *restraint, Screw stop)
{
  const double whole = sqrt(screw_dot(stop, stop));
  for (int n = 0; n < restraint->count; n++)
    stop = screw_add_scaled(stop, -screw_dot(stop, restraint->stops[n]), restraint->stops[n]);
  const double rest = sqrt(screw_dot(stop, stop));
  if (rest > least_angle * whole) restraint->stops[restraint->count++] = screw_add_scaled((Screw){0}, 1 / rest, stop);
}

static void stop_point(Restraint *restraint, const Body *body, Vec3 point, Vec3 direction)
{
  const Vec3 arm = vec_scale(1 / gyration_radius(body), vec_sub(point, body_carrier(body).flight.centre));
  add_stop(restraint, (Screw){direction, vec_cross(arm, direction)});
}

static bool is_against_the_unyielding(const Rigid *rigid, const Edge *edge)
{
  return body_motion(&rigid->bodies.items[edge->a]) == MOTION_DYNAMIC && edge->rank_b == NO_RANK;
}

/* The contact has stopped the body alone, and must yet stop the fluid behind it. One that has only borne a resting body
 * leaves it free, since the fluid may lift it. */
static void stop_at_contact(Restraint *restraint, const Body *a, const Body *b, const Contact *contact, double dt)
{
  const double gap = TOUCHING * pair_size(a, b);
  for (int n = 0; n < contact->count; n++) {
    const ContactPoint *point = &contact->points[n];
    const Vec3 wall = body_velocity_at(b, point_arm(point, 1));
    const double before = vec_dot(vec_sub(a->launch, wall), contact->normal);
    const double after = vec_dot(vec_sub(body_velocity_at(a, point_arm(point, 0)), wall), contact->normal);
    if (contact->loads[n][3] <= 0 || point_separation(point) > gap) continue;
    if (before * dt < least_approach * a->thickness || fabs(after) * dt > gap) continue;
    stop_point(restraint, a, vec_add(a->centre, point_arm(point, 0)), contact->normal);
    restraint->has_struck = true;
  }
}

static Pose frame_on(const Body *body, const Joint *joint)
{
  const Pose frame = joint->frames[joint->bodies[0] != body->id];
  return (Pose){vec_add(body->centre, quat_rotate(body->rotation, frame.position)),
                quat_multiply(body->rotation, frame.rotation)};
}

static void stop_at_joint(Restraint *restraint, const Body *body, const Joint *joint)
{
  if (joint->type == JOINT_SPRING || joint_yields(joint)) return;
  const int shifts = joint->type == JOINT_SLIDER ? 2 : 3;
  const int turns = joint->type == JOINT_BALL ? 0 : joint->type == JOINT_HINGE ? 2 : 3;
  const Pose frame = frame_on(body, joint);
  for (int axis = 0; axis < 3; axis++) {
    const Vec3 along = quat_rotate(frame.rotation, vec(axis == 0, axis == 1, axis == 2));
    if (axis < turns) add_stop(restraint, (Screw){.angular = along});
    if (axis < shifts) stop_point(restraint, body, frame.position, along);
  }
}

/* A limit is like a contact. The joint's other end is at rest. */
static void stop_at_limit(Restraint *restraint, const Body *body, const Joint *joint, double dt)
{
  const int side = (joint->parts[PART_UPPER] != 0) - (joint->parts[PART_LOWER] != 0);
  if (!side || joint->type == JOINT_BALL) return;
  const Pose frame = frame_on(body, joint);
  const Vec3 centre = body_carrier(body).flight.centre;
  Vec3 way = quat_rotate(frame.rotation, vec(0, 0, 1)); /* that the coordinate takes end 0 */
  if (joint->type == JOINT_HINGE) way = vec_cross(way, vec_sub(centre, frame.position));
  if (joint->type == JOINT_SPRING) way = vec_sub(joint->places[0].position, joint->places[1].position);
  way = vec_scale(joint->bodies[0] == body->id ? side : -side, vec_unit_or(way, vec(0, 0, 0)));
  if (vec_dot(body->launch, way) * dt < least_approach * body->thickness) return;
  stop_point(restraint, body, joint->type == JOINT_HINGE ? centre : frame.position, way);
  restraint->has_struck = true;
}

static bool outruns_the_step(const Joint *joint, const Body *body, double dt)
{
  const double arm = joint->type == JOINT_HINGE || joint->type == JOINT_BALL ? gyration_radius(body) : 1;
  return joint->stiffness * dt * dt > body_carried_mass(body) * arm * arm;
}

/* Whether its load changes little in a step. */
static bool is_smooth(const Rigid *rigid, const Joint *joint, const Edge *edge, double dt)
{
  return !joint->parts[PART_LOWER] && !joint->parts[PART_UPPER] && !joint->parts[PART_CONE] && !joint->motor_most &&
         !joint_yields(joint) && !outruns_the_step(joint, &rigid->bodies.items[edge->a], dt) &&
         !(edge->rank_b != NO_RANK && outruns_the_step(joint, &rigid->bodies.items[edge->b], dt));
}

static int32_t seat_of(const Rigid *rigid, Meeting *meeting, int64_t id)
{
  return meeting_seat(meeting, (Seat){id, rigid->world->rank}, home_rank(rigid, id));
}

static void mark_ends(const Rigid *rigid, Meeting *meeting, const Edge *edge, bool *marks)
{
  marks[seat_of(rigid, meeting, edge->id_a)] = true;
  if (edge->rank_b != NO_RANK) marks[seat_of(rigid, meeting, edge->id_b)] = true;
}

/* Collective. An edge's second body may be another rank's. */
static PetscErrorCode mark_bodies(const Rigid *rigid, double dt, Restraint *restraints)
{
  Meeting meeting = {0};
  bool *jointed = NEW(bool, rigid->bodies.count), *striking = NEW(bool, rigid->bodies.count);
  PetscFunctionBeginUser;
  for (size_t i = 0; i < rigid->owned; i++) seat_of(rigid, &meeting, rigid->bodies.items[i].id);
  for (const Pair *pair = rigid->pairs.items; pair < rigid->pairs.items + rigid->pairs.count; pair++)
    if (pair->contact != NO_CONTACT) mark_ends(rigid, &meeting, &pair->edge, striking);
  for (size_t n = 0; n < rigid->joints.held.count; n++) {
    const Joint *joint = &rigid->joints.held.items[n];
    const Edge *edge = &rigid->joint_edges.items[n];
    if (!joint->broken) mark_ends(rigid, &meeting, edge, is_smooth(rigid, joint, edge, dt) ? jointed : striking);
  }
  PetscCall(meeting_convene(rigid->world, &meeting));
  PetscCall(meeting_hold(&meeting, jointed, sizeof *jointed, fold_any));
  PetscCall(meeting_hold(&meeting, striking, sizeof *striking, fold_any));
  for (size_t i = 0; i < rigid->owned; i++) {
    restraints[i].is_jointed = jointed[i];
    restraints[i].may_strike = striking[i];
  }
  free(jointed);
  free(striking);
  PetscFunctionReturn(meeting_close(&meeting));
}

PetscErrorCode restraints_find(const Rigid *rigid, double dt, Restraint *restraints)
{
  const Body *bodies = rigid->bodies.items;
  for (size_t n = 0; n < rigid->joints.held.count; n++) {
    const Edge *edge = &rigid->joint_edges.items[n];
    const Joint *joint = &rigid->joints.held.items[n];
    if (joint->broken || !is_against_the_unyielding(rigid, edge)) continue;
    stop_at_joint(&restraints[edge->a], &bodies[edge->a], joint);
    if (edge->b < 0 || bodies[edge->b].motion == MOTION_STATIC)
      stop_at_limit(&restraints[edge->a], &bodies[edge->a], joint, dt);
  }
  for (const Pair *pair = rigid->pairs.items; pair < rigid->pairs.items + rigid->pairs.count; pair++) {
    const Edge *edge = &pair->edge;
    if (!is_against_the_unyielding(rigid, edge)) continue;
    for (int32_t n = pair->contact; n != NO_CONTACT; n = rigid->contacts.items[n].next)
      stop_at_contact(&restraints[edge->a], &bodies[edge->a], &bodies[edge->b], &rigid->contacts.items[n], dt);
  }
  return rigid->has_joints ? mark_bodies(rigid, dt, restraints) : 0;
}

void restraint_join(Restraint *total, const Restraint *part)
{
  for (int n = 0; n < part->count; n++) add_stop(total, part->stops[n]);
  total->has_struck |= part->has_struck;
  total->is_jointed |= part->is_jointed;
  total->may_strike |= part->may_strike;
}

/* With W the answer to an impulse and s a stop, W <- W - W s (W s)^T / (s^T W s). */
void restraint_apply(const Restraint *restraint, const Body *body, Freedom *freedom)
{
  for (int n = 0; n < restraint->count; n++) {
    const Screw stop = {restraint->stops[n].linear, vec_scale(gyration_radius(body), restraint->stops[n].angular)};
    const Screw lost = freedom_answer(freedom, stop);
    const double scale = -1 / screw_dot(stop, lost);
    for (int axis = 0; axis < 3; axis++) {
      freedom->to_push[axis] = screw_add_scaled(freedom->to_push[axis], scale * lost.linear.at[axis], lost);
      freedom->to_twist[axis] = screw_add_scaled(freedom->to_twist[axis], scale * lost.angular.at[axis], lost);
    }
  }
}
