/* Carries out a plan: sends bodies to their new owners, with the edges that they hold. */
#include <string.h>

#include "rigid/halo.h"
#include "rigid/near.h"
#include "rigid/roster.h"
#include "rigid/shard.h"

/* Sorts the items from `kept` on, and merges them into those before, which are in order. */
static void merge_arrivals(void *list, size_t kept, size_t count, size_t size,
                           int (*compare)(const void *, const void *))
{
  if (count == kept) return;
  char *items = list, *arrivals = memory_resize(NULL, count - kept, size);
  memcpy(arrivals, items + size * kept, size * (count - kept));
  qsort(arrivals, count - kept, size, compare);
  for (size_t left = count - kept; left;) {
    const bool keeper_is_last = kept && compare(items + size * (kept - 1), arrivals + size * (left - 1)) > 0;
    const char *last = keeper_is_last ? items + size * --kept : arrivals + size * --left;
    memcpy(items + size * (kept + left), last, size);
  }
  free(arrivals);
}

/* Collective. For a list of records that start with their edge. Returns the list, which may have moved. */
static PetscErrorCode move_edges(const Rigid *rigid, const int32_t *owners, EdgeList *list, size_t *capacity)
{
  const size_t size = list->stride;
  Outbox outbox = {.record_size = size};
  size_t kept = 0, count;
  char *arrived;
  PetscFunctionBeginUser;
  for (size_t i = 0; i < list->count; i++) {
    const Edge *edge = edge_at(*list, i);
    const int32_t owner = owners[edge->a];
    memmove(owner == rigid->world->rank ? edge_at(*list, kept++) : outbox_add(&outbox, owner), edge, size);
  }
  PetscCall(outbox_deliver(rigid->world->comm, &outbox, &arrived, &count));
  list->count = kept + count;
  list->first = memory_reserve(list->first, capacity, list->count, size);
  if (count) memcpy(edge_at(*list, kept), arrived, size * count);
  merge_arrivals(list->first, kept, list->count, size, edges_compare);
  free(arrived);
  PetscFunctionReturn(0);
}

PetscErrorCode contacts_deliver(Rigid *rigid, Outbox *outbox)
{
  const size_t known = rigid->pairs.count;
  ContactParcel *arrived;
  size_t count;
  Pair *pair = NULL;
  PetscFunctionBeginUser;
  PetscCall(outbox_deliver(rigid->world->comm, outbox, &arrived, &count));
  for (size_t i = 0; i < count; i++) {
    const Edge edge = {.id_a = arrived[i].id_a, .id_b = arrived[i].id_b};
    if (!pair || edges_compare(pair, &edge))
      pair = known ? bsearch(&edge, rigid->pairs.items, known, sizeof(Pair), edges_compare) : NULL;
    if (!pair) {
      LIST_PUSH(rigid->pairs, (Pair){edge, .contact = NO_CONTACT});
      pair = &rigid->pairs.items[rigid->pairs.count - 1];
    }
    contact_append(rigid, pair, &arrived[i].contact);
  }
  merge_arrivals(rigid->pairs.items, known, rigid->pairs.count, sizeof(Pair), edges_compare);
  free(arrived);
  PetscFunctionReturn(0);
}

/* Collective. */
static PetscErrorCode move_pairs(Rigid *rigid, const int32_t *owners)
{
  Outbox contacts = {.record_size = sizeof(ContactParcel)};
  EdgeList list = edge_list(rigid, EDGES_OF_PAIRS);
  PetscFunctionBeginUser;
  for (Pair *pair = rigid->pairs.items; pair < rigid->pairs.items + rigid->pairs.count; pair++) {
    if (owners[pair->edge.a] == rigid->world->rank) continue;
    for (int32_t contact = pair->contact; contact != NO_CONTACT; contact = rigid->contacts.items[contact].next)
      *(ContactParcel *)outbox_add(&contacts, owners[pair->edge.a]) =
          (ContactParcel){pair->edge.id_a, pair->edge.id_b, rigid->contacts.items[contact]};
    contacts_close(rigid, pair);
  }
  PetscCall(move_edges(rigid, owners, &list, &rigid->pairs.capacity));
  rigid->pairs.items = (Pair *)list.first;
  rigid->pairs.count = list.count;
  PetscCall(contacts_deliver(rigid, &contacts));
  PetscFunctionReturn(0);
}

/* Collective. */
static PetscErrorCode move_bonds(Rigid *rigid, const int32_t *owners)
{
  EdgeList list = edge_list(rigid, EDGES_OF_BONDS);
  PetscFunctionBeginUser;
  PetscCall(move_edges(rigid, owners, &list, &rigid->bonds.capacity));
  rigid->bonds.items = (Bond *)list.first;
  rigid->bonds.count = list.count;
  PetscFunctionReturn(0);
}

/* Collective. Without `owners`, to the home ranks. A broken joint stays where it is. */
static PetscErrorCode move_joints(Rigid *rigid, const int32_t *owners)
{
  typedef struct {
    Edge edge;
    Joint joint;
  } Parcel;
  Outbox outbox = {.record_size = sizeof(Parcel)};
  Parcel *arrived;
  size_t count;
  PetscFunctionBeginUser;
  for (size_t i = 0; i < rigid->joint_edges.count; i++) {
    const Edge edge = rigid->joint_edges.items[i];
    const int32_t owner = edge.id_a == NO_BODY ? rigid->world->rank
                          : owners             ? owners[edge.a]
                                               : home_rank(rigid, edge.id_a);
    *(Parcel *)outbox_add(&outbox, owner) = (Parcel){edge, rigid->joints.held.items[i]};
  }
  PetscCall(outbox_deliver(rigid->world->comm, &outbox, &arrived, &count));
  rigid->joint_edges.count = rigid->joints.held.count = 0;
  for (size_t i = 0; i < count; i++) {
    LIST_PUSH(rigid->joint_edges, arrived[i].edge);
    LIST_PUSH(rigid->joints.held, arrived[i].joint);
  }
  free(arrived);
  PetscFunctionReturn(0);
}

