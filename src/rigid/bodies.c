/* Bodies as the deck describes them. Ids run through the entries of `bodies` in order, and through an entry's copies
 * with i fastest. */
#include "rigid/state.h"

#define WALL_FRICTION 0.6
#define DEFAULT_DENSITY 1000
#define MOST_BODIES_A_RANK 2e7
#define AS_TEXT(number) #number
#define FALLBACK(macro) AS_TEXT(macro)

// clang-format off
const Key body_keys[] = {
    {.name = "shape", .type = KEY_SECTION, .keys = shape_keys, .required = true,
     .help = "One of sphere, capsule, cylinder, box, hull, plane and mesh.",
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
    {.name = "motion", .type = KEY_CHOICE, .choices = "dynamic static prescribed",
     .help = "What moves it: forces, nothing, or its position and rotation in t. By default dynamic; a plane static.",
     .restart = RESTART_FIXED},
    {.name = "density", .type = KEY_NUMBER, .fallback = FALLBACK(DEFAULT_DENSITY), .unit = "kg/m^3",
     .range = "[1e-12, 1e24]", .variables = "i j k", .help = "Uniform through the body."},
    {.name = "friction", .type = KEY_NUMBER, .fallback = "0.6", .range = "[0, 1e6]", .variables = "i j k",
     .help = "Coulomb's coefficient; a pair takes the geometric mean."},
    {.name = "restitution", .type = KEY_NUMBER, .fallback = "0", .range = "[0, 1]", .variables = "i j k",
     .help = "The share of the speed of impact that comes back; a pair takes the larger."},
    {0}};

const Key rigid_keys[] = {
    {.name = "sleep", .type = KEY_FLAG, .fallback = "true",
     .help = "Whether islands that have come to rest are frozen until something disturbs them."},
    {0}};
// clang-format on

void bind_copy(const Group *group, int64_t id, double time, Binding bindings[4])
{
  const int64_t copy = id - group->first_id, row = copy / group->repeat[0], layer = row / group->repeat[1];
  bindings[0] = (Binding){.name = "i", .value = (double)(copy % group->repeat[0])};
  bindings[1] = (Binding){.name = "j", .value = (double)(row % group->repeat[1])};
  bindings[2] = (Binding){.name = "k", .value = (double)layer};
  bindings[3] = (Binding){.name = "t", .value = time};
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

int32_t bodies_find(const Body *bodies, size_t count, int64_t id)
{
  const Body wanted = {.id = id},
             *found = count ? bsearch(&wanted, bodies, count, sizeof wanted, bodies_compare) : NULL;
  return found ? (int32_t)(found - bodies) : -1;
}

int bodies_compare(const void *a, const void *b)
{
  const int64_t first = ((const Body *)a)->id, second = ((const Body *)b)->id;
  return (first > second) - (first < second);
}

static bool varies_by_copy(const DeckNode *node)
{
  return deck_uses(node, "i") || deck_uses(node, "j") || deck_uses(node, "k");
}

static PetscErrorCode read_shape(const Group *group, int64_t id, Shape **shape)
{
  Binding bindings[4];
  bind_copy(group, id, 0, bindings);
  return mould_cast(group->mould, bindings, LENGTH(bindings), shape);
}

PetscErrorCode shape_borrow(const Rigid *rigid, int32_t group, int64_t id, Shape **shape)
{
  *shape = rigid->groups.items[group].shape;
  return *shape ? 0 : read_shape(&rigid->groups.items[group], id, shape);
}

void shape_return(const Rigid *rigid, int32_t group, Shape *shape)
{
  if (group != WALL_GROUP && !rigid->groups.items[group].shape) shape_free(shape);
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
static bool is_unusual(const Group *group, const char *key, double usual)
{
  Binding bindings[4];
  double values[3] = {usual, usual, usual};
  bind_copy(group, group->first_id, 0, bindings);
  if (varies_by_copy(deck_find(group->node, key))) return true;
  if (deck_evaluate(group->node, key, bindings, LENGTH(bindings), values)) return false; /* body_make refuses it */
  return values[0] != usual || values[1] != usual || values[2] != usual;
}

static void warn_of_idle_keys(const Rigid *rigid, const Group *group)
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
  if (group->motion == MOTION_DYNAMIC) return;
  for (int i = 0; i < LENGTH(keys); i++)
    if (!(keys[i].serves_contacts && rigid->dynamic_count) && is_unusual(group, keys[i].key, keys[i].usual))
      deck_warn(rigid->world, deck_find(group->node, keys[i].key), "has no effect %s", keys[i].reason);
}

static PetscErrorCode read_group(Rigid *rigid, Group *group)
{
  const DeckNode *node = group->node, *repeat = deck_find(node, "repeat");
  Vec3 copies = deck_vector(repeat, "");
  PetscFunctionBeginUser;
  if (rigid->world->dimensions == 2) copies.z = 1;
  const double total = (double)group->first_id + copies.x * copies.y * copies.z;
  DeckCheck(total <= MOST_BODIES_A_RANK * rigid->world->ranks, repeat,
            "%.3g bodies are more than %d rank%s can hold; use fewer copies or more ranks", total, rigid->world->ranks,
            rigid->world->ranks > 1 ? "s" : "");
  for (int axis = 0; axis < 3; axis++) group->repeat[axis] = (int64_t)copies.at[axis];
  group->count = group->repeat[0] * group->repeat[1] * group->repeat[2];
  group->is_plane = deck_find(node, "shape.plane");
  PetscCall(read_motion(rigid->world, group));
  const ShapeUse use = group->motion == MOTION_DYNAMIC ? USE_SOLID : USE_OBSTACLE;
  PetscCall(mould_read(rigid->world, deck_find(node, "shape"), use, &group->mould));
  if (!varies_by_copy(deck_find(node, "shape"))) PetscCall(read_shape(group, group->first_id, &group->shape));
  if (group->count > 1 && !varies_by_copy(deck_find(node, "position")) &&
      !varies_by_copy(deck_find(node, "rotation")) && group->shape)
    deck_warn(rigid->world, repeat, "all copies start in one place; use i, j and k in position");
  PetscFunctionReturn(0);
}

PetscErrorCode groups_read(Rigid *rigid, const DeckNode *section)
{
  int64_t next_id = 0;
  PetscFunctionBeginUser;
  for (int i = 0; i < deck_count(section); i++) {
    LIST_PUSH(rigid->groups, (Group){.node = deck_item(section, i), .first_id = next_id});
    Group *group = &rigid->groups.items[i];
    PetscCall(read_group(rigid, group));
    next_id += group->count;
    if (group->motion == MOTION_DYNAMIC) rigid->dynamic_count += group->count;
    if (group->motion == MOTION_PRESCRIBED) rigid->prescribed_count += group->count;
  }
  for (size_t i = 0; i < rigid->groups.count; i++) warn_of_idle_keys(rigid, &rigid->groups.items[i]);
  for (int face = 0; face < WALL_COUNT; face++) {
    Shape *wall = &rigid->wall_shapes[face];
    *wall = (Shape){.kind = SHAPE_PLANE, .dimensions = 3};
    wall->normal.at[face / 2] = face % 2 ? -1 : 1;
    shape_measure(wall);
  }
  PetscFunctionReturn(0);
}

static void make_wall(const Rigid *rigid, int face, Body *body)
{
  body->motion = MOTION_STATIC;
  body->centre = face % 2 ? rigid->walls.box.upper : rigid->walls.box.lower;
  body->friction = WALL_FRICTION;
  body->shape = (Shape *)&rigid->wall_shapes[face];
}

static PetscErrorCode check_inside_walls(const Rigid *rigid, const Group *group, const Body *body)
{
  static const char *const names[WALL_COUNT] = {"xlo", "xhi", "ylo", "yhi", "zlo", "zhi"};
  const Vec3 c = body->centre;
  for (int face = 0; face < WALL_COUNT; face++) {
    const double wall = (face % 2 ? rigid->walls.box.upper : rigid->walls.box.lower).at[face / 2];
    DeckCheck(
        !rigid->walls.closed[face] || (face % 2 ? c.at[face / 2] <= wall : c.at[face / 2] >= wall),
        deck_find(group->node, "position"),
        "a dynamic body starts at (%g, %g, %g), beyond the domain's wall %s; move it inside, or make that face open",
        c.x, c.y, c.z, names[face]);
  }
  return 0;
}

PetscErrorCode body_make(const Rigid *rigid, int64_t id, Body *body)
{
  PetscFunctionBeginUser;
  *body = (Body){.id = id, .group = group_of(rigid, id), .rotation = QUAT_IDENTITY, .roomy = BOUNDS_EMPTY};
  if (body->group == WALL_GROUP) {
    make_wall(rigid, (int)id + WALL_COUNT, body);
    PetscFunctionReturn(0);
  }
  const Group *group = &rigid->groups.items[body->group];
  Vec3 position = {0}, degrees = {0}, velocity = {0}, spin = {0};
  double density;
  const struct {
    const char *key;
    double *values;
  } values[] = {
      {"position", position.at}, {"rotation", degrees.at},      {"velocity", velocity.at},          {"spin", spin.at},
      {"density", &density},     {"friction", &body->friction}, {"restitution", &body->restitution}};
  Binding bindings[4];
  bind_copy(group, id, 0, bindings);
  PetscCall(shape_borrow(rigid, body->group, id, &body->shape));
  for (int i = 0; i < LENGTH(values); i++)
    PetscCall(deck_evaluate(group->node, values[i].key, bindings, LENGTH(bindings), values[i].values));
  body->motion = group->motion;
  body->rotation = rotation_from_degrees(degrees);
  body->start = body->centre = pose_to_world((Pose){position, body->rotation}, body->shape->centre);
  body->earlier = body_pose(body);
  body->mass = density * body->shape->volume;
  if (body->motion == MOTION_DYNAMIC) {
    body->velocity = velocity;
    body->spin = spin;
    PetscCall(check_inside_walls(rigid, group, body));
  }
  PetscFunctionReturn(0);
}

void body_release(const Rigid *rigid, Body *body)
{
  shape_return(rigid, body->group, body->shape);
  body->shape = NULL;
}
