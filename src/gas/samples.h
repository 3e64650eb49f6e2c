/* The variables of the gas's expressions, x y z t u v w p and the scalars, gathered at a batch of places. Private to
 * gas/ and its effects. */
#pragma once

#include "gas/gas.h"
#include "particles/transfer.h"

enum { SAMPLE_X, SAMPLE_U = 3, SAMPLE_P = 6, SAMPLE_T, SAMPLE_SCALARS };

typedef struct {
  const Gas *gas;
  int count;         /* of places, at most BATCH_SIZE */
  int variables;     /* SAMPLE_SCALARS and one for each scalar */
  Binding *bindings; /* for expression_run; one that is not wanted has no values */
  double (*values)[BATCH_SIZE];
} Samples;

/* Prepares for the variables that any number below the node uses. More may be wanted before samples are taken. */
Samples samples_create(const Gas *gas, const DeckNode *node, double time);
void samples_want(Samples *samples, int variable);
void samples_destroy(Samples *samples);

/* Collective. Fills the ghosts that sampling will read. */
PetscErrorCode samples_fill_ghosts(const Samples *samples, Location location);

/* At `count` values of a row, from (i, j, k) on. Fields that live elsewhere are averaged. */
void samples_take_row(Samples *samples, Location location, int i, int j, int k, int count);
/* At a batch of the gas's particles, from number `first` on: what they carry, and the grid's pressure. */
void samples_take_particles(Samples *samples, size_t first, int count);
