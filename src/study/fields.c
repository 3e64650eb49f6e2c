/* Fields are stored where the solver keeps them, on cells or on faces. The finer level is interpolated to the coarser
 * one's points by Lagrange polynomials through six points along each axis, one-sided at the box's faces. That error is
 * O(h^6), below any scheme's; averaging would add O(h^2) of its own. Values that a solid touches are stored as NaN.
 * Beside them the stencil narrows to four points and then two, in a band that adds only O(h^2.5) to the norm, and a
 * point that still meets one is left out. The ranks share the coarser grid out in tiles. */
#include "study/fields.h"

#include <hdf5.h>
#include <string.h>

#include "core/text.h"
#include "io/files.h"
#include "io/hdf.h"

enum { STENCIL = 6, WIDTHS = STENCIL / 2, TILE = 64 /* the finer level's cells along a tile */ };

/* The group that holds the fields of each Location. */
static const char *const groups[] = {"/x_faces", "/y_faces", "/z_faces", "/cells"};

static Real *without_solids(const ViewGrid *grid, const ViewArray *array, const ViewArray *solid)
{
  const int *n = grid->n, *ghost = grid->ghost;
  const ptrdiff_t stride[3] = {1, n[0] + 2 * ghost[0], (ptrdiff_t)(n[0] + 2 * ghost[0]) * (n[1] + 2 * ghost[1])};
  const ptrdiff_t behind = array->location == ON_CELLS ? 0 : stride[array->location];
  const Real *values = array->data, *fraction = solid ? solid->data : NULL;
  Real *packed = NEW(Real, (size_t)n[0] * n[1] * n[2]), *next = packed;
  for (int k = 0; k < n[2]; k++) {
    for (int j = 0; j < n[1]; j++) {
      const ptrdiff_t first = ghost[0] + (j + ghost[1]) * stride[1] + (k + ghost[2]) * stride[2];
      for (ptrdiff_t at = first; at < first + n[0]; at++)
        *next++ = fraction && (fraction[at] > 0 || fraction[at - behind] > 0) ? NAN : values[at];
    }
  }
  return packed;
}

static void add_fields(HdfFile *file, const View *probed)
{
  const ViewGrid *grid = &probed->grid;
  HdfBox box = {.axes = 3};
  for (int axis = 0; axis < 3; axis++) {
    box.whole[2 - axis] = grid->cells[axis];
    box.start[2 - axis] = grid->start[axis];
    box.count[2 - axis] = grid->n[axis];
  }
  hdf_add_attribute(file, "/", "format_version", VALUE_INT32, 0, &(int32_t){FORMAT_VERSION});
  for (int n = 0; n < LENGTH(groups); n++) hdf_add_group(file, groups[n]);
  for (size_t n = 0; n < probed->arrays.count; n++) {
    ViewArray array = probed->arrays.items[n];
    if (!strcmp(array.name, "solid")) continue;
    array.data = without_solids(grid, &array, view_find(probed, "solid"));
    hdf_add_array(file, groups[array.location], &box, &array, false);
    free(array.data);
  }
}

PetscErrorCode fields_store(World *world, const char *folder)
{
  char *path = text_format("%s/" FINAL_FIELDS, folder);
  View probed = {0};
  HdfFile *file;
  PetscErrorCode code = view_open(&world->publishers, "grid", VIEW_FOR_PROBES, &probed);
  if (!code) code = hdf_begin(world, path, &file);
  if (!code) {
    add_fields(file, &probed);
    code = hdf_finish(file);
  }
  view_close(&probed);
  free(path);
  return code;
}

/* From here on, axes are in the file's order: z, y, x. */

typedef struct {
  int first, count;
  double weight[STENCIL];
} Stencil;

typedef struct {
  hsize_t start[3], count[3];
} Tile;

typedef struct {
  hid_t dataset;
  hsize_t cells[3];
} Stored;

enum { SUM_DIFFERENCE, SUM_SIZE, SUM_POINTS, SUM_FAILURES, SUM_COUNT };

/* For coarse point i. The numerator is a whole number, so a point that both levels have is found exactly. */
static Stencil stencil_for(hsize_t i, hsize_t coarse_cells, hsize_t fine_cells, bool on_faces, int width)
{
  const double coarse = (double)coarse_cells, fine = (double)fine_cells, shift = on_faces ? 0 : 1;
  const double place = ((2 * (double)i + shift) * fine - shift * coarse) / (2 * coarse);
  if (place == floor(place)) return (Stencil){(int)place, 1, {1}};
  Stencil stencil = {.count = (int)lesser(width, fine)};
  stencil.first = (int)clamp(floor(place) + 1 - width / 2.0, 0, fine - stencil.count);
  for (int a = 0; a < stencil.count; a++) {
    stencil.weight[a] = 1;
    for (int b = 0; b < stencil.count; b++)
      if (b != a) stencil.weight[a] *= (place - stencil.first - b) / (a - b);
  }
  return stencil;
}

