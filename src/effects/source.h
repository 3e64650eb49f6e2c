/* One entry of `sources`: when it is on, and which cells it covers meanwhile. Private to effects/. */
#pragma once

#include "effects/coverage.h"
#include "effects/sources.h"
#include "effects/waves.h"

typedef struct {
  const DeckNode *section;
  Shape *shape; /* NULL for dust, whose cells are given in `instant` */
  double start, stop;
  bool moves;
  const DeckNode *noise; /* may be NULL */
  Waves waves;

  Coverage coverage;
  double middle, duration; /* the time that the coverage stands for */
  Coverage instant;        /* of the bare shape, where it was last placed */
  LIST(double) values;     /* one for each covered cell */
} Source;

struct Sources {
  Gas *gas;
  LIST(Source) list;
};

/* Collective. Reads the shape, times and noise of the source's section, and covers its cells at the start. */
PetscErrorCode source_read(const Gas *gas, Source *source);
void source_clear(Source *source);

/* How long the source is on in the time from `start` to `end`. Instants within 1e-9 of a step coincide. */
double source_time_on(const Source *source, double start, double end, double *middle);

/* Finds the coverage of all that it passes over in a time, less what its noise takes away. */
PetscErrorCode source_cover(const Gas *gas, Source *source, double middle, double duration);

/* Sets its values to a number of x y z t. Raises ERROR_INPUT on this rank alone. */
PetscErrorCode source_evaluate(Source *source, const DeckNode *number, double time);

/* extremes[0] is minus the least value that the number takes in that time, and extremes[1] the greatest. It may be
 * NULL. */
PetscErrorCode source_widen_extremes(const Gas *gas, Source *source, const DeckNode *number, double from,
                                     double duration, double extremes[2]);

/* Whether the n-th covered cell's gas is the source's. A shape that ends at a thin wall covers part of a cell whose gas
 * is on the other side. */
bool source_reaches_gas(const Source *source, const Gas *gas, size_t n);

/* Gives the gas what the sources' velocities and divergence need. */
void sources_attach_flow(Sources *sources);
