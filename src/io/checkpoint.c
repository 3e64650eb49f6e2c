/* Writing checkpoints. */
#include "io/checkpoint.h"

#include <inttypes.h>
#include <unistd.h>

#include "io/files.h"
#include "io/folder.h"

char *checkpoint_path(const char *folder, int64_t step)
{
  return text_format("%s/" CHECKPOINT_FOLDER "/step_%09" PRId64 ".hdf", folder, step);
}

static void add_lattice(HdfFile *file, const char *group, const ViewGrid *grid)
{
  hdf_add_attribute(file, group, "dimensions", VALUE_INT32, 0, &grid->dimensions);
  hdf_add_attribute(file, group, "cells", VALUE_INT32, 3, grid->cells);
  hdf_add_attribute(file, group, "origin", VALUE_FLOAT64, 3, grid->origin);
  hdf_add_attribute(file, group, "spacing", VALUE_FLOAT64, 3, grid->spacing);
}

/* Rank 0's values, as a plain list. */
static void add_shared(const World *world, HdfFile *file, const char *group, ViewArray array)
{
  const Text *text = array.location == IN_TEXT ? array.data : NULL;
  const HdfBox box = hdf_list_box(file, world->rank ? 0 : text ? text->length : (size_t)array.components);
  if (text) array.data = text->chars;
  array.components = 1;
  hdf_add_array(file, group, &box, &array, false);
}

static void add_view(const World *world, HdfFile *file, const View *view)
{
  char *group = text_format("/%s", view->name);
  const HdfBox points = hdf_list_box(file, view->point_count), ranks = hdf_list_box(file, 1);
  const ViewArray share = {view->name, .type = VALUE_INT64, .components = 1, .data = &(int64_t){points.count[0]}};
  hdf_add_group(file, group);
  if (view->kind == VIEW_GRID) add_lattice(file, group, &view->grid);
  if (points.whole[0]) hdf_add_array(file, CHECKPOINT_SHARES, &ranks, &share, false);
  for (size_t n = 0; n < view->arrays.count; n++) {
    const ViewArray *array = &view->arrays.items[n];
    if (array->location == ON_EVERY_RANK || array->location == IN_TEXT) {
      add_shared(world, file, group, *array);
    } else {
      const HdfBox box = array->location == ON_POINTS ? points : hdf_grid_box(&view->grid, array->location);
      hdf_add_array(file, group, &box, array, false);
    }
  }
  free(group);
}

static PetscErrorCode write_file(World *world, const char *path, const Step *step)
{
  HdfFile *file;
  PetscFunctionBeginUser;
  PetscCall(hdf_begin(world, path, &file));
  hdf_seal(file);
  hdf_add_attribute(file, "/", "format_version", VALUE_INT32, 0, &(int32_t){CHECKPOINT_VERSION});
  hdf_add_attribute(file, "/", "step", VALUE_INT64, 0, &step->number);
  hdf_add_attribute(file, "/", "time", VALUE_FLOAT64, 0, &step->end);
  hdf_add_attribute(file, "/", "ranks", VALUE_INT32, 0, &world->ranks);
  hdf_add_group(file, CHECKPOINT_SHARES);
  for (size_t n = 0; n < world->state.count; n++) {
    View view;
    const bool filled = !view_open_state(&world->state.items[n], &view);
    filled ? add_view(world, file, &view) : hdf_spoil(file, error_message());
    view_close(&view);
  }
  PetscFunctionReturn(hdf_finish(file));
}

/* The older ones go only when the new one's name is on the disk. */
static void prune(const char *folder, int64_t keep)
{
  char *place = text_format("%s/" CHECKPOINT_FOLDER, folder);
  Numbers steps = {0};
  files_sync(place);
  folder_list_numbers(place, CHECKPOINT_PATTERN, &steps);
  for (int64_t n = 0; n < (int64_t)steps.count - keep; n++) {
    char *path = checkpoint_path(folder, steps.items[n]);
    unlink(path);
    free(path);
  }
  free(steps.items);
  free(place);
}

PetscErrorCode checkpoint_write(World *world, const char *folder, const Step *step, int64_t keep)
{
  char *path = checkpoint_path(folder, step->number);
  PetscErrorCode code = folder_make_subfolder(world, folder, CHECKPOINT_FOLDER);
  if (!code) code = write_file(world, path, step);
  if (!code && world->rank == 0) prune(folder, keep);
  free(path);
  return code;
}
