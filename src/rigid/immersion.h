/* Bodies that feel a fluid. Through a step they bear Archimedes' force, and the load that the fluid last put on them.
 * The fluid then follows, in one part or several, and each part's impulses correct their velocities. */
#pragma once

#include "geometry/algebra.h"
#include "rigid/rigid.h"

/* A force and a torque, their impulses, or a velocity and a spin. */
typedef struct {
  Vec3 linear, angular;
} Screw;

static inline Screw screw_add_scaled(Screw a, double scale, Screw b)
{
  return (Screw){vec_add_scaled(a.linear, scale, b.linear), vec_add_scaled(a.angular, scale, b.angular)};
}

static inline double screw_dot(Screw a, Screw b)
{
  return vec_dot(a.linear, b.linear) + vec_dot(a.angular, b.angular);
}

/* A load that acts at `arm` from a point, about that point. */
static inline Screw screw_about(Screw load, Vec3 arm)
{
  return (Screw){load.linear, vec_add(load.angular, vec_cross(arm, load.linear))};
}

/* A Fold for meetings. */
static inline void screw_fold(void *total, const void *value)
{
  *(Screw *)total = screw_add_scaled(*(Screw *)total, 1, *(const Screw *)value);
}

/* How a body answers an impulse. It moves with its carrier: its cluster of glued pieces, or itself. */
typedef struct {
  bool is_free; /* if not, the rest is 0 */
  int64_t carrier;
  Vec3 centre, arm;              /* the carrier's centre, and from there to the body's */
  Screw to_push[3], to_twist[3]; /* its answers to a unit impulse along each axis, and about it */
  Screw drift; /* the carrier's change of motion since the bodies' step, if this part brings no impulse */
} Freedom;

static inline Screw freedom_answer(const Freedom *freedom, Screw impulse)
{
  Screw answer = {0};
  for (int axis = 0; axis < 3; axis++) {
    answer = screw_add_scaled(answer, impulse.linear.at[axis], freedom->to_push[axis]);
    answer = screw_add_scaled(answer, impulse.angular.at[axis], freedom->to_twist[axis]);
  }
  return answer;
}

typedef struct {
  double dt;
  double kinematic_viscosity, cell_size;
} FluidPart;

/* All of these are collective. */

/* Shortens a step, so that no body strays by more than `distance` if the load that it assumes is wrong. */
PetscErrorCode immersion_limit_step(const Rigid *rigid, double distance, double *dt);
/* Begins a part. Gives the freedom of the bodies that this rank names, each once. */
PetscErrorCode immersion_begin_part(Rigid *rigid, FluidPart part, const int64_t *ids, size_t count, Freedom *freedoms);
/* Ends it with this rank's impulses on the same bodies, about their centres. */
PetscErrorCode immersion_end_part(Rigid *rigid, const Screw *impulses);
/* Follows the last part. Gives the first body whose free flight had to be corrected by more than `largest_kick`,
 * or INT64_MAX. */
PetscErrorCode immersion_end_step(Rigid *rigid, double dt, double largest_kick, int64_t *jolted);
