#include "io/stash.h"

#include <string.h>

#include "grid/block.h"

static size_t padded_count(const ViewGrid *grid)
{
  size_t count = 1;
  for (int axis = 0; axis < 3; axis++) count *= grid->n[0] ? (size_t)(grid->n[axis] + 2 * grid->ghost[axis]) : 0;
  return count;
}

static void detach_array(View *view, ViewArray *array)
{
  const void *data = array->data;
  size_t size = view_item_size(array);
  array->name = view_name(view, "", array->name);
  if (array->location == IN_TEXT) {
    const Text *text = data;
    data = text->chars;
    size = text->length;
    array->components = (int)size;
  } else if (array->location != ON_EVERY_RANK) {
    size *= array->location == ON_POINTS ? view->point_count : padded_count(&view->grid);
  }
  array->data = view_scratch(view, size, 1);
  if (size) memcpy(array->data, data, size);
}

PetscErrorCode stash_add(Stash *stash, const StateView *state)
{
  View view;
  const PetscErrorCode code = view_open_state(state, &view);
  view.name = view_name(&view, "", state->name);
  for (size_t n = 0; n < view.arrays.count && !code; n++) detach_array(&view, &view.arrays.items[n]);
  LIST_PUSH(*stash, view);
  return code;
}

void stash_clear(Stash *stash)
{
  for (size_t n = 0; n < stash->count; n++) view_close(&stash->items[n]);
  free(stash->items);
  *stash = (Stash){0};
}

/* A rank's own values, by their index on the lattice whose cell 0 starts at `origin`. */
static Range own_values(const ViewGrid *grid, Location location, const double origin[3])
{
  Range range = {0};
  for (int axis = 0; axis < 3 && grid->n[0]; axis++) {
    const bool has_last_face = (int)location == axis && grid->start[axis] + grid->n[axis] == grid->cells[axis];
    range.lo[axis] = grid->start[axis] + (int)lround((grid->origin[axis] - origin[axis]) / grid->spacing[axis]);
    range.hi[axis] = range.lo[axis] + grid->n[axis] + has_last_face;
  }
  return range;
}

/* One rank's array, and what every rank has of it. */
typedef struct {
  const ViewGrid *grid;
  const ViewArray *array;
  Range own, *all;
} Spread;

static PetscErrorCode spread_gather(MPI_Comm comm, int ranks, const double origin[3], Spread *spread)
{
  PetscFunctionBeginUser;
  spread->own = own_values(spread->grid, spread->array->location, origin);
  spread->all = NEW(Range, ranks);
  PetscCallMPI(MPI_Allgather(&spread->own, sizeof(Range), MPI_BYTE, spread->all, sizeof(Range), MPI_BYTE, comm));
  PetscFunctionReturn(0);
}

/* The type that picks a part of the own values out of the padded array. */
static PetscErrorCode describe_part(const Spread *spread, Range part, MPI_Datatype *type)
{
  int padded[3], counts[3], starts[3];
  MPI_Datatype item;
  PetscFunctionBeginUser;
  for (int axis = 0; axis < 3; axis++) {
    padded[axis] = spread->grid->n[axis] + 2 * spread->grid->ghost[axis];
    counts[axis] = part.hi[axis] - part.lo[axis];
    starts[axis] = part.lo[axis] - spread->own.lo[axis] + spread->grid->ghost[axis];
  }
  PetscCallMPI(MPI_Type_contiguous((int)view_item_size(spread->array), MPI_BYTE, &item));
  PetscCallMPI(MPI_Type_create_subarray(3, padded, counts, starts, MPI_ORDER_FORTRAN, item, type));
  PetscCallMPI(MPI_Type_commit(type));
  PetscCallMPI(MPI_Type_free(&item));
  PetscFunctionReturn(0);
}

typedef LIST(MPI_Request) Requests;

/* Starts a message for each rank whose values in `other` meet this rank's in `own`. */
static PetscErrorCode post(MPI_Comm comm, int ranks, int tag, const Spread *own, const Spread *other, bool sends,
                           Requests *requests)
{
  PetscFunctionBeginUser;
  for (int rank = 0; rank < ranks; rank++) {
    const Range part = range_meet(own->own, other->all[rank]);
    MPI_Datatype type;
    if (range_is_empty(part)) continue;
    PetscCall(describe_part(own, part, &type));
    MPI_Request *request = &requests->items[requests->count++];
    PetscCallMPI(sends ? MPI_Isend(own->array->data, 1, type, rank, tag, comm, request)
                       : MPI_Irecv(own->array->data, 1, type, rank, tag, comm, request));
    PetscCallMPI(MPI_Type_free(&type));
  }
  PetscFunctionReturn(0);
}

static PetscErrorCode move_field(MPI_Comm comm, Spread from, Spread to)
{
  Requests requests = {0};
  int ranks, tag;
  PetscFunctionBeginUser;
  PetscCallMPI(MPI_Comm_size(comm, &ranks));
  PetscCall(PetscCommGetNewTag(comm, &tag));
  PetscCall(spread_gather(comm, ranks, to.grid->origin, &from));
  PetscCall(spread_gather(comm, ranks, to.grid->origin, &to));
  LIST_RESERVE(requests, 2 * (size_t)ranks);
  PetscCall(post(comm, ranks, tag, &to, &from, false, &requests));
  PetscCall(post(comm, ranks, tag, &from, &to, true, &requests));
  PetscCallMPI(MPI_Waitall((int)requests.count, requests.items, MPI_STATUSES_IGNORE));
  free(requests.items);
  free(from.all);
  free(to.all);
  PetscFunctionReturn(0);
}

static PetscErrorCode load_view(MPI_Comm comm, const View *saved, View *view)
{
  PetscFunctionBeginUser;
  view->point_count = saved->point_count;
  for (ViewArray *array = view->arrays.items; array < view->arrays.items + view->arrays.count; array++) {
    const ViewArray *kept = view_find(saved, array->name);
    if (!kept || array->location == ON_POINTS) {
      array->data = kept ? kept->data : NULL;
    } else if (array->location == IN_TEXT) {
      ((Text *)array->data)->length = 0;
      text_add(array->data, "%.*s", kept->components, (const char *)kept->data);
    } else if (array->location == ON_EVERY_RANK) {
      memcpy(array->data, kept->data, view_item_size(array));
    } else {
      PetscCall(move_field(comm, (Spread){&saved->grid, .array = kept}, (Spread){&view->grid, .array = array}));
    }
  }
  PetscFunctionReturn(0);
}

PetscErrorCode stash_restore(const Stash *stash, MPI_Comm comm, const StateView *state)
{
  const View nothing = {0}, *saved = &nothing;
  View view;
  for (size_t n = 0; n < stash->count; n++)
    if (!strcmp(stash->items[n].name, state->name)) saved = &stash->items[n];
  PetscErrorCode code = view_open_state(state, &view);
  if (!code) code = load_view(comm, saved, &view);
  if (!code && state->restore) code = state->restore(state->solver, &view);
  view_close(&view);
  return code;
}
