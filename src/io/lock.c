#define _DEFAULT_SOURCE /* NOLINT: for flock */
#include "io/lock.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "io/files.h"

/* A run that was just killed may take a moment to go. */
enum { TRIES = 20, MICROSECONDS_A_TRY = 100000 };

/* Returns 0 or an errno. */
static int try_once(const char *path, int *descriptor)
{
  struct stat held, named;
  *descriptor = open(path, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0666);
  if (*descriptor < 0) return errno;
  int failure = flock(*descriptor, LOCK_EX | LOCK_NB) ? errno : 0;
  /* The last holder removes the file, perhaps after we have opened it. */
  if (!failure && (fstat(*descriptor, &held) || stat(path, &named) || held.st_ino != named.st_ino))
    failure = EWOULDBLOCK;
  if (failure) close(*descriptor);
  return failure;
}

static void sign(int descriptor)
{
  char host[256] = "";
  gethostname(host, sizeof host - 1);
  char *holder = text_format("process %d on %s\n", (int)getpid(), host);
  if (!ftruncate(descriptor, 0)) files_write_all(descriptor, holder);
  free(holder);
}

static PetscErrorCode explain(World *world, const char *folder, const char *path, int failure)
{
  if (failure == ENOENT || failure == ENOTDIR || failure == ENAMETOOLONG) return 0;
  if (failure == ENOLCK || failure == ENOSYS || failure == EOPNOTSUPP) {
    unlink(path);
    world_warn(world, "%s is on a file system without locks, so nothing keeps a second run out of it", folder);
    return 0;
  }
  InputCheck(failure == EWOULDBLOCK, "cannot write to the folder %s: %s; give --out for another one", folder,
             strerror(failure));
  char holder[300] = "";
  FILE *file = fopen(path, "r");
  if (file && fgets(holder, sizeof holder, file)) holder[strcspn(holder, "\n")] = '\0';
  if (file) fclose(file);
  return error_raise(ERROR_INPUT,
                     "%s is in use by another run, which holds its lock (%s); wait for it, stop it with a file named "
                     "STOP there, or give --out for another folder",
                     folder, *holder ? holder : "it is starting");
}

PetscErrorCode lock_take(World *world, const char *folder, Lock *lock)
{
  if (lock->path || !*folder) return 0;
  char *path = text_format("%s/.lock", folder);
  int failure = try_once(path, &lock->descriptor);
  for (int tries = 1; failure == EWOULDBLOCK && tries < TRIES; tries++) {
    usleep(MICROSECONDS_A_TRY);
    failure = try_once(path, &lock->descriptor);
  }
  if (failure) {
    const PetscErrorCode code = explain(world, folder, path, failure);
    free(path);
    return code;
  }
  lock->path = path;
  sign(lock->descriptor);
  return 0;
}

void lock_release(Lock *lock)
{
  if (!lock->path) return;
  unlink(lock->path);
  close(lock->descriptor);
  free(lock->path);
  lock->path = NULL;
}
