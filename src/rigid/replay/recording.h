/* What the solver asks of an earlier run, to replay its bodies. sim/cache/ answers from that run's frames. */
#pragma once

#include "rigid/body.h"

/* A body in one frame. */
typedef struct {
  int32_t group; /* its entry in this deck */
  int64_t index; /* among that entry's bodies */
  Flight flight;
} Sighting;

/* How a dynamic body starts out on a recorded one. */
typedef struct {
  int32_t group; /* the one that carries it, as in a Sighting */
  int64_t index;
  double release; /* the time */
  Vec3 kick;      /* which its velocity gains then */
} Ride;

typedef struct {
  Sighting start;
  int64_t copy, cell;
  Material material;
  Shape *shape; /* for shape_free */
  Ride ride;    /* if its entry has riders */
} RecordedBody;

typedef LIST(Sighting) Sightings;
typedef LIST(RecordedBody) RecordedBodies;

/* The functions are collective, and raise ERROR_INPUT. Those that fill a list give each body to one rank, whichever is
 * convenient; the caller frees the list, also after a failure. */
typedef struct Recording Recording;
struct Recording {
  int64_t frame_count;
  double end; /* the last frame's time. The first's is 0 */
  PetscErrorCode (*read_bodies)(Recording *recording, RecordedBodies *bodies);
  PetscErrorCode (*read_time)(Recording *recording, int64_t frame, double *time);
  PetscErrorCode (*read_frame)(Recording *recording, int64_t frame, double *time, Sightings *sightings);
};

/* An entry of `bodies` whose motion is a cache. */
typedef struct Recorded {
  Recording *recording; /* NULL for any other entry */
  int64_t count;
  const DeckNode *origin; /* the entry as the run that first moved it had it; it may lack shape and fracture */
  Motion motion;          /* in that run */
  bool is_broken;         /* whether the bodies are pieces */
  bool has_riders;        /* whether they are dynamic: the recording only supplies them, each with its Ride */
  char *shortfall;        /* why it cannot go beyond the recording's end; NULL if it may, and then stays put */
} Recorded;

static inline bool group_was_dynamic(const Group *group)
{
  return (group->recorded ? group->recorded->motion : group->motion) == MOTION_DYNAMIC;
}

/* Frames keep times that the clock has rounded. */
static inline bool recording_reaches(const Recording *recording, double time)
{
  return time <= recording->end * (1 + 1e-9);
}
