/* Where a rank gets a shape. Equal copies share their group's, other copies are cast from its mould, and that of a
 * piece or a cached body is sent by the rank that owns it. */
#include <string.h>

#include "geometry/pack.h"
#include "rigid/roster.h"

PetscErrorCode shape_borrow(const Rigid *rigid, int32_t group, int64_t copy, Shape **shape)
{
  Binding bindings[BODY_BINDINGS];
  *shape = rigid->groups.items[group].shape;
  if (*shape) return 0;
  body_bind(rigid, &(Body){.group = group, .copy = copy}, 0, bindings);
  return mould_cast(rigid->groups.items[group].mould, bindings, BODY_BINDINGS, shape);
}

void shape_return(const Rigid *rigid, int32_t group, Shape *shape)
{
  if (group != WALL_GROUP && shape != rigid->groups.items[group].shape) shape_free(shape);
}

typedef struct {
  int64_t id;
  int32_t rank;
  uint32_t wish;
} Request;

/* A shape travels as the number of its wish and its bytes, filled up to whole blocks. */
enum { BLOCK = 64 };

static void send_shape(Outbox *outbox, Request request, const Shape *shape, ShapeBytes *bytes)
{
  LIST_RESERVE(*bytes, sizeof request.wish);
  memcpy(bytes->items, &request.wish, bytes->count = sizeof request.wish);
  shape_pack(shape, bytes);
  outbox_add_bytes(outbox, request.rank, bytes->items, bytes->count);
}

/* Collective. */
static PetscErrorCode ask_owners(const Rigid *rigid, Outbox *asking, const ShapeWish *wishes)
{
  Outbox answers = {.record_size = BLOCK};
  ShapeBytes bytes = {0};
  Request *requests;
  uint8_t *blocks;
  size_t count;
  PetscFunctionBeginUser;
  PetscCall(outbox_deliver(rigid->world->comm, asking, &requests, &count));
  for (size_t i = 0; i < count; i++)
    send_shape(&answers, requests[i], rigid->bodies.items[body_find(rigid, requests[i].id)].shape, &bytes);
  free(bytes.items);
  free(requests);
  PetscCall(outbox_deliver(rigid->world->comm, &answers, &blocks, &count));
  for (size_t block = 0; wishes && block < count;) {
    uint32_t wish;
    memcpy(&wish, blocks + BLOCK * block, sizeof wish);
    const uint8_t *cursor = blocks + BLOCK * block + sizeof wish;
    *wishes[wish].shape = shape_unpack(&cursor);
    block = ((size_t)(cursor - blocks) + BLOCK - 1) / BLOCK;
  }
  free(blocks);
  PetscFunctionReturn(0);
}

PetscErrorCode shapes_fetch(const Rigid *rigid, ShapeWishes *wishes)
{
  Outbox asking = {.record_size = sizeof(Request)};
  PetscFunctionBeginUser;
  for (uint32_t i = 0; i < wishes->count; i++) {
    const ShapeWish wish = wishes->items[i];
    const int32_t group = group_of(rigid, wish.id);
    if (!group_is_cast(&rigid->groups.items[group]))
      *(Request *)outbox_add(&asking, wish.owner) = (Request){wish.id, rigid->world->rank, i};
    else
      PetscCall(shape_borrow(rigid, group, wish.id - rigid->groups.items[group].first_id, wish.shape));
  }
  if (rigid->has_pieces || rigid->has_recorded) PetscCall(ask_owners(rigid, &asking, wishes->items));
  free(wishes->items);
  PetscFunctionReturn(0);
}
