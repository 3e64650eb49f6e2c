/* Puts a lot's joints into its sub-steps. */
#include "rigid/lot.h"
#include "rigid/path.h"

#define JOINT_NEED 8 /* a joint's claim on a carrier's mass, beside a contact's */
#define HEAVY 4      /* times the mass of a jointed body: a load that the kernel would let sink it */

/* All the joints of a cluster act on one of its shares, so that they are solved together. */
static int32_t rider_for_joint(Solver *solver, Lot *lot, const Chunk *chunk, int32_t body)
{
  const int32_t rider = lot_rider(solver, lot, chunk, body, vec(0, 0, 0)), seat = lot->riders.items[rider].seat;
  if (seat == NO_SEAT) return rider;
  if (index_find(&solver->joint_riders, seat) < 0) index_set(&solver->joint_riders, seat, rider);
  return index_find(&solver->joint_riders, seat);
}

static int32_t end_of_rider(Lot *lot, int32_t number)
{
  Rider *rider = &lot->riders.items[number];
  if (rider->end != NO_END) return rider->end;
  rider->end = (int32_t)lot->ends.count;
  LIST_PUSH(lot->ends, (JointBody){0});
  LIST_PUSH(lot->end_riders, number);
  return rider->end;
}

/* Returns the index of the JointBody for one end, which is the world if `index` is -1. */
static int32_t add_end(Solver *solver, Lot *lot, const Chunk *chunk, int32_t index, Pose *piece)
{
  const Rigid *rigid = solver->rigid;
  Body scratch;
  const Body *body = index < 0 ? NULL : body_at(rigid, &rigid->bodies.items[index], solver->cycle.start, &scratch);
  const int32_t number = body ? rider_for_joint(solver, lot, chunk, index) : 0;
  Rider *rider = &lot->riders.items[number];
  *piece = body ? (Pose){body->centre, body->rotation} : (Pose){.rotation = QUAT_IDENTITY};
  if (rider->strides != NO_STRIDES) {
    rider->centre = piece->position;
    rider->rotation = piece->rotation;
    rider->drift = vec(0, 0, 0);
  }
  rider->jointed = rider->whirls = true;
  rider->share += JOINT_NEED;
  return end_of_rider(lot, number);
}

static bool can_act(const Rigid *rigid, const Edge *edge)
{
  const Body *a = &rigid->bodies.items[edge->a], *b = edge->b < 0 ? NULL : &rigid->bodies.items[edge->b];
  if (b && a->glued && b->glued && a->glued->cluster.id == b->glued->cluster.id) return false;
  return body_motion(a) == MOTION_DYNAMIC || (b && body_motion(b) == MOTION_DYNAMIC);
}

/* The mass that may press on a contact, if that is far more than one of its bodies with rigid joints has; otherwise 0.
 * It is the other body's if that has no such joints, or else the heaviest that has. */
static double overload_of(const Lot *lot, const Link *link, double heaviest)
{
  double lightest = INFINITY, load = heaviest;
  for (int end = 0; end < 2; end++) {
    const Rider *rider = &lot->riders.items[end ? link->b : link->a];
    if (rider->mass == 0) continue;
    if (rider->seat != NO_SEAT) return 0;
    if (rider->linked)
      lightest = lesser(lightest, rider->mass);
    else
      load = rider->mass;
  }
  return HEAVY * lightest < load && link->transfer < 0 ? load : 0;
}

