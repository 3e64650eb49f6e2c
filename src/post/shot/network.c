#include "post/shot/web.h"

#define USUAL_STIFFNESS 0.2
#define USUAL_REACH 0.4      /* of the mean size */
#define USUAL_DETAIL 0.4     /* of the reach */
#define USUAL_THRESHOLD 0.25 /* of the mean size */
#define LOOSE_THRESHOLD 0.02 /* the same, for a fragment that has been released */
#define FAINTEST_SEAM 0.02   /* the stiffness of a seam that is only a point, as a share of a wide one's */
#define OVERSTRETCHED 2      /* mean sizes */
#define MOST_TRIANGLES_A_RANK 5e7

// clang-format off
static const Key wobble_keys[] = {
    {"period", KEY_NUMBER, NULL, "s", "of a piece's swing about its place in the network", .range = "[1e-9, inf)", .required = true},
    {"damping", KEY_NUMBER, "0.2", NULL, "as a share of the critical damping", .range = "[0, 1)"},
    {0}};

const Key springs_keys[] = {
    {"stiffness", KEY_NUMBER, KEY_DEFAULT(USUAL_STIFFNESS), NULL, "of the springs between pieces, over that which holds each to the cache; more spreads a bend over more pieces",
     .range = "[0, 100]", .variables = "x y z"},
    {"reach", KEY_NUMBER, NULL, "m", "how far from a piece the skin follows it; by default 0.4 of the pieces' mean size", .range = "[1e-12, 1e12]"},
    {"detail", KEY_NUMBER, NULL, "m", "edges that may bend are split down to this length; by default 0.4 of the reach", .range = "[1e-12, inf)"},
    {"gap", KEY_NUMBER, NULL, "m", "pieces this near each other are tied; by default 1% of their mean size, plus their rounding",
     .range = "(0, inf)"},
    {"wobble", KEY_SECTION, NULL, NULL, "gives the network inertia, so that it swings and recoils", .keys = wobble_keys, .shorthand = "period"},
    CHOICE_KEYS,
    {0}};

const Key tear_keys[] = {
    {"threshold", KEY_NUMBER, NULL, "m", "a spring snaps once the cache has stretched it by more; by default a quarter of the pieces' mean size",
     .range = "[0, inf)", .variables = "x y z random"},
    {0}};
// clang-format on

static PetscErrorCode read_springs(const Network *network, const DeckNode *section, const DeckNode *tear, size_t number)
{
  const Seam *seam = &network->seams.list.items[number];
  const Neighbour *a = &network->hood.all.items[seam->ends[0]], *b = &network->hood.all.items[seam->ends[1]];
  const DeckNode *threshold = deck_find(tear, "threshold");
  const uint64_t random = random_key(
      random_key(tear ? random_of_node(network->shot->world, tear) : 0, (uint64_t)a->number), (uint64_t)b->number);
  const double width = vec_length(vec_sub(seam->points[seam->count > 1], seam->points[0])) / network->mean_size;
  Springs *springs = &network->springs[number];
  PetscFunctionBeginUser;
  for (int i = 0; i < seam->count; i++) {
    const Vec3 at = seam->points[i];
    const Binding bindings[] = {
        {"x", at.x, NULL}, {"y", at.y, NULL}, {"z", at.z, NULL}, {"random", random_uniform(random, (uint64_t)i), NULL}};
    double stiffness = USUAL_STIFFNESS, limit = tear ? USUAL_THRESHOLD * network->mean_size : INFINITY;
    if (section != tear) PetscCall(deck_evaluate(section, "stiffness", bindings, 3, &stiffness));
    if (threshold) PetscCall(deck_evaluate(threshold, "", bindings, LENGTH(bindings), &limit));
    springs->stiffness += stiffness * clamp(width * width, FAINTEST_SEAM, 1) / seam->count;
    springs->limits[i] = a->is_loose || b->is_loose
                             ? lesser(limit, LOOSE_THRESHOLD * network->mean_size + 4 * network->shot->blur)
                             : limit;
    springs->lives[i] = INT32_MAX;
  }
  network->holding[number] = seam->count;
  PetscFunctionReturn(0);
}

static int64_t frame_of_age(const Shot *shot, int64_t age)
{
  return shot->is_reversed ? shot->track.frames - 1 - age : age;
}

