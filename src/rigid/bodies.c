/* Bodies as the deck describes them. */
#include "rigid/roster.h"

int bodies_compare(const void *a, const void *b)
{
  const int64_t first = ((const Body *)a)->id, second = ((const Body *)b)->id;
  return (first > second) - (first < second);
}

int32_t body_find(const Rigid *rigid, int64_t id)
{
  const Body *bodies = rigid->bodies.items;
  size_t first = 0;
  for (size_t beyond = rigid->owned; first < beyond;) {
    const size_t middle = (first + beyond) / 2;
    if (bodies[middle].id < id)
      first = middle + 1;
    else
      beyond = middle;
  }
  return first < rigid->owned && bodies[first].id == id ? (int32_t)first : -1;
}

void body_carry(Body *body, Flight flight)
{
  if (body->glued) {
    Cluster *cluster = &body->glued->cluster;
    const Vec3 arm = quat_rotate(flight.rotation, vec_sub(body->start.position, cluster->origin));
    cluster->flight = flight;
    flight = (Flight){vec_add(flight.centre, arm), quat_multiply(flight.rotation, body->start.rotation),
                      vec_add(flight.velocity, vec_cross(flight.spin, arm)), flight.spin};
  }
  body->centre = flight.centre;
  body->rotation = flight.rotation;
  body->velocity = flight.velocity;
  body->spin = flight.spin;
}

Vec3 body_angular_momentum(const Body *body)
{
  const Vec3 own = mat_apply(&body->shape->inertia, quat_unrotate(body->rotation, body->spin));
  return vec_scale(body->mass, quat_rotate(body->rotation, own));
}

static void make_wall(const Rigid *rigid, int face, Body *body)
{
  body->motion = MOTION_STATIC;
  body->centre = face % 2 ? rigid->walls.box.upper : rigid->walls.box.lower;
  body->rotation = QUAT_IDENTITY;
  body->start = (Pose){body->centre, body->rotation};
  body->friction = WALL_FRICTION;
  body->shape = (Shape *)&rigid->wall_shapes[face];
}

const char *const wall_names[WALL_COUNT] = {"xlo", "xhi", "ylo", "yhi", "zlo", "zhi"};

bool body_is_beyond(const Rigid *rigid, const Body *body, int face)
{
  const Bounds box = rigid->walls.box;
  const int axis = face / 2;
  return face % 2 ? body->centre.at[axis] > box.upper.at[axis] : body->centre.at[axis] < box.lower.at[axis];
}

static PetscErrorCode check_inside_walls(const Rigid *rigid, const Group *group, const Body *body)
{
  const Vec3 c = body->centre;
  for (int face = 0; face < WALL_COUNT; face++)
    DeckCheck(
        !rigid->walls.closed[face] || !body_is_beyond(rigid, body, face), deck_find(group->node, "position"),
        "a dynamic body starts at (%g, %g, %g), beyond the domain's wall %s; move it inside, or make that face open",
        c.x, c.y, c.z, wall_names[face]);
  return 0;
}

/* Completes a body that has its shape and motion, whose shape's own frame is at `pose`. */
static PetscErrorCode fill_shape(const Rigid *rigid, Pose pose, Body *body)
{
  const Group *group = &rigid->groups.items[body->group];
  Binding bindings[BODY_BINDINGS];
  double density;
  PetscFunctionBeginUser;
  body_bind(rigid, body, 0, bindings);
  PetscCall(deck_evaluate(group->recorded ? group->recorded->origin : group->node, "density", bindings, BODY_BINDINGS,
                          &density));
  PetscCall(deck_evaluate(group->node, "friction", bindings, BODY_BINDINGS, &body->friction));
  PetscCall(deck_evaluate(group->node, "restitution", bindings, BODY_BINDINGS, &body->restitution));
  body->rotation = pose.rotation;
  body->centre = pose_to_world(pose, body->shape->centre);
  body->start = (Pose){body->centre, body->rotation};
  body->earlier = body_pose(body);
  body->mass = density * body->shape->volume;
  body->thickness = body->shape->thickness;
  body->cycle = rigid->cycle;
  if (body->motion == MOTION_DYNAMIC) PetscCall(check_inside_walls(rigid, group, body));
  PetscFunctionReturn(0);
}

