/* A frame gets its name before the index lists it, so an index is valid whenever the run is killed. */
#include "io/frames.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#include "io/files.h"
#include "io/folder.h"
#include "io/index.h"
#include "io/thinning.h"
#include "io/vtkhdf.h"

const Key output_keys[] = {
    {"every", KEY_NUMBER, NULL, "s", "time between frames; there is also one at the start and one at the end",
     .required = true, .range = "(0, inf)"},
    {"precision", KEY_CHOICE, "single", NULL, "of the numbers in frames; the bodies' transforms are always double",
     .choices = "single double"},
    {"views", KEY_LIST, NULL, NULL, "which to write; all if absent",
     .each = &(const Key){.type = KEY_CHOICE,
                          .choices = "grid particles bodies bonds joints debris liquid_particles surface whitewater"}},
    {"fields", KEY_LIST, NULL, NULL, "the arrays of the grid and the particles to write; all if absent",
     .each = &(const Key){.type = KEY_TEXT}},
    {"stride", KEY_INTEGER, "1", NULL, "writes every n-th cell along each axis, and the same share of the particles",
     .range = "[1, 1000]"},
    {"geometry", KEY_CHOICE, "always", NULL,
     "once: only the bodies' first frame has their triangles, and the rest just their transforms",
     .choices = "always once"},
    {"compression", KEY_INTEGER, "0", NULL, "the level of lossless compression; 0 is none, and 1 the quickest",
     .range = "[0, 9]"},
    {0},
};

static const struct {
  const char *view;
  ViewKind kind;
  bool is_fluid; /* `fields` and `stride` apply */
} series[] = {{"grid", VIEW_GRID, true},
              {"particles", VIEW_POINTS, true},
              {"bodies", VIEW_MESH, false},
              {"bonds", VIEW_LINES, false},
              {"joints", VIEW_LINES, false},
              {"debris", VIEW_POINTS, false},
              {"liquid_particles", VIEW_POINTS, true},
              {"surface", VIEW_MESH, false},
              {"whitewater", VIEW_POINTS, false}};

enum { BODIES = 2 }; /* their place in the series */
enum { GEOMETRY_ALWAYS, GEOMETRY_ONCE };

struct Frames {
  World *world;
  const DeckNode *output;
  char *folder;
  bool single;
  int64_t count, synced;
  Text index_entries[LENGTH(series)]; /* on rank 0 */
};

static bool is_written(const Frames *frames, int which)
{
  const DeckNode *views = deck_find(frames->output, "views");
  bool wanted = frames->output && !views;
  for (int n = 0; n < deck_count(views); n++)
    wanted = wanted || !strcmp(deck_text(deck_item(views, n), ""), series[which].view);
  return wanted && view_exists(&frames->world->publishers, series[which].view);
}

static PetscErrorCode check_views(const Frames *frames, const DeckNode *views)
{
  DeckCheck(deck_count(views), views, "the list is empty; name a view, or remove output");
  for (int n = 0; n < deck_count(views); n++)
    DeckCheck(view_exists(&frames->world->publishers, deck_text(deck_item(views, n), "")), deck_item(views, n),
              "this run has no %s; take it off the list", deck_text(deck_item(views, n), ""));
  return 0;
}

/* Adds the names of the arrays that `fields` can choose from to a word list. */
static PetscErrorCode list_fields(const Frames *frames, Text *words)
{
  PetscErrorCode code = 0;
  text_add(words, "%s", "");
  for (int which = 0; which < LENGTH(series) && !code; which++) {
    View view;
    if (!series[which].is_fluid || !is_written(frames, which)) continue;
    code = view_open(&frames->world->publishers, series[which].view, VIEW_FOR_OUTPUT, &view);
    for (size_t n = 0; n < view.arrays.count; n++)
      if (words_find(words->chars, view.arrays.items[n].name) < 0)
        text_add(words, "%s%s", words->length ? " " : "", view.arrays.items[n].name);
    view_close(&view);
  }
  return code;
}

