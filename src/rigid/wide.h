/* Single-precision numbers and vectors in the lanes of the machine's widest registers. Every operation is lane by lane
 * and correctly rounded, so a lane's result depends neither on its neighbours nor on how many there are. */
#pragma once

#include <stddef.h>

#ifdef __SSE__
#include <xmmintrin.h>
#endif

#include "core/vec.h"

#if defined(__AVX512F__)
#define LANES 16
#elif defined(__AVX__)
#define LANES 8
#else
#define LANES 4
#endif

typedef float Wide __attribute__((vector_size(LANES * sizeof(float))));
typedef __typeof__((Wide){0} < (Wide){0}) WideMask;

typedef struct {
  Wide x, y, z;
} WideVec;

/* Products of rounding errors fall below the range of single precision, where x86 takes a hundred cycles for each
 * operation. From here until wide_restore, such numbers count as 0. */
static inline unsigned wide_flush_subnormals(void)
{
#ifdef __SSE__
  enum { AS_RESULTS = 0x8000, AS_OPERANDS = 0x40 };
  const unsigned mode = _mm_getcsr();
  _mm_setcsr(mode | AS_RESULTS | AS_OPERANDS);
  return mode;
#else
  return 0;
#endif
}

static inline void wide_restore(unsigned mode)
{
#ifdef __SSE__
  _mm_setcsr(mode);
#else
  (void)mode;
#endif
}

static inline Wide wide(float value)
{
  return (Wide){0} + value;
}

static inline Wide wide_select(WideMask condition, Wide if_true, Wide if_false)
{
  return (Wide)((condition & (WideMask)if_true) | (~condition & (WideMask)if_false));
}

static inline Wide wide_greater(Wide a, Wide b)
{
  return wide_select(a > b, a, b);
}

static inline Wide wide_if(WideMask condition, Wide value)
{
  return (Wide)(condition & (WideMask)value);
}

/* a / b, or 0 where the condition does not hold. */
static inline Wide wide_ratio_if(WideMask condition, Wide a, Wide b)
{
  return wide_if(condition, a / wide_select(condition, b, wide(1)));
}

static inline Wide wide_sqrt(Wide a)
{
  Wide root;
#pragma omp simd simdlen(LANES)
  for (int lane = 0; lane < LANES; lane++) root[lane] = sqrtf(a[lane]);
  return root;
}

static inline WideVec wide_add(WideVec a, WideVec b)
{
  return (WideVec){a.x + b.x, a.y + b.y, a.z + b.z};
}

static inline WideVec wide_sub(WideVec a, WideVec b)
{
  return (WideVec){a.x - b.x, a.y - b.y, a.z - b.z};
}

static inline WideVec wide_scale(Wide s, WideVec a)
{
  return (WideVec){s * a.x, s * a.y, s * a.z};
}

/* a + s b */
static inline WideVec wide_add_scaled(WideVec a, Wide s, WideVec b)
{
  return wide_add(a, wide_scale(s, b));
}

static inline Wide wide_dot(WideVec a, WideVec b)
{
  return a.x * b.x + a.y * b.y + a.z * b.z;
}

static inline WideVec wide_cross(WideVec a, WideVec b)
{
  return (WideVec){a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}

static inline WideVec wide_select_vec(WideMask condition, WideVec if_true, WideVec if_false)
{
  return (WideVec){wide_select(condition, if_true.x, if_false.x), wide_select(condition, if_true.y, if_false.y),
                   wide_select(condition, if_true.z, if_false.z)};
}

static inline Vec3 wide_lane(WideVec vectors, int lane)
{
  return vec(vectors.x[lane], vectors.y[lane], vectors.z[lane]);
}

typedef struct {
  Wide xx, xy, xz, yy, yz, zz;
} WideSymmetric;

static inline WideVec wide_apply(const WideSymmetric *m, WideVec v)
{
  return (WideVec){m->xx * v.x + m->xy * v.y + m->xz * v.z, m->xy * v.x + m->yy * v.y + m->yz * v.z,
                   m->xz * v.x + m->yz * v.y + m->zz * v.z};
}

/* A lower triangular matrix. */
typedef struct {
  WideVec diagonal;
  Wide yx, zx, zy;
} WideLower;

static inline WideVec wide_apply_lower(const WideLower *m, WideVec v)
{
  return (WideVec){m->diagonal.x * v.x, m->yx * v.x + m->diagonal.y * v.y,
                   m->zx * v.x + m->zy * v.y + m->diagonal.z * v.z};
}

static inline WideVec wide_apply_transposed(const WideLower *m, WideVec v)
{
  return (WideVec){m->diagonal.x * v.x + m->yx * v.y + m->zx * v.z, m->diagonal.y * v.y + m->zy * v.z,
                   m->diagonal.z * v.z};
}

/* Numbers pass between records and lanes four at a time: a record's four are one load, and a few shuffles then
 * transpose those of all the lanes. */
typedef float Quad __attribute__((vector_size(4 * sizeof(float)), aligned(sizeof(float)), may_alias));
typedef double DoubleQuad __attribute__((vector_size(4 * sizeof(double)), aligned(sizeof(double)), may_alias));

typedef union {
  Quad of[LANES];
  float flat[4 * LANES];
  Wide alignment;
} Quads;

typedef struct {
  WideVec vector;
  Wide scalar;
} WideQuad;

static inline WideQuad wide_from_quads(const Quads *quads)
{
  Wide x, y, z, w;
#pragma omp simd simdlen(LANES)
  for (size_t lane = 0; lane < LANES; lane++) {
    x[lane] = quads->flat[4 * lane];
    y[lane] = quads->flat[4 * lane + 1];
    z[lane] = quads->flat[4 * lane + 2];
    w[lane] = quads->flat[4 * lane + 3];
  }
  return (WideQuad){{x, y, z}, w};
}

static inline void wide_to_quads(WideVec vector, Wide scalar, Quads *quads)
{
  const Wide x = vector.x, y = vector.y, z = vector.z;
#pragma omp simd simdlen(LANES)
  for (size_t lane = 0; lane < LANES; lane++) {
    quads->flat[4 * lane] = x[lane];
    quads->flat[4 * lane + 1] = y[lane];
    quads->flat[4 * lane + 2] = z[lane];
    quads->flat[4 * lane + 3] = scalar[lane];
  }
}

static inline Quad quad(Vec3 vector, double scalar)
{
  return (Quad){(float)vector.x, (float)vector.y, (float)vector.z, (float)scalar};
}

/* The next three take the address of four doubles. */
static inline Quad quad_at(const void *four)
{
  const DoubleQuad d = *(const DoubleQuad *)four;
  return (Quad){(float)d[0], (float)d[1], (float)d[2], (float)d[3]};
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
