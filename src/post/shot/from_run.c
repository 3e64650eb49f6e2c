/* A shot from the frames of a run, which have its bodies' exact shapes and flights. */
#include <string.h>

#include "core/exchange.h"
#include "geometry/pack.h"
#include "geometry/polyhedron.h"
#include "post/archive.h"
#include "post/shot/shot.h"
#include "rigid/rigid.h"
#include "sim/cache/caches.h"

enum { BLOCK = 64 };

typedef struct {
  Shot *shot;
  const DeckNode *node;
  Recording *recording;
  int64_t *entry_firsts; /* the number of each entry's first body */
} Loader;

/* The shape follows it. */
typedef struct {
  Sighting start;
  Material material;
} Parcel;

static int64_t number_of(const Loader *loader, const Sighting *sighting)
{
  return loader->entry_firsts[sighting->group] + sighting->index;
}

static int owner_of(const Loader *loader, const Sighting *sighting)
{
  return rank_of(loader->shot->world, loader->shot->firsts, number_of(loader, sighting));
}

static void send_bodies(const Loader *loader, RecordedBodies *bodies, Outbox *outbox)
{
  ShapeBytes bytes = {0};
  for (const RecordedBody *body = bodies->items; body < bodies->items + bodies->count; body++) {
    memcpy(LIST_RESERVE(bytes, sizeof(Parcel)), &(Parcel){body->start, body->material}, bytes.count = sizeof(Parcel));
    shape_pack(body->shape, &bytes);
    outbox_add_bytes(outbox, owner_of(loader, &body->start), bytes.items, bytes.count);
    shape_free(body->shape);
  }
  free(bytes.items);
  free(bodies->items);
}

/* Leaves each piece with its shape, and no skin. */
static PetscErrorCode read_bodies(const Loader *loader)
{
  Shot *shot = loader->shot;
  Outbox outbox = {.record_size = BLOCK};
  RecordedBodies bodies = {0};
  uint8_t *blocks;
  size_t count;
  PetscFunctionBeginUser;
  const PetscErrorCode code =
      error_agree(shot->world->comm, loader->recording->read_bodies(loader->recording, &bodies));
  send_bodies(loader, &bodies, &outbox);
  PetscCall(outbox_deliver(shot->world->comm, &outbox, &blocks, &count));
  for (size_t block = 0; block < count;) {
    Parcel parcel;
    memcpy(&parcel, blocks + BLOCK * block, sizeof parcel);
    const uint8_t *cursor = blocks + BLOCK * block + sizeof parcel;
    ShotPiece *piece = &shot->pieces.items[number_of(loader, &parcel.start) - shot_number(shot, 0)];
    piece_clear(piece); /* a damaged frame may have it twice, which its flights will show */
    *piece = (ShotPiece){.centre = parcel.start.flight.centre,
                         .entry = parcel.start.group,
                         parcel.material,
                         .shape = shape_unpack(&cursor),
                         parcel.start.flight.rotation};
    block = ((size_t)(cursor - blocks) + BLOCK - 1) / BLOCK;
  }
  free(blocks);
  PetscFunctionReturn(code);
}

static PetscErrorCode place_flights(const Loader *loader, const Sighting *sightings, size_t count, double time,
                                    Flight *flights)
{
  const Shot *shot = loader->shot;
  size_t distinct = 0;
  memset(flights, 0, shot->pieces.count * sizeof *flights);
  for (const Sighting *sighting = sightings; sighting < sightings + count; sighting++) {
    const int64_t place = number_of(loader, sighting) - shot_number(shot, 0);
    const Quat stance = shot->pieces.items[place].stance, rotation = sighting->flight.rotation;
    distinct += quat_equal(flights[place].rotation, (Quat){0});
    flights[place] = sighting->flight;
    flights[place].rotation =
        quat_equal(rotation, stance) ? QUAT_IDENTITY : quat_multiply(rotation, quat_inverse(stance));
  }
  DeckCheck(count == shot->pieces.count && distinct == count, loader->node,
            "its frame at t = %g s lacks a body of the first, or has one twice; write the cache again", time);
  return 0;
}

static PetscErrorCode read_frame(const Loader *loader, int64_t frame, Flight *flights)
{
  Shot *shot = loader->shot;
  Outbox outbox = {.record_size = sizeof(Sighting)};
  Sightings read = {0};
  Sighting *arrived;
  size_t count;
  double *time = &shot->track.times[frame];
  PetscFunctionBeginUser;
  PetscErrorCode code = loader->recording->read_frame(loader->recording, frame, time, &read);
  for (size_t i = 0; i < read.count && !code; i++)
    *(Sighting *)outbox_add(&outbox, owner_of(loader, &read.items[i])) = read.items[i];
  free(read.items);
  PetscCall(code);
  PetscCall(outbox_deliver(shot->world->comm, &outbox, &arrived, &count));
  code = place_flights(loader, arrived, count, *time, flights);
  track_write(&shot->track, frame, flights);
  free(arrived);
  PetscFunctionReturn(error_agree(shot->world->comm, code));
}

