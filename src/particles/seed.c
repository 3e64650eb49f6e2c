#include "particles/seed.h"

#include "core/random.h"

static int power(int base, int dimensions)
{
  return dimensions == 2 ? base * base : base * base * base;
}

Seeder seeder_begin(Particles *particles, const Solids *solids, int per_cell, double jitter)
{
  const int dimensions = particles->grid->block.dimensions;
  int strata = 1;
  while (power(strata, dimensions) < per_cell) strata++;
  particles->generation++;
  return (Seeder){particles, solids, per_cell, jitter, strata, NEW(int, power(strata, dimensions))};
}

void seeder_end(Seeder *seeder)
{
  free(seeder->free_strata);
}

static uint64_t first_id(const Seeder *seeder, const int cell[3])
{
  const Block *block = &seeder->particles->grid->block;
  const Domain *domain = &seeder->particles->grid->domain;
  uint64_t id = (uint64_t)seeder->particles->generation - 1;
  for (int axis = block->dimensions - 1; axis >= 0; axis--)
    id = id * (uint64_t)(domain->lattice[axis] + 2) +
         (uint64_t)(domain->first[axis] + block->start[axis] + cell[axis] + 1);
  return id * (uint64_t)seeder->per_cell;
}

void seeder_fill(Seeder *seeder, int i, int j, int k, int count)
{
  Particles *particles = seeder->particles;
  const Grid *grid = particles->grid;
  const int cell[3] = {i, j, k}, dimensions = grid->block.dimensions == 2 ? 2 : 3;
  const ptrdiff_t index = block_index(&grid->block, i, j, k);
  bool cut = seeder->solids->fraction[index] > 0;
  for (int axis = 0; axis < dimensions; axis++) cut = cut && cell[axis] >= 0 && cell[axis] < grid->block.n[axis];
  int left = power(seeder->strata, dimensions);
  for (int stratum = 0; stratum < left; stratum++) seeder->free_strata[stratum] = stratum;
  particles_reserve(particles, particles->count + (size_t)count);

  for (uint64_t id = first_id(seeder, cell); count-- > 0; id++) {
    const uint64_t key = random_key(grid->world->seed, id);
    int *drawn = &seeder->free_strata[(int)(random_uniform(key, 3) * left)], stratum = *drawn;
    *drawn = seeder->free_strata[--left];
    Vec3 place = vec(0, 0, 0), gradient;
    for (int axis = 0; axis < dimensions; axis++, stratum /= seeder->strata) {
      const double offset = 0.5 + seeder->jitter * (random_uniform(key, (uint64_t)axis) - 0.5);
      place.at[axis] = (stratum % seeder->strata + offset) / seeder->strata;
    }
    if (cut && solids_distance(seeder->solids, index, place, &gradient) < 0) continue;
    const size_t n = particles_add(particles, (uint32_t)index);
    particles_ids(particles)[n] = (int64_t)(id & INT64_MAX);
    for (int axis = 0; axis < dimensions; axis++) particles_places(particles, axis)[n] = (Real)place.at[axis];
  }
}
