/* An image is one array for the whole grid, whatever the ranks that wrote it. An unstructured grid is a row of
 * partitions, one for each rank that has points, and each numbers its own points from 0. ParaView deals the partitions
 * out to its ranks. */
#include "io/vtkhdf.h"

#include <string.h>

#include "geometry/pack.h"
#include "io/files.h"

#define ROOT "/VTKHDF"

/* VTK's numbers for a vertex, a line and a triangle, by their corners. */
static const uint8_t cell_types[] = {[1] = 1, [2] = 3, [3] = 5};

static size_t corners_of(const View *view)
{
  return view->kind == VIEW_MESH ? 3 : view->kind == VIEW_LINES ? 2 : 1;
}

static size_t count_cells(const View *view)
{
  if (view->kind == VIEW_GRID) return (size_t)view->grid.n[0] * (size_t)view->grid.n[1] * (size_t)view->grid.n[2];
  return view->kind == VIEW_MESH ? view->triangles.count : view->point_count / corners_of(view);
}

static void add_header(HdfFile *file, const char *type)
{
  hdf_add_group(file, ROOT);
  hdf_add_attribute(file, ROOT, "Version", VALUE_INT64, 2, (int64_t[]){1, 0});
  hdf_add_text_attribute(file, ROOT, "Type", type);
  hdf_add_group(file, ROOT "/PointData");
  hdf_add_group(file, ROOT "/CellData");
}

ViewGrid vtkhdf_stored_grid(const View *view)
{
  ViewGrid grid = view->grid;
  if (grid.dimensions == 3) return grid;
  grid.spacing[2] = lesser(grid.spacing[0], grid.spacing[1]);
  grid.origin[2] = -grid.spacing[2] / 2;
  return grid;
}

static void add_image(HdfFile *file, const View *view, bool single)
{
  const ViewGrid stored = vtkhdf_stored_grid(view), *grid = &stored;
  const int64_t extent[6] = {0, grid->cells[0], 0, grid->cells[1], 0, grid->cells[2]};
  add_header(file, "ImageData");
  hdf_add_attribute(file, "/", "dimensions", VALUE_INT32, 0, &(int32_t){grid->dimensions});
  hdf_add_attribute(file, ROOT, "WholeExtent", VALUE_INT64, 6, extent);
  hdf_add_attribute(file, ROOT, "Origin", VALUE_FLOAT64, 3, grid->origin);
  hdf_add_attribute(file, ROOT, "Spacing", VALUE_FLOAT64, 3, grid->spacing);
  hdf_add_attribute(file, ROOT, "Direction", VALUE_FLOAT64, 9, (double[]){1, 0, 0, 0, 1, 0, 0, 0, 1});
  const HdfBox box = hdf_grid_box(grid, ON_CELLS);
  for (size_t i = 0; i < view->arrays.count; i++)
    hdf_add_array(file, ROOT "/CellData", &box, &view->arrays.items[i], single);
}

static void add_list(HdfFile *file, const HdfBox *box, const char *name, ValueType type, void *values)
{
  hdf_add_array(file, ROOT, box, &(ViewArray){.name = name, .type = type, .components = 1, .data = values}, false);
}

/* Each particle is a cell of its own, so that ParaView's filters can select single ones. */
static void add_topology(HdfFile *file, const View *view, const HdfBox *points, const HdfBox *cells)
{
  const size_t count = (size_t)cells->count[0], corners = corners_of(view);
  const HdfBox ranks = hdf_list_box(file, 1);
  const bool has_partition = points->whole[0] ? points->count[0] > 0 : ranks.start[0] == 0; /* a file needs one */
  const HdfBox partitions = hdf_list_box(file, has_partition);
  add_list(file, &partitions, "NumberOfPoints", VALUE_INT64, &(int64_t){points->count[0]});
  add_list(file, &partitions, "NumberOfCells", VALUE_INT64, &(int64_t){cells->count[0]});
  add_list(file, &partitions, "NumberOfConnectivityIds", VALUE_INT64, &(int64_t){(int64_t)(corners * count)});

  int32_t *numbers = NEW(int32_t, (view->kind == VIEW_MESH ? 1 : corners) * count + 1);
  for (size_t i = 0; i <= count; i++) numbers[i] = (int32_t)(corners * i);
  const HdfBox offsets_box = hdf_list_box(file, count + has_partition);
  const HdfBox corners_box = hdf_list_box(file, corners * count);
  add_list(file, &offsets_box, "Offsets", VALUE_INT32, numbers);
  for (size_t i = 0; view->kind != VIEW_MESH && i < corners * count; i++) numbers[i] = (int32_t)i;
  add_list(file, &corners_box, "Connectivity", VALUE_INT32,
           view->kind == VIEW_MESH ? view->triangles.corners : numbers);
  free(numbers);

  uint8_t *types = NEW(uint8_t, count + 1);
  memset(types, cell_types[corners], count);
  add_list(file, cells, "Types", VALUE_UINT8, types);
  free(types);
}

