/* The rigid solver against textbook mechanics. */
#include "rigid_scene.h"

#define G 9.81
#define GROUND "ground: {shape: {plane: [0, 0, 1]}}"
#define SLAB "ground: {shape: {box: [20, 20, 1]}, position: [0, 0, -0.5], motion: static}"
#define CUBE "shape: {box: [0.2, 0.2, 0.2]}"

static void a_throw_is_a_parabola_whatever_the_step(void **state)
{
  (void)state;
  for (int steps = 1; steps <= 1000; steps *= 10) {
    Scene scene;
    scene_open(&scene, "bodies: {a: {shape: {sphere: 0.1}, position: [0, 0, 0.101], velocity: [1, 0, 6]}, " GROUND "}");
    scene_run(&scene, 1, steps);
    assert_vec_near(scene_body(&scene, 0).position, vec(1, 0, 6.101 - G / 2), 1e-11);
    scene_close(&scene);
  }
}

/* a = g sin(angle) / (1 + I / m r^2) */
static void round_bodies_roll_at_the_textbook_rate(void **state)
{
  const struct {
    const char *shape;
    double inertia;
  } rollers[] = {{"sphere: 0.1", 0.4}, {"cylinder: [0.1, 0.4]", 0.5}, {"capsule: [0.1, 0.4]", 0.75 * 0.5 + 0.25 * 0.4}};
  (void)state;
  for (int i = 0; i < 2 * LENGTH(rollers); i++) {
    Scene scene;
    scene_open(&scene,
               "{gravity: [2, 0, -9], bodies: {a: {shape: {%s}, position: [0, 0, 0.1], rotation: [90, 0, 0]}, %s}}",
               rollers[i / 2].shape, i % 2 ? GROUND : SLAB);
    scene_run(&scene, 2, 40);
    const double speed = 4 / (1 + rollers[i / 2].inertia);
    assert_vec_near(scene_body(&scene, 0).velocity, vec(speed, 0, 0), 1e-4);
    assert_vec_near(scene_body(&scene, 0).spin, vec(0, speed / 0.1, 0), 1e-3);
    scene_close(&scene);
  }
}

static void a_block_slides_straight_and_stops_where_coulomb_says(void **state)
{
  Scene scene;
  (void)state;
  scene_open(&scene, "bodies: {a: {shape: {box: [0.4, 0.3, 0.1]}, position: [0, 0, 0.05], velocity: [3, 4, 0], "
                     "friction: 0.15}, " GROUND "}");
  scene_run(&scene, 2, 100);
  const double way = 25 / (2 * 0.3 * G); /* the pair's friction is sqrt(0.15 * 0.6) */
  assert_vec_near(scene_body(&scene, 0).position, vec(0.6 * way, 0.8 * way, 0.05), 2e-3 * way);
  scene_close(&scene);
}

/* It tips when the slope passes radius / half height. */
static void a_cylinder_stands_until_its_centre_overhangs(void **state)
{
  (void)state;
  for (int steep = 0; steep < 2; steep++) {
    Scene scene;
    scene_open(
        &scene,
        "{gravity: [0.8*%g, 0.6*%g, -10], bodies: {a: {shape: {cylinder: [0.1, 0.4]}, position: [0, 0, 0.2]}, " SLAB
        "}}",
        steep ? 5.2 : 4.8, steep ? 5.2 : 4.8);
    scene_run(&scene, 2, 100);
    assert_true(steep ? scene_body(&scene, 0).position.z < 0.15 : scene_body(&scene, 0).moved < 1e-3);
    scene_close(&scene);
  }
}

static void a_cylinder_rests_in_a_groove_between_two_edges(void **state)
{
  Scene scene;
  (void)state;
  scene_open(&scene,
             "bodies: {a: {shape: {cylinder: [0.5, 1]}, position: [0, 0, 0.45], rotation: [90, 0, 0]},"
             " b: {shape: {box: [1, 3, 1]}, repeat: [2, 1, 1], position: [1.6*i - 0.8, 0, -0.5], motion: static}}");
  scene_run(&scene, 3, 100);
  assert_vec_near(scene_body(&scene, 0).position, vec(0, 0, 0.4), 1e-3);
  assert_vec_near(scene_body(&scene, 0).spin, vec(0, 0, 0), 0);
  scene_close(&scene);
}

