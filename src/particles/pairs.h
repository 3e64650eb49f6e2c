/* Gathers two neighbouring values for each lane. Plain loads of pairs take a fraction of the time of a processor's own
 * gather instructions, but C cannot spell them. */
#pragma once

#include "core/lanes.h"

/* Into a field. It is as wide as a Real, so that its lanes match a RealMask's. */
typedef __typeof__(BY_PRECISION((int64_t)0, (int32_t)0)) FieldIndex;
typedef FieldIndex IndexLanes __attribute__((vector_size(VECTOR_BYTES)));

#ifdef X86
/* The n-th 16 bytes of the pairs, if they lay in a row. */
ALWAYS_INLINE __m128d pairs_piece(const Real *from, const FieldIndex *at, int n)
{
#ifdef PUMICE_SINGLE
  return (__m128d)_mm_unpacklo_epi64(_mm_loadl_epi64((const void *)(from + at[2 * n])),
                                     _mm_loadl_epi64((const void *)(from + at[2 * n + 1])));
#else
  return _mm_loadu_pd(from + at[n]);
#endif
}

/* Every other piece, from the n-th on. */
ALWAYS_INLINE Reals pairs_pieces(const Real *from, const FieldIndex *at, int n)
{
#if VECTOR_BYTES == 16
  return (Reals)pairs_piece(from, at, n);
#else
  const __m256d two = _mm256_set_m128d(pairs_piece(from, at, n + 2), pairs_piece(from, at, n));
#if VECTOR_BYTES == 32
  return (Reals)two;
#else
  const __m256d more = _mm256_set_m128d(pairs_piece(from, at, n + 6), pairs_piece(from, at, n + 4));
  return (Reals)_mm512_insertf64x4(_mm512_castpd256_pd512(two), more, 1);
#endif
#endif
}
#endif

/* pair[m][lane] = from[at[lane] + m] */
ALWAYS_INLINE void pairs_gather(const Real *from, const FieldIndex *at, Reals pair[2])
{
#ifdef X86
  const Reals even = pairs_pieces(from, at, 0), odd = pairs_pieces(from, at, 1);
  pair[0] = BY_PRECISION(X86(unpacklo_pd)(even, odd), X86(shuffle_ps)(even, odd, 0x88));
  pair[1] = BY_PRECISION(X86(unpackhi_pd)(even, odd), X86(shuffle_ps)(even, odd, 0xdd));
#else
  for (int m = 0; m < 2; m++)
    for (int lane = 0; lane < REAL_LANES; lane++) pair[m][lane] = from[at[lane] + m];
#endif
}
