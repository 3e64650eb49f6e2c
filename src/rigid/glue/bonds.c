/* Finds the bonds of time 0, and gives each its strength. */
#include <string.h>

#include "core/noise.h"
#include "fracture/shared_area.h"
#include "rigid/glue/glue.h"
#include "rigid/shard.h"

#define USUAL_GAP 1e-3   /* of pair_size */
#define LEAST_LENGTH 0.1 /* of it */
#define LEAST_AREA 1e-8  /* of its square */

enum { NO_GROUP = -2 };

static int32_t group_named(const Rigid *rigid, const char *name)
{
  for (size_t i = 0; i < rigid->groups.count; i++)
    if (!strcmp(deck_name(rigid->groups.items[i].node), name)) return (int32_t)i;
  return strcmp(name, "domain") ? NO_GROUP : WALL_GROUP;
}

static PetscErrorCode refuse_name(const Rigid *rigid, const DeckNode *item)
{
  Text names = {0};
  for (size_t i = 0; i < rigid->groups.count; i++) text_add(&names, "%s ", deck_name(rigid->groups.items[i].node));
  text_add(&names, "domain");
  char *nearest = words_nearest(names.chars, deck_text(item, ""));
  if (nearest)
    deck_refuse(item, "no body is named `%s`; did you mean `%s`?", deck_text(item, ""), nearest);
  else
    deck_refuse(item, "no body is named `%s`; name an entry of `bodies`, or `domain`", deck_text(item, ""));
  free(nearest);
  free(names.chars);
  return ERROR_INPUT;
}

PetscErrorCode glue_read(const Rigid *rigid, bool *has_rebar)
{
  for (const Group *group = rigid->groups.items; group < rigid->groups.items + rigid->groups.count; group++) {
    const DeckNode *to = deck_find(group->glue, "to");
    DeckCheck(!group->glue || group->motion == MOTION_DYNAMIC || group->recorded, group->glue,
              "only a dynamic body can have glue; give it to the other body, and name this one in its `to`");
    DeckCheck(!group->hold || group->motion == MOTION_DYNAMIC, group->hold,
              "only a dynamic body can be held; remove `hold` or `motion`");
    for (int i = 0; i < deck_count(to); i++)
      if (group_named(rigid, deck_text(deck_item(to, i), "")) == NO_GROUP) return refuse_name(rigid, deck_item(to, i));
    *has_rebar |= deck_find(group->glue, "rebar") != NULL;
  }
  return 0;
}

double glue_reach(const Rigid *rigid, const Body *body)
{
  const DeckNode *gap = deck_find(rigid->groups.items[body->group].glue, "gap");
  return gap ? deck_number(gap, "") : 0;
}

int64_t bond_id(const Bond *bond)
{
  return (int64_t)(random_key(random_key(0, (uint64_t)bond->edge.id_a), (uint64_t)bond->edge.id_b) >> 2);
}

/* What each group's glue takes: itself, then the groups in its `to`. */
typedef struct {
  Index places;     /* by target_key */
  LIST(int) bonded; /* whether a bond was made */
} Targets;

static int64_t target_key(int32_t group, int32_t target)
{
  return (int64_t)group * INT32_MAX + target - WALL_GROUP;
}

static void add_target(Targets *targets, int32_t group, int32_t target)
{
  index_set(&targets->places, target_key(group, target), (int32_t)targets->bonded.count);
  LIST_PUSH(targets->bonded, false);
}

static Targets list_targets(const Rigid *rigid)
{
  Targets targets = {0};
  for (int32_t group = 0; group < (int32_t)rigid->groups.count; group++) {
    const DeckNode *glue = rigid->groups.items[group].glue, *to = deck_find(glue, "to");
    if (glue) add_target(&targets, group, group);
    for (int i = 0; i < deck_count(to); i++)
      add_target(&targets, group, group_named(rigid, deck_text(deck_item(to, i), "")));
  }
  return targets;
}

