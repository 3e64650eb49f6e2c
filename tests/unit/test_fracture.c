/* Pieces fill their shape, whatever the method and however degenerate the seeds; and each method does as it says. */
#include "broken.h"

#include "fracture/plan.h"

#define ROUND_OFF 1e-10
#define CUBE "{box: [1, 1, 1]}"

enum { VOXELS = 4 };

static bool is_set(uint64_t voxels, const int at[3])
{
  for (int axis = 0; axis < 3; axis++)
    if (at[axis] < 0 || at[axis] >= VOXELS) return false;
  return voxels >> (at[0] + VOXELS * (at[1] + VOXELS * at[2])) & 1;
}

/* Unit cubes, one for each bit. All their faces lie in a few planes, and some meet only along an edge. */
static Shape *voxel_shape(uint64_t voxels)
{
  Surface surface = {0};
  for (int i = 0; i < 6 * VOXELS * VOXELS * VOXELS; i++) {
    const int axis = i / 2 % 3, up = i % 2, u = (axis + 1 + !up) % 3, v = 3 - axis - u;
    int at[3] = {i / 6 % VOXELS, i / 6 / VOXELS % VOXELS, i / 6 / VOXELS / VOXELS};
    Vec3 corner = vec(at[0], at[1], at[2]);
    if (!is_set(voxels, at)) continue;
    at[axis] += 2 * up - 1;
    if (is_set(voxels, at)) continue;
    corner.at[axis] += up;
    for (int k = 0; k < 4; k++) {
      LIST_PUSH(surface.points, corner);
      corner.at[k % 2 ? v : u] += k < 2 ? 1 : -1;
    }
    surface_close_polygon(&surface, surface.points.count - 4, false);
  }
  return shape_from_mesh(mesh_new(&surface, surface_count(&surface), 0));
}

static void add_torus(Surface *surface, Vec3 centre, int axis)
{
  enum { ROUND = 12, ACROSS = 6 };
  const size_t first = surface->points.count;
  for (int i = 0; i < ROUND; i++)
    for (int j = 0; j < ACROSS; j++) {
      const double radius = 1 + 0.4 * cos(2 * PI * j / ACROSS);
      Vec3 point = centre;
      point.at[(axis + 1) % 3] += radius * cos(2 * PI * i / ROUND);
      point.at[(axis + 2) % 3] += radius * sin(2 * PI * i / ROUND);
      point.at[axis] += 0.4 * sin(2 * PI * j / ACROSS);
      LIST_PUSH(surface->points, point);
      const size_t ring = first + i * ACROSS, next = first + (i + 1) % ROUND * ACROSS, above = (j + 1) % ACROSS;
      surface_add_triangle(surface, ring + j, next + j, next + above, false);
      surface_add_triangle(surface, ring + j, next + above, ring + above, false);
    }
}

/* Links of a chain: each passes through the one before. */
static Shape *chain_shape(int links)
{
  Surface surface = {0};
  for (int i = 0; i < links; i++) add_torus(&surface, vec(i, 0, 0), 1 + i % 2);
  return shape_from_mesh(mesh_new(&surface, surface_count(&surface), 0));
}

static Broken broken_from(Shape *shape, const char *fracture, uint64_t random)
{
  Broken broken = {.shape = shape};
  assert_ok(broken_make(&broken, NULL, fracture, POSE_IDENTITY, random));
  return broken;
}

/* About the shape's centre, by the parallel-axis theorem, for unit density. */
static void check_inertia(const Broken *broken)
{
  const Shape *whole = broken->shape;
  for (int i = 0; i < 9; i++) {
    double sum = 0;
    FOR_EACH_PIECE (piece, broken->pieces) {
      const Vec3 arm = vec_sub(piece_centre(piece), whole->centre);
      const double offset = (i / 3 == i % 3) * vec_square(arm) - arm.at[i / 3] * arm.at[i % 3];
      sum += piece->shape->volume * (piece->shape->inertia.column[i / 3].at[i % 3] + offset);
    }
    assert_near(sum / whole->volume, whole->inertia.column[i / 3].at[i % 3], ROUND_OFF * whole->reach * whole->reach);
  }
}

