#include "pressure/implicit.h"

#include <string.h>

#include "pressure/conjugate.h"

struct Implicit {
  size_t size;
  const LinearSystem *system;
  KSP ksp;
  Mat shell;
  Vec x, b;
  Real *with_ghosts;
  Real *product; /* only where fields have another precision than vectors */
  Real *cleared; /* the last product of this solve, which is still zero but at the unknowns */
};

static PetscErrorCode copy_to_field(const Implicit *implicit, Vec vector, Real *restrict field)
{
  const double *values;
  PetscFunctionBeginUser;
  PetscCall(VecGetArrayRead(vector, &values));
  for (size_t at = 0, size = implicit->size; at < size; at++) field[at] = values[at];
  PetscFunctionReturn(VecRestoreArrayRead(vector, &values));
}

static PetscErrorCode multiply(Mat shell, Vec x, Vec product)
{
  Implicit *implicit;
  double *out;
  PetscFunctionBeginUser;
  PetscCall(MatShellGetContext(shell, &implicit));
  PetscCall(copy_to_field(implicit, x, implicit->with_ghosts));
  PetscCall(VecGetArrayWrite(product, &out));
  Real *field = BY_PRECISION(out, implicit->product);
  if (field != implicit->cleared) memset(implicit->cleared = field, 0, implicit->size * sizeof(Real));
  PetscCall(implicit->system->apply(implicit->system->self, implicit->with_ghosts, field));
  for (size_t at = 0; implicit->product && at < implicit->size; at++) out[at] = field[at];
  PetscFunctionReturn(VecRestoreArrayWrite(product, &out));
}

static PetscErrorCode precondition(PC pc, Vec residual, Vec correction)
{
  Implicit *implicit;
  const double *in;
  double *out;
  PetscFunctionBeginUser;
  PetscCall(PCShellGetContext(pc, &implicit));
  PetscCall(VecGetArrayRead(residual, &in));
  PetscCall(VecGetArrayWrite(correction, &out));
  const Real *diagonal = implicit->system->diagonal;
  for (size_t at = 0, size = implicit->size; at < size; at++) out[at] = in[at] / diagonal[at];
  PetscCall(VecRestoreArrayWrite(correction, &out));
  PetscFunctionReturn(VecRestoreArrayRead(residual, &in));
}

PetscErrorCode implicit_create(const Grid *grid, int fields, Implicit **out)
{
  Implicit *implicit = *out = NEW(Implicit, 1);
  const PetscInt size = (PetscInt)(implicit->size = (size_t)fields * grid->block.size);
  MPI_Comm comm = grid->world->comm;
  PC pc;
  PetscFunctionBeginUser;
  implicit->with_ghosts = memory_new_field(implicit->size, sizeof(Real));
  implicit->product = BY_PRECISION(NULL, memory_new_field(implicit->size, sizeof(Real)));
  PetscCall(MatCreateShell(comm, size, size, PETSC_DETERMINE, PETSC_DETERMINE, implicit, &implicit->shell));
  PetscCall(MatShellSetOperation(implicit->shell, MATOP_MULT, (void (*)(void))multiply));
  PetscCall(KSPCreate(comm, &implicit->ksp));
  PetscCall(conjugate_register());
  PetscCall(KSPSetType(implicit->ksp, KSP_FUSED_CG));
  PetscCall(KSPSetOperators(implicit->ksp, implicit->shell, implicit->shell));
  PetscCall(KSPGetPC(implicit->ksp, &pc));
  PetscCall(PCSetType(pc, PCSHELL));
  PetscCall(PCShellSetContext(pc, implicit));
  PetscFunctionReturn(PCShellSetApply(pc, precondition));
}

PetscErrorCode implicit_destroy(Implicit *implicit)
{
  PetscFunctionBeginUser;
  if (!implicit) PetscFunctionReturn(0);
  PetscCall(KSPDestroy(&implicit->ksp));
  PetscCall(MatDestroy(&implicit->shell));
  PetscCall(VecDestroy(&implicit->x));
  PetscCall(VecDestroy(&implicit->b));
  free(implicit->with_ghosts);
  free(implicit->product);
  free(implicit);
  PetscFunctionReturn(0);
}

static PetscErrorCode solve_for(Implicit *implicit, const Real *field)
{
  PetscFunctionBeginUser;
#ifdef PUMICE_SINGLE
  double *values;
  PetscCall(VecGetArrayWrite(implicit->b, &values));
  for (size_t at = 0; at < implicit->size; at++) values[at] = field[at];
  PetscCall(VecRestoreArrayWrite(implicit->b, &values));
  PetscFunctionReturn(KSPSolve(implicit->ksp, implicit->b, implicit->x));
#else
  PetscCall(VecPlaceArray(implicit->b, field));
  PetscCall(KSPSolve(implicit->ksp, implicit->b, implicit->x));
  PetscFunctionReturn(VecResetArray(implicit->b));
#endif
}

PetscErrorCode implicit_solve(Implicit *implicit, const LinearSystem *system, Real *field)
{
  const double negligible = BY_PRECISION(1e-140, 1e-25); /* a residual that would soon underflow */
  KSPConvergedReason reason;
  PetscFunctionBeginUser;
  if (!implicit->x)
    PetscCall(MatCreateVecs(implicit->shell, &implicit->x, &implicit->b)); /* only now is memory taken */
  implicit->system = system;
  implicit->cleared = NULL;
  PetscCall(KSPSetTolerances(implicit->ksp, system->tolerance, negligible, 1e100, 100000));
  PetscCall(solve_for(implicit, field));
  PetscCall(KSPGetConvergedReason(implicit->ksp, &reason));
  RunCheck(reason > 0, "the implicit solve for %s failed: %s; check the forces and sources, or take shorter steps",
           system->name, KSPConvergedReasons[reason]);
  PetscFunctionReturn(copy_to_field(implicit, implicit->x, field));
}
