/* Turns chunks into movers and links. */
#include "rigid/lot.h"
#include "rigid/path.h"

/* Stacks sag as 1 / frequency^2, and begin to rock when a sub-step takes more than about 1.5 radians. */
#define CONTACT_FREQUENCY 7.5 /* radians in the longest cycle of the smaller body */

#define HAMMER_MASS 4      /* times that of the body which it meets */
#define HAMMER_TRAVEL 0.25 /* in the longest cycle, as a share of the size */
#define WHIRL 0.02         /* radians in a cycle */
#define IDLE_NEED 0.1      /* the claim on a carrier's mass of a contact that may come, beside one that is there */
#define LEAST_FACE 1e-3    /* and the least of a face, beside one as wide as the mean piece */

enum { FEW_LINKS = 64 };

/* Adds a rider that is at rest and has no mass, and its mover. */
static inline int32_t add_rider(Lot *lot, Body *body)
{
  if (lot->riders.count == lot->riders.capacity) {
    LIST_RESERVE(lot->riders, lot->riders.count + 1);
    LINES_RESERVE(lot->movers, lot->riders.capacity);
  }
  static const Mover still; /* copying is quicker than a call to clear it */
  static const Rider idle = {.seat = NO_SEAT, .strides = NO_STRIDES, .end = NO_END, .rotation = {1, 0, 0, 0}};
  lot->movers.items[lot->movers.count++] = still;
  lot->riders.items[lot->riders.count] = idle;
  lot->riders.items[lot->riders.count].body = body;
  return (int32_t)lot->riders.count++;
}

Lot *lot_open(Solver *solver)
{
  if (solver->lots_in_use == solver->lots.count) LIST_PUSH(solver->lots, (Lot){0});
  Lot *lot = &solver->lots.items[solver->lots_in_use++];
  lot->movers.count = lot->riders.count = lot->shares.count = lot->links.count = lot->striking.count =
      lot->striking_ends.count = lot->landing.count = 0;
  lot->joints.count = lot->joint_transfers.count = lot->ends.count = lot->end_riders.count = 0;
  lot->supports.count = lot->support_links.count = 0;
  lot->has_transfers = false;
  add_rider(lot, NULL);
  return lot;
}

void lot_free(Lot *lot)
{
  void *const lists[] = {
      lot->riders.items,  lot->kicks.items,      lot->shares.items,          lot->links.items, lot->striking.items,
      lot->joints.items,  lot->end_riders.items, lot->joint_transfers.items, lot->ends.items,  lot->striking_ends.items,
      lot->landing.items, lot->supports.items,   lot->support_links.items};
  for (int i = 0; i < LENGTH(lists); i++) free(lists[i]);
  free(lot->movers.items);
  schedule_clear(&lot->schedule);
}

/* A lone body's shares meet where it is owned. */
static int32_t seat_of(Solver *solver, const Chunk *chunk, size_t index)
{
  const Rigid *rigid = solver->rigid;
  const Body *body = &rigid->bodies.items[index];
  if (!body->glued && index < rigid->owned && !body->bordering) return NO_SEAT;
  const int64_t key = body_carrier(body).id;
  const int32_t host = body->glued            ? meeting_any_host(rigid->world, key)
                       : index < rigid->owned ? rigid->world->rank
                                              : rigid->halo.ranks.items[index - rigid->owned];
  return meeting_seat(&solver->carriers, (Seat){key, chunk->name}, host);
}

static int32_t add_free_rider(Solver *solver, Lot *lot, const Chunk *chunk, int32_t index)
{
  Body *body = &solver->rigid->bodies.items[index];
  const Carrier carrier = body_carrier(body);
  const double duration = solver->cycle.duration;
  const int32_t added = add_rider(lot, body);
  Rider *rider = &lot->riders.items[added];
  Mover *mover = &lot->movers.items[added];
  rider->free.velocity = mover->velocity = carrier.flight.velocity;
  rider->free.spin = mover->spin = carrier.flight.spin;
  mover->lever = vec_sub(body->centre, carrier.flight.centre);
  rider->centre = carrier.flight.centre;
  rider->rotation = carrier.flight.rotation;
  rider->mass = carrier.mass;
  rider->inertia = carrier.inertia;
  rider->inverse_inertia = carrier.inverse_inertia;
  rider->home = body->chunk == chunk->name;
  rider->whirls = vec_square(carrier.flight.spin) * duration * duration > WHIRL * WHIRL;
  rider->pull = body_acceleration(solver->rigid, body);
  rider->seat = seat_of(solver, chunk, (size_t)index);
  if (rider->seat != NO_SEAT) LIST_PUSH(lot->shares, added);
  solver->rides.items[index] = (Ride){solver->stamp, added};
  return added;
}

