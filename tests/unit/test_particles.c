#include "grid_fixture.h"

#include "particles/move.h"
#include "particles/seed.h"
#include "particles/transfer.h"

static const double round_off = 500 * REAL_EPSILON;

static Particles *fill(const Fixture *f, Particles *particles, int per_cell)
{
  const Range own = block_range(&f->grid->block, ON_CELLS);
  Seeder seeder = seeder_begin(particles, f->solids, per_cell, 1);
  FOR_EACH_CELL (own, i, j, k) seeder_fill(&seeder, i, j, k, per_cell);
  seeder_end(&seeder);
  particles_sort(particles, UINT32_MAX, 0);
  return particles;
}

static Particles *filled(const Fixture *f, int per_cell)
{
  return fill(f, particles_create(f->grid), per_cell);
}

/* The count and a sum over the ids, which no exchange or sort may change. */
static void census(const Particles *particles, double totals[2])
{
  totals[0] = (double)particles->count;
  totals[1] = 0;
  for (size_t n = 0; n < particles->count; n++)
    totals[1] += (double)(random_key(1, (uint64_t)particles_ids(particles)[n]) >> 40);
  assert_ok(grid_reduce(particles->grid, MPI_SUM, 2, totals));
}

/* Each carries its id, so that an array that falls out of step shows. */
static void assert_sorted(const Particles *particles, int tag, uint32_t most)
{
  const size_t cells = particles->grid->block.size;
  assert_int_equal(particles->first[cells], particles->count);
  for (size_t cell = 0; cell < cells; cell++) {
    assert_int_equal(particles->first[cell + 1] - particles->first[cell], particles->tally[cell]);
    assert_in_range(particles->tally[cell], 0, particles->is_own[cell] ? most : 0);
    for (size_t n = particles->first[cell]; n < particles->first[cell + 1]; n++) {
      assert_int_equal(particles->cell[n], cell);
      assert_near(particles_values(particles, tag)[3 * n + 2], (double)particles_ids(particles)[n], 0);
    }
  }
}

/* From a few particles changing cell, which leaves long runs, to all of them. */
static void migration_and_sorting_lose_nobody(void **state)
{
  Fixture f;
  double before[2], after[2];
  (void)state;
  fixture_open(&f, "domain: {lower: [-3, 0, 0], upper: [3, 5, 13], cells: [6, 5, 13], boundary: {z: periodic}}");
  const Block *block = &f.grid->block;
  Particles *particles = particles_create(f.grid);
  const int tag = particles_add_array(particles, "tag", 3);
  fill(&f, particles, 40);
  for (size_t n = 0; n < particles->count; n++)
    particles_values(particles, tag)[3 * n + 2] = (Real)particles_ids(particles)[n];
  census(particles, before);
  assert_near(before[0], 40 * 6 * 5 * 13, 0);
  for (uint64_t round = 0; round < 24; round++) {
    for (size_t n = 0; n < particles->count; n++) {
      const uint64_t key = random_key(round, (uint64_t)particles_ids(particles)[n]);
      ptrdiff_t cell = particles->cell[n];
      for (int axis = 0; axis < 3; axis++)
        cell += ((int)(3 * random_uniform(key, (uint64_t)axis)) - 1) * block->stride[axis];
      if (cell != particles->cell[n] && random_uniform(key, 3) * (double)(1 << round % 12) < 1)
        particles_relocate(particles, n, (uint32_t)cell);
    }
    assert_ok(particles_migrate(particles));
    particles_sort(particles, UINT32_MAX, 0);
    census(particles, after);
    assert_memory_equal(before, after, sizeof before);
    assert_sorted(particles, tag, UINT32_MAX);
  }
  for (size_t n = 0; n < particles->count; n += 40) particles_remove(particles, n);
  particles_sort(particles, 2, 7);
  assert_sorted(particles, tag, 2);
  particles_destroy(particles);
  fixture_close(&f);
}

static const Vec3 slope = {{0.5, -2, 3}};

/* At a value's true place, which for a ghost lies outside the domain. */
static double linear_at(const Grid *grid, Location location, const int at[3])
{
  double value = 1;
  for (int axis = 0; axis < (grid->block.dimensions == 2 ? 2 : 3); axis++)
    value += slope.at[axis] * (grid->block.start[axis] + at[axis] + (axis == (int)location ? 0 : 0.5)) *
             grid->domain.spacing.at[axis];
  return value;
}

