/* The frames of a cache, and the poses in them. Each rank reads an even share of the rows. */
#include <inttypes.h>
#include <unistd.h>

#include "geometry/algebra.h"
#include "io/files.h"
#include "io/folder.h"
#include "io/summary.h"
#include "sim/cache/cache.h"

char *cache_frame_path(const Cache *cache, int64_t frame)
{
  return text_format("%s/frames/bodies_%05" PRId64 ".hdf", cache->folder, frame);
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

/* What is wrong with the row, or NULL. Mends a rotation that was written with few digits. */
static const char *judge_row(const Cache *cache, Row *row)
{
  Flight *flight = &row->flight;
  const Quat q = flight->rotation;
  const double square = q.w * q.w + vec_square(vec(q.x, q.y, q.z));
  if (row->role < 0 || (size_t)row->role >= cache->roles.count) return "a group that the deck.yaml beside it lacks";
  const Role *role = role_of(cache, row);
  if (row->id < 0 || (role->count && (row->id < role->first_id || row->id - role->first_id >= role->count)))
    return "an id that its group does not have in the first frame";
  if (!isfinite(vec_square(flight->centre) + vec_square(flight->velocity) + vec_square(flight->spin)))
    return "a motion that is not finite";
  if (!(fabs(square - 1) < 1e-2)) return "an orientation that is not of unit length";
  if (fabs(square - 1) > 1e-10) flight->rotation = quat_normalise(q);
  return NULL;
}

static PetscErrorCode check_rows(const Cache *cache, int64_t frame, Rows *rows)
{
  for (Row *row = rows->items; row < rows->items + rows->count; row++) {
    const char *fault = judge_row(cache, row);
    if (!fault) continue;
    char *path = cache_frame_path(cache, frame);
    error_raise(ERROR_INPUT, "in %s, body %" PRId64 " has %s; write the cache again", path, row->id, fault);
    free(path);
    return ERROR_INPUT;
  }
  return 0;
}

PetscErrorCode cache_read_rows(const Cache *cache, HdfFile *file, int64_t frame, Rows *rows)
{
  static const char table[] = "/Transforms";
  const int64_t length = hdf_length(file, table, "id");
  PetscFunctionBeginUser;
  if (length < 0) hdf_spoil(file, "it has no /Transforms/id");
  PetscCall(hdf_check(file));
  const HdfBox box = share_of(cache->world, length);
  int64_t *id = cache_read(file, table, "id", box, VALUE_INT64, 1);
  int32_t *group = cache_read(file, table, "group", box, VALUE_INT32, 1);
  Vec3 *position = cache_read(file, table, "position", box, VALUE_FLOAT64, 3);
  Quat *orientation = cache_read(file, table, "orientation", box, VALUE_FLOAT64, 4);
  Vec3 *velocity = cache_read(file, table, "velocity", box, VALUE_FLOAT64, 3);
  Vec3 *spin = cache_read(file, table, "spin", box, VALUE_FLOAT64, 3);
  for (int64_t i = 0; i < box.count[0]; i++)
    LIST_PUSH(*rows, (Row){id[i], group[i], {position[i], orientation[i], velocity[i], spin[i]}});
  void *const arrays[] = {id, group, position, orientation, velocity, spin};
  for (int n = 0; n < LENGTH(arrays); n++) free(arrays[n]);
  PetscCall(hdf_check(file));
  PetscFunctionReturn(error_agree(cache->world->comm, check_rows(cache, frame, rows)));
}

static PetscErrorCode read_time(Recording *recording, int64_t frame, double *time)
{
  Cache *cache = (Cache *)recording;
  HdfFile *file;
  PetscFunctionBeginUser;
  if (cache->times[frame] < 0) {
    PetscCall(cache_open_frame(cache, frame, &file));
    PetscCall(cache_close_frame(cache, file, 0));
  }
  *time = cache->times[frame];
  PetscFunctionReturn(0);
}

static PetscErrorCode read_frame(Recording *recording, int64_t frame, double *time, Sightings *sightings)
{
  Cache *cache = (Cache *)recording;
  Rows rows = {0};
  HdfFile *file;
  PetscFunctionBeginUser;
  PetscCall(cache_open_frame(cache, frame, &file));
  const PetscErrorCode code = cache_close_frame(cache, file, cache_read_rows(cache, file, frame, &rows));
  for (const Row *row = rows.items; row < rows.items + rows.count && !code; row++)
    if (role_of(cache, row)->group >= 0) LIST_PUSH(*sightings, sighting_of(cache, row));
  free(rows.items);
  *time = cache->times[frame];
  PetscFunctionReturn(code);
}

/* Frames take their names when they are whole, so those that a running cache has now can all be read. */
static PetscErrorCode count_frames(Cache *cache)
{
  struct {
    int64_t in_a_row, in_all, is_finished;
  } found = {0};
  PetscFunctionBeginUser;
  if (cache->world->rank == 0) {
    char *frames = text_format("%s/frames", cache->folder);
    Numbers numbers = {0};
    found.is_finished = summary_has_status(cache->folder, "finished");
    cache->opened = look_at_first_frame(cache);
    folder_list_numbers(frames, "bodies_#.hdf", &numbers);
    found.in_all = (int64_t)numbers.count;
    while (found.in_a_row < found.in_all && numbers.items[found.in_a_row] == found.in_a_row) found.in_a_row++;
    free(numbers.items);
    free(frames);
  }
  PetscCallMPI(MPI_Bcast(&found, sizeof found, MPI_BYTE, 0, cache->world->comm));
  DeckCheck(found.in_all, cache->node,
            "%s has no frames of its bodies; run it with, for example, output: {every: 0.01, geometry: once}",
            cache->folder);
  DeckCheck(found.in_a_row, cache->node, "%s/frames/bodies_00000.hdf is missing; put it back, or write the cache again",
            cache->folder);
  cache->recording = (Recording){found.in_a_row, 0, cache_read_bodies, read_time, read_frame};
  cache->has_gap = found.in_a_row < found.in_all;
  cache->is_finished = found.is_finished;
  cache->times = NEW(double, found.in_a_row);
  for (int64_t n = 0; n < found.in_a_row; n++) cache->times[n] = -1;
  PetscFunctionReturn(0);
}

static PetscErrorCode count_roles(Cache *cache, const Rows *rows)
{
  const int roles = (int)cache->roles.count;
  int64_t *counts = NEW(int64_t, 3 * (size_t)roles), *least = counts + roles, *negated_most = least + roles;
  bool is_sound = true;
  PetscFunctionBeginUser;
  for (int n = 0; n < 2 * roles; n++) least[n] = INT64_MAX;
  for (const Row *row = rows->items; row < rows->items + rows->count; row++) {
    counts[row->role]++;
    least[row->role] = PetscMin(least[row->role], row->id);
    negated_most[row->role] = PetscMin(negated_most[row->role], -row->id);
  }
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, counts, roles, MPI_INT64_T, MPI_SUM, cache->world->comm));
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, least, 2 * roles, MPI_INT64_T, MPI_MIN, cache->world->comm));
  for (int n = 0; n < roles; n++) {
    cache->roles.items[n].first_id = least[n];
    cache->roles.items[n].count = counts[n];
    is_sound = is_sound && (!counts[n] || -negated_most[n] - least[n] == counts[n] - 1);
  }
  free(counts);
  InputCheck(is_sound, "in %s, the ids of a group have gaps; number its bodies one after another", cache->folder);
  PetscFunctionReturn(0);
}

PetscErrorCode cache_survey(Cache *cache)
{
  Recording *recording = &cache->recording;
  Rows rows = {0};
  HdfFile *file;
  PetscFunctionBeginUser;
  PetscCall(count_frames(cache));
  PetscCall(cache_open_frame(cache, 0, &file));
  PetscErrorCode code = cache_read_rows(cache, file, 0, &rows);
  if (!code) code = count_roles(cache, &rows);
  free(rows.items);
  PetscCall(cache_close_frame(cache, file, code));
  PetscFunctionReturn(read_time(recording, recording->frame_count - 1, &recording->end));
}
