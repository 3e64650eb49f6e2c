/* A file's number is the last run of digits in its name. All else must be the same in every name. */
#include "post/shot/sequence.h"

#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>

#include "geometry/files/polygon_file.h"

enum { MOST_DIGITS = 18 };

typedef struct {
  char *name;
  int start, digits; /* where its number is, with any sign; no digits if it has none */
  int end;
  int64_t number;
} Numbered;

typedef struct {
  World *world;
  const DeckNode *node;
  char *folder;
  const char *pattern;
  LIST(Numbered) files;
} Listing;

static Numbered numbered(const char *name)
{
  Numbered file = {text_format("%s", name), .end = (int)(strrchr(name, '.') - name)};
  while (file.end && !isdigit((unsigned char)name[file.end - 1])) file.end--;
  for (file.start = file.end; file.start && isdigit((unsigned char)name[file.start - 1]);) file.start--;
  file.digits = file.end - file.start;
  file.number = strtoll(name + file.end - PetscMin(file.digits, MOST_DIGITS), NULL, 10);
  return file;
}

static bool follows_dash(const Numbered *file)
{
  return file->start && file->name[file->start - 1] == '-';
}

/* In wall-3.obj the dash parts two words, unless there is a wall3.obj too. In wall_-3.obj it is a sign. */
static void read_signs(Listing *listing)
{
  Numbered *const files = listing->files.items, *const end = files + listing->files.count;
  bool is_sign = false;
  for (const Numbered *file = files; file < end; file++)
    is_sign |= !follows_dash(file) || file->start == 1 || strchr("_.-", file->name[file->start - 2]);
  for (Numbered *file = files; file < end && is_sign; file++) {
    if (!follows_dash(file)) continue;
    file->start--;
    file->number = -file->number;
  }
}

static int by_number(const void *a, const void *b)
{
  const Numbered *first = a, *second = b;
  if (first->number != second->number) return first->number < second->number ? -1 : 1;
  return strcmp(first->name, second->name);
}

static PetscErrorCode find_files(Listing *listing)
{
  DIR *directory = opendir(listing->folder);
  DeckCheck(directory, listing->node, "cannot read %s (%s); paths are relative to the recipe", listing->folder,
            strerror(errno));
  for (const struct dirent *entry; (entry = readdir(directory));)
    if (is_mesh_name(entry->d_name) &&
        (!fnmatch(listing->pattern, entry->d_name, FNM_PERIOD) || !strcmp(listing->pattern, entry->d_name)))
      LIST_PUSH(listing->files, numbered(entry->d_name));
  closedir(directory);
  DeckCheck(
      listing->files.count, listing->node,
      "%s has no OBJ, PLY or STL file named %s; write * for the number, as in wall_*.obj, or name the folder of a run",
      listing->folder, listing->pattern);
  qsort(listing->files.items, listing->files.count, sizeof(Numbered), by_number);
  return 0;
}

static void drop_unnumbered(Listing *listing)
{
  size_t kept = 0, with_number = 0;
  for (size_t i = 0; i < listing->files.count; i++) with_number += listing->files.items[i].digits > 0;
  for (size_t i = 0; i < listing->files.count; i++) {
    const Numbered file = listing->files.items[i];
    if (file.digits || !with_number) {
      listing->files.items[kept++] = file;
    } else {
      deck_warn(listing->world, listing->node, "%s has no number, so it is left out", file.name);
      free(file.name);
    }
  }
  listing->files.count = kept;
}

static bool are_alike(const Numbered *a, const Numbered *b)
{
  return a->start == b->start && !strncmp(a->name, b->name, (size_t)a->start) &&
         !strcmp(a->name + a->end, b->name + b->end);
}

static PetscErrorCode check_numbers(const Listing *listing)
{
  const Numbered *files = listing->files.items;
  int64_t step = INT64_MAX;
  int width = files->digits;
  for (size_t i = 1; i < listing->files.count; i++) {
    DeckCheck(are_alike(files, &files[i]), listing->node,
              "%s and %s differ in more than their numbers; narrow the pattern to one sequence", files->name,
              files[i].name);
    DeckCheck(files[i].number != files[i - 1].number, listing->node, "%s and %s are the same frame; remove one",
              files[i - 1].name, files[i].name);
    step = PetscMin(step, files[i].number - files[i - 1].number);
    width = PetscMin(width, files[i].digits);
  }
  for (size_t i = 1; i < listing->files.count; i++)
    if ((files[i].number - files[i - 1].number) % step) step = 1;
  for (const Numbered *file = files; file + 1 < files + listing->files.count; file++)
    DeckCheck(file[1].number == file->number + step, listing->node,
              "%s/%.*s%0*" PRId64 "%s is missing, between %s and %s; put it back, or export the cache again",
              listing->folder, file->start, file->name, width, file->number + step, file->name + file->end, file->name,
              file[1].name);
  if (listing->files.count > 1 && step > 1)
    deck_warn(listing->world, listing->node,
              "its numbers go up by %" PRId64 ", from %s to %s; each file counts as one frame at `fps`", step,
              files[0].name, files[1].name);
  return 0;
}

/* For rank 0. The paths come one after another, each with its closing zero. */
static PetscErrorCode list_files(World *world, const DeckNode *node, Text *paths)
{
  const char *path = deck_text(node, ""), *slash = strrchr(path, '/');
  struct stat status;
  const bool is_folder = !stat(path, &status) && S_ISDIR(status.st_mode);
  Listing listing = {world, node, .pattern = is_folder ? "*" : slash ? slash + 1 : path};
  listing.folder = is_folder ? text_format("%s", path)
                   : slash   ? text_format("%.*s", (int)(slash - path), path)
                             : text_format(".");
  PetscErrorCode code = find_files(&listing);
  if (!code) {
    drop_unnumbered(&listing);
    read_signs(&listing);
    qsort(listing.files.items, listing.files.count, sizeof(Numbered), by_number);
    code = check_numbers(&listing);
  }
  for (size_t i = 0; i < listing.files.count; i++) {
    text_add(paths, "%s/%s%c", listing.folder, listing.files.items[i].name, 0);
    free(listing.files.items[i].name);
  }
  free(listing.files.items);
  free(listing.folder);
  return code;
}

PetscErrorCode sequence_list(World *world, const DeckNode *node, Paths *paths)
{
  Text all = {0};
  const PetscErrorCode code = error_agree(world->comm, world->rank == 0 ? list_files(world, node, &all) : 0);
  int length = (int)all.length;
  MPI_Bcast(&length, 1, MPI_INT, 0, world->comm);
  all.chars = memory_reserve(all.chars, &all.capacity, (size_t)length + 1, 1);
  MPI_Bcast(all.chars, length, MPI_CHAR, 0, world->comm);
  for (int at = 0; at < length; at += (int)strlen(all.chars + at) + 1)
    LIST_PUSH(*paths, text_format("%s", all.chars + at));
  free(all.chars);
  return code;
}
