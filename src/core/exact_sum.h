/* A sum of doubles without rounding, so that neither the order of its terms nor their spread over ranks matters. */
#pragma once

#include <petscsys.h>
#include <stdint.h>

enum { EXACT_SUM_DIGITS = 68 };

/* Start from {0}. */
typedef struct {
  int64_t digits[EXACT_SUM_DIGITS];
  int64_t terms;     /* since the last carry */
  double not_finite; /* the sum of the infinities and NaNs */
} ExactSum;

void exact_sum_add(ExactSum *sum, double term);
void exact_sum_merge(ExactSum *sum, const ExactSum *other);
/* Collective. Leaves the sum of all ranks' sums on each. */
PetscErrorCode exact_sum_combine(MPI_Comm comm, ExactSum *sum);
/* Within a unit in the last place of the exact sum. */
double exact_sum_value(const ExactSum *sum);
