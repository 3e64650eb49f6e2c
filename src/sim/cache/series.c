/* A cache's frames of one view: which there are, their times, and opening them. */
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#include "io/files.h"
#include "io/folder.h"
#include "io/summary.h"
#include "sim/cache/cache.h"

/* A run names its frames after their view. `pumice post` has its own name for the bodies. */
static const struct {
  const char *subfolder, *stem;
} places[] = {{"frames", NULL}, {"frames", POST_STEM}, {POST_CACHE_FOLDER, POST_STEM}};

static const char *stem_of(const Cache *cache)
{
  return places[cache->place].stem ? places[cache->place].stem : cache->view;
}

char *cache_frame_path(const Cache *cache, int64_t frame)
{
  return text_format("%s/%s/%s_%05" PRId64 ".hdf", cache->folder, places[cache->place].subfolder, stem_of(cache),
                     frame);
}

/* Sets the place. */
static void list_frames(Cache *cache, Numbers *numbers)
{
  for (int place = strcmp(cache->view, "bodies") != 0 ? 0 : LENGTH(places) - 1; place >= 0 && !numbers->count;
       place--) {
    cache->place = place;
    char *frames = text_format("%s/%s", cache->folder, places[place].subfolder);
    char *pattern = text_format("%s_#.hdf", stem_of(cache));
    folder_list_numbers(frames, pattern, numbers);
    free(pattern);
    free(frames);
  }
}

static struct stat look_at_first_frame(const Cache *cache)
{
  char *path = cache_frame_path(cache, 0);
  struct stat status;
  if (stat(path, &status)) status = (struct stat){0};
  free(path);
  return status;
}

/* For rank 0. A run with --force starts from the first frame, and one with --restart leaves that alone. */
static PetscErrorCode check_still_there(const Cache *cache, const char *path)
{
  const struct stat now = look_at_first_frame(cache), then = cache->opened;
  InputCheck(now.st_ino == then.st_ino && now.st_mtim.tv_sec == then.st_mtim.tv_sec &&
                 now.st_mtim.tv_nsec == then.st_mtim.tv_nsec,
             "%s has been removed or written anew since this run began; run it again", cache->folder);
  InputCheck(!access(path, F_OK), "%s is missing; put it back, or write the cache again", path);
  return 0;
}

PetscErrorCode cache_close_frame(const Cache *cache, HdfFile *file, PetscErrorCode code)
{
  char *cause = text_format("%s", code ? error_message() : "");
  const PetscErrorCode failure = file ? hdf_finish(file) : 0;
  if (code || failure) code = deck_refuse(cache->node, "%s", failure ? error_message() : cause);
  free(cause);
  return code;
}

static PetscErrorCode read_header(Cache *cache, HdfFile *file, int64_t frame, const char *path)
{
  int32_t version = 0;
  double time = -1;
  PetscFunctionBeginUser;
  hdf_read_attribute(file, "/", "format_version", VALUE_INT32, &version);
  hdf_read_attribute(file, "/", "time", VALUE_FLOAT64, &time);
  PetscCall(hdf_check(file));
  InputCheck(version <= FORMAT_VERSION, "%s has format %d, and this pumice reads format %d; use a later one", path,
             version, FORMAT_VERSION);
  InputCheck(frame || time == 0, "%s is at t = %g s, and a cache must start at 0; write frames from the start", path,
             time);
  const double later = frame + 1 < cache->recording.frame_count ? cache->times[frame + 1] : -1;
  InputCheck(isfinite(time) && (!frame || time > greater(cache->times[frame - 1], 0)) && (later < 0 || time < later),
             "%s is at t = %g s, which is out of order; write the cache again", path, time);
  cache->times[frame] = time;
  PetscFunctionReturn(0);
}

PetscErrorCode cache_open_frame(Cache *cache, int64_t frame, HdfFile **file)
{
  World *world = cache->world;
  char *path = cache_frame_path(cache, frame);
  *file = NULL;
  PetscErrorCode code = error_agree(world->comm, world->rank == 0 ? check_still_there(cache, path) : 0);
  if (!code) code = hdf_open(world, path, file);
  if (!code) code = read_header(cache, *file, frame, path);
  free(path);
  return code ? cache_close_frame(cache, *file, code) : 0;
}

void *cache_read(HdfFile *file, const char *group, const char *name, HdfBox box, ValueType type, int components)
{
  const ViewArray array = {name, NULL,       ON_POINTS,
                           type, components, memory_new((size_t)box.count[0], value_size(type) * (size_t)components)};
  hdf_read_array(file, group, &box, &array);
  return array.data;
}

PetscErrorCode cache_read_time(Cache *cache, int64_t frame, double *time)
{
  HdfFile *file;
  PetscFunctionBeginUser;
  if (cache->times[frame] < 0) {
    PetscCall(cache_open_frame(cache, frame, &file));
    PetscCall(cache_close_frame(cache, file, 0));
  }
  *time = cache->times[frame];
  PetscFunctionReturn(0);
}

/* Frames take their names when they are whole, so those that a running cache has now can all be read. */
PetscErrorCode cache_count_frames(Cache *cache)
{
  struct {
    int64_t in_a_row, in_all, is_finished, place;
  } found = {0};
  PetscFunctionBeginUser;
  if (cache->world->rank == 0) {
    Numbers numbers = {0};
    found.is_finished = summary_has_status(cache->folder, "finished");
    list_frames(cache, &numbers);
    found.place = cache->place;
    cache->opened = look_at_first_frame(cache);
    found.in_all = (int64_t)numbers.count;
    while (found.in_a_row < found.in_all && numbers.items[found.in_a_row] == found.in_a_row) found.in_a_row++;
    free(numbers.items);
  }
  PetscCallMPI(MPI_Bcast(&found, sizeof found, MPI_BYTE, 0, cache->world->comm));
  cache->place = (int)found.place;
  DeckCheck(found.in_all, cache->node,
            "%s has no frames of its %s; run it with, for example, output: {every: 0.01, geometry: once}",
            cache->folder, cache->view);
  DeckCheck(found.in_a_row, cache->node, "%s/%s/%s_00000.hdf is missing; put it back, or write the cache again",
            cache->folder, places[cache->place].subfolder, stem_of(cache));
  cache->recording.frame_count = found.in_a_row;
  cache->has_gap = found.in_a_row < found.in_all;
  cache->is_finished = found.is_finished;
  cache->times = NEW(double, found.in_a_row);
  for (int64_t n = 0; n < found.in_a_row; n++) cache->times[n] = -1;
  PetscFunctionReturn(0);
}
