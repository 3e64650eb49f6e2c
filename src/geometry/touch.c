/* A triangle collides as a flat hull. Alone, it would also push sideways at its edges, and trip what slides over them.
 * So a normal stands only if all the triangles round the point of contact lie behind it; if not, the triangle pushes
 * along its own normal, on what lies straight above it. */
#include "geometry/touch.h"

#include "geometry/gap.h"
#include "geometry/terrain.h"

/* Slopes by which a neighbour may rise in front of a normal. A face that rests on a ridge is never quite level
 * with it. */
#define EXACT_SLOPE 1e-4
#define RIDGE_SLOPE 0.02
#define LEVEL 0.999 /* a cosine */

/* Depths, as shares of the convex shape's thickness. */
#define SHALLOW 0.01
#define DEEP 0.25

Touch touch_of(const Shape *convex, const Assembly *assembly, int32_t index, Pose pose)
{
  Touch touch = {convex,
                 assembly,
                 index,
                 pose,
                 surface_triangle(&assembly->mesh->surface, index),
                 .is_sheet = (size_t)index >= assembly->mesh->solid_count};
  Vec3 *corners = touch.triangle.at;
  touch.normal = quat_rotate(pose.rotation, vec_unit_or(triangle_span(touch.triangle), vec(0, 0, 0)));
  for (int i = 0; i < 3; i++) corners[i] = pose_to_world(pose, corners[i]);
  if (touch.is_sheet && vec_dot(vec_sub(convex->centre, corners[0]), touch.normal) < 0) {
    SWAP(Vec3, corners[1], corners[2]);
    touch.normal = vec_negate(touch.normal);
  }
  return touch;
}

double touch_height(const Touch *touch)
{
  return vec_dot(vec_sub(shape_support(touch->convex, vec_negate(touch->normal)), touch->triangle.at[0]),
                 touch->normal);
}

/* Neighbours overlap by a hair, so that rounding loses no point between them. */
bool touch_covers(const Touch *touch, Vec3 point)
{
  const Vec3 *corners = touch->triangle.at;
  for (int i = 0, previous = 2; i < 3; previous = i++) {
    const Vec3 side = vec_sub(corners[i], corners[previous]);
    if (vec_dot(vec_cross(side, vec_sub(point, corners[i])), touch->normal) < -1e-9 * vec_square(side)) return false;
  }
  return true;
}

static int corner_at(const Surface *surface, int32_t triangle, int32_t point)
{
  const int32_t *corners = surface->corners.items + 3 * triangle;
  return corners[0] == point ? 0 : corners[1] == point ? 1 : 2;
}

/* Crosses the edge from `hub` to `spoke`, and replaces the spoke by the third point there. Gives -1 at a rim. */
static int32_t step_across(const Assembly *assembly, int32_t t, int32_t hub, int32_t *spoke)
{
  const Surface *surface = &assembly->mesh->surface;
  const int from = corner_at(surface, t, hub), to = corner_at(surface, t, *spoke);
  t = assembly->terrain->across[3 * t + (to == (from + 1) % 3 ? from : to)];
  if (t >= 0) *spoke = surface->corners.items[3 * t + 3 - corner_at(surface, t, hub) - corner_at(surface, t, *spoke)];
  return t;
}

static bool rises(Vec3 arm, Vec3 direction, double slope)
{
  return vec_dot(arm, direction) > slope * vec_length(arm);
}

/* Whether the neighbours stay behind the triangle's foremost edge or point. `direction` is in the terrain's frame. */
static bool is_summit(const Touch *touch, Vec3 direction, double slope)
{
  const Surface *surface = &touch->assembly->mesh->surface;
  const int32_t *own = surface->corners.items + 3 * touch->index;
  const Vec3 *points = surface->points.items;
  int32_t order[] = {own[0], own[1], own[2]}; /* foremost first */
  for (int pass = 0; pass < 3; pass++)
    if (rises(vec_sub(points[order[pass % 2 + 1]], points[order[pass % 2]]), direction, 0))
      SWAP(int32_t, order[pass % 2], order[pass % 2 + 1]);
  const Vec3 top = points[order[0]], edge = vec_sub(top, points[order[1]]);
  if (!rises(edge, direction, slope)) {
    if (step_across(touch->assembly, touch->index, order[0], &order[1]) < 0) return true;
    const Vec3 arm = vec_sub(points[order[1]], top);
    return !rises(vec_add_scaled(arm, -vec_dot(arm, edge) / vec_square(edge), edge), direction, slope);
  }
  for (int way = 1; way <= 2; way++) { /* round the point, and back the other way if a rim stops it */
    int32_t t = touch->index, spoke = order[way];
    while ((t = step_across(touch->assembly, t, order[0], &spoke)) >= 0) {
      if (t == touch->index) return true;
      if (rises(vec_sub(points[spoke], top), direction, slope)) return false;
    }
  }
  return true;
}

