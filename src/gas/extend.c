/* Gas for the cells that a box gains. Its scalars are ambient, and its flow is the outside's wind plus the potential
 * flow that takes up what passes through the old faces. The faces that were there are walls to that projection, so
 * nothing in the old cells changes. */
#include <string.h>

#include "gas/flip.h"
#include "gas/steps.h"

Vec3 gas_outside_wind(const Gas *gas)
{
  const DeckNode *initial = deck_find(gas->section, "initial.velocity");
  const bool uniform =
      !deck_uses(initial, "x") && !deck_uses(initial, "y") && !deck_uses(initial, "z") && !deck_uses(initial, "t");
  return uniform ? deck_vector(initial, "") : vec(0, 0, 0);
}

/* This rank's part of the old cells, or of their faces. */
static Range old_values(const Grid *grid, Range old_cells, Location location)
{
  const Range own = block_range(&grid->block, location);
  return range_meet(grid_to_local(grid, range_bounding(&grid->block, old_cells, location)), own);
}

/* `open` has the open shares of the new faces, and 0 for the old. */
static PetscErrorCode project_new_cells(Gas *gas, Range old_cells, float *const open[3])
{
  const Grid *grid = gas->grid;
  const Block *block = &grid->block;
  const Range old = old_values(grid, old_cells, ON_CELLS);
  const Ghosts ghosts = boundary_for_pressure(gas);
  Real *b = gas->scratch[0], *potential = gas->scratch[1];
  PressureReport report;
  PetscFunctionBeginUser;
  PetscCall(pressure_set_faces(gas->solver, open, NULL));
  gas->solver_version = -1;
  PetscCall(boundary_fill_faces(gas, gas->velocity));
  double largest_flux = gas_find_divergence(gas, -1, b);
  PetscCall(grid_reduce(grid, MPI_MAX, 1, &largest_flux));
  FOR_EACH_CELL (old, i, j, k) b[block_index(block, i, j, k)] = 0;
  field_zero(grid, potential);
  PetscCall(pressure_solve(gas->solver, NULL, b, 2 * REAL_EPSILON * largest_flux, potential, &report));
  PetscCall(ghosts_fill(grid, potential, ON_CELLS, &ghosts, 1));
  for (int axis = 0; axis < block->dimensions; axis++) {
    const Range faces = block_range(block, (Location)axis);
    const Real per_length = 1 / grid->domain.spacing.at[axis];
    FOR_EACH_CELL (faces, i, j, k) {
      const ptrdiff_t at = block_index(block, i, j, k);
      if (open[axis][at] > 0)
        gas->velocity[axis][at] -= per_length * (potential[at] - potential[at - block->stride[axis]]);
    }
  }
  PetscFunctionReturn(boundary_fill_velocity(gas, gas->velocity, 1));
}

static float *start_new_faces(const Gas *gas, Range old_cells, int axis)
{
  const Block *block = &gas->grid->block;
  const Range faces = block_range(block, (Location)axis), old = old_values(gas->grid, old_cells, (Location)axis);
  const Real wind = gas_outside_wind(gas).at[axis];
  float *open = memcpy(NEW(float, block->size), gas->solids->open[axis], block->size * sizeof(float));
  FOR_EACH_CELL (old, i, j, k) open[block_index(block, i, j, k)] = 0;
  FOR_EACH_CELL (faces, i, j, k) {
    const ptrdiff_t at = block_index(block, i, j, k);
    if (open[at] > 0) gas->velocity[axis][at] = wind;
  }
  return open;
}

PetscErrorCode gas_extend(Gas *gas, Range old_cells)
{
  float *open[3] = {0};
  PetscFunctionBeginUser;
  if (range_volume(old_cells) == domain_cell_count(&gas->grid->domain)) PetscFunctionReturn(0);
  for (int axis = 0; axis < gas->world->dimensions; axis++) open[axis] = start_new_faces(gas, old_cells, axis);
  solids_impose_velocity(gas->solids, gas->velocity);
  const PetscErrorCode code = project_new_cells(gas, old_cells, open);
  for (int axis = 0; axis < 3; axis++) free(open[axis]);
  PetscCall(code);
  if (gas->flip) flip_seed_around(gas, old_values(gas->grid, old_cells, ON_CELLS));
  PetscFunctionReturn(0);
}
