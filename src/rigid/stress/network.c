#include "rigid/stress/network.h"

#include <string.h>

#include "core/exact_sum.h"
#include "core/sets.h"

int compare_ids(const void *a, const void *b)
{
  return (*(const int64_t *)a > *(const int64_t *)b) - (*(const int64_t *)a < *(const int64_t *)b);
}

static int by_rank_then_id(const void *a, const void *b)
{
  const NodeName *first = a, *second = b;
  return first->rank != second->rank ? first->rank - second->rank : compare_ids(a, b);
}

int32_t network_find(const Network *network, NodeName name)
{
  if (name.rank == NO_NODE) return NO_NODE;
  const bool own = name.rank == network->rank;
  const NodeName *first = network->names + (own ? 0 : network->count);
  for (int32_t count = own ? network->count : network->width - network->count; count > 1; count -= count / 2) {
    const NodeName *middle = first + count / 2;
    first = (middle->rank < name.rank) | ((middle->rank == name.rank) & (middle->id <= name.id)) ? middle : first;
  }
  return (int32_t)(first - network->names);
}

typedef LIST(NodeName) Names;

static void sort_uniquely(Names *names)
{
  size_t kept = 0;
  if (names->count) qsort(names->items, names->count, sizeof(NodeName), by_rank_then_id);
  for (size_t i = 0; i < names->count; i++)
    if (!kept || by_rank_then_id(&names->items[i], &names->items[kept - 1])) names->items[kept++] = names->items[i];
  names->count = kept;
}

/* Edges go both ways, so each rank knows by itself which of its nodes another has as ghosts. */
static void find_partners(Network *network, const NodeName *names, const HalfEdge *edges, size_t edge_count)
{
  Names ghosts = {0}, wanted = {0};
  for (size_t i = 0; i < edge_count; i++) {
    if (edges[i].to.rank == network->rank || edges[i].to.rank == NO_NODE) continue;
    LIST_PUSH(ghosts, edges[i].to);
    LIST_PUSH(wanted, (NodeName){edges[i].from, edges[i].to.rank});
  }
  sort_uniquely(&ghosts);
  sort_uniquely(&wanted);
  network->width = network->count + (int32_t)ghosts.count;
  network->names = NEW(NodeName, (size_t)network->width);
  for (int32_t i = 0; i < network->count; i++) network->names[i] = names[i];
  for (size_t ghost = 0, sent = 0; ghost < ghosts.count;) {
    Partner partner = {ghosts.items[ghost].rank, network->count + (int32_t)ghost, .first_sent = (int32_t)sent};
    for (; ghost < ghosts.count && ghosts.items[ghost].rank == partner.rank; ghost++)
      network->names[partner.first_ghost + partner.ghost_count++] = ghosts.items[ghost];
    for (; sent < wanted.count && wanted.items[sent].rank == partner.rank; sent++, partner.sent_count++)
      LIST_PUSH(network->sent, network_find(network, (NodeName){wanted.items[sent].id, network->rank}));
    LIST_PUSH(network->partners, partner);
  }
  free(ghosts.items);
  free(wanted.items);
}

/* Stable. */
static void sort_edges(const HalfEdge *edges, int32_t *order, int32_t count)
{
  for (int32_t i = 1; i < count; i++) {
    const int32_t index = order[i];
    const HalfEdge *edge = &edges[index];
    int32_t place = i;
    for (; place > 0; place--) {
      const HalfEdge *before = &edges[order[place - 1]];
      if (before->to.id < edge->to.id || (before->to.id == edge->to.id && before->order <= edge->order)) break;
      order[place] = order[place - 1];
    }
    order[place] = index;
  }
}

Network network_new(MPI_Comm comm, int rank, const NodeName *names, int32_t count, const HalfEdge *edges,
                    size_t edge_count)
{
  Network network = {comm,
                     rank,
                     count,
                     .starts = NEW(int32_t, (size_t)count + 1),
                     .targets = NEW(int32_t, edge_count),
                     .edges = memory_resize(NULL, edge_count, sizeof(Lamina)),
                     .ground = NEW(Lamina, (size_t)count)};
  find_partners(&network, names, edges, edge_count);
  int32_t *nodes = NEW(int32_t, edge_count), used = 0;
  for (size_t i = 0; i < edge_count; i++)
    nodes[i] = i && edges[i].from == edges[i - 1].from ? nodes[i - 1]
                                                       : network_find(&network, (NodeName){edges[i].from, rank});
  const Buckets buckets = buckets_new(nodes, edge_count, (size_t)count);
  for (int32_t node = 0; node < count; node++) {
    int32_t *order = buckets.order + buckets.starts[node];
    const int32_t degree = buckets.starts[node + 1] - buckets.starts[node];
    sort_edges(edges, order, degree);
    for (int32_t i = 0; i < degree; i++) {
      const HalfEdge *edge = &edges[order[i]];
      if (edge->to.rank == NO_NODE) {
        network_anchor(&network, node, &edge->lamina);
      } else if (i && edge->to.id == edges[order[i - 1]].to.id) {
        lamina_add(&network.edges[used - 1], &edge->lamina);
      } else {
        network.targets[used] = network_find(&network, edge->to);
        network.edges[used++] = edge->lamina;
      }
    }
    network.starts[node + 1] = used;
  }
  buckets_free(buckets);
  free(nodes);
  return network;
}

void network_free(Network *network)
{
  free(network->names);
  free(network->starts);
  free(network->targets);
  free(network->edges);
  free(network->ground);
  free(network->grounded.items);
  free(network->partners.items);
  free(network->sent.items);
}

