/* The particles alone decide where the tiles are, so the file's layout is known before any voxel is made, and voxels
 * are written a few tiles at a time. */
#include "post/volume.h"

#include "core/subnormals.h"
#include "io/vtkhdf.h"
#include "post/splat.h"
#include "post/tile_file.h"

/* In voxels. A tile's sums stay in cache, and ParaView is not burdened with too many. */
enum { TILE_SIDE = 32, FLAT_TILE_SIDE = 256, BATCH_VOXELS = 1 << 20 };

static const double most_unnoticed_loss = 0.01;

typedef struct {
  const Archive *archive;
  const VolumeRecipe *recipe;
  Swarm swarm;
  Tiles tiles;
  Cutout cutout;
} Volume;

static PetscErrorCode read_particles(Volume *volume, int64_t number, double *time)
{
  const VolumeRecipe *recipe = volume->recipe;
  HdfFile *file;
  PetscFunctionBeginUser;
  PetscCall(archive_open_frame(volume->archive, "particles", number, &file, time));
  swarm_read(&volume->swarm, file, recipe->fields.items, (int)recipe->fields.count);
  PetscFunctionReturn(hdf_finish(file));
}

static PetscErrorCode read_bodies(Volume *volume, int64_t number)
{
  const Archive *archive = volume->archive;
  HdfFile *file;
  double time;
  bool found = archive->has_bodies && archive_has(archive, "grid", number);
  PetscFunctionBeginUser;
  if (found) {
    PetscCall(archive_open_frame(archive, "grid", number, &file, &time));
    found = cutout_read(file, &archive->domain, tiles_own_bounds(&volume->tiles), &volume->cutout);
    PetscCall(hdf_finish(file));
  }
  if (archive->has_bodies && !found)
    world_warn(archive->world, "the frames lack the grid's field solid, so bodies are cut out only as whole cells");
  PetscFunctionReturn(0);
}

/* The channels that ask for tiles. They come first: the velocity, which fills the domain, asks only if it is alone. */
static int count_deciding_channels(const Volume *volume)
{
  int scalars = 0;
  for (size_t n = 0; n < volume->recipe->fields.count; n++) scalars += volume->recipe->fields.items[n].components == 1;
  return scalars ? scalars : volume->swarm.channels;
}

static PetscErrorCode find_thresholds(const Volume *volume, int channels, float *thresholds)
{
  const Swarm *swarm = &volume->swarm;
  PetscFunctionBeginUser;
  for (size_t n = 0; n < swarm->count; n++) {
    for (int channel = 0; channel < channels; channel++) {
      const float size = fabsf(swarm_mote(swarm, n)->values[channel]);
      if (size > thresholds[channel] && size < INFINITY) thresholds[channel] = size;
    }
  }
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, thresholds, channels, MPI_FLOAT, MPI_MAX, swarm->world->comm));
  for (int channel = 0; channel < channels; channel++) thresholds[channel] *= (float)volume->recipe->threshold;
  PetscFunctionReturn(0);
}

/* So does one that is not a number. */
static bool stands_out(const Mote *mote, int channels, const float *thresholds)
{
  for (int channel = 0; channel < channels; channel++)
    if (!(fabsf(mote->values[channel]) <= thresholds[channel])) return true;
  return false;
}

/* A wide haze beside a dense source can be below the threshold, and still be much of the whole. */
static PetscErrorCode warn_of_loss(const Volume *volume, int channels, const float *thresholds)
{
  const Swarm *swarm = &volume->swarm;
  double *sums = NEW(double, 2 * (size_t)channels), *faint = sums + channels;
  PetscFunctionBeginUser;
  for (size_t n = 0; n < swarm->count; n++) {
    const Mote *mote = swarm_mote(swarm, n);
    const bool is_faint = !stands_out(mote, channels, thresholds);
    for (int channel = 0; channel < channels; channel++)
      (is_faint ? faint : sums)[channel] += fabsf(mote->values[channel]);
  }
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, sums, 2 * channels, MPI_DOUBLE, MPI_SUM, swarm->world->comm));
  for (int channel = 0; channel < channels; channel++)
    if (faint[channel] > most_unnoticed_loss * (sums[channel] + faint[channel]))
      world_warn(volume->archive->world, "over %g%% of the %s is below the threshold, and may be left out; lower it",
                 100 * most_unnoticed_loss,
                 volume->recipe->fields.items[PetscMin((size_t)channel, volume->recipe->fields.count - 1)].name);
  free(sums);
  PetscFunctionReturn(0);
}

