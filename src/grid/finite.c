#include "grid/finite.h"

static Place describe(const Domain *domain, Vec3 at, const int cell[3])
{
  Place place;
  if (domain->dimensions == 2)
    snprintf(place.text, sizeof place.text, "(%.10g, %.10g), in cell (%d, %d)", at.x, at.y, cell[0], cell[1]);
  else
    snprintf(place.text, sizeof place.text, "(%.10g, %.10g, %.10g), in cell (%d, %d, %d)", at.x, at.y, at.z, cell[0],
             cell[1], cell[2]);
  return place;
}

Place place_of_point(const Domain *domain, Vec3 point)
{
  int cell[3];
  for (int axis = 0; axis < 3; axis++)
    cell[axis] = (int)fmin(fmax((point.at[axis] - domain->lower.at[axis]) / domain->spacing.at[axis], 0),
                           domain->cells[axis] - 1);
  return describe(domain, point, cell);
}

Place place_of_cell(const Domain *domain, const int cell[3])
{
  Vec3 centre;
  for (int axis = 0; axis < 3; axis++)
    centre.at[axis] = domain->lower.at[axis] + (cell[axis] + 0.5) * domain->spacing.at[axis];
  return describe(domain, centre, cell);
}

Place place_in_field(const Grid *grid, Location location, ptrdiff_t at)
{
  const Block *block = &grid->block;
  int own[3], cell[3];
  for (int axis = 0; axis < 3; axis++) {
    own[axis] = block_coordinate(block, at, axis);
    cell[axis] = PetscMin(block->start[axis] + own[axis], block->cells[axis] - 1);
  }
  return describe(&grid->domain, grid_point(grid, location, own[0], own[1], own[2]), cell);
}

double row_peak(const Real *values, int count)
{
  Real peak = 0, poison = 0;
#pragma omp simd reduction(max : peak) reduction(+ : poison)
  for (int i = 0; i < count; i++) {
    peak = greater(fabs(values[i]), peak);
    poison += 0 * values[i];
  }
  return poison == 0 ? peak : INFINITY;
}

PetscErrorCode refuse_value(const char *name, Location location, double value, Place place)
{
  static const char *const components[] = {" along x", " along y", " along z"};
  return error_raise(ERROR_RUN, "%s%s is %g at %s, %s; check the forces and sources", name,
                     location < ON_CELLS ? components[location] : "", isnan(value) ? fabs(value) : value, place.text,
                     isfinite(value) ? "which is about to overflow" : "which is not finite");
}

PetscErrorCode field_check_finite(const Grid *grid, const char *name, const Real *field, Location location)
{
  const Range range = block_range(&grid->block, location);
  FOR_EACH_ROW (range, j, k) {
    ptrdiff_t at = block_index(&grid->block, 0, j, k);
    if (row_peak(field + at, range.hi[0]) < LARGEST_VALUE) continue;
    while (fabs(field[at]) < LARGEST_VALUE) at++;
    return refuse_value(name, location, field[at], place_in_field(grid, location, at));
  }
  return 0;
}
