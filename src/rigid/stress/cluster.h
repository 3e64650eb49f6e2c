/* One glued cluster, on the ranks that solve it. */
#pragma once

#include "rigid/stress/multigrid.h"
#include "rigid/stress/stress.h"

/* Where the caller has a piece or bond. */
typedef struct {
  int32_t rank, index;
} Source;

typedef struct {
  int64_t cluster, id;
  Vec3 centre;
  Source source;
  size_t arrival; /* its place among the pieces that this rank receives */
} Member;

/* A bond, on the ranks of both its pieces. */
typedef struct {
  int64_t cluster;
  NodeName ends[2];
  int32_t nodes[2];
  Source source;
  StressBond bond;
} Seam;

/* A piece's part of a problem. */
typedef struct {
  Wrench applied, give;
} Burden;

/* What takes time to build, and is kept while a cluster stays the same. */
typedef struct {
  uint64_t signature;
  Vec3 origin;
  Network network;
  Multigrid *multigrid;
  Burden *solved;        /* the last problem */
  Wrench *displacements; /* its solution, at the origin */
  bool settled;          /* whether that was its first guess, so that the same problem needs no solve */
} Structure;

typedef struct {
  int64_t id;
  MPI_Comm comm;
  int rank;
  const Member *members; /* in order of id */
  Seam **seams;
  size_t member_count, seam_count;
  Structure *structure;
} Cluster;

/* These two are collective on the cluster's communicator. */

/* Takes over the structure of `former`, which may be NULL, if it still fits; else builds one. */
PetscErrorCode cluster_build(Cluster *cluster, Cluster *former);
/* `burdens` has one for each member, whose `give` is brought up to date. `changed` says whether it was solved anew. */
PetscErrorCode cluster_solve(Cluster *cluster, Burden *burdens, StressAim aim, bool *changed, StressTally *tally);

/* For a seam whose first piece is on this rank, after a solve. */
BondLoad cluster_bond_load(const Cluster *cluster, const Seam *seam);
void cluster_clear(Cluster *cluster);
