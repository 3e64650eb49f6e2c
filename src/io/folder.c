/* pumice knows its own files by their names or from a manifest, and those with common names by how they start. It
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

/* What a run and the later commands write, in order of removal: a folder that is half emptied must not seem finished or
 * fit to continue, and must still show whose it is. So the summary goes before all of these, and the deck after. */
static const struct {
  const char *subfolder;
  const char *patterns[13];
} written[] = {
    {"/" CHECKPOINT_FOLDER, {CHECKPOINT_PATTERN}},
    {"/frames",
     {"grid_#.hdf", "particles_#.hdf", "bodies_#.hdf", "bonds_#.hdf", "joints_#.hdf", "debris_#.hdf",
      "liquid_particles_#.hdf", SURFACE_PATTERN, "whitewater_#.hdf", POST_HDF_PATTERN, POST_OBJ_PATTERN}},
    {"/" POST_CACHE_FOLDER, {POST_HDF_PATTERN}},
    {"/insitu", {"values.csv", "picture_#.png"}},
    {"/" VOLUME_FOLDER, {VOLUME_INDEX, VOLUME_PATTERN}},
    {"/surfaces", {SURFACE_INDEX, SURFACE_PATTERN}},
    {"/lines", {FOLDER_MANIFEST}},
    {"/plots", {FOLDER_MANIFEST}},
    {"/render", {FOLDER_MANIFEST}},
    {"/export/obj", {FOLDER_MANIFEST}},
    {"/export/usd", {FOLDER_MANIFEST}},
    {"/export/vdb", {FOLDER_MANIFEST}},
    {"/export", {NULL}},
    {"",
     {"diagnostics.csv", "grid.xmf", "particles.hdf.series", "bodies.hdf.series", "bonds.hdf.series",
      "joints.hdf.series", "debris.hdf.series", "liquid_particles.hdf.series", SURFACE_INDEX, "whitewater.hdf.series",
      POST_INDEX}},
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
  const bool marked = file && fread(start, 1, sizeof start - 1, file) && !strncmp(start, mark, strlen(mark));
  if (file) fclose(file);
  return marked;
}

bool folder_is_of_post(const char *folder)
{
  char *path = text_format("%s/deck.yaml", folder);
  const bool is = starts_with(path, POST_MARK);
  free(path);
  return is;
}

static void find_matches(const char *folder, const char *const *patterns, Paths *results)
{
  DIR *directory = opendir(folder);
  for (const struct dirent *entry; directory && (entry = readdir(directory));)
    for (const char *const *pattern = patterns; *pattern; pattern++)
      if (matches(*pattern, entry->d_name)) LIST_PUSH(*results, text_format("%s/%s", folder, entry->d_name));
  if (directory) closedir(directory);
}

void folder_list_results(const char *folder, Paths *results)
{
  find_matches(folder, (const char *[]){"summary.json", NULL}, results);
  char *report = text_format("%s/report.html", folder);
  if (starts_with(report, REPORT_MARK))
    LIST_PUSH(*results, report);
  else
    free(report);
  for (int place = 0; place < LENGTH(written); place++) {
    char *path = text_format("%s%s", folder, written[place].subfolder);
    const char *first = written[place].patterns[0];
    if (first && !strcmp(first, FOLDER_MANIFEST)) folder_list_written(path, results);
    find_matches(path, written[place].patterns, results);
    free(path);
  }
  if (folder_is_of_post(folder))
    find_matches(folder, (const char *[]){POST_TRANSFORMS, POST_LABELS, POST_RECIPE, NULL}, results);
  find_matches(folder, (const char *[]){"deck.yaml", NULL}, results);
}

static bool is_draft(const char *path)
{
  const char *mark = strstr(strrchr(path, '/'), DRAFT_MARK);
  return mark && !strstr(mark, ".csv"); /* a line probe may have any name */
}

bool folder_holds_results(const char *folder)
{
  Paths results = {0};
  bool any = false;
  folder_list_results(folder, &results);
  for (size_t i = 0; i < results.count; i++) any = any || !is_draft(results.items[i]);
  paths_free(&results);
  return any;
}

void folder_reopen(const char *folder)
{
  Paths results = {0};
  folder_list_results(folder, &results);
  for (size_t i = 0; i < results.count; i++)
    if (is_draft(results.items[i]) || !strcmp(strrchr(results.items[i], '/'), "/summary.json"))
      unlink(results.items[i]);
  paths_free(&results);
}

/* The name of a user's file that one of the run's would replace, or NULL. Beside our deck, the others are ours too. */
static const char *find_foreign(const char *folder)
{
  static const struct {
    const char *name, *mark;
  } common[] = {{"deck.yaml", RESOLVED_DECK_MARK},
                {"diagnostics.csv", "step,time,dt"},
                {"summary.json", "{\n  \"format_version\""}};
  for (int n = 0; n < LENGTH(common); n++) {
    char *path = text_format("%s/%s", folder, common[n].name);
    struct stat status;
    const bool has_content = !lstat(path, &status) && status.st_size, is_ours = starts_with(path, common[n].mark);
    free(path);
    if (has_content && !is_ours) return common[n].name;
    if (is_ours && n == 0) break;
  }
  return NULL;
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
  folder_list_results(folder, &results);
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
  const char *foreign = find_foreign(folder);
  InputCheck(
      !foreign,
      "%s/%s was not written by pumice, and the run would replace it; rename it, or give --out for another folder",
      folder, foreign);
  PetscCall(lock_take(world, folder, lock));
  if (!reused) folder_list_results(folder, &results);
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
