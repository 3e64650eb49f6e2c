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
    {"views", KEY_LIST, NULL, NULL,
     "which of grid, particles, bodies, bonds, joints and debris to write; all if absent",
     .each = &(const Key){.type = KEY_CHOICE, .choices = "grid particles bodies bonds joints debris"}},
    {"fields", KEY_LIST, NULL, NULL, "the arrays of the grid and the particles to write; all if absent",
     .each = &(const Key){.type = KEY_TEXT}},
    {"stride", KEY_INTEGER, "1", NULL, "writes every n-th cell along each axis, and the same share of the particles",
     .range = "[1, 1000]"},
    {"compression", KEY_INTEGER, "0", NULL, "the level of lossless compression; 0 is none, and 1 the quickest",
     .range = "[0, 9]"},
    {0},
};

static const struct {
  const char *view;
  ViewKind kind;
  bool is_fluid;          /* `fields` and `stride` apply */
  const char *transforms; /* a view whose arrays go into the same file, below /Transforms */
} series[] = {{"grid", VIEW_GRID, true, NULL},
              {"particles", VIEW_POINTS, true, NULL},
              {"bodies", VIEW_MESH, false, "transforms"},
              {"bonds", VIEW_LINES, false, NULL},
              {"joints", VIEW_LINES, false, NULL},
              {"debris", VIEW_POINTS, false, NULL}};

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
  int32_t stride;
} Contents;

/* They must be closed even on failure. */
static PetscErrorCode contents_open(const Frames *frames, int which, Contents *contents)
{
  const Publishers *publishers = &frames->world->publishers;
  PetscFunctionBeginUser;
  *contents = (Contents){0};
  PetscCall(view_open(publishers, series[which].view, VIEW_FOR_OUTPUT, &contents->view));
  if (series[which].transforms)
    PetscCall(view_open(publishers, series[which].transforms, VIEW_FOR_OUTPUT, &contents->transforms));
  if (!series[which].is_fluid) PetscFunctionReturn(0);
  thinning_choose(&contents->view, deck_find(frames->output, "fields"));
  contents->stride = (int32_t)deck_integer(frames->output, "stride");
  thinning_sample(&contents->view, contents->stride, frames->world->dimensions);
  PetscFunctionReturn(0);
}

static void contents_close(Contents *contents)
{
  view_close(&contents->transforms);
  view_close(&contents->view);
}

static void add_transforms(HdfFile *file, const View *transforms)
{
  const HdfBox box = hdf_list_box(file, transforms->point_count);
  hdf_add_group(file, "/Transforms");
  for (size_t i = 0; i < transforms->arrays.count; i++)
    hdf_add_array(file, "/Transforms", &box, &transforms->arrays.items[i], false);
}

static char *frame_path(const Frames *frames, int which, int64_t number)
{
  return text_format("%s/frames/%s_%05" PRId64 ".hdf", frames->folder, series[which].view, number);
}

static PetscErrorCode write_file(const Frames *frames, const char *path, const Contents *contents, double time)
{
  HdfFile *file;
  PetscFunctionBeginUser;
  PetscCall(hdf_begin(frames->world, path, &file));
  hdf_compress(file, (int)deck_integer(frames->output, "compression"));
  hdf_add_attribute(file, "/", "time", VALUE_FLOAT64, 0, &time);
  hdf_add_attribute(file, "/", "format_version", VALUE_INT32, 0, &(int32_t){FORMAT_VERSION});
  if (contents->stride > 1) hdf_add_attribute(file, "/", "stride", VALUE_INT32, 0, &contents->stride);
  vtkhdf_add_view(file, &contents->view, frames->single);
  if (contents->transforms.arrays.count) add_transforms(file, &contents->transforms);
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
  PetscErrorCode code = contents_open(frames, which, &contents);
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

PetscErrorCode frames_bytes(const Frames *frames, double *with_cells, double *rest)
{
  double bytes[2] = {0, 0};
  PetscErrorCode code = 0;
  PetscFunctionBeginUser;
  for (int which = 0; which < LENGTH(series) && !code; which++) {
    Contents contents;
    if (!is_written(frames, which)) continue;
    code = contents_open(frames, which, &contents);
    bytes[series[which].is_fluid] += vtkhdf_bytes(&contents.view, frames->single);
    for (size_t n = 0; n < contents.transforms.arrays.count; n++)
      bytes[0] += (double)(contents.transforms.point_count * view_item_size(&contents.transforms.arrays.items[n]));
    contents_close(&contents);
  }
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, bytes, 2, MPI_DOUBLE, MPI_SUM, frames->world->comm));
  *with_cells = bytes[1];
  *rest = bytes[0];
  PetscFunctionReturn(code);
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
