/* A bond's stiffness. Its traction at each point is the slip of its two pieces there, so it relates a small shift and
 * turn to a load just as a thin plate's mass relates a velocity and spin to a momentum. Stiffnesses therefore add as
 * masses do, and ten numbers describe any number of bonds. Shifts and torques are taken at one common origin. */
#pragma once

#include "rigid/stress/wrench.h"

typedef struct {
  double area;
  Vec3 centroid;
  Mat3 turning; /* the torque about the centroid for a unit turn */
} Lamina;

/* Adds scale (|r|^2 1 - r r^T), as the theorem of parallel axes does. */
static inline void add_parallel_axes(Mat3 *turning, double scale, Vec3 r)
{
  const double square = scale * vec_square(r);
  for (int axis = 0; axis < 3; axis++) {
    turning->column[axis] = vec_add_scaled(turning->column[axis], -scale * r.at[axis], r);
    turning->column[axis].at[axis] += square;
  }
}

static inline void lamina_add(Lamina *sum, const Lamina *other)
{
  if (other->area == 0) return;
  const double share = other->area / (sum->area + other->area);
  const Vec3 offset = vec_sub(other->centroid, sum->centroid);
  for (int axis = 0; axis < 3; axis++)
    sum->turning.column[axis] = vec_add(sum->turning.column[axis], other->turning.column[axis]);
  add_parallel_axes(&sum->turning, share * sum->area, offset);
  sum->centroid = vec_add_scaled(sum->centroid, share, offset);
  sum->area += other->area;
}

/* The load that it takes to give the lamina this slip. */
static inline Wrench lamina_load(const Lamina *lamina, Wrench slip)
{
  const Vec3 force = vec_scale(lamina->area, motion_at(slip, lamina->centroid).linear);
  return wrench(force, vec_add(mat_apply(&lamina->turning, slip.angular), vec_cross(lamina->centroid, force)));
}

/* What lamina_slip needs. */
static inline Lamina lamina_invert(const Lamina *lamina)
{
  return (Lamina){1 / lamina->area, lamina->centroid, mat_invert_symmetric(&lamina->turning)};
}

static inline Wrench lamina_slip(const Lamina *inverse, Wrench load)
{
  const Vec3 turn = mat_apply(&inverse->turning, load_about(load, inverse->centroid).angular);
  return wrench(vec_add_scaled(vec_cross(inverse->centroid, turn), inverse->area, load.linear), turn);
}
