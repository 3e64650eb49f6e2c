/* Questions that a shape answers alone: distance, crossing and extent. */
#include "geometry/shape.h"

#include "geometry/assembly.h"

static double box_distance(const Shape *box, Vec3 p)
{
  const double x = fabs(p.x) - box->half.x, y = fabs(p.y) - box->half.y;
  const double z = box->dimensions == 3 ? fabs(p.z) - box->half.z : -INFINITY, most = greater(x, greater(y, z));
  return most <= 0 ? most : vec_length(vec(greater(x, 0), greater(y, 0), greater(z, 0)));
}

static double cylinder_distance(const Shape *cylinder, Vec3 p)
{
  const double side = sqrt(p.x * p.x + p.y * p.y) - cylinder->radius, cap = fabs(p.z) - cylinder->half_height;
  if (cylinder->dimensions == 2) return side;
  return side > 0 && cap > 0 ? sqrt(side * side + cap * cap) : greater(side, cap);
}

/* The ends of a 2D shape's prism are not part of its outline. */
static bool is_prism_end(const Shape *shape, Vec3 normal)
{
  return shape->dimensions == 2 && fabs(normal.z) > 0.5;
}

static double hull_distance(const Shape *shape, Vec3 p)
{
  double most = -INFINITY;
  for (size_t i = 0; i < shape->hull.faces.count; i++) {
    const HullFace *face = &shape->hull.faces.items[i];
    if (!is_prism_end(shape, face->normal)) most = greater(most, vec_dot(face->normal, p) - face->offset);
  }
  return most;
}

double shape_distance(const Shape *shape, Vec3 point)
{
  switch (shape->kind) {
  case SHAPE_SPHERE: return vec_length(point) - shape->radius;
  case SHAPE_CAPSULE:
    return vec_length(vec(point.x, point.y, greater(fabs(point.z) - shape->half_height, 0))) - shape->radius;
  case SHAPE_CYLINDER: return cylinder_distance(shape, point);
  case SHAPE_BOX: return box_distance(shape, point);
  case SHAPE_HULL: return hull_distance(shape, point);
  case SHAPE_MESH:
  case SHAPE_COMPOUND: return assembly_distance(shape->assembly, point);
  case SHAPE_PLANE: break;
  }
  return vec_dot(shape->normal, point);
}

double shape_distance_within(const Shape *shape, Vec3 point, double far)
{
  const Mesh *mesh = shape->assembly ? shape->assembly->mesh : NULL;
  return mesh ? mesh_distance_within(mesh, point, far) : shape_distance(shape, point);
}

/* The part of a segment that is left, as shares of its length. It is empty unless enter < leave. */
typedef struct {
  double enter, leave;
} Span;

/* Keeps the part where a height that runs linearly from `first` to `last` is negative. */
static void keep_below(Span *span, double first, double last)
{
  if (first >= 0 && last >= 0)
    span->leave = -1;
  else if (first >= 0)
    span->enter = greater(span->enter, first / (first - last));
  else if (last >= 0)
    span->leave = lesser(span->leave, first / (first - last));
}

static void keep_within(Span *span, double first, double last, double half)
{
  keep_below(span, first - half, last - half);
  keep_below(span, -first - half, -last - half);
}

static bool span_meets_ball(Span span, Vec3 from, Vec3 to, double radius)
{
  const Vec3 along = vec_sub(to, from);
  const double square = vec_square(along), nearest = square > 0 ? -vec_dot(from, along) / square : 0;
  return span.enter < span.leave &&
         vec_square(vec_add_scaled(from, clamp(nearest, span.enter, span.leave), along)) < radius * radius;
}

static bool cylinder_meets_segment(const Shape *shape, Vec3 from, Vec3 to)
{
  Span span = {0, 1};
  if (shape->dimensions == 3) keep_within(&span, from.z, to.z, shape->half_height);
  return span_meets_ball(span, vec(from.x, from.y, 0), vec(to.x, to.y, 0), shape->radius);
}

