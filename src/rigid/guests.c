/* The bodies that a rank's edges name and it does not own as dynamic ones: ghosts and guests. */
#include "rigid/halo.h"
#include "rigid/near.h"
#include "rigid/path.h"
#include "rigid/replay/replay.h"
#include "rigid/roster.h"

size_t body_parcel_size(const Rigid *rigid)
{
  return rigid->has_glue ? sizeof(BodyParcel) : sizeof(Body);
}

void body_pack(const Body *body, BodyParcel *parcel)
{
  parcel->body = *body;
  if (body->glued) parcel->glued = *body->glued;
}

/* The sender's pointer only tells whether the body is glued. */
void body_unpack(const BodyParcel *parcel, Body *body)
{
  Shape *shape = body->shape;
  Glued *glued = body->glued;
  *body = parcel->body;
  body->shape = shape;
  if (body->glued) {
    body->glued = glued ? glued : NEW(Glued, 1);
    *body->glued = parcel->glued;
  } else {
    free(glued);
  }
}

PetscErrorCode ghosts_refresh(Rigid *rigid)
{
  Halo *halo = &rigid->halo;
  const size_t size = body_parcel_size(rigid);
  char *given = memory_resize(NULL, halo->route.received, size), *taken = memory_resize(NULL, halo->ids.count, size);
  PetscFunctionBeginUser;
  for (size_t i = 0; i < halo->route.received; i++)
    body_pack(&rigid->bodies.items[halo->wanted[i]], (BodyParcel *)(given + size * i));
  PetscCall(route_back(&halo->route, given, size, taken));
  for (size_t i = 0; i < halo->ids.count; i++)
    body_unpack((BodyParcel *)(taken + size * i), &rigid->bodies.items[rigid->owned + i]);
  free(taken);
  free(given);
  PetscFunctionReturn(replay_borrow(rigid));
}

Bodies guests_dismiss(Rigid *rigid)
{
  Bodies former = {0};
  for (size_t i = rigid->owned; i < rigid->bodies.count; i++) LIST_PUSH(former, rigid->bodies.items[i]);
  rigid->first_guest = rigid->bodies.count = rigid->owned;
  return former;
}

/* Moves a former ghost or guest to the end of the list of bodies, if there is one with that id. */
static bool take_back(Rigid *rigid, Bodies *former, const Index *places, int64_t id)
{
  const int32_t place = index_find(places, id);
  LIST_PUSH(rigid->bodies, place < 0 ? (Body){.id = id, .group = group_of(rigid, id)} : former->items[place]);
  if (place >= 0) former->items[place] = (Body){.group = WALL_GROUP};
  return place >= 0;
}

/* Collective. */
static PetscErrorCode invite_ghosts(Rigid *rigid, Bodies *former, const Index *places)
{
  const Halo *halo = &rigid->halo;
  ShapeWishes wishes = {0};
  PetscFunctionBeginUser;
  LIST_RESERVE(rigid->bodies, rigid->owned + halo->ids.count);
  for (size_t i = 0; i < halo->ids.count; i++)
    if (!take_back(rigid, former, places, halo->ids.items[i]))
      LIST_PUSH(wishes,
                (ShapeWish){halo->ids.items[i], halo->ranks.items[i], &rigid->bodies.items[rigid->owned + i].shape});
  rigid->first_guest = rigid->bodies.count;
  PetscCall(shapes_fetch(rigid, &wishes));
  PetscCall(ghosts_refresh(rigid));
  PetscFunctionReturn(0);
}

static PetscErrorCode invite_guest(Rigid *rigid, Bodies *former, const Index *places, int64_t id, Index *invited)
{
  PetscFunctionBeginUser;
  index_set(invited, id, (int32_t)rigid->bodies.count);
  if (take_back(rigid, former, places, id)) PetscFunctionReturn(0);
  Body *guest = &rigid->bodies.items[rigid->bodies.count - 1];
  PetscCall(body_make(rigid, id, guest));
  /* Its owner has just done the same, so this cannot fail on one rank alone. */
  if (guest->motion == MOTION_PRESCRIBED) PetscCall(path_follow(rigid, guest, rigid->time));
  body_sweep(guest);
  PetscFunctionReturn(0);
}

/* Collective. Cached bodies cannot be made from the deck, so those that are new here come from their owners. */
static PetscErrorCode fetch_recorded(const Rigid *rigid, Bodies *former, Index *places)
{
  const size_t known = former->count;
  BodyIds ids = {0};
  PetscFunctionBeginUser;
  for (int which = 0; which < EDGE_LISTS; which++) {
    const EdgeList list = edge_list(rigid, which);
    for (size_t i = 0; i < list.count; i++) {
      const int64_t id = edge_at(list, i)->id_b;
      if (edge_at(list, i)->rank_b != NO_RANK || !id_is_recorded(rigid, id) || index_find(places, id) >= 0) continue;
      index_set(places, id, 0);
      LIST_PUSH(ids, id);
    }
  }
  PetscCall(replay_copy_bodies(rigid, &ids, former));
  for (size_t i = known; i < former->count; i++) index_set(places, former->items[i].id, (int32_t)i);
  PetscFunctionReturn(0);
}

PetscErrorCode guests_invite(Rigid *rigid, Bodies *former)
{
  Index places = {0}, invited = {0};
  PetscFunctionBeginUser;
  for (size_t i = 0; i < former->count; i++) index_set(&places, former->items[i].id, (int32_t)i);
  PetscCall(invite_ghosts(rigid, former, &places));
  if (rigid->has_recorded) PetscCall(fetch_recorded(rigid, former, &places));
  for (size_t i = 0; i < former->count; i++)
    if (former->items[i].shape && former->items[i].shape->kind == SHAPE_PLANE)
      PetscCall(invite_guest(rigid, former, &places, former->items[i].id, &invited));
  for (int which = 0; which < EDGE_LISTS; which++) {
    const EdgeList list = edge_list(rigid, which);
    for (size_t i = 0; i < list.count; i++) {
      Edge *edge = edge_at(list, i);
      if (edge->rank_b != NO_RANK || edge->id_b == NO_BODY) continue;
      if (index_find(&invited, edge->id_b) < 0) PetscCall(invite_guest(rigid, former, &places, edge->id_b, &invited));
      edge->b = index_find(&invited, edge->id_b);
    }
  }
  for (size_t i = 0; i < former->count; i++) body_release(rigid, &former->items[i]);
  free(former->items);
  free(invited.slots);
  free(places.slots);
  PetscFunctionReturn(replay_borrow(rigid));
}
