/* A piece waits for its delay, and then runs through its track backward. Only the stretch in which it moves is eased,
 * so one that broke off late still sets off and lands softly. Without delay, easing and noise this is plain reversal.
 */
#include "post/shot/reverse.h"

#include "geometry/swirl.h"
#include "rigid/replay/tween.h"

#define USUAL_DELAY 0.25    /* of the cache's length, at most */
#define USUAL_AMPLITUDE 0.5 /* of the mean size */
#define USUAL_WAVELENGTH 8
#define STILL 0.01 /* of a piece's size */
#define MOST_FRAMES 1e7
enum { FLIGHTS_AT_ONCE = 1 << 16 };

// clang-format off
static const Key noise_keys[] = {
    {"amplitude", KEY_NUMBER, NULL, "m", "how far it takes a piece aside in mid-flight, as a root mean square; by default half the pieces' mean size",
     .range = "[0, 1e12]", .variables = PIECE_VARIABLES},
    {"size", KEY_NUMBER, NULL, "m", "its longest wavelength; by default 8 times their mean size", .range = "[1e-12, inf)"},
    {"twist", KEY_NUMBER, "20", "degrees", "how far it turns a piece in mid-flight", .range = "[0, 1e6]", .variables = PIECE_VARIABLES},
    {0}};

const Key reverse_keys[] = {
    {"delay", KEY_NUMBER, NULL, "s", "before a piece sets off; by default at random, up to a quarter of the cache's length",
     .range = "[0, 1e12]", .variables = PIECE_VARIABLES},
    {"duration", KEY_NUMBER, NULL, "s", "that the whole cache then takes for it; by default the cache's length less the longest delay",
     .range = "(0, 1e12]", .variables = PIECE_VARIABLES},
    {"ease_in", KEY_NUMBER, NULL, NULL, "how gently it sets off: 0 at full speed, 1 as under a steady force; by default from 0.5 to 1.5 at random",
     .range = "[0, 20]", .variables = PIECE_VARIABLES},
    {"ease_out", KEY_NUMBER, NULL, NULL, "the same for its landing", .range = "[0, 20]", .variables = PIECE_VARIABLES},
    {"noise", KEY_CHOICE, "{}", NULL, "curl noise on the paths", .choices = "none", .keys = noise_keys},
    CHOICE_KEYS,
    {0}};
// clang-format on

/* Times count from the start of the reversed shot. */
typedef struct {
  double delay, duration; /* the second is 0 until it is known */
  double ease_in, ease_out, amplitude, twist;
} Cue;

typedef struct {
  Shot *shot;
  const DeckNode *section;
  Cue *cues;
  Swirl shifts, turns;
  Track made;
} Reversal;

static PetscErrorCode read_cue(const Reversal *reversal, size_t index, double mean_size)
{
  const Shot *shot = reversal->shot;
  const uint64_t random =
      random_key(random_of_node(shot->world, reversal->section), (uint64_t)shot_number(shot, index));
  Cue *cue = &reversal->cues[index];
  *cue = (Cue){USUAL_DELAY * track_length(&shot->track) * random_uniform(random, 0),
               .ease_in = 0.5 + random_uniform(random, 1), 0.5 + random_uniform(random, 2),
               deck_is_map(deck_find(reversal->section, "noise")) ? USUAL_AMPLITUDE * mean_size : 0};
  const struct {
    const char *key;
    double *value;
  } values[] = {{"delay", &cue->delay},       {"duration", &cue->duration},         {"ease_in", &cue->ease_in},
                {"ease_out", &cue->ease_out}, {"noise.amplitude", &cue->amplitude}, {"noise.twist", &cue->twist}};
  PetscFunctionBeginUser;
  for (int i = 0; i < LENGTH(values); i++)
    if (deck_find(reversal->section, values[i].key))
      PetscCall(piece_evaluate(shot, index, deck_find(reversal->section, values[i].key), values[i].value));
  PetscFunctionReturn(0);
}

