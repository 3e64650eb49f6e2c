#include "pressure/pressure.h"

#include <string.h>

#include "grid/finite.h"
#include "pressure/conjugate.h"
#include "pressure/descent.h"

const Key pressure_keys[] = {
    {"tolerance", KEY_NUMBER, "1e-6", NULL, "the residual's 2-norm, relative to the right-hand side's",
     .range = "[1e-15, 1)"},
    {"max_iterations", KEY_INTEGER, "10000", NULL, "a solve that needs more stops the run", .range = "[1, 1000000000]"},
    {0}};

/* A solver judges itself by a residual that it updates. The true one may be this much larger before the solve fails. */
static const double drift_allowed = 10;
/* A first guess may be far worse than none, so a large residual alone is no failure. */
static const double divergence_allowed = 1e100;

struct Pressure {
  const Grid *grid;
  const DeckNode *section;
  const Real *solid;
  KSP ksp; /* NULL on a rank without cells, as is all below */
  Operator poisson;
  Pockets pockets;
  Multigrid *multigrid; /* unless another preconditioner was chosen, which gets the assembled matrix */
  Descent descent;      /* zero unless it is the KSP's type */
  Mat shell, assembled;
  Vec x, b;
  double *vector_values[2]; /* theirs, on huge pages */
  double b_norm;
  Vec term_product;         /* NULL unless it takes terms */
  const PressureTerm *term; /* of the solve in hand */
};

/* Sealed regions' means are taken from both sides, which keeps it symmetric and the constants in the null space. */
static PetscErrorCode add_term(const Pressure *pressure, Vec x, Vec product)
{
  const Grid *grid = pressure->grid;
  const PressureTerm *term = pressure->term;
  const double h = domain_finest_spacing(&grid->domain), *in;
  double *out, mean, norm;
  PetscFunctionBeginUser;
  PetscCall(VecGetArrayRead(x, &in));
  PetscCall(pockets_store(&pressure->pockets, &grid->block, NULL, in, h * h, term->spares[0]));
  PetscCall(VecRestoreArrayRead(x, &in));
  field_zero(grid, term->spares[1]);
  PetscCall(term->add(term->self, term->spares[0], term->spares[1]));
  PetscCall(VecGetArrayWrite(pressure->term_product, &out));
  PetscCall(pockets_load(&pressure->pockets, &grid->block, term->spares[1], out, &mean, &norm));
  PetscCall(VecRestoreArrayWrite(pressure->term_product, &out));
  PetscFunctionReturn(VecAXPY(product, 1, pressure->term_product));
}

static PetscErrorCode multiply(Mat shell, Vec x, Vec product)
{
  Pressure *pressure;
  PetscFunctionBeginUser;
  PetscCall(MatShellGetContext(shell, &pressure));
  PetscCall(operator_apply(&pressure->poisson, x, product));
  PetscFunctionReturn(pressure->term ? add_term(pressure, x, product) : 0);
}

static PetscErrorCode precondition(PC pc, Vec residual, Vec correction)
{
  Pressure *pressure;
  const double *in;
  double *out;
  PetscFunctionBeginUser;
  PetscCall(PCShellGetContext(pc, &pressure));
  PetscCall(VecGetArrayRead(residual, &in));
  PetscCall(VecGetArrayWrite(correction, &out));
  PetscCall(multigrid_apply(pressure->multigrid, in, pressure->b_norm, out));
  PetscCall(VecRestoreArrayWrite(correction, &out));
  PetscFunctionReturn(VecRestoreArrayRead(residual, &in));
}

static PetscErrorCode apply_options(KSP ksp)
{
  error_expect_library_errors();
  const PetscErrorCode code = KSPSetFromOptions(ksp);
  error_distrust_library_errors();
  return code ? error_rephrase(ERROR_INPUT, "command line: check the -pressure_ options, which PETSc refuses: ") : 0;
}