/* Its spring is the kernel's, for the mass of its load. */
static void add_support(const Solver *solver, Lot *lot, const Link *link, double load)
{
  const Contact *contact = link->contact;
  const double phase = solver->substep * link->frequency, damping = 2 * DAMPING_RATIO + phase;
  const double to_force = 1 / greater(contact->substep, solver->substep / 8);
  Support support = {{end_of_rider(lot, link->a), end_of_rider(lot, link->b)},
                     contact->count,
                     contact->normal,
                     link->friction,
                     .weight = load * phase * damping,
                     .bias_rate = link->frequency / damping,
                     .parting_speed = PARTING_SPEED * sqrt(solver->rigid->acceleration * link->size)};
  for (int i = 0; i < contact->count; i++) {
    const ContactPoint *point = &contact->points[i];
    const Vec3 grip = vec_scale(to_force, quad_vector(contact->loads[i]));
    support.points[i] = (SupportPoint){{point_arm(point, 0), point_arm(point, 1)},
                                       point_separation(point),
                                       to_force * contact->loads[i][3],
                                       .grip = vec_add_scaled(grip, -vec_dot(grip, contact->normal), contact->normal)};
  }
  LIST_PUSH(lot->supports, support);
  LIST_PUSH(lot->support_links, *link);
}

static void take_over_links(const Solver *solver, Lot *lot, size_t first_link, double heaviest)
{
  size_t kept = first_link;
  for (const Link *link = lot->links.items + first_link; link < lot->links.items + lot->links.count; link++) {
    const double load = overload_of(lot, link, heaviest);
    if (load > 0)
      add_support(solver, lot, link, load);
    else
      lot->links.items[kept++] = *link;
  }
  lot->links.count = kept;
}

void ties_add_chunk(Solver *solver, Lot *lot, const Chunk *chunk, size_t first_link)
{
  const Rigid *rigid = solver->rigid;
  double heaviest = 0;
  for (int32_t i = 0; i < chunk->joints.count; i++) {
    const Edge *edge = &rigid->joint_edges.items[chunk->joints.items[i]];
    JointLink link = {.joint = &rigid->joints.held.items[chunk->joints.items[i]]};
    if (!rigid->bodies.items[edge->a].moving || link.joint->broken || !can_act(rigid, edge)) continue;
    for (int end = 0; end < 2; end++)
      link.bodies[end] =
          add_end(solver, lot, chunk, link.joint->bodies[end] == edge->id_a ? edge->a : edge->b, &link.pieces[end]);
    LIST_PUSH(lot->joints, link);
    LIST_PUSH(lot->joint_transfers, lot_add_transfer(solver, lot, edge));
    for (int end = 0; end < 2 && !joint_yields(link.joint); end++) {
      Rider *rider = &lot->riders.items[lot->end_riders.items[link.bodies[end]]];
      rider->linked = true;
      heaviest = greater(heaviest, rider->mass);
    }
  }
  if (heaviest > 0) take_over_links(solver, lot, first_link, heaviest);
}

static JointBody *read_movers(Lot *lot)
{
  for (size_t i = 0; i < lot->ends.count; i++) {
    const Rider *rider = &lot->riders.items[lot->end_riders.items[i]];
    const Mover *mover = &lot->movers.items[lot->end_riders.items[i]];
    JointBody *end = &lot->ends.items[i];
    end->pose = (Pose){vec_add(rider->centre, mover->shift), rider->rotation};
    end->velocity = mover->velocity;
    end->spin = mover->spin;
  }
  return lot->ends.items;
}

static void write_movers(Lot *lot)
{
  for (size_t i = 0; i < lot->ends.count; i++) {
    if (lot->ends.items[i].inverse_mass == 0) continue;
    lot->movers.items[lot->end_riders.items[i]].velocity = lot->ends.items[i].velocity;
    lot->movers.items[lot->end_riders.items[i]].spin = lot->ends.items[i].spin;
  }
}

void ties_begin(const Solver *solver, Lot *lot)
{
  if (!lot->joints.count) return;
  for (size_t i = 0; i < lot->ends.count; i++) {
    JointBody *end = &lot->ends.items[i];
    end->inverse_mass = lot->movers.items[lot->end_riders.items[i]].inverse_mass;
    end->is_share = lot->riders.items[lot->end_riders.items[i]].seat != NO_SEAT;
    for (int axis = 0; axis < 3 && end->inverse_mass > 0; axis++)
      end->inverse_inertia.column[axis] =
          vec_scale(end->inverse_mass, lot->riders.items[lot->end_riders.items[i]].inverse_inertia->column[axis]);
  }
  lot->linkage = linkage_new(&solver->rigid->joints, lot->joints.items, lot->joints.count, &lot->supports,
                             read_movers(lot), lot->ends.count);
}

