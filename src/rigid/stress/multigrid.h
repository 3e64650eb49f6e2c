/* Finds the displacements of a network that is tied to the ground, under given loads. All but `free` is collective. */
#pragma once

#include "rigid/stress/network.h"

typedef struct Multigrid Multigrid;

/* The network must outlive it. */
PetscErrorCode multigrid_new(const Network *network, Multigrid **multigrid);
void multigrid_free(Multigrid *multigrid);
/* Whether the network is so small that one step solves it. */
bool multigrid_is_direct(const Multigrid *multigrid);

/* A step of conjugate gradients, which adds `length` times `direction` to the displacements. */
typedef struct {
  const Wrench *direction; /* with its ghosts */
  double length;
  double energy; /* twice that of the step */
} Descent;

/* Starts from displacements that leave these loads unbalanced. */
void multigrid_start(Multigrid *multigrid, const Wrench *residual);
/* The next step. The caller must take it before asking for another. */
PetscErrorCode multigrid_descend(Multigrid *multigrid, Descent *descent);
