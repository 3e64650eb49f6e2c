#include "grid_fixture.h"

#include "core/exchange.h"
#include "grid/advect.h"
#include "grid/level_set.h"

static void layouts_cover_the_grid_with_parts_thick_enough(void **state)
{
  (void)state;
  for (uint64_t seed = 0; seed < 300; seed++) {
    int cells[3];
    for (int axis = 0; axis < 3; axis++) cells[axis] = 1 + (int)(pow(random_uniform(seed, (uint64_t)axis), 2) * 200);
    const int ranks = 1 + (int)(random_uniform(seed, 3) * 100);
    const Layout layout = layout_choose(cells, ranks);
    assert_in_range(layout_ranks(layout), 1, ranks);
    for (int axis = 0; axis < 3; axis++) {
      for (int cell = 0, parts = layout.parts[axis]; cell < cells[axis]; cell++) {
        const int part = layout_part(cells[axis], parts, cell);
        const int start = layout_start(cells[axis], parts, part), end = layout_start(cells[axis], parts, part + 1);
        assert_true(start <= cell && cell < end && (parts == 1 || end - start >= THINNEST_PART));
      }
    }
  }
  assert_memory_equal(layout_choose((int[]){512, 512, 512}, 64).parts, ((int[]){2, 4, 8}), 3 * sizeof(int));
}

/* A cut is at most half a layer's load from its due, unless that would leave a part too thin. */
static void uneven_cuts_share_a_load(void **state)
{
  (void)state;
  for (uint64_t seed = 0; seed < 300; seed++) {
    const int cells = 4 + (int)(random_uniform(seed, 0) * 196);
    const int parts = layout_most_parts(cells, 1 + (int)(random_uniform(seed, 1) * 12));
    double before[201] = {0};
    int cuts[13];
    for (int cell = 0; cell < cells; cell++)
      before[cell + 1] = before[cell] + (cell < cells / 2 ? random_uniform(seed, 2 + (uint64_t)cell) : 0);
    layout_cut(before, cells, parts, 1, cuts);
    const Layout layout = {{parts, 1, 1}, {cuts}};
    assert_true(cuts[0] == 0 && cuts[parts] == cells);
    for (int part = 0; part < parts; part++) {
      assert_true(cuts[part + 1] - cuts[part] >= THINNEST_PART);
      for (int cell = cuts[part]; cell < cuts[part + 1]; cell++)
        assert_int_equal(layout_holder(&layout, 0, cells, cell), part);
      if (part && cuts[part] - cuts[part - 1] > THINNEST_PART && cells - cuts[part] > THINNEST_PART * (parts - part))
        assert_near(before[cuts[part]], before[cells] * part / parts, 0.5);
    }
  }
}

static const char *const periodic_boxes[] = {"domain: {upper: [1, 1, 1], cells: [13, 5, 6], boundary: {all: periodic}}",
                                             "domain: {upper: [1, 1, 1], cells: [1, 2, 13], boundary: {all: periodic}}",
                                             "domain: {upper: [1, 1], cells: [5, 9], boundary: {all: periodic}}",
                                             "domain: {upper: [1, 1], cells: [3, 3], boundary: {all: periodic}}"};

static void ghosts_are_their_owners_cells(void **state)
{
  (void)state;
  for (int n = 0; n < LENGTH(periodic_boxes); n++) {
    Fixture f;
    fixture_open(&f, periodic_boxes[n]);
    const Block *block = &f.grid->block;
    const Range own = block_range(block, ON_CELLS), all = block_grown(block, GHOST_WIDTH);
    Real *field = grid_new_field(f.grid);
    FOR_EACH_CELL (own, i, j, k) field[block_index(block, i, j, k)] = cell_random(block, 1, i, j, k);
    assert_ok(halo_exchange(block, field, sizeof(Real), GHOST_WIDTH));
    FOR_EACH_CELL (all, i, j, k) assert_true(field[block_index(block, i, j, k)] == cell_random(block, 1, i, j, k));
    free(field);
    fixture_close(&f);
  }
}

