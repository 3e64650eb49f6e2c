/* Glue and holds against beam theory and the laws of impact. */
#include "rigid_scene.h"

#define G 9.81
#define GROUND "ground: {shape: {plane: [0, 0, 1]}}"
#define CLIFF "cliff: {shape: {plane: [1, 0, 0]}}"
#define CUBE "shape: {box: [0.2, 0.2, 0.2]}"
/* Five cubes in a row out from the cliff. */
#define BEAM CUBE ", repeat: [5, 1, 1], position: [0.1 + 0.2*i, 0, 0]"

static void bonds_break_at_the_textbook_stress(void **state)
{
  const struct {
    const char *deck;
    double stress;
  } cases[] = {
      /* tension, rho g h */
      {"bodies: {a: {" CUBE
       ", position: [0, 0, -0.1], glue: {strength: %g, to: [b]}}, b: {shape: {plane: [0, 0, -1]}}}",
       1000 * G * 0.2},
      /* shear, rho g t */
      {"bodies: {a: {shape: {box: [0.01, 1, 1]}, position: [0.005, 0, 0], glue: {strength: %g, to: [cliff]}}, " CLIFF
       "}",
       1000 * G * 0.01},
      /* bending, 3 rho g L^2 / h */
      {"bodies: {a: {" BEAM ", glue: {strength: %g, to: [cliff]}}, " CLIFF "}", 3 * 1000 * G / 0.2},
      /* bending about a square's diagonal, 6 (Mx + My) / h^3 */
      {"{gravity: [0, 0, 0], forces: {f: {torque: [0, 1, 1]}}, bodies: {a: {" CUBE
       ", position: [0.1, 0, 0], glue: {strength: %g, to: [cliff]}}, " CLIFF "}}",
       12 / 0.008},
      /* twist of a round section, 2 T / (pi r^3) */
      {"{gravity: [0, 0, 0], forces: {f: {torque: [0, 0, 1]}}, bodies: {a: {shape: {cylinder: [0.1, 0.2]},"
       " position: [0, 0, 0.1], glue: {strength: %g, to: [ground]}}, " GROUND "}}",
       2 / (PI * 0.001)},
      /* a free rod that whirls, rho w^2 L^2 / 8 */
      {"{gravity: [0, 0, 0], bodies: {a: {" CUBE ", repeat: [4, 1, 1], position: [0.2*i - 0.3, 0, 0], spin: [0, 0, 10],"
       " velocity: [0, 2*i - 3, 0], glue: {strength: %g}}}}",
       1000 * 100 * 0.64 / 8},
      /* a block that a prescribed body pulls along, rho a h */
      {"{gravity: [0, 0, 0], bodies: {a: {" CUBE ", glue: {strength: %g, to: [b]}},"
       " b: {" CUBE ", position: [0.2 + 15*t^2, 0, 0], motion: prescribed}}}",
       1000 * 30 * 0.2},
      /* a beam that lies across a knife's edge, 3 rho g (L/2)^2 / h less the edge's own width */
      {"bodies: {a: {" CUBE ", repeat: [10, 1, 1], position: [0.2*i - 0.9, 0, 0.1], glue: {strength: %g}},"
       " b: {shape: {box: [0.002, 1, 0.2]}, position: [0, 0, -0.1], motion: static}}",
       3 * 1000 * G / 0.2}};
  (void)state;
  for (int i = 0; i < 2 * LENGTH(cases); i++) {
    Scene scene;
    scene_open(&scene, cases[i / 2].deck, cases[i / 2].stress * (i % 2 ? 0.98 : 1.02));
    const double bonds = scene_column(&scene, "bonds");
    scene_run(&scene, 0.2, 7);
    assert_near(scene_column(&scene, "bonds"), bonds - i % 2, 0);
    scene_close(&scene);
  }
}

/* The stress at its top is rho g h. */
static void a_hanging_column_of_irregular_pieces_bears_nearly_its_strength(void **state)
{
  (void)state;
  for (int breaks = 0; breaks < 2; breaks++) {
    Scene scene;
    scene_open(&scene,
               "{bodies: {a: {shape: {box: [0.6, 0.6, 2]}, position: [0, 0, -1], fracture: {pieces: 300},"
               " glue: {strength: %g, to: [b]}}, b: {shape: {plane: [0, 0, -1]}}}}",
               1000 * G * 2 * (breaks ? 0.98 : 1.5));
    const double bonds = scene_column(&scene, "bonds");
    scene_run(&scene, 0.005, 1);
    assert_int_equal(scene_column(&scene, "bonds") < bonds, breaks);
    scene_close(&scene);
  }
}

