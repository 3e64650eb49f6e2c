/* The entries of the deck's `bodies`. */
#include <string.h>

#include "rigid/glue/glue.h"
#include "rigid/replay/replay.h"
#include "rigid/roster.h"

#define DEFAULT_DENSITY 1000
#define MOST_BODIES_A_RANK 2e7

// clang-format off
static const Key cache_keys[] = {
    {.name = "cache", .type = KEY_PATH, .required = true, .unchecked = true,
     .help = "The folder of an earlier run, whose frames supply the bodies of the same name, with their geometry."},
    {.name = "after", .type = KEY_CHOICE, .choices = "refuse hold", .fallback = "refuse",
     .help = "Whether the run may outlast the cache; with hold, the bodies stay where its last frame has them."},
    {0}};

static const Key burn_keys[] = {
    {.name = "fuel", .type = KEY_NUMBER, .required = true, .unit = "m", .range = "[0, 1e12]", .variables = "x y z",
     .help = "What a square metre gives off in all, as a volume of pure fuel; x, y and z are its place at time 0.",
     .restart = RESTART_FIXED},
    {.name = "burn_time", .type = KEY_NUMBER, .fallback = "2", .unit = "s", .range = "[1e-12, inf)",
     .help = "How long a patch takes to give it off, at a steady rate."},
    {.name = "ignition", .type = KEY_NUMBER, .unit = "K", .range = "[-1e12, 1e12]",
     .help = "A patch lights once it is this hot. By default fire.ignition."},
    {.name = "heating_time", .type = KEY_NUMBER, .fallback = "0.5", .unit = "s", .range = "[1e-12, 1e12]",
     .help = "A patch's temperature follows the gas's: dT/dt = (T_gas - T) / heating_time."},
    {.name = "temperature", .type = KEY_NUMBER, .unit = "K", .range = "[-1e12, 1e12]", .variables = "x y z",
     .help = "Of the surface at time 0. By default the gas's ambient one.", .restart = RESTART_FIXED},
    {.name = "pilot", .type = KEY_NUMBER, .unit = "K", .range = "[-1e12, 1e12]",
     .help = "A burning patch keeps the gas beside it at least this hot. By default the greater of the two ignitions."},
    {.name = "weakening", .type = KEY_NUMBER, .fallback = "1", .range = "[0, 1e6]",
     .help = "A bond loses this share of its strength, times the char round it."},
    {.name = "patch_size", .type = KEY_NUMBER, .unit = "m", .range = "[1e-12, inf)", .restart = RESTART_FIXED,
     .help = "Of the patches into which the surface is cut. By default half a cell."},
    {0}};

