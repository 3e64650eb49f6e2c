/* The loads on glued pieces, and from them the stresses in their bonds.
 *
 * A rigid blow is an impulse, and its force would grow without bound as cycles shorten. So a piece bears the running
 * mean of its loads over the impact time. A free cluster's pieces also bear the inertia of its acceleration under those
 * loads, which brings them into balance. */
#include "rigid/cycle.h"
#include "rigid/glue/glue.h"
#include "rigid/path.h"
#include "rigid/roster.h"
#include "rigid/stress/stress.h"

/* A load that has changed by less than this share of itself and the piece's weight is left, which saves a solve. */
#define NEGLIGIBLE 2e-4

/* One end of a transfer, on its way to the body's owner. */
typedef struct {
  int64_t id, partner;
  size_t turn; /* among those of one pair, which all come from one rank */
  Blow blow;
} BlowParcel;

static int by_body_and_partner(const void *a, const void *b)
{
  const BlowParcel *first = a, *second = b;
  if (first->id != second->id) return first->id < second->id ? -1 : 1;
  if (first->partner != second->partner) return first->partner < second->partner ? -1 : 1;
  return (first->turn > second->turn) - (first->turn < second->turn);
}

/* A wedge hardly approaches what it splits, so a glancing blow counts with the speed that its impulse would give. */
static Blow blow_on(const Body *body, const Transfer *transfer, int end)
{
  const double glancing = lesser(transfer->passing, vec_length(transfer->impulses[end].velocity) / body->mass);
  return (Blow){transfer->impulses[end], greater(transfer->closing, glancing), transfer->crushes};
}

/* Collective. */
static PetscErrorCode sum_transfers(const Rigid *rigid, Blow *blows)
{
  Outbox outbox = {.record_size = sizeof(BlowParcel)};
  BlowParcel *parcels;
  size_t count;
  PetscFunctionBeginUser;
  for (size_t i = 0; i < rigid->transfers.count; i++) {
    const Transfer *transfer = &rigid->transfers.items[i];
    const Edge *edge = transfer->edge;
    if (!transfer->crushes && vec_is_zero(transfer->impulses[0].velocity) && vec_is_zero(transfer->impulses[0].spin))
      continue;
    if (rigid->bodies.items[edge->a].glued)
      *(BlowParcel *)outbox_add(&outbox, rigid->world->rank) =
          (BlowParcel){edge->id_a, edge->id_b, i, blow_on(&rigid->bodies.items[edge->a], transfer, 0)};
    if (edge->rank_b != NO_RANK && rigid->bodies.items[edge->b].glued)
      *(BlowParcel *)outbox_add(&outbox, edge->rank_b) =
          (BlowParcel){edge->id_b, edge->id_a, i, blow_on(&rigid->bodies.items[edge->b], transfer, 1)};
  }
  PetscCall(outbox_deliver(rigid->world->comm, &outbox, &parcels, &count));
  if (count) qsort(parcels, count, sizeof *parcels, by_body_and_partner);
  for (size_t i = 0; i < count; i++) {
    Blow *blow = &blows[body_find(rigid, parcels[i].id)];
    *blow = (Blow){stride_add_scaled(blow->impulse, 1, parcels[i].blow.impulse),
                   greater(blow->closing, parcels[i].blow.closing), blow->crushed || parcels[i].blow.crushed};
  }
  free(parcels);
  PetscFunctionReturn(0);
}

/* What it takes to carry a piece along with its prescribed anchor until rigid->time. */
static Stride carrying_impulse(const Rigid *rigid, const Body *body)
{
  Glued glued = *body->glued;
  Body later = *body;
  later.glued = &glued;
  (void)path_follow(rigid, &later, rigid->time); /* the anchor's own sweep reports a failure */
  return (Stride){vec_scale(body->mass, vec_sub(later.velocity, body->velocity)),
                  vec_sub(body_angular_momentum(&later), body_angular_momentum(body))};
}

static double load_size(const Body *body, Stride load)
{
  return vec_length(load.velocity) + vec_length(load.spin) / body->shape->reach;
}