static void glued_pieces_tumble_as_the_whole_does(void **state)
{
  Scene scene;
  Vec3 momentum = {0}, moment = {0};
  (void)state;
  scene_open(&scene,
             "{gravity: [0, 0, 0], bodies: {a: {shape: {box: [1, 2, 3]}, position: [0, 0, 20], spin: [1, 4, 1]},"
             " b: {shape: {box: [1, 2, 3]}, spin: [1, 4, 1], fracture: {pieces: 12}, glue: {strength: 1e9}}}}");
  scene_run(&scene, 1, 20);
  const Seen whole = scene_body(&scene, 0);
  for (int id = 1; id <= 12; id++) {
    const Seen piece = scene_body(&scene, id);
    assert_vec_near(piece.spin, whole.spin, 1e-9);
    assert_vec_near(piece.velocity, vec_cross(whole.spin, piece.position), 1e-9);
    momentum = vec_add_scaled(momentum, piece.mass, piece.velocity);
    moment =
        vec_add_scaled(vec_add(moment, piece.angular_momentum), piece.mass, vec_cross(piece.position, piece.velocity));
  }
  assert_vec_near(momentum, vec(0, 0, 0), 1e-8);
  assert_vec_near(moment, whole.angular_momentum, 1e-7);
  assert_near(scene_column(&scene, "islands"), 2, 0);
  scene_close(&scene);
}

/* A hammer of 8 kg at 2 m/s meets a block of 8 kg that hangs flush under a ceiling of no friction. Stopping it takes
 * 16 N s, or 1600 N for the impact time, which bends the bond with 6 F (h/2) / h^3. If that breaks it, the two
 * go on. */
static void a_blow_that_breaks_a_bond_is_solved_again_whatever_the_step(void **state)
{
  (void)state;
  for (int i = 0; i < 4; i++) {
    const bool breaks = i % 2;
    Scene scene;
    scene_open(&scene,
               "{gravity: [0, 0, 0], bodies: {a: {" CUBE ", glue: {strength: %g, to: [c], impact_time: 0.01}},"
               " b: {shape: {sphere: 0.05}, density: 8/(4/3*pi*0.05^3), position: [-0.3, 0, 0], velocity: [2, 0, 0]},"
               " c: {shape: {plane: [0, 0, -1]}, position: [0, 0, 0.1], friction: 0}}}",
               3 * 1600 / 0.04 * (breaks ? 0.7 : 1.05));
    scene_run(&scene, 0.15, i < 2 ? 3 : 200);
    assert_near(scene_column(&scene, "bonds"), !breaks, 0);
    const double speeds[] = {scene_body(&scene, 0).velocity.x, scene_body(&scene, 1).velocity.x};
    assert_true(breaks ? speeds[0] > 0.1 : speeds[0] == 0 && fabs(speeds[1]) < 1e-3);
    if (breaks && i < 2) assert_near(speeds[0] + speeds[1], 2, 1e-9);
    scene_close(&scene);
  }
}

static void a_prescribed_ram_breaks_any_glue_in_its_way(void **state)
{
  Scene scene;
  (void)state;
  scene_open(&scene,
             "bodies: {a: {" CUBE
             ", repeat: [1, 3, 1], position: [0, 0.2*j, 0.1], glue: {strength: 1e12, to: [ground]}},"
             " b: {shape: {box: [0.1, 0.1, 0.1]}, position: [t - 0.3, 0, 0.1], motion: prescribed}, " GROUND "}");
  scene_run(&scene, 0.5, 10);
  assert_near(scene_body(&scene, 0).position.x, 0.35, 2e-3);
  assert_near(scene_body(&scene, 1).moved, 0, 0);
  assert_near(scene_column(&scene, "bonds"), 3, 0);
  scene_close(&scene);
}

static void glued_pieces_ride_a_prescribed_body(void **state)
{
  Scene scene;
  (void)state;
  scene_open(&scene, "bodies: {a: {" BEAM ", glue: {strength: 1e9, to: [b]}},"
                     " b: {" CUBE ", position: [-0.1, 0, t], rotation: [0, 0, 90 + 90*t], motion: prescribed}}");
  scene_run(&scene, 1, 5);
  assert_vec_near(scene_body(&scene, 4).position, vec(-0.1, 1, 1), 1e-12);
  assert_vec_near(scene_body(&scene, 4).velocity, vec(-PI / 2, 0, 1), 1e-7);
  scene_close(&scene);
}

