/* pumice post: reads a cache of rigid pieces, takes it through a recipe's operations, and writes the result. */
#pragma once

#include "deck/deck.h"

extern const Key recipe_keys[];

typedef struct {
  const char *recipe, *folder;
  char *const *overrides;
  int override_count;
  bool force, restart;
} RecipeRequest;

/* Collective. ERROR_INPUT means that nothing was written. */
PetscErrorCode recipe_run(MPI_Comm comm, const RecipeRequest *request);
