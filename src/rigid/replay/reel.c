/* Winds a window of frames through each recording. The window depends on the time alone, so a restart finds
 * the same. */
#include <string.h>

#include "rigid/replay/replay.h"
#include "rigid/replay/tween.h"
#include "rigid/roster.h"

#define CYCLES_BEHIND 1.5 /* an island lags by one at most */
#define CYCLES_AHEAD 2    /* an adaptive step, while bodies move */
#define MOST_DOUBT 1      /* of a body's reach */

typedef struct {
  int64_t id;
  Pose start;
  double reach;
} Track;

typedef struct {
  double time;
  LIST(Flight) flights; /* one for each track */
} Still;

typedef struct {
  Recording *recording;
  LIST(Still) window;
  int64_t first;      /* the number of its first frame */
  LIST(Track) tracks; /* those of this rank's own bodies, then borrowed ones */
  size_t own;
  Index own_places, borrowed_places;
  double judged; /* the end of the latest interval that was looked at for doubt */
} Reel;

struct Replay {
  LIST(Reel) reels;
  int32_t *reel_of; /* each group's, or -1 */
  int64_t id_count; /* as a checkpoint has it */
};

static const Reel *reel_of(const Rigid *rigid, int32_t group)
{
  const int32_t place = group == WALL_GROUP ? -1 : rigid->replay->reel_of[group];
  return place < 0 ? NULL : &rigid->replay->reels.items[place];
}

static int32_t place_of(const Reel *reel, int64_t id)
{
  const int32_t place = index_find(&reel->own_places, id);
  return place >= 0 ? place : index_find(&reel->borrowed_places, id);
}

static const DeckNode *cache_node(const Rigid *rigid, int32_t group)
{
  return deck_find(rigid->groups.items[group].node, "motion.cache");
}

static int32_t first_group(const Rigid *rigid, const Reel *reel)
{
  int32_t group = 0;
  while (reel_of(rigid, group) != reel) group++;
  return group;
}

static PetscErrorCode save_count(void *solver, View *view)
{
  view_add_shared(view, "id_count", VALUE_INT64, 1, &((Rigid *)solver)->replay->id_count);
  return 0;
}

static PetscErrorCode check_count(void *solver, const View *saved)
{
  const Rigid *rigid = solver;
  int32_t group = 0;
  (void)saved;
  while (!rigid->groups.items[group].recorded) group++;
  DeckCheck(rigid->replay->id_count == rigid->id_count, cache_node(rigid, group),
            "a cache has other bodies than when the checkpoint was written; give --force to run from the start");
  return 0;
}

PetscErrorCode replay_begin(Rigid *rigid)
{
  Replay *replay = rigid->replay = NEW(Replay, 1);
  *replay = (Replay){.reel_of = NEW(int32_t, rigid->groups.count), rigid->id_count};
  for (size_t i = 0; i < rigid->groups.count; i++) {
    const Group *group = &rigid->groups.items[i];
    size_t place = 0;
    replay->reel_of[i] = -1;
    if (!group->recorded || group->motion != MOTION_PRESCRIBED) continue;
    while (place < replay->reels.count && replay->reels.items[place].recording != group->recorded->recording) place++;
    if (place == replay->reels.count) LIST_PUSH(replay->reels, (Reel){.recording = group->recorded->recording});
    replay->reel_of[i] = (int32_t)place;
  }
  for (const Body *body = rigid->bodies.items; body < rigid->bodies.items + rigid->owned; body++) {
    if (replay->reel_of[body->group] < 0) continue;
    Reel *reel = &replay->reels.items[replay->reel_of[body->group]];
    index_set(&reel->own_places, body->id, (int32_t)reel->own++);
    LIST_PUSH(reel->tracks,
              (Track){body->id, body->start, body->shape->kind == SHAPE_PLANE ? rigid->length : body->shape->reach});
  }
  LIST_PUSH(rigid->world->state, (StateView){"replay", VIEW_POINTS, save_count, check_count, rigid});
  return replay_seek(rigid);
}

void replay_free(Replay *replay)
{
  if (!replay) return;
  for (Reel *reel = replay->reels.items; reel < replay->reels.items + replay->reels.count; reel++) {
    for (size_t i = 0; i < reel->window.count; i++) free(reel->window.items[i].flights.items);
    free(reel->window.items);
    free(reel->tracks.items);
    free(reel->own_places.slots);
    free(reel->borrowed_places.slots);
  }
  free(replay->reels.items);
  free(replay->reel_of);
  free(replay);
}

