/* A shot from OBJ, PLY or STL files. Parsing is most of the work, so the ranks take the frames in turn. Each holds the
 * first frame and one other, fits every piece's pose, and sends the poses to the pieces' ranks. */
#include <string.h>

#include "post/shot/loader.h"

#define SCENERY 3 /* times the size of the largest piece that moves */

/* The piece that each point helps to fit, or -1. A speck counts only for a piece that is nothing else. */
static int32_t *pieces_of_points(const FileLoader *loader)
{
  const Polygons *first = &loader->first.polygons;
  int32_t *keys = NEW(int32_t, first->points.count);
  bool *has_points = NEW(bool, loader->count);
  for (size_t i = 0; i < first->points.count; i++) keys[i] = -1;
  for (int specks = 0; specks < 2; specks++)
    for (size_t f = 0; f < first->faces.count; f++) {
      const Ring *face = &first->faces.items[f];
      const int32_t piece = loader->piece_of_face[f];
      if (specks ? has_points[piece] : sorting_is_speck(loader->sorting, face)) continue;
      has_points[piece] = true;
      for (int32_t i = 0; i < face->count; i++) keys[first->corners.items[face->first + i].point] = piece;
    }
  free(has_points);
  return keys;
}

static void find_pieces(FileLoader *loader)
{
  const Polygons *first = &loader->first.polygons;
  void *const earlier[] = {loader->piece_of_face, loader->points.order, loader->points.starts, loader->homes,
                           loader->sizes};
  for (int i = 0; i < LENGTH(earlier); i++) free(earlier[i]);
  loader->piece_of_face = sorting_pieces(loader->sorting, &loader->count);
  int32_t *keys = pieces_of_points(loader);
  loader->points = buckets_new(keys, first->points.count, (size_t)loader->count);
  loader->homes = NEW(Vec3, first->points.count);
  loader->sizes = NEW(double, loader->count);
  loader->mean_size = 0;
  for (int32_t piece = 0; piece < loader->count; piece++) {
    Bounds bounds = BOUNDS_EMPTY;
    for (int32_t i = loader->points.starts[piece]; i < loader->points.starts[piece + 1]; i++)
      bounds = bounds_include(bounds, loader->homes[i] = first->points.items[loader->points.order[i]]);
    loader->mean_size += (loader->sizes[piece] = bounds_diagonal(bounds)) / loader->count;
  }
  free(keys);
}

/* A frame of round numbers does not show how many digits its program writes, so three are asked. */
static PetscErrorCode read_first(FileLoader *loader)
{
  const size_t samples[] = {loader->paths.count / 2, loader->paths.count - 1};
  DeckCheck(!polygon_file_read(loader->paths.items[0], READ_ALL, &loader->first), loader->node, "%s %s",
            loader->paths.items[0], error_message());
  loader->digits = loader->first.digits;
  for (int i = 0; i < LENGTH(samples) && loader->digits.significant && !loader->digits.padded; i++) {
    PolygonFile file;
    if (!polygon_file_read(loader->paths.items[samples[i]], READ_SHAPE, &file))
      loader->digits = digits_join(loader->digits, file.digits);
    polygon_file_clear(&file);
  }
  const Polygons *first = &loader->first.polygons;
  loader->mean_size = polygons_mean_side(first); /* until there are pieces */
  loader->sorting =
      sorting_begin(first, loader_rounding(loader, loader->digits, first->points.items, first->points.count, true));
  find_pieces(loader);
  return 0;
}

static PetscErrorCode settle_doubts(FileLoader *loader)
{
  const World *world = loader->shot->world;
  PetscFunctionBeginUser;
  for (size_t round = 1; round < loader->paths.count; round += (size_t)world->ranks) {
    const size_t frame = round + (size_t)world->rank;
    PetscCall(error_agree(world->comm, frame < loader->paths.count ? loader_watch_frame(loader, frame) : 0));
  }
  PetscCall(sorting_agree(loader->sorting, world->comm));
  find_pieces(loader);
  PetscFunctionReturn(0);
}