static void stacks_stand_at_any_scale_and_step(void **state)
{
  const double sizes[] = {1e-3, 1, 1e3};
  const int steps[] = {1, 333, 5000};
  (void)state;
  for (int i = 0; i < LENGTH(sizes); i++) {
    Scene scene;
    scene_open(&scene,
               "{constants: {s: %g}, rigid: {sleep: false}, bodies: {a: {shape: {box: [s, s, s]}, repeat: [1, 1, 20],"
               " position: [0, 0, s*(0.5 + k)]}, " GROUND "}}",
               sizes[i]);
    scene_run(&scene, 10 * sqrt(sizes[i]), steps[i]);
    assert_near(scene_body(&scene, 19).moved, 0, 0.04 * sizes[i]);
    assert_near(scene_column(&scene, "contacts"), 20, 0);
    assert_near(scene_column(&scene, "islands"), 1, 0);
    scene_close(&scene);
  }
}

static void a_bounce_returns_the_square_of_the_restitution(void **state)
{
  const char *const shapes[] = {"sphere: 0.1", "box: [0.2, 0.2, 0.2]", "cylinder: [0.1, 0.2]"};
  (void)state;
  for (int i = 0; i < LENGTH(shapes); i++) {
    Scene scene;
    scene_open(&scene, "bodies: {a: {shape: {%s}, position: [0, 0, 1.1], restitution: 0.8}, " SLAB "}", shapes[i]);
    scene_run(&scene, 1.8 * sqrt(2 / G), 7);
    assert_vec_near(scene_body(&scene, 0).position, vec(0, 0, 0.1 + 0.64), 3e-3);
    assert_vec_near(scene_body(&scene, 0).spin, vec(0, 0, 0), 1e-4);
    scene_close(&scene);
  }
}

static void a_box_that_lands_flat_across_a_seam_bounces_without_spin(void **state)
{
  Scene scene;
  (void)state;
  scene_open(&scene,
             "bodies: {a: {" CUBE ", position: [0.03, 0, 1.1], restitution: 0.8},"
             " tile: {shape: {box: [1, 1, 1]}, repeat: [2, 1, 1], position: [i - 0.5, 0, -0.5], motion: static}}");
  scene_run(&scene, 1.8 * sqrt(2 / G), 7);
  assert_vec_near(scene_body(&scene, 0).position, vec(0.03, 0, 0.1 + 0.64), 3e-3);
  assert_vec_near(scene_body(&scene, 0).spin, vec(0, 0, 0), 1e-4);
  scene_close(&scene);
}

static void a_glancing_blow_parts_balls_at_right_angles_and_a_near_miss_does_not(void **state)
{
  (void)state;
  for (int misses = 0; misses < 2; misses++) {
    Scene scene;
    scene_open(
        &scene,
        "{gravity: [0, 0, 0], bodies: {a: {shape: {sphere: 0.1}, velocity: [20, 0, 0], restitution: 1, friction: 0},"
        " b: {shape: {sphere: 0.1}, position: [1.03, %g, 0]}}}",
        misses ? 0.2002 : 0.1);
    scene_run(&scene, 0.2, 4);
    const Vec3 struck = misses ? vec(0, 0, 0) : vec(15, 5 * sqrt(3), 0);
    assert_vec_near(scene_body(&scene, 1).velocity, struck, 1e-3);
    assert_vec_near(scene_body(&scene, 0).velocity, vec_sub(vec(20, 0, 0), struck), 1e-3);
    scene_close(&scene);
  }
}

static void a_blow_runs_down_newtons_cradle(void **state)
{
  Scene scene;
  (void)state;
  scene_open(&scene, "{gravity: [0, 0, 0], bodies: {a: {shape: {sphere: 0.1}, repeat: [5, 1, 1], restitution: 1,"
                     " position: ['i ? 0.2*i : -0.3', 0, 0], velocity: ['i ? 0 : 1', 0, 0]}}}");
  scene_run(&scene, 1, 50);
  for (int i = 0; i < 5; i++) assert_vec_near(scene_body(&scene, i).velocity, vec(i == 4, 0, 0), 1e-9);
  scene_close(&scene);
}