static void add_unstructured(HdfFile *file, const View *view, bool single)
{
  const HdfBox points = hdf_list_box(file, view->point_count);
  const HdfBox cells = hdf_list_box(file, count_cells(view));
  add_header(file, "UnstructuredGrid");
  add_topology(file, view, &points, &cells);
  for (size_t i = 0; i < view->arrays.count; i++) {
    ViewArray array = view->arrays.items[i];
    if (!strcmp(array.name, "position")) {
      array.name = "Points";
      hdf_add_array(file, ROOT, &points, &array, single);
    } else if (view->kind != VIEW_POINTS && array.location == ON_CELLS) {
      hdf_add_array(file, ROOT "/CellData", &cells, &array, single);
    } else {
      hdf_add_array(file, ROOT "/PointData", &points, &array, single);
    }
  }
}

PetscErrorCode vtkhdf_begin(World *world, const char *path, double time, HdfFile **file)
{
  PetscFunctionBeginUser;
  PetscCall(hdf_begin(world, path, file));
  hdf_add_attribute(*file, "/", "time", VALUE_FLOAT64, 0, &time);
  hdf_add_attribute(*file, "/", "format_version", VALUE_INT32, 0, &(int32_t){FORMAT_VERSION});
  PetscFunctionReturn(0);
}

static void add_table(HdfFile *file, const char *group, const View *table)
{
  const HdfBox box = hdf_list_box(file, table->point_count);
  for (size_t i = 0; i < table->arrays.count; i++) hdf_add_array(file, group, &box, &table->arrays.items[i], false);
}

void vtkhdf_add_view(HdfFile *file, const View *view, bool single)
{
  if (view->kind == VIEW_GRID)
    add_image(file, view, single);
  else
    add_unstructured(file, view, single);
}

void vtkhdf_add_bodies(HdfFile *file, const View *mesh, const View *transforms, bool single)
{
  View centres = {"bodies", VIEW_POINTS, .point_count = transforms->point_count};
  view_add(&centres, *view_find(transforms, "position"));
  vtkhdf_add_view(file, mesh ? mesh : &centres, single);
  view_close(&centres);
  if (!mesh) hdf_add_attribute(file, "/", "geometry_frame", VALUE_INT32, 0, &(int32_t){0});
  hdf_add_group(file, "/Transforms");
  add_table(file, "/Transforms", transforms);
}

void vtkhdf_add_shapes(HdfFile *file, const View *rows, const View *packed)
{
  hdf_add_group(file, "/Shapes");
  hdf_add_attribute(file, "/Shapes", "layout", VALUE_INT32, 0, &(int32_t){SHAPE_LAYOUT});
  add_table(file, "/Shapes", rows);
  add_table(file, "/Shapes", packed);
}

double vtkhdf_bytes(const View *view, bool single)
{
  const size_t cells = count_cells(view);
  size_t bytes = view->kind == VIEW_GRID ? 0 : cells * ((corners_of(view) + 1) * sizeof(int32_t) + sizeof(uint8_t));
  for (size_t n = 0; n < view->arrays.count; n++) {
    const ViewArray *array = &view->arrays.items[n];
    bytes += (array->location == ON_POINTS ? view->point_count : cells) * view_item_size(array) /
             (single && array->type == VALUE_FLOAT64 ? 2 : 1);
  }
  return (double)bytes;
}
