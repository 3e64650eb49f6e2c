/* Each cell's pressure at the surface acts on the solid part of its faces: by the divergence theorem, their areas add
 * up to that of the surface in the cell. */
#include "grid/loads.h"

typedef struct {
  const Solids *solids;
  const Real *pressure;
  bool in_steps;
  LoadVisitor visit;
  void *context;
} Pressing;

/* The cell's pressure, continued to the nearest point of the surface along the gradient at its open faces. */
static double surface_pressure(const Solids *solids, const Real *field, ptrdiff_t cell)
{
  const Grid *grid = solids->grid;
  const Real *p = field + cell;
  Vec3 normal;
  const double distance = solids_distance(solids, cell, vec(0.5, 0.5, 0.5), &normal);
  const double finest = domain_finest_spacing(&grid->domain);
  double pressure = *p;
  for (int axis = 0; axis < grid->block.dimensions; axis++) {
    const ptrdiff_t step = grid->block.stride[axis];
    const double below = solids->open[axis][cell], above = solids->open[axis][cell + step];
    const double cells = -distance * normal.at[axis] * pow(finest / grid->domain.spacing.at[axis], 2);
    if (below + above > 0)
      pressure += clamp(cells, -0.5, 0.5) * (below * (*p - p[-step]) + above * (p[step] - *p)) / (below + above);
  }
  return pressure;
}

static void visit_cell(const Pressing *pressing, int i, int j, int k)
{
  const Solids *solids = pressing->solids;
  const Grid *grid = solids->grid;
  const ptrdiff_t cell = block_index(&grid->block, i, j, k);
  for (int side = 0; side < 2 * grid->block.dimensions; side++) {
    const int axis = side_axis(side), upper = side_is_upper(side);
    const ptrdiff_t face = cell + upper * grid->block.stride[axis];
    const double share =
        pressing->in_steps ? solids_face_clearance(solids, axis, face) <= 0 : 1 - solids->open[axis][face];
    const double area = share * domain_cell_volume(&grid->domain) / grid->domain.spacing.at[axis];
    if (area == 0) continue;
    Vec3 force = vec(0, 0, 0);
    force.at[axis] = (upper ? area : -area) * (pressing->in_steps ? pressing->pressure[cell]
                                                                  : surface_pressure(solids, pressing->pressure, cell));
    const Vec3 point = grid_point(grid, (Location)axis, i + (side == 1), j + (side == 3), k + (side == 5));
    pressing->visit(pressing->context, solids->body[axis][face], point, force);
  }
}

void solids_visit_pressure(const Solids *solids, const Real *pressure, bool in_steps, LoadVisitor visit, void *context)
{
  const Block *block = &solids->grid->block;
  const Range own = block_range(block, ON_CELLS);
  const Pressing pressing = {solids, pressure, in_steps, visit, context};
  FOR_EACH_CELL (own, i, j, k)
    if (solids->links[block_index(block, i, j, k)]) visit_cell(&pressing, i, j, k);
}
