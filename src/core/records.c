#include "core/records.h"

#include <string.h>

static size_t run_bytes(const RecordField *field)
{
  return value_size(field->type) * (size_t)field->components;
}

static size_t run_count(const RecordField *field)
{
  return field->repeats ? (size_t)field->repeats : 1;
}

static void save_run(const RecordField *field, const void *member, void *values)
{
  if (!field->single) memcpy(values, member, run_bytes(field));
  for (int i = 0; i < field->components && field->single; i++) ((double *)values)[i] = ((const float *)member)[i];
}

static void load_run(const RecordField *field, const void *values, void *member)
{
  if (!field->single) memcpy(member, values, run_bytes(field));
  for (int i = 0; i < field->components && field->single; i++)
    ((float *)member)[i] = (float)((const double *)values)[i];
}

void records_save(View *view, const RecordField *fields, const void *records, size_t size, size_t count)
{
  view->point_count = count;
  for (const RecordField *field = fields; field->name; field++) {
    const size_t bytes = run_bytes(field), runs = run_count(field);
    char *values = view_scratch(view, count * runs, bytes);
    view_add(view, (ViewArray){field->name, NULL, ON_POINTS, field->type, field->components * (int)runs, values});
    for (size_t i = 0; i < count; i++)
      for (size_t run = 0; run < runs; run++, values += bytes)
        save_run(field, (const char *)records + i * size + field->offset + run * (size_t)field->stride, values);
  }
}

PetscErrorCode records_load(const View *saved, const RecordField *fields, void *records, size_t size)
{
  for (const RecordField *field = fields; field->name; field++) {
    const size_t bytes = run_bytes(field), runs = run_count(field);
    const char *values = view_find(saved, field->name)->data;
    if (!values && field->optional) continue;
    InputCheck(values,
               "the checkpoint has no `%s` in `%s`, so another version of pumice wrote it; restart with that one",
               field->name, saved->name);
    for (size_t i = 0; i < saved->point_count; i++)
      for (size_t run = 0; run < runs; run++, values += bytes)
        load_run(field, values, (char *)records + i * size + field->offset + run * (size_t)field->stride);
  }
  return 0;
}

void record_copy(const RecordField *fields, const void *from, void *to)
{
  for (const RecordField *field = fields; field->name; field++)
    for (size_t run = 0, offset = field->offset; run < run_count(field); run++, offset += (size_t)field->stride)
      memcpy((char *)to + offset, (const char *)from + offset, run_bytes(field) / (field->single ? 2 : 1));
}
