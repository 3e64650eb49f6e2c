/* A piece is taken to fall while it gains speed steadily along an axis. Each such frame is a vote for that direction,
 * and for a bin of the acceleration's logarithm. */
#include "post/shot/free_fall.h"

#define STEADY 0.1 /* the share by which an acceleration may change in a frame, or stray from its axis */
#define AGREES 0.3 /* the same for its distance from gravity */
#define BIN 0.01   /* decades */
enum { BINS = 2400, WAYS = 6, FEWEST_VOTES = 3 };

typedef struct {
  int64_t agreeing, bins[WAYS][BINS];
} Votes;

static void vote(const Shot *shot, const Vec3 centres[4], double dt, Votes *votes)
{
  const Vec3 step = vec_sub(centres[2], centres[1]);
  const Vec3 earlier = vec_sub(step, vec_sub(centres[1], centres[0]));
  const Vec3 later = vec_sub(vec_sub(centres[3], centres[2]), step), gain = vec_between(earlier, later, 0.5);
  const double size = vec_length(gain);
  if (STEADY * size <= shot->blur || vec_length(vec_sub(later, earlier)) > STEADY * size || vec_dot(gain, step) <= 0)
    return;
  const Vec3 gravity = shot->world->gravity, miss = vec_sub(vec_scale(1 / (dt * dt), gain), gravity);
  const int bin = (int)clamp(round(log10(size / (dt * dt)) / BIN) + BINS / 2.0, 0, BINS - 1);
  votes->agreeing += vec_length(miss) < AGREES * vec_length(gravity);
  for (int axis = 0; axis < 3; axis++)
    if (fabs(gain.at[axis]) > (1 - STEADY * STEADY / 2) * size) votes->bins[2 * axis + (gain.at[axis] > 0)][bin]++;
}

static void hold_vote(Shot *shot, Votes *votes)
{
  Flight *flights = NEW(Flight, shot->pieces.count);
  Vec3 *centres = NEW(Vec3, 4 * shot->pieces.count);
  for (int64_t frame = 0; frame < shot->track.frames; frame++) {
    track_read(&shot->track, frame, flights);
    for (size_t i = 0; i < shot->pieces.count; i++) {
      Vec3 *own = centres + 4 * i;
      for (int n = 0; n < 4; n++) own[n] = n < 3 ? own[n + 1] : flights[i].centre;
      if (frame >= 3) vote(shot, own, shot->track.times[1], votes);
    }
  }
  free(centres);
  free(flights);
}

/* The median along the direction with the most votes, or 0 if those are too few to speak against gravity. */
static Vec3 verdict(const Votes *votes)
{
  int64_t totals[WAYS] = {0}, below = 0;
  int best = 0, bin = 0;
  Vec3 fall = vec(0, 0, 0);
  for (int way = 0; way < WAYS; way++) {
    for (int n = 0; n < BINS; n++) totals[way] += votes->bins[way][n];
    if (totals[way] > totals[best]) best = way;
  }
  if (totals[best] < FEWEST_VOTES || 10 * votes->agreeing >= totals[best]) return fall;
  while (2 * (below += votes->bins[best][bin]) < totals[best]) bin++;
  fall.at[best / 2] = (best % 2 ? 1 : -1) * pow(10, BIN * (bin - BINS / 2.0));
  return fall;
}

PetscErrorCode free_fall_check(Shot *shot, const DeckNode *node)
{
  Votes *votes = NEW(Votes, 1);
  PetscFunctionBeginUser;
  hold_vote(shot, votes);
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, votes, 1 + WAYS * BINS, MPI_INT64_T, MPI_SUM, shot->world->comm));
  const Vec3 fall = verdict(votes);
  free(votes);
  if (!vec_is_zero(fall))
    deck_warn(
        shot->world, node,
        "its pieces seem to fall at about [%.2g, %.2g, %.2g], which is not the default gravity; give `gravity` in the "
        "cache's axes and units, or correct `fps`",
        fall.x, fall.y, fall.z);
  PetscFunctionReturn(0);
}
