#include "io/thinning.h"

#include <string.h>

#include "core/random.h"

static bool is_wanted(const char *name, const DeckNode *fields)
{
  bool wanted = !fields || words_find("position id", name) >= 0;
  for (int n = 0; n < deck_count(fields); n++) wanted = wanted || !strcmp(deck_text(deck_item(fields, n), ""), name);
  return wanted;
}

void thinning_choose(View *view, const DeckNode *fields)
{
  size_t kept = 0;
  for (size_t n = 0; n < view->arrays.count; n++)
    if (is_wanted(view->arrays.items[n].name, fields)) view->arrays.items[kept++] = view->arrays.items[n];
  view->arrays.count = kept;
}

typedef LIST(size_t) Places;

static int count_multiples_below(int index, int stride)
{
  return (index + stride - 1) / stride;
}

/* The kept cells grow about their centres, so every value stays where it was computed. */
static void sample_grid(ViewGrid *grid, int stride, Places *kept)
{
  const ViewGrid full = *grid;
  int first[3] = {0}, step[3] = {1, 1, 1};
  for (int axis = 0; axis < full.dimensions; axis++) {
    grid->cells[axis] = count_multiples_below(full.cells[axis], stride);
    grid->start[axis] = count_multiples_below(full.start[axis], stride);
    grid->n[axis] = count_multiples_below(full.start[axis] + full.n[axis], stride) - grid->start[axis];
    grid->ghost[axis] = 0;
    grid->origin[axis] -= (stride - 1) * full.spacing[axis] / 2;
    grid->spacing[axis] *= stride;
    first[axis] = grid->start[axis] * stride - full.start[axis] + full.ghost[axis];
    step[axis] = stride;
  }
  const size_t width = (size_t)full.n[0] + 2 * (size_t)full.ghost[0],
               depth = (size_t)full.n[1] + 2 * (size_t)full.ghost[1];
  for (int k = 0; k < grid->n[2]; k++)
    for (int j = 0; j < grid->n[1]; j++)
      for (int i = 0; i < grid->n[0]; i++)
        LIST_PUSH(*kept,
                  ((first[2] + k * step[2]) * depth + (first[1] + j * step[1])) * width + (first[0] + i * step[0]));
}

static void sample_points(View *view, double share, Places *kept)
{
  const int64_t *ids = view_find(view, "id")->data;
  for (size_t n = 0; n < view->point_count; n++)
    if (random_uniform((uint64_t)ids[n], 0) < share) LIST_PUSH(*kept, n);
  view->point_count = kept->count;
}

void thinning_sample(View *view, int stride, int dimensions)
{
  Places kept = {0};
  if (stride == 1) return;
  if (view->kind == VIEW_GRID)
    sample_grid(&view->grid, stride, &kept);
  else
    sample_points(view, pow(stride, -dimensions), &kept);
  for (size_t n = 0; n < view->arrays.count; n++) {
    ViewArray *array = &view->arrays.items[n];
    const size_t size = view_item_size(array);
    char *items = view_scratch(view, kept.count, size);
    for (size_t i = 0; i < kept.count; i++) memcpy(items + i * size, (char *)array->data + kept.items[i] * size, size);
    array->data = items;
  }
  free(kept.items);
}
