/* Makes the deck's joints. Every rank goes through them all, a few at a time, and keeps those of its own bodies. */
#include "rigid/joints/entry.h"
#include "rigid/joints/rows.h"

enum { AT_A_TIME = 2048, LARGEST_SET = 16384 };

/* Consecutive copies of one entry. */
typedef struct {
  const JointEntry *entry;
  int64_t first;
  int count;
  Search searches[AT_A_TIME];
  Found found[2][AT_A_TIME];
} Lot;

static const DeckNode *end_node(const JointEntry *entry, int end)
{
  return deck_item(deck_find(entry->node, "bodies"), end);
}

/* Leaves the vector as it is if the key is absent. */
static PetscErrorCode read_vector(const JointEntry *entry, int64_t copy, const DeckNode *node, Vec3 *vector)
{
  Binding bindings[3];
  bind_joint(entry, copy, bindings);
  return node ? deck_evaluate(node, "", bindings, LENGTH(bindings), vector->at) : 0;
}

/* The key that says where the joint holds that end. */
static const DeckNode *point_node(const JointEntry *entry, int end)
{
  return deck_find(entry->node, end && deck_choice(entry->node, "type") == JOINT_SPRING ? "to" : "at");
}

static PetscErrorCode plan_search(const DeckNode *bodies, const JointEntry *entry, int64_t copy, int end,
                                  Search *search)
{
  const DeckNode *node = end_node(entry, end), *chosen = deck_find(node, "copy"), *near = deck_find(node, "near");
  const DeckNode *point = near ? near : point_node(entry, end);
  PetscFunctionBeginUser;
  *search = (Search){entry->groups[end], ANY_COPY, point != NULL, .other = JOINT_WORLD};
  PetscCall(read_vector(entry, copy, point, &search->point));
  if (!chosen) PetscFunctionReturn(0);
  const Vec3 repeat = deck_vector(deck_item(bodies, search->group), "repeat");
  Vec3 index = {0};
  PetscCall(read_vector(entry, copy, chosen, &index));
  DeckCheck(index.x < repeat.x && index.y < repeat.y && index.z < repeat.z, chosen,
            "`%s` has no copy [%g, %g, %g]; its last is [%g, %g, %g]", deck_text(node, "name"), index.x, index.y,
            index.z, repeat.x - 1, repeat.y - 1, repeat.z - 1);
  search->copy = (int64_t)(index.x + repeat.x * (index.y + repeat.y * index.z));
  PetscFunctionReturn(0);
}

static bool is_bare_name(const JointEntry *entry, int end)
{
  return deck_count(end_node(entry, end)) == 1;
}

/* Collective. A bare name skips the body that the joint's other end has taken. */
static PetscErrorCode find_end(const Joints *joints, const Finder *finder, const DeckNode *bodies, int end,
                               const Found *taken, Lot *lot)
{
  const DeckNode *node = end_node(lot->entry, end);
  PetscFunctionBeginUser;
  for (int i = 0; i < lot->count; i++) {
    PetscCall(plan_search(bodies, lot->entry, lot->first + i, end, &lot->searches[i]));
    if (taken && is_bare_name(lot->entry, end)) lot->searches[i].other = taken[i].body.id;
  }
  PetscCall(finder_run(finder, joints->world->comm, lot->searches, lot->count, lot->found[end]));
  for (int i = 0; i < lot->count; i++) {
    const Found *found = &lot->found[end][i];
    DeckCheck(found->rivals, node, "`%s` has no body left for this end; name another", deck_text(node, "name"));
    DeckCheck(found->rivals == 1 || lot->searches[i].has_point, node,
              "this could be any of %lld bodies; choose one by `%s`, or with {name: %s, near: [x, y, z]}",
              (long long)found->rivals, end && deck_choice(lot->entry->node, "type") == JOINT_SPRING ? "to" : "at",
              deck_text(node, "name"));
  }
  PetscFunctionReturn(0);
}

/* Of two neighbours that one point has chosen, the later comes first, so that all of a chain's angles count alike. */
static void order_neighbours(World *world, Lot *lot)
{
  bool any_far = false;
  for (int i = 0; i < lot->count; i++) {
    any_far |= lot->found[1][i].distance > lot->found[1][i].reach;
    if (lot->found[0][i].body.id < lot->found[1][i].body.id) SWAP(Found, lot->found[0][i], lot->found[1][i]);
  }
  if (any_far)
    deck_warn(world, point_node(lot->entry, 0),
              "a joint is far from one of the two nearest bodies, which it joins; check `at` and `repeat`");
}

/* Collective. */
static PetscErrorCode find_ends(const Joints *joints, const Finder *finder, const DeckNode *bodies, Lot *lot)
{
  const JointEntry *entry = lot->entry;
  const bool has_two = entry->groups[1] != THE_WORLD;
  const int first = has_two && is_bare_name(entry, 0) && !is_bare_name(entry, 1);
  PetscFunctionBeginUser;
  for (int i = 0; i < lot->count; i++)
    lot->found[1][i] = (Found){.body = {JOINT_WORLD, .pose.rotation = QUAT_IDENTITY}};
  PetscCall(find_end(joints, finder, bodies, first, NULL, lot));
  if (!has_two) PetscFunctionReturn(0);
  PetscCall(find_end(joints, finder, bodies, !first, lot->found[first], lot));
  if (entry->groups[0] == entry->groups[1] && is_bare_name(entry, 0) && is_bare_name(entry, 1) &&
      point_node(entry, 0) == point_node(entry, 1))
    order_neighbours(joints->world, lot);
  PetscFunctionReturn(0);
}

