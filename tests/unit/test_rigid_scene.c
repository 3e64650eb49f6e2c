/* The rigid solver as the rest of a simulation sees it: ranks, sleep, paths, walls, views and refusals. */
#include "rigid_scene.h"

#include "core/random.h"
#include "rigid/tree.h"

#define GROUND "ground: {shape: {plane: [0, 0, 1]}}"
#define CUBE "shape: {box: [0.2, 0.2, 0.2]}"

/* Four heaps of every kind of shape fall, spread into each other and are stirred, so islands merge and split. */
static const char *const stirred_heaps =
    "bodies:\n"
    "  box: {shape: {box: [0.2, 0.3, 0.15 + 0.01*k]}, repeat: [2, 2, 4], position: [0.9*i, 0.9*j, 0.2 + 0.3*k],\n"
    "        rotation: [5*k, 9*j, 30*k]}\n"
    "  post: {shape: {cylinder: [0.05, 1]}, repeat: [4, 2, 1], position: [0.9*i - 0.5, 2*j - 0.5, 0.5],\n"
    "         motion: static}\n"
    "  ball: {shape: {sphere: 0.1}, repeat: [2, 2, 3], position: [0.9*i + 0.03, 0.9*j, 1.5 + 0.3*k],\n"
    "         restitution: 0.2*k}\n"
    "  can: {shape: {cylinder: [0.1, 0.25]}, repeat: [2, 2, 1], position: [0.9*i, 0.9*j, 2.5], rotation: [40, 0, 0]}\n"
    "  pill: {shape: {capsule: [0.08, 0.2]}, repeat: [2, 2, 1], position: [0.9*i, 0.9*j, 3], spin: [0, 9, 0]}\n"
    "  rock: {shape: {hull: [[0, 0, 0], [0.3 + 0.02*i, 0, 0], [0, 0.3, 0], [0, 0, 0.3]]}, repeat: [2, 2, 1],\n"
    "         position: [0.9*i, 0.9*j, 3.5]}\n"
    "  far: {" CUBE ", repeat: [3, 1, 2], position: [9 + i, 0, 0.1 + 0.2*k]}\n"
    "  paddle: {shape: {box: [0.7, 0.05, 0.3]}, position: [0.4*t - 0.1, 0.45, 0.15], rotation: [0, 0, 90*t],\n"
    "           motion: prescribed}\n"
    "  " GROUND "\n";

static void any_rank_count_gives_the_same_bits(void **state)
{
  const char *const columns[] = {"contacts", "islands", "rigid_energy", "penetration"};
  Scene shared, alone;
  (void)state;
  assert_ok(scene_try(&shared, PETSC_COMM_WORLD, 3, (RigidWalls){0}, stirred_heaps));
  assert_ok(scene_try(&alone, PETSC_COMM_SELF, 3, (RigidWalls){0}, stirred_heaps));
  const double energy = scene_column(&alone, "rigid_energy");
  for (int round = 0; round < 30; round++) {
    if (round % 7 == 6) { /* a restart on other ranks changes nothing either */
      scene_close(&shared);
      assert_ok(scene_try(&shared, PETSC_COMM_WORLD, 3, (RigidWalls){0}, stirred_heaps));
      scene_restart(&alone, &shared);
    }
    scene_run(&shared, 0.1, 1 + round % 9);
    scene_run(&alone, 0.1, 1 + round % 9);
    for (int i = 0; i < LENGTH(columns); i++)
      assert_near(scene_column(&shared, columns[i]), scene_column(&alone, columns[i]), 0);
    assert_true(scene_column(&alone, "rigid_energy") < energy);
    assert_true(scene_column(&alone, "penetration") < 0.03);
  }
  for (int id = 0; id < 56; id++) {
    const Seen one = scene_body(&alone, id), other = scene_body(&shared, id);
    assert_memory_equal(&one, &other, sizeof one);
  }
  scene_close(&shared);
  scene_close(&alone);
}

/* The ids run across the towers, so at first every tower is cut between all ranks. */
static void equal_islands_are_dealt_evenly(void **state)
{
  Scene scene;
  int ranks;
  (void)state;
  assert_ok(MPI_Comm_size(PETSC_COMM_WORLD, &ranks));
  scene_open(&scene, "bodies: {a: {" CUBE ", repeat: [%d, 1, 7], position: [i, 0, 0.1 + 0.2*k]}, " GROUND "}",
             4 * ranks);
  assert_int_equal(rigid_owned_count(scene.rigid), 4 * 7);
  assert_near(scene_column(&scene, "islands"), 4 * ranks, 0);
  scene_close(&scene);
}

