/* Lists of structs as the named arrays of a checkpoint, so that its format does not depend on a struct's layout. */
#pragma once

#include <stddef.h>

#include "core/error.h"
#include "core/view.h"

/* A member of a struct. A table of them ends with {0}. */
typedef struct {
  const char *name;
  size_t offset;
  ValueType type;
  int components;
  int repeats;   /* for a member of an array of structs within the record: its length, */
  int stride;    /* and the size of each */
  bool optional; /* whether older checkpoints lack it, which leaves it as it is */
  bool single;   /* whether the record has floats, which are saved as doubles */
} RecordField;

/* Adds a copy of each field of `count` records to a view of points. */
void records_save(View *view, const RecordField *fields, const void *records, size_t size, size_t count);
/* Fills those fields of saved->point_count records. Raises ERROR_INPUT, on every rank, if the checkpoint lacks one. */
PetscErrorCode records_load(const View *saved, const RecordField *fields, void *records, size_t size);
/* Copies those fields, and no others. */
void record_copy(const RecordField *fields, const void *from, void *to);
