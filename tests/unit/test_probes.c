/* Probes of made-up fields and bodies, against values worked out by hand. */
#include "core/exact_sum.h"
#include "io/average.h"
#include "io/diagnostics.h"
#include "io/probes.h"
#include "io_fixture.h"

static const Key deck_keys[] = {
    {.name = "probes", .type = KEY_NAMED, .each = &(Key){.type = KEY_SECTION, .keys = probe_keys}},
    {.name = "bodies", .type = KEY_NAMED, .each = &(Key){.type = KEY_NUMBER}},
    {0},
};

/* [-1, 3] x [0, 1.5] x [1, 3], whose volume is 12. */
static const ViewGrid box = {.dimensions = 3, .cells = {8, 6, 5}, .origin = {-1, 0, 1}, .spacing = {0.5, 0.25, 0.4}};
static const ViewGrid sheet = {.dimensions = 2, .cells = {8, 6, 1}, .origin = {-1, 0, 0}, .spacing = {0.5, 0.25, 1}};

enum { BODIES = 101 };

typedef struct {
  Fixture fixture;
  ViewGrid grid;
  Field solid, smoke;
} Scene;

/* Multilinear, so that interpolation and the midpoint rule are exact. */
static double product(Vec3 point, int component)
{
  (void)component;
  return (1 + point.x) * (2 + point.y) * (3 + point.z);
}

static double nothing(Vec3 point, int component)
{
  (void)point, (void)component;
  return 0;
}

/* Solid for x > 1.25, which cuts a layer of cells in half. */
static double wall(Vec3 point, int component)
{
  (void)component;
  return clamp((point.x - 1) / 0.5, 0, 1);
}

static double two_but_junk_in_the_wall(Vec3 point, int component)
{
  return wall(point, component) < 1 ? 2 : -50;
}

static double nan_in_one_cell(Vec3 point, int component)
{
  (void)component;
  return vec_length(vec_sub(point, vec(2.25, 0.375, 2))) < 0.01 ? NAN : 1;
}

static PetscErrorCode fill_grid(void *context, View *view)
{
  const Scene *scene = context;
  const char *const symbols[] = {"u", "v", "w"};
  view->grid = scene->grid;
  for (int axis = 0; axis < scene->grid.dimensions; axis++)
    fixture_add_field(view, (ViewArray){symbols[axis], symbols[axis], (Location)axis, VALUE_REAL, 1, NULL}, product);
  fixture_add_field(view, (ViewArray){"pressure", "p", ON_CELLS, VALUE_REAL, 1, NULL}, product);
  fixture_add_field(view, (ViewArray){"smoke", "smoke", ON_CELLS, VALUE_REAL, 1, NULL}, scene->smoke);
  fixture_add_field(view, (ViewArray){"solid", "solid", ON_CELLS, VALUE_REAL, 1, NULL}, scene->solid);
  return 0;
}

/* Body 0 is the ground; bricks 1 to 100 are at (n, 2n, z), where the z cancel in pairs but for a 1 in each four. */
static PetscErrorCode fill_transforms(void *context, View *view)
{
  const World *world = context;
  Real *position = view_scratch(view, (size_t)3 * BODIES, sizeof(Real));
  int32_t *group = view_scratch(view, BODIES, sizeof(int32_t));
  for (int n = world->rank; n < BODIES; n += world->ranks) {
    const Real place[3] = {n, 2 * n, (Real[]){1e30, 1, -1e30, 0}[n % 4]};
    memcpy(position + 3 * view->point_count, place, sizeof place);
    group[view->point_count++] = n > 0;
  }
  view_add(view, (ViewArray){"position", "x y z", ON_POINTS, VALUE_REAL, 3, position});
  view_add(view, (ViewArray){"group", NULL, ON_POINTS, VALUE_INT32, 1, group});
  return 0;
}

static void scene_begin(Scene *scene, ViewGrid grid, int cut_axis)
{
  World *world = &scene->fixture.world;
  fixture_begin(&scene->fixture);
  world->dimensions = grid.dimensions;
  scene->grid = fixture_split(world, grid, cut_axis);
  scene->solid = scene->smoke = nothing;
  LIST_PUSH(world->publishers, (Publisher){"transforms", VIEW_POINTS, fill_transforms, world});
  LIST_PUSH(world->publishers, (Publisher){"grid", VIEW_GRID, fill_grid, scene});
}

