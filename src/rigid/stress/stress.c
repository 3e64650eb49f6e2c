/* Deals the clusters out. A small one is gathered on a rank that its id chooses, and solved there alone. A large one
 * stays where its pieces are, and all ranks solve it together. Both ways give the same bits. */
#include "core/exchange.h"
#include "core/random.h"
#include "core/sets.h"
#include "rigid/stress/cluster.h"

#define MOST_GATHERED 2048 /* pieces */

/* The pieces and bonds that this rank solves. */
typedef struct {
  Member *members; /* in order of cluster, then id */
  Seam *seams, **sorted_seams;
  size_t member_count, seam_count;
  LIST(Cluster) clusters; /* in order of id; every rank has every large one */
} Share;

struct Stress {
  MPI_Comm given, comm; /* ours is a duplicate, for messages between neighbours */
  int rank, ranks;
  int *homes;      /* the rank that solves each of the caller's pieces */
  BondLoad *loads; /* of the caller's bonds */
  size_t piece_count, bond_count;
  bool has_loads;
  Share share;
  StressTally tally;
};

Stress *stress_new(MPI_Comm comm)
{
  Stress *stress = NEW(Stress, 1);
  *stress = (Stress){.given = comm, .comm = MPI_COMM_NULL};
  return stress;
}

static void share_clear(Share *share)
{
  for (size_t i = 0; i < share->clusters.count; i++) cluster_clear(&share->clusters.items[i]);
  free(share->clusters.items);
  free(share->sorted_seams);
  free(share->seams);
  free(share->members);
}

void stress_free(Stress *stress)
{
  if (!stress) return;
  share_clear(&stress->share);
  if (stress->comm != MPI_COMM_NULL) MPI_Comm_free(&stress->comm);
  free(stress->homes);
  free(stress->loads);
  free(stress);
}

StressTally stress_tally(const Stress *stress)
{
  return stress->tally;
}

static bool is_large(const StressPiece *piece)
{
  return piece->cluster_size > MOST_GATHERED;
}

static int by_cluster_then_id(const void *a, const void *b)
{
  const int order = compare_ids(a, b);
  return order ? order : compare_ids(&((const Member *)a)->id, &((const Member *)b)->id);
}

/* Collective. */
static PetscErrorCode send_pieces(Stress *stress, const StressPiece *pieces)
{
  Share *share = &stress->share;
  Outbox outbox = {.record_size = sizeof(Member)};
  PetscFunctionBeginUser;
  for (size_t i = 0; i < stress->piece_count; i++) {
    const StressPiece *piece = &pieces[i];
    stress->homes[i] =
        is_large(piece) ? stress->rank : (int)(random_key(0, (uint64_t)piece->cluster) % (uint64_t)stress->ranks);
    *(Member *)outbox_add(&outbox, stress->homes[i]) =
        (Member){piece->cluster, piece->id, piece->centre, .source = {stress->rank, (int32_t)i}};
  }
  PetscCall(outbox_deliver(stress->comm, &outbox, &share->members, &share->member_count));
  for (size_t i = 0; i < share->member_count; i++) share->members[i].arrival = i;
  if (share->member_count) qsort(share->members, share->member_count, sizeof(Member), by_cluster_then_id);
  PetscFunctionReturn(0);
}

/* Collective. Ranks are named as in the cluster's own communicator. */
static PetscErrorCode send_bonds(Stress *stress, const StressPiece *pieces, const StressBond *bonds)
{
  Outbox outbox = {.record_size = sizeof(Seam)};
  PetscFunctionBeginUser;
  LIST_RESERVE(outbox.bytes, stress->bond_count * sizeof(Seam));
  for (size_t i = 0; i < stress->bond_count; i++) {
    const StressBond *bond = &bonds[i];
    const StressPiece *a = &pieces[bond->a];
    const bool large = is_large(a), anchored = bond->rank_b == STRESS_ANCHOR;
    const Seam seam = {
        a->cluster,
        {{a->id, large ? stress->rank : 0}, anchored ? GROUND : (NodeName){bond->id_b, large ? bond->rank_b : 0}},
        .source = {stress->rank, (int32_t)i},
        *bond};
    *(Seam *)outbox_add(&outbox, stress->homes[bond->a]) = seam;
    if (large && !anchored && bond->rank_b != stress->rank) *(Seam *)outbox_add(&outbox, bond->rank_b) = seam;
  }
  PetscFunctionReturn(outbox_deliver(stress->comm, &outbox, &stress->share.seams, &stress->share.seam_count));
}

