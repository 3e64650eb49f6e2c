/* Frames of made-up views, read back with serial HDF5. tests/runs/test_paraview.py reads real ones with ParaView. */
#include <dirent.h>
#include <hdf5.h>
#include <signal.h>
#include <sys/resource.h>

#include "io/frames.h"
#include "io_fixture.h"

static const ViewGrid box = {.dimensions = 3, .cells = {7, 5, 3}, .origin = {-1, 2, 3}, .spacing = {0.5, 0.25, 2}};
static const ViewGrid sheet = {.dimensions = 2, .cells = {7, 5, 1}, .origin = {-1, 2, 0}, .spacing = {0.5, 0.25, 1}};

static double label(Vec3 point, int component)
{
  return point.x + 10 * point.y + 100 * point.z + 1000.1 * (component + 1);
}

static PetscErrorCode fill_grid(void *grid, View *view)
{
  view->grid = *(ViewGrid *)grid;
  fixture_add_field(view, (ViewArray){"velocity", NULL, ON_CELLS, VALUE_REAL, 3, NULL}, label);
  fixture_add_field(view, (ViewArray){"a<b", NULL, ON_CELLS, VALUE_REAL, 1, NULL}, label);
  return 0;
}

/* A rank's points are numbered from `first`. Point n is at (n + 0.1, n + 1.1, n + 2.1). */
typedef struct {
  size_t first, count;
} Share;

static PetscErrorCode fill_points(void *context, View *view)
{
  const Share *share = context;
  double *position = view_scratch(view, 3 * share->count, sizeof(double));
  int64_t *id = view_scratch(view, share->count, sizeof(int64_t));
  for (size_t i = 0; i < share->count; i++) {
    id[i] = (int64_t)(share->first + i) + (INT64_C(1) << 40);
    for (size_t axis = 0; axis < 3; axis++) position[3 * i + axis] = (double)(share->first + i + axis) + 0.1;
  }
  view->point_count = share->count;
  view_add(view, (ViewArray){"position", NULL, ON_POINTS, VALUE_FLOAT64, 3, share->count ? position : NULL});
  view_add(view, (ViewArray){"id", NULL, ON_POINTS, VALUE_INT64, 1, share->count ? id : NULL});
  return 0;
}

/* A fan of triangles about the rank's first point. */
static PetscErrorCode fill_mesh(void *context, View *view)
{
  fill_points(context, view);
  const size_t count = view->point_count ? view->point_count - 2 : 0;
  view->triangles = (ViewTriangles){count, view_scratch(view, 3 * count, sizeof(int32_t))};
  int32_t *group = view_scratch(view, count, sizeof(int32_t));
  for (size_t i = 0; i < count; i++) {
    group[i] = view->triangles.corners[3 * i + 1] = (int32_t)i + 1;
    view->triangles.corners[3 * i + 2] = (int32_t)i + 2;
  }
  view_add(view, (ViewArray){"group", NULL, ON_CELLS, VALUE_INT32, 1, group});
  return 0;
}

static Frames *frames_of(Fixture *fixture, const char *yaml)
{
  Frames *frames;
  assert_ok(harness_deck(&fixture->world, output_keys, yaml, &fixture->deck));
  assert_ok(frames_create(&fixture->world, deck_root(fixture->deck), fixture->folder, &frames));
  return frames;
}

typedef struct {
  int axes;
  hsize_t shape[4];
  size_t value_size;
  double values[512];
} Dataset;

static Dataset read_dataset(Fixture *fixture, const char *frame, const char *name)
{
  Dataset found = {0};
  const hid_t file = H5Fopen(fixture_path(fixture, frame), H5F_ACC_RDONLY, H5P_DEFAULT);
  const hid_t dataset = H5Dopen2(file, name, H5P_DEFAULT), space = H5Dget_space(dataset), type = H5Dget_type(dataset);
  assert_in_range(H5Sget_simple_extent_npoints(space), 0, LENGTH(found.values));
  found.axes = H5Sget_simple_extent_dims(space, found.shape, NULL);
  found.value_size = H5Tget_size(type);
  assert_true(H5Dread(dataset, H5T_NATIVE_DOUBLE, H5S_ALL, H5S_ALL, H5P_DEFAULT, found.values) >= 0);
  H5Tclose(type), H5Sclose(space), H5Dclose(dataset), H5Fclose(file);
  return found;
}

