/* Vorticles (Selle, Rasmussen and Fedkiw, SIGGRAPH 2005): particles that the gas carries, each of which spins up the
 * gas round it. With s the way from it over its radius, the acceleration is
 *
 *   strength (1 - |s|^2)^2 (axis x s) / peak,
 *
 * which has no divergence. The axis turns like a vortex line, d axis/dt = (axis . grad) u, but keeps its length.
 *
 * Space is cut into blocks, and each block has one birth in every lifetime, at a random place. So the births depend on
 * neither the step, the grid nor the ranks. */
#include <inttypes.h>
#include <string.h>

#include "core/exchange.h"
#include "core/random.h"
#include "effects/control.h"
#include "effects/source.h"
#include "gas/boundary.h"
#include "grid/advect.h"
#include "particles/move.h"
#include "particles/transfer.h"

/* Of s (1 - s^2)^2, at s^2 = 1/5. */
static const double peak = 0.2862167011199731;
enum { MOST_LIVES_IN_A_STEP = 100 };

/* A vorticle, or its image across a periodic face, as it acts in the step in hand. */
typedef struct {
  uint64_t order;
  Vec3 centre, axis; /* the axis is scaled by the share of the step for which it lives */
} Swirl;

struct Vorticles {
  Source *source; /* may be NULL */
  double radius, spacing, lifetime;
  Particles *particles;
  int axis_array, life_array; /* the life is the time that is left at the step's start */
  char *state_name;
  Swirl *swirls; /* those that reach this rank's cells */
  size_t swirl_count;
};

static Vec3 random_axis(uint64_t key, int dimensions)
{
  const double z = 2 * random_uniform(key, 0) - 1, angle = 2 * PI * random_uniform(key, 1), r = sqrt(1 - z * z);
  return dimensions == 2 ? vec(0, 0, z < 0 ? -1 : 1) : vec(r * cos(angle), r * sin(angle), z);
}

/* Bears the vorticle of a block, if it falls in an own cell, and the odds there favour it. */
static void try_birth(const Control *control, const Real *odds, const int block_at[3], uint64_t key, double life)
{
  const Vorticles *vorticles = control->vorticles;
  const Grid *grid = control->gas->grid;
  const Domain *domain = &grid->domain;
  Particles *particles = vorticles->particles;
  int cell[3] = {0};
  double place[3] = {0};
  for (int axis = 0; axis < LENGTH(cell) && axis < domain->dimensions; axis++) {
    const double cells =
        (block_at[axis] + random_uniform(key, 2 + (uint64_t)axis)) * vorticles->spacing / domain->spacing.at[axis];
    const double own = floor(cells) - domain->first[axis] - grid->block.start[axis];
    if (own < 0 || own >= grid->block.n[axis]) return;
    cell[axis] = (int)own;
    place[axis] = cells - floor(cells);
  }
  const ptrdiff_t at = block_index(&grid->block, cell[0], cell[1], cell[2]);
  if (!(random_uniform(key, 5) < odds[at]) || !control->gas->solids->links[at]) return;
  particles_reserve(particles, particles->count + 1);
  const size_t n = particles_add(particles, (uint32_t)at);
  const Vec3 direction = random_axis(key, domain->dimensions);
  particles_ids(particles)[n] = (int64_t)(key >> 1);
  particles_values(particles, vorticles->life_array)[n] = life;
  for (int axis = 0; axis < 3; axis++) {
    particles_values(particles, vorticles->axis_array)[3 * n + axis] = direction.at[axis];
    if (axis < domain->dimensions) particles_places(particles, axis)[n] = place[axis];
  }
}

/* Blocks count from the domain's lower corner. */
static Range own_blocks(const Grid *grid, double spacing)
{
  Range blocks = {.hi = {grid->block.n[0] > 0, 1, 1}};
  for (int axis = 0; axis < grid->block.dimensions && grid->block.n[0] > 0; axis++) {
    const double first = grid->domain.first[axis] + grid->block.start[axis];
    const double per_cell = grid->domain.spacing.at[axis] / spacing;
    blocks.lo[axis] = (int)floor(first * per_cell);
    blocks.hi[axis] = (int)floor((first + grid->block.n[axis]) * per_cell) + 1;
  }
  return blocks;
}

