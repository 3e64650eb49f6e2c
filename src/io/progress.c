/* The time left comes from the pace over the latest part of the run, since steps shorten as a flow speeds up. */
#include "io/progress.h"

#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "core/text.h"
#include "io/terminal.h"

/* In seconds. A log's lines thin out as the run goes on. */
#define BAR_INTERVAL 0.1
#define SHORTEST_LINE_INTERVAL 5.0
#define LONGEST_LINE_INTERVAL 300.0
#define SHORTEST_PACE_WINDOW 2.0

enum { NARROWEST_BAR = 10, WIDEST_BAR = 50, USUAL_STATUS_WIDTH = 52 };

typedef struct {
  double seconds, done;
} Mark;

struct Progress {
  bool silent;
  int terminal; /* -1 for a log */
  double began, next_print;
  Step step;
  Mark now, newer, older; /* the pace is measured from `older` */
  bool started, printed_latest;
};

Progress *progress_begin(const World *world)
{
  Progress *progress = NEW(Progress, 1);
  progress->silent = world->rank != 0;
  progress->terminal = progress->silent ? -1 : terminal_open();
  progress->began = MPI_Wtime();
  return progress;
}

static void add_duration(Text *text, double seconds)
{
  const long whole = lround(lesser(seconds, 1e9));
  if (whole >= 3600)
    text_add(text, "%ld:%02ld:%02ld", whole / 3600, whole / 60 % 60, whole % 60);
  else
    text_add(text, "%ld:%02ld", whole / 60, whole % 60);
}

/* The most wanted comes first, since a narrow terminal cuts the end off. */
static char *describe(const Progress *progress)
{
  const Mark now = progress->now, older = progress->older;
  Text text = {0};
  text_add(&text, "%3d%%  ", (int)(100 * now.done + 1e-9));
  if (now.done >= 1) {
    text_add(&text, "took ");
    add_duration(&text, now.seconds);
  } else if (now.done > older.done) {
    add_duration(&text, (1 - now.done) * (now.seconds - older.seconds) / (now.done - older.done));
    text_add(&text, " left");
  } else {
    text_add(&text, "-:-- left");
  }
  text_add(&text, "  step %" PRId64 "  t %.5g  dt %.3g", progress->step.number, progress->step.end, progress->step.dt);
  return text.chars;
}

/* The line fills the terminal exactly, so whatever else is printed, such as a warning, starts on a new one. */
static void draw_bar(const Progress *progress, const char *status)
{
  int width = terminal_width(progress->terminal);
  const int length = (int)lesser(width - USUAL_STATUS_WIDTH - 3, WIDEST_BAR);
  Text line = {0};
  text_add(&line, "\r");
  if (length >= NARROWEST_BAR) {
    text_add(&line, "[");
    for (int i = 0; i < length; i++) text_add(&line, i + 1 <= progress->now.done * length ? "#" : "-");
    text_add(&line, "] ");
    width -= length + 3;
  }
  printf("%s%-*.*s", line.chars, width, width, status);
  free(line.chars);
}

static void print(Progress *progress)
{
  char *status = describe(progress);
  const double seconds = progress->now.seconds;
  if (progress->terminal >= 0) {
    draw_bar(progress, status);
    progress->next_print = seconds + BAR_INTERVAL;
  } else {
    printf("%s\n", status);
    progress->next_print = seconds + clamp(seconds / 10, SHORTEST_LINE_INTERVAL, LONGEST_LINE_INTERVAL);
  }
  fflush(stdout);
  free(status);
  progress->printed_latest = true;
}

void progress_update(Progress *progress, const Step *step, double done)
{
  if (progress->silent) return;
  const Mark now = {MPI_Wtime() - progress->began, lesser(greater(done, 0), 1)};
  if (!progress->started && step->number > 1) progress->older = progress->newer = now; /* a restart */
  if (now.seconds - progress->newer.seconds > greater(SHORTEST_PACE_WINDOW, now.seconds / 5)) {
    progress->older = progress->newer;
    progress->newer = now;
  }
  progress->now = now;
  progress->step = *step;
  progress->started = true;
  progress->printed_latest = false;
  if (now.seconds >= progress->next_print) print(progress);
}

void progress_end(Progress *progress)
{
  if (!progress) return;
  if (progress->started && !progress->printed_latest) print(progress);
  if (progress->terminal >= 0) {
    if (progress->started) printf("\n");
    fflush(stdout);
    close(progress->terminal);
  }
  free(progress);
}