/* Between -1 and 1. */
static double noise_of(const Rigid *rigid, const DeckNode *glue, const Bond *bond)
{
  const uint64_t key = random_key(rigid->world->seed, (uint64_t)rigid->groups.count);
  if (!deck_find(glue, "noise_size")) return 2 * random_uniform(key, (uint64_t)bond_id(bond)) - 1;
  const Vec3 at = vec_add_scaled(vec(random_uniform(key, 0), random_uniform(key, 1), random_uniform(key, 2)),
                                 1e-3 / deck_number(glue, "noise_size"), bond->centroid);
  return noise_at(1e3 * at.x, 1e3 * at.y, 1e3 * at.z);
}

/* Lowers the bond's strength to what the glue of `own` gives it, if that is less. */
static PetscErrorCode apply_glue(const Rigid *rigid, const Body *own, const Body *other, Bond *bond)
{
  const DeckNode *glue = rigid->groups.items[own->group].glue;
  Binding bindings[PLACE_BINDINGS];
  double strength;
  PetscFunctionBeginUser;
  glue_bind(rigid, own, bond->centroid, bindings);
  PetscCall(deck_evaluate(glue, "strength", bindings, PLACE_BINDINGS, &strength));
  strength *= 1 + deck_number(glue, "noise") * noise_of(rigid, glue, bond);
  if (own->group == other->group && (own->copy != other->copy || own->cell != other->cell))
    strength *= deck_number(glue, "between_clusters");
  if (strength >= bond->strength) PetscFunctionReturn(0);
  bond->strength = strength;
  bond->group = own->group;
  bond->yield = deck_find(glue, "rebar") ? strength : 0;
  if (deck_find(glue, "rebar.strength"))
    PetscCall(deck_evaluate(glue, "rebar.strength", bindings, PLACE_BINDINGS, &bond->yield));
  PetscFunctionReturn(0);
}

/* Only dynamic bodies stretch. With that length, a uniform stress loads the bonds of irregular pieces nearly alike. */
static Bond bond_over(const SharedArea *shared, const Edge *edge, const Body *ends[2])
{
  _Static_assert((int)SHARED_CORNERS == OUTLINE_CORNERS, "an outline has the shared area's corners");
  const Vec3 span = vec_sub(ends[1]->motion == MOTION_DYNAMIC ? ends[1]->centre : shared->centroid, ends[0]->centre);
  Bond bond = {*edge,
               .area = shared->area,
               .strength = INFINITY,
               .centroid = shared->centroid,
               .normal = shared->normal,
               .moments = shared->moments,
               .length = greater(fabs(vec_dot(span, shared->normal)), LEAST_LENGTH * pair_size(ends[0], ends[1]))};
  for (int i = 0; i < OUTLINE_CORNERS; i++) outline_set(&bond.outline, i, shared->corners[i]);
  return bond;
}

static PetscErrorCode bond_pair(Rigid *rigid, Targets *targets, const Edge *edge)
{
  const Body *ends[2] = {&rigid->bodies.items[edge->a], &rigid->bodies.items[edge->b]};
  const double size = pair_size(ends[0], ends[1]);
  const Pose pose = body_pose(ends[0]);
  int32_t places[2];
  double gap = 0;
  SharedArea shared;
  PetscFunctionBeginUser;
  for (int end = 0; end < 2; end++) {
    places[end] = index_find(&targets->places, target_key(ends[end]->group, ends[!end]->group));
    if (places[end] >= 0) gap = greater(gap, glue_reach(rigid, ends[end]));
  }
  if (places[0] < 0 && places[1] < 0) PetscFunctionReturn(0);
  if (!shared_area_between(ends[0]->shape, ends[1]->shape, pose_relative(pose, body_pose(ends[1])),
                           gap > 0 ? gap : USUAL_GAP * size, &shared) ||
      shared.area < LEAST_AREA * size * size)
    PetscFunctionReturn(0);
  shared_area_move(&shared, pose);
  Bond bond = bond_over(&shared, edge, ends);
  for (int end = 0; end < 2; end++) {
    if (places[end] < 0) continue;
    PetscCall(apply_glue(rigid, ends[end], ends[!end], &bond));
    targets->bonded.items[places[end]] = true;
  }
  if (bond.strength > 0) LIST_PUSH(rigid->bonds, bond);
  PetscFunctionReturn(0);
}

