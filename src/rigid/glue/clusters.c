/* Forms the rigid clusters that bonds make of pieces. Sums are taken where the pieces lay at time 0. */
#include "rigid/glue/glue.h"
#include "rigid/halo.h"
#include "rigid/path.h"
#include "rigid/replay/replay.h"

PetscErrorCode gathering_open(const Rigid *rigid, const int64_t *labels, Gathering *gathering)
{
  const World *world = rigid->world;
  *gathering = (Gathering){.seats = NEW(int32_t, rigid->owned)};
  for (size_t i = 0; i < rigid->owned; i++) gathering->seats[i] = -1;
  for (const Chunk *chunk = rigid->chunks.items; chunk < rigid->chunks.items + rigid->chunks.count; chunk++)
    for (int32_t i = 0; i < chunk->members.count && (labels || chunk->moving); i++) {
      const int32_t index = chunk->members.items[i];
      const Body *body = &rigid->bodies.items[index];
      if (!body->glued || !(labels || body->moving)) continue;
      const int64_t key = labels ? labels[index] : body->glued->cluster.id;
      gathering->seats[index] = meeting_seat(&gathering->meeting, (Seat){key, chunk->name},
                                             chunk->split ? meeting_any_host(world, key) : world->rank);
    }
  return meeting_convene(world, &gathering->meeting);
}

PetscErrorCode gathering_close(Gathering *gathering)
{
  free(gathering->seats);
  return meeting_close(&gathering->meeting);
}

typedef struct {
  int64_t size;
  double mass;
  Vec3 moment, momentum;
  bool pinned;           /* by a hold, or to a static body */
  int64_t driver, rival; /* the first prescribed body that it is glued to, and another; NO_BODY for none */
} Heft;

static void add_heft(void *sum, const void *value)
{
  Heft *total = sum;
  const Heft *part = value;
  total->size += part->size;
  total->mass += part->mass;
  total->moment = vec_add(total->moment, part->moment);
  total->momentum = vec_add(total->momentum, part->momentum);
  total->pinned |= part->pinned;
  if (total->driver == NO_BODY) total->driver = part->driver;
  if (part->driver != NO_BODY && part->driver != total->driver) {
    total->rival = PetscMax(total->driver, part->driver);
    total->driver = PetscMin(total->driver, part->driver);
  }
  if (part->rival != NO_BODY) total->rival = part->rival;
}

/* Collective. */
static PetscErrorCode find_hefts(const Rigid *rigid, Gathering *gathering, Heft *hefts)
{
  const int32_t *seats = gathering->seats;
  for (size_t seat = 0; seat < gathering->meeting.seats.count; seat++) hefts[seat] = (Heft){.driver = NO_BODY, NO_BODY};
  for (size_t i = 0; i < rigid->owned; i++) {
    const Body *body = &rigid->bodies.items[i];
    if (seats[i] < 0) continue;
    const bool rides = body->glued->held && body->glued->rides;
    add_heft(&hefts[seats[i]],
             &(Heft){1, body->mass, vec_scale(body->mass, body->start.position), vec_scale(body->mass, body->velocity),
                     body->glued->held && !rides, rides ? body->glued->cluster.anchor : NO_BODY, NO_BODY});
  }
  for (const Bond *bond = rigid->bonds.items; bond < rigid->bonds.items + rigid->bonds.count; bond++) {
    const Motion motion = rigid->bodies.items[bond->edge.b].motion;
    if (motion != MOTION_DYNAMIC)
      add_heft(
          &hefts[seats[bond->edge.a]],
          &(Heft){.pinned = motion == MOTION_STATIC, motion == MOTION_STATIC ? NO_BODY : bond->edge.id_b, NO_BODY});
  }
  return meeting_hold(&gathering->meeting, hefts, sizeof *hefts, add_heft);
}

