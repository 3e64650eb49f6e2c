/* The flights of this rank's pieces in every frame. They lie in a nameless file under $TMPDIR, so that memory does not
 * grow with the length of a cache. A failure is remembered, and raised by track_check. */
#pragma once

#include "core/error.h"
#include "core/world.h"
#include "rigid/body.h"

/* A flight's rotation is that since the piece was at home. */
typedef struct {
  const World *world; /* NULL while it is closed */
  size_t count;       /* of the pieces */
  int64_t frames;
  double *times;
  int descriptor, failure;
} Track;

/* Collective. Copies the times. The track must be closed even on failure. */
PetscErrorCode track_open(const World *world, size_t count, const double *times, int64_t frames, Track *track);
void track_close(Track *track);
/* Collective. Raises ERROR_RUN. */
PetscErrorCode track_check(const Track *track);

void track_read_part(Track *track, int64_t frame, size_t first, size_t count, Flight *flights);
void track_write_part(Track *track, int64_t frame, size_t first, size_t count, const Flight *flights);

static inline void track_read(Track *track, int64_t frame, Flight *flights)
{
  track_read_part(track, frame, 0, track->count, flights);
}

static inline void track_write(Track *track, int64_t frame, const Flight *flights)
{
  track_write_part(track, frame, 0, track->count, flights);
}

static inline double track_length(const Track *track)
{
  return track->times[track->frames - 1];
}

/* Sets the velocities and spins from the poses, and gives each quaternion the sign of the one before. */
void track_derive_rates(Track *track);