static void bear(const Rigid *rigid, Body *body, Stride impulse, double duration)
{
  Glued *glued = body->glued;
  const Quat turn = glued->cluster.flight.rotation;
  if (glued->cluster.motion == MOTION_PRESCRIBED)
    impulse = stride_add_scaled(impulse, -1, carrying_impulse(rigid, body));
  const Stride load = stride_add_scaled(glued->forced, 1 / duration, impulse);
  const Stride change =
      stride_add_scaled((Stride){quat_unrotate(turn, load.velocity), quat_unrotate(turn, load.spin)}, -1, glued->borne);
  const double weight = body->mass * vec_length(rigid->world->gravity),
               impact_time = rigid->groups.items[body->group].impact_time;
  if (load_size(body, change) > NEGLIGIBLE * (load_size(body, glued->borne) + weight))
    glued->borne =
        stride_add_scaled(glued->borne, lesser(duration / (impact_time > 0 ? impact_time : body->cycle), 1), change);
}

PetscErrorCode loads_bear(Rigid *rigid, Cycle cycle, Blow *blows)
{
  PetscFunctionBeginUser;
  PetscCall(sum_transfers(rigid, blows));
  for (size_t i = 0; i < rigid->owned; i++) {
    Body *body = &rigid->bodies.items[i];
    if (body->glued && body->moving) bear(rigid, body, blows[i].impulse, cycle.duration);
  }
  PetscFunctionReturn(0);
}

/* What the bonds must balance on a piece, given the total on its cluster about the centre of mass. */
static Stride unbalanced_load(const Rigid *rigid, const Body *body, Stride total)
{
  const Cluster *cluster = &body->glued->cluster;
  const Quat turn = cluster->flight.rotation;
  if (cluster->motion != MOTION_DYNAMIC)
    return stride_add_scaled(body->glued->borne, body->mass,
                             (Stride){.velocity = quat_unrotate(turn, rigid->world->gravity)});
  const Vec3 arm = vec_sub(body->start.position, cluster->origin), spin = quat_unrotate(turn, cluster->flight.spin);
  const Vec3 gyroscopic = vec_cross(mat_apply(&cluster->inertia, spin), spin);
  const Vec3 spin_rate =
      mat_apply(&cluster->inverse_inertia, vec_add_scaled(gyroscopic, 1 / cluster->mass, total.spin));
  const Vec3 turning = vec_add(vec_cross(spin_rate, arm), vec_cross(spin, vec_cross(spin, arm)));
  const Mat3 inertia = mat_rotate_tensor(&body->shape->inertia, body->start.rotation, 1);
  return stride_add_scaled(
      body->glued->borne, -body->mass,
      (Stride){vec_add_scaled(turning, 1 / cluster->mass, total.velocity),
               vec_add(mat_apply(&inertia, spin_rate), vec_cross(spin, mat_apply(&inertia, spin)))});
}

/* Collective. */
static PetscErrorCode balance(Rigid *rigid, Gathering *gathering)
{
  Stride *totals = NEW(Stride, gathering->meeting.seats.count);
  PetscFunctionBeginUser;
  for (size_t i = 0; i < rigid->owned; i++) {
    const Body *body = &rigid->bodies.items[i];
    if (gathering->seats[i] < 0) continue;
    const Stride load = stride_about(body->glued->borne, vec_sub(body->start.position, body->glued->cluster.origin));
    stride_fold(&totals[gathering->seats[i]], &load);
  }
  PetscCall(meeting_hold(&gathering->meeting, totals, sizeof *totals, stride_fold));
  for (size_t i = 0; i < rigid->owned; i++)
    if (gathering->seats[i] >= 0)
      rigid->bodies.items[i].glued->applied =
          unbalanced_load(rigid, &rigid->bodies.items[i], totals[gathering->seats[i]]);
  free(totals);
  PetscFunctionReturn(0);
}

/* To the stress solve, a hold is a wide bond that cannot break. */
static StressBond bond_of_hold(const Body *body, int32_t piece)
{
  const double side = 4 * body->shape->reach, moment = side * side * side * side / 12;
  return (StressBond){-1 - body->id,
                      piece,
                      STRESS_ANCHOR,
                      NO_BODY,
                      side * side,
                      1e300,
                      body->start.position,
                      vec(0, 0, 1),
                      mat_diagonal(moment, moment, 0),
                      .length = body->shape->reach};
}