/* The sums over bodies of m v, and of m x cross v + l. */
static void total_momenta(Scene *scene, int count, Vec3 totals[2])
{
  totals[0] = totals[1] = vec(0, 0, 0);
  for (int i = 0; i < count; i++) {
    const Seen body = scene_body(scene, i);
    totals[0] = vec_add_scaled(totals[0], body.mass, body.velocity);
    totals[1] =
        vec_add_scaled(vec_add(totals[1], body.angular_momentum), body.mass, vec_cross(body.position, body.velocity));
  }
}

static void a_crash_keeps_momentum_and_loses_energy(void **state)
{
  Scene scene;
  Vec3 before[2], after[2];
  (void)state;
  scene_open(
      &scene,
      "{gravity: [0, 0, 0], bodies: {a: {shape: {box: [0.2, 0.3, 0.5]}, position: [-1, 0.2, 0], velocity: [3, 0, 0], "
      "spin: [1, 2, 3]},"
      " b: {shape: {hull: [[0, 0, 0], [0.5, 0, 0], [0, 0.6, 0], [0, 0, 0.4]]}, density: 3000},"
      " c: {shape: {cylinder: [0.1, 0.5]}, position: [1.2, 0, 0], velocity: [-2, 0, 0], rotation: [30, 40, 0]}}}");
  total_momenta(&scene, 3, before);
  const double energy = scene_column(&scene, "rigid_energy");
  scene_run(&scene, 1.5, 100);
  total_momenta(&scene, 3, after);
  assert_vec_near(after[0], before[0], 1e-12 * vec_length(before[0]));
  assert_vec_near(after[1], before[1], 0.02 * vec_length(before[1]));
  assert_true(scene_column(&scene, "rigid_energy") < 0.7 * energy);
  scene_close(&scene);
}

/* With I1 = I2 = 2 I3, the spin circles the momentum at |L| / I1, and comes back after one turn. */
static void a_free_top_precesses_at_eulers_rate(void **state)
{
  Scene scene;
  (void)state;
  scene_open(&scene, "{gravity: [0, 0, 0], bodies: {a: {shape: {cylinder: [0.1, 0.3]}, spin: [3, 0, 8]}}}");
  const Seen first = scene_body(&scene, 0);
  const double energy = scene_column(&scene, "rigid_energy"), period = 2 * PI / 5;
  scene_run(&scene, period / 2, 3);
  assert_vec_near(scene_body(&scene, 0).spin, vec_sub(vec_scale(2 * 8.2, vec(0.6, 0, 0.8)), first.spin), 1e-3);
  scene_run(&scene, period / 2, 300);
  assert_vec_near(scene_body(&scene, 0).spin, first.spin, 1e-3);
  assert_vec_near(scene_body(&scene, 0).angular_momentum, first.angular_momentum, 1e-12);
  assert_near(scene_column(&scene, "rigid_energy"), energy, 1e-12 * energy);
  scene_close(&scene);
}

static void nothing_passes_through_a_thin_plate(void **state)
{
  const char *const shots[] = {
      "a: {shape: {sphere: 0.01}, velocity: [300, 0, 0]}",
      "a: {shape: {box: [0.02, 0.02, 0.02]}, velocity: [300, 9, 0], spin: [0, 900, 300], rotation: [10, 20, 30]}",
      "a: {shape: {capsule: [0.005, 0.1]}, velocity: [3000, 0, 0], rotation: [0, 70, 0], restitution: 1}",
      "a: {shape: {sphere: 0.01}, position: [3.9, 0, 0]}, b: {shape: {sphere: 0.02}, velocity: [300, 0, 0], density: "
      "1e4}"};
  (void)state;
  for (int i = 0; i < LENGTH(shots); i++) {
    Scene scene;
    scene_open(&scene,
               "{gravity: [0, 0, 0], bodies: {%s, plate: {shape: {box: [0.001, 99, 99]}, position: [4, 0, 0], motion: "
               "static}}}",
               shots[i]);
    scene_run(&scene, 0.05, 1);
    assert_true(scene_body(&scene, 0).position.x < 4);
    scene_close(&scene);
  }
}