/* The cracked root carries the plastic moment, strength h^3 / 4, beside what the edge that it pivots on gives. */
static void rebar_bends_before_it_breaks(void **state)
{
  const double moment = 1000 * G * 0.04 / 2, plastic = moment / (0.008 / 4);
  const struct {
    double strength, least, most; /* the last two bound the tip's fall */
  } cases[] = {
      {1.1 * plastic, 0, 1e-3}, {1.1 * plastic / 3, 0, 0.01}, {0.9 * plastic / 3, 0.1, 9}, {0.1 * plastic, 1, 9}};
  (void)state;
  for (int i = 0; i < LENGTH(cases); i++) {
    Scene scene;
    scene_open(&scene,
               "bodies: {a: {" BEAM
               ", glue: {strength: 'x < 0.1 ? 1 : 1e9', to: [cliff], rebar: {strength: %g, bend: 30}}}, " CLIFF "}",
               cases[i].strength);
    scene_run(&scene, 0.1, 5);
    assert_near(scene_column(&scene, "bonds"), 4, 0);
    assert_true(scene_body(&scene, 0).moved < 0.25 * G * 0.01 / 2); /* the root is still tied */
    scene_run(&scene, 0.9, 20);
    assert_true(scene_body(&scene, 4).moved >= cases[i].least && scene_body(&scene, 4).moved < cases[i].most);
    scene_close(&scene);
  }
}

static void holds_end_at_a_time_in_a_region_or_by_a_blow(void **state)
{
  Scene scene;
  (void)state;
  scene_open(&scene, "bodies: {a: {" CUBE ", repeat: [2, 1, 1], position: [i, 0, 0], hold: {time: 2 + 0.1*x}},"
                     " b: {" CUBE ", repeat: [2, 1, 1], position: [i, 2, 0], hold: {region: x < t - 1.195}},"
                     " c: {" CUBE ", repeat: [2, 1, 1], position: [i, 4, 0], hold: {impact: 2 + 2*i}},"
                     " d: {" CUBE ", repeat: [2, 1, 1], position: [i, 4, 0.2 + 9/2/9.81]}}");
  scene_run(&scene, 2.5, 250);
  const double falling[] = {0.5, 0.4, 1.3, 0.3};
  for (int id = 0; id < 4; id++)
    assert_near(scene_body(&scene, id).velocity.z, -G * falling[id], id < 2 ? 1e-9 : G * 0.006);
  assert_near(scene_body(&scene, 4).velocity.z, -1.5 - G * (2.5 - 3 / G), 0.05); /* struck at 3 m/s by its own mass */
  assert_near(scene_body(&scene, 5).moved, 0, 0);
  scene_close(&scene);
}

/* Even if it took the whole wall along, the ball would keep 261 / 1061 of its speed. */
static void a_ball_goes_through_held_pieces_that_wedge(void **state)
{
  Scene scene;
  (void)state;
  scene_open(&scene, "{gravity: [0, 0, 0], bodies: {b: {shape: {sphere: 0.2}, position: [-0.4, 0, 0.2], velocity: [10, "
                     "0, 0], density: 7800},"
                     " a: {shape: {box: [0.2, 2, 2]}, fracture: {pieces: 40}, hold: {impact: 2}}}}");
  scene_run(&scene, 0.06, 3);
  assert_true(scene_body(&scene, 0).velocity.x > 2.46);
  scene_close(&scene);
}

static void a_sleeper_falls_when_its_glued_support_breaks(void **state)
{
  Scene scene;
  (void)state;
  scene_open(&scene, "bodies: {top: {" CUBE ", position: [0.3, 0, 0.2]}, a: {" BEAM
                     ", glue: {strength: 'x < 0.1 ? 3e5 : 1e9', to: [cliff]}},"
                     " b: {shape: {sphere: 0.1}, position: [0.9, 0, 0.2 + 9.81*2]}, " CLIFF "}");
  scene_run(&scene, 1.9, 19);
  assert_true(scene_is_asleep(&scene, 0));
  scene_run(&scene, 1.1, 11);
  assert_near(scene_column(&scene, "bonds"), 4, 0);
  assert_true(scene_body(&scene, 0).position.z < -3);
  scene_close(&scene);
}