static PetscErrorCode read_frames(const Loader *loader)
{
  Shot *shot = loader->shot;
  const int64_t frames = loader->recording->frame_count;
  double *times = NEW(double, frames);
  Flight *flights = NEW(Flight, shot->pieces.count);
  PetscErrorCode code = track_open(shot->world, shot->pieces.count, times, frames, &shot->track);
  for (int64_t frame = 0; frame < frames && !code; frame++) code = read_frame(loader, frame, flights);
  free(flights);
  free(times);
  return code;
}

static Pose pose_at_home(const ShotPiece *piece)
{
  return (Pose){vec_sub(piece->centre, quat_rotate(piece->stance, piece->shape->centre)), piece->stance};
}

/* Planes are drawn as far as the run drew them. */
static PetscErrorCode draw_pieces(Shot *shot)
{
  ShotPiece *const pieces = shot->pieces.items, *const end = pieces + shot->pieces.count;
  Bounds scene = BOUNDS_EMPTY;
  PetscFunctionBeginUser;
  for (const ShotPiece *piece = pieces; piece < end; piece++)
    if (!piece_is_plane(piece)) scene = bounds_join(scene, shape_bounds(piece->shape, pose_at_home(piece)));
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &scene.lower, 3, MPI_DOUBLE, MPI_MIN, shot->world->comm));
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &scene.upper, 3, MPI_DOUBLE, MPI_MAX, shot->world->comm));
  scene = rigid_scene((Bounds){shot->domain.lower, shot->domain.upper}, scene);
  for (ShotPiece *piece = pieces; piece < end; piece++) {
    Surface surface = {0};
    Polygons skin = {0};
    surface_add(&surface, piece->shape, pose_at_home(piece), scene);
    LIST_COPY(skin.points, surface.points);
    for (size_t i = 0; i < surface.corners.count; i++) {
      LIST_PUSH(skin.corners, (Wedge){surface.corners.items[i], -1, -1});
      if (i % 3 == 2) polygons_end_face(&skin, (Ring){.inner = surface.inner.items[i / 3]});
    }
    surface_clear(&surface);
    const ShotPiece body = *piece;
    *piece = piece_new(&skin);
    piece->centre = body.centre;
    piece->entry = body.entry;
    piece->material = body.material;
    piece->shape = body.shape;
    piece->stance = body.stance;
  }
  PetscFunctionReturn(0);
}

static PetscErrorCode load(Loader *loader, const Recorded *recorded, int count)
{
  Shot *shot = loader->shot;
  const World *world = shot->world;
  PetscFunctionBeginUser;
  loader->recording = recorded->recording;
  loader->entry_firsts = NEW(int64_t, count + 1);
  for (int i = 0; i < count; i++) {
    loader->entry_firsts[i + 1] = loader->entry_firsts[i] + recorded[i].count;
    LIST_PUSH(shot->entries, (ShotEntry){text_format("%s", deck_name(recorded[i].origin)), recorded[i].motion,
                                         deck_find(recorded[i].origin, "solid_to") &&
                                             !strcmp(deck_text(recorded[i].origin, "solid_to"), "gas")});
    if (deck_find(recorded[i].origin, "burn"))
      deck_warn(shot->world, loader->node, "the char and temperature of its burning bodies are left out");
  }
  const int64_t total = loader->entry_firsts[count];
  const size_t own = (size_t)(even_first(world, total, world->rank + 1) - even_first(world, total, world->rank));
  shot->pieces = (ShotPieces){NEW(ShotPiece, own), own, own};
  labels_place(&shot->labels, (const char *[]){"", "", "", ""});
  PetscCall(gather_firsts(world, own, &shot->firsts));
  PetscCall(read_bodies(loader));
  PetscCall(read_frames(loader));
  PetscCall(draw_pieces(shot));
  PetscFunctionReturn(shot_review(shot));
}

/* Sets the world's gravity and the domain. */
static PetscErrorCode read_setting(Shot *shot, const DeckNode *node)
{
  World *world = shot->world;
  const uint64_t seed = world->seed;
  Archive archive;
  const PetscErrorCode code = archive_open_cache(world, deck_text(node, ""), &archive);
  world->seed = seed;
  shot->domain = archive.domain;
  archive_close(&archive);
  DeckCheck(!code, node, "%s", error_message());
  DeckCheck(world->dimensions == 3, node, "%s is a run in 2D; name one in 3D", deck_text(node, ""));
  return 0;
}

PetscErrorCode shot_read_run(Shot *shot, const DeckNode *recipe)
{
  static const char *const idle[] = {"fps", "tolerance"};
  Loader loader = {shot, .node = deck_find(recipe, "cache")};
  Caches *caches = NULL;
  int count = 0;
  PetscErrorCode code = read_setting(shot, loader.node);
  if (!code) code = caches_open_run(shot->world, loader.node, &caches, &count);
  if (!code) code = load(&loader, caches_entries(caches), count);
  for (int i = 0; i < LENGTH(idle) && !code; i++)
    if (deck_find(recipe, idle[i]))
      deck_warn(shot->world, deck_find(recipe, idle[i]),
                "has no effect on a run, whose frames have their times and transforms");
  if (!code && folder_is_of_post(deck_text(loader.node, "")) && folder_holds(deck_text(loader.node, ""), POST_LABELS))
    deck_warn(shot->world, loader.node,
              "a folder gives only shapes and motion; to keep UVs, normals and groups, name its OBJ frames");
  free(loader.entry_firsts);
  caches_destroy(caches);
  return code;
}