static void collide_alone(const Touch *touch, double margin, Manifold *manifold)
{
  Triangle t = touch->triangle;
  const Vec3 normal = touch->normal;
  int corners[] = {0, 1, 2, 2, 1, 0};
  HullFace faces[] = {{normal, vec_dot(normal, t.at[0]), 0, 3, false},
                      {vec_negate(normal), -vec_dot(normal, t.at[0]), 3, 3, false}};
  const Shape flat = {SHAPE_HULL,
                      3,
                      .hull = {{t.at, 3, 3}, {faces, 2, 2}, {corners, 6, 6}},
                      .centre = triangle_middle(t),
                      .thickness = INFINITY,
                      .reach = bounds_diagonal(triangle_bounds(t))};
  collide(touch->convex, &flat, (Pose){.rotation = QUAT_IDENTITY}, margin, manifold);
}

/* A point below the triangle may have come there by another way: through the wall of a step whose top this is, or from
 * behind a sheet. `alone` is the triangle's own manifold. */
static bool came_through(const Touch *touch, const Manifold *alone, Vec3 point, double depth)
{
  const double thickness = touch->convex->thickness;
  if (depth <= SHALLOW * thickness) return true;
  if (alone->distance > 0) return false;
  const Mesh *mesh = touch->assembly->mesh;
  const double distance = mesh_distance(mesh, pose_to_local(touch->pose, point));
  const bool from_behind = vec_dot(alone->normal, touch->normal) > 0;
  if (from_behind && depth > DEEP * thickness && (touch->is_sheet || distance > 0)) return false;
  return fabs(distance + (touch->is_sheet ? mesh->sheet_thickness / 2 : 0)) > depth / 2;
}

/* Where the triangle's sides cut a face that leans, its normal would be wrong, and would wedge a body that slides off a
 * ledge. Such a face gives only its own corners. */
static void patch_above(const Touch *touch, Patch *patch)
{
  const Vec3 *corners = touch->triangle.at;
  Feature face = {3, touch->normal, {corners[0], corners[1], corners[2]}}, feature;
  feature_facing(touch->convex, vec_negate(touch->normal), &feature);
  if (feature.count > 2 && -vec_dot(feature.normal, touch->normal) > LEVEL) {
    patch_over_face(&face, &feature, patch);
    return;
  }
  patch->count = 0;
  for (int i = 0; i < feature.count; i++) {
    if (!touch_covers(touch, feature.points[i])) continue;
    patch->points[patch->count] = feature.points[i];
    patch->separations[patch->count++] = vec_dot(vec_sub(feature.points[i], corners[0]), touch->normal);
  }
}

static void collide_with_face(const Touch *touch, double margin, Manifold *manifold)
{
  const Vec3 down = vec_negate(touch->normal);
  const double rounding = shape_rounding(touch->convex);
  Patch patch;
  patch_above(touch, &patch);
  int count = 0;
  for (int i = 0; i < patch.count; i++) {
    const Vec3 point = vec_add_scaled(patch.points[i], rounding, down);
    const double separation = patch.separations[i] - rounding;
    if (!came_through(touch, manifold, point, -separation)) continue;
    patch.points[count] = point;
    patch.separations[count++] = separation;
  }
  patch.count = count;
  manifold->count = 0;
  if (!count) return;
  manifold->normal = down;
  manifold->on_b = true;
  patch_reduce(&patch, margin, FACE_PREFERENCE * touch->convex->thickness, manifold);
  for (int i = 0; i < manifold->count; i++) manifold->distance = lesser(manifold->distance, manifold->separations[i]);
}

static bool normal_stands(const Touch *touch, const Manifold *alone)
{
  const Vec3 outward = vec_negate(alone->normal);
  const double alignment = vec_dot(outward, touch->normal);
  if (alignment < 0 && !touch->is_sheet) return false;
  if (fabs(alignment) > 1 - 1e-12) return true;
  const bool on_ridge = fabs(alignment) < LEVEL && touch->convex->kind != SHAPE_SPHERE;
  return is_summit(touch, quat_unrotate(touch->pose.rotation, outward), on_ridge ? RIDGE_SLOPE : EXACT_SLOPE);
}

void touch_collide(const Touch *touch, double margin, Manifold *manifold)
{
  const double height = vec_is_zero(touch->normal) ? INFINITY : touch_height(touch);
  *manifold = (Manifold){.distance = height, .normal = vec_negate(touch->normal), .on_b = true};
  if (height > margin) return;
  collide_alone(touch, margin, manifold);
  if (manifold->count && !normal_stands(touch, manifold)) collide_with_face(touch, margin, manifold);
}
