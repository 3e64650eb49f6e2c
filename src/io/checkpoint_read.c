/* Finding checkpoints, and restoring views from them. */
#include "io/checkpoint.h"
#include "io/folder.h"
#include "io/seal.h"

/* In order, as rank 0 sees them. */
static Numbers list_steps(const World *world, const char *folder)
{
  char *place = text_format("%s/" CHECKPOINT_FOLDER, folder);
  Numbers steps = {0};
  if (world->rank == 0) folder_list_numbers(place, CHECKPOINT_PATTERN, &steps);
  MPI_Bcast(&steps.count, 1, MPIU_SIZE_T, 0, world->comm);
  LIST_RESERVE(steps, steps.count);
  MPI_Bcast(steps.items, (int)steps.count, MPI_INT64_T, 0, world->comm);
  free(place);
  return steps;
}

char *checkpoint_find_newest(const World *world, const char *folder)
{
  const Numbers steps = list_steps(world, folder);
  char *path = steps.count ? checkpoint_path(folder, steps.items[steps.count - 1]) : NULL;
  free(steps.items);
  return path;
}

static PetscErrorCode read_header(Checkpoint *checkpoint)
{
  int32_t version = 0;
  PetscFunctionBeginUser;
  PetscCall(hdf_open(checkpoint->world, checkpoint->path, &checkpoint->file));
  hdf_read_attribute(checkpoint->file, "/", "format_version", VALUE_INT32, &version);
  InputCheck(version <= CHECKPOINT_VERSION, "%s has format %d, and this pumice reads up to %d; use a later release",
             checkpoint->path, version, CHECKPOINT_VERSION);
  hdf_read_attribute(checkpoint->file, "/", "step", VALUE_INT64, &checkpoint->step);
  hdf_read_attribute(checkpoint->file, "/", "time", VALUE_FLOAT64, &checkpoint->time);
  hdf_read_attribute(checkpoint->file, "/", "ranks", VALUE_INT32, &checkpoint->ranks);
  PetscFunctionReturn(hdf_check(checkpoint->file));
}

PetscErrorCode checkpoint_open(World *world, const char *path, bool check_seal, Checkpoint **checkpoint)
{
  bool sound = true;
  PetscFunctionBeginUser;
  *checkpoint = NULL;
  if (check_seal) PetscCall(seal_check(world, path, &sound));
  InputCheck(sound, "%s is damaged, or is not a checkpoint: its checksum does not match", path);
  *checkpoint = NEW(Checkpoint, 1);
  **checkpoint = (Checkpoint){.world = world, .path = text_format("%s", path)};
  PetscFunctionReturn(read_header(*checkpoint));
}

PetscErrorCode checkpoint_open_latest(World *world, const char *folder, Checkpoint **checkpoint)
{
  const Numbers steps = list_steps(world, folder);
  PetscErrorCode code = 0;
  bool sound = false;
  *checkpoint = NULL;
  for (size_t n = steps.count; n-- > 0 && !sound && !code;) {
    char *path = checkpoint_path(folder, steps.items[n]);
    code = seal_check(world, path, &sound);
    if (!code && sound) code = checkpoint_open(world, path, false, checkpoint);
    if (!code && !sound && n) world_warn(world, "the checkpoint %s is damaged, so the one before is used", path);
    free(path);
  }
  free(steps.items);
  InputCheck(code || sound || !steps.count,
             "every checkpoint in %s/" CHECKPOINT_FOLDER " is damaged; bring back a sound copy of one", folder);
  return code;
}

void checkpoint_close(Checkpoint *checkpoint)
{
  if (!checkpoint) return;
  if (checkpoint->file) (void)hdf_finish(checkpoint->file); /* any failure has been raised already */
  free(checkpoint->path);
  free(checkpoint);
}