/* Each seam is counted by the rank of its first end. */
static NetworkState snap_springs(Network *network)
{
  NetworkState state = {0};
  for (size_t n = 0; n < network->seams.list.count; n++) {
    const Seam *seam = &network->seams.list.items[n];
    Springs *springs = &network->springs[n];
    network->holding[n] = 0;
    for (int i = 0; i < seam->count; i++) {
      if (springs->lives[i] <= network->age) continue;
      const double stretch = vec_length(seam_opening(seam, network->motions, seam->points[i]));
      if (stretch > springs->limits[i] + 1e-9 * network->mean_size) {
        springs->lives[i] = network->age;
        continue;
      }
      network->holding[n]++;
      if (neighbour_is_own(&network->hood, seam->ends[0]))
        state = (NetworkState){state.springs + 1, greater(state.stretch, stretch)};
    }
  }
  return state;
}

/* How far a piece is from its place in the cache, in its own axes, and how fast that changes. */
typedef struct {
  Stride offset, rate;
} Swing;

/* A damped oscillator about a point that stays put for the frame, solved exactly. */
static void swing_about(Vec3 rest, const DeckNode *wobble, double dt, Vec3 *offset, Vec3 *rate)
{
  const double natural = 2 * PI / deck_number(wobble, "period"), damping = deck_number(wobble, "damping");
  const double decay = damping * natural, ringing = natural * sqrt(1 - damping * damping), left = exp(-decay * dt);
  const double cosine = left * cos(ringing * dt), sine = left * sin(ringing * dt) / ringing;
  const Vec3 away = vec_sub(*offset, rest);
  *offset = vec_add_scaled(vec_add_scaled(rest, cosine + decay * sine, away), sine, *rate);
  *rate = vec_add_scaled(vec_scale(cosine - decay * sine, *rate), -natural * natural * sine, away);
}

static void swing(const DeckNode *wobble, double dt, const Flight *cached, Swing *own, Flight *flight)
{
  const Pose balance =
      pose_relative((Pose){cached->centre, cached->rotation}, (Pose){flight->centre, flight->rotation});
  swing_about(balance.position, wobble, dt, &own->offset.velocity, &own->rate.velocity);
  swing_about(quat_shortest_turn(balance.rotation), wobble, dt, &own->offset.spin, &own->rate.spin);
  flight->centre = vec_add(cached->centre, quat_rotate(cached->rotation, own->offset.velocity));
  flight->rotation = quat_multiply(cached->rotation, quat_from_turn(own->offset.spin));
}

/* Time runs from home, so a reversed shot heals where it would have torn. */
static PetscErrorCode follow_cache(Network *network, const DeckNode *wobble, Track *made)
{
  Shot *shot = network->shot;
  const size_t count = shot->pieces.count;
  Flight *cached = NEW(Flight, 2 * count), *flights = cached + count;
  Swing *swings = NEW(Swing, count);
  PetscFunctionBeginUser;
  for (network->age = 0; network->age < made->frames; network->age++) {
    const int64_t frame = frame_of_age(shot, network->age), before = frame_of_age(shot, PetscMax(network->age - 1, 0));
    NetworkState *state = &network->states[frame];
    track_read(&shot->track, frame, cached);
    for (size_t i = 0; i < count; i++) flights[i] = cached[i];
    PetscCall(neighbourhood_move(&network->hood, cached, network->motions));
    *state = snap_springs(network);
    PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &state->springs, 1, MPI_DOUBLE, MPI_SUM, shot->world->comm));
    PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &state->stretch, 1, MPI_DOUBLE, MPI_MAX, shot->world->comm));
    if (state->stretch > 0) PetscCall(network_relax(network, flights));
    for (size_t i = 0; i < count && wobble; i++)
      swing(wobble, fabs(made->times[frame] - made->times[before]), &cached[i], &swings[i], &flights[i]);
    track_write(made, frame, flights);
  }
  free(swings);
  free(cached);
  track_derive_rates(made);
  PetscFunctionReturn(0);
}

static PetscErrorCode move_pieces(Network *network, const DeckNode *section, const DeckNode *tear)
{
  Shot *shot = network->shot;
  Track made;
  double most = 0;
  PetscErrorCode code = track_open(shot->world, shot->pieces.count, shot->track.times, shot->track.frames, &made);
  if (!code) code = follow_cache(network, deck_find(section, "wobble"), &made);
  if (!code) SWAP(Track, shot->track, made);
  if (!code) code = shot_retire_track(shot, &made);
  track_close(&made);
  for (int64_t frame = 0; frame < shot->track.frames; frame++) most = greater(most, network->states[frame].stretch);
  if (!tear && most > OVERSTRETCHED * network->mean_size)
    deck_warn(shot->world, section,
              "the cache stretches springs by up to %.3g m, and the skin with them; add `tear` to let them snap", most);
  return code;
}

