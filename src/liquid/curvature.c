/* The surface's curvature, and its tension. The fullness is first smoothed over about a cell, since second derivatives
 * would show each particle. That weakens the tension on a wave of wavenumber k by about 0.6 (k h)^2. */
#include "liquid/parts.h"

enum { SMOOTHING_PASSES = 2 };
/* The share of the fullness that is left unsmoothed. Without it, a bump that smoothing hides would feel only the
 * flatter contours outside a drop, and grow. */
static const double roughness = 0.03;

/* To the cell at a side; 0 if a solid is in the way, so that the surface meets it at right angles. */
static inline ptrdiff_t way_to(const Solids *solids, ptrdiff_t cell, int side)
{
  return solids->links[cell] >> side & 1 ? block_beyond(&solids->grid->block, 0, side) : 0;
}

static PetscErrorCode smooth_along(const Liquid *liquid, int axis, Real *from, Real *restrict to)
{
  const Block *block = &liquid->grid->block;
  const Range own = block_range(block, ON_CELLS);
  const ptrdiff_t step = block->stride[axis];
  PetscFunctionBeginUser;
  PetscCall(ghosts_fill(liquid->grid, from, ON_CELLS, &(Ghosts){0}, 1));
  FOR_EACH_ROW (own, j, k) {
    const ptrdiff_t first = block_index(block, 0, j, k), end = first + own.hi[0];
    for (ptrdiff_t at = first; at < end; at++) to[at] = (from[at - step] + 2 * from[at] + from[at + step]) / 4;
    for (ptrdiff_t at = first; at < end && solids_cut_row(liquid->solids, j, k); at++) {
      const ptrdiff_t below = way_to(liquid->solids, at, 2 * axis), above = way_to(liquid->solids, at, 2 * axis + 1);
      to[at] = (from[at + below] + 2 * from[at] + from[at + above]) / 4;
    }
  }
  PetscFunctionReturn(0);
}

Vec3 liquid_inward(const Liquid *liquid, const Real *fullness, ptrdiff_t cell)
{
  const Real *c = fullness + cell;
  Vec3 slope = vec(0, 0, 0);
  for (int a = 0; a < liquid->world->dimensions; a++)
    slope.at[a] = (c[way_to(liquid->solids, cell, 2 * a + 1)] - c[way_to(liquid->solids, cell, 2 * a)]) /
                  (2 * liquid->grid->domain.spacing.at[a]);
  return slope;
}

/* The sum over the axes of the unit normal's outward part at one of a cell's corners, over the cell's size. */
static double spread_at_corner(const Liquid *liquid, const Real *c, ptrdiff_t cell, int corner)
{
  const Solids *solids = liquid->solids;
  const Vec3 h = liquid->grid->domain.spacing;
  ptrdiff_t ways[3];
  Vec3 slope = vec(0, 0, 0);
  for (int axis = 0; axis < 3; axis++) ways[axis] = way_to(solids, cell, 2 * axis + (corner >> axis & 1));
  for (int other = 0; other < 8; other++) {
    ptrdiff_t way = 0;
    int step[3];
    for (int axis = 0; axis < 3; axis++) {
      step[axis] = (other >> axis & 1) * ((ways[axis] > 0) - (ways[axis] < 0));
      way += (other >> axis & 1) * ways[axis];
    }
    const double rise = solids->sight[cell] & sight_bit(step[0], step[1], step[2]) ? c[cell + way] - c[cell] : 0;
    for (int axis = 0; axis < 3; axis++) slope.at[axis] += (other >> axis & 1 ? -rise : rise) / h.at[axis];
  }
  return (slope.x / h.x + slope.y / h.y + slope.z / h.z) / (vec_length(slope) + 1e-6 / h.x);
}

/* The divergence of the normals at the cell's corners (Brackbill, Kothe and Zemach, J. Comput. Phys. 100, 1992). Its
 * errors cancel over a closed surface. None is sharper than a ball a cell in radius. */
static double curvature_at(const Liquid *liquid, const Real *c, ptrdiff_t cell)
{
  const double most = (liquid->world->dimensions - 1) / domain_finest_spacing(&liquid->grid->domain);
  double sum = 0;
  for (int corner = 0; corner < 8; corner++) sum += spread_at_corner(liquid, c, cell, corner);
  return clamp(sum / 4, -most, most);
}

PetscErrorCode liquid_find_curvature(const Liquid *liquid, Real *fullness, Real *curvature)
{
  const Block *block = &liquid->grid->block;
  const Range own = block_range(block, ON_CELLS);
  PetscFunctionBeginUser;
  field_copy(liquid->grid, fullness, liquid->fraction);
  for (int axis = 0; axis < block->dimensions; axis++)
    for (int pass = 0; pass < SMOOTHING_PASSES; pass++) /* an even number, which ends in `fullness` */
      PetscCall(pass % 2 ? smooth_along(liquid, axis, curvature, fullness)
                         : smooth_along(liquid, axis, fullness, curvature));
  field_combine(liquid->grid, fullness, 1 - roughness, roughness, liquid->fraction);
  PetscCall(ghosts_fill(liquid->grid, fullness, ON_CELLS, &(Ghosts){0}, 1));
  FOR_EACH_CELL (own, i, j, k) {
    const ptrdiff_t at = block_index(block, i, j, k);
    curvature[at] = sides_across_surface(liquid, at) ? (Real)curvature_at(liquid, fullness, at) : 0;
  }
  PetscFunctionReturn(ghosts_fill(liquid->grid, curvature, ON_CELLS, &(Ghosts){0}, 1));
}

/* The pressure at the surface is tension times curvature. Its part of the gradient goes into the velocity, and the
 * projection then takes it for 0. */
PetscErrorCode liquid_add_tension(Liquid *liquid, double dt)
{
  const Block *block = &liquid->grid->block;
  const Real *depth = liquid->depth;
  Real *curvature = liquid->scratch[1];
  PetscFunctionBeginUser;
  PetscCall(liquid_find_curvature(liquid, liquid->scratch[0], curvature));
  for (int axis = 0; axis < block->dimensions; axis++) {
    const Range faces = block_range(block, (Location)axis);
    const double scale = dt * liquid->surface_tension / liquid->density / liquid->grid->domain.spacing.at[axis];
    FOR_EACH_CELL (faces, i, j, k) {
      const ptrdiff_t above = block_index(block, i, j, k), below = above - block->stride[axis];
      if ((depth[above] > 0) == (depth[below] > 0) || !(liquid->marks[axis][above] & MARK_WET)) continue;
      const double bend =
          (depth[above] * curvature[below] - depth[below] * curvature[above]) / (depth[above] - depth[below]);
      liquid->velocity[axis][above] +=
          (Real)((depth[above] > 0 ? scale : -scale) * bend * steepening(depth[above], depth[below]));
    }
  }
  PetscFunctionReturn(0);
}
