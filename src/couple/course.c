#include "couple/course.h"

#include "geometry/algebra.h"

bool same_pose(Pose a, Pose b)
{
  return vec_is_zero(vec_sub(a.position, b.position)) && quat_equal(a.rotation, b.rotation);
}

Course course_of(const BodyImage *body, double dt)
{
  Course course = {body, dt, .own_centre = pose_to_local(body->pose, body->centre)};
  if (same_pose(body->pose, body->earlier) && vec_is_zero(body->velocity) && vec_is_zero(body->spin)) return course;
  const Quat steady = quat_multiply(quat_from_turn(vec_scale(-dt, body->spin)), body->pose.rotation);
  course.stray =
      vec_add_scaled(vec_sub(pose_to_world(body->earlier, course.own_centre), body->centre), dt, body->velocity);
  course.twist = quat_shortest_turn(quat_multiply(body->earlier.rotation, quat_inverse(steady)));
  return course;
}

static bool stands_still(const Course *course)
{
  return vec_is_zero(course->stray) && vec_is_zero(course->twist) && vec_is_zero(course->body->velocity) &&
         vec_is_zero(course->body->spin);
}

BodyImage course_ago(const Course *course, double share)
{
  const BodyImage *now = course->body;
  BodyImage then = *now;
  if (share == 0 || stands_still(course)) return then;
  const double ago = share * course->dt, bend = share * share, bend_rate = -2 * share / course->dt;
  const Quat twist = quat_from_turn(vec_scale(bend, course->twist));
  then.centre = vec_add_scaled(vec_add_scaled(now->centre, -ago, now->velocity), bend, course->stray);
  then.velocity = vec_add_scaled(now->velocity, bend_rate, course->stray);
  then.spin = vec_add_scaled(quat_rotate(twist, now->spin), bend_rate, course->twist);
  then.pose.rotation =
      quat_multiply(twist, quat_multiply(quat_from_turn(vec_scale(-ago, now->spin)), now->pose.rotation));
  then.pose.position = vec_sub(then.centre, quat_rotate(then.pose.rotation, course->own_centre));
  if (share == 1) then.pose = now->earlier;
  return then;
}

static double furthest_corner(Bounds box, Vec3 from, int dimensions)
{
  Vec3 arm = vec(0, 0, 0);
  for (int axis = 0; axis < dimensions; axis++)
    arm.at[axis] = greater(box.upper.at[axis] - from.at[axis], from.at[axis] - box.lower.at[axis]);
  return vec_length(arm);
}

/* How far turning would move the part of the outline that matters, in a step at the greatest spin. */
static double swing(const Course *course, const Domain *domain)
{
  const BodyImage *body = course->body;
  const Vec3 turn = vec_scale(course->dt, body->spin);
  const double angle = greater(vec_length(turn), vec_length(vec_add_scaled(turn, -2, course->twist)));
  const int dimensions = domain->dimensions;
  if (angle == 0) return 0;
  if (body->shape->kind == (dimensions == 3 ? SHAPE_SPHERE : SHAPE_CYLINDER))
    return angle * vec_length(course->own_centre);
  const double drift = course->dt * vec_length(body->velocity) + vec_length(course->stray);
  return angle * lesser(furthest_corner(shape_bounds(body->shape, body->pose), body->centre, dimensions),
                        furthest_corner((Bounds){domain->lower, domain->upper}, body->centre, dimensions) + drift);
}

Bounds course_bounds(const Course *course, const Domain *domain)
{
  const BodyImage *body = course->body;
  const Bounds steady = bounds_sweep(shape_bounds(body->shape, body->pose), vec_scale(-course->dt, body->velocity));
  return bounds_grow(bounds_sweep(steady, course->stray), swing(course, domain));
}

double course_cells(const Course *course, const Domain *domain)
{
  const double turning = swing(course, domain);
  double cells = 0;
  for (int axis = 0; axis < domain->dimensions; axis++) {
    const double last = course->dt * course->body->velocity.at[axis], first = last - 2 * course->stray.at[axis];
    cells = greater(cells, (greater(fabs(first), fabs(last)) + turning) / domain->spacing.at[axis]);
  }
  return cells;
}
