/* A weighted sum, mean, minimum or maximum in the making. Tallies of different ranks combine without rounding. */
#pragma once

#include <petscsys.h>

#include "core/exact_sum.h"

/* In the order of the choices of the key `reduce`. */
typedef enum { REDUCE_INTEGRAL, REDUCE_SUM, REDUCE_MEAN, REDUCE_MIN, REDUCE_MAX } Reduction;

typedef struct {
  Reduction reduction;
  ExactSum sum, weight;
  double least, most;
} Tally;

Tally tally_begin(Reduction reduction);

/* A value of weight 0 is left out, whatever it is. Otherwise a NaN, as value or weight, makes the result NaN. */
void tally_add(Tally *tally, double value, double weight);
/* The same for many values, vectorised: their sum is rounded. Weights may be NULL for ones; `scale` multiplies them. */
void tally_add_row(Tally *tally, size_t count, const double *values, const double *weights, double scale);

/* Collective. Combines each tally with its counterparts on the other ranks, all in one reduction. */
PetscErrorCode tally_combine(MPI_Comm comm, int count, Tally *tallies);
/* The mean, minimum and maximum of nothing are NaN. */
double tally_result(const Tally *tally);
