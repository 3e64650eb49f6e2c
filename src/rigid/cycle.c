/* Takes the bodies through a step, cycle by cycle. cycle.h describes a cycle. */
#include "rigid/cycle.h"
#include "rigid/glue/glue.h"
#include "rigid/halo.h"
#include "rigid/near.h"
#include "rigid/path.h"
#include "rigid/replay/replay.h"
#include "rigid/shard.h"

/* Pairs are listed at least this often, since islands part and the load shifts when they fall asleep. */
#define MOST_CYCLES_A_LISTING 256

/* Brings what is derived up to rigid->time, and notes if the body has left the bounds for which pairs were listed. */
static PetscErrorCode sweep(Rigid *rigid, Body *body)
{
  PetscFunctionBeginUser;
  if (body_motion(body) == MOTION_PRESCRIBED) {
    PetscCall(path_follow(rigid, body, rigid->time));
    body->rest = 0;
  }
  RunCheck(isfinite(vec_square(body->centre) + vec_square(body->velocity) + vec_square(body->spin)),
           "the motion of a body of `%s` is not finite; check its position, velocity and spin",
           body->group == WALL_GROUP ? "domain" : deck_name(rigid->groups.items[body->group].node));
  body_sweep(body);
  if (body < rigid->bodies.items + rigid->owned && body->shape->kind != SHAPE_PLANE)
    rigid->strayed |= !bounds_contain(&body->roomy, &body->swept);
  PetscFunctionReturn(0);
}

/* Contacts are sought along a prescribed body's course, so it must not stray far from that within a cycle. */
static PetscErrorCode sweep_fixed_bodies(Rigid *rigid, bool all)
{
  PetscFunctionBeginUser;
  rigid->path_cycle = rigid->forces && forces_act(rigid->forces, rigid->time, rigid->cycle) ? rigid->cycle : INFINITY;
  for (size_t i = 0; i < rigid->bodies.count && (all || rigid->prescribed_count); i++) {
    Body *body = &rigid->bodies.items[i];
    if (body->motion == MOTION_PRESCRIBED || (all && body->motion == MOTION_STATIC)) PetscCall(sweep(rigid, body));
    if (body->motion == MOTION_PRESCRIBED && i < rigid->owned && rigid->dynamic_count)
      rigid->path_cycle = lesser(rigid->path_cycle, path_steady_time(rigid, body, 0.25 * SKIN * rigid->length,
                                                                     rigid->cycle / 64, rigid->cycle));
  }
  PetscFunctionReturn(0);
}

static PetscErrorCode sweep_all_bodies(Rigid *rigid)
{
  PetscFunctionBeginUser;
  PetscCall(sweep_fixed_bodies(rigid, true));
  for (Body *body = rigid->bodies.items; body < rigid->bodies.items + rigid->owned; body++)
    if (body->motion == MOTION_DYNAMIC) PetscCall(sweep(rigid, body));
  PetscFunctionReturn(0);
}

static PetscErrorCode sweep_due_bodies(Rigid *rigid)
{
  PetscFunctionBeginUser;
  PetscCall(sweep_fixed_bodies(rigid, false));
  for (Chunk *chunk = rigid->chunks.items; chunk < rigid->chunks.items + rigid->chunks.count; chunk++) {
    for (int32_t i = 0; i < chunk->members.count && chunk->due; i++) {
      Body *body = chunk_member_in_turn(rigid, chunk, i, offsetof(Body, island));
      if (body->due) PetscCall(sweep(rigid, body));
      body->due = false;
    }
    chunk->due = false;
  }
  PetscFunctionReturn(0);
}

/* Collective. Shares what the sweeps have found, with their error. */
static PetscErrorCode agree_on_sweeps(Rigid *rigid, PetscErrorCode code)
{
  double least[] = {!code, !rigid->stale, rigid->path_cycle, !rigid->strayed};
  PetscFunctionBeginUser;
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, least, LENGTH(least), MPI_DOUBLE, MPI_MIN, rigid->world->comm));
  if (least[0] == 0) PetscCall(error_agree(rigid->world->comm, code));
  rigid->stale = least[1] == 0 && rigid->dynamic_count;
  rigid->path_cycle = least[2];
  rigid->strayed = least[3] == 0 && rigid->dynamic_count;
  PetscFunctionReturn(0);
}

/* Sets moving the due bodies whose time is `start`, and brings those that were moving up to date. Gives three things
 * to take the least of: the time of the other due bodies, the sub-step, and 0 if a split island moves. */