PetscErrorCode body_make_copy(const Rigid *rigid, Body *body)
{
  const Group *group = &rigid->groups.items[body->group];
  Vec3 position = {0}, degrees = {0}, velocity = {0}, spin = {0};
  const struct {
    const char *key;
    double *values;
  } values[] = {{"position", position.at}, {"rotation", degrees.at}, {"velocity", velocity.at}, {"spin", spin.at}};
  Binding bindings[BODY_BINDINGS];
  PetscFunctionBeginUser;
  body_bind(rigid, body, 0, bindings);
  PetscCall(shape_borrow(rigid, body->group, body->copy, &body->shape));
  for (int i = 0; i < LENGTH(values); i++)
    PetscCall(deck_evaluate(group->node, values[i].key, bindings, BODY_BINDINGS, values[i].values));
  body->motion = group->motion;
  if (body->motion == MOTION_DYNAMIC) {
    body->velocity = velocity;
    body->spin = spin;
  }
  const Pose pose = {position, rotation_from_degrees(degrees)};
  body->rotation = pose.rotation;
  body->centre = pose_to_world(pose, body->shape->centre);
  if (!group->fracture) PetscCall(fill_shape(rigid, pose, body));
  PetscFunctionReturn(0);
}

PetscErrorCode body_make_piece(const Rigid *rigid, const Body *whole, const Piece *piece, Body *body)
{
  PetscFunctionBeginUser;
  *body = *whole;
  body->shape = piece->shape;
  body->cell = piece->cluster;
  body->material = piece->material;
  PetscCall(fill_shape(rigid, (Pose){pose_to_world(body_pose(whole), piece->origin), whole->rotation}, body));
  body->velocity = body_velocity_at(whole, vec_sub(body->centre, whole->centre));
  PetscFunctionReturn(0);
}

PetscErrorCode body_make_recorded(const Rigid *rigid, const RecordedBody *recorded, Body *body)
{
  const Group *group = &rigid->groups.items[recorded->start.group];
  const Flight flight = recorded->start.flight;
  PetscFunctionBeginUser;
  *body = (Body){recorded->shape,
                 .motion = group->motion,
                 .id = group->first_id + recorded->start.index,
                 .group = recorded->start.group,
                 .material = recorded->material,
                 .copy = recorded->copy,
                 .cell = recorded->cell};
  body_carry(body, flight);
  PetscCall(fill_shape(rigid, body_pose(body), body));
  body->start.position = body->centre = flight.centre; /* to the last bit */
  body->earlier = body_pose(body);
  if (!group->recorded->has_riders) PetscFunctionReturn(0);
  const Ride *ride = &recorded->ride;
  body->glued = NEW(Glued, 1);
  *body->glued =
      (Glued){{.anchor = rigid->groups.items[ride->group].first_id + ride->index, .flight.rotation = QUAT_IDENTITY},
              .held = true,
              .rides = true,
              ride->kick,
              ride->release,
              .release_speed = INFINITY};
  PetscFunctionReturn(0);
}

PetscErrorCode body_make(const Rigid *rigid, int64_t id, Body *body)
{
  *body = (Body){.id = id, .group = group_of(rigid, id), .cycle = rigid->cycle};
  if (body->group == WALL_GROUP) {
    make_wall(rigid, (int)id + WALL_COUNT, body);
    return 0;
  }
  body->copy = id - rigid->groups.items[body->group].first_id;
  return body_make_copy(rigid, body);
}

void body_release(const Rigid *rigid, Body *body)
{
  shape_return(rigid, body->group, body->shape);
  free(body->glued);
  body->shape = NULL;
  body->glued = NULL;
}
