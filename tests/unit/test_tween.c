/* Motion between frames, against paths that are known in closed form. */
#include "harness.h"

#include "core/random.h"
#include "geometry/algebra.h"
#include "rigid/replay/tween.h"

static Vec3 random_vector(uint64_t key, uint64_t number, double size)
{
  Vec3 vector;
  for (int axis = 0; axis < 3; axis++)
    vector.at[axis] = size * (2 * random_uniform(key, 3 * number + (uint64_t)axis) - 1);
  return vector;
}

static double angle_between(Quat a, Quat b)
{
  return vec_length(quat_shortest_turn(quat_multiply(a, quat_inverse(b))));
}

static double difference(Flight a, Flight b)
{
  return vec_length(vec_sub(a.centre, b.centre)) + angle_between(a.rotation, b.rotation) +
         vec_length(vec_sub(a.velocity, b.velocity)) + vec_length(vec_sub(a.spin, b.spin));
}

/* A cubic path, and a cubic angle about a fixed axis that makes up to 16 turns in unit time. */
static Flight cubic_flight(uint64_t key, double t)
{
  const Vec3 v = random_vector(key, 0, 9), a = random_vector(key, 1, 1), j = random_vector(key, 2, 1);
  const Vec3 axis = vec_unit_or(random_vector(key, 3, 1), vec(0, 0, 1)), c = random_vector(key, 4, 3);
  const double rate = 20 + 80 * random_uniform(key, 99);
  return (Flight){vec_scale(t, vec_add_scaled(v, t, vec_add_scaled(a, t, j))),
                  quat_multiply(quat_from_turn(vec_scale(t * (rate + t * (c.x + t * c.y)), axis)),
                                quat_from_turn(random_vector(key, 5, 2))),
                  vec_add_scaled(v, t, vec_add_scaled(vec_scale(2, a), 3 * t, j)),
                  vec_scale(rate + t * (2 * c.x + 3 * t * c.y), axis)};
}

static void cubics_are_exact_at_any_spin(void **state)
{
  (void)state;
  for (uint64_t key = 0; key < 200; key++) {
    const Flight from = cubic_flight(key, 0), to = cubic_flight(key, 1);
    const double t = random_uniform(key, 100);
    assert_near(difference(tween(&from, &to, 1, 1, t), cubic_flight(key, t)), 0, 1e-11);
  }
}

/* A top that spins about its own z axis, which precesses about the world's x axis. */
static Flight top(double t)
{
  const Quat precession = quat_from_turn(vec(3 * t, 0, 0));
  return (Flight){.rotation = quat_multiply(precession, quat_from_turn(vec(0, 0, 7 * t))),
                  .spin = vec_add(vec(3, 0, 0), quat_rotate(precession, vec(0, 0, 7)))};
}

static double top_error(double duration)
{
  const Flight from = top(1), to = top(1 + duration);
  return angle_between(tween(&from, &to, duration, 1, duration / 2).rotation, top(1 + duration / 2).rotation);
}

static void tumbling_is_of_fourth_order(void **state)
{
  (void)state;
  assert_near(log2(top_error(0.04) / top_error(0.02)), 4, 0.05);
}

static void velocities_are_the_rates_of_the_path(void **state)
{
  (void)state;
  for (uint64_t key = 0; key < 200; key++) {
    Flight ends[2];
    for (uint64_t end = 0; end < 2; end++) {
      const double speed = key % 3 == end ? 0 : 4;
      ends[end] = (Flight){random_vector(key, 4 * end, 0.3), quat_from_turn(random_vector(key, 4 * end + 1, 0.4)),
                           random_vector(key, 4 * end + 2, speed), random_vector(key, 4 * end + 3, speed)};
    }
    const double t = 0.01 + 0.98 * random_uniform(key, 100), h = 1e-6;
    const Flight before = tween(ends, ends + 1, 1, 1, t - h), after = tween(ends, ends + 1, 1, 1, t + h);
    const Flight now = tween(ends, ends + 1, 1, 1, t);
    const Vec3 turn = quat_shortest_turn(quat_multiply(after.rotation, quat_inverse(before.rotation)));
    assert_near(vec_length(vec_add_scaled(now.velocity, -0.5 / h, vec_sub(after.centre, before.centre))), 0, 1e-6);
    assert_near(vec_length(vec_add_scaled(now.spin, -0.5 / h, turn)), 0, 1e-6);
    assert_near(difference(tween(ends, ends + 1, 1, 1, 0), ends[0]), 0, 1e-12);
    assert_near(difference(tween(ends, ends + 1, 1, 1, 1), ends[1]), 0, 1e-12);
  }
}

static void a_late_blow_and_an_early_landing_do_not_overshoot(void **state)
{
  const Flight still = {.rotation = QUAT_IDENTITY};
  const Flight struck = {vec(0.1, 0, 0), QUAT_IDENTITY, .velocity = vec(1, 0, 0)};
  const Flight falling = {vec(0, 0, 0.1), QUAT_IDENTITY, .velocity = vec(0, 0, -1)};
  (void)state;
  for (int n = 0; n <= 100; n++) {
    assert_true(tween(&still, &struck, 1, 1, n / 100.0).centre.x >= -1e-15);
    assert_true(tween(&falling, &still, 1, 1, n / 100.0).centre.z >= -1e-15);
  }
  assert_near(tween(&still, &struck, 1, 1, 0.69).centre.x, 0, 0);
  assert_near(tween_doubt(&still, &struck, 1, 1), 0.4, 1e-15);
}

HARNESS_MAIN(cmocka_unit_test(cubics_are_exact_at_any_spin), cmocka_unit_test(tumbling_is_of_fourth_order),
             cmocka_unit_test(velocities_are_the_rates_of_the_path),
             cmocka_unit_test(a_late_blow_and_an_early_landing_do_not_overshoot))
