/* The precision of grid fields and of what particles carry: double, or float after `configure --enable-single`.
 * Bodies, time, sums and the solvers' iterates are in double precision either way. */
#pragma once

#include <float.h>

#ifdef PUMICE_SINGLE
typedef float Real;
#define MPI_TYPE_REAL MPI_FLOAT
#define VALUE_REAL VALUE_FLOAT32
#define BY_PRECISION(in_double, in_single) (in_single)
#else
typedef double Real;
#define MPI_TYPE_REAL MPI_DOUBLE
#define VALUE_REAL VALUE_FLOAT64
#define BY_PRECISION(in_double, in_single) (in_double)
#endif

#define REAL_EPSILON BY_PRECISION(DBL_EPSILON, FLT_EPSILON)
/* Keeps a divisor from 0. */
#define REAL_TINY BY_PRECISION(DBL_MIN, FLT_MIN)
