/* Words for the compiler's vectoriser. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* For a kernel that is compiled once for each constant, such as the number of dimensions, that its callers pass. */
#define ALWAYS_INLINE static inline __attribute__((always_inline))

#define NEVER_INLINE __attribute__((noinline))

/* Before a loop whose passes do not depend on one another. `omp simd` says the same, but makes GCC keep the body's
 * structs in memory. */
#ifdef __clang__
#define INDEPENDENT _Pragma("clang loop vectorize(assume_safety)")
#else
#define INDEPENDENT _Pragma("GCC ivdep")
#endif

/* Before a short loop of constant length over vectors, so that they stay in registers. */
#define UNROLLED _Pragma("GCC unroll 8")

/* condition ? a : b, by masking bits. With the plain form, GCC moves the operands' loads under the condition, and
 * vectorises them as masked loads, which cost several times as much. */
ALWAYS_INLINE double simd_choose(bool condition, double a, double b)
{
  typedef union {
    double number;
    int64_t bits;
  } Bits;
  const int64_t mask = -(int64_t)condition;
  return ((Bits){.bits = (((Bits){a}).bits & mask) | (((Bits){b}).bits & ~mask)}).number;
}
