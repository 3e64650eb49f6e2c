/* An incompressible liquid with a free surface, by FLIP (Zhu and Bridson, SIGGRAPH 2005):
 *
 *   du/dt + (u . grad) u = -grad p / density + div(2 viscosity D) + gravity,    div u = 0,
 *
 * where D is the rate of strain, and the stress on the surface is tension times curvature.
 *
 * Particles carry the velocity and the volume, and the surface is where they fill half of space. sim/ puts the stages
 * below in order. The liquid has its own velocity and its own solver, and shares only the grid and the solids. */
#pragma once

#include "particles/transfer.h"
#include "pressure/pressure.h"
#include "surface/surface.h"

/* The places at which a cell's particles start: a lattice with that many along each axis. */
typedef struct {
  int along[3], count;
} Sites;

typedef struct LiquidViscosity LiquidViscosity;
typedef struct Taps Taps;
typedef struct Whitewater Whitewater;

typedef struct {
  World *world;
  const Grid *grid;
  const Solids *solids;
  const DeckNode *section;
  double density, kinematic_viscosity, surface_tension;
  double vorticity_memory; /* 0 if the particles keep none */
  double gas_density;      /* of a gas that shares the grid, or 0 */
  double time;

  Particles *particles;
  Sites sites, soundings; /* the second are the same, unless those are too many for closed_sites */
  int velocity_array, vorticity_array, volume_array; /* the volume is in cells */
  int gradient_array[3];                             /* of each component; 0 unless the transfers are affine */
  double filled, emitted, drained, boiled, crushed;  /* in cells: the first volume, and its changes so far */

  /* On faces. */
  Real *velocity[3];
  Real *saved[3];    /* the velocity as the particles gave it */
  Real *shift[3];    /* in metres: what the next move adds, to even the particles out */
  uint8_t *marks[3]; /* see parts.h */
  float *coefficient[3];

  /* On cells. */
  Real *pressure;
  Real *fraction;        /* the liquid's share of what is not solid */
  Real *depth;           /* below the surface, in cells, from -1 to 1; a cell has a pressure if this is positive */
  Real *crowding;        /* the volume that the particles have in excess, in cells */
  Real *capacity;        /* the volume that a full cell would be given, in cells */
  Real *seepage;         /* the pressure between solids that touch; see loads.c */
  Real *inflow;          /* the divergence that emitters bring, in 1/s; NULL without any */
  uint32_t *old_sight;   /* the solids' before they last moved */
  uint8_t *is_free;      /* whether the liquid is leaving a wall there */
  uint8_t *closed_sites; /* the solid share of each of a cell's soundings, up to 255; NULL until there is a solid */
  float *sink;
  bool knows_old_sight;     /* if not, there were no solids */
  int64_t capacity_version; /* of the solids */
  double wet_cells;         /* on all ranks */

  Deposit *deposits[ON_CELLS + 1];
  Real *scratch[3];
  Pressure *solver;
  PressureReport solve; /* the worst of this step's; its residual is a divergence, in 1/s */
  int64_t solve_step;

  /* NULL or zero unless the deck asks for them. */
  LiquidViscosity *viscosity;
  Taps *taps;
  Whitewater *whitewater;
  Surfacing *surfacing;
  FrictionTaker friction;
} Liquid;

extern const Key liquid_keys[];

/* Collective. Reads `liquid` and `pressure` below the deck's root, and publishes its views. Call it after a
 * gas is made. *liquid is set first, so it must be destroyed even on failure. */
PetscErrorCode liquid_create(const Solids *solids, const DeckNode *root, bool moves_bodies, Liquid **liquid);
PetscErrorCode liquid_destroy(Liquid *liquid);

/* Collective. Sets the initial state, once the solids are drawn. */
PetscErrorCode liquid_start(Liquid *liquid);
/* Adds the liquid to the world's state, just before that. Restoring it takes the place of liquid_start. */
void liquid_keep_state(Liquid *liquid);

/* Stages, in their order. The solids move after the first. */
PetscErrorCode liquid_move(void *liquid, const Step *step);
PetscErrorCode liquid_leave_solids(void *liquid, const Step *step);
PetscErrorCode liquid_run_taps(void *liquid, const Step *step);
PetscErrorCode liquid_to_grid(void *liquid, const Step *step);
PetscErrorCode liquid_find_surface(void *liquid, const Step *step);
PetscErrorCode liquid_add_forces(void *liquid, const Step *step);
PetscErrorCode liquid_add_viscosity(void *liquid, const Step *step);
PetscErrorCode liquid_project(void *liquid, const Step *step);
PetscErrorCode liquid_seep(void *liquid, const Step *step);
PetscErrorCode liquid_even_out(void *liquid, const Step *step);
PetscErrorCode liquid_extend(void *liquid, const Step *step);
PetscErrorCode liquid_to_particles(void *liquid, const Step *step);
PetscErrorCode liquid_remember_vorticity(void *liquid, const Step *step);

/* Visits this rank's parts of the force on bodies. */
void liquid_visit_loads(const Liquid *liquid, LoadVisitor visit, void *context);
/* The same for the impulse over a time, less the friction and the pressure of the wet cells. */
void liquid_visit_added_impulses(const Liquid *liquid, double dt, LoadVisitor visit, void *context);

/* The name of the view of its particles, which a FLIP gas may have taken. */
const char *liquid_particle_view(const DeckNode *section);

/* Collective. Takes the place of liquid_project. */
PetscErrorCode liquid_project_yielding(Liquid *liquid, const Step *step, const Yielding *yielding);

/* Collective. Shortens *dt until the CFL number is within `cfl`, counting the speed that gravity may add. `solid_rate`
 * is the bodies' largest sum of |u_i| / h_i. */
PetscErrorCode liquid_limit_step(const Liquid *liquid, double cfl, double solid_rate, double *dt);
/* Collective. Raises *parts to as many as keep the CFL number of each within 1. */
PetscErrorCode liquid_count_parts(const Liquid *liquid, const Step *step, int *parts);

/* About how much memory a deck's liquid takes on a rank: for a cell with its ghosts, and for a full cell's particles.
 */
double liquid_bytes_in_a_cell(const DeckNode *root, int dimensions);
double liquid_particle_bytes_in_a_cell(const DeckNode *root, int dimensions, bool is_written);
