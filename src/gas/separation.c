/* Particle separation (Ghourab's thesis, chapter 9). Two particles whose gap d is less than the distance r part as
 *
 *   dd/dt = rate (r - d),
 *
 * each by half. Lengths are in cells. Only places change: what the particles carry, their velocity too, stays. */
#include "core/exchange.h"
#include "gas/flip.h"
#include "grid/advect.h"
#include "particles/move.h"

/* A lone pair is exact at any step. Many push at once in a crowd, so a turn has at most this rate * dt. */
static const double longest_turn = 0.25;

/* A copy of a particle beside another rank's cells, or across a periodic face. */
typedef struct {
  int cell[3]; /* global, and beyond the face if it has wrapped round */
  Real place[3];
} Guest;

/* Sends a cell's particles to the block that lies that way, if the cell is next to it. */
static void post_guests(const Particles *particles, const int own[3], const int way[3], Outbox *outbox)
{
  const Block *block = &particles->grid->block;
  const ptrdiff_t cell = block_index(block, own[0], own[1], own[2]);
  int beyond[3];
  Guest guest = {0};
  if (!way[0] && !way[1] && !way[2]) return;
  for (int axis = 0; axis < 3; axis++) {
    const bool is_up = way[axis] > 0;
    if (way[axis] && (own[axis] != (is_up ? block->n[axis] - 1 : 0) || block_ends_at(block, 2 * axis + is_up))) return;
    beyond[axis] = (block->start[axis] + own[axis] + way[axis] + block->cells[axis]) % block->cells[axis];
    guest.cell[axis] = beyond[axis] - way[axis];
  }
  for (uint32_t n = particles->first[cell]; n < particles->first[cell + 1]; n++) {
    for (int axis = 0; axis < 3 && axis < block->dimensions; axis++)
      guest.place[axis] = particles_places(particles, axis)[n];
    *(Guest *)outbox_add(outbox, grid_owner(particles->grid, beyond)) = guest;
  }
}

static Range ways_round(const Block *block)
{
  return range_grown(block, (Range){.hi = {1, 1, 1}}, 1);
}

/* Collective. Fills an empty store with the particles of the first ghost layer. */
static PetscErrorCode invite_guests(const Particles *particles, Particles *guests)
{
  const Block *block = &particles->grid->block;
  const Range own = block_range(block, ON_CELLS), inner = block_grown(block, -1), ways = ways_round(block);
  Outbox outbox = {.record_size = sizeof(Guest)};
  Guest *received;
  size_t count;
  PetscFunctionBeginUser;
  FOR_EACH_CELL (own, i, j, k) {
    if (range_holds(inner, i, j, k) || !particles->tally[block_index(block, i, j, k)]) continue;
    FOR_EACH_CELL (ways, di, dj, dk) post_guests(particles, (int[]){i, j, k}, (int[]){di, dj, dk}, &outbox);
  }
  PetscCall(outbox_deliver(particles->grid->world->comm, &outbox, &received, &count));
  particles_reserve(guests, count);
  for (const Guest *guest = received; guest < received + count; guest++) {
    const size_t n = particles_add(guests, (uint32_t)block_index(block, guest->cell[0] - block->start[0],
                                                                 guest->cell[1] - block->start[1],
                                                                 guest->cell[2] - block->start[2]));
    for (int axis = 0; axis < 3 && axis < block->dimensions; axis++)
      particles_places(guests, axis)[n] = guest->place[axis];
  }
  free(received);
  particles_sort(guests, UINT32_MAX, 0);
  PetscFunctionReturn(0);
}

typedef struct {
  const Solids *solids;
  Particles *particles, *guests;
  Real distance, share; /* the second of what a gap lacks, by which each of the two moves */
  LIST(Real) near[3];   /* the places that are within the distance of the cell in hand, from its corner */
  Real *shifts;         /* three for each particle */
} Separation;