/* Collective. The graph's pieces are the glued bodies in order, and its bonds are the true ones, then the holds. */
static PetscErrorCode set_graph(Rigid *rigid)
{
  LIST(StressPiece) pieces = {0};
  LIST(StressBond) bonds = {0};
  int32_t *piece_of = NEW(int32_t, rigid->owned);
  PetscFunctionBeginUser;
  LIST_RESERVE(bonds, rigid->bonds.count);
  for (size_t i = 0; i < rigid->owned; i++) {
    const Body *body = &rigid->bodies.items[i];
    piece_of[i] = (int32_t)pieces.count;
    if (body->glued)
      LIST_PUSH(pieces,
                (StressPiece){body->id, body->glued->cluster.id, body->glued->cluster.size, body->start.position});
  }
  for (const Bond *bond = rigid->bonds.items; bond < rigid->bonds.items + rigid->bonds.count; bond++)
    LIST_PUSH(bonds, (StressBond){bond_id(bond), piece_of[bond->edge.a],
                                  bond->edge.rank_b == NO_RANK ? STRESS_ANCHOR : bond->edge.rank_b, bond->edge.id_b,
                                  bond->area, bond->strength, bond->centroid, bond->normal, bond->moments, bond->length,
                                  bond->outline});
  for (size_t i = 0; i < rigid->owned; i++)
    if (rigid->bodies.items[i].glued && rigid->bodies.items[i].glued->held)
      LIST_PUSH(bonds, bond_of_hold(&rigid->bodies.items[i], piece_of[i]));
  if (!rigid->stress) rigid->stress = stress_new(rigid->world->comm);
  PetscCall(stress_set_graph(rigid->stress, pieces.items, pieces.count, bonds.items, bonds.count));
  rigid->regrouped = false;
  free(piece_of);
  free(bonds.items);
  free(pieces.items);
  PetscFunctionReturn(0);
}

/* Collective. */
static PetscErrorCode solve_stresses(Rigid *rigid, StressAim aim)
{
  Body *bodies = rigid->bodies.items;
  Wrench *applied = NEW(Wrench, rigid->owned), *give = NEW(Wrench, rigid->owned);
  BondLoad *loads = NEW(BondLoad, rigid->bonds.count + rigid->owned);
  double peak;
  PetscFunctionBeginUser;
  for (size_t i = 0, piece = 0; i < rigid->owned; i++) {
    const Glued *glued = bodies[i].glued;
    if (!glued) continue;
    applied[piece] = wrench(glued->applied.velocity, glued->applied.spin);
    give[piece++] = wrench(glued->give.velocity, glued->give.spin);
  }
  PetscCall(stress_solve(rigid->stress, aim, applied, give, loads, &peak));
  for (size_t i = 0, piece = 0; i < rigid->owned; piece += bodies[i++].glued != NULL)
    if (bodies[i].glued && bodies[i].moving) bodies[i].glued->give = (Stride){give[piece].linear, give[piece].angular};
  for (size_t i = 0; i < rigid->bonds.count; i++) {
    Bond *bond = &rigid->bonds.items[i];
    if (!bodies[bond->edge.a].moving) continue;
    const double middle = (bodies[bond->edge.a].time + rigid->time) / 2;
    bond->usage = bond_decayed_usage(bond, loads[i].usage, middle);
    bond->tension = loads[i].tension;
    bond->shear = loads[i].shear;
  }
  free(loads);
  free(give);
  free(applied);
  PetscFunctionReturn(0);
}

PetscErrorCode loads_weigh(Rigid *rigid, Gathering *gathering, StressAim aim)
{
  PetscFunctionBeginUser;
  if (!rigid->has_bonds) PetscFunctionReturn(0);
  PetscCall(balance(rigid, gathering));
  if (rigid->regrouped) PetscCall(set_graph(rigid));
  PetscCall(solve_stresses(rigid, aim));
  if (stress_tally(rigid->stress).failed)
    world_warn(rigid->world, "the solve for the loads on bonds did not converge, so which of them broke is not to be "
                             "trusted; a weak link between two large parts can cause this");
  PetscFunctionReturn(0);
}
