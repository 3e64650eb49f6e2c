/* The contact kernel. It solves LANES contacts at once, no two of which share a dynamic body.
 *
 * Its rows are in single precision, since their bytes set its speed. They hold only what is relative: arms, gaps, and
 * impulses in units of each pair's own mass. Velocities stay in double precision, and both bodies get the same rounded
 * impulse, so momentum is kept to double rounding. */
#pragma once

#include "rigid/joints/linkage.h"
#include "rigid/state.h"
#include "rigid/wide.h"

#define DAMPING_RATIO 10   /* of a contact's spring */
#define PARTING_SPEED 0.4F /* of sqrt(g size): overlaps part no faster than a fall through a part of the size */

/* A body during a cycle. Mover 0 stands for every static body, and for the lanes that are left over. */
typedef struct {
  /* Two cache lines for the passes, which take each vector and the number after it as a quad. */
  _Alignas(CACHE_LINE) Vec3 velocity;
  double lightness; /* the inverse mass that the kernel solves with */
  Vec3 spin;
  double after_spin;
  Vec3 shift; /* the integrals of velocity and spin since the cycle began */
  double after_shift;
  Vec3 turn;
  double after_turn;

  Vec3 lever; /* from its centre to that of the piece whose contacts it has */
  double after_lever;
  /* The Cholesky factor of the kernel's inverse inertia. Rounded itself, that of a wire would not be positive. */
  Quad root_diagonal, root_below;

  /* For impacts, which divide a carrier's mass in their own way. */
  bool closed;   /* for now */
  int struck_in; /* one more than the last sweep that changed it */
  double inverse_mass;
  Mat3 inverse_inertia; /* in world axes, as the cycle began */
} Mover;

/* A contact between two movers. */
typedef struct {
  int32_t a, b;
  Contact *contact;
  int point_count;
  bool hit;
  bool lands;       /* whether its bodies hit each other on several parts */
  int32_t transfer; /* an index, or -1 */
  double friction, restitution, size;
  double frequency; /* of its spring, in radians a second */
} Link;

typedef struct {
  int32_t movers[LANES];
  WideLower root; /* of the inverse inertia */
  WideVec arm;    /* to the patch's origin, which is its deepest point */
} BatchSide;

typedef struct {
  Wide x, y; /* along the tangents, from the origin */
  Wide separation;
  Wide mass; /* 0 where a lane has no such point */
  Wide push;
} BatchPoint;

/* What only relaxing needs of a point. */
typedef struct {
  Wide first_separation;
  Wide mass, x, y; /* of friction */
} BatchGrip;

/* The bodies' relative motion at a patch has two halves. Pressing is the speed along the normal and the spins about the
 * two tangents; sliding is the speeds along the tangents and the spin about the normal. Impulses split likewise. */
typedef struct {
  WideVec pressing, sliding;
} Halves;

/* In an order that lets each pass read one stretch. */
typedef struct {
  Wide parting_speed, bias_rate, impulse_scale; /* a spring and damper, integrated implicitly over one sub-step */

  int lanes, point_count; /* those in use */
  bool any_hit;
  BatchSide a, b;
  Wide unit; /* of mass */
  WideVec normal, tangent;
  WideSymmetric pressing; /* what that half of an impulse does to its own half of the motion */
  BatchPoint points[MANIFOLD_POINTS];

  WideSymmetric sliding; /* likewise */
  WideVec coupling[3];   /* the sliding that each part of a pressing impulse causes */
  Wide friction;
  BatchGrip grips[MANIFOLD_POINTS];

  WideMask hit;
  Wide skin;
  Halves borne; /* the sum of the sub-steps' impulses, in a lot that has transfers */
  const Link *links[LANES];
  Contact *contacts[LANES];
} Batch;

/* The second tangent. */
static inline WideVec batch_binormal(const Batch *batch)
{
  return wide_cross(batch->normal, batch->tangent);
}

enum { RUN_BATCHES = 4 };

/* Batches of one colour, all with the same number of points. */
typedef struct {
  Batch *batches;
  Mover *movers;
  int count, point_count;
} Run;

typedef struct {
  Mover *movers;
  double substep, acceleration;
} Loading;

/* batch_load.c */
/* Sets what the kernel needs from the movers' inverse masses and inertias. */
void movers_weigh(Mover *movers, size_t count);
/* Fills a batch that has its links, contacts, lanes and point_count. This and the next prefetch the contacts
 * of `next`. */
void batch_load(Batch *batch, const Batch *next, Loading loading);
/* Leaves the last sub-step's impulses in the contacts. */
void batch_store(const Batch *batch, const Batch *next, double substep);

/* batch.c */
/* Applies the impulses of the last sub-step again. */
void batch_warm_start(const Batch *batch, Mover *movers);
/* Before the bodies move: lets gaps close, and pushes overlaps apart. `rate` is sub-steps a second. */
void run_solve(Run run, float rate);
/* After they have moved: takes back the speed that the pushing gave them, and applies friction. */
void run_relax(Run run, float rate);
/* Adds the impulses of a sub-step to `borne`. */
void batch_bear(Batch *batch, bool is_first);
/* Adds `borne` to the links' transfers. */
void batch_transfer(const Batch *batch, const Mover *movers, Transfer *transfers);

typedef struct Lot Lot;

/* ties.c. The mechanism that takes a mover's bounces, or NULL; see linkage.h. */
Mechanism *ties_brace(Lot *lot, const Mover *mover, double substep);
/* The impulse is about the mover's centre. */
void ties_strike(Lot *lot, Mechanism *mechanism, const Mover *mover, Stride impulse);
void ties_give_way(Lot *lot, Mechanism *mechanism);

/* impact.c. The contacts of one chunk that may bounce. */
typedef struct {
  const Link *links;
  size_t count;
  Mover *movers;
  double substep, gravity;
  Transfer *transfers;
  bool echoes;  /* whether the blow itself has passed */
  Lot *jointed; /* the lot, if it has joints */
} Striking;

/* The separation of each point now, and the speed at which it closes. */
typedef struct {
  double separations[MANIFOLD_POINTS], speeds[MANIFOLD_POINTS];
} Approach;
Approach link_approach(const Link *link, const Mover *movers);

/* Opens the movers of the contacts that would close fast in the coming sub-step, and says whether there are any. */
bool impacts_open_movers(Striking striking);
/* Reflects those contacts, or without restitution stops them, and then those that follow between open movers. */
void impacts_resolve(Striking striking);
/* Stops bodies that meet on several parts, on all of those at once. The kernel would take the parts in turn, and the
 * first would spin the body. Comes before each of the kernel's passes; the links have no restitution. Says whether any
 * lands. */
bool impacts_land(Striking striking, bool has_moved);

/* `impulse` acts on b at a point with these arms from the movers' centres, and its moment is about that point. */
static inline void transfer_add(Transfer *transfer, Stride impulse, const Mover *a, Vec3 arm_a, const Mover *b,
                                Vec3 arm_b)
{
  const Vec3 arms[2] = {vec_sub(arm_a, a->lever), vec_sub(arm_b, b->lever)};
  for (int end = 0; end < 2; end++) {

    transfer->impulses[end] =
        stride_add_scaled(transfer->impulses[end], end ? 1 : -1, stride_about(impulse, arms[end]));
  }
}
