/* Released fragments, in the rigid solver. To that the shot is a cache: what is left of each parent follows its track
 * and yields to nothing, and the fragments ride on it until their time comes. */
#include "core/exchange.h"
#include "geometry/pack.h"
#include "io/progress.h"
#include "post/shot/breakage.h"
#include "sim/sim.h"

enum { PLANES, FIXED, MOVING, RIDERS, GROUPS };

/* A parent, or for RIDERS a fragment. */
typedef struct {
  int32_t index, parent;
} Member;

typedef struct {
  Recording recording; /* first, so that its functions can find the rest */
  Breakage *breakage;
  const DeckNode *section;
  LIST(Member) members[GROUPS];
  int64_t *firsts[GROUPS];
  int32_t *places; /* each parent's, in its group */
  Flight *parents; /* in some frame */
  double bottom;   /* the height of the lowest parent's centre at home */
  World world;     /* the solver's, which keeps its warnings to itself */
  Deck *deck;
  Recorded recorded[GROUPS];
  Rigid *rigid;
} Fall;

enum { THE_GROUND = -1 }; /* as a parent */

static PetscErrorCode list_members(Fall *fall)
{
  const Breakage *breakage = fall->breakage;
  const World *world = breakage->shot->world;
  PetscFunctionBeginUser;
  if (deck_find(fall->section, "ground") && world->rank == 0)
    LIST_PUSH(fall->members[PLANES], (Member){THE_GROUND, THE_GROUND});
  for (int32_t p = 0; p < (int32_t)breakage->parents.count; p++) {
    const ShotPiece *whole = whole_of(breakage, (size_t)p);
    if (breakage->shot->entries.items[whole->entry].is_intangible && !sheds(breakage, (size_t)p)) continue;
    const int group = piece_is_plane(whole) ? PLANES : whole->moved > 0 || sheds(breakage, (size_t)p) ? MOVING : FIXED;
    fall->bottom = lesser(fall->bottom, vec_dot(whole->centre, upward(world)));
    fall->places[p] = (int32_t)fall->members[group].count;
    LIST_PUSH(fall->members[group], (Member){p, p});
    for (int32_t i = breakage->firsts.items[p]; i < breakage->firsts.items[p + 1]; i++)
      if (is_released(breakage, i)) LIST_PUSH(fall->members[RIDERS], (Member){i, p});
  }
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &fall->bottom, 1, MPI_DOUBLE, MPI_MIN, world->comm));
  for (int group = 0; group < GROUPS; group++)
    PetscCall(gather_firsts(world, fall->members[group].count, &fall->firsts[group]));
  PetscFunctionReturn(0);
}

/* From fall->parents, for any group but RIDERS. */
static Sighting sighting_of(const Fall *fall, int group, size_t place)
{
  const int32_t parent = fall->members[group].items[place].parent;
  Sighting sighting = {group, fall->firsts[group][fall->world.rank] + (int64_t)place, .flight.rotation = QUAT_IDENTITY};
  if (parent == THE_GROUND) {
    sighting.flight.centre = vec_scale(deck_number(fall->section, "ground"), upward(&fall->world));
    return sighting;
  }
  sighting.flight = fall->parents[parent];
  if (!sheds(fall->breakage, (size_t)parent))
    sighting.flight.rotation =
        quat_multiply(sighting.flight.rotation, whole_of(fall->breakage, (size_t)parent)->stance);
  return sighting;
}

static Shape *parent_shape(const Fall *fall, int32_t parent)
{
  if (parent != THE_GROUND) return parent_collider(fall->breakage, (size_t)parent, fall->bottom);
  Shape *ground = NEW(Shape, 1);
  *ground = (Shape){SHAPE_PLANE, 3, .normal = upward(&fall->world)};
  shape_measure(ground);
  return ground;
}