static void the_tree_finds_what_a_search_of_all_pairs_finds(void **state)
{
  enum { COUNT = 700 };
  TreeBox boxes[COUNT];
  Overlaps overlaps = {0};
  uint64_t expected = 0, found = 0;
  (void)state;
  for (int32_t i = 0; i < COUNT; i++) {
    const uint64_t key = random_key(3, (uint64_t)(i < 20 ? 0 : i)); /* some coincide */
    const Vec3 middle = vec(random_uniform(key, 0), random_uniform(key, 1), random_uniform(key, 2));
    boxes[i] = (TreeBox){bounds_grow((Bounds){middle, middle}, 0.3 * pow(random_uniform(key, 3), 6)), i, i % 3 > 0};
    for (int32_t j = 0; j < i; j++)
      if ((boxes[i].active || boxes[j].active) && bounds_overlap(&boxes[i].bounds, &boxes[j].bounds))
        expected += random_key(1, (uint64_t)i) * random_key(1, (uint64_t)j);
  }
  tree_find_overlaps(boxes, COUNT, &overlaps);
  for (size_t i = 0; i < overlaps.count; i++)
    found += random_key(1, (uint64_t)overlaps.items[i].first) * random_key(1, (uint64_t)overlaps.items[i].second);
  assert_true(overlaps.count > COUNT);
  assert_int_equal(found, expected);
  free(overlaps.items);
}

static void a_tray_carries_more_bodies_than_there_are_quick_colours(void **state)
{
  Scene scene;
  (void)state;
  scene_open(&scene, "bodies: {tray: {shape: {box: [3, 3, 0.2]}, position: [0, 0, 0.1]},"
                     " a: {" CUBE ", repeat: [10, 10, 1], position: [0.3*i - 1.35, 0.3*j - 1.35, 0.3]}, " GROUND "}");
  scene_run(&scene, 0.3, 10);
  assert_near(scene_column(&scene, "contacts"), 101, 0);
  for (int id = 0; id <= 100; id++) assert_near(scene_body(&scene, id).moved, 0, 1e-4);
  scene_close(&scene);
}

static void a_sleeping_tower_wakes_when_it_is_hit_or_loses_its_support(void **state)
{
  const char *const disturbances[] = {
      "shelf: {shape: {box: [1, 1, 0.1]}, position: [0, 0, -0.05], motion: static}, b: {shape: {sphere: 0.1}, "
      "position: [0.05, 0, 22]}",
      "shelf: {shape: {box: [1, 1, 0.1]}, position: [0, 0, -0.05], motion: static}, b: {" CUBE
      ", position: [t - 2.3, 0, 0.1], motion: prescribed}",
      "shelf: {shape: {box: [1, 1, 0.1]}, position: ['t > 2.05 ? 9 : 0', 0, -0.05], motion: prescribed, friction: 0}"};
  (void)state;
  for (int i = 0; i < LENGTH(disturbances); i++) {
    Scene scene;
    scene_open(&scene, "bodies: {a: {" CUBE ", repeat: [1, 1, 3], position: [0, 0, 0.1 + 0.2*k]}, %s}",
               disturbances[i]);
    scene_run(&scene, 2, 40);
    assert_true(scene_is_asleep(&scene, 0) && scene_is_asleep(&scene, 2));
    scene_run(&scene, 0.2, 4);
    assert_false(scene_is_asleep(&scene, 0) || scene_is_asleep(&scene, 2));
    if (i == 2) assert_vec_near(scene_body(&scene, 0).velocity, vec(0, 0, -9.81 * 0.15), 0.02);
    scene_close(&scene);
  }
}

