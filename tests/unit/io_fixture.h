/* For the tests of io/: a world with a scratch folder, and a made-up grid whose fields are known functions. */
#pragma once

#include <ftw.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/random.h"
#include "harness.h"

typedef struct {
  World world;
  Deck *deck; /* for what reads its keys until the test ends */
  char folder[64];
  char path[256];
} Fixture;

static inline void fixture_begin(Fixture *fixture)
{
  fixture->deck = NULL;
  assert_ok(world_init(&fixture->world, PETSC_COMM_WORLD));
  strcpy(fixture->folder, "/tmp/pumice-test-XXXXXX");
  if (fixture->world.rank == 0) assert_non_null(mkdtemp(fixture->folder));
  MPI_Bcast(fixture->folder, sizeof fixture->folder, MPI_CHAR, 0, PETSC_COMM_WORLD);
}

static inline int fixture_remove(const char *path, const struct stat *status, int kind, struct FTW *walk)
{
  (void)status, (void)kind, (void)walk;
  return remove(path);
}

static inline void fixture_end(Fixture *fixture)
{
  MPI_Barrier(PETSC_COMM_WORLD);
  if (fixture->world.rank == 0) assert_int_equal(nftw(fixture->folder, fixture_remove, 8, FTW_DEPTH | FTW_PHYS), 0);
  deck_free(fixture->deck);
  assert_ok(world_clear(&fixture->world));
}

/* Valid until the next call. */
static inline const char *fixture_path(Fixture *fixture, const char *name)
{
  snprintf(fixture->path, sizeof fixture->path, "%s/%s", fixture->folder, name);
  return fixture->path;
}

/* Collective, so that no rank changes the folder while another still looks. */
static inline bool fixture_has(Fixture *fixture, const char *name)
{
  const bool exists = !access(fixture_path(fixture, name), F_OK);
  MPI_Barrier(PETSC_COMM_WORLD);
  return exists;
}

/* Collective. The caller frees it. */
static inline char *fixture_read(Fixture *fixture, const char *name)
{
  enum { LONGEST = 1 << 16 };
  char *text = NEW(char, LONGEST);
  FILE *file = fopen(fixture_path(fixture, name), "r");
  assert_non_null(file);
  assert_true(fread(text, 1, LONGEST, file) < LONGEST);
  fclose(file);
  MPI_Barrier(PETSC_COMM_WORLD);
  return text;
}

/* Cuts the grid along one axis. Of three ranks or more, rank 0 gets no cells. */
static inline ViewGrid fixture_split(const World *world, ViewGrid grid, int cut_axis)
{
  const int idle = world->ranks > 2, parts = world->ranks - idle, part = world->rank - idle;
  for (int axis = 0; axis < 3; axis++) {
    grid.ghost[axis] = axis < grid.dimensions ? 3 : 0;
    if (part < 0) continue;
    grid.start[axis] = axis == cut_axis ? grid.cells[axis] * part / parts : 0;
    grid.n[axis] = (axis == cut_axis ? grid.cells[axis] * (part + 1) / parts : grid.cells[axis]) - grid.start[axis];
  }
  return grid;
}

typedef double (*Field)(Vec3 point, int component);

/* Fills the cells and one ghost layer, or two for probes. The others hold NaN, which no reader may touch. */
static inline void fixture_add_field(View *view, ViewArray array, Field field)
{
  const ViewGrid *grid = &view->grid;
  const int layers = view->purpose == VIEW_FOR_GRADIENTS ? 2 : 1;
  int padded[3];
  for (int axis = 0; axis < 3; axis++) padded[axis] = grid->n[axis] + 2 * grid->ghost[axis];
  const int count = grid->n[0] ? padded[0] * padded[1] * padded[2] * array.components : 0;
  Real *values = array.data = count ? view_scratch(view, (size_t)count, sizeof(Real)) : NULL;
  for (int index = 0; index < count; index++) {
    Vec3 point = {0};
    bool valid = true;
    for (int axis = 0, rest = index / array.components; axis < 3 && axis < grid->dimensions; rest /= padded[axis++]) {
      const int cell = rest % padded[axis] - grid->ghost[axis];
      const double offset = (int)array.location == axis ? 0 : 0.5;
      point.at[axis] = grid->origin[axis] + (grid->start[axis] + cell + offset) * grid->spacing[axis];
      valid = valid && cell >= -layers && cell < grid->n[axis] + layers;
    }
    values[index] = valid ? field(point, index % array.components) : NAN;
  }
  view_add(view, array);
}
