/* A step is a list of named stages. Each name is a PETSc log event and a row of the timing table. */
#pragma once

#include <petscsys.h>
#include <stdint.h>

#include "core/memory.h"

typedef struct {
  int64_t number; /* the first step is 1; 0 is the initial state */
  double start, end, dt;
  double full_dt; /* what dt would be, had it not been shortened to land on a frame */
} Step;

/* Collective. */
typedef PetscErrorCode (*StageRun)(void *solver, const Step *step);

typedef struct {
  const char *name;
  StageRun run;
  void *solver;
} Stage;

typedef struct {
  const char *name;
  double seconds; /* without the stages that ran inside it */
  PetscLogEvent event;
} Timer;

typedef struct {
  LIST(Timer) rows;   /* in order of first use */
  LIST(char *) names; /* those that the rows own */
  double inner_seconds;
  const char *failed; /* the innermost stage that raised an error */
} Timers;

/* Runs a stage and charges its time to its name. A stage may run others. */
PetscErrorCode stage_run(Timers *timers, Stage stage, const Step *step);
/* Adds time from before a restart. */
PetscErrorCode timers_credit(Timers *timers, const char *name, double seconds);
void timers_clear(Timers *timers);
