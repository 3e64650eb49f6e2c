/* The exact volume, centre of mass and inertia of each kind of shape. */
#include "geometry/assembly.h"
#include "geometry/gap.h"

/* A cylinder and two half balls, whose centroids lie 3r/8 beyond the cylinder's ends. */
static void measure_capsule(Shape *shape)
{
  const double r = shape->radius, h = shape->half_height;
  const double tube = 2 * PI * r * r * h, ball = 4 * PI / 3 * r * r * r;
  shape->volume = tube + ball;
  const double along = (tube * r * r / 2 + ball * 0.4 * r * r) / shape->volume;
  const double across = (tube * (r * r / 4 + h * h / 3) + ball * (0.4 * r * r + h * h + 0.75 * h * r)) / shape->volume;
  shape->inertia = mat_diagonal(across, across, h > 0 ? along : across);
  shape->thickness = 2 * r;
  shape->reach = r + h;
}

static void measure_cylinder(Shape *shape)
{
  const double r = shape->radius, h = shape->half_height, across = r * r / 4 + h * h / 3;
  shape->volume = 2 * PI * r * r * h;
  shape->inertia = mat_diagonal(across, across, r * r / 2);
  shape->thickness = 2 * (shape->dimensions == 3 ? lesser(r, h) : r);
  shape->reach = shape->dimensions == 3 ? sqrt(r * r + h * h) : r;
}

static void measure_box(Shape *shape)
{
  const double x = shape->half.x, y = shape->half.y, z = shape->half.z;
  shape->volume = 8 * x * y * z;
  shape->inertia = mat_diagonal((y * y + z * z) / 3, (x * x + z * z) / 3, (x * x + y * y) / 3);
  shape->thickness = 2 * lesser(lesser(x, y), shape->dimensions == 3 ? z : INFINITY);
  shape->reach = vec_length(vec(x, y, shape->dimensions == 3 ? z : 0));
}

static void measure_hull(Shape *shape)
{
  const Hull *hull = &shape->hull;
  Moments moments = {.apex = hull->vertices.items[0]};
  hull_add_moments(hull, &moments);
  shape->volume = moments.volume;
  shape->centre = moments_centre(&moments);
  shape->inertia = moments_inertia(&moments);
  if (shape->dimensions == 2) shape->centre.z = 0;
  shape->reach = 0;
  for (size_t i = 0; i < hull->vertices.count; i++) {
    const Vec3 arm = vec_sub(hull->vertices.items[i], shape->centre);
    shape->reach = greater(shape->reach, vec_length(vec(arm.x, arm.y, shape->dimensions == 3 ? arm.z : 0)));
  }
  /* A polyhedron may be narrowest between two edges. Its least width is the way that it must go to leave itself. */
  shape->thickness = INFINITY;
  if (shape->dimensions == 3) shape->thickness = -gap_between(shape, shape, (Pose){.rotation = QUAT_IDENTITY}).distance;
  for (size_t i = 0; i < hull->faces.count; i++) {
    const HullFace *face = &hull->faces.items[i];
    if (shape->dimensions == 2 && fabs(face->normal.z) > 0.5) continue;
    const Vec3 opposite = hull_support(hull, vec_negate(face->normal));
    shape->thickness = lesser(shape->thickness, face->offset - vec_dot(face->normal, opposite));
  }
}

void shape_measure(Shape *shape)
{
  switch (shape->kind) {
  case SHAPE_SPHERE:
  case SHAPE_CAPSULE: measure_capsule(shape); break;
  case SHAPE_CYLINDER: measure_cylinder(shape); break;
  case SHAPE_BOX: measure_box(shape); break;
  case SHAPE_HULL: measure_hull(shape); break;
  case SHAPE_PLANE: shape->thickness = shape->reach = INFINITY; return;
  case SHAPE_MESH:
  case SHAPE_COMPOUND: assembly_measure(shape); return;
  }
  shape->inverse_inertia = mat_invert_symmetric(&shape->inertia);
}

void shape_free(Shape *shape)
{
  if (!shape) return;
  hull_clear(&shape->hull);
  assembly_free(shape->assembly);
  free(shape);
}
