#define _GNU_SOURCE /* NOLINT: for fallocate */
#include "io/files.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "core/memory.h"
#include "core/text.h"

int files_write_all(int descriptor, const char *text)
{
  for (size_t left = strlen(text); left;) {
    const ssize_t written = write(descriptor, text, left);
    if (written < 0 && errno == EINTR) continue;
    if (written < 0) return errno;
    text += written;
    left -= (size_t)written;
  }
  return 0;
}

static int write_new(const char *path, const char *text)
{
  const int descriptor = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
  if (descriptor < 0) return errno;
  const int failure = files_write_all(descriptor, text);
  return close(descriptor) && !failure ? errno : failure;
}

char *files_draft_name(const char *path)
{
  return text_format("%s" DRAFT_MARK "%d", path, (int)getpid());
}

PetscErrorCode files_write_whole(const char *folder, const char *name, const char *text)
{
  PetscFunctionBeginUser;
  char *path = text_format("%s/%s", folder, name), *draft = files_draft_name(path);
  int failure = write_new(draft, text);
  if (!failure && rename(draft, path)) failure = errno;
  if (failure) unlink(draft);
  free(path);
  free(draft);
  RunCheck(!failure, "cannot write %s/%s: %s", folder, name, strerror(failure));
  PetscFunctionReturn(0);
}

PetscErrorCode files_append(GrowingFile *file, const char *rows)
{
  PetscFunctionBeginUser;
  if (!file->open) {
    file->descriptor = open(file->path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
    RunCheck(file->descriptor >= 0, "cannot write %s: %s", file->path, strerror(errno));
    file->open = true;
    file->length = lseek(file->descriptor, 0, SEEK_END);
  }
  const int failure = files_write_all(file->descriptor, rows);
  if (!failure) file->length += (int64_t)strlen(rows);
  /* Half a number would read as a wrong one. */
  const bool whole = !failure || !ftruncate(file->descriptor, file->length);
  RunCheck(!failure, "cannot write %s: %s%s", file->path, strerror(failure),
           whole ? "" : "; its last row may be cut short");
  PetscFunctionReturn(0);
}

bool files_is_empty(const GrowingFile *file)
{
  struct stat status;
  return !file->length && (stat(file->path, &status) || !status.st_size);
}

void files_sync(const char *path)
{
  const int descriptor = open(path, O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) return;
  fsync(descriptor);
  close(descriptor);
}

void files_close(GrowingFile *file)
{
  if (file->open) close(file->descriptor);
  file->open = false;
}

/* Not posix_fallocate: where the file system lacks the call, that writes to every block, from this one rank. */
static int reserve(int descriptor, int64_t start, int64_t length)
{
#ifdef __linux__
  if (!fallocate(descriptor, 0, start, length)) return 0;
  if (errno == ENOSPC || errno == EDQUOT || errno == EFBIG) return errno;
#endif
  (void)start;
  struct statvfs disk;
  if (fstatvfs(descriptor, &disk) || !disk.f_blocks) return 0; /* it does not say */
  return (double)disk.f_bavail * (double)disk.f_frsize < (double)length ? ENOSPC : 0;
}

int files_reserve(const char *path, int64_t start, int64_t length)
{
  const int descriptor = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0666);
  if (descriptor < 0) return errno;
  const int failure = reserve(descriptor, start, length);
  close(descriptor);
  return failure;
}