/* Returns the area that the pieces share. */
static double check_filled(const Broken *broken)
{
  const Shape *shape = broken->shape;
  double deepest, shared;
  assert_near(volume_of(&broken->pieces) / shape->volume, 1, ROUND_OFF);
  assert_near(drawn_volume(&broken->pieces) / shape->volume, 1, ROUND_OFF);
  check_closed(&broken->pieces);
  compare_neighbours(&broken->pieces, 1e-9, &deepest, &shared);
  assert_near(deepest, 0, 1e-8);
  if (shape->kind < SHAPE_BOX) return shared; /* facets have the volume of a round shape, but not its outline */
  const Pieces whole = {&(Piece){.shape = broken->shape}, 1, 1};
  assert_near(drawn_area(&broken->pieces, false) / drawn_area(&whole, false), 1, ROUND_OFF);
  check_inertia(broken);
  check_points(broken, 100);
  return shared;
}

static void convex_shapes_are_filled(void **state)
{
  static const char *const shapes[] = {
      "{box: [0.4, 1, 0.8]}", "{sphere: 0.5}", "{capsule: [0.3, 0.4]}", "{cylinder: [0.5, 0.6]}",
      "{hull: [[-0.5, -0.4, -0.3], [0.6, -0.3, -0.4], [0, 0.7, -0.2], [0.1, 0, 0.6], [0.4, 0.4, 0.3]]}"};
  static const char *const methods[] = {
      "{pieces: 25}",
      "{size: 0.3, stretch: [1, 30, 1]}",
      "{pieces: 20, impact: {at: [0.2, 0, 0], radius: 0.05}}",
      "{lattice: [3, 3, 3]}",
      "{lattice: [3, 3, 3], jitter: 1e-11}",
      "{lattice: [5, 4, 1], jitter: 0, layers: [{lattice: [1, 1, 2]}]}",
      "{seeds: [[0, 0, 0], [0.1, 0.2, 0], [-0.2, 0.1, 0], [0.1, -0.3, 0], [0.2, 0.2, 0], [-0.1, -0.1, 0]]}",
      "{seeds: [[0, 0, 0], [0.1, 0.1, 0.1], [0.2, 0.2, 0.2], [-0.1, -0.1, -0.1], [9, 9, 9]]}",
      "{seeds: [[0, 0, 0], [0.1, 0, 0], [0, 0, 0], [0.1, 0, 0], [0.1, 1e-14, 0], [0, 0.2, 0.1]]}",
      "{pieces: 3, layers: [{pieces: 4, share: 0.7}, {cuts: [{}]}]}",
      "{cuts: [{plane: [1, 0, 0]}, {plane: [1, 1, 0]}, {box: [0.3, 0.3, 2], rotation: [0, 0, 45], at: [0, 0, 0]}]}",
      "{pieces: 6, warp: 0.1}",
      "{cuts: [{sphere: 0.2}], warp: 0.1, layers: [{pieces: 2}]}"};
  (void)state;
  for (int i = 0; i < LENGTH(shapes) * LENGTH(methods); i++) {
    const int shape = i % LENGTH(shapes), method = i / LENGTH(shapes);
    if (!is_my_case(i) || (shape > 0 && shape != 1 + method % 4)) continue;
    Broken broken = {0};
    assert_ok(broken_make(&broken, shapes[shape], methods[method], POSE_IDENTITY, i));
    assert_true(broken.pieces.count > 2);
    assert_near(2 * check_filled(&broken) / drawn_area(&broken.pieces, true), 1, 1e-8);
    check_ranges(&broken, 2 + i % 5);
    broken_clear(&broken);
  }
}

static void concave_shapes_are_filled(void **state)
{
#define ONE_HULL "proxy: {parts: 1}}"
  static const char *const methods[] = {"{pieces: 12, " ONE_HULL,
                                        "{lattice: [4, 2, 2], " ONE_HULL,
                                        "{lattice: [1, 2, 1], layers: [{pieces: 3}], " ONE_HULL,
                                        "{cuts: [{plane: [1, -1, 0], at: [0, 0, 0]}, {plane: [0, 0, 1], at: [0, 0, "
                                        "0]}, {plane: [1, 1, 1], at: [1, 1, 1]}], " ONE_HULL,
                                        "{pieces: 3, warp: 0.6, " ONE_HULL,
                                        "{pieces: 40, " ONE_HULL};
  (void)state;
  for (int i = 0; i < 2 * LENGTH(methods); i++) {
    if (!is_my_case(i)) continue;
    Broken broken =
        broken_from(i % 2 ? chain_shape(1) : voxel_shape(random_key(1, i) | random_key(2, i)), methods[i / 2], i);
    assert_near(2 * check_filled(&broken) / drawn_area(&broken.pieces, true), 1, 1e-8);
    if (i % 4 == 2) check_ranges(&broken, 3); /* the last voxels are many enough to be cropped */
    broken_clear(&broken);
  }
}

