/* Takes the moving bodies through the sub-steps of one cycle. Whole islands are solved a lot at a time. The chunks of
 * split islands take each sub-step together, on one rank as on many. */
#include "core/subnormals.h"
#include "rigid/lot.h"
#include "rigid/rotation.h"

enum { CONTACTS_AT_A_TIME = 512, LANDING_SWEEPS = 12 };

void solver_free(Solver *solver)
{
  if (!solver) return;
  for (size_t i = 0; i < solver->lots.count; i++) lot_free(&solver->lots.items[i]);
  free(solver->lots.items);
  free(solver->votes.items);
  free(solver->rides.items);
  free(solver->strides.items);
  free(solver);
}

/* Adding 0 turns -0 into 0. Which of the two the kernel gives depends on the padding of its batches. */
static void land(const Rigid *rigid, Body *body, Flight flight, Vec3 turn, double duration)
{
  const Vec3 zero = vec(0, 0, 0), before = body->centre;
  const Quat q = flight.rotation;
  body_carry(body, (Flight){vec_add(flight.centre, zero),
                            {q.w + 0.0, q.x + 0.0, q.y + 0.0, q.z + 0.0},
                            vec_add(flight.velocity, zero),
                            vec_add(flight.spin, zero)});
  body_note_rest(rigid, body, (Stride){vec_sub(body->centre, before), turn}, duration);
}

/* Without a torque this is exact, whatever the duration. */
static void fly(const Rigid *rigid, Body *body, double duration)
{
  const Carrier carrier = body_carrier(body);
  const Stride acceleration = body_acceleration(rigid, body);
  Flight flight = carrier.flight;
  flight.centre =
      vec_add_scaled(flight.centre, duration, vec_add_scaled(flight.velocity, duration / 2, acceleration.velocity));
  flight.velocity = vec_add_scaled(flight.velocity, duration, acceleration.velocity);
  flight.spin = vec_add_scaled(flight.spin, duration / 2, acceleration.spin);
  rotate_freely(carrier.inertia, carrier.inverse_inertia, duration, &flight.rotation, &flight.spin);
  flight.spin = vec_add_scaled(flight.spin, duration / 2, acceleration.spin);
  land(rigid, body, flight, vec_scale(duration, flight.spin), duration);
}

/* The kernel's arms are frozen, so the velocity is corrected to where the partner has got to. Without that, a body on a
 * turntable would creep outward. */
static void drive(const Solver *solver, Lot *lot, int substep)
{
  const double elapsed = (substep + 0.5) * solver->substep;
  for (size_t i = 1; i < lot->riders.count && solver->strides.count; i++) {
    const Rider *driver = &lot->riders.items[i];
    if (driver->strides == NO_STRIDES) continue;
    const Stride stride = solver->strides.items[driver->strides + substep];
    lot->movers.items[i].velocity = vec_add_scaled(stride.velocity, elapsed, vec_cross(stride.spin, driver->drift));
    lot->movers.items[i].spin = stride.spin;
  }
}

/* What the contacts did to a mover in the last sub-step. */
static Stride kick_of(const Lot *lot, size_t mover)
{
  return stride_add_scaled((Stride){lot->movers.items[mover].velocity, lot->movers.items[mover].spin}, -1,
                           lot->riders.items[mover].free);
}

static void note_kicks(Lot *lot)
{
  LIST_RESERVE(lot->kicks, lot->riders.count);
  for (size_t i = 1; i < lot->riders.count; i++) lot->kicks.items[i] = kick_of(lot, i);
}

/* Adds gravity, forces and the last sub-step's kick, which is a warm start without a pass over the contacts. */
KERNEL static void accelerate(const Solver *solver, Lot *lot, bool kicks_are_noted)
{
  const double substep = solver->substep;
  for (size_t i = 1; i < lot->riders.count; i++) {
    Mover *mover = &lot->movers.items[i];
    Rider *rider = &lot->riders.items[i];
    if (rider->strides != NO_STRIDES) continue;
    const Stride kick = kicks_are_noted ? lot->kicks.items[i] : kick_of(lot, i);
    rider->free = stride_add_scaled((Stride){mover->velocity, mover->spin}, substep, rider->pull);
    mover->velocity = vec_add(rider->free.velocity, kick.velocity);
    mover->spin = vec_add(rider->free.spin, kick.spin);
  }
}

KERNEL static void move(const Solver *solver, Lot *lot)
{
  const double substep = solver->substep;
  for (size_t i = 1; i < lot->movers.count; i++) {
    Mover *mover = &lot->movers.items[i];
    Rider *rider = &lot->riders.items[i];
    mover->shift = vec_add_scaled(mover->shift, substep, mover->velocity);
    mover->turn = vec_add_scaled(mover->turn, substep, mover->spin);
    /* A body that nothing has touched follows its parabola exactly. */
    if (mover->velocity.z == rider->free.velocity.z && mover->velocity.y == rider->free.velocity.y &&
        mover->velocity.x == rider->free.velocity.x && rider->strides == NO_STRIDES && !rider->jointed)
      mover->shift = vec_add_scaled(mover->shift, -substep * substep / 2, rider->pull.velocity);
    if (!rider->whirls) continue;
    const Vec3 kick = vec_sub(mover->spin, rider->free.spin);
    rotate_freely(rider->inertia, rider->inverse_inertia, substep, &rider->rotation, &mover->spin);
    rider->free.spin = vec_sub(mover->spin, kick);
  }
}