/* Collective. The ghosts and guests must be out of the list. */
static PetscErrorCode move_bodies(Rigid *rigid, const int32_t *owners)
{
  const size_t size = body_parcel_size(rigid);
  Outbox outbox = {.record_size = size};
  ShapeWishes wishes = {0};
  char *parcels;
  size_t kept = 0, count;
  PetscFunctionBeginUser;
  for (size_t i = 0; i < rigid->owned; i++) {
    if (owners[i] == rigid->world->rank) continue;
    BodyParcel *parcel = outbox_add(&outbox, owners[i]);
    body_pack(&rigid->bodies.items[i], parcel);
    parcel->body.sender = rigid->world->rank;
  }
  PetscCall(outbox_deliver(rigid->world->comm, &outbox, &parcels, &count));
  Body *arrived = NEW(Body, count);
  for (size_t i = 0; i < count; i++) {
    body_unpack((BodyParcel *)(parcels + size * i), &arrived[i]);
    LIST_PUSH(wishes, (ShapeWish){arrived[i].id, arrived[i].sender, &arrived[i].shape});
  }
  free(parcels);
  PetscCall(shapes_fetch(rigid, &wishes));
  for (size_t i = 0; i < rigid->owned; i++)
    if (owners[i] == rigid->world->rank)
      rigid->bodies.items[kept++] = rigid->bodies.items[i];
    else
      body_release(rigid, &rigid->bodies.items[i]);
  rigid->bodies.count = kept;
  for (size_t i = 0; i < count; i++) LIST_PUSH(rigid->bodies, arrived[i]);
  rigid->first_guest = rigid->owned = rigid->bodies.count;
  merge_arrivals(rigid->bodies.items, kept, rigid->owned, sizeof(Body), bodies_compare);
  free(arrived);
  PetscFunctionReturn(0);
}

/* Collective. `owners` has room for the halo. */
static PetscErrorCode move_as_planned(Rigid *rigid, int32_t *owners)
{
  PetscFunctionBeginUser;
  PetscCall(halo_fetch(rigid, owners, sizeof *owners));
  for (int which = 0; which < EDGE_LISTS; which++) {
    const EdgeList list = edge_list(rigid, which);
    for (size_t i = 0; i < list.count; i++)
      if (edge_at(list, i)->rank_b != NO_RANK) edge_at(list, i)->rank_b = owners[edge_at(list, i)->b];
  }
  PetscCall(move_pairs(rigid, owners));
  if (rigid->has_glue) PetscCall(move_bonds(rigid, owners));
  if (rigid->has_joints) PetscCall(move_joints(rigid, owners));
  PetscCall(move_bodies(rigid, owners));
  PetscCall(halo_open(rigid));
  rigid->regrouped = true;
  PetscFunctionReturn(0);
}

static const Edge no_edge = {NO_BODY, NO_BODY, -1, -1, NO_RANK};

PetscErrorCode shard_bodies(Rigid *rigid)
{
  Bodies former = guests_dismiss(rigid);
  int any_move = false;
  PetscFunctionBeginUser;
  for (size_t i = 0; i < rigid->joint_edges.count; i++)
    if (rigid->joints.held.items[i].broken) rigid->joint_edges.items[i] = no_edge;
  PetscCall(halo_open(rigid));
  int32_t *owners = NEW(int32_t, rigid->owned + rigid->halo.ids.count);
  PetscCall(plan_chunks(rigid, owners));
  for (size_t i = 0; i < rigid->owned; i++) any_move |= owners[i] != rigid->world->rank;
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &any_move, 1, MPI_INT, MPI_MAX, rigid->world->comm));
  if (any_move) PetscCall(move_as_planned(rigid, owners));
  free(owners);
  PetscCall(guests_invite(rigid, &former));
  PetscCall(chunks_list(rigid));
  PetscFunctionReturn(0);
}

PetscErrorCode shard_home(Rigid *rigid)
{
  const size_t ghosts = rigid->first_guest - rigid->owned;
  Bodies former = guests_dismiss(rigid);
  int32_t *homes = NEW(int32_t, rigid->owned);
  PetscFunctionBeginUser;
  for (size_t i = 0; i < rigid->owned; i++) homes[i] = home_rank(rigid, rigid->bodies.items[i].id);
  PetscCall(move_bodies(rigid, homes));
  for (size_t i = 0; i < former.count; i++)
    if (i < ghosts)
      body_release(rigid, &former.items[i]);
    else
      LIST_PUSH(rigid->bodies, former.items[i]);
  rigid->pairs.count = rigid->contacts.count = rigid->spare_contacts.count = rigid->bonds.count = 0;
  rigid->is_dealt = false;
  rigid->regrouped = true;
  free(former.items);
  free(homes);
  PetscCall(chunks_clear(rigid));
  PetscFunctionReturn(0);
}

PetscErrorCode shard_joints_home(Rigid *rigid)
{
  rigid->joint_edges.count = 0;
  for (size_t i = 0; i < rigid->joints.held.count; i++) {
    const Joint *joint = &rigid->joints.held.items[i];
    int64_t a = joint->bodies[0], b = joint->bodies[1];
    if (!id_is_dynamic(rigid, a) || (id_is_dynamic(rigid, b) && b < a)) SWAP(int64_t, a, b);
    LIST_PUSH(rigid->joint_edges, joint->broken ? no_edge : edge_at_home(rigid, a, b));
  }
  return move_joints(rigid, NULL);
}
