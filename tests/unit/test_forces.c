/* Forces on a free sphere of radius 1 and mass 2, against closed forms. */
#include "harness.h"

#include "rigid/forces/forces.h"
#include "rigid/rigid.h"

#define MASS 2.0
#define INERTIA 0.8
#define assert_vector(value, right, tolerance) assert_near(vec_length(vec_sub(value, right)), 0, tolerance)

typedef struct {
  World world;
  Deck *deck;
  Forces *forces;
} Field;

static PetscErrorCode field_open(Field *field, double gravity, const char *force)
{
  static const Key body = {.type = KEY_SECTION, .keys = body_keys}, each = {.type = KEY_SECTION, .keys = force_keys};
  static const Key keys[] = {
      {.name = "bodies", .type = KEY_NAMED, .each = &body}, {.name = "forces", .type = KEY_NAMED, .each = &each}, {0}};
  char *yaml = text_format(
      "bodies: {ball: {shape: {sphere: 1}}, rock: {shape: {sphere: 1}}, floor: {shape: {plane: [0, 0, 1]}}}\n"
      "forces: {it: {%s}}",
      force);
  *field = (Field){0};
  assert_ok(world_init(&field->world, PETSC_COMM_WORLD));
  field->world.dimensions = 3;
  field->world.gravity = vec(0, 0, -gravity);
  const PetscErrorCode code = harness_deck(&field->world, keys, yaml, &field->deck);
  free(yaml);
  return code ? code : forces_create(&field->world, deck_root(field->deck), &field->forces);
}

static void field_close(Field *field)
{
  forces_free(field->forces);
  deck_free(field->deck);
  assert_ok(world_clear(&field->world));
}

static ForceTarget ball_at(Vec3 position, Vec3 velocity)
{
  return (ForceTarget){.position = position,
                       .velocity = velocity,
                       .mass = MASS,
                       .volume = 4 * PI / 3,
                       .inertia = mat_diagonal(INERTIA, INERTIA, INERTIA)};
}

/* Through one second, in equal steps that take no notice of breaks. */
static ForceTarget fly(const char *force, double gravity, ForceTarget ball, int steps)
{
  const double dt = 1.0 / steps;
  Field field;
  assert_ok(field_open(&field, gravity, force));
  for (int step = 0; step < steps; step++) {
    ForceResult result;
    assert_ok(forces_evaluate(field.forces, step * dt, dt, &ball, 1, &result));
    const Vec3 gain = vec_scale(dt, vec_add_scaled(field.world.gravity, 1 / MASS, result.force));
    ball.position = vec_add_scaled(ball.position, dt, vec_add_scaled(ball.velocity, 0.5, gain));
    ball.velocity = vec_add(ball.velocity, gain);
    ball.spin = vec_add_scaled(ball.spin, dt / INERTIA, result.torque);
  }
  field_close(&field);
  return ball;
}

static const Vec3 none = {{0, 0, 0}}, east = {{1, 0, 0}};

static Vec3 acceleration_at(const char *force, Vec3 position)
{
  return fly(force, 0, ball_at(position, none), 1).velocity;
}

static void ready_forces_follow_their_laws(void **state)
{
  static const char attractor[] = "type: attractor, centre: [1, 0, 0], strength: 8, radius: 2";
  static const char vortex[] =
      "type: vortex, curve: [[0, 0, 0], [0, 0, 9], [9, 0, 9]], strength: 4, along: 2, pull: 1, falloff: 1";
  (void)state;
  assert_vector(acceleration_at(attractor, vec(1, 4, 0)), vec(0, -2, 0), 1e-14);
  assert_vector(acceleration_at(attractor, vec(1, 0, -1)), vec(0, 0, 4), 1e-14);
  assert_vector(acceleration_at(vortex, vec(2, 0, 1)), vec(-0.5, 2, 1), 1e-14);
  assert_vector(acceleration_at(vortex, vec(5, 0.5, 9)), vec(2, -0.5, 2), 1e-14);
  assert_vector(fly("type: antigravity, share: 1.5", 10, ball_at(none, none), 3).velocity, vec(0, 0, 5), 1e-14);
  assert_vector(acceleration_at("force: [mass*x, volume/pi, t], acceleration: [1, 0, 0]", east), vec(2, 2.0 / 3, 0.25),
                1e-14);
}

static void masks_and_fades_multiply(void **state)
{
  static const char region[] =
      "acceleration: [4, 0, 0], scale: y, region: {shape: {sphere: 1}, position: [0, 3, 0], fade: 2}";
  (void)state;
  assert_near(acceleration_at(region, vec(0, 3, 0.9)).x, 12, 1e-14);
  assert_near(acceleration_at(region, vec(0, 5, 0)).x, 10, 1e-14);
  assert_near(acceleration_at(region, vec(0, 7, 0)).x, 0, 0);
  assert_near(acceleration_at("acceleration: [1/x, 0, 0], bodies: [rock]", none).x, 0, 0);
}

static void no_step_changes_an_impulse(void **state)
{
  (void)state;
  for (int steps = 1; steps < 3000; steps = 7 * steps + 2) {
    const ForceTarget ball = ball_at(east, none);
    assert_near(fly("acceleration: [1, 0, 0], during: [0.1, 0.8], fade: [0.2, 0.4]", 0, ball, steps).velocity.x, 0.4,
                1e-12);
    assert_vector(fly("type: blast, centre: [0, 0, 0], impulse: 10, radius: 9, during: [0.3, 0.3001], fade: [0, 1e-4]",
                      0, ball, steps)
                      .velocity,
                  vec_scale(10 * PI / MASS, east), 1e-9);
  }
}