static PetscErrorCode check_fields(const Frames *frames, const DeckNode *fields)
{
  Text known = {0};
  DeckCheck(deck_count(fields), fields, "the list is empty; name a field, or leave the grid out with output.views");
  PetscErrorCode code = list_fields(frames, &known);
  char *choices = words_as_prose(known.chars, "or");
  for (int n = 0; n < deck_count(fields) && known.length && !code; n++)
    if (words_find(known.chars, deck_text(deck_item(fields, n), "")) < 0)
      code = deck_refuse(deck_item(fields, n), "frames have no field %.200s; use %s",
                         deck_text(deck_item(fields, n), ""), choices);
  free(choices);
  free(known.chars);
  return code;
}

static PetscErrorCode check_section(const Frames *frames)
{
  const DeckNode *output = frames->output, *fields = deck_find(output, "fields");
  bool has_fluid = false;
  PetscFunctionBeginUser;
  if (deck_find(output, "views")) PetscCall(check_views(frames, deck_find(output, "views")));
  if (fields) PetscCall(check_fields(frames, fields));
  for (int which = 0; which < LENGTH(series); which++) has_fluid |= series[which].is_fluid && is_written(frames, which);
  if (!has_fluid && (fields || deck_integer(output, "stride") > 1))
    deck_warn(frames->world, fields ? fields : deck_find(output, "stride"),
              "has no effect without a grid or particles");
  if (deck_choice(output, "geometry") == GEOMETRY_ONCE && !is_written(frames, BODIES))
    deck_warn(frames->world, deck_find(output, "geometry"), "has no effect without frames of bodies");
  if (BY_PRECISION(false, has_fluid && !frames->single))
    deck_warn(frames->world, deck_find(output, "precision"),
              "this pumice keeps the gas in single precision; for more digits, build without --enable-single");
  DeckCheck(!deck_integer(output, "compression") || hdf_can_compress(), deck_find(output, "compression"),
            "this HDF5 was built without zlib; give 0");
  PetscFunctionReturn(0);
}

static PetscErrorCode fill_state(void *self, View *view)
{
  Frames *frames = self;
  view_add_shared(view, "count", VALUE_INT64, 1, &frames->count);
  for (int which = 0; which < LENGTH(series); which++)
    view_add_text(view, view_name(view, "index_of_", series[which].view), &frames->index_entries[which]);
  return 0;
}

static PetscErrorCode restore_state(void *self, const View *saved)
{
  Frames *frames = self;
  (void)saved;
  frames->synced = frames->count;
  for (int which = 0; which < LENGTH(series) && frames->world->rank != 0; which++) {
    free(frames->index_entries[which].chars);
    frames->index_entries[which] = (Text){0};
  }
  return 0;
}

PetscErrorCode frames_create(World *world, const DeckNode *output, const char *folder, Frames **created)
{
  Frames *frames = *created = NEW(Frames, 1);
  *frames =
      (Frames){world, output, text_format("%s", folder), .single = output && deck_choice(output, "precision") == 0};
  LIST_PUSH(world->state, (StateView){"frames", VIEW_POINTS, fill_state, restore_state, frames});
  return output ? check_section(frames) : 0;
}

PetscErrorCode frames_destroy(Frames *frames)
{
  PetscFunctionBeginUser;
  if (!frames) PetscFunctionReturn(0);
  for (int i = 0; i < LENGTH(series); i++) free(frames->index_entries[i].chars);
  free(frames->folder);
  free(frames);
  PetscFunctionReturn(0);
}

/* What goes into one file. */
typedef struct {
  View view, transforms;
  View shapes, packed_shapes; /* in the bodies' first frame, for a run that replays it */
  bool lacks_geometry;
  int32_t stride;
} Contents;

static char *frame_path(const Frames *frames, int which, int64_t number)
{
  return text_format("%s/frames/%s_%05" PRId64 ".hdf", frames->folder, series[which].view, number);
}

