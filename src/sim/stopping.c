#include "sim/stopping.h"

#include <unistd.h>

#include "io/folder.h"
#include "sim/signals.h"

const Key checkpoint_keys[] = {
    {"every", KEY_NUMBER, NULL, "s", "simulated time between checkpoints, from 0; there is always one at the end",
     .range = "(0, inf)"},
    {"wall_every", KEY_NUMBER, NULL, "s", "wall-clock time between checkpoints", .range = "(0, inf)"},
    {"keep", KEY_INTEGER, "2", NULL, "how many of the latest stay", .range = "[2, 1000000]"},
    {0}};

/* Seconds between looks for a STOP file: a cluster's file system is shared by everyone. */
static const double look_interval = 0.1;
/* Of process_age. A step can be quicker. */
static const double clock_tick = 0.001;
/* The next step and the checkpoint may take this much longer than those so far. */
static const double caution = 1.5;
/* The share of the wall limit that is left for a checkpoint, if none has been timed. */
static const double untimed_share = 0.05;

void stopping_read(const DeckNode *root, Stopping *stopping)
{
  const DeckNode *limit = deck_find(root, "time.wall_limit"), *every = deck_find(root, "checkpoint.wall_every");
  const bool checkpoints = deck_find(root, "checkpoint");
  *stopping = (Stopping){.checkpoints = checkpoints,
                         .keep = checkpoints ? deck_integer(root, "checkpoint.keep") : 2,
                         .wall_limit = limit ? deck_number(limit, "") : INFINITY,
                         .wall_every = every ? deck_number(every, "") : INFINITY,
                         .last_look = -INFINITY,
                         .last_checkpoint = process_age()};
}

static bool finds_stop_file(Stopping *stopping, const char *folder, double now)
{
  if (now - stopping->last_look < look_interval) return false;
  stopping->last_look = now;
  return folder_holds(folder, STOP_FILE) || (stopping->study_folder && folder_holds(stopping->study_folder, STOP_FILE));
}

/* Never before the first step, or a job that requeues itself would never get anywhere. */
static bool is_out_of_time(const Stopping *stopping, double now)
{
  if (!stopping->polls || !isfinite(stopping->wall_limit)) return false;
  const double checkpoint =
      stopping->checkpoint_seconds > 0 ? caution * stopping->checkpoint_seconds : untimed_share * stopping->wall_limit;
  return now + caution * stopping->slowest_step + checkpoint >= stopping->wall_limit;
}

PetscErrorCode stopping_poll(Stopping *stopping, const World *world, const char *folder, Verdict *verdict)
{
  enum { STOP_FILE_FOUND = 1, SIGNALLED = 2, OUT_OF_TIME = 4, CHECKPOINT_DUE = 8 };
  const double now = process_age();
  PetscFunctionBeginUser;
  if (stopping->polls) stopping->slowest_step = greater(stopping->slowest_step, now - stopping->last_poll);
  int news = signals_ask_to_stop() ? SIGNALLED : 0;
  if (world->rank == 0 && finds_stop_file(stopping, folder, now)) news |= STOP_FILE_FOUND;
  if (is_out_of_time(stopping, now)) news |= OUT_OF_TIME;
  if (now - stopping->last_checkpoint >= stopping->wall_every - clock_tick) news |= CHECKPOINT_DUE;
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &news, 1, MPI_INT, MPI_BOR, world->comm));
  stopping->last_poll = now;
  stopping->polls++;
  *verdict = (Verdict){news & STOP_FILE_FOUND ? "stop_file"
                       : news & SIGNALLED     ? "signal"
                       : news & OUT_OF_TIME   ? "wall_limit"
                                              : NULL,
                       news & CHECKPOINT_DUE};
  PetscFunctionReturn(0);
}

void stopping_note_checkpoint(Stopping *stopping, double began)
{
  stopping->last_checkpoint = process_age();
  stopping->checkpoint_seconds = greater(stopping->checkpoint_seconds, stopping->last_checkpoint - began);
}

void stopping_remove_file(const char *folder)
{
  char *path = text_format("%s/" STOP_FILE, folder);
  unlink(path);
  free(path);
}
