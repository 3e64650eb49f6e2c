/* Shapes against formulas, and against sums over a lattice of points. */
#include "mesh_fixture.h"

#include "geometry/mould.h"

static const Key keys[] = {{.name = "shape", .type = KEY_SECTION, .keys = shape_keys}, {0}};

static const char *const solids[] = {
    "sphere: 0.7", "capsule: [0.3, 1]", "cylinder: [0.6, 0.9]", "box: [0.4, 1, 1.5]",
    "hull: [[0, 0, 0], [0.9, 0, 0], [0, 0.8, 0.1], [0.1, 0.2, 0.9], [-0.7, -0.5, 0.3], [0.1, 0.1, 0.2]]"};

static PetscErrorCode read_text(const char *text, int dimensions, Shape **shape)
{
  World world;
  Deck *deck;
  char *yaml = text_format("shape: {%s}", text);
  assert_ok(world_init(&world, PETSC_COMM_WORLD));
  world.dimensions = dimensions;
  PetscErrorCode code = harness_deck(&world, keys, yaml, &deck);
  if (!code) code = shape_read(&world, deck_find(deck_root(deck), "shape"), USE_SOLID, shape);
  deck_free(deck);
  free(yaml);
  assert_ok(world_clear(&world));
  return code;
}

static Shape *shape_of(const char *text, int dimensions)
{
  Shape *shape = NULL;
  assert_ok(read_text(text, dimensions, &shape));
  return shape;
}

/* Roberts's additive sequence fills the cube evenly, without a lattice's steps. */
static Vec3 even_point(int n)
{
  return vec(2 * fmod(n * 0.8191725133961645, 1) - 1, 2 * fmod(n * 0.6710436067037893, 1) - 1,
             2 * fmod(n * 0.5497004779019703, 1) - 1);
}

static void moments_are_integrals_over_the_inside(void **state)
{
  enum { SAMPLES = 1000000 };
  (void)state;
  for (int s = 0; s < LENGTH(solids); s++) {
    Shape *shape = shape_of(solids[s], 3);
    double inside = 0, first[3] = {0}, inertia[3][3] = {{0}};
    for (int n = 0; n < SAMPLES; n++) {
      if (shape_distance(shape, even_point(n)) >= 0) continue;
      const Vec3 r = vec_sub(even_point(n), shape->centre);
      inside++;
      for (int i = 0; i < 3; i++) {
        first[i] += r.at[i];
        for (int j = 0; j < 3; j++) inertia[i][j] += (i == j) * vec_square(r) - r.at[i] * r.at[j];
      }
    }
    assert_near(shape->volume, 8 * inside / SAMPLES, 5e-3 * shape->volume);
    for (int i = 0; i < 3; i++) {
      assert_near(first[i] / inside, 0, 1e-3);
      for (int j = 0; j < 3; j++) assert_near(shape->inertia.column[i].at[j], inertia[i][j] / inside, 5e-4);
    }
    shape_free(shape);
  }
}

static void a_hull_of_a_boxs_corners_is_that_box(void **state)
{
  (void)state;
  Shape *hull =
      shape_of("hull: [[5,5,5], [6,5,5], [5,7,5], [6,7,5], [5,5,8], [6,5,8], [5,7,8], [6,7,8], [6,7,8], [5.5,6,5]]", 3);
  assert_int_equal(hull->hull.faces.count, 6);
  assert_near(hull->volume, 6, 1e-13);
  assert_near(vec_length(vec_sub(hull->centre, vec(5.5, 6, 6.5))), 0, 1e-13);
  assert_near(hull->inertia.column[0].x, (4 + 9) / 12.0, 1e-13);
  assert_near(hull->inertia.column[2].z, (1 + 4) / 12.0, 1e-13);
  assert_near(hull->inertia.column[0].y, 0, 1e-13);
  assert_near(shape_thickness(hull), 1, 1e-9);
  shape_free(hull);
}

static void a_tetrahedron_is_narrowest_between_edges(void **state)
{
  (void)state;
  Shape *shape = shape_of("hull: [[1e-3, 1e-3, 1e-3], [1e-3, 0, 0], [0, 1e-3, 0], [0, 0, 1e-3]]", 3);
  assert_near(shape_thickness(shape), 1e-3, 1e-12);
  assert_near(shape->volume, 1e-9 / 3, 1e-22);
  shape_free(shape);
}

static void check_segments(const Shape *shape)
{
  enum { STEPS = 400 };
  for (uint64_t trial = 0; trial < 500; trial++) {
    const Vec3 from = random_point(random_key(1, trial)), to = random_point(random_key(2, trial));
    double least = INFINITY;
    for (int i = 0; i <= STEPS; i++)
      least = lesser(least, shape_distance(shape, vec_between(from, to, (double)i / STEPS)));
    if (least < 0 || least > 2.0 / STEPS) assert_int_equal(shape_meets_segment(shape, from, to), least < 0);
  }
}

