/* The poses in a cache's frames. Each rank reads an even share of the rows. */
#include <inttypes.h>

#include "geometry/algebra.h"
#include "sim/cache/cache.h"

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
  return cache_read_time((Cache *)recording, frame, time);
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
  *recording = (Recording){.read_bodies = cache_read_bodies, read_time, read_frame};
  PetscCall(cache_count_frames(cache));
  PetscCall(cache_open_frame(cache, 0, &file));
  PetscErrorCode code = cache_read_rows(cache, file, 0, &rows);
  if (!code) code = count_roles(cache, &rows);
  free(rows.items);
  PetscCall(cache_close_frame(cache, file, code));
  PetscFunctionReturn(read_time(recording, recording->frame_count - 1, &recording->end));
}
