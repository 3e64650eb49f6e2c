/* Four single-precision numbers in one register: mostly a vector, and a number that travels with it. */
#pragma once

#include "core/vec.h"

typedef float Quad __attribute__((vector_size(4 * sizeof(float)), aligned(sizeof(float)), may_alias));
typedef double DoubleQuad __attribute__((vector_size(4 * sizeof(double)), aligned(sizeof(double)), may_alias));

static inline Quad quad(Vec3 vector, double scalar)
{
  return (Quad){(float)vector.x, (float)vector.y, (float)vector.z, (float)scalar};
}

static inline Vec3 quad_vector(Quad q)
{
  return vec(q[0], q[1], q[2]);
}

static inline Quad quad_with(Quad q, float scalar)
{
  q[3] = scalar;
  return q;
}

/* The sum of three columns, weighted by the vector. */
static inline Quad quad_apply(const Quad columns[3], Quad vector)
{
  return columns[0] * vector[0] + columns[1] * vector[1] + columns[2] * vector[2];
}

/* The next three take the address of four doubles. */
static inline Quad quad_at(const void *four)
{
  return __builtin_convertvector(*(const DoubleQuad *)four, Quad);
}

/* Rounds after subtracting, so that what the two have in common costs no digits. */
static inline Quad quad_between(const void *from, const void *to)
{
  const DoubleQuad difference = *(const DoubleQuad *)to - *(const DoubleQuad *)from;
  return quad_at(&difference);
}

static inline void quad_add_to(void *four, double scale, Quad term)
{
  *(DoubleQuad *)four += scale * (DoubleQuad){term[0], term[1], term[2], term[3]};
}
