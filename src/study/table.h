/* A table of text, for a CSV file or the terminal. Columns appear as they are first used, so rows may differ
 * in them. */
#pragma once

#include <stdbool.h>

#include "core/memory.h"

/* Owns its strings. */
typedef LIST(char *) Strings;

/* The string's place, or -1. */
int strings_find(const Strings *strings, const char *string);
void strings_clear(Strings *strings);

typedef struct {
  Strings names;
  LIST(Strings) rows; /* a cell that was never set is NULL, or beyond its row's end */
} Table;

/* Makes the column and the row if need be. Takes the text. */
void table_put(Table *table, int row, const char *column, char *text);
/* With every digit. NaN makes an empty cell. */
void table_put_number(Table *table, int row, const char *column, double number);
/* Likewise, rounded by a printf format. */
void table_put_rounded(Table *table, int row, const char *column, const char *format, double number);
bool table_has(const Table *table, int row, const char *column);

/* RFC 4180. The caller frees it. */
char *table_as_csv(const Table *table);
/* Prints the columns that are not empty, the first `left_count` of them flush left and the rest flush right. */
void table_print(const Table *table, int left_count);
void table_clear(Table *table);