static void choose_movers(Rigid *rigid, double start, double least[3])
{
  least[0] = rigid->time;
  least[1] = INFINITY;
  least[2] = 1;
  for (Chunk *chunk = rigid->chunks.items; chunk < rigid->chunks.items + rigid->chunks.count; chunk++) {
    chunk->moving = false;
    for (int32_t i = 0; i < chunk->members.count && chunk->due; i++) {
      Body *body = chunk_member_in_turn(rigid, chunk, i, offsetof(Body, chunk));
      if (!body->due) continue;
      if (body->time < start) body->time = rigid->time;
      chunk->moving |= body->moving = body->time == start && start < rigid->time;
      if (body->moving)
        least[1] = lesser(least[1], body->pace.substep);
      else
        least[0] = lesser(least[0], body->time);
    }
    if (chunk->moving && chunk->split) least[2] = 0;
  }
}

/* Collective. Brings the due bodies up to rigid->time; those that start from the same time go together. */
static PetscErrorCode advance(Rigid *rigid)
{
  double least[3], start = -INFINITY;
  PetscFunctionBeginUser;
  while (start < rigid->time) {
    choose_movers(rigid, start, least);
    PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, least, LENGTH(least), MPI_DOUBLE, MPI_MIN, rigid->world->comm));
    const double duration = rigid->time - start;
    const Cycle cycle = {start, duration, isfinite(start) ? (int)greater(1, ceil(duration / least[1] - 1e-5)) : 0,
                         least[2] == 0};
    if (cycle.substeps) PetscCall(rigid->has_glue ? glue_advance(rigid, cycle) : solver_advance(rigid, cycle));
    start = least[0];
  }
  choose_movers(rigid, start, least);
  PetscFunctionReturn(0);
}

/* Collective. */
static PetscErrorCode list_pairs(Rigid *rigid, bool afresh)
{
  PetscFunctionBeginUser;
  for (size_t i = 0; i < rigid->owned && afresh; i++) body_make_room(&rigid->bodies.items[i]);
  if (afresh) rigid->cycles_since_listing = 0;
  rigid->stale = rigid->strayed = false;
  PetscCall(broad_list_pairs(rigid));
  PetscCall(shard_bodies(rigid));
  PetscFunctionReturn(0);
}

/* Collective. */
static PetscErrorCode survey(Rigid *rigid)
{
  return rigid->has_bonds ? tangles_update_pace(rigid) : pace_update(rigid);
}

/* Collective. Brings the pairs and ghosts up to date, and says whether the chunks had to be planned again. */
static PetscErrorCode amend_pairs(Rigid *rigid, bool *planned)
{
  PetscFunctionBeginUser;
  *planned = rigid->cycles_since_listing >= MOST_CYCLES_A_LISTING;
  if (*planned) PetscFunctionReturn(list_pairs(rigid, true));
  if (rigid->strayed) {
    bool *renewed = NEW(bool, rigid->first_guest), changed;
    for (size_t i = 0; i < rigid->owned; i++)
      renewed[i] = body_renew_room(owned_in_turn(rigid, i, offsetof(Body, island)));
    PetscCall(broad_amend_pairs(rigid, renewed, &changed));
    rigid->stale |= changed || plan_depends_on(rigid, renewed);
    free(renewed);
    PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &rigid->stale, 1, MPI_C_BOOL, MPI_LOR, rigid->world->comm));
  }
  *planned = rigid->stale;
  rigid->stale = rigid->strayed = false;
  PetscCall(*planned ? shard_bodies(rigid) : ghosts_refresh(rigid));
  PetscFunctionReturn(0);
}

/* Collective. A listing may join islands that keep different times. Those that lag then catch up, which may call for
 * another listing. */
static PetscErrorCode take_cycle(Rigid *rigid)
{
  PetscFunctionBeginUser;
  rigid->cycles_since_listing += rigid->dynamic_count > 0;
  PetscCall(replay_seek(rigid));
  for (bool any_due = true; any_due;) {
    if (rigid->dynamic_count) PetscCall(advance(rigid));
    if (rigid->has_holds) PetscCall(holds_expire(rigid));
    PetscCall(glue_follow_hosts(rigid));
    PetscCall(agree_on_sweeps(rigid, sweep_due_bodies(rigid)));
    any_due = false;
    bool planned;
    PetscCall(amend_pairs(rigid, &planned));
    if (planned) PetscCall(pace_reconcile(rigid, &any_due));
  }
  PetscCall(survey(rigid));
  PetscFunctionReturn(0);
}

