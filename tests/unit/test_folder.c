#include "io/folder.h"
#include "io_fixture.h"

static const char *const ours[] = {
    "diagnostics.csv",
    "summary.json",
    "grid.xmf",
    "particles.hdf.series",
    "bodies.hdf.series",
    "frames/grid_00000.hdf",
    "frames/particles_00012.hdf",
    "frames/bodies_123456.hdf",
    "frames/grid_00001.hdf.part-4321",
    "checkpoints/step_000000040.hdf",
    "insitu/values.csv",
    "insitu/picture_00003.png",
};

static const char *const theirs[] = {
    "notes.txt",         "summary.json.bak",    "frames/grid_best.hdf",         "frames/grid_00000.hdf.old",
    "frames/grid_1.hdf", "insitu/my_00003.png", "frames/grid_00000.hdf.part-x", "insitu/picture_00003.png.txt",
};

static PetscErrorCode prepare(World *world, const char *folder, bool force)
{
  Lock lock = {0};
  const PetscErrorCode code = folder_prepare(world, folder, force, &lock);
  lock_release(&lock);
  MPI_Barrier(world->comm);
  return code;
}

static void put(Fixture *fixture, const char *name, const char *text)
{
  assert_ok(prepare(&fixture->world, fixture_path(fixture, "frames"), false));
  assert_ok(prepare(&fixture->world, fixture_path(fixture, "insitu"), false));
  assert_ok(prepare(&fixture->world, fixture_path(fixture, "checkpoints"), false));
  assert_ok(folder_write_text(&fixture->world, fixture->folder, name, text));
}

static void any_result_needs_force(void **state)
{
  (void)state;
  Fixture fixture;
  fixture_begin(&fixture);
  for (int i = 0; i < LENGTH(ours); i++) {
    put(&fixture, ours[i], "");
    assert_raises(prepare(&fixture.world, fixture.folder, false), ERROR_INPUT, "--force");
    assert_true(fixture_has(&fixture, ours[i]));
    assert_ok(prepare(&fixture.world, fixture.folder, true));
    assert_false(fixture_has(&fixture, ours[i]) || fixture_has(&fixture, "frames") || fixture_has(&fixture, "insitu"));
  }
  fixture_end(&fixture);
}

static void force_keeps_the_users_files(void **state)
{
  (void)state;
  Fixture fixture;
  fixture_begin(&fixture);
  for (int i = 0; i < LENGTH(theirs); i++) put(&fixture, theirs[i], "mine");
  assert_ok(prepare(&fixture.world, fixture.folder, false));
  put(&fixture, "deck.yaml", "# Resolved by pumice 0.1\n");
  for (int i = 0; i < LENGTH(ours); i++) put(&fixture, ours[i], "");
  assert_ok(prepare(&fixture.world, fixture.folder, true));
  for (int i = 0; i < LENGTH(theirs); i++) assert_true(fixture_has(&fixture, theirs[i]));
  for (int i = 0; i < LENGTH(ours); i++) assert_false(fixture_has(&fixture, ours[i]));
  assert_false(fixture_has(&fixture, "deck.yaml"));
  fixture_end(&fixture);
}

static void a_users_deck_is_never_replaced(void **state)
{
  (void)state;
  Fixture fixture;
  fixture_begin(&fixture);
  put(&fixture, "deck.yaml", "time: {end: 1}\n");
  put(&fixture, "summary.json", "{}");
  for (int force = 0; force < 2; force++)
    assert_raises(prepare(&fixture.world, fixture.folder, force), ERROR_INPUT, "was not written by pumice");
  assert_true(fixture_has(&fixture, "deck.yaml") && fixture_has(&fixture, "summary.json"));
  fixture_end(&fixture);
}

static void parents_are_made_or_nothing_is(void **state)
{
  (void)state;
  Fixture fixture;
  fixture_begin(&fixture);
  World *world = &fixture.world;
  assert_ok(prepare(world, fixture_path(&fixture, "a/b//c/"), false));
  assert_true(fixture_has(&fixture, "a/b/c"));
  char *too_long = text_format("%s/new/%0300d", fixture.folder, 0);
  assert_raises(prepare(world, too_long, false), ERROR_INPUT, "File name too long");
  assert_false(fixture_has(&fixture, "new"));
  free(too_long);
  put(&fixture, "file", "");
  assert_raises(prepare(world, fixture_path(&fixture, "file"), true), ERROR_INPUT, "Not a directory");
  assert_raises(prepare(world, "", true), ERROR_INPUT, "no name");
  assert_raises(folder_write_text(world, fixture_path(&fixture, "absent"), "x", ""), ERROR_RUN, "absent/x: No such");
  fixture_end(&fixture);
}

HARNESS_MAIN(cmocka_unit_test(any_result_needs_force), cmocka_unit_test(force_keeps_the_users_files),
             cmocka_unit_test(a_users_deck_is_never_replaced), cmocka_unit_test(parents_are_made_or_nothing_is))
