#include "sim/restart.h"

#include <inttypes.h>
#include <string.h>

#include "io/folder.h"
#include "io/summary.h"

static void note_timers(const Timers *timers, Text *lines)
{
  lines->length = 0;
  for (size_t n = 0; n < timers->rows.count; n++)
    text_add(lines, "%.9g %s\n", timers->rows.items[n].seconds, timers->rows.items[n].name);
}

static PetscErrorCode fill_state(void *self, View *view)
{
  Sim *sim = self;
  Clock *clock = &sim->clock;
  Past *past = &sim->past;
  past->warnings.length = 0;
  for (size_t n = 0; n < sim->world.warnings.count; n++)
    text_add(&past->warnings, "%s%c", sim->world.warnings.items[n], '\0');
  note_timers(&sim->world.timers, &past->timers);
  past->seconds = MPI_Wtime() - sim->born;
  past->dt_max = clock->dt_max;

  view_add_text(view, "settings", &past->settings);
  view_add_text(view, "restarts", &past->restarts);
  view_add_text(view, "warnings", &past->warnings);
  view_add_text(view, "stage_seconds", &past->timers);
  view_add_shared(view, "seconds", VALUE_FLOAT64, 1, &past->seconds);
  view_add_shared(view, "stepping_seconds", VALUE_FLOAT64, 1, &past->stepping_seconds);
  view_add_shared(view, "checkpoint_seconds", VALUE_FLOAT64, 1, &sim->stopping.checkpoint_seconds);
  view_add_shared(view, "step", VALUE_INT64, 1, &clock->step.number);
  view_add_shared(view, "step_start", VALUE_FLOAT64, 1, &clock->step.start);
  view_add_shared(view, "step_end", VALUE_FLOAT64, 1, &clock->step.end);
  view_add_shared(view, "dt", VALUE_FLOAT64, 1, &clock->step.dt);
  view_add_shared(view, "full_dt", VALUE_FLOAT64, 1, &clock->step.full_dt);
  view_add_shared(view, "dt_max", VALUE_FLOAT64, 1, &past->dt_max);
  view_add_shared(view, "anchor", VALUE_FLOAT64, 1, &clock->anchor);
  view_add_shared(view, "equal_steps", VALUE_INT64, 1, &clock->equal_steps);
  view_add_shared(view, "frame_step", VALUE_INT64, 1, &past->frame_step);
  view_add_shared(view, "insitu_step", VALUE_INT64, 1, &past->insitu.step);
  view_add_shared(view, "insitu_calls", VALUE_INT64, 1, &past->insitu.calls);
  view_add_text(view, "insitu_memory", &past->insitu.memory);
  return 0;
}

/* For rank 0. Raises a refusal again, with its remedies. */
static PetscErrorCode compare_settings(const Sim *sim, const char *earlier, Text *changes)
{
  if (!deck_compare(sim->deck, earlier, changes)) return 0;
  const bool is_grid = strstr(error_message(), ": domain.cells: ");
  return error_raise(ERROR_INPUT, "%s; put it back, or start a new run with --force or another --out%s",
                     error_message(), is_grid ? " (gas.initial.from can start it from this one's gas)" : "");
}

/* For rank 0. The notes become comments of deck.yaml. */
static PetscErrorCode note_restart(Sim *sim)
{
  Past *past = &sim->past;
  PetscFunctionBeginUser;
  PetscCall(compare_settings(sim, past->settings.chars, &past->changes));
  text_add(&past->restarts, "# Restarted from step %" PRId64 " (t = %.9g) on %d rank%s.\n", sim->clock.step.number,
           sim->checkpoint->time, sim->world.ranks, sim->world.ranks > 1 ? "s" : "");
  for (const char *line = past->changes.chars, *end; line && (end = strchr(line, '\n')); line = end + 1)
    text_add(&past->restarts, "#   %.*s\n", (int)(end - line), line);
  if (past->dt_max != sim->clock.dt_max && sim->clock.fixed_dt == 0 && !deck_find(deck_root(sim->deck), "time.dt_max"))
    text_add(&past->restarts, "#   so the longest step was %g s and is now %g s\n", past->dt_max, sim->clock.dt_max);
  PetscFunctionReturn(0);
}

static void recall_warnings(World *world, const Text *warnings)
{
  const bool quiet = world->quiet;
  world->quiet = true;
  for (size_t at = 0; at < warnings->length; at += strlen(warnings->chars + at) + 1)
    world_warn(world, "%s", warnings->chars + at);
  world->quiet = quiet;
}

static PetscErrorCode recall_timers(Timers *timers, const Text *lines)
{
  PetscFunctionBeginUser;
  for (char *at = lines->chars, *end; lines->length && (end = strchr(at, '\n')); at = end + 1) {
    const double seconds = strtod(at, &at);
    *end = '\0';
    PetscCall(timers_credit(timers, at + 1, seconds));
  }
  PetscFunctionReturn(0);
}

static void take_settings(Sim *sim)
{
  char *settings = sim->world.rank == 0 ? deck_settings(deck_root(sim->deck)) : NULL;
  sim->past.settings.length = 0;
  if (settings) text_add(&sim->past.settings, "%s", settings);
  free(settings);
}

static PetscErrorCode restore_state(void *self, const View *saved)
{
  Sim *sim = self;
  Past *past = &sim->past;
  (void)saved;
  PetscFunctionBeginUser;
  past->latest_restart = past->restarts.length;
  PetscCall(error_agree(sim->world.comm, sim->world.rank == 0 ? note_restart(sim) : 0));
  take_settings(sim);
  recall_warnings(&sim->world, &past->warnings);
  PetscCall(recall_timers(&sim->world.timers, &past->timers));
  sim->born -= past->seconds;
  past->checkpoint_step = sim->clock.step.number;
  PetscFunctionReturn(clock_resume(&sim->clock, deck_root(sim->deck)));
}