/* Collective. A restart may have begun the bodies' frames later than the others. */
static bool has_first_frame(const Frames *frames)
{
  char *path = frame_path(frames, BODIES, 0);
  int exists = !*frames->folder || !access(path, F_OK);
  free(path);
  MPI_Bcast(&exists, 1, MPI_INT, 0, frames->world->comm);
  return exists;
}

/* Without their triangles, ParaView sees the bodies' centres. */
static PetscErrorCode open_bodies(const Frames *frames, int64_t number, Contents *contents)
{
  const Publishers *publishers = &frames->world->publishers;
  PetscFunctionBeginUser;
  PetscCall(view_open(publishers, "transforms", VIEW_FOR_OUTPUT, &contents->transforms));
  contents->lacks_geometry =
      number && deck_choice(frames->output, "geometry") == GEOMETRY_ONCE && has_first_frame(frames);
  if (contents->lacks_geometry) {
    contents->view = (View){"bodies", VIEW_POINTS, .point_count = contents->transforms.point_count};
    view_add(&contents->view, *view_find(&contents->transforms, "position"));
    PetscFunctionReturn(0);
  }
  PetscCall(view_open(publishers, "bodies", VIEW_FOR_OUTPUT, &contents->view));
  if (number || !view_exists(publishers, "shapes")) PetscFunctionReturn(0);
  PetscCall(view_open(publishers, "shapes", VIEW_FOR_OUTPUT, &contents->shapes));
  PetscFunctionReturn(view_open(publishers, "packed_shapes", VIEW_FOR_OUTPUT, &contents->packed_shapes));
}

/* They must be closed even on failure. */
static PetscErrorCode contents_open(const Frames *frames, int which, int64_t number, Contents *contents)
{
  const Publishers *publishers = &frames->world->publishers;
  PetscFunctionBeginUser;
  *contents = (Contents){0};
  if (which == BODIES) PetscFunctionReturn(open_bodies(frames, number, contents));
  PetscCall(view_open(publishers, series[which].view, VIEW_FOR_OUTPUT, &contents->view));
  if (!series[which].is_fluid) PetscFunctionReturn(0);
  thinning_choose(&contents->view, deck_find(frames->output, "fields"));
  contents->stride = (int32_t)deck_integer(frames->output, "stride");
  thinning_sample(&contents->view, contents->stride, frames->world->dimensions);
  PetscFunctionReturn(0);
}

static void contents_close(Contents *contents)
{
  view_close(&contents->packed_shapes);
  view_close(&contents->shapes);
  view_close(&contents->transforms);
  view_close(&contents->view);
}

static PetscErrorCode write_file(const Frames *frames, const char *path, const Contents *contents, double time)
{
  HdfFile *file;
  PetscFunctionBeginUser;
  PetscCall(vtkhdf_begin(frames->world, path, time, &file));
  hdf_compress(file, (int)deck_integer(frames->output, "compression"));
  if (contents->stride > 1) hdf_add_attribute(file, "/", "stride", VALUE_INT32, 0, &contents->stride);
  if (contents->transforms.arrays.count)
    vtkhdf_add_bodies(file, contents->lacks_geometry ? NULL : &contents->view, &contents->transforms, frames->single);
  else
    vtkhdf_add_view(file, &contents->view, frames->single);
  if (contents->shapes.arrays.count) vtkhdf_add_shapes(file, &contents->shapes, &contents->packed_shapes);
  PetscFunctionReturn(hdf_finish(file));
}

/* An index without entries is removed. */
static PetscErrorCode write_index(const Frames *frames, int which)
{
  const Text *entries = &frames->index_entries[which];
  char *name = index_name(series[which].view, series[which].kind), *path = text_format("%s/%s", frames->folder, name);
  char *text = entries->length ? index_text(series[which].kind, entries) : NULL;
  PetscErrorCode code = text ? files_write_whole(frames->folder, name, text) : 0;
  if (!text && unlink(path) && errno != ENOENT)
    code = error_raise(ERROR_RUN, "cannot remove %s: %s", path, strerror(errno));
  free(name);
  free(path);
  free(text);
  return code;
}

