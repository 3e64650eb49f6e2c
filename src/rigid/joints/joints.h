/* The deck's `joints`, and this rank's share of them. */
#pragma once

#include "deck/deck.h"
#include "geometry/shape.h"
#include "rigid/joints/joint.h"

/* The keys of one entry of `joints`. */
extern const Key joint_keys[];

typedef struct JointEntry JointEntry;

typedef struct {
  World *world;
  LIST(JointEntry) entries; /* the same on every rank */
  LIST(Joint) held;         /* each joint is on one rank; the solver moves them about, and adds those from bonds */
  int64_t largest_set;      /* the most bodies that rigid joints connect, of those that this rank has had a part of */
} Joints;

/* A body or piece at time 0. */
typedef struct {
  int64_t id;
  int32_t group; /* its entry's place in `bodies` */
  int64_t copy;  /* with i fastest */
  bool dynamic;
  const Shape *shape;
  Pose pose; /* its centre of mass and rotation */
  Vec3 velocity, spin;
} JointCandidate;

/* Collective. Each body is a candidate on one rank. A joint starts on the rank of its first dynamic end. Adds the state
 * "joints" (after a restart they may be on any rank), the view "joints" and the column `joints`. */
PetscErrorCode joints_create(World *world, const DeckNode *root, const JointCandidate *candidates, size_t count,
                             Joints *joints);
/* Collective. Refuses a set that is too large for one rank, once the solver has counted them. */
PetscErrorCode joints_check_size(const Joints *joints, const DeckNode *root);
void joints_clear(Joints *joints);
