/* Where a gas differs from the air round it. Ranges are on the domain's lattice. All of these are collective. */
#pragma once

#include "gas/gas.h"

/* In one pass, the logarithm of the volume of burning gas grows by at most this. */
static const double gas_largest_growth = 0.1;

/* How far from ambient a scalar must be to count, by a deck's `threshold`. */
double scalar_threshold(const DeckNode *thresholds, const Scalar *scalar);

/* The least range with every cell that is further from ambient than `thresholds`, a section of the deck, allows. */
PetscErrorCode gas_extent(const Gas *gas, const DeckNode *thresholds, Range *cells);
/* The same for the scalars' initial values, over the whole lattice. It needs no field. */
PetscErrorCode gas_initial_extent(const Gas *gas, const DeckNode *thresholds, Range *cells);

/* About how many cells the scalars can move and spread in a step. `solid_rate` is as for gas_step_limit. */
PetscErrorCode gas_travel(const Gas *gas, double solid_rate, double dt, double *cells);

/* The integral of the smoke that lies outside a range. */
PetscErrorCode gas_smoke_outside(const Gas *gas, Range cells, double *mass);
/* What leaves of that in a second through the faces that lie inside the whole domain, taken upwind. */
PetscErrorCode gas_smoke_leak(const Gas *gas, double *rate);
