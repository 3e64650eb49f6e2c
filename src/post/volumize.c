#include "post/volumize.h"

#include <inttypes.h>
#include <string.h>

#include "post/shelf.h"
#include "post/splat.h"
#include "post/tile_file.h"
#include "post/volume.h"

const Key volumize_keys[] = {
    {"refine", KEY_INTEGER, "4", NULL, "voxels along each side of the simulation's cell", .range = "[1, 16]"},
    {"fields", KEY_LIST, NULL, NULL, "the particles' arrays to write; all if absent",
     .each = &(const Key){.type = KEY_TEXT}},
    {"radius", KEY_NUMBER, "1.5", NULL, "how far a particle reaches, in spacings of the particles; more is smoother",
     .range = "[0.5, 4]"},
    {"threshold", KEY_NUMBER, "1e-4", NULL,
     "space is empty where every scalar is nearer to ambient than this share of its largest departure in the frame",
     .range = "[0, 1)"},
    {"compression", KEY_INTEGER, "0", NULL, "the level of lossless compression; 0 is none, and 1 the quickest",
     .range = "[0, 9]"},
    {0}};

/* In voxels. With less, a particle could fall between their centres. */
static const double least_reach = 1;

typedef struct {
  const ArchiveRequest *request;
  World world;
  Deck *settings;
  Archive archive;
  Numbers frames;
  VolumeRecipe recipe;
  Shelf shelf;
} Volumizer;

static PetscErrorCode read_settings(Volumizer *volumizer)
{
  const ArchiveRequest *request = volumizer->request;
  VolumeRecipe *recipe = &volumizer->recipe;
  PetscFunctionBeginUser;
  PetscCall(deck_parse("command line", "{}", 2, &volumizer->settings));
  for (int n = 0; n < request->setting_count; n++) PetscCall(deck_override(volumizer->settings, request->settings[n]));
  PetscCall(deck_resolve(volumizer->settings, volumize_keys, &volumizer->world));
  const DeckNode *root = deck_root(volumizer->settings), *fields = deck_find(root, "fields");
  recipe->refine = (int)deck_integer(root, "refine");
  recipe->threshold = deck_number(root, "threshold");
  recipe->compression = (int)deck_integer(root, "compression");
  DeckCheck(!recipe->compression || hdf_can_compress(), deck_find(root, "compression"),
            "this HDF5 was built without zlib; give 0");
  DeckCheck(!fields || deck_count(fields), fields, "the list is empty; name a field, as in fields=[smoke]");
  PetscFunctionReturn(0);
}

static PetscErrorCode choose_reach(Volumizer *volumizer, const DeckNode *gas)
{
  const int dimensions = volumizer->world.dimensions;
  InputCheck(gas && !strcmp(deck_text(gas, "method"), "flip"),
             "%s has no gas of particles; run the deck again with gas.method=flip", volumizer->request->folder);
  const double spacing = pow((double)deck_integer(gas, "flip.per_cell"), -1.0 / dimensions);
  const double radius = deck_number(deck_root(volumizer->settings), "radius");
  const double reach = greater(radius * spacing, least_reach / volumizer->recipe.refine);
  volumizer->recipe.reach = vec(reach, reach, dimensions == 3 ? reach : 0.25);
  return 0;
}

/* Takes the field if the frame has it and the user wants it. `stored` lists the first kind. */
static void offer_field(Volumizer *volumizer, HdfFile *file, Attribute field, Text *stored)
{
  const DeckNode *chosen = deck_find(deck_root(volumizer->settings), "fields");
  if (!swarm_has(file, field.name) || words_find(stored->chars, field.name) >= 0) return;
  text_add(stored, "%s%s", stored->length ? " " : "", field.name);
  bool wanted = !chosen;
  for (int n = 0; n < deck_count(chosen); n++) wanted |= !strcmp(deck_text(deck_item(chosen, n), ""), field.name);
  if (wanted) LIST_PUSH(volumizer->recipe.fields, field);
}

static PetscErrorCode check_chosen_fields(const Volumizer *volumizer, const char *stored)
{
  const DeckNode *chosen = deck_find(deck_root(volumizer->settings), "fields");
  InputCheck(*stored, "the particles of %s were stored without fields; run the deck again without output.fields",
             volumizer->request->folder);
  char *choices = words_as_prose(stored, "or");
  PetscErrorCode code = 0;
  for (int n = 0; n < deck_count(chosen) && !code; n++)
    if (words_find(stored, deck_text(deck_item(chosen, n), "")) < 0)
      code = deck_refuse(deck_item(chosen, n), "the particles have no field %.200s; use %s",
                         deck_text(deck_item(chosen, n), ""), choices);
  free(choices);
  return code;
}