static void a_restart_wakes_sleepers_if_it_changes_what_holds_them(void **state)
{
  const char *const deck = "{gravity: [%g, 0, -9], bodies: {a: {" CUBE ", position: [0, 0, 0.1]},"
                           " ground: {shape: {plane: [0, 0, 1]}, friction: %g}}}";
  const struct {
    double pull, friction, acceleration;
  } cases[] = {{3, 0.6, 0}, {6.4, 0.6, 1}, {3, 0, 3}};
  char *yaml = text_format(deck, 3.0, 0.6);
  Scene before, after;
  (void)state;
  assert_ok(scene_try(&before, PETSC_COMM_SELF, 3, (RigidWalls){0}, yaml));
  scene_run(&before, 2, 10);
  for (int i = 0; i < LENGTH(cases); i++) {
    scene_open(&after, deck, cases[i].pull, cases[i].friction);
    scene_restart(&before, &after);
    assert_int_equal(scene_is_asleep(&after, 0), i == 0);
    scene_run(&after, 1, 10);
    assert_near(scene_body(&after, 0).velocity.x, cases[i].acceleration, 0.01);
    scene_close(&after);
  }
  scene_close(&before);
  free(yaml);
}

static void slow_bodies_are_not_put_to_sleep_in_flight(void **state)
{
  Scene scene;
  (void)state;
  scene_open(&scene, "{gravity: [0, 0, 0], bodies: {a: {" CUBE ", velocity: [1e-9, 0, 0]}}}");
  scene_run(&scene, 10, 10);
  assert_near(scene_body(&scene, 0).moved, 1e-8, 1e-20);
  scene_close(&scene);
}

static void a_path_gives_the_velocity_of_the_centre_and_the_spin(void **state)
{
  Scene scene;
  (void)state;
  scene_open(&scene, "bodies: {a: {shape: {hull: [[0, 0, 0], [4, 0, 0], [0, 4, 0], [0, 0, 4]]}, motion: prescribed,"
                     " position: [sin(3*t), 0, 0], rotation: [180*t/pi, 0, 360*t/pi]}}");
  for (int step = 0; step < 4; step++) {
    const double t = scene.step.end;
    const Seen body = scene_body(&scene, 0);
    const Vec3 spin = vec(cos(2 * t), sin(2 * t), 2), arm = vec_sub(body.position, vec(sin(3 * t), 0, 0));
    assert_near(vec_length(arm), sqrt(3), 1e-14);
    assert_vec_near(body.spin, spin, 1e-8);
    assert_vec_near(body.velocity, vec_add(vec(3 * cos(3 * t), 0, 0), vec_cross(spin, arm)), 1e-7);
    scene_run(&scene, 0.7, 1);
  }
  assert_int_equal(scene.world.gauges.count, 0);
  scene_close(&scene);
}

static void the_step_limit_follows_what_can_move(void **state)
{
  Scene scene;
  double dt;
  (void)state;
  scene_open(&scene, "bodies: {a: {" CUBE ", position: [0, 0, 0.1]}, " GROUND "}");
  assert_ok(rigid_step_limit(scene.rigid, 0, &dt));
  assert_true(9.81 * dt * dt / 2 < 0.01 * 0.2);
  scene_run(&scene, 2, 1);
  assert_ok(rigid_step_limit(scene.rigid, 2, &dt));
  assert_true(isinf(dt));
  scene_close(&scene);
  scene_open(&scene, "bodies: {a: {" CUBE ", position: [t^2, 0, 0], motion: prescribed}}");
  assert_ok(rigid_step_limit(scene.rigid, 0, &dt));
  assert_true(dt > 0.05 && dt * dt <= 0.05 * 0.2);
  scene_close(&scene);
}

static void closed_faces_are_walls_and_open_ones_let_bodies_out(void **state)
{
  const RigidWalls walls = {{vec(0, 0, 0), vec(2, 2, 2)}, .closed = {true, false, true, true, true, true}};
  Scene scene;
  (void)state;
  assert_ok(scene_try(&scene, PETSC_COMM_WORLD, 3, walls,
                      "bodies: {a: {shape: {box: [0.4, 0.4, 0.1]}, repeat: [2, 1, 1], position: [1, 0.5 + i, 0.05], "
                      "velocity: [10*i - 5, 0, 0]}}"));
  scene_run(&scene, 1.5, 30);
  assert_near(scene_body(&scene, 0).position.x, 0.2, 1e-3);
  assert_near(scene_body(&scene, 1).position.x, 1 + 25 / (2 * 0.6 * 9.81), 0.01);
  scene_close(&scene);
  assert_raises(scene_try(&scene, PETSC_COMM_WORLD, 3, walls, "bodies: {a: {" CUBE ", position: [1, 1, 3]}}"),
                ERROR_INPUT, "zhi");
  scene_close(&scene);
}

