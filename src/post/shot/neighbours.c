/* Each rank offers its pieces' bounds to the ranks whose own bounds they come near. Those keep what comes near one of
 * their pieces, and are sent its triangles. */
#include "post/shot/neighbours.h"

#include <string.h>

#include "core/exchange.h"

/* Every rank makes a piece's mesh from the same triangles, so all get the same answers from it. */
static void give_mesh(Neighbour *neighbour, const Triangle *triangles)
{
  Surface surface = {0};
  for (size_t t = 0; t < neighbour->triangles; t++) {
    for (int i = 0; i < 3; i++) LIST_PUSH(surface.points, triangles[t].at[i]);
    surface_add_triangle(&surface, 3 * t, 3 * t + 1, 3 * t + 2, false);
  }
  neighbour->mesh = mesh_new(&surface, neighbour->is_closed ? neighbour->triangles : 0, 0);
}

static Neighbour own_neighbour(const Shot *shot, NeighbourRequest request, size_t index)
{
  const ShotPiece *piece = &shot->pieces.items[index];
  Neighbour own = {shot_number(shot, index),
                   piece->centre,
                   polygons_bounds(&piece->skin),
                   piece->size,
                   .is_closed = piece->volume > 0,
                   piece->is_loose,
                   piece->moved == 0};
  own.family = request.families ? request.families[index] : own.number;
  own.family_size = request.family_sizes ? request.family_sizes[index] : own.size;
  if (!request.chosen[index]) return own;
  Surface surface = polygons_surface(&piece->skin, vec(0, 0, 0));
  Triangle *triangles = NEW(Triangle, own.triangles = surface_count(&surface));
  for (size_t t = 0; t < own.triangles; t++) triangles[t] = surface_triangle(&surface, t);
  if (own.triangles) give_mesh(&own, triangles);
  free(triangles);
  surface_clear(&surface);
  return own;
}

static void index_members(Neighbourhood *hood)
{
  Bounds *boxes = NEW(Bounds, hood->all.count);
  box_tree_clear(&hood->tree);
  hood->tree = (BoxTree){0};
  hood->members.count = 0;
  for (size_t i = 0; i < hood->all.count; i++) {
    if (!hood->all.items[i].mesh) continue;
    boxes[hood->members.count] = hood->all.items[i].bounds;
    LIST_PUSH(hood->members, (int32_t)i);
  }
  if (hood->members.count) box_tree_build(&hood->tree, boxes, hood->members.count, 2);
  free(boxes);
}

static int lowest_first(const void *a, const void *b)
{
  return *(const int32_t *)a - *(const int32_t *)b;
}

void neighbourhood_find(const Neighbourhood *hood, Bounds box, double reach, Indices *found)
{
  BoxWalk walk;
  int32_t member;
  found->count = 0;
  if (!hood->members.count) return;
  box = bounds_grow(box, reach);
  for (box_walk_start(&walk, &hood->tree, box, vec(0, 0, 0)); box_walk_next(&walk, &member);)
    if (bounds_overlap(&box, &hood->all.items[hood->members.items[member]].bounds))
      LIST_PUSH(*found, hood->members.items[member]);
  if (found->count) qsort(found->items, found->count, sizeof(int32_t), lowest_first);
}

/* Fills `lent` and the ranks that they go to. */
static PetscErrorCode list_offers(const World *world, double reach, Neighbourhood *hood, Indices *ranks)
{
  Bounds own = BOUNDS_EMPTY, *regions = NEW(Bounds, world->ranks);
  Indices near = {0};
  PetscFunctionBeginUser;
  for (size_t i = 0; i < hood->members.count; i++)
    own = bounds_join(own, hood->all.items[hood->members.items[i]].bounds);
  PetscCallMPI(MPI_Allgather(&own, 6, MPI_DOUBLE, regions, 6, MPI_DOUBLE, world->comm));
  for (int rank = 0; rank < world->ranks; rank++) {
    if (rank == world->rank || regions[rank].lower.x > regions[rank].upper.x) continue;
    neighbourhood_find(hood, regions[rank], reach, &near);
    for (size_t i = 0; i < near.count; i++) LIST_PUSH(hood->lent, near.items[i]), LIST_PUSH(*ranks, rank);
  }
  free(near.items);
  free(regions);
  PetscFunctionReturn(0);
}

