/* Carries out a plan: sends bodies, with their pairs and contacts, to their new owners. Shapes and the bodies that are
 * not dynamic never travel, since any rank can make them from the deck. */
#include "core/exchange.h"
#include "rigid/state.h"

static int pairs_compare(const void *a, const void *b)
{
  const Pair *first = a, *second = b;
  if (first->id_a != second->id_a) return first->id_a < second->id_a ? -1 : 1;
  return (first->id_b > second->id_b) - (first->id_b < second->id_b);
}

PetscErrorCode pairs_deliver(Rigid *rigid, Outbox *outbox)
{
  PairParcel *arrived;
  size_t count;
  PetscFunctionBeginUser;
  PetscCall(outbox_deliver(rigid->world->comm, outbox, &arrived, &count));
  for (size_t i = 0; i < count; i++) {
    if (arrived[i].contact.count) *contact_open(rigid, &arrived[i].pair) = arrived[i].contact;
    LIST_PUSH(rigid->pairs, arrived[i].pair);
  }
  if (count) qsort(rigid->pairs.items, rigid->pairs.count, sizeof(Pair), pairs_compare);
  free(arrived);
  PetscFunctionReturn(0);
}

/* Collective. */
static PetscErrorCode move_pairs(Rigid *rigid, const int *owners)
{
  Outbox outbox = {.record_size = sizeof(PairParcel)};
  size_t kept = 0;
  PetscFunctionBeginUser;
  for (size_t i = 0; i < rigid->pairs.count; i++) {
    Pair *pair = &rigid->pairs.items[i];
    if (owners[pair->a] == rigid->world->rank) {
      rigid->pairs.items[kept++] = *pair;
      continue;
    }
    const Contact contact = pair->contact == NO_CONTACT ? (Contact){0} : rigid->contacts.items[pair->contact];
    contact_close(rigid, pair);
    *(PairParcel *)outbox_add(&outbox, owners[pair->a]) = (PairParcel){*pair, contact};
  }
  rigid->pairs.count = kept;
  PetscCall(pairs_deliver(rigid, &outbox));
  PetscFunctionReturn(0);
}

/* Collective. The guests must be out of the list. */
static PetscErrorCode move_bodies(Rigid *rigid, const int *owners)
{
  Outbox outbox = {.record_size = sizeof(Body)};
  Body *arrived;
  size_t kept = 0, count;
  PetscFunctionBeginUser;
  for (size_t i = 0; i < rigid->owned; i++) {
    Body *body = &rigid->bodies.items[i];
    if (owners[i] == rigid->world->rank) {
      rigid->bodies.items[kept++] = *body;
      continue;
    }
    body_release(rigid, body);
    *(Body *)outbox_add(&outbox, owners[i]) = *body;
  }
  rigid->bodies.count = kept;
  PetscCall(outbox_deliver(rigid->world->comm, &outbox, &arrived, &count));
  for (size_t i = 0; i < count; i++) {
    PetscCall(shape_borrow(rigid, arrived[i].group, arrived[i].id, &arrived[i].shape));
    LIST_PUSH(rigid->bodies, arrived[i]);
  }
  rigid->owned = rigid->bodies.count;
  if (count) qsort(rigid->bodies.items, rigid->owned, sizeof(Body), bodies_compare);
  free(arrived);
  PetscFunctionReturn(0);
}

/* Collective. */
static PetscErrorCode move_as_planned(Rigid *rigid)
{
  int *owners = NEW(int, rigid->owned), any_move = false;
  PetscFunctionBeginUser;
  PetscCall(plan_owners(rigid, owners));
  for (size_t i = 0; i < rigid->owned; i++) any_move |= owners[i] != rigid->world->rank;
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &any_move, 1, MPI_INT, MPI_MAX, rigid->world->comm));
  if (any_move) {
    PetscCall(move_pairs(rigid, owners));
    PetscCall(move_bodies(rigid, owners));
  }
  free(owners);
  PetscFunctionReturn(0);
}

static int ids_compare(const void *a, const void *b)
{
  return (*(const int64_t *)a > *(const int64_t *)b) - (*(const int64_t *)a < *(const int64_t *)b);
}

static PetscErrorCode add_new_guest(Rigid *rigid, int64_t id)
{
  PetscFunctionBeginUser;
  LIST_PUSH(rigid->bodies, (Body){0});
  Body *guest = &rigid->bodies.items[rigid->bodies.count - 1];
  PetscCall(body_make(rigid, id, guest));
  if (guest->motion == MOTION_PRESCRIBED) PetscCall(path_follow(rigid, guest)); /* its owner has just done the same */
  body_sweep(rigid, guest);
  PetscFunctionReturn(0);
}

/* Keeps the former guests that are still wanted, releases the others, and makes the new ones. */
static PetscErrorCode invite_guests(Rigid *rigid, Bodies *former)
{
  LIST(int64_t) strangers = {0};
  bool *wanted = NEW(bool, former->count);
  PetscFunctionBeginUser;
  for (size_t i = 0; i < rigid->pairs.count; i++) {
    const Pair *pair = &rigid->pairs.items[i];
    if (pair->rank_b != NO_RANK) continue;
    const int32_t known = bodies_find(former->items, former->count, pair->id_b);
    if (known >= 0)
      wanted[known] = true;
    else
      LIST_PUSH(strangers, pair->id_b);
  }
  for (size_t i = 0; i < former->count; i++) {
    if (wanted[i] || former->items[i].shape->kind == SHAPE_PLANE)
      LIST_PUSH(rigid->bodies, former->items[i]);
    else
      body_release(rigid, &former->items[i]);
  }
  if (strangers.count) {
    qsort(strangers.items, strangers.count, sizeof(int64_t), ids_compare);
    for (size_t i = 0; i < strangers.count; i++)
      if (!i || strangers.items[i] != strangers.items[i - 1]) PetscCall(add_new_guest(rigid, strangers.items[i]));
    qsort(rigid->bodies.items + rigid->owned, rigid->bodies.count - rigid->owned, sizeof(Body), bodies_compare);
  }
  free(strangers.items);
  free(wanted);
  PetscFunctionReturn(0);
}

static int32_t find_owned(const Rigid *rigid, int64_t id, int32_t guess)
{
  if ((size_t)guess < rigid->owned && rigid->bodies.items[guess].id == id) return guess;
  return bodies_find(rigid->bodies.items, rigid->owned, id);
}

static void index_pairs(Rigid *rigid)
{
  const Body *guests = rigid->bodies.items + rigid->owned;
  for (size_t i = 0; i < rigid->pairs.count; i++) {
    Pair *pair = &rigid->pairs.items[i];
    pair->a = find_owned(rigid, pair->id_a, pair->a);
    if (pair->rank_b != NO_RANK)
      pair->b = find_owned(rigid, pair->id_b, pair->b);
    else
      pair->b = (int32_t)rigid->owned + bodies_find(guests, rigid->bodies.count - rigid->owned, pair->id_b);
  }
}

PetscErrorCode shard_bodies(Rigid *rigid)
{
  Bodies guests = {0};
  PetscFunctionBeginUser;
  for (size_t i = rigid->owned; i < rigid->bodies.count; i++) LIST_PUSH(guests, rigid->bodies.items[i]);
  rigid->bodies.count = rigid->owned;
  if (rigid->world->ranks > 1) PetscCall(move_as_planned(rigid));
  PetscCall(invite_guests(rigid, &guests));
  index_pairs(rigid);
  free(guests.items);
  PetscFunctionReturn(0);
}
