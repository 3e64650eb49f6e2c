/* The matrices, quaternion products and box tests that shapes and bodies need beyond core/vec.h. */
#pragma once

#include "core/vec.h"

#define QUAT_IDENTITY ((Quat){1, 0, 0, 0})

typedef struct {
  Vec3 column[3];
} Mat3;

typedef struct {
  Vec3 normal;
  double offset; /* normal . x on it */
} Plane;

static inline Vec3 vec_negate(Vec3 a)
{
  return vec(-a.x, -a.y, -a.z);
}

static inline Vec3 vec_between(Vec3 a, Vec3 b, double share)
{
  return vec_add_scaled(a, share, vec_sub(b, a));
}

static inline double vec_square(Vec3 a)
{
  return vec_dot(a, a);
}

static inline bool vec_is_zero(Vec3 a)
{
  return a.x == 0 && a.y == 0 && a.z == 0;
}

static inline bool vec_equal(Vec3 a, Vec3 b)
{
  return a.x == b.x && a.y == b.y && a.z == b.z;
}

/* Axis by axis. */
static inline Vec3 vec_times(Vec3 a, Vec3 b)
{
  return vec(a.x * b.x, a.y * b.y, a.z * b.z);
}

static inline Vec3 vec_unit_or(Vec3 a, Vec3 fallback)
{
  const double length = vec_length(a);
  return length > 0 ? vec_scale(1 / length, a) : fallback;
}

/* A unit vector at right angles to the unit vector `a`. */
static inline Vec3 vec_perpendicular(Vec3 a)
{
  const Vec3 across = fabs(a.x) > 0.6 ? vec(a.y, -a.x, 0) : vec(0, a.z, -a.y);
  return vec_scale(1 / vec_length(across), across);
}

/* The rotation b, then a. */
static inline Quat quat_multiply(Quat a, Quat b)
{
  return (Quat){a.w * b.w - a.x * b.x - a.y * b.y - a.z * b.z, a.w * b.x + a.x * b.w + a.y * b.z - a.z * b.y,
                a.w * b.y + a.y * b.w + a.z * b.x - a.x * b.z, a.w * b.z + a.z * b.w + a.x * b.y - a.y * b.x};
}

static inline Quat quat_normalise(Quat q)
{
  const double scale = 1 / sqrt(q.w * q.w + q.x * q.x + q.y * q.y + q.z * q.z);
  return (Quat){scale * q.w, scale * q.x, scale * q.y, scale * q.z};
}

static inline bool quat_equal(Quat a, Quat b)
{
  return a.w == b.w && a.x == b.x && a.y == b.y && a.z == b.z;
}

/* A turn is an axis times an angle. */
static inline Quat quat_from_turn(Vec3 turn)
{
  const double angle = vec_length(turn), scale = angle > 0 ? sin(angle / 2) / angle : 0;
  return (Quat){cos(angle / 2), scale * turn.x, scale * turn.y, scale * turn.z};
}

static inline Vec3 quat_shortest_turn(Quat q)
{
  const Vec3 axis = vec(q.x, q.y, q.z);
  const double sine = vec_length(axis);
  return vec_scale(sine > 0 ? copysign(2 * atan2(sine, fabs(q.w)) / sine, q.w) : 0, axis);
}

static inline Vec3 quat_unrotate(Quat q, Vec3 v)
{
  return quat_rotate(quat_inverse(q), v);
}

static inline Pose pose_inverse(Pose pose)
{
  return (Pose){pose_to_local(pose, vec(0, 0, 0)), quat_inverse(pose.rotation)};
}

/* Where `pose` is, seen from `frame`. */
static inline Pose pose_relative(Pose frame, Pose pose)
{
  return (Pose){pose_to_local(frame, pose.position), quat_multiply(quat_inverse(frame.rotation), pose.rotation)};
}

static inline Mat3 mat_diagonal(double x, double y, double z)
{
  return (Mat3){{vec(x, 0, 0), vec(0, y, 0), vec(0, 0, z)}};
}

static inline Mat3 mat_from_quat(Quat q)
{
  const double w = q.w, x = q.x, y = q.y, z = q.z;
  return (Mat3){{vec(1 - 2 * (y * y + z * z), 2 * (x * y + w * z), 2 * (x * z - w * y)),
                 vec(2 * (x * y - w * z), 1 - 2 * (x * x + z * z), 2 * (y * z + w * x)),
                 vec(2 * (x * z + w * y), 2 * (y * z - w * x), 1 - 2 * (x * x + y * y))}};
}