static void give_births(const Control *control, const Step *step, const Real *odds)
{
  const Vorticles *vorticles = control->vorticles;
  const Range blocks = own_blocks(control->gas->grid, vorticles->spacing);
  const double lifetime = vorticles->lifetime;
  const double from = vorticles->source ? greater(step->start, vorticles->source->start) : step->start;
  const double until = vorticles->source ? lesser(step->end, vorticles->source->stop) : step->end;
  if (from >= until) return;
  FOR_EACH_CELL (blocks, i, j, k) {
    const uint64_t key = random_key(random_key(random_key(control->random, (uint64_t)i), (uint64_t)j), (uint64_t)k);
    const double phase = random_uniform(key, UINT64_MAX);
    for (int64_t round = (int64_t)ceil(from / lifetime - phase); (double)round < until / lifetime - phase; round++)
      try_birth(control, odds, (int[]){i, j, k}, random_key(key, (uint64_t)round),
                ((double)round + phase + 1) * lifetime - step->start);
  }
}

/* The mask, times the source's share of each cell. */
static PetscErrorCode find_odds(const Control *control, const Step *step, Real *odds)
{
  const Gas *gas = control->gas;
  Source *source = control->vorticles->source;
  Real *mask = gas->scratch[1];
  double middle;
  PetscFunctionBeginUser;
  PetscCall(control_mask(control, ON_CELLS, source ? mask : odds));
  if (!source) PetscFunctionReturn(0);
  field_zero(gas->grid, odds);
  const double duration = source_time_on(source, step->start, step->end, &middle);
  if (duration == 0) PetscFunctionReturn(0);
  PetscCall(error_agree(gas->world->comm, source_cover(gas, source, middle, duration)));
  for (size_t n = 0; n < source->coverage.cell.count; n++) {
    const ptrdiff_t cell = source->coverage.cell.items[n];
    if (source_reaches_gas(source, gas, n)) odds[cell] = mask[cell] * source->coverage.share.items[n];
  }
  PetscFunctionReturn(0);
}

static Bounds reach_of(const Vorticles *vorticles, Vec3 centre)
{
  const Vec3 radius = vec(vorticles->radius, vorticles->radius, vorticles->radius);
  return (Bounds){vec_sub(centre, radius), vec_add(centre, radius)};
}

/* To every rank that it or an image reaches. `ranks` has room for all. */
static void post_swirl(const Control *control, Swirl swirl, int *ranks, Outbox *outbox)
{
  const Grid *grid = control->gas->grid;
  const Vec3 period = vec_sub(grid->domain.upper, grid->domain.lower);
  Range shifts = {.hi = {1, 1, 1}};
  for (int axis = 0; axis < grid->block.dimensions; axis++) {
    shifts.lo[axis] -= grid->domain.face[2 * axis] == FACE_PERIODIC;
    shifts.hi[axis] += grid->domain.face[2 * axis] == FACE_PERIODIC;
  }
  FOR_EACH_CELL (shifts, i, j, k) {
    const Swirl image = {swirl.order++, vec_add(swirl.centre, vec(i * period.x, j * period.y, k * period.z)),
                         swirl.axis};
    for (int n = grid_ranks_near(grid, reach_of(control->vorticles, image.centre), 1, ranks); n-- > 0;)
      memcpy(outbox_add(outbox, ranks[n]), &image, sizeof image);
  }
}

/* Turns the axes of a batch, and posts each vorticle as it will be in the middle of the step. */
static void post_batch(const Control *control, const Batch *batch, size_t first, double dt, int *ranks, Outbox *outbox)
{
  const Vorticles *vorticles = control->vorticles;
  const Particles *particles = vorticles->particles;
  const int dimensions = control->gas->world->dimensions == 2 ? 2 : 3;
  BatchValues u[3];
  Real gradients[3][3 * BATCH_SIZE];
  for (int axis = 0; axis < dimensions; axis++)
    batch_sample(batch, control->gas->velocity[axis], (Location)axis, u[axis], gradients[axis]);
  for (int n = 0; n < batch->count; n++) {
    const size_t number = first + (size_t)n;
    Real *kept = particles_values(particles, vorticles->axis_array) + 3 * number;
    const double life = particles_values(particles, vorticles->life_array)[number];
    const double share = (lesser(life, dt) - greater(life - vorticles->lifetime, 0)) / dt;
    Vec3 centre = particles_position(particles, number), turned = vec(kept[0], kept[1], kept[2]);
    for (int axis = 0; axis < dimensions; axis++) {
      const Real *gradient = gradients[axis] + 3 * n;
      centre.at[axis] += dt / 2 * u[axis][n];
      for (int along = 0; along < 3 && dimensions == 3; along++) turned.at[axis] += dt * kept[along] * gradient[along];
    }
    for (int axis = 0; axis < 3 && vec_length(turned) > 0; axis++) kept[axis] = turned.at[axis] / vec_length(turned);
    const Vec3 axis = vec_scale(share, vec(kept[0], kept[1], kept[2]));
    post_swirl(control, (Swirl){(uint64_t)particles_ids(particles)[number], centre, axis}, ranks, outbox);
  }
}

