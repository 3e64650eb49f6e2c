/* The time loop. */
#include <string.h>

#include "io/folder.h"
#include "io/progress.h"
#include "io/summary.h"
#include "sim/sim.h"

/* Longer than any step that a deck could mean, in seconds. */
static const double ages = 1e12;

PetscErrorCode sim_full_step(Sim *sim, double *dt)
{
  const Clock *clock = &sim->clock;
  const DeckNode *time = deck_find(deck_root(sim->deck), "time");
  PetscFunctionBeginUser;
  *dt = clock->fixed_dt;
  if (*dt > 0) PetscFunctionReturn(0);
  *dt = INFINITY;
  if (sim->rigid) PetscCall(rigid_step_limit(sim->rigid, clock->step.end, dt));
  *dt = lesser(lesser(*dt, clock_longest_step(clock)), ages);
  if (sim->gas)
    PetscCall(gas_step_limit(sim->gas, clock->step.end, clock->cfl, sim->obstacles ? obstacles_rate(sim->obstacles) : 0,
                             *dt, dt));
  DeckCheck(*dt < ages, time, "nothing moves, so nothing sets the step's length; give dt, dt_max or end");
  RunCheck(*dt > 1e-12 * clock->step.end && *dt > 0,
           "the step has shrunk to %g s, so the flow is blowing up; check the forces", *dt);
  PetscFunctionReturn(0);
}

static PetscErrorCode choose_step(void *self, const Step *step)
{
  Sim *sim = self;
  double dt;
  (void)step;
  PetscFunctionBeginUser;
  PetscCall(sim_full_step(sim, &dt));
  clock_advance(&sim->clock, dt);
  PetscFunctionReturn(0);
}

static PetscErrorCode take_step(Sim *sim)
{
  Timers *timers = &sim->world.timers;
  PetscFunctionBeginUser;
  PetscCall(stage_run(timers, (Stage){"step_length", choose_step, sim}, &sim->clock.step));
  for (size_t n = 0; n < sim->stages.count; n++) PetscCall(stage_run(timers, sim->stages.items[n], &sim->clock.step));
  PetscFunctionReturn(0);
}

static PetscErrorCode write_what_is_due(Sim *sim, const Step *step)
{
  Timers *timers = &sim->world.timers;
  PetscFunctionBeginUser;
  const bool last = clock_reason_to_end(&sim->clock);
  const bool due = (sim->frames && clock_take(&sim->clock, CADENCE_FRAMES)) || last;
  if (due && sim->frames) PetscCall(stage_run(timers, (Stage){"frames", frames_write, sim->frames}, step));
  if (due) PetscCall(diagnostics_write_lines(sim->diagnostics, step, last));
  if (sim->insitu && clock_take(&sim->clock, CADENCE_INSITU))
    PetscCall(stage_run(timers, (Stage){"insitu", insitu_run, sim->insitu}, step));
  PetscFunctionReturn(0);
}

/* The outcome's steps and time are those of the last step that was completed. */
static PetscErrorCode step_to_the_end(Sim *sim, Progress *progress, Outcome *outcome)
{
  PetscFunctionBeginUser;
  for (bool initial = true; !outcome->reason; initial = false) {
    const double began = MPI_Wtime();
    const Traffic before = traffic_so_far();
    if (!initial) PetscCall(take_step(sim));
    const Step step = clock_reported_step(&sim->clock);
    PetscCall(stage_run(&sim->world.timers, (Stage){"diagnostics", diagnostics_record, sim->diagnostics}, &step));
    if (!initial) outcome->stepping_seconds += MPI_Wtime() - began;
    if (!initial) traffic_add_step(&outcome->traffic, before);
    outcome->steps = step.number;
    outcome->time = step.end;
    PetscCall(write_what_is_due(sim, &step));
    const double done = clock_share_done(&sim->clock);
    if (!initial && progress) progress_update(progress, &step, done);
    if (!initial && !progress) sim->watcher.notice(sim->watcher.self, &sim->world, &step, done);
    outcome->reason = clock_reason_to_end(&sim->clock);
  }
  if (sim->insitu) PetscCall(insitu_finish(sim->insitu));
  PetscFunctionReturn(0);
}

static PetscErrorCode open_folder(Sim *sim, const char *folder, bool force)
{
  PetscFunctionBeginUser;
  PetscCall(folder_prepare(&sim->world, folder, force));
  char *resolved = deck_as_yaml(sim->deck);
  const PetscErrorCode code = folder_write_text(&sim->world, folder, "deck.yaml", resolved);
  free(resolved);
  PetscFunctionReturn(code);
}

/* PETSc would ignore a misspelt option in silence. Some are read only by the first solve, so this comes last. */
static PetscErrorCode warn_of_unused_options(World *world)
{
  PetscInt count;
  char **names, **values;
  PetscFunctionBeginUser;
  PetscCall(PetscOptionsLeftGet(NULL, &count, &names, &values));
  for (PetscInt n = 0; n < count; n++) {
    const bool read_at_exit = !strncmp(names[n], "log_", 4) || !strncmp(names[n], "options_", 8) ||
                              !strncmp(names[n], "memory_", 7) || !strncmp(names[n], "malloc_", 7);
    if (!read_at_exit)
      world_warn(world, "command line: the PETSc option -%s had no effect; check its spelling", names[n]);
  }
  PetscFunctionReturn(PetscOptionsLeftRestore(NULL, &count, &names, &values));
}

static PetscErrorCode conclude(Sim *sim, const char *folder, PetscErrorCode code, Outcome *outcome)
{
  char *message = NULL;
  PetscFunctionBeginUser;
  if (code) {
    const char *stage = sim->world.timers.failed;
    message = text_format("step %lld (t = %g), stage %s: %s", (long long)sim->clock.step.number, sim->clock.step.end,
                          stage ? stage : "set-up", error_message());
    outcome->status = "failed";
    outcome->reason = "error";
    outcome->message = message;
  } else {
    PetscCall(warn_of_unused_options(&sim->world));
  }
  outcome->bodies = sim->rigid ? rigid_owned_count(sim->rigid) : 0;
  outcome->total_seconds = MPI_Wtime() - sim->born;
  const PetscErrorCode written = summary_write(&sim->world, folder, outcome);
  if (!code) PetscFunctionReturn(written);
  /* The first cause matters more than a summary that could not be written. */
  code = PetscError(PETSC_COMM_SELF, __LINE__, __func__, __FILE__, ERROR_RUN, PETSC_ERROR_INITIAL, "%s", message);
  free(message);
  PetscFunctionReturn(code);
}

PetscErrorCode sim_run(Sim *sim, const char *folder, bool force)
{
  Outcome outcome = {.status = "finished"};
  PetscFunctionBeginUser;
  PetscErrorCode code = sim_build(sim, folder);
  if (!code && sim->insitu) code = insitu_start(sim->insitu);
  if (code == ERROR_INPUT) PetscFunctionReturn(code);
  PetscCall(open_folder(sim, folder, force));
  if (!code) {
    Progress *progress = sim->watcher.notice ? NULL : progress_begin(&sim->world);
    code = step_to_the_end(sim, progress, &outcome);
    progress_end(progress);
  }
  PetscFunctionReturn(conclude(sim, folder, code, &outcome));
}
