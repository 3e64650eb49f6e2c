/* Sends records to ranks that do not know they are coming. The cost grows with the number of partners, not with the
 * size of the communicator (the NBX protocol of Hoefler, Siebert and Lumsdaine, PPoPP 2010). */
#pragma once

#include <petscsys.h>

#include "core/memory.h"

typedef struct {
  size_t record_size; /* set this and leave the rest zero */
  LIST(int) ranks;
  LIST(char) bytes;
} Outbox;

/* Room for one record addressed to `rank`, which may be this one. Fill it before the next call. */
void *outbox_add(Outbox *outbox, int rank);

/* Adds bytes of any length as a row of records, the last filled up with zeros. */
void outbox_add_bytes(Outbox *outbox, int rank, const void *bytes, size_t length);

/* Collective. Delivers the records and releases the outbox's memory; the outbox can be filled again.
 * Records arrive in order of sender, then of adding. `received` is the address of a pointer; the caller frees it. */
PetscErrorCode outbox_deliver(MPI_Comm comm, Outbox *outbox, void *received, size_t *count);
