#include "post/shot/breakage.h"

/* A large floor has its own height; what moves has a margin. */
static double lowest_of(const ShotPiece *piece, const Flight *flight, Vec3 up)
{
  return piece->moved > 0 ? vec_dot(flight->centre, up) - piece->size : -piece_extent(piece, flight, vec_negate(up));
}

static PetscErrorCode find_lowest(const Breakage *breakage, double *lowest)
{
  const Shot *shot = breakage->shot;
  Flight *flights = NEW(Flight, breakage->parents.count);
  PetscFunctionBeginUser;
  *lowest = INFINITY;
  for (int64_t frame = 0; frame < shot->track.frames; frame++) {
    track_read(breakage->parent_track, frame, flights);
    for (size_t p = 0; p < breakage->parents.count; p++) {
      const ShotPiece *whole = whole_of(breakage, p);
      if (!piece_is_plane(whole) && (!frame || whole->moved > 0))
        *lowest = lesser(*lowest, lowest_of(whole, &flights[p], upward(shot->world)));
    }
  }
  free(flights);
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, lowest, 1, MPI_DOUBLE, MPI_MIN, shot->world->comm));
  PetscFunctionReturn(0);
}

PetscErrorCode warn_of_strays(const Breakage *breakage)
{
  Shot *shot = breakage->shot;
  const DeckNode *release = deck_find(breakage->section, "release"), *ground = deck_find(release, "ground");
  double level = ground ? deck_number(ground, "") : 0;
  int64_t count = 0;
  PetscFunctionBeginUser;
  if (!ground) PetscCall(find_lowest(breakage, &level));
  for (size_t i = 0; i < shot->pieces.count; i++) {
    if (!is_released(breakage, (int32_t)i)) continue;
    Flight flight;
    track_read_part(&shot->track, ground ? breakage->releases[i].frame : shot->track.frames - 1, i, 1, &flight);
    count += vec_dot(flight.centre, upward(shot->world)) + shot->pieces.items[i].size / 2 < level;
  }
  count = shot_total(shot, count);
  if (count && ground)
    deck_warn(shot->world, ground, "%lld fragments are released below it; give the height of the cache's floor",
              (long long)count);
  else if (count)
    deck_warn(shot->world, release,
              "%lld fragments fall below all of the cache; if it has a floor, give its height as `ground`",
              (long long)count);
  PetscFunctionReturn(0);
}
