#include "debris/spots.h"

#include "core/records.h"
#include "debris/chip.h"

enum { LEAST_SPOTS = 4, MOST_SPOTS = 1 << 20 }; /* for one crack or blow */

static uint64_t count_for(const Spots *spots, double area)
{
  return (uint64_t)clamp(ceil(area / (spots->spacing * spots->spacing)), LEAST_SPOTS, MOST_SPOTS);
}

/* They alternate between the sides, unless one is firm. */
void spots_add_crack(Spots *spots, const Opening *opening, double time)
{
  const Crack *crack = opening->crack;
  const uint64_t count = 2 * count_for(spots, crack->area);
  for (uint64_t n = 0; n < count; n++) {
    const int side = opening->sides[1]->firm ? 0 : (int)(n % 2);
    const Vec3 own = crack_sample(crack, random_key(~opening->key, n));
    const Vec3 position = crack_point(crack, opening->sides, side, own);
    LIST_PUSH(spots->list, (Spot){position,
                                  position,
                                  collider_velocity(opening->sides[side], position),
                                  side ? pose_to_local(crack->other, own) : own,
                                  {crack->ids[side], crack->ids[1 - side]},
                                  crack->area / (double)count,
                                  time,
                                  opening->speed,
                                  SPOT_OF_CRACK});
  }
}

/* They fill half a ball as wide as the smaller body. */
void spots_add_blow(Spots *spots, const Blow *blow, uint64_t key, double time)
{
  const uint64_t count = count_for(spots, blow->size * blow->size);
  for (uint64_t n = 0; n < count; n++) {
    const Vec3 offset = random_in_ball(random_key(key, n));
    const Vec3 position = vec_add_scaled(blow->point, copysign(blow->size / 2, vec_dot(offset, blow->normal)), offset);
    LIST_PUSH(spots->list, (Spot){position, position, .ids = {blow->ids[0], blow->ids[1]}, blow->area / (double)count,
                                  time, blow->speed, SPOT_OF_IMPACT});
  }
}

void spots_follow(Spots *spots, const Scene *scene, double time)
{
  for (Spot *spot = spots->list.items; spot < spots->list.items + spots->list.count; spot++) {
    const Collider *body = spot->kind == SPOT_OF_CRACK && spot->born < time ? scene_find(scene, spot->ids[0]) : NULL;
    spot->earlier = spot->position;
    if (!body) continue;
    spot->position = pose_to_world(body->pose, spot->place);
    spot->velocity = collider_velocity(body, spot->position);
  }
}

void spots_retire(Spots *spots, double time)
{
  size_t kept = 0;
  for (const Spot *spot = spots->list.items; spot < spots->list.items + spots->list.count; spot++)
    if (time < spot->born + spots->life[spot->kind]) spots->list.items[kept++] = *spot;
  spots->list.count = kept;
}

/* A restart may be the first run to have any. */
#define SPOT(member) #member, .optional = true, .offset = offsetof(Spot, member)
static const RecordField spot_fields[] = {
    {SPOT(position), VALUE_FLOAT64, 3}, {SPOT(velocity), VALUE_FLOAT64, 3}, {SPOT(place), VALUE_FLOAT64, 3},
    {SPOT(ids), VALUE_INT64, 2},        {SPOT(area), VALUE_FLOAT64, 1},     {SPOT(born), VALUE_FLOAT64, 1},
    {SPOT(speed), VALUE_FLOAT64, 1},    {SPOT(kind), VALUE_INT32, 1},       {0}};

static PetscErrorCode save(void *self, View *view)
{
  const Spots *spots = self;
  records_save(view, spot_fields, spots->list.items, sizeof(Spot), spots->list.count);
  return 0;
}

static PetscErrorCode restore(void *self, const View *saved)
{
  Spots *spots = self;
  LIST_RESERVE(spots->list, spots->list.count = saved->point_count);
  return records_load(saved, spot_fields, spots->list.items, sizeof(Spot));
}

void spots_keep_state(Spots *spots, World *world)
{
  LIST_PUSH(world->state, (StateView){"dust_spots", VIEW_POINTS, save, restore, spots});
}