static PetscErrorCode read_bodies(Recording *recording, RecordedBodies *bodies)
{
  Fall *fall = (Fall *)recording;
  const Breakage *breakage = fall->breakage;
  Track *track = &breakage->shot->track;
  track_read(breakage->parent_track, 0, fall->parents);
  for (int group = 0; group < RIDERS; group++)
    for (size_t i = 0; i < fall->members[group].count; i++)
      LIST_PUSH(*bodies, (RecordedBody){sighting_of(fall, group, i),
                                        .shape = parent_shape(fall, fall->members[group].items[i].parent)});
  for (size_t i = 0; i < fall->members[RIDERS].count; i++) {
    const Member rider = fall->members[RIDERS].items[i];
    const Release release = breakage->releases[rider.index];
    Sighting start = {RIDERS, .index = fall->firsts[RIDERS][fall->world.rank] + (int64_t)i};
    track_read_part(track, 0, (size_t)rider.index, 1, &start.flight);
    const Ride ride = {MOVING, fall->firsts[MOVING][fall->world.rank] + fall->places[rider.parent],
                       track->times[release.frame], release.kick};
    LIST_PUSH(*bodies,
              (RecordedBody){start, .shape = shape_copy(fragment_collider(breakage, rider.index, (size_t)rider.parent)),
                             ride});
  }
  return 0;
}

static PetscErrorCode read_time(Recording *recording, int64_t frame, double *time)
{
  *time = ((Fall *)recording)->breakage->parent_track->times[frame];
  return 0;
}

static PetscErrorCode read_frame(Recording *recording, int64_t frame, double *time, Sightings *sightings)
{
  Fall *fall = (Fall *)recording;
  track_read(fall->breakage->parent_track, frame, fall->parents);
  for (int group = 0; group < RIDERS; group++)
    for (size_t i = 0; i < fall->members[group].count; i++) LIST_PUSH(*sightings, sighting_of(fall, group, i));
  return read_time(recording, frame, time);
}

/* The solver reads its settings from a deck, so one is written for it. */
static PetscErrorCode write_deck(Fall *fall)
{
  static const char *const names[GROUPS] = {"planes", "fixed", "moving", "fragments"};
  const Key keys[] = {{"bodies", KEY_NAMED, .each = &(const Key){.type = KEY_SECTION, .keys = body_keys}},
                      {"rigid", KEY_SECTION, "{}", .keys = rigid_keys},
                      {0}};
  Text yaml = {0};
  text_add(&yaml, "bodies:\n");
  for (int group = 0; group < GROUPS; group++)
    text_add(&yaml, "  %s: {motion: {cache: .}, friction: %.17g, restitution: %.17g}\n", names[group],
             deck_number(fall->section, "friction"), deck_number(fall->section, "restitution"));
  const PetscErrorCode code = deck_parse("the fragments' fall", yaml.chars, yaml.length, &fall->deck);
  free(yaml.chars);
  return code ? code : deck_resolve(fall->deck, keys, &fall->world);
}

static PetscErrorCode start_solver(Fall *fall)
{
  const Shot *shot = fall->breakage->shot;
  int64_t moving_planes = 0;
  PetscFunctionBeginUser;
  PetscCall(write_deck(fall));
  for (size_t i = 0; i < shot->pieces.count; i++)
    moving_planes += piece_is_plane(&shot->pieces.items[i]) && shot->pieces.items[i].moved > 0;
  const Motion motions[GROUPS] = {shot_total(shot, moving_planes) ? MOTION_PRESCRIBED : MOTION_STATIC, MOTION_STATIC,
                                  MOTION_DYNAMIC, MOTION_DYNAMIC};
  const DeckNode *root = deck_root(fall->deck);
  fall->recording = (Recording){shot->track.frames, track_length(&shot->track), read_bodies, read_time, read_frame};
  for (int group = 0; group < GROUPS; group++)
    fall->recorded[group] = (Recorded){
        &fall->recording, fall->firsts[group][fall->world.ranks], deck_item(deck_find(root, "bodies"), group),
        motions[group],   .is_broken = group >= MOVING,           .has_riders = group == RIDERS};
  PetscFunctionReturn(rigid_create(&fall->world, root, sim_walls(&shot->domain), fall->recorded, &fall->rigid));
}

