#include "post/shot/results.h"

#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>

#include "io/files.h"
#include "io/folder.h"
#include "io/relay.h"

static bool is_same_folder(const char *one, const char *other)
{
  struct stat first, second;
  return !stat(one, &first) && !stat(other, &second) && first.st_dev == second.st_dev && first.st_ino == second.st_ino;
}

/* Whether --force would remove mesh files from that place. */
static bool has_written_meshes(const char *folder, const char *place)
{
  Paths written = {0};
  bool any = false;
  folder_list_results(folder, &written);
  for (size_t i = 0; i < written.count && !any; i++) {
    const bool is_mesh = is_mesh_name(written.items[i]);
    *strrchr(written.items[i], '/') = '\0';
    any = is_mesh && is_same_folder(written.items[i], place);
  }
  paths_free(&written);
  return any;
}

/* For rank 0. */
static PetscErrorCode spare_input(const Results *results)
{
  static const char *const common[] = {POST_RECIPE, POST_TRANSFORMS, POST_LABELS};
  const DeckNode *node = deck_find(deck_root(results->recipe), "cache");
  const char *cache = deck_text(node, ""), *slash = strrchr(cache, '/'), *folder = results->folder;
  char *home = text_format("%.*s.", slash ? (int)(slash + 1 - cache) : 0, cache);
  const bool is_replaced = (is_same_folder(cache, folder) && folder_holds(folder, "deck.yaml")) ||
                           has_written_meshes(folder, cache) || has_written_meshes(folder, home);
  free(home);
  DeckCheck(!is_replaced, node, "writing to %s would replace this cache; give --out for another folder", folder);
  for (int n = 0; n < LENGTH(common) && !folder_is_of_post(folder); n++)
    InputCheck(!folder_holds(folder, common[n]),
               "%s/%s was not written by pumice, and would be replaced; rename it, or give --out for another folder",
               folder, common[n]);
  InputCheck(!results->restart || folder_is_of_post(folder) || !folder_holds_results(folder),
             "%s holds a run, which this cannot continue; give --force to replace it, or --out for another folder",
             folder);
  return 0;
}

PetscErrorCode results_claim(Results *results)
{
  World *world = results->shot->world;
  PetscFunctionBeginUser;
  PetscCall(error_agree(world->comm, world->rank == 0 ? spare_input(results) : 0));
  PetscFunctionReturn(folder_claim(world, results->folder, results->force || results->restart, &results->lock));
}

static void add_vector(Text *text, const char *before, Vec3 vector)
{
  for (int axis = 0; axis < 3; axis++) {
    text_add(text, "%s%s", axis ? "" : before, axis ? ", " : "[");
    text_add_number(text, vector.at[axis]);
  }
  text_add(text, "]");
}

static void add_domain(Text *text, const Domain *domain)
{
  add_vector(text, "domain: {lower: ", domain->lower);
  add_vector(text, ", upper: ", domain->upper);
  add_vector(text, ", cells: ", vec(domain->cells[0], domain->cells[1], domain->cells[2]));
  for (int side = 0; side < 6; side++) {
    const bool is_closed = domain->face[side] == FACE_SLIP || domain->face[side] == FACE_NOSLIP;
    text_add(text, "%s%s: %s", side ? ", " : ", boundary: {", side_names[side], is_closed ? "slip" : "open");
  }
  text_add(text, "}}\n");
}

/* Collective. Scenery that an operation has set moving is static no more. */
static PetscErrorCode review_entries(Shot *shot)
{
  int *moves = NEW(int, shot->entries.count);
  PetscFunctionBeginUser;
  for (size_t i = 0; i < shot->pieces.count; i++) moves[shot->pieces.items[i].entry] |= shot->pieces.items[i].moved > 0;
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, moves, (int)shot->entries.count, MPI_INT, MPI_MAX, shot->world->comm));
  for (size_t i = 0; i < shot->entries.count; i++)
    if (moves[i] && shot->entries.items[i].motion == MOTION_STATIC) shot->entries.items[i].motion = MOTION_DYNAMIC;
  free(moves);
  PetscFunctionReturn(0);
}

/* As much of a deck as render, export and a replay ask for. `fracture` keeps slivers from setting a replay's step. */
static char *describe_cache(const Results *results)
{
  static const char *const motions[] = {"fracture: {}", "motion: static", "motion: prescribed"};
  const Shot *shot = results->shot;
  Text text = {0};
  text_add(&text, POST_MARK ": what the frames hold. " POST_RECIPE " makes them.\n");
  text_add(&text, "post: {format_version: %d, digest: \"%016" PRIx64 "\"%s}\n", FORMAT_VERSION, shot->digest,
           results->network ? ", bends: true" : "");
  add_vector(&text, "gravity: ", shot->world->gravity);
  text_add(&text, "\n");
  if (shot->domain.dimensions) add_domain(&text, &shot->domain);
  text_add(&text, "output: {every: ");
  text_add_number(&text, shot->track.frames > 1 ? shot->track.times[1] : 1);
  text_add(&text, "}\nbodies:\n");
  for (size_t i = 0; i < shot->entries.count; i++) {
    text_add(&text, "  ");
    text_add_quoted(&text, shot->entries.items[i].name);
    text_add(&text, ": {%s%s}\n", motions[shot->entries.items[i].motion],
             shot->entries.items[i].is_intangible ? ", solid_to: gas" : "");
  }
  return text.chars;
}

static bool file_has_text(const char *folder, const char *name, const char *text)
{
  char *path = text_format("%s/%s", folder, name), *found = NEW(char, strlen(text) + 2);
  FILE *file = fopen(path, "r");
  const bool same = file && fread(found, 1, strlen(text) + 1, file) == strlen(text) && !strcmp(found, text);
  if (file) fclose(file);
  free(found);
  free(path);
  return same;
}

