/* The time loop, and what comes before and after it. */
#include <inttypes.h>
#include <stdarg.h>
#include <string.h>
#include <unistd.h>

#include "io/folder.h"
#include "io/progress.h"
#include "io/summary.h"
#include "sim/restart.h"
#include "sim/signals.h"

static PetscErrorCode write_output(Sim *sim, const Step *step)
{
  Timers *timers = &sim->world.timers;
  Past *past = &sim->past;
  PetscFunctionBeginUser;
  const bool last = clock_reason_to_end(&sim->clock);
  if ((clock_take(&sim->clock, CADENCE_FRAMES) || last) && past->frame_step != step->number) {
    if (deck_find(deck_root(sim->deck), "output"))
      PetscCall(stage_run(timers, (Stage){"frames", frames_write, sim->frames}, step));
    PetscCall(diagnostics_write_lines(sim->diagnostics, step, last));
    past->frame_step = step->number;
  }
  PetscFunctionReturn(0);
}

static PetscErrorCode write_checkpoint(void *self, const Step *step)
{
  Sim *sim = self;
  const double began = process_age();
  PetscFunctionBeginUser;
  frames_sync(sim->frames);
  diagnostics_sync(sim->diagnostics);
  PetscCall(checkpoint_write(&sim->world, sim->folder, step, sim->stopping.keep));
  stopping_note_checkpoint(&sim->stopping, began);
  sim->past.checkpoint_step = step->number;
  PetscFunctionReturn(0);
}

static PetscErrorCode keep_state(Sim *sim, const Step *step)
{
  if (sim->past.checkpoint_step == step->number) return 0;
  return stage_run(&sim->world.timers, (Stage){"checkpoints", write_checkpoint, sim}, step);
}

/* A script that fails has not harmed the state, so that is kept for when the script has been mended. */
static PetscErrorCode look_in(Sim *sim, const Step *step)
{
  if (!clock_take(&sim->clock, CADENCE_INSITU) || sim->past.insitu.step == step->number) return 0;
  const PetscErrorCode code = stage_run(&sim->world.timers, (Stage){"insitu", insitu_run, sim->insitu}, step);
  if (!code || !sim->stopping.checkpoints) return code;
  char *cause = text_format("%s", error_message());
  (void)keep_state(sim, step);
  (void)error_raise(code, "%s", cause);
  free(cause);
  return code;
}

/* Writes what is due after a step, and decides whether it was the last. */
static PetscErrorCode close_step(Sim *sim, const Step *step, Outcome *outcome)
{
  Verdict verdict;
  PetscFunctionBeginUser;
  outcome->steps = step->number;
  outcome->time = step->end;
  PetscCall(write_output(sim, step));
  PetscCall(look_in(sim, step));
  PetscCall(stopping_poll(&sim->stopping, &sim->world, sim->folder, &verdict));
  const char *end = clock_reason_to_end(&sim->clock);
  /* A run that has a checkpoint gets one at its end too, or the next restart would go back to that. */
  const bool kept_at_end = sim->stopping.checkpoints || sim->past.checkpoint_step >= 0;
  if (clock_passes_checkpoint(&sim->clock) || verdict.checkpoint || verdict.reason || (end && kept_at_end))
    PetscCall(keep_state(sim, step));
  if (verdict.reason && sim->world.rank == 0) stopping_remove_file(sim->folder);
  outcome->reason = end ? end : verdict.reason;
  outcome->status = end ? "finished" : "stopped";
  PetscFunctionReturn(0);
}

static PetscErrorCode record(Sim *sim, const Step *step)
{
  return stage_run(&sim->world.timers, (Stage){"diagnostics", diagnostics_record, sim->diagnostics}, step);
}

/* The outcome's steps and time are those of the last step that was completed. */
static PetscErrorCode step_to_the_end(Sim *sim, Progress *progress, Outcome *outcome)
{
  Step step = clock_reported_step(&sim->clock);
  PetscFunctionBeginUser;
  if (sim->past.checkpoint_step < 0) PetscCall(record(sim, &step));
  PetscCall(close_step(sim, &step, outcome));
  while (!outcome->reason) {
    const double began = MPI_Wtime();
    const Traffic before = traffic_so_far();
    PetscCall(sim_take_step(sim));
    step = clock_reported_step(&sim->clock);
    PetscCall(record(sim, &step));
    sim->past.stepping_seconds += MPI_Wtime() - began;
    traffic_add_step(&outcome->traffic, before);
    PetscCall(close_step(sim, &step, outcome));
    const double done = clock_share_done(&sim->clock);
    progress ? progress_update(progress, &step, done)
             : sim->watcher.notice(sim->watcher.self, &sim->world, &step, done);
  }
  if (clock_reason_to_end(&sim->clock)) diagnostics_finish(sim->diagnostics, &step);
  if (sim->insitu) PetscCall(insitu_finish(sim->insitu));
  PetscFunctionReturn(0);
}

