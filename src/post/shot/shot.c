#include "post/shot/shot.h"

#include "core/exact_sum.h"

#define JITTER 4 /* times the blur: how far rounding alone may seem to move a piece */

PetscErrorCode gather_firsts(const World *world, size_t count, int64_t **firsts)
{
  PetscFunctionBeginUser;
  *firsts = NEW(int64_t, world->ranks + 1);
  PetscCallMPI(MPI_Allgather(&(int64_t){(int64_t)count}, 1, MPI_INT64_T, *firsts + 1, 1, MPI_INT64_T, world->comm));
  for (int rank = 0; rank < world->ranks; rank++) (*firsts)[rank + 1] += (*firsts)[rank];
  PetscFunctionReturn(0);
}

int rank_of(const World *world, const int64_t *firsts, int64_t number)
{
  int rank = 0;
  for (int beyond = world->ranks; beyond - rank > 1;) {
    const int middle = (rank + beyond) / 2;
    *(firsts[middle] <= number ? &rank : &beyond) = middle;
  }
  return rank;
}

PetscErrorCode shot_review(Shot *shot)
{
  const size_t count = shot->pieces.count;
  Flight *starts = NEW(Flight, 2 * count), *flights = starts + count;
  PetscFunctionBeginUser;
  track_read(&shot->track, 0, starts);
  for (size_t i = 0; i < count; i++) shot->pieces.items[i].moved = 0;
  for (int64_t frame = 1; frame < shot->track.frames; frame++) {
    track_read(&shot->track, frame, flights);
    for (size_t i = 0; i < count; i++) {
      ShotPiece *piece = &shot->pieces.items[i];
      piece->moved = greater(piece->moved, piece_travel(piece, &starts[i], &flights[i]));
    }
  }
  for (ShotPiece *piece = shot->pieces.items; piece < shot->pieces.items + count; piece++)
    if (piece->moved <= JITTER * shot->blur) piece->moved = 0;
  free(starts);
  free(shot->firsts);
  PetscCall(gather_firsts(shot->world, count, &shot->firsts));
  PetscFunctionReturn(track_check(&shot->track));
}

PetscErrorCode shot_retire_track(Shot *shot, Track *earlier)
{
  const PetscErrorCode code = track_check(earlier);
  if (!shot->input.world) SWAP(Track, shot->input, *earlier);
  return code ? code : shot_review(shot);
}

static uint64_t hash_of_skin(const Polygons *skin)
{
  uint64_t hash = text_hash(0, (const char *)skin->points.items, skin->points.count * sizeof(Vec3));
  hash = text_hash(hash, (const char *)skin->uvs.items, skin->uvs.count * sizeof(Vec3));
  hash = text_hash(hash, (const char *)skin->normals.items, skin->normals.count * sizeof(Vec3));
  return text_hash(hash, (const char *)skin->corners.items, skin->corners.count * sizeof(Wedge));
}

PetscErrorCode shot_keep_input(Shot *shot)
{
  Flight *flights = NEW(Flight, shot->pieces.count);
  PetscFunctionBeginUser;
  shot->first_source = shot_number(shot, 0);
  for (size_t i = 0; i < shot->pieces.count; i++) {
    shot->pieces.items[i].source = shot_number(shot, i);
    shot->digest += random_key((uint64_t)shot_number(shot, i), hash_of_skin(&shot->pieces.items[i].skin));
  }
  for (int64_t frame = 0; frame < shot->track.frames; frame++) {
    track_read(&shot->track, frame, flights);
    for (size_t i = 0; i < shot->pieces.count; i++)
      shot->digest += random_key(random_key((uint64_t)shot_number(shot, i), (uint64_t)frame),
                                 text_hash(0, (const char *)&flights[i], offsetof(Flight, velocity)));
  }
  free(flights);
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &shot->digest, 1, MPI_UINT64_T, MPI_SUM, shot->world->comm));
  PetscFunctionReturn(0);
}

void shot_clear(Shot *shot)
{
  pieces_clear(&shot->pieces);
  track_close(&shot->track);
  track_close(&shot->input);
  labels_clear(&shot->labels);
  for (size_t i = 0; i < shot->entries.count; i++) free(shot->entries.items[i].name);
  free(shot->entries.items);
  free(shot->firsts);
}

PetscErrorCode shot_mean_size(const Shot *shot, const bool *marks, double *size)
{
  ExactSum sum = {0};
  int64_t count = 0;
  PetscFunctionBeginUser;
  for (size_t i = 0; i < shot->pieces.count; i++)
    if (marks[i]) exact_sum_add(&sum, shot->pieces.items[i].size), count++;
  PetscCall(exact_sum_combine(shot->world->comm, &sum));
  count = shot_total(shot, count);
  *size = count ? exact_sum_value(&sum) / (double)count : 0;
  PetscFunctionReturn(0);
}

int64_t shot_total(const Shot *shot, int64_t own)
{
  MPI_Allreduce(MPI_IN_PLACE, &own, 1, MPI_INT64_T, MPI_SUM, shot->world->comm);
  return own;
}
