#include "post/archive.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>

#include "io/files.h"
#include "sim/sim.h"

static bool is_so_on_rank_0(const World *world, int holds)
{
  MPI_Bcast(&holds, 1, MPI_INT, 0, world->comm);
  return holds;
}

/* The rest may name meshes, caches and scripts that are gone. */
static PetscErrorCode keep_sections(Deck *deck, const char *sections)
{
  const DeckNode *root = deck_root(deck);
  PetscErrorCode code = deck_find(root, "gas.initial") ? deck_override(deck, "gas.initial=null") : 0;
  if (!code && deck_find(root, "liquid.emitters")) code = deck_override(deck, "liquid.emitters=null");
  if (!code && deck_find(root, "liquid.drains")) code = deck_override(deck, "liquid.drains=null");
  deck_keep_sections(deck, sections);
  return code;
}

static PetscErrorCode change_surface(Deck *deck, const ArchiveRequest *request)
{
  InputCheck(deck_find(deck_root(deck), "liquid"), "%s is a run without a liquid; name one that has one",
             request->folder);
  PetscErrorCode code = deck_find(deck_root(deck), "liquid.surface") ? 0 : deck_override(deck, "liquid.surface={}");
  for (int n = 0; n < request->setting_count && !code; n++) {
    char *assignment = text_format("liquid.surface.%s", request->settings[n]);
    code = deck_override(deck, assignment);
    free(assignment);
  }
  return code;
}

/* `surface` may be NULL. */
static PetscErrorCode read_deck(Archive *archive, const ArchiveRequest *surface)
{
  World *world = archive->world;
  const DeckNode *root = deck_root(archive->deck);
  PetscFunctionBeginUser;
  archive->has_bodies = deck_count(deck_find(root, "bodies"));
  world->dimensions = domain_dimensions(deck_find(root, "domain"));
  PetscCall(keep_sections(archive->deck, "constants define seed gravity time domain gas liquid"));
  PetscCall(deck_override(archive->deck, "time={end: 1}")); /* a cache from another program has none */
  if (surface) PetscCall(change_surface(archive->deck, surface));
  PetscCall(deck_resolve(archive->deck, sim_keys, world));
  world->seed = (uint64_t)deck_integer(root, "seed");
  world->gravity = deck_vector(root, "gravity");
  PetscFunctionReturn(deck_find(root, "domain") ? domain_read(world, deck_find(root, "domain"), &archive->domain) : 0);
}

static PetscErrorCode load_deck(Archive *archive, const ArchiveRequest *surface)
{
  World *world = archive->world;
  char *path = text_format("%s/deck.yaml", archive->folder);
  const bool was_quiet = world->quiet;
  world->quiet = true; /* the run has given this deck's warnings */
  PetscErrorCode code = deck_load(world->comm, path, &archive->deck);
  if (!code) code = read_deck(archive, surface);
  world->quiet = was_quiet;
  free(path);
  return code;
}

static PetscErrorCode open_run(World *world, const char *folder, const ArchiveRequest *surface, Archive *archive)
{
  PetscFunctionBeginUser;
  *archive = (Archive){world, .folder = folder};
  InputCheck(!is_so_on_rank_0(world, folder_holds(folder, "study.json")),
             "%s holds a study; name one of its runs, which are its subfolders", folder);
  InputCheck(is_so_on_rank_0(world, folder_holds(folder, "diagnostics.csv")),
             "%s holds no run; name the folder that pumice run wrote", folder);
  PetscCall(load_deck(archive, surface));
  InputCheck(deck_find(deck_root(archive->deck), "domain"), "%s is a run without a grid; name one that has a fluid",
             folder);
  PetscFunctionReturn(0);
}

PetscErrorCode archive_open_cache(World *world, const char *folder, Archive *archive)
{
  *archive = (Archive){world, .folder = folder};
  return load_deck(archive, NULL);
}

PetscErrorCode archive_open(World *world, const char *folder, Archive *archive)
{
  return open_run(world, folder, NULL, archive);
}

PetscErrorCode archive_open_liquid(World *world, const ArchiveRequest *request, Archive *archive)
{
  return open_run(world, request->folder, request, archive);
}