static void say(const World *world, const char *format, ...) __attribute__((format(printf, 2, 3)));
static void say(const World *world, const char *format, ...)
{
  if (world->rank != 0 || world->quiet) return;
  va_list arguments;
  va_start(arguments, format);
  vprintf(format, arguments);
  va_end(arguments);
  fflush(stdout);
}

static PetscErrorCode open_folder(Sim *sim, bool force)
{
  const Text *restarts = &sim->past.restarts;
  PetscFunctionBeginUser;
  if (sim->checkpoint) {
    say(&sim->world, "%s", restarts->chars + sim->past.latest_restart);
    PetscCall(restart_rewind_folder(sim, sim->folder));
  } else {
    PetscCall(folder_prepare(&sim->world, sim->folder, force, &sim->lock));
    summary_reserve(&sim->world, sim->folder);
    if (sim->insitu) insitu_warn_of_leftovers(sim->insitu);
  }
  char *resolved = deck_as_yaml(sim->deck),
       *text = text_format("%s%s", resolved, restarts->length ? restarts->chars : "");
  const PetscErrorCode code = folder_write_text(&sim->world, sim->folder, "deck.yaml", text);
  free(resolved);
  free(text);
  PetscFunctionReturn(code);
}

/* PETSc would ignore a misspelt option in silence. Some are read only by the first solve, so this comes last. */
PetscErrorCode sim_warn_of_unused_options(World *world)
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

static char *describe_failure(const Sim *sim)
{
  const char *stage = sim->world.timers.failed;
  Text text = {0};
  text_add(&text, "step %" PRId64 " (t = %g), stage %s: %s", sim->clock.step.number, sim->clock.step.end,
           stage ? stage : "set-up", error_message());
  if (sim->past.checkpoint_step >= 0)
    text_add(&text, "\n--restart continues from the checkpoint of step %" PRId64, sim->past.checkpoint_step);
  return text.chars;
}

static PetscErrorCode conclude(Sim *sim, PetscErrorCode code, Outcome *outcome)
{
  char *message = code ? describe_failure(sim) : NULL;
  PetscFunctionBeginUser;
  if (code) {
    outcome->status = "failed";
    outcome->reason = "error";
    outcome->message = message;
  } else if (outcome->traffic.steps > 0 || !outcome->steps) {
    PetscCall(sim_warn_of_unused_options(&sim->world));
  }
  outcome->bodies = sim->rigid ? rigid_owned_count(sim->rigid) : 0;
  outcome->total_seconds = MPI_Wtime() - sim->born;
  outcome->stepping_seconds = sim->past.stepping_seconds;
  const PetscErrorCode written = summary_write(&sim->world, sim->folder, outcome);
  if (!code && !clock_reason_to_end(&sim->clock))
    say(&sim->world, "Stopped (%s) with a checkpoint at step %" PRId64 ", t = %g; --restart continues.\n",
        outcome->reason, outcome->steps, outcome->time);
  if (!code) PetscFunctionReturn(written);
  /* The first cause matters more than a summary that could not be written. */
  code = error_raise(ERROR_RUN, "%s", message);
  free(message);
  PetscFunctionReturn(code);
}

PetscErrorCode sim_run(Sim *sim, const char *folder, EarlierResults earlier)
{
  Outcome outcome = {0};
  const bool restarts = earlier == RESULTS_CONTINUE || earlier == RESULTS_RELOAD;
  bool finished = false;
  PetscFunctionBeginUser;
  PetscCall(caches_spare(&sim->world, deck_root(sim->deck), folder, false));
  PetscCall(folder_claim(&sim->world, folder, earlier != RESULTS_REFUSE, &sim->lock));
  /* Results that appear in a folder which was not there are another run's. */
  const bool force = earlier == RESULTS_REPLACE || (restarts && !access(folder, F_OK));
  if (restarts) PetscCall(restart_begin(sim, folder, &finished));
  finished = finished && earlier == RESULTS_CONTINUE;
  if (finished) say(&sim->world, "The run in %s has finished already.\n", folder);
  if (finished) PetscFunctionReturn(0);

  PetscErrorCode code = sim_build(sim, folder);
  if (!code && sim->insitu) code = insitu_start(sim->insitu);
  if (code && code != ERROR_INPUT && !sim->checkpoint) PetscCall(open_folder(sim, force)); /* for the summary */
  if (!code) code = open_folder(sim, force);
  if (code == ERROR_INPUT) PetscFunctionReturn(code);
  if (!code) {
    Progress *progress = sim->watcher.notice ? NULL : progress_begin(&sim->world);
    code = step_to_the_end(sim, progress, &outcome);
    progress_end(progress);
  }
  PetscFunctionReturn(conclude(sim, code, &outcome));
}
