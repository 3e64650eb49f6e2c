#include "particles/move.h"

#include <string.h>

#include "particles/transfer.h"

/* How far inside its cell a particle is stopped, in cells. */
static const double inset = 1e-4;

/* Shortens a move that would end out of sight: first along the axes that are blocked, then along all. */
static Vec3 confine(const Grid *grid, uint32_t sight, Vec3 from, Vec3 to)
{
  const Lattice lattice = lattice_of(grid);
  int step[3];
  Vec3 inside = to;
  for (int axis = 0; axis < 3; axis++) {
    const double cell = floor(lattice_coordinate(&lattice, from, axis)), end = lattice_coordinate(&lattice, to, axis);
    step[axis] = (end >= cell + 1) - (end < cell);
    if (step[axis])
      inside.at[axis] =
          lattice.origin.at[axis] + clamp(end, cell + inset, cell + 1 - inset) / lattice.per_metre.at[axis];
  }
  if (sight & sight_bit(step[0], step[1], step[2])) return to;
  for (int axis = 0; axis < 3; axis++) {
    if (sight & sight_bit(axis == 0 ? step[0] : 0, axis == 1 ? step[1] : 0, axis == 2 ? step[2] : 0)) continue;
    to.at[axis] = inside.at[axis];
    step[axis] = 0;
  }
  return sight & sight_bit(step[0], step[1], step[2]) ? to : inside;
}

/* to = from + dt * (the velocity at the points of `probe`), where `home` holds the points `from`. */
static void displace(const Batch *home, const Batch *probe, Real *const *velocity, double dt, const Vec3 *restrict from,
                     Vec3 *restrict to)
{
  const Solids *solids = home->solids;
  const int count = home->count;
  Real u[3][BATCH_SIZE];
  for (int axis = 0; axis < 3; axis++) {
    if (axis < solids->grid->block.dimensions)
      batch_sample(probe, velocity[axis], (Location)axis, u[axis]);
    else
      memset(u[axis], 0, sizeof u[axis]);
  }
  for (int n = 0; n < count; n++) {
    to[n].x = from[n].x + dt * u[0][n];
    to[n].y = from[n].y + dt * u[1][n];
    to[n].z = from[n].z + dt * u[2][n];
  }
  for (int near = 0; near < home->near_count; near++) {
    const int n = home->near[near];
    to[n] = confine(solids->grid, solids->sight[home->cell[n]], from[n], to[n]);
  }
}

void particles_move(Particles *particles, const Solids *solids, Real *const *velocity, double dt)
{
  Batch start, middle;
  Vec3 moved[BATCH_SIZE];
  for (size_t first = 0; first < particles->count; first += BATCH_SIZE) {
    const int count = batch_count(first, particles->count);
    Vec3 *positions = particles_positions(particles) + first;
    batch_locate(&start, solids, positions, count);
    displace(&start, &start, velocity, dt / 2, positions, moved);
    batch_locate(&middle, solids, moved, count);
    displace(&start, &middle, velocity, dt, positions, moved);
    memcpy(positions, moved, (size_t)count * sizeof(Vec3));
  }
}

/* Newton steps along the distance's gradient. False if the surface is not within the cell. */
static bool push_out(const Solids *solids, uint32_t cell, Vec3 *position)
{
  const double clearance = 0.02; /* in finest cells */
  const Lattice lattice = lattice_of(solids->grid);
  Vec3 start, place, gradient;
  for (int axis = 0; axis < 3; axis++) {
    const double coordinate = lattice_coordinate(&lattice, *position, axis);
    start.at[axis] = place.at[axis] = coordinate - floor(coordinate);
  }
  for (int tries = 0;; tries++) {
    const double distance = solids_distance(solids, cell, place, &gradient), slope = vec_dot(gradient, gradient);
    if (distance >= 0) break;
    if (tries == 3 || slope < 1e-12) return false;
    for (int axis = 0; axis < solids->grid->block.dimensions; axis++)
      place.at[axis] = clamp(place.at[axis] + (clearance - distance) * gradient.at[axis] / slope, inset, 1 - inset);
  }
  for (int axis = 0; axis < 3; axis++)
    position->at[axis] += (place.at[axis] - start.at[axis]) / lattice.per_metre.at[axis];
  return true;
}

static void remove_swept(Particles *particles, const Solids *solids)
{
  bool *swept = NEW(bool, solids->grid->block.size);
  for (size_t n = 0; n < solids->swept.count; n++) swept[solids->swept.items[n]] = true;
  for (size_t n = 0; n < particles->count; n++)
    if (particles->cell[n] != PARTICLE_GONE && swept[particles->cell[n]]) particles->cell[n] = PARTICLE_GONE;
  free(swept);
}

void particles_leave_solids(Particles *particles, const Solids *solids)
{
  if (solids->swept.count) remove_swept(particles, solids);
  for (size_t n = 0; n < particles->count && solids->any; n++) {
    const uint32_t cell = particles->cell[n];
    if (cell == PARTICLE_GONE || solids->fraction[cell] == 0) continue;
    if (!solids->sight[cell] || !push_out(solids, cell, &particles_positions(particles)[n]))
      particles->cell[n] = PARTICLE_GONE;
  }
}
