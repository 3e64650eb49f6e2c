/* Sets the bodies up, and cuts each step into cycles. state.h describes a cycle. */
#include "rigid/state.h"

/* The longest cycle, in units of sqrt(length / acceleration): 1/117 s for a body of 0.2 m. */
#define CYCLE 0.06
#define SHORTEST_CYCLE 1e-4 /* of the longest */
#define EARTH_GRAVITY 9.81

/* Pairs are listed at least this often, since the load also shifts when islands fall asleep. */
#define MOST_CYCLES_A_LISTING 256

static PetscErrorCode add_body(Rigid *rigid, int64_t id)
{
  LIST_PUSH(rigid->bodies, (Body){0});
  return body_make(rigid, id, &rigid->bodies.items[rigid->bodies.count - 1]);
}

static int64_t id_count(const Rigid *rigid)
{
  const Group *last = &rigid->groups.items[rigid->groups.count - 1];
  return last->first_id + last->count;
}

int home_rank(const Rigid *rigid, int64_t id)
{
  return (int)(((id + 1) * rigid->world->ranks - 1) / id_count(rigid));
}

/* This rank's even share of the ids, then the planes as guests. */
static PetscErrorCode make_bodies(Rigid *rigid)
{
  const World *world = rigid->world;
  const int64_t total = id_count(rigid);
  PetscFunctionBeginUser;

  for (int64_t id = total * world->rank / world->ranks; id < total * (world->rank + 1) / world->ranks; id++)
    PetscCall(add_body(rigid, id));
  rigid->owned = rigid->bodies.count;
  if (!rigid->dynamic_count) PetscFunctionReturn(0);
  for (int face = 0; face < WALL_COUNT; face++)
    if (rigid->walls.closed[face]) PetscCall(add_body(rigid, face - WALL_COUNT));
  for (size_t i = 0; i < rigid->groups.count; i++) {
    const Group *group = &rigid->groups.items[i];
    for (int64_t copy = 0; group->is_plane && copy < group->count; copy++)
      PetscCall(add_body(rigid, group->first_id + copy));
  }
  PetscFunctionReturn(0);
}

PetscErrorCode rigid_remake_bodies(Rigid *rigid)
{
  for (size_t i = 0; i < rigid->bodies.count; i++) body_release(rigid, &rigid->bodies.items[i]);
  rigid->bodies.count = rigid->pairs.count = rigid->contacts.count = rigid->spare_contacts.count = 0;
  return error_agree(rigid->world->comm, make_bodies(rigid));
}

/* A sheet counts as a few times its thickness. */
static double size_of(const Shape *shape)
{
  return lesser(shape->dimensions == 3 ? cbrt(shape->volume) : sqrt(shape->volume), 4 * shape->thickness);
}

/* Without a domain, planes reach well beyond where the bodies start. */
static Bounds choose_scene(const Rigid *rigid, Bounds bodies)
{
  if (rigid->walls.box.upper.x > rigid->walls.box.lower.x) return rigid->walls.box;
  if (bodies.lower.x > bodies.upper.x) return (Bounds){vec(-1, -1, -1), vec(1, 1, 1)};
  return bounds_grow(bodies, 0.75 * vec_length(vec_sub(bodies.upper, bodies.lower)));
}

/* Collective. */
static PetscErrorCode choose_scales(Rigid *rigid)
{
  Bounds bounds = BOUNDS_EMPTY;
  double size = INFINITY;
  PetscFunctionBeginUser;
  for (size_t i = 0; i < rigid->owned; i++) {
    const Body *body = &rigid->bodies.items[i];
    if (body->shape->kind == SHAPE_PLANE) continue;
    bounds = bounds_join(bounds, shape_bounds(body->shape, body_pose(body)));
    if (body->motion == MOTION_DYNAMIC || !rigid->dynamic_count) size = lesser(size, size_of(body->shape));
  }
  const Vec3 lower = bounds.lower, upper = bounds.upper;
  double least[] = {size, lower.x, lower.y, lower.z, -upper.x, -upper.y, -upper.z};
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, least, LENGTH(least), MPI_DOUBLE, MPI_MIN, rigid->world->comm));
  rigid->scene = choose_scene(rigid, (Bounds){vec(least[1], least[2], least[3]), vec(-least[4], -least[5], -least[6])});
  rigid->length = isfinite(least[0]) ? least[0] : (rigid->scene.upper.x - rigid->scene.lower.x) / 8;
  rigid->acceleration = greater(vec_length(rigid->world->gravity), EARTH_GRAVITY);
  rigid->cycle = CYCLE * sqrt(rigid->length / rigid->acceleration);
  PetscFunctionReturn(0);
}