Lamina network_diagonal(const Network *network, int32_t node)
{
  Lamina sum = network->ground[node];
  for (int32_t e = network->starts[node]; e < network->starts[node + 1]; e++) lamina_add(&sum, &network->edges[e]);
  return sum;
}

PetscErrorCode network_share(const Network *network, void *items, size_t size)
{
  const size_t partners = network->partners.count;
  PetscFunctionBeginUser;
  if (!partners) PetscFunctionReturn(0);
  char *all = items, *packed = memory_resize(NULL, network->sent.count, size);
  MPI_Request *requests = NEW(MPI_Request, 2 * partners);
  for (size_t i = 0; i < network->sent.count; i++)
    memcpy(packed + i * size, all + (size_t)network->sent.items[i] * size, size);
  for (size_t i = 0; i < partners; i++) {
    const Partner p = network->partners.items[i];
    PetscCallMPI(MPI_Irecv(all + (size_t)p.first_ghost * size, p.ghost_count * (int)size, MPI_BYTE, p.rank, 0,
                           network->comm, &requests[2 * i]));
    PetscCallMPI(MPI_Isend(packed + (size_t)p.first_sent * size, p.sent_count * (int)size, MPI_BYTE, p.rank, 0,
                           network->comm, &requests[2 * i + 1]));
  }
  PetscCallMPI(MPI_Waitall(2 * (int)partners, requests, MPI_STATUSES_IGNORE));
  free(requests);
  free(packed);
  PetscFunctionReturn(0);
}

/* A vector in the last three lanes. The first holds whatever came before it in memory. */
typedef double Quad __attribute__((vector_size(4 * sizeof(double))));

#define QUAD_BEFORE(quad, base, offset) memcpy(&(quad), (const char *)(base) + (offset) - sizeof(double), sizeof(Quad))
#define YZX(v) ((Quad){(v)[0], (v)[2], (v)[3], (v)[1]})

/* The sum of lamina_load over a node's edges, in SIMD lanes; it is half of a solve. */
static inline Wrench edge_loads(const Network *network, const Wrench *displacements, int32_t node)
{
  const double *own = displacements[node].at;
  const Quad own_shift = {0, own[0], own[1], own[2]}, own_turn = {0, own[3], own[4], own[5]};
  Quad forces = {0}, couples = {0}, moments_zxy = {0};
  for (int32_t e = network->starts[node]; e < network->starts[node + 1]; e++) {
    const Lamina *lamina = &network->edges[e];
    const Wrench *other = &displacements[network->targets[e]];
    Quad shift, turn, centroid, columns[3];
    memcpy(&shift, other, sizeof shift);
    QUAD_BEFORE(turn, other, offsetof(Wrench, angular));
    QUAD_BEFORE(centroid, lamina, offsetof(Lamina, centroid));
    for (size_t axis = 0; axis < 3; axis++)
      QUAD_BEFORE(columns[axis], lamina, offsetof(Lamina, turning) + axis * sizeof(Vec3));
    shift = own_shift - (Quad){shift[3], shift[0], shift[1], shift[2]};
    turn = own_turn - turn;
    const Quad swing_zxy = turn * YZX(centroid) - YZX(turn) * centroid;
    const Quad force = lamina->area * (shift + YZX(swing_zxy));
    forces += force;
    couples += turn[1] * columns[0] + turn[2] * columns[1] + turn[3] * columns[2];
    moments_zxy += centroid * YZX(force) - YZX(centroid) * force;
  }
  couples += YZX(moments_zxy);
  return wrench(vec(forces[1], forces[2], forces[3]), vec(couples[1], couples[2], couples[3]));
}

PetscErrorCode network_load(const Network *network, Wrench *displacements, Wrench *loads)
{
  PetscFunctionBeginUser;
  PetscCall(network_share(network, displacements, sizeof(Wrench)));
  for (int32_t node = 0; node < network->count; node++) loads[node] = edge_loads(network, displacements, node);
  for (const int32_t *node = network->grounded.items; node < network->grounded.items + network->grounded.count; node++)
    loads[*node] = wrench_add(loads[*node], lamina_load(&network->ground[*node], displacements[*node]));
  PetscFunctionReturn(0);
}

void network_anchor(Network *network, int32_t node, const Lamina *lamina)
{
  if (network->ground[node].area == 0) LIST_PUSH(network->grounded, node);
  lamina_add(&network->ground[node], lamina);
}

PetscErrorCode network_dot(const Network *network, const Wrench *a, const Wrench *b, double *product)
{
  ExactSum sum = {0};
  PetscFunctionBeginUser;
  for (int32_t node = 0; node < network->count; node++) exact_sum_add(&sum, wrench_dot(a[node], b[node]));
  PetscCall(exact_sum_combine(network->comm, &sum));
  *product = exact_sum_value(&sum);
  PetscFunctionReturn(0);
}

/* Each rank writes into its own part of a block of zeros, so no message grows with the number of ranks. */
PetscErrorCode gather_everywhere(MPI_Comm comm, const void *items, size_t count, size_t size, void *all, size_t *total)
{
  size_t end;
  PetscFunctionBeginUser;
  PetscCallMPI(MPI_Scan(&count, &end, 1, MPIU_SIZE_T, MPI_SUM, comm));
  PetscCallMPI(MPI_Allreduce(&count, total, 1, MPIU_SIZE_T, MPI_SUM, comm));
  char *gathered = memory_new(*total, size);
  memcpy(all, &gathered, sizeof gathered);
  if (count) memcpy(gathered + (end - count) * size, items, count * size);
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, gathered, (int)(*total * size), MPI_BYTE, MPI_BOR, comm));
  PetscFunctionReturn(0);
}
