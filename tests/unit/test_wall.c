/* Brick walls: their bonds, their quantities, and how four make a house. */
#include "broken.h"

#define ROUND_OFF 1e-12

static const char *const bonds[] = {"running", "stack", "header", "english", "flemish", "common"};

static Broken wall_new(const char *shape, const char *format, const char *bond)
{
  char *fracture = text_format(format, bond);
  Broken wall = broken_new(shape, fracture);
  free(fracture);
  return wall;
}

static double volume_of_material(const Pieces *pieces, Material material)
{
  double volume = 0;
  FOR_EACH_PIECE (piece, *pieces) volume += piece->material == material ? piece->shape->volume : 0;
  return volume;
}

static Bounds bounds_of(const Piece *piece)
{
  return shape_bounds(piece->shape, (Pose){piece->origin, QUAT_IDENTITY});
}

/* Five bricks of 0.19 by 0.09 by 0.04 with joints of 0.01, in four courses. The last brick of a course has no joint. */
static void quantities_are_a_bricklayers(void **state)
{
  Broken wall = wall_new("{box: [1, 0.12, 0.2]}",
                         "{bricks: {bond: %s, size: [0.19, 0.09, 0.04], plaster: [0.01, 0.02]}}", "stack");
  (void)state;
  assert_int_equal(wall.pieces.count, 20 + 20 + 16 + 2);
  assert_near(volume_of_material(&wall.pieces, MATERIAL_BRICK), 4 * 0.96 * 0.09 * 0.04, ROUND_OFF);
  assert_near(volume_of_material(&wall.pieces, MATERIAL_PLASTER), 0.03 * 0.2, ROUND_OFF);
  FOR_EACH_PIECE (piece, wall.pieces) {
    assert_int_equal(piece->shape->kind, SHAPE_BOX);
    if (piece->material == MATERIAL_PLASTER)
      assert_near(piece->shape->half.y, piece->origin.y < 0 ? 0.005 : 0.01, ROUND_OFF);
  }
  broken_clear(&wall);
}

/* In every bond but stack, no joint stands over another. Headers tie the two leaves. */
static void bonds_stagger_their_joints(void **state)
{
  static const int least_headers[] = {0, 0, 6 * 11, 3 * 11, 6 * 4, 11};
  (void)state;
  for (int bond = 0; bond < LENGTH(bonds); bond++) {
    if (!is_my_case(bond)) continue;
    Broken wall =
        wall_new("{box: [1.2, 0.2, 0.3]}", "{bricks: {bond: %s, size: [0.2, 0.1, 0.05], mortar: 0}}", bonds[bond]);
    int headers = 0, stacked = 0;
    FOR_EACH_PIECE (piece, wall.pieces) {
      const Bounds own = bounds_of(piece);
      headers += piece->shape->half.y > 0.09;
      FOR_EACH_PIECE (other, wall.pieces) {
        const Bounds above = bounds_of(other);
        stacked +=
            fabs(above.lower.z - own.upper.z) + fabs(above.upper.x - own.upper.x) < ROUND_OFF && own.upper.x < 0.59;
      }
    }
    assert_int_equal(stacked > 0, bond == 1);
    assert_in_range(headers, least_headers[bond], least_headers[bond] * 5 / 4);
    assert_near(volume_of(&wall.pieces), 1.2 * 0.2 * 0.3, ROUND_OFF);
    broken_clear(&wall);
  }
}

static void openings_are_exact(void **state)
{
  double deepest, shared;
  (void)state;
  if (!is_my_case(1)) return;
  Broken wall = wall_new("{box: [0.25, 1, 0.5]}",
                         "{bricks: {bond: %s, plaster: [0.01, 0.01], openings: [{at: [0.13, 0], size: [0.2, 0.33]},"
                         "{at: [0.55, 0.17], size: [0.31, 0.2]}]}, layers: [{only: plaster, size: 0.2}]}",
                         "flemish");
  assert_near(volume_of(&wall.pieces), 0.25 * (0.5 - 0.2 * 0.33 - 0.31 * 0.2), ROUND_OFF);
  assert_int_equal(pieces_around(&wall.pieces, vec(0.05, -0.5 + 0.85, -0.25 + 0.36)), 0);
  assert_int_equal(pieces_around(&wall.pieces, vec(0.05, -0.5 + 0.87, -0.25 + 0.36)), 1);
  FOR_EACH_PIECE (piece, wall.pieces)
    if (piece->material == MATERIAL_PLASTER) assert_true(piece->shape->reach < 0.5);
  compare_neighbours(&wall.pieces, 1e-9, &deepest, &shared);
  assert_near(deepest, 0, ROUND_OFF);
  check_closed(&wall.pieces);
  check_ranges(&wall, 5);
  broken_clear(&wall);
}

