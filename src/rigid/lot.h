/* The solver's working memory. A lot is a few chunks that are solved together, so that they fill the kernel's lanes and
 * stay in cache through the sub-steps. Which chunks share a lot has no effect on any of them. */
#pragma once

#include "rigid/cycle.h"
#include "rigid/joints/linkage.h"
#include "rigid/schedule.h"

enum { NO_SEAT = -1, NO_STRIDES = -1, NO_END = -1 };

/* What the kernel need not know of a mover. It is a free body's carrier, a share of one (shares.c), or a driver: a body
 * with a path, as one partner meets it. With a driver for each partner, that body puts no limit on the colours. */
typedef struct {
  /* What every sub-step reads comes first. */
  Stride free; /* its motion in this sub-step, were there no contacts */
  Stride pull; /* the acceleration by gravity and forces */
  double share;
  int32_t seat;    /* of a share */
  int32_t strides; /* of a driver: the first of one for each sub-step */
  int32_t end;     /* its JointBody */
  bool home;       /* whether the body takes its motion from this rider */
  bool jointed;    /* in any chunk */
  bool linked;     /* by a joint of this chunk that does not yield */
  bool whirls;     /* whether it is turned in every sub-step */

  Body *body;
  double mass;
  const Mat3 *inertia, *inverse_inertia;
  Vec3 centre; /* as the cycle began */
  Quat rotation;
  Vec3 drift; /* a driver's partner's velocity, relative to its own */
} Rider;

struct Lot {
  LIST(Mover) movers;
  LIST(Rider) riders;   /* one for each mover */
  LIST(Stride) kicks;   /* likewise, while there are impacts: what the contacts did in the last sub-step */
  LIST(int32_t) shares; /* the riders that have a seat */
  LIST(Link) links, striking, landing;
  LIST(size_t) striking_ends; /* of each chunk that has any */
  Schedule schedule;
  bool has_transfers;

  LIST(JointLink) joints;
  LIST(int32_t) joint_transfers; /* one for each */
  LIST(JointBody) ends;
  LIST(int32_t) end_riders; /* one for each */
  Supports supports;
  LIST(Link) support_links; /* one for each */
  Linkage *linkage;
};

typedef struct {
  uint64_t stamp; /* of the chunk in which the body last got a rider */
  int32_t rider;
} Ride;

/* Memory that is kept between cycles. The lots in use take their sub-steps together. */
struct Solver {
  Rigid *rigid;
  Cycle cycle;
  double substep;
  LIST(Lot) lots;
  size_t lots_in_use;

  Meeting carriers;   /* a seat for each carrier that has shares, in each chunk */
  bool spans_ranks;   /* whether it is convened */
  Index joint_riders; /* the share of each seat that its joints act on */
  LIST(Stride) votes; /* at each seat */

  LIST(Ride) rides; /* for each body */
  uint64_t stamp;
  LIST(Stride) strides;
  Index first_strides; /* by body */
};

static inline Stride body_acceleration(const Rigid *rigid, const Body *body)
{
  const Stride gravity = {.velocity = rigid->world->gravity};
  return rigid_is_pulled(rigid) ? stride_add_scaled(gravity, 1, body->pull) : gravity;
}

/* lot.c */
Lot *lot_open(Solver *solver);
void lot_add_chunk(Solver *solver, Lot *lot, const Chunk *chunk);
void lot_free(Lot *lot);
/* The rider that stands for a body in the chunk that is being added, against a partner with that velocity. */
int32_t lot_rider(Solver *solver, Lot *lot, const Chunk *chunk, int32_t body, Vec3 partner_velocity);
/* The index of a new transfer, or -1 if neither end is glued. */
int32_t lot_add_transfer(Solver *solver, Lot *lot, const Edge *edge);

/* Some of the lot's links, for impact.c. */
static inline Striking lot_striking(const Solver *solver, const Lot *lot, const Link *links, size_t count)
{
  return (Striking){links,
                    count,
                    lot->movers.items,
                    solver->substep,
                    vec_length(solver->rigid->world->gravity),
                    .transfers = solver->rigid->transfers.items};
}

/* shares.c. Those that return a code are collective if solver->spans_ranks. */
/* Divides the carriers among their shares, and gives every mover its mass. */
PetscErrorCode shares_divide(Solver *solver);
/* These three give all shares of a carrier their mean motion. Only the count is collective, so a lot can adopt, take a
 * pass and vote again while it is in cache. */
void shares_vote(Solver *solver, const Lot *lot);
PetscErrorCode shares_count(Solver *solver);
void shares_adopt(const Solver *solver, Lot *lot);
/* Resolves the impacts of the coming sub-step.  */
PetscErrorCode shares_strike(Solver *solver);

/* ties.c: the joints. */
/* The chunk's links start at `first_link`. Those that its joints should solve leave the list. */
void ties_add_chunk(Solver *solver, Lot *lot, const Chunk *chunk, size_t first_link);
/* After the masses are set. */
void ties_begin(const Solver *solver, Lot *lot);
void ties_warm_start(const Solver *solver, Lot *lot, int substep);
void ties_solve(const Solver *solver, Lot *lot, int substep);
void ties_relax(const Solver *solver, Lot *lot);
void ties_end(const Solver *solver, Lot *lot);

#define FOR_EACH_LOT(lot, solver)                                                                                      \
  for (Lot *lot = (solver)->lots.items; lot < (solver)->lots.items + (solver)->lots_in_use; lot++)
