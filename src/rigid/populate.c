/* Makes the bodies of time 0. Ids run through the entries of `bodies` in order, through an entry's copies with i
 * fastest, and through a copy's pieces in the order of their numbers. */
#include "core/exact_sum.h"
#include "rigid/replay/replay.h"
#include "rigid/roster.h"
#include "rigid/shard.h"

/* A body's longest cycle, in units of sqrt(size / acceleration): 1/117 s for a body of 0.2 m. */
#define CYCLE 0.06
#define EARTH_GRAVITY 9.81

/* However small a piece is, it has the tolerances and the cycle of one with these shares of the mean piece's size. */
#define LEAST_THICKNESS 0.25
#define LEAST_SIZE 0.7
#define MORTAR_THICKNESS 0.8 /* also of plaster: about a brick's, or they would set the pace of every wall */

#define MOST_PIECES_A_RANK 2e7

double body_size(const Body *body)
{
  const Shape *shape = body->shape;
  const double width = shape->dimensions == 3 ? cbrt(shape->volume) : sqrt(shape->volume);
  return shape->volume > 0 ? lesser(width, 4 * shape->thickness) : shape->thickness;
}

/* Until the scales are chosen, a body's `cycle` holds its size. */
static PetscErrorCode add_piece(Rigid *rigid, const Body *whole, const Piece *piece, double mean_size)
{
  PetscFunctionBeginUser;
  LIST_PUSH(rigid->bodies, (Body){0});
  Body *body = &rigid->bodies.items[rigid->bodies.count - 1];
  PetscCall(body_make_piece(rigid, whole, piece, body));
  body->thickness =
      greater(body->thickness, (material_crumbles(body->material) ? MORTAR_THICKNESS : LEAST_THICKNESS) * mean_size);
  body->cycle = greater(body_size(body), LEAST_SIZE * mean_size);
  PetscFunctionReturn(0);
}

/* The pieces whose convex parts fit them less well than the deck asks. */
typedef struct {
  int64_t counts[2]; /* of those that add too much volume, and of those that fill a bore */
  double worst[2];   /* that share, and that width */
} Misfits;

static void note_misfit(Misfits *misfits, const Piece *piece)
{
  const double faults[2] = {piece->excess, piece->blocked};
  for (int i = 0; i < 2; i++) {
    misfits->counts[i] += faults[i] > 0;
    misfits->worst[i] = greater(misfits->worst[i], faults[i]);
  }
}

/* Collective. */
static PetscErrorCode warn_of_misfits(World *world, const Group *group, Misfits all)
{
  const char *const remedy = "raise `proxy.parts` for a closer fit, or `proxy.tolerance` to accept this";
  PetscFunctionBeginUser;
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, all.counts, 2, MPI_INT64_T, MPI_SUM, world->comm));
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, all.worst, 2, MPI_DOUBLE, MPI_MAX, world->comm));
  if (all.counts[0])
    deck_warn(world, group->fracture, "in collisions, %lld of the %lld pieces have up to %.3g%% too much volume; %s",
              (long long)all.counts[0], (long long)group->count, 100 * all.worst[0], remedy);
  if (all.counts[1])
    deck_warn(world, group->fracture,
              "in collisions, %lld of the %lld pieces have a bore or slot filled, up to %.3g m wide; %s",
              (long long)all.counts[1], (long long)group->count, all.worst[1], remedy);
  PetscFunctionReturn(0);
}

