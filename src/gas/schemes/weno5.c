/* Fifth-order upwind WENO (Jiang and Shu, J. Comput. Phys. 126, 1996), with the Z weights of Borges, Carmona, Costa and
 * Don (J. Comput. Phys. 227, 2008), which keep the order at smooth extrema. The flow through a side is only a mean of
 * two faces, so the whole scheme is second order, with a small constant. */
#include "core/lanes.h"
#include "gas/schemes/scheme.h"

ALWAYS_INLINE Reals square(Reals x)
{
  return x * x;
}

/* From the four differences a b c d of five values, upstream first; the side lies just downstream of the middle value,
 * and the result is relative to it. */
ALWAYS_INLINE Reals weno(Reals a, Reals b, Reals c, Reals d)
{
  const Real ratio = (Real)13 / 3, tiny = (Real)BY_PRECISION(1e-80, 1e-9);
  Reals rough0 = ratio * square(b - a) + square(3 * b - a);
  Reals rough1 = ratio * square(c - b) + square(b + c);
  Reals rough2 = ratio * square(d - c) + square(3 * c - d);
  /* Single precision has too little range for their product, unless they are scaled. */
  const Reals scale = BY_PRECISION(reals(1), 1 / (rough0 + rough1 + rough2 + REAL_TINY));
  rough0 = scale * rough0 + tiny;
  rough1 = scale * rough1 + tiny;
  rough2 = scale * rough2 + tiny;
  /* Each weight is ideal * (1 + contrast / rough), here times the product of the three roughs, to divide just once. */
  const Reals contrast = reals_size(rough0 - rough2);
  const Reals w0 = (rough0 + contrast) * (rough1 * rough2);
  const Reals w1 = 6 * (rough1 + contrast) * (rough0 * rough2);
  const Reals w2 = 3 * (rough2 + contrast) * (rough0 * rough1);
  return (w0 * (5 * b - 2 * a) + w1 * (b + 2 * c) + w2 * (4 * c - d)) / (6 * (w0 + w1 + w2));
}

static void reconstruct(int count, const Real *q, ptrdiff_t step, const Real *flow, Real *restrict sides)
{
  for (int i = 0; i < count; i += REAL_LANES, q += REAL_LANES) {
    const RealMask onward = reals_load(flow + i) > 0;
    Reals v[5];
    UNROLLED
    for (int n = 0; n < 5; n++)
      v[n] = reals_select(onward, reals_load(q + (n - 3) * step), reals_load(q + (2 - n) * step));
    reals_store(sides + i, v[2] + weno(v[1] - v[0], v[2] - v[1], v[3] - v[2], v[4] - v[3]));
  }
}

const FluxScheme weno5_fluxes = {reconstruct, .wide = true};

const Scheme weno5_scheme = {.velocity = &weno5_fluxes, .scalars = &weno5_fluxes};
