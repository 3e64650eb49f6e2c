/* A group that is free takes the costliest member that is left (Graham's longest-processing-time rule). Rank 0 deals
 * them out and does all the printing. It works in the first group too, and answers the others between its steps, so no
 * rank is lost to dealing, and no group waits for longer than one of those steps. */
#include "study/queue.h"

#include <string.h>

enum { NO_MEMBER = -1 };

typedef struct {
  Study *study;
  Listener listener;
  int tag;
  /* Only rank 0 keeps these up. */
  LIST(Member *) waiting;
  size_t dealt;
  int *running;    /* the member of the group that each rank leads */
  int busy_groups; /* besides the first */
} Queue;

static int costliest_first(const void *first, const void *second)
{
  const Member *a = *(Member *const *)first, *b = *(Member *const *)second;
  return a->cost != b->cost ? (a->cost < b->cost) - (a->cost > b->cost) : (a > b) - (a < b);
}

static int deal(Queue *queue)
{
  if (queue->dealt == queue->waiting.count || study_must_stop(queue->study)) return NO_MEMBER;
  return (int)(queue->waiting.items[queue->dealt++] - queue->study->members.items);
}

static int deal_to(Queue *queue, int leader)
{
  const int index = queue->running[leader] = deal(queue);
  if (index != NO_MEMBER) member_announce(&queue->study->members.items[index]);
  if (leader == 0) return index;
  queue->busy_groups += index != NO_MEMBER;
  MPI_Send(&index, 1, MPI_INT, leader, queue->tag, queue->study->world.comm);
  return index;
}

static void settle(Queue *queue, int leader, const char *failure)
{
  member_settle(queue->study, &queue->study->members.items[queue->running[leader]], failure);
  queue->listener.notice(queue->listener.self);
}

/* A leader's message is why its member failed, or empty. */
static void answer(Queue *queue, MPI_Status *status)
{
  int length;
  MPI_Get_count(status, MPI_CHAR, &length);
  char *failure = NEW(char, (size_t)length + 1);
  MPI_Recv(failure, length, MPI_CHAR, status->MPI_SOURCE, queue->tag, queue->study->world.comm, MPI_STATUS_IGNORE);
  queue->busy_groups--;
  settle(queue, status->MPI_SOURCE, length ? failure : NULL);
  deal_to(queue, status->MPI_SOURCE);
  free(failure);
}

static void answer_between_steps(void *self, const World *world, const Step *step, double done)
{
  Queue *queue = self;
  (void)world, (void)step, (void)done;
  /* Two looks in a row must find nothing: a probe that brings a message in may not report it yet. */
  for (int misses = 0, found; queue->busy_groups && misses < 2; misses = found ? 0 : misses + 1) {
    MPI_Status status;
    MPI_Iprobe(MPI_ANY_SOURCE, queue->tag, queue->study->world.comm, &found, &status);
    if (found) answer(queue, &status);
  }
}

/* For a group's leader. Hands in the member that has ended, if `ended`, and returns the next. */
static int trade(Queue *queue, bool ended, const char *failure)
{
  const World *world = &queue->study->world;
  int index = NO_MEMBER;
  if (world->rank == 0) {
    if (!ended) return queue->running[0];
    settle(queue, 0, failure);
    answer_between_steps(queue, NULL, NULL, 1);
    return deal_to(queue, 0);
  }
  if (ended)
    MPI_Send(failure ? failure : "", failure ? (int)strlen(failure) + 1 : 0, MPI_CHAR, 0, queue->tag, world->comm);
  MPI_Recv(&index, 1, MPI_INT, 0, queue->tag, world->comm, MPI_STATUS_IGNORE);
  return index;
}

static PetscErrorCode work(Queue *queue, MPI_Comm group)
{
  int rank;
  char *failure = NULL;
  PetscFunctionBeginUser;
  PetscCallMPI(MPI_Comm_rank(group, &rank));
  for (bool ended = false;; ended = true) {
    int index = rank == 0 ? trade(queue, ended, failure) : NO_MEMBER;
    free(failure);
    PetscCallMPI(MPI_Bcast(&index, 1, MPI_INT, 0, group));
    if (index == NO_MEMBER) PetscFunctionReturn(0);
    failure = member_run(queue->study, &queue->study->members.items[index], group,
                         (Watcher){answer_between_steps, queue}, (Visitor){0});
  }
}

/* Neighbouring ranks share a group, and so a host. Sizes differ by one at most. */
static int group_of(int rank, int ranks, int groups)
{
  return (int)((int64_t)rank * groups / ranks);
}

static PetscErrorCode run_in_groups(Queue *queue, int groups)
{
  const World *world = &queue->study->world;
  MPI_Comm group;
  PetscFunctionBeginUser;
  PetscCall(PetscCommGetNewTag(world->comm, &queue->tag));
  PetscCallMPI(MPI_Comm_split(world->comm, group_of(world->rank, world->ranks, groups), world->rank, &group));
  if (world->rank == 0) {
    qsort(queue->waiting.items, queue->waiting.count, sizeof(Member *), costliest_first);
    for (int rank = 0; rank < world->ranks; rank++)
      if (!rank || group_of(rank, world->ranks, groups) != group_of(rank - 1, world->ranks, groups))
        deal_to(queue, rank);
  }
  PetscCall(work(queue, group));
  while (queue->busy_groups) {
    MPI_Status status;
    PetscCallMPI(MPI_Probe(MPI_ANY_SOURCE, queue->tag, world->comm, &status));
    answer(queue, &status);
  }
  PetscCallMPI(MPI_Comm_free(&group));
  PetscFunctionReturn(0);
}

static PetscErrorCode run_in_turn(Queue *queue, int count)
{
  Study *study = queue->study;
  PetscFunctionBeginUser;
  for (int n = 0; n < count; n++) {
    int index = study->world.rank == 0 ? deal(queue) : NO_MEMBER;
    PetscCallMPI(MPI_Bcast(&index, 1, MPI_INT, 0, study->world.comm));
    if (index == NO_MEMBER) break;
    member_run_alone(study, &study->members.items[index], (Visitor){0});
    if (study->world.rank == 0) queue->listener.notice(queue->listener.self);
  }
  PetscFunctionReturn(0);
}

PetscErrorCode queue_run(Study *study, int groups, Listener listener)
{
  Queue queue = {.study = study, .listener = listener, .running = NEW(int, (size_t)study->world.ranks)};
  PetscFunctionBeginUser;
  for (size_t n = 0; n < study->members.count; n++)
    if (study->members.items[n].status == MEMBER_PENDING) LIST_PUSH(queue.waiting, &study->members.items[n]);
  int count = (int)queue.waiting.count;
  PetscCallMPI(MPI_Bcast(&count, 1, MPI_INT, 0, study->world.comm));
  groups = PetscMin(groups, count); /* fewer members than groups share all the ranks */
  const PetscErrorCode code = groups > 1 ? run_in_groups(&queue, groups) : run_in_turn(&queue, count);
  free(queue.waiting.items);
  free(queue.running);
  PetscFunctionReturn(code);
}