/* The least, greatest and total of an array of the view "bonds". */
static Vec3 bond_range(Scene *scene, const char *name)
{
  View view;
  Vec3 range = vec(INFINITY, -INFINITY, 0);
  assert_ok(view_open(&scene->world.publishers, "bonds", VIEW_FOR_OUTPUT, &view));
  const double *values = view_find(&view, name)->data;
  for (size_t i = 0; i < view.point_count / 2; i++)
    range = vec(lesser(range.x, values[i]), greater(range.y, values[i]), range.z + values[i]);
  view_close(&view);
  const MPI_Op operations[] = {MPI_MIN, MPI_MAX, MPI_SUM};
  for (int i = 0; i < 3; i++)
    assert_ok(MPI_Allreduce(MPI_IN_PLACE, &range.at[i], 1, MPI_DOUBLE, operations[i], scene->world.comm));
  return range;
}

static void strength_varies_by_expression_noise_and_cluster(void **state)
{
  const char *const row = "bodies: {a: {" CUBE ", repeat: [101, 1, 1], position: [0.2*i - 0.1, 0, 0], glue: {%s}}}";
  Scene scene;
  (void)state;
  scene_open(&scene, row, "strength: 100 + x, between_clusters: 2");
  assert_vec_near(bond_range(&scene, "strength"), vec(200, 239.6, 100 * 219.8), 1e-9);
  assert_vec_near(bond_range(&scene, "area"), vec(0.04, 0.04, 4), 1e-12);
  scene_close(&scene);
  scene_open(&scene, row, "strength: 100, noise: 0.5");
  const Vec3 range = bond_range(&scene, "strength");
  assert_true(range.x >= 50 && range.x < 55 && range.y > 145 && range.y <= 150);
  assert_near(range.z / 100, 100, 3 * 100 / sqrt(12 * 100));
  scene_close(&scene);
  scene_open(&scene, "bodies: {a: {" BEAM ", glue: {strength: 1e6, to: [cliff]}}, " CLIFF "}");
  assert_near(bond_range(&scene, "load").y, 3 * 1000 * G / 0.2 / 1e6, 1e-8); /* corners are floats */
  scene_close(&scene);
}

/* Its weight presses with rho g h, and shears a slanted crack by half that. No bond bears twice the former, nor at any
 * time much more than it does at rest. */
static void a_glued_wall_stands_loose_on_the_ground(void **state)
{
  (void)state;
  for (int pieces = 40; pieces <= 80; pieces += 20) {
    Scene scene;
    double peak = 0;
    scene_open(&scene,
               "bodies: {a: {shape: {box: [0.25, 3, 2]}, position: [0, 0, 1], fracture: {pieces: %d},"
               " glue: {strength: 2*1000*9.81*2}}, " GROUND "}",
               pieces);
    const double bonds = scene_column(&scene, "bonds");
    for (int step = 0; step < 8; step++) {
      scene_run(&scene, 0.008, 1);
      peak = greater(peak, bond_range(&scene, "load").y);
    }
    scene_run(&scene, 2, 30);
    assert_near(scene_column(&scene, "bonds"), bonds, 0);
    assert_true(peak < 1.1 * bond_range(&scene, "load").y);
    assert_true(scene_is_asleep(&scene, 0) && scene_body(&scene, 0).moved < 1e-4);
    scene_close(&scene);
  }
}

#define BLOCK "shape: {box: [1, 1, 1]}, position: [0, 0, 0.5], fracture: {pieces: 12}"
#define INSIDE "position: [0.15, 0, 0.4]"

/* It may not gain more speed than a fall through the block would give, and must end outside it. */
static void a_body_that_starts_inside_a_cluster_slides_out(void **state)
{
  const char *const decks[] = {
      "bodies: {a: {shape: {sphere: 0.2}, " INSIDE "}, b: {" BLOCK ", glue: {strength: 1e6, to: [ground]}}, " GROUND
      "}",
      "{gravity: [0, 0, 0], bodies: {a: {" CUBE ", " INSIDE "}, b: {" BLOCK ", glue: {strength: 1e6}}}}",
      "bodies: {a: {shape: {box: [0.5, 0.5, 0.5]}, " INSIDE ", fracture: {pieces: 3}, glue: {strength: 1e6}},"
      " b: {" BLOCK ", glue: {strength: 1e6}}, " GROUND "}"};
  (void)state;
  for (int i = 0; i < LENGTH(decks); i++) {
    Scene scene;
    scene_open(&scene, "%s", decks[i]);
    const double bonds = scene_column(&scene, "bonds");
    for (int step = 0; step < 20; step++) {
      scene_run(&scene, 0.1, 1);
      assert_true(vec_length(scene_body(&scene, 0).velocity) < sqrt(2 * G * 0.4));
    }
    assert_true(scene_column(&scene, "penetration") < 1e-3);
    assert_near(scene_column(&scene, "bonds"), bonds, 0);
    scene_close(&scene);
  }
  assert_true(scene_compare_ranks(decks[2], 4, 0.05, "penetration") > 0.05);
}

