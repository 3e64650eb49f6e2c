/* What the bodies show of themselves: the views "transforms" and "bodies", and for caches "shapes" and
 * "packed_shapes". */
#include <string.h>

#include "geometry/pack.h"
#include "geometry/surface.h"

#include "rigid/outlets.h"
#include "rigid/replay/recording.h"

static void *add_array(View *view, ViewArray array, size_t count)
{
  array.data = view_scratch(view, count * (size_t)array.components, value_size(array.type));
  view_add(view, array);
  return array.data;
}

static void *on_points(View *view, const char *name, const char *symbols, ValueType type, int components)
{
  return add_array(view, (ViewArray){name, symbols, ON_POINTS, type, components, NULL}, view->point_count);
}

static void *on_triangles(View *view, const char *name, ValueType type)
{
  return add_array(view, (ViewArray){name, NULL, ON_CELLS, type, 1, NULL}, view->triangles.count);
}

static void put_vector(double *array, size_t index, Vec3 vector)
{
  for (int axis = 0; axis < 3; axis++) array[3 * index + (size_t)axis] = vector.at[axis];
}

static void add_probe_arrays(const Rigid *rigid, View *view)
{
  double *momentum = on_points(view, "angular_momentum", "lx ly lz", VALUE_FLOAT64, 3);
  double *speed = on_points(view, "speed", "speed", VALUE_FLOAT64, 1),
         *mass = on_points(view, "mass", "mass", VALUE_FLOAT64, 1);
  double *volume = on_points(view, "volume", "volume", VALUE_FLOAT64, 1);
  double *moved = on_points(view, "moved", "moved", VALUE_FLOAT64, 1);
  double *material = on_points(view, "material", "brick mortar plaster", VALUE_FLOAT64, 3);
  double *cluster = on_points(view, "cluster", "cluster", VALUE_FLOAT64, 1);
  for (size_t i = 0; i < rigid->owned; i++) {
    const Body *body = owned_in_turn(rigid, i, offsetof(Body, pull));
    put_vector(momentum, i, body_angular_momentum(body));
    speed[i] = vec_length(body->velocity);
    mass[i] = body->mass;
    volume[i] = body->shape->volume;
    moved[i] = vec_length(vec_sub(body->centre, body->start.position));
    cluster[i] = (double)body->cell;
    if (body->material != MATERIAL_PLAIN) material[3 * i + body->material - MATERIAL_BRICK] = 1;
  }
}

static PetscErrorCode fill_transforms(void *solver, View *view)
{
  const Rigid *rigid = solver;
  view->point_count = rigid->owned;
  int64_t *id = on_points(view, "id", NULL, VALUE_INT64, 1);
  int32_t *group = on_points(view, "group", NULL, VALUE_INT32, 1);
  double *position = on_points(view, "position", "x y z", VALUE_FLOAT64, 3);
  Quat *orientation = on_points(view, "orientation", NULL, VALUE_FLOAT64, 4);
  double *velocity = on_points(view, "velocity", "u v w", VALUE_FLOAT64, 3);
  double *spin = on_points(view, "spin", "wx wy wz", VALUE_FLOAT64, 3);
  for (size_t i = 0; i < rigid->owned; i++) {
    const Body *body = owned_in_turn(rigid, i, offsetof(Body, copy));
    id[i] = body->id;
    group[i] = body->group;
    orientation[i] = body->rotation;
    put_vector(position, i, body->centre);
    put_vector(velocity, i, body->velocity);
    put_vector(spin, i, body->spin);
  }
  if (view->purpose == VIEW_FOR_PROBES) add_probe_arrays(rigid, view);
  return 0;
}

/* Where a body's points and triangles end. */
typedef struct {
  size_t points, triangles;
} Extent;