static int ranks_by_x(const void *world, const BodyImage *body, int *ranks)
{
  const Bounds bounds = shape_bounds(body->shape, body->pose);
  int count = 0;
  for (int rank = 0; rank < ((const World *)world)->ranks; rank++)
    if (bounds.lower.x < rank + 1 && bounds.upper.x > rank) ranks[count++] = rank;
  return count;
}

static void a_fluid_gets_the_bodies_that_it_touches(void **state)
{
  Scene scene;
  BodyImage first[3];
  (void)state;
  assert_ok(scene_try(&scene, PETSC_COMM_WORLD, 2, (RigidWalls){0},
                      "bodies: {a: {shape: {sphere: 0.01*(1 + i)}, repeat: [20, 1], position: [i, 0], motion: static}, "
                      "b: {shape: {plane: [0, 1]}}}"));
  for (int call = 0; call < 2; call++) {
    const BodyImage *images;
    size_t count;
    assert_ok(rigid_share_bodies(scene.rigid, AUDIENCE_FLUID, ranks_by_x, &scene.world, &images, &count));
    assert_int_equal(count, 3);
    for (int i = 0; i < 2; i++) {
      assert_int_equal(images[i].id, scene.world.rank + i);
      assert_near(shape_thickness(images[i].shape), 0.02 * (1 + scene.world.rank + i), 1e-15);
    }
    if (call) assert_memory_equal(first, images, sizeof first);
    memcpy(first, images, sizeof first);
    scene_run(&scene, 1, 1);
  }
  scene_close(&scene);
}

static void bad_bodies_are_refused_on_every_rank(void **state)
{
  const struct {
    int dimensions;
    const char *yaml, *words;
  } cases[] = {{3, "bodies: {a: {" CUBE ", position: [t, 0, 0]}}", "motion: prescribed"},
               {3, "bodies: {a: {shape: {plane: [0, 0, 1]}, motion: dynamic}}", "no mass"},
               {2, "bodies: {a: {shape: {sphere: 1}}}", "need 3D"},
               {3, "bodies: {a: {shape: {sphere: 8 - i}, repeat: [9, 1, 1], position: [20*i, 0, 0]}}", "shape.sphere"},
               {3, "bodies: {a: {" CUBE ", repeat: [9, 1, 1], position: [i, 0, 0], density: 8 - i}}", "density"},
               {3, "bodies: {a: {" CUBE ", repeat: [1e9, 1e9, 1e9]}}", "fewer copies"}};
  Scene scene;
  (void)state;
  for (int i = 0; i < LENGTH(cases); i++) {
    assert_raises(scene_try(&scene, PETSC_COMM_WORLD, cases[i].dimensions, (RigidWalls){0}, cases[i].yaml), ERROR_INPUT,
                  cases[i].words);
    scene_close(&scene);
  }
  scene_open(&scene, "bodies: {a: {" CUBE ", position: [sqrt(1 - t), 0, 0], motion: prescribed}}");
  assert_ok(scene_step(&scene, 1));
  assert_raises(scene_step(&scene, 1), ERROR_RUN, "bodies.a.position");
  scene_close(&scene);
}

HARNESS_MAIN(cmocka_unit_test(any_rank_count_gives_the_same_bits), cmocka_unit_test(equal_islands_are_dealt_evenly),
             cmocka_unit_test(the_tree_finds_what_a_search_of_all_pairs_finds),
             cmocka_unit_test(a_tray_carries_more_bodies_than_there_are_quick_colours),
             cmocka_unit_test(a_sleeping_tower_wakes_when_it_is_hit_or_loses_its_support),
             cmocka_unit_test(a_restart_wakes_sleepers_if_it_changes_what_holds_them),
             cmocka_unit_test(slow_bodies_are_not_put_to_sleep_in_flight),
             cmocka_unit_test(a_path_gives_the_velocity_of_the_centre_and_the_spin),
             cmocka_unit_test(the_step_limit_follows_what_can_move),
             cmocka_unit_test(closed_faces_are_walls_and_open_ones_let_bodies_out),
             cmocka_unit_test(a_fluid_gets_the_bodies_that_it_touches),
             cmocka_unit_test(bad_bodies_are_refused_on_every_rank))