static Cluster *find_cluster(const Share *share, int64_t id)
{
  if (!share->clusters.count) return NULL;
  return bsearch(&id, share->clusters.items, share->clusters.count, sizeof(Cluster), compare_ids);
}

/* Collective. Each large cluster is announced by the rank that has its first piece. */
static PetscErrorCode list_clusters(Stress *stress, const StressPiece *pieces)
{
  Share *share = &stress->share;
  LIST(int64_t) own = {0};
  int64_t *large;
  size_t count;
  PetscFunctionBeginUser;
  for (size_t i = 0; i < stress->piece_count; i++)
    if (is_large(&pieces[i]) && pieces[i].id == pieces[i].cluster) LIST_PUSH(own, pieces[i].id);
  PetscCall(gather_everywhere(stress->comm, own.items, own.count, sizeof *large, &large, &count));
  qsort(large, count, sizeof *large, compare_ids);
  for (size_t member = 0, next = 0; member < share->member_count || next < count;) {
    const bool shared =
        next < count && (member == share->member_count || large[next] <= share->members[member].cluster);
    Cluster cluster = {shared ? large[next++] : share->members[member].cluster, shared ? stress->comm : PETSC_COMM_SELF,
                       shared ? stress->rank : 0, .members = share->members + member};
    for (; member < share->member_count && share->members[member].cluster == cluster.id; member++)
      cluster.member_count++;
    LIST_PUSH(share->clusters, cluster);
  }
  free(large);
  free(own.items);
  PetscFunctionReturn(0);
}

static void deal_seams(Share *share)
{
  int32_t *keys = NEW(int32_t, share->seam_count);
  for (size_t i = 0; i < share->seam_count; i++)
    keys[i] = (int32_t)(find_cluster(share, share->seams[i].cluster) - share->clusters.items);
  const Buckets buckets = buckets_new(keys, share->seam_count, share->clusters.count);
  share->sorted_seams = NEW(Seam *, share->seam_count);
  for (size_t i = 0; i < share->seam_count; i++) share->sorted_seams[i] = &share->seams[buckets.order[i]];
  for (size_t i = 0; i < share->clusters.count; i++) {
    share->clusters.items[i].seams = share->sorted_seams + buckets.starts[i];
    share->clusters.items[i].seam_count = (size_t)(buckets.starts[i + 1] - buckets.starts[i]);
  }
  buckets_free(buckets);
  free(keys);
}

/* A lone piece without a bond has nothing to solve. */
static bool is_idle(const Cluster *cluster)
{
  return cluster->comm == PETSC_COMM_SELF && !cluster->seam_count;
}

PetscErrorCode stress_set_graph(Stress *stress, const StressPiece *pieces, size_t piece_count, const StressBond *bonds,
                                size_t bond_count)
{
  Share former = stress->share;
  PetscFunctionBeginUser;
  if (stress->comm == MPI_COMM_NULL) PetscCallMPI(MPI_Comm_dup(stress->given, &stress->comm));
  PetscCallMPI(MPI_Comm_rank(stress->comm, &stress->rank));
  PetscCallMPI(MPI_Comm_size(stress->comm, &stress->ranks));
  free(former.seams);
  former.seams = NULL;
  stress->share = (Share){0};
  stress->homes = memory_resize(stress->homes, stress->piece_count = piece_count, sizeof(int));
  stress->loads = memory_resize(stress->loads, stress->bond_count = bond_count, sizeof(BondLoad));
  stress->has_loads = false;
  PetscCall(send_pieces(stress, pieces));
  PetscCall(send_bonds(stress, pieces, bonds));
  PetscCall(list_clusters(stress, pieces));
  deal_seams(&stress->share);
  for (size_t i = 0; i < stress->share.clusters.count; i++) {
    Cluster *cluster = &stress->share.clusters.items[i];
    if (!is_idle(cluster)) PetscCall(cluster_build(cluster, find_cluster(&former, cluster->id)));
  }
  share_clear(&former);
  PetscFunctionReturn(0);
}