/* Collective. The last frame that is not after `time`, sought by doubling strides from one that is not. */
static PetscErrorCode find_frame(Recording *recording, double time, int64_t *frame)
{
  bool widens = true;
  PetscFunctionBeginUser;
  for (int64_t stride = 1; stride; stride = widens ? 2 * stride : stride / 2) {
    double then = INFINITY;
    if (*frame + stride < recording->frame_count) PetscCall(recording->read_time(recording, *frame + stride, &then));
    widens = widens && then <= time;
    if (then <= time) *frame += stride;
  }
  PetscFunctionReturn(0);
}

static PetscErrorCode fill_still(const Rigid *rigid, const Reel *reel, const Sighting *sightings, size_t count,
                                 Still *still)
{
  bool *seen = NEW(bool, reel->own);
  size_t distinct = 0;
  LIST_RESERVE(still->flights, reel->own);
  still->flights.count = reel->own;
  for (const Sighting *sighting = sightings; sighting < sightings + count; sighting++) {
    const int32_t place = place_of(reel, rigid->groups.items[sighting->group].first_id + sighting->index);
    still->flights.items[place] = sighting->flight;
    distinct += !seen[place];
    seen[place] = true;
  }
  free(seen);
  DeckCheck(count == reel->own && distinct == count, cache_node(rigid, first_group(rigid, reel)),
            "its frame at t = %g s lacks a body of the first, or has one twice; write the cache again", still->time);
  return 0;
}

/* Collective. */
static PetscErrorCode add_still(const Rigid *rigid, Reel *reel)
{
  Outbox outbox = {.record_size = sizeof(Sighting)};
  Sightings read = {0};
  Sighting *arrived;
  size_t count;
  double time;
  PetscFunctionBeginUser;
  PetscErrorCode code =
      reel->recording->read_frame(reel->recording, reel->first + (int64_t)reel->window.count, &time, &read);
  for (const Sighting *sighting = read.items; sighting < read.items + read.count && !code; sighting++)
    if (reel_of(rigid, sighting->group))
      *(Sighting *)outbox_add(
          &outbox, home_rank(rigid, rigid->groups.items[sighting->group].first_id + sighting->index)) = *sighting;
  free(read.items);
  PetscCall(code);
  PetscCall(outbox_deliver(rigid->world->comm, &outbox, &arrived, &count));
  LIST_PUSH(reel->window, (Still){.time = time});
  code = fill_still(rigid, reel, arrived, count, &reel->window.items[reel->window.count - 1]);
  free(arrived);
  PetscFunctionReturn(error_agree(rigid->world->comm, code));
}

static void drop_borrowed(Reel *reel)
{
  free(reel->borrowed_places.slots);
  reel->borrowed_places = (Index){0};
  reel->tracks.count = reel->own;
  for (size_t i = 0; i < reel->window.count; i++) reel->window.items[i].flights.count = reel->own;
}

/* Collective. */
static PetscErrorCode wind(const Rigid *rigid, Reel *reel)
{
  const double from = rigid->time - (rigid->dynamic_count ? CYCLES_BEHIND * rigid->cycle : 0);
  int64_t first = reel->first;
  PetscFunctionBeginUser;
  PetscCall(find_frame(reel->recording, from, &first));
  const size_t past = PetscMin((size_t)(first - reel->first), reel->window.count);
  for (size_t i = 0; i < past; i++) free(reel->window.items[i].flights.items);
  if (past) memmove(reel->window.items, reel->window.items + past, (reel->window.count -= past) * sizeof(Still));
  reel->first = first;
  while (first + (int64_t)reel->window.count < reel->recording->frame_count &&
         (!reel->window.count ||
          reel->window.items[reel->window.count - 1].time < rigid->time + CYCLES_AHEAD * rigid->cycle)) {
    drop_borrowed(reel);
    PetscCall(add_still(rigid, reel));
  }
  PetscFunctionReturn(0);
}

/* The frame that starts the interval. Before the window that is the first, and after it the last. */
static const Still *still_before(const Reel *reel, double time)
{
  const Still *still = reel->window.items, *last = still + reel->window.count - 1;
  while (still < last && still[1].time - 1e-9 * (still[1].time - still->time) <= time) still++;
  return still;
}

static bool is_between_frames(const Reel *reel, const Still *still, double time)
{
  return still + 1 < reel->window.items + reel->window.count &&
         time - still->time > 1e-9 * (still[1].time - still->time);
}