/* The pieces that are not chosen play backward evenly, over the whole time. */
static PetscErrorCode set_durations(const Reversal *reversal, const bool *chosen, double *end)
{
  const Shot *shot = reversal->shot;
  const double length = track_length(&shot->track);
  const bool is_given = deck_find(reversal->section, "duration");
  Cue *cues = reversal->cues;
  double latest = 0;
  PetscFunctionBeginUser;
  for (size_t i = 0; i < shot->pieces.count; i++) latest = greater(latest, cues[i].delay + cues[i].duration);
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &latest, 1, MPI_DOUBLE, MPI_MAX, shot->world->comm));
  DeckCheck(is_given || latest == 0 || latest < length, deck_find(reversal->section, "delay"),
            "a delay of %g s leaves nothing of the cache's %g s; shorten it, or give a `duration`", latest, length);
  *end = is_given && latest > 0 ? latest : length;
  for (size_t i = 0; i < shot->pieces.count; i++)
    if (cues[i].duration == 0) cues[i].duration = chosen[i] ? length - latest : *end;
  PetscFunctionReturn(0);
}

static PetscErrorCode open_track(Reversal *reversal, double end)
{
  const Track *old = &reversal->shot->track;
  const double interval = old->times[1], frames = ceil(end / interval - 1e-6) + 1;
  DeckCheck(frames <= MOST_FRAMES, reversal->section, "this makes %.3g frames; give a shorter `delay` and `duration`",
            frames);
  const int64_t count = PetscMax((int64_t)frames, 2);
  double *times = NEW(double, count);
  for (int64_t n = 0; n < count; n++) /* the cache's own times are the rounder */
    times[n] = n < old->frames && fabs(old->times[n] - (double)n * interval) < 1e-6 * interval ? old->times[n]
                                                                                               : (double)n * interval;
  const PetscErrorCode code = track_open(reversal->shot->world, old->count, times, count, &reversal->made);
  free(times);
  return code;
}

/* One piece's flights, which lie `stride` apart. */
typedef struct {
  const Track *track;
  const ShotPiece *piece;
  const Flight *flights;
  size_t stride;
  Vec3 down;                /* a unit vector, or 0 without gravity */
  double deepest;           /* that any of it gets along that */
  double sets_off, arrives; /* in the cache's time */
} Path;

static const Flight *path_at(const Path *path, int64_t frame)
{
  return &path->flights[(size_t)frame * path->stride];
}

static void find_moving_stretch(Path *path, double blur)
{
  const double still = STILL * path->piece->size + 4 * blur;
  const int64_t end = path->track->frames - 1;
  int64_t first = 0, last = end;
  while (first < end && piece_travel(path->piece, path_at(path, 0), path_at(path, first + 1)) <= still) first++;
  while (last > first && piece_travel(path->piece, path_at(path, last - 1), path_at(path, end)) <= still) last--;
  path->sets_off = path->track->times[first];
  path->arrives = path->track->times[last];
}

static void find_deepest(Path *path)
{
  path->deepest = -INFINITY;
  for (int64_t frame = 0; frame < path->track->frames; frame++)
    path->deepest = greater(path->deepest, piece_extent(path->piece, path_at(path, frame), path->down));
}

/* The floor is unknown, but the piece's own path stays above it. */
static Flight disturbed(const Path *path, Flight flight, Vec3 shift, Vec3 turn)
{
  const double deepest = greater(path->deepest, piece_extent(path->piece, &flight, path->down));
  flight.rotation = quat_multiply(quat_from_turn(turn), flight.rotation);
  const double drop = vec_dot(shift, path->down), room = deepest - piece_extent(path->piece, &flight, path->down);
  const double allowed = drop > 0 && room > 0 ? room * tanh(drop / room) : lesser(drop, room);
  flight.centre = vec_add(flight.centre, vec_add_scaled(shift, allowed - drop, path->down));
  return flight;
}

static Flight flight_at(const Path *path, double time)
{
  const double *times = path->track->times;
  int64_t frame = 0;
  for (int64_t beyond = path->track->frames - 1; beyond - frame > 1;) {
    const int64_t middle = (frame + beyond) / 2;
    *(times[middle] <= time ? &frame : &beyond) = middle;
  }
  const double dt = times[frame + 1] - times[frame], elapsed = time - times[frame];
  if (elapsed <= 1e-9 * dt || elapsed >= (1 - 1e-9) * dt) return *path_at(path, frame + (elapsed > dt / 2));
  return tween(path_at(path, frame), path_at(path, frame + 1), dt, path->piece->size / 2, elapsed);
}

/* Rises from 0 to 1, at first as a power 1 + ease_in, and likewise at the end. */
static double eased(const Cue *cue, double share)
{
  const double done = pow(share, 1 + cue->ease_in), left = pow(1 - share, 1 + cue->ease_out);
  return done / (done + left);
}