/* NULL if it cannot be read. */
static double *read_tile(const Stored *field, const Tile *tile)
{
  double *values = NEW(double, tile->count[0] * tile->count[1] * tile->count[2]);
  const hid_t in_file = H5Dget_space(field->dataset), in_memory = H5Screate_simple(3, tile->count, NULL);
  const bool read = H5Sselect_hyperslab(in_file, H5S_SELECT_SET, tile->start, NULL, tile->count, NULL) >= 0 &&
                    H5Dread(field->dataset, H5T_NATIVE_DOUBLE, in_memory, in_file, H5P_DEFAULT, values) >= 0;
  H5Sclose(in_memory);
  H5Sclose(in_file);
  if (read) return values;
  free(values);
  return NULL;
}

/* `values` holds the cells of `source`. */
static double interpolate(const double *values, const Tile *source, const Stencil *z, const Stencil *y,
                          const Stencil *x)
{
  double sum = 0;
  for (int c = 0; c < z->count; c++) {
    for (int b = 0; b < y->count; b++) {
      const size_t row = (z->first + c - source->start[0]) * source->count[1] + y->first + b - source->start[1];
      const double *along = values + row * source->count[2] + x->first - source->start[2];
      for (int a = 0; a < x->count; a++) sum += z->weight[c] * y->weight[b] * x->weight[a] * along[a];
    }
  }
  return sum;
}

static void compare_tile(const Stored *coarse, const Stored *fine, Location location, const Tile *tile, double *sums)
{
  Stencil stencils[3][TILE][WIDTHS]; /* the widest first */
  Tile source;
  for (int axis = 0; axis < 3; axis++) {
    int low = INT32_MAX, high = 0;
    for (hsize_t i = 0; i < tile->count[axis]; i++) {
      Stencil *stencil = stencils[axis][i];
      for (int n = 0; n < WIDTHS; n++)
        stencil[n] = stencil_for(tile->start[axis] + i, coarse->cells[axis], fine->cells[axis],
                                 (int)location == 2 - axis, STENCIL - 2 * n);
      low = PetscMin(low, stencil->first);
      high = PetscMax(high, stencil->first + stencil->count);
    }
    source.start[axis] = (hsize_t)low;
    source.count[axis] = (hsize_t)(high - low);
  }
  double *own = read_tile(coarse, tile), *other = read_tile(fine, &source);
  const size_t nx = tile->count[2], ny = tile->count[1], count = own && other ? nx * ny * tile->count[0] : 0;
  sums[SUM_FAILURES] += !count;
  for (size_t at = 0; at < count; at++) {
    const Stencil *z = stencils[0][at / nx / ny], *y = stencils[1][at / nx % ny], *x = stencils[2][at % nx];
    double value = NAN;
    for (int n = 0; n < WIDTHS && isnan(value); n++) value = interpolate(other, &source, &z[n], &y[n], &x[n]);
    const double difference = value - own[at];
    if (isnan(difference)) continue;
    sums[SUM_DIFFERENCE] += difference * difference;
    sums[SUM_SIZE] += value * value;
    sums[SUM_POINTS]++;
  }
  free(own);
  free(other);
}

static void compare_own_tiles(const World *world, const Stored *coarse, const Stored *fine, Location location,
                              double *sums)
{
  const hsize_t *cells = coarse->cells, edge = PetscMax(1, TILE * cells[2] / fine->cells[2]);
  hsize_t tiles[3];
  for (int axis = 0; axis < 3; axis++) tiles[axis] = (cells[axis] + edge - 1) / edge;
  for (hsize_t n = (hsize_t)world->rank; n < tiles[0] * tiles[1] * tiles[2]; n += (hsize_t)world->ranks) {
    Tile tile = {.start = {n / tiles[2] / tiles[1] * edge, n / tiles[2] % tiles[1] * edge, n % tiles[2] * edge}};
    for (int axis = 0; axis < 3; axis++) tile.count[axis] = PetscMin(edge, cells[axis] - tile.start[axis]);
    compare_tile(coarse, fine, location, &tile, sums);
  }
}

