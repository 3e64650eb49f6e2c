/* One particle of debris: a small ball that moves nothing. */
#pragma once

#include <stdint.h>

#include "core/memory.h"
#include "core/random.h"
#include "geometry/algebra.h"

typedef struct {
  Vec3 position, velocity;
  int64_t id; /* a hash of its crack and its number there; it keys all its random draws */
  double radius;
  double born, death;
  double rest;       /* how long it has lain still */
  double turn, spin; /* the angle about its own axis, and its rate */
  double area;       /* its share of its crack */
  Vec3 earlier;      /* its position before the latest step */
} Chip;

typedef LIST(Chip) Chips;

/* What the draws of a chip's key are for. A direction takes two. */
enum {
  DRAW_TRIANGLE,
  DRAW_PLACE,
  DRAW_SIDE = DRAW_PLACE + 2,
  DRAW_RADIUS,
  DRAW_LIFE,
  DRAW_SPIN,
  DRAW_BALL,
  DRAW_AXIS = DRAW_BALL + 3,
  DRAW_TILT = DRAW_AXIS + 2,
  DRAW_COPIES = DRAW_TILT + 3
};

static inline Vec3 random_in_ball(uint64_t key)
{
  return vec_scale(cbrt(random_uniform(key, DRAW_BALL + 2)), random_direction(key, DRAW_BALL));
}

static inline int64_t random_id(uint64_t key, uint64_t number)
{
  return (int64_t)(random_key(key, number) >> 1);
}