/* Measures at time 7. */
static PetscErrorCode try_probe(Scene *scene, const char *probe, double *value)
{
  Deck *deck;
  Probes *probes;
  Columns columns = {0};
  char *yaml = text_format("bodies: {ground: 0, brick: 0}\nprobes:\n  it: {%s}", probe);
  assert_ok(harness_deck(&scene->fixture.world, deck_keys, yaml, &deck));
  const PetscErrorCode code =
      probes_create(&scene->fixture.world, deck_root(deck), scene->fixture.folder, &columns, &probes);
  if (!code) assert_ok(probes_measure(probes, &(Step){.end = 7}, &columns));
  *value = columns.count ? columns.items[0].value : 0;
  probes_destroy(probes);
  deck_free(deck);
  free(columns.items);
  free(yaml);
  return code;
}

static double measure(Scene *scene, const char *probe)
{
  double value;
  assert_ok(try_probe(scene, probe, &value));
  return value;
}

/* Half of the points lie on a face between cells, between ranks or of the domain. */
static Vec3 random_point(const ViewGrid *grid, uint64_t key)
{
  Vec3 point = {0};
  for (int axis = 0; axis < grid->dimensions; axis++) {
    const double cells = random_uniform(key, (uint64_t)axis) * grid->cells[axis];
    point.at[axis] = grid->origin[axis] + (key % 2 ? round(cells) : cells) * grid->spacing[axis];
  }
  return point;
}

static void points_interpolate_each_lattice_exactly(void **state)
{
  (void)state;
  for (int layout = 0; layout < 5; layout++) {
    Scene scene;
    const bool flat = layout >= 3;
    scene_begin(&scene, flat ? sheet : box, layout % 3);
    for (uint64_t trial = 0; trial < 60; trial++) {
      const Vec3 point = random_point(&scene.grid, trial);
      Text probe = {0};
      text_add(&probe, "value: u + 2*v + 4*w + 8*p + x*y + z*t, at: [%.17g, %.17g", point.x, point.y);
      if (!flat) text_add(&probe, ", %.17g", point.z);
      text_add(&probe, "]");
      const double right = (flat ? 11 : 15) * product(point, 0) + point.x * point.y + 7 * point.z;
      assert_near(measure(&scene, probe.chars), right, 1e-11);
      free(probe.chars);
    }
    fixture_end(&scene.fixture);
  }
}

static void reductions_follow_the_midpoint_rule(void **state)
{
  (void)state;
  Scene scene;
  const double mean = 2 * 2.75 * 5;
  for (int axis = 0; axis < 3; axis++) {
    scene_begin(&scene, box, axis);
    assert_near(measure(&scene, "value: 1, reduce: integral"), 12, 1e-13);
    assert_near(measure(&scene, "value: u + 2*v + 4*w + 8*p, reduce: integral"), 15 * 12 * mean, 1e-10);
    assert_near(measure(&scene, "value: x*y*z + t, reduce: mean"), 1 * 0.75 * 2 + 7, 1e-13);
    assert_near(measure(&scene, "value: u, reduce: min"), product(vec(-0.75, 0.125, 1.2), 0), 1e-13);
    assert_near(measure(&scene, "value: w, reduce: max"), product(vec(2.75, 1.375, 2.8), 0), 1e-13);
    assert_near(measure(&scene, "value: x, reduce: mean, where: 5*(x > 2)"), 2.5, 1e-13);
    assert_near(measure(&scene, "value: sqrt(x), reduce: min, where: x > 0"), 0.5, 1e-15);
    assert_near(measure(&scene, "value: p, reduce: integral, where: x > 9"), 0, 0);
    assert_true(isnan(measure(&scene, "value: p, reduce: mean, where: x > 9")));
    assert_true(isnan(measure(&scene, "value: p, reduce: min, where: x > 9")));
    assert_true(isnan(measure(&scene, "value: p, reduce: max, where: x > 9")));
    fixture_end(&scene.fixture);
  }
  scene_begin(&scene, sheet, 1);
  assert_near(measure(&scene, "value: u + w + z, reduce: integral"), 6 * 2 * 2.75 * 3, 1e-12);
  fixture_end(&scene.fixture);
}

static void solids_are_left_out(void **state)
{
  (void)state;
  Scene scene;
  scene_begin(&scene, box, 0);
  scene.solid = wall;
  scene.smoke = two_but_junk_in_the_wall;
  assert_near(measure(&scene, "value: smoke, reduce: integral"), 2 * 2.25 * 3, 1e-13);
  assert_near(measure(&scene, "value: smoke, reduce: integral, where: x > 0"), 2 * 1.25 * 3, 1e-13);
  assert_near(measure(&scene, "value: smoke, reduce: mean"), 2, 1e-15);
  assert_near(measure(&scene, "value: smoke, reduce: min"), 2, 0);
  assert_near(measure(&scene, "value: x, reduce: max"), 1.25, 0);
  assert_near(measure(&scene, "value: 1/(1 - solid), reduce: integral"), 2.5 * 3, 1e-13);
  assert_near(measure(&scene, "value: smoke, at: [1.5, 1, 2]"), 2, 1e-15);
  assert_near(measure(&scene, "value: solid, at: [1.5, 1, 2]"), 0.75, 1e-15);
  assert_near(measure(&scene, "value: smoke, at: [2.4, 1, 2]"), -50, 1e-13);
  fixture_end(&scene.fixture);
}

