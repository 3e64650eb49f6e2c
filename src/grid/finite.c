#include "grid/finite.h"

#include "core/lanes.h"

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

double field_peak(const Block *block, const Real *field, Range range)
{
  Reals peak = reals(0);
  RealMask poisoned = peak != 0;
  FOR_EACH_ROW (range, j, k) {
    const Real *row = field + block_index(block, 0, j, k);
    for (int i = range.lo[0]; i < range.hi[0]; i += REAL_LANES) {
      const Reals size = reals_keep_first(reals_size(reals_load(row + i)), range.hi[0] - i);
      peak = reals_greater(size, peak);
      poisoned |= ~(size >= 0);
    }
  }
  return reals_signs((Reals)poisoned) ? INFINITY : reals_most(peak);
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
  if (field_peak(&grid->block, field, range) < LARGEST_VALUE) return 0;
  FOR_EACH_CELL (range, i, j, k) {
    const ptrdiff_t at = block_index(&grid->block, i, j, k);
    if (!(fabs(field[at]) < LARGEST_VALUE))
      return refuse_value(name, location, field[at], place_in_field(grid, location, at));
  }
  return 0;
}
