/* Each island keeps its own time within a step, so a small or fast body shortens the cycles of its own island only. An
 * island that lags has swept bounds that reach to the end of its cycle, so nothing can meet it unseen. It sleeps when
 * all its bodies have been still for a while, and wakes when it is joined by one that is awake, or touched by a
 * prescribed body that moves. A support cannot go without moving first, so that wakes it too. */
#include "rigid/cycle.h"
#include "rigid/near.h"

/* A body is still below this share of sqrt(g thickness): 1.4 mm/s for a brick. Without gravity, only at a standstill.
 */
#define STILL_SPEED 1e-3
/* In units of sqrt(reach / g), the time in which a body that is toppling gains a factor of e in speed. */
#define TIME_TO_SLEEP 5

#define SUBSTEPS 6          /* in a body's longest cycle */
#define HURRIED_SUBSTEPS 3  /* in a cycle that fast bodies have cut short */
#define JOINT_TURN 0.1      /* radians in a sub-step */
#define SHORTEST_CYCLE 1e-4 /* of the longest */
/* An island that is this far through its cycle ends it along with another's, so that there are few such instants. */
#define NEARLY_DUE 0.7

void body_note_rest(const Rigid *rigid, Body *body, Stride shift, double duration)
{
  if (!rigid->may_sleep) return;
  const double reach = body->shape->reach;
  const double still = STILL_SPEED * sqrt(vec_length(rigid->world->gravity) * body->thickness);
  const bool is_still = vec_length(body->velocity) + reach * vec_length(body->spin) <= still &&
                        vec_length(shift.velocity) + reach * vec_length(shift.spin) <= still * duration;
  body->rest = is_still ? body->rest + duration : 0;
}

static bool is_drowsy(const Rigid *rigid, const Body *body)
{
  const double gravity = vec_length(rigid->world->gravity);
  return body->rest * body->rest * (gravity > 0 ? gravity : rigid->acceleration) >=
         TIME_TO_SLEEP * TIME_TO_SLEEP * body->shape->reach;
}

static void fall_asleep(Body *body)
{
  body->asleep = true;
  body->velocity = body->spin = vec(0, 0, 0);
  if (body->glued) body->glued->cluster.flight.velocity = body->glued->cluster.flight.spin = vec(0, 0, 0);
  body_sweep(body);
}

/* What is known of an island's bodies. */
typedef struct {
  double earliest, latest; /* of their times; a sleeper is never late */
  Pace pace;
  bool restless;
} Verdict;

static void add_verdict(void *sum, const void *value)
{
  Verdict *total = sum;
  const Verdict *part = value;
  *total = (Verdict){lesser(total->earliest, part->earliest),
                     greater(total->latest, part->latest),
                     {lesser(total->pace.cycle, part->pace.cycle), lesser(total->pace.substep, part->pace.substep)},
                     total->restless || part->restless};
}

#define NO_VERDICT ((Verdict){INFINITY, -INFINITY, {INFINITY, INFINITY}, false})

/* Collective. Sums up what `judge` says of the chunks, at each island's seat. */
static PetscErrorCode judge_islands(Rigid *rigid, Verdict (*judge)(Rigid *, const Chunk *), Verdict **result)
{
  Verdict *verdicts = *result = memory_resize(NULL, rigid->islands.seats.count, sizeof(Verdict));
  for (size_t i = 0; i < rigid->islands.seats.count; i++) verdicts[i] = NO_VERDICT;
  for (const Chunk *chunk = rigid->chunks.items; chunk < rigid->chunks.items + rigid->chunks.count; chunk++) {
    const Verdict verdict = judge(rigid, chunk);
    add_verdict(&verdicts[chunk->seat], &verdict);
  }
  return meeting_hold(&rigid->islands, verdicts, sizeof(Verdict), add_verdict);
}

static Verdict judge_times(Rigid *rigid, const Chunk *chunk)
{
  Verdict verdict = NO_VERDICT;
  for (int32_t i = 0; i < chunk->members.count; i++) {
    const Body *body = chunk_member(rigid, chunk, i);
    const double time = body->asleep ? rigid->time : body->time;
    add_verdict(&verdict, &(Verdict){time, time, body->pace, !body->asleep});
  }
  return verdict;
}

PetscErrorCode pace_reconcile(Rigid *rigid, bool *any_due)
{
  Verdict *verdicts;
  PetscFunctionBeginUser;
  PetscCall(judge_islands(rigid, judge_times, &verdicts));
  *any_due = false;
  for (Chunk *chunk = rigid->chunks.items; chunk < rigid->chunks.items + rigid->chunks.count; chunk++) {
    const Verdict verdict = verdicts[chunk->seat];
    for (int32_t i = 0; i < chunk->members.count && verdict.restless; i++) {
      Body *body = chunk_member(rigid, chunk, i);
      if (body->asleep) body->time = rigid->time;
      body->asleep = false;
      body->due = verdict.earliest < verdict.latest && body->time < rigid->time;
      if (!body->due) body->pace = verdict.pace;
      *any_due |= chunk->due |= body->due;
    }
  }
  free(verdicts);
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, any_due, 1, MPI_C_BOOL, MPI_LOR, rigid->world->comm));
  PetscFunctionReturn(0);
}

