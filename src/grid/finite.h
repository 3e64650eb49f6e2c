/* Finds values that have blown up, and says where they are. */
#pragma once

#include "grid/grid.h"

/* Beyond this, a sum of squares soon overflows. */
#define LARGEST_VALUE BY_PRECISION(1e140, 1e16)

/* For messages: "(x, y, z), in cell (i, j, k)". */
typedef struct {
  char text[160];
} Place;

Place place_of_point(const Domain *domain, Vec3 point);
/* By global index. */
Place place_of_cell(const Domain *domain, const int cell[3]);
/* Of one of a field's own values. */
Place place_in_field(const Grid *grid, Location location, ptrdiff_t at);

/* The largest size in a range; infinite if it holds a NaN. */
double field_peak(const Block *block, const Real *field, Range range);

/* These raise ERROR_RUN, on this rank alone. A field on faces is named as that component. */
PetscErrorCode refuse_value(const char *name, Location location, double value, Place place);
PetscErrorCode field_check_finite(const Grid *grid, const char *name, const Real *field, Location location);