/* Brings what is derived up to rigid->time, and says whether a body has left the bounds for which pairs were listed. */
static PetscErrorCode sweep_bodies(Rigid *rigid, bool all, int *stale)
{
  PetscFunctionBeginUser;
  for (size_t i = 0; i < rigid->bodies.count; i++) {
    Body *body = &rigid->bodies.items[i];
    if (body->motion == MOTION_PRESCRIBED)
      PetscCall(path_follow(rigid, body));
    else if (!all && !body_is_awake(body))
      continue;
    RunCheck(isfinite(vec_square(body->centre) + vec_square(body->velocity) + vec_square(body->spin)),
             "the motion of a body of `%s` is not finite; check its position, velocity and spin",
             body->group == WALL_GROUP ? "domain" : deck_name(rigid->groups.items[body->group].node));
    body_sweep(rigid, body);
    if (i < rigid->owned && body->shape->kind != SHAPE_PLANE && !bounds_contain(&body->roomy, &body->swept))
      *stale = true;
  }
  PetscFunctionReturn(0);
}

/* Contacts are sought along a prescribed body's course, so it must not stray far from that within a cycle. */
static double cycle_allowed_by_paths(const Rigid *rigid)
{
  double allowed = rigid->cycle;
  for (size_t i = 0; i < rigid->owned; i++)
    if (rigid->bodies.items[i].motion == MOTION_PRESCRIBED)
      allowed = lesser(allowed, path_steady_time(rigid, &rigid->bodies.items[i], 0.25 * SKIN * rigid->length,
                                                 rigid->cycle / 64, rigid->cycle));
  return allowed;
}

/* Collective. Prepares the cycle that starts at rigid->time. */
static PetscErrorCode survey(Rigid *rigid, bool first)
{
  MPI_Comm comm = rigid->world->comm;
  int stale = first || ++rigid->cycles_since_listing >= MOST_CYCLES_A_LISTING;
  PetscFunctionBeginUser;
  PetscCall(error_agree(comm, sweep_bodies(rigid, first, &stale)));
  if (!rigid->dynamic_count) PetscFunctionReturn(0);
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &stale, 1, MPI_INT, MPI_MAX, comm));
  if (stale) {
    for (size_t i = 0; i < rigid->owned; i++) body_make_room(rigid, &rigid->bodies.items[i]);
    PetscCall(broad_list_pairs(rigid));
    PetscCall(shard_bodies(rigid));
    rigid->cycles_since_listing = 0;
  }
  const double allowed = lesser(contacts_update(rigid), cycle_allowed_by_paths(rigid));
  double least[] = {allowed, !islands_update(rigid)};
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, least, LENGTH(least), MPI_DOUBLE, MPI_MIN, comm));
  rigid->cycle_limit = greater(least[0], SHORTEST_CYCLE * rigid->cycle);
  rigid->any_awake = least[1] == 0;
  PetscFunctionReturn(0);
}

PetscErrorCode rigid_resume(Rigid *rigid)
{
  MPI_Comm comm = rigid->world->comm;
  int stale, disturbed = rigid->disturbed || !rigid->may_sleep;
  PetscFunctionBeginUser;
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &disturbed, 1, MPI_INT, MPI_MAX, comm));
  for (size_t i = 0; disturbed && i < rigid->owned; i++) rigid->bodies.items[i].rest = 0;
  PetscCall(error_agree(comm, sweep_bodies(rigid, true, &stale)));
  if (!rigid->dynamic_count) PetscFunctionReturn(0);
  PetscCall(broad_list_pairs(rigid));
  PetscCall(shard_bodies(rigid));
  rigid->any_awake = islands_update(rigid);
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &rigid->any_awake, 1, MPI_C_BOOL, MPI_LOR, comm));
  rigid->cycle_limit = lesser(rigid->cycle_limit, rigid->cycle);
  PetscFunctionReturn(0);
}