bool checkpoint_grid(const Checkpoint *checkpoint, const char *group, ViewGrid *grid)
{
  *grid = (ViewGrid){0};
  if (!hdf_has_group(checkpoint->file, group)) return false;
  hdf_read_attribute(checkpoint->file, group, "dimensions", VALUE_INT32, &grid->dimensions);
  hdf_read_attribute(checkpoint->file, group, "cells", VALUE_INT32, grid->cells);
  hdf_read_attribute(checkpoint->file, group, "origin", VALUE_FLOAT64, grid->origin);
  hdf_read_attribute(checkpoint->file, group, "spacing", VALUE_FLOAT64, grid->spacing);
  return true;
}

/* Every rank reads all of a list. */
static void read_whole(HdfFile *file, const char *group, ViewArray array, int64_t length)
{
  array.components = 1;
  hdf_read_array(file, group, &(HdfBox){.axes = 1, .whole = {length}, .count = {length}}, &array);
}

static void read_text(HdfFile *file, const char *group, ViewArray array, int64_t length)
{
  Text *text = array.data;
  free(text->chars);
  *text = (Text){.chars = NEW(char, (size_t)length + 1), .length = (size_t)length, .capacity = (size_t)length + 1};
  array.data = text->chars;
  read_whole(file, group, array, length);
}

/* This rank's points: those that it wrote, or on another number of ranks an even share. */
static HdfBox share_points(const Checkpoint *checkpoint, const char *group, const View *view)
{
  const World *world = checkpoint->world;
  int64_t whole = 0, own = 0;
  for (size_t n = 0; n < view->arrays.count && whole <= 0; n++)
    if (view->arrays.items[n].location == ON_POINTS)
      whole = hdf_length(checkpoint->file, group, view->arrays.items[n].name);
  if (whole > 0 && checkpoint->ranks == world->ranks) {
    const HdfBox ranks = hdf_list_box(checkpoint->file, 1);
    hdf_read_array(checkpoint->file, CHECKPOINT_SHARES, &ranks,
                   &(ViewArray){view->name, .type = VALUE_INT64, .components = 1, .data = &own});
  } else if (whole > 0) {
    own = whole / world->ranks + (world->rank < whole % world->ranks);
  }
  return hdf_list_box(checkpoint->file, (size_t)own);
}

static void read_view(const Checkpoint *checkpoint, const char *group, View *view)
{
  HdfFile *file = checkpoint->file;
  const HdfBox points = share_points(checkpoint, group, view);
  view->point_count = (size_t)points.count[0];
  for (size_t n = 0; n < view->arrays.count; n++) {
    ViewArray *array = &view->arrays.items[n];
    const int64_t length = hdf_length(file, group, array->name);
    if (length < 0) {
      array->data = NULL;
    } else if (array->location == IN_TEXT) {
      read_text(file, group, *array, length);
    } else if (array->location == ON_EVERY_RANK) {
      read_whole(file, group, *array, array->components);
    } else if (array->location == ON_POINTS) {
      array->data = view_scratch(view, view->point_count + 1, view_item_size(array));
      hdf_read_array(file, group, &points, array);
    } else {
      const HdfBox box = hdf_grid_box(&view->grid, array->location);
      hdf_read_array(file, group, &box, array);
    }
  }
}

static PetscErrorCode restore_view(const Checkpoint *checkpoint, StateView state)
{
  char *group = text_format("/%s", state.name);
  View view;
  PetscErrorCode code = view_open_state(&state, &view);
  if (!code) read_view(checkpoint, group, &view);
  if (!code) code = hdf_check(checkpoint->file);
  if (!code && state.restore) code = state.restore(state.solver, &view);
  view_close(&view);
  free(group);
  return code;
}

PetscErrorCode checkpoint_restore(Checkpoint *checkpoint)
{
  PetscFunctionBeginUser;
  while (checkpoint->restored < checkpoint->world->state.count)
    PetscCall(restore_view(checkpoint, checkpoint->world->state.items[checkpoint->restored++]));
  PetscFunctionReturn(0);
}