static int32_t add_driver(Solver *solver, Lot *lot, int32_t index, Vec3 partner_velocity)
{
  static const Mat3 round = {{{{1, 0, 0}}, {{0, 1, 0}}, {{0, 0, 1}}}};
  Body *body = &solver->rigid->bodies.items[index];
  int32_t first = index_find(&solver->first_strides, index);
  if (first < 0) {
    index_set(&solver->first_strides, index, first = (int32_t)solver->strides.count);
    for (int i = 0; i < solver->cycle.substeps; i++)
      LIST_PUSH(solver->strides,
                path_stride(solver->rigid, body, solver->cycle.start + i * solver->substep, solver->substep));
  }
  const int32_t added = add_rider(lot, body);
  Rider *rider = &lot->riders.items[added];
  rider->strides = first;
  rider->inertia = rider->inverse_inertia = &round;
  rider->drift = vec_sub(partner_velocity, solver->strides.items[first].velocity);
  return added;
}

int32_t lot_rider(Solver *solver, Lot *lot, const Chunk *chunk, int32_t body, Vec3 partner_velocity)
{
  if (solver->rides.items[body].stamp == solver->stamp) return solver->rides.items[body].rider;
  const Motion motion = body_motion(&solver->rigid->bodies.items[body]);
  if (motion == MOTION_STATIC) return 0;
  return motion == MOTION_DYNAMIC ? add_free_rider(solver, lot, chunk, body)
                                  : add_driver(solver, lot, body, partner_velocity);
}

int32_t lot_add_transfer(Solver *solver, Lot *lot, const Edge *edge)
{
  Rigid *rigid = solver->rigid;
  if (!rigid->bodies.items[edge->a].glued && (edge->b < 0 || !rigid->bodies.items[edge->b].glued)) return -1;
  lot->has_transfers = true;
  LIST_PUSH(rigid->transfers, (Transfer){.edge = edge});
  return (int32_t)rigid->transfers.count - 1;
}

/* Sets the speeds, and `crushes` if neither body can give way. */
static void foresee_transfer(const Solver *solver, const Contact *contact, bool immovable, Transfer *transfer)
{
  const Rigid *rigid = solver->rigid;
  Body scratch;
  const Body *a = &rigid->bodies.items[transfer->edge->a];
  const Body *b = body_at(rigid, &rigid->bodies.items[transfer->edge->b], solver->cycle.start, &scratch);
  for (const ContactPoint *point = contact->points; point < contact->points + contact->count; point++) {
    const Vec3 approach = vec_sub(vec_add(a->course, vec_cross(a->swirl, point_arm(point, 0))),
                                  vec_add(b->course, vec_cross(b->swirl, point_arm(point, 1))));
    const double closing = vec_dot(approach, contact->normal), travel = closing * solver->cycle.duration;
    const double slack = TOUCHING * pair_size(a, b);
    if (travel > point_separation(point)) transfer->closing = greater(transfer->closing, closing);
    transfer->passing = greater(transfer->passing, vec_length(approach));
    transfer->crushes |= immovable && travel > 1e-6 * slack && travel > point_separation(point) + slack;
  }
}

/* The kernel is too slow to pass on the blow of a fast body on a much lighter one. */
static bool is_hammer(const Body *a, const Body *b)
{
  if (body_carried_mass(a) < body_carried_mass(b)) SWAP(const Body *, a, b);
  return body_motion(a) == MOTION_DYNAMIC && body_carried_mass(a) > HAMMER_MASS * body_carried_mass(b) &&
         vec_length(a->velocity) * b->cycle > HAMMER_TRAVEL * pair_size(a, b);
}

/* Of three or four points, in any order. */
static double patch_area(const Contact *contact)
{
  const Vec3 p = point_arm(&contact->points[0], 0), q = point_arm(&contact->points[1], 0),
             r = point_arm(&contact->points[2], 0);
  const Vec3 s = point_arm(&contact->points[contact->count - 1], 0);
  const double squares[] = {vec_square(vec_cross(vec_sub(q, p), vec_sub(s, r))),
                            vec_square(vec_cross(vec_sub(r, p), vec_sub(s, q))),
                            vec_square(vec_cross(vec_sub(s, p), vec_sub(r, q)))};
  return sqrt(greater(squares[0], greater(squares[1], squares[2]))) / 2;
}

/* A share needs little more mass than its partner has. A contact is as stiff as its share is heavy, so the faces of a
 * cluster claim by their area: it then rests on them with an even pressure, and a small piece is not sheared off. */
static void claim_mass(Rider *rider, const Body *partner, const Contact *contact, double need)
{
  if (rider->seat == NO_SEAT) return;
  const Body *body = rider->body;
  if (body->glued && contact->count > 2) {
    const double width = cbrt(body->shape->volume / body->mass * rider->mass / (double)body->glued->cluster.size);
    need *= greater(patch_area(contact) / (width * width), LEAST_FACE);
  }
  rider->share += need * lesser(1, body_carried_mass(partner) / rider->mass);
}

