/* Locks and limits aim at the positions after the move, so the sub-step is RATTLE (Andersen, J. Comput. Phys. 52 (1983)
 * 24-34), which is symplectic and loses no energy. Springs follow Newmark's rule of average acceleration. */
#include "rigid/joints/rows.h"

/* A rigid row's weight, as a multiple of the mass that it moves. Being finite, it lets joints be redundant. */
#define RIGID 1e6
/* The share of a joint's error that a sub-step takes out. More would ring where contacts move the same bodies. */
#define MENDING 0.2

/* Bit p is set if part p is locked. */
static const int locks[] = {
    [JOINT_BALL] = 007, [JOINT_HINGE] = 037, [JOINT_SLIDER] = 073, [JOINT_FIXED] = 077, [JOINT_SPRING] = 0};

static bool is_limit(int part)
{
  return part >= PART_LOWER && part <= PART_CONE;
}

/* An angle counts whole turns, from the joint's last one. */
static double coordinate_of(const Joint *joint, Pose relative)
{
  if (joint->type == JOINT_SLIDER) return relative.position.z;
  if (joint->type == JOINT_SPRING) return vec_length(relative.position);
  const double twist = 2 * atan2(relative.rotation.z, relative.rotation.w);
  return twist + 2 * PI * round((joint->coordinate - twist) / (2 * PI));
}

/* `relative` is frame 0 as seen from frame 1. */
static double error_of(const Joint *joint, int part, Pose relative)
{
  if (part < PART_TURN) return relative.position.at[part];
  if (part == PART_LOWER) return coordinate_of(joint, relative) - joint->limits[0];
  if (part == PART_UPPER) return joint->limits[1] - coordinate_of(joint, relative);
  if (part == PART_CONE) return joint->cone - quat_swing(relative.rotation);
  if (part > PART_CONE) return 0;
  if (joint->type != JOINT_HINGE) return quat_small_turn(relative.rotation).at[part - PART_TURN];
  const Vec3 axis = quat_rotate(relative.rotation, vec(0, 0, 1));
  return part == PART_TURN ? -axis.y : axis.x;
}

/* The load whose product with the ends' relative motion is the rate of the coordinate. */
static Wrench coordinate_unit(const Joint *joint, const Vec3 axes[2])
{
  const Vec3 none = vec(0, 0, 0), gap = vec_sub(joint->places[0].position, joint->places[1].position);
  if (joint->type == JOINT_SLIDER) return wrench(axes[1], none);
  if (joint->type == JOINT_SPRING) return wrench(vec_unit_or(gap, axes[1]), none);
  return wrench(none, vec_scale(1 / greater(1 + vec_dot(axes[0], axes[1]), 1e-6), vec_add(axes[0], axes[1])));
}

Row row_of(const Tie *tie, const JointBody *bodies, int part, Wrench unit)
{
  Row row = {part, unit, .least = -INFINITY, .most = INFINITY};
  for (int end = 0; end < 2; end++) {
    const Vec3 offset = vec_sub(bodies[tie->bodies[end]].pose.position, tie->joint->places[0].position);
    row.on[end] = wrench_scale(end ? -1 : 1, load_about(unit, offset));
  }
  return row;
}

/* The rate that a unit impulse gives the two bodies alone. */
static double response_of(const Rows *rows, const Row *row, const JointBody *bodies)
{
  return wrench_dot(row->on[0], body_response(&bodies[rows->tie.bodies[0]], row->on[0])) +
         wrench_dot(row->on[1], body_response(&bodies[rows->tie.bodies[1]], row->on[1]));
}

static void add_row(Rows *rows, const JointBody *bodies, int part, Wrench unit)
{
  Row *row = &rows->rows[rows->count++];
  *row = row_of(&rows->tie, bodies, part, unit);
  row->weight = RIGID / response_of(rows, row, bodies);
}

void rows_make(Rows *rows, const JointBody *bodies, double substep)
{
  Joint *joint = rows->tie.joint;
  rows->count = rows->own_count = 0;
  if (joint->broken) return;
  tie_follow(&rows->tie, bodies);
  const Pose relative = pose_relative(joint->places[1], joint->places[0]);
  const Mat3 base = mat_from_quat(joint->places[1].rotation);
  const Vec3 none = vec(0, 0, 0), axes[] = {quat_rotate(joint->places[0].rotation, vec(0, 0, 1)), base.column[2]};
  const Wrench along = coordinate_unit(joint, axes);
  for (int part = 0; part < PART_LOWER; part++)
    if (locks[joint->type] >> part & 1)
      add_row(rows, bodies, part,
              part < PART_TURN ? wrench(base.column[part], none) : wrench(none, base.column[part - PART_TURN]));
  if (isfinite(joint->limits[0])) add_row(rows, bodies, PART_LOWER, along);
  if (isfinite(joint->limits[1])) add_row(rows, bodies, PART_UPPER, wrench_scale(-1, along));
  if (isfinite(joint->cone))
    add_row(rows, bodies, PART_CONE, wrench(none, vec_unit_or(vec_cross(axes[0], axes[1]), base.column[0])));
  if (joint->motor_most > 0) add_row(rows, bodies, PART_MOTOR, along);
  if (joint->stiffness > 0 || joint->damping > 0) add_row(rows, bodies, PART_SPRING, along);
  rows->own_count = rows->count;
  for (Row *row = rows->rows; row < rows->rows + rows->count; row++) {
    row->error = error_of(joint, row->part, relative);
    row->impulse = substep * joint->parts[row->part];
  }
  joint->coordinate = coordinate_of(joint, relative);
}

