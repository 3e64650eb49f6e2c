/* The command line, and one function for each command. */
#pragma once

#include "core/error.h"
#include "core/memory.h"
#include "study/study.h"

typedef enum {
  OPTION_OUT,
  OPTION_FORCE,
  OPTION_RANKS,
  OPTION_MARKDOWN,
  OPTION_SCHEMA,
  OPTION_RESTART,
  OPTION_CELLS,
  OPTION_DT,
  OPTION_CASES,
  OPTION_GROUPS,
  OPTION_FORMAT,
  OPTION_FRAMES,
  OPTION_VIEWS,
  OPTION_FIELDS,
  OPTION_THRESHOLD,
  OPTION_COUNT
} Option;

typedef struct {
  LIST(char *) words;               /* the deck, then the overrides */
  const char *option[OPTION_COUNT]; /* each one's value, "" for a switch, NULL if it is absent */
  LIST(char *) petsc;               /* the program's name, then PETSc's options */
} Arguments;

/* Sorts the words after the command, which takes the options in the word list `accepted`. Returns a complaint, which
 * the caller frees, or NULL. */
char *arguments_parse(int argc, char **argv, const char *accepted, Arguments *arguments);
void arguments_clear(Arguments *arguments);
/* As --name=VALUE, or NULL if it is absent. The caller frees it. */
char *arguments_option_text(const Arguments *arguments, Option option);
/* --out, or else out/NAME and the suffix, for the deck NAME.yaml. The caller frees it. */
char *arguments_folder(const Arguments *arguments, const char *suffix);
/* Borrows from both. */
StudyRequest arguments_as_study(const Arguments *arguments, const char *folder);

/* Collective, between PetscInitialize and PetscFinalize. */
PetscErrorCode command_run(const Arguments *arguments);
PetscErrorCode command_check(const Arguments *arguments);
PetscErrorCode command_converge(const Arguments *arguments);
PetscErrorCode command_sweep(const Arguments *arguments);
PetscErrorCode command_post(const Arguments *arguments);
PetscErrorCode command_volumize(const Arguments *arguments);
PetscErrorCode command_surface(const Arguments *arguments);

/* These need no MPI, so they work on a login node that forbids it. They return a complaint like arguments_parse. */
char *command_keys(const Arguments *arguments);
/* If all is well, the process becomes Python. */
char *command_report(const Arguments *arguments);
char *command_render(const Arguments *arguments);
char *command_export(const Arguments *arguments);
