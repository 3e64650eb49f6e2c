#include "couple/wetted.h"

typedef struct {
  const Solids *solids;
  const BodyImage *bodies;
  size_t count;
  bool viscous;
  WettedList *list;
} Search;

static void add_face(const Search *search, int i, int j, int k, int side)
{
  const Solids *solids = search->solids;
  const Grid *grid = solids->grid;
  const int axis = side_axis(side), upper = side_is_upper(side);
  const ptrdiff_t cell = block_index(&grid->block, i, j, k), face = cell + upper * grid->block.stride[axis];
  const double share = 1 - solids->open[axis][face];
  if (share == 0) return;
  const int32_t body = solids->body[axis][face];
  if ((size_t)body >= search->count) return; /* a periodic face that a body at the other end has closed */
  Screw whole = {0};
  whole.linear.at[axis] = (upper ? 1 : -1) * domain_cell_volume(&grid->domain) / grid->domain.spacing.at[axis];
  const Vec3 point = grid_point(grid, (Location)axis, i + (side == 1), j + (side == 3), k + (side == 5));
  whole = screw_about(whole, vec_sub(point, search->bodies[body].centre));

  WettedList *list = search->list;
  if (!list->count || list->items[list->count - 1].cell != cell || list->items[list->count - 1].body != body)
    LIST_PUSH(*list, (Wetted){.cell = cell, .body = body});
  Wetted *wetted = &list->items[list->count - 1];
  wetted->area = screw_add_scaled(wetted->area, share, whole);
  wetted->stepped = screw_add_scaled(wetted->stepped,
                                     search->viscous ? solids_face_clearance(solids, axis, face) <= 0 : share, whole);
}

void wetted_find(const Solids *solids, const Obstacles *obstacles, bool viscous, WettedList *list)
{
  const Block *block = &solids->grid->block;
  const Range own = block_range(block, ON_CELLS);
  Search search = {solids, .viscous = viscous, .list = list};
  search.bodies = obstacles_drawn(obstacles, &search.count);
  list->count = 0;
  FOR_EACH_ROW (own, j, k) {
    if (!solids_cut_row(solids, j, k)) continue;
    for (int i = 0; i < own.hi[0]; i++)
      for (int side = 0; side < 2 * block->dimensions && solids->links[block_index(block, i, j, k)]; side++)
        add_face(&search, i, j, k, side);
  }
}
