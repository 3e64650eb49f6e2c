/* Conjugate gradients with the Polak-Ribiere direction, which tolerates a preconditioner that rounds (Notay, SIAM J.
 * Sci. Comput. 22, 2000). With z the multigrid's answer to the residual r,
 *
 *   beta = z . (r - r') / (alpha' p' . A p'),    p . A p = z . A z - beta^2 p' . A p',    alpha = z . r / p . A p,
 *
 * where a prime marks the iteration before (Chronopoulos and Gear, J. Comput. Appl. Math. 25, 1989). So the cycle's
 * last pass gives every product, and one more sweep moves p and x and finds the new r. That r is the true b - A x, in
 * double precision. All else only steers, and is single. */
#include "pressure/descent.h"

#include <petsc/private/kspimpl.h>

#include "core/simd.h"
#include "pressure/wavefront.h"

/* One sweep: p = z + keep p, x += stride p, and the finest level's b = (b - A x) / unit. */
typedef struct {
  Descent *descent;
  const double *b;
  double *x;
  bool moves; /* if not, it only finds the residual */
  double keep, stride, unit;
  double *product, *squares, *peaks; /* rows; the last two are summed over all rows */
} Move;

static void move_row(const Move *move, int j, int k)
{
  const Level *level = &move->descent->poisson->level;
  const int n = level->block.n[0];
  const float *restrict z = level->x + block_index(&level->block, 0, j, k), keep = (float)move->keep;
  float *restrict p = move->descent->direction + block_index(&level->block, 0, j, k);
  double *restrict x = move->x + operator_row_start(move->descent->poisson, j, k), stride = move->stride;
  for (int i = 0; i < n; i++) {
    p[i] = z[i] + (keep == 0 ? 0 : keep * p[i]);
    x[i] += stride * p[i];
  }
}

static void find_residual_row(const Move *move, int j, int k)
{
  const Operator *poisson = move->descent->poisson;
  const double *b = move->b + operator_row_start(poisson, j, k), *product = move->product, per_unit = 1 / move->unit;
  double *squares = move->squares, *peaks = move->peaks;
  float *scaled = poisson->level.b + block_index(&poisson->level.block, 0, j, k);
  const int n = poisson->level.block.n[0];
  operator_apply_row(poisson, move->x, j, k, move->product);
  INDEPENDENT
  for (int i = 0; i < n; i++) {
    const double residual = b[i] - product[i];
    scaled[i] = (float)(per_unit * residual);
    squares[i] += residual * residual;
    peaks[i] = greater(fabs(residual), peaks[i]);
  }
}

static void run_pass(void *context, int pass, int j, int k)
{
  const Move *move = context;
  if (pass == 0 && move->moves) move_row(move, j, k);
  pass == 0 ? operator_offer_row(move->descent->poisson, move->x, j, k) : find_residual_row(move, j, k);
}

static PetscErrorCode sweep(KSP ksp, Move move)
{
  Descent *descent = move.descent = ksp->data;
  const Block *block = &descent->poisson->level.block;
  const size_t n = (size_t)block->n[0];
  double squares = 0;
  PetscFunctionBeginUser;
  move.product = NEW(double, 3 * n);
  move.squares = move.product + n;
  move.peaks = move.squares + n;
  PetscCall(VecGetArrayRead(ksp->vec_rhs, &move.b));
  PetscCall(VecGetArray(ksp->vec_sol, &move.x));
  PetscCall(wavefront_run(block, (Wavefront){2, run_pass, &move, descent->poisson->shell, sizeof(double)}));
  PetscCall(VecRestoreArray(ksp->vec_sol, &move.x));
  PetscCall(VecRestoreArrayRead(ksp->vec_rhs, &move.b));
  descent->largest_residual = 0;
  for (size_t i = 0; i < n; i++) {
    squares += move.squares[i];
    descent->largest_residual = greater(descent->largest_residual, move.peaks[i]);
  }
  free(move.product);
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &squares, 1, MPI_DOUBLE, MPI_SUM, block->comm));
  ksp->rnorm = sqrt(squares);
  PetscFunctionReturn(0);
}