static void lumps_are_bodies_of_their_own(void **state)
{
  (void)state;
  if (!is_my_case(1)) return;
  Broken channel = broken_from(voxel_shape(0x50007), "{cuts: [{plane: [0, 0, 1], at: [0, 0, 1]}]}", 1);
  assert_int_equal(channel.pieces.count, 3);
  for (int i = 0; i < 3; i++) assert_near(channel.pieces.items[i].shape->volume, i ? 1 : 3, ROUND_OFF);
  assert_near(check_filled(&channel), 2, ROUND_OFF);
  broken_clear(&channel);

  Broken hollow = broken_from(voxel_shape(~(UINT64_C(1) << 21)), "{cuts: [{plane: [0, 0, 1], at: [0, 0, 3]}]}", 1);
  assert_int_equal(hollow.pieces.count, 2);
  assert_near(hollow.pieces.items[0].shape->volume, 47, ROUND_OFF);
  broken_clear(&hollow);

  Broken chain = broken_from(chain_shape(2), "{pieces: 1, " ONE_HULL, 1);
  assert_int_equal(chain.pieces.count, 2);
  assert_near(check_filled(&chain), 0, 0);
  broken_clear(&chain);
}

/* Roughness must add area to the cracks, and change nothing that collides or weighs. */
static void rough_cracks_match_and_stay_inside(void **state)
{
  static const char *const methods[] = {"pieces: 8", "pieces: 2, layers: [{pieces: 3}, {cuts: [{}], share: 0.5}]",
                                        "pieces: 3, warp: 0.15"};
  (void)state;
  for (int i = 0; i < LENGTH(methods); i++) {
    if (!is_my_case(i)) continue;
    char *texts[2] = {text_format("{%s}", methods[i]),
                      text_format("{%s, roughness: {amplitude: 0.07, size: 0.25}}", methods[i])};
    Broken smooth = broken_new(CUBE, texts[0]), rough = broken_new(CUBE, texts[1]);
    assert_near(2 * check_filled(&rough) / drawn_area(&smooth.pieces, true), 1, 1e-8);
    assert_true(drawn_area(&rough.pieces, true) > 1.005 * drawn_area(&smooth.pieces, true));
    assert_int_equal(rough.pieces.count, smooth.pieces.count);
    for (size_t p = 0; p < rough.pieces.count; p++)
      assert_near(rough.pieces.items[p].shape->volume, smooth.pieces.items[p].shape->volume, ROUND_OFF);
    check_ranges(&rough, 2);
    broken_clear(&smooth);
    broken_clear(&rough);
    for (int k = 0; k < 2; k++) free(texts[k]);
  }
  Broken channel =
      broken_from(voxel_shape(0x500050007), "{cuts: [{plane: [0, 0, 1], at: [0, 0, 2]}], roughness: 0.1}", 1);
  assert_int_equal(channel.pieces.count, 3);
  check_filled(&channel);
  broken_clear(&channel);
}

static void points_belong_to_the_nearest_seed(void **state)
{
  const Pose pose = {vec(5, 6, 7), rotation_from_degrees(vec(10, 20, 30))};
  Vec3 seeds[30];
  Text yaml = {0};
  Broken broken = {0};
  (void)state;
  if (!is_my_case(0)) return;
  for (int i = 0; i < LENGTH(seeds); i++) {
    for (int axis = 0; axis < 3; axis++) seeds[i].at[axis] = random_uniform(3, 3 * i + axis) - 0.5;
    const Vec3 at = pose_to_world(pose, seeds[i]);
    text_add(&yaml, "%s[%.17g, %.17g, %.17g]", i ? ", " : "{stretch: [1, 3, 1], seeds: [", at.x, at.y, at.z);
  }
  text_add(&yaml, "]}");
  assert_ok(broken_make(&broken, CUBE, yaml.chars, pose, 1));
  assert_int_equal(broken.pieces.count, LENGTH(seeds));
  FOR_EACH_PIECE (piece, broken.pieces)
    for (size_t v = 0; v < piece->shape->hull.vertices.count; v++) {
      double own = INFINITY, least = INFINITY;
      for (int i = 0; i < LENGTH(seeds); i++) {
        const Vec3 seed = vec_sub(seeds[i], piece->origin), way = vec_sub(piece->shape->hull.vertices.items[v], seed);
        const double distance = vec_length(vec(way.x, way.y / 3, way.z));
        if (shape_distance(piece->shape, seed) < 0) own = distance;
        least = lesser(least, distance);
      }
      assert_near(own, least, ROUND_OFF);
    }
  free(yaml.chars);
  broken_clear(&broken);
}

