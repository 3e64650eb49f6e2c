/* Counter-based random numbers: a draw is a hash of what it is for (seed, global id, step, ...), so it does not depend
 * on which rank asks, or in what order. The mixer is SplitMix64's (Steele, Lea and Flood, OOPSLA 2014). */
#pragma once

#include <stdint.h>

#include "core/vec.h"

/* Folds one more number into a key: random_key(random_key(seed, id), step). */
static inline uint64_t random_key(uint64_t key, uint64_t number)
{
  uint64_t bits = key * UINT64_C(0xd1342543de82ef95) + (number + 1) * UINT64_C(0x9e3779b97f4a7c15);
  bits = (bits ^ (bits >> 30)) * UINT64_C(0xbf58476d1ce4e5b9);
  bits = (bits ^ (bits >> 27)) * UINT64_C(0x94d049bb133111eb);
  return bits ^ (bits >> 31);
}

/* The key's draw of the given number, uniform in [0, 1). */
static inline double random_uniform(uint64_t key, uint64_t draw)
{
  return (double)(random_key(key, draw) >> 11) * 0x1p-53;
}

/* Uniform on the unit sphere. It takes two draws. */
static inline Vec3 random_direction(uint64_t key, uint64_t draw)
{
  const double z = 2 * random_uniform(key, draw) - 1, angle = 2 * PI * random_uniform(key, draw + 1);
  const double across = sqrt(1 - z * z);
  return vec(across * cos(angle), across * sin(angle), z);
}
