/* From a file's bytes to a deck that every rank holds. */
#include <errno.h>
#include <fcntl.h>
#include <iconv.h>
#include <poll.h>
#include <string.h>
#include <unistd.h>

#include "deck/node.h"

enum { PIPE_PATIENCE_MS = 2000 };

static PetscErrorCode read_utf16(DeckNode *root, const char *bytes, size_t length)
{
  iconv_t converter = iconv_open("UTF-8", "UTF-16");
  DeckCheck((intptr_t)converter != -1, root, "this system cannot read UTF-16; save the deck as UTF-8");
  size_t room = 2 * length;
  char *utf8 = NEW(char, room), *from = (char *)bytes, *to = utf8;
  const bool whole = iconv(converter, &from, &length, &to, &room) != (size_t)-1;
  iconv_close(converter);
  const PetscErrorCode code = whole ? node_read_yaml(root, utf8, (size_t)(to - utf8))
                                    : deck_refuse(root, "this UTF-16 text is damaged; save the deck as UTF-8");
  free(utf8);
  return code;
}

PetscErrorCode deck_parse(const char *path, const char *yaml, size_t length, Deck **out)
{
  Deck *deck = *out = NEW(Deck, 1);
  const bool utf16 = length >= 2 && (!memcmp(yaml, "\xff\xfe", 2) || !memcmp(yaml, "\xfe\xff", 2));
  PetscFunctionBeginUser;
  deck->path = text_format("%s", path);
  deck->root = node_new(deck, NULL, NULL, NODE_NULL);
  PetscCall((utf16 ? read_utf16 : node_read_yaml)(deck->root, yaml, length));
  DeckCheck(deck->root->kind != NODE_NULL, deck->root, "the deck is empty; start it with a line like time: {end: 1}");
  DeckCheck(deck->root->kind == NODE_MAP, deck->root, "this is not a deck; write sections like time: {end: 1}");
  PetscFunctionReturn(0);
}

/* A plain open would wait for ever on a named pipe that nothing writes to. Here that reads as empty, after a while. */
static FILE *open_patiently(const char *path, bool *silent)
{
  const int descriptor = open(path, O_RDONLY | O_NONBLOCK);
  if (descriptor < 0) return NULL;
  *silent = poll(&(struct pollfd){.fd = descriptor, .events = POLLIN}, 1, PIPE_PATIENCE_MS) == 0;
  fcntl(descriptor, F_SETFL, 0);
  return fdopen(descriptor, "rb");
}

static PetscErrorCode read_file(const char *path, char *bytes, int *length)
{
  bool silent;
  PetscFunctionBeginUser;
  FILE *file = open_patiently(path, &silent);
  InputCheck(file, "%s: cannot open the deck (%s); check its path", path, strerror(errno));
  *length = (int)fread(bytes, 1, DECK_MOST_BYTES + 1, file);
  const int fault = ferror(file) ? errno : 0;
  fclose(file);
  InputCheck(!fault, "%s: cannot read the deck (%s); name a YAML file", path, strerror(fault));
  InputCheck(*length || !silent, "%s: nothing writes to this pipe; name a YAML file", path);
  InputCheck(*length <= DECK_MOST_BYTES,
             "%s: a deck may hold %d MB; name a YAML file, and make copies of a body with `repeat`", path,
             DECK_MOST_BYTES >> 20);
  PetscFunctionReturn(0);
}

static PetscErrorCode share_file(MPI_Comm comm, const char *path, char *bytes, int *length)
{
  int rank;
  PetscFunctionBeginUser;
  PetscCallMPI(MPI_Comm_rank(comm, &rank));
  PetscCall(error_agree(comm, rank == 0 ? read_file(path, bytes, length) : 0));
  PetscCallMPI(MPI_Bcast(length, 1, MPI_INT, 0, comm));
  PetscCallMPI(MPI_Bcast(bytes, *length, MPI_CHAR, 0, comm));
  PetscFunctionReturn(0);
}

PetscErrorCode deck_load(MPI_Comm comm, const char *path, Deck **deck)
{
  char *bytes = NEW(char, DECK_MOST_BYTES + 1);
  int length = 0;
  *deck = NULL;
  PetscErrorCode code = share_file(comm, path, bytes, &length);
  if (!code) code = deck_parse(path, bytes, (size_t)length, deck);
  free(bytes);
  return code;
}
