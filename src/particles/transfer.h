/* Transfers between a batch of particles and the staggered grid. A particle may carry a gradient as well as a value:
 * the affine particle-in-cell method (Jiang, Schroeder, Selle, Teran and Stomakhin, SIGGRAPH 2015). Beside a solid, a
 * particle reads and writes only the values that its cell can reach. */
#pragma once

#include "particles/batch.h"

/* values[n] = the field at particle n. If `gradients` is not NULL, it gets three numbers a particle, in the field's
 * unit per metre. */
void batch_sample(const Batch *batch, const Real *field, Location location, BatchValues values, Real *gradients);

/* Side by side, so that one instruction adds to both. */
typedef struct {
  Real sum, weight;
} Deposit;

ALWAYS_INLINE Real deposit_mean(Deposit deposit, Real old)
{
  const Real own_weight = (Real)BY_PRECISION(1e-12, 1e-6); /* the old value's, which a particle's swamps */
  return (deposit.sum + own_weight * old) / (deposit.weight + own_weight);
}

/* Adds values[n * stride] to the field of deposits round particle n, whose cell must be an own one. If `gradients` is
 * not NULL, each value is continued along its gradient. */
void batch_deposit(const Batch *batch, const Real *values, int stride, const Real *gradients, Location location,
                   Deposit *deposits);

/* The same for particles that are cubes, `width` <= 2 cells wide: a value's weight is the share of the cube that lies
 * within half a cell of it. A width of 1 is the linear kernel. The batch must have the quadratic one's taps. */
void batch_deposit_cubes(const Batch *batch, Real width, const Real *values, int stride, const Real *gradients,
                         Location location, Deposit *deposits);

/* Collective. Replaces the field's own values with the deposits' means, and clears the deposits. They reach that many
 * ghost layers. Where nothing was deposited, the field keeps its value. */
PetscErrorCode deposits_average(const Grid *grid, Deposit *deposits, Location location, int reach, Real *field);
