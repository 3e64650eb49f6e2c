/* What the files that solve joints share. */
#pragma once

#include "rigid/joints/linkage.h"

/* A joint during one cycle, or else a support. */
typedef struct {
  Joint *joint;
  int32_t bodies[2];
  Pose frames[2]; /* in the JointBody at each end */
  Support *support;
} Tie;

/* Where the tie's frames are in the world. */
static inline void tie_place(const Tie *tie, const Pose poses[2], Pose places[2])
{
  for (int end = 0; end < 2; end++)
    places[end] = (Pose){pose_to_world(poses[end], tie->frames[end].position),
                         quat_multiply(poses[end].rotation, tie->frames[end].rotation)};
}

/* Brings the joint's `places` up to date. */
static inline void tie_follow(const Tie *tie, const JointBody *bodies)
{
  tie_place(tie, (Pose[]){bodies[tie->bodies[0]].pose, bodies[tie->bodies[1]].pose}, tie->joint->places);
}

static inline Wrench body_motion(const JointBody *body)
{
  return wrench(body->velocity, body->spin);
}

static inline void body_set_motion(JointBody *body, Wrench motion)
{
  body->velocity = motion.linear;
  body->spin = motion.angular;
}

/* The change of motion from an impulse at the centre of mass. */
static inline Wrench body_response(const JointBody *body, Wrench impulse)
{
  const Vec3 own = mat_apply(&body->inverse_inertia, quat_unrotate(body->pose.rotation, impulse.angular));
  return wrench(vec_scale(body->inverse_mass, impulse.linear), quat_rotate(body->pose.rotation, own));
}

/* For a small rotation, its axis times its angle. */
static inline Vec3 quat_small_turn(Quat q)
{
  return vec_scale(q.w < 0 ? -2 : 2, vec(q.x, q.y, q.z));
}

/* The angle between two frames' z axes, from the rotation of one in the other. */
static inline double quat_swing(Quat q)
{
  return 2 * atan2(sqrt(q.x * q.x + q.y * q.y), sqrt(q.w * q.w + q.z * q.z));
}

/* entries.c. The rate that a motor asks of its joint's coordinate in a sub-step; not finite if its expression
 * is not. */
double motor_rate(const Joints *joints, const Joint *joint, double time, double substep);

/* yielding.c. Each acts on the bodies at once. */
void yielding_warm_start(const Tie *tie, JointBody *bodies, double substep);
void yielding_solve(const Tie *tie, JointBody *bodies, double substep);
void yielding_relax(const Tie *tie, JointBody *bodies, double substep);

/* supports.c */
void support_note_slip(Support *support, const JointBody *bodies);

/* mechanism.c. Ties that connect dynamic bodies, and are solved together. The joints come before the supports. */
/* `nodes` is scratch for each body. */
Mechanism *mechanism_new(const Tie *ties, size_t count, const JointBody *bodies, int32_t *nodes);
void mechanism_free(Mechanism *mechanism);
void mechanism_brace(Mechanism *mechanism, const JointBody *bodies, double substep);
void mechanism_warm_start(Mechanism *mechanism, JointBody *bodies, double substep);
void mechanism_solve(Mechanism *mechanism, JointBody *bodies, const Joints *joints, double time);
void mechanism_relax(Mechanism *mechanism, JointBody *bodies);
