/* A body's load is summed on the ranks that draw it, which do not know its owner. So both go to a meeting place that
 * follows from its id: they with their parts, and the owner with a request. */
#include "couple/loads.h"

#include "core/exchange.h"

typedef struct {
  int64_t id;
  int asker; /* the owner's rank; -1 in a part */
  size_t row;
  Vec3 force, torque;
} Load;

typedef struct {
  const BodyImage *bodies;
  size_t count;
  Load *parts;
} Drawn;

static void add_part(void *context, int32_t body, Vec3 point, Vec3 force)
{
  const Drawn *drawn = context;
  if ((size_t)body >= drawn->count) return; /* a periodic face that a body at the other end has closed */
  Load *load = &drawn->parts[body];
  load->force = vec_add(load->force, force);
  load->torque = vec_add(load->torque, vec_cross(vec_sub(point, drawn->bodies[body].centre), force));
}

/* Within an id, parts come first, by rank, so that the sum's order is fixed. */
static int by_id_then_asker(const void *first, const void *second)
{
  const Load *a = first, *b = second;
  if (a->id != b->id) return a->id < b->id ? -1 : 1;
  return a->asker != b->asker ? a->asker - b->asker : (a->row > b->row) - (a->row < b->row);
}

/* Neighbouring ids meet on one rank. They tend to be neighbours in space, so a rank has few partners. */
static int meeting_place(const World *world, int64_t id, int64_t last_id)
{
  return (int)(id / (last_id / world->ranks + 1));
}

static PetscErrorCode send_parts_and_requests(const Loads *loads, const View *view, Outbox *outbox)
{
  const World *world = loads->world;
  const int64_t *ids = view_find(view, "id")->data;
  int64_t last_id = 0;
  Drawn drawn;
  PetscFunctionBeginUser;
  drawn.bodies = obstacles_drawn(loads->obstacles, &drawn.count);
  for (size_t n = 0; n < drawn.count; n++) last_id = PetscMax(last_id, drawn.bodies[n].id);
  for (size_t row = 0; row < view->point_count; row++) last_id = PetscMax(last_id, ids[row]);
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &last_id, 1, MPI_INT64_T, MPI_MAX, world->comm));
  drawn.parts = NEW(Load, drawn.count);
  if (loads->liquid)
    liquid_visit_loads(loads->liquid, add_part, &drawn);
  else
    PetscCall(gas_visit_loads(loads->gas, add_part, &drawn));
  for (size_t n = 0; n < drawn.count; n++) {
    const Load part = {drawn.bodies[n].id, -1, (size_t)world->rank, drawn.parts[n].force, drawn.parts[n].torque};
    *(Load *)outbox_add(outbox, meeting_place(world, part.id, last_id)) = part;
  }
  for (size_t row = 0; row < view->point_count; row++)
    *(Load *)outbox_add(outbox, meeting_place(world, ids[row], last_id)) =
        (Load){.id = ids[row], .asker = world->rank, .row = row};
  free(drawn.parts);
  PetscFunctionReturn(0);
}

static PetscErrorCode fill_view(void *self, View *view)
{
  const Loads *loads = self;
  Outbox outbox = {.record_size = sizeof(Load)};
  Load *received, total = {.id = -1};
  size_t count;
  PetscFunctionBeginUser;
  if (view->purpose != VIEW_FOR_PROBES) PetscFunctionReturn(0);
  PetscCall(send_parts_and_requests(loads, view, &outbox));
  PetscCall(outbox_deliver(loads->world->comm, &outbox, &received, &count));
  if (count) qsort(received, count, sizeof(Load), by_id_then_asker);
  for (size_t n = 0; n < count; n++) {
    if (received[n].id != total.id) total = (Load){.id = received[n].id};
    total.force = vec_add(total.force, received[n].force);
    total.torque = vec_add(total.torque, received[n].torque);
    total.row = received[n].row;
    if (received[n].asker >= 0) *(Load *)outbox_add(&outbox, received[n].asker) = total;
  }
  free(received);

  Vec3 *forces = view_scratch(view, view->point_count, sizeof(Vec3)),
       *torques = view_scratch(view, view->point_count, sizeof(Vec3));
  PetscCall(outbox_deliver(loads->world->comm, &outbox, &received, &count));
  for (size_t n = 0; n < count; n++) {
    forces[received[n].row] = received[n].force;
    torques[received[n].row] = received[n].torque;
  }
  free(received);
  view_add(view, (ViewArray){"fluid_force", "fx fy fz", ON_POINTS, VALUE_FLOAT64, 3, forces});
  view_add(view, (ViewArray){"fluid_torque", "tx ty tz", ON_POINTS, VALUE_FLOAT64, 3, torques});
  PetscFunctionReturn(0);
}

bool loads_are_used(const DeckNode *node)
{
  static const char *const symbols[] = {"fx", "fy", "fz", "tx", "ty", "tz"};
  bool used = false;
  for (int n = 0; n < LENGTH(symbols); n++) used = used || deck_uses(node, symbols[n]);
  return used;
}

void loads_publish(Loads *loads, const DeckNode *probes)
{
  if (loads_are_used(probes))
    LIST_PUSH(loads->world->publishers, (Publisher){"transforms", VIEW_POINTS, fill_view, loads});
}