/* Counts are binomial: each must lie within four standard deviations. */
static void assert_share(int count, int total, double chance)
{
  assert_near(count, chance * total, 4 * sqrt(total * chance * (1 - chance)));
}

/* Of the impact's density, out to r radii. */
static double impact_integral(double r)
{
  return asinh(r) - r / sqrt(1 + r * r);
}

static void seeds_follow_their_density(void **state)
{
  int right = 0, near = 0;
  (void)state;
  if (!is_my_case(2)) return;
  Broken graded = broken_new("{box: [1, 1, 0.01]}", "{pieces: 500, density: x + 0.5}");
  Broken hit = broken_new("{sphere: 1}", "{pieces: 400, impact: {at: [0, 0, 0], radius: 1e-3}}");
  FOR_EACH_PIECE (piece, graded.pieces) right += piece_centre(piece).x > 0;
  FOR_EACH_PIECE (piece, hit.pieces) near += vec_length(piece_centre(piece)) < 0.03;
  assert_int_equal(graded.pieces.count, 500);
  assert_int_equal(hit.pieces.count, 400);
  assert_share(right, 500, 0.75);
  assert_share(near, 400, impact_integral(30) / impact_integral(1000));
  broken_clear(&graded);
  broken_clear(&hit);
}

/* Each peak, on a background of 1, has half of the seeds. A pole of 1 / r about a line has them evenly over r. */
static void narrow_peaks_get_their_seeds(void **state)
{
  static const struct {
    const char *density;
    double radius, share;
  } cases[] = {{"1 + 1e12 / pi^1.5 * exp(-((x - 0.1)^2 + y^2 + z^2) / 1e-8)", 1e-3, 0.5},
               {"1 + ((x - 0.1)^2 + y^2 + z^2 < 1e-8) / (4 * pi / 3 * 1e-12)", 1e-3, 0.5},
               {"1 + 1e6 / pi * exp(-((x - 0.1)^2 + y^2) / 1e-6)", 0.01, 0.5},
               {"((x - 0.1)^2 + y^2 < 1/16) / sqrt((x - 0.1)^2 + y^2)", 0.025, 0.1}};
  (void)state;
  for (int i = 0; i < LENGTH(cases); i++) {
    if (!is_my_case(i)) continue;
    char *text = text_format("{pieces: 300, density: '%s'}", cases[i].density);
    Broken broken = broken_new(CUBE, text);
    const Points *seeds = &broken.plan->first_cells.seeds;
    int near = 0;
    for (size_t k = 0; k < seeds->count; k++)
      near += hypot(seeds->items[k].x - 0.1, seeds->items[k].y) < cases[i].radius;
    assert_int_equal(broken.pieces.count, 300);
    assert_share(near, 300, cases[i].share);
    broken_clear(&broken);
    free(text);
  }
}

static void layers_choose_their_pieces(void **state)
{
  int whole = 0;
  (void)state;
  if (!is_my_case(1)) return;
  Broken some = broken_new(CUBE, "{lattice: [10, 10, 2], layers: [{pieces: 2, share: 0.6 * (z > 0)}]}");
  FOR_EACH_PIECE (piece, some.pieces) {
    const bool is_whole = fabs(piece->shape->volume - 0.005) < ROUND_OFF;
    if (piece_centre(piece).z < 0) assert_true(is_whole);
    whole += is_whole;
  }
  assert_share(200 - whole, 100, 0.6);
  broken_clear(&some);

  Broken nested = broken_new(CUBE, "{lattice: [2, 1, 1], layers: [{pieces: 'x < 0 ? 3 : 10 * volume'}]}");
  assert_int_equal(nested.pieces.count, 8);
  FOR_EACH_PIECE (piece, nested.pieces) assert_int_equal(piece->cluster, piece_centre(piece).x > 0);
  broken_clear(&nested);

  Broken grouped = broken_new("{box: [1, 1, 0.01]}", "{size: 0.1, clusters: 3}");
  int seen = 0;
  assert_int_equal(grouped.pieces.count, 100);
  FOR_EACH_PIECE (piece, grouped.pieces) seen |= 1 << piece->cluster;
  assert_int_equal(seen, 7);
  broken_clear(&grouped);
}

