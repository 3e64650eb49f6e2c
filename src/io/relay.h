/* A text file to which every rank contributes, in order of rank. Rank 0 writes it under a draft's name, one block at a
 * time. Every function is collective, and a failure is remembered until relay_finish. */
#pragma once

#include "core/error.h"
#include "core/world.h"

typedef struct {
  const World *world;
  char *path, *draft;
  FILE *file;
  int failure; /* an errno */
} Relay;

Relay relay_begin(const World *world, const char *path);
/* Appends every rank's text, and empties it. */
void relay_add(Relay *relay, Text *text);
/* Gives the file its name, or removes it and raises ERROR_RUN. */
PetscErrorCode relay_finish(Relay *relay);