/* `poses` are those of all pieces in this rank's frame of the round. */
static PetscErrorCode deliver_poses(FileLoader *loader, size_t round, const Pose *poses)
{
  Shot *shot = loader->shot;
  const World *world = shot->world;
  const size_t own = shot->pieces.count, ranks = (size_t)world->ranks;
  const int width = sizeof(Pose) / sizeof(double);
  int *given = NEW(int, 4 * ranks), *given_at = given + ranks, *taken = given_at + ranks, *taken_at = taken + ranks;
  Pose *arrived = NEW(Pose, own * ranks);
  Flight *flights = NEW(Flight, own);
  PetscFunctionBeginUser;
  for (int rank = 0; rank < world->ranks; rank++) {
    given_at[rank] = width * (int)even_first(world, loader->count, rank);
    given[rank] = width * (int)even_first(world, loader->count, rank + 1) - given_at[rank];
    taken[rank] = width * (int)own;
    taken_at[rank] = rank * taken[rank];
  }
  PetscCallMPI(MPI_Alltoallv(poses, given, given_at, MPI_DOUBLE, arrived, taken, taken_at, MPI_DOUBLE, world->comm));
  for (size_t rank = 0; rank < ranks && round + rank < loader->paths.count; rank++) {
    for (size_t i = 0; i < own; i++) {
      const Pose pose = arrived[rank * own + i];
      flights[i] = (Flight){pose_to_world(pose, shot->pieces.items[i].centre), .rotation = pose.rotation};
    }
    track_write(&shot->track, (int64_t)(round + rank), flights);
  }
  free(flights);
  free(arrived);
  free(given);
  PetscFunctionReturn(0);
}

static PetscErrorCode fit_frames(FileLoader *loader, double rate)
{
  Shot *shot = loader->shot;
  const World *world = shot->world;
  double *times = NEW(double, loader->paths.count);
  Pose *poses = NEW(Pose, loader->count);
  for (size_t frame = 0; frame < loader->paths.count; frame++) times[frame] = (double)frame / rate;
  PetscErrorCode code = track_open(world, shot->pieces.count, times, (int64_t)loader->paths.count, &shot->track);
  for (size_t round = 0; round < loader->paths.count && !code; round += (size_t)world->ranks) {
    const size_t frame = round + (size_t)world->rank;
    code = error_agree(world->comm, frame < loader->paths.count ? loader_fit_frame(loader, frame, poses) : 0);
    if (!code) code = deliver_poses(loader, round, poses);
  }
  if (!code) track_derive_rates(&shot->track);
  free(poses);
  free(times);
  return code;
}

/* If any corner has a texture place or a normal, all get one. */
static void complete_corners(Shot *shot, Polygons *polygons)
{
  Wedge *corners = polygons->corners.items;
  for (size_t i = 0; i < polygons->corners.count; i++) {
    shot->has_uvs |= corners[i].uv >= 0;
    shot->has_normals |= corners[i].normal >= 0;
  }
  LIST_PUSH(polygons->uvs, vec(0, 0, 0));
  for (Ring *face = polygons->faces.items; face < polygons->faces.items + polygons->faces.count; face++) {
    const int32_t flat = (int32_t)polygons->normals.count;
    face->inner = !strcmp(shot->labels.list.items[face->label].words[LABEL_MATERIAL], "inner");
    for (Wedge *corner = corners + face->first; corner < corners + face->first + face->count; corner++) {
      if (shot->has_uvs && corner->uv < 0) corner->uv = (int32_t)polygons->uvs.count - 1;
      if (!shot->has_normals || corner->normal >= 0) continue;
      if (polygons->normals.count == (size_t)flat)
        LIST_PUSH(polygons->normals, vec_unit_or(polygons_span(polygons, face), vec(0, 0, 1)));
      corner->normal = flat;
    }
  }
}

/* Equal corners of a piece become one vertex. */
static Polygons with_shared_points(Polygons *loose)
{
  int32_t *heirs = points_merge(loose->points.items, loose->points.count, 0), *faces = sets_new(loose->faces.count);
  for (size_t i = 0; i < loose->corners.count; i++)
    loose->corners.items[i].point = heirs[loose->corners.items[i].point];
  const Polygons welded = polygons_extract(loose, faces, loose->faces.count);
  polygons_clear(loose);
  free(faces);
  free(heirs);
  return welded;
}