static void resume(const Solver *solver, Lot *lot, int substep)
{
  if (substep > 0) shares_adopt(solver, lot);
  drive(solver, lot, substep);
}

static void start_substep(const Solver *solver, Lot *lot, int substep, bool after_impacts)
{
  if (!after_impacts) resume(solver, lot, substep);
  accelerate(solver, lot, after_impacts);
  if (substep == 0)
    schedule_links(&lot->schedule, lot->links.items, lot->links.count, lot->movers.count,
                   (Loading){lot->movers.items, solver->substep, solver->rigid->acceleration});
  ties_warm_start(solver, lot, substep);
}

/* A landing counts as free motion, so that the next sub-step does not repeat it as a kick. A share's free motion must
 * stay that of the others, so shares are left to the kernel. */
static bool stop_landing(const Solver *solver, Lot *lot, const Link *links, size_t count, bool has_moved)
{
  const size_t movers[] = {(size_t)links->a, (size_t)links->b};
  const Stride kicks[] = {kick_of(lot, movers[0]), kick_of(lot, movers[1])};
  if (!impacts_land(lot_striking(solver, lot, links, count), has_moved)) return false;
  for (int i = 0; i < 2; i++) {
    const Mover *mover = &lot->movers.items[movers[i]];
    lot->riders.items[movers[i]].free = stride_add_scaled((Stride){mover->velocity, mover->spin}, -1, kicks[i]);
  }
  return true;
}

static void stop_landings(const Solver *solver, Lot *lot, bool has_moved)
{
  const Link *const end = lot->landing.items + lot->landing.count;
  for (int sweep = 0, any = true; sweep < LANDING_SWEEPS && any; sweep++) {
    any = false;
    for (const Link *first = lot->landing.items, *next = first; first < end; first = next) {
      while (next < end && next->a == first->a && next->b == first->b) next++;
      any |= stop_landing(solver, lot, first, (size_t)(next - first), has_moved);
    }
  }
}

static void solve(const Solver *solver, Lot *lot, int substep)
{
  const Schedule *schedule = &lot->schedule;
  if (lot->landing.count) stop_landings(solver, lot, false);
  for (size_t i = 0; i < schedule->runs.count; i++) run_solve(schedule->runs.items[i], (float)(1 / solver->substep));
  ties_solve(solver, lot, substep);
}

static void relax(const Solver *solver, Lot *lot, int substep)
{
  const Schedule *schedule = &lot->schedule;
  const bool is_last = substep == solver->cycle.substeps - 1;
  if (lot->landing.count) stop_landings(solver, lot, true);
  for (size_t i = 0; i < schedule->runs.count; i++) run_relax(schedule->runs.items[i], (float)(1 / solver->substep));
  for (size_t i = 0; i < schedule->batches.count && lot->has_transfers; i++) {
    batch_bear(&schedule->batches.items[i], substep == 0);
    if (is_last) batch_transfer(&schedule->batches.items[i], lot->movers.items, solver->rigid->transfers.items);
  }
  if (is_last) schedule_store(schedule, solver->substep);
  ties_relax(solver, lot);
}

/* Each loop over the lots does all that it can before the shares must meet, so that a lot is fetched once for it. The
 * last count is left for the next loop to adopt. */
static PetscErrorCode take_substep(Solver *solver, int substep, bool any_striking)
{
  PetscFunctionBeginUser;
  if (any_striking) {
    FOR_EACH_LOT (lot, solver) {
      resume(solver, lot, substep);
      note_kicks(lot);
    }
    PetscCall(shares_strike(solver));
  }
  if (substep == 0) {
    FOR_EACH_LOT (lot, solver) {
      start_substep(solver, lot, substep, any_striking);
      shares_vote(solver, lot);
    }
    PetscCall(shares_count(solver));
  }
  FOR_EACH_LOT (lot, solver) {
    if (substep == 0)
      shares_adopt(solver, lot);
    else
      start_substep(solver, lot, substep, any_striking);
    solve(solver, lot, substep);
    shares_vote(solver, lot);
  }
  PetscCall(shares_count(solver));
  FOR_EACH_LOT (lot, solver) {
    shares_adopt(solver, lot);
    move(solver, lot);
    relax(solver, lot, substep);
    shares_vote(solver, lot);
  }
  PetscCall(shares_count(solver));
  PetscFunctionReturn(0);
}

