#include "io/relay.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "io/files.h"

enum { BLOCK = 1 << 22 };

Relay relay_begin(const World *world, const char *path)
{
  Relay relay = {world, text_format("%s", path), .draft = files_draft_name(path)};
  if (world->rank == 0) relay.file = fopen(relay.draft, "w");
  if (world->rank == 0 && !relay.file) relay.failure = errno;
  return relay;
}

static void put(Relay *relay, const char *chars, size_t length)
{
  if (length && !relay->failure && fwrite(chars, 1, length, relay->file) < length) relay->failure = errno;
}

/* A block that is not full ends a rank's text. Sends are synchronous, so that rank 0 holds only one. */
void relay_add(Relay *relay, Text *text)
{
  const World *world = relay->world;
  int tag = 0, length = BLOCK;
  PetscCallAbort(world->comm, PetscCommGetNewTag(world->comm, &tag));
  if (world->rank == 0) put(relay, text->chars, text->length);
  for (size_t sent = 0; world->rank && length == BLOCK; sent += BLOCK) {
    length = (int)PetscMin(text->length - sent, BLOCK);
    MPI_Ssend(length ? text->chars + sent : "", length, MPI_CHAR, 0, tag, world->comm);
  }
  text->length = 0;
  if (world->rank || world->ranks == 1) return;
  char *block = memory_resize(NULL, BLOCK, 1);
  for (int rank = 1; rank < world->ranks; rank += length < BLOCK) {
    MPI_Status status;
    MPI_Recv(block, BLOCK, MPI_CHAR, rank, tag, world->comm, &status);
    MPI_Get_count(&status, MPI_CHAR, &length);
    put(relay, block, (size_t)length);
  }
  free(block);
}

PetscErrorCode relay_finish(Relay *relay)
{
  if (relay->file && fclose(relay->file) && !relay->failure) relay->failure = errno;
  if (relay->file && !relay->failure && rename(relay->draft, relay->path)) relay->failure = errno;
  if (relay->failure) unlink(relay->draft);
  const PetscErrorCode code =
      relay->failure ? error_raise(ERROR_RUN, "cannot write %s: %s", relay->path, strerror(relay->failure)) : 0;
  free(relay->path);
  free(relay->draft);
  return error_agree(relay->world->comm, code);
}