static void take_pieces(FileLoader *loader)
{
  Shot *shot = loader->shot;
  const World *world = shot->world;
  Polygons *first = &loader->first.polygons;
  const Buckets faces = buckets_new(loader->piece_of_face, first->faces.count, (size_t)loader->count);
  shot->labels = loader->first.labels; /* the loader goes on using them */
  complete_corners(shot, first);
  for (int64_t piece = even_first(world, loader->count, world->rank);
       piece < even_first(world, loader->count, world->rank + 1); piece++) {
    Polygons skin = polygons_extract(first, faces.order + faces.starts[piece],
                                     (size_t)(faces.starts[piece + 1] - faces.starts[piece]));
    if (loader->first.shares_no_points) skin = with_shared_points(&skin);
    LIST_PUSH(shot->pieces, piece_new(&skin));
  }
  buckets_free(faces);
  shot->blur =
      loader_rounding(loader, loader->digits, loader->homes, (size_t)loader->points.starts[loader->count], true);
  shot->decimals = (int)lesser(loader->digits.decimals, loader->digits.significant - floor(log10(loader->mean_size)));
}

/* The frames lie in another folder than the cache, from which a library's own name would lead nowhere. */
static void anchor_libraries(Labels *labels, const char *first_path)
{
  for (size_t i = 0; i < labels->libraries.count; i++) {
    char *next = strstr(labels->libraries.items[i], ".mtl "); /* a line may name several, and a name may have spaces */
    if (next) LIST_PUSH(labels->libraries, text_format("%s", next + 4 + strspn(next + 4, " "))), next[4] = '\0';
    char *path =
        text_format("%.*s%s", (int)(strrchr(first_path, '/') + 1 - first_path), first_path, labels->libraries.items[i]);
    char *absolute = realpath(path, NULL);
    if (absolute && !strchr(absolute, '\n')) SWAP(char *, absolute, labels->libraries.items[i]);
    free(absolute);
    free(path);
  }
}

static PetscErrorCode find_scenery(Shot *shot)
{
  ShotPiece *const pieces = shot->pieces.items, *const end = pieces + shot->pieces.count;
  double largest = 0;
  int64_t count = 0;
  PetscFunctionBeginUser;
  for (const ShotPiece *piece = pieces; piece < end; piece++)
    if (piece->moved > 0) largest = greater(largest, piece->size);
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &largest, 1, MPI_DOUBLE, MPI_MAX, shot->world->comm));
  for (ShotPiece *piece = pieces; piece < end; piece++)
    count += piece->entry = largest > 0 && piece->size > SCENERY * largest;
  LIST_PUSH(shot->entries, (ShotEntry){text_format("pieces"), .motion = MOTION_DYNAMIC});
  if (shot_total(shot, count)) LIST_PUSH(shot->entries, (ShotEntry){text_format("scenery"), .motion = MOTION_STATIC});
  PetscFunctionReturn(0);
}

static PetscErrorCode load(FileLoader *loader, const DeckNode *recipe)
{
  Shot *shot = loader->shot;
  PetscFunctionBeginUser;
  PetscCall(sequence_list(shot->world, loader->node, &loader->paths));
  PetscCall(error_agree(shot->world->comm, read_first(loader)));
  if (sorting_has_doubts(loader->sorting)) PetscCall(settle_doubts(loader));
  const int32_t doubled = sorting_doubled_face(loader->sorting, loader->piece_of_face);
  if (doubled >= 0)
    deck_warn(shot->world, loader->node,
              "in %s, face %d lies on another of piece %d and looks the same way, so pieces that never part may count "
              "as one; turn all normals outward, or share each piece's vertices",
              loader->paths.items[0], doubled + 1, loader->piece_of_face[doubled]);
  if (loader->first.has_colours) deck_warn(shot->world, loader->node, "its vertices' or faces' colours are left out");
  if (loader->first.has_lines) deck_warn(shot->world, loader->node, "its lines and points are left out");
  anchor_libraries(&loader->first.labels, loader->paths.items[0]);
  take_pieces(loader);
  PetscCall(fit_frames(loader, deck_find(recipe, "fps") ? deck_number(recipe, "fps") : 24));
  PetscCall(shot_review(shot));
  PetscFunctionReturn(find_scenery(shot));
}

PetscErrorCode shot_read_files(Shot *shot, const DeckNode *recipe)
{
  FileLoader loader = {shot, deck_find(recipe, "cache"), .tolerance = deck_find(recipe, "tolerance")};
  const PetscErrorCode code = load(&loader, recipe);
  shot->labels = loader.first.labels;
  polygons_clear(&loader.first.polygons);
  sorting_free(loader.sorting);
  paths_free(&loader.paths);
  buckets_free(loader.points);
  free(loader.piece_of_face);
  free(loader.homes);
  free(loader.sizes);
  return code;
}
