/* Sets the solver up, and takes it down. */
#include "rigid/cycle.h"
#include "rigid/glue/glue.h"
#include "rigid/halo.h"
#include "rigid/outlets.h"
#include "rigid/path.h"
#include "rigid/replay/replay.h"
#include "rigid/roster.h"
#include "rigid/shard.h"
#include "rigid/stress/stress.h"

/* Collective. */
static PetscErrorCode make_joints(Rigid *rigid, const DeckNode *root)
{
  JointCandidate *candidates = NEW(JointCandidate, rigid->owned);
  PetscFunctionBeginUser;
  for (size_t i = 0; i < rigid->owned; i++) {
    const Body *body = &rigid->bodies.items[i];
    candidates[i] = (JointCandidate){body->id,    body->group, body->copy,     body->motion == MOTION_DYNAMIC,
                                     body->shape, body->start, body->velocity, body->spin};
  }
  const PetscErrorCode code = joints_create(rigid->world, root, candidates, rigid->owned, &rigid->joints);
  free(candidates);
  PetscCall(code);
  PetscCall(shard_joints_home(rigid));
  PetscFunctionReturn(0);
}

PetscErrorCode rigid_create(World *world, const DeckNode *root, RigidWalls walls, const Recorded *recorded,
                            Rigid **created)
{
  Rigid *rigid = *created = NEW(Rigid, 1);

  PetscFunctionBeginUser;
  *rigid = (Rigid){.world = world,
                   .walls = walls,
                   .may_sleep = deck_flag(root, "rigid.sleep") && !walls.fluid_density,
                   .fluid_density = walls.fluid_density,
                   .lifting_density = walls.fluid_has_weight ? 0 : walls.fluid_density,
                   .has_joints = deck_count(deck_find(root, "joints")) > 0,
                   .crack_passes = (int)deck_integer(root, "rigid.crack_passes"),
                   .gravity = world->gravity};
  for (int face = 0; face < WALL_COUNT; face++) rigid->walls_then[face] = walls.closed[face];
  PetscCall(groups_read(rigid, deck_find(root, "bodies"), recorded));
  PetscCall(glue_read(rigid, &rigid->has_joints));
  PetscCall(forces_create(world, root, &rigid->forces));
  PetscCall(populate(rigid));
  if (rigid->has_recorded) PetscCall(replay_begin(rigid));
  if (!deck_flag(root, "rigid.sleep") && !rigid->dynamic_count)
    deck_warn(world, deck_find(root, "rigid.sleep"), "has no effect without dynamic bodies");
  if (rigid->fluid_density > 0 && !rigid->dynamic_count && deck_find(root, "coupling"))
    deck_warn(world, deck_find(root, "coupling"), "has no effect without dynamic bodies");
  publish_bodies(rigid);
  glue_publish(rigid);
  if (rigid->has_joints) PetscCall(make_joints(rigid, root));
  PetscCall(cycle_begin(rigid));
  if (rigid->has_joints) PetscCall(joints_check_size(&rigid->joints, root));
  checkpoint_register(rigid);
  PetscFunctionReturn(0);
}

PetscErrorCode rigid_destroy(Rigid *rigid)
{
  PetscFunctionBeginUser;
  if (!rigid) PetscFunctionReturn(0);
  images_release(rigid);
  PetscCall(immersion_release(rigid));
  for (size_t i = 0; i < rigid->bodies.count; i++) body_release(rigid, &rigid->bodies.items[i]);
  for (size_t i = 0; i < rigid->groups.count; i++) shape_free(rigid->groups.items[i].shape);
  for (size_t i = 0; i < rigid->groups.count; i++) mould_free(rigid->groups.items[i].mould);
  PetscCall(chunks_clear(rigid));
  PetscCall(halo_close(&rigid->halo));
  solver_free(rigid->solver);
  replay_free(rigid->replay);
  if (rigid->stress) stress_free(rigid->stress);
  forces_free(rigid->forces);
  joints_clear(&rigid->joints);
  void *const lists[] = {rigid->chunks.items,    rigid->transfers.items,      rigid->joint_edges.items,
                         rigid->bonds.items,     rigid->spare_contacts.items, rigid->contacts.items,
                         rigid->pairs.items,     rigid->bodies.items,         rigid->groups.items,
                         rigid->near_parts.items};
  for (int i = 0; i < LENGTH(lists); i++) free(lists[i]);
  free(rigid);
  PetscFunctionReturn(0);
}

/* rigid_step is as accurate for any step. This keeps a step short enough for others to follow what the bodies do. */
PetscErrorCode rigid_step_limit(Rigid *rigid, double time, double *dt)
{
  PetscFunctionBeginUser;
  *dt = rigid->any_awake ? 2 * rigid->cycle : INFINITY;
  if (rigid->forces) {
    const double calm =
        forces_act(rigid->forces, time, rigid->cycle) ? 0 : forces_next_break(rigid->forces, time) - time;
    *dt = lesser(*dt, greater(calm, 2 * rigid->cycle));
  }
  if (!rigid->prescribed_count) PetscFunctionReturn(0);
  *dt = lesser(*dt, replay_step_limit(rigid));
  for (size_t i = 0; i < rigid->owned; i++) {
    const Body *body = &rigid->bodies.items[i];
    if (body->motion != MOTION_PRESCRIBED || rigid->groups.items[body->group].recorded) continue;
    const double size = body->shape->kind == SHAPE_PLANE ? rigid->length : body_size(body);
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
