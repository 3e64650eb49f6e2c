/* Solves a set of joints through the sub-steps of one cycle. Not collective. */
#pragma once

#include "geometry/collide.h"
#include "rigid/joints/joints.h"
#include "rigid/stress/wrench.h"

/* What moves as one: a body, or glued pieces. */
typedef struct {
  Pose pose; /* its centre of mass and rotation, as they are at the call */
  Vec3 velocity, spin;
  double inverse_mass;  /* 0 unless it is dynamic */
  Mat3 inverse_inertia; /* in its own axes */
  bool is_share;        /* whether it has only a part of its body's mass */
} JointBody;

typedef struct {
  Joint *joint;
  int32_t bodies[2]; /* indices of JointBody; a joint within one of them is skipped */
  Pose pieces[2];    /* the centre of mass and rotation of the joint's own two bodies, as the cycle begins */
} JointLink;

typedef struct {
  Vec3 arms[2];
  double separation; /* the caller keeps it up to date */
  double push;       /* the force on end 1 in the last sub-step, along the normal */
  Vec3 grip;         /* and across it */
  Vec3 slip;         /* end 1's velocity across it, after the last pass */
} SupportPoint;

/* A contact that is solved together with the joints, so that it feels the load which they put on a light body. */
typedef struct {
  int32_t bodies[2];
  int count;
  Vec3 normal; /* from end 0 to end 1 */
  double friction;
  double weight, bias_rate, parting_speed; /* an impulse is -weight (speed + bias_rate separation) */
  SupportPoint points[MANIFOLD_POINTS];
} Support;

typedef LIST(Support) Supports;
typedef struct Linkage Linkage;
typedef struct Mechanism Mechanism;

/* The links come in order of joint id. The result for bodies that joints connect does not depend on the others. */
Linkage *linkage_new(const Joints *joints, const JointLink *links, size_t link_count, Supports *supports,
                     const JointBody *bodies, size_t body_count);
void linkage_free(Linkage *linkage);

/* A bounce before a sub-step moves all that rigid joints tie to the struck body. This gives their mechanism, ready for
 * it; or NULL if there is none, or it has a share. */
Mechanism *linkage_brace(Linkage *linkage, const JointBody *bodies, int32_t body, double substep);
/* Reports the change of each body's motion from an impulse at the centre of mass of one. */
typedef void (*Jolt)(void *context, int32_t body, Wrench change);
void mechanism_strike(Mechanism *mechanism, int32_t body, Wrench impulse, Jolt jolt, void *context);
/* Whether the impulses so far are too much for a limit, a motor or a joint. If so, the caller takes the last bounce
 * back, lets those give way, and tries again. */
bool mechanism_is_strained(Mechanism *mechanism);
void mechanism_give_way(Mechanism *mechanism, const JointBody *bodies);

/* These three change only `velocity` and `spin`. */

/* Applies the last sub-step's loads again. If the caller has done so itself, by adding the same change of velocity once
 * more, it says `repeated`, and they are only turned to the new poses. */
void linkage_warm_start(Linkage *linkage, JointBody *bodies, double substep, bool repeated);
/* Before the bodies move, from `time`: gives the velocities that keep the joints closed. */
void linkage_solve(Linkage *linkage, JointBody *bodies, double time);
/* After they have moved: takes out the velocities that the joints forbid, and breaks those that are overloaded. */
void linkage_relax(Linkage *linkage, JointBody *bodies);
