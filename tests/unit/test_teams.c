/* Teams need no messages, so one process can check them for thousands of ranks. */
#include "harness.h"

#include "core/random.h"
#include "pressure/teams.h"

static void check_leader(const Teams *teams, const Teams *finer, const Block *finest, int leader, double *cells,
                         int *members)
{
  const Block block = teams_block(teams, finest, leader);
  const size_t before = block_cell_count((Block[]){teams_block(finer, finest, leader)});
  assert_true(block.n[0] > 0 && block.n[1] > 0 && block.n[2] > 0);
  /* Small blocks have 4096 cells on average, and the last team along each axis may be twice as wide. */
  assert_true(block_cell_count(&block) <= PetscMax(before, 8 * 4096));
  *cells += (double)block_cell_count(&block);
  for (int side = 1; side < 6; side += 2) {
    if (block.neighbour[side] == MPI_PROC_NULL) continue;
    const Block next = teams_block(teams, finest, block.neighbour[side]);
    const int axis = side_axis(side);
    assert_int_equal(next.neighbour[side - 1], leader);
    assert_int_equal(next.start[axis], (block.start[axis] + block.n[axis]) % block.cells[axis]);
  }
  const Ranks team = teams_members(teams, finer, leader);
  assert_in_range(team.count, 1, 64);
  assert_int_equal(team.items[0], leader);
  for (size_t n = 0; n < team.count; n++) assert_int_equal(teams_leader(teams, team.items[n]), leader);
  *members += (int)team.count;
  free(team.items);
}

/* The leaders' blocks tile each level, stay small, and hear from few. Axes are halved as for cells of random shape. */
static void check_levels(const int cells[3], int ranks, uint64_t seed)
{
  const Layout layout = layout_choose(cells, ranks);
  const Block finest = {.dimensions = 3, .periodic = {seed & 1, seed & 2, seed & 4}};
  Teams finer = teams_of_finest(cells, layout);
  int left[3] = {cells[0], cells[1], cells[2]};
  for (uint64_t draw = 0; left[0] > 1 || left[1] > 1 || left[2] > 1;) {
    int halved[3], members = 0;
    for (int axis = 0; axis < 3; axis++) {
      halved[axis] = left[axis] > 1 && random_uniform(seed, draw++) < (axis == (int)(seed % 4) ? 0.2 : 0.9);
      left[axis] = (left[axis] + halved[axis]) >> halved[axis];
    }
    const Teams teams = teams_coarsen(finer, halved);
    double held = 0;
    for (int rank = 0; rank < layout_ranks(layout); rank++)
      if (teams_leader(&teams, rank) == rank) check_leader(&teams, &finer, &finest, rank, &held, &members);
    assert_near(held, (double)left[0] * left[1] * left[2], 0);
    assert_int_equal(members, teams_count(&finer));
    finer = teams;
  }
  assert_int_equal(teams_count(&finer), 1);
}

static void coarse_levels_stay_small_on_any_grid(void **state)
{
  static const int grids[][3] = {{1280, 1280, 1280}, {4096, 4096, 8}, {100000, 9, 9}, {41, 43, 47}, {5, 3000, 1}};
  static const int ranks[] = {7, 1000, 1021, 4096};
  (void)state;
  for (int n = 0; n < LENGTH(grids) * LENGTH(ranks); n++)
    check_levels(grids[n % LENGTH(grids)], ranks[n % LENGTH(ranks)], (uint64_t)n);
}

HARNESS_MAIN(cmocka_unit_test(coarse_levels_stay_small_on_any_grid))
