/* Springs and tearing. Springs at the points of the seams tie the pieces together, and each piece to its place in the
 * cache. The skins are wrapped round the pieces, so that the seams stay shut while their springs hold. A spring snaps
 * when the cache has stretched it too far, which the network cannot change: any threshold has one result. */
#pragma once

#include "post/shot/choice.h"
#include "post/shot/seams.h"

extern const Key springs_keys[];
extern const Key tear_keys[];

typedef struct Network Network;

/* Collective. Refines the skins, and changes the track. `tear` may be NULL, or stand for `springs` too. *network is
 * NULL if no pieces touch, and otherwise must be destroyed even on failure. */
PetscErrorCode network_create(Shot *shot, const DeckNode *springs, const DeckNode *tear, Network **network);
PetscErrorCode network_destroy(Network *network);

/* Of all ranks, in one frame. */
typedef struct {
  double springs; /* that hold */
  double stretch; /* the greatest of theirs, in the cache */
} NetworkState;

NetworkState network_state(const Network *network, int64_t frame);

/* Collective. Goes to a frame, in which this rank's pieces have these flights. */
PetscErrorCode network_seek(Network *network, int64_t frame, const Flight *flights);
/* Bends a piece's points and normals, which have been moved rigidly. */
void network_bend(Network *network, size_t piece, Vec3 *points, Vec3 *normals);