/* Takes z to the unit vector. */
static Quat rotation_to(Vec3 axis)
{
  const bool down = axis.z < 0; /* by way of a half turn, so that no axis is singular */
  const Vec3 up = down ? vec_negate(axis) : axis;
  const Quat tilt = quat_normalise((Quat){1 + up.z, -up.y, up.x, 0});
  return down ? quat_multiply(tilt, (Quat){0, 1, 0, 0}) : tilt;
}

static double starting_rate(Joint *joint, const JointCandidate ends[2])
{
  JointBody bodies[2];
  for (int end = 0; end < 2; end++)
    bodies[end] = (JointBody){ends[end].pose, ends[end].velocity, .spin = ends[end].spin};
  return tie_rate(&(Tie){.joint = joint, .bodies = {0, 1}}, bodies);
}

static PetscErrorCode make_joint(const Joints *joints, const JointEntry *entry, int64_t copy,
                                 const JointCandidate ends[2], Joint *joint)
{
  const DeckNode *node = entry->node, *names = deck_find(node, "bodies");
  const JointType type = (JointType)deck_choice(node, "type");
  Vec3 at = ends[0].pose.position, to = ends[1].pose.position, axis = vec(0, 0, 1);
  PetscFunctionBeginUser;
  DeckCheck(ends[0].id != ends[1].id, names, "both ends are the same body; choose two that differ");
  DeckCheck(ends[0].dynamic || ends[1].dynamic, names, "a joint moves only dynamic bodies; name at least one");
  PetscCall(read_vector(entry, copy, deck_find(node, "at"), &at));
  PetscCall(read_vector(entry, copy, deck_find(node, "to"), &to));
  PetscCall(read_vector(entry, copy, deck_find(node, "axis"), &axis));
  DeckCheck(isnormal(vec_square(axis)), deck_find(node, "axis"), "this has no direction; give one such as [0, 0, 1]");
  *joint = joint_new(entry->first_id + copy, (int64_t[]){ends[0].id, ends[1].id}, (Pose[]){ends[0].pose, ends[1].pose},
                     (Pose){at, rotation_to(vec_unit_or(axis, axis))});
  joint->entry = (int32_t)(entry - joints->entries.items);
  joint->copy = copy;
  joint->type = type;
  if (type == JOINT_SPRING) {
    joint->places[1].position = to;
    joint->frames[1].position = pose_to_local(ends[1].pose, to);
    joint->coordinate = vec_length(vec_sub(at, to));
  }
  joint->rate = starting_rate(joint, ends);
  PetscFunctionReturn(entry_apply(entry, joint));
}

/* If neither end is dynamic, such a joint has done its work in the cache. */
static bool has_cached_end(const DeckNode *bodies, const JointEntry *entry)
{
  for (int end = 0; end < 2; end++)
    if (entry->groups[end] != THE_WORLD && deck_find(deck_item(bodies, entry->groups[end]), "motion.cache"))
      return true;
  return false;
}

/* Collective. */
static PetscErrorCode make_lot(Joints *joints, const Finder *finder, const DeckNode *bodies, Lot *lot)
{
  PetscFunctionBeginUser;
  PetscCall(find_ends(joints, finder, bodies, lot));
  for (int i = 0; i < lot->count; i++) {
    const JointCandidate ends[] = {lot->found[0][i].body, lot->found[1][i].body};
    Joint joint;
    if (!ends[0].dynamic && !ends[1].dynamic && has_cached_end(bodies, lot->entry)) {
      deck_warn(joints->world, lot->entry->node, "has no effect, and is left out, where no end is dynamic any more");
      continue;
    }
    PetscCall(make_joint(joints, lot->entry, lot->first + i, ends, &joint));
    if (lot->found[!ends[0].dynamic][i].rank == joints->world->rank) LIST_PUSH(joints->held, joint);
  }
  PetscFunctionReturn(0);
}

PetscErrorCode joints_create(World *world, const DeckNode *root, const JointCandidate *candidates, size_t count,
                             Joints *joints)
{
  PetscFunctionBeginUser;
  *joints = (Joints){.world = world};
  PetscCall(entries_read(joints, root));
  joints_publish(joints);
  if (!joints->entries.count) PetscFunctionReturn(0);
  Finder *finder = finder_new(candidates, count);
  Lot *lot = NEW(Lot, 1);
  PetscErrorCode code = 0;
  for (size_t i = 0; i < joints->entries.count; i++) {
    lot->entry = &joints->entries.items[i];
    for (lot->first = 0; !code && lot->first < lot->entry->count; lot->first += AT_A_TIME) {
      lot->count = (int)PetscMin(lot->entry->count - lot->first, AT_A_TIME);
      code = make_lot(joints, finder, deck_find(root, "bodies"), lot);
    }
  }
  free(lot);
  finder_free(finder);
  PetscFunctionReturn(code);
}

PetscErrorCode joints_check_size(const Joints *joints, const DeckNode *root)
{
  int64_t largest;
  PetscFunctionBeginUser;
  PetscCallMPI(MPI_Allreduce(&joints->largest_set, &largest, 1, MPI_INT64_T, MPI_MAX, joints->world->comm));
  DeckCheck(
      largest <= LARGEST_SET, deck_find(root, "joints"),
      "these connect %lld bodies, and one rank solves such a set, of at most %d; divide it, or use glue or `fixed` "
      "joints with `yields`, which the ranks share",
      (long long)largest, LARGEST_SET);
  PetscFunctionReturn(0);
}

void joints_clear(Joints *joints)
{
  free(joints->entries.items);
  free(joints->held.items);
  *joints = (Joints){0};
}
