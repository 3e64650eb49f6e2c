#include "rigid/joints/joint.h"

#include <string.h>

Joint joint_new(int64_t id, const int64_t bodies[2], const Pose poses[2], Pose frame)
{
  return (Joint){.id = id,
                 .bodies = {bodies[0], bodies[1]},
                 .type = JOINT_FIXED,
                 .frames = {pose_relative(poses[0], frame), pose_relative(poses[1], frame)},
                 .limits = {-INFINITY, INFINITY},
                 .cone = INFINITY,
                 .yield = {INFINITY, INFINITY},
                 .breaking = {INFINITY, INFINITY},
                 .most_stretch = INFINITY,
                 .most_bend = INFINITY,
                 .places = {frame, frame},
                 .set.rotation = QUAT_IDENTITY};
}

Joint joint_from_bond(int64_t bond_id, const int64_t bodies[2], const Pose poses[2], Vec3 at, Ductility ductility)
{
  Joint joint = joint_new(-1 - bond_id, bodies, poses, (Pose){at, QUAT_IDENTITY});
  joint.entry = JOINT_FROM_BOND;
  joint.collide = true; /* the bar pulls, and the broken faces push */
  joint.yield = ductility.yield;
  joint.most_stretch = ductility.most_stretch;
  joint.most_bend = ductility.most_bend;
  return joint;
}

double joint_usage(const Joint *joint)
{
  return greater(vec_length(joint->force) / joint->breaking.force, vec_length(joint->torque) / joint->breaking.torque);
}

void joint_break(Joint *joint)
{
  joint->broken = true;
  joint->force = joint->torque = vec(0, 0, 0);
  joint->rate = 0;
  memset(joint->parts, 0, sizeof joint->parts);
}

void joint_load_on(const Joint *joint, int end, Pose pose, Vec3 *force, Vec3 *torque)
{
  const Vec3 gap = end ? vec_sub(joint->places[0].position, joint->places[1].position) : vec(0, 0, 0);
  const Vec3 arm = vec_add(quat_rotate(pose.rotation, joint->frames[end].position), gap);
  const double sign = end ? -1 : 1;
  *force = vec_scale(sign, joint->force);
  *torque = vec_scale(sign, vec_add(joint->torque, vec_cross(arm, joint->force)));
}
