/* Islands that are too large for one chunk, islands that keep their own time, and the meetings that join ranks. */
#include "rigid_scene.h"

#include "rigid/meeting.h"

#define GROUND "ground: {shape: {plane: [0, 0, 1]}}"
#define CUBE "shape: {box: [0.2, 0.2, 0.2]}"

static void fold_digits(void *total, const void *value)
{
  *(int64_t *)total = 10 * *(int64_t *)total + *(const int64_t *)value;
}

static void a_meeting_folds_in_order_of_turn_wherever_the_seats_are(void **state)
{
  enum { KEYS = 40, TURNS = 7 };
  World world;
  Meeting meeting = {0};
  int64_t values[KEYS * TURNS];
  (void)state;
  assert_ok(world_init(&world, PETSC_COMM_WORLD));
  for (int64_t turn = TURNS; turn > 0; turn--)
    for (int64_t key = 0; key < KEYS; key++)
      if (meeting_any_host(&world, 100 * key + turn) == world.rank)
        values[meeting_seat(&meeting, (Seat){key, turn}, meeting_any_host(&world, key))] =
            turn + (turn == 1 ? 10 * key : 0);
  assert_ok(meeting_convene(&world, &meeting));
  assert_ok(meeting_hold(&meeting, values, sizeof *values, fold_digits));
  for (size_t i = 0; i < meeting.seats.count; i++)
    assert_int_equal(values[i], 10000000 * meeting.seats.items[i].key + 1234567);
  assert_ok(meeting_close(&meeting));
  assert_ok(world_clear(&world));
}

/* With a chain, a compound, bounces, a paddle and a pebble that is small and fast. */
static void a_heap_falls_the_same_on_any_ranks_and_across_restarts(void **state)
{
  (void)state;
  const double contacts = scene_compare_ranks(
      "{bodies: {a: {" CUBE ", repeat: [11, 11, 4], position: ['0.22*i + 0.1*mod(k, 2)', 0.22*j, 0.11 + 0.22*k],"
      "  velocity: [0, 0, -0.5*k], restitution: 'i == 5 && j == 5 ? 0.5 : 0'},"
      " link: {" CUBE ", repeat: [2, 1, 1], position: [0.9 + 0.4*i, 1, 1.02], velocity: [0, 0, -2]},"
      " rock: {shape: {box: [0.5, 0.5, 0.3]}, position: [1, 1.8, 1.1], velocity: [0, 0, -3], fracture: {pieces: 3, "
      "warp: {amplitude: 0.05}}},"
      " pebble: {shape: {sphere: 0.02}, position: [-2, 1, 0.5], velocity: [14, 0, 0]},"
      " paddle: {" CUBE ", position: [2.55 - t, 1, 0.3], motion: prescribed}, " GROUND "},"
      " joints: {tie: {type: ball, bodies: [link], at: [0.9, 1, 1.1]}}}",
      6, 0.03, "contacts");
  assert_true(contacts > 400);
}

static void a_large_island_is_shared_and_stands_and_sleeps(void **state)
{
  Scene scene;
  (void)state;
  scene_open(&scene, "bodies: {a: {shape: {box: [0.4, 0.2, 0.2]}, repeat: [82, 1, 10], position: ['0.4*i + 0.1*mod(k, "
                     "2)', 0, 0.1 + 0.2*k]}, " GROUND "}");
  assert_true(rigid_owned_count(scene.rigid) <= 820 / scene.world.ranks + 820 / 5);
  scene_run(&scene, 2, 20);
  assert_near(scene_column(&scene, "islands"), 1, 0);
  for (int id = 9 * 82; id < 820; id += 3) assert_near(scene_body(&scene, id).moved, 0, 0.01 * 0.2);
  assert_true(scene_is_asleep(&scene, 0) && scene_is_asleep(&scene, 819));
  scene_close(&scene);
}

static void a_blow_runs_down_a_cradle_of_several_chunks(void **state)
{
  Scene scene;
  (void)state;
  scene_open(&scene, "{gravity: [0, 0, 0], bodies: {a: {shape: {sphere: 0.1}, repeat: [900, 1, 1], restitution: 1,"
                     " position: ['i ? 0.2*i : -0.01', 0, 0], velocity: ['i ? 0 : 1', 0, 0]}}}");
  scene_run(&scene, 0.03, 3);
  assert_vec_near(scene_body(&scene, 899).velocity, vec(1, 0, 0), 1e-9);
  assert_near(scene_column(&scene, "rigid_energy"), scene_body(&scene, 0).mass / 2, 1e-8);
  scene_close(&scene);
}