typedef struct {
  int32_t index;
  Wrench give;
} PieceReply;

typedef struct {
  int32_t index;
  BondLoad load;
} BondReply;

typedef struct {
  Outbox pieces, bonds;
} Replies;

/* Collective on the cluster's communicator. */
static PetscErrorCode solve_cluster(Stress *stress, Cluster *cluster, StressAim aim, const Burden *arrived,
                                    Replies *replies)
{
  Burden *burdens = memory_resize(NULL, cluster->member_count, sizeof *burdens);
  bool changed;
  PetscFunctionBeginUser;
  for (size_t i = 0; i < cluster->member_count; i++) burdens[i] = arrived[cluster->members[i].arrival];
  PetscCall(cluster_solve(cluster, burdens, aim, &changed, &stress->tally));
  for (size_t i = 0; changed && i < cluster->member_count; i++) {
    const Source source = cluster->members[i].source;
    *(PieceReply *)outbox_add(&replies->pieces, source.rank) = (PieceReply){source.index, burdens[i].give};
  }
  for (size_t i = 0; (changed || !stress->has_loads) && i < cluster->seam_count; i++) {
    const Seam *seam = cluster->seams[i];
    if (seam->ends[0].rank != cluster->rank) continue;
    *(BondReply *)outbox_add(&replies->bonds, seam->source.rank) =
        (BondReply){seam->source.index, cluster_bond_load(cluster, seam)};
  }
  free(burdens);
  PetscFunctionReturn(0);
}

/* Collective. */
static PetscErrorCode deliver_replies(Stress *stress, Replies *replies, Wrench *give)
{
  PieceReply *pieces;
  BondReply *bonds;
  size_t count;
  PetscFunctionBeginUser;
  PetscCall(outbox_deliver(stress->comm, &replies->pieces, &pieces, &count));
  for (size_t i = 0; i < count; i++) give[pieces[i].index] = pieces[i].give;
  free(pieces);
  PetscCall(outbox_deliver(stress->comm, &replies->bonds, &bonds, &count));
  for (size_t i = 0; i < count; i++) stress->loads[bonds[i].index] = bonds[i].load;
  free(bonds);
  stress->has_loads = true;
  PetscFunctionReturn(0);
}

PetscErrorCode stress_solve(Stress *stress, StressAim aim, const Wrench *applied, Wrench *give, BondLoad *loads,
                            double *peak)
{
  Outbox outbox = {.record_size = sizeof(Burden)};
  Replies replies = {{.record_size = sizeof(PieceReply)}, {.record_size = sizeof(BondReply)}};
  Burden *arrived;
  size_t count;
  PetscFunctionBeginUser;
  stress->tally = (StressTally){0};
  LIST_RESERVE(outbox.bytes, stress->piece_count * sizeof(Burden));
  LIST_RESERVE(replies.bonds.bytes, stress->share.seam_count * sizeof(BondReply));
  for (size_t i = 0; i < stress->piece_count; i++)
    *(Burden *)outbox_add(&outbox, stress->homes[i]) = (Burden){applied[i], give[i]};
  PetscCall(outbox_deliver(stress->comm, &outbox, &arrived, &count));
  for (int shared = 0; shared < 2; shared++) /* no rank should wait while another solves its own */
    for (size_t i = 0; i < stress->share.clusters.count; i++) {
      Cluster *cluster = &stress->share.clusters.items[i];
      if (!is_idle(cluster) && (cluster->comm == stress->comm) == shared)
        PetscCall(solve_cluster(stress, cluster, aim, arrived, &replies));
    }
  free(arrived);
  PetscCall(deliver_replies(stress, &replies, give));
  double most[] = {0, stress->tally.steps, stress->tally.failed};
  for (size_t i = 0; i < stress->bond_count; i++) {
    loads[i] = stress->loads[i];
    most[0] = greater(loads[i].usage, most[0]);
    if (isnan(loads[i].tension + loads[i].shear)) most[2] = true;
  }
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, most, LENGTH(most), MPI_DOUBLE, MPI_MAX, stress->comm));
  *peak = most[0];
  stress->tally = (StressTally){(int)most[1], most[2] > 0};
  PetscFunctionReturn(0);
}
