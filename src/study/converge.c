#include "study/converge.h"

#include "study/findings.h"

static PetscErrorCode store_fields(void *self, Member *member, Sim *sim)
{
  const Ladder *ladder = self;
  return ladder->study.has_fields ? fields_store(&sim->world, member->folder) : 0;
}

/* Collective. Spreads what only rank 0 knows. */
static bool leader_says(const World *world, bool holds)
{
  int answer = holds;
  MPI_Bcast(&answer, 1, MPI_INT, 0, world->comm);
  return answer;
}

static PetscErrorCode publish(Ladder *ladder, bool final)
{
  const World *world = &ladder->study.world;
  return error_agree(world->comm, world->rank == 0 ? findings_publish(ladder, final) : 0);
}

static PetscErrorCode climb_to(Ladder *ladder, int level)
{
  const World *world = &ladder->study.world;
  Member *member = &ladder->study.members.items[level];
  PetscFunctionBeginUser;
  if (leader_says(world, world->rank == 0 && member->status == MEMBER_PENDING && !study_must_stop(&ladder->study)))
    member_run_alone(&ladder->study, member, (Visitor){store_fields, ladder});
  if (!ladder->study.has_fields || level == 0) PetscFunctionReturn(0);
  if (leader_says(world, world->rank == 0 && findings_can_use(ladder, level - 1) && findings_can_use(ladder, level)))
    PetscCall(fields_compare(world, member[-1].folder, member->folder, &ladder->levels.items[level].norms));
  PetscFunctionReturn(0);
}

static PetscErrorCode check_ends(const Ladder *ladder)
{
  for (int level = 0; level < (int)ladder->levels.count && !study_has_stopped(&ladder->study); level++)
    RunCheck(findings_can_use(ladder, level),
             "time.steps ended the levels at different times; give time.end, and remove it with time.steps=null");
  return 0;
}

static PetscErrorCode run(Ladder *ladder, const char *list)
{
  Study *study = &ladder->study;
  PetscFunctionBeginUser;
  study->refines = ladder->in_time ? "time" : "space";
  PetscCall(levels_plan(ladder, list));
  study_relay_early_warnings(study);
  if (BY_PRECISION(false, true))
    study_warn(study, "this pumice keeps the gas in single precision, so its results have six digits at best; for "
                      "orders of convergence, build without --enable-single");
  if (ladder->in_time && ladder->damps_by_step)
    study_warn(study, "flip.ratio damps once a step, so smaller steps damp more and need not converge; give "
                      "flip.relaxation_time in its place");
  PetscCall(study_open_folder(study));
  for (int level = 0; level < (int)ladder->levels.count; level++) {
    PetscCall(publish(ladder, false));
    PetscCall(climb_to(ladder, level));
  }
  study->over = true;
  PetscCall(publish(ladder, true));
  PetscCall(study_conclude(study));
  PetscFunctionReturn(error_agree(study->world.comm, study->world.rank == 0 ? check_ends(ladder) : 0));
}

PetscErrorCode converge_run(MPI_Comm comm, const StudyRequest *request, const char *list, bool in_time)
{
  Ladder ladder = {.in_time = in_time};
  PetscFunctionBeginUser;
  PetscErrorCode code = study_init(&ladder.study, comm, "converge", request);
  if (!code) code = run(&ladder, list);
  for (size_t n = 0; n < ladder.levels.count; n++) fields_clear_norms(&ladder.levels.items[n].norms);
  free(ladder.levels.items);
  strings_clear(&ladder.probes);
  PetscCall(study_clear(&ladder.study));
  PetscFunctionReturn(code);
}
