/* The order in which contacts are solved. */
#pragma once

#include "rigid/batch.h"
#include "rigid/lines.h"

typedef struct {
  LIST(Batch) batches;
  LIST(Run) runs;
} Schedule;

/* Loads the links into batches, in place of the last ones, and applies the impulses that they last had. */
void schedule_links(Schedule *schedule, const Link *links, size_t count, size_t mover_count, Loading loading);
/* Leaves the impulses in the contacts. */
void schedule_store(const Schedule *schedule, double substep);
void schedule_clear(Schedule *schedule);