/* If every cell adds 1 to all within two of it, every cell gets 5 to the power of the dimensions. */
static void what_is_added_to_ghosts_reaches_their_owners(void **state)
{
  (void)state;
  for (int n = 0; n < LENGTH(periodic_boxes); n++) {
    Fixture f;
    fixture_open(&f, periodic_boxes[n]);
    const Block *block = &f.grid->block;
    const int reach = block->dimensions == 3 ? 2 : 0;
    const Range own = block_range(block, ON_CELLS), around = {{-2, -2, -reach}, {3, 3, reach + 1}};
    Real *field = grid_new_field(f.grid);
    FOR_EACH_CELL (own, i, j, k)
      FOR_EACH_CELL (around, a, b, c) field[block_index(block, i + a, j + b, k + c)] += 1;
    assert_ok(halo_add(block, field, MPI_TYPE_REAL, 1, 2));
    FOR_EACH_CELL (own, i, j, k) assert_near(field[block_index(block, i, j, k)], pow(5, block->dimensions), 0);
    free(field);
    fixture_close(&f);
  }
}

static void records_arrive_in_order_of_sender(void **state)
{
  int rank, ranks, *received;
  size_t count;
  Outbox outbox = {.record_size = sizeof(int)};
  (void)state;
  MPI_Comm_rank(PETSC_COMM_WORLD, &rank);
  MPI_Comm_size(PETSC_COMM_WORLD, &ranks);
  for (int round = 0; round < 20; round++) { /* rank r gets r + round records from each */
    for (int to = 0; to < ranks; to++)
      for (int n = 0; n < to + round; n++) *(int *)outbox_add(&outbox, to) = rank * (to + round) + n;
    assert_ok(outbox_deliver(PETSC_COMM_WORLD, &outbox, &received, &count));
    assert_int_equal(count, ranks * (rank + round));
    for (size_t n = 0; n < count; n++) assert_int_equal(received[n], n);
    free(received);
  }
}

typedef struct {
  Fixture f;
  Real *velocity[3], *field, *spares[3];
  Advection advection;
} Flow;

static void flow_open(Flow *flow, bool corrected)
{
  fixture_open(&flow->f, "domain: {upper: [12, 5, 7], cells: [12, 5, 7], boundary: {all: periodic}}");
  const Grid *grid = flow->f.grid;
  const Range all = block_grown(&grid->block, GHOST_WIDTH);
  for (int axis = 0; axis < 3; axis++) flow->velocity[axis] = grid_new_field(grid);
  flow->field = grid_new_field(grid);
  for (int n = 0; n < 3; n++) flow->spares[n] = grid_new_field(grid);
  flow->advection = (Advection){flow->f.solids, flow->velocity, corrected, 1, flow->spares, 3};
  FOR_EACH_CELL (all, i, j, k) flow->field[block_index(&grid->block, i, j, k)] = cell_random(&grid->block, 1, i, j, k);
}

static void flow_step(Flow *flow)
{
  int splits;
  assert_ok(advect_count_splits(flow->f.grid, flow->velocity, 1, &splits));
  flow->advection.dt = 1.0 / splits;
  for (int split = 0; split < splits; split++)
    assert_ok(advect_fields(&flow->advection, &(Cargo){.field = &flow->field, ON_CELLS}, 1));
}

static void flow_close(Flow *flow)
{
  Real *fields[] = {flow->velocity[0], flow->velocity[1], flow->velocity[2], flow->field,
                    flow->spares[0],   flow->spares[1],   flow->spares[2]};
  for (int n = 0; n < LENGTH(fields); n++) free(fields[n]);
  fixture_close(&flow->f);
}

/* Seven cells is more than the halo holds. */
static void a_whole_number_of_cells_is_an_exact_shift(void **state)
{
  (void)state;
  for (int corrected = 0; corrected < 2; corrected++) {
    Flow flow;
    flow_open(&flow, corrected);
    const Block *block = &flow.f.grid->block;
    const Range own = block_range(block, ON_CELLS);
    for (size_t at = 0; at < block->size; at++) flow.velocity[0][at] = -(flow.velocity[2][at] = -7);
    flow_step(&flow);
    FOR_EACH_CELL (own, i, j, k)
      assert_near(flow.field[block_index(block, i, j, k)], cell_random(block, 1, i - 7, j, k + 7), 1e-14);
    flow_close(&flow);
  }
}