void restart_keep_state(Sim *sim)
{
  sim->past = (Past){.frame_step = -1, .checkpoint_step = -1, .insitu.step = -1};
  take_settings(sim);
  LIST_PUSH(sim->world.state, (StateView){"run", VIEW_POINTS, fill_state, restore_state, sim});
}

/* The settings of the folder's deck.yaml, or NULL if that cannot be resolved. The caller frees them. */
static char *read_settings(const char *folder)
{
  char *path = text_format("%s/deck.yaml", folder), *settings = NULL;
  Deck *deck = NULL;
  Sim *earlier = NULL;
  if (!deck_load(PETSC_COMM_SELF, path, &deck) && !sim_read_quietly(PETSC_COMM_SELF, deck, &earlier))
    settings = deck_settings(deck_root(earlier->deck));
  if (earlier) (void)sim_destroy(earlier);
  deck_free(deck);
  free(path);
  return settings;
}

#define HOUSEKEEPING "time.wall_limit checkpoint"
#define NO_PHYSICS HOUSEKEEPING " time.end time.steps output insitu probes"

/* The first change of a setting that is not in the word list, nor in one of its sections; or NULL. */
static const char *change_beyond(const Text *changes, const char *paths)
{
  for (const char *line = changes->chars; line && *line; line = strchr(line, '\n') + 1) {
    char *path = text_format("%.*s", (int)strcspn(line, " "), line);
    bool listed = words_find(paths, path) >= 0;
    path[strcspn(path, ".")] = '\0';
    listed = listed || words_find(paths, path) >= 0;
    free(path);
    if (!listed) return line;
  }
  return NULL;
}

static int line_length(const char *line)
{
  return (int)strcspn(line, "\n");
}

/* For rank 0. Results without a checkpoint are given up only for the same run, or for one that mends a failure. */
static PetscErrorCode judge_without_checkpoint(Sim *sim, const char *folder, int *finished)
{
  static const char remedy[] = "give --force to run from the start, or --out for another folder";
  if (!folder_holds_results(folder)) return 0;
  char *earlier = read_settings(folder);
  const bool is_comparable = earlier && !deck_compare(sim->deck, earlier, &sim->past.changes);
  free(earlier);
  InputCheck(is_comparable, "%s holds results of another deck, and no checkpoint to restart from; %s", folder, remedy);
  *finished = summary_has_status(folder, "finished");
  const char *change = change_beyond(&sim->past.changes, *finished ? HOUSEKEEPING : NO_PHYSICS);
  InputCheck(!change || summary_has_status(folder, "failed"),
             "%s holds %s run and no checkpoint to go on from, and %.*s; %s", folder,
             *finished ? "a finished" : "an unfinished", line_length(change), change, remedy);
  if (!*finished) world_warn(&sim->world, "%s has no checkpoint, so the run starts again from time 0", folder);
  return 0;
}

/* For rank 0. The folder's deck.yaml must not come to show settings with which no step was taken. */
static PetscErrorCode judge_with_checkpoint(const Sim *sim, const char *folder, int *finished)
{
  if (!clock_reason_to_end(&sim->clock)) return 0;
  const char *change = change_beyond(&sim->past.changes, NO_PHYSICS);
  DeckCheck(
      !change, deck_find(deck_root(sim->deck), "time"),
      "the checkpoint is at the run's end already, and %.*s; extend the run, or give --force to run from the start",
      line_length(change), change);
  *finished = !change_beyond(&sim->past.changes, HOUSEKEEPING) && summary_has_status(folder, "finished");
  return 0;
}

PetscErrorCode restart_begin(Sim *sim, const char *folder, bool *finished)
{
  World *world = &sim->world;
  PetscErrorCode code = 0;
  int over = false;
  PetscFunctionBeginUser;
  PetscCall(checkpoint_open_latest(world, folder, &sim->checkpoint));
  if (sim->checkpoint) PetscCall(checkpoint_restore(sim->checkpoint));
  if (world->rank == 0)
    code = sim->checkpoint ? judge_with_checkpoint(sim, folder, &over) : judge_without_checkpoint(sim, folder, &over);
  PetscCall(error_agree(world->comm, code));
  PetscCallMPI(MPI_Bcast(&over, 1, MPI_INT, 0, world->comm));
  *finished = over;
  PetscFunctionReturn(0);
}

static PetscErrorCode remove_later_files(const Sim *sim, const char *folder)
{
  PetscFunctionBeginUser;
  folder_reopen(folder);
  summary_reserve(&sim->world, folder);
  PetscCall(folder_remove_from(folder, CHECKPOINT_FOLDER, CHECKPOINT_PATTERN, sim->clock.step.number + 1));
  PetscFunctionReturn(insitu_rewind(folder, &sim->past.insitu));
}

PetscErrorCode restart_rewind_folder(Sim *sim, const char *folder)
{
  const World *world = &sim->world;
  const Step step = {sim->checkpoint->step, .end = sim->checkpoint->time};
  PetscFunctionBeginUser;
  checkpoint_close(sim->checkpoint);
  sim->checkpoint = NULL;
  PetscCall(error_agree(world->comm, world->rank == 0 ? remove_later_files(sim, folder) : 0));
  PetscCall(frames_rewind(sim->frames));
  PetscFunctionReturn(diagnostics_rewind(sim->diagnostics, &step));
}
