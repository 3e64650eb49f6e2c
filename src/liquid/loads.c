/* The liquid's force on bodies. A cell's pressure acts on the solid part of its faces, and two things are added.
 *
 * That lifts a body as if each face's solid share stood for a whole cell. The difference from the true volume keeps a
 * floating body's draught from going in steps of a cell.
 *
 * Where a body rests on another or on a wall, there is no cell of liquid, and a cork would stay on the floor. Liquid is
 * taken to seep in: the head there relaxes to the mean of that round it. */
#include "liquid/parts.h"

/* A contact n cells wide takes about n^2 / 2 passes to fill. */
enum { SEEPAGE_PASSES = 8 };
/* A dry cell that is less solid than this is air, and not a gap. */
static const double least_gap_fraction = 0.7;

static bool is_contact(const Liquid *liquid, const int at[3], ptrdiff_t cell)
{
  const Solids *solids = liquid->solids;
  const Block *block = &liquid->grid->block;
  if (solids->fraction[cell] < least_gap_fraction || liquid->depth[cell] > 0) return false;
  for (int side = 0; side < 2 * block->dimensions; side++) {
    const int axis = side_axis(side);
    if (is_wall_face(liquid->grid, at, side) ||
        solids->body[axis][cell + side % 2 * block->stride[axis]] != solids->body[0][cell])
      return true;
  }
  return false;
}

/* `seepage` is negative outside contacts. */
static Real relaxed_seepage(const Liquid *liquid, ptrdiff_t cell)
{
  const Block *block = &liquid->grid->block;
  double sum = 0, count = 0;
  for (int side = 0; side < 2 * block->dimensions; side++) {
    const int axis = side_axis(side);
    const ptrdiff_t other = block_beyond(block, cell, side);
    const double weight = liquid->density * liquid->world->gravity.at[axis] * liquid->grid->domain.spacing.at[axis];
    const double gain = side_is_upper(side) ? -weight : weight;
    if (liquid->seepage[other] < 0 && liquid->solids->fraction[other] >= least_gap_fraction &&
        liquid->depth[other] <= 0)
      continue;
    sum += liquid->seepage[other] > 0 ? liquid->seepage[other] + gain
           : liquid->depth[other] > 0 ? liquid->pressure[other] + gain
                                      : 0;
    count++;
  }
  return count > 0 ? (Real)greater(sum / count, 0) : 0;
}

PetscErrorCode liquid_seep(void *self, const Step *step)
{
  Liquid *liquid = self;
  const Block *block = &liquid->grid->block;
  const Range own = block_range(block, ON_CELLS);
  Real *next = liquid->scratch[0];
  Ghosts none = {0};
  LIST(ptrdiff_t) contacts = {0};
  PetscErrorCode code = liquid_fill_pressure_ghosts(liquid, liquid->pressure, 1);
  (void)step;
  for (int side = 0; side < 6; side++) none.side[side] = (GhostSide){GHOST_VALUE, .constant = -1};
  FOR_EACH_CELL (own, i, j, k) {
    const ptrdiff_t cell = block_index(block, i, j, k);
    const bool seeps = is_contact(liquid, (int[]){i, j, k}, cell);
    if (seeps) LIST_PUSH(contacts, cell);
    liquid->seepage[cell] = seeps ? (Real)greater(liquid->seepage[cell], 0) : -1;
  }
  for (int pass = 0; pass < SEEPAGE_PASSES && !code; pass++) {
    code = ghosts_fill(liquid->grid, liquid->seepage, ON_CELLS, &none, 1);
    for (size_t n = 0; n < contacts.count; n++) next[n] = relaxed_seepage(liquid, contacts.items[n]);
    for (size_t n = 0; n < contacts.count; n++) liquid->seepage[contacts.items[n]] = next[n];
  }
  free(contacts.items);
  return code;
}

typedef struct {
  double scale;
  bool with_pressure;
  LoadVisitor visit;
  void *context;
} Visitor;

static void visit_cell(const Liquid *liquid, const int at[3], const Visitor *visitor)
{
  const Solids *solids = liquid->solids;
  const Grid *grid = liquid->grid;
  const ptrdiff_t cell = block_index(&grid->block, at[0], at[1], at[2]);
  const bool seeps = liquid->seepage[cell] > 0;
  const double volume = visitor->scale * domain_cell_volume(&grid->domain);
  const double pressure = seeps ? liquid->seepage[cell] : visitor->with_pressure ? liquid->pressure[cell] : 0;
  Vec3 uncounted = vec_scale(-solids->fraction[cell], liquid->world->gravity);
  int32_t last_body = -1;
  if (!seeps && liquid->depth[cell] <= 0) return;
  for (int side = 0; side < 2 * grid->block.dimensions; side++) {
    const int axis = side_axis(side);
    const ptrdiff_t face = cell + side % 2 * grid->block.stride[axis];
    const double share = seeps && is_wall_face(grid, at, side) ? 0 : 1 - solids->open[axis][face];
    Vec3 force = vec(0, 0, 0);
    if (share == 0) continue;
    uncounted.at[axis] += share / 2 * liquid->world->gravity.at[axis];
    force.at[axis] = (side_is_upper(side) ? share : -share) * pressure * volume / grid->domain.spacing.at[axis];
    visitor->visit(visitor->context, last_body = solids->body[axis][face],
                   grid_point(grid, (Location)axis, at[0] + (side == 1), at[1] + (side == 3), at[2] + (side == 5)),
                   force);
  }
  if (last_body >= 0)
    visitor->visit(visitor->context, last_body, grid_point(grid, ON_CELLS, at[0], at[1], at[2]),
                   vec_scale(liquid->density * volume, uncounted));
}

static void visit_cells(const Liquid *liquid, const Visitor *visitor)
{
  const Range own = block_range(&liquid->grid->block, ON_CELLS);
  FOR_EACH_ROW (own, j, k)
    for (int i = 0; i < own.hi[0] && solids_cut_row(liquid->solids, j, k); i++)
      visit_cell(liquid, (int[]){i, j, k}, visitor);
}

void liquid_visit_loads(const Liquid *liquid, LoadVisitor visit, void *context)
{
  visit_cells(liquid, &(Visitor){1, true, visit, context});
  liquid_visit_friction(liquid, 1, visit, context);
}

void liquid_visit_added_impulses(const Liquid *liquid, double dt, LoadVisitor visit, void *context)
{
  visit_cells(liquid, &(Visitor){dt, false, visit, context});
}
