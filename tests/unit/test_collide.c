/* Collisions of every pair of shapes. A direction along which two convex shapes are d apart bounds their distance from
 * below, and a point on each, d apart, bounds it from above; together they prove it. */
#include "mesh_fixture.h"

#include "geometry/collide.h"
#include "geometry/gap.h"

enum { SOLID_KINDS = SHAPE_PLANE };

static Shape random_shape(ShapeKind kind, double scale, uint64_t key)
{
  const Vec3 sizes = vec_scale(scale, vec_add_scaled(vec(0.6, 0.6, 0.6), 0.4, random_point(key)));
  Shape shape = {kind, 3, sizes.x, kind == SHAPE_SPHERE ? 0 : sizes.y, sizes, .normal = vec(0, 0, 1)};
  if (kind == SHAPE_HULL) {
    Vec3 points[14];
    for (int i = 0; i < LENGTH(points); i++) points[i] = vec_scale(scale, random_point(random_key(key, (uint64_t)i)));
    assert_true(hull_build(points, LENGTH(points), 3, &shape.hull));
  }
  shape_measure(&shape);
  return shape;
}

/* Every other pose is square to the axes, where faces, edges and caps tie. */
static Pose random_pose(double scale, uint64_t key, bool square)
{
  Vec3 degrees = vec_scale(180, random_point(random_key(key, 1))), position = random_point(random_key(key, 2));
  for (int axis = 0; axis < 3 && square; axis++) {
    degrees.at[axis] = 90 * round(degrees.at[axis] / 90);
    position.at[axis] = round(2 * position.at[axis]) / 2;
  }
  return (Pose){vec_scale(1.5 * scale, position), rotation_from_degrees(degrees)};
}

static void check_gap(const Shape *a, const Shape *b, Pose pose, double scale, uint64_t key)
{
  const Gap gap = gap_between(a, b, pose);
  assert_near(separation_along(a, b, pose, gap.normal), gap.distance, 1e-6 * scale);
  if (gap.distance > 0) {
    const Vec3 on_b = pose_to_local(pose, vec_add_scaled(gap.point, gap.distance, gap.normal));
    assert_near(shape_distance(a, gap.point), 0, 1e-4 * scale);
    assert_near(shape_distance(b, on_b), 0, 1e-4 * scale);
  }
  for (uint64_t i = 0; i < 50; i++) {
    const Vec3 other = vec_unit_or(random_point(random_key(key, 100 + i)), gap.normal);
    assert_true(separation_along(a, b, pose, other) <= gap.distance + 5e-3 * scale);
  }
}

/* A capsule's points are a radius from its axis along the normal, and so lie inside it where it leans. */
static double height_above(const Shape *shape, Vec3 point)
{
  return greater(shape_distance(shape, point), shape->kind == SHAPE_CAPSULE ? 0 : -INFINITY);
}

/* Moves the shapes until they overlap slightly, as resting ones do. Each point must then be on both. */
static void check_touch(const Shape *a, const Shape *b, Pose pose, double scale, double depth)
{
  Manifold manifold;
  if (b->kind == SHAPE_PLANE) collide(a, b, pose, 0, &manifold);
  const Gap gap =
      b->kind == SHAPE_PLANE ? (Gap){manifold.distance, manifold.normal, vec(0, 0, 0)} : gap_between(a, b, pose);
  if (gap.distance <= 0) return;
  pose.position = vec_add_scaled(pose.position, -gap.distance - depth, gap.normal);
  collide(a, b, pose, 0.01 * scale, &manifold);
  const double tolerance = 3e-3 * lesser(a->thickness, b->thickness); /* a face is preferred by a third of this */
  double deepest = INFINITY;
  for (int i = 0; i < manifold.count; i++) {
    const Vec3 on_b = vec_add_scaled(manifold.points[i], manifold.separations[i], manifold.normal);
    assert_near(height_above(a, manifold.points[i]), 0, tolerance);
    assert_near(height_above(b, pose_to_local(pose, on_b)), 0, tolerance);
    deepest = lesser(deepest, manifold.separations[i]);
  }
  assert_near(deepest, -depth, tolerance);
  assert_near(separation_along(a, b, pose, manifold.normal), -depth, tolerance);
}

static void every_pair_collides_at_any_scale(void **state)
{
  const double scales[] = {1e-3, 1, 1e3}, depths[] = {0, 1e-5, 1e-3, -1e-4, 1e-9};
  (void)state;
  FOR_EACH_TRIAL (trial, 30000) {
    const uint64_t key = random_key(7, trial), round = trial / 30;
    const double scale = scales[round % 3];
    Shape a = random_shape((ShapeKind)(trial % SOLID_KINDS), scale, random_key(key, 3));
    Shape b = random_shape((ShapeKind)(trial / SOLID_KINDS % (SOLID_KINDS + 1)), scale, random_key(key, 4));
    const Pose pose = random_pose(scale, key, round % 2);
    if (b.kind != SHAPE_PLANE) check_gap(&a, &b, pose, scale, key);
    check_touch(&a, &b, pose, scale, depths[round % 5] * scale);
    hull_clear(&a.hull);
    hull_clear(&b.hull);
  }
}

static Manifold lying_on_a_slab(ShapeKind kind, Vec3 degrees, double height)
{
  Shape slab = {SHAPE_BOX, 3, .half = vec(50, 50, 1)}, shape = {kind, 3, 0.5, 2, .half = vec(0.5, 0.5, 2)};
  Manifold manifold;
  shape_measure(&slab);
  shape_measure(&shape);
  collide(&slab, &shape, (Pose){vec(3, 4, 1 + height - 1e-4), rotation_from_degrees(degrees)}, 0.01, &manifold);
  assert_near(manifold.normal.z, 1, 1e-14);
  Vec3 sum = vec(0, 0, 0);
  for (int i = 0; i < manifold.count; i++) {
    assert_near(manifold.separations[i], -1e-4, 1e-13);
    sum = vec_add_scaled(sum, 1.0 / manifold.count, manifold.points[i]);
  }
  assert_near(vec_length(vec_sub(sum, vec(3, 4, 1))), 0, 1e-12);
  return manifold;
}

static void resting_shapes_are_held_evenly_under_their_centres(void **state)
{
  (void)state;
  assert_int_equal(lying_on_a_slab(SHAPE_BOX, vec(0, 0, 33), 2).count, 4);
  assert_int_equal(lying_on_a_slab(SHAPE_CYLINDER, vec(0, 0, 33), 2).count, 4);
  assert_int_equal(lying_on_a_slab(SHAPE_CYLINDER, vec(90, 17, 33), 0.5).count, 2);
  assert_int_equal(lying_on_a_slab(SHAPE_CAPSULE, vec(90, 17, 33), 0.5).count, 2);
  assert_int_equal(lying_on_a_slab(SHAPE_CAPSULE, vec(0, 0, 33), 2.5).count, 1);
}

HARNESS_MAIN(cmocka_unit_test(every_pair_collides_at_any_scale),
             cmocka_unit_test(resting_shapes_are_held_evenly_under_their_centres))
