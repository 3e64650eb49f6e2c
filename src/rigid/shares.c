/* Mass splitting (Tonge, Benevolenski and Voroshilov, ACM Trans. Graph. 31 (2012) 105). A body that several chunks act
 * on has a rider in each, with a share of its mass; a glued cluster has one for each piece. The shares are solved
 * apart, and after each pass they all take their mean motion, which keeps momentum and cannot add energy. Mass is
 * shared out in proportion to what each rider's contacts and joints need of it. */
#include <string.h>

#include "rigid/lot.h"

enum { MOST_IMPACT_ROUNDS = 8 };

static Stride *clear_votes(Solver *solver)
{
  LIST_RESERVE(solver->votes, solver->carriers.seats.count + 1);
  return memset(solver->votes.items, 0, solver->carriers.seats.count * sizeof(Stride));
}

PetscErrorCode shares_count(Solver *solver)
{
  return meeting_hold(&solver->carriers, solver->votes.items, sizeof(Stride), stride_fold);
}

KERNEL static void give_mass(const Rider *rider, double share, Mover *mover)
{
  mover->inverse_mass = share > 0 ? 1 / (share * rider->mass) : 0;
  mover->inverse_inertia = mat_rotate_tensor(rider->inverse_inertia, rider->rotation, mover->inverse_mass);
}

/* A vote's first two numbers are the need and the count of joints. */
PetscErrorCode shares_divide(Solver *solver)
{
  Stride *votes = clear_votes(solver);
  PetscFunctionBeginUser;
  FOR_EACH_LOT (lot, solver)
    for (size_t i = 0; i < lot->shares.count; i++) {
      const Rider *rider = &lot->riders.items[lot->shares.items[i]];
      votes[rider->seat].velocity.x += rider->share;
      votes[rider->seat].velocity.y += rider->jointed;
    }
  PetscCall(shares_count(solver));
  FOR_EACH_LOT (lot, solver)
    for (size_t i = 1; i < lot->riders.count; i++) {
      Rider *rider = &lot->riders.items[i];
      if (rider->strides != NO_STRIDES) continue;
      if (rider->seat == NO_SEAT) {
        rider->share = 1;
      } else {
        if (rider->share > 0) rider->share /= votes[rider->seat].velocity.x;
        rider->jointed = votes[rider->seat].velocity.y > 0;
      }
      rider->whirls |= rider->jointed;
      give_mass(rider, rider->share, &lot->movers.items[i]);
    }
  FOR_EACH_LOT (lot, solver) movers_weigh(lot->movers.items, lot->movers.count);
  PetscFunctionReturn(0);
}

/* Votes are departures from `free`, so that a body which nothing has touched keeps its bits. */
static void vote(Solver *solver, const Lot *lot, bool by_strikes)
{
  Stride *votes = solver->votes.items;
  const int32_t *const end = lot->shares.items + lot->shares.count;
  for (const int32_t *share = lot->shares.items; share < end; share++)
    votes[lot->riders.items[*share].seat] = (Stride){0};
  for (const int32_t *share = lot->shares.items; share < end; share++) {
    const Rider *rider = &lot->riders.items[*share];
    const Mover *mover = &lot->movers.items[*share];
    const Stride change = stride_add_scaled((Stride){mover->velocity, mover->spin}, -1, rider->free);
    const double weight = !by_strikes ? rider->share : mover->closed ? 0 : 1 / (mover->inverse_mass * rider->mass);
    votes[rider->seat] = stride_add_scaled(votes[rider->seat], weight, change);
  }
}

void shares_vote(Solver *solver, const Lot *lot)
{
  vote(solver, lot, false);
}

void shares_adopt(const Solver *solver, Lot *lot)
{
  for (size_t i = 0; i < lot->shares.count; i++) {
    const Rider *rider = &lot->riders.items[lot->shares.items[i]];
    Mover *mover = &lot->movers.items[lot->shares.items[i]];
    mover->velocity = vec_add(rider->free.velocity, solver->votes.items[rider->seat].velocity);
    mover->spin = vec_add(rider->free.spin, solver->votes.items[rider->seat].spin);
  }
}

/* Always one chunk's links, since their number sets the care that they get. */
static Striking striking_of_chunk(const Solver *solver, Lot *lot, size_t chunk, bool echoes)
{
  const size_t first = chunk ? lot->striking_ends.items[chunk - 1] : 0;
  Striking striking = lot_striking(solver, lot, lot->striking.items + first, lot->striking_ends.items[chunk] - first);
  striking.echoes = echoes;
  striking.jointed = lot->linkage ? lot : NULL;
  return striking;
}

/* Closes the shares that nothing is about to strike, and says whether anything strikes. */
static bool open_struck_shares(Solver *solver)
{
  bool any = false;
  FOR_EACH_LOT (lot, solver) {
    for (size_t i = 0; i < lot->shares.count; i++) lot->movers.items[lot->shares.items[i]].closed = true;
    for (size_t i = 0; i < lot->striking_ends.count; i++)
      any |= impacts_open_movers(striking_of_chunk(solver, lot, i, false));
  }
  return any;
}

static PetscErrorCode divide_among_struck_shares(Solver *solver)
{
  Stride *votes = clear_votes(solver);
  PetscFunctionBeginUser;
  FOR_EACH_LOT (lot, solver)
    for (const int32_t *share = lot->shares.items; share < lot->shares.items + lot->shares.count; share++)
      votes[lot->riders.items[*share].seat].velocity.x += !lot->movers.items[*share].closed;
  PetscCall(shares_count(solver));
  FOR_EACH_LOT (lot, solver)
    for (const int32_t *share = lot->shares.items; share < lot->shares.items + lot->shares.count; share++) {
      Rider *rider = &lot->riders.items[*share];
      Mover *mover = &lot->movers.items[*share];
      rider->free = (Stride){mover->velocity, mover->spin};
      if (!mover->closed) give_mass(rider, 1 / votes[rider->seat].velocity.x, mover);
    }
  PetscFunctionReturn(0);
}

/* A share that bounced with a part of the mass would lose its speed to the idle ones. So in each round a carrier's
 * whole mass goes to the shares that are struck, and the others wait for the next round. */
PetscErrorCode shares_strike(Solver *solver)
{
  PetscFunctionBeginUser;
  for (int round = 0; round < MOST_IMPACT_ROUNDS; round++) {
    bool any = open_struck_shares(solver);
    if (solver->spans_ranks)
      PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &any, 1, MPI_C_BOOL, MPI_LOR, solver->rigid->world->comm));
    if (!any) break;
    PetscCall(divide_among_struck_shares(solver));
    FOR_EACH_LOT (lot, solver)
      for (size_t i = 0; i < lot->striking_ends.count; i++)
        impacts_resolve(striking_of_chunk(solver, lot, i, round > 1));
    FOR_EACH_LOT (lot, solver) vote(solver, lot, true);
    PetscCall(shares_count(solver));
    FOR_EACH_LOT (lot, solver) shares_adopt(solver, lot);
  }
  PetscFunctionReturn(0);
}