static void a_crash_of_many_chunks_keeps_momentum_and_loses_energy(void **state)
{
  Scene scene;
  View view;
  Vec3 momentum = {0};
  (void)state;
  scene_open(&scene, "{gravity: [0, 0, 0], bodies: {a: {" CUBE
                     ", repeat: [8, 8, 8], position: [0.21*i, '0.21*j + 0.05*mod(i, 2)', 0.21*k],"
                     " velocity: [1 + 0.5*(3.5 - i), 0.3*(3.5 - j), 0]}}}");
  double energy = scene_column(&scene, "rigid_energy");
  for (int step = 0; step < 10; step++) {
    scene_run(&scene, 0.015, 1);
    assert_true(scene_column(&scene, "rigid_energy") <= energy * (1 + 1e-4));
    /* While contacts are pressed in, their springs hold energy that the column leaves out. */
    if (scene_column(&scene, "penetration") < 1e-3 * 0.2) energy = scene_column(&scene, "rigid_energy");
  }
  assert_true(energy < 0.7 * 512 * 8 * (1 + 0.34 * 5.25) / 2);
  assert_ok(view_open(&scene.world.publishers, "transforms", VIEW_FOR_OUTPUT, &view));
  for (size_t i = 0; i < view.point_count; i++)
    momentum = vec_add(momentum, ((Vec3 *)view_find(&view, "velocity")->data)[i]);
  view_close(&view);
  assert_ok(MPI_Allreduce(MPI_IN_PLACE, &momentum, 3, MPI_DOUBLE, MPI_SUM, scene.world.comm));
  assert_vec_near(momentum, vec(512, 0, 0), 1e-9);
  scene_close(&scene);
}

/* Other cycles would give other bits. */
static void a_small_fast_body_leaves_the_cycles_of_other_islands_alone(void **state)
{
  const char *const others[] = {
      "", ", b: {shape: {sphere: 0.001}, position: [9, 0, 0.1], velocity: [30, 0, -5], restitution: 0.5}"};
  Seen tops[2];
  (void)state;
  for (int i = 0; i < 2; i++) {
    Scene scene;
    scene_open(&scene, "bodies: {a: {" CUBE ", repeat: [1, 1, 3], position: [0.08*k, 0, 0.11 + 0.21*k]}, " GROUND "%s}",
               others[i]);
    scene_run(&scene, 0.25, 30);
    tops[i] = scene_body(&scene, 2);
    scene_close(&scene);
  }
  assert_memory_equal(&tops[0], &tops[1], sizeof(Seen));
}

/* The target's island lags while the bullet takes its short cycles, and must catch up when they meet. */
static void a_bullet_meets_a_body_that_keeps_another_time(void **state)
{
  Scene scene;
  (void)state;
  scene_open(
      &scene,
      "{gravity: [0, 0, 0], bodies: {a: {shape: {sphere: 1}, repeat: [2, 1, 1], position: [9*i, 1, 0], velocity: [0, "
      "-10, 0], friction: 0},"
      " b: {shape: {sphere: 0.01}, position: [0, 0, -11.01], velocity: [0, 0, 100], density: 1e9, restitution: 1}}}");
  scene_run(&scene, 0.2, 1);
  assert_vec_near(scene_body(&scene, 0).position, vec(0, -1, 10), 0.03);
  assert_vec_near(scene_body(&scene, 0).velocity, vec(0, -10, 100), 0.1);
  scene_close(&scene);
}

/* Which islands share the solver's lanes depends on the ranks, so none may feel the others. In each, a heavy ball skims
 * along a light plank, and meets it at a speed that only a lone island would stop as an impact. */
static void an_island_is_solved_the_same_beside_others(void **state)
{
  Seen planks[2];
  (void)state;
  for (int crowded = 0; crowded < 2; crowded++) {
    Scene scene;
    scene_open(
        &scene,
        "{constants: {n: %d}, bodies: {plank: {shape: {box: [3, 0.1, 0.1]}, repeat: [n, 1, 1], position: [1, i, 0.05]},"
        " ball: {shape: {sphere: 0.2}, repeat: [n, 1, 1], position: [0, i, 0.303], velocity: [10, 0, -0.3], density: "
        "8000},"
        " ground: {shape: {plane: [0, 0, 1]}}}}",
        crowded ? 60 : 2);
    scene_run(&scene, 0.05, 6);
    planks[crowded] = scene_body(&scene, 0);
    scene_close(&scene);
  }
  assert_true(planks[0].moved > 0);
  assert_memory_equal(&planks[0], &planks[1], sizeof *planks);
}

HARNESS_MAIN(cmocka_unit_test(an_island_is_solved_the_same_beside_others),
             cmocka_unit_test(a_meeting_folds_in_order_of_turn_wherever_the_seats_are),
             cmocka_unit_test(a_heap_falls_the_same_on_any_ranks_and_across_restarts),
             cmocka_unit_test(a_large_island_is_shared_and_stands_and_sleeps),
             cmocka_unit_test(a_blow_runs_down_a_cradle_of_several_chunks),
             cmocka_unit_test(a_crash_of_many_chunks_keeps_momentum_and_loses_energy),
             cmocka_unit_test(a_small_fast_body_leaves_the_cycles_of_other_islands_alone),
             cmocka_unit_test(a_bullet_meets_a_body_that_keeps_another_time))
