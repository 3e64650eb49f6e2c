#include "sim/signals.h"

#include <signal.h>
#include <stdatomic.h>
#include <time.h>

#include "core/memory.h"

static const int requests[] = {SIGTERM, SIGINT, SIGUSR1, SIGUSR2, SIGXCPU};
static atomic_bool asked;
static atomic_llong first_interrupt; /* in milliseconds; 0 before it */

static long long milliseconds_now(void)
{
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec * 1000LL + now.tv_nsec / 1000000 + 1;
}

/* A second Ctrl-C ends the process at once. One that follows within half a second is a launcher's echo of the first. */
static void note_signal(int number)
{
  asked = true;
  if (number != SIGINT) return;
  if (!first_interrupt) first_interrupt = milliseconds_now();
  if (milliseconds_now() - first_interrupt < 500) return;
  signal(SIGINT, SIG_DFL);
  raise(SIGINT);
}

/* A launcher that is ending closes our output before the checkpoint is done. */
static void ignore_failed_writes(void)
{
  const struct sigaction ignore = {.sa_handler = SIG_IGN};
  sigaction(SIGPIPE, &ignore, NULL);
  sigaction(SIGXFSZ, &ignore, NULL);
}

void signals_listen(void)
{
  const struct sigaction note = {.sa_handler = note_signal, .sa_flags = SA_RESTART};
  process_age();
  for (int n = 0; n < LENGTH(requests); n++) sigaction(requests[n], &note, NULL);
  ignore_failed_writes();
}

void signals_leave_plain(void)
{
  for (int n = 0; n < LENGTH(requests); n++) sigaction(requests[n], &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
  ignore_failed_writes();
}

bool signals_ask_to_stop(void)
{
  return asked;
}

double process_age(void)
{
  static long long born;
  if (!born) born = milliseconds_now();
  return (double)(milliseconds_now() - born) / 1000;
}
