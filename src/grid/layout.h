/* How a grid is cut among ranks. */
#pragma once

/* No part is thinner than this, so that a halo always comes from the nearest neighbours. */
enum { THINNEST_PART = 4 };

typedef struct {
  int parts[3];       /* along each axis; ranks beyond their product have no cells */
  const int *cuts[3]; /* each part's first cell, and then the number of cells; NULL if the parts are even */
} Layout;

/* The best even one. */
Layout layout_choose(const int cells[3], int ranks);
int layout_most_parts(int cells, int ranks);
/* The slowest rank's work in cell updates: its cells, and the faces that it shares. */
double layout_cost(const int parts[3], const int widest[3]);

/* Cuts an axis that has the load before[n] in its first n cells. With a lean of 1 the parts have equal loads, and with
 * 0 equal widths, as far as whole cells and THINNEST_PART allow. */
void layout_cut(const double *before, int cells, int parts, double lean, int *cuts);

static inline int layout_ranks(Layout layout)
{
  return layout.parts[0] * layout.parts[1] * layout.parts[2];
}

/* The first cell of one of an axis's even parts. They differ by at most one cell. */
static inline int layout_start(int cells, int parts, int part)
{
  return (int)((long long)cells * part / parts);
}

/* The even part that holds a cell. */
static inline int layout_part(int cells, int parts, int cell)
{
  return (int)((((long long)cell + 1) * parts - 1) / cells);
}

/* The most cells that an even part has. */
static inline int layout_widest(int cells, int parts)
{
  return (cells + parts - 1) / parts;
}

/* The same three for any layout, along an axis of that many cells. */
static inline int layout_first(const Layout *layout, int axis, int cells, int part)
{
  return layout->cuts[axis] ? layout->cuts[axis][part] : layout_start(cells, layout->parts[axis], part);
}

int layout_holder(const Layout *layout, int axis, int cells, int cell);
void layout_widths(const Layout *layout, int axis, int cells, int *thinnest, int *widest);

static inline int layout_owner(const Layout *layout, const int cells[3], const int cell[3])
{
  int rank = 0;
  for (int axis = 2; axis >= 0; axis--)
    rank = rank * layout->parts[axis] + layout_holder(layout, axis, cells[axis], cell[axis]);
  return rank;
}