static void fast_cubes_stop_face_to_face_wherever_in_a_cycle_they_meet(void **state)
{
  (void)state;
  for (int i = 0; i < 24; i++) {
    Scene scene;
    scene_open(&scene,
               "{gravity: [0, 0, 0], bodies: {a: {shape: {box: [0.02, 0.02, 0.02]}, repeat: [2, 1, 1],"
               " position: [%g*i, 0, 0], velocity: [300 - 600*i, 0, 0]}}}",
               7 + 0.137 * i);
    scene_run(&scene, 0.05, 3);
    assert_near(scene_body(&scene, 1).position.x - scene_body(&scene, 0).position.x, 0.02, 0.02 * 0.02);
    scene_close(&scene);
  }
}

static void a_block_does_not_trip_over_seams(void **state)
{
  Scene scene;
  (void)state;
  scene_open(&scene,
             "bodies: {a: {" CUBE ", position: [0, 0, 0.1], velocity: [2, 0, 0]}, tile: {shape: {box: [0.5, 1, 0.2]},"
             " repeat: [14, 1, 1], position: [0.5*i, 0, -0.1], motion: static, friction: 0}}");
  scene_run(&scene, 3, 360);
  assert_vec_near(scene_body(&scene, 0).position, vec(6, 0, 0.1), 1e-3);
  scene_close(&scene);
}

static void bodies_that_start_inside_each_other_part_gently(void **state)
{
  Scene scene;
  (void)state;
  scene_open(&scene, "{gravity: [0, 0, 0], bodies: {a: {" CUBE ", repeat: [3, 1, 1], position: [0.02*i, 0, 0]},"
                     " b: {shape: {sphere: 0.1}, repeat: [2, 1, 1], position: [5, 0, 0]}}}");
  assert_near(scene_column(&scene, "penetration"), 0.2, 1e-15);
  scene_run(&scene, 2, 100);
  assert_near(scene_column(&scene, "penetration"), 0, 1e-4);
  /* None has the speed to jump a tenth of its size. */
  for (int i = 0; i < 5; i++) assert_true(vec_square(scene_body(&scene, i).velocity) / (2 * G) < 0.02);
  scene_close(&scene);
}

static void friction_carries_a_block_round_on_a_turntable(void **state)
{
  Scene scene;
  (void)state;
  scene_open(
      &scene,
      "bodies: {a: {" CUBE ", position: [1, 0, 0.1]},"
      " table: {shape: {cylinder: [2, 0.2]}, position: [0, 0, -0.1], rotation: [0, 0, 20*t^2], motion: prescribed}}");
  scene_run(&scene, 3, 60);
  assert_vec_near(scene_body(&scene, 0).position, vec(-1, 0, 0.1), 1e-3);
  scene_close(&scene);
}

static void a_swift_bat_strikes_and_does_not_pass(void **state)
{
  Scene scene;
  (void)state;
  scene_open(&scene,
             "{gravity: [0, 0, 0], bodies: {a: {shape: {sphere: 0.01}, position: [4, 0, 0], restitution: 0.5},"
             " bat: {shape: {box: [0.01, 2, 2]}, position: ['300*max(t - 0.3, 0)', 0, 0], motion: prescribed}}}");
  scene_run(&scene, 0.4, 3);
  assert_vec_near(scene_body(&scene, 0).velocity, vec(450, 0, 0), 1e-6);
  scene_close(&scene);
}

/* A ball of 7 tonnes is fixed on a sledge of 0.7 kg. It stays while the slope is below the friction of 0.4, and else
 * gains speed at the difference times g. */
