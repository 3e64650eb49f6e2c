/* What the liquid's files share. Private to liquid/. */
#pragma once

#include "core/random.h"
#include "grid/ghosts.h"
#include "liquid/liquid.h"

/* What is known of a face's velocity. */
enum {
  MARK_CARRIED = 1,  /* particles gave it */
  MARK_WET = 2,      /* the pressure has acted on it */
  MARK_EXTENDED = 4, /* its neighbours gave it */
  MARK_WALL = 8      /* a solid or a wall of the domain closes it */
};

static inline Vec3 site_place(const Sites *sites, int site)
{
  const int *along = sites->along, row = site / along[0];
  const int at[3] = {site % along[0], row % along[1], row / along[1]};
  return vec((at[0] + 0.5) / along[0], (at[1] + 0.5) / along[1], (at[2] + 0.5) / along[2]);
}

enum { MOST_SOUNDINGS = 27 };

/* The kernel's weight for a cell, of a place in the cell that lies `step` before it. */
static inline double tent(double place, int step)
{
  return greater(1 - fabs(place - 0.5 - step), 0);
}

static inline bool is_in_solid(const Solids *solids, ptrdiff_t cell, Vec3 place)
{
  Vec3 gradient;
  return solids->fraction[cell] > 0 && (!solids->links[cell] || solids_distance(solids, cell, place, &gradient) < 0);
}

/* The share of a site's part of a cell that is not solid, and the middle of that. Were it all or nothing, a floating
 * body would rock as its bottom passed a layer of sites. */
static inline double site_open_share(const Solids *solids, ptrdiff_t cell, const Sites *sites, int site, Vec3 *place)
{
  Vec3 gradient;
  *place = site_place(sites, site);
  if (solids->fraction[cell] == 0 || !solids->links[cell]) return solids->fraction[cell] == 0;
  const double distance = solids_distance(solids, cell, *place, &gradient), slope = vec_dot(gradient, gradient);
  double width = 1e-12;
  for (int axis = 0; axis < 3; axis++) width += pow(gradient.at[axis] / sites->along[axis], 2);
  const double share = clamp(0.5 + distance / (width = sqrt(width)), 0, 1);
  for (int axis = 0; axis < 3 && share < 1; axis++)
    place->at[axis] =
        clamp(place->at[axis] + (1 - share) * width / 2 * gradient.at[axis] / (slope + 1e-12), 0.01, 0.99);
  return share;
}

static inline bool is_domain_wall(const Grid *grid, int side)
{
  return block_ends_at(&grid->block, side) && grid->domain.face[side] != FACE_OPEN;
}

static inline bool is_wall_face(const Grid *grid, const int at[3], int side)
{
  const int axis = side_axis(side);
  return at[axis] == (side_is_upper(side) ? grid->block.n[axis] - 1 : 0) && is_domain_wall(grid, side);
}

/* 1 / theta between two cells, where the surface lies the share theta of the way from the wet one. It is 1 if both are
 * wet, and 0 if neither is. */
static inline Real steepening(Real depth, Real other)
{
  const Real wet = greater(depth, other), dry = lesser(lesser(depth, other), 0), least_theta = (Real)0.01;
  return wet > 0 ? (wet - dry) / greater(wet, least_theta * (wet - dry)) : 0;
}

/* A bit for each side at which the surface passes between a cell and the next. Where the liquid is only leaving a wall,
 * the depth is 0, and that is no surface. */
static inline int sides_across_surface(const Liquid *liquid, ptrdiff_t cell)
{
  const Block *block = &liquid->grid->block;
  int sides = 0;
  for (int side = 0; side < 2 * block->dimensions; side++)
    sides |= (liquid->depth[cell] * liquid->depth[block_beyond(block, cell, side)] < 0) << side;
  return sides & liquid->solids->links[cell];
}

static inline int64_t global_cell(const Block *block, const int cell[3])
{
  int64_t global = 0;
  for (int axis = 2; axis >= 0; axis--) global = global * block->cells[axis] + block->start[axis] + cell[axis];
  return global;
}

/* It differs between the parts of a step too. */
static inline uint64_t key_of_step(const Liquid *liquid, const Step *step)
{
  return random_key(random_key(liquid->world->seed, (uint64_t)step->number), (uint64_t)llround(step->end / step->dt));
}

/* Above those of the first particles. */
static inline int64_t id_from_key(uint64_t key)
{
  return (int64_t)(key >> 2 | UINT64_C(1) << 62);
}

/* The gradient of a fullness that has a ghost layer. */
Vec3 liquid_inward(const Liquid *liquid, const Real *fullness, ptrdiff_t cell);
/* Visits the last step's forces of friction on bodies, times the scale. */
void liquid_visit_friction(const Liquid *liquid, double scale, LoadVisitor visit, void *context);

/* The side of a cell that is its top, or -1 if gravity lies along no axis. */
int liquid_vertical_side(const Liquid *liquid);
/* From the fullness of an own cell's open part, to that which the same level would give without the solids. */
double liquid_level_fullness(const Liquid *liquid, const int index[3], int top, double fullness);

/* The rest are collective. */

/* For that; call it whenever the solids have changed. */
PetscErrorCode liquid_sound_solids(Liquid *liquid);

PetscErrorCode liquid_create_viscosity(Liquid *liquid);
PetscErrorCode liquid_destroy_viscosity(Liquid *liquid);

/* Fills both fields and their first ghosts: with the smoothed fullness, and in the cells beside the surface with the
 * sum of its principal curvatures, which is positive for a drop. */
PetscErrorCode liquid_find_curvature(const Liquid *liquid, Real *fullness, Real *curvature);
PetscErrorCode liquid_add_tension(Liquid *liquid, double dt);

PetscErrorCode liquid_fill_surface_view(void *liquid, View *view);

/* Seeds particles, without a velocity, where the deck's `fill` is true. */
PetscErrorCode liquid_fill(Liquid *liquid);

/* Gives the particles the grid's velocity, and the share `ratio` of their difference from the saved one. */
PetscErrorCode liquid_blend(Liquid *liquid, double ratio);

/* Makes the velocity free of divergence, and leaves the pressure that would do so in a time dt. */
PetscErrorCode liquid_remove_divergence(Liquid *liquid, double dt);

/* Ghosts are mirror images even at a noslip face, whose drag is the viscosity's affair. */
PetscErrorCode liquid_fill_ghosts(const Liquid *liquid, Real *const *on_faces, int width);
PetscErrorCode liquid_fill_pressure_ghosts(const Liquid *liquid, Real *pressure, int width);

/* Not collective. Publishes the views and the columns of diagnostics.csv. */
void liquid_register(Liquid *liquid);