static void a_gable_is_filled(void **state)
{
  (void)state;
  if (!is_my_case(2)) return;
  Broken gable =
      wall_new("{hull: [[0, 0, 0], [1, 0, 0], [0.5, 0, 0.4], [0, 0.33, 0], [1, 0.33, 0], [0.5, 0.33, 0.4]]}",
               "{bricks: %s, layers: [{only: brick, cuts: [{sphere: 0.2, at: [0.5, 0, 0]}], warp: 0.04}]}", "english");
  assert_near(volume_of(&gable.pieces), 0.5 * 0.4 * 0.33, ROUND_OFF);
  check_points(&gable, 200);
  broken_clear(&gable);
}

/* Four walls, each turned by a further 90 degrees, fill the ring of their boxes once. */
static void four_walls_make_a_house(void **state)
{
  const double length = 1.1, height = 0.3;
  (void)state;
  for (int bond = 0; bond < LENGTH(bonds); bond++) {
    if (!is_my_case(bond)) continue;
    const double thickness = 0.14 + 0.11 * (bond % 3), inside = length - 2 * thickness;
    char *shape = text_format("{box: [%.17g, %.17g, %.17g]}", length, thickness, height);
    Broken wall = wall_new(shape, "{bricks: {bond: %s, plaster: [0.015, 0.025], corners: both}}", bonds[bond]);
    assert_near(4 * volume_of(&wall.pieces), (length * length - inside * inside) * height, ROUND_OFF);
    for (int i = 0; i < 300; i++) {
      Vec3 point = vec(length / 2 - 1.3 * thickness * random_uniform(5, 3 * i),
                       length / 2 - 1.3 * thickness * random_uniform(5, 3 * i + 1),
                       height * (random_uniform(5, 3 * i + 2) - 0.5));
      int count = 0;
      for (int turn = 0; turn < 4; turn++, point = vec(point.y, -point.x, point.z))
        count += pieces_around(&wall.pieces, vec(point.x, point.y + (length - thickness) / 2, point.z));
      assert_int_equal(count, greater(point.x, point.y) > inside / 2);
    }
    broken_clear(&wall);
    free(shape);
  }
}

static void bad_walls_are_refused(void **state)
{
  static const char *const cases[][2] = {{"{bricks: {plaster: [0.1, 0.2]}}", "no room for bricks"},
                                         {"{bricks: {mortar: 0.1}}", "give less than"},
                                         {"{bricks: {size: [1e-5, 1e-5, 1e-5], mortar: 0}}", "give larger ones"},
                                         {"{bricks: {corners: both}}", "too short"},
                                         {"{bricks: {openings: [{at: [3, 0], size: [1, 1]}]}}", "misses the wall"},
                                         {"{bricks: {openings: [{at: [0, 0], size: [1, 1]}]}}", "leaves nothing"},
                                         {"{bricks: running, warp: 0.1}", "works only beside"}};
  (void)state;
  for (int i = 0; i < LENGTH(cases); i++) {
    Broken broken = {0};
    assert_raises(broken_make(&broken, "{box: [0.4, 0.25, 1]}", cases[i][0], POSE_IDENTITY, 1), ERROR_INPUT,
                  cases[i][1]);
    broken_clear(&broken);
  }
}

HARNESS_MAIN(cmocka_unit_test(quantities_are_a_bricklayers), cmocka_unit_test(bonds_stagger_their_joints),
             cmocka_unit_test(openings_are_exact), cmocka_unit_test(a_gable_is_filled),
             cmocka_unit_test(four_walls_make_a_house), cmocka_unit_test(bad_walls_are_refused))
