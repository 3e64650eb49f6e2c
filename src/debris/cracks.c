#include "debris/cracks.h"

#include <string.h>

#include "debris/chip.h"
#include "deck/names.h"

/* Shares of the smaller body's size, and of its square. */
static const double usual_gap = 1e-3, usual_opening = 0.05, least_area = 1e-8;

bool list_names(const DeckNode *list, const char *name)
{
  for (int n = 0; n < deck_count(list); n++)
    if (!strcmp(deck_text(deck_item(list, n), ""), name)) return true;
  return false;
}

PetscErrorCode list_check_bodies(const DeckNode *list)
{
  int32_t place;
  PetscFunctionBeginUser;
  DeckCheck(deck_count(list), list, "the list is empty; name an entry of `bodies`");
  for (int n = 0; n < deck_count(list); n++) PetscCall(deck_look_up(deck_item(list, n), "bodies", "body", &place));
  PetscFunctionReturn(0);
}

static double gap_of(const DeckNode *entry, double size)
{
  return deck_find(entry, "glue.gap") ? deck_number(entry, "glue.gap") : usual_gap * size;
}

static double opening_of(const DeckNode *section, double size)
{
  return deck_find(section, "opening") ? deck_number(section, "opening") : usual_opening * size;
}

double cracks_margin(const DeckNode *section, const DeckNode *entry, const Shape *shape)
{
  const double size = cbrt(shape->volume);
  return greater(gap_of(entry, size), usual_gap * size) + opening_of(section, size);
}

static const char *name_of(const Collider *body)
{
  return body->entry ? deck_name(body->entry) : "domain";
}

static bool is_glued_to(const Collider *body, const Collider *other)
{
  return list_names(deck_find(body->entry, "glue.to"), name_of(other));
}

/* A body that merely lies on another, such as the ground, makes no crack with it. */
static bool may_crack(const DeckNode *from, const Collider *a, const Collider *b)
{
  const int named = list_names(from, name_of(a)) + list_names(from, name_of(b));
  return named == 2 || (named == 1 && (is_glued_to(a, b) || is_glued_to(b, a)));
}

static void try_pair(Cracks *cracks, const DeckNode *section, const Collider *a, const Collider *b)
{
  if (!may_crack(deck_find(section, "from"), a, b)) return;
  const double size = cbrt(b->firm ? a->shape->volume : lesser(a->shape->volume, b->shape->volume));
  const Pose other = pose_relative(a->pose, b->pose);
  SharedArea shared;
  if (!shared_area_between(a->shape, b->shape, other, greater(gap_of(a->entry, size), gap_of(b->entry, size)),
                           &shared) ||
      shared.area <= least_area * size * size)
    return;
  Crack crack = {pose_to_world(a->pose, shared.centroid),
                 {a->id, b->id},
                 shared.area,
                 opening_of(section, size),
                 shared.centroid,
                 shared.normal,
                 .other = other};
  for (int n = 0; n < SHARED_CORNERS; n++) crack.corners[n] = vec_add(shared.centroid, shared.corners[n]);
  LIST_PUSH(cracks->list, crack);
}

/* A pair is tried by the rank that has the lower corner of the overlap of its bounds. */
static void try_neighbours(Cracks *cracks, const DeckNode *section, const Regions *regions, const Scene *scene,
                           const Collider *a)
{
  const Bounds own = bounds_grow(collider_bounds(a), cracks->margin / 2);
  BoxWalk walk;
  int32_t member;
  for (size_t n = 0; n < scene->planes.count && regions_owner(regions, own.lower) == regions->world->rank; n++)
    try_pair(cracks, section, a, &scene->colliders.items[scene->planes.items[n]]);
  box_walk_start(&walk, &scene->bounded.tree, bounds_grow(own, cracks->margin / 2), vec(0, 0, 0));
  while (box_walk_next(&walk, &member)) {
    const Collider *b = &scene->colliders.items[scene->bounded.members.items[member]];
    if (!b->firm && b->id <= a->id) continue;
    Vec3 corner = bounds_grow(collider_bounds(b), cracks->margin / 2).lower;
    for (int axis = 0; axis < 3; axis++) corner.at[axis] = greater(corner.at[axis], own.lower.at[axis]);
    if (regions_owner(regions, corner) == regions->world->rank) try_pair(cracks, section, a, b);
  }
}

void cracks_find(Cracks *cracks, const DeckNode *section, const Regions *regions, const Scene *scene)
{
  for (size_t n = 0; n < scene->colliders.count; n++)
    if (!scene->colliders.items[n].firm) try_neighbours(cracks, section, regions, scene, &scene->colliders.items[n]);
}

Vec3 crack_point(const Crack *crack, const Collider *const sides[2], int side, Vec3 point)
{
  return pose_to_world(sides[side]->pose, side ? pose_to_local(crack->other, point) : point);
}

bool crack_is_open(const Crack *crack, const Collider *const sides[2])
{
  if (!sides[0]->moved && !sides[1]->moved) return false;
  for (const Vec3 *corner = crack->corners; corner < crack->corners + SHARED_CORNERS; corner++)
    if (vec_square(vec_sub(crack_point(crack, sides, 0, *corner), crack_point(crack, sides, 1, *corner))) >
        crack->opening * crack->opening)
      return true;
  return false;
}

Vec3 crack_sample(const Crack *crack, uint64_t key)
{
  const Vec3 *ring = crack->corners;
  double areas[SHARED_CORNERS] = {0}; /* of the fan, up to each corner */
  for (int n = 2; n < SHARED_CORNERS; n++)
    areas[n] = areas[n - 1] + vec_length(triangle_span((Triangle){{ring[0], ring[n - 1], ring[n]}}));
  const double drawn = areas[SHARED_CORNERS - 1] * random_uniform(key, DRAW_TRIANGLE);
  int n = 2;
  while (n + 1 < SHARED_CORNERS && areas[n] <= drawn) n++;
  return vec_between(ring[0], vec_between(ring[n - 1], ring[n], random_uniform(key, DRAW_PLACE)),
                     sqrt(random_uniform(key, DRAW_PLACE + 1)));
}