void archive_close(Archive *archive)
{
  deck_free(archive->deck);
}

/* Moves past a whole number, if one is there. */
static bool read_number(const char **text, int64_t *number)
{
  char *end;
  if (!isdigit((unsigned char)(*text)[**text == '-'])) return false;
  *number = strtoll(*text, &end, 10);
  *text = end;
  return true;
}

static bool read_colon(const char **text)
{
  return **text == ':' && ++*text;
}

static PetscErrorCode narrow(Numbers *numbers, const char *choice)
{
  const int64_t lowest = numbers->items[0], highest = numbers->items[numbers->count - 1];
  const char *rest = choice;
  int64_t first = lowest, last = -1, step = 1, seen = 0;
  bool is_sound = read_number(&rest, &first);
  if (read_colon(&rest)) {
    read_number(&rest, &last);
    is_sound = !read_colon(&rest) || read_number(&rest, &step);
  } else {
    last = first;
  }
  InputCheck(is_sound && !*rest && step > 0,
             "--frames cannot be %s; write a frame's number, FIRST:LAST or FIRST:LAST:STEP", choice);
  if (first < 0) first += highest + 1;
  if (last < 0) last += highest + 1;
  size_t kept = 0;
  for (size_t n = 0; n < numbers->count; n++)
    if (numbers->items[n] >= first && numbers->items[n] <= last && seen++ % step == 0)
      numbers->items[kept++] = numbers->items[n];
  numbers->count = kept;
  InputCheck(kept, "--frames %s picks nothing; the frames go from %" PRId64 " to %" PRId64, choice, lowest, highest);
  return 0;
}

/* Rank 0 looks for all, since a run that is going adds frames. */
PetscErrorCode archive_choose(const Archive *archive, const char *view, const char *choice, Numbers *numbers)
{
  const World *world = archive->world;
  char *folder = text_format("%s/frames", archive->folder), *pattern = text_format("%s_#.hdf", view);
  PetscFunctionBeginUser;
  if (world->rank == 0) folder_list_numbers(folder, pattern, numbers);
  free(folder);
  free(pattern);
  int count = (int)numbers->count;
  PetscCallMPI(MPI_Bcast(&count, 1, MPI_INT, 0, world->comm));
  InputCheck(count, "%s has no frames of the %s; run the deck again with them, as in 'output={every: 0.04}'",
             archive->folder, view);
  numbers->count = (size_t)count;
  LIST_RESERVE(*numbers, numbers->count);
  PetscCallMPI(MPI_Bcast(numbers->items, count, MPI_INT64_T, 0, world->comm));
  PetscFunctionReturn(choice ? narrow(numbers, choice) : 0);
}

static char *frame_name(const char *view, int64_t number)
{
  return text_format("frames/%s_%05" PRId64 ".hdf", view, number);
}

bool archive_has(const Archive *archive, const char *view, int64_t number)
{
  char *name = frame_name(view, number);
  const bool exists = is_so_on_rank_0(archive->world, folder_holds(archive->folder, name));
  free(name);
  return exists;
}

PetscErrorCode archive_open_frame(const Archive *archive, const char *view, int64_t number, HdfFile **file,
                                  double *time)
{
  char *name = frame_name(view, number), *path = text_format("%s/%s", archive->folder, name);
  const PetscErrorCode code = hdf_open(archive->world, path, file);
  free(name);
  free(path);
  if (code) return error_raise(code, "%s; leave it out with --frames", error_message());
  int32_t version = FORMAT_VERSION;
  hdf_read_attribute(*file, "/", "format_version", VALUE_INT32, &version);
  if (version != FORMAT_VERSION) hdf_spoil(*file, "its format_version is not this pumice's; use the one that wrote it");
  hdf_read_attribute(*file, "/", "time", VALUE_FLOAT64, time);
  if (hdf_has_attribute(*file, "/", "stride"))
    hdf_spoil(*file, "output.stride has thinned it below the grid's own detail; run the deck again without that");
  return hdf_check(*file) ? hdf_finish(*file) : 0;
}
