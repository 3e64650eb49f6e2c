#include "post/tile_file.h"

#include "io/vtkhdf.h"

#define ROOT "/VTKHDF"
#define LEVEL ROOT "/Level0"

static void add_lattice(HdfFile *file, const Domain *domain, int refine)
{
  View fine = {.grid.dimensions = domain->dimensions};
  for (int axis = 0; axis < 3; axis++) {
    fine.grid.origin[axis] = domain->lower.at[axis];
    fine.grid.spacing[axis] = domain->spacing.at[axis] / refine;
  }
  const ViewGrid stored = vtkhdf_stored_grid(&fine);
  hdf_add_attribute(file, "/", "dimensions", VALUE_INT32, 0, &(int32_t){domain->dimensions});
  hdf_add_attribute(file, "/", "refine", VALUE_INT32, 0, &(int32_t){refine});
  hdf_add_attribute(file, ROOT, "Origin", VALUE_FLOAT64, 3, stored.origin);
  hdf_add_attribute(file, LEVEL, "Spacing", VALUE_FLOAT64, 3, stored.spacing);
}

void tile_file_add_boxes(HdfFile *file, const Tiles *tiles, int refine)
{
  static const char *const groups[] = {ROOT, LEVEL, LEVEL "/PointData", LEVEL "/CellData", LEVEL "/FieldData"};
  for (int n = 0; n < LENGTH(groups); n++) hdf_add_group(file, groups[n]);
  hdf_add_attribute(file, ROOT, "Version", VALUE_INT64, 2, (int64_t[]){1, 0});
  hdf_add_text_attribute(file, ROOT, "Type", "OverlappingAMR");
  add_lattice(file, tiles->domain, refine);
  const size_t count = tiles->end - tiles->first;
  int32_t *boxes = NEW(int32_t, 6 * count + 1), *end = boxes;
  for (size_t n = tiles->first; n < tiles->end; n++) {
    for (int axis = 0; axis < 3; axis++) {
      const int along = axis < tiles->domain->dimensions ? refine : 1;
      *end++ = tiles->all.items[n].cells.lo[axis] * along;
      *end++ = tiles->all.items[n].cells.hi[axis] * along - 1;
    }
  }
  const HdfBox rows = hdf_list_box(file, count);
  hdf_add_array(file, LEVEL, &rows, &(ViewArray){"AMRBox", NULL, ON_POINTS, VALUE_INT32, 6, boxes}, false);
  free(boxes);
}

static int64_t cells_before(const Tiles *tiles, size_t place)
{
  return place < tiles->all.count ? tiles->all.items[place].cells_before : tiles->cell_count;
}

void tile_file_add_voxels(HdfFile *file, const Tiles *tiles, int refine, size_t first, size_t end,
                          const ViewArray *array)
{
  const int64_t each = voxels_in_a_cell(tiles->domain, refine), start = each * cells_before(tiles, first);
  const HdfBox box = {1, {each * tiles->cell_count}, {start}, .count = {each * cells_before(tiles, end) - start}};
  hdf_add_part(file, LEVEL "/CellData", &box, array);
}