static void check_grid(ViewGrid whole, int cut_axis, bool single)
{
  Fixture fixture;
  fixture_begin(&fixture);
  ViewGrid grid = fixture_split(&fixture.world, whole, cut_axis);
  LIST_PUSH(fixture.world.publishers, (Publisher){"grid", VIEW_GRID, fill_grid, &grid});
  Frames *frames = frames_of(&fixture, single ? "every: 1" : "{every: 1, precision: double}");
  assert_ok(frames_write(frames, &(Step){.end = 0.1}));
  for (int components = 1; components <= 3; components += 2) {
    const char *name = components == 3 ? "/VTKHDF/CellData/velocity" : "/VTKHDF/CellData/a<b";
    const Dataset found = read_dataset(&fixture, "frames/grid_00000.hdf", name);
    assert_int_equal(found.axes, components == 3 ? 4 : 3);
    assert_int_equal(found.value_size, single ? 4 : 8);
    for (int axis = 0; axis < 3; axis++) assert_int_equal(found.shape[2 - axis], whole.cells[axis]);
    for (int index = 0; index < whole.cells[0] * whole.cells[1] * whole.cells[2] * components; index++) {
      Vec3 centre = {0};
      for (int axis = 0, rest = index / components; axis < whole.dimensions; rest /= whole.cells[axis++])
        centre.at[axis] = whole.origin[axis] + (rest % whole.cells[axis] + 0.5) * whole.spacing[axis];
      const double right = label(centre, index % components);
      assert_near(found.values[index], single ? (float)right : right, 1e-11);
    }
  }
  char *index = fixture_read(&fixture, "grid.xmf");
  assert_non_null(strstr(index, "<Time Value=\"0.1\"/>"));
  assert_non_null(strstr(index, "frames/grid_00000.hdf:/VTKHDF/CellData/a&#60;b<"));
  free(index);
  assert_ok(frames_destroy(frames));
  fixture_end(&fixture);
}

static void every_cell_lands_in_its_place(void **state)
{
  (void)state;
  for (int single = 0; single < 2; single++) {
    for (int axis = 0; axis < 3; axis++) check_grid(box, axis, single);
    for (int axis = 0; axis < 2; axis++) check_grid(sheet, axis, single);
  }
}

static void check_points(Fixture *fixture, const char *frame, size_t partitions, size_t points)
{
  const Dataset counts = read_dataset(fixture, frame, "/VTKHDF/NumberOfPoints");
  const Dataset position = read_dataset(fixture, frame, "/VTKHDF/Points");
  const Dataset id = read_dataset(fixture, frame, "/VTKHDF/PointData/id");
  assert_int_equal(counts.shape[0], partitions);
  assert_int_equal(position.shape[0], points);
  assert_int_equal(position.shape[1], 3);
  for (size_t i = 0; i < partitions; i++) assert_int_equal(counts.values[i], points / partitions);
  for (size_t i = 0; i < points; i++) {
    assert_near(position.values[3 * i + 2], (float)((double)i + 2.1), 0);
    assert_near(id.values[i], 0x1p40 + (double)i, 0);
  }
  const size_t cells = read_dataset(fixture, frame, "/VTKHDF/Types").shape[0];
  assert_int_equal(read_dataset(fixture, frame, "/VTKHDF/Offsets").shape[0], cells + partitions);
}

