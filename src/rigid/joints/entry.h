/* What the files that read and publish joints share. */
#pragma once

#include "rigid/joints/joints.h"

enum { THE_WORLD = -1, ANY_COPY = -1 };

struct JointEntry {
  const DeckNode *node;
  int64_t first_id, count, repeat[3];
  int32_t groups[2];                /* its bodies' places in `bodies`, or THE_WORLD */
  const Expression *speed, *target; /* of its motor; either may be NULL */
  double lag;
};

/* i, j and k */
static inline void bind_joint(const JointEntry *entry, int64_t copy, Binding bindings[3])
{
  const int64_t row = copy / entry->repeat[0], layer = row / entry->repeat[1];
  bindings[0] = (Binding){.name = "i", .value = (double)(copy % entry->repeat[0])};
  bindings[1] = (Binding){.name = "j", .value = (double)(row % entry->repeat[1])};
  bindings[2] = (Binding){.name = "k", .value = (double)layer};
}

/* The deck's unit of the joint's coordinate, in metres or radians. */
static inline double coordinate_scale(JointType type)
{
  return type == JOINT_SLIDER || type == JOINT_SPRING ? 1 : PI / 180;
}

/* A search for the body at one end of a joint. */
typedef struct {
  int32_t group;
  int64_t copy;   /* or ANY_COPY */
  bool has_point; /* if not, any body is as near as another */
  Vec3 point;
  int64_t other; /* an id that is taken already */
} Search;

typedef struct {
  JointCandidate body; /* without its shape */
  int64_t rivals;      /* for a search without a point, how many fit it; else whether any does */
  double distance, reach;
  int rank;
} Found;

/* search.c */
typedef struct Finder Finder;
Finder *finder_new(const JointCandidate *candidates, size_t count);
void finder_free(Finder *finder);
/* Collective, with the same searches on every rank. Each finds its nearest body, or of several the lowest id. */
PetscErrorCode finder_run(const Finder *finder, MPI_Comm comm, const Search *searches, int count, Found *found);

/* entries.c */
PetscErrorCode entries_read(Joints *joints, const DeckNode *root);
/* Gives a joint, which joint_new has placed, the values that its entry has for that copy. */
PetscErrorCode entry_apply(const JointEntry *entry, Joint *joint);

/* publish.c */
void joints_publish(Joints *joints);