static int compare_swirls(const void *a, const void *b)
{
  const uint64_t first = ((const Swirl *)a)->order, second = ((const Swirl *)b)->order;
  return (first > second) - (first < second);
}

/* They are sorted, so that a face adds them up in the same order on any rank count. */
static PetscErrorCode share_swirls(const Control *control, double dt)
{
  const Gas *gas = control->gas;
  Vorticles *vorticles = control->vorticles;
  const Particles *particles = vorticles->particles;
  Outbox outbox = {.record_size = sizeof(Swirl)};
  int *ranks = NEW(int, gas->world->ranks);
  Batch batch;
  PetscFunctionBeginUser;
  for (size_t first = 0; first < particles->count; first += (size_t)batch.count) {
    batch_take(&batch, particles, gas->solids, KERNEL_LINEAR, first, batch_count(first, particles->count));
    post_batch(control, &batch, first, dt, ranks, &outbox);
  }
  free(ranks);
  free(vorticles->swirls);
  vorticles->swirls = NULL;
  PetscCall(outbox_deliver(gas->world->comm, &outbox, &vorticles->swirls, &vorticles->swirl_count));
  if (vorticles->swirl_count) qsort(vorticles->swirls, vorticles->swirl_count, sizeof(Swirl), compare_swirls);
  PetscFunctionReturn(0);
}

static PetscErrorCode age_and_move(const Control *control, double dt)
{
  const Gas *gas = control->gas;
  Particles *particles = control->vorticles->particles;
  int splits = 0;
  PetscFunctionBeginUser;
  for (size_t n = 0; n < particles->count; n++)
    if ((particles_values(particles, control->vorticles->life_array)[n] -= dt) <= 0) particles_remove(particles, n);
  particles_sort(particles, UINT32_MAX, 0);
  PetscCall(advect_count_splits(gas->grid, gas->velocity, dt, &splits));
  for (int split = 0; split < splits; split++) {
    particles_move(particles, gas->solids, gas->velocity, dt / splits);
    PetscCall(particles_migrate(particles));
    particles_sort(particles, UINT32_MAX, 0);
  }
  PetscFunctionReturn(0);
}

PetscErrorCode vorticles_step(Control *control, const Step *step)
{
  const Gas *gas = control->gas;
  Particles *particles = control->vorticles->particles;
  PetscFunctionBeginUser;
  RunCheck(step->dt <= MOST_LIVES_IN_A_STEP * control->vorticles->lifetime,
           "shaping.%s.lifetime is under 1/%d of a step; lengthen it, or take shorter steps",
           deck_name(control->section), MOST_LIVES_IN_A_STEP);
  PetscCall(find_odds(control, step, gas->scratch[0]));
  give_births(control, step, gas->scratch[0]);
  particles_leave_solids(particles, gas->solids);
  particles_sort(particles, UINT32_MAX, 0);
  PetscCall(boundary_fill_velocity(gas, gas->velocity, GHOST_WIDTH));
  PetscCall(share_swirls(control, step->dt));
  PetscFunctionReturn(age_and_move(control, step->dt));
}

static void push_component(const Grid *grid, const Swirl *swirl, double radius, Range cells, int axis, double scale,
                           Real *velocity)
{
  const Range faces =
      range_meet(range_bounding(&grid->block, cells, (Location)axis), block_range(&grid->block, (Location)axis));
  const double *x = grid_coordinates(grid, (Location)axis, 0), per_radius = 1 / radius;
  const double along_row = vec_cross(swirl->axis, vec(1, 0, 0)).at[axis];
  FOR_EACH_ROW (faces, j, k) {
    Vec3 across = vec_scale(per_radius, vec_sub(grid_point(grid, (Location)axis, 0, j, k), swirl->centre));
    across.x = 0;
    const double room = 1 - vec_dot(across, across), fixed = vec_cross(swirl->axis, across).at[axis];
    Real *restrict u = velocity + block_index(&grid->block, 0, j, k);
    for (int i = faces.lo[0]; i < faces.hi[0] && room > 0; i++) {
      const double s = per_radius * (x[i] - swirl->centre.x), left = greater(room - s * s, 0);
      u[i] += scale * left * left * (fixed + along_row * s);
    }
  }
}