static void list_near(Separation *separation, ptrdiff_t cell)
{
  const Block *block = &separation->solids->grid->block;
  const Range ways = ways_round(block);
  const Real half = (Real)0.5, reach = half + separation->distance;
  for (int axis = 0; axis < 3; axis++) separation->near[axis].count = 0;
  FOR_EACH_CELL (ways, i, j, k) {
    const ptrdiff_t other = cell + i + j * block->stride[1] + k * block->stride[2];
    const Particles *store = separation->particles->is_own[other] ? separation->particles : separation->guests;
    if (!(separation->solids->sight[cell] & sight_bit(i, j, k))) continue;
    for (uint32_t n = store->first[other]; n < store->first[other + 1]; n++) {
      const Real at[3] = {i + particles_places(store, 0)[n], j + particles_places(store, 1)[n],
                          block->dimensions == 3 ? k + particles_places(store, 2)[n] : 0};
      if (greater(greater(fabs(at[0] - half), fabs(at[1] - half)), fabs(at[2] - half)) >= reach) continue;
      for (int axis = 0; axis < 3; axis++) LIST_PUSH(separation->near[axis], at[axis]);
    }
  }
}

/* It is in the list too, at a gap of 0, which pushes nowhere. */
static void find_shift(const Separation *separation, size_t n)
{
  const Particles *particles = separation->particles;
  const Real *restrict xs = separation->near[0].items, *restrict ys = separation->near[1].items,
                       *restrict zs = separation->near[2].items;
  const Real x = particles_places(particles, 0)[n], y = particles_places(particles, 1)[n],
             z = particles->grid->block.dimensions == 3 ? particles_places(particles, 2)[n] : 0;
  const Real distance = separation->distance;
  const size_t count = separation->near[0].count;
  Real along_x = 0, along_y = 0, along_z = 0;
#pragma omp simd reduction(+ : along_x, along_y, along_z)
  for (size_t m = 0; m < count; m++) {
    const Real dx = x - xs[m], dy = y - ys[m], dz = z - zs[m];
    const Real push = greater(distance / sqrt(dx * dx + dy * dy + dz * dz + 1e-24) - 1, 0);
    along_x += push * dx;
    along_y += push * dy;
    along_z += push * dz;
  }
  const Real sums[3] = {along_x, along_y, along_z};
  for (int axis = 0; axis < 3; axis++) separation->shifts[3 * n + axis] = clamp(separation->share * sums[axis], -1, 1);
}

static void push_apart(Separation *separation)
{
  Particles *particles = separation->particles;
  Batch batch;
  BatchValues places[3] = {0};
  separation->shifts = NEW(Real, 3 * particles->count);
  for (size_t n = 0; n < particles->count; n++) {
    if (!n || particles->cell[n] != particles->cell[n - 1]) list_near(separation, particles->cell[n]);
    find_shift(separation, n);
  }
  for (size_t first = 0; first < particles->count; first += BATCH_SIZE) {
    batch_take(&batch, particles, separation->solids, KERNEL_LINEAR, first, batch_count(first, particles->count));
    for (int axis = 0; axis < 3 && batch.place[axis]; axis++)
      for (int n = 0; n < batch.count; n++)
        places[axis][n] = batch.place[axis][n] + separation->shifts[3 * (first + (size_t)n) + axis];
    particles_move_to(particles, &batch, first, places);
  }
  free(separation->shifts);
}

static PetscErrorCode take_turn(Separation *separation)
{
  separation->guests = particles_create(separation->solids->grid);
  const PetscErrorCode code = invite_guests(separation->particles, separation->guests);
  if (!code) push_apart(separation);
  particles_destroy(separation->guests);
  return code ? code : particles_rehome(separation->particles);
}

PetscErrorCode flip_separate(void *self, const Step *step)
{
  const Gas *gas = self;
  const Flip *flip = gas->flip;
  const double decay = step->dt * deck_number(flip->section, "separation.rate"), turns = ceil(decay / longest_turn);
  const double seeded_gap = pow(flip->per_cell, -1.0 / gas->world->dimensions);
  RunCheck(turns <= MOST_SPLITS,
           "gas.flip.separation.rate needs %.3g steps of its own in one of the flow's, and may take %d; lower it, or "
           "take shorter steps",
           turns, MOST_SPLITS);
  Separation separation = {gas->solids, flip->particles,
                           .distance = seeded_gap * deck_number(flip->section, "separation.distance"),
                           .share = -expm1(-decay / greater(turns, 1)) / 2};
  PetscErrorCode code = 0;
  for (int turn = 0; turn < turns && !code; turn++) code = take_turn(&separation);
  for (int axis = 0; axis < 3; axis++) free(separation.near[axis].items);
  return code;
}