/* For rank 0. A result that was killed before it had its recipe has no frames either. */
static PetscErrorCode reopen(const Results *results, const char *deck, const char *recipe)
{
  const char *folder = results->folder;
  InputCheck(!folder_holds(folder, POST_RECIPE) || file_has_text(folder, POST_RECIPE, recipe),
             "%s was made by another recipe, its " POST_RECIPE "; give that one, or --force to start anew", folder);
  InputCheck(file_has_text(folder, "deck.yaml", deck),
             "the cache has changed since %s was begun; give --force to start anew", folder);
  folder_reopen(folder);
  return 0;
}

static PetscErrorCode write_labels(const Results *results)
{
  static const char *const keys[LABEL_WORDS] = {"object", "group", "material", "smoothing"};
  const Shot *shot = results->shot;
  const Labels *labels = &shot->labels;
  Text text = {0};
  if (!shot_has_labels(shot) && !shot->has_uvs && !shot->has_normals) return 0;
  text_add(&text, "{\n  \"format_version\": %d,\n  \"libraries\": [", FORMAT_VERSION);
  for (size_t i = 0; i < labels->libraries.count; i++) {
    text_add(&text, "%s", i ? ", " : "");
    text_add_json(&text, labels->libraries.items[i]);
  }
  text_add(&text, "],\n  \"labels\": [");
  for (size_t i = 0; i < labels->list.count; i++)
    for (int kind = 0; kind < LABEL_WORDS; kind++) {
      text_add(&text, "%s\"%s\": ", kind ? ", " : i ? "},\n    {" : "\n    {", keys[kind]);
      text_add_json(&text, labels->list.items[i].words[kind]);
    }
  text_add(&text, "}\n  ]\n}\n");
  const PetscErrorCode code = folder_write_text(shot->world, results->folder, POST_LABELS, text.chars);
  free(text.chars);
  return code;
}

static PetscErrorCode write_transforms(const Results *results)
{
  Shot *shot = results->shot;
  Track *track = shot->input.world ? &shot->input : &shot->track;
  char *path = text_format("%s/" POST_TRANSFORMS, results->folder), row[256];
  Relay relay = relay_begin(shot->world, path);
  Flight *flights = NEW(Flight, track->count);
  Text rows = {0};
  if (shot->world->rank == 0) text_add(&rows, "frame,piece,x,y,z,qw,qx,qy,qz\n");
  for (int64_t frame = 0; frame < track->frames; frame++) {
    track_read(track, frame, flights);
    for (size_t i = 0; i < track->count; i++) {
      const Vec3 c = vec_add(flights[i].centre, vec(0, 0, 0)); /* which leaves no -0 */
      const Quat q = flights[i].rotation;
      snprintf(row, sizeof row, "%" PRId64 ",%" PRId64 ",%.17g,%.17g,%.17g,%.17g,%.17g,%.17g,%.17g\n", frame,
               shot->first_source + (int64_t)i, c.x, c.y, c.z, q.w + 0.0, q.x + 0.0, q.y + 0.0, q.z + 0.0);
      text_add(&rows, "%s", row);
    }
    relay_add(&relay, &rows);
  }
  free(rows.chars);
  free(flights);
  free(path);
  const PetscErrorCode code = relay_finish(&relay);
  return code ? code : track_check(track);
}

static PetscErrorCode write_diagnostics(const Results *results)
{
  const Shot *shot = results->shot;
  char *path = text_format("%s/diagnostics.csv", results->folder);
  Relay relay = relay_begin(shot->world, path);
  Text rows = {0};
  if (shot->world->rank == 0) text_add(&rows, "step,time,dt,bodies%s\n", results->network ? ",springs,stretch" : "");
  for (int64_t frame = 0; frame < shot->track.frames && shot->world->rank == 0; frame++) {
    const double *time = &shot->track.times[frame];
    text_add(&rows, "%" PRId64 ",%.17g,%.17g,%" PRId64, frame, *time, frame ? *time - time[-1] : 0, shot_count(shot));
    const NetworkState state = results->network ? network_state(results->network, frame) : (NetworkState){0};
    if (results->network) text_add(&rows, ",%.17g,%.17g", state.springs, state.stretch);
    text_add(&rows, "\n");
  }
  relay_add(&relay, &rows);
  free(rows.chars);
  free(path);
  return relay_finish(&relay);
}

static PetscErrorCode open_folder(Results *results, const char *deck, const char *recipe)
{
  World *world = results->shot->world;
  int continues = results->restart && folder_is_of_post(results->folder);
  PetscFunctionBeginUser;
  PetscCallMPI(MPI_Bcast(&continues, 1, MPI_INT, 0, world->comm));
  if (continues) PetscCall(error_agree(world->comm, world->rank == 0 ? reopen(results, deck, recipe) : 0));
  if (!continues) PetscCall(folder_prepare(world, results->folder, results->force || results->restart, &results->lock));
  PetscCall(folder_write_text(world, results->folder, "deck.yaml", deck));
  PetscFunctionReturn(folder_write_text(world, results->folder, POST_RECIPE, recipe));
}

PetscErrorCode results_begin(Results *results)
{
  PetscFunctionBeginUser;
  PetscCall(review_entries(results->shot));
  char *deck = describe_cache(results), *recipe = deck_as_yaml(results->recipe);
  const PetscErrorCode code = open_folder(results, deck, recipe);
  free(deck);
  free(recipe);
  PetscCall(code);
  results->has_begun = true;
  PetscCall(write_labels(results));
  PetscCall(write_diagnostics(results));
  PetscFunctionReturn(write_transforms(results));
}
