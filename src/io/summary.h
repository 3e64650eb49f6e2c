/* How a run ended: summary.json, and the table of time by stage on the terminal. */
#pragma once

#include "core/traffic.h"
#include "core/world.h"

typedef struct {
  const char *status;  /* finished, stopped or failed */
  const char *reason;  /* end, steps or error */
  const char *message; /* what went wrong, or NULL */
  int64_t steps;
  double time;
  double total_seconds, stepping_seconds; /* this rank's; stepping leaves out set-up and files */
  int64_t bodies;                         /* the dynamic bodies that this rank owns */
  Traffic traffic;                        /* this rank's, while stepping */
} Outcome;

/* Sets aside room on the disk, so that a run which fills it can still say so. */
void summary_reserve(const World *world, const char *folder);
/* Collective. Writes folder/summary.json, and prints the table unless the run failed. */
PetscErrorCode summary_write(World *world, const char *folder, const Outcome *outcome);
/* For one rank. False if the folder has no summary. */
bool summary_has_status(const char *folder, const char *wanted);
