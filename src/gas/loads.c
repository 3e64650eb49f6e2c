/* The gas's force on bodies. Each cell's pressure at the surface acts on the solid part of its faces: by the divergence
 * theorem, their areas add up to that of the surface in the cell.
 *
 * With viscosity, the momentum equation holds on the faces whose centres are in the gas, and on no others. The pressure
 * must act on the same steps that the friction does: the two have errors in cut cells that do not shrink with the cell
 * size, and that cancel only then. */
#include "gas/viscosity.h"

static double solid_share(const Gas *gas, int axis, ptrdiff_t face)
{
  return gas->viscosity ? solids_face_clearance(gas->solids, axis, face) <= 0 : 1 - gas->solids->open[axis][face];
}

/* The cell's pressure, continued to the nearest point of the surface along the gradient at its open faces. */
static double surface_pressure(const Gas *gas, ptrdiff_t cell)
{
  const Grid *grid = gas->grid;
  const Real *p = gas->pressure + cell;
  Vec3 normal;
  const double distance = solids_distance(gas->solids, cell, vec(0.5, 0.5, 0.5), &normal);
  const double finest = domain_finest_spacing(&grid->domain);
  double pressure = *p;
  for (int axis = 0; axis < grid->block.dimensions; axis++) {
    const ptrdiff_t step = grid->block.stride[axis];
    const double below = gas->solids->open[axis][cell], above = gas->solids->open[axis][cell + step];
    const double cells = -distance * normal.at[axis] * pow(finest / grid->domain.spacing.at[axis], 2);
    if (below + above > 0)
      pressure += clamp(cells, -0.5, 0.5) * (below * (*p - p[-step]) + above * (p[step] - *p)) / (below + above);
  }
  return pressure;
}

static void visit_cell(const Gas *gas, int i, int j, int k, LoadVisitor visit, void *context)
{
  const Grid *grid = gas->grid;
  const ptrdiff_t cell = block_index(&grid->block, i, j, k);
  for (int side = 0; side < 2 * grid->block.dimensions; side++) {
    const int axis = side_axis(side), upper = side_is_upper(side);
    const ptrdiff_t face = cell + upper * grid->block.stride[axis];
    const double area =
        solid_share(gas, axis, face) * domain_cell_volume(&grid->domain) / grid->domain.spacing.at[axis];
    if (area == 0) continue;
    Vec3 force = vec(0, 0, 0);
    force.at[axis] = (upper ? area : -area) * (gas->viscosity ? gas->pressure[cell] : surface_pressure(gas, cell));
    const Vec3 point = grid_point(grid, (Location)axis, i + (side == 1), j + (side == 3), k + (side == 5));
    visit(context, gas->solids->body[axis][face], point, force);
  }
}

PetscErrorCode gas_visit_loads(Gas *gas, LoadVisitor visit, void *context)
{
  const Block *block = &gas->grid->block;
  const Range own = block_range(block, ON_CELLS);
  FOR_EACH_CELL (own, i, j, k)
    if (gas->solids->links[block_index(block, i, j, k)]) visit_cell(gas, i, j, k, visit, context);
  return gas->viscosity ? viscosity_visit_loads(gas->viscosity, visit, context) : 0;
}