static void drag_is_exact_or_stable_at_any_stiffness(void **state)
{
  ForceTarget ball = ball_at(none, east);
  (void)state;
  ball.spin = east;
  for (int steps = 1; steps <= 100; steps *= 10) {
    const ForceTarget slowed = fly("type: drag, rate: 3, spin_rate: 2, wind: [0, 2, 0]", 6, ball, steps);
    assert_vector(slowed.velocity, vec(exp(-3), 2 - 2 * exp(-3), 2 * exp(-3) - 2), 1e-13);
    assert_near(slowed.spin.x, exp(-2), 1e-13);
  }
  const ForceTarget stopped = fly("acceleration: [-1e6*u, 0, -1e6*w], torque: [1 - 1e6*wx, 0, 0]", 10, ball, 10);
  assert_vector(stopped.velocity, vec(0, 0, -1e-5), 1e-12);
  assert_near(stopped.spin.x, 1e-6, 1e-12);
  ball.velocity = none;
  assert_near(fly("type: drag, coefficient: 1, density: 4/pi", 9, ball, 100).velocity.z, -3 * tanh(3), 1e-4);
  assert_near(fly("type: drag, coefficient: 1e8, density: 4/pi", 9, ball, 30).velocity.z, -3e-4, 1e-12);
}

static void orbits_are_of_second_order(void **state)
{
  static const char *const circling[] = {"type: attractor, centre: [0, 0, 0], strength: 4, radius: 0.5",
                                         "acceleration: [-v, u, 0]"};
  (void)state;
  for (int i = 0; i < LENGTH(circling); i++) {
    double errors[2];
    for (int fine = 0; fine < 2; fine++)
      errors[fine] = vec_length(
          vec_sub(fly(circling[i], 0, ball_at(east, vec(0, 1, 0)), 50 << fine).position, vec(cos(1), sin(1), 0)));
    assert_near(errors[0] / errors[1], 4, 0.1);
  }
}

/* `vary` is uniform, and noise has no mean. Neither depends on which other targets are there. */
static void pieces_vary_by_their_ids_and_places(void **state)
{
  enum { COUNT = 4000 };
  static ForceTarget balls[COUNT];
  static ForceResult results[COUNT];
  static const char *const forces[] = {"force: [1, 0, 0], vary: 0.6",
                                       "type: noise, strength: 0.5, size: 0.1, period: 1"};
  (void)state;
  for (int i = 0; i < COUNT; i++) {
    balls[i] = ball_at(vec(i, 0.37 * i, 0), none);
    balls[i].id = i;
  }
  for (int noisy = 0; noisy < 2; noisy++) {
    Field field;
    ForceResult alone;
    double mean = 0, variance = 0;
    assert_ok(field_open(&field, 0, forces[noisy]));
    assert_ok(forces_evaluate(field.forces, 0, 1, balls, COUNT, results));
    for (int i = 0; i < COUNT; i++) {
      const double deviation = results[i].force.x - !noisy;
      assert_true(fabs(deviation) <= (noisy ? 1 : 0.6));
      mean += deviation / COUNT;
      variance += deviation * deviation / COUNT;
    }
    assert_near(mean, 0, 0.02);
    assert_true(noisy ? variance > 0.01 : fabs(variance - 0.12) < 0.01);
    assert_ok(forces_evaluate(field.forces, 0, 1, balls + 777, 1, &alone));
    assert_vector(alone.force, results[777].force, 0);
    field_close(&field);
  }
}

static void bad_forces_are_refused_by_name(void **state)
{
  static const char *const cases[][2] = {
      {"during: [0, 1]", "forces.it: this would do nothing"},
      {"type: drag", "give a `rate`"},
      {"type: attractor, strength: 1", "forces.it.centre: this key is required"},
      {"type: blast, centre: [0, 0, 0], impulse: 1", "a blast needs its time"},
      {"type: vortex, strength: 1, curve: [[1, 2, 3]]", "forces.it.curve: this has no length"},
      {"type: antigravity, during: [1, 1]", "forces.it.during"},
      {"type: antigravity, during: [0, 1], fade: [0.6, 0.6]", "forces.it.fade"},
      {"type: antigravity, bodies: [bal]", "did you mean ball"},
      {"type: antigravity, bodies: [floor]", "only dynamic bodies"}};
  Field field;
  (void)state;
  for (int i = 0; i < LENGTH(cases); i++) {
    assert_raises(field_open(&field, 0, cases[i][0]), ERROR_INPUT, cases[i][1]);
    field_close(&field);
  }
  const ForceTarget ball = ball_at(none, none);
  assert_ok(field_open(&field, 0, "force: [1/x, 0, 0]"));
  assert_raises(forces_evaluate(field.forces, 0, 1, &ball, 1, &(ForceResult){0}), ERROR_INPUT, "inf at (0, 0, 0)");
  field_close(&field);
}

HARNESS_MAIN(cmocka_unit_test(ready_forces_follow_their_laws), cmocka_unit_test(masks_and_fades_multiply),
             cmocka_unit_test(no_step_changes_an_impulse), cmocka_unit_test(drag_is_exact_or_stable_at_any_stiffness),
             cmocka_unit_test(orbits_are_of_second_order), cmocka_unit_test(pieces_vary_by_their_ids_and_places),
             cmocka_unit_test(bad_forces_are_refused_by_name))