/* It is too large for one chunk. Its top is held, some bonds have rebar, and a ball and a ram come through. */
static void a_large_wall_breaks_the_same_on_any_ranks_and_across_restarts(void **state)
{
  (void)state;
  const double bonds = scene_compare_ranks(
      "bodies: {a: {shape: {box: [0.2, 0.2, 0.2]}, repeat: [1, 27, 15], position: [0, '0.2*j + 0.1*mod(k, 2)', 0.1 + "
      "0.2*k],"
      "  glue: {strength: 3e5, noise: 0.3, to: [ground, lid], rebar: {strength: 'j == 13 ? 1e5 : 0'}}},"
      " lid: {" CUBE ", position: [0, 2.6, 3.1], hold: {time: 0.03}},"
      " ball: {shape: {sphere: 0.2}, position: [-0.4, 2.7, 2], velocity: [6, 0, 0], density: 4000},"
      " b: {" CUBE ", position: [t - 0.24, 0.2, 2.7], motion: prescribed},"
      " c: {shape: {box: [0.3, 0.3, 0.3]}, position: [-0.3, 4, 0.2], fracture: {pieces: 6}, glue: {strength: "
      "1e4}}, " GROUND "}",
      6, 0.015, "bonds");
  assert_true(bonds > 100 && bonds < 1100); /* of 1150 or so */
}

static void bad_glue_is_refused(void **state)
{
  const struct {
    const char *yaml, *words;
  } cases[] = {{"bodies: {a: {" CUBE ", glue: {strength: 1, to: [grund]}}, " GROUND "}", "did you mean `ground`"},
               {"bodies: {a: {" CUBE ", glue: {strength: 1}, motion: static}}", "only a dynamic body"},
               {"bodies: {a: {" CUBE ", fracture: {pieces: 2}, motion: static}}", "only a dynamic body"},
               {"bodies: {a: {" BEAM ", glue: {strength: 0.7 - x}}}", "glue.strength"},
               {"bodies: {a: {" BEAM ", glue: {strength: 1, to: [cliff, b]}}, " CLIFF ","
                " b: {" CUBE ", position: [1.1 + t, 0, 0], motion: prescribed}}",
                "prescribed `b`"}};
  (void)state;
  for (int i = 0; i < LENGTH(cases); i++) {
    Scene scene;
    assert_raises(scene_try(&scene, PETSC_COMM_WORLD, 3, (RigidWalls){0}, cases[i].yaml), ERROR_INPUT, cases[i].words);
    scene_close(&scene);
  }
}

HARNESS_MAIN(cmocka_unit_test(bonds_break_at_the_textbook_stress),
             cmocka_unit_test(a_hanging_column_of_irregular_pieces_bears_nearly_its_strength),
             cmocka_unit_test(glued_pieces_tumble_as_the_whole_does),
             cmocka_unit_test(a_blow_that_breaks_a_bond_is_solved_again_whatever_the_step),
             cmocka_unit_test(a_prescribed_ram_breaks_any_glue_in_its_way),
             cmocka_unit_test(glued_pieces_ride_a_prescribed_body), cmocka_unit_test(rebar_bends_before_it_breaks),
             cmocka_unit_test(holds_end_at_a_time_in_a_region_or_by_a_blow),
             cmocka_unit_test(a_ball_goes_through_held_pieces_that_wedge),
             cmocka_unit_test(a_sleeper_falls_when_its_glued_support_breaks),
             cmocka_unit_test(strength_varies_by_expression_noise_and_cluster),
             cmocka_unit_test(a_glued_wall_stands_loose_on_the_ground),
             cmocka_unit_test(a_body_that_starts_inside_a_cluster_slides_out),
             cmocka_unit_test(a_large_wall_breaks_the_same_on_any_ranks_and_across_restarts),
             cmocka_unit_test(bad_glue_is_refused))
