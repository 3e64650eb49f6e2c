/* Holds that end at a time, or in a region. breaking.c ends those that are struck. */
#include "rigid/glue/glue.h"
#include "rigid/path.h"

static PetscErrorCode read_hold(const Rigid *rigid, Body *body)
{
  const DeckNode *hold = rigid->groups.items[body->group].hold;
  Binding bindings[PLACE_BINDINGS];
  Glued *glued = body->glued;
  PetscFunctionBeginUser;
  glue_bind(rigid, body, body->start.position, bindings);
  glued->held = true;
  if (deck_find(hold, "time")) PetscCall(deck_evaluate(hold, "time", bindings, PLACE_BINDINGS, &glued->release_time));
  if (deck_find(hold, "impact"))
    PetscCall(deck_evaluate(hold, "impact", bindings, PLACE_BINDINGS, &glued->release_speed));
  PetscFunctionReturn(0);
}

/* A body that waits for the clock is kept awake, so that its hold is looked at. */
static PetscErrorCode expire(const Rigid *rigid, Body *body)
{
  const DeckNode *region = deck_find(rigid->groups.items[body->group].hold, "region");
  Binding bindings[PLACE_BINDINGS];
  double inside = 0;
  PetscFunctionBeginUser;
  glue_bind(rigid, body, body->start.position, bindings);
  if (region) PetscCall(deck_evaluate(region, "", bindings, PLACE_BINDINGS, &inside));
  body->glued->held = inside == 0 && rigid->time + 1e-6 * body->cycle < body->glued->release_time;
  if (isfinite(body->glued->release_time) || deck_uses(region, "t")) body->rest = 0;
  if (body->glued->held || !body->glued->rides) PetscFunctionReturn(0);
  PetscCall(path_follow(rigid, body, rigid->time));
  body->velocity = vec_add(body->velocity, body->glued->kick);
  PetscFunctionReturn(0);
}

PetscErrorCode holds_make(Rigid *rigid)
{
  PetscErrorCode code = 0;
  for (Body *body = rigid->bodies.items; body < rigid->bodies.items + rigid->owned && !code; body++) {
    if (body->motion != MOTION_DYNAMIC || body->glued) continue; /* a rider comes with its hold */
    body->glued = NEW(Glued, 1);
    *body->glued =
        (Glued){.cluster.flight.rotation = QUAT_IDENTITY, .release_time = INFINITY, .release_speed = INFINITY};
    if (rigid->groups.items[body->group].hold) code = read_hold(rigid, body);
    if (!code && body->glued->held) code = expire(rigid, body);
  }
  return error_agree(rigid->world->comm, code);
}

PetscErrorCode holds_expire(Rigid *rigid)
{
  PetscErrorCode code = 0;
  bool any = false;
  PetscFunctionBeginUser;
  for (const Chunk *chunk = rigid->chunks.items; chunk < rigid->chunks.items + rigid->chunks.count; chunk++)
    for (int32_t i = 0; i < chunk->members.count && chunk->due && !code; i++) {
      Body *body = chunk_member(rigid, chunk, i);
      if (!body->due || !body->glued || !body->glued->held) continue;
      code = expire(rigid, body);
      any |= code || !body->glued->held;
    }
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &any, 1, MPI_C_BOOL, MPI_LOR, rigid->world->comm));
  if (!any) PetscFunctionReturn(0);
  PetscCall(error_agree(rigid->world->comm, code));
  PetscCall(clusters_form(rigid, false));
  PetscFunctionReturn(0);
}
