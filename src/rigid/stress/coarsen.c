/* Aggregation. The roots are an independent set, chosen in rounds by priorities that depend on ids and areas alone
 * (Luby, SIAM J. Comput. 15 (1986) 1036-1053). An aggregate moves as one rigid body, so the coarse network is of the
 * same kind as the fine one. */
#include "core/exchange.h"
#include "core/random.h"
#include "rigid/stress/network.h"

#define STRONG 0.25 /* of a node's largest edge: it joins no root across a sliver */

typedef enum { UNDECIDED, MEMBER, ROOT } Role;

typedef struct {
  const Network *network;
  uint64_t *priorities;
  double *strong; /* the least area of each node's strong edges */
  uint8_t *roles;
} Election;

/* Far larger nodes come first, so that a slab gathers the small pieces on it. */
static void rank_nodes(Election *election)
{
  const Network *network = election->network;
  for (int32_t node = 0; node < network->count; node++) {
    double total = 0, largest = 0;
    for (int32_t e = network->starts[node]; e < network->starts[node + 1]; e++) {
      total += network->edges[e].area;
      largest = greater(largest, network->edges[e].area);
    }
    const uint64_t size = total > 0 ? (uint64_t)(ilogb(total) + 2048) : 0;
    election->priorities[node] = size << 52 | random_key(0, (uint64_t)network->names[node].id) >> 12;
    election->strong[node] = STRONG * largest;
  }
}

/* The root at the node's largest strong edge, or NO_NODE. */
static int32_t best_root(const Election *election, int32_t node)
{
  const Network *network = election->network;
  int32_t best = NO_NODE;
  for (int32_t e = network->starts[node]; e < network->starts[node + 1]; e++)
    if (election->roles[network->targets[e]] == ROOT && network->edges[e].area >= election->strong[node] &&
        (best == NO_NODE || network->edges[e].area > network->edges[best].area))
      best = e;
  return best == NO_NODE ? NO_NODE : network->targets[best];
}

static Role next_role(const Election *election, int32_t node)
{
  const Network *network = election->network;
  Role role = ROOT;
  for (int32_t e = network->starts[node]; e < network->starts[node + 1]; e++) {
    const int32_t other = network->targets[e];
    if (network->edges[e].area < election->strong[node]) continue;
    if (election->roles[other] == ROOT) return MEMBER;
    if (election->roles[other] == UNDECIDED && election->priorities[other] > election->priorities[node])
      role = UNDECIDED;
  }
  return role;
}

/* Collective. */
static PetscErrorCode elect(Election *election)
{
  const Network *network = election->network;
  uint8_t *next = NEW(uint8_t, (size_t)network->width);
  PetscFunctionBeginUser;
  rank_nodes(election);
  PetscCall(network_share(network, election->priorities, sizeof(uint64_t)));
  for (int undecided = true; undecided;) {
    undecided = false;
    for (int32_t node = 0; node < network->count; node++) {
      next[node] = election->roles[node] == UNDECIDED ? next_role(election, node) : election->roles[node];
      undecided |= next[node] == UNDECIDED;
    }
    SWAP(uint8_t *, next, election->roles);
    PetscCall(network_share(network, election->roles, sizeof(uint8_t)));
    PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &undecided, 1, MPI_INT, MPI_MAX, network->comm));
  }
  free(next);
  PetscFunctionReturn(0);
}

/* Sends a node's edges that leave its aggregate to its root's rank. `homes` names each node's root. */
static void send_edges(const Network *fine, const NodeName *homes, int32_t node, Outbox *outbox)
{
  const NodeName home = homes[node];
  const int64_t id = fine->names[node].id;
  if (fine->ground[node].area > 0)
    *(HalfEdge *)outbox_add(outbox, home.rank) = (HalfEdge){home.id, GROUND, id, fine->ground[node]};
  for (int32_t e = fine->starts[node]; e < fine->starts[node + 1]; e++)
    if (homes[fine->targets[e]].id != home.id)
      *(HalfEdge *)outbox_add(outbox, home.rank) = (HalfEdge){home.id, homes[fine->targets[e]], id, fine->edges[e]};
}

PetscErrorCode network_coarsen(const Network *fine, int32_t *roots, Network *coarse)
{
  const size_t width = (size_t)fine->width;
  Election election = {fine, NEW(uint64_t, width), NEW(double, width), NEW(uint8_t, width)};
  NodeName *homes = NEW(NodeName, width);
  LIST(NodeName) names = {0};
  Outbox outbox = {.record_size = sizeof(HalfEdge)};
  HalfEdge *edges;
  size_t edge_count;
  PetscFunctionBeginUser;
  PetscCall(elect(&election));
  for (int32_t node = 0; node < fine->count; node++) {
    roots[node] = election.roles[node] == ROOT ? node : best_root(&election, node);
    homes[node] = fine->names[roots[node]];
    if (roots[node] == node) LIST_PUSH(names, fine->names[node]);
  }
  PetscCall(network_share(fine, homes, sizeof(NodeName)));
  for (int32_t ghost = fine->count; ghost < fine->width; ghost++)
    roots[ghost] = homes[ghost].rank == fine->rank ? network_find(fine, homes[ghost]) : NO_NODE;
  LIST_RESERVE(outbox.bytes, (size_t)fine->starts[fine->count] * sizeof(HalfEdge));
  for (int32_t node = 0; node < fine->count; node++) send_edges(fine, homes, node, &outbox);
  PetscCall(outbox_deliver(fine->comm, &outbox, &edges, &edge_count));
  *coarse = network_new(fine->comm, fine->rank, names.items, (int32_t)names.count, edges, edge_count);
  free(edges);
  free(names.items);
  free(homes);
  free(election.priorities);
  free(election.strong);
  free(election.roles);
  PetscFunctionReturn(0);
}
