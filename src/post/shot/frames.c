/* Poses the pieces frame by frame, and has them written. OBJ frames have HDF twins in cache/, for render, export,
 * replays and ParaView, whose OBJ reader knows no time. */
#include <inttypes.h>
#include <unistd.h>

#include "io/folder.h"
#include "io/index.h"
#include "io/progress.h"
#include "post/shot/still.h"

typedef struct {
  Results *results;
  Still still;
  int64_t *ids;
  ObjWriter *obj; /* or NULL */
  HdfWriter *hdf;
  Text index; /* on rank 0 */
} Filming;

/* A cache's ids run through one entry after another. */
static PetscErrorCode number_by_entry(const Shot *shot, int64_t *ids)
{
  const int entries = (int)shot->entries.count;
  int64_t *own = NEW(int64_t, 3 * (size_t)entries), *next = own + entries, *totals = next + entries, first = 0;
  PetscFunctionBeginUser;
  for (size_t i = 0; i < shot->pieces.count; i++) own[shot->pieces.items[i].entry]++;
  PetscCallMPI(MPI_Scan(own, next, entries, MPI_INT64_T, MPI_SUM, shot->world->comm));
  PetscCallMPI(MPI_Allreduce(own, totals, entries, MPI_INT64_T, MPI_SUM, shot->world->comm));
  for (int entry = 0; entry < entries; first += totals[entry++]) next[entry] += first - own[entry];
  for (size_t i = 0; i < shot->pieces.count; i++) ids[i] = next[shot->pieces.items[i].entry]++;
  free(own);
  PetscFunctionReturn(0);
}

static PetscErrorCode pose_pieces(const Results *results, int64_t frame, Still *still)
{
  Shot *shot = results->shot;
  Vec3 *points = still->points, *normals = still->normals;
  PetscFunctionBeginUser;
  still->frame = frame;
  still->time = shot->track.times[frame];
  track_read(&shot->track, frame, still->flights);
  PetscCall(track_check(&shot->track));
  if (results->network) PetscCall(network_seek(results->network, frame, still->flights));
  for (size_t i = 0; i < shot->pieces.count; i++) {
    const Polygons *skin = &shot->pieces.items[i].skin;
    const Pose motion = piece_motion(shot->pieces.items[i].centre, &still->flights[i]);
    for (size_t n = 0; n < skin->points.count; n++) points[n] = pose_to_world(motion, skin->points.items[n]);
    for (size_t n = 0; n < skin->normals.count; n++) normals[n] = quat_rotate(motion.rotation, skin->normals.items[n]);
    if (results->network) network_bend(results->network, i, points, normals);
    points += skin->points.count;
    normals += skin->normals.count;
  }
  PetscFunctionReturn(0);
}

/* The index grows with every frame, so it is written ever more seldom. */
static PetscErrorCode list_frame(Filming *filming, const char *name, int64_t frame)
{
  const Results *results = filming->results;
  const Track *track = &results->shot->track;
  World *world = results->shot->world;
  if (world->rank == 0) index_add_frame(&filming->index, &(View){.kind = VIEW_MESH}, true, name, track->times[frame]);
  if ((frame & (frame + 1)) && frame + 1 < track->frames) return 0;
  char *text = world->rank == 0 ? index_text(VIEW_MESH, &filming->index) : NULL;
  const PetscErrorCode code = folder_write_text(world, results->folder, POST_INDEX, text);
  free(text);
  return code;
}

static PetscErrorCode take_frame(Filming *filming, int64_t frame)
{
  const Results *results = filming->results;
  char *name = text_format("%s/" POST_STEM "_%05" PRId64 ".hdf", filming->obj ? POST_CACHE_FOLDER : "frames", frame);
  char *hdf = text_format("%s/%s", results->folder, name);
  char *obj = text_format("%s/frames/" POST_STEM "_%05" PRId64 ".obj", results->folder, frame);
  int exists = results->restart && !access(hdf, F_OK) && !(filming->obj && access(obj, F_OK));
  MPI_Bcast(&exists, 1, MPI_INT, 0, results->shot->world->comm);
  PetscErrorCode code = exists ? 0 : pose_pieces(results, frame, &filming->still);
  if (!code && !exists) code = hdf_write(filming->hdf, &filming->still, hdf);
  if (!code && !exists && filming->obj) code = obj_write(filming->obj, &filming->still, obj);
  if (!code) code = list_frame(filming, name, frame);
  free(obj);
  free(hdf);
  free(name);
  return code;
}

static PetscErrorCode take_frames(Filming *filming)
{
  const Results *results = filming->results;
  const Track *track = &results->shot->track;
  World *world = results->shot->world;
  PetscFunctionBeginUser;
  PetscCall(number_by_entry(results->shot, filming->ids));
  PetscCall(folder_make_subfolder(world, results->folder, "frames"));
  if (results->format == RESULTS_AS_OBJ) {
    PetscCall(folder_make_subfolder(world, results->folder, POST_CACHE_FOLDER));
    filming->obj = obj_writer_new(results, filming->ids);
  }
  filming->hdf = hdf_writer_new(results, filming->ids);
  Progress *progress = progress_begin(world);
  PetscErrorCode code = 0;
  for (int64_t frame = 0; frame < track->frames && !code; frame++) {
    const double time = track->times[frame], before = track->times[frame - (frame > 0)];
    code = take_frame(filming, frame);
    progress_update(progress, &(Step){frame, before, time, .dt = time - before},
                    (double)(frame + 1) / (double)track->frames);
  }
  progress_end(progress);
  PetscFunctionReturn(code);
}

PetscErrorCode results_write_frames(Results *results)
{
  const ShotPieces *pieces = &results->shot->pieces;
  Filming filming = {results, {.flights = NEW(Flight, pieces->count)}, .ids = NEW(int64_t, pieces->count)};
  Still *still = &filming.still;
  for (size_t i = 0; i < pieces->count; i++) {
    still->point_count += pieces->items[i].skin.points.count;
    still->normal_count += pieces->items[i].skin.normals.count;
  }
  still->points = NEW(Vec3, still->point_count);
  still->normals = NEW(Vec3, still->normal_count);
  const PetscErrorCode code = take_frames(&filming);
  obj_writer_free(filming.obj);
  hdf_writer_free(filming.hdf);
  void *const lists[] = {still->flights, still->points, still->normals, filming.ids, filming.index.chars};
  for (int i = 0; i < LENGTH(lists); i++) free(lists[i]);
  return code;
}
