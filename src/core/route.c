#include "core/route.h"

#include <string.h>

#include "core/exchange.h"

PetscErrorCode route_open(const World *world, const int32_t *ranks, size_t count, Route *route)
{
  const Buckets by_rank = buckets_new(ranks, count, (size_t)world->ranks);
  Outbox notices = {.record_size = sizeof(Leg)};
  PetscFunctionBeginUser;
  *route = (Route){.order = by_rank.order, .sent = (size_t)by_rank.starts[world->ranks]};
  for (int rank = 0; rank < world->ranks; rank++) {
    const int items = by_rank.starts[rank + 1] - by_rank.starts[rank];
    if (!items) continue;
    LIST_PUSH(route->out, (Leg){rank, items});
    *(Leg *)outbox_add(&notices, rank) = (Leg){world->rank, items};
  }
  free(by_rank.starts);
  PetscCall(outbox_deliver(world->comm, &notices, &route->in.items, &route->in.count));
  for (size_t i = 0; i < route->in.count; i++) route->received += (size_t)route->in.items[i].count;
  route->requests = NEW(MPI_Request, route->in.count + route->out.count);
  PetscCall(PetscCommDuplicate(world->comm, &route->comm, &route->tag));
  PetscFunctionReturn(0);
}

PetscErrorCode route_close(Route *route)
{
  PetscFunctionBeginUser;
  if (route->requests) PetscCall(PetscCommDestroy(&route->comm));
  free(route->requests);
  free(route->packed.items);
  free(route->in.items);
  free(route->out.items);
  free(route->order);
  *route = (Route){0};
  PetscFunctionReturn(0);
}

static PetscErrorCode trade(Route *route, const Legs *to, const char *given, const Legs *from, char *taken, size_t size)
{
  MPI_Request *request = route->requests;
  PetscFunctionBeginUser;
  if (!to->count && !from->count) PetscFunctionReturn(0);
  for (const Leg *leg = from->items; leg < from->items + from->count; taken += size * (size_t)leg++->count)
    PetscCallMPI(MPI_Irecv(taken, leg->count * (int)size, MPI_BYTE, leg->rank, route->tag, route->comm, request++));
  for (const Leg *leg = to->items; leg < to->items + to->count; given += size * (size_t)leg++->count)
    PetscCallMPI(MPI_Isend(given, leg->count * (int)size, MPI_BYTE, leg->rank, route->tag, route->comm, request++));
  PetscCallMPI(MPI_Waitall((int)(request - route->requests), route->requests, MPI_STATUSES_IGNORE));
  PetscFunctionReturn(0);
}

PetscErrorCode route_forward(Route *route, const void *items, size_t size, void *arrivals)
{
  LIST_RESERVE(route->packed, route->sent * size);
  for (size_t i = 0; i < route->sent; i++)
    memcpy(route->packed.items + size * i, (const char *)items + size * (size_t)route->order[i], size);
  return trade(route, &route->out, route->packed.items, &route->in, arrivals, size);
}

PetscErrorCode route_back(Route *route, void *arrivals, size_t size, void *items)
{
  PetscFunctionBeginUser;
  LIST_RESERVE(route->packed, route->sent * size);
  PetscCall(trade(route, &route->in, arrivals, &route->out, route->packed.items, size));
  for (size_t i = 0; i < route->sent; i++)
    memcpy((char *)items + size * (size_t)route->order[i], route->packed.items + size * i, size);
  PetscFunctionReturn(0);
}
