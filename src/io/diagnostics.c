#include "io/diagnostics.h"

#include <string.h>

#include "io/files.h"
#include "io/lines.h"
#include "io/probes.h"
#include "io/rows.h"

#define FILE_NAME "diagnostics.csv"

struct Diagnostics {
  World *world;
  Probes *probes;
  char *folder;
  Columns columns;
  /* Rank 0 writes the file. After a restart it may have columns that the deck no longer measures. */
  GrowingFile file;
  Columns header;
};

static PetscErrorCode measure_built_in(Diagnostics *diagnostics, const Step *step)
{
  PetscFunctionBeginUser;
  Columns *columns = &diagnostics->columns;
  columns->count = 0;
  LIST_PUSH(*columns, (Column){"step", (double)step->number});
  LIST_PUSH(*columns, (Column){"time", step->end});
  LIST_PUSH(*columns, (Column){"dt", step->dt});
  for (size_t i = 0; i < diagnostics->world->gauges.count; i++) {
    const Gauge *gauge = &diagnostics->world->gauges.items[i];
    PetscCall(gauge->measure(gauge->solver, step, columns));
  }
  PetscFunctionReturn(0);
}

PetscErrorCode diagnostics_create(World *world, const DeckNode *root, const char *folder, Diagnostics **diagnostics)
{
  PetscFunctionBeginUser;
  Diagnostics *self = *diagnostics = NEW(Diagnostics, 1);
  *self = (Diagnostics){
      .world = world, .folder = text_format("%s", folder), .file = {text_format("%s/" FILE_NAME, folder)}};
  const Step for_names = {.number = -1}; /* no step of the run, so nothing is to be warned of */
  if (deck_count(deck_find(root, "probes"))) PetscCall(measure_built_in(self, &for_names));
  PetscCall(probes_create(world, root, folder, &self->columns, &self->probes));
  PetscFunctionReturn(0);
}

PetscErrorCode diagnostics_destroy(Diagnostics *diagnostics)
{
  PetscFunctionBeginUser;
  if (!diagnostics) PetscFunctionReturn(0);
  files_close(&diagnostics->file);
  probes_destroy(diagnostics->probes);
  free(diagnostics->columns.items);
  rows_clear_header(&diagnostics->header);
  free(diagnostics->file.path);
  free(diagnostics->folder);
  free(diagnostics);
  PetscFunctionReturn(0);
}

/* Gives the header's columns their values, and adds those that it lacks. Returns how many it added. */
static size_t fill_row(const Columns *measured, Columns *header)
{
  const size_t known = header->count;
  for (size_t i = 0; i < known; i++) header->items[i].value = NAN;
  for (size_t i = 0; i < measured->count; i++) {
    const Column column = measured->items[i];
    size_t place = i < known && !strcmp(header->items[i].name, column.name) ? i : 0;
    while (place < header->count && strcmp(header->items[place].name, column.name) != 0) place++;
    if (place == header->count) LIST_PUSH(*header, (Column){text_format("%s", column.name), NAN});
    header->items[place].value = column.value;
  }
  return header->count - known;
}

static PetscErrorCode append_row(Diagnostics *self)
{
  const bool starts = !self->header.count;
  const size_t added = fill_row(&self->columns, &self->header);
  Text rows = {0};
  PetscFunctionBeginUser;
  if (added && !starts) {
    files_close(&self->file);
    PetscCall(rows_widen(self->folder, FILE_NAME, &self->header, added));
  }
  if (starts) rows_add_header(&rows, &self->header);
  rows_add(&rows, &self->header);
  const PetscErrorCode code = files_append(&self->file, rows.chars);
  free(rows.chars);
  PetscFunctionReturn(code);
}

static PetscErrorCode rewind_files(Diagnostics *self, const Step *step)
{
  double last;
  PetscFunctionBeginUser;
  PetscCall(rows_cut_after(self->file.path, (double)step->number, &last));
  if (last != (double)step->number)
    world_warn(self->world, "%s has lost its rows from step %.0f to the checkpoint's, %lld; it goes on after the gap",
               self->file.path, isnan(last) ? 0 : last + 1, (long long)step->number);
  FILE *file = fopen(self->file.path, "r");
  if (file) rows_read_header(file, &self->header);
  if (file) fclose(file);
  PetscFunctionReturn(lines_rewind(self->folder, step->end));
}

PetscErrorCode diagnostics_rewind(Diagnostics *diagnostics, const Step *step)
{
  const World *world = diagnostics->world;
  return error_agree(world->comm, world->rank == 0 ? rewind_files(diagnostics, step) : 0);
}

void diagnostics_sync(const Diagnostics *diagnostics)
{
  if (diagnostics->world->rank != 0) return;
  files_sync(diagnostics->file.path);
  lines_sync(diagnostics->folder);
}

void diagnostics_finish(const Diagnostics *diagnostics, const Step *step)
{
  probes_finish(diagnostics->probes, step);
}

PetscErrorCode diagnostics_record(void *diagnostics, const Step *step)
{
  PetscFunctionBeginUser;
  Diagnostics *self = diagnostics;
  const World *world = self->world;
  PetscCall(measure_built_in(self, step));
  PetscCall(probes_measure(self->probes, step, &self->columns));
  PetscCall(error_agree(world->comm, world->rank == 0 ? append_row(self) : 0));
  PetscFunctionReturn(0);
}

PetscErrorCode diagnostics_write_lines(Diagnostics *diagnostics, const Step *step, bool last)
{
  return probes_write_lines(diagnostics->probes, step, last);
}
