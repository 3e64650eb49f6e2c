/* A geometric multigrid V-cycle, as a preconditioner for conjugate gradients. */
#pragma once

#include "grid/layout.h"
#include "pressure/level.h"

typedef struct Multigrid Multigrid;

/* The finest level is cut by `layout`, and stays the caller's. */
Multigrid *multigrid_create(Level *finest, Layout layout);
void multigrid_destroy(Multigrid *multigrid);

/* Collective. Rebuilds the coarse operators from the finest one's faces. */
PetscErrorCode multigrid_update(Multigrid *multigrid);
/* Dot products of a cycle's answer z. */
typedef struct {
  double with_b, with_earlier_b;
  double curvature; /* z . A z */
} Products;

/* Collective. One cycle from a zero guess, from the finest level's b to its x. */
PetscErrorCode multigrid_cycle(Multigrid *multigrid, const float *earlier_b, Products *products);
/* Collective. The same for any KSP. The arrays hold the own cells without ghosts. The residual is divided by
 * `size`, which is roughly its norm, to fit single precision. */
PetscErrorCode multigrid_apply(Multigrid *multigrid, const double *residual, double size, double *correction);