static inline Vec3 mat_apply(const Mat3 *m, Vec3 v)
{
  return vec_add_scaled(vec_add_scaled(vec_scale(v.x, m->column[0]), v.y, m->column[1]), v.z, m->column[2]);
}

static inline Vec3 mat_apply_transposed(const Mat3 *m, Vec3 v)
{
  return vec(vec_dot(m->column[0], v), vec_dot(m->column[1], v), vec_dot(m->column[2], v));
}

static inline void mat_add_outer_product(Mat3 *sum, double weight, Vec3 v)
{
  for (int axis = 0; axis < 3; axis++) sum->column[axis] = vec_add_scaled(sum->column[axis], weight * v.at[axis], v);
}

static inline Mat3 mat_invert_symmetric(const Mat3 *m)
{
  const Vec3 *c = m->column, first = vec_cross(c[1], c[2]);
  const double scale = 1 / vec_dot(c[0], first);
  return (Mat3){
      {vec_scale(scale, first), vec_scale(scale, vec_cross(c[2], c[0])), vec_scale(scale, vec_cross(c[0], c[1]))}};
}

/* scale R m R^T: a body's tensor in world axes. */
static inline Mat3 mat_rotate_tensor(const Mat3 *m, Quat rotation, double scale)
{
  const Mat3 r = mat_from_quat(rotation);
  Mat3 world;
  for (int axis = 0; axis < 3; axis++) {
    const Vec3 row = vec(r.column[0].at[axis], r.column[1].at[axis], r.column[2].at[axis]);
    world.column[axis] = vec_scale(scale, mat_apply(&r, mat_apply(m, row)));
  }
  return world;
}

#define BOUNDS_EMPTY ((Bounds){vec(INFINITY, INFINITY, INFINITY), vec(-INFINITY, -INFINITY, -INFINITY)})

static inline Bounds bounds_join(Bounds a, Bounds b)
{
  return (Bounds){vec(lesser(a.lower.x, b.lower.x), lesser(a.lower.y, b.lower.y), lesser(a.lower.z, b.lower.z)),
                  vec(greater(a.upper.x, b.upper.x), greater(a.upper.y, b.upper.y), greater(a.upper.z, b.upper.z))};
}

static inline Bounds bounds_include(Bounds a, Vec3 point)
{
  return bounds_join(a, (Bounds){point, point});
}

static inline Bounds bounds_grow(Bounds a, double margin)
{
  const Vec3 step = vec(margin, margin, margin);
  return (Bounds){vec_sub(a.lower, step), vec_add(a.upper, step)};
}

/* All that the box covers on its way along `shift`. */
static inline Bounds bounds_sweep(Bounds a, Vec3 shift)
{
  return bounds_join(a, (Bounds){vec_add(a.lower, shift), vec_add(a.upper, shift)});
}

static inline bool bounds_overlap(const Bounds *a, const Bounds *b)
{
  return (a->lower.x <= b->upper.x) & (b->lower.x <= a->upper.x) & (a->lower.y <= b->upper.y) &
         (b->lower.y <= a->upper.y) & (a->lower.z <= b->upper.z) & (b->lower.z <= a->upper.z);
}

static inline bool bounds_contain(const Bounds *outer, const Bounds *inner)
{
  return outer->lower.x <= inner->lower.x && outer->lower.y <= inner->lower.y && outer->lower.z <= inner->lower.z &&
         outer->upper.x >= inner->upper.x && outer->upper.y >= inner->upper.y && outer->upper.z >= inner->upper.z;
}

static inline double bounds_square_distance(const Bounds *box, Vec3 point)
{
  double sum = 0;
  for (int axis = 0; axis < 3; axis++) {
    const double gap = point.at[axis] - clamp(point.at[axis], box->lower.at[axis], box->upper.at[axis]);
    sum += gap * gap;
  }
  return sum;
}

static inline double bounds_diagonal(Bounds a)
{
  return vec_length(vec_sub(a.upper, a.lower));
}

static inline int bounds_longest_axis(Bounds a)
{
  const Vec3 size = vec_sub(a.upper, a.lower);
  return size.x >= size.y && size.x >= size.z ? 0 : size.y >= size.z ? 1 : 2;
}