/* Leaves the offers that are taken. */
static PetscErrorCode make_offers(const World *world, double reach, Neighbourhood *hood, Indices *ranks)
{
  Route route;
  Indices near = {0};
  PetscFunctionBeginUser;
  PetscCall(route_open(world, ranks->items, ranks->count, &route));
  Bounds *given = NEW(Bounds, ranks->count), *offered = NEW(Bounds, route.received);
  bool *wanted = NEW(bool, route.received), *taken = NEW(bool, ranks->count);
  for (size_t i = 0; i < ranks->count; i++) given[i] = hood->all.items[hood->lent.items[i]].bounds;
  PetscCall(route_forward(&route, given, sizeof *given, offered));
  for (size_t i = 0; i < route.received; i++) {
    neighbourhood_find(hood, offered[i], reach, &near);
    wanted[i] = near.count;
  }
  PetscCall(route_back(&route, wanted, sizeof *wanted, taken));
  hood->lent.count = 0;
  for (size_t i = 0; i < ranks->count; i++) {
    ranks->items[hood->lent.count] = ranks->items[i];
    hood->lent.items[hood->lent.count] = hood->lent.items[i];
    hood->lent.count += taken[i];
  }
  ranks->count = hood->lent.count;
  void *const lists[] = {given, offered, wanted, taken, near.items};
  for (int i = 0; i < LENGTH(lists); i++) free(lists[i]);
  PetscFunctionReturn(route_close(&route));
}

static PetscErrorCode borrow(const Shot *shot, const Indices *ranks, Neighbourhood *hood)
{
  Outbox outbox = {.record_size = sizeof(Triangle)};
  Triangle *triangles;
  size_t count;
  PetscFunctionBeginUser;
  PetscCall(route_open(shot->world, ranks->items, ranks->count, &hood->route));
  const size_t guests = hood->route.received;
  Neighbour *given = NEW(Neighbour, ranks->count), *taken = NEW(Neighbour, guests + hood->own);
  for (size_t i = 0; i < ranks->count; i++) {
    given[i] = hood->all.items[hood->lent.items[i]];
    for (size_t t = 0; t < given[i].triangles; t++)
      *(Triangle *)outbox_add(&outbox, ranks->items[i]) = surface_triangle(&given[i].mesh->surface, t);
  }
  PetscCall(route_forward(&hood->route, given, sizeof *given, taken));
  PetscCall(outbox_deliver(shot->world->comm, &outbox, &triangles, &count));
  for (size_t i = 0, first = 0; i < guests; first += taken[i++].triangles) {
    give_mesh(&taken[i], triangles + first);
    hood->first_own += taken[i].number < shot_number(shot, 0);
  }
  memmove(taken + hood->first_own + hood->own, taken + hood->first_own, (guests - hood->first_own) * sizeof *taken);
  for (size_t i = 0; i < hood->own; i++) taken[hood->first_own + i] = hood->all.items[i];
  free(hood->all.items);
  hood->all.items = taken;
  hood->all.count = hood->all.capacity = guests + hood->own;
  free(triangles);
  free(given);
  PetscFunctionReturn(0);
}

/* A little more than the reach is fetched, so that round-off cannot lose a piece at its edge. */
PetscErrorCode neighbourhood_gather(const Shot *shot, NeighbourRequest request, Neighbourhood *hood)
{
  const double reach = 1.01 * request.reach;
  Indices ranks = {0};
  PetscFunctionBeginUser;
  *hood = (Neighbourhood){.own = shot->pieces.count};
  for (size_t i = 0; i < hood->own; i++) LIST_PUSH(hood->all, own_neighbour(shot, request, i));
  index_members(hood);
  PetscCall(list_offers(shot->world, reach, hood, &ranks));
  PetscCall(make_offers(shot->world, reach, hood, &ranks));
  PetscCall(borrow(shot, &ranks, hood));
  free(ranks.items);
  index_members(hood);
  PetscFunctionReturn(0);
}

PetscErrorCode neighbourhood_clear(Neighbourhood *hood)
{
  for (size_t i = 0; i < hood->all.count; i++) mesh_free(hood->all.items[i].mesh);
  box_tree_clear(&hood->tree);
  free(hood->all.items);
  free(hood->members.items);
  free(hood->lent.items);
  return route_close(&hood->route);
}

PetscErrorCode neighbourhood_share(Neighbourhood *hood, Pose *poses)
{
  Pose *given = NEW(Pose, hood->lent.count + hood->route.received), *taken = given + hood->lent.count;
  PetscFunctionBeginUser;
  for (size_t i = 0; i < hood->lent.count; i++) given[i] = poses[hood->first_own + (size_t)hood->lent.items[i]];
  PetscCall(route_forward(&hood->route, given, sizeof *given, taken));
  for (size_t i = 0; i < hood->route.received; i++) poses[i < hood->first_own ? i : i + hood->own] = taken[i];
  free(given);
  PetscFunctionReturn(0);
}

PetscErrorCode neighbourhood_move(Neighbourhood *hood, const Flight *flights, Pose *motions)
{
  for (size_t i = 0; i < hood->own; i++)
    motions[hood->first_own + i] = piece_motion(hood->all.items[hood->first_own + i].centre, &flights[i]);
  return neighbourhood_share(hood, motions);
}