/* The user's scalars come first, since without a fire one of them may be named flame. */
static PetscErrorCode choose_fields(Volumizer *volumizer, const DeckNode *gas)
{
  const DeckNode *own = deck_find(gas, "scalars");
  const Attribute built_in[] = {{"smoke", 1, 0},
                                {"temperature", 1, (float)deck_number(gas, "ambient_temperature")},
                                {"fuel", 1, 0},
                                {"flame", 1, 0},
                                {"velocity", 3, 0}};
  HdfFile *file;
  double time;
  Text stored = {0};
  PetscFunctionBeginUser;
  PetscCall(archive_open_frame(&volumizer->archive, "particles", volumizer->frames.items[0], &file, &time));
  text_add(&stored, "%s", "");
  for (int n = 0; n < deck_count(own); n++) {
    const DeckNode *scalar = deck_item(own, n);
    offer_field(volumizer, file, (Attribute){deck_name(scalar), 1, (float)deck_number(scalar, "ambient")}, &stored);
  }
  for (int n = 0; n < LENGTH(built_in); n++) offer_field(volumizer, file, built_in[n], &stored);
  PetscErrorCode code = hdf_finish(file);
  if (!code) code = check_chosen_fields(volumizer, stored.chars);
  free(stored.chars);
  PetscFunctionReturn(code);
}

/* Before anything is removed. */
static PetscErrorCode check_frames(const Volumizer *volumizer)
{
  HdfFile *file;
  double time;
  PetscFunctionBeginUser;
  for (size_t n = 0; n < volumizer->frames.count; n++) {
    PetscCall(archive_open_frame(&volumizer->archive, "particles", volumizer->frames.items[n], &file, &time));
    swarm_check(file, volumizer->recipe.fields.items, (int)volumizer->recipe.fields.count);
    PetscCall(hdf_finish(file));
  }
  PetscFunctionReturn(0);
}

static void say_figures(const Volumizer *volumizer, const char *name, const VolumeFigures *figures, double seconds)
{
  const Domain *domain = &volumizer->archive.domain;
  const double whole = domain_cell_count(domain) * (double)voxels_in_a_cell(domain, volumizer->recipe.refine);
  printf("%s  t = %-8g %" PRId64 " particles, %" PRId64 " voxels in %" PRId64 " tiles (%.3g%% of the domain), %.2f s\n",
         name, figures->time, figures->particles, figures->voxels, figures->tiles,
         100 * (double)figures->voxels / whole, seconds);
  fflush(stdout);
}

static PetscErrorCode add_frame(Volumizer *volumizer, int64_t number)
{
  char *path = shelf_path(&volumizer->shelf, number);
  const double start = MPI_Wtime();
  VolumeFigures figures = {0};
  PetscErrorCode code = volume_make(&volumizer->archive, &volumizer->recipe, number, path, &figures);
  if (!code) code = shelf_list(&volumizer->shelf, number, figures.time);
  if (!code && volumizer->world.rank == 0)
    say_figures(volumizer, strrchr(path, '/') + 1, &figures, MPI_Wtime() - start);
  free(path);
  return code;
}

static PetscErrorCode carry_out(Volumizer *volumizer)
{
  const ArchiveRequest *request = volumizer->request;
  World *world = &volumizer->world;
  PetscFunctionBeginUser;
  PetscCall(archive_open(world, request->folder, &volumizer->archive));
  const DeckNode *gas = deck_find(deck_root(volumizer->archive.deck), "gas");
  PetscCall(read_settings(volumizer));
  PetscCall(choose_reach(volumizer, gas));
  PetscCall(archive_choose(&volumizer->archive, "particles", request->frames, &volumizer->frames));
  PetscCall(choose_fields(volumizer, gas));
  PetscCall(check_frames(volumizer));
  PetscCall(shelf_claim(&volumizer->shelf, request->force));
  for (size_t n = 0; n < volumizer->frames.count; n++) PetscCall(add_frame(volumizer, volumizer->frames.items[n]));
  if (world->rank == 0) printf("Open %s/" VOLUME_INDEX " in ParaView, on one rank.\n", volumizer->shelf.folder);
  PetscFunctionReturn(0);
}

PetscErrorCode volumize(MPI_Comm comm, const ArchiveRequest *request)
{
  Volumizer volumizer = {request, .shelf = {&volumizer.world, request->folder, "volume", .command = "volumize"}};
  PetscErrorCode code = world_init(&volumizer.world, comm);
  if (!code) code = carry_out(&volumizer);
  shelf_clear(&volumizer.shelf);
  archive_close(&volumizer.archive);
  deck_free(volumizer.settings);
  free(volumizer.frames.items);
  free(volumizer.recipe.fields.items);
  const PetscErrorCode cleared = world_clear(&volumizer.world);
  return code ? code : cleared;
}