KERNEL static void settle(const Solver *solver, const Rider *rider, const Mover *mover)
{
  const double duration = solver->cycle.duration;
  Flight flight = {vec_add(rider->centre, mover->shift), rider->rotation, mover->velocity, mover->spin};
  if (!rider->whirls) { /* it is turned once, at its mean spin */
    const Vec3 mean = vec_scale(1 / duration, mover->turn);
    Vec3 turned = mean;
    rotate_freely(rider->inertia, rider->inverse_inertia, duration, &flight.rotation, &turned);
    flight.spin = vec_add(flight.spin, vec_sub(turned, mean));
  }
  land(solver->rigid, rider->body, flight, mover->turn, duration);
}

/* Solves the lots in use, and leaves none. */
static PetscErrorCode solve_lots(Solver *solver)
{
  bool any_striking = false;
  PetscFunctionBeginUser;
  PetscCall(shares_divide(solver));
  FOR_EACH_LOT (lot, solver) {
    ties_begin(solver, lot);
    any_striking |= lot->striking.count > 0;
  }
  if (solver->spans_ranks)
    PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &any_striking, 1, MPI_C_BOOL, MPI_LOR, solver->rigid->world->comm));
  for (int i = 0; i < solver->cycle.substeps; i++) PetscCall(take_substep(solver, i, any_striking));
  FOR_EACH_LOT (lot, solver) {
    shares_adopt(solver, lot);
    for (size_t i = 1; i < lot->riders.count; i++)
      if (lot->riders.items[i].home) settle(solver, &lot->riders.items[i], &lot->movers.items[i]);
    ties_end(solver, lot);
  }
  solver->lots_in_use = 0;
  solver->spans_ranks = false;
  free(solver->joint_riders.slots);
  solver->joint_riders = (Index){0};
  PetscCall(meeting_close(&solver->carriers));
  PetscFunctionReturn(0);
}

static bool is_in_flight(const Rigid *rigid, const Chunk *chunk)
{
  for (int32_t i = 0; i < chunk->pairs.count; i++)
    if (rigid->pairs.items[chunk->pairs.items[i]].contact != NO_CONTACT) return false;
  return !chunk->joints.count && !chunk->split;
}

/* Moves the members that need no rider: those in flight, and those that are held still. */
static void move_without_riders(const Solver *solver, const Chunk *chunk, bool in_flight)
{
  for (int32_t i = 0; i < chunk->members.count; i++) {
    Body *body = chunk_member(solver->rigid, chunk, i);
    if (!body->moving) continue;
    if (body_motion(body) == MOTION_STATIC) body_note_rest(solver->rigid, body, (Stride){0}, solver->cycle.duration);
    if (body_motion(body) == MOTION_DYNAMIC && in_flight) fly(solver->rigid, body, solver->cycle.duration);
  }
}

static PetscErrorCode advance_whole_islands(Solver *solver)
{
  const Rigid *rigid = solver->rigid;
  PetscFunctionBeginUser;
  for (const Chunk *chunk = rigid->chunks.items; chunk < rigid->chunks.items + rigid->chunks.count; chunk++) {
    if (!chunk->moving) continue;
    const bool in_flight = is_in_flight(rigid, chunk);
    move_without_riders(solver, chunk, in_flight);
    if (in_flight || chunk->split) continue;
    Lot *lot = solver->lots_in_use ? solver->lots.items : lot_open(solver);
    lot_add_chunk(solver, lot, chunk);
    if (lot->links.count + lot->joints.count >= CONTACTS_AT_A_TIME) PetscCall(solve_lots(solver));
  }
  if (solver->lots_in_use) PetscCall(solve_lots(solver));
  PetscFunctionReturn(0);
}

/* Collective. */
static PetscErrorCode advance_split_islands(Solver *solver)
{
  const Rigid *rigid = solver->rigid;
  PetscFunctionBeginUser;
  for (const Chunk *chunk = rigid->chunks.items; chunk < rigid->chunks.items + rigid->chunks.count; chunk++)
    if (chunk->moving && chunk->split) lot_add_chunk(solver, lot_open(solver), chunk);
  PetscCall(meeting_convene(rigid->world, &solver->carriers));
  solver->spans_ranks = true;
  PetscCall(solve_lots(solver));
  PetscFunctionReturn(0);
}

PetscErrorCode solver_advance(Rigid *rigid, Cycle cycle)
{
  Solver *solver = rigid->solver ? rigid->solver : (rigid->solver = NEW(Solver, 1));
  PetscFunctionBeginUser;
  solver->rigid = rigid;
  solver->cycle = cycle;
  solver->substep = cycle.duration / cycle.substeps;
  solver->strides.count = rigid->transfers.count = 0;
  while (solver->rides.count < rigid->bodies.count) LIST_PUSH(solver->rides, (Ride){0});
  if (rigid_is_pulled(rigid)) PetscCall(pull_bodies(rigid, cycle));
  const unsigned mode = subnormals_flush();
  PetscErrorCode code = advance_whole_islands(solver);
  if (!code && cycle.any_split) code = advance_split_islands(solver);
  subnormals_restore(mode);
  PetscCall(code);
  free(solver->first_strides.slots);
  solver->first_strides = (Index){0};
  PetscFunctionReturn(0);
}
