/* The five- or seven-point Laplacian. */
#pragma once

#include "grid/grid.h"

/* Adds scale * div(open grad field) to `sum` over the range. `open` holds the faces of a field on cells, or is NULL for
 * all ones. The field needs one ghost layer. */
void laplacian_add(const Grid *grid, Range range, float *const *open, const Real *field, double scale, Real *sum);

/* The same for `count` values from the index `first` on: result[i] = base[i] + that term. The two may be the
 * same row. */
void laplacian_add_row(const Grid *grid, ptrdiff_t first, int count, float *const *open, const Real *field,
                       double scale, const Real *base, Real *result);

/* The sum of 2 / h^2 over the axes: minus the plain Laplacian's diagonal. */
double laplacian_diagonal(const Grid *grid);