static void add_mesh_arrays(const Rigid *rigid, const Surface *surface, const Extent *ends, View *view)
{
  Vec3 *position = on_points(view, "position", NULL, VALUE_FLOAT64, 3);
  Vec3 *velocity = on_points(view, "velocity", NULL, VALUE_FLOAT64, 3);
  int64_t *id = on_triangles(view, "id", VALUE_INT64);
  int32_t *group = on_triangles(view, "group", VALUE_INT32);
  uint8_t *dynamic = on_triangles(view, "dynamic", VALUE_UINT8), *asleep = on_triangles(view, "asleep", VALUE_UINT8);
  uint8_t *inner = on_triangles(view, "inner", VALUE_UINT8), *material = on_triangles(view, "material", VALUE_UINT8);
  for (size_t i = 0, point = 0, triangle = 0; i < rigid->owned; i++) {
    const Body *body = &rigid->bodies.items[i];
    for (; point < ends[i].points; point++) {
      position[point] = surface->points.items[point];
      velocity[point] = vec_add(body->velocity, vec_cross(body->spin, vec_sub(position[point], body->centre)));
    }
    for (; triangle < ends[i].triangles; triangle++) {
      id[triangle] = body->id;
      group[triangle] = body->group;
      dynamic[triangle] = group_was_dynamic(&rigid->groups.items[body->group]);
      asleep[triangle] = body->asleep;
      inner[triangle] = surface->inner.items[triangle];
      material[triangle] = (uint8_t)body->material;
    }
  }
}

static PetscErrorCode fill_mesh(void *solver, View *view)
{
  const Rigid *rigid = solver;
  Surface surface = {0};
  Extent *ends = NEW(Extent, rigid->owned);
  for (size_t i = 0; i < rigid->owned; i++) {
    surface_add(&surface, rigid->bodies.items[i].shape, body_pose(&rigid->bodies.items[i]), rigid->scene);
    ends[i] = (Extent){surface.points.count, surface.corners.count / 3};
  }
  view->point_count = surface.points.count;
  view->triangles =
      (ViewTriangles){surface.corners.count / 3, view_scratch(view, surface.corners.count, sizeof(int32_t))};
  if (surface.corners.count)
    memcpy(view->triangles.corners, surface.corners.items, surface.corners.count * sizeof(int32_t));
  add_mesh_arrays(rigid, &surface, ends, view);
  surface_clear(&surface);
  free(ends);
  return 0;
}

/* In the order of the transforms. */
static PetscErrorCode fill_shapes(void *solver, View *view)
{
  const Rigid *rigid = solver;
  ShapeBytes bytes = {0};
  view->point_count = rigid->owned;
  int64_t *copy = on_points(view, "copy", NULL, VALUE_INT64, 1);
  int64_t *cluster = on_points(view, "cluster", NULL, VALUE_INT64, 1);
  uint8_t *material = on_points(view, "material", NULL, VALUE_UINT8, 1);
  int64_t *length = on_points(view, "length", NULL, VALUE_INT64, 1);
  int64_t *checksum = on_points(view, "checksum", NULL, VALUE_INT64, 1);
  for (size_t i = 0; i < rigid->owned; i++) {
    const Body *body = &rigid->bodies.items[i];
    bytes.count = 0;
    shape_pack(body->shape, &bytes);
    copy[i] = body->copy;
    cluster[i] = body->cell;
    material[i] = (uint8_t)body->material;
    length[i] = (int64_t)bytes.count;
    checksum[i] = shape_checksum(bytes.items, bytes.count);
  }
  free(bytes.items);
  return 0;
}

/* Each byte is a point. */
static PetscErrorCode fill_packed_shapes(void *solver, View *view)
{
  const Rigid *rigid = solver;
  ShapeBytes bytes = {0};
  for (size_t i = 0; i < rigid->owned; i++) shape_pack(rigid->bodies.items[i].shape, &bytes);
  view->point_count = bytes.count;
  view_add(view, (ViewArray){"bytes", NULL, ON_POINTS, VALUE_UINT8, 1, bytes.items});
  LIST_PUSH(view->scratch, bytes.items);
  return 0;
}

void publish_bodies(Rigid *rigid)
{
  World *world = rigid->world;
  LIST_PUSH(world->publishers, (Publisher){"bodies", VIEW_MESH, fill_mesh, rigid});
  LIST_PUSH(world->publishers, (Publisher){"transforms", VIEW_POINTS, fill_transforms, rigid});
  LIST_PUSH(world->publishers, (Publisher){"shapes", VIEW_POINTS, fill_shapes, rigid});
  LIST_PUSH(world->publishers, (Publisher){"packed_shapes", VIEW_POINTS, fill_packed_shapes, rigid});
  if (rigid->dynamic_count) LIST_PUSH(world->gauges, (Gauge){gauge_bodies, rigid});
}
