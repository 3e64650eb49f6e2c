/* ParaView Catalyst, loaded at run time: it gets the views "grid", "particles" and "bodies" as channels. */
#pragma once

#include "deck/deck.h"

typedef struct Insitu Insitu;

/* What outlasts a restart. */
typedef struct {
  int64_t calls, step; /* how often the script has run, and at which step last */
  Text memory;         /* JSON: what the script has put into pumice_insitu.memory() on rank 0 */
} InsituPast;

/* The keys of the `insitu` section. */
extern const Key insitu_keys[];

/* Collective. Checks that this build can serve the section, and raises ERROR_INPUT if not. Loads nothing and touches no
 * file. *insitu is set first, so it must be destroyed even on failure. */
PetscErrorCode insitu_create(World *world, const DeckNode *section, const char *folder, InsituPast *past,
                             Insitu **insitu);
PetscErrorCode insitu_destroy(Insitu *insitu);

/* Collective. Reads the script and its parameters, but runs nothing. Raises ERROR_INPUT. */
PetscErrorCode insitu_check(Insitu *insitu);
/* Collective. Loads ParaView and the script, before the output folder exists. Raises ERROR_INPUT. */
PetscErrorCode insitu_start(Insitu *insitu);
/* A stage: runs the script on the state at step->end. */
PetscErrorCode insitu_run(void *insitu, const Step *step);
/* Collective. Lets the script finish, after the last step of a run that did not fail. */
PetscErrorCode insitu_finish(Insitu *insitu);

/* Call it when the folder has been emptied for a new run. What scripts write is not ours to remove. */
void insitu_warn_of_leftovers(const Insitu *insitu);
/* For rank 0, at a restart: removes the values and built-in pictures of later calls. Raises ERROR_RUN. */
PetscErrorCode insitu_rewind(const char *folder, const InsituPast *past);

/* Whether this build has the Catalyst plug-in. */
bool insitu_is_built(void);