static void warn_of_idle_glue(const Rigid *rigid, const Targets *targets)
{
  const char *const reason = "bonds need flat faces that touch at time 0, so check the positions or widen `gap`";
  for (int32_t group = 0; group < (int32_t)rigid->groups.count; group++) {
    const DeckNode *glue = rigid->groups.items[group].glue, *to = deck_find(glue, "to");
    if (glue && !deck_count(to) && !targets->bonded.items[index_find(&targets->places, target_key(group, group))])
      deck_warn(rigid->world, glue, "makes no bond; %s, and other bodies must be named in `to`", reason);
    for (int i = 0; i < deck_count(to); i++) {
      const char *name = deck_text(deck_item(to, i), "");
      const int32_t target = group_named(rigid, name);
      const bool may_bond = !rigid->groups.items[group].recorded ||
                            (target != WALL_GROUP && rigid->groups.items[target].motion == MOTION_DYNAMIC);
      if (may_bond && !targets->bonded.items[index_find(&targets->places, target_key(group, target))])
        deck_warn(rigid->world, deck_item(to, i), "makes no bond with `%s`; %s", name, reason);
    }
  }
}

PetscErrorCode bonds_make(Rigid *rigid)
{
  MPI_Comm comm = rigid->world->comm;
  Targets targets = list_targets(rigid);
  PetscErrorCode code = 0;
  PetscFunctionBeginUser;
  for (size_t i = 0; i < rigid->pairs.count && !code; i++)
    code = bond_pair(rigid, &targets, &rigid->pairs.items[i].edge);
  code = error_agree(comm, code);
  if (!code && targets.bonded.count) {
    PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, targets.bonded.items, (int)targets.bonded.count, MPI_INT, MPI_MAX, comm));
    warn_of_idle_glue(rigid, &targets);
  }
  free(targets.bonded.items);
  free(targets.places.slots);
  PetscFunctionReturn(code);
}

/* The depth of a rectangle that has the bond's area and least second moment. */
static double least_depth(const Bond *bond)
{
  const Vec3 *c = bond->moments.column;
  const double sum = c[0].x + c[1].y + c[2].z, squares = vec_square(c[0]) + vec_square(c[1]) + vec_square(c[2]);
  return sqrt(greater(6 * (sum - sqrt(greater(2 * squares - sum * sum, 0))) / bond->area, 0));
}

/* It yields in bending at the plastic moment of that rectangle. */
static void leave_rebar(Rigid *rigid, const Bond *bond)
{
  const DeckNode *rebar = deck_find(rigid->groups.items[bond->group].glue, "rebar");
  const double force = bond->yield * bond->area;
  const Ductility ductility = {{force, force * least_depth(bond) / 4},
                               deck_find(rebar, "stretch") ? deck_number(rebar, "stretch") : sqrt(bond->area),
                               deck_number(rebar, "bend") * PI / 180};
  const Pose poses[2] = {rigid->bodies.items[bond->edge.a].start, rigid->bodies.items[bond->edge.b].start};
  LIST_PUSH(rigid->joints.held, joint_from_bond(bond_id(bond), (int64_t[]){bond->edge.id_a, bond->edge.id_b}, poses,
                                                bond->centroid, ductility));
  LIST_PUSH(rigid->joint_edges, bond->edge);
}

void bonds_break(Rigid *rigid, const bool *broken)
{
  const size_t joints = rigid->joint_edges.count;
  size_t kept = 0;
  for (size_t i = 0; i < rigid->bonds.count; i++)
    if (!broken[i])
      rigid->bonds.items[kept++] = rigid->bonds.items[i];
    else if (rigid->bonds.items[i].yield > 0)
      leave_rebar(rigid, &rigid->bonds.items[i]);
  rigid->bonds.count = kept;
  rigid->stale = true; /* bonds are edges of islands */
  rigid->regrouped = true;
  if (rigid->joint_edges.count > joints) chunks_list_joints(rigid);
}
