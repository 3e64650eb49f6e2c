/* What the parts of one simulation share. Nothing is global, so one process can hold many worlds. */
#pragma once

#include "core/stage.h"
#include "core/vec.h"
#include "core/view.h"

typedef struct {
  const char *name;
  double value;
} Column;

typedef LIST(Column) Columns;

/* Collective. Adds a solver's columns of diagnostics.csv: the same names at every step, the same values on
 * all ranks. */
typedef struct {
  PetscErrorCode (*measure)(void *solver, const Step *step, Columns *columns);
  void *solver;
} Gauge;

typedef struct {
  MPI_Comm comm;
  int rank, ranks;
  int dimensions;
  uint64_t seed;
  Vec3 gravity;
  Publishers publishers;
  LIST(StateView) state;
  LIST(Gauge) gauges;
  Timers timers;
  LIST(char *) warnings;
  bool quiet; /* prints nothing, because a study speaks for its members */
} World;

PetscErrorCode world_init(World *world, MPI_Comm comm);
PetscErrorCode world_clear(World *world);

/* Rank 0 prints the warning and keeps it for the summary; a repeat is dropped. Calls on other ranks do nothing. */
void world_warn(World *world, const char *format, ...) __attribute__((format(printf, 2, 3)));
