/* Shared areas and their moments, against those of rectangles, discs and polygons. */
#include "harness.h"

#include "core/random.h"
#include "fracture/shared_area.h"

#define GAP 1e-6
#define ROUND_OFF 1e-12

static Shape measured(Shape shape)
{
  shape.dimensions = 3;
  shape_measure(&shape);
  return shape;
}

static Shape box(double x, double y, double z)
{
  return measured((Shape){SHAPE_BOX, .half = vec(x / 2, y / 2, z / 2)});
}

static Pose at(double x, double y, double z)
{
  return (Pose){vec(x, y, z), QUAT_IDENTITY};
}

static double area_between(const Shape *a, const Shape *b, Pose pose)
{
  SharedArea touch, reversed;
  const bool touches = shared_area_between(a, b, pose, GAP, &touch);
  assert_int_equal(shared_area_between(b, a, pose_relative(pose, at(0, 0, 0)), GAP, &reversed), touches);
  assert_near(reversed.area, touch.area, 1e-9);
  if (!touches) return 0;
  assert_near(vec_length(vec_sub(pose_to_world(pose, reversed.centroid), touch.centroid)), 0, 2 * GAP);
  assert_near(vec_dot(quat_rotate(pose.rotation, reversed.normal), touch.normal), -1, 1e-9);
  return touch.area;
}

static void offset_boxes_share_a_rectangle(void **state)
{
  const Shape a = box(2, 1, 1), b = box(2, 1, 3);
  (void)state;
  for (int i = 0; i < 100; i++) {
    const double x = 2 * random_uniform(1, i), y = random_uniform(2, i), wide = 2 - x, deep = 1 - y;
    SharedArea touch;
    assert_true(shared_area_between(&a, &b, at(x, y, 2), GAP, &touch));
    assert_near(touch.area, wide * deep, ROUND_OFF);
    assert_near(vec_length(vec_sub(touch.centroid, vec(x / 2, y / 2, 0.5))), 0, ROUND_OFF);
    assert_near(touch.normal.z, 1, ROUND_OFF);
    assert_near(touch.moments.column[0].x, deep * pow(wide, 3) / 12, ROUND_OFF);
    assert_near(touch.moments.column[1].y, wide * pow(deep, 3) / 12, ROUND_OFF);
    assert_near(fabs(touch.moments.column[0].y) + fabs(touch.moments.column[2].z), 0, ROUND_OFF);
  }
}

static void only_faces_share_area(void **state)
{
  const Shape cube = box(1, 1, 1), ball = measured((Shape){SHAPE_SPHERE, .radius = 0.5});
  (void)state;
  assert_near(area_between(&cube, &cube, (Pose){vec(0, 0, 1), rotation_from_degrees(vec(0, 0, 45))}), 2 * sqrt(2) - 2,
              ROUND_OFF);
  assert_near(area_between(&cube, &cube, at(0, 0, 1 + GAP / 2)), 1, ROUND_OFF);
  assert_near(area_between(&cube, &cube, at(0, 0, 1 + 2 * GAP)), 0, 0);
  assert_near(area_between(&cube, &cube, at(1, 0, 1)), 0, 0);
  assert_near(area_between(&cube, &cube, at(1, 1, 1)), 0, 0);
  assert_near(area_between(&cube, &ball, at(0, 0, 1)), 0, 0);
}

static void a_column_stands_on_its_disc(void **state)
{
  const Shape ground = measured((Shape){SHAPE_PLANE, .normal = vec(0, 0, 1)});
  const Shape column = measured((Shape){SHAPE_CYLINDER, .radius = 2, .half_height = 1});
  SharedArea touch;
  (void)state;
  assert_near(area_between(&ground, &column, at(3, 4, 1)), 4 * PI, ROUND_OFF);
  assert_near(area_between(&column, &column, at(0, 0, 2)), 4 * PI, ROUND_OFF);
  assert_near(area_between(&ground, &column, (Pose){vec(0, 0, 2), rotation_from_degrees(vec(90, 0, 0))}), 0, 0);
  assert_true(shared_area_between(&ground, &column, at(3, 4, 1), GAP, &touch));
  assert_near(touch.normal.z, 1, ROUND_OFF);
  assert_near(touch.moments.column[0].x, PI * 16 / 4, 1e-4); /* of a 64-gon */
}

static void sunken_shapes_share_their_section(void **state)
{
  const Shape ground = measured((Shape){SHAPE_PLANE, .normal = vec(0, 0, 1)}), slab = box(9, 9, 1),
              post = box(0.3, 0.4, 2);
  const Pose leaning = {vec(0, 0, 0.5), rotation_from_degrees(vec(20, 0, 0))};
  (void)state;
  assert_near(area_between(&ground, &post, leaning), 0.12 / cos(PI / 9), ROUND_OFF);
  assert_near(area_between(&slab, &post, at(1, 1, 1.4)), 0.12, 1e-9);
}

static void meshes_and_compounds_add_up_their_parts(void **state)
{
  const Shape slab = box(4, 4, 1), cube = box(1, 1, 1);
  Surface surface = {0};
  Hull legs[2];
  SharedArea touch;
  (void)state;
  surface_add(&surface, &slab, at(0, 0, -0.5), BOUNDS_EMPTY);
  Shape *floor = shape_from_mesh(mesh_new(&surface, surface_count(&surface), 0));
  assert_near(area_between(floor, &cube, at(0.1, 0.2, 0.5)), 1, ROUND_OFF);
  assert_near(area_between(floor, &cube, at(2, 0, 0.5)), 0.5, ROUND_OFF);
  for (int i = 0; i < 2; i++) {
    surface_add(&surface, &cube, at(2 * i - 1, 0, 0.5), BOUNDS_EMPTY);
    assert_true(hull_build(surface.points.items, (int)surface.points.count, 3, &legs[i]));
    surface_clear(&surface);
  }
  Shape *pair = shape_from_hulls(legs, 2, NULL);
  assert_true(shared_area_between(pair, floor, at(0, 0, 0), GAP, &touch));
  assert_near(touch.area, 2, ROUND_OFF);
  assert_near(touch.moments.column[0].x, 2 * (1 + 1.0 / 12), ROUND_OFF);
  assert_near(area_between(pair, pair, at(0.25, 0, 1)), 1.5, ROUND_OFF);
  for (int i = 0; i < 2; i++) hull_clear(&legs[i]);
  shape_free(pair);
  shape_free(floor);
}

HARNESS_MAIN(cmocka_unit_test(offset_boxes_share_a_rectangle), cmocka_unit_test(only_faces_share_area),
             cmocka_unit_test(a_column_stands_on_its_disc), cmocka_unit_test(sunken_shapes_share_their_section),
             cmocka_unit_test(meshes_and_compounds_add_up_their_parts))
