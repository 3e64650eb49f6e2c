/* The two sweeps of a traced advection step, over a box of one field. Private to grid/. */
#pragma once

#include "grid/advect.h"

/* An array that covers a part of the rank's block, and is addressed by the same indices. */
typedef struct {
  Block layout;
  Real *values;
} Patch;

/* carried = A field, in the range. */
void trace_carry(const Advection *advection, const Real *field, Location location, Range range, Patch carried);
/* result = the limited MacCormack value, in the range. `carried` is valid one layer beyond it. */
void trace_correct(const Advection *advection, const Real *field, Location location, Range range, Patch carried,
                   Real *result);
