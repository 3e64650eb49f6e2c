/* Each kind obeys  dv/dt = drag (U - v) + a,  which is integrated exactly. Spray has the wind for U, and gravity for a.
 * The others have the liquid's velocity for U: bubbles with their rise, and foam and ripples with a pull to the
 * surface. The liquid's fullness where a particle is tells when it changes kind. */
#include <string.h>

#include "grid/advect.h"
#include "liquid/parts.h"
#include "liquid/whitewater.h"
#include "particles/move.h"

/* Foam flies off below the first, and is drowned above the last. Bubbles are foam again below the second. */
static const double torn_off = 0.1, surfaced = 0.7, drowned = 0.95;
/* How fast foam returns to the surface, in m/s, from where the fullness is 0 or 1. */
static const double floating_speed = 0.3;

typedef struct {
  double kept, lag, ageing; /* in a step: exp(-drag dt), the integral of that, and the life that is lost */
  Vec3 drift;               /* what U gains */
  Vec3 fall, gain;          /* the way and the velocity that a adds in the step */
} Motion;

typedef struct {
  uint32_t cell;
  Vec3 place, flow, outward;
  double speed;
  uint64_t key;
} Splash;

typedef struct {
  Whitewater *whitewater;
  Motion motions[KIND_COUNT];
  double dt, splash_speed;
  LIST(Splash) splashes;
} Flight;

/* What a batch's particles find where they are. */
typedef struct {
  BatchValues fullness, flow[3], wind[3];
  Real slopes[3 * BATCH_SIZE];
} Samples;

static Motion read_motion(const Whitewater *whitewater, int kind, double dt)
{
  static const char *const names[KIND_COUNT] = {"spray", "foam", "bubbles", "foam"};
  const DeckNode *section = deck_find(whitewater->section, names[kind]);
  const DeckNode *lasting = kind == KIND_RIPPLE ? deck_find(whitewater->section, "ripples") : section;
  const Vec3 g = whitewater->liquid->world->gravity;
  const double drag = deck_number(section, "drag"), z = drag * dt;
  Motion motion = {exp(-z), z > 0 ? -expm1(-z) / drag : dt, .ageing = lasting ? dt / deck_number(lasting, "life") : 2};
  if (kind == KIND_BUBBLE && vec_length(g) > 0)
    motion.drift = vec_scale(-deck_number(section, "rise") / vec_length(g), g);
  if (kind == KIND_SPRAY) {
    motion.fall = vec_scale(z > 1e-6 ? (dt - motion.lag) / drag : dt * dt / 2, g);
    motion.gain = vec_scale(motion.lag, g);
  }
  return motion;
}

static void take_samples(const Whitewater *whitewater, const Batch *batch, Samples *samples)
{
  const Liquid *liquid = whitewater->liquid;
  batch_sample(batch, liquid->fraction, ON_CELLS, samples->fullness, samples->slopes);
  for (int axis = 0; axis < liquid->world->dimensions; axis++) {
    batch_sample(batch, liquid->velocity[axis], (Location)axis, samples->flow[axis], NULL);
    if (whitewater->wind) batch_sample(batch, whitewater->wind[axis], (Location)axis, samples->wind[axis], NULL);
  }
}

/* KIND_COUNT if it ends. `falling` is its speed toward the surface. */
static int next_kind(int kind, double fullness, double falling)
{
  if (kind == KIND_SPRAY) return fullness > drowned || (fullness > 0.5 && falling >= 0) ? KIND_FOAM : kind;
  if (kind == KIND_BUBBLE) return fullness < surfaced ? KIND_FOAM : kind;
  if (fullness >= torn_off && fullness <= drowned) return kind;
  return kind == KIND_RIPPLE ? KIND_COUNT : fullness < torn_off ? KIND_SPRAY : KIND_BUBBLE;
}