double tie_rate(const Tie *tie, const JointBody *bodies)
{
  const Joint *joint = tie->joint;
  const Vec3 up = vec(0, 0, 1);
  const Vec3 axes[] = {quat_rotate(joint->places[0].rotation, up), quat_rotate(joint->places[1].rotation, up)};
  const Row row = row_of(tie, bodies, PART_SPRING, coordinate_unit(joint, axes));
  return row_rate(tie, &row, bodies);
}

/* The force is -k (x + h (u' - u) / 4) - c (u' + u) / 2, with the rates u before and u' after. That would ring for a
 * spring or damper too stiff for the sub-step, so those lean towards backward Euler. */
static void aim_spring(const Joint *joint, Row *row, double response, double h)
{
  const double k = joint->stiffness, c = joint->damping;
  const double springy = k * h * h * response, sticky = c * h * response;
  const double spring_lean = springy * springy / (1 + springy * springy), damper_lean = sticky / (2 + sticky);
  const double after = k * h * (1 + 3 * spring_lean) / 4 + c * (1 + damper_lean) / 2;
  const double before = -k * h * (1 - spring_lean) / 4 + c * (1 - damper_lean) / 2;
  row->weight = h * after;
  row->bias = (k * (joint->coordinate - joint->rest) + before * joint->rate) / after;
}

static void bound(const Joint *joint, Row *row, double substep)
{
  if (is_limit(row->part)) row->least = 0;
  if (row->part == PART_MOTOR) row->least = -(row->most = substep * joint->motor_most);
  row->impulse = clamp(row->impulse, row->least, row->most);
  row->held = row->impulse == row->least || row->impulse == row->most;
}

/* A gap at a limit may close wholly. */
static double straight_bias(const Row *row, double substep)
{
  return (is_limit(row->part) && row->error > 0 ? 1 : MENDING) * row->error / substep;
}

/* A motor that stalls at a limit aims for the limit. The motion is the same, and however strong the motor is, the two
 * rows do not fight. */
static double rate_within_limits(Joint *joint, double rate, double substep)
{
  const double allowed = clamp(rate, lesser(joint->limits[0] - joint->coordinate, 0) / substep,
                               greater(joint->limits[1] - joint->coordinate, 0) / substep);
  joint->stalled = (int8_t)((rate > allowed) - (rate < allowed));
  return allowed;
}

void rows_aim(Rows *rows, const JointBody *bodies, double substep, double motor_rate)
{
  motor_rate = rate_within_limits(rows->tie.joint, motor_rate, substep);
  for (Row *row = rows->rows; row < rows->rows + rows->own_count; row++) {
    row->bias = row->part == PART_MOTOR ? -motor_rate : straight_bias(row, substep);
    if (row->part == PART_SPRING) aim_spring(rows->tie.joint, row, response_of(rows, row, bodies), substep);
    bound(rows->tie.joint, row, substep);
  }
}

/* To second order, with the gyroscopic change of spin. */
static Pose pose_after(const JointBody *body, double duration)
{
  Vec3 spin = quat_unrotate(body->pose.rotation, body->spin);
  if (body->inverse_mass > 0) {
    const Mat3 inertia = mat_invert_symmetric(&body->inverse_inertia);
    const Vec3 gyroscopic = vec_cross(mat_apply(&inertia, spin), spin);
    spin = vec_add_scaled(spin, duration / 2, mat_apply(&body->inverse_inertia, gyroscopic));
  }
  const Vec3 half = vec_scale(duration / 2 * (1 + duration * duration * vec_square(spin) / 12), spin);
  return (Pose){vec_add_scaled(body->pose.position, duration, body->velocity),
                quat_normalise(quat_multiply(body->pose.rotation, (Quat){1, half.x, half.y, half.z}))};
}

/* The cone is left straight: near its axis, its row's direction says little of where it will be met. */
double rows_follow_arcs(Rows *rows, const JointBody *bodies, double substep)
{
  const Tie *tie = &rows->tie;
  Pose places[2];
  tie_place(tie, (Pose[]){pose_after(&bodies[tie->bodies[0]], substep), pose_after(&bodies[tie->bodies[1]], substep)},
            places);
  const Pose relative = pose_relative(places[1], places[0]);
  double change = 0;
  for (Row *row = rows->rows; row < rows->rows + rows->own_count && row->part < PART_CONE; row++) {
    const double arc =
        (error_of(tie->joint, row->part, relative) - row->error) / substep - row_rate(&rows->tie, row, bodies);
    const double bias = straight_bias(row, substep) + arc;
    change += row->weight * (bias - row->bias) * (bias - row->bias);
    row->bias = bias;
  }
  return change;
}

/* A spring's impulse stays as it is. */
void rows_aim_to_relax(Rows *rows, double substep, double motor_rate)
{
  motor_rate = rate_within_limits(rows->tie.joint, motor_rate, substep);
  for (Row *row = rows->rows; row < rows->rows + rows->count; row++) {
    row->bias = row->part == PART_MOTOR ? -motor_rate : is_limit(row->part) ? greater(row->error, 0) / substep : 0;
    if (row->part == PART_SPRING) row->weight = 0;
    bound(rows->tie.joint, row, substep);
    row->least -= row->impulse;
    row->most -= row->impulse;
    row->impulse = 0;
  }
}

void rows_store(const Rows *rows, double substep, bool adding)
{
  Joint *joint = rows->tie.joint;
  Wrench load = wrench_scale(1 / substep, rows->jolt);
  for (const Row *row = rows->rows; row < rows->rows + rows->own_count; row++) {
    joint->parts[row->part] = (adding ? joint->parts[row->part] : 0) + row->impulse / substep;
    load = wrench_add_scaled(load, joint->parts[row->part], row->unit);
  }
  joint->force = load.linear;
  joint->torque = load.angular;
}