bool shape_meets_segment(const Shape *shape, Vec3 from, Vec3 to)
{
  const Vec3 end = vec(0, 0, shape->half_height);
  Span span = {0, 1};
  switch (shape->kind) {
  case SHAPE_SPHERE: return span_meets_ball(span, from, to, shape->radius);
  case SHAPE_CAPSULE:
    return cylinder_meets_segment(shape, from, to) ||
           span_meets_ball(span, vec_sub(from, end), vec_sub(to, end), shape->radius) ||
           span_meets_ball(span, vec_add(from, end), vec_add(to, end), shape->radius);
  case SHAPE_CYLINDER: return cylinder_meets_segment(shape, from, to);
  case SHAPE_BOX:
    for (int axis = 0; axis < shape->dimensions; axis++)
      keep_within(&span, from.at[axis], to.at[axis], shape->half.at[axis]);
    break;
  case SHAPE_HULL:
    for (size_t i = 0; i < shape->hull.faces.count && span.enter < span.leave; i++) {
      const HullFace *face = &shape->hull.faces.items[i];
      if (is_prism_end(shape, face->normal)) continue;
      keep_below(&span, vec_dot(face->normal, from) - face->offset, vec_dot(face->normal, to) - face->offset);
    }
    break;
  case SHAPE_MESH:
  case SHAPE_COMPOUND: return assembly_meets_segment(shape->assembly, from, to);
  case SHAPE_PLANE: keep_below(&span, vec_dot(shape->normal, from), vec_dot(shape->normal, to)); break;
  }
  return span.enter < span.leave;
}

double shape_thickness(const Shape *shape)
{
  return shape->assembly ? shape->assembly->thinnest_wall : shape->thickness;
}

Vec3 shape_support(const Shape *shape, Vec3 direction)
{
  const Vec3 d = direction, half = shape->half;
  if (shape->kind == SHAPE_BOX)
    return vec(d.x < 0 ? -half.x : half.x, d.y < 0 ? -half.y : half.y, d.z < 0 ? -half.z : half.z);
  if (shape->kind == SHAPE_HULL) return hull_support(&shape->hull, d);
  const Vec3 outward = vec_unit_or(shape->kind == SHAPE_CYLINDER ? vec(d.x, d.y, 0) : d, vec(1, 0, 0));
  return vec_add_scaled(vec(0, 0, d.z < 0 ? -shape->half_height : shape->half_height), shape->radius, outward);
}

static Bounds half_space_bounds(Vec3 normal, Vec3 point)
{
  Bounds bounds = {vec(-INFINITY, -INFINITY, -INFINITY), vec(INFINITY, INFINITY, INFINITY)};
  for (int axis = 0; axis < 3; axis++) {
    if (normal.at[(axis + 1) % 3] != 0 || normal.at[(axis + 2) % 3] != 0) continue;
    (normal.at[axis] > 0 ? &bounds.upper : &bounds.lower)->at[axis] = point.at[axis];
  }
  return bounds;
}

Bounds shape_bounds(const Shape *shape, Pose pose)
{
  if (shape->kind == SHAPE_PLANE) return half_space_bounds(quat_rotate(pose.rotation, shape->normal), pose.position);
  if (shape->assembly) return assembly_bounds(shape->assembly, pose);
  const Mat3 r = mat_from_quat(pose.rotation);
  if (shape->kind == SHAPE_BOX) {
    Vec3 half = vec(0, 0, 0);
    for (int axis = 0; axis < 3; axis++)
      half = vec_add_scaled(half, shape->half.at[axis],
                            vec(fabs(r.column[axis].x), fabs(r.column[axis].y), fabs(r.column[axis].z)));
    return (Bounds){vec_sub(pose.position, half), vec_add(pose.position, half)};
  }
  Bounds bounds;
  for (int axis = 0; axis < 3; axis++) {
    const Vec3 along = vec(r.column[0].at[axis], r.column[1].at[axis], r.column[2].at[axis]);
    const double above = vec_dot(along, shape_support(shape, along));
    const double below = shape->kind == SHAPE_HULL ? vec_dot(along, shape_support(shape, vec_negate(along))) : -above;
    bounds.lower.at[axis] = pose.position.at[axis] + below;
    bounds.upper.at[axis] = pose.position.at[axis] + above;
  }
  return bounds;
}

Quat rotation_from_degrees(Vec3 degrees)
{
  const Vec3 half = vec_scale(PI / 360, degrees);
  const Quat x = {cos(half.x), sin(half.x), 0, 0}, y = {cos(half.y), 0, sin(half.y), 0};
  return quat_multiply((Quat){cos(half.z), 0, 0, sin(half.z)}, quat_multiply(y, x));
}
