/* Glue that loses its strength to something outside the solver, such as fire. */
#pragma once

#include "rigid/rigid.h"

/* Where a bond lies on one of its two bodies. */
typedef struct {
  int64_t id; /* negative for a wall */
  const Shape *shape;
  Vec3 point;    /* in the shape's frame */
  double radius; /* to the corners of a rectangle like it */
} BondEnd;

/* The share of a bond's strength that is gone as a step begins, and how much more goes in a second. */
typedef struct {
  double share, rate;
} Loss;

/* Two for each of this rank's bonds. The caller frees them. */
BondEnd *glue_list_ends(const Rigid *rigid, size_t *count);

/* Collective. Call it before the step, with a loss for each end. A bond takes the worse, and never heals. */
PetscErrorCode glue_decay(Rigid *rigid, const Loss *losses, const Step *step);
