/* Free flight under a steady pull and linear drag, dv/dt = pull - rate v, solved exactly:
 *
 *   v(t) = v + a t f1(rate t),    x(t) = x + v t + a t^2 f2(rate t),    a = pull - rate v,
 *
 * with f1(z) = (1 - exp(-z)) / z and f2(z) = (1 - f1(z)) / z. */
#pragma once

#include "geometry/algebra.h"

typedef struct {
  Vec3 position, velocity;
} Phase;

typedef struct {
  Vec3 pull; /* the accelerations, and the rate times the gas's velocity */
  double rate;
} Drive;

/* f2, good to round-off for the small z at which its closed form is not. */
static inline double flight_series(double z)
{
  double sum = 1;
#pragma GCC unroll 9
  for (int n = 11; n > 2; n--) sum = 1 - z * (1.0 / n) * sum;
  return sum / 2;
}

static inline Vec3 drive_acceleration(Drive drive, Vec3 velocity)
{
  return vec_add_scaled(drive.pull, -drive.rate, velocity);
}

static inline Phase fly(Phase from, Drive drive, double t)
{
  const double z = drive.rate * t;
  const bool is_short = z < 0.125;
  const double series = flight_series(z), f1 = is_short ? 1 - z * series : -expm1(-z) / z;
  const double f2 = is_short ? series : (1 - f1) / z;
  const Vec3 a = drive_acceleration(drive, from.velocity);
  return (Phase){vec_add_scaled(vec_add_scaled(from.position, t, from.velocity), t * t * f2, a),
                 vec_add_scaled(from.velocity, t * f1, a)};
}