static void cutters_take_their_own_volume(void **state)
{
  (void)state;
  if (!is_my_case(0)) return;
  Broken ball = broken_new(CUBE, "{cuts: [{sphere: 0.2, at: [0.5, 0, 0]}]}");
  Broken corner =
      broken_new(CUBE, "{cuts: [{plane: [-1, -1, -1], at: [0.5, 0.5, 0]}, {plane: [0, 0, 1], at: [0, 0, -0.5]}]}");
  Broken noisy = broken_new(CUBE, "{cuts: [{sphere: 0.2}], warp: 0.05}");
  assert_near(ball.pieces.items[0].shape->volume, 2 * PI / 3 * 0.008, ROUND_OFF);
  assert_int_equal(corner.pieces.count, 2);
  assert_near(corner.pieces.items[0].shape->volume, 0.125 / 6, ROUND_OFF);
  /* A warp keeps volume, and dents what it bends. */
  assert_near(noisy.pieces.items[0].shape->volume, 4 * PI / 3 * 0.008, ROUND_OFF);
  assert_true(shape_part_count(noisy.pieces.items[0].shape) > 1);
  broken_clear(&ball);
  broken_clear(&corner);
  broken_clear(&noisy);
}

/* An eighth of the numbers has an eighth of the pieces, which lie close together. */
static void ranges_are_even_and_compact(void **state)
{
  double extents = 0;
  (void)state;
  if (!is_my_case(2)) return;
  Broken broken = broken_new("{box: [16, 1, 1]}", "{pieces: 160}");
  assert_near(fracture_estimate(broken.plan), 160, 0);
  for (int part = 0; part < 8; part++) {
    Pieces own = {0};
    Bounds bounds = BOUNDS_EMPTY;
    assert_ok(fracture_make(broken.plan, fracture_range_start(part, 8), fracture_range_start(part + 1, 8), &own));
    assert_in_range(own.count, 19, 21);
    FOR_EACH_PIECE (piece, own) bounds = bounds_include(bounds, piece_centre(piece));
    extents += bounds.upper.x - bounds.lower.x;
    pieces_clear(&own);
  }
  assert_true(extents < 2 * 16);
  broken_clear(&broken);
}

static void bad_input_is_refused(void **state)
{
  static const char *const cases[][3] = {{"{plane: [0, 0, 1]}", "{pieces: 2}", "no volume"},
                                         {"{box: [1, 1, 1e-9]}", "{pieces: 2}", "too thin"},
                                         {CUBE, "{}", "nothing says how"},
                                         {CUBE, "{pieces: 0}", "no pieces"},
                                         {CUBE, "{size: 1e-4}", "give a larger size"},
                                         {CUBE, "{seeds: []}", "empty"},
                                         {CUBE, "{pieces: 2, lattice: [1, 1, 1]}", "into `layers`"},
                                         {CUBE, "{lattice: [2, 2, 2], density: 1}", "only beside pieces or size"},
                                         {CUBE, "{pieces: 5, density: x}", "fracture.density: x is -"},
                                         {CUBE, "{pieces: 5, density: x > 3}", "frame: shape"},
                                         {CUBE, "{pieces: 2, layers: [{pieces: 2, only: brick}]}", "only a brick wall"},
                                         {CUBE, "{pieces: 2, layers: [{pieces: 2.5 + x}]}", "whole number"},
                                         {CUBE, "{cuts: [{plane: [0, 0, 0]}]}", "no direction"},
                                         {CUBE, "{cuts: [{plane: [0, 0, 1], sphere: 1}]}", "several cutters"},
                                         {CUBE, "{pieces: 2, warp: 1e-5}", "larger `size`"},
                                         {CUBE, "{pieces: 2, roughness: 1e-5}", "larger `size`"},
                                         {CUBE, "{pieces: 2, warp: {amplitude: 0.2, size: 0.1}}", "exceeds"}};
  (void)state;
  for (int i = 0; i < LENGTH(cases); i++) {
    Broken broken = {0};
    if (!is_my_case(i)) continue;
    assert_raises(broken_make(&broken, cases[i][0], cases[i][1], POSE_IDENTITY, 1), ERROR_INPUT, cases[i][2]);
    broken_clear(&broken);
  }
}

HARNESS_MAIN(cmocka_unit_test(convex_shapes_are_filled), cmocka_unit_test(concave_shapes_are_filled),
             cmocka_unit_test(lumps_are_bodies_of_their_own), cmocka_unit_test(rough_cracks_match_and_stay_inside),
             cmocka_unit_test(points_belong_to_the_nearest_seed), cmocka_unit_test(seeds_follow_their_density),
             cmocka_unit_test(narrow_peaks_get_their_seeds), cmocka_unit_test(layers_choose_their_pieces),
             cmocka_unit_test(cutters_take_their_own_volume), cmocka_unit_test(ranges_are_even_and_compact),
             cmocka_unit_test(bad_input_is_refused))