/* Adds the pieces of a copy that lie in the given ones of as many ranges as there are ranks. */
static PetscErrorCode break_copy(Rigid *rigid, const Body *whole, int64_t first, int64_t beyond, Fracture **plan,
                                 Misfits *misfits)
{
  const World *world = rigid->world;
  const Group *group = &rigid->groups.items[whole->group];
  Binding at[BODY_BINDINGS];
  Pieces pieces = {0};
  PetscFunctionBeginUser;
  body_bind(rigid, whole, 0, at);
  const uint64_t random = random_key(random_key(world->seed, (uint64_t)whole->group), (uint64_t)whole->copy);
  PetscCall(fracture_plan(group->fracture,
                          &(Whole){whole->shape, body_pose(whole), {at[0].value, at[1].value, at[2].value}, random},
                          plan));
  const double estimate = greater(fracture_estimate(*plan), 1);
  DeckCheck(estimate * (double)group->copies <= MOST_PIECES_A_RANK * world->ranks, group->fracture,
            "the copies have more pieces than the ranks can hold, %.0e each; use fewer pieces or more ranks",
            MOST_PIECES_A_RANK);
  PetscErrorCode code = fracture_make(*plan, fracture_range_start(first, world->ranks),
                                      fracture_range_start(beyond, world->ranks), &pieces);
  for (size_t i = 0; i < pieces.count; i++) note_misfit(misfits, &pieces.items[i]);
  for (size_t i = 0; i < pieces.count; i++)
    if (code)
      shape_free(pieces.items[i].shape);
    else
      code = add_piece(rigid, whole, &pieces.items[i], cbrt(whole->shape->volume / estimate));
  free(pieces.items);
  PetscFunctionReturn(code);
}

/* Each copy is cut into as many ranges as there are ranks, and each rank takes an equal run of all those. */
static PetscErrorCode break_share(Rigid *rigid, int32_t group, Misfits *misfits)
{
  const int64_t ranks = rigid->world->ranks, copies = rigid->groups.items[group].copies;
  PetscErrorCode code = 0;
  for (int64_t range = copies * rigid->world->rank, end = range + copies; range < end && !code;) {
    Body whole = {.group = group, .copy = range / ranks};
    Fracture *plan = NULL;
    const int64_t first = range % ranks, beyond = PetscMin(ranks, first + end - range);
    code = body_make_copy(rigid, &whole);
    if (!code) code = break_copy(rigid, &whole, first, beyond, &plan, misfits);
    if (plan) fracture_free(plan);
    body_release(rigid, &whole);
    range += beyond - first;
  }
  return code;
}

/* Collective. */
static PetscErrorCode make_pieces(Rigid *rigid, int32_t index)
{
  MPI_Comm comm = rigid->world->comm;
  Group *group = &rigid->groups.items[index];
  const size_t first = rigid->bodies.count;
  Misfits misfits = {0};
  PetscFunctionBeginUser;
  PetscCall(error_agree(comm, break_share(rigid, index, &misfits)));
  int64_t own = (int64_t)(rigid->bodies.count - first), with_own;
  PetscCallMPI(MPI_Scan(&own, &with_own, 1, MPI_INT64_T, MPI_SUM, comm));
  PetscCallMPI(MPI_Allreduce(&own, &group->count, 1, MPI_INT64_T, MPI_SUM, comm));
  for (int64_t i = 0; i < own; i++) rigid->bodies.items[first + (size_t)i].id = group->first_id + with_own - own + i;
  PetscCall(warn_of_misfits(rigid->world, group, misfits));
  PetscFunctionReturn(0);
}

static PetscErrorCode add_body(Rigid *rigid, int64_t id)
{
  PetscFunctionBeginUser;
  LIST_PUSH(rigid->bodies, (Body){0});
  Body *body = &rigid->bodies.items[rigid->bodies.count - 1];
  PetscCall(body_make(rigid, id, body));
  body->cycle = body_size(body);
  PetscFunctionReturn(0);
}

/* The rest of this rank's even share of the ids, then the planes as guests. */
static PetscErrorCode make_copies(Rigid *rigid)
{
  const int64_t rank = rigid->world->rank, ranks = rigid->world->ranks;
  PetscFunctionBeginUser;
  for (int64_t id = rigid->id_count * rank / ranks; id < rigid->id_count * (rank + 1) / ranks; id++)
    if (group_is_cast(&rigid->groups.items[group_of(rigid, id)])) PetscCall(add_body(rigid, id));
  rigid->first_guest = rigid->owned = rigid->bodies.count;
  if ((rigid->has_pieces || rigid->has_recorded) && rigid->owned)
    qsort(rigid->bodies.items, rigid->owned, sizeof(Body), bodies_compare);
  if (!rigid->dynamic_count) PetscFunctionReturn(0);
  for (int face = 0; face < WALL_COUNT; face++)
    if (rigid->walls.closed[face]) PetscCall(add_body(rigid, face - WALL_COUNT));
  for (const Group *group = rigid->groups.items; group < rigid->groups.items + rigid->groups.count; group++)
    for (int64_t copy = 0; group->is_plane && !group->recorded && copy < group->count; copy++)
      PetscCall(add_body(rigid, group->first_id + copy));
  PetscFunctionReturn(0);
}

