/* Every shape is made of convex parts, and the distance from one is convex along a line. So Newton's method, from the
 * line's start, never steps past the first touch (van den Bergen, "Ray casting against general convex objects", 2004).
 */
#include "debris/scene.h"

static const double tolerance = 1e-6; /* of the radius */
enum { MOST_ITERATIONS = 24 };

Bounds collider_bounds(const Collider *collider)
{
  return bounds_join(shape_bounds(collider->shape, collider->earlier), shape_bounds(collider->shape, collider->pose));
}

Pose collider_pose(const Collider *collider, double share)
{
  if (!collider->moved || share >= 1) return collider->pose;
  if (share <= 0) return collider->earlier;
  const Quat p = collider->earlier.rotation, q = collider->pose.rotation;
  const double a = 1 - share, b = copysign(share, p.w * q.w + p.x * q.x + p.y * q.y + p.z * q.z);
  const Quat rotation =
      quat_normalise((Quat){a * p.w + b * q.w, a * p.x + b * q.x, a * p.y + b * q.y, a * p.z + b * q.z});
  const Vec3 own = collider->shape->centre;
  const Vec3 centre = vec_between(pose_to_world(collider->earlier, own), pose_to_world(collider->pose, own), share);
  return (Pose){vec_sub(centre, quat_rotate(rotation, own)), rotation};
}

static void set_clear(ColliderSet *set)
{
  free(set->members.items);
  box_tree_clear(&set->tree);
  *set = (ColliderSet){0};
}

static void set_choose(ColliderSet *set, const Scene *scene, bool only_moving)
{
  Bounds *boxes = NEW(Bounds, scene->colliders.count);
  set_clear(set);
  for (size_t n = 0; n < scene->colliders.count; n++) {
    const Collider *collider = &scene->colliders.items[n];
    if (collider->shape->kind == SHAPE_PLANE || (only_moving && !collider->moved)) continue;
    boxes[set->members.count] = collider_bounds(collider);
    LIST_PUSH(set->members, (int32_t)n);
  }
  if (set->members.count) box_tree_build(&set->tree, boxes, set->members.count, 1);
  free(boxes);
}

void scene_index(Scene *scene)
{
  scene->planes.count = 0;
  for (size_t n = 0; n < scene->colliders.count; n++) {
    Collider *collider = &scene->colliders.items[n];
    const Quat p = collider->earlier.rotation, q = collider->pose.rotation;
    collider->moved = !vec_equal(collider->earlier.position, collider->pose.position) || p.w != q.w || p.x != q.x ||
                      p.y != q.y || p.z != q.z;
    if (collider->shape->kind == SHAPE_PLANE) LIST_PUSH(scene->planes, (int32_t)n);
  }
  set_choose(&scene->bounded, scene, false);
  set_choose(&scene->moving, scene, true);
}

void scene_clear(Scene *scene)
{
  free(scene->colliders.items);
  free(scene->planes.items);
  set_clear(&scene->bounded);
  set_clear(&scene->moving);
}

static int by_id(const void *id, const void *collider)
{
  const int64_t wanted = *(const int64_t *)id, found = ((const Collider *)collider)->id;
  return (wanted > found) - (wanted < found);
}

const Collider *scene_find(const Scene *scene, int64_t id)
{
  return scene->colliders.count ? bsearch(&id, scene->colliders.items, scene->colliders.count, sizeof(Collider), by_id)
                                : NULL;
}

/* A signed distance, and the way out. Boxes, hulls and cylinders keep their sharp edges at any distance. */
typedef struct {
  double distance;
  Vec3 normal;
} Gap;

static Gap gap_from_point(Vec3 arm, double radius)
{
  return (Gap){vec_length(arm) - radius, vec_unit_or(arm, vec(0, 0, 1))};
}

static Gap widen_by_slab(Gap gap, Vec3 point, int axis, double half)
{
  Gap slab = {.distance = fabs(point.at[axis]) - half};
  slab.normal.at[axis] = copysign(1, point.at[axis]);
  return slab.distance > gap.distance ? slab : gap;
}

static Gap gap_from_hull(const Hull *hull, Vec3 point)
{
  const HullFace *furthest = hull->faces.items;
  double most = -INFINITY;
  for (const HullFace *face = furthest; face < hull->faces.items + hull->faces.count; face++) {
    const double height = vec_dot(face->normal, point) - face->offset;
    furthest = height > most ? face : furthest;
    most = greater(height, most);
  }
  return (Gap){most, furthest->normal};
}