static void a_segment_meets_a_shape_where_the_distance_is_negative(void **state)
{
  const char *const outlines[] = {"sphere: 0.5", "box: [1, 0.3]", "hull: [[0, 0], [0.9, 0], [0, 0.7]]",
                                  "plane: [1, 2]"};
  (void)state;
  for (int s = 0; s < LENGTH(solids) + LENGTH(outlines); s++) {
    Shape *shape = s < LENGTH(solids) ? shape_of(solids[s], 3) : shape_of(outlines[s - LENGTH(solids)], 2);
    check_segments(shape);
    shape_free(shape);
  }
}

static void outlines_have_area_and_no_depth(void **state)
{
  (void)state;
  Shape *disc = shape_of("sphere: 2", 2), *triangle = shape_of("hull: [[0, 0], [30, 0], [0, 40]]", 2);
  assert_near(disc->volume, 4 * PI, 1e-14);
  assert_near(shape_distance(disc, vec(0, 0, 0)), -2, 0);
  assert_near(triangle->volume, 600, 1e-11);
  assert_near(shape_distance(triangle, vec(10, 10, 0)), -10, 1e-12); /* the centre of its inscribed circle */
  assert_near(shape_thickness(triangle), 24, 1e-12);
  shape_free(disc);
  shape_free(triangle);
}

/* The triangles enclose the volume only if they close and face outward. Round shapes lose 2% to their facets. */
static void surfaces_enclose_the_volume_and_fill_the_bounds(void **state)
{
  const Pose pose = {vec(1, 2, 3), rotation_from_degrees(vec(20, 50, -70))};
  (void)state;
  for (int s = 0; s < LENGTH(solids); s++) {
    Shape *shape = shape_of(solids[s], 3);
    const bool round = shape->kind < SHAPE_BOX;
    Surface surface = {0};
    Bounds reached = BOUNDS_EMPTY;
    double volume = 0;
    surface_add(&surface, shape, pose, reached);
    const Vec3 *p = surface.points.items;
    for (const int32_t *c = surface.corners.items; c < surface.corners.items + surface.corners.count; c += 3)
      volume += vec_dot(p[c[0]], vec_cross(p[c[1]], p[c[2]])) / 6;
    for (size_t i = 0; i < surface.points.count; i++) {
      assert_near(shape_distance(shape, pose_to_local(pose, p[i])), 0, 1e-14);
      reached = bounds_join(reached, (Bounds){p[i], p[i]});
    }
    const Bounds bounds = shape_bounds(shape, pose);
    assert_near(volume / shape->volume, 1, round ? 0.02 : 1e-12);
    assert_near(vec_length(vec_sub(bounds.lower, reached.lower)), 0, round ? 0.012 : 1e-14);
    assert_near(vec_length(vec_sub(bounds.upper, reached.upper)), 0, round ? 0.012 : 1e-14);
    surface_clear(&surface);
    shape_free(shape);
  }
}

static void rotations_go_about_x_then_y_then_z(void **state)
{
  (void)state;
  assert_near(quat_rotate(rotation_from_degrees(vec(90, 90, 0)), vec(0, 1, 0)).x, 1, 1e-15);
  assert_near(quat_rotate(rotation_from_degrees(vec(90, 90, 90)), vec(0, 1, 0)).y, 1, 1e-15);
}

static void bad_shapes_are_refused(void **state)
{
  Shape *shape;
  (void)state;
  assert_raises(read_text("hull: [[0,0,1], [1,0,1], [0,1,1], [1,1,1]]", 3, &shape), ERROR_INPUT, "no volume");
  assert_raises(read_text("hull: [[1,1,1], [1,1,1], [1,1,1], [1,1,1]]", 3, &shape), ERROR_INPUT, "no volume");
  assert_raises(read_text("hull: [[0,0], [1,1], [2,2]]", 2, &shape), ERROR_INPUT, "no area");
  assert_raises(read_text("plane: [0, 0, 0]", 3, &shape), ERROR_INPUT, "no direction");
  assert_raises(read_text("sphere: 1, box: [1, 1, 1]", 3, &shape), ERROR_INPUT, "exactly one");
  assert_raises(read_text("", 3, &shape), ERROR_INPUT, "exactly one");
  assert_raises(read_text("sphere: -1", 3, &shape), ERROR_INPUT, "sphere");
  assert_raises(read_text("sphere: 1 + i", 3, &shape), ERROR_INPUT, "copies");
  assert_raises(read_text("cylinder: [1, 1]", 2, &shape), ERROR_INPUT, "needs 3D");
}

HARNESS_MAIN(cmocka_unit_test(moments_are_integrals_over_the_inside),
             cmocka_unit_test(a_hull_of_a_boxs_corners_is_that_box),
             cmocka_unit_test(a_tetrahedron_is_narrowest_between_edges),
             cmocka_unit_test(a_segment_meets_a_shape_where_the_distance_is_negative),
             cmocka_unit_test(outlines_have_area_and_no_depth),
             cmocka_unit_test(surfaces_enclose_the_volume_and_fill_the_bounds),
             cmocka_unit_test(rotations_go_about_x_then_y_then_z), cmocka_unit_test(bad_shapes_are_refused))