static void ranks_and_frames_may_be_empty(void **state)
{
  (void)state;
  Fixture fixture;
  fixture_begin(&fixture);
  World *world = &fixture.world;
  Share share = {0};
  LIST_PUSH(world->publishers, (Publisher){"particles", VIEW_POINTS, fill_points, &share});
  LIST_PUSH(world->publishers, (Publisher){"bodies", VIEW_MESH, fill_mesh, &share});
  LIST_PUSH(world->publishers, (Publisher){"transforms", VIEW_POINTS, fill_points, &share});
  Frames *frames = frames_of(&fixture, "every: 1");
  assert_ok(frames_write(frames, &(Step){.end = 0}));
  check_points(&fixture, "frames/particles_00000.hdf", 1, 0);
  check_points(&fixture, "frames/bodies_00000.hdf", 1, 0);

  const size_t partitions = (size_t)(world->ranks + 1) / 2; /* the odd ranks stay empty */
  if (world->rank % 2 == 0) share = (Share){(size_t)world->rank / 2 * 5, 5};
  assert_ok(frames_write(frames, &(Step){.end = 0.5}));
  const char *bodies = "frames/bodies_00001.hdf";
  check_points(&fixture, "frames/particles_00001.hdf", partitions, 5 * partitions);
  check_points(&fixture, bodies, partitions, 5 * partitions);
  const Dataset corners = read_dataset(&fixture, bodies, "/VTKHDF/Connectivity");
  const Dataset group = read_dataset(&fixture, bodies, "/VTKHDF/CellData/group");
  const Dataset centres = read_dataset(&fixture, bodies, "/Transforms/position");
  for (size_t i = 0; i < 3 * partitions; i++) {
    assert_int_equal(corners.values[3 * i + 2], i % 3 + 2);
    assert_int_equal(group.values[i], i % 3 + 1);
  }
  for (size_t i = 0; i < 5 * partitions; i++) assert_near(centres.values[3 * i], (double)i + 0.1, 0);
  assert_false(fixture_has(&fixture, "grid.xmf"));
  assert_ok(frames_destroy(frames));
  fixture_end(&fixture);
}

static int count_files(const char *folder)
{
  int count = 0;
  DIR *directory = opendir(folder);
  assert_non_null(directory);
  for (const struct dirent *entry; (entry = readdir(directory));) count += entry->d_name[0] != '.';
  closedir(directory);
  return count;
}

/* A limit on the size of files stands in for a full disk. It bites before the file is made, or in its middle. */
static void a_full_disk_fails_on_every_rank_and_leaves_no_part(void **state)
{
  (void)state;
  Fixture fixture;
  fixture_begin(&fixture);
  Share share = {0, 50000};
  LIST_PUSH(fixture.world.publishers, (Publisher){"particles", VIEW_POINTS, fill_points, &share});
  Frames *frames = frames_of(&fixture, "every: 1");
  assert_ok(frames_write(frames, &(Step){.end = 0}));
  struct rlimit usual;
  getrlimit(RLIMIT_FSIZE, &usual);
  signal(SIGXFSZ, SIG_IGN);
  for (rlim_t bytes = 1000; bytes <= 1000000; bytes *= 1000) {
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){bytes, usual.rlim_max});
    const PetscErrorCode code = frames_write(frames, &(Step){.end = 1});
    setrlimit(RLIMIT_FSIZE, &usual);
    assert_raises(code, ERROR_RUN, "particles_00001.hdf: File too large");
    assert_int_equal(count_files(fixture_path(&fixture, "frames")), 1);
    char *index = fixture_read(&fixture, "particles.hdf.series");
    assert_true(strstr(index, "particles_00000.hdf") && !strstr(index, "particles_00001.hdf"));
    free(index);
  }
  assert_ok(frames_destroy(frames));
  fixture_end(&fixture);
}

static void an_error_inside_hdf5_stops_the_run(void **state)
{
  (void)state;
  Fixture fixture;
  fixture_begin(&fixture);
  ViewGrid grid = fixture_split(&fixture.world, box, 0);
  for (int twice = 0; twice < 2; twice++)
    LIST_PUSH(fixture.world.publishers, (Publisher){"grid", VIEW_GRID, fill_grid, &grid});
  Frames *frames = frames_of(&fixture, "every: 1");
  assert_raises(frames_write(frames, &(Step){0}), ERROR_RUN, "grid_00000.hdf: name already exists");
  assert_int_equal(count_files(fixture_path(&fixture, "frames")), 0);
  assert_ok(frames_destroy(frames));
  fixture_end(&fixture);
}

HARNESS_MAIN(cmocka_unit_test(every_cell_lands_in_its_place), cmocka_unit_test(ranks_and_frames_may_be_empty),
             cmocka_unit_test(a_full_disk_fails_on_every_rank_and_leaves_no_part),
             cmocka_unit_test(an_error_inside_hdf5_stops_the_run))
