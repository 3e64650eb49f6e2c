/* The deck's forces on bodies, and a fluid's. Each is found once a cycle, and then acts like gravity. */
#include "rigid/cycle.h"
#include "rigid/glue/glue.h"
#include "rigid/halo.h"
#include "rigid/roster.h"

typedef LIST(int32_t) Chosen;

/* Collective. */
static PetscErrorCode evaluate(const Rigid *rigid, const Chosen *chosen, double time, double duration,
                               ForceResult *results)
{
  ForceTarget *targets = NEW(ForceTarget, chosen->count);
  for (size_t i = 0; i < chosen->count; i++) {
    const Body *body = &rigid->bodies.items[chosen->items[i]];
    Binding copy[BODY_BINDINGS];
    body_bind(rigid, body, time, copy);
    targets[i] = (ForceTarget){
        body->id,     body->group,         vec(copy[0].value, copy[1].value, copy[2].value),
        body->centre, body->velocity,      body->spin,
        body->mass,   body->shape->volume, mat_rotate_tensor(&body->shape->inertia, body->rotation, body->mass)};
  }
  const PetscErrorCode code = forces_evaluate(rigid->forces, time, duration, targets, chosen->count, results);
  free(targets);
  return error_agree(rigid->world->comm, code);
}

static void set_pull(Body *body, Stride load)
{
  const Carrier carrier = body_carrier(body);
  const Mat3 inverse = mat_rotate_tensor(carrier.inverse_inertia, carrier.flight.rotation, 1 / carrier.mass);
  body->pull = (Stride){vec_scale(1 / carrier.mass, load.velocity), mat_apply(&inverse, load.spin)};
}

/* Collective. */
static PetscErrorCode pull_clusters(Rigid *rigid)
{
  Gathering gathering;
  PetscFunctionBeginUser;
  PetscCall(gathering_open(rigid, NULL, &gathering));
  Stride *totals = NEW(Stride, gathering.meeting.seats.count);
  for (size_t i = 0; i < rigid->owned; i++) {
    const Body *body = &rigid->bodies.items[i];
    if (gathering.seats[i] < 0) continue;
    const Stride load = stride_about(body->glued->forced, vec_sub(body->centre, body->glued->cluster.flight.centre));
    stride_fold(&totals[gathering.seats[i]], &load);
  }
  PetscCall(meeting_hold(&gathering.meeting, totals, sizeof *totals, stride_fold));
  for (size_t i = 0; i < rigid->owned; i++)
    if (gathering.seats[i] >= 0) set_pull(&rigid->bodies.items[i], totals[gathering.seats[i]]);
  free(totals);
  PetscCall(gathering_close(&gathering));
  PetscFunctionReturn(0);
}

PetscErrorCode pull_bodies(Rigid *rigid, Cycle cycle)
{
  Chosen moving = {0};
  PetscFunctionBeginUser;
  for (const Chunk *chunk = rigid->chunks.items; chunk < rigid->chunks.items + rigid->chunks.count; chunk++)
    for (int32_t i = 0; i < chunk->members.count && chunk->moving; i++)
      if (chunk_member(rigid, chunk, i)->moving) LIST_PUSH(moving, chunk->members.items[i]);
  ForceResult *results = NEW(ForceResult, moving.count);
  const PetscErrorCode code = rigid->forces && forces_act(rigid->forces, cycle.start, cycle.duration)
                                  ? evaluate(rigid, &moving, cycle.start, cycle.duration, results)
                                  : 0;
  for (size_t i = 0; i < moving.count; i++) {
    Body *body = &rigid->bodies.items[moving.items[i]];
    Stride load = {results[i].force, results[i].torque};
    if (rigid->fluid_density > 0 && !rigid->groups.items[body->group].hidden_from_gas) {
      load = stride_add_scaled(load, 1, body->fluid_load);
      load.velocity =
          vec_add_scaled(load.velocity, -rigid->lifting_density * body->shape->volume, rigid->world->gravity);
    }
    if (body->glued)
      body->glued->forced = load;
    else
      set_pull(body, load);
  }
  free(results);
  free(moving.items);
  PetscCall(code);
  if (rigid->has_glue) PetscCall(pull_clusters(rigid));
  if (cycle.any_split) PetscCall(ghosts_refresh(rigid));
  PetscFunctionReturn(0);
}

PetscErrorCode pull_sleepers(Rigid *rigid)
{
  Chosen resting = {0};
  if (!forces_act(rigid->forces, rigid->time, rigid->cycle)) return 0;
  for (size_t i = 0; i < rigid->owned; i++)
    if (rigid->bodies.items[i].rest > 0) LIST_PUSH(resting, (int32_t)i);
  ForceResult *results = NEW(ForceResult, resting.count);
  const PetscErrorCode code = evaluate(rigid, &resting, rigid->time, rigid->cycle, results);
  for (size_t i = 0; i < resting.count; i++)
    if (results[i].stirs) rigid->bodies.items[resting.items[i]].rest = 0;
  free(results);
  free(resting.items);
  return code;
}
