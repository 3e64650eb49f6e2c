/* A model of a run's resident memory, from its deck alone. */
#pragma once

#include "sim/sim.h"

/* Bytes on a rank. */
typedef struct {
  double libraries; /* mostly pages that a host's ranks share */
  double grid;      /* with particles, on a rank that has cells */
  double bodies;
  double sparse; /* the part of `grid` that is needed only if smoke is everywhere */
} Footprint;

Footprint footprint_of(const Sim *sim, int ranks);
/* How many bodies an entry of `bodies` makes, and all entries together. */
double footprint_bodies_in(const DeckNode *entry);
double footprint_body_count(const Sim *sim);

/* Collective. Raises ERROR_INPUT if the ranks surely need more than a host, a control group or ulimit allows,
 * with the grid on that part of the domain. */
PetscErrorCode footprint_refuse_if_too_large(Sim *sim, const Domain *box);