static PetscErrorCode create_solver(Pressure *pressure, const DeckNode *section, bool takes_terms)
{
  const Grid *grid = pressure->grid;
  const PetscInt own = (PetscInt)block_cell_count(&grid->block);
  PetscBool chosen;
  char type[64];
  PC pc;
  PetscFunctionBeginUser;
  operator_init(&pressure->poisson, grid);
  for (int n = 0; n < 2; n++) {
    pressure->vector_values[n] = memory_new_aligned((size_t)own, sizeof(double));
    PetscCall(VecCreateMPIWithArray(grid->block.comm, 1, own, PETSC_DETERMINE, pressure->vector_values[n],
                                    n ? &pressure->b : &pressure->x));
  }
  if (takes_terms) PetscCall(VecDuplicate(pressure->b, &pressure->term_product));
  PetscCall(MatCreateShell(grid->block.comm, own, own, PETSC_DETERMINE, PETSC_DETERMINE, pressure, &pressure->shell));
  PetscCall(MatShellSetOperation(pressure->shell, MATOP_MULT, (void (*)(void))multiply));
  PetscCall(MatSetOption(pressure->shell, MAT_SYMMETRIC, PETSC_TRUE));

  PetscCall(KSPCreate(grid->block.comm, &pressure->ksp));
  KSP ksp = pressure->ksp;
  PetscCall(KSPSetOptionsPrefix(ksp, "pressure_"));
  PetscCall(conjugate_register());
  PetscCall(descent_register());
  PetscCall(KSPSetTolerances(ksp, deck_number(section, "tolerance"), PETSC_DEFAULT, PETSC_DEFAULT,
                             (PetscInt)deck_integer(section, "max_iterations")));
  PetscCall(KSPGetPC(ksp, &pc));
  PetscCall(PCSetType(pc, PCSHELL));
  PetscCall(KSPSetOperators(ksp, pressure->shell, pressure->shell));
  PetscCall(PetscOptionsGetString(NULL, "pressure_", "-pc_type", type, sizeof type, &chosen));
  const bool ours = !chosen || !strcmp(type, PCSHELL);
  PetscCall(KSPSetType(ksp, ours && !takes_terms ? KSP_MULTIGRID_CG : KSP_FUSED_CG));
  if (ours) {
    pressure->multigrid = multigrid_create(&pressure->poisson.level, grid->layout);
    PetscCall(PCShellSetName(pc, "pumice geometric multigrid"));
    PetscCall(PCShellSetContext(pc, pressure));
    PetscCall(PCShellSetApply(pc, precondition));
  } else {
    PetscCall(DMCreateMatrix(grid->dm, &pressure->assembled));
    PetscCall(MatSetOption(pressure->assembled, MAT_SPD, PETSC_TRUE));
    PetscCall(KSPSetOperators(ksp, pressure->shell, pressure->assembled));
  }
  PetscCall(KSPSetNormType(ksp, KSP_NORM_UNPRECONDITIONED));
  PetscCall(apply_options(ksp));
  PetscCall(PetscObjectTypeCompare((PetscObject)ksp, KSP_MULTIGRID_CG, &chosen));
  if (!chosen || !ours || takes_terms) PetscFunctionReturn(0);
  pressure->descent = (Descent){.poisson = &pressure->poisson, .multigrid = pressure->multigrid};
  descent_attach(ksp, &pressure->descent);
  PetscFunctionReturn(0);
}

PetscErrorCode pressure_create(const Grid *grid, const DeckNode *section, bool takes_terms, Pressure **out)
{
  Pressure *pressure = *out = NEW(Pressure, 1);
  pressure->grid = grid;
  pressure->section = section;
  return error_agree(grid->world->comm, grid->dm ? create_solver(pressure, section, takes_terms) : 0);
}

PetscErrorCode pressure_destroy(Pressure *pressure)
{
  PetscFunctionBeginUser;
  if (!pressure) PetscFunctionReturn(0);
  PetscCall(KSPDestroy(&pressure->ksp));
  PetscCall(MatDestroy(&pressure->shell));
  PetscCall(MatDestroy(&pressure->assembled));
  PetscCall(VecDestroy(&pressure->term_product));
  PetscCall(VecDestroy(&pressure->x));
  PetscCall(VecDestroy(&pressure->b));
  free(pressure->vector_values[0]);
  free(pressure->vector_values[1]);
  descent_clear(&pressure->descent);
  multigrid_destroy(pressure->multigrid);
  pockets_clear(&pressure->pockets);
  operator_clear(&pressure->poisson);
  free(pressure);
  PetscFunctionReturn(0);
}

const DeckNode *pressure_section(const Pressure *pressure)
{
  return pressure->section;
}

static PetscErrorCode set_own_faces(Pressure *pressure, float *const coefficients[3])
{
  PetscFunctionBeginUser;
  PetscCall(operator_set_faces(&pressure->poisson, coefficients));
  PetscCall(pockets_find(&pressure->poisson.level, &pressure->pockets));
  if (pressure->multigrid)
    PetscCall(multigrid_update(pressure->multigrid));
  else
    PetscCall(operator_assemble(&pressure->poisson, &pressure->pockets, pressure->assembled));
  error_expect_library_errors();
  const PetscErrorCode code = KSPSetUp(pressure->ksp);
  error_distrust_library_errors();
  PetscFunctionReturn(code ? error_rephrase(ERROR_RUN, "check the -pressure_ options; PETSc cannot set up the solver: ")
                           : 0);
}