/* A true residual cannot fall below what rounding x leaves, so a solve that stalls there has done all it can. */
static PetscErrorCode judge(KSP ksp, double earlier_norm)
{
  const Descent *descent = ksp->data;
  double size = 0;
  PetscFunctionBeginUser;
  PetscCall(KSPLogResidualHistory(ksp, ksp->rnorm));
  PetscCall(KSPMonitor(ksp, ksp->its, ksp->rnorm));
  if (ksp->rnorm > earlier_norm / 2) PetscCall(VecNorm(ksp->vec_sol, NORM_2, &size));
  ksp->reason = !isfinite(ksp->rnorm)                                        ? KSP_DIVERGED_NANORINF
                : ksp->rnorm <= ksp->rtol * descent->b_norm                  ? KSP_CONVERGED_RTOL
                : ksp->rnorm <= greater(ksp->abstol, 4 * DBL_EPSILON * size) ? KSP_CONVERGED_ATOL
                : ksp->its >= ksp->max_it                                    ? KSP_DIVERGED_ITS
                                                                             : KSP_CONVERGED_ITERATING;
  PetscFunctionReturn(0);
}

/* Each residual is divided by the norm of the one before, its unit, to fit single precision; z and p share
 * that unit. */
static PetscErrorCode solve(KSP ksp)
{
  Descent *descent = ksp->data;
  double unit = descent->b_norm, earlier_unit = unit, alpha = 0, curvature = 0;
  PetscFunctionBeginUser;
  PetscCall(sweep(ksp, (Move){.unit = unit}));
  if (!ksp->guess_zero && !(ksp->rnorm <= descent->b_norm)) { /* a stale guess is worse than none */
    PetscCall(VecZeroEntries(ksp->vec_sol));
    PetscCall(sweep(ksp, (Move){.unit = unit}));
  }
  ksp->its = 0;
  PetscCall(judge(ksp, INFINITY));
  while (!ksp->reason) {
    Products z;
    PetscCall(multigrid_cycle(descent->multigrid, descent->earlier_b, &z));
    const double beta = ksp->its ? (unit / earlier_unit * z.with_b - z.with_earlier_b) / (alpha * curvature) : 0;
    const double left = z.curvature - beta * beta * curvature, norm = ksp->rnorm;
    const bool restarts = !(left > 1e-4 * z.curvature); /* or the difference would be mostly rounding */
    curvature = restarts ? z.curvature : left;
    if (!(curvature > 0)) {
      ksp->reason = KSP_DIVERGED_BREAKDOWN;
      break;
    }
    alpha = z.with_b / curvature;
    SWAP(float *, descent->poisson->level.b, descent->earlier_b);
    PetscCall(sweep(ksp, (Move){.moves = true, .keep = restarts ? 0 : beta, .stride = alpha * unit, .unit = norm}));
    earlier_unit = unit;
    unit = norm;
    ksp->its++;
    PetscCall(judge(ksp, norm));
  }
  PetscFunctionReturn(0);
}

static PetscErrorCode set_up(KSP ksp)
{
  PetscCheck(ksp->data, PetscObjectComm((PetscObject)ksp), PETSC_ERR_SUP,
             KSP_MULTIGRID_CG " works with pumice's own multigrid alone");
  return 0;
}

static PetscErrorCode detach(KSP ksp)
{
  ksp->data = NULL;
  return 0;
}

static PetscErrorCode create(KSP ksp)
{
  ksp->ops->setup = set_up;
  ksp->ops->solve = solve;
  ksp->ops->destroy = detach;
  ksp->ops->buildsolution = KSPBuildSolutionDefault;
  ksp->ops->buildresidual = KSPBuildResidualDefault;
  return KSPSetSupportedNorm(ksp, KSP_NORM_UNPRECONDITIONED, PC_LEFT, 3);
}

PetscErrorCode descent_register(void)
{
  return KSPRegister(KSP_MULTIGRID_CG, create);
}

void descent_attach(KSP ksp, Descent *descent)
{
  descent->direction = level_new_field(&descent->poisson->level);
  descent->earlier_b = level_new_field(&descent->poisson->level);
  ksp->data = descent;
}

void descent_clear(Descent *descent)
{
  free(descent->direction);
  free(descent->earlier_b);
}
