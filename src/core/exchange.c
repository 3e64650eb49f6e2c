#include "core/exchange.h"

#include <limits.h>
#include <string.h>

typedef struct {
  int rank;
  size_t first, count; /* in records */
} Parcel;

typedef LIST(Parcel) Parcels;

void *outbox_add(Outbox *outbox, int rank)
{
  LIST_PUSH(outbox->ranks, rank);
  outbox->bytes.count += outbox->record_size;
  LIST_RESERVE(outbox->bytes, outbox->bytes.count);
  return outbox->bytes.items + outbox->bytes.count - outbox->record_size;
}

void outbox_add_bytes(Outbox *outbox, int rank, const void *bytes, size_t length)
{
  const size_t size = outbox->record_size;
  for (size_t done = 0; done < length; done += size)
    memcpy(memset(outbox_add(outbox, rank), 0, size), (const char *)bytes + done, PetscMin(size, length - done));
}

static int by_rank(const void *a, const void *b)
{
  return ((const Parcel *)a)->rank - ((const Parcel *)b)->rank;
}

/* The parcel for a rank, in a list sorted by rank. It is made if there is none. */
static Parcel *parcel_for(Parcels *parcels, int rank)
{
  const Parcel empty = {.rank = rank};
  Parcel *parcel = parcels->count ? bsearch(&empty, parcels->items, parcels->count, sizeof(Parcel), by_rank) : NULL;
  if (parcel) return parcel;
  LIST_PUSH(*parcels, empty);
  for (parcel = &parcels->items[parcels->count - 1]; parcel > parcels->items && parcel[-1].rank > rank; parcel--)
    SWAP(Parcel, parcel[0], parcel[-1]);
  return parcel;
}

/* Groups the records by destination with a counting sort, which keeps their order. */
static char *pack(const Outbox *outbox, Parcels *parcels)
{
  for (size_t i = 0; i < outbox->ranks.count; i++) parcel_for(parcels, outbox->ranks.items[i])->count++;
  for (size_t i = 0, first = 0; i < parcels->count; i++) {
    parcels->items[i].first = first;
    first += parcels->items[i].count;
    parcels->items[i].count = 0;
  }
  const size_t size = outbox->record_size;
  char *packed = memory_resize(NULL, outbox->ranks.count, size);
  for (size_t i = 0; i < outbox->ranks.count; i++) {
    Parcel *parcel = parcel_for(parcels, outbox->ranks.items[i]);
    memcpy(packed + size * (parcel->first + parcel->count++), outbox->bytes.items + size * i, size);
  }
  return packed;
}

/* Collective. Tells each destination how many records to expect. */
static PetscErrorCode announce(MPI_Comm comm, int tag, const Parcels *outgoing, Parcels *incoming)
{
  MPI_Request *sends = NEW(MPI_Request, outgoing->count), barrier = MPI_REQUEST_NULL;
  PetscFunctionBeginUser;
  for (size_t i = 0; i < outgoing->count; i++) {
    const Parcel *parcel = &outgoing->items[i];
    PetscCallMPI(MPI_Issend(&parcel->count, 1, MPIU_SIZE_T, parcel->rank, tag, comm, &sends[i]));
  }
  for (int all_heard = 0, everyone_done = 0; !everyone_done;) {
    int waiting;
    MPI_Status status;
    PetscCallMPI(MPI_Iprobe(MPI_ANY_SOURCE, tag, comm, &waiting, &status));
    if (waiting) {
      Parcel parcel = {.rank = status.MPI_SOURCE};
      PetscCallMPI(MPI_Recv(&parcel.count, 1, MPIU_SIZE_T, parcel.rank, tag, comm, MPI_STATUS_IGNORE));
      LIST_PUSH(*incoming, parcel);
    }
    if (all_heard) {
      PetscCallMPI(MPI_Test(&barrier, &everyone_done, MPI_STATUS_IGNORE));
    } else {
      PetscCallMPI(MPI_Testall((int)outgoing->count, sends, &all_heard, MPI_STATUSES_IGNORE));
      if (all_heard) PetscCallMPI(MPI_Ibarrier(comm, &barrier));
    }
  }
  free(sends);
  if (incoming->count) qsort(incoming->items, incoming->count, sizeof(Parcel), by_rank);
  PetscFunctionReturn(0);
}

static PetscErrorCode send_and_receive(MPI_Comm user_comm, const Outbox *outbox, char **received, size_t *count)
{
  const size_t size = outbox->record_size;
  Parcels outgoing = {0}, incoming = {0};
  MPI_Comm comm;
  MPI_Datatype record;
  int tag;
  PetscFunctionBeginUser;
  /* A fresh tag, so that a rank which is already in the next delivery is not heard in this one. */
  PetscCall(PetscCommDuplicate(user_comm, &comm, &tag));
  char *packed = pack(outbox, &outgoing);
  PetscCall(announce(comm, tag, &outgoing, &incoming));

  *count = 0;
  for (size_t i = 0; i < incoming.count; i++) {
    incoming.items[i].first = *count;
    *count += incoming.items[i].count;
  }
  PetscCheck(*count <= INT_MAX && outbox->ranks.count <= INT_MAX, PETSC_COMM_SELF, PETSC_ERR_ARG_SIZ,
             "too many records for one delivery");
  *received = memory_resize(NULL, *count, size);
  PetscCall(PetscCommGetNewTag(comm, &tag));
  PetscCallMPI(MPI_Type_contiguous((int)size, MPI_BYTE, &record));
  PetscCallMPI(MPI_Type_commit(&record));
  MPI_Request *requests = NEW(MPI_Request, incoming.count + outgoing.count), *request = requests;
  for (size_t i = 0; i < incoming.count; i++) {
    const Parcel from = incoming.items[i];
    PetscCallMPI(MPI_Irecv(*received + size * from.first, (int)from.count, record, from.rank, tag, comm, request++));
  }
  for (size_t i = 0; i < outgoing.count; i++) {
    const Parcel to = outgoing.items[i];
    PetscCallMPI(MPI_Isend(packed + size * to.first, (int)to.count, record, to.rank, tag, comm, request++));
  }
  PetscCallMPI(MPI_Waitall((int)(request - requests), requests, MPI_STATUSES_IGNORE));
  PetscCallMPI(MPI_Type_free(&record));
  PetscCall(PetscCommDestroy(&comm));
  free(requests);
  free(packed);
  free(incoming.items);
  free(outgoing.items);
  PetscFunctionReturn(0);
}

PetscErrorCode outbox_deliver(MPI_Comm comm, Outbox *outbox, void *received, size_t *count)
{
  int ranks;
  char *records = NULL;
  PetscFunctionBeginUser;
  PetscCallMPI(MPI_Comm_size(comm, &ranks));
  if (ranks == 1) {
    SWAP(char *, records, outbox->bytes.items);
    *count = outbox->ranks.count;
  } else {
    PetscCall(send_and_receive(comm, outbox, &records, count));
  }
  memcpy(received, &records, sizeof records);
  free(outbox->ranks.items);
  free(outbox->bytes.items);
  *outbox = (Outbox){.record_size = outbox->record_size};
  PetscFunctionReturn(0);
}