static void no_velocity_makes_a_new_extreme(void **state)
{
  (void)state;
  for (uint64_t seed = 0; seed < 10; seed++) {
    Flow flow;
    flow_open(&flow, true);
    const Block *block = &flow.f.grid->block;
    const Range own = block_range(block, ON_CELLS), all = block_grown(block, GHOST_WIDTH);
    FOR_EACH_CELL (all, i, j, k) {
      const ptrdiff_t at = block_index(block, i, j, k);
      flow.field[at] = round(flow.field[at]);
      for (int axis = 0; axis < 3; axis++)
        flow.velocity[axis][at] =
            (double)(seed + 1) * (cell_random(block, 3 * seed + (uint64_t)axis + 2, i, j, k) - 0.5);
    }
    flow_step(&flow);
    FOR_EACH_CELL (own, i, j, k) assert_near(flow.field[block_index(block, i, j, k)], 0.5, 0.5 + 1e-15);
    flow_close(&flow);
  }
}

static void a_wild_velocity_is_named(void **state)
{
  Flow flow;
  int splits;
  (void)state;
  flow_open(&flow, false);
  if (flow.f.world.rank == 0) flow.velocity[1][block_index(&flow.f.grid->block, 0, 1, 2)] = NAN;
  assert_raises(advect_count_splits(flow.f.grid, flow.velocity, 1, &splits), ERROR_RUN,
                "along y is nan m/s at (0.5, 1, 2.5)");
  flow_close(&flow);
}

/* From a function with the right zeros and a wrong slope, on cells that are not cubes. The error is first order. */
static void redistancing_finds_a_sphere_and_then_leaves_it_alone(void **state)
{
  (void)state;
  for (uint64_t seed = 0; seed < 4; seed++) {
    Fixture f;
    fixture_open(&f, "domain: {upper: [1, 1, 1], cells: [20, 24, 28]}");
    const Range own = block_range(&f.grid->block, ON_CELLS);
    const Vec3 centre = vec(0.4 + 0.2 * random_uniform(seed, 0), 0.4 + 0.2 * random_uniform(seed, 1), 0.5);
    const double radius = 0.25 + 0.1 * random_uniform(seed, 2), slope = seed % 2 ? 3 : 0.1;
    LevelSet set = level_set_create(f.solids, 3);
    Real *first = grid_new_field(f.grid);
    FOR_EACH_CELL (own, i, j, k) {
      const double exact = vec_length(vec_sub(grid_point(f.grid, ON_CELLS, i, j, k), centre)) - radius;
      set.distance[block_index(&f.grid->block, i, j, k)] = clamp(slope * exact, -set.width, set.width);
    }
    assert_ok(level_set_redistance(&set));
    field_copy(f.grid, first, set.distance);
    for (int again = 0; again < 5; again++) assert_ok(level_set_redistance(&set));
    FOR_EACH_CELL (own, i, j, k) {
      const ptrdiff_t at = block_index(&f.grid->block, i, j, k);
      const double exact = vec_length(vec_sub(grid_point(f.grid, ON_CELLS, i, j, k), centre)) - radius;
      assert_true((first[at] < 0) == (exact < 0));
      assert_true(fabs(first[at] - clamp(exact, -set.width, set.width)) < set.cell / 2);
      assert_true(fabs(set.distance[at] - first[at]) < set.cell / 20);
    }
    free(first);
    level_set_destroy(&set);
    fixture_close(&f);
  }
}

HARNESS_MAIN(cmocka_unit_test(layouts_cover_the_grid_with_parts_thick_enough),
             cmocka_unit_test(uneven_cuts_share_a_load), cmocka_unit_test(ghosts_are_their_owners_cells),
             cmocka_unit_test(what_is_added_to_ghosts_reaches_their_owners),
             cmocka_unit_test(records_arrive_in_order_of_sender),
             cmocka_unit_test(a_whole_number_of_cells_is_an_exact_shift),
             cmocka_unit_test(no_velocity_makes_a_new_extreme), cmocka_unit_test(a_wild_velocity_is_named),
             cmocka_unit_test(redistancing_finds_a_sphere_and_then_leaves_it_alone))
