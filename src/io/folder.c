/* pumice knows its own files by their names or from a manifest, and a resolved deck or a report by its first line. It
 * removes nothing else. */
#include "io/folder.h"

#include <dirent.h>
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/text.h"
#include "io/checkpoint.h"
#include "io/files.h"

#define RESOLVED_DECK_MARK "# Resolved by pumice"
#define REPORT_MARK "<!DOCTYPE html><!-- Written by pumice"

/* What a run and its report write, in the order of removal. Checkpoints go first, so that a folder which is half
 * emptied cannot be continued. The run's own folder comes last. */
static const struct {
  const char *subfolder;
  const char *patterns[9];
} written[] = {
    {"/" CHECKPOINT_FOLDER, {CHECKPOINT_PATTERN}},
    {"/frames", {"grid_#.hdf", "particles_#.hdf", "bodies_#.hdf", "bonds_#.hdf", "joints_#.hdf"}},
    {"/insitu", {"values.csv", "picture_#.png"}},
    {"/lines", {FOLDER_MANIFEST}},
    {"/plots", {FOLDER_MANIFEST}},
    {"",
     {"deck.yaml", "diagnostics.csv", "summary.json", "grid.xmf", "particles.hdf.series", "bodies.hdf.series",
      "bonds.hdf.series", "joints.hdf.series"}},
};

void paths_free(Paths *paths)
{
  for (size_t i = 0; i < paths->count; i++) free(paths->items[i]);
  free(paths->items);
}

/* A draft that a killed run left behind matches too, as do the lock files that MPI names after it. */
static bool matches(const char *pattern, const char *name)
{
  for (; *pattern; pattern++) {
    const size_t digits = strspn(name, "0123456789");
    if (*pattern == '#' ? digits < 5 : *pattern != *name) return false;
    name += *pattern == '#' ? digits : 1;
  }
  const size_t mark = strlen(DRAFT_MARK);
  return !*name || (!strncmp(name, DRAFT_MARK, mark) && strspn(name + mark, "0123456789"));
}

static int lowest_first(const void *a, const void *b)
{
  return (*(const int64_t *)a > *(const int64_t *)b) - (*(const int64_t *)a < *(const int64_t *)b);
}

static int64_t number_in(const char *pattern, const char *name)
{
  return strtoll(name + strcspn(pattern, "#"), NULL, 10);
}

void folder_list_numbers(const char *folder, const char *pattern, Numbers *numbers)
{
  DIR *directory = opendir(folder);
  for (const struct dirent *entry; directory && (entry = readdir(directory));)
    if (matches(pattern, entry->d_name) && !strstr(entry->d_name, DRAFT_MARK))
      LIST_PUSH(*numbers, number_in(pattern, entry->d_name));
  if (directory) closedir(directory);
  if (numbers->count) qsort(numbers->items, numbers->count, sizeof(int64_t), lowest_first);
}

PetscErrorCode folder_remove_from(const char *folder, const char *subfolder, const char *pattern, int64_t first)
{
  char *place = text_format("%s/%s", folder, subfolder);
  DIR *directory = opendir(place);
  int failure = 0;
  free(place);
  for (const struct dirent *entry; directory && (entry = readdir(directory));)
    if (matches(pattern, entry->d_name) && number_in(pattern, entry->d_name) >= first)
      if (unlinkat(dirfd(directory), entry->d_name, 0)) failure = errno;
  if (directory) closedir(directory);
  RunCheck(!failure, "cannot remove files from %s/%s: %s", folder, subfolder, strerror(failure));
  return 0;
}

bool folder_holds(const char *folder, const char *name)
{
  char *path = text_format("%s/%s", folder, name);
  const bool found = !access(path, F_OK);
  free(path);
  return found;
}

/* A line of the manifest that names anything else than a file of the folder is harmless. */
void folder_list_written(const char *folder, Paths *results)
{
  char *path = text_format("%s/" FOLDER_MANIFEST, folder), name[1024];
  FILE *manifest = fopen(path, "r");
  free(path);
  while (manifest && fgets(name, sizeof name, manifest)) {
    name[strcspn(name, "\n")] = '\0';
    path = text_format("%s/%s", folder, name);
    struct stat status;
    if (*name != '.' && !strchr(name, '/') && !lstat(path, &status) && !S_ISDIR(status.st_mode))
      LIST_PUSH(*results, path);
    else
      free(path);
  }
  if (manifest) fclose(manifest);
}

bool folder_holds_foreign(const char *folder, const char *name)
{
  char *path = text_format("%s/%s", folder, name);
  struct stat status;
  bool foreign = !lstat(path, &status);
  Paths listed = {0};
  folder_list_written(folder, &listed);
  for (size_t i = 0; i < listed.count; i++) foreign = foreign && strcmp(listed.items[i], path) != 0;
  paths_free(&listed);
  free(path);
  return foreign;
}

static bool starts_with(const char *path, const char *mark)
{
  char start[64] = "";
  FILE *file = fopen(path, "r");
  const bool marked = file && fgets(start, sizeof start, file) && !strncmp(start, mark, strlen(mark));
  if (file) fclose(file);
  return marked;
}