/* Collective. A run that looks at the bodies only at the frames' times need not be warned. */
static PetscErrorCode warn_of_sparse_frames(const Rigid *rigid, Reel *reel)
{
  const Still *still = still_before(reel, rigid->time);
  int group = INT32_MAX;
  PetscFunctionBeginUser;
  if (!is_between_frames(reel, still, rigid->time) || reel->judged == still[1].time) PetscFunctionReturn(0);
  reel->judged = still[1].time;
  for (size_t i = 0; i < reel->own && group == INT32_MAX; i++) {
    const Track *track = &reel->tracks.items[i];
    if (tween_doubt(&still->flights.items[i], &still[1].flights.items[i], still[1].time - still->time, track->reach) >
        MOST_DOUBT * greater(track->reach, rigid->length))
      group = group_of(rigid, track->id);
  }
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &group, 1, MPI_INT, MPI_MIN, rigid->world->comm));
  if (group < INT32_MAX)
    deck_warn(rigid->world, cache_node(rigid, group),
              "its frames are too far apart for its bodies' blows, so between them some are misplaced by much of their "
              "size; write it with a shorter output.every, and output.geometry: once to keep it small");
  PetscFunctionReturn(0);
}

PetscErrorCode replay_seek(Rigid *rigid)
{
  PetscFunctionBeginUser;
  if (!rigid->replay) PetscFunctionReturn(0);
  for (int32_t group = 0; group < (int32_t)rigid->groups.count; group++) {
    const Recorded *recorded = rigid->groups.items[group].recorded;
    DeckCheck(!recorded || !recorded->shortfall || recording_reaches(recorded->recording, rigid->time),
              cache_node(rigid, group), "%s", recorded->shortfall);
  }
  for (size_t i = 0; i < rigid->replay->reels.count; i++) {
    PetscCall(wind(rigid, &rigid->replay->reels.items[i]));
    PetscCall(warn_of_sparse_frames(rigid, &rigid->replay->reels.items[i]));
  }
  PetscFunctionReturn(replay_borrow(rigid));
}

typedef struct {
  int64_t id;
  int32_t rank;
} Request;

/* Makes room for each track that is lacking, and asks for it. */
static void ask_for_tracks(const Rigid *rigid, Reel *reel, Outbox *asking)
{
  for (size_t i = 0; i < rigid->bodies.count; i++) {
    const Body *body = &rigid->bodies.items[i];
    const int64_t id = body->glued ? body->glued->cluster.anchor : body->id;
    if (body_motion(body) != MOTION_PRESCRIBED || (i < rigid->owned && !body->glued)) continue;
    if (reel_of(rigid, group_of(rigid, id)) != reel || place_of(reel, id) >= 0) continue;
    index_set(&reel->borrowed_places, id, (int32_t)reel->tracks.count);
    LIST_PUSH(reel->tracks, (Track){.id = id});
    for (size_t n = 0; n < reel->window.count; n++) LIST_PUSH(reel->window.items[n].flights, (Flight){0});
    *(Request *)outbox_add(asking, home_rank(rigid, id)) = (Request){id, rigid->world->rank};
  }
}

/* Collective. A track travels with its flights behind it. */
static PetscErrorCode borrow(const Rigid *rigid, Reel *reel)
{
  const size_t size = sizeof(Track) + reel->window.count * sizeof(Flight);
  Outbox asking = {.record_size = sizeof(Request)}, answers = {.record_size = size};
  Request *requests;
  char *arrived;
  size_t count;
  PetscFunctionBeginUser;
  ask_for_tracks(rigid, reel, &asking);
  int any = asking.ranks.count > 0;
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &any, 1, MPI_INT, MPI_MAX, rigid->world->comm));
  if (!any) PetscFunctionReturn(0);
  PetscCall(outbox_deliver(rigid->world->comm, &asking, &requests, &count));
  for (size_t i = 0; i < count; i++) {
    const int32_t place = place_of(reel, requests[i].id);
    Track *track = outbox_add(&answers, requests[i].rank);
    *track = reel->tracks.items[place];
    for (size_t n = 0; n < reel->window.count; n++)
      ((Flight *)(track + 1))[n] = reel->window.items[n].flights.items[place];
  }
  free(requests);
  PetscCall(outbox_deliver(rigid->world->comm, &answers, &arrived, &count));
  for (size_t i = 0; i < count; i++) {
    const Track *track = (const Track *)(arrived + size * i);
    const int32_t place = place_of(reel, track->id);
    reel->tracks.items[place] = *track;
    for (size_t n = 0; n < reel->window.count; n++)
      reel->window.items[n].flights.items[place] = ((const Flight *)(track + 1))[n];
  }
  free(arrived);
  PetscFunctionReturn(0);
}