static bool open_field(hid_t file, const char *path, Stored *field)
{
  field->dataset = H5Dopen2(file, path, H5P_DEFAULT);
  const hid_t space = H5Dget_space(field->dataset);
  const bool sound =
      H5Sget_simple_extent_ndims(space) == 3 && H5Sget_simple_extent_dims(space, field->cells, NULL) == 3;
  H5Sclose(space);
  return sound;
}

typedef struct {
  char *name;
  Location location;
  double sums[SUM_COUNT];
} Tally;

typedef LIST(Tally) Tallies;

static void tally_field(const World *world, const hid_t files[2], Tally *tally)
{
  char *path = text_format("%s/%s", groups[tally->location], tally->name);
  Stored coarse, fine;
  const bool has_coarse = open_field(files[0], path, &coarse), has_fine = open_field(files[1], path, &fine);
  if (has_coarse && has_fine && coarse.cells[2] <= fine.cells[2] && fine.cells[2])
    compare_own_tiles(world, &coarse, &fine, tally->location, tally->sums);
  else
    tally->sums[SUM_FAILURES]++;
  H5Dclose(coarse.dataset);
  H5Dclose(fine.dataset);
  free(path);
}

static hid_t open_file(const char *folder)
{
  char *path = text_format("%s/" FINAL_FIELDS, folder);
  const hid_t file = H5Fopen(path, H5F_ACC_RDONLY, H5P_DEFAULT);
  free(path);
  return file;
}

bool fields_are_stored(const char *folder)
{
  herr_t status = -1;
  H5E_BEGIN_TRY
  status = H5Fclose(open_file(folder));
  H5E_END_TRY
  return status >= 0;
}

/* Returns whether this rank could read all of its part. */
static bool tally_fields(const World *world, const char *coarse_folder, const char *fine_folder, Tallies *tallies)
{
  const hid_t files[2] = {open_file(coarse_folder), open_file(fine_folder)};
  bool sound = true;
  for (int location = 0; location < LENGTH(groups) && sound; location++) {
    H5G_info_t group;
    sound = H5Gget_info_by_name(files[0], groups[location], &group, H5P_DEFAULT) >= 0;
    for (hsize_t n = 0; sound && n < group.nlinks; n++) {
      char name[1024] = "";
      H5Lget_name_by_idx(files[0], groups[location], H5_INDEX_NAME, H5_ITER_INC, n, name, sizeof name, H5P_DEFAULT);
      Tally tally = {.name = text_format("%s", name), .location = (Location)location};
      tally_field(world, files, &tally);
      LIST_PUSH(*tallies, tally);
      sound = tally.sums[SUM_FAILURES] == 0;
    }
  }
  H5Fclose(files[0]);
  H5Fclose(files[1]);
  return sound;
}

static void add_norm(FieldNorms *norms, const Tally *tally)
{
  const char *name = tally->location == ON_CELLS ? tally->name : "velocity";
  if (!norms->count || strcmp(norms->items[norms->count - 1].name, name) != 0)
    LIST_PUSH(*norms, (FieldNorm){text_format("%s", name), 0, 0});
  FieldNorm *norm = &norms->items[norms->count - 1];
  norm->difference = hypot(norm->difference, sqrt(tally->sums[SUM_DIFFERENCE] / tally->sums[SUM_POINTS]));
  norm->size = hypot(norm->size, sqrt(tally->sums[SUM_SIZE] / tally->sums[SUM_POINTS]));
}

PetscErrorCode fields_compare(const World *world, const char *coarse_folder, const char *fine_folder, FieldNorms *norms)
{
  Tallies tallies = {0};
  int sound = 0;
  PetscFunctionBeginUser;
  H5E_BEGIN_TRY
  sound = tally_fields(world, coarse_folder, fine_folder, &tallies);
  H5E_END_TRY
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &sound, 1, MPI_INT, MPI_MIN, world->comm));
  for (size_t n = 0; n < tallies.count; n++) {
    Tally *tally = &tallies.items[n];
    if (sound) PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, tally->sums, SUM_COUNT, MPI_DOUBLE, MPI_SUM, world->comm));
    if (sound) add_norm(norms, tally);
    free(tally->name);
  }
  free(tallies.items);
  RunCheck(sound, "cannot read " FINAL_FIELDS " in %s or %s; remove the damaged one, and give --restart", coarse_folder,
           fine_folder);
  PetscFunctionReturn(0);
}

void fields_clear_norms(FieldNorms *norms)
{
  for (size_t n = 0; n < norms->count; n++) free(norms->items[n].name);
  free(norms->items);
  *norms = (FieldNorms){0};
}