/* Collective. Gives the cached bodies their sizes, with the floor that pieces have. */
static PetscErrorCode size_recorded_bodies(Rigid *rigid)
{
  const Body *const end = rigid->bodies.items + rigid->owned;
  PetscFunctionBeginUser;
  for (int32_t i = 0; i < (int32_t)rigid->groups.count; i++) {
    const Group *group = &rigid->groups.items[i];
    ExactSum volume = {0};
    if (!group->recorded) continue;
    for (const Body *body = rigid->bodies.items; body < end; body++)
      if (body->group == i && group->recorded->is_broken) exact_sum_add(&volume, body->shape->volume);
    PetscCall(exact_sum_combine(rigid->world->comm, &volume));
    const double mean_size = cbrt(exact_sum_value(&volume) / (double)group->count);
    for (Body *body = rigid->bodies.items; body < end; body++) {
      if (body->group != i) continue;
      body->cycle = greater(body_size(body), LEAST_SIZE * mean_size);
      if (body->motion == MOTION_DYNAMIC) body->thickness = greater(body->thickness, LEAST_THICKNESS * mean_size);
    }
  }
  PetscFunctionReturn(0);
}

/* Collective. */
static PetscErrorCode invite_recorded_planes(Rigid *rigid)
{
  BodyIds ids = {0};
  Bodies planes = {0};
  PetscFunctionBeginUser;
  for (const Group *group = rigid->groups.items; group < rigid->groups.items + rigid->groups.count; group++)
    for (int64_t copy = 0; group->is_plane && group->recorded && copy < group->count; copy++)
      LIST_PUSH(ids, group->first_id + copy);
  PetscCall(replay_copy_bodies(rigid, &ids, &planes));
  for (size_t i = 0; i < planes.count; i++) LIST_PUSH(rigid->bodies, planes.items[i]);
  free(planes.items);
  PetscFunctionReturn(0);
}

Bounds rigid_scene(Bounds domain, Bounds bodies)
{
  if (domain.upper.x > domain.lower.x) return domain;
  if (bodies.lower.x > bodies.upper.x) return (Bounds){vec(-1, -1, -1), vec(1, 1, 1)};
  return bounds_grow(bodies, 0.75 * vec_length(vec_sub(bodies.upper, bodies.lower)));
}

/* The dynamic bodies, or without any those that were so in their cache. */
static bool sets_pace(const Rigid *rigid, const Group *group)
{
  return rigid->dynamic_count ? group->motion == MOTION_DYNAMIC : group_was_dynamic(group);
}

/* Collective. The bounds and the least size of the bodies other than planes, or of those that set the pace. */
static PetscErrorCode measure_bodies(const Rigid *rigid, bool only_leaders, Bounds *bounds, double *size)
{
  PetscFunctionBeginUser;
  *bounds = BOUNDS_EMPTY;
  *size = INFINITY;
  for (const Body *body = rigid->bodies.items; body < rigid->bodies.items + rigid->owned; body++) {
    if (body->shape->kind == SHAPE_PLANE || (only_leaders && !sets_pace(rigid, &rigid->groups.items[body->group])))
      continue;
    *bounds = bounds_join(*bounds, shape_bounds(body->shape, body_pose(body)));
    *size = lesser(*size, body->cycle);
  }
  const Vec3 lower = bounds->lower, upper = bounds->upper;
  double least[] = {*size, lower.x, lower.y, lower.z, -upper.x, -upper.y, -upper.z};
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, least, LENGTH(least), MPI_DOUBLE, MPI_MIN, rigid->world->comm));
  *size = least[0];
  *bounds = (Bounds){vec(least[1], least[2], least[3]), vec(-least[4], -least[5], -least[6])};
  PetscFunctionReturn(0);
}

