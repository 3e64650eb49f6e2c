/* Curl noise: a random field without divergence, as a sum of transverse waves (Kraichnan, Phys. Fluids 13, 1970). */
#pragma once

#include <stdint.h>

#include "core/vec.h"

enum { SWIRL_WAVES = 16 };

typedef struct {
  Vec3 number, amplitude; /* the first in cycles a metre */
  double phase, frequency;
} SwirlWave;

/* {0} is no field at all. */
typedef struct {
  SwirlWave waves[SWIRL_WAVES];
  double peak; /* bounds its length */
} Swirl;

/* `strength` is its root mean square. Its wavelengths and periods run from those given down to half of them. */
Swirl swirl_new(double strength, double size, double period, uint64_t seed);
/* Adds the field at `count` points, times their weights. */
void swirl_add(const Swirl *swirl, double time, int count, double *const position[3], const double *weight,
               double *const sum[3]);
Vec3 swirl_at(const Swirl *swirl, double time, Vec3 point);
