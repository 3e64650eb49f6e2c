/* Vorticity confinement (Fedkiw, Stam and Jensen, SIGGRAPH 2001): acceleration = epsilon h (N x omega), where N points
 * up the gradient of |omega|. It puts back small swirls that advection has smoothed away, and vanishes with h. */
#include "core/simd.h"
#include "effects/forces.h"
#include "gas/boundary.h"
#include "grid/curl.h"

static bool is_on(const Gas *gas)
{
  return deck_number(gas->section, "vorticity_confinement") > 0;
}

static PetscErrorCode find_vorticity(const Gas *gas, Real *const curl[3], Real *strength)
{
  const Block *block = &gas->grid->block;
  const Ghosts mirror = {0};
  const int first_axis = curl_first_axis(gas->grid);
  PetscFunctionBeginUser;
  PetscCall(boundary_fill_velocity(gas, gas->velocity, 1));
  const Curls curls = curls_begin(gas->solids, gas->velocity);
  for (int axis = 0; axis < first_axis; axis++) field_zero(gas->grid, curl[axis]);
  for (int k = 0; k < block->n[2]; k++) {
    for (int axis = first_axis; axis < 3; axis++) curls_on_cells(&curls, axis, k, curl[axis]);
    for (int j = 0; j < block->n[1]; j++) {
      const ptrdiff_t first = block_index(block, 0, j, k), end = first + block->n[0];
      const Real *x = curl[0], *y = curl[1], *z = curl[2];
      INDEPENDENT
      for (ptrdiff_t at = first; at < end; at++) strength[at] = sqrt(x[at] * x[at] + y[at] * y[at] + z[at] * z[at]);
    }
    ghosts_fill_plane(gas->grid, strength, ON_CELLS, &mirror, 1, k);
  }
  free(curls.edges);
  PetscFunctionReturn(ghosts_fill_rest(gas->grid, strength, ON_CELLS, &mirror, 1));
}

/* Turns the vorticity into N x omega, in place, and fills each plane's ghosts. */
static void cross_with_normal(const Gas *gas, const Real *strength, Real *const curl[3])
{
  const Block *block = &gas->grid->block;
  const Range own = block_range(block, ON_CELLS);
  const ptrdiff_t row = block->stride[1], plane = block->stride[2];
  const Vec3 h = gas->grid->domain.spacing;
  /* Where |omega| is level to this share across a cell, N fades out. Else round-off would choose its direction. */
  const Real level = 1e-3 / domain_finest_spacing(&gas->grid->domain), hx = 0.5 / h.x, hy = 0.5 / h.y, hz = 0.5 / h.z;
  Real *x = curl[0], *y = curl[1], *z = curl[2];
  FOR_EACH_ROW (own, j, k) {
    const ptrdiff_t first = block_index(block, 0, j, k), end = first + block->n[0];
    INDEPENDENT
    for (ptrdiff_t at = first; at < end; at++) {
      const Real gx = hx * (strength[at + 1] - strength[at - 1]), gy = hy * (strength[at + row] - strength[at - row]);
      const Real gz = hz * (strength[at + plane] - strength[at - plane]), floor = level * strength[at];
      const Real unit = 1 / sqrt(gx * gx + gy * gy + gz * gz + floor * floor + BY_PRECISION(1e-200, 1e-30f));
      const Real wx = x[at], wy = y[at], wz = z[at];
      x[at] = unit * (gy * wz - gz * wy);
      y[at] = unit * (gz * wx - gx * wz);
      z[at] = unit * (gx * wy - gy * wx);
    }
    for (int axis = 0; axis < block->dimensions && j == own.hi[1] - 1; axis++)
      ghosts_fill_plane(gas->grid, curl[axis], ON_CELLS, &(Ghosts){0}, 1, k);
  }
}

static PetscErrorCode add(void *self, double time, double dt, Real *const *velocity)
{
  const Gas *gas = self;
  const Block *block = &gas->grid->block;
  const double h = pow(domain_cell_volume(&gas->grid->domain), 1.0 / block->dimensions);
  const Real scale = dt * h * deck_number(gas->section, "vorticity_confinement") / 2;
  Real *const *push = gas->scratch, *strength = gas->scratch[3];
  (void)time;
  PetscFunctionBeginUser;
  PetscCall(find_vorticity(gas, push, strength));
  cross_with_normal(gas, strength, push);
  for (int axis = 0; axis < block->dimensions; axis++) {
    const Range faces = block_range(block, (Location)axis);
    const ptrdiff_t behind = block->stride[axis];
    PetscCall(ghosts_fill_rest(gas->grid, push[axis], ON_CELLS, &(Ghosts){0}, 1));
    FOR_EACH_ROW (faces, j, k) {
      const Real *restrict f = push[axis] + block_index(block, 0, j, k);
      Real *restrict u = velocity[axis] + block_index(block, 0, j, k);
      for (int i = 0; i < faces.hi[0]; i++) u[i] += scale * (f[i] + f[i - behind]);
    }
  }
  PetscFunctionReturn(0);
}

/* It multiplies the speed that the gas already has at a rate of up to epsilon, which a slow or large scene's steps
 * could outlast. */
static PetscErrorCode foresee(void *self, Outlook *outlook)
{
  const Gas *gas = self;
  if (outlook->rate > 0) outlook->rate = greater(outlook->rate, deck_number(gas->section, "vorticity_confinement"));
  return 0;
}

const ForceKind confinement_force = {"confinement", is_on, add, foresee};
