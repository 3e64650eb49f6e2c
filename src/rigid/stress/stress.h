/* The loads on the bonds of glued clusters. The results have the same bits however the pieces are spread over ranks.
 * All vectors are in the axes in which the cluster's pieces stay put, such as the world's at time 0. */
#pragma once

#include <petscsys.h>
#include <stdint.h>

#include "rigid/stress/outline.h"
#include "rigid/stress/wrench.h"

typedef struct Stress Stress;

typedef struct {
  int64_t id;
  int64_t cluster, cluster_size; /* the least id among the pieces that bonds connect it to, and their number */
  Vec3 centre;
} StressPiece;

enum { STRESS_ANCHOR = -1 };

/* It is given once, by the rank that has its piece a. */
typedef struct {
  int64_t id;
  int32_t a;      /* an index of this rank's pieces */
  int32_t rank_b; /* the rank that has b, or STRESS_ANCHOR if b is held by something other than glue */
  int64_t id_b;
  double area, strength;
  Vec3 centroid, normal; /* from a to b */
  Mat3 moments;          /* the integral of r r^T over the area, from the centroid */
  double length;         /* of the material that stretches with it */
  Outline outline;
} StressBond;

typedef struct {
  Wrench on_a;           /* about the centroid */
  double tension, shear; /* the greatest, in Pa, with bending and twist; tension is negative if all is compressed */
  double usage;          /* the larger of those over the strength: above 1 the bond breaks */
} BondLoad;

Stress *stress_new(MPI_Comm comm);
void stress_free(Stress *stress);

/* Collective. Call again when a bond has broken or a piece has changed rank; the clusters that have not changed cost
 * little. The arrays are copied. */
PetscErrorCode stress_set_graph(Stress *stress, const StressPiece *pieces, size_t piece_count, const StressBond *bonds,
                                size_t bond_count);

/* Which overloads must be known well: all, or only those within a factor of ten of their cluster's greatest. */
typedef enum { STRESS_OF_ALL, STRESS_OF_WORST } StressAim;

/* Collective. `applied` is what the bonds must balance on each piece, about its centre: its weight, contacts, joints
 * and forces, less its mass times its acceleration. `give` is each piece's elastic displacement. It starts at 0 and is
 * the next solve's first guess, so it is state: keep it with the piece, and in checkpoints. Nothing else here is.
 * `peak` is the greatest usage on any rank. */
PetscErrorCode stress_solve(Stress *stress, StressAim aim, const Wrench *applied, Wrench *give, BondLoad *loads,
                            double *peak);

/* How the last solve went; the same on every rank. */
typedef struct {
  int steps;   /* the most that a cluster took */
  bool failed; /* one did not converge, so its loads are not to be trusted */
} StressTally;

StressTally stress_tally(const Stress *stress);
