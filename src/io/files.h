/* Plain files, as one rank sees them. A file is written under a draft name and then renamed, so that it appears whole
 * or not at all. */
#pragma once

#include <stdbool.h>

#include "core/error.h"

/* The layout of frames and of summary.json. Raise it when an old reader would misread a new file. */
enum { FORMAT_VERSION = 1 };

/* A draft's name is the file's name, this mark and a process id. */
#define DRAFT_MARK ".part-"
/* This process's. The caller frees it. */
char *files_draft_name(const char *path);

/* Writes folder/name. Raises ERROR_RUN. */
PetscErrorCode files_write_whole(const char *folder, const char *name, const char *text);

/* A file that grows by whole rows. Start from {path}. */
typedef struct {
  char *path;
  bool open;
  int descriptor;
  int64_t length; /* of the whole rows */
} GrowingFile;

/* Hands the rows to the system in one write, so the file can be read meanwhile, and a run that is killed leaves whole
 * rows. Raises ERROR_RUN. */
PetscErrorCode files_append(GrowingFile *file, const char *rows);
/* Whether the file has nothing yet, not even from before a restart. */
bool files_is_empty(const GrowingFile *file);
/* Rows may still be appended afterwards. */
void files_close(GrowingFile *file);

/* Sees a file or a folder's entries onto the disk, as far as the system can. */
void files_sync(const char *path);

/* These return 0 or an errno. */

/* Writes all of `text` to an open file. */
int files_write_all(int descriptor, const char *text);
/* Makes sure that the disk has room for a range of bytes of the file, which is created if need be. */
int files_reserve(const char *path, int64_t start, int64_t length);
