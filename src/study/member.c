/* Checking and running one member. */
#include <inttypes.h>
#include <string.h>

#include "io/progress.h"
#include "sim/footprint.h"
#include "sim/trial.h"
#include "study/study.h"

/* A restarted study may have another wall limit and other checkpoints, since they change no result. */
static void take_fingerprint(Member *member, const Sim *sim)
{
  static const char *const ignored[] = {"time.wall_limit", "checkpoint", NULL};
  snprintf(member->fingerprint, sizeof member->fingerprint, "%016" PRIx64, deck_digest(deck_root(sim->deck), ignored));
}

/* An adaptive step is taken to go as the cell size. FLIP costs about a cell's work for every two particles. */
static double guess_cost(const Sim *sim)
{
  const Clock *clock = &sim->clock;
  const DeckNode *root = deck_root(sim->deck), *fluid = fluid_section(root),
                 *per_cell = deck_find(fluid, "flip.per_cell");
  const double dt =
      clock->fixed_dt > 0 ? clock->fixed_dt : lesser(clock->dt_max, fluid ? clock->cfl * sim->domain.spacing.x : 1);
  const double step =
      fluid ? domain_cell_count(&sim->domain) * (1 + (per_cell ? deck_number(per_cell, "") / 2 : 0)) : 1;
  return step * lesser(clock->last_step, clock->end / dt);
}

static void keep_warnings(Member *member, const Sim *sim)
{
  for (size_t i = member->warnings.count; i < sim->world.warnings.count; i++)
    LIST_PUSH(member->warnings, text_format("%s", sim->world.warnings.items[i]));
}

static PetscErrorCode try_building(Member *member, Sim *sim)
{
  const int cells = sim->domain.cells[0];
  PetscFunctionBeginUser;
  if (!sim->follows) PetscCall(footprint_refuse_if_too_large(sim, &sim->domain));
  keep_warnings(member, sim);
  const PetscErrorCode code = trial_build(sim);
  if (sim->domain.cells[0] == cells) keep_warnings(member, sim); /* those of a coarser grid may not apply */
  PetscFunctionReturn(code == ERROR_RUN ? 0 : code);             /* not bad input: the member will fail in its turn */
}

static PetscErrorCode name_member_in_error(const Member *member)
{
  char message[1800];
  snprintf(message, sizeof message, "%s", error_message());
  SETERRQ(PETSC_COMM_SELF, ERROR_INPUT, "%s (in the member with %.200s)", message, member->label);
}

PetscErrorCode member_check(Study *study, Member *member, Visitor visitor)
{
  Sim *sim;
  PetscFunctionBeginUser;
  PetscErrorCode code = sim_read_quietly(study->world.comm, member->deck, &sim);
  if (!code) code = caches_spare(&sim->world, deck_root(sim->deck), study->request.folder, true);
  if (!code) {
    take_fingerprint(member, sim);
    member->cost = guess_cost(sim);
    study->wall_limit = lesser(study->wall_limit, sim->stopping.wall_limit);
    code = try_building(member, sim);
  }
  if (code) code = name_member_in_error(member);
  if (!code) code = visitor.visit(visitor.self, member, sim);
  PetscCall(sim_destroy(sim));
  PetscFunctionReturn(code);
}

char *member_run(const Study *study, Member *member, MPI_Comm group, Watcher watcher, Visitor visitor)
{
  Sim *sim;
  PetscErrorCode code = sim_read_quietly(group, member->deck, &sim);
  sim->watcher = watcher;
  sim->stopping.study_folder = study->request.folder;
  /* Without a checkpoint, an unfinished member has nothing to go on from. */
  char *checkpoint = !code && study->request.restart ? checkpoint_find_newest(&sim->world, member->folder) : NULL;
  if (!code) code = sim_run(sim, member->folder, checkpoint ? RESULTS_RELOAD : RESULTS_REPLACE);
  free(checkpoint);
  if (!code && visitor.visit && clock_reason_to_end(&sim->clock)) code = visitor.visit(visitor.self, member, sim);
  char *failure = code ? text_format("%s", error_message()) : NULL;
  if (sim_destroy(sim) && !failure) failure = text_format("%s", error_message());
  return failure;
}

typedef struct {
  Study *study;
  const Member *member;
  Progress *progress;
} Solo;

static void show_progress(void *self, const World *world, const Step *step, double done)
{
  const Solo *solo = self;
  for (size_t i = 0; i < world->warnings.count; i++)
    study_relay_warning(solo->study, solo->member, world->warnings.items[i]);
  progress_update(solo->progress, step, done);
}

void member_run_alone(Study *study, Member *member, Visitor visitor)
{
  if (study->world.rank == 0) member_announce(member);
  Solo solo = {study, member, progress_begin(&study->world)};
  char *failure = member_run(study, member, study->world.comm, (Watcher){show_progress, &solo}, visitor);
  progress_end(solo.progress);
  if (study->world.rank == 0) member_settle(study, member, failure);
  free(failure);
}
