#include "io/average.h"

#include <math.h>

#include "core/memory.h"

/* A time this close to the start, as a share of the step, is the start. */
#define SAME_INSTANT 1e-9

/* Checkpoints hold the numbers in this order; each quantity's latest value and integral follow. */
enum { FROM, LATEST_TIME /* NaN before the first */, QUANTITIES };

struct Average {
  size_t count;
  double numbers[];
};

Average *average_create(double from, size_t count)
{
  Average *average = memory_new(1, sizeof *average + (QUANTITIES + 2 * count) * sizeof(double));
  average->count = count;
  average->numbers[FROM] = from;
  average->numbers[LATEST_TIME] = NAN;
  return average;
}

bool average_starts_late(const Average *average, double time)
{
  return isnan(average->numbers[LATEST_TIME]) && time > average->numbers[FROM];
}

void average_update(Average *average, double time, double *values)
{
  double *numbers = average->numbers;
  const double dt = isnan(numbers[LATEST_TIME]) ? 0 : time - numbers[LATEST_TIME];
  const bool starts_now = !average_has_begun(average) && fabs(time - numbers[FROM]) <= SAME_INSTANT * dt;
  if (starts_now || average_starts_late(average, time)) numbers[FROM] = time;
  const double span = time - numbers[FROM], covered = fmin(span, dt); /* the start may cut the step */
  for (size_t i = 0; i < average->count; i++) {
    double *latest = &numbers[QUANTITIES + 2 * i], *integral = latest + 1;
    const double value = values[i];
    if (covered > 0) *integral += covered * (value + (*latest - value) * covered / (2 * dt));
    *latest = value;
  }
  numbers[LATEST_TIME] = time;
  average_read(average, values);
}

bool average_has_begun(const Average *average)
{
  return average->numbers[LATEST_TIME] >= average->numbers[FROM];
}

void average_read(const Average *average, double *values)
{
  const double *numbers = average->numbers, span = numbers[LATEST_TIME] - numbers[FROM];
  for (size_t i = 0; i < average->count; i++)
    values[i] = span > 0 ? numbers[QUANTITIES + 2 * i + 1] / span : span == 0 ? numbers[QUANTITIES + 2 * i] : NAN;
}

double *average_state(Average *average, int *count)
{
  *count = QUANTITIES + 2 * (int)average->count;
  return average->numbers;
}
