#include "post/resurface.h"

#include <string.h>

#include "geometry/algebra.h"
#include "io/vtkhdf.h"
#include "liquid/whitewater.h"
#include "post/shelf.h"
#include "post/swarm.h"

typedef struct {
  World world;
  Archive archive;
  const DeckNode *liquid;
  const char *view; /* that has its particles */
  Numbers frames;
  Surfacing *surfacing;
  Shelf shelf;
} Resurfacer;

/* The last may be missing. */
static const Attribute drop_arrays[] = {{"velocity", 3, 0}, {"volume", 1, 0}, {"vorticity", 1, 0}};
static const Attribute ripple_arrays[] = {{"kind", 1, 0}, {"life", 1, 0}};

static Vec3 place_of(const Swarm *swarm, const Mote *mote)
{
  return vec_times(vec(mote->at[0], mote->at[1], mote->at[2]), swarm->domain->spacing);
}

static PetscErrorCode read_drops(Resurfacer *resurfacer, int64_t number, Droplets *droplets)
{
  Swarm swarm = {&resurfacer->world, .domain = &resurfacer->archive.domain};
  HdfFile *file;
  PetscFunctionBeginUser;
  PetscCall(archive_open_frame(&resurfacer->archive, resurfacer->view, number, &file, &droplets->time));
  const bool has_vorticity = swarm_has(file, "vorticity");
  swarm_read(&swarm, file, drop_arrays, LENGTH(drop_arrays) - !has_vorticity);
  droplets->drops = NEW(Drop, swarm.count + 1);
  droplets->count = swarm.count;
  for (size_t n = 0; n < swarm.count; n++) {
    const Vec3 at = place_of(&swarm, swarm_mote(&swarm, n));
    const float *values = swarm_mote(&swarm, n)->values;
    droplets->drops[n] = (Drop){{(float)at.x, (float)at.y, (float)at.z},
                                {values[0], values[1], values[2]},
                                values[3],
                                has_vorticity ? values[4] : 0};
  }
  swarm_clear(&swarm);
  PetscFunctionReturn(hdf_finish(file));
}

static PetscErrorCode read_ripples(Resurfacer *resurfacer, int64_t number, Droplets *droplets)
{
  Swarm swarm = {&resurfacer->world, .domain = &resurfacer->archive.domain};
  HdfFile *file;
  double time;
  PetscFunctionBeginUser;
  if (!deck_find(resurfacer->liquid, "whitewater.ripples")) PetscFunctionReturn(0);
  if (!archive_has(&resurfacer->archive, "whitewater", number)) {
    world_warn(&resurfacer->world, "the whitewater's frames are missing, so the surface has no ripples");
    PetscFunctionReturn(0);
  }
  PetscCall(archive_open_frame(&resurfacer->archive, "whitewater", number, &file, &time));
  swarm_read(&swarm, file, ripple_arrays, LENGTH(ripple_arrays));
  for (size_t n = 0; n < swarm.count; n++) {
    const Mote *mote = swarm_mote(&swarm, n);
    if (mote->values[0] == KIND_RIPPLE)
      LIST_PUSH(droplets->ripples, whitewater_ripple(deck_find(resurfacer->liquid, "whitewater"),
                                                     place_of(&swarm, mote), mote->values[1]));
  }
  swarm_clear(&swarm);
  PetscFunctionReturn(hdf_finish(file));
}

static PetscErrorCode write_mesh(World *world, const char *path, const View *view, double time)
{
  HdfFile *file;
  PetscFunctionBeginUser;
  PetscCall(vtkhdf_begin(world, path, time, &file));
  vtkhdf_add_view(file, view, true);
  PetscFunctionReturn(hdf_finish(file));
}

static PetscErrorCode add_frame(Resurfacer *resurfacer, int64_t number)
{
  World *world = &resurfacer->world;
  char *path = shelf_path(&resurfacer->shelf, number);
  const double start = MPI_Wtime();
  View view = {"surface", VIEW_MESH, .purpose = VIEW_FOR_OUTPUT};
  Droplets droplets = {0};
  PetscErrorCode code = read_drops(resurfacer, number, &droplets);
  if (!code) code = read_ripples(resurfacer, number, &droplets);
  double counts[2] = {(double)droplets.count, 0};
  if (code) free(droplets.drops), free(droplets.ripples.items);
  if (!code) code = surface_make(resurfacer->surfacing, &droplets, &view);
  if (!code) code = write_mesh(world, path, &view, droplets.time);
  if (!code) code = shelf_list(&resurfacer->shelf, number, droplets.time);
  counts[1] = (double)view.triangles.count;
  MPI_Allreduce(MPI_IN_PLACE, counts, LENGTH(counts), MPI_DOUBLE, MPI_SUM, world->comm);
  if (!code && world->rank == 0) {
    printf("%s  t = %-8g %.0f particles, %.0f triangles, %.2f s\n", strrchr(path, '/') + 1, droplets.time, counts[0],
           counts[1], MPI_Wtime() - start);
    fflush(stdout);
  }
  view_close(&view);
  free(path);
  return code;
}

/* Before anything is removed. */
static PetscErrorCode check_frames(const Resurfacer *resurfacer)
{
  HdfFile *file;
  double time;
  PetscFunctionBeginUser;
  for (size_t n = 0; n < resurfacer->frames.count; n++) {
    PetscCall(archive_open_frame(&resurfacer->archive, resurfacer->view, resurfacer->frames.items[n], &file, &time));
    swarm_check(file, drop_arrays, LENGTH(drop_arrays) - 1);
    PetscCall(hdf_finish(file));
  }
  PetscFunctionReturn(0);
}

static PetscErrorCode carry_out(Resurfacer *resurfacer, const ArchiveRequest *request)
{
  Archive *archive = &resurfacer->archive;
  PetscFunctionBeginUser;
  PetscCall(archive_open_liquid(&resurfacer->world, request, archive));
  const DeckNode *liquid = resurfacer->liquid = deck_find(deck_root(archive->deck), "liquid");
  resurfacer->view = liquid_particle_view(liquid);
  PetscCall(surfacing_create(&resurfacer->world, &archive->domain, (int)deck_integer(liquid, "flip.per_cell"),
                             deck_find(liquid, "surface"), &resurfacer->surfacing));
  PetscCall(archive_choose(archive, resurfacer->view, request->frames, &resurfacer->frames));
  PetscCall(check_frames(resurfacer));
  PetscCall(shelf_claim(&resurfacer->shelf, request->force));
  for (size_t n = 0; n < resurfacer->frames.count; n++) PetscCall(add_frame(resurfacer, resurfacer->frames.items[n]));
  if (resurfacer->world.rank == 0) printf("Open %s/" SURFACE_INDEX " in ParaView.\n", resurfacer->shelf.folder);
  PetscFunctionReturn(0);
}

PetscErrorCode resurface(MPI_Comm comm, const ArchiveRequest *request)
{
  Resurfacer resurfacer = {.shelf = {&resurfacer.world, request->folder, "surface", .command = "pumice surface"}};
  PetscErrorCode code = world_init(&resurfacer.world, comm);
  if (!code) code = carry_out(&resurfacer, request);
  shelf_clear(&resurfacer.shelf);
  surfacing_destroy(resurfacer.surfacing);
  archive_close(&resurfacer.archive);
  free(resurfacer.frames.items);
  const PetscErrorCode cleared = world_clear(&resurfacer.world);
  return code ? code : cleared;
}