/* Whether a joint has a motor, or leads to a prescribed body. */
static bool is_tethered(const Rigid *rigid, const Chunk *chunk)
{
  for (int32_t i = 0; i < chunk->joints.count; i++) {
    const int32_t joint = chunk->joints.items[i], b = rigid->joint_edges.items[joint].b;
    if (rigid->joints.held.items[joint].driven || (b >= 0 && rigid->bodies.items[b].motion == MOTION_PRESCRIBED))
      return true;
  }
  return false;
}

/* Joints are solved along the tangents of their arcs, so a jointed body may turn only a little in a sub-step. */
static double substep_for_joints(const Rigid *rigid, const Chunk *chunk)
{
  double square = 0;
  for (int32_t i = 0; i < chunk->joints.count; i++) {
    const Edge *edge = &rigid->joint_edges.items[chunk->joints.items[i]];
    if (joint_yields(&rigid->joints.held.items[chunk->joints.items[i]])) continue;
    square = greater(square, vec_square(rigid->bodies.items[edge->a].spin));
    if (edge->b >= 0) square = greater(square, vec_square(rigid->bodies.items[edge->b].spin));
  }
  return square > 0 ? greater(JOINT_TURN / sqrt(square), SHORTEST_CYCLE * chunk->cycle) : INFINITY;
}

static bool lags(const Rigid *rigid, const Body *body)
{
  return !body->asleep && body->time < rigid->time;
}

static Verdict judge_next_cycle(Rigid *rigid, const Chunk *chunk)
{
  const Body *first = chunk_member(rigid, chunk, 0);
  Verdict verdict = NO_VERDICT;
  if (lags(rigid, first)) return verdict;
  verdict.pace = (Pace){lesser(chunk->cycle, rigid->path_cycle),
                        lesser(chunk->cycle / SUBSTEPS, substep_for_joints(rigid, chunk))};
  if (first->asleep && !chunk->near_path && !rigid->forces) return verdict;
  const double allowed = greater(contacts_update(rigid, chunk, false), SHORTEST_CYCLE * chunk->cycle);
  verdict.pace.cycle = lesser(verdict.pace.cycle, allowed);
  verdict.restless = !rigid->may_sleep || is_tethered(rigid, chunk);
  for (int32_t i = 0; i < chunk->members.count && !verdict.restless; i++)
    verdict.restless = !is_drowsy(rigid, chunk_member(rigid, chunk, i));
  return verdict;
}

PetscErrorCode pace_update(Rigid *rigid)
{
  Verdict *verdicts;
  PetscFunctionBeginUser;
  if (rigid->forces) PetscCall(pull_sleepers(rigid));
  PetscCall(judge_islands(rigid, judge_next_cycle, &verdicts));
  for (const Chunk *chunk = rigid->chunks.items; chunk < rigid->chunks.items + rigid->chunks.count; chunk++) {
    const Verdict verdict = verdicts[chunk->seat];
    const Body *first = chunk_member(rigid, chunk, 0);
    if (lags(rigid, first) || (first->asleep && !verdict.restless)) continue;
    for (int32_t i = 0; i < chunk->members.count; i++) {
      Body *body = chunk_member_in_turn(rigid, chunk, i, offsetof(Body, chunk));
      body->pace = (Pace){verdict.pace.cycle, lesser(verdict.pace.substep, verdict.pace.cycle / HURRIED_SUBSTEPS)};
      body->time = rigid->time;
      body->asleep = false;
      if (!verdict.restless) fall_asleep(body);
    }
  }
  free(verdicts);
  PetscFunctionReturn(0);
}

/* Where the first of equal cycles from `time` to `end` stops. */
static double cycle_end(double time, double longest, double end)
{
  const double cycles = ceil((end - time) / longest - 1e-6);
  return cycles > 1 ? time + (end - time) / cycles : end;
}

PetscErrorCode pace_next(Rigid *rigid, double end)
{
  const double before = rigid->time;
  double next = cycle_end(before, rigid->path_cycle, end);
  PetscFunctionBeginUser;
  for (const Chunk *chunk = rigid->chunks.items; chunk < rigid->chunks.items + rigid->chunks.count; chunk++) {
    const Body *body = chunk_member(rigid, chunk, 0);
    if (!body->asleep) next = lesser(next, cycle_end(body->time, body->pace.cycle, end));
  }
  PetscCallMPI(MPI_Allreduce(&next, &rigid->time, 1, MPI_DOUBLE, MPI_MIN, rigid->world->comm));
  RunCheck(1e12 * (rigid->time - before) > end - before,
           "at t = %g s the rigid solver needs over 1e12 cycles for a step; shorten the step", before);
  for (Chunk *chunk = rigid->chunks.items; chunk < rigid->chunks.items + rigid->chunks.count; chunk++) {
    const Body *body = chunk_member(rigid, chunk, 0);
    if (body->asleep) continue;
    const double until = cycle_end(body->time, body->pace.cycle, end);
    chunk->due = until <= rigid->time || (until < end && rigid->time - body->time > NEARLY_DUE * (until - body->time));
    for (int32_t i = 0; i < chunk->members.count && chunk->due; i++) chunk_member(rigid, chunk, i)->due = true;
  }
  PetscFunctionReturn(0);
}