PetscErrorCode rigid_create(World *world, const DeckNode *root, RigidWalls walls, Rigid **created)
{
  Rigid *rigid = *created = NEW(Rigid, 1);
  const DeckNode *sleep = deck_find(root, "rigid.sleep");
  PetscFunctionBeginUser;
  *rigid = (Rigid){.world = world,
                   .walls = walls,
                   .may_sleep = !sleep || deck_flag(sleep, ""),
                   .cycle_limit = INFINITY,
                   .gravity = world->gravity};
  PetscCall(groups_read(rigid, deck_find(root, "bodies")));
  if (!rigid->may_sleep && !rigid->dynamic_count) deck_warn(world, sleep, "has no effect without dynamic bodies");
  PetscCall(rigid_remake_bodies(rigid));
  PetscCall(choose_scales(rigid));
  PetscCall(survey(rigid, true));
  publish_bodies(rigid);
  checkpoint_register(rigid);
  PetscFunctionReturn(0);
}

PetscErrorCode rigid_destroy(Rigid *rigid)
{
  if (!rigid) return 0;
  images_release(rigid);
  for (size_t i = 0; i < rigid->bodies.count; i++) body_release(rigid, &rigid->bodies.items[i]);
  for (size_t i = 0; i < rigid->groups.count; i++) shape_free(rigid->groups.items[i].shape);
  for (size_t i = 0; i < rigid->groups.count; i++) mould_free(rigid->groups.items[i].mould);
  solver_free(rigid->solver);
  free(rigid->spare_contacts.items);
  free(rigid->contacts.items);
  free(rigid->pairs.items);
  free(rigid->bodies.items);
  free(rigid->groups.items);
  free(rigid);
  return 0;
}

PetscErrorCode rigid_step(void *solver, const Step *step)
{
  Rigid *rigid = solver;
  PetscFunctionBeginUser;
  for (size_t i = 0; i < rigid->owned; i++) rigid->bodies.items[i].earlier = body_pose(&rigid->bodies.items[i]);
  for (double left = step->dt; left > 0 && (rigid->any_awake || rigid->prescribed_count);) {
    const double cycles = greater(1, ceil(left / rigid->cycle_limit - 1e-6)), duration = left / cycles;
    RunCheck(cycles < 1e12, "a step of %g s needs %.1g cycles of the rigid solver; shorten it", step->dt, cycles);
    if (rigid->any_awake) solver_advance(rigid, duration);
    left -= duration;
    rigid->time = step->end - left;
    const PetscErrorCode code = survey(rigid, false);
    PetscCall(code == ERROR_INPUT ? error_rephrase(ERROR_RUN, "at t = %g s, ", rigid->time) : code);
  }
  rigid->time = step->end;
  PetscFunctionReturn(0);
}

/* rigid_step is as accurate for any step. This keeps a step short enough for others to follow what the bodies do. */
PetscErrorCode rigid_step_limit(Rigid *rigid, double time, double *dt)
{
  PetscFunctionBeginUser;
  rigid->time = time;
  *dt = rigid->any_awake ? 2 * rigid->cycle : INFINITY;
  if (!rigid->prescribed_count) PetscFunctionReturn(0);
  for (size_t i = 0; i < rigid->owned; i++) {
    const Body *body = &rigid->bodies.items[i];
    if (body->motion != MOTION_PRESCRIBED) continue;
    const double size = body->shape->kind == SHAPE_PLANE ? rigid->length : size_of(body->shape);
    *dt = lesser(*dt, path_steady_time(rigid, body, 0.05 * size, rigid->cycle / 16, 0x1p20 * rigid->cycle));
  }
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, dt, 1, MPI_DOUBLE, MPI_MIN, rigid->world->comm));
  PetscFunctionReturn(0);
}

int64_t rigid_owned_count(const Rigid *rigid)
{
  int64_t count = 0;
  for (size_t i = 0; i < rigid->owned; i++) count += rigid->bodies.items[i].motion == MOTION_DYNAMIC;
  return count;
}