/* The ends have their present poses, from the last pass. */
Mechanism *ties_brace(Lot *lot, const Mover *mover, double substep)
{
  const int32_t end = lot->riders.items[mover - lot->movers.items].end;
  return end == NO_END ? NULL : linkage_brace(lot->linkage, lot->ends.items, end, substep);
}

static void jolt_mover(void *context, int32_t end, Wrench change)
{
  Lot *lot = context;
  Mover *mover = &lot->movers.items[lot->end_riders.items[end]];
  mover->velocity = vec_add(mover->velocity, change.linear);
  mover->spin = vec_add(mover->spin, change.angular);
}

void ties_strike(Lot *lot, Mechanism *mechanism, const Mover *mover, Stride impulse)
{
  const int32_t end = lot->riders.items[mover - lot->movers.items].end;
  mechanism_strike(mechanism, end, wrench(impulse.velocity, impulse.spin), jolt_mover, lot);
}

void ties_give_way(Lot *lot, Mechanism *mechanism)
{
  mechanism_give_way(mechanism, lot->ends.items);
}

void ties_warm_start(const Solver *solver, Lot *lot, int substep)
{
  if (!lot->linkage) return;
  linkage_warm_start(lot->linkage, read_movers(lot), solver->substep, substep > 0);
  write_movers(lot);
}

void ties_solve(const Solver *solver, Lot *lot, int substep)
{
  if (!lot->linkage) return;
  linkage_solve(lot->linkage, read_movers(lot), solver->cycle.start + substep * solver->substep);
  write_movers(lot);
}

static void update_separations(Lot *lot)
{
  for (size_t i = 0; i < lot->supports.count; i++) {
    const Link *link = &lot->support_links.items[i];
    const Approach approach = link_approach(link, lot->movers.items);
    for (int k = 0; k < link->contact->count; k++)
      lot->supports.items[i].points[k].separation = approach.separations[k];
  }
}

void ties_relax(const Solver *solver, Lot *lot)
{
  if (!lot->linkage) return;
  update_separations(lot);
  linkage_relax(lot->linkage, read_movers(lot));
  write_movers(lot);
  for (size_t i = 0; i < lot->joints.count; i++) {
    const JointLink *link = &lot->joints.items[i];
    for (int end = 0; end < 2 && lot->joint_transfers.items[i] >= 0; end++) {
      Transfer *transfer = &solver->rigid->transfers.items[lot->joint_transfers.items[i]];
      Stride load, *impulse = &transfer->impulses[link->joint->bodies[end] != transfer->edge->id_a];
      joint_load_on(link->joint, end, link->pieces[end], &load.velocity, &load.spin);
      *impulse = stride_add_scaled(*impulse, solver->substep, load);
    }
  }
}

/* A joint that has broken no longer connects an island, nor keeps its bodies from touching. */
void ties_end(const Solver *solver, Lot *lot)
{
  if (!lot->linkage) return;
  for (size_t i = 0; i < lot->joints.count; i++) solver->rigid->stale |= lot->joints.items[i].joint->broken;
  for (size_t i = 0; i < lot->supports.count; i++) {
    Contact *contact = lot->support_links.items[i].contact;
    const SupportPoint *points = lot->supports.items[i].points;
    contact->substep = (float)solver->substep;
    for (int k = 0; k < contact->count; k++)
      contact->loads[k] = contact->substep * quad(points[k].grip, points[k].push);
  }
  linkage_free(lot->linkage);
  lot->linkage = NULL;
}
