/* Values in the lanes of the machine's widest registers, for kernels that the compiler does not vectorise well by
 * itself. C's operators act lane by lane, and spread a scalar of the lanes' type. A kernel is written once, for any
 * width; only the few operations that C cannot spell depend on the instruction set. */
#pragma once

#include "core/real.h"
#include "core/simd.h"

#if defined(__AVX512DQ__)
#include <immintrin.h>
#define VECTOR_BYTES 64
#define X86(operation) _mm512_##operation
#elif defined(__AVX__)
#include <immintrin.h>
#define VECTOR_BYTES 32
#define X86(operation) _mm256_##operation
#elif defined(__SSE2__)
#include <emmintrin.h>
#define VECTOR_BYTES 16
#define X86(operation) _mm_##operation
#else
#define VECTOR_BYTES 16
#endif

#ifdef PUMICE_SINGLE
#define X86_REAL(operation) X86(operation##_ps)
#else
#define X86_REAL(operation) X86(operation##_pd)
#endif

enum { REAL_LANES = VECTOR_BYTES / sizeof(Real), FLOAT_LANES = VECTOR_BYTES / sizeof(float) };

typedef Real Reals __attribute__((vector_size(VECTOR_BYTES)));
typedef __typeof__((Reals){0} < (Reals){0}) RealMask;
typedef float Floats __attribute__((vector_size(VECTOR_BYTES)));
typedef __typeof__((Floats){0} < (Floats){0}) FloatMask;

/* Loads and stores need no alignment. An array from memory_new_field has room for one that starts at its last value. */
typedef Reals LooseReals __attribute__((aligned(sizeof(Real))));
typedef Floats LooseFloats __attribute__((aligned(sizeof(float))));

ALWAYS_INLINE Reals reals_load(const Real *from)
{
  return *(const LooseReals *)from;
}

ALWAYS_INLINE void reals_store(Real *to, Reals values)
{
  *(LooseReals *)to = values;
}

ALWAYS_INLINE Floats floats_load(const float *from)
{
  return *(const LooseFloats *)from;
}

ALWAYS_INLINE void floats_store(float *to, Floats values)
{
  *(LooseFloats *)to = values;
}

ALWAYS_INLINE Reals reals_load_floats(const float *from)
{
#if defined(PUMICE_SINGLE)
  return floats_load(from);
#elif VECTOR_BYTES == 64
  return _mm512_cvtps_pd(_mm256_loadu_ps(from));
#elif VECTOR_BYTES == 32
  return _mm256_cvtps_pd(_mm_loadu_ps(from));
#else
  return (Reals){from[0], from[1]};
#endif
}

ALWAYS_INLINE Reals reals(Real value)
{
  return value - (Reals){0};
}

ALWAYS_INLINE Reals reals_select(RealMask condition, Reals if_true, Reals if_false)
{
  return (Reals)((condition & (RealMask)if_true) | (~condition & (RealMask)if_false));
}

ALWAYS_INLINE Floats floats_select(FloatMask condition, Floats if_true, Floats if_false)
{
  return (Floats)((condition & (FloatMask)if_true) | (~condition & (FloatMask)if_false));
}

/* The first `count` lanes, which may be more than there are. */
ALWAYS_INLINE RealMask reals_first(int count)
{
  static const Real numbers[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
  return reals_load(numbers) < (Real)count;
}

ALWAYS_INLINE FloatMask floats_first(int count)
{
  static const float numbers[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
  return floats_load(numbers) < (float)count;
}

/* Zeroes all but the first `count` lanes. */
ALWAYS_INLINE Reals reals_keep_first(Reals values, int count)
{
  return count >= REAL_LANES ? values : (Reals)((RealMask)values & reals_first(count));
}

/* For the end of a row: what lies beyond the first `count` values keeps its bits. */
ALWAYS_INLINE void reals_store_first(Real *to, Reals values, int count)
{
  reals_store(to, count >= REAL_LANES ? values : reals_select(reals_first(count), values, reals_load(to)));
}

ALWAYS_INLINE Reals reals_size(Reals a)
{
  return (Reals)((RealMask)a & ~(RealMask)reals(-(Real)0));
}

/* As lesser and greater, these give b if either is NaN. */
ALWAYS_INLINE Reals reals_lesser(Reals a, Reals b)
{
#ifdef X86
  return X86_REAL(min)(a, b);
#else
  return reals_select(a < b, a, b);
#endif
}

ALWAYS_INLINE Reals reals_greater(Reals a, Reals b)
{
#ifdef X86
  return X86_REAL(max)(a, b);
#else
  return reals_select(a > b, a, b);
#endif
}

/* Bit n is the sign bit of lane n. */
ALWAYS_INLINE unsigned reals_signs(Reals a)
{
#if VECTOR_BYTES == 64
  return BY_PRECISION(_mm512_movepi64_mask((__m512i)a), _mm512_movepi32_mask((__m512i)a));
#elif defined(X86)
  return (unsigned)X86_REAL(movemask)(a);
#else
  unsigned signs = 0;
  for (int lane = 0; lane < REAL_LANES; lane++) signs |= (unsigned)(((RealMask)a)[lane] < 0) << lane;
  return signs;
#endif
}

ALWAYS_INLINE double reals_sum(Reals a)
{
  double sum = 0;
  for (int lane = 0; lane < REAL_LANES; lane++) sum += a[lane];
  return sum;
}

ALWAYS_INLINE double floats_sum(Floats a)
{
  double sum = 0;
  for (int lane = 0; lane < FLOAT_LANES; lane++) sum += a[lane];
  return sum;
}

ALWAYS_INLINE Real reals_least(Reals a)
{
  Real least = a[0];
  for (int lane = 1; lane < REAL_LANES; lane++) least = a[lane] < least ? a[lane] : least;
  return least;
}

ALWAYS_INLINE Real reals_most(Reals a)
{
  Real most = a[0];
  for (int lane = 1; lane < REAL_LANES; lane++) most = a[lane] > most ? a[lane] : most;
  return most;
}