const Key body_keys[] = {
    {.name = "shape", .type = KEY_SECTION, .keys = shape_keys,
     .help = "One of sphere, capsule, cylinder, box, hull, plane and mesh. Required unless the motion is a cache.",
     .restart = RESTART_FIXED},
    {.name = "repeat", .type = KEY_INTEGER, .length = LENGTH_PER_AXIS, .fallback = "[1, 1, 1]", .range = "[1, 1e9]",
     .help = "Copies; the other values may use i, j and k, counted from 0.",
     .restart = RESTART_FIXED},
    {.name = "position", .type = KEY_NUMBER, .length = LENGTH_PER_AXIS, .fallback = "[0, 0, 0]", .unit = "m",
     .variables = "i j k t", .help = "Of the shape's own origin. A prescribed body's may use t.",
     .restart = RESTART_FIXED},
    {.name = "rotation", .type = KEY_NUMBER, .length = LENGTH_AXIAL, .fallback = "[0, 0, 0]", .unit = "degrees",
     .variables = "i j k t", .help = "About the fixed x, then y, then z axis. A prescribed body's may use t.",
     .restart = RESTART_FIXED},
    {.name = "velocity", .type = KEY_NUMBER, .length = LENGTH_PER_AXIS, .fallback = "[0, 0, 0]", .unit = "m/s",
     .variables = "i j k", .help = "Of a dynamic body's centre of mass, at the start.",
     .restart = RESTART_FIXED},
    {.name = "spin", .type = KEY_NUMBER, .length = LENGTH_AXIAL, .fallback = "[0, 0, 0]", .unit = "rad/s",
     .variables = "i j k", .help = "A dynamic body's angular velocity at the start, in world axes.",
     .restart = RESTART_FIXED},
    {.name = "motion", .type = KEY_CHOICE, .choices = "dynamic static prescribed", .keys = cache_keys,
     .help = "What moves it: forces, nothing, its position and rotation in t, or a cache. Dynamic; a plane static.",
     .restart = RESTART_FIXED},
    {.name = "density", .type = KEY_NUMBER, .fallback = KEY_DEFAULT(DEFAULT_DENSITY), .unit = "kg/m^3",
     .range = "[1e-12, 1e24]", .variables = BODY_VARIABLES, .help = "Uniform through the body."},
    {.name = "friction", .type = KEY_NUMBER, .fallback = "0.6", .range = "[0, 1e6]", .variables = BODY_VARIABLES,
     .help = "Coulomb's coefficient; a pair takes the geometric mean."},
    {.name = "restitution", .type = KEY_NUMBER, .fallback = "0", .range = "[0, 1]", .variables = BODY_VARIABLES,
     .help = "The share of the speed of impact that comes back; a pair takes the larger."},
    {.name = "solid_to", .type = KEY_CHOICE, .choices = "all gas bodies", .fallback = "all", .restart = RESTART_FIXED,
     .help = "With gas, bodies, walls and debris pass through it; with bodies, the gas does."},
    {.name = "fracture", .type = KEY_SECTION, .keys = fracture_keys, .restart = RESTART_FIXED,
     .help = "Breaks each copy into pieces, which are bodies of their own."},
    {.name = "glue", .type = KEY_SECTION, .keys = glue_keys, .restart = RESTART_FIXED,
     .help = "Bonds its pieces and copies where they touch at time 0."},
    {.name = "hold", .type = KEY_SECTION, .keys = hold_keys, .restart = RESTART_FIXED,
     .help = "Keeps each copy or piece in place until one of these releases it."},
    {.name = "burn", .type = KEY_SECTION, .keys = burn_keys,
     .help = "Its surface gathers heat from the gas, lights, gives off fuel and chars."},
    {0}};

const Key rigid_keys[] = {
    {.name = "sleep", .type = KEY_FLAG, .fallback = "true",
     .help = "Whether islands that have come to rest are frozen until something disturbs them."},
    {.name = "crack_passes", .type = KEY_INTEGER, .fallback = "16", .range = "[1, 1000]",
     .help = "How often a cycle may break bonds and be solved again. More give narrower cracks and larger fragments."},
    {0}};
// clang-format on

void body_bind(const Rigid *rigid, const Body *body, double time, Binding bindings[BODY_BINDINGS])
{
  const int64_t *repeat = rigid->groups.items[body->group].repeat, row = body->copy / repeat[0],
                layer = row / repeat[1];
  bindings[0] = (Binding){.name = "i", .value = (double)(body->copy % repeat[0])};
  bindings[1] = (Binding){.name = "j", .value = (double)(row % repeat[1])};
  bindings[2] = (Binding){.name = "k", .value = (double)layer};
  bindings[3] = (Binding){.name = "t", .value = time};
  bindings[4] = (Binding){.name = "brick", .value = body->material == MATERIAL_BRICK};
  bindings[5] = (Binding){.name = "mortar", .value = body->material == MATERIAL_MORTAR};
  bindings[6] = (Binding){.name = "plaster", .value = body->material == MATERIAL_PLASTER};
  bindings[7] = (Binding){.name = "cluster", .value = (double)body->cell};
}

int32_t group_of(const Rigid *rigid, int64_t id)
{
  int32_t group = WALL_GROUP, beyond = (int32_t)rigid->groups.count;
  while (beyond - group > 1) {
    const int32_t middle = (group + beyond) / 2;
    *(rigid->groups.items[middle].first_id <= id ? &group : &beyond) = middle;
  }
  return group;
}

bool id_is_dynamic(const Rigid *rigid, int64_t id)
{
  return id >= 0 && rigid->groups.items[group_of(rigid, id)].motion == MOTION_DYNAMIC;
}

Edge edge_at_home(const Rigid *rigid, int64_t id_a, int64_t id_b)
{
  return (Edge){id_a, id_b, -1, -1, id_is_dynamic(rigid, id_b) ? home_rank(rigid, id_b) : NO_RANK};
}

