/* Single-precision numbers and vectors in the lanes of the machine's widest registers. Every operation is lane by lane
 * and correctly rounded, so a lane's result depends neither on its neighbours nor on how many there are. */
#pragma once

#include <stddef.h>

#include "rigid/quad.h"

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

/* a b + c. The compiler may not fuse these by itself, since it would do so in some copies of a loop and not
 * in others. */
static inline Wide wide_fused(Wide a, Wide b, Wide c)
{
#ifdef FP_FAST_FMAF
  Wide sum;
#pragma omp simd simdlen(LANES)
  for (int lane = 0; lane < LANES; lane++) sum[lane] = fmaf(a[lane], b[lane], c[lane]);
  return sum;
#else
  return a * b + c;
#endif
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
  return (WideVec){wide_fused(s, b.x, a.x), wide_fused(s, b.y, a.y), wide_fused(s, b.z, a.z)};
}

static inline Wide wide_dot(WideVec a, WideVec b)
{
  return wide_fused(a.z, b.z, wide_fused(a.y, b.y, a.x * b.x));
}

static inline WideVec wide_cross(WideVec a, WideVec b)
{
  return (WideVec){wide_fused(-a.z, b.y, a.y * b.z), wide_fused(-a.x, b.z, a.z * b.x),
                   wide_fused(-a.y, b.x, a.x * b.y)};
}

/* sum + a x b */
static inline WideVec wide_add_cross(WideVec sum, WideVec a, WideVec b)
{
  return (WideVec){wide_fused(-a.z, b.y, wide_fused(a.y, b.z, sum.x)),
                   wide_fused(-a.x, b.z, wide_fused(a.z, b.x, sum.y)),
                   wide_fused(-a.y, b.x, wide_fused(a.x, b.y, sum.z))};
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
  return (WideVec){wide_dot((WideVec){m->xx, m->xy, m->xz}, v), wide_dot((WideVec){m->xy, m->yy, m->yz}, v),
                   wide_dot((WideVec){m->xz, m->yz, m->zz}, v)};
}

/* A lower triangular matrix. */
typedef struct {
  WideVec diagonal;
  Wide yx, zx, zy;
} WideLower;

static inline WideVec wide_apply_lower(const WideLower *m, WideVec v)
{
  return (WideVec){m->diagonal.x * v.x, wide_fused(m->yx, v.x, m->diagonal.y * v.y),
                   wide_dot((WideVec){m->zx, m->zy, m->diagonal.z}, v)};
}

static inline WideVec wide_apply_transposed(const WideLower *m, WideVec v)
{
  return (WideVec){wide_dot((WideVec){m->diagonal.x, m->yx, m->zx}, v), wide_fused(m->zy, v.z, m->diagonal.y * v.y),
                   m->diagonal.z * v.z};
}

/* Numbers pass between records and lanes four at a time: a record's four are one load, and eight shuffles then
 * transpose those of all the lanes. The quads lie in the order that lets each shuffle stay within 128 bits. */
typedef union {
  Quad slots[LANES];
  Wide rows[4];
} Quads;

#define QUAD_OF(quads, lane) ((quads).slots[(size_t)(lane) % 4 * (LANES / 4) + (size_t)(lane) / 4])

typedef struct {
  WideVec vector;
  Wide scalar;
} WideQuad;

/* In each group of four lanes, takes those that are named. 0 to 3 are a's, and 4 to 7 are b's. */
static inline Wide wide_pick(Wide a, Wide b, const int picks[4])
{
#if defined(__GNUC__) && !defined(__clang__)
  WideMask from;
#pragma GCC unroll 16
  for (int lane = 0; lane < LANES; lane++)
    from[lane] = lane / 4 * 4 + picks[lane % 4] % 4 + picks[lane % 4] / 4 * LANES;
  return __builtin_shuffle(a, b, from);
#else
  Wide picked;
  for (int lane = 0; lane < LANES; lane++)
    picked[lane] = (picks[lane % 4] < 4 ? a : b)[lane / 4 * 4 + picks[lane % 4] % 4];
  return picked;
#endif
}

static inline WideQuad wide_transpose(Wide a, Wide b, Wide c, Wide d)
{
  static const int low[] = {0, 1, 4, 5}, high[] = {2, 3, 6, 7}, even[] = {0, 2, 4, 6}, odd[] = {1, 3, 5, 7};
  const Wide ab_low = wide_pick(a, b, low), ab_high = wide_pick(a, b, high);
  const Wide cd_low = wide_pick(c, d, low), cd_high = wide_pick(c, d, high);
  return (WideQuad){
      {wide_pick(ab_low, cd_low, even), wide_pick(ab_low, cd_low, odd), wide_pick(ab_high, cd_high, even)},
      wide_pick(ab_high, cd_high, odd)};
}

static inline WideQuad wide_from_quads(const Quads *quads)
{
  return wide_transpose(quads->rows[0], quads->rows[1], quads->rows[2], quads->rows[3]);
}

static inline void wide_to_quads(WideVec vector, Wide scalar, Quads *quads)
{
  const WideQuad rows = wide_transpose(vector.x, vector.y, vector.z, scalar);
  quads->rows[0] = rows.vector.x;
  quads->rows[1] = rows.vector.y;
  quads->rows[2] = rows.vector.z;
  quads->rows[3] = rows.scalar;
}
