/* Glue may tie a cluster to many cached bodies, and to static ones. It moves with one of them, its anchor, which will
 * do until another strays from that. Then each piece chooses a host: the body that it has its strongest bond to, or
 * else the host of its nearest neighbour that has one. A bond breaks if its two sides go different ways. No strength
 * can prevent that, since neither side can give. Every piece keeps its way to its host, so none falls off here. */
#include "rigid/glue/glue.h"
#include "rigid/halo.h"
#include "rigid/replay/replay.h"

typedef struct {
  Pose shift;    /* since time 0 */
  double grip;   /* the strength of the bond that leads to it; 0 while there is no host */
  int64_t by;    /* the other end of that bond */
  int64_t piece; /* whose host it is */
  bool strays;   /* from the cluster's anchor */
} Host;

static const Pose unmoved = {.rotation = {1, 0, 0, 0}};

/* At the end of the next cycle, so that no piece is dragged off its host first. */
static Pose shift_ahead(const Rigid *rigid, int64_t id)
{
  const Recording *recording = rigid->groups.items[group_of(rigid, id)].recorded->recording;
  const Flight shift = replay_shift(rigid, id, lesser(rigid->time + rigid->cycle, recording->end));
  return (Pose){shift.centre, shift.rotation};
}

static bool would_tear(const Rigid *rigid, const Bond *bond, Pose one, Pose other)
{
  const Quat turn = quat_multiply(one.rotation, quat_inverse(other.rotation));
  const double slip = vec_length(vec_sub(pose_to_world(one, bond->centroid), pose_to_world(other, bond->centroid)));
  return slip + sqrt(bond->area) * vec_length(vec(turn.x, turn.y, turn.z)) >
         TOUCHING * pair_size(&rigid->bodies.items[bond->edge.a], &rigid->bodies.items[bond->edge.b]);
}

static double grip_of(const Bond *bond)
{
  return bond->strength * bond->area;
}

/* What a bond to a body that is not dynamic offers its piece. */
static Host host_through(const Rigid *rigid, const Bond *bond)
{
  const Cluster *cluster = &rigid->bodies.items[bond->edge.a].glued->cluster;
  const bool moves = rigid->bodies.items[bond->edge.b].motion == MOTION_PRESCRIBED;
  const Pose shift = moves ? shift_ahead(rigid, bond->edge.id_b) : unmoved;
  const Pose anchor = cluster->motion == MOTION_PRESCRIBED ? shift_ahead(rigid, cluster->anchor) : unmoved;
  return (Host){shift, grip_of(bond), bond->edge.id_b, bond->edge.id_a, would_tear(rigid, bond, shift, anchor)};
}

/* Marks the pieces that have a bond to a cached body which strays. Those with any such bond are kept awake. */
static bool find_strays(Rigid *rigid, bool *marks)
{
  bool any = false;
  for (const Bond *bond = rigid->bonds.items; bond < rigid->bonds.items + rigid->bonds.count; bond++) {
    Body *piece = &rigid->bodies.items[bond->edge.a];
    const Body *other = &rigid->bodies.items[bond->edge.b];
    if (other->motion != MOTION_PRESCRIBED || !rigid->groups.items[other->group].recorded) continue;
    piece->rest = 0;
    const bool is_anchor = body_motion(piece) == MOTION_PRESCRIBED && piece->glued->cluster.anchor == other->id;
    if (!is_anchor && piece->time == rigid->time && host_through(rigid, bond).strays) any = marks[bond->edge.a] = true;
  }
  return any;
}

/* Collective. Spreads the marks through their clusters. */
static PetscErrorCode mark_clusters(Rigid *rigid, bool *marks)
{
  int64_t *labels = NEW(int64_t, rigid->owned);
  Gathering gathering;
  PetscFunctionBeginUser;
  for (size_t i = 0; i < rigid->owned; i++) labels[i] = body_carrier(&rigid->bodies.items[i]).id;
  PetscCall(gathering_open(rigid, labels, &gathering));
  bool *torn = NEW(bool, gathering.meeting.seats.count);
  for (size_t i = 0; i < rigid->owned; i++)
    if (marks[i]) torn[gathering.seats[i]] = true;
  PetscCall(meeting_hold(&gathering.meeting, torn, sizeof *torn, fold_any));
  for (size_t i = 0; i < rigid->owned; i++) marks[i] = gathering.seats[i] >= 0 && torn[gathering.seats[i]];
  free(torn);
  free(labels);
  PetscFunctionReturn(gathering_close(&gathering));
}

