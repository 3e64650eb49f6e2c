/* What the liquid's files share. Private to liquid/. */
#pragma once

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

static inline bool is_in_solid(const Solids *solids, ptrdiff_t cell, Vec3 place)
{
  Vec3 gradient;
  return solids->fraction[cell] > 0 && (!solids->links[cell] || solids_distance(solids, cell, place, &gradient) < 0);
}

static inline bool is_domain_wall(const Grid *grid, int side)
{
  return block_ends_at(&grid->block, side) && grid->domain.face[side] != FACE_OPEN;
}

/* All of these are collective. */

/* Seeds particles, without a velocity, where the deck's `fill` is true. */
PetscErrorCode liquid_fill(Liquid *liquid);

/* Gives the particles the grid's velocity, and the share `ratio` of their difference from the saved one. */
PetscErrorCode liquid_blend(Liquid *liquid, double ratio);

/* Makes the velocity free of divergence, and leaves the pressure that would do so in a time dt. */
PetscErrorCode liquid_remove_divergence(Liquid *liquid, double dt);

/* Every wall slips, so all ghosts are mirror images. */
PetscErrorCode liquid_fill_ghosts(const Liquid *liquid, Real *const *on_faces, int width);
PetscErrorCode liquid_fill_pressure_ghosts(const Liquid *liquid, Real *pressure, int width);

/* Not collective. Publishes the views and the columns of diagnostics.csv. */
void liquid_register(Liquid *liquid);
