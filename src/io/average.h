/* Means over time, by the trapezoid rule, which is second order for any lengths of step. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

typedef struct Average Average;

/* Of `count` quantities, since the time `from`. Release it with free(). */
Average *average_create(double from, size_t count);

/* Takes the values at the next time, and replaces them with their means. Before `from` these are NaN. */
void average_update(Average *average, double time, double *values);
/* Whether the latest time has reached `from`. */
bool average_has_begun(const Average *average);
/* Whether this would be the first time, though it is after `from`. The mean then starts there. */
bool average_starts_late(const Average *average, double time);
/* The means up to the latest time. */
void average_read(const Average *average, double *values);

/* All that it remembers. */
double *average_state(Average *average, int *count);