static void find_results(const char *folder, Paths *results)
{
  char *report = text_format("%s/report.html", folder);
  if (starts_with(report, REPORT_MARK))
    LIST_PUSH(*results, report);
  else
    free(report);
  for (int place = 0; place < LENGTH(written); place++) {
    char *path = text_format("%s%s", folder, written[place].subfolder);
    if (!strcmp(written[place].patterns[0], FOLDER_MANIFEST)) folder_list_written(path, results);
    DIR *directory = opendir(path);
    for (const struct dirent *entry; directory && (entry = readdir(directory));)
      for (const char *const *pattern = written[place].patterns; *pattern; pattern++)
        if (matches(*pattern, entry->d_name)) LIST_PUSH(*results, text_format("%s/%s", path, entry->d_name));
    if (directory) closedir(directory);
    free(path);
  }
}

void folder_reopen(const char *folder)
{
  Paths results = {0};
  find_results(folder, &results);
  for (size_t i = 0; i < results.count; i++) {
    const char *name = strrchr(results.items[i], '/') + 1, *mark = strstr(name, DRAFT_MARK);
    if (!strcmp(name, "summary.json") || (mark && !strstr(mark, ".csv"))) unlink(results.items[i]);
  }
  paths_free(&results);
}

static bool holds_users_deck(const char *folder)
{
  char *path = text_format("%s/deck.yaml", folder);
  struct stat status;
  const bool foreign = !lstat(path, &status) && !starts_with(path, RESOLVED_DECK_MARK);
  free(path);
  return foreign;
}

/* Returns 0 or an errno. */
static int check_writable(const char *folder)
{
  struct stat status;
  if (stat(folder, &status)) return errno;
  if (!S_ISDIR(status.st_mode)) return ENOTDIR;
  return access(folder, R_OK | W_OK | X_OK) ? errno : 0;
}

/* Like mkdir -p, but on failure it removes what it made. Returns 0 or an errno. */
static int make_folders(const char *folder)
{
  Paths made = {0};
  int failure = 0;
  for (size_t end = 1; !failure && end <= strlen(folder); end++) {
    if (folder[end] && folder[end] != '/') continue;
    char *path = text_format("%.*s", (int)end, folder);
    if (!mkdir(path, 0777)) {
      LIST_PUSH(made, path);
      continue;
    }
    const int reason = errno;
    if (access(path, F_OK)) failure = reason;
    free(path);
  }
  if (!failure) failure = check_writable(folder);
  for (size_t i = made.count; failure && i--;) rmdir(made.items[i]);
  paths_free(&made);
  return failure;
}

static PetscErrorCode remove_results(const char *folder)
{
  Paths results = {0};
  PetscErrorCode code = 0;
  find_results(folder, &results);
  for (size_t i = 0; i < results.count && !code; i++)
    if (unlink(results.items[i]))
      code = error_raise(ERROR_INPUT, "cannot remove %s: %s", results.items[i], strerror(errno));
  for (int place = 0; results.count && *written[place].subfolder; place++) {
    char *path = text_format("%s%s", folder, written[place].subfolder);
    rmdir(path); /* fails if the user keeps something there, as it should */
    free(path);
  }
  paths_free(&results);
  return code;
}

static PetscErrorCode claim(World *world, const char *folder, bool reused, Lock *lock)
{
  Paths results = {0};
  PetscFunctionBeginUser;
  InputCheck(*folder, "the output folder has no name; give one with --out");
  InputCheck(!holds_users_deck(folder),
             "%s/deck.yaml was not written by pumice, and the resolved deck would replace it; rename it, or give --out "
             "for another folder",
             folder);
  PetscCall(lock_take(world, folder, lock));
  if (!reused) find_results(folder, &results);
  paths_free(&results);
  InputCheck(!results.count,
             "%s already holds results; give --restart to continue them, --force to replace them, or --out for another "
             "folder",
             folder);
  PetscFunctionReturn(0);
}

PetscErrorCode folder_claim(World *world, const char *folder, bool reused, Lock *lock)
{
  return error_agree(world->comm, world->rank == 0 ? claim(world, folder, reused, lock) : 0);
}

static PetscErrorCode prepare(World *world, const char *folder, bool force, Lock *lock)
{
  PetscFunctionBeginUser;
  const int failure = *folder ? make_folders(folder) : 0;
  InputCheck(!failure, "cannot write to the folder %s: %s; give --out for another one", folder, strerror(failure));
  PetscCall(claim(world, folder, force, lock));
  PetscFunctionReturn(remove_results(folder));
}

PetscErrorCode folder_prepare(World *world, const char *folder, bool force, Lock *lock)
{
  return error_agree(world->comm, world->rank == 0 ? prepare(world, folder, force, lock) : 0);
}

static PetscErrorCode make_subfolder(const char *folder, const char *name)
{
  char *path = text_format("%s/%s", folder, name);
  const int failure = mkdir(path, 0777) ? errno : 0;
  free(path);
  RunCheck(!failure || failure == EEXIST, "cannot make %s/%s: %s", folder, name, strerror(failure));
  return 0;
}

PetscErrorCode folder_make_subfolder(const World *world, const char *folder, const char *name)
{
  return error_agree(world->comm, world->rank == 0 ? make_subfolder(folder, name) : 0);
}

PetscErrorCode folder_write_text(World *world, const char *folder, const char *name, const char *text)
{
  return error_agree(world->comm, world->rank == 0 ? files_write_whole(folder, name, text) : 0);
}