static void round_trip(const Fixture *f, const Particles *particles, Kernel kernel, Location location)
{
  const Block *block = &f->grid->block;
  const Range all = block_grown(block, GHOST_WIDTH), own = block_range(block, location);
  Real *field = grid_new_field(f->grid), gradients[3 * BATCH_SIZE];
  BatchValues values;
  Deposit *deposits = NEW(Deposit, block->size);
  Batch batch;
  FOR_EACH_CELL (all, i, j, k) field[block_index(block, i, j, k)] = linear_at(f->grid, location, (int[]){i, j, k});
  for (size_t first = 0; first < particles->count; first += BATCH_SIZE) {
    batch_take(&batch, particles, f->solids, kernel, first, batch_count(first, particles->count));
    batch_sample(&batch, field, location, values, gradients);
    for (int n = 0; n < batch.count; n++) {
      assert_near(values[n], 1 + vec_dot(slope, particles_position(particles, first + (size_t)n)), round_off);
      for (int axis = 0; axis < block->dimensions; axis++)
        assert_near(gradients[3 * n + axis], slope.at[axis], 10 * round_off);
    }
    batch_deposit(&batch, values, 1, gradients, location, deposits);
  }
  field_zero(f->grid, field);
  assert_ok(deposits_average(f->grid, deposits, location, 2, field));
  FOR_EACH_CELL (own, i, j, k)
    assert_near(field[block_index(block, i, j, k)], linear_at(f->grid, location, (int[]){i, j, k}),
                BY_PRECISION(1e-9, 1e-3));
  free(field);
  free(deposits);
}

static void affine_transfers_keep_a_linear_field(void **state)
{
  (void)state;
  for (int dimensions = 2; dimensions <= 3; dimensions++) {
    Fixture f;
    fixture_open(&f, dimensions == 2 ? "domain: {upper: [1, 2], cells: [7, 13]}"
                                     : "domain: {upper: [1, 2, 1], cells: [12, 5, 4]}");
    Particles *particles = filled(&f, 11);
    for (int location = ON_X_FACES; location <= ON_CELLS; location++)
      for (int kernel = KERNEL_LINEAR; kernel <= KERNEL_QUADRATIC && (location != ON_Z_FACES || dimensions == 3);
           kernel++)
        round_trip(&f, particles, (Kernel)kernel, (Location)location);
    particles_destroy(particles);
    fixture_close(&f);
  }
}

/* A tap's weight by the kernel's definition, or 0 if the particle's cell does not see it. */
static double weight_of(const Particles *particles, const Solids *solids, size_t n, Kernel kernel, Location location,
                        const int tap[3])
{
  double weight = 1;
  int toward[3] = {0};
  for (int axis = 0; axis < LENGTH(toward) && axis < particles->grid->block.dimensions; axis++) {
    const bool on_faces = axis == (int)location;
    const double d = fabs(tap[axis] + (on_faces ? 0 : 0.5) - particles_places(particles, axis)[n]);
    weight *= kernel == KERNEL_LINEAR ? greater(1 - d, 0) : d < 0.5 ? 0.75 - d * d : pow(greater(1.5 - d, 0), 2) / 2;
    toward[axis] = tap[axis] - (on_faces && tap[axis] > 0);
  }
  return weight > 0 && solids->sight[particles->cell[n]] & sight_bit(toward[0], toward[1], toward[2]) ? weight : 0;
}