static bool varies_by_copy(const DeckNode *node)
{
  return deck_uses(node, "i") || deck_uses(node, "j") || deck_uses(node, "k");
}

static PetscErrorCode read_motion(World *world, Group *group)
{
  const DeckNode *node = group->node, *given = deck_find(node, "motion");
  const DeckNode *position = deck_find(node, "position"), *rotation = deck_find(node, "rotation");
  const DeckNode *timed = deck_uses(position, "t") ? position : deck_uses(rotation, "t") ? rotation : NULL;
  group->motion = given ? (Motion)deck_choice(given, "") : group->is_plane ? MOTION_STATIC : MOTION_DYNAMIC;
  DeckCheck(!timed || group->motion == MOTION_PRESCRIBED, timed,
            "only a prescribed body's path may use t; add `motion: prescribed`, or give a dynamic body a velocity");
  DeckCheck(group->motion != MOTION_DYNAMIC || !group->is_plane, given,
            "a plane has no mass, so it cannot be dynamic; make it static or prescribed, or use a box");
  DeckCheck(group->motion != MOTION_DYNAMIC || world->dimensions == 3, given ? given : node,
            "dynamic bodies need 3D; give `motion: static` or `motion: prescribed`");
  if (group->motion == MOTION_PRESCRIBED && !timed)
    deck_warn(world, given, "neither position nor rotation uses t, so this body will not move");
  return 0;
}

/* Whether a value differs from the usual one. A resolved deck spells out the defaults, and must not warn of them. */
static bool is_unusual(const Rigid *rigid, const Group *group, const char *key, double usual)
{
  Binding bindings[BODY_BINDINGS];
  double values[3] = {usual, usual, usual};
  body_bind(rigid, &(Body){.group = (int32_t)(group - rigid->groups.items)}, 0, bindings);
  if (varies_by_copy(deck_find(group->node, key))) return true;
  if (deck_evaluate(group->node, key, bindings, LENGTH(bindings), values)) return false; /* body_make refuses it */
  return values[0] != usual || values[1] != usual || values[2] != usual;
}

static void warn_of_idle_keys(const Rigid *rigid, const Group *group, bool any_dynamic)
{
  static const struct {
    const char *key;
    double usual;
    bool serves_contacts;
    const char *reason;
  } keys[] = {{"velocity", 0, false, "on a body that is not dynamic; a prescribed body's follows from its position"},
              {"spin", 0, false, "on a body that is not dynamic; a prescribed body's follows from its rotation"},
              {"density", DEFAULT_DENSITY, false, "on the motion of a body that is not dynamic"},
              {"friction", WALL_FRICTION, true, "without dynamic bodies"},
              {"restitution", 0, true, "without dynamic bodies"}};
  for (int i = 0; i < 2 && group->hold; i++)
    if (is_unusual(rigid, group, keys[i].key, 0))
      deck_warn(rigid->world, deck_find(group->node, keys[i].key),
                "has no effect on what is held: it is released at rest");
  if (group->motion == MOTION_DYNAMIC) return;
  for (int i = 0; i < LENGTH(keys); i++)
    if (!(keys[i].serves_contacts && any_dynamic) && is_unusual(rigid, group, keys[i].key, keys[i].usual))
      deck_warn(rigid->world, deck_find(group->node, keys[i].key), "has no effect %s", keys[i].reason);
}

