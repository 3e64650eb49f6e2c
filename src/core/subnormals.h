/* Products of rounding errors, and the thin edge of a cloud, fall below the range of normal numbers, where x86 takes a
 * hundred cycles for each operation. Between these two calls, such numbers count as 0. */
#pragma once

#ifdef __SSE__
#include <xmmintrin.h>
#endif

static inline unsigned subnormals_flush(void)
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

static inline void subnormals_restore(unsigned mode)
{
#ifdef __SSE__
  _mm_setcsr(mode);
#else
  (void)mode;
#endif
}