PetscErrorCode pressure_set_faces(Pressure *pressure, float *const coefficients[3], const Real *solid)
{
  pressure->solid = solid;
  return error_agree(pressure->grid->world->comm, pressure->ksp ? set_own_faces(pressure, coefficients) : 0);
}

PetscErrorCode pressure_set_faces_and_sinks(Pressure *pressure, float *const coefficients[3], const float *sink,
                                            const Real *solid)
{
  if (pressure->ksp) operator_set_sinks(&pressure->poisson, sink);
  return pressure_set_faces(pressure, coefficients, solid);
}

static PetscErrorCode load_right_side(Pressure *pressure, const Real *field, double *largest_mean)
{
  double *values;
  PetscFunctionBeginUser;
  PetscCall(VecGetArrayWrite(pressure->b, &values));
  PetscCall(pockets_load(&pressure->pockets, &pressure->grid->block, field, values, largest_mean, &pressure->b_norm));
  pressure->descent.b_norm = pressure->b_norm;
  PetscFunctionReturn(VecRestoreArrayWrite(pressure->b, &values));
}

static PetscErrorCode load_guess(const Pressure *pressure, const Real *field, double scale)
{
  const Block *block = &pressure->grid->block;
  const Range own = block_range(block, ON_CELLS);
  double *values;
  PetscFunctionBeginUser;
  PetscCall(VecGetArrayWrite(pressure->x, &values));
  FOR_EACH_ROW (own, j, k) {
    const Real *restrict from = field + block_index(block, 0, j, k);
    double *restrict to = values + operator_row_start(&pressure->poisson, j, k);
    for (int i = 0; i < own.hi[0]; i++) to[i] = scale * from[i];
  }
  PetscFunctionReturn(VecRestoreArrayWrite(pressure->x, &values));
}

static PetscErrorCode store(const Pressure *pressure, Vec vector, double scale, Real *field)
{
  const double *values;
  PetscFunctionBeginUser;
  PetscCall(VecGetArrayRead(vector, &values));
  PetscCall(pockets_store(&pressure->pockets, &pressure->grid->block, pressure->solid, values, scale, field));
  PetscFunctionReturn(VecRestoreArrayRead(vector, &values));
}

PetscErrorCode pressure_sealed_means(Pressure *pressure, Real *field)
{
  const Block *block = &pressure->grid->block;
  const Range own = block_range(block, ON_CELLS);
  const double *rest;
  double mean;
  size_t n = 0;
  PetscFunctionBeginUser;
  if (!pressure->ksp) PetscFunctionReturn(0);
  PetscCall(load_right_side(pressure, field, &mean));
  PetscCall(VecGetArrayRead(pressure->b, &rest));
  FOR_EACH_CELL (own, i, j, k) field[block_index(block, i, j, k)] -= rest[n++];
  PetscFunctionReturn(VecRestoreArrayRead(pressure->b, &rest));
}

/* Makes a vector, for the caller to destroy. */
static PetscErrorCode find_residual(Pressure *pressure, Vec *residual)
{
  PetscFunctionBeginUser;
  PetscCall(VecDuplicate(pressure->b, residual));
  PetscCall(multiply(pressure->shell, pressure->x, *residual));
  PetscFunctionReturn(VecAXPY(*residual, -1, pressure->b));
}

static PetscErrorCode measure_residual(Pressure *pressure, double *norm, double *largest)
{
  Vec residual;
  PetscFunctionBeginUser;
  PetscCall(find_residual(pressure, &residual));
  PetscCall(VecNorm(residual, NORM_2, norm));
  PetscCall(VecNorm(residual, NORM_INFINITY, largest));
  PetscFunctionReturn(VecDestroy(&residual));
}

/* Where the residual is largest. */
static PetscErrorCode find_worst_place(Pressure *pressure, Place *place)
{
  const Block *block = &pressure->grid->block;
  PetscInt worst, first, end;
  Vec residual;
  double largest;
  int cell[3] = {0, 0, 0};
  PetscFunctionBeginUser;
  PetscCall(find_residual(pressure, &residual));
  PetscCall(VecAbs(residual));
  PetscCall(VecMax(residual, &worst, &largest));
  PetscCall(VecGetOwnershipRange(residual, &first, &end));
  PetscInt own = worst - first;
  for (int axis = 0; axis < 3 && worst >= first && worst < end; own /= block->n[axis++])
    cell[axis] = block->start[axis] + (int)(own % block->n[axis]);
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, cell, 3, MPI_INT, MPI_MAX, block->comm));
  *place = place_of_cell(&pressure->grid->domain, cell);
  PetscFunctionReturn(VecDestroy(&residual));
}