static PetscErrorCode write_frame(Frames *frames, int which, double time)
{
  char *path = frame_path(frames, which, frames->count);
  Contents contents;
  PetscErrorCode code = contents_open(frames, which, frames->count, &contents);
  if (!code) code = write_file(frames, path, &contents, time);
  if (!code && frames->world->rank == 0) {
    const char *from_index = path + strlen(frames->folder) + 1;
    index_add_frame(&frames->index_entries[which], &contents.view, frames->single, from_index, time);
    code = write_index(frames, which);
  }
  contents_close(&contents);
  free(path);
  return error_agree(frames->world->comm, code);
}

PetscErrorCode frames_write(void *self, const Step *step)
{
  Frames *frames = self;
  PetscFunctionBeginUser;
  PetscCall(folder_make_subfolder(frames->world, frames->folder, "frames"));
  for (int which = 0; which < LENGTH(series); which++)
    if (is_written(frames, which)) PetscCall(write_frame(frames, which, step->end));
  frames->count++;
  PetscFunctionReturn(0);
}

static PetscErrorCode add_bytes(const Frames *frames, int which, int64_t number, double *bytes)
{
  Contents contents;
  const PetscErrorCode code = contents_open(frames, which, number, &contents);
  const View *const tables[] = {&contents.transforms, &contents.shapes, &contents.packed_shapes};
  *bytes += vtkhdf_bytes(&contents.view, frames->single);
  for (int table = 0; table < LENGTH(tables); table++)
    for (size_t n = 0; n < tables[table]->arrays.count; n++)
      *bytes += (double)(tables[table]->point_count * view_item_size(&tables[table]->arrays.items[n]));
  contents_close(&contents);
  return code;
}

PetscErrorCode frames_bytes(const Frames *frames, double *with_cells, double *rest, double *once)
{
  double bytes[LENGTH(series) + 1] = {0}, *first = &bytes[LENGTH(series)];
  PetscFunctionBeginUser;
  for (int which = 0; which < LENGTH(series); which++)
    if (is_written(frames, which)) PetscCall(add_bytes(frames, which, 1, &bytes[which]));
  if (is_written(frames, BODIES)) PetscCall(add_bytes(frames, BODIES, 0, first));
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, bytes, LENGTH(bytes), MPI_DOUBLE, MPI_SUM, frames->world->comm));
  *with_cells = *rest = 0;
  for (int which = 0; which < LENGTH(series); which++) *(series[which].is_fluid ? with_cells : rest) += bytes[which];
  *once = *first - bytes[BODIES];
  PetscFunctionReturn(0);
}

/* Every rank, since each host may still hold what it wrote. */
void frames_sync(Frames *frames)
{
  for (; frames->synced < frames->count; frames->synced++) {
    for (int which = 0; which < LENGTH(series); which++) {
      char *path = frame_path(frames, which, frames->synced);
      if (is_written(frames, which)) files_sync(path);
      free(path);
    }
  }
}

static PetscErrorCode rewind_series(Frames *frames)
{
  PetscErrorCode code = 0;
  for (int which = 0; which < LENGTH(series) && !code; which++) {
    char *pattern = text_format("%s_#.hdf", series[which].view);
    const int absent = index_drop_absent(&frames->index_entries[which], series[which].kind, frames->folder);
    if (absent)
      world_warn(frames->world, "%d earlier frames of the %s are gone from %s/frames, so its index leaves them out",
                 absent, series[which].view, frames->folder);
    code = write_index(frames, which);
    if (!code) code = folder_remove_from(frames->folder, "frames", pattern, frames->count);
    free(pattern);
  }
  return code;
}

PetscErrorCode frames_rewind(Frames *frames)
{
  return error_agree(frames->world->comm, frames->world->rank == 0 ? rewind_series(frames) : 0);
}
