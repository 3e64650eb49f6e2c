#include "grid/layout.h"

/* Cuts across x cost most, since they shorten the vector loops and scatter the halo in memory. */
double layout_cost(const int parts[3], const int widest[3])
{
  static const double cost_of_a_face[3] = {1, 0.5, 0.45};
  double volume = 1, share = 1;
  for (int axis = 0; axis < 3; axis++) {
    volume *= widest[axis];
    share += cost_of_a_face[axis] * (parts[axis] > 2 ? 2 : parts[axis] - 1) / widest[axis];
  }
  return volume * share;
}

static double even_cost(const int cells[3], const int parts[3])
{
  int widest[3];
  for (int axis = 0; axis < 3; axis++) widest[axis] = layout_widest(cells[axis], parts[axis]);
  return layout_cost(parts, widest);
}

int layout_most_parts(int cells, int ranks)
{
  const int room = cells < THINNEST_PART ? 1 : cells / THINNEST_PART;
  return room < ranks ? room : ranks;
}

Layout layout_choose(const int cells[3], int ranks)
{
  Layout best = {.parts = {1, 1, 1}};
  for (int x = 1; x <= layout_most_parts(cells[0], ranks); x++) {
    for (int y = 1; y <= layout_most_parts(cells[1], ranks / x); y++) {
      const Layout layout = {.parts = {x, y, layout_most_parts(cells[2], ranks / (x * y))}};
      if (even_cost(cells, layout.parts) < even_cost(cells, best.parts)) best = layout;
    }
  }
  return best;
}

int layout_holder(const Layout *layout, int axis, int cells, int cell)
{
  const int *cuts = layout->cuts[axis];
  if (!cuts) return layout_part(cells, layout->parts[axis], cell);
  int part = 0;
  for (int end = layout->parts[axis]; end - part > 1;) {
    const int middle = (part + end) / 2;
    *(cuts[middle] <= cell ? &part : &end) = middle;
  }
  return part;
}

void layout_widths(const Layout *layout, int axis, int cells, int *thinnest, int *widest)
{
  const int *cuts = layout->cuts[axis], parts = layout->parts[axis];
  *thinnest = cells / parts;
  *widest = layout_widest(cells, parts);
  for (int part = 0; cuts && part < parts; part++) {
    const int width = cuts[part + 1] - cuts[part];
    if (width < *thinnest) *thinnest = width;
    if (width > *widest) *widest = width;
  }
}

void layout_cut(const double *before, int cells, int parts, double lean, int *cuts)
{
  const double per_load = before[cells] > 0 ? lean / before[cells] : 0;
  const double per_cell = (before[cells] > 0 ? 1 - lean : 1) / cells;
  cuts[0] = 0;
  for (int part = 1; part < parts; part++) {
    int cut = cuts[part - 1] + THINNEST_PART;
    while (cut < cells - THINNEST_PART * (parts - part) &&
           per_load * (before[cut] + before[cut + 1]) / 2 + per_cell * (cut + 0.5) < (double)part / parts)
      cut++;
    cuts[part] = cut;
  }
  cuts[parts] = cells;
}
