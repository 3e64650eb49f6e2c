/* Prints the bytes a second that one core moves to and from memory: the best of several passes of McCalpin's STREAM
 * triad, a = b + s c, on the pages that fields get. A store first reads its line, so an element moves four words. */
#include <math.h>
#include <stdio.h>
#include <time.h>

#include "core/memory.h"

enum { COUNT = 1 << 25, PASSES = 8 }; /* 256 MB an array, beyond any one core's share of cache */

static double now(void)
{
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

int main(void)
{
  double *fields[3], best = INFINITY;
  for (int n = 0; n < 3; n++) {
    fields[n] = memory_new_field(COUNT, sizeof(double));
    for (size_t i = 0; i < COUNT; i++) fields[n][i] = 1;
  }
  for (int pass = 0; pass < PASSES; pass++) {
    double *restrict a = fields[pass % 3];
    const double *restrict b = fields[(pass + 1) % 3], *restrict c = fields[(pass + 2) % 3], began = now();
    for (size_t i = 0; i < COUNT; i++) a[i] = 2 * b[i] - c[i];
    best = fmin(best, now() - began);
  }
  printf("%.4g\n", 4.0 * sizeof(double) * COUNT / best);
  const int wrong = fields[0][COUNT - 1] != 1; /* which also keeps the passes from being optimised away */
  for (int n = 0; n < 3; n++) free(fields[n]);
  return wrong;
}