/* A solver may stop for reasons of its own, so its answer is judged by the true residual. */
static PetscErrorCode iterate(Pressure *pressure, double floor, PressureReport *report)
{
  PetscInt iterations;
  PetscBool direct;
  KSPConvergedReason reason;
  double tolerance, residual, size = 0;
  PetscFunctionBeginUser;
  PetscCall(PetscObjectTypeCompare((PetscObject)pressure->ksp, KSPPREONLY, &direct));
  PetscCall(KSPSetInitialGuessNonzero(pressure->ksp, direct ? PETSC_FALSE : PETSC_TRUE));
  PetscCall(KSPGetTolerances(pressure->ksp, &tolerance, NULL, NULL, &iterations));
  PetscCall(KSPSetTolerances(pressure->ksp, tolerance, floor, divergence_allowed, iterations));
  error_expect_library_errors();
  const PetscErrorCode code = KSPSolve(pressure->ksp, pressure->b, pressure->x);
  error_distrust_library_errors();
  if (code) PetscFunctionReturn(error_rephrase(ERROR_RUN, "the pressure solve failed; check the -pressure_ options: "));
  PetscCall(KSPGetConvergedReason(pressure->ksp, &reason));
  PetscCall(KSPGetIterationNumber(pressure->ksp, &iterations));
  report->iterations = (int)iterations;

  PetscCall(KSPGetResidualNorm(pressure->ksp, &residual));
  report->residual = pressure->descent.largest_residual;
  if (!pressure->descent.poisson) /* which has just found it */
    PetscCall(measure_residual(pressure, &residual, &report->residual));
  const double allowed = drift_allowed * greater(tolerance * pressure->b_norm, floor);
  if (!(residual <= allowed)) PetscCall(VecNorm(pressure->x, NORM_2, &size));
  if (reason > 0 &&
      residual <= allowed + 16 * (pressure->term ? REAL_EPSILON : DBL_EPSILON) * size) /* what rounding x leaves */
    PetscFunctionReturn(0);
  Place worst;
  PetscCall(find_worst_place(pressure, &worst));
  PetscFunctionReturn(error_raise(
      ERROR_RUN,
      "the pressure solve failed: %s after %d iterations, with a relative residual of %.2g where %.2g was asked "
      "for; it is largest at %s. Check pressure.tolerance, pressure.max_iterations and any -pressure_ options",
      reason > 0 ? "it stopped" : KSPConvergedReasons[reason], report->iterations, residual / pressure->b_norm,
      tolerance, worst.text));
}

static PetscErrorCode solve_own(Pressure *pressure, const Real *b, double noise, Real *p, PressureReport *report)
{
  const Domain *domain = &pressure->grid->domain;
  const double h = domain_finest_spacing(domain), floor = noise * sqrt(domain_cell_count(domain));

  PetscFunctionBeginUser;
  PetscCall(load_right_side(pressure, b, &report->excess));
  RunCheck(isfinite(pressure->b_norm), "the pressure solve failed: the velocity is not finite; check the forces");
  if (pressure->b_norm <= floor) {
    PetscCall(VecNorm(pressure->b, NORM_INFINITY, &report->residual));
    PetscFunctionReturn(store(pressure, pressure->b, 0, p));
  }
  PetscCall(load_guess(pressure, p, 1 / (h * h)));
  PetscCall(iterate(pressure, floor, report));
  PetscFunctionReturn(store(pressure, pressure->x, h * h, p));
}

PetscErrorCode pressure_solve(Pressure *pressure, const PressureTerm *term, const Real *b, double noise, Real *p,
                              PressureReport *report)
{
  PetscFunctionBeginUser;
  *report = (PressureReport){0};
  pressure->term = term;
  PetscCall(error_agree(pressure->grid->world->comm, pressure->ksp ? solve_own(pressure, b, noise, p, report) : 0));
  double figures[] = {report->iterations, report->residual, report->excess, -report->excess};
  PetscCall(grid_reduce(pressure->grid, MPI_MAX, LENGTH(figures), figures));
  *report = (PressureReport){(int)figures[0], figures[1], figures[2] > figures[3] ? figures[2] : -figures[3]};
  PetscFunctionReturn(0);
}