/* Collective. */
static PetscErrorCode find_any_awake(Rigid *rigid)
{
  PetscFunctionBeginUser;
  rigid->any_awake = false;
  for (size_t i = 0; i < rigid->chunks.count; i++)
    rigid->any_awake |= !chunk_member(rigid, &rigid->chunks.items[i], 0)->asleep;
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &rigid->any_awake, 1, MPI_C_BOOL, MPI_LOR, rigid->world->comm));
  PetscFunctionReturn(0);
}

/* Collective. */
static PetscErrorCode prepare(Rigid *rigid, bool afresh)
{
  PetscFunctionBeginUser;
  PetscCall(agree_on_sweeps(rigid, sweep_all_bodies(rigid)));
  if (!rigid->dynamic_count) PetscFunctionReturn(0);
  PetscCall(list_pairs(rigid, afresh));
  if (afresh) PetscCall(survey(rigid));
  PetscCall(find_any_awake(rigid));
  PetscFunctionReturn(0);
}

/* Collective. Lists the pairs that glue may bond. */
static PetscErrorCode prepare_glue(Rigid *rigid)
{
  PetscFunctionBeginUser;
  PetscCall(agree_on_sweeps(rigid, sweep_all_bodies(rigid)));
  for (Body *body = rigid->bodies.items; body < rigid->bodies.items + rigid->owned; body++)
    body->roomy = bounds_grow(body->swept, glue_reach(rigid, body));
  PetscCall(list_pairs(rigid, false));
  PetscFunctionReturn(0);
}

PetscErrorCode cycle_begin(Rigid *rigid)
{
  PetscFunctionBeginUser;
  if (rigid->has_glue) {
    PetscCall(prepare_glue(rigid));
    PetscCall(glue_begin(rigid));
    PetscCall(glue_follow_hosts(rigid));
  }
  PetscCall(prepare(rigid, true));
  PetscFunctionReturn(0);
}

PetscErrorCode cycle_review(Rigid *rigid)
{
  bool planned;
  PetscFunctionBeginUser;
  if (!rigid->dynamic_count) PetscFunctionReturn(0);
  PetscCall(agree_on_sweeps(rigid, sweep_all_bodies(rigid)));
  PetscCall(amend_pairs(rigid, &planned));
  PetscFunctionReturn(survey(rigid));
}

PetscErrorCode cycle_resume(Rigid *rigid)
{
  PetscFunctionBeginUser;
  PetscCall(replay_resume(rigid));
  for (size_t i = 0; i < rigid->owned; i++) rigid->disturbed |= rigid->bodies.items[i].asleep && !rigid->may_sleep;
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &rigid->disturbed, 1, MPI_C_BOOL, MPI_LOR, rigid->world->comm));
  for (Body *body = rigid->bodies.items; body < rigid->bodies.items + rigid->owned; body++) {
    body->time = rigid->time;
    if (!rigid->disturbed) continue;
    body->asleep = false;
    body->rest = 0;
  }
  if (rigid->has_joints) PetscCall(shard_joints_home(rigid));
  if (rigid->disturbed && rigid->has_glue) { /* the masses may have changed */
    PetscCall(prepare(rigid, false));
    PetscCall(clusters_form(rigid, true));
  }
  PetscCall(prepare(rigid, rigid->disturbed));
  PetscFunctionReturn(0);
}

/* The end of the step, or an instant well within it at which a force starts or stops. */
static double next_stop(const Rigid *rigid, const Step *step)
{
  const double sliver = 1e-9 * step->dt;
  const double change = rigid->forces ? forces_next_break(rigid->forces, rigid->time + sliver) : INFINITY;
  return change < step->end - sliver ? change : step->end;
}

PetscErrorCode rigid_step(void *solver, const Step *step)
{
  Rigid *rigid = solver;
  PetscFunctionBeginUser;
  for (size_t i = 0; i < rigid->owned && rigid->is_shown; i++)
    rigid->bodies.items[i].earlier = body_pose(&rigid->bodies.items[i]);
  for (size_t i = 0; i < rigid->owned && rigid->fluid_density > 0; i++)
    rigid->bodies.items[i].launch = body_carrier(&rigid->bodies.items[i]).flight.velocity;
  if (!rigid->any_awake && !rigid->prescribed_count && !rigid->forces) rigid->time = step->end;
  while (rigid->time < step->end) {
    PetscCall(pace_next(rigid, next_stop(rigid, step)));
    const PetscErrorCode code = take_cycle(rigid);
    PetscCall(code == ERROR_INPUT ? error_rephrase(ERROR_RUN, "at t = %g s, ", rigid->time) : code);
  }
  if (rigid->dynamic_count) PetscCall(find_any_awake(rigid));
  PetscFunctionReturn(0);
}
