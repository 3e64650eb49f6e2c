/* Rigid nodes joined by laminas, spread over the ranks of a communicator. Nodes and each node's edges are in order of
 * id, so no sum depends on the ranks. */
#pragma once

#include <petscsys.h>
#include <stdint.h>

#include "core/memory.h"
#include "rigid/stress/lamina.h"

typedef struct {
  int64_t id;
  int32_t rank; /* NO_NODE for the ground */
} NodeName;

enum { NO_NODE = -1 };
#define GROUND ((NodeName){INT64_MIN, NO_NODE})

/* One direction of an edge; the other must be given too. Those between the same nodes are summed, in `order`. */
typedef struct {
  int64_t from;
  NodeName to;
  int64_t order;
  Lamina lamina;
} HalfEdge;

/* A rank that has neighbours of this one's nodes. */
typedef struct {
  int rank;
  int32_t first_ghost, ghost_count, first_sent, sent_count;
} Partner;

typedef struct {
  MPI_Comm comm;
  int rank;
  int32_t count, width; /* this rank's nodes, and those with the ghosts after them */
  NodeName *names;
  int32_t *starts, *targets; /* node i's edges are those from starts[i] up to starts[i + 1] */
  Lamina *edges, *ground;
  LIST(int32_t) grounded; /* the nodes whose `ground` has an area */
  LIST(Partner) partners;
  LIST(int32_t) sent;
} Network;

/* Not collective. `names` are this rank's nodes, in order of id. */
Network network_new(MPI_Comm comm, int rank, const NodeName *names, int32_t count, const HalfEdge *edges,
                    size_t edge_count);
void network_free(Network *network);
/* Adds a tie to the ground. */
void network_anchor(Network *network, int32_t node, const Lamina *lamina);
/* The index of one of this rank's nodes or ghosts, or NO_NODE for the ground. */
int32_t network_find(const Network *network, NodeName name);
/* All that holds a node while the others stay put. */
Lamina network_diagonal(const Network *network, int32_t node);

/* Collective. Fills in the ghosts' items of an array with `width` items of that size. */
PetscErrorCode network_share(const Network *network, void *items, size_t size);
/* Collective. The loads that hold the nodes at these displacements, whose ghosts it fills in. */
PetscErrorCode network_load(const Network *network, Wrench *displacements, Wrench *loads);
/* Collective. */
PetscErrorCode network_dot(const Network *network, const Wrench *a, const Wrench *b, double *product);

/* Collective. Every rank's items, in order of rank. `all` is the address of a pointer; the caller frees it. */
PetscErrorCode gather_everywhere(MPI_Comm comm, const void *items, size_t count, size_t size, void *all, size_t *total);
/* For qsort, of anything that begins with an id. */
int compare_ids(const void *a, const void *b);

/* coarsen.c. Collective. Groups each node with a neighbour, its root, or makes it a root itself. `roots` has a node's
 * or ghost's index for each of this rank's nodes, and for each ghost its root's index if that is here, else NO_NODE.
 * The coarse network has a node for each root, with its name. */
PetscErrorCode network_coarsen(const Network *fine, int32_t *roots, Network *coarse);
