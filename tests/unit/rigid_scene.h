/* Runs the rigid solver on a deck that is written in a test, and reads it through its views and gauge. */
#pragma once

#include "harness.h"

#include "rigid/forces/forces.h"
#include "rigid/joints/joints.h"
#include "rigid/rigid.h"

typedef struct {
  World world;
  Deck *deck;
  Rigid *rigid;
  Step step;
} Scene;

/* One body, known on every rank. */
typedef struct {
  Vec3 position, velocity, spin, angular_momentum;
  double mass, moved;
} Seen;

static inline PetscErrorCode scene_try(Scene *scene, MPI_Comm comm, int dimensions, RigidWalls walls, const char *yaml)
{
  static const Key number = {.type = KEY_NUMBER}, body = {.type = KEY_SECTION, .keys = body_keys};
  static const Key joint = {.type = KEY_SECTION, .keys = joint_keys}, force = {.type = KEY_SECTION, .keys = force_keys};
  static const Key keys[] = {
      {.name = "constants", .type = KEY_NAMED, .each = &number},
      {.name = "gravity", .type = KEY_NUMBER, .length = LENGTH_PER_AXIS, .fallback = "[0, 0, -9.81]"},
      {.name = "bodies", .type = KEY_NAMED, .each = &body},
      {.name = "rigid", .type = KEY_SECTION, .keys = rigid_keys, .fallback = "{}"},
      {.name = "joints", .type = KEY_NAMED, .each = &joint},
      {.name = "forces", .type = KEY_NAMED, .each = &force},
      {0}};
  *scene = (Scene){0};
  assert_ok(world_init(&scene->world, comm));
  scene->world.dimensions = dimensions;
  assert_ok(harness_deck(&scene->world, keys, yaml, &scene->deck));
  scene->world.gravity = deck_vector(deck_root(scene->deck), "gravity");
  return rigid_create(&scene->world, deck_root(scene->deck), walls, NULL, &scene->rigid);
}

/* The deck is a format and its arguments. */
#define scene_open(scene, ...)                                                                                         \
  do {                                                                                                                 \
    char *yaml_ = text_format(__VA_ARGS__);                                                                            \
    assert_ok(scene_try(scene, PETSC_COMM_WORLD, 3, (RigidWalls){0}, yaml_));                                          \
    free(yaml_);                                                                                                       \
  } while (0)

static inline void scene_close(Scene *scene)
{
  assert_ok(rigid_destroy(scene->rigid));
  deck_free(scene->deck);
  assert_ok(world_clear(&scene->world));
}

static inline PetscErrorCode scene_step(Scene *scene, double dt)
{
  scene->step = (Step){scene->step.number + 1, scene->step.end, scene->step.end + dt, dt, dt};
  return rigid_step(scene->rigid, &scene->step);
}

static inline void scene_run(Scene *scene, double duration, int steps)
{
  for (int i = 0; i < steps; i++) assert_ok(scene_step(scene, duration / steps));
}

static inline double scene_column(Scene *scene, const char *name)
{
  const Gauge gauge = scene->world.gauges.items[0];
  Columns columns = {0};
  double value = NAN;
  assert_ok(gauge.measure(gauge.solver, &scene->step, &columns));
  for (size_t i = 0; i < columns.count; i++)
    if (!strcmp(columns.items[i].name, name)) value = columns.items[i].value;
  free(columns.items);
  return value;
}

static inline Seen scene_body(Scene *scene, int64_t id)
{
  View view;
  Seen seen = {0};
  assert_ok(view_open(&scene->world.publishers, "transforms", VIEW_FOR_PROBES, &view));
#define ARRAY(type, name) ((const type *)view_find(&view, name)->data)
  for (size_t i = 0; i < view.point_count; i++)
    if (ARRAY(int64_t, "id")[i] == id)
      seen = (Seen){ARRAY(Vec3, "position")[i],         ARRAY(Vec3, "velocity")[i], ARRAY(Vec3, "spin")[i],
                    ARRAY(Vec3, "angular_momentum")[i], ARRAY(double, "mass")[i],   ARRAY(double, "moved")[i]};
#undef ARRAY
  view_close(&view);
  assert_ok(MPI_Allreduce(MPI_IN_PLACE, &seen, sizeof seen, MPI_BYTE, MPI_BOR, scene->world.comm));
  return seen;
}