static PetscErrorCode choose_tiles(Volume *volume)
{
  const Swarm *swarm = &volume->swarm;
  const int channels = count_deciding_channels(volume);
  float *thresholds = NEW(float, (size_t)channels);
  PetscFunctionBeginUser;
  PetscCall(find_thresholds(volume, channels, thresholds));
  for (size_t n = 0; n < swarm->count; n++)
    if (stands_out(swarm_mote(swarm, n), channels, thresholds))
      tiles_cover(&volume->tiles, swarm_reached(swarm, swarm_mote(swarm, n)));
  PetscCall(warn_of_loss(volume, channels, thresholds));
  free(thresholds);
  PetscFunctionReturn(tiles_share(&volume->tiles));
}

/* Fills as many tiles as fit, from `first` on, and returns the next. A field starts at its first channel's place. */
static size_t paint_batch(const Volume *volume, Canvas *canvas, size_t first, float *batch)
{
  const VolumeRecipe *recipe = volume->recipe;
  const Tiles *tiles = &volume->tiles;
  size_t next = first;
  for (int64_t filled = 0; next < tiles->end; next++) {
    const Range cells = tiles->all.items[next].cells;
    const int64_t voxels = (int64_t)range_volume(cells) * voxels_in_a_cell(tiles->domain, recipe->refine);
    if (filled + voxels > BATCH_VOXELS) break;
    canvas_paint(canvas, cells, &volume->swarm.members[next - tiles->first]);
    const Attribute *field = recipe->fields.items;
    for (int channel = 0; channel < volume->swarm.channels; channel += field++->components)
      canvas_copy(canvas, field, channel, batch + (int64_t)channel * BATCH_VOXELS + filled * field->components);
    filled += voxels;
  }
  return next;
}

static void add_voxels(const Volume *volume, HdfFile *file)
{
  const VolumeRecipe *recipe = volume->recipe;
  const Tiles *tiles = &volume->tiles;
  Canvas *canvas = canvas_create(&volume->swarm, &volume->cutout, tiles->side, recipe->refine);
  float *batch = NEW(float, (size_t)volume->swarm.channels *BATCH_VOXELS);
  size_t first = tiles->first;
  for (int remains = true; remains && !hdf_check(file);) {
    const unsigned mode = subnormals_flush();
    const size_t end = paint_batch(volume, canvas, first, batch);
    subnormals_restore(mode);
    const Attribute *field = recipe->fields.items;
    for (int channel = 0; channel < volume->swarm.channels; channel += field++->components)
      tile_file_add_voxels(file, tiles, recipe->refine, first, end,
                           &(ViewArray){field->name, NULL, ON_CELLS, VALUE_FLOAT32, field->components,
                                        batch + (int64_t)channel * BATCH_VOXELS});
    first = end;
    remains = first < tiles->end;
    MPI_Allreduce(MPI_IN_PLACE, &remains, 1, MPI_INT, MPI_LOR, tiles->world->comm);
  }
  free(batch);
  canvas_destroy(canvas);
}

static PetscErrorCode make(Volume *volume, int64_t number, const char *path, double *time)
{
  HdfFile *file;
  PetscFunctionBeginUser;
  PetscCall(read_particles(volume, number, time));
  PetscCall(choose_tiles(volume));
  PetscCall(swarm_deal(&volume->swarm, &volume->tiles));
  PetscCall(read_bodies(volume, number));
  PetscCall(vtkhdf_begin(volume->archive->world, path, *time, &file));
  tile_file_add_boxes(file, &volume->tiles, volume->recipe->refine);
  hdf_compress(file, volume->recipe->compression);
  add_voxels(volume, file);
  PetscFunctionReturn(hdf_finish(file));
}

PetscErrorCode volume_make(const Archive *archive, const VolumeRecipe *recipe, int64_t number, const char *path,
                           VolumeFigures *figures)
{
  const Domain *domain = &archive->domain;
  const int side = ((domain->dimensions == 3 ? TILE_SIDE : FLAT_TILE_SIDE) + recipe->refine - 1) / recipe->refine;
  Volume volume = {archive,
                   recipe,
                   {archive->world, domain, .reach = recipe->reach},
                   .tiles = {archive->world, domain, .side = side}};
  const PetscErrorCode code = make(&volume, number, path, &figures->time);
  figures->particles = volume.swarm.stored;
  figures->tiles = (int64_t)volume.tiles.all.count;
  figures->voxels = volume.tiles.cell_count * voxels_in_a_cell(domain, recipe->refine);
  swarm_clear(&volume.swarm);
  tiles_clear(&volume.tiles);
  free(volume.cutout.fractions);
  return code;
}