/* Collective. */
static PetscErrorCode measure_scene(Rigid *rigid)
{
  bool any_leader = false;
  PetscFunctionBeginUser;
  PetscCall(measure_bodies(rigid, false, &rigid->scene, &rigid->length));
  for (size_t i = 0; i < rigid->groups.count; i++) any_leader |= sets_pace(rigid, &rigid->groups.items[i]);
  if (any_leader) PetscCall(measure_bodies(rigid, true, &rigid->dynamic_bounds, &rigid->length));
  rigid->scene = rigid_scene(rigid->walls.box, rigid->scene);
  if (!isfinite(rigid->length)) rigid->length = (rigid->scene.upper.x - rigid->scene.lower.x) / 8;
  PetscFunctionReturn(0);
}

enum { SIZE_CLASSES = 64 };

static int size_class(const Rigid *rigid, const Body *body)
{
  return PetscMin(ilogb(body->cycle / rigid->length), SIZE_CLASSES - 1);
}

/* Collective. The least size in the octave of the median body that sets the pace. */
static PetscErrorCode find_common_size(const Rigid *rigid, double *size)
{
  const Body *bodies = rigid->bodies.items;
  int64_t counts[SIZE_CLASSES] = {0}, total = 0;
  int median = 0;
  PetscFunctionBeginUser;
  for (size_t i = 0; i < rigid->owned; i++)
    if (sets_pace(rigid, &rigid->groups.items[bodies[i].group])) counts[size_class(rigid, &bodies[i])]++;
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, counts, SIZE_CLASSES, MPI_INT64_T, MPI_SUM, rigid->world->comm));
  for (int i = 0; i < SIZE_CLASSES; i++) total += counts[i];
  for (int64_t below = counts[0]; 2 * below < total; below += counts[median]) median++;
  *size = median ? INFINITY : rigid->length;
  for (size_t i = 0; i < rigid->owned; i++)
    if (sets_pace(rigid, &rigid->groups.items[bodies[i].group]) && size_class(rigid, &bodies[i]) == median)
      *size = lesser(*size, bodies[i].cycle);
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, size, 1, MPI_DOUBLE, MPI_MIN, rigid->world->comm));
  PetscFunctionReturn(0);
}

/* Collective. Large bodies take the cycle of the common ones: a longer one would save little, and soften contacts. */
static PetscErrorCode choose_cycles(Rigid *rigid)
{
  double common;
  PetscFunctionBeginUser;
  PetscCall(find_common_size(rigid, &common));
  rigid->acceleration = greater(vec_length(rigid->world->gravity), EARTH_GRAVITY);
  rigid->cycle = CYCLE * sqrt(common / rigid->acceleration);
  for (Body *body = rigid->bodies.items; body < rigid->bodies.items + rigid->bodies.count; body++) {
    const bool is_dynamic = body->motion == MOTION_DYNAMIC;
    body->cycle = CYCLE * sqrt((is_dynamic ? lesser(body->cycle, common) : common) / rigid->acceleration);
    if (is_dynamic && rigid->groups.items[body->group].impact_time > 0)
      body->cycle = lesser(body->cycle, rigid->groups.items[body->group].impact_time);
  }
  PetscFunctionReturn(0);
}

PetscErrorCode populate(Rigid *rigid)
{
  PetscFunctionBeginUser;
  for (int32_t i = 0; i < (int32_t)rigid->groups.count; i++) {
    Group *group = &rigid->groups.items[i];
    group->first_id = rigid->id_count;
    group->count = group->copies;
    if (group->fracture) PetscCall(make_pieces(rigid, i));
    rigid->id_count += group->count;
    if (group->motion == MOTION_DYNAMIC) rigid->dynamic_count += group->count;
    if (group->motion == MOTION_PRESCRIBED) rigid->prescribed_count += group->count;
  }
  if (rigid->has_recorded) PetscCall(replay_make_bodies(rigid));
  rigid->first_guest = rigid->owned = rigid->bodies.count;
  if (rigid->has_recorded) PetscCall(size_recorded_bodies(rigid));
  if (rigid->has_pieces || rigid->has_recorded) PetscCall(shard_home(rigid));
  PetscCall(error_agree(rigid->world->comm, make_copies(rigid)));
  PetscCall(measure_scene(rigid));
  PetscCall(choose_cycles(rigid));
  if (rigid->has_recorded && rigid->dynamic_count) PetscCall(invite_recorded_planes(rigid));
  PetscFunctionReturn(0);
}
