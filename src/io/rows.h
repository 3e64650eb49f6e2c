/* CSV files that have a header, and then rows of numbers in the order of their first column. */
#pragma once

#include <stdio.h>

#include "core/error.h"
#include "core/world.h"

/* Adds a column for each name, which rows_clear_header frees. False if the header is not whole. */
bool rows_read_header(FILE *file, Columns *columns);
void rows_clear_header(Columns *columns);

void rows_add_header(Text *text, const Columns *columns);
void rows_add(Text *text, const Columns *columns);

/* Removes the rows whose first number is above the limit, and a last one that is not whole. *last is the first number
 * of the last row that stays, or NaN. A file that is absent or has no such row left is absent afterwards. Raises
 * ERROR_RUN, and leaves the file, if it holds anything else. */
PetscErrorCode rows_cut_after(const char *path, double limit, double *last);

/* Rewrites folder/name with more columns at its right, which are nan in the rows so far. Raises ERROR_RUN. */
PetscErrorCode rows_widen(const char *folder, const char *name, const Columns *header, size_t added);