static Gap gap_from_part(const Shape *shape, int32_t part, Vec3 p)
{
  Gap gap = {.distance = -INFINITY};
  switch (shape->kind) {
  case SHAPE_SPHERE: return gap_from_point(p, shape->radius);
  case SHAPE_CAPSULE:
    return gap_from_point(vec(p.x, p.y, p.z - clamp(p.z, -shape->half_height, shape->half_height)), shape->radius);
  case SHAPE_CYLINDER: return widen_by_slab(gap_from_point(vec(p.x, p.y, 0), shape->radius), p, 2, shape->half_height);
  case SHAPE_BOX:
    for (int axis = 0; axis < 3; axis++) gap = widen_by_slab(gap, p, axis, shape->half.at[axis]);
    return gap;
  case SHAPE_HULL: return gap_from_hull(&shape->hull, p);
  case SHAPE_COMPOUND: return gap_from_hull(&shape->assembly->parts.items[part].hull, p);
  case SHAPE_MESH: {
    const Mesh *mesh = shape->assembly->mesh;
    return gap_from_point(vec_sub(p, triangle_nearest(surface_triangle(&mesh->surface, (size_t)part), p)),
                          (size_t)part < mesh->solid_count ? 0 : mesh->sheet_thickness / 2);
  }
  case SHAPE_PLANE: break;
  }
  return (Gap){vec_dot(shape->normal, p), shape->normal};
}

/* Of touches at the same instant the one with the least id counts, so the order of the search does not matter. */
static void cast_at_part(const Collider *collider, int32_t part, Vec3 from, Vec3 to, double radius, Touch *first)
{
  const Vec3 way = vec_sub(to, from);
  const double deepest = collider->shape->kind == SHAPE_PLANE ? -INFINITY : collider->firm ? -radius : radius / 2;
  double along = 0;
  for (int iteration = 0; along <= first->along; iteration++) {
    const Vec3 point = vec_add_scaled(from, along, way);
    const Gap gap = gap_from_part(collider->shape, part, point);
    const double closing = -vec_dot(gap.normal, way), left = greater(gap.distance - radius, 0);
    if (gap.distance < deepest || (1 - along) * closing <= left + tolerance * radius) return;
    if (left <= tolerance * radius || iteration == MOST_ITERATIONS) {
      if (along < first->along || collider->id < first->collider->id)
        *first = (Touch){collider, along, point, gap.normal, {along * closing, (along - 1) * closing}};
      return;
    }
    along += left / closing;
  }
}

static Bounds ball_bounds(Vec3 centre, double radius)
{
  return bounds_grow((Bounds){centre, centre}, radius);
}

static void cast_at(const Collider *collider, Chord chord, double radius, Touch *first)
{
  const Vec3 from = pose_to_local(collider_pose(collider, chord.start), chord.from);
  const Vec3 to = pose_to_local(collider_pose(collider, chord.end), chord.to);
  const Assembly *assembly = collider->shape->assembly;
  if (shape_is_convex(collider->shape)) {
    cast_at_part(collider, 0, from, to, radius, first);
    return;
  }
  const bool is_mesh = collider->shape->kind == SHAPE_MESH;
  const Bounds ball = ball_bounds(from, radius + (is_mesh ? assembly->mesh->sheet_thickness / 2 : 0));
  BoxWalk walk;
  int32_t part;
  box_walk_start(&walk, is_mesh ? &assembly->mesh->tree : &assembly->tree, ball, vec_sub(to, from));
  while (box_walk_next(&walk, &part)) cast_at_part(collider, part, from, to, radius, first);
}

bool scene_first_touch(const Scene *scene, Chord chord, double radius, Touch *touch)
{
  const ColliderSet *set = &scene->bounded;
  BoxWalk walk;
  int32_t member;
  *touch = (Touch){.along = 1};
  for (size_t n = 0; n < scene->planes.count; n++)
    cast_at(&scene->colliders.items[scene->planes.items[n]], chord, radius, touch);
  if (!set->members.count) return touch->collider;
  box_walk_start(&walk, &set->tree, bounds_grow(bounds_include((Bounds){chord.from, chord.from}, chord.to), radius),
                 vec(0, 0, 0));
  while (box_walk_next(&walk, &member))
    cast_at(&scene->colliders.items[set->members.items[member]], chord, radius, touch);
  return touch->collider;
}

bool scene_disturbs(const Scene *scene, Vec3 centre, double radius)
{
  BoxWalk walk;
  int32_t member;
  for (size_t n = 0; n < scene->planes.count; n++)
    if (scene->colliders.items[scene->planes.items[n]].moved) return true;
  if (!scene->moving.members.count) return false;
  box_walk_start(&walk, &scene->moving.tree, ball_bounds(centre, 2 * radius), vec(0, 0, 0));
  return box_walk_next(&walk, &member);
}

Vec3 scene_lift(const Scene *scene, Vec3 centre, double radius)
{
  for (size_t n = 0; n < scene->planes.count; n++) {
    const Collider *plane = &scene->colliders.items[scene->planes.items[n]];
    const Vec3 normal = quat_rotate(plane->pose.rotation, plane->shape->normal);
    const double depth = radius - vec_dot(normal, vec_sub(centre, plane->pose.position));
    if (depth > 0) centre = vec_add_scaled(centre, depth, normal);
  }
  return centre;
}
