#include "post/shelf.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#include "io/index.h"

/* For rank 0. */
static PetscErrorCode empty(Shelf *shelf, const char *pattern, const char *index, bool force)
{
  Numbers earlier = {0};
  InputCheck(!lock_take(shelf->world, shelf->folder, &shelf->lock),
             "cannot lock %s; wait for the %s that is at work there, or make the folder writable", shelf->folder,
             shelf->command);
  folder_list_numbers(shelf->folder, pattern, &earlier);
  free(earlier.items);
  InputCheck(force || !(earlier.count || folder_holds(shelf->folder, index)),
             "%s already holds %s; give --force to replace them all, or rename the folder", shelf->folder,
             shelf->subfolder);
  char *path = text_format("%s/%s", shelf->folder, index);
  const int failure = unlink(path) ? errno : 0;
  free(path);
  RunCheck(!failure || failure == ENOENT, "cannot remove %s/%s: %s", shelf->folder, index, strerror(failure));
  return folder_remove_from(shelf->run, shelf->subfolder, pattern, 0);
}

PetscErrorCode shelf_claim(Shelf *shelf, bool force)
{
  const World *world = shelf->world;
  char *pattern = text_format("%s_#.hdf", shelf->kind), *index = index_name(shelf->kind, VIEW_POINTS);
  shelf->subfolder = text_format("%ss", shelf->kind);
  shelf->folder = text_format("%s/%s", shelf->run, shelf->subfolder);
  PetscErrorCode code = folder_make_subfolder(world, shelf->run, shelf->subfolder);
  if (!code) code = error_agree(world->comm, world->rank == 0 ? empty(shelf, pattern, index, force) : 0);
  free(pattern);
  free(index);
  return code;
}

void shelf_clear(Shelf *shelf)
{
  lock_release(&shelf->lock);
  free(shelf->subfolder);
  free(shelf->folder);
  free(shelf->index.chars);
}

char *shelf_path(const Shelf *shelf, int64_t number)
{
  return text_format("%s/%s_%05" PRId64 ".hdf", shelf->folder, shelf->kind, number);
}

PetscErrorCode shelf_list(Shelf *shelf, int64_t number, double time)
{
  char *path = shelf_path(shelf, number), *name = index_name(shelf->kind, VIEW_POINTS);
  index_add_frame(&shelf->index, &(View){.kind = VIEW_POINTS}, true, strrchr(path, '/') + 1, time);
  char *text = index_text(VIEW_POINTS, &shelf->index);
  const PetscErrorCode code = folder_write_text(shelf->world, shelf->folder, name, text);
  free(path);
  free(name);
  free(text);
  return code;
}
