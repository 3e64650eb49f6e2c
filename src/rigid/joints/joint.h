/* One joint, as plain data: it travels between ranks by copying. */
#pragma once

#include <stdint.h>

#include "geometry/algebra.h"

/* In the order of the `type` key's choices. */
typedef enum { JOINT_BALL, JOINT_HINGE, JOINT_SLIDER, JOINT_FIXED, JOINT_SPRING } JointType;

#define JOINT_WORLD INT64_MIN /* stands for a body's id */
enum { JOINT_FROM_BOND = -1 };

/* The ways in which a joint can push: three along its axes and three about them, then those that act on the freedom
 * which it leaves. */
enum { PART_SHIFT, PART_TURN = 3, PART_LOWER = 6, PART_UPPER, PART_CONE, PART_MOTOR, PART_SPRING, PART_COUNT };

/* A force and a torque, or their limits. */
typedef struct {
  double force, torque;
} JointLoad;

/* A joint has one coordinate, which tells how end 0 lies in end 1: a hinge's angle, a ball's twist, a slider's travel
 * or a spring's length. Angles are in radians. A limit that is not set is infinite. */
typedef struct {
  int64_t id;        /* the deck's count up from 0; those from bonds are negative */
  int64_t bodies[2]; /* at least one is dynamic */
  int32_t entry;     /* its place in `joints`, or JOINT_FROM_BOND */
  int32_t type;      /* a JointType */
  uint8_t collide;   /* whether its bodies meet each other */
  uint8_t broken;    /* it then does nothing */
  uint8_t driven;    /* it has a motor that may move it, so its bodies must not sleep */
  uint8_t faulty;    /* its motor's expression has not been finite */
  int8_t stalled;    /* 1 or -1 while its motor drives it against its upper or lower limit */
  int64_t copy;      /* of its entry */
  Pose frames[2];    /* from each body's centre of mass, in its own axes; z is the joint's axis */

  double limits[2], cone;
  double stiffness, damping, rest;
  double motor_most; /* 0 without a motor */
  JointLoad yield, breaking;
  double most_stretch, most_bend; /* beyond which one that yields breaks */

  double coordinate, rate;
  Pose places[2];           /* of the frames in the world */
  Pose set;                 /* where yielding has left frame 0 at rest, in frame 1 */
  Vec3 force, torque;       /* all that it put on end 0 in the last sub-step: in world axes, about frame 0's origin */
  double parts[PART_COUNT]; /* the parts of those */
} Joint;

/* How a bond gives way. */
typedef struct {
  JointLoad yield;
  double most_stretch, most_bend;
} Ductility;

/* A fixed joint that never breaks, with both frames at `frame`. `poses` are the bodies' centres of mass and rotations.
 */
Joint joint_new(int64_t id, const int64_t bodies[2], const Pose poses[2], Pose frame);

/* The joint that a bond leaves behind. `at` is the bond's centroid, in the same axes as the poses. */
Joint joint_from_bond(int64_t bond_id, const int64_t bodies[2], const Pose poses[2], Vec3 at, Ductility ductility);

static inline bool joint_yields(const Joint *joint)
{
  return isfinite(joint->yield.force) || isfinite(joint->yield.torque);
}

/* Its load as a share of that which breaks it. */
double joint_usage(const Joint *joint);
/* Marks it as broken, and free of load. */
void joint_break(Joint *joint);

/* The force on one end, and its torque about the centre of mass, for a body at this pose. */
void joint_load_on(const Joint *joint, int end, Pose pose, Vec3 *force, Vec3 *torque);
