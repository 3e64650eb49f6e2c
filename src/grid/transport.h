/* Advection by fluxes through the sides of each value's control volume, for schemes that step with Runge-Kutta. */
#pragma once

#include "grid/ghosts.h"
#include "grid/solids.h"

/* A scheme's value on the side between q[i - step] and q[i], for each i below count. The gas crosses that side toward
 * q[i] where flow[i] > 0. It may read from q[i - 3 step] to q[i + 2 step]. The arrays have room for a vector at
 * their last value. */
typedef void (*Reconstruct)(int count, const Real *q, ptrdiff_t step, const Real *flow, Real *sides);

typedef struct {
  Reconstruct reconstruct;
  /* Whether it reads `flow`, or past the two nearest values. Beside solids, a limited slope then stands in for it. */
  bool wide;
} FluxScheme;

typedef struct {
  const Solids *solids;
  Real *const *flow; /* the velocity times each face's open share, with two ghost layers */
  FluxScheme scheme;
  Location location;
  const Real *field;      /* with all its ghost layers */
  const Ghosts *upstream; /* the values that enter the domain */
  double viscosity;       /* kinematic, for a velocity */
} Transport;

/* Goes through a field's own rows, and finds each side's value once. Nothing as large as a field is stored. */
typedef struct {
  Transport transport;
  Range range;
  ptrdiff_t first;           /* of the row in hand */
  Real *lower[3], *upper[3]; /* the field's values on the sides of that row's control volumes, across each axis */
  Real *flow, *kept[3];      /* a row of scratch, and rings of rows of sides */
  size_t row_size, rows_done;
  const Real *results[2]; /* fields whose rows the caller will write, to be fetched ahead; they may be NULL */
} TransportSweep;

TransportSweep transport_begin(const Transport *transport);
void transport_end(TransportSweep *sweep);

/* Call it for every row of the sweep's range, in order. */
void transport_take_row(TransportSweep *sweep, int j, int k);

/* change[i] = what crosses the row's sides in a time dt; it needs room for a vector at its end. This counts each side's
 * difference from the volume's own value, which equals the divergence of the flux where the flow has none, and keeps a
 * uniform field so where it has. */
void transport_find_change(const TransportSweep *sweep, double dt, Real *change);