static void a_nan_is_never_hidden(void **state)
{
  (void)state;
  static const char *const probes[] = {
      "value: smoke, reduce: min",
      "value: smoke, reduce: max",
      "value: smoke, reduce: integral",
      "value: smoke > 0, reduce: mean",
      "value: 1, reduce: max, where: smoke > 0",
      "value: 1, reduce: integral, where: smoke > 0",
      "value: smoke > 0, at: [2.3, 0.4, 2]",
      "value: sqrt(x), reduce: max",
      "body: brick, value: sqrt(x - 2), reduce: min",
  };
  Scene scene;
  scene_begin(&scene, box, 0);
  scene.smoke = nan_in_one_cell;
  for (int i = 0; i < LENGTH(probes); i++)
    if (!isnan(measure(&scene, probes[i]))) fail_msg("a number came from {%s}", probes[i]);
  assert_near(measure(&scene, "value: smoke, reduce: mean, where: x < 2"), 1, 0);
  fixture_end(&scene.fixture);
}

static void bodies_reduce_without_rounding(void **state)
{
  (void)state;
  Scene scene;
  scene_begin(&scene, box, 0);
  assert_near(measure(&scene, "body: brick, value: x"), 50.5, 0);
  assert_near(measure(&scene, "body: brick, value: z, reduce: sum"), 25, 0);
  assert_near(measure(&scene, "body: brick, value: y + t, reduce: min"), 9, 0);
  assert_near(measure(&scene, "body: brick, value: y, reduce: max, where: x < t"), 12, 0);
  assert_near(measure(&scene, "body: ground, value: 1, reduce: sum"), 1, 0);
  assert_true(isnan(measure(&scene, "body: brick, value: y, where: x < 0")));
  fixture_end(&scene.fixture);
}

/* Terms of every size and sign cancel, in another order and in another accumulator, and leave one term. */
static void exact_sums_lose_nothing(void **state)
{
  (void)state;
  enum { TERMS = 200 };
  for (uint64_t trial = 0; trial < 500; trial++) {
    double terms[TERMS];
    for (uint64_t i = 0; i < TERMS; i++)
      terms[i] = ldexp(2 * random_uniform(trial, 2 * i) - 1, (int)(2098 * random_uniform(trial, 2 * i + 1)) - 1074);
    ExactSum sum = {0}, other = {0};
    for (int i = 0; i < TERMS; i++) exact_sum_add(&sum, terms[i]);
    for (int i = TERMS - 1; i > 0; i--) exact_sum_add(i % 3 ? &other : &sum, -terms[i]);
    exact_sum_merge(&sum, &other);
    assert_near(exact_sum_value(&sum), terms[0], 0);
  }
}

/* The trapezoid rule is exact for a straight line, whatever the steps, and wherever the mean starts. */
static void averages_are_exact_for_straight_lines(void **state)
{
  (void)state;
  for (uint64_t trial = 0; trial < 50; trial++) {
    const double from = trial ? 3 * random_uniform(trial, 0) : 0;
    Average *average = average_create(from, 2);
    double time = 0;
    for (uint64_t step = 1; step < 20; step++) {
      if (step > 1) time += random_uniform(trial, step - 1);
      double values[2] = {1 + 2 * time, -time};
      average_update(average, time, values);
      assert_int_equal(average_has_begun(average), time >= from);
      assert_int_equal(isnan(values[0]) != 0, time < from);
      if (time < from) continue;
      assert_near(values[0], 1 + from + time, 1e-12);
      assert_near(values[1], -(from + time) / 2, 1e-12);
    }
    free(average);
  }
}

static void an_average_ignores_what_came_before_it(void **state)
{
  (void)state;
  Average *average = average_create(0.3, 1);
  double values[] = {NAN, 5, 7};
  const double times[] = {0.2, 0.1 + 0.2, 0.4}; /* the second is just above 0.3 */
  for (int i = 0; i < LENGTH(times); i++) average_update(average, times[i], &values[i]);
  assert_near(values[1], 5, 0);
  assert_near(values[2], 6, 1e-14);
  free(average);
}

