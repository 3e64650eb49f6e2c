#include "geometry/swirl.h"

#include "core/random.h"
#include "core/simd.h"
#include "geometry/algebra.h"

Swirl swirl_new(double strength, double size, double period, uint64_t seed)
{
  Swirl swirl = {0};
  const double amplitude = strength * sqrt(2.0 / SWIRL_WAVES);
  for (int n = 0; n < SWIRL_WAVES; n++) {
    const uint64_t key = random_key(random_key(seed, SWIRL_WAVES), (uint64_t)n);
    const Vec3 along = random_direction(key, 0);
    const Vec3 across = vec_unit_or(vec_cross(along, random_direction(key, 2)), vec_perpendicular(along));
    const double shortening = exp2((n + 0.5) / SWIRL_WAVES);
    swirl.waves[n] = (SwirlWave){vec_scale(shortening / size, along), vec_scale(amplitude, across),
                                 random_uniform(key, 4), shortening / period};
  }
  swirl.peak = SWIRL_WAVES * amplitude;
  return swirl;
}

/* sin(2 pi cycles) to 4e-6, from its series over a quarter wave. The library's does not vectorise. */
static inline double sine_of_cycles(double cycles)
{
  const double part = cycles - rint(cycles), size = fabs(part);
  const double x = 2 * PI * copysign(lesser(size, 0.5 - size), part), s = x * x;
  return x * (1 + s * (-1.0 / 6 + s * (1.0 / 120 + s * (-1.0 / 5040 + s * (1.0 / 362880)))));
}

void swirl_add(const Swirl *swirl, double time, int count, double *const position[3], const double *weight,
               double *const sum[3])
{
  const double *x = position[0], *y = position[1], *z = position[2];
  double *u = sum[0], *v = sum[1], *w = sum[2];
  for (int n = 0; n < SWIRL_WAVES; n++) {
    const SwirlWave wave = swirl->waves[n];
    const double phase = wave.phase + wave.frequency * time;
    INDEPENDENT
    for (int i = 0; i < count; i++) {
      const double share =
          weight[i] * sine_of_cycles(wave.number.x * x[i] + wave.number.y * y[i] + wave.number.z * z[i] + phase);
      u[i] += share * wave.amplitude.x;
      v[i] += share * wave.amplitude.y;
      w[i] += share * wave.amplitude.z;
    }
  }
}

Vec3 swirl_at(const Swirl *swirl, double time, Vec3 point)
{
  Vec3 sum = vec(0, 0, 0);
  swirl_add(swirl, time, 1, (double *const[]){&point.x, &point.y, &point.z}, &(double){1},
            (double *const[]){&sum.x, &sum.y, &sum.z});
  return sum;
}
