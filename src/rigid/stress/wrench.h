/* Six numbers of a rigid body: a force and torque, a velocity and spin, or a small shift and turn. */
#pragma once

#include "geometry/algebra.h"

typedef union {
  struct {
    Vec3 linear, angular;
  };
  double at[6];
} Wrench;

static inline Wrench wrench(Vec3 linear, Vec3 angular)
{
  return (Wrench){{linear, angular}};
}

/* a + s b */
static inline Wrench wrench_add_scaled(Wrench a, double s, Wrench b)
{
  return wrench(vec_add_scaled(a.linear, s, b.linear), vec_add_scaled(a.angular, s, b.angular));
}

static inline Wrench wrench_add(Wrench a, Wrench b)
{
  return wrench(vec_add(a.linear, b.linear), vec_add(a.angular, b.angular));
}

static inline Wrench wrench_sub(Wrench a, Wrench b)
{
  return wrench(vec_sub(a.linear, b.linear), vec_sub(a.angular, b.angular));
}

static inline Wrench wrench_scale(double s, Wrench a)
{
  return wrench(vec_scale(s, a.linear), vec_scale(s, a.angular));
}

static inline double wrench_dot(Wrench a, Wrench b)
{
  return vec_dot(a.linear, b.linear) + vec_dot(a.angular, b.angular);
}

/* The same load, with its torque about a point that is `offset` further on. */
static inline Wrench load_about(Wrench load, Vec3 offset)
{
  return wrench(load.linear, vec_sub(load.angular, vec_cross(offset, load.linear)));
}

/* The same motion, as seen at a point that is `offset` further on. */
static inline Wrench motion_at(Wrench motion, Vec3 offset)
{
  return wrench(vec_add(motion.linear, vec_cross(motion.angular, offset)), motion.angular);
}

static inline double mat_trace(const Mat3 *m)
{
  return m->column[0].x + m->column[1].y + m->column[2].z;
}
