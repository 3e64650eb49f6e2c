/* Tessellation. Flat faces have points of their own, so that smooth shading keeps their edges sharp. */
#include "geometry/shape.h"

enum { SECTORS = 32, BANDS = 8 }; /* round the axis, and from a pole to the equator */

/* Counter-clockwise from above if the radius is positive; a negative one mirrors it. */
static size_t add_ring(Surface *surface, double radius, double z)
{
  for (int i = 0; i < SECTORS; i++) {
    const double angle = 2 * PI * i / SECTORS;
    LIST_PUSH(surface->points, vec(fabs(radius) * cos(angle), radius * sin(angle), z));
  }
  return surface->points.count - SECTORS;
}

static void join_rings(Surface *surface, size_t lower, size_t upper)
{
  for (size_t i = 0; i < SECTORS; i++) {
    const size_t next = (i + 1) % SECTORS;
    surface_add_triangle(surface, lower + i, lower + next, upper + next, false);
    surface_add_triangle(surface, lower + i, upper + next, upper + i, false);
  }
}

static void add_capsule(Surface *surface, double radius, double half_height)
{
  const size_t south = surface->points.count, north = south + 1, first = south + 2;
  LIST_PUSH(surface->points, vec(0, 0, -radius - half_height));
  LIST_PUSH(surface->points, vec(0, 0, radius + half_height));
  size_t last = first;
  for (int band = 1 - BANDS; band < BANDS; band++) {
    const double latitude = PI / 2 * band / BANDS, across = radius * cos(latitude), z = radius * sin(latitude);
    if (band <= 0) last = add_ring(surface, across, z - half_height);
    if (band > 0 || (band == 0 && half_height > 0)) last = add_ring(surface, across, z + half_height);
  }
  for (size_t ring = first; ring < last; ring += SECTORS) join_rings(surface, ring, ring + SECTORS);
  for (size_t i = 0; i < SECTORS; i++) {
    surface_add_triangle(surface, south, first + (i + 1) % SECTORS, first + i, false);
    surface_add_triangle(surface, north, last + i, last + (i + 1) % SECTORS, false);
  }
}

static void add_cylinder(Surface *surface, double radius, double half_height)
{
  const size_t lower = add_ring(surface, radius, -half_height);
  join_rings(surface, lower, add_ring(surface, radius, half_height));
  surface_close_polygon(surface, add_ring(surface, radius, half_height), false);
  surface_close_polygon(surface, add_ring(surface, -radius, -half_height), false);
}

/* Faces along u x v. */
static void add_quad(Surface *surface, Vec3 middle, Vec3 u, Vec3 v)
{
  static const double signs[4][2] = {{-1, -1}, {1, -1}, {1, 1}, {-1, 1}};
  for (int i = 0; i < 4; i++)
    LIST_PUSH(surface->points, vec_add_scaled(vec_add_scaled(middle, signs[i][0], u), signs[i][1], v));
  surface_close_polygon(surface, surface->points.count - 4, false);
}

static void add_box(Surface *surface, Vec3 half)
{
  const Mat3 arms = mat_diagonal(half.x, half.y, half.z);
  for (int axis = 0; axis < 3; axis++) {
    const Vec3 u = arms.column[(axis + 1) % 3], v = arms.column[(axis + 2) % 3];
    add_quad(surface, arms.column[axis], u, v);
    add_quad(surface, vec_negate(arms.column[axis]), v, u);
  }
}

static void add_hull(Surface *surface, const Hull *hull)
{
  for (size_t f = 0; f < hull->faces.count; f++) {
    const HullFace *face = &hull->faces.items[f];
    const size_t first = surface->points.count;
    for (int i = 0; i < face->count; i++)
      LIST_PUSH(surface->points, hull->vertices.items[hull->corners.items[face->first + i]]);
    surface_close_polygon(surface, first, face->inner);
  }
}

static void add_assembly(Surface *surface, const Assembly *assembly)
{
  if (assembly->mesh)
    surface_append(surface, &assembly->mesh->surface);
  else
    for (size_t i = 0; i < assembly->parts.count; i++) add_hull(surface, &assembly->parts.items[i].hull);
}

static double half_width_along(Vec3 half, Vec3 direction)
{
  return fabs(half.x * direction.x) + fabs(half.y * direction.y) + fabs(half.z * direction.z);
}

/* The scene's shadow on the plane. In 2D, a strip behind the line. */
static void add_plane(Surface *surface, const Shape *shape, Pose pose, Bounds scene)
{
  const Vec3 normal = quat_rotate(pose.rotation, shape->normal), middle = vec_between(scene.lower, scene.upper, 0.5);
  const Vec3 half = vec_sub(scene.upper, middle);
  const Vec3 foot = vec_add_scaled(middle, -vec_dot(vec_sub(middle, pose.position), normal), normal);
  const Vec3 u = shape->dimensions == 3 ? vec_perpendicular(normal) : vec(normal.y, -normal.x, 0);
  const Vec3 along = vec_scale(half_width_along(half, u), u), v = vec_cross(normal, u);
  if (shape->dimensions == 3) {
    add_quad(surface, foot, along, vec_scale(half_width_along(half, v), v));
  } else {
    const Vec3 depth = vec_scale(0.02 * vec_length(along), normal);
    add_quad(surface, vec(foot.x - depth.x, foot.y - depth.y, 0), along, depth);
  }
}

void surface_add(Surface *surface, const Shape *shape, Pose pose, Bounds scene)
{
  const size_t first = surface->points.count;
  switch (shape->kind) {
  case SHAPE_SPHERE:
  case SHAPE_CAPSULE: add_capsule(surface, shape->radius, shape->half_height); break;
  case SHAPE_CYLINDER: add_cylinder(surface, shape->radius, shape->half_height); break;
  case SHAPE_BOX: add_box(surface, shape->half); break;
  case SHAPE_HULL: add_hull(surface, &shape->hull); break;
  case SHAPE_MESH:
  case SHAPE_COMPOUND: add_assembly(surface, shape->assembly); break;
  case SHAPE_PLANE: add_plane(surface, shape, pose, scene); return;
  }
  for (size_t i = first; i < surface->points.count; i++) {
    Vec3 point = surface->points.items[i];
    if (shape->dimensions == 2) point.z *= 0.1 * shape->thickness;
    surface->points.items[i] = pose_to_world(pose, point);
  }
}
