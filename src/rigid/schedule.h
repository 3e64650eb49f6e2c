/* The order in which contacts are solved. */
#pragma once

#include "rigid/batch.h"

typedef struct {
  LIST(Batch) batches;
  LIST(Run) runs;
} Schedule;

/* LIST_RESERVE, for items that are aligned to cache lines. */
#define LINES_RESERVE(list, needed)                                                                                    \
  ((list).items = lines_reserve((list).items, (list).count, &(list).capacity, needed, sizeof *(list).items))
void *lines_reserve(void *block, size_t count, size_t *capacity, size_t needed, size_t size);
void lines_free(void *block);

/* Loads the links into batches, in place of the last ones, and applies the impulses that they last had. */
void schedule_links(Schedule *schedule, const Link *links, size_t count, size_t mover_count, Loading loading);
/* Leaves the impulses in the contacts. */
void schedule_store(const Schedule *schedule, double substep);
void schedule_clear(Schedule *schedule);