typedef struct {
  const Fall *fall;
  Outbox outbox;
} Report;

static void report_body(void *context, const BodyImage *body)
{
  Report *report = context;
  const Fall *fall = report->fall;
  int64_t index = body->id;
  for (int group = 0; group < RIDERS; group++) index -= fall->recorded[group].count;
  if (index < 0) return;
  *(Sighting *)outbox_add(&report->outbox, rank_of(&fall->world, fall->firsts[RIDERS], index)) =
      (Sighting){RIDERS, index, {body->centre, body->pose.rotation, body->velocity, body->spin}};
}

/* `flights` is room for a frame. */
static PetscErrorCode take_step(Fall *fall, const Step *step, Flight *flights)
{
  const Breakage *breakage = fall->breakage;
  Track *track = &breakage->shot->track;
  const int64_t frame = step->number;
  Report report = {fall, {.record_size = sizeof(Sighting)}};
  Sighting *arrived;
  size_t count;
  PetscFunctionBeginUser;
  PetscCall(rigid_step(fall->rigid, step));
  rigid_visit_bodies(fall->rigid, report_body, &report);
  PetscCall(outbox_deliver(fall->world.comm, &report.outbox, &arrived, &count));
  track_read(track, frame, flights);
  for (size_t i = 0; i < count; i++) {
    const int32_t fragment =
        fall->members[RIDERS].items[arrived[i].index - fall->firsts[RIDERS][fall->world.rank]].index;
    if (frame > breakage->releases[fragment].frame) flights[fragment] = arrived[i].flight;
  }
  track_write(track, frame, flights);
  free(arrived);
  PetscFunctionReturn(0);
}

static PetscErrorCode take_steps(Fall *fall, Flight *flights)
{
  const Shot *shot = fall->breakage->shot;
  const double *times = shot->track.times;
  Progress *progress = progress_begin(shot->world);
  PetscErrorCode code = 0;
  for (int64_t frame = 1; frame < shot->track.frames && !code; frame++) {
    const double dt = times[frame] - times[frame - 1];
    const Step step = {frame, times[frame - 1], times[frame], dt, dt};
    code = take_step(fall, &step, flights);
    progress_update(progress, &step, times[frame] / track_length(&shot->track));
  }
  progress_end(progress);
  return code;
}

static PetscErrorCode simulate(Fall *fall, Flight *flights)
{
  Shot *shot = fall->breakage->shot;
  PetscFunctionBeginUser;
  PetscCall(list_members(fall));
  if (!fall->firsts[RIDERS][fall->world.ranks]) {
    deck_warn(shot->world, fall->section,
              "no fragment is released; lower `separation`, `impact` or `keep`, or write `release: never`");
    PetscFunctionReturn(0);
  }
  PetscCall(start_solver(fall));
  PetscCall(take_steps(fall, flights));
  for (size_t i = 0; i < fall->members[RIDERS].count; i++)
    shot->pieces.items[fall->members[RIDERS].items[i].index].is_loose = true;
  PetscFunctionReturn(warn_of_strays(fall->breakage));
}

PetscErrorCode fragments_fall(Breakage *breakage)
{
  const Shot *shot = breakage->shot;
  Fall fall = {.breakage = breakage,
               deck_find(breakage->section, "release"),
               .places = NEW(int32_t, breakage->parents.count),
               NEW(Flight, breakage->parents.count),
               .bottom = INFINITY};
  Flight *flights = NEW(Flight, shot->pieces.count);
  PetscFunctionBeginUser;
  PetscCall(world_init(&fall.world, shot->world->comm));
  fall.world.gravity = shot->world->gravity;
  fall.world.quiet = true;
  const PetscErrorCode code = simulate(&fall, flights);
  PetscCall(rigid_destroy(fall.rigid));
  PetscCall(world_clear(&fall.world));
  deck_free(fall.deck);
  for (int group = 0; group < GROUPS; group++) free(fall.members[group].items), free(fall.firsts[group]);
  free(fall.parents);
  free(fall.places);
  free(flights);
  PetscFunctionReturn(code);
}
