/* Second-order central differences (Harlow and Welch, Phys. Fluids 8, 1965). On the staggered grid they neither add nor
 * remove kinetic energy, so all that a resolved flow loses is viscosity's. Scalars would ripple at every sharp edge, so
 * they use WENO. */
#include "core/lanes.h"
#include "gas/schemes/scheme.h"

static void reconstruct(int count, const Real *q, ptrdiff_t step, const Real *flow, Real *restrict sides)
{
  (void)flow;
  for (int i = 0; i < count; i += REAL_LANES)
    reals_store(sides + i, (reals_load(q + i - step) + reals_load(q + i)) / 2);
}

static const FluxScheme fluxes = {reconstruct, .wide = false};

const Scheme central_scheme = {.velocity = &fluxes, .scalars = &weno5_fluxes};
