/* The entries of `joints`: their checks, and the values that they give each copy. */
#include "deck/names.h"
#include "rigid/joints/entry.h"
#include "rigid/joints/tie.h"

#define MOST_JOINTS_A_RANK 5e6

static PetscErrorCode check_parts(const DeckNode *node)
{
  const JointType type = (JointType)deck_choice(node, "type");
  const DeckNode *motor = deck_find(node, "motor"), *yields = deck_find(node, "yields");
  const DeckNode *breaks = deck_find(node, "breaks");
  DeckCheck(deck_find(node, "axis") || (type != JOINT_HINGE && type != JOINT_SLIDER), node,
            "a %s needs an axis; add one, such as `axis: [0, 1, 0]`", deck_text(node, "type"));
  DeckCheck(!motor || !deck_find(motor, "speed") != !deck_find(motor, "target"), motor,
            "a motor follows a `speed` or a `target`; give just one of them");
  DeckCheck(!breaks || deck_count(breaks), breaks, "nothing here would break it; give a `force` or a `torque`");
  DeckCheck(!yields || deck_find(yields, "force") || deck_find(yields, "torque"), yields,
            "nothing here would make it yield; give a `force` or a `torque`");

  if (type != JOINT_SPRING) return 0;
  DeckCheck(deck_find(node, "to") || deck_count(deck_find(node, "bodies")) == 2, node,
            "this spring has no second end; add `to: [x, y, z]`, or a second body");
  DeckCheck(motor || deck_find(node, "stiffness") || deck_find(node, "damping") || deck_find(node, "limits"), node,
            "this spring would do nothing; give it a `stiffness`, or `limits` to make it a rope");
  return 0;
}

static PetscErrorCode read_entry(const Joints *joints, JointEntry *entry)
{
  const DeckNode *node = entry->node, *ends = deck_find(node, "bodies");
  const Vec3 repeat = deck_vector(node, "repeat");
  const double total = (double)entry->first_id + repeat.x * repeat.y * repeat.z;
  PetscFunctionBeginUser;
  DeckCheck(deck_count(ends) == 1 || deck_count(ends) == 2, ends,
            "this names %d bodies; give two, or one to join it to the world", deck_count(ends));
  for (int end = 0; end < deck_count(ends); end++)
    PetscCall(deck_look_up(deck_find(deck_item(ends, end), "name"), "bodies", "body", &entry->groups[end]));
  PetscCall(check_parts(node));
  DeckCheck(total <= MOST_JOINTS_A_RANK * joints->world->ranks, deck_find(node, "repeat"),
            "%.3g joints are too many for these ranks; use fewer copies or more ranks", total);
  for (int axis = 0; axis < 3; axis++) {
    entry->repeat[axis] = (int64_t)repeat.at[axis];
    const char *index = (const char *[]){"i", "j", "k"}[axis];
    DeckCheck(repeat.at[axis] == 1 || deck_uses(node, index), deck_find(node, "repeat"),
              "copies along %s would be one joint many times over; use %s in `at` or `bodies`", index, index);
  }
  entry->count = entry->repeat[0] * entry->repeat[1] * entry->repeat[2];
  if (deck_find(node, "motor.speed")) entry->speed = deck_expression(node, "motor.speed");
  if (deck_find(node, "motor.target")) entry->target = deck_expression(node, "motor.target");
  if (entry->target) entry->lag = deck_number(node, "motor.lag");
  PetscFunctionReturn(0);
}

PetscErrorCode entries_read(Joints *joints, const DeckNode *root)
{
  const DeckNode *section = deck_find(root, "joints");
  int64_t next_id = 0;
  PetscFunctionBeginUser;
  for (int i = 0; i < deck_count(section); i++) {
    LIST_PUSH(joints->entries, (JointEntry){deck_item(section, i), next_id, .groups = {THE_WORLD, THE_WORLD}});
    PetscCall(read_entry(joints, &joints->entries.items[i]));
    next_id += joints->entries.items[i].count;
  }
  PetscFunctionReturn(0);
}

static PetscErrorCode check_limits(const DeckNode *limits, Joint *joint)
{
  const double scale = coordinate_scale(joint->type), slack = 1e-9 * joint->coordinate;
  DeckCheck(joint->limits[0] <= joint->limits[1], limits, "the least is above the greatest; swap them");
  DeckCheck(joint->limits[0] - slack <= joint->coordinate && joint->coordinate <= joint->limits[1] + slack, limits,
            "the joint starts at %.9g, which is outside [%.9g, %.9g]; widen the limits, or move the bodies",
            joint->coordinate, joint->limits[0] / scale, joint->limits[1] / scale);
  if (joint->type == JOINT_SPRING && joint->limits[0] <= 0) joint->limits[0] = -INFINITY; /* no length is less */
  return 0;
}

PetscErrorCode entry_apply(const JointEntry *entry, Joint *joint)
{
  const DeckNode *node = entry->node;
  const double scale = coordinate_scale(joint->type), degree = PI / 180;
  const struct {
    const char *key;
    double *values, unit;
    int count;
  } values[] = {{"limits", joint->limits, scale, 2},
                {"cone", &joint->cone, degree, 1},
                {"stiffness", &joint->stiffness, 1, 1},
                {"damping", &joint->damping, 1, 1},
                {"rest", &joint->rest, scale, 1},
                {"motor.max_load", &joint->motor_most, 1, 1},
                {"yields.force", &joint->yield.force, 1, 1},
                {"yields.torque", &joint->yield.torque, 1, 1},
                {"yields.stretch", &joint->most_stretch, 1, 1},
                {"yields.bend", &joint->most_bend, degree, 1},
                {"breaks.force", &joint->breaking.force, 1, 1},
                {"breaks.torque", &joint->breaking.torque, 1, 1}};
  Binding bindings[3];
  PetscFunctionBeginUser;
  bind_joint(entry, joint->copy, bindings);
  joint->rest = joint->coordinate;
  for (int i = 0; i < LENGTH(values); i++) {
    if (!deck_find(node, values[i].key)) continue;
    PetscCall(deck_evaluate(node, values[i].key, bindings, LENGTH(bindings), values[i].values));
    for (int n = 0; n < values[i].count; n++) values[i].values[n] *= values[i].unit;
  }
  joint->collide = deck_flag(node, "collide");
  joint->driven = entry->target || (entry->speed && !deck_is_constant(deck_find(node, "motor.speed"), 0));
  if (deck_find(node, "limits")) PetscCall(check_limits(deck_find(node, "limits"), joint));
  PetscFunctionReturn(0);
}

/* A target's own rate is followed at once, and a miss is made up over the lag. */
double motor_rate(const Joints *joints, const Joint *joint, double time, double substep)
{
  const JointEntry *entry = &joints->entries.items[joint->entry];
  const double scale = coordinate_scale(joint->type);
  Binding bindings[4];
  bind_joint(entry, joint->copy, bindings);
  bindings[3] = (Binding){.name = "t", .value = time + substep / 2};
  if (entry->speed) return expression_value(entry->speed, bindings, LENGTH(bindings));
  double targets[2];
  bindings[3].values = (double[]){time, time + substep};
  expression_run(entry->target, bindings, LENGTH(bindings), 2, targets);
  return scale * (targets[1] - targets[0]) / substep +
         (scale * targets[0] - joint->coordinate) / (entry->lag + substep);
}
