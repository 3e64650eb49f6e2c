/* A flow from its vorticity:  -lap psi = omega,  u = curl psi.  Each component of psi is solved on the cells by the
 * pressure's multigrid. It is 0 on the faces that it lies along and level across the others, so no flow passes any. */
#include "gas/steps.h"
#include "grid/curl.h"

static PetscErrorCode solve_potential(const Gas *gas, const Grid *view, const Real *vorticity, Real *potential,
                                      double *excess)
{
  Solids *empty = solids_create(view);
  Pressure *solver;
  PressureReport report = {0};
  PetscErrorCode code = pressure_create(view, pressure_section(gas->solver), false, &solver);
  field_zero(view, potential);
  if (!code) code = pressure_set_faces(solver, empty->open, NULL);
  if (!code) code = pressure_solve(solver, NULL, vorticity, 0, potential, &report);
  solids_destroy(empty);
  PetscCall(pressure_destroy(solver));
  *excess = report.excess;
  return code;
}

/* Adds d psi / d x_along, averaged from the cells on either side, to the faces across `axis`. */
static void add_derivative(const Gas *gas, const Real *potential, int axis, int along, double sign)
{
  const Block *block = &gas->grid->block;
  const Range faces = block_range(block, (Location)axis);
  const ptrdiff_t step = block->stride[along], behind = block->stride[axis];
  FOR_EACH_CELL (faces, i, j, k) {
    const ptrdiff_t at = block_index(block, i, j, k);
    const Real *psi = potential + at;
    gas->velocity[axis][at] += sign * (psi[step] + psi[step - behind] - psi[-step] - psi[-step - behind]) /
                               (4 * gas->grid->domain.spacing.at[along]);
  }
}

static PetscErrorCode largest_size(const Grid *grid, const Real *field, double *largest)
{
  const Range own = block_range(&grid->block, ON_CELLS);
  *largest = 0;
  FOR_EACH_CELL (own, i, j, k) *largest = greater(*largest, fabs(field[block_index(&grid->block, i, j, k)]));
  return grid_reduce(grid, MPI_MAX, 1, largest);
}

PetscErrorCode gas_add_vortical_flow(Gas *gas, const DeckNode *vorticity)
{
  Real *omega = gas->scratch[0], *potential = gas->scratch[1];
  PetscFunctionBeginUser;
  for (int axis = curl_first_axis(gas->grid); axis < 3; axis++) {
    Grid view = *gas->grid; /* to the solver, an open face is one that holds 0 */
    Ghosts ghosts = {0};
    double excess = 0, largest = 0;
    for (int side = 0; side < 6; side++) {
      if (view.domain.face[side] == FACE_PERIODIC) continue;
      view.domain.face[side] = side_axis(side) == axis ? FACE_SLIP : FACE_OPEN;
      ghosts.side[side].rule = side_axis(side) == axis ? GHOST_MIRROR : GHOST_ABOUT_VALUE;
    }
    PetscCall(grid_evaluate(gas->grid, deck_item(vorticity, axis), ON_CELLS, 0, omega));
    PetscCall(largest_size(gas->grid, omega, &largest));
    PetscCall(solve_potential(gas, &view, omega, potential, &excess));
    if (fabs(excess) > 1e-6 * largest)
      deck_warn(gas->world, deck_item(vorticity, axis),
                "a periodic flow has no mean vorticity, so its mean, %.3g, is left out", excess);
    PetscCall(ghosts_fill(gas->grid, potential, ON_CELLS, &ghosts, 1));
    add_derivative(gas, potential, (axis + 1) % 3, (axis + 2) % 3, 1);
    add_derivative(gas, potential, (axis + 2) % 3, (axis + 1) % 3, -1);
  }
  PetscFunctionReturn(0);
}