static PetscErrorCode read_group(Rigid *rigid, Group *group, int64_t earlier_copies)
{
  const DeckNode *node = group->node, *repeat = deck_find(node, "repeat");
  Vec3 copies = deck_vector(repeat, "");
  PetscFunctionBeginUser;
  DeckCheck(deck_find(node, "shape"), node, "it has no shape; add one, such as shape: {box: [1, 1, 1]}");
  if (rigid->world->dimensions == 2) copies.z = 1;
  const double total = (double)earlier_copies + copies.x * copies.y * copies.z;
  DeckCheck(total <= MOST_BODIES_A_RANK * rigid->world->ranks, repeat,
            "%.3g bodies are more than %d rank%s can hold; use fewer copies or more ranks", total, rigid->world->ranks,
            rigid->world->ranks > 1 ? "s" : "");
  for (int axis = 0; axis < 3; axis++) group->repeat[axis] = (int64_t)copies.at[axis];
  group->copies = group->repeat[0] * group->repeat[1] * group->repeat[2];
  group->is_plane = deck_find(node, "shape.plane");
  group->fracture = deck_find(node, "fracture");
  group->glue = deck_find(node, "glue");
  group->hold = deck_find(node, "hold");
  if (deck_find(node, "glue.impact_time")) group->impact_time = deck_number(node, "glue.impact_time");
  PetscCall(read_motion(rigid->world, group));
  DeckCheck(!group->fracture || group->motion == MOTION_DYNAMIC, group->fracture,
            "only a dynamic body can be fractured; to keep its pieces in place, give it `hold` or `glue`");
  const ShapeUse use = group->fracture ? USE_BROKEN : group->motion == MOTION_DYNAMIC ? USE_SOLID : USE_OBSTACLE;
  PetscCall(mould_read(rigid->world, deck_find(node, "shape"), use, &group->mould));
  if (!varies_by_copy(deck_find(node, "shape"))) PetscCall(mould_cast(group->mould, NULL, 0, &group->shape));
  if (group->copies > 1 && !varies_by_copy(deck_find(node, "position")) &&
      !varies_by_copy(deck_find(node, "rotation")) && group->shape)
    deck_warn(rigid->world, repeat, "all copies start in one place; use i, j and k in position");
  PetscFunctionReturn(0);
}

/* A cached body's bonds are in its cache already, but for those to dynamic bodies. */
static void keep_live_glue(const Rigid *rigid, Group *group)
{
  const DeckNode *to = deck_find(group->node, "glue.to");
  for (const Group *other = rigid->groups.items; other < rigid->groups.items + rigid->groups.count; other++)
    for (int i = 0; i < deck_count(to) && other->motion == MOTION_DYNAMIC; i++)
      if (!strcmp(deck_text(deck_item(to, i), ""), deck_name(other->node))) group->glue = deck_parent(to);
}

/* These come from this deck, since they may differ between stages. */
static void warn_of_lost_keys(const Rigid *rigid, const Group *group, bool any_dynamic)
{
  static const char *const keys[] = {"solid_to", "friction", "restitution"};
  for (int i = 0; i < LENGTH(keys); i++)
    if ((i == 0 || any_dynamic) && !deck_given(group->node, keys[i]) &&
        deck_digest(deck_find(group->recorded->origin, keys[i]), NULL))
      deck_warn(rigid->world, group->node,
                "it has the default %s, and the cache's run had another; give the one to use", keys[i]);
}

PetscErrorCode groups_read(Rigid *rigid, const DeckNode *section, const Recorded *recorded)
{
  int64_t copies = 0;
  bool any_dynamic = false;
  PetscFunctionBeginUser;
  for (int i = 0; i < deck_count(section); i++) {
    LIST_PUSH(rigid->groups, (Group){.node = deck_item(section, i)});
    Group *group = &rigid->groups.items[i];
    group->intangible = deck_choice(group->node, "solid_to") == 1;
    group->hidden_from_gas = deck_choice(group->node, "solid_to") == 2;
    group->recorded = recorded && recorded[i].recording ? &recorded[i] : NULL;
    if (group->recorded)
      replay_read_group(rigid, group);
    else
      PetscCall(read_group(rigid, group, copies));
    copies += group->copies;
    any_dynamic |= group->motion == MOTION_DYNAMIC;
  }
  for (Group *group = rigid->groups.items; group < rigid->groups.items + rigid->groups.count; group++) {
    if (group->recorded) keep_live_glue(rigid, group);
    if (group->recorded) warn_of_lost_keys(rigid, group, any_dynamic);
    if (!group->recorded) warn_of_idle_keys(rigid, group, any_dynamic);
    rigid->has_pieces |= group->fracture != NULL;
    rigid->has_bonds |= group->glue != NULL;
    rigid->has_intangibles |= group->intangible;
    rigid->has_holds |= group->hold || (group->recorded && group->recorded->has_riders);
    rigid->has_glue = rigid->has_bonds || rigid->has_holds;
  }
  for (int face = 0; face < WALL_COUNT; face++) {
    Shape *wall = &rigid->wall_shapes[face];
    *wall = (Shape){.kind = SHAPE_PLANE, .dimensions = 3};
    wall->normal.at[face / 2] = face % 2 ? -1 : 1;
    shape_measure(wall);
  }
  PetscFunctionReturn(0);
}
