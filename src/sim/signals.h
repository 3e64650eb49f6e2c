/* What belongs to the process and not to one simulation: the signals that ask it to stop, and its age. */
#pragma once

#include <stdbool.h>

/* From now on SIGTERM, SIGINT, SIGUSR1, SIGUSR2 and SIGXCPU are noted, and a write that fails returns its error. Call
 * it first of all, and again after MPI and PETSc have started, which set handlers of their own. */
void signals_listen(void);
/* For a command that cannot stop on request: those signals end it at once, without PETSc's report of a crash. */
void signals_leave_plain(void);
/* On this rank. */
bool signals_ask_to_stop(void);

/* Seconds since the first call of either this or signals_listen. */
double process_age(void);
