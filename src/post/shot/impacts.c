/* A cache of polygons records no collisions, so they are read from the motion. An impulse J at r changes the momentum
 * by J and the angular momentum by r x J. That gives its line of action, which is followed back to the surface. */
#include "post/shot/breakage.h"

#define FAINTEST 0.05 /* of the speed of a fall through the piece's size: slower impacts draw no seeds */

static Vec3 angular_momentum(const ShotPiece *piece, const Flight *flight)
{
  return quat_rotate(flight->rotation, mat_apply(&piece->inertia, quat_unrotate(flight->rotation, flight->spin)));
}

Impact impact_between(const Shot *shot, const ShotPiece *piece, const Flight *before, const Flight *after, double dt,
                      double least)
{
  const Vec3 fall = vec_scale(dt, shot->world->gravity), change = vec_sub(after->velocity, before->velocity);
  const double falling = vec_is_zero(fall) ? 0 : clamp(vec_dot(change, fall) / vec_square(fall), 0, 1); /* or borne */
  const Vec3 impulse = vec_add_scaled(change, -falling, fall);
  const double speed = vec_length(impulse);
  if (speed <= least + 4 * shot->blur / dt) return (Impact){0};
  const Vec3 push = vec_scale(1 / speed, impulse), inward = quat_unrotate(before->rotation, push);
  const Vec3 moment = vec_sub(angular_momentum(piece, after), angular_momentum(piece, before));
  const Vec3 aside = quat_unrotate(before->rotation, vec_scale(1 / speed, vec_cross(push, moment)));
  double depth = 0;
  for (size_t i = 0; i < piece->skin.points.count; i++)
    depth = greater(depth, vec_dot(inward, vec_sub(piece->centre, piece->skin.points.items[i])));
  return (Impact){speed, push, piece_nearest(piece, vec_add(piece->centre, vec_add_scaled(aside, -depth, inward)))};
}

Impacts *impacts_record(Shot *shot, const bool *chosen)
{
  const size_t count = shot->pieces.count;
  Impacts *all = NEW(Impacts, count);
  Flight *store = NEW(Flight, 2 * count), *before = store, *after = store + count;
  track_read(&shot->track, 0, after);
  for (int64_t frame = 1; frame < shot->track.frames; frame++) {
    const double dt = shot->track.times[frame] - shot->track.times[frame - 1];
    SWAP(Flight *, before, after);
    track_read(&shot->track, frame, after);
    for (size_t i = 0; i < count; i++) {
      const ShotPiece *piece = &shot->pieces.items[i];
      Impact *kept = all[i].strongest;
      if (!chosen[i]) continue;
      const double least = greater(kept[IMPACTS_KEPT - 1].speed, FAINTEST * shot_falling_speed(shot, piece->size));
      Impact impact = impact_between(shot, piece, &before[i], &after[i], dt, least);
      for (int n = 0; n < IMPACTS_KEPT; n++)
        if (impact.speed > kept[n].speed) SWAP(Impact, impact, kept[n]);
    }
  }
  free(store);
  return all;
}
