#include "particles/move.h"

#include "particles/transfer.h"

/* How far inside its cell a particle is stopped, in cells. */
static const Real inset = (Real)1e-4;

/* To the cell that a place lies in. */
static int step_to(Real place)
{
  return (place > 1) - (place < 0);
}

/* Shortens a move that would end out of sight: first along the axes that are blocked, then along all. */
static void confine(uint32_t sight, int dimensions, BatchValues to[3], int n)
{
  int step[3] = {step_to(to[0][n]), step_to(to[1][n]), dimensions == 3 ? step_to(to[2][n]) : 0};
  for (int pass = 0; pass < 2 && !(sight & sight_bit(step[0], step[1], step[2])); pass++) {
    for (int axis = 0; axis < 3; axis++) {
      const uint32_t straight = sight_bit(axis == 0 ? step[0] : 0, axis == 1 ? step[1] : 0, axis == 2 ? step[2] : 0);
      if (!step[axis] || (pass == 0 && sight & straight)) continue;
      to[axis][n] = step[axis] < 0 ? inset : 1 - inset;
      step[axis] = 0;
    }
  }
}

/* to = from + dt * (the velocity where the batch was located) */
static void displace(const Batch *batch, Real *const *velocity, double dt, Real *const from[3], BatchValues to[3])
{
  const Grid *grid = batch->solids->grid;
  for (int axis = 0; axis < (grid->block.dimensions == 2 ? 2 : 3); axis++) {
    const Real scale = (Real)(dt / grid->domain.spacing.at[axis]);
    batch_sample(batch, velocity[axis], (Location)axis, to[axis], NULL);
    for (int n = 0; n < batch->count; n += REAL_LANES)
      reals_store(to[axis] + n, reals_load(from[axis] + n) + scale * reals_load(to[axis] + n));
  }
  for (const uint16_t *n = batch->near; n < batch->near + batch->near_count; n++)
    confine(batch->solids->sight[batch->cell[*n]], grid->block.dimensions, to, *n);
}

/* Stores the places of a vector of particles, each within the cell that it has reached. Returns the ways to those. */
ALWAYS_INLINE IndexLanes store_places(const Block *block, int dimensions, Real *const places[3], BatchValues moved[3],
                                      int n)
{
  IndexLanes hop = {0};
  FOR_EACH_TAP (axis, dimensions) {
    const Reals place = reals_load(moved[axis] + n);
    const FieldIndex stride = (FieldIndex)block->stride[axis];
    const RealMask back = place<0, on = place> 1;
    reals_store(places[axis] + n, reals_lesser(reals_greater(place + one_if(back) - one_if(on), reals(0)), reals(1)));
    hop += (back & -stride) | (on & stride);
  }
  return hop;
}

ALWAYS_INLINE void settle(int dimensions, Particles *particles, size_t first, int count, Real *const places[3],
                          BatchValues moved[3])
{
  const Block block = particles->grid->block;
  for (int word = 0; word < count; word += 64) {
    IndexLanes hops[64 / REAL_LANES];
    uint64_t hopping = 0;
    for (int n = 0; n < 64 && word + n < count; n += REAL_LANES) {
      const IndexLanes hop = hops[n / REAL_LANES] = store_places(&block, dimensions, places, moved, word + n);
      hopping |= (uint64_t)reals_signs((Reals)(hop != 0)) << n;
    }
    for (; hopping && word + __builtin_ctzll(hopping) < count; hopping &= hopping - 1) {
      const unsigned m = (unsigned)__builtin_ctzll(hopping);
      const size_t n = first + (size_t)word + m;
      particles_relocate(particles, n, (uint32_t)(particles->cell[n] + hops[m / REAL_LANES][m % REAL_LANES]));
    }
  }
}

