/* What joints show of themselves: their state, the view "joints", and their column of diagnostics.csv. */
#include "core/records.h"
#include "rigid/joints/entry.h"
#include "rigid/joints/tie.h"

// clang-format off
#define FIELD(member, type, count) {#member, offsetof(Joint, member), type, .components = (count)}
#define NUMBERS(member) FIELD(member, VALUE_FLOAT64, sizeof((Joint){0}.member) / (sizeof(double)))
static const RecordField joint_fields[] = {
    FIELD(id, VALUE_INT64, 1), FIELD(bodies, VALUE_INT64, 2), FIELD(entry, VALUE_INT32, 1), FIELD(type, VALUE_INT32, 1),
    FIELD(collide, VALUE_UINT8, 1), FIELD(broken, VALUE_UINT8, 1), FIELD(driven, VALUE_UINT8, 1),
    FIELD(copy, VALUE_INT64, 1), NUMBERS(frames), NUMBERS(limits), NUMBERS(cone), NUMBERS(stiffness), NUMBERS(damping),
    NUMBERS(rest), NUMBERS(motor_most), NUMBERS(yield), NUMBERS(breaking), NUMBERS(most_stretch), NUMBERS(most_bend),
    NUMBERS(coordinate), NUMBERS(rate), NUMBERS(places), NUMBERS(set), NUMBERS(force), NUMBERS(torque), NUMBERS(parts),
    {0}};
// clang-format on

static PetscErrorCode save(void *solver, View *view)
{
  const Joints *joints = solver;
  records_save(view, joint_fields, joints->held.items, sizeof(Joint), joints->held.count);
  return 0;
}

static PetscErrorCode restore(void *solver, const View *saved)
{
  Joints *joints = solver;
  free(joints->held.items);
  joints->held.items = NEW(Joint, saved->point_count);
  joints->held.count = joints->held.capacity = saved->point_count;
  return records_load(saved, joint_fields, joints->held.items, sizeof(Joint));
}

/* One component for each symbol. */
static const char probe_symbols[] = "x y z angle swing travel length rate fx fy fz force torque effort energy broken";
typedef struct {
  Vec3 place;
  double angle, swing, travel, length, rate;
  Vec3 pull;
  double force, torque, effort, energy, broken;
} Reading;

static Reading reading_of(const Joint *joint)
{
  const Pose relative = pose_relative(joint->places[1], joint->places[0]);
  const double stretch = joint->broken ? 0 : joint->coordinate - joint->rest;
  return (Reading){.place = joint->places[0].position,
                   .angle = coordinate_scale(joint->type) == 1 ? 0 : joint->coordinate * 180 / PI,
                   .swing = quat_swing(relative.rotation) * 180 / PI,
                   .travel = relative.position.z,
                   .length = vec_length(relative.position),
                   .rate = joint->rate,
                   .pull = joint->force,
                   .force = vec_length(joint->force),
                   .torque = vec_length(joint->torque),
                   .effort =
                       joint->stalled && !joint->broken ? joint->stalled * joint->motor_most : joint->parts[PART_MOTOR],
                   .energy = joint->stiffness * stretch * stretch / 2,
                   .broken = joint->broken};
}

static void fill_for_probes(const Joints *joints, View *view)
{
  int32_t *groups = view_scratch(view, joints->held.count, sizeof *groups);
  Reading *readings = view_scratch(view, joints->held.count, sizeof *readings);
  for (size_t i = 0; i < joints->held.count; i++) {
    groups[i] = joints->held.items[i].entry;
    readings[i] = reading_of(&joints->held.items[i]);
  }
  view->point_count = joints->held.count;
  view_add(view, (ViewArray){"group", NULL, ON_POINTS, VALUE_INT32, 1, groups});
  view_add(view,
           (ViewArray){"reading", probe_symbols, ON_POINTS, VALUE_FLOAT64, sizeof(Reading) / sizeof(double), readings});
}

/* A line between the ends of each of the deck's joints that is whole. */
static void fill_for_output(const Joints *joints, View *view)
{
  const size_t most = joints->held.count;
  Vec3 *ends = view_scratch(view, 2 * most, sizeof *ends), *forces = view_scratch(view, most, sizeof *forces);
  Vec3 *torques = view_scratch(view, most, sizeof *torques);
  int64_t *ids = view_scratch(view, most, sizeof *ids);
  int32_t *groups = view_scratch(view, most, sizeof *groups);
  size_t line = 0;
  for (const Joint *joint = joints->held.items; joint < joints->held.items + most; joint++) {
    if (joint->broken || joint->entry == JOINT_FROM_BOND) continue;
    for (size_t end = 0; end < 2; end++) ends[2 * line + end] = joint->places[end].position;
    forces[line] = joint->force;
    torques[line] = joint->torque;
    groups[line] = joint->entry;
    ids[line++] = joint->id;
  }
  view->point_count = 2 * line;
  view_add(view, (ViewArray){"position", NULL, ON_POINTS, VALUE_FLOAT64, 3, ends});
  view_add(view, (ViewArray){"id", NULL, ON_CELLS, VALUE_INT64, 1, ids});
  view_add(view, (ViewArray){"group", NULL, ON_CELLS, VALUE_INT32, 1, groups});
  view_add(view, (ViewArray){"force", NULL, ON_CELLS, VALUE_FLOAT64, 3, forces});
  view_add(view, (ViewArray){"torque", NULL, ON_CELLS, VALUE_FLOAT64, 3, torques});
}

static PetscErrorCode fill(void *solver, View *view)
{
  (view->purpose == VIEW_FOR_PROBES ? fill_for_probes : fill_for_output)(solver, view);
  return 0;
}

/* Joints from bonds are counted with the bonds, by whoever made them. */
static PetscErrorCode measure(void *solver, const Step *step, Columns *columns)
{
  const Joints *joints = solver;
  int64_t unbroken = 0;
  int faulty = -1;
  PetscFunctionBeginUser;
  for (const Joint *joint = joints->held.items; joint < joints->held.items + joints->held.count; joint++) {
    unbroken += !joint->broken && joint->entry != JOINT_FROM_BOND;
    if (joint->faulty && joint->entry > faulty) faulty = joint->entry;
  }
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &unbroken, 1, MPI_INT64_T, MPI_SUM, joints->world->comm));
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &faulty, 1, MPI_INT, MPI_MAX, joints->world->comm));
  if (faulty >= 0) {
    deck_refuse(deck_find(joints->entries.items[faulty].node, "motor"), "its expression is not finite; mend it");
    PetscFunctionReturn(error_rephrase(ERROR_RUN, "before t = %g s, ", step->end));
  }
  LIST_PUSH(*columns, (Column){"joints", (double)unbroken});
  PetscFunctionReturn(0);
}

void joints_publish(Joints *joints)
{
  World *world = joints->world;
  LIST_PUSH(world->state, (StateView){"joints", VIEW_POINTS, save, restore, joints});
  if (!joints->entries.count) return;
  LIST_PUSH(world->publishers, (Publisher){"joints", VIEW_LINES, fill, joints});
  LIST_PUSH(world->gauges, (Gauge){measure, joints});
}