static PetscErrorCode add(void *self, double time, double dt, Real *const *velocity)
{
  const Control *control = self;
  const Vorticles *vorticles = control->vorticles;
  const Grid *grid = control->gas->grid;
  const double scale = dt * deck_number(control->section, "strength") / peak;
  (void)time;
  for (size_t n = 0; n < vorticles->swirl_count; n++) {
    const Swirl *swirl = &vorticles->swirls[n];
    const Range cells = grid_cells_near(grid, reach_of(vorticles, swirl->centre), 1);
    for (int axis = 0; axis < grid->block.dimensions && !range_is_empty(cells); axis++)
      push_component(grid, swirl, vorticles->radius, cells, axis, scale, velocity[axis]);
  }
  return 0;
}

/* Where several overlap, their pushes add like a random walk. */
static PetscErrorCode foresee(void *self, Outlook *outlook)
{
  const Control *control = self;
  const Vorticles *vorticles = control->vorticles;
  const Domain *domain = &control->gas->grid->domain;
  const double strength = deck_number(control->section, "strength");
  const double overlap = greater(pow(2 * vorticles->radius / vorticles->spacing, domain->dimensions), 1);
  outlook->acceleration += 2 * strength * sqrt(overlap) / domain_finest_spacing(domain);
  if (strength > 0) outlook->rate = greater(outlook->rate, 1 / vorticles->lifetime);
  return 0;
}

static PetscErrorCode find_source(Control *control)
{
  const DeckNode *name = deck_find(control->section, "source");
  for (size_t n = 0; name && control->sources && n < control->sources->list.count; n++)
    if (!strcmp(deck_name(control->sources->list.items[n].section), deck_text(name, "")))
      control->vorticles->source = &control->sources->list.items[n];
  DeckCheck(!name || control->vorticles->source, name,
            "there is no such entry in sources; name one, or leave this out and give a mask");
  return 0;
}

static PetscErrorCode check_lengths(const Control *control)
{
  const Vorticles *vorticles = control->vorticles;
  const Domain *domain = &control->gas->grid->domain;
  const DeckNode *size = deck_find(control->section, "size"), *spacing = deck_find(control->section, "spacing");
  const double cell = (1 - 1e-6) * domain_finest_spacing(domain);
  for (int axis = 0; axis < domain->dimensions; axis++)
    DeckCheck(domain->face[2 * axis] != FACE_PERIODIC ||
                  2 * vorticles->radius <= domain->upper.at[axis] - domain->lower.at[axis],
              size, "a vorticle would meet itself across the periodic faces; make it smaller");
  if (domain->stands_in) return 0;
  DeckCheck(vorticles->spacing >= cell, spacing ? spacing : size, "it is less than a cell, %g m; make it larger",
            domain_finest_spacing(domain));
  if (vorticles->radius < 2 * cell)
    deck_warn(control->gas->world, size, "a vorticle is under four cells across, so the grid will lose much of it");
  return 0;
}

PetscErrorCode vorticles_attach(Control *control)
{
  Gas *gas = control->gas;
  const DeckNode *section = control->section;
  Vorticles *vorticles = control->vorticles = NEW(Vorticles, 1);
  PetscFunctionBeginUser;
  *vorticles = (Vorticles){.radius = deck_number(section, "size") / 2,
                           .spacing = deck_number(section, deck_find(section, "spacing") ? "spacing" : "size"),
                           .lifetime = deck_number(section, "lifetime"),
                           .particles = particles_create(gas->grid),
                           .state_name = text_format("vorticles_%016" PRIx64, control->random)};
  vorticles->axis_array = particles_add_array(vorticles->particles, "axis", 3);
  vorticles->life_array = particles_add_array(vorticles->particles, "life", 1);
  particles_reserve(vorticles->particles, 1);
  PetscCall(find_source(control));
  PetscCall(check_lengths(control));
  if (gas->grid->domain.stands_in)
    vorticles->spacing = greater(vorticles->spacing, domain_finest_spacing(&gas->grid->domain));
  LIST_PUSH(gas->forces, (Force){"vorticles", add, control});
  LIST_PUSH(gas->forecasters, (Forecaster){foresee, control});
  LIST_PUSH(gas->world->state, particles_as_state(vorticles->particles, vorticles->state_name));
  PetscFunctionReturn(0);
}

void vorticles_destroy(Vorticles *vorticles)
{
  if (!vorticles) return;
  particles_destroy(vorticles->particles);
  free(vorticles->state_name);
  free(vorticles->swirls);
  free(vorticles);
}