PetscErrorCode replay_borrow(Rigid *rigid)
{
  PetscFunctionBeginUser;
  for (size_t i = 0; rigid->replay && rigid->dynamic_count && i < rigid->replay->reels.count; i++)
    PetscCall(borrow(rigid, &rigid->replay->reels.items[i]));
  PetscFunctionReturn(0);
}

Flight replay_flight(const Rigid *rigid, int64_t id, double time)
{
  const int32_t group = group_of(rigid, id);
  const Reel *reel = reel_of(rigid, group);
  const int32_t place = place_of(reel, id);
  const Still *still = still_before(reel, time);
  const Flight *from = &still->flights.items[place];
  if (is_between_frames(reel, still, time))
    return tween(from, &still[1].flights.items[place], still[1].time - still->time, reel->tracks.items[place].reach,
                 time - still->time);
  if (recording_reaches(reel->recording, time)) return *from;
  /* The last cycle looks beyond the end of a run, too. */
  return rigid->groups.items[group].recorded->shortfall ? flight_coast(*from, time - still->time)
                                                        : (Flight){from->centre, .rotation = from->rotation};
}

Flight replay_shift(const Rigid *rigid, int64_t id, double time)
{
  const Reel *reel = reel_of(rigid, group_of(rigid, id));
  const Pose start = reel->tracks.items[place_of(reel, id)].start;
  const Flight flight = replay_flight(rigid, id, time);
  const Quat turn = quat_multiply(flight.rotation, quat_inverse(start.rotation));
  const Vec3 arm = vec_negate(quat_rotate(turn, start.position));
  return (Flight){vec_add(flight.centre, arm), turn, vec_add(flight.velocity, vec_cross(flight.spin, arm)),
                  flight.spin};
}

static PetscErrorCode check_places(const Rigid *rigid)
{
  for (const Body *body = rigid->bodies.items; body < rigid->bodies.items + rigid->owned; body++) {
    if (!rigid->groups.items[body->group].recorded) continue;
    const Flight now = body->motion == MOTION_STATIC ? (Flight){body->start.position, .rotation = body->start.rotation}
                                                     : replay_flight(rigid, body->id, rigid->time);
    const Vec3 turn = quat_shortest_turn(quat_multiply(now.rotation, quat_inverse(body->rotation)));
    DeckCheck(vec_length(vec_sub(now.centre, body->centre)) / rigid->length + vec_length(turn) < 1e-6,
              cache_node(rigid, body->group),
              "it has changed, and at t = %g s its bodies are not where the checkpoint has them; give --force to run "
              "from the start",
              rigid->time);
  }
  return 0;
}

PetscErrorCode replay_resume(Rigid *rigid)
{
  PetscFunctionBeginUser;
  if (!rigid->replay) PetscFunctionReturn(0);
  PetscCall(replay_seek(rigid));
  PetscFunctionReturn(error_agree(rigid->world->comm, check_places(rigid)));
}

static bool any_moves(const Reel *reel, const Still *from)
{
  for (const Still *still = from; still < reel->window.items + reel->window.count; still++)
    for (size_t i = 0; i < reel->own; i++) {
      const Flight *flight = &still->flights.items[i], *first = &from->flights.items[i];
      if (!vec_is_zero(flight->velocity) || !vec_is_zero(flight->spin) || !vec_equal(flight->centre, first->centre) ||
          !quat_equal(flight->rotation, first->rotation))
        return true;
    }
  return false;
}

/* As for dynamic bodies while any moves; else as far as the window shows them at rest. */
double replay_step_limit(const Rigid *rigid)
{
  double dt = INFINITY;
  for (size_t i = 0; rigid->replay && i < rigid->replay->reels.count; i++) {
    const Reel *reel = &rigid->replay->reels.items[i];
    const double last = reel->window.items[reel->window.count - 1].time;
    if (rigid->time < reel->recording->end && any_moves(reel, still_before(reel, rigid->time)))
      return CYCLES_AHEAD * rigid->cycle;
    if (last < reel->recording->end) dt = lesser(dt, last - rigid->time);
  }
  return dt;
}