static void bad_probes_are_refused_by_name(void **state)
{
  (void)state;
  static const char *const cases[][2] = {
      {"value: p", "test.yaml:3: probes.it: needs `at`"},
      {"value: p, at: [0, 1.6, 2]", "probes.it.at: y = 1.6 is outside the domain; give a value from 0 to 1.5"},
      {"value: p, at: [0, 1, 2], reduce: max", "probes.it.reduce: a probe at a point"},
      {"value: p, at: [0, 1, 2], where: x > 0", "probes.it.where: `where` narrows"},
      {"value: p, reduce: sum", "probes.it.reduce: sum is for bodies"},
      {"value: fuel, reduce: max", "fuel"},
      {"value: p, reduce: max, where: smoek > 0", "probes.it.where"},
      {"value: x, body: brik", "did you mean brick"},
      {"value: x, body: tower", "use ground or brick"},
      {"value: x, body: brick, reduce: integral", "probes.it.reduce: integral is for fields"},
      {"value: x, body: brick, at: [0, 1, 2]", "probes.it.at: a probe of a body has no point"},
      {"value: smoke, body: brick", "probes.it.value"},
      {"value: dfueldx, reduce: max", "dfueldx"},
      {"value: vorticity, body: brick", "probes.it.value"},
      {"value: p, line: {from: [0, 1, 2], to: [4, 1, 2]}", "probes.it.line.to: x = 4 is outside the domain"},
      {"value: p, line: {from: [0, 1, 2], to: [0, 1, 2]}", "probes.it.line: its ends are the same"},
      {"value: p, line: {from: [0, 1, 2], to: [1, 1, 2]}, at: [0, 1, 2]", "either `at` or `line`"},
      {"value: p, line: {from: [0, 1, 2], to: [1, 1, 2]}, reduce: max", "either `line` or `reduce`"},
      {"value: x, line: {from: [0, 1, 2], to: [1, 1, 2]}, body: brick", "either `line` or `body`"},
  };
  Scene scene;
  double value;
  scene_begin(&scene, box, 0);
  for (int i = 0; i < LENGTH(cases); i++)
    assert_raises(try_probe(&scene, cases[i][0], &value), ERROR_INPUT, cases[i][1]);
  scene.fixture.world.publishers.count--;
  assert_raises(try_probe(&scene, "value: p, reduce: max", &value), ERROR_INPUT, "no fields to probe");
  fixture_end(&scene.fixture);
}

static PetscErrorCode measure_third(void *solver, const Step *step, Columns *columns)
{
  (void)solver;
  LIST_PUSH(*columns, (Column){"third", step->end / 3});
  return 0;
}

static void each_row_is_on_disk_at_once(void **state)
{
  (void)state;
  Scene scene;
  scene_begin(&scene, box, 0);
  World *world = &scene.fixture.world;
  LIST_PUSH(world->gauges, (Gauge){measure_third, NULL});
  Deck *deck;
  Diagnostics *diagnostics;
  assert_ok(harness_deck(world, deck_keys, "probes: {third: {value: p, reduce: max}}", &deck));
  assert_raises(diagnostics_create(world, deck_root(deck), scene.fixture.folder, &diagnostics), ERROR_INPUT,
                "probes.third: diagnostics.csv has a built-in column");
  assert_ok(diagnostics_destroy(diagnostics));
  deck_free(deck);

  assert_ok(harness_deck(world, deck_keys, "probes: {'a,\"b\"': {value: t/t, reduce: max}, x: {value: x, reduce: min}}",
                         &deck));
  assert_ok(diagnostics_create(world, deck_root(deck), scene.fixture.folder, &diagnostics));
  assert_false(fixture_has(&scene.fixture, "diagnostics.csv"));
  assert_ok(diagnostics_record(diagnostics, &(Step){0}));
  assert_ok(diagnostics_record(diagnostics, &(Step){.number = 1, .end = 1, .dt = 1}));
  char *text = fixture_read(&scene.fixture, "diagnostics.csv");
  assert_string_equal(text,
                      "step,time,dt,third,\"a,\"\"b\"\"\",x\n0,0,0,0,nan,-0.75\n1,1,1,0.33333333333333331,1,-0.75\n");
  free(text);
  assert_ok(diagnostics_destroy(diagnostics));
  deck_free(deck);
  fixture_end(&scene.fixture);
}

HARNESS_MAIN(cmocka_unit_test(points_interpolate_each_lattice_exactly),
             cmocka_unit_test(reductions_follow_the_midpoint_rule), cmocka_unit_test(solids_are_left_out),
             cmocka_unit_test(a_nan_is_never_hidden), cmocka_unit_test(bodies_reduce_without_rounding),
             cmocka_unit_test(exact_sums_lose_nothing), cmocka_unit_test(bad_probes_are_refused_by_name),
             cmocka_unit_test(averages_are_exact_for_straight_lines),
             cmocka_unit_test(an_average_ignores_what_came_before_it), cmocka_unit_test(each_row_is_on_disk_at_once))
