#include "debris/blows.h"

#include "core/random.h"
#include "geometry/parts.h"

static const double least_loss = 0.05; /* of the closing speed; gravity alone may take less */
static const double whole_blow = 10;   /* m/s: the loss of speed for which a blow's area is that size squared */

/* A body at the step's start and end. */
typedef struct {
  const Collider *before, *after;
  double speed; /* bounds that of its points at the start */
} Striker;

typedef struct {
  const BlowSearch *search;
  Spots *spots;
  PartPairs parts;
} Finder;

/* What the points of one pair add up to. */
typedef struct {
  Blow blow;
  double loss, weight;
} Tally;

static bool striker_of(const BlowSearch *search, const Collider *body, Striker *striker)
{
  const Collider *before = scene_find(search->before, body->id);
  if (!before) return false;
  const double reach = body->shape->kind == SHAPE_PLANE ? 0 : body->shape->reach;
  *striker = (Striker){before, body, vec_length(before->velocity) + reach * vec_length(before->spin)};
  return true;
}

static double size_of(const Collider *body)
{
  return body->shape->volume > 0 ? cbrt(body->shape->volume) : INFINITY;
}

static Vec3 arm_velocity(const Collider *body, Vec3 arm)
{
  return vec_add(body->velocity, vec_cross(body->spin, arm));
}

static Vec3 carried_through_step(const Collider *body, Vec3 point)
{
  return pose_to_world(body->pose, pose_to_local(body->earlier, point));
}

/* The arms stay as they were, or a body that merely turns would seem to have been stopped. */
static void tally_point(const BlowSearch *search, Striker a, Striker b, const Manifold *manifold, int n, Tally *tally)
{
  const double dt = search->step->dt, gap = manifold->separations[n], slack = BLOW_TOUCHING * tally->blow.size;
  const Vec3 normal = quat_rotate(a.after->earlier.rotation, manifold->normal);
  const Vec3 on_a = pose_to_world(a.after->earlier, manifold->points[n]), on_b = vec_add_scaled(on_a, gap, normal);
  const Vec3 arm_a = vec_sub(on_a, a.before->centre), arm_b = vec_sub(on_b, b.before->centre);
  const double closing = vec_dot(normal, vec_sub(arm_velocity(a.before, arm_a), arm_velocity(b.before, arm_b)));
  const double left = vec_dot(normal, vec_sub(arm_velocity(a.after, arm_a), arm_velocity(b.after, arm_b)));
  const double loss = closing - greater(left, 0);
  const double last_gap =
      vec_dot(normal, vec_sub(carried_through_step(b.after, on_b), carried_through_step(a.after, on_a)));
  if (closing <= search->least_speed || loss <= least_loss * closing) return;
  if (gap > slack + dt * closing || last_gap > slack + dt * greater(-left, 0)) return;
  tally->blow.point = vec_add_scaled(tally->blow.point, loss, on_b);
  tally->blow.normal = vec_add_scaled(tally->blow.normal, -loss, normal);
  tally->blow.speed = greater(tally->blow.speed, closing);
  tally->loss = greater(tally->loss, loss);
  tally->weight += loss;
}

static bool is_terrain(const Collider *body)
{
  return body->shape->kind == SHAPE_MESH || body->shape->kind == SHAPE_PLANE;
}

static void try_pair(Finder *finder, Striker a, Striker b)
{
  const BlowSearch *search = finder->search;
  const World *world = search->regions->world;
  if (is_terrain(a.after)) SWAP(Striker, a, b);
  if (is_terrain(a.after)) return;
  Tally tally = {.blow = {{a.after->id, b.after->id}, .size = lesser(size_of(a.after), size_of(b.after))}};
  const double margin = BLOW_TOUCHING * tally.blow.size + search->step->dt * (a.speed + b.speed);
  const Pose pose = pose_relative(a.after->earlier, b.after->earlier);
  parts_near(a.after->shape, b.after->shape, pose, vec(0, 0, 0), margin, &finder->parts);
  for (size_t part = 0; part < finder->parts.count; part++) {
    Manifold manifold;
    parts_collide(a.after->shape, b.after->shape, finder->parts.items[part], pose, margin, &manifold);
    for (int n = 0; n < manifold.count; n++) tally_point(search, a, b, &manifold, n, &tally);
  }
  if (tally.weight == 0) return;
  tally.blow.point = vec_scale(1 / tally.weight, tally.blow.point);
  tally.blow.area = tally.blow.size * tally.blow.size * tally.loss / whole_blow;
  if (regions_owner(search->regions, tally.blow.point) != world->rank) return;
  const uint64_t pair = random_key(random_key(world->seed, (uint64_t)a.after->id), (uint64_t)b.after->id);
  spots_add_blow(finder->spots, &tally.blow, random_key(pair, (uint64_t)search->step->number), search->step->end);
}

/* The faster body of a pair looks for the other. */
static void try_neighbours(Finder *finder, Striker a)
{
  const BlowSearch *search = finder->search;
  const Scene *scene = search->scene;
  Striker b;
  BoxWalk walk;
  int32_t member;
  for (size_t n = 0; n < scene->planes.count; n++)
    if (striker_of(search, &scene->colliders.items[scene->planes.items[n]], &b)) try_pair(finder, a, b);
  if (2 * a.speed <= search->least_speed) return;
  const double margin = BLOW_TOUCHING * a.after->shape->reach * 2 + 2 * search->step->dt * a.speed;
  box_walk_start(&walk, &scene->bounded.tree, bounds_grow(collider_bounds(a.after), margin), vec(0, 0, 0));
  while (box_walk_next(&walk, &member))
    if (striker_of(search, &scene->colliders.items[scene->bounded.members.items[member]], &b) &&
        (b.speed < a.speed || (b.speed == a.speed && b.after->id > a.after->id)))
      try_pair(finder, a, b);
}

void blows_find(const BlowSearch *search, Spots *spots)
{
  const Scene *scene = search->scene;
  Finder finder = {search, .spots = spots};
  Striker striker;
  for (const Collider *body = scene->colliders.items; body < scene->colliders.items + scene->colliders.count; body++)
    if (!body->firm && striker_of(search, body, &striker)) try_neighbours(&finder, striker);
  free(finder.parts.items);
}
