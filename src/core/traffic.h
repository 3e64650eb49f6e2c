/* Counts what this process sends, whether pumice or a library asks for it. */
#pragma once

typedef enum {
  TRAFFIC_MESSAGES, /* sent to one other rank */
  TRAFFIC_BYTES,    /* in those messages */
  TRAFFIC_COLLECTIVES,
  TRAFFIC_COLLECTIVE_BYTES, /* the size of their results; how MPI routes them is not seen */
  TRAFFIC_KINDS
} TrafficKind;

typedef struct {
  double count[TRAFFIC_KINDS];
  double steps; /* in a sum over steps, how many */
} Traffic;

extern const char *const traffic_names[TRAFFIC_KINDS];

/* Since the process started. */
Traffic traffic_so_far(void);
/* Adds the step that has just ended. `before` is from its start. */
void traffic_add_step(Traffic *sum, Traffic before);
