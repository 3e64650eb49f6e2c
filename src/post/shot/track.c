#include "post/shot/track.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

static const char *scratch_folder(void)
{
  const char *folder = getenv("TMPDIR");
  return folder && *folder ? folder : "/tmp";
}

PetscErrorCode track_open(const World *world, size_t count, const double *times, int64_t frames, Track *track)
{
  char *path = text_format("%s/pumice-track-XXXXXX", scratch_folder());
  *track = (Track){world, count, frames, NEW(double, frames), .descriptor = mkstemp(path)};
  track->failure = track->descriptor < 0 ? errno : 0;
  if (!track->failure) unlink(path);
  free(path);
  memcpy(track->times, times, (size_t)frames * sizeof *times);
  return track_check(track);
}

void track_close(Track *track)
{
  if (track->world && track->descriptor >= 0) close(track->descriptor);
  free(track->times);
  *track = (Track){0};
}

PetscErrorCode track_check(const Track *track)
{
  const char *format = "cannot keep the pieces' motion in %s: %s; set TMPDIR to a folder with room";
  return error_agree(track->world->comm,
                     track->failure ? error_raise(ERROR_RUN, format, scratch_folder(), strerror(track->failure)) : 0);
}

static void transfer(Track *track, int64_t frame, size_t first, size_t count, char *bytes, bool writes)
{
  off_t place = (off_t)(((size_t)frame * track->count + first) * sizeof(Flight));
  for (size_t left = count * sizeof(Flight); left && !track->failure;) {
    const ssize_t done =
        writes ? pwrite(track->descriptor, bytes, left, place) : pread(track->descriptor, bytes, left, place);
    if (done < 0 && errno == EINTR) continue;
    if (done <= 0) track->failure = done ? errno : EIO;
    if (done <= 0) break;
    bytes += done;
    place += done;
    left -= (size_t)done;
  }
}

void track_read_part(Track *track, int64_t frame, size_t first, size_t count, Flight *flights)
{
  transfer(track, frame, first, count, (char *)flights, false);
  for (size_t i = 0; i < count && track->failure; i++) flights[i] = (Flight){.rotation = QUAT_IDENTITY};
}

void track_write_part(Track *track, int64_t frame, size_t first, size_t count, const Flight *flights)
{
  transfer(track, frame, first, count, (char *)flights, true);
}

enum { WINDOW = 5, MIDDLE = 2 };

/* The rate at the middle of five frames, of which those from `first` to `last` exist. It comes from the smoothest of
 * the three parabolas through that frame, so a blow does not smear over the frames beside it (Harten,
 * Engquist, Osher and Chakravarthy, J. Comput. Phys. 71 (1987) 231-303). */
static Vec3 smoothest_rate(const Vec3 slopes[WINDOW - 1], const double times[WINDOW], int first, int last)
{
  Vec3 rate = last > MIDDLE ? slopes[MIDDLE] : first < MIDDLE ? slopes[MIDDLE - 1] : vec(0, 0, 0);
  double least = INFINITY;
  if (vec_is_zero(rate) || (first < MIDDLE && vec_is_zero(slopes[MIDDLE - 1]))) return vec(0, 0, 0);
  for (int k = first + 1; k < last; k++) {
    const Vec3 bend = vec_scale(2 / (times[k + 1] - times[k - 1]), vec_sub(slopes[k], slopes[k - 1]));
    const double roughness = vec_length(bend) * (k == MIDDLE ? 0.5 : 1);
    if (roughness < least) rate = vec_add_scaled(slopes[k], times[MIDDLE] - (times[k] + times[k + 1]) / 2, bend);
    least = lesser(least, roughness);
  }
  return rate;
}

static void derive_rates(Flight *const window[WINDOW], size_t piece, const double times[WINDOW], int first, int last)
{
  Vec3 velocities[WINDOW - 1] = {0}, spins[WINDOW - 1] = {0};
  for (int k = first; k < last; k++) {
    const Flight *from = &window[k][piece], *to = &window[k + 1][piece];
    const double rate = 1 / (times[k + 1] - times[k]);
    velocities[k] = vec_scale(rate, vec_sub(to->centre, from->centre));
    if (!quat_equal(from->rotation, to->rotation))
      spins[k] = vec_scale(rate, quat_shortest_turn(quat_multiply(to->rotation, quat_inverse(from->rotation))));
  }
  window[MIDDLE][piece].velocity = smoothest_rate(velocities, times, first, last);
  window[MIDDLE][piece].spin = smoothest_rate(spins, times, first, last);
}

static void keep_signs(const Flight *before, Flight *flights, size_t count)
{
  for (size_t i = 0; i < count; i++) {
    const Quat q = flights[i].rotation, was = before ? before[i].rotation : QUAT_IDENTITY;
    if (quat_multiply(q, quat_inverse(was)).w < 0) flights[i].rotation = (Quat){-q.w, -q.x, -q.y, -q.z};
  }
}

void track_derive_rates(Track *track)
{
  Flight *store = NEW(Flight, WINDOW * track->count), *window[WINDOW];
  for (int64_t frame = -MIDDLE; frame < track->frames; frame++) {
    const int first = (int)PetscMax(MIDDLE - frame, 0),
              last = (int)PetscMin(MIDDLE + track->frames - 1 - frame, WINDOW - 1);
    double times[WINDOW] = {0};
    for (int k = 0; k < WINDOW; k++) window[k] = store + (size_t)((frame + MIDDLE + k) % WINDOW) * track->count;
    for (int k = first; k <= last; k++) times[k] = track->times[frame + k - MIDDLE];
    if (last == WINDOW - 1) {
      track_read(track, frame + MIDDLE, window[last]);
      keep_signs(first < last ? window[last - 1] : NULL, window[last], track->count);
    }
    if (frame < 0) continue;
    for (size_t i = 0; i < track->count; i++) derive_rates(window, i, times, first, last);
    track_write(track, frame, window[MIDDLE]);
  }
  free(store);
}
