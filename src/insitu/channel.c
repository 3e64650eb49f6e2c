/* VTK wants an image's values without padding, and must not see the halo beyond the domain. Instead of copying, we swap
 * each wanted value into its packed place. No value moves backward past one that is still wanted, so a forward sweep
 * packs the array, and the same swaps in reverse restore it bit for bit. */
#include "insitu/channel.h"

#include <inttypes.h>
#include <string.h>

ChannelBox channel_box(const ViewGrid *grid)
{
  ChannelBox box = {{0}, {0}};
  if (grid->n[0] == 0 || grid->n[1] == 0 || grid->n[2] == 0) return box;
  for (int axis = 0; axis < 3; axis++) {
    const int layer = PetscMin(grid->ghost[axis], 1);
    box.lower[axis] = PetscMax(grid->start[axis] - layer, 0);
    box.upper[axis] = PetscMin(grid->start[axis] + grid->n[axis] + layer, grid->cells[axis]);
  }
  return box;
}

static void swap_bytes(char *restrict a, char *restrict b, size_t count)
{
  for (size_t i = 0; i < count; i++) SWAP(char, a[i], b[i]);
}

/* A row may overlap its packed place, so it moves in pieces no longer than the distance between them. */
static void swap_row(char *packed, char *padded, size_t length, bool forward)
{
  const size_t distance = (size_t)(padded - packed);
  if (distance == 0) return;
  const size_t pieces = (length + distance - 1) / distance;
  for (size_t i = 0; i < pieces; i++) {
    const size_t offset = (forward ? i : pieces - 1 - i) * distance;
    swap_bytes(packed + offset, padded + offset, PetscMin(distance, length - offset));
  }
}

static void swap_array(const ViewGrid *grid, const ViewArray *array, bool forward)
{
  const ChannelBox box = channel_box(grid);
  size_t size[3], padded[3], first[3];
  for (int axis = 0; axis < 3; axis++) {
    if (box.upper[axis] == box.lower[axis]) return;
    size[axis] = (size_t)(box.upper[axis] - box.lower[axis]);
    padded[axis] = (size_t)grid->n[axis] + 2 * (size_t)grid->ghost[axis];
    first[axis] = (size_t)grid->ghost[axis] - (size_t)(grid->start[axis] - box.lower[axis]);
  }
  const size_t cell_bytes = value_size(array->type) * (size_t)array->components, rows = size[1] * size[2];
  char *data = array->data;
  for (size_t i = 0; i < rows; i++) {
    const size_t row = forward ? i : rows - 1 - i, y = first[1] + row % size[1], z = first[2] + row / size[1];
    const size_t source = (z * padded[1] + y) * padded[0] + first[0];
    swap_row(data + row * size[0] * cell_bytes, data + source * cell_bytes, size[0] * cell_bytes, forward);
  }
}

static void swap_arrays(const View *view, bool forward)
{
  if (view->kind != VIEW_GRID) return;
  for (size_t i = 0; i < view->arrays.count; i++) {
    const ViewArray *array = &view->arrays.items[i];
    bool is_alias = false; /* memory that has two names must move once */
    for (size_t j = 0; j < i; j++) is_alias |= view->arrays.items[j].data == array->data;
    if (!is_alias) swap_array(&view->grid, array, forward);
  }
}

void channel_pack(const View *view)
{
  swap_arrays(view, true);
}

void channel_unpack(const View *view)
{
  swap_arrays(view, false);
}

static void describe_grid(const ViewGrid *grid, Text *json)
{
  const ChannelBox box = channel_box(grid);
  text_add(json, "\"axes\": [");
  for (int axis = 0; axis < grid->dimensions; axis++)
    text_add(json,
             "%s{\"cells\": %d, \"start\": %d, \"count\": %d, \"lower\": %d, \"upper\": %d, \"origin\": %.17g, "
             "\"spacing\": %.17g}",
             axis ? ", " : "", grid->cells[axis], grid->start[axis], grid->n[axis], box.lower[axis], box.upper[axis],
             grid->origin[axis], grid->spacing[axis]);
  text_add(json, "], ");
}

void channel_describe(const View *view, Text *json)
{
  static const char *const kinds[] = {
      [VIEW_GRID] = "grid", [VIEW_POINTS] = "points", [VIEW_MESH] = "mesh", [VIEW_LINES] = "lines"};
  static const char *const types[] = {[VALUE_FLOAT64] = "float64",
                                      [VALUE_FLOAT32] = "float32",
                                      [VALUE_INT64] = "int64",
                                      [VALUE_INT32] = "int32",
                                      [VALUE_UINT8] = "uint8"};
  text_add(json, "{\"kind\": \"%s\", ", kinds[view->kind]);
  if (view->kind == VIEW_GRID) describe_grid(&view->grid, json);
  text_add(json, "\"points\": %zu, \"triangles\": %zu, \"corners\": %" PRIuPTR ", \"arrays\": [", view->point_count,
           view->triangles.count, (uintptr_t)view->triangles.corners);
  for (size_t i = 0; i < view->arrays.count; i++) {
    const ViewArray *array = &view->arrays.items[i];
    text_add(json, "%s{\"name\": ", i ? ", " : "");
    text_add_quoted(json, array->name);
    text_add(json, ", \"on_points\": %s, \"type\": \"%s\", \"components\": %d, \"address\": %" PRIuPTR "}",
             array->location == ON_POINTS ? "true" : "false", types[array->type], array->components,
             (uintptr_t)array->data);
  }
  text_add(json, "]}");
}