static PetscErrorCode check_anchors(const Rigid *rigid, const Gathering *gathering, const Heft *hefts)
{
  for (const Bond *bond = rigid->bonds.items; bond < rigid->bonds.items + rigid->bonds.count; bond++) {
    const Body *b = &rigid->bodies.items[bond->edge.b];
    const Heft *heft = &hefts[gathering->seats[bond->edge.a]];
    DeckCheck(
        b->motion != MOTION_PRESCRIBED || id_is_recorded(rigid, b->id) || !(heft->pinned || heft->rival != NO_BODY),
        rigid->groups.items[bond->group].glue,
        "glue is rigid, so pieces that are glued to the prescribed `%s` cannot also be held, or glued to another body "
        "that is not dynamic; tie one of the two with a joint",
        deck_name(rigid->groups.items[b->group].node));
  }
  return 0;
}

/* Inertia in the axes of time 0, and angular momentum in those of now; both about the centre of mass. */
typedef struct {
  Mat3 inertia;
  Vec3 momentum;
} Turning;

static void add_turning(void *sum, const void *value)
{
  Turning *total = sum;
  const Turning *part = value;
  for (int axis = 0; axis < 3; axis++)
    total->inertia.column[axis] = vec_add(total->inertia.column[axis], part->inertia.column[axis]);
  total->momentum = vec_add(total->momentum, part->momentum);
}

/* For a unit mass of the whole cluster. */
static Turning turning_of(const Body *body, const Heft *heft)
{
  const double share = body->mass / heft->mass;
  const Vec3 arm = vec_add_scaled(body->start.position, -1 / heft->mass, heft->moment);
  const Vec3 drift = vec_add_scaled(body->velocity, -1 / heft->mass, heft->momentum);
  Turning turning = {mat_rotate_tensor(&body->shape->inertia, body->start.rotation, share),
                     vec_add_scaled(vec_scale(1 / heft->mass, body_angular_momentum(body)), share,
                                    vec_cross(quat_rotate(body->glued->cluster.flight.rotation, arm), drift))};
  for (int axis = 0; axis < 3; axis++) {
    turning.inertia.column[axis] = vec_add_scaled(turning.inertia.column[axis], -share * arm.at[axis], arm);
    turning.inertia.column[axis].at[axis] += share * vec_square(arm);
  }
  return turning;
}

static void set_free(Body *body, const Heft *heft, const Turning *turning)
{
  Cluster *cluster = &body->glued->cluster;
  const Vec3 origin = vec_scale(1 / heft->mass, heft->moment);
  const Quat turn = cluster->flight.rotation;
  cluster->inertia = turning->inertia;
  cluster->inverse_inertia = mat_invert_symmetric(&turning->inertia);
  const Flight flight = {
      vec_add(cluster->flight.centre, quat_rotate(turn, vec_sub(origin, cluster->origin))), turn,
      vec_scale(1 / heft->mass, heft->momentum),
      quat_rotate(turn, mat_apply(&cluster->inverse_inertia, quat_unrotate(turn, turning->momentum)))};
  cluster->origin = origin;
  body_carry(body, flight);
}

static void reform(const Rigid *rigid, Body *body, int64_t id, const Heft *heft, const Turning *turning, bool all)
{
  Cluster *cluster = &body->glued->cluster;
  const Motion motion = heft->pinned ? MOTION_STATIC : heft->driver != NO_BODY ? MOTION_PRESCRIBED : MOTION_DYNAMIC;
  const bool is_new = !cluster->size;
  if (cluster->size == heft->size && cluster->motion == motion && cluster->anchor == heft->driver && !all) return;
  cluster->id = id;
  cluster->size = heft->size;
  cluster->mass = heft->mass;
  cluster->motion = motion;
  cluster->anchor = heft->driver;
  body->rest = 0;
  if (motion == MOTION_STATIC) body_carry(body, (Flight){.rotation = QUAT_IDENTITY});
  if (motion == MOTION_PRESCRIBED && (is_new || id_is_recorded(rigid, heft->driver))) path_mount(rigid, cluster);
  if (motion != MOTION_DYNAMIC) return;
  if (heft->size > 1) {
    set_free(body, heft, turning);
  } else {
    free(body->glued);
    body->glued = NULL;
  }
}