static PetscErrorCode bind_skins(Network *network, const DeckNode *section, const bool *chosen)
{
  Shot *shot = network->shot;
  const double detail = deck_find(section, "detail") ? deck_number(section, "detail") : USUAL_DETAIL * network->reach;
  double triangles = 0;
  PetscFunctionBeginUser;
  for (size_t i = 0; i < shot->pieces.count; i++)
    triangles += chosen[i] ? 6 * shot->pieces.items[i].area / (detail * detail) : 0;
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &triangles, 1, MPI_DOUBLE, MPI_MAX, shot->world->comm));
  DeckCheck(triangles <= MOST_TRIANGLES_A_RANK, section,
            "edges of %g m would give a rank about %.2g triangles; give a larger `detail`, or use more ranks", detail,
            triangles);
  for (size_t i = 0; i < shot->pieces.count; i++) wrap_bind(network, i, detail);
  PetscFunctionReturn(0);
}

static PetscErrorCode build(Network *network, const DeckNode *section, const DeckNode *tear, const bool *chosen,
                            bool *any)
{
  Shot *shot = network->shot;
  PetscErrorCode code = 0;
  PetscFunctionBeginUser;
  PetscCall(shot_mean_size(shot, chosen, &network->mean_size));
  if (network->mean_size == 0) PetscFunctionReturn(0);
  network->gap = seams_gap(shot, section, network->mean_size);
  network->reach = deck_find(section, "reach") ? deck_number(section, "reach") : USUAL_REACH * network->mean_size;
  PetscCall(
      neighbourhood_gather(shot, (NeighbourRequest){chosen, .reach = network->gap + network->reach}, &network->hood));
  network->seams = seams_find(&network->hood, network->gap);
  const size_t seams = network->seams.list.count;
  *any = shot_total(shot, (int64_t)seams);
  if (!*any) {
    deck_warn(shot->world, section,
              "no two pieces come within %.3g m in the cache's first frame, so nothing bends; raise `gap`",
              network->gap);
    PetscFunctionReturn(0);
  }
  network->springs = NEW(Springs, seams);
  network->holding = NEW(int, seams);
  network->motions = NEW(Pose, network->hood.all.count);
  network->turns = NEW(Mat3, network->hood.all.count);
  network->is_torn = NEW(bool, network->hood.all.count);
  network->slots = NEW(int32_t, network->hood.all.count);
  network->states = NEW(NetworkState, shot->track.frames);
  for (size_t n = 0; n < seams && !code; n++) code = read_springs(network, section, tear, n);
  PetscCall(error_agree(shot->world->comm, code));
  PetscCall(bind_skins(network, section, chosen));
  PetscFunctionReturn(move_pieces(network, section, tear));
}

PetscErrorCode network_create(Shot *shot, const DeckNode *springs, const DeckNode *tear, Network **created)
{
  Network *network = *created = NEW(Network, 1);
  bool *chosen, any = false;
  PetscFunctionBeginUser;
  *network = (Network){shot, .wraps = NEW(Wrap, shot->pieces.count)};
  PetscErrorCode code = choose_pieces(shot, springs, &chosen);
  if (!code) code = build(network, springs, tear, chosen, &any);
  free(chosen);
  if (!any) PetscCall(network_destroy(network));
  if (!any) *created = NULL;
  PetscFunctionReturn(code);
}

PetscErrorCode network_destroy(Network *network)
{
  if (!network) return 0;
  for (size_t i = 0; i < network->shot->pieces.count; i++)
    free(network->wraps[i].starts.items), free(network->wraps[i].influences.items);
  void *const lists[] = {network->springs, network->wraps,   network->states, network->motions,    network->holding,
                         network->turns,   network->is_torn, network->slots,  network->holds.items};
  for (int i = 0; i < LENGTH(lists); i++) free(lists[i]);
  seams_clear(&network->seams);
  const PetscErrorCode code = neighbourhood_clear(&network->hood);
  free(network);
  return code;
}

NetworkState network_state(const Network *network, int64_t frame)
{
  return network->states[frame];
}

PetscErrorCode network_seek(Network *network, int64_t frame, const Flight *flights)
{
  PetscFunctionBeginUser;
  network->age = (int32_t)frame_of_age(network->shot, frame);
  PetscCall(neighbourhood_move(&network->hood, flights, network->motions));
  for (size_t i = 0; i < network->hood.all.count; i++) {
    network->turns[i] = mat_from_quat(network->motions[i].rotation);
    network->is_torn[i] = false;
  }
  for (size_t n = 0; n < network->seams.list.count; n++) {
    const Seam *seam = &network->seams.list.items[n];
    network->holding[n] = 0;
    for (int i = 0; i < seam->count; i++) network->holding[n] += network->springs[n].lives[i] > network->age;
    for (int end = 0; end < 2; end++) network->is_torn[seam->ends[end]] |= network->holding[n] < seam->count;
  }
  PetscFunctionReturn(0);
}
