/* Carries values between the ranks of a fine level and the fewer that hold the next coarser one. */
#pragma once

#include "pressure/teams.h"

/* The coarse cells that a rank's fine cells and faces lie in, without ghosts. */
typedef struct {
  Block block;
  float *values;
} Window;

typedef struct {
  LIST(Window) windows; /* this rank's; on a leader, then those of its other members */
  MPI_Request *requests;
  int leader;
} Gather;

/* For a rank that holds a part of the fine level. */
Gather gather_create(const Teams *fine, const Teams *coarse, const Block *finest);
void gather_destroy(Gather *gather);

/* Both are collective on a team. Only its leader gives a block and a field, whose ghosts take part. */

/* Sets the field to the sum of the windows. */
PetscErrorCode gather_sums(Gather *gather, const Block *block, float *field);
/* Fills the windows from the field. */
PetscErrorCode gather_return(Gather *gather, const Block *block, const float *field);
