/* Chooses the steps, so that they land on the end and on every output time. */
#pragma once

#include "deck/deck.h"

/* Something that happens at 0, every, 2 every, ... */
typedef struct {
  double every; /* infinite if it never happens */
  int64_t done;
} Cadence;

enum { CADENCE_FRAMES, CADENCE_INSITU, CADENCE_COUNT };

typedef struct {
  double end, last_step; /* either may be infinite */
  double fixed_dt;       /* 0 if the step adapts */
  double cfl, dt_max;
  Cadence cadence[CADENCE_COUNT];
  Cadence checkpoints; /* steps do not land on these */
  Step step;           /* the latest */
  /* Time is anchor + equal_steps * dt, which does not drift as a running sum would. */
  double anchor;
  int64_t equal_steps;
} Clock;

extern const Key time_keys[];

PetscErrorCode clock_read(const DeckNode *root, Clock *clock);

/* Call it when a checkpoint has set the latest step. Output that falls on that step comes due again. Refuses an end
 * that lies before it. */
PetscErrorCode clock_resume(Clock *clock, const DeckNode *root);

/* The longest that an adaptive step could ever be; it may be infinite. */
double clock_longest_step(const Clock *clock);
/* The latest time at which the run could end; it may be infinite. */
double clock_latest_end(const Clock *clock);
/* Begins the next step: `full_dt` long, unless it must be shortened to land. */
void clock_advance(Clock *clock, double full_dt);
/* The latest step, with an end that coincides with an output time or the run's end made exactly that. The solvers do
 * not see this rounding, so asking for output cannot change their bits. */
Step clock_reported_step(const Clock *clock);

/* Whether the cadence's next time has come. If so, it counts as done. */
bool clock_take(Clock *clock, int cadence);
/* The same for checkpoints, of whose times a step may pass several. */
bool clock_passes_checkpoint(Clock *clock);
/* "end" or "steps" once the run is over, else NULL. */
const char *clock_reason_to_end(const Clock *clock);
/* From 0 to 1. */
double clock_share_done(const Clock *clock);
