/* Shows the bodies to the ranks whose part of a fluid they touch. */
#include "core/exchange.h"
#include "rigid/state.h"

static int by_id(const void *a, const void *b)
{
  const int64_t first = ((const BodyImage *)a)->id, second = ((const BodyImage *)b)->id;
  return (first > second) - (first < second);
}

static void return_shapes(const Rigid *rigid, LentShapes *shapes)
{
  for (size_t i = 0; i < shapes->count; i++)
    shape_return(rigid, group_of(rigid, shapes->items[i].id), shapes->items[i].shape);
  free(shapes->items);
}

/* A body that was here last time keeps its shape, so a hull is not built again, and its address stays the same. */
static PetscErrorCode attach_shapes(Rigid *rigid)
{
  LentShapes former = rigid->image_shapes;
  size_t next = 0;
  PetscFunctionBeginUser;
  rigid->image_shapes = (LentShapes){0};
  for (size_t i = 0; i < rigid->images.count; i++) {
    BodyImage *image = &rigid->images.items[i];
    LentShape lent = {image->id, NULL};
    while (next < former.count && former.items[next].id < image->id) next++;
    if (next < former.count && former.items[next].id == image->id)
      SWAP(Shape *, lent.shape, former.items[next].shape);
    else
      PetscCall(shape_borrow(rigid, group_of(rigid, image->id), image->id, &lent.shape));
    LIST_PUSH(rigid->image_shapes, lent);
    image->shape = lent.shape;
  }
  return_shapes(rigid, &former);
  PetscFunctionReturn(0);
}

PetscErrorCode rigid_share_bodies(Rigid *rigid, RanksTouching ranks_touching, const void *context,
                                  const BodyImage **bodies, size_t *count)
{
  Outbox outbox = {.record_size = sizeof(BodyImage)};
  int *ranks = NEW(int, rigid->world->ranks);
  PetscFunctionBeginUser;
  for (size_t i = 0; i < rigid->owned; i++) {
    const Body *body = &rigid->bodies.items[i];
    const BodyImage image = {body->id,       body->shape, body_pose(body), body->centre,
                             body->velocity, body->spin,  body->earlier};
    const int rank_count = ranks_touching(context, &image, ranks);
    for (int r = 0; r < rank_count; r++) *(BodyImage *)outbox_add(&outbox, ranks[r]) = image;
  }
  free(ranks);
  free(rigid->images.items);
  PetscCall(outbox_deliver(rigid->world->comm, &outbox, &rigid->images.items, &rigid->images.count));
  if (rigid->images.count) qsort(rigid->images.items, rigid->images.count, sizeof(BodyImage), by_id);
  PetscCall(attach_shapes(rigid));
  *bodies = rigid->images.items;
  *count = rigid->images.count;
  PetscFunctionReturn(0);
}

void images_release(Rigid *rigid)
{
  return_shapes(rigid, &rigid->image_shapes);
  free(rigid->images.items);
}
