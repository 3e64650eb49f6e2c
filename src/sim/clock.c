#include "sim/clock.h"

#include <float.h>

const Key time_keys[] = {
    {"end", KEY_NUMBER, NULL, "s", "when the run ends; give this or steps, or both", .range = "[0, inf)"},
    {"steps", KEY_INTEGER, NULL, NULL, "the most steps that the run takes", .range = "[0, inf)"},
    {"dt", KEY_NUMBER, NULL, "s", "a fixed step; without it the step adapts", .range = "(0, inf)"},
    {"cfl", KEY_NUMBER, "1", NULL, "bound on dt max(sum |u_i| / h_i), counting walls, bodies and acceleration",
     .range = "(0, 1000]", .only_if = "!dt"},
    {"dt_max", KEY_NUMBER, NULL, "s",
     "the longest adaptive step; end / 100 if absent, when anything that drives a gas uses t", .range = "(0, inf)",
     .only_if = "!dt"},
    {"wall_limit", KEY_NUMBER, NULL, "s", "wall-clock time within which the process writes a checkpoint and stops",
     .range = "(0, inf)"},
    {0}};

/* Instants within this share of a step coincide. */
static const double coincidence = 1e-9;

static const double least_driven_steps = 100;

static double number_or(const DeckNode *node, const char *path, double otherwise)
{
  return deck_find(node, path) ? deck_number(node, path) : otherwise;
}

PetscErrorCode clock_read(const DeckNode *root, Clock *clock)
{
  static const char *const intervals[CADENCE_COUNT] = {"output.every", "insitu.every"};
  const DeckNode *time = deck_find(root, "time");
  *clock = (Clock){.end = number_or(time, "end", INFINITY),
                   .last_step = round(number_or(time, "steps", INFINITY)),
                   .fixed_dt = number_or(time, "dt", 0),
                   .cfl = number_or(time, "cfl", 1),
                   .dt_max = number_or(time, "dt_max", INFINITY)};
  DeckCheck(isfinite(clock->end) || isfinite(clock->last_step), time, "the run would never end; give end or steps");
  /* Nothing says how fast an expression of t may change, and a gas at rest would otherwise step over all of it. */
  static const char *const drivers[] = {"domain",      "sources",         "bodies",       "gas.force",
                                        "gas.scalars", "liquid.emitters", "liquid.drains"};
  for (int n = 0;
       n < LENGTH(drivers) && (deck_find(root, "gas") || deck_find(root, "liquid")) && !isfinite(clock->dt_max); n++)
    if (deck_uses(deck_find(root, drivers[n]), "t")) clock->dt_max = clock->end / least_driven_steps;
  for (int n = 0; n < CADENCE_COUNT; n++) clock->cadence[n].every = number_or(root, intervals[n], INFINITY);
  clock->checkpoints.every = number_or(root, "checkpoint.every", INFINITY);
  return 0;
}

double clock_longest_step(const Clock *clock)
{
  double longest = lesser(clock->dt_max, clock->end);
  for (int n = 0; n < CADENCE_COUNT; n++) longest = lesser(longest, clock->cadence[n].every);
  return longest;
}

/* 3 * 0.1 is made 0.3, so that a run which ends there and is continued takes the steps of one that does not. */
double clock_latest_end(const Clock *clock)
{
  return lesser(clock->end, clock->last_step * (clock->fixed_dt > 0 ? clock->fixed_dt : clock_longest_step(clock)));
}

static double next_time(const Cadence *cadence)
{
  if (!isfinite(cadence->every)) return INFINITY;
  const double time = (double)cadence->done * cadence->every;
  const double scale = pow(10, 9 - floor(log10(time))), decimal = round(time * scale) / scale;
  return fabs(decimal - time) <= 2 * DBL_EPSILON * time ? decimal : time;
}

/* An output time wins over an end that coincides with it, for the same reason. */
static double next_landing(const Clock *clock, double slack)
{
  double landing = INFINITY;
  for (int n = 0; n < CADENCE_COUNT; n++)
    if (next_time(&clock->cadence[n]) < landing - slack) landing = next_time(&clock->cadence[n]);
  return clock->end < landing - slack ? clock->end : landing;
}

/* Late in a long run, the rounding of the time itself may exceed 1e-9 of a step. */
static double slack_of(double dt, double time)
{
  return coincidence * dt + 1e-15 * time;
}

void clock_advance(Clock *clock, double full_dt)
{
  const double now = clock->step.end, slack = slack_of(full_dt, now), landing = next_landing(clock, slack);
  const double left = landing - now;
  double dt = full_dt;
  if (left < full_dt - slack)
    dt = left;
  else if (left > full_dt + slack && left < 2 * full_dt - slack)
    dt = left / 2; /* two even steps, not a full one and a sliver */
  if (dt != clock->step.dt) {
    clock->anchor = now;
    clock->equal_steps = 0;
  }
  const double end = clock->anchor + (double)++clock->equal_steps * dt;
  clock->step = (Step){clock->step.number + 1, now, end, dt, full_dt};
}

static bool has_reached(const Clock *clock, double time)
{
  return time - clock->step.end <= 2 * slack_of(clock->step.full_dt, clock->step.end);
}

Step clock_reported_step(const Clock *clock)
{
  Step step = clock->step;
  const double landing = next_landing(clock, slack_of(step.full_dt, step.end));
  if (has_reached(clock, landing)) step.end = has_reached(clock, clock->end) ? clock->end : landing;
  return step;
}

bool clock_take(Clock *clock, int cadence)
{
  Cadence *taken = &clock->cadence[cadence];
  if (!has_reached(clock, next_time(taken))) return false;
  taken->done++;
  return true;
}

/* Counts as done the times that lie before the latest step's end. */
static void catch_up(const Clock *clock, Cadence *cadence)
{
  const double now = clock->step.end;
  cadence->done = (int64_t)lesser(floor(now / cadence->every), 0x1p52);
  cadence->done += next_time(cadence) < now - 2 * slack_of(clock->step.full_dt, now);
}

bool clock_passes_checkpoint(Clock *clock)
{
  if (!has_reached(clock, next_time(&clock->checkpoints))) return false;
  catch_up(clock, &clock->checkpoints);
  clock->checkpoints.done += has_reached(clock, next_time(&clock->checkpoints));
  return true;
}

PetscErrorCode clock_resume(Clock *clock, const DeckNode *root)
{
  const Step *step = &clock->step;
  DeckCheck(clock->end >= step->end - 2 * slack_of(step->full_dt, step->end), deck_find(root, "time.end"),
            "the checkpoint is at t = %.9g already; give a later end, or --force to run from the start", step->end);
  DeckCheck(clock->last_step >= (double)step->number, deck_find(root, "time.steps"),
            "the checkpoint is at step %lld already, and steps count across restarts; give more, or --force to run "
            "from the start",
            (long long)step->number);
  for (int n = 0; n < CADENCE_COUNT; n++) catch_up(clock, &clock->cadence[n]);
  catch_up(clock, &clock->checkpoints);
  return 0;
}

const char *clock_reason_to_end(const Clock *clock)
{
  return has_reached(clock, clock->end) ? "end" : (double)clock->step.number >= clock->last_step ? "steps" : NULL;
}

double clock_share_done(const Clock *clock)
{
  return clock_reason_to_end(clock)
             ? 1
             : greater(clock->step.end / clock->end, (double)clock->step.number / clock->last_step);
}