static void consider(Host *host, Host offer)
{
  if (offer.grip > host->grip || (offer.grip == host->grip && offer.by < host->by)) *host = offer;
}

/* Collective. Passes hosts on to the neighbours that have none, and says whether there were any. */
static PetscErrorCode spread_hosts(Rigid *rigid, const bool *torn, Host *hosts, bool *any)
{
  Outbox outbox = {.record_size = sizeof(Host)};
  Host *offers;
  size_t count;
  PetscFunctionBeginUser;
  PetscCall(halo_fetch(rigid, hosts, sizeof *hosts));
  for (const Bond *bond = rigid->bonds.items; bond < rigid->bonds.items + rigid->bonds.count; bond++) {
    const Edge *edge = &bond->edge;
    if (!torn[edge->a] || edge->rank_b == NO_RANK || (hosts[edge->a].grip > 0) == (hosts[edge->b].grip > 0)) continue;
    const bool from_a = hosts[edge->a].grip > 0;
    const Host *host = &hosts[from_a ? edge->a : edge->b];
    *(Host *)outbox_add(&outbox, from_a ? edge->rank_b : rigid->world->rank) =
        (Host){host->shift, grip_of(bond), host->piece, from_a ? edge->id_b : edge->id_a, host->strays};
  }
  PetscCall(outbox_deliver(rigid->world->comm, &outbox, &offers, &count));
  for (size_t i = 0; i < count; i++) consider(&hosts[body_find(rigid, offers[i].piece)], offers[i]);
  free(offers);
  *any = count > 0;
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, any, 1, MPI_C_BOOL, MPI_LOR, rigid->world->comm));
  PetscFunctionReturn(0);
}

/* Collective. What strays is always cut from what does not, so each call leaves fewer bonds. */
static PetscErrorCode tear(Rigid *rigid, const bool *torn)
{
  Host *hosts = NEW(Host, rigid->first_guest);
  bool *broken = NEW(bool, rigid->bonds.count);
  PetscFunctionBeginUser;
  for (const Body *body = rigid->bodies.items; body < rigid->bodies.items + rigid->owned; body++)
    if (body->glued && body->glued->held)
      hosts[body - rigid->bodies.items] = (Host){unmoved, INFINITY, .piece = body->id};
  for (const Bond *bond = rigid->bonds.items; bond < rigid->bonds.items + rigid->bonds.count; bond++)
    if (torn[bond->edge.a] && bond->edge.rank_b == NO_RANK) consider(&hosts[bond->edge.a], host_through(rigid, bond));
  for (bool any = true; any;) PetscCall(spread_hosts(rigid, torn, hosts, &any));
  for (size_t i = 0; i < rigid->bonds.count; i++) {
    const Bond *bond = &rigid->bonds.items[i];
    if (!torn[bond->edge.a]) continue;
    const Host one = hosts[bond->edge.a];
    const Host other = bond->edge.rank_b == NO_RANK ? host_through(rigid, bond) : hosts[bond->edge.b];
    broken[i] = one.strays != other.strays || would_tear(rigid, bond, one.shift, other.shift);
  }
  bonds_break(rigid, broken);
  free(broken);
  free(hosts);
  PetscFunctionReturn(clusters_form(rigid, false));
}

PetscErrorCode glue_follow_hosts(Rigid *rigid)
{
  PetscFunctionBeginUser;
  for (bool any = rigid->has_bonds && rigid->has_recorded; any;) {
    bool *marks = NEW(bool, rigid->owned);
    any = find_strays(rigid, marks);
    PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &any, 1, MPI_C_BOOL, MPI_LOR, rigid->world->comm));
    if (any) PetscCall(mark_clusters(rigid, marks));
    if (any) PetscCall(tear(rigid, marks));
    free(marks);
  }
  PetscFunctionReturn(0);
}
