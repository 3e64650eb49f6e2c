/* Joins pieces that lie on different ranks into connected regions, and combines values over each region.
 *
 * Ranks form a binomial tree. Each joins the pieces of its subtree, and passes on only the regions that reach beyond
 * it. So a rank sends O(log ranks) messages however far a region winds, and no rank hears of all regions. */
#pragma once

#include <petscsys.h>
#include <stdint.h>

#include "core/memory.h"

/* One end of a contact between two pieces. Both ends must be given, each by its piece's rank; repeats do no harm. */
typedef struct {
  int64_t names[2]; /* of the two pieces, the lesser first; unique over all ranks */
  int piece;        /* at this end, by its number on this rank */
  int far_rank;
} Seam;

typedef LIST(Seam) Seams;

typedef struct {
  int rank, first, count; /* the regions that it passes on are these pieces here */
} Branch;

typedef struct {
  MPI_Comm comm;
  int parent; /* MPI_PROC_NULL at the root */
  LIST(Branch) children;
  int own, pieces;     /* this rank's come first, then the children's */
  int regions, passed; /* the first regions are passed on to the parent */
  int *region;         /* of each piece */
} Junction;

/* Collective. `junction` is zero, or was built before. It takes over the seams' memory. */
PetscErrorCode junction_build(MPI_Comm comm, int pieces, Seams seams, Junction *junction);
void junction_clear(Junction *junction);

typedef enum { JUNCTION_SUM, JUNCTION_LEAST } JunctionRule;

/* Collective. Each of this rank's pieces has `width` values, which are replaced by its whole region's. */
PetscErrorCode junction_combine(const Junction *junction, JunctionRule rule, int width, double *values);
