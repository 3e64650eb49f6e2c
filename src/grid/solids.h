/* Solids as a fluid sees them: the open share of each face (Batty, Bertails and Bridson, SIGGRAPH 2007), and which
 * neighbours each cell can reach. Interpolation and transfers use only what a cell can reach, so nothing crosses a
 * wall, however thin, and values inside a solid never leak out. couple/ draws the fields. */
#pragma once

#include "grid/grid.h"

/* A cell's sight has a bit for each cell of the 3x3x3 round it, set if a path of open faces leads there without
 * turning back. A cell with no open face sees nothing, not even itself. */
enum { SIGHT_ALL = (1 << 27) - 1 };

static inline uint32_t sight_bit(int di, int dj, int dk)
{
  return UINT32_C(1) << (13 + di + 3 * dj + 9 * dk);
}

/* A cell's links have the bit (1 << side) set if that face is at all open. */
enum { LINKS_ALL = 63 };

typedef struct {
  const Grid *grid;
  /* drawn */
  float *open[3];        /* on faces: the share that the fluid can use */
  Real *velocity[3];     /* on faces within a cell of a solid: the solid's, continued rigidly */
  int32_t *body[3];      /* on the same faces: which of this rank's drawn bodies that is */
  Real *fraction;        /* on cells: the solid share */
  float *distance;       /* at each cell's lower corner: signed, in finest cells; SOLIDS_FAR away from solids */
  LIST(ptrdiff_t) swept; /* the own cells that a solid has just passed over; one may be listed twice */
  /* derived by solids_finish */
  Real *outflow; /* on cells: the divergence that the solids' motion brings, 1/s */
  uint8_t *links;
  uint32_t *sight;
  bool *row_is_near; /* whether any cell of the row has less than full sight */
  bool *row_is_cut; /* whether any of an own row's faces or cells is not all fluid. Elsewhere kernels skip the arrays */
  bool moving;      /* whether any solid pushes the fluid, on any rank */
  bool any;         /* on any rank */
  int64_t version;  /* counts the drawings */
} Solids;

/* One face's part of a fluid's force on a drawn body. */
typedef void (*LoadVisitor)(void *context, int32_t body, Vec3 point, Vec3 force);

/* Is given the impulses of friction, in place of forces, as the fluid loses them. */
typedef struct {
  LoadVisitor take;
  void *self;
} FrictionTaker;

#define SOLIDS_FAR 1e6f
/* A cell with an open face has at least this share of fluid. */
#define SOLIDS_LEAST_VOLUME 0.01

Solids *solids_create(const Grid *grid);
void solids_destroy(Solids *solids);

/* Collective. Call it when the own cells and all their faces are drawn. */
PetscErrorCode solids_finish(Solids *solids);

/* Whether the row's values at this location may lie near a solid. */
static inline bool solids_near_row(const Solids *solids, Location location, int j, int k)
{
  const Block *block = &solids->grid->block;
  return solids->row_is_near[block_row(block, j, k)] ||
         solids->row_is_near[block_row(block, j - (location == ON_Y_FACES), k - (location == ON_Z_FACES))];
}

static inline bool solids_cut_row(const Solids *solids, int j, int k)
{
  return solids->row_is_cut[block_row(&solids->grid->block, j, k)];
}

/* The signed distance of a face's centre from the solids, in finest cells; at most 0 for a closed face. */
static inline Real solids_face_clearance(const Solids *solids, int axis, ptrdiff_t face)
{
  const ptrdiff_t *stride = solids->grid->block.stride, a = stride[(axis + 1) % 3], b = stride[(axis + 2) % 3];
  const float *corner = solids->distance + face;
  const Real distance = ((Real)corner[0] + corner[a] + corner[b] + corner[a + b]) / 4;
  return solids->open[axis][face] > 0 ? distance : lesser(distance, 0);
}

/* Gives the own faces that are closed the solids' velocity. */
void solids_impose_velocity(const Solids *solids, Real *const *velocity);
/* The same for `count` faces of one component, from the index `first`. */
void solids_impose_row(const Solids *solids, int axis, ptrdiff_t first, int count, Real *velocity);

/* The signed distance in finest cells at a place in a cell, given from 0 to 1 along each axis, and its gradient with
 * respect to that place. */
double solids_distance(const Solids *solids, ptrdiff_t cell, Vec3 place, Vec3 *gradient);
