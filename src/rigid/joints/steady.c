/* Light links under a heavy load are a taut string, whose sideways modes can be too fast for the sub-step (Tournier and
 * others, ACM Trans. Graph. 34 (2015) 132). Dampers across the joints hold those modes, and spare a swing of the whole
 * chain. With the geometric stiffness S, and the tautness s = h^2 S / mass, a uniform chain is stable if their weight
 * is h^2 S s / 32. It vanishes as h^4, so ordinary joints lose nothing. */
#include "rigid/joints/rows.h"

#define STEADYING (4.0 / 32)
#define LEAST_TAUTNESS 0.01

/* `stiffness` is h^2 S. */
static double weight_for(double stiffness, double inverse_mass)
{
  const double tautness = stiffness * inverse_mass;
  return tautness < LEAST_TAUTNESS ? 0 : STEADYING * tautness * stiffness;
}

/* Against the bodies' relative spin. S is the force times each arm. */
static double bending_weight(const Tie *tie, const JointBody *bodies, double pull)
{
  double weight = 0;
  for (int end = 0; end < 2; end++) {
    const Mat3 *inverse = &bodies[tie->bodies[end]].inverse_inertia;
    const Vec3 arm = tie->frames[end].position, along = vec_unit_or(arm, vec(0, 0, 1));
    weight += weight_for(pull * vec_length(arm), (mat_trace(inverse) - vec_dot(along, mat_apply(inverse, along))) / 2);
  }
  return weight;
}

/* Against the sideways motion of a spring's ends. S is the force over the length, and h^2 S is always enough. */
static double swaying_weight(const Tie *tie, const JointBody *bodies, double pull)
{
  if (tie->joint->type != JOINT_SPRING || !(tie->joint->coordinate > 0)) return 0;
  const double stiffness = pull / tie->joint->coordinate;
  return lesser(weight_for(stiffness, bodies[tie->bodies[0]].inverse_mass + bodies[tie->bodies[1]].inverse_mass),
                stiffness);
}

/* Unlike a joint's own rows, it acts on each body at that body's end. */
static void add_damper(Rows *rows, const JointBody *bodies, Wrench unit, double weight)
{
  const Pose *places = rows->tie.joint->places;
  Row *row = &rows->rows[rows->count++];
  *row = row_of(&rows->tie, bodies, PART_STEADYING, unit);
  row->on[1] = load_about(row->on[1], vec_sub(places[0].position, places[1].position));
  row->weight = weight;
}

bool rows_steady(Rows *rows, const JointBody *bodies, double substep)
{
  const Joint *joint = rows->tie.joint;
  if (!rows->count || joint->type == JOINT_FIXED || joint->type == JOINT_SLIDER) return false;
  const double pull = substep * substep * vec_length(joint->force);
  const double bending = bending_weight(&rows->tie, bodies, pull), swaying = swaying_weight(&rows->tie, bodies, pull);
  if (rows->count == rows->own_count) rows->bending = rows->swaying = 0;
  if (bending <= 2 * rows->bending && swaying <= 2 * rows->swaying) return false;
  rows->bending = greater(bending, rows->bending);
  rows->swaying = greater(swaying, rows->swaying);
  rows->count = rows->own_count;
  const Vec3 none = vec(0, 0, 0),
             along = vec_unit_or(vec_sub(joint->places[0].position, joint->places[1].position), vec(0, 0, 1));
  const Vec3 across = vec_perpendicular(along), axes[] = {across, vec_cross(along, across), along};
  for (int i = 0; i < 3 && rows->bending > 0; i++) add_damper(rows, bodies, wrench(none, axes[i]), rows->bending);
  for (int i = 0; i < 2 && rows->swaying > 0; i++) add_damper(rows, bodies, wrench(axes[i], none), rows->swaying);
  return true;
}
