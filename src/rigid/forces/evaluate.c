/* The steady force that stands for the deck's forces over an interval. They are taken where each target will be half
 * way through it, which with a steady force is the leapfrog method, so orbits keep their energy. What falls with
 * velocity is integrated by the exponential midpoint rule (Hochbruck and Ostermann, Acta Numerica 19 (2010) 209-286),
 * which is exact for linear drag, and stable however stiff it is. */
#include <string.h>

#include "rigid/forces/force.h"
#include "rigid/stress/wrench.h"

static void batch_fill(ForceBatch *batch, const ForceTarget *targets, size_t count, double duration)
{
  batch->targets = targets;
  batch->count = count;
  for (size_t i = 0; i < count; i++) {
    const ForceTarget *target = &targets[i];
    for (int axis = 0; axis < 3; axis++) {
      batch->columns[AT_POSITION + axis][i] = target->position.at[axis] + duration / 2 * target->velocity.at[axis];
      batch->columns[AT_VELOCITY + axis][i] = target->velocity.at[axis];
      batch->columns[AT_SPIN + axis][i] = target->spin.at[axis];
      batch->columns[AT_COPY + axis][i] = target->copy.at[axis];
    }
    batch->columns[AT_MASS][i] = target->mass;
    batch->columns[AT_VOLUME][i] = target->volume;
    batch->columns[AT_ID][i] = (double)target->id;
  }
}

static PetscErrorCode sum_forces(const Forces *forces, double time, double duration, ForceBatch *batch,
                                 Influence *influences)
{
  PetscFunctionBeginUser;
  memset(influences, 0, batch->count * sizeof *influences);
  for (const Force *force = forces->list.items; force < forces->list.items + forces->list.count; force++) {
    const double presence = force_presence(force, time, duration, &batch->time);
    if (presence > 0) PetscCall(force_add(forces, force, presence, batch, influences));
  }
  PetscFunctionReturn(0);
}

/* The mean of exp(-s) from 0 to `exponent`. Growth is left to the midpoint rule. */
static double mean_decay(double exponent)
{
  return exponent > 0 ? -expm1(-exponent) / exponent : 1;
}

static void foresee_velocities(ForceBatch *batch, const Influence *influences, Vec3 gravity, double delay)
{
  for (size_t i = 0; i < batch->count; i++)
    for (int axis = 0; axis < 3; axis++)
      batch->columns[AT_VELOCITY + axis][i] += delay * mean_decay(influences[i].rates.at[axis] * delay) *
                                               (influences[i].acceleration.at[axis] + gravity.at[axis]);
}

/* `gain` is how much faster the target was when the influence was taken. */
static Vec3 mean_acceleration(const Influence *influence, Vec3 gain, Vec3 gravity, double duration)
{
  Vec3 mean = influence->acceleration;
  for (int axis = 0; axis < 3; axis++) {
    const double rate = influence->rates.at[axis], g = gravity.at[axis];
    if (rate > 0) mean.at[axis] = mean_decay(rate * duration) * (mean.at[axis] + g + rate * gain.at[axis]) - g;
  }
  return mean;
}

/* Damping is implicit: by the trapezoidal rule if it is gentle, and by backward Euler if it is stiff. */
static Vec3 mean_torque(const Influence *influence, const ForceTarget *target, double duration)
{
  if (!(mat_trace(&target->inertia) > 0)) return vec(0, 0, 0);
  const Vec3 momentum = mat_apply(&target->inertia, target->spin);
  const Vec3 torque = vec_scale(mean_decay(influence->spin_rate * duration),
                                vec_add_scaled(influence->torque, -influence->spin_rate, momentum));
  if (vec_is_zero(influence->dampings)) return torque;
  Mat3 damped = target->inertia;
  const Mat3 inverse = mat_invert_symmetric(&damped);
  for (int axis = 0; axis < 3; axis++) {
    const double damping = duration * greater(influence->dampings.at[axis], 0),
                 stiffness = damping * inverse.column[axis].at[axis];
    damped.column[axis].at[axis] += damping * (1 + stiffness) / (2 + stiffness);
  }
  damped = mat_invert_symmetric(&damped);
  return mat_apply(&target->inertia, mat_apply(&damped, torque));
}

PetscErrorCode forces_evaluate(const Forces *forces, double time, double duration, const ForceTarget *targets,
                               size_t count, ForceResult *results)
{
  const Vec3 gravity = forces->world->gravity;
  ForceBatch batch;
  Influence influences[FORCE_BATCH];
  bool feels_velocity = false;
  PetscFunctionBeginUser;
  for (size_t i = 0; i < forces->list.count; i++) feels_velocity |= forces->list.items[i].feels_velocity;
  for (size_t first = 0; first < count; first += FORCE_BATCH) {
    batch_fill(&batch, targets + first, PetscMin(count - first, FORCE_BATCH), duration);
    PetscCall(sum_forces(forces, time, duration, &batch, influences));
    if (feels_velocity) {
      foresee_velocities(&batch, influences, gravity, duration / 2);
      PetscCall(sum_forces(forces, time, duration, &batch, influences));
    }
    for (size_t i = 0; i < batch.count; i++) {
      const ForceTarget *target = &batch.targets[i];
      const Vec3 gain = vec_sub(batch_vector(&batch, AT_VELOCITY, i), target->velocity);
      results[first + i] =
          (ForceResult){vec_scale(target->mass, mean_acceleration(&influences[i], gain, gravity, duration)),
                        mean_torque(&influences[i], target, duration), influences[i].stirs};
    }
  }
  PetscFunctionReturn(0);
}
