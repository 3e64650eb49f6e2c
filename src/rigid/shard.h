/* Islands, their chunks, and the ranks that hold them. Chunks depend on the scene alone. Within one, lists and sums run
 * in order of id, and between them in order of their names (meeting.h). So no bit depends on which rank holds what. */
#pragma once

#include "rigid/state.h"

/* plan.c */
/* Collective. Gives each owned dynamic body its island and chunk, and each owned body the rank that it should go to. */
PetscErrorCode plan_chunks(Rigid *rigid, int32_t *owners);
/* Whether the chunks depend on the roomy bounds of any owned body that is marked. */
bool plan_depends_on(const Rigid *rigid, const bool *marks);

/* deal.c */
typedef struct {
  int64_t cost;
  Vec3 place;
  int32_t owner;
} Task;
/* Collective. Sets the owners, and `dealt`, unless this rank's tasks are as well left here. */
PetscErrorCode deal_tasks(Rigid *rigid, Task *tasks, size_t count, bool *dealt);

/* shard.c */
/* Collective. Brings everything that depends on the list of pairs up to date. */
PetscErrorCode shard_bodies(Rigid *rigid);
/* Collective. Sends the owned bodies to their home ranks, and drops the pairs, bonds, ghosts and chunks. */
PetscErrorCode shard_home(Rigid *rigid);
/* Collective. Sends each joint to the home rank of its edge. The bodies must be at home. */
PetscErrorCode shard_joints_home(Rigid *rigid);
/* Collective. Delivers ContactParcels, in which each pair's come together and in order. Absent pairs are added. */
PetscErrorCode contacts_deliver(Rigid *rigid, Outbox *outbox);

/* chunks.c */
/* Collective. Lists this rank's chunks. */
PetscErrorCode chunks_list(Rigid *rigid);
/* Puts the joints in order and hands them to the chunks, after some were added. */
void chunks_list_joints(Rigid *rigid);
PetscErrorCode chunks_clear(Rigid *rigid);
