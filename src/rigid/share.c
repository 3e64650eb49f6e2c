/* Shows the bodies to the ranks whose part of a fluid, or of the debris, they touch. */

#include "rigid/outlets.h"
#include "rigid/roster.h"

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

/* Collective. A body that was here last time keeps its shape, so that is not made again, and its address stays the
 * same.
 */
static PetscErrorCode attach_shapes(Rigid *rigid, Showing *showing, const BodyImage *parcels, size_t count)
{
  LentShapes former = showing->shapes;
  LentShape *lent = NEW(LentShape, count);
  ShapeWishes wishes = {0};
  PetscFunctionBeginUser;
  showing->shapes = (LentShapes){lent, count, count};
  for (size_t i = 0, next = 0; i < count; i++) {
    lent[i].id = parcels[i].id;
    while (next < former.count && former.items[next].id < lent[i].id) next++;
    if (next < former.count && former.items[next].id == lent[i].id)
      SWAP(Shape *, lent[i].shape, former.items[next].shape);
    else
      LIST_PUSH(wishes, (ShapeWish){lent[i].id, parcels[i].owner, &lent[i].shape});
  }
  PetscCall(shapes_fetch(rigid, &wishes));
  showing->images.count = 0;
  for (size_t i = 0; i < count; i++) {
    LIST_PUSH(showing->images, parcels[i]);
    showing->images.items[i].shape = lent[i].shape;
  }
  return_shapes(rigid, &former);
  PetscFunctionReturn(0);
}

static BodyImage image_of(const Rigid *rigid, const Body *body)
{
  return (BodyImage){body->id,          body->shape, body_pose(body), body->centre,
                     body->velocity,    body->spin,  body->earlier,   body->motion == MOTION_STATIC,
                     rigid->world->rank};
}

void rigid_visit_bodies(const Rigid *rigid, void (*visit)(void *context, const BodyImage *body), void *context)
{
  for (size_t i = 0; i < rigid->owned; i++) {
    const BodyImage image = image_of(rigid, &rigid->bodies.items[i]);
    visit(context, &image);
  }
}

PetscErrorCode rigid_share_bodies(Rigid *rigid, Audience audience, RanksTouching ranks_touching, const void *context,
                                  const BodyImage **bodies, size_t *count)
{
  Outbox outbox = {.record_size = sizeof(BodyImage)};
  BodyImage *parcels;
  int *ranks = NEW(int, rigid->world->ranks);
  PetscFunctionBeginUser;
  for (size_t i = 0; i < rigid->owned; i++) {
    const Group *group = &rigid->groups.items[rigid->bodies.items[i].group];
    if (audience == AUDIENCE_FLUID ? group->hidden_from_gas : audience != AUDIENCE_FIRE && group->intangible) continue;
    const BodyImage image = image_of(rigid, &rigid->bodies.items[i]);
    const int rank_count = ranks_touching(context, &image, ranks);
    for (int r = 0; r < rank_count; r++) *(BodyImage *)outbox_add(&outbox, ranks[r]) = image;
  }
  free(ranks);
  PetscCall(outbox_deliver(rigid->world->comm, &outbox, &parcels, count));
  if (*count) qsort(parcels, *count, sizeof *parcels, by_id);
  rigid->is_shown = true;
  PetscCall(attach_shapes(rigid, &rigid->showings[audience], parcels, *count));
  free(parcels);
  *bodies = rigid->showings[audience].images.items;
  PetscFunctionReturn(0);
}

const DeckNode *rigid_body_entry(const Rigid *rigid, int64_t id)
{
  return rigid->groups.items[group_of(rigid, id)].node;
}

const DeckNode *rigid_body_glued_entry(const Rigid *rigid, int64_t id)
{
  const Group *group = &rigid->groups.items[group_of(rigid, id)];
  return group->recorded && !deck_find(group->node, "glue") ? group->recorded->origin : group->node;
}

void images_release(Rigid *rigid)
{
  for (Showing *showing = rigid->showings; showing < rigid->showings + AUDIENCE_COUNT; showing++) {
    return_shapes(rigid, &showing->shapes);
    free(showing->images.items);
  }
}
