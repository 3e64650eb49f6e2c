/* A body's bounds. The swept ones hold all that it may touch in its next cycle. The roomy ones leave it room to move,
 * so that a list of pairs serves many cycles, as Verlet's does in molecular dynamics. */
#include "rigid/near.h"

#define ROOM 0.08 /* of a body's thickness */

/* The speed at which spin moves the outline; turning about an axis of symmetry does not. */
static double turning_speed(const Body *body, Vec3 spin)
{
  const Shape *shape = body->shape;
  if (shape->kind == SHAPE_SPHERE || shape->kind == SHAPE_PLANE) return 0;
  if (shape->kind > SHAPE_CYLINDER) return shape->reach * vec_length(spin);
  return shape->reach * vec_length(vec_cross(spin, quat_rotate(body->rotation, vec(0, 0, 1))));
}

void body_sweep(Body *body)
{
  if (body_motion(body) != MOTION_PRESCRIBED) {
    body->course = body->velocity;
    body->swirl = body->spin;
  }
  const double straying = vec_length(vec_sub(body->velocity, body->course));
  const double turning =
      turning_speed(body, vec_square(body->spin) > vec_square(body->swirl) ? body->spin : body->swirl);
  const double skin = body->motion == MOTION_DYNAMIC ? SKIN * body->thickness : 0;
  const double margin = skin + straying * body->cycle + lesser(turning * body->cycle, body->shape->reach);
  body->speed = vec_length(body->course);
  body->wander = straying + turning;
  body->swept = bounds_sweep(bounds_grow(shape_bounds(body->shape, body_pose(body)), margin),
                             vec_scale(body->cycle, body->course));
}

bool body_may_meet(const Body *body, const Bounds *bounds)
{
  if (body->shape->kind != SHAPE_PLANE) return bounds_overlap(&body->swept, bounds);
  if (body->motion == MOTION_PRESCRIBED) return true;
  const Vec3 normal = quat_rotate(body->rotation, body->shape->normal);
  double height = 0;
  for (int axis = 0; axis < 3; axis++)
    height +=
        normal.at[axis] * ((normal.at[axis] > 0 ? bounds->lower : bounds->upper).at[axis] - body->centre.at[axis]);
  return height <= 0;
}

static inline Bounds room_for(const Body *body)
{
  const double room = body->motion == MOTION_STATIC ? 0 : ROOM * body->thickness;
  return bounds_sweep(bounds_grow(body->swept, room), vec_scale(1.5 * body->cycle, body->course));
}

void body_make_room(Body *body)
{
  body->roomy = room_for(body);
}

bool body_renew_room(Body *body)
{
  if (body->motion == MOTION_STATIC || body->shape->kind == SHAPE_PLANE) return false;
  const Bounds fresh = room_for(body), wide = bounds_grow(body->roomy, ROOM / 2 * body->thickness);
  const Bounds narrow = bounds_grow(body->roomy, -ROOM / 2 * body->thickness);
  const bool fits = bounds_contain(&wide, &fresh) && bounds_contain(&fresh, &narrow);
  if (!fits) body->roomy = fresh;
  return !fits;
}
