/* The contact kernel. It solves LANES contacts at once, no two of which share a dynamic body. */
#pragma once

#include "rigid/state.h"
#include "rigid/wide.h"

/* A body during a cycle. Mover 0 stands for every static body, and for the lanes that are left over. */
typedef struct {
  Vec3 velocity, spin;
  Vec3 shift, turn; /* the integrals of those since the cycle began */
  double inverse_mass;
  Mat3 inverse_inertia; /* in world axes, as the cycle began */
  Vec3 lever;           /* from its centre to that of the piece whose contacts it has */
  bool closed;          /* to impacts, for now */
  int struck_in;        /* one more than the last sweep of impacts that changed it */
} Mover;

/* A contact between two movers. */
typedef struct {
  int32_t a, b;
  Contact *contact;
  int point_count;
  bool hit;
  int32_t transfer; /* an index, or -1 */
  double friction, restitution, size;
  double frequency; /* of its spring, in radians a second */
} Link;

typedef struct {
  const void *movers[LANES];
  Wide inverse_mass;
  WideSymmetric inverse_inertia;
  WideVec arm; /* to the patch's origin, which is its deepest point */
} BatchSide;

typedef struct {
  Wide x, y; /* along the tangents, from the origin */
  Wide first_separation, separation;
  Wide normal_mass, tangent_mass; /* 0 where a lane has no such point */
  Wide push, grip_x, grip_y;
} BatchPoint;

/* The bodies' relative motion at a patch has two halves. Pressing is the speed along the normal and the spins about the
 * two tangents; sliding is the speeds along the tangents and the spin about the normal. Impulses split likewise. */
typedef struct {
  BatchSide a, b;
  WideVec normal, tangent_x, tangent_y;
  WideSymmetric pressing, sliding; /* what each half of an impulse does to its own half of the motion */
  WideVec coupling[3];             /* the sliding that each part of a pressing impulse causes */
  Wide friction, parting_speed;
  Wide bias_rate, mass_scale, impulse_scale; /* a spring and damper, integrated implicitly over one sub-step */
  WideMask hit;
  BatchPoint points[MANIFOLD_POINTS];
  const Link *links;
  int lanes, point_count; /* those in use */
} Batch;

enum { RUN_BATCHES = 4 };

/* Batches of one colour, all with the same number of points. */
typedef struct {
  Batch *batches;
  int count, point_count;
} Run;

typedef struct {
  Mover *movers;
  double substep, acceleration;
} Loading;

/* batch_load.c. Takes up to LANES links. Overlaps part no faster than a fall through a part of the bodies' size would
 * make them. */
void batch_load(Batch *batch, const Link *links, int count, int point_count, Loading loading);
void batch_store(const Batch *batch, double substep);

/* Applies the impulses of the last sub-step again. */
void batch_warm_start(const Batch *batch);
/* Before the bodies move: lets gaps close, and pushes overlaps apart. `rate` is sub-steps a second. */
void run_solve(Run run, double rate);
/* After they have moved: takes back the speed that the pushing gave them, and applies friction. */
void run_relax(Run run, double rate);
/* Adds the sub-step's impulses to the links' transfers. */
void batch_transfer(const Batch *batch, Transfer *transfers);

/* impact.c. The contacts of one chunk that may bounce. */
typedef struct {
  const Link *links;
  size_t count;
  Mover *movers;
  double substep, gravity;
  Transfer *transfers;
  bool echoes; /* whether the blow itself has passed */
} Striking;

/* Opens the movers of the contacts that would close fast in the coming sub-step, and says whether there are any. */
bool impacts_open_movers(Striking striking);
/* Reflects those contacts, or without restitution stops them, and then those that follow between open movers. */
void impacts_resolve(Striking striking);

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