/* A piece's face is small beside its cluster, so its points act as one spring with the stiffness of them all. That is
 * more than a share can follow in a sub-step, and a stack of clusters would rock ever harder. So the points divide one
 * spring among them, unless the partner is a much lighter body, which sets the stiffness itself. */
static bool bears_on_shares(const Body *piece, const Body *partner)
{
  if (!piece->glued || piece->glued->cluster.size < 3 || body_motion(piece) != MOTION_DYNAMIC) return false;
  return body_motion(partner) != MOTION_DYNAMIC || HAMMER_MASS * body_carried_mass(partner) > body_carried_mass(piece);
}

static void add_links(Solver *solver, Lot *lot, const Chunk *chunk, const Pair *pair)
{
  Rigid *rigid = solver->rigid;
  const Body *a = &rigid->bodies.items[pair->edge.a], *b = &rigid->bodies.items[pair->edge.b];
  const bool immovable = body_motion(a) != MOTION_DYNAMIC && body_motion(b) != MOTION_DYNAMIC;
  Link link = {.a = immovable ? 0 : lot_rider(solver, lot, chunk, pair->edge.a, b->velocity),
               .b = immovable ? 0 : lot_rider(solver, lot, chunk, pair->edge.b, a->velocity),
               .point_count = pair->point_count,
               .hit = pair->hit,
               .lands = pair->hit && !pair->point_count,
               .friction = a->friction == b->friction ? a->friction : sqrt(a->friction * b->friction),
               .restitution = greater(a->restitution, b->restitution),
               .size = pair_size(a, b)};
  const double frequency = CONTACT_FREQUENCY / lesser(a->cycle, b->cycle);
  const bool is_divided = bears_on_shares(a, b) || bears_on_shares(b, a);
  const double need = pair->hit || pair->separation < SKIN / 2 * link.size ? 1 : IDLE_NEED;
  for (int32_t contact = pair->contact; contact != NO_CONTACT;) {
    link.contact = &rigid->contacts.items[contact];
    contact = pair->point_count ? NO_CONTACT : link.contact->next;
    if (!pair->point_count) {
      link.point_count = link.contact->count;
      link.hit = link.contact->hit;
    }
    link.frequency = is_divided ? frequency / sqrt(link.point_count) : frequency;
    claim_mass(&lot->riders.items[link.a], b, link.contact, need);
    claim_mass(&lot->riders.items[link.b], a, link.contact, need);
    link.transfer = lot_add_transfer(solver, lot, &pair->edge);
    if (link.transfer >= 0) foresee_transfer(solver, link.contact, immovable, &rigid->transfers.items[link.transfer]);
    link.hit |= link.transfer >= 0; /* bonds feel how a load is spread over the points, so those take more turns */
    if (!immovable) LIST_PUSH(lot->links, link);
  }
}

/* In a small chunk the other contacts take part, so that the blow passes evenly to whatever lies below. */
static void list_landings(Lot *lot, size_t first_link)
{
  const bool is_small = lot->links.count - first_link <= FEW_LINKS;
  for (const Link *link = lot->links.items + first_link; link < lot->links.items + lot->links.count; link++)
    if ((link->lands || is_small) && link->restitution == 0 && lot->riders.items[link->a].seat == NO_SEAT &&
        lot->riders.items[link->b].seat == NO_SEAT)
      LIST_PUSH(lot->landing, *link);
}

KERNEL void lot_add_chunk(Solver *solver, Lot *lot, const Chunk *chunk)
{
  const Rigid *rigid = solver->rigid;
  const size_t first_link = lot->links.count, first_striking = lot->striking.count;
  bool hammered = false, lands = false;
  solver->stamp++;
  for (int32_t i = 0; i < chunk->members.count; i++) {
    const Body *body = chunk_member_in_turn(rigid, chunk, i, offsetof(Body, course));
    if (body->moving && body_motion(body) == MOTION_DYNAMIC)
      add_free_rider(solver, lot, chunk, chunk->members.items[i]);
  }
  for (int32_t i = 0; i < chunk->pairs.count; i++) {
    const Pair *pair = &rigid->pairs.items[chunk->pairs.items[i]];
    if (i + 16 < chunk->pairs.count) prefetch(&rigid->pairs.items[chunk->pairs.items[i + 16]], sizeof(Pair));
    if (pair->contact == NO_CONTACT || !rigid->bodies.items[pair->edge.a].moving) continue;
    add_links(solver, lot, chunk, pair);
    lands |= pair->hit && !pair->point_count;
    hammered = hammered || is_hammer(&rigid->bodies.items[pair->edge.a], &rigid->bodies.items[pair->edge.b]);
  }
  for (size_t i = first_link; i < lot->links.count; i++)
    if (hammered || lot->links.items[i].restitution > 0) LIST_PUSH(lot->striking, lot->links.items[i]);
  if (lot->striking.count > first_striking) LIST_PUSH(lot->striking_ends, lot->striking.count);
  ties_add_chunk(solver, lot, chunk, first_link);
  if (lands) list_landings(lot, first_link);
}