PetscErrorCode clusters_form(Rigid *rigid, bool all)
{
  int32_t *sets = halo_sets_new(rigid);
  Gathering gathering;
  int64_t *labels;
  PetscFunctionBeginUser;
  halo_join(rigid, EDGES_OF_BONDS, sets);
  PetscCall(halo_label(rigid, sets, &labels));
  PetscCall(gathering_open(rigid, labels, &gathering));
  const int32_t *seats = gathering.seats;
  Heft *hefts = NEW(Heft, gathering.meeting.seats.count);
  Turning *turnings = NEW(Turning, gathering.meeting.seats.count);
  PetscCall(find_hefts(rigid, &gathering, hefts));
  const PetscErrorCode code = all ? error_agree(rigid->world->comm, check_anchors(rigid, &gathering, hefts)) : 0;
  for (size_t i = 0; i < rigid->owned; i++) {
    if (seats[i] < 0) continue;
    const Turning turning = turning_of(&rigid->bodies.items[i], &hefts[seats[i]]);
    add_turning(&turnings[seats[i]], &turning);
  }
  PetscCall(meeting_hold(&gathering.meeting, turnings, sizeof *turnings, add_turning));
  for (size_t i = 0; i < rigid->owned; i++)
    if (seats[i] >= 0) reform(rigid, &rigid->bodies.items[i], labels[i], &hefts[seats[i]], &turnings[seats[i]], all);
  rigid->regrouped = true;
  free(turnings);
  free(hefts);
  free(labels);
  PetscCall(gathering_close(&gathering));
  PetscFunctionReturn(code ? code : replay_borrow(rigid));
}

PetscErrorCode clusters_stay_whole(Rigid *rigid, const bool *broken, bool *whole)
{
  int32_t *sets = halo_sets_new(rigid);
  int64_t *labels;
  PetscFunctionBeginUser;
  for (size_t i = 0; i < rigid->bonds.count; i++) {
    const Edge *edge = &rigid->bonds.items[i].edge;
    if (!broken[i] && edge->rank_b != NO_RANK) sets_join(sets, edge->a, edge->b);
  }
  PetscCall(halo_label(rigid, sets, &labels));
  *whole = true;
  for (size_t i = 0; i < rigid->owned && *whole; i++)
    *whole = !rigid->bodies.items[i].glued || rigid->bodies.items[i].glued->cluster.id == labels[i];
  free(labels);
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, whole, 1, MPI_C_BOOL, MPI_LAND, rigid->world->comm));
  PetscFunctionReturn(0);
}

PetscErrorCode clusters_begin(Rigid *rigid)
{
  const Body *bodies = rigid->bodies.items;
  bool *thrown = NEW(bool, rigid->owned);
  int group = INT32_MAX;
  PetscFunctionBeginUser;
  for (size_t i = 0; i < rigid->owned; i++)
    thrown[i] =
        bodies[i].glued && !bodies[i].glued->held && !(vec_is_zero(bodies[i].velocity) && vec_is_zero(bodies[i].spin));
  const PetscErrorCode code = clusters_form(rigid, true);
  for (size_t i = 0; i < rigid->owned; i++)
    if (thrown[i] && body_motion(&bodies[i]) != MOTION_DYNAMIC) group = PetscMin(group, bodies[i].group);
  free(thrown);
  PetscCall(code);
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &group, 1, MPI_INT, MPI_MIN, rigid->world->comm));
  if (group < INT32_MAX)
    deck_warn(rigid->world, rigid->groups.items[group].node,
              "its velocity and spin have no effect where glue anchors it");
  PetscFunctionReturn(0);
}
