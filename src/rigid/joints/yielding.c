/* A weld that is stiff up to a yield force and torque, and perfectly plastic beyond them. A ruin may have thousands, in
 * a graph that is too dense to factor, so each is solved by itself, as contacts are. The force and the torque take
 * turns at minimising the kinetic energy within their bounds. */
#include "rigid/joints/tie.h"

enum { SWEEPS = 4, NEWTON_STEPS = 3 };
#define AT_YIELD (1 - 1e-9)

/* One pass a sub-step leaves the loads of a long structure behind its motion. If the welds were rigid, that lag would
 * make it sway more and more, so they are damped springs about as stiff as contacts. */
#define RECOVERY 0.01 /* the share of its elastic error that a weld takes out in a sub-step */
#define SOFTNESS 0.01 /* the share of its load that it would lose in one, were there no error */

typedef struct {
  JointBody *bodies[2];
  Vec3 arms[2]; /* to frame 0's origin */
  Mat3 inverse_inertias[2];
  Mat3 sliding, turning; /* the slip that a force gives, and the spin that a torque gives */
} Weld;

static Weld weld_of(const Tie *tie, JointBody *bodies)
{
  Weld weld;
  tie_follow(tie, bodies);
  for (int end = 0; end < 2; end++) {
    JointBody *body = weld.bodies[end] = &bodies[tie->bodies[end]];
    weld.arms[end] = vec_sub(tie->joint->places[0].position, body->pose.position);
    weld.inverse_inertias[end] = mat_rotate_tensor(&body->inverse_inertia, body->pose.rotation, 1);
  }
  return weld;
}

static Wrench response_at_centre(const Weld *weld, int end, Wrench impulse)
{
  const Vec3 moment = vec_add(impulse.angular, vec_cross(weld->arms[end], impulse.linear));
  return wrench(vec_scale(weld->bodies[end]->inverse_mass, impulse.linear),
                mat_apply(&weld->inverse_inertias[end], moment));
}

static void strike(const Weld *weld, Wrench impulse)
{
  for (int end = 0; end < 2; end++) {
    const Wrench change = response_at_centre(weld, end, impulse);
    body_set_motion(weld->bodies[end], wrench_add_scaled(body_motion(weld->bodies[end]), end ? -1 : 1, change));
  }
}

static Wrench slip_of(const Weld *weld)
{
  return wrench_sub(motion_at(body_motion(weld->bodies[0]), weld->arms[0]),
                    motion_at(body_motion(weld->bodies[1]), weld->arms[1]));
}

static Mat3 response_of(const Weld *weld, bool angular)
{
  Mat3 response;
  for (int axis = 0; axis < 3; axis++) {
    Wrench unit = {0};
    unit.at[3 * angular + axis] = 1;
    const Wrench slip = wrench_add(motion_at(response_at_centre(weld, 0, unit), weld->arms[0]),
                                   motion_at(response_at_centre(weld, 1, unit), weld->arms[1]));
    response.column[axis] = angular ? slip.angular : slip.linear;
  }
  return response;
}

/* The impulse p, no longer than `most`, that replaces `impulse`. The slip that is left must oppose it, as -s p; s comes
 * from Newton's method on 1 / |p| (More and Sorensen, SIAM J. Sci. Stat. Comput. 4 (1983) 553-572). */
static Vec3 stop_within(const Mat3 *response, Vec3 slip, Vec3 impulse, double most)
{
  const Vec3 wanted = vec_sub(mat_apply(response, impulse), slip);
  Mat3 shifted = *response;
  for (int step = 0;; step++) {
    const Mat3 inverse = mat_invert_symmetric(&shifted);
    const Vec3 p = mat_apply(&inverse, wanted);
    const double size = vec_length(p);
    if (step == 0 && !(size > most)) return p;
    if (step == NEWTON_STEPS || most == 0) return vec_scale(most / size, p);
    const double shift = size * size / vec_dot(p, mat_apply(&inverse, p)) * (size - most) / most;
    for (int axis = 0; axis < 3; axis++) shifted.column[axis].at[axis] += shift;
  }
}