static void compare_with_definition(const Fixture *f, const Particles *particles, Kernel kernel, Location location)
{
  const Block *block = &f->grid->block;
  const Range all = block_grown(block, GHOST_WIDTH);
  const Range taps = {{-1, -1, block->dimensions == 3 ? -1 : 0}, {3, 3, block->dimensions == 3 ? 3 : 1}};
  Real *field = grid_new_field(f->grid);
  Deposit *deposits = NEW(Deposit, block->size), *expected = NEW(Deposit, block->size);
  BatchValues values;
  Batch batch;
  FOR_EACH_CELL (all, i, j, k) field[block_index(block, i, j, k)] = (Real)cell_random(block, 3, i, j, k);
  for (size_t first = 0; first < particles->count; first += (size_t)batch.count) {
    batch_take(&batch, particles, f->solids, kernel, first, batch_count(first, particles->count));
    batch_sample(&batch, field, location, values, NULL);
    batch_deposit(&batch, values, 1, NULL, location, deposits);
    for (size_t n = first; n < first + (size_t)batch.count; n++) {
      double sum = 0, total = 0;
      FOR_EACH_CELL (taps, i, j, k) {
        const ptrdiff_t at = particles->cell[n] + block_index(block, i, j, k) - block->first;
        const double weight = weight_of(particles, f->solids, n, kernel, location, (int[]){i, j, k});
        sum += weight * field[at];
        total += weight;
        expected[at].sum += (Real)weight * values[n - first];
        expected[at].weight += (Real)weight;
      }
      assert_near(values[n - first], sum / total, round_off);
    }
  }
  for (size_t at = 0; at < block->size; at++) {
    assert_near(deposits[at].sum, expected[at].sum, round_off);
    assert_near(deposits[at].weight, expected[at].weight, round_off);
  }
  free(field);
  free(deposits);
  free(expected);
}

/* Cells have from no particles to more than any vector holds, and a third of them see only some neighbours. */
static void transfers_follow_their_definition(void **state)
{
  (void)state;
  for (int dimensions = 2; dimensions <= 3; dimensions++) {
    Fixture f;
    fixture_open(&f, dimensions == 2 ? "domain: {upper: [1, 2], cells: [7, 13]}"
                                     : "domain: {upper: [1, 2, 1], cells: [12, 3, 4]}");
    const Block *block = &f.grid->block;
    const Range own = block_range(block, ON_CELLS);
    Particles *particles = particles_create(f.grid);
    Seeder seeder = seeder_begin(particles, f.solids, 20, 1);
    f.solids->any = true;
    FOR_EACH_CELL (own, i, j, k) {
      seeder_fill(&seeder, i, j, k, (int)(21 * cell_random(block, 1, i, j, k)));
      if (cell_random(block, 2, i, j, k) < 0.3)
        f.solids->sight[block_index(block, i, j, k)] =
            (uint32_t)(SIGHT_ALL * cell_random(block, 4, i, j, k)) | sight_bit(0, 0, 0);
    }
    seeder_end(&seeder);
    particles_sort(particles, UINT32_MAX, 0);
    for (int location = ON_X_FACES; location <= ON_CELLS; location++)
      for (int kernel = KERNEL_LINEAR; kernel <= KERNEL_QUADRATIC && (location != ON_Z_FACES || dimensions == 3);
           kernel++)
        compare_with_definition(&f, particles, (Kernel)kernel, (Location)location);
    particles_destroy(particles);
    fixture_close(&f);
  }
}

/* In a rigid rotation, the midpoint rule multiplies x + iy by 1 + i dt - dt^2 / 2. */
static void particles_move_by_the_midpoint_rule(void **state)
{
  const double dt = 0.1;
  Fixture f;
  (void)state;
  fixture_open(&f, "domain: {lower: [-1, -1], upper: [1, 1], cells: [12, 12]}");
  const Block *block = &f.grid->block;
  const Range all = block_grown(block, GHOST_WIDTH);
  Real *velocity[3] = {grid_new_field(f.grid), grid_new_field(f.grid)};
  FOR_EACH_CELL (all, i, j, k) {
    velocity[0][block_index(block, i, j, k)] = 1 - (block->start[1] + j + 0.5) / 6;
    velocity[1][block_index(block, i, j, k)] = (block->start[0] + i + 0.5) / 6 - 1;
  }
  Particles *moved = filled(&f, 5), *still = filled(&f, 5);
  particles_move(moved, f.solids, velocity, dt);
  for (size_t n = 0; n < moved->count; n++) {
    const Vec3 from = particles_position(still, n), to = particles_position(moved, n);
    assert_near(to.x, (1 - dt * dt / 2) * from.x - dt * from.y, round_off / 10);
    assert_near(to.y, (1 - dt * dt / 2) * from.y + dt * from.x, round_off / 10);
  }
  particles_destroy(moved);
  particles_destroy(still);
  free(velocity[0]);
  free(velocity[1]);
  fixture_close(&f);
}

HARNESS_MAIN(cmocka_unit_test(migration_and_sorting_lose_nobody),
             cmocka_unit_test(affine_transfers_keep_a_linear_field),
             cmocka_unit_test(transfers_follow_their_definition), cmocka_unit_test(particles_move_by_the_midpoint_rule))
