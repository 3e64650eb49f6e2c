/* The checksum is a sum of one hash for each eight bytes and their place, so ranks can form it in any shares. */
#include "io/seal.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#include "core/random.h"
#include "io/files.h"

#define SEAL_FORMAT "\npumice checksum %016" PRIx64 "\n"
enum { SEAL_LENGTH = 34, BLOCK = 1 << 20, WORD = sizeof(uint64_t) };

/* Returns 0 or an errno. */
static int read_exactly(int descriptor, void *bytes, int64_t start, int64_t length)
{
  for (int64_t done = 0; done < length;) {
    const ssize_t got = pread(descriptor, (char *)bytes + done, (size_t)(length - done), start + done);
    if (got < 0 && errno == EINTR) continue;
    if (got <= 0) return got ? errno : EIO;
    done += got;
  }
  return 0;
}

/* Collective. The seal that the file's first `length` bytes should have. Returns 0 or an errno, on this rank. */
static int make_seal(const World *world, int descriptor, int64_t length, char seal[SEAL_LENGTH + 1])
{
  const int64_t blocks = (length + BLOCK - 1) / BLOCK, end = blocks * (world->rank + 1) / world->ranks;
  uint64_t *words = NEW(uint64_t, BLOCK / WORD), sum = 0;
  int failure = 0;
  for (int64_t block = blocks * world->rank / world->ranks; block < end && !failure; block++) {
    const int64_t bytes = PetscMin(BLOCK, length - block * BLOCK), count = (bytes + WORD - 1) / WORD;
    words[count - 1] = 0;
    failure = read_exactly(descriptor, words, block * BLOCK, bytes);
    for (int64_t i = 0; i < count; i++) sum += random_key(words[i], (uint64_t)(block * (BLOCK / WORD) + i));
  }
  free(words);
  MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_UINT64_T, MPI_SUM, world->comm);
  snprintf(seal, SEAL_LENGTH + 1, SEAL_FORMAT, random_key(sum, (uint64_t)length));
  return failure;
}

static int64_t agree_on_length(const World *world, int descriptor)
{
  int64_t length = world->rank == 0 ? lseek(descriptor, 0, SEEK_END) : 0;
  MPI_Bcast(&length, 1, MPI_INT64_T, 0, world->comm);
  return length;
}

int seal_add(const World *world, const char *path)
{
  char seal[SEAL_LENGTH + 1];
  const int descriptor = open(path, O_RDWR | O_CLOEXEC);
  const int unopened = descriptor < 0 ? errno : 0;
  int failure = make_seal(world, descriptor, agree_on_length(world, descriptor), seal);
  if (unopened) return unopened;
  if (!failure && world->rank == 0) failure = files_write_all(descriptor, seal);
  if (!failure && fsync(descriptor) && errno != EINVAL) failure = errno;
  return close(descriptor) && !failure ? errno : failure;
}

static PetscErrorCode open_to_read(const char *path, int *descriptor)
{
  *descriptor = open(path, O_RDONLY | O_CLOEXEC);
  InputCheck(*descriptor >= 0, "cannot read %s: %s", path, strerror(errno));
  return 0;
}

PetscErrorCode seal_check(const World *world, const char *path, bool *sound)
{
  char right[SEAL_LENGTH + 1], found[SEAL_LENGTH + 1] = "";
  int descriptor;
  const PetscErrorCode code = error_agree(world->comm, open_to_read(path, &descriptor));
  if (!code) {
    const int64_t length = agree_on_length(world, descriptor) - SEAL_LENGTH;
    int same = length > 0 && !make_seal(world, descriptor, length, right);
    if (same && world->rank == 0) same = !read_exactly(descriptor, found, length, SEAL_LENGTH) && !strcmp(found, right);
    MPI_Allreduce(MPI_IN_PLACE, &same, 1, MPI_INT, MPI_MIN, world->comm);
    *sound = same;
  }
  if (descriptor >= 0) close(descriptor);
  return code;
}