static void a_light_sledge_under_a_heavy_load_obeys_coulomb(void **state)
{
  const double slopes[] = {0.39, 0.42, 0.6};
  (void)state;
  for (int i = 0; i < LENGTH(slopes); i++) {
    Scene scene;
    scene_open(
        &scene,
        "{constants: {s: %g}, gravity: [6*s, 8*s, -10], joints: {j: {type: fixed, bodies: [ball, sledge]}},"
        " bodies: {sledge: {shape: {box: [0.6, 0.6, 0.02]}, position: [0, 0, 0.01], density: 100, friction: 0.16/0.6},"
        " ball: {shape: {sphere: 0.1}, position: [0, 0, 0.13], density: 1.7e6}, " GROUND "}}",
        slopes[i]);
    scene_run(&scene, 0.5, 10);
    assert_vec_near(scene_body(&scene, 0).velocity, vec_scale(0.5 * greater(slopes[i] - 0.4, 0), vec(6, 8, 0)), 1e-3);
    assert_near(scene_column(&scene, "penetration"), 0, 1e-5);
    scene_close(&scene);
  }
}

/* Each ball is 10,000 times as heavy as a link. They fall from the level, and swing on the two ends. */
static void a_light_chain_bears_heavy_balls_over_a_peg(void **state)
{
  const char *const yaml =
      "{bodies: {link: {shape: {capsule: [0.02, 0.06]}, repeat: [10, 1, 1], position: [0.1*i - 0.45, 0, 0.02], "
      "rotation: [0, 90, 0]},"
      " ball: {shape: {sphere: 0.1}, repeat: [2, 1, 1], position: [1.2*i - 0.6, 0, 0.02], density: 2.6e5},"
      " peg: {shape: {cylinder: [0.2, 1]}, rotation: [90, 0, 0], position: [0, 0, -0.2], motion: static}},"
      " joints: {pins: {type: ball, bodies: [link, link], repeat: [9, 1, 1], at: [0.1*i - 0.4, 0, 0.02]},"
      " eyes: {type: ball, bodies: [ball, link], repeat: [2, 1, 1], at: [i - 0.5, 0, 0.02]}}}";
  Scene scene;
  (void)state;
  scene_open(&scene, "%s", yaml);
  for (int step = 0; step < 30; step++) {
    const double energy = scene_column(&scene, "rigid_energy"), fall = 2 * scene_body(&scene, 10).mass * G * 0.5;
    scene_run(&scene, 0.02, 1);
    assert_near(scene_column(&scene, "penetration"), 0, 0.05 * 0.04);
    assert_true(scene_column(&scene, "rigid_energy") < energy + 1e-3 * fall);
  }
  scene_close(&scene);
  assert_true(scene_compare_ranks(yaml, 3, 0.05, "contacts") > 0);
}

HARNESS_MAIN(cmocka_unit_test(a_throw_is_a_parabola_whatever_the_step),
             cmocka_unit_test(round_bodies_roll_at_the_textbook_rate),
             cmocka_unit_test(a_block_slides_straight_and_stops_where_coulomb_says),
             cmocka_unit_test(a_cylinder_stands_until_its_centre_overhangs),
             cmocka_unit_test(a_cylinder_rests_in_a_groove_between_two_edges),
             cmocka_unit_test(stacks_stand_at_any_scale_and_step),
             cmocka_unit_test(a_bounce_returns_the_square_of_the_restitution),
             cmocka_unit_test(a_box_that_lands_flat_across_a_seam_bounces_without_spin),
             cmocka_unit_test(a_glancing_blow_parts_balls_at_right_angles_and_a_near_miss_does_not),
             cmocka_unit_test(a_blow_runs_down_newtons_cradle),
             cmocka_unit_test(a_crash_keeps_momentum_and_loses_energy),
             cmocka_unit_test(a_free_top_precesses_at_eulers_rate),
             cmocka_unit_test(nothing_passes_through_a_thin_plate),
             cmocka_unit_test(fast_cubes_stop_face_to_face_wherever_in_a_cycle_they_meet),
             cmocka_unit_test(a_block_does_not_trip_over_seams),
             cmocka_unit_test(bodies_that_start_inside_each_other_part_gently),
             cmocka_unit_test(friction_carries_a_block_round_on_a_turntable),
             cmocka_unit_test(a_swift_bat_strikes_and_does_not_pass),
             cmocka_unit_test(a_light_sledge_under_a_heavy_load_obeys_coulomb),
             cmocka_unit_test(a_light_chain_bears_heavy_balls_over_a_peg))