/* The error at which the weld would bear its present load at rest. */
static Wrench elastic_error(const Weld *weld, const Joint *joint, double substep)
{
  return wrench_scale(-SOFTNESS / RECOVERY * substep * substep,
                      wrench(mat_apply(&weld->sliding, joint->force), mat_apply(&weld->turning, joint->torque)));
}

static Weld weld_to_solve(const Tie *tie, JointBody *bodies)
{
  Weld weld = weld_of(tie, bodies);
  weld.sliding = response_of(&weld, false);
  weld.turning = response_of(&weld, true);
  return weld;
}

static void sweep(const Weld *weld, Joint *joint, Wrench bias, double substep)
{
  const Vec3 none = vec(0, 0, 0);
  Wrench impulse = wrench_scale(substep, wrench(joint->force, joint->torque));
  for (int i = 0; i < SWEEPS; i++) {
    const Wrench before = impulse;
    const Vec3 spin = vec_add(slip_of(weld).angular, bias.angular);
    impulse.angular = stop_within(&weld->turning, spin, impulse.angular, substep * joint->yield.torque);
    strike(weld, wrench(none, vec_sub(impulse.angular, before.angular)));
    const Vec3 slip = vec_add(slip_of(weld).linear, bias.linear);
    impulse.linear = stop_within(&weld->sliding, slip, impulse.linear, substep * joint->yield.force);
    strike(weld, wrench(vec_sub(impulse.linear, before.linear), none));
  }
  joint->force = vec_scale(1 / substep, impulse.linear);
  joint->torque = vec_scale(1 / substep, impulse.angular);
}

void yielding_warm_start(const Tie *tie, JointBody *bodies, double substep)
{
  if (tie->joint->broken) return;
  const Weld weld = weld_of(tie, bodies);
  strike(&weld, wrench_scale(substep, wrench(tie->joint->force, tie->joint->torque)));
}

void yielding_solve(const Tie *tie, JointBody *bodies, double substep)
{
  Joint *joint = tie->joint;
  if (joint->broken) return;
  const Weld weld = weld_to_solve(tie, bodies);
  const Pose *places = joint->places;
  const Quat resting = quat_multiply(places[1].rotation, joint->set.rotation);
  const Wrench error = wrench(vec_sub(places[0].position, pose_to_world(places[1], joint->set.position)),
                              quat_small_turn(quat_multiply(places[0].rotation, quat_inverse(resting))));
  sweep(&weld, joint, wrench_scale(RECOVERY / substep, wrench_sub(error, elastic_error(&weld, joint, substep))),
        substep);
}

void yielding_relax(const Tie *tie, JointBody *bodies, double substep)
{
  Joint *joint = tie->joint;
  if (joint->broken) return;
  const Weld weld = weld_to_solve(tie, bodies);
  const Pose relative = pose_relative(joint->places[1], joint->places[0]);
  const Quat q = relative.rotation;
  const Wrench elastic = elastic_error(&weld, joint, substep);
  const Vec3 back = quat_unrotate(joint->places[1].rotation, vec_scale(-0.5, elastic.angular));
  if (vec_length(joint->force) >= AT_YIELD * joint->yield.force)
    joint->set.position = vec_sub(relative.position, quat_unrotate(joint->places[1].rotation, elastic.linear));
  if (vec_length(joint->torque) >= AT_YIELD * joint->yield.torque)
    joint->set.rotation = quat_normalise(quat_multiply((Quat){1, back.x, back.y, back.z}, q));
  sweep(&weld, joint, (Wrench){0}, substep);
  joint->coordinate = 2 * atan2(vec_length(vec(q.x, q.y, q.z)), fabs(q.w));
  if (vec_length(relative.position) > joint->most_stretch || joint->coordinate > joint->most_bend ||
      joint_usage(joint) > 1)
    joint_break(joint);
}