void particles_move(Particles *particles, const Solids *solids, Real *const *velocity, double dt)
{
  const bool is_flat = solids->grid->block.dimensions == 2;
  Batch batch;
  BatchValues middle[3] = {0}, moved[3] = {0};
  for (size_t first = 0; first < particles->count; first += (size_t)batch.count) {
    Real *const places[3] = {particles_places(particles, 0) + first, particles_places(particles, 1) + first,
                             is_flat ? NULL : particles_places(particles, 2) + first};
    batch_take(&batch, particles, solids, KERNEL_LINEAR, first, batch_count(first, particles->count));
    displace(&batch, velocity, dt / 2, places, middle);
    batch_locate(&batch, KERNEL_OUTREACHING, middle);
    displace(&batch, velocity, dt, places, moved);
    if (is_flat)
      settle(2, particles, first, batch.count, places, moved);
    else
      settle(3, particles, first, batch.count, places, moved);
  }
}

void particles_move_to(Particles *particles, const Batch *batch, size_t first, BatchValues places[3])
{
  const int dimensions = batch->place[2] ? 3 : 2;
  Real *const kept[3] = {particles_places(particles, 0) + first, particles_places(particles, 1) + first,
                         dimensions == 2 ? NULL : particles_places(particles, 2) + first};
  for (const uint16_t *n = batch->near; n < batch->near + batch->near_count; n++)
    confine(batch->solids->sight[batch->cell[*n]], dimensions, places, *n);
  settle(dimensions, particles, first, batch->count, kept, places);
}

PetscErrorCode particles_rehome(Particles *particles)
{
  PetscFunctionBeginUser;
  PetscCall(particles_migrate(particles));
  particles_sort(particles, UINT32_MAX, 0);
  PetscFunctionReturn(0);
}

/* Newton steps along the distance's gradient. False if the surface is not within the cell. */
static bool push_out(Particles *particles, const Solids *solids, size_t n)
{
  const double clearance = 0.02; /* in finest cells */
  const int dimensions = solids->grid->block.dimensions == 2 ? 2 : 3;
  Vec3 place = vec(0, 0, 0), gradient;
  for (int axis = 0; axis < dimensions; axis++) place.at[axis] = particles_places(particles, axis)[n];
  for (int tries = 0;; tries++) {
    const double distance = solids_distance(solids, particles->cell[n], place, &gradient);
    const double slope = vec_dot(gradient, gradient);
    if (distance >= 0) break;
    if (tries == 3 || slope < 1e-12) return false;
    for (int axis = 0; axis < dimensions; axis++)
      place.at[axis] = clamp(place.at[axis] + (clearance - distance) * gradient.at[axis] / slope, inset, 1 - inset);
  }
  for (int axis = 0; axis < dimensions; axis++) particles_places(particles, axis)[n] = (Real)place.at[axis];
  return true;
}

static void leave_solid(Particles *particles, const Solids *solids, const bool *swept, size_t n)
{
  const uint32_t cell = particles->cell[n];
  if (cell == PARTICLE_GONE) return;
  if ((swept && swept[cell]) ||
      (solids->fraction[cell] > 0 && (!solids->sight[cell] || !push_out(particles, solids, n))))
    particles_remove(particles, n);
}

void particles_leave_solids(Particles *particles, const Solids *solids)
{
  const size_t cells = solids->grid->block.size;
  if (!solids->any && !solids->swept.count) return;
  bool *swept = solids->swept.count ? NEW(bool, cells) : NULL;
  for (size_t n = 0; n < solids->swept.count; n++) swept[solids->swept.items[n]] = true;
  for (size_t cell = 0; cell < cells; cell++) {
    if (solids->fraction[cell] == 0 && !(swept && swept[cell])) continue;
    for (uint32_t n = particles->first[cell]; n < particles->first[cell + 1]; n++)
      if (particles->cell[n] == cell) leave_solid(particles, solids, swept, n);
  }
  for (size_t m = 0; m < particles_unsorted_count(particles); m++)
    leave_solid(particles, solids, swept, particles_unsorted(particles, m));
  free(swept);
}