/* Gives particle n, which is the batch's m, its kind, life and velocity, and sets the place that it reaches. */
static void advance(Flight *flight, const Batch *batch, const Samples *samples, size_t n, int m, BatchValues to[3])
{
  const Whitewater *whitewater = flight->whitewater;
  const Particles *particles = whitewater->particles;
  const Domain *domain = &particles->grid->domain;
  Real *kind = particles_values(particles, whitewater->kind_array) + n;
  Real *life = particles_values(particles, whitewater->life_array) + n;
  Real *v = particles_values(particles, whitewater->velocity_array) + 3 * n;
  Splash here = {batch->cell[m], .key = (uint64_t)particles_ids(particles)[n]};
  Vec3 wind = vec(0, 0, 0);
  for (int axis = 0; axis < 3 && axis < domain->dimensions; axis++) {
    here.place.at[axis] = batch->place[axis][m];
    here.flow.at[axis] = samples->flow[axis][m];
    here.outward.at[axis] = -samples->slopes[3 * m + axis];
    wind.at[axis] = samples->wind[axis][m];
  }
  here.outward = vec_scale(1 / (vec_length(here.outward) + 1e-6 / domain->spacing.x), here.outward);
  here.speed = vec_dot(vec_sub(here.flow, vec(v[0], v[1], v[2])), here.outward);
  const int was = (int)*kind, next = next_kind(was, samples->fullness[m], here.speed),
            now = next == KIND_COUNT ? was : next;
  if (was == KIND_SPRAY && now != was && here.speed > flight->splash_speed) {
    LIST_PUSH(flight->splashes, here);
    particles_ids(particles)[n] = id_from_key(random_key(here.key, 0)); /* so that its next splash differs */
  }
  const Motion *motion = &flight->motions[now];
  Vec3 goal = now == KIND_SPRAY ? wind : vec_add(here.flow, motion->drift);
  if (now == KIND_FOAM || now == KIND_RIPPLE)
    goal = vec_add_scaled(goal, floating_speed * (2 * samples->fullness[m] - 1), here.outward);
  for (int axis = 0; axis < 3 && axis < domain->dimensions; axis++) {
    const double lead = v[axis] - goal.at[axis];
    const double way = goal.at[axis] * flight->dt + motion->lag * lead + motion->fall.at[axis];
    to[axis][m] = (Real)(here.place.at[axis] + clamp(way / domain->spacing.at[axis], -1, 1));
    v[axis] = (Real)(goal.at[axis] + motion->kept * lead + motion->gain.at[axis]);
  }
  *kind = (Real)now;
  *life -=
      (Real)(next == KIND_COUNT ? 2 : motion->ageing / (now == KIND_RIPPLE ? 1 : 0.5 + random_uniform(here.key, 1)));
}

/* After the move, and before the particle has been sent on. */
static bool has_left_domain(const Particles *particles, size_t n)
{
  const Block *block = &particles->grid->block;
  for (int axis = 0; axis < block->dimensions && !particles->is_own[particles->cell[n]]; axis++) {
    const int index = block_coordinate(block, particles->cell[n], axis);
    if ((index < 0 || index >= block->n[axis]) && block_ends_at(block, 2 * axis + (index > 0))) return true;
  }
  return false;
}

void whitewater_leave_solids(Whitewater *whitewater)
{
  Particles *particles = whitewater->particles;
  const Solids *solids = whitewater->liquid->solids;
  if (!solids->any) return;
  for (size_t n = 0; n < particles->count; n++) {
    Vec3 place = vec(0.5, 0.5, 0.5);
    if (particles_values(particles, whitewater->kind_array)[n] != KIND_SPRAY) continue;
    for (int axis = 0; axis < 3 && axis < solids->grid->block.dimensions; axis++)
      place.at[axis] = particles_places(particles, axis)[n];
    if (is_in_solid(solids, particles->cell[n], place)) particles_remove(particles, n);
  }
  particles_leave_solids(particles, solids);
  particles_sort(particles, UINT32_MAX, 0);
}