/* The noise fades at both ends, and near home, where a piece must slip in among the others. */
static Flight reversed_flight(const Reversal *reversal, const Path *path, const Cue *cue, double time)
{
  const double length = track_length(path->track), span = path->arrives - path->sets_off;
  const double then = length * (1 - clamp((time - cue->delay) / cue->duration, 0, 1));
  if (then <= path->sets_off || then >= path->arrives) return flight_at(path, then);
  const double share = eased(cue, (path->arrives - then) / span);
  const Flight flight = flight_at(path, path->arrives - share * span);
  const double away = vec_length(vec_sub(flight.centre, path_at(path, 0)->centre));
  const double nearness = tanh(pow(away / greater(2 * cue->amplitude, path->piece->size), 2));
  const double weight = 4 * share * (1 - share) * nearness;
  const Vec3 turn = vec_scale(weight * cue->twist * PI / 180, swirl_at(&reversal->turns, 0, flight.centre));
  const Vec3 shift = vec_scale(weight * cue->amplitude, swirl_at(&reversal->shifts, 0, flight.centre));
  return disturbed(path, flight, shift, turn);
}

/* All frames of a few pieces at a time. */
static void reverse_block(Reversal *reversal, size_t first, size_t count, Flight *store)
{
  Shot *shot = reversal->shot;
  Path *paths = NEW(Path, count);
  Flight *flights = NEW(Flight, count);
  for (int64_t frame = 0; frame < shot->track.frames; frame++)
    track_read_part(&shot->track, frame, first, count, store + (size_t)frame * count);
  for (size_t i = 0; i < count; i++) {
    paths[i] = (Path){&shot->track, &shot->pieces.items[first + i], store + i, count,
                      .down = vec_unit_or(shot->world->gravity, vec(0, 0, 0))};
    find_deepest(&paths[i]);
    find_moving_stretch(&paths[i], shot->blur);
  }
  for (int64_t frame = 0; frame < reversal->made.frames; frame++) {
    const double time = frame + 1 < reversal->made.frames ? reversal->made.times[frame] : INFINITY;
    for (size_t i = 0; i < count; i++)
      flights[i] = reversed_flight(reversal, &paths[i], &reversal->cues[first + i], time);
    track_write_part(&reversal->made, frame, first, count, flights);
  }
  free(flights);
  free(paths);
}

static PetscErrorCode plan(Reversal *reversal, const bool *chosen)
{
  const Shot *shot = reversal->shot;
  const DeckNode *size = deck_find(reversal->section, "noise.size");
  const uint64_t random = random_of_node(shot->world, deck_find(reversal->section, "noise"));
  double mean_size, end = 0;
  PetscErrorCode code = 0;
  PetscFunctionBeginUser;
  PetscCall(shot_mean_size(shot, chosen, &mean_size));
  for (size_t i = 0; i < shot->pieces.count && !code; i++)
    if (chosen[i]) code = read_cue(reversal, i, mean_size);
  PetscCall(error_agree(shot->world->comm, code));
  PetscCall(set_durations(reversal, chosen, &end));
  const double wavelength = size ? deck_number(size, "") : mean_size > 0 ? USUAL_WAVELENGTH * mean_size : 1;
  reversal->shifts = swirl_new(1, wavelength, INFINITY, random_key(random, 0));
  reversal->turns = swirl_new(1, wavelength, INFINITY, random_key(random, 1));
  PetscFunctionReturn(open_track(reversal, end));
}

PetscErrorCode reverse(Shot *shot, const DeckNode *section)
{
  const size_t count = shot->pieces.count,
               block = PetscMax(PetscMin(FLIGHTS_AT_ONCE / (size_t)shot->track.frames, count), 1);
  DeckCheck(shot->track.frames > 1, section,
            "the cache has one frame, so there is nothing to reverse; name a longer one");
  Reversal reversal = {shot, section, .cues = NEW(Cue, count)};
  Flight *store = NEW(Flight, block * (size_t)shot->track.frames);
  bool *chosen;
  PetscErrorCode code = choose_pieces(shot, section, &chosen);
  if (!code) code = plan(&reversal, chosen);
  for (size_t first = 0; first < count && !code; first += block)
    reverse_block(&reversal, first, PetscMin(block, count - first), store);
  if (!code) {
    track_derive_rates(&reversal.made);
    shot->is_reversed = !shot->is_reversed;
    SWAP(Track, shot->track, reversal.made);
    code = shot_retire_track(shot, &reversal.made);
  }
  track_close(&reversal.made);
  free(reversal.cues);
  free(chosen);
  free(store);
  return code;
}
