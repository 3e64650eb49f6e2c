#include "grid_fixture.h"

#include "grid/ghosts.h"
#include "grid/laplacian.h"

static Ghosts ghosts_of(const Grid *grid)
{
  Ghosts ghosts = {0};
  for (int side = 0; side < 6; side++)
    if (grid->domain.face[side] == FACE_OPEN) ghosts.side[side].rule = GHOST_ABOUT_VALUE;
  return ghosts;
}

/* -div(a grad p), by code that the solver does not use. */
static Real *applied(const Fixture *f, Real *p)
{
  const Ghosts ghosts = ghosts_of(f->grid);
  Real *product = grid_new_field(f->grid);
  assert_ok(ghosts_fill(f->grid, p, ON_CELLS, &ghosts, 1));
  laplacian_add(f->grid, block_range(&f->grid->block, ON_CELLS), f->solids->open, p, -1, product);
  return product;
}

static double distance(const Grid *grid, const Real *a, const Real *b)
{
  const Range own = block_range(&grid->block, ON_CELLS);
  double sum = 0;
  FOR_EACH_CELL (own, i, j, k) {
    const ptrdiff_t at = block_index(&grid->block, i, j, k);
    sum += pow(a[at] - (b ? b[at] : 0), 2);
  }
  assert_ok(grid_reduce(grid, MPI_SUM, 1, &sum));
  return sqrt(sum);
}

/* Solves for a right-hand side made from rough and smooth pressure, checks the residual, and returns the iterations. */
static int solve(const Fixture *f, Real *p)
{
  const Block *block = &f->grid->block;
  const Range own = block_range(block, ON_CELLS);
  Pressure *solver;
  PressureReport report;
  FOR_EACH_CELL (own, i, j, k)
    p[block_index(block, i, j, k)] =
        cell_random(block, 1, i, j, k) + 300 * sin(3 * grid_point(f->grid, ON_CELLS, i, j, k).x);
  Real *b = applied(f, p);
  field_zero(f->grid, p);
  assert_ok(pressure_create(f->grid, deck_find(deck_root(f->deck), "pressure"), false, &solver));
  assert_ok(pressure_set_faces(solver, f->solids->open, NULL));
  assert_ok(pressure_solve(solver, NULL, b, 0, p, &report));
  Real *product = applied(f, p);
  assert_near(distance(f->grid, product, b) / distance(f->grid, b, NULL), 0, 1e-6);
  assert_ok(pressure_destroy(solver));
  free(product);
  free(b);
  return report.iterations;
}

static void ten_iterations_serve_any_size(void **state)
{
  static const char *const boxes[] = {"cells: [32, 32, 32], upper: [1, 1, 1]",
                                      "cells: [33, 31, 37], upper: [1, 1, 1]",
                                      "cells: [65, 65, 17], upper: [1, 1, 0.26], boundary: {zhi: open}",
                                      "cells: [128, 8, 8], upper: [1, 1, 1]",
                                      "cells: [9, 9, 61], upper: [1, 1, 1], boundary: {all: open}",
                                      "cells: [513, 5, 6], upper: [100, 1, 1], boundary: {xhi: open}",
                                      "cells: [35, 21, 19], upper: [1, 1, 1], boundary: {all: periodic}",
                                      "cells: [24, 1, 24], upper: [1, 0.01, 1], boundary: {y: periodic}",
                                      "cells: [257, 255], upper: [1, 1]",
                                      "cells: [440, 82], upper: [2.2, 0.41], boundary: {xhi: open}",
                                      "cells: [129, 67], upper: [1, 1], boundary: {x: periodic}",
                                      "cells: [2, 3], upper: [1, 1]"};
  (void)state;
  for (int n = 0; n < LENGTH(boxes); n++) {
    char *yaml = text_format("domain: {%s}", boxes[n]);
    Fixture f;
    fixture_open(&f, yaml);
    Real *p = grid_new_field(f.grid);
    const int iterations = solve(&f, p);
    if (iterations < 1 || iterations > 10) fail_msg("%d iterations for %s", iterations, boxes[n]);
    free(p);
    free(yaml);
    fixture_close(&f);
  }
}

/* Closes half of the faces at random, which leaves pockets of every size, some across ranks and periods. */
static void every_pocket_of_a_maze_is_solved(void **state)
{
  (void)state;
  for (uint64_t seed = 0; seed < 6; seed++) {
    Fixture f;
    fixture_open(&f, seed % 2 ? "domain: {cells: [14, 13], upper: [1, 1], boundary: {x: periodic, yhi: open}}"
                              : "domain: {cells: [5, 6, 13], upper: [1, 1, 2]}");
    const Block *block = &f.grid->block;
    const Range all = block_grown(block, 1);
    for (int axis = 0; axis < block->dimensions; axis++)
      FOR_EACH_CELL (all, i, j, k)
        f.solids->open[axis][block_index(block, i, j, k)] =
            cell_random(block, 3 * seed + (uint64_t)axis, i, j, k) < 1.0 / block->dimensions;
    Real *p = grid_new_field(f.grid);
    assert_true(solve(&f, p) > 0);
    free(p);
    fixture_close(&f);
  }
}

/* A wall across x = 1/2. The left room is sealed, so it loses a uniform source, and has zero mean pressure. In the
 * right one, -p'' = 1 with p' = 0 at the wall and p = 0 at the open face; the grid's parabola is h^2 / 8 higher. */
static void a_sealed_room_has_its_own_null_space(void **state)
{
  Fixture f;
  Pressure *solver;
  PressureReport report;
  (void)state;
  fixture_open(&f, "domain: {cells: [32, 40], upper: [1, 1], boundary: {xhi: open}}\npressure: {tolerance: 1e-12}");
  const Block *block = &f.grid->block;
  const Range own = block_range(block, ON_CELLS), all = block_grown(block, 1);
  Real *p = grid_new_field(f.grid), *b = grid_new_field(f.grid);
  FOR_EACH_CELL (all, i, j, k) {
    b[block_index(block, i, j, k)] = 1;
    p[block_index(block, i, j, k)] = 5;
    f.solids->open[0][block_index(block, i, j, k)] = block->start[0] + i != 16;
  }
  assert_ok(pressure_create(f.grid, deck_find(deck_root(f.deck), "pressure"), false, &solver));
  assert_ok(pressure_set_faces(solver, f.solids->open, NULL));
  assert_ok(pressure_solve(solver, NULL, b, 0, p, &report));
  assert_near(report.excess, 1, 1e-12);
  FOR_EACH_CELL (own, i, j, k) {
    const double s = grid_point(f.grid, ON_CELLS, i, j, k).x - 0.5;
    assert_near(p[block_index(block, i, j, k)], s < 0 ? 0 : (0.25 - s * s) / 2 + 1.0 / (8 * 32 * 32), 1e-10);
  }
  assert_ok(pressure_destroy(solver));
  free(p);
  free(b);
  fixture_close(&f);
}

HARNESS_MAIN(cmocka_unit_test(ten_iterations_serve_any_size), cmocka_unit_test(every_pocket_of_a_maze_is_solved),
             cmocka_unit_test(a_sealed_room_has_its_own_null_space))
