/* What must hold for any bytes that are given as a deck: they are refused with a message, or else the resolved deck
 * reads back as itself. The fuzzer and the unit test of mutations share this. */
#pragma once

#include <string.h>

#include "sim/sim.h"

/* After the deck, each of these starts an override. */
#define TRIAL_SEPARATOR '\1'

typedef enum { TRIAL_REFUSED, TRIAL_RESOLVED, TRIAL_BROKEN } TrialVerdict;

static inline void trial_evaluate(const DeckNode *node)
{
  static const double places[] = {-1, 0, 0.5, 1e300};
  const Binding bindings[] = {{"x", 0, places}, {"y", 0.5, NULL}, {"z", 0, places}, {"t", 2, NULL}, {"i", 1, NULL}};
  double values[LENGTH(places)];
  if (deck_expression(node, "")) (void)deck_evaluate_many(node, bindings, LENGTH(bindings), LENGTH(places), values);
  for (int i = 0; i < deck_count(node); i++) trial_evaluate(deck_item(node, i));
}

/* Resolves a copy, as a study does. */
static inline PetscErrorCode trial_resolve(const Deck *original, char **yaml)
{
  World world = {.comm = PETSC_COMM_SELF, .ranks = 1, .rank = 1}; /* not rank 0, which would print warnings */
  Deck *deck = deck_copy(original);
  world.dimensions = domain_dimensions(deck_find(deck_root(deck), "domain"));
  const PetscErrorCode code = deck_resolve(deck, sim_keys, &world);
  if (!code) trial_evaluate(deck_root(deck));
  *yaml = code ? NULL : deck_as_yaml(deck);
  deck_free(deck);
  return code;
}

static inline PetscErrorCode trial_read(const char *bytes, size_t size, char **yaml)
{
  const char *end = bytes + size, *separator = memchr(bytes, TRIAL_SEPARATOR, size);
  Deck *deck;
  *yaml = NULL;
  PetscErrorCode code = deck_parse("trial.yaml", bytes, separator ? (size_t)(separator - bytes) : size, &deck);
  while (separator && !code) {
    const char *start = separator + 1;
    separator = memchr(start, TRIAL_SEPARATOR, (size_t)(end - start));
    const size_t length = (size_t)((separator ? separator : end) - start);
    char *override = memcpy(NEW(char, length + 1), start, length);
    code = deck_override(deck, override);
    free(override);
  }
  if (!code) code = trial_resolve(deck, yaml);
  deck_free(deck);
  return code;
}

/* Prints what is broken, if anything is. */
static inline TrialVerdict trial_run(const char *bytes, size_t size)
{
  char *first, *second = NULL;
  const PetscErrorCode code = trial_read(bytes, size, &first);
  const char *message = error_message();
  const bool says_where = !strncmp(message, "trial.yaml:", 11) || !strncmp(message, "command line: ", 14);
  const bool holds =
      code ? code == ERROR_INPUT && says_where : !trial_read(first, strlen(first), &second) && !strcmp(first, second);
  if (!holds) fprintf(stderr, "resolved:\n%s\nread back:\n%s\n", first ? first : "", second ? second : message);
  free(first);
  free(second);
  return !holds ? TRIAL_BROKEN : code ? TRIAL_REFUSED : TRIAL_RESOLVED;
}