/* Does what a checkpoint does, from a scene on one rank to a new one on any number: each takes an even share. */
static inline void scene_restart(Scene *lone, Scene *scene)
{
  const size_t rank = (size_t)scene->world.rank, ranks = (size_t)scene->world.ranks;
  for (size_t part = 0; part < lone->world.state.count; part++) {
    const StateView from = lone->world.state.items[part], to = scene->world.state.items[part];
    View saved = {.name = from.name}, view = {.name = to.name};
    assert_ok(from.fill(from.solver, &saved));
    assert_ok(to.fill(to.solver, &view));
    const size_t first = saved.point_count * rank / ranks;
    view.point_count = saved.point_count * (rank + 1) / ranks - first;
    for (size_t i = 0; i < view.arrays.count; i++) {
      ViewArray *array = &view.arrays.items[i];
      char *data = saved.arrays.items[i].data;
      if (array->location == ON_EVERY_RANK)
        memcpy(array->data, data, view_item_size(array));
      else
        array->data = data + first * view_item_size(array);
    }
    if (to.restore) assert_ok(to.restore(to.solver, &view));
    view_close(&view);
    view_close(&saved);
  }
  scene->step = lone->step;
}

static inline bool scene_is_asleep(Scene *scene, int64_t id)
{
  View view;
  int asleep = 0;
  assert_ok(view_open(&scene->world.publishers, "bodies", VIEW_FOR_OUTPUT, &view));
  const int64_t *ids = view_find(&view, "id")->data;
  const uint8_t *flags = view_find(&view, "asleep")->data;
  for (size_t i = 0; i < view.triangles.count; i++) asleep |= ids[i] == id && flags[i];
  view_close(&view);
  assert_ok(MPI_Allreduce(MPI_IN_PLACE, &asleep, 1, MPI_INT, MPI_MAX, scene->world.comm));
  return asleep;
}

/* Runs a deck on one rank and on all, and holds them to the same bits. Every other round, the run on all ranks is
 * replaced by a restart from the other. Returns the last value of a column. */
static inline double scene_compare_ranks(const char *yaml, int rounds, double duration, const char *column)
{
  const char *const columns[] = {"contacts", "islands", "rigid_energy", "penetration", "bonds"};
  Scene shared, alone;
  assert_ok(scene_try(&shared, PETSC_COMM_WORLD, 3, (RigidWalls){0}, yaml));
  assert_ok(scene_try(&alone, PETSC_COMM_SELF, 3, (RigidWalls){0}, yaml));
  for (int round = 0; round < rounds; round++) {
    if (round && round % 2 == 0) {
      scene_close(&shared);
      assert_ok(scene_try(&shared, PETSC_COMM_WORLD, 3, (RigidWalls){0}, yaml));
      scene_restart(&alone, &shared);
    }
    scene_run(&shared, duration, 1 + round % 3);
    scene_run(&alone, duration, 1 + round % 3);
    for (int i = 0; i < LENGTH(columns); i++)
      assert_near(scene_column(&shared, columns[i]), scene_column(&alone, columns[i]), 0);
  }
  for (int64_t id = 0, count = (int64_t)scene_column(&alone, "bodies"); id < count; id += 1 + count / 50) {
    const Seen one = scene_body(&alone, id), other = scene_body(&shared, id);
    assert_memory_equal(&one, &other, sizeof one);
  }
  const double last = scene_column(&alone, column);
  scene_close(&shared);
  scene_close(&alone);
  return last;
}

#define assert_vec_near(value, right, tolerance) assert_near(vec_length(vec_sub(value, right)), 0, tolerance)
