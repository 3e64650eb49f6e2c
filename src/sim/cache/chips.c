/* The debris in a cache's frames. Each rank reads an even share of the particles. */
#include <inttypes.h>

#include "debris/debris.h"
#include "sim/cache/cache.h"

#define POINTS "/VTKHDF/PointData"

/* `pumice check` takes the number of particles from so many frames. */
enum { FRAMES_LOOKED_AT = 8 };

enum { RADIUS, AGE, LIFE, AREA, NUMBER_COUNT };
static const char *const number_names[NUMBER_COUNT] = {"radius", "age", "life", "area"};

static PetscErrorCode count_points(HdfFile *file, int64_t *length)
{
  *length = hdf_length(file, POINTS, "area");
  if (*length < 0) hdf_spoil(file, "it has no " POINTS "/area");
  return hdf_check(file);
}

static bool is_sound(const Chip *chip)
{
  return isfinite(vec_square(chip->position) + vec_square(chip->velocity) + chip->radius + chip->born + chip->turn +
                  chip->area) &&
         chip->radius > 0 && chip->area > 0 && chip->death >= chip->born && chip->id < INT64_MAX;
}

static PetscErrorCode check_chips(const Cache *cache, int64_t frame, const Chips *chips)
{
  for (const Chip *chip = chips->items; chip < chips->items + chips->count; chip++) {
    if (is_sound(chip)) continue;
    char *path = cache_frame_path(cache, frame);
    error_raise(ERROR_INPUT,
                "in %s, particle %" PRId64 " has a value that is not finite, or out of range; write the cache again",
                path, chip->id);
    free(path);
    return ERROR_INPUT;
  }
  return 0;
}

/* Copies have no area, and are left out. */
static PetscErrorCode read_share(const Cache *cache, HdfFile *file, int64_t frame, Chips *chips)
{
  double *numbers[NUMBER_COUNT];
  int64_t length;
  PetscFunctionBeginUser;
  PetscCall(count_points(file, &length));
  const HdfBox box = share_of(cache->world, length);
  int64_t *id = cache_read(file, POINTS, "id", box, VALUE_INT64, 1);
  Vec3 *position = cache_read(file, "/VTKHDF", "Points", box, VALUE_FLOAT64, 3);
  Vec3 *velocity = cache_read(file, POINTS, "velocity", box, VALUE_FLOAT64, 3);
  Quat *orientation = cache_read(file, POINTS, "orientation", box, VALUE_FLOAT64, 4);
  for (int n = 0; n < NUMBER_COUNT; n++) numbers[n] = cache_read(file, POINTS, number_names[n], box, VALUE_FLOAT64, 1);
  size_t originals = 0;
  for (int64_t i = 0; i < box.count[0]; i++) originals += numbers[AREA][i] != 0;
  LIST_RESERVE(*chips, originals);
  for (int64_t i = 0; i < box.count[0]; i++) {
    const double born = cache->times[frame] - numbers[AGE][i], life = numbers[LIFE][i];
    if (numbers[AREA][i] == 0) continue;
    LIST_PUSH(*chips,
              (Chip){position[i], velocity[i], id[i], numbers[RADIUS][i], born, life == 0 ? INFINITY : born + life,
                     .turn = debris_turn_of(id[i], orientation[i]), .area = numbers[AREA][i]});
  }
  void *const arrays[] = {id, position, velocity, orientation};
  for (int n = 0; n < LENGTH(arrays); n++) free(arrays[n]);
  for (int n = 0; n < NUMBER_COUNT; n++) free(numbers[n]);
  PetscCall(hdf_check(file));
  PetscFunctionReturn(error_agree(cache->world->comm, check_chips(cache, frame, chips)));
}

static PetscErrorCode read_chips(void *self, int64_t frame, Chips *chips)
{
  HdfFile *file;
  PetscFunctionBeginUser;
  PetscCall(cache_open_frame(self, frame, &file));
  PetscFunctionReturn(cache_close_frame(self, file, read_share(self, file, frame, chips)));
}

static PetscErrorCode read_time(void *self, int64_t frame, double *time)
{
  return cache_read_time(self, frame, time);
}

PetscErrorCode cache_find_reel(Cache *cache, Reel *reel)
{
  PetscFunctionBeginUser;
  PetscCall(cache_count_frames(cache));
  const int64_t count = cache->recording.frame_count, looks = PetscMin(count, FRAMES_LOOKED_AT);
  *reel = (Reel){count, read_time, read_chips, .self = cache};
  for (int64_t n = 1; n <= looks; n++) {
    HdfFile *file;
    int64_t length = 0;
    PetscCall(cache_open_frame(cache, count * n / looks - 1, &file));
    PetscCall(cache_close_frame(cache, file, count_points(file, &length)));
    reel->most_chips = greater(reel->most_chips, (double)length);
  }
  cache->recording.end = cache->times[count - 1];
  PetscFunctionReturn(0);
}