static void move_batch(Flight *flight, size_t first, Samples *samples)
{
  const Whitewater *whitewater = flight->whitewater;
  Particles *particles = whitewater->particles;
  Batch batch;
  BatchValues to[3] = {0}, wanted[3];
  batch_take(&batch, particles, whitewater->liquid->solids, KERNEL_LINEAR, first, batch_count(first, particles->count));
  take_samples(whitewater, &batch, samples);
  for (int m = 0; m < batch.count; m++) advance(flight, &batch, samples, first + (size_t)m, m, to);
  memcpy(wanted, to, sizeof to);
  particles_move_to(particles, &batch, first, to);
  for (int m = 0; m < batch.count; m++) {
    const size_t n = first + (size_t)m;
    const bool was_stopped = to[0][m] != wanted[0][m] || to[1][m] != wanted[1][m] || to[2][m] != wanted[2][m];
    const bool is_spray = particles_values(particles, whitewater->kind_array)[n] == KIND_SPRAY;
    if (particles_values(particles, whitewater->life_array)[n] <= 0 ||
        (is_spray && (was_stopped || has_left_domain(particles, n))))
      particles_remove(particles, n);
  }
}

static void add_splashes(const Flight *flight)
{
  Whitewater *whitewater = flight->whitewater;
  const DeckNode *ripples = deck_find(whitewater->section, "ripples");
  const double drops = deck_number(whitewater->section, "splash.drops"),
               bounce = deck_number(whitewater->section, "splash.bounce");
  const double rippling = ripples ? deck_number(ripples, "share") : 0;
  for (size_t s = 0; s < flight->splashes.count; s++) {
    const Splash *splash = &flight->splashes.items[s];
    for (int n = 0; n < (int)(drops + random_uniform(splash->key, 2)); n++) {
      const uint64_t key = random_key(splash->key, 8 + (uint64_t)n);
      const Vec3 way =
          vec_add_scaled(splash->outward, 0.6, whitewater_scatter(key, whitewater->liquid->world->dimensions));
      whitewater_add(whitewater, splash->cell, splash->place, KIND_SPRAY,
                     vec_add_scaled(splash->flow, bounce * splash->speed, way), key);
    }
    if (random_uniform(splash->key, 3) < rippling)
      whitewater_add(whitewater, splash->cell, splash->place, KIND_RIPPLE, splash->flow, random_key(splash->key, 4));
  }
}

/* Collective. So many that none crosses more than a cell in each. */
static PetscErrorCode count_moves(const Whitewater *whitewater, double dt, int *moves)
{
  const Particles *particles = whitewater->particles;
  const Real *v = particles_values(particles, whitewater->velocity_array);
  double fastest = 0;
  PetscFunctionBeginUser;
  for (size_t n = 0; n < 3 * particles->count; n++) fastest = greater(fastest, fabs(v[n]));
  PetscCall(grid_reduce(particles->grid, MPI_MAX, 1, &fastest));
  fastest += dt * vec_length(whitewater->liquid->world->gravity) + deck_number(whitewater->section, "bubbles.rise");
  *moves = (int)clamp(ceil(fastest * dt / domain_finest_spacing(&particles->grid->domain)), 1, MOST_SPLITS);
  PetscFunctionReturn(0);
}

static PetscErrorCode move_once(Flight *flight, Samples *samples)
{
  Particles *particles = flight->whitewater->particles;
  flight->splashes.count = 0;
  for (size_t first = 0; first < particles->count; first += BATCH_SIZE) move_batch(flight, first, samples);
  add_splashes(flight);
  return particles_rehome(particles);
}

PetscErrorCode whitewater_move(void *self, const Step *step)
{
  Whitewater *whitewater = self;
  Flight flight = {whitewater, .splash_speed = deck_number(whitewater->section, "splash.speed")};
  Samples samples = {0};
  PetscErrorCode code = 0;
  int moves = 1;
  PetscFunctionBeginUser;
  whitewater_leave_solids(whitewater);
  PetscCall(count_moves(whitewater, step->dt, &moves));
  flight.dt = step->dt / moves;
  for (int kind = 0; kind < KIND_COUNT; kind++) flight.motions[kind] = read_motion(whitewater, kind, flight.dt);
  for (int n = 0; n < moves && !code; n++) code = move_once(&flight, &samples);
  free(flight.splashes.items);
  PetscFunctionReturn(code);
}
