/* Makes the bodies that a cache supplies. */
#include "rigid/replay/replay.h"
#include "rigid/roster.h"

/* What the cache has settled. A deck that made the cache may still give these, with the values that it had. */
static void warn_of_overruled_keys(World *world, const Group *group)
{
  static const char *const keys[] = {"shape", "repeat",  "position", "rotation", "velocity",
                                     "spin",  "density", "fracture", "hold"};
  const DeckNode *origin = group->recorded->origin;
  for (int i = 0; i < LENGTH(keys) && deck_find(origin, "shape"); i++) {
    const DeckNode *given = deck_find(group->node, keys[i]), *was = deck_find(origin, keys[i]);
    const uint64_t digest = given ? deck_digest(given, NULL) : 0;
    if (digest && !(was && deck_digest(was, NULL) == digest))
      deck_warn(world, given, "has no effect: the cache supplies the bodies, and its run had another value");
  }
}

void replay_read_group(Rigid *rigid, Group *group)
{
  const Recorded *recorded = group->recorded;
  const Vec3 repeat = deck_vector(recorded->origin, "repeat");
  for (int axis = 0; axis < 3; axis++) group->repeat[axis] = (int64_t)greater(repeat.at[axis], 1);
  group->copies = recorded->count;
  group->motion = recorded->motion == MOTION_STATIC ? MOTION_STATIC : MOTION_PRESCRIBED;
  if (recorded->has_riders) group->motion = MOTION_DYNAMIC;
  rigid->has_recorded = true;
  warn_of_overruled_keys(rigid->world, group);
}

bool id_is_recorded(const Rigid *rigid, int64_t id)
{
  return rigid->has_recorded && id >= 0 && rigid->groups.items[group_of(rigid, id)].recorded;
}

static PetscErrorCode add_bodies(Rigid *rigid, Recording *recording)
{
  RecordedBodies read = {0};
  PetscErrorCode code = recording->read_bodies(recording, &read);
  for (const RecordedBody *body = read.items; body < read.items + read.count; body++) {
    LIST_PUSH(rigid->bodies, (Body){.group = body->start.group, .shape = body->shape});
    if (!code) code = body_make_recorded(rigid, body, &rigid->bodies.items[rigid->bodies.count - 1]);
  }
  free(read.items);
  return error_agree(rigid->world->comm, code);
}

static bool is_first_of_recording(const Rigid *rigid, const Group *group)
{
  for (const Group *other = rigid->groups.items; other < group; other++)
    if (other->recorded && other->recorded->recording == group->recorded->recording) return false;
  return true;
}

PetscErrorCode replay_make_bodies(Rigid *rigid)
{
  PetscFunctionBeginUser;
  for (const Group *group = rigid->groups.items; group < rigid->groups.items + rigid->groups.count; group++)
    if (group->recorded && is_first_of_recording(rigid, group))
      PetscCall(add_bodies(rigid, group->recorded->recording));
  if (rigid->bodies.count) qsort(rigid->bodies.items, rigid->bodies.count, sizeof(Body), bodies_compare);
  int *planes = NEW(int, rigid->groups.count);
  for (const Body *body = rigid->bodies.items; body < rigid->bodies.items + rigid->bodies.count; body++)
    planes[body->group] |= body->shape->kind == SHAPE_PLANE;
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, planes, (int)rigid->groups.count, MPI_INT, MPI_MAX, rigid->world->comm));
  for (size_t i = 0; i < rigid->groups.count; i++) rigid->groups.items[i].is_plane |= planes[i];
  free(planes);
  PetscFunctionReturn(0);
}

PetscErrorCode replay_copy_bodies(const Rigid *rigid, BodyIds *ids, Bodies *copies)
{
  typedef struct {
    int64_t id;
    int32_t rank;
  } Request;
  Outbox asking = {.record_size = sizeof(Request)}, answers = {.record_size = sizeof(Body)};
  ShapeWishes wishes = {0};
  Request *requests;
  Body *arrived;
  size_t count;
  PetscFunctionBeginUser;
  for (size_t i = 0; i < ids->count; i++)
    *(Request *)outbox_add(&asking, home_rank(rigid, ids->items[i])) = (Request){ids->items[i], rigid->world->rank};
  free(ids->items);
  PetscCall(outbox_deliver(rigid->world->comm, &asking, &requests, &count));
  for (size_t i = 0; i < count; i++)
    *(Body *)outbox_add(&answers, requests[i].rank) = rigid->bodies.items[body_find(rigid, requests[i].id)];
  free(requests);
  PetscCall(outbox_deliver(rigid->world->comm, &answers, &arrived, &count));
  for (size_t i = 0; i < count; i++)
    LIST_PUSH(wishes, (ShapeWish){arrived[i].id, home_rank(rigid, arrived[i].id), &arrived[i].shape});
  PetscCall(shapes_fetch(rigid, &wishes));
  for (size_t i = 0; i < count; i++) LIST_PUSH(*copies, arrived[i]);
  free(arrived);
  PetscFunctionReturn(0);
}
