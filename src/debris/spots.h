/* Spots: points that stand for fresh cracks and impacts, for as long as those give off dust. */
#pragma once

#include "debris/cracks.h"

typedef enum { SPOT_OF_CRACK, SPOT_OF_IMPACT, SPOT_KINDS } SpotKind;

typedef struct {
  Vec3 position;
  Vec3 earlier; /* its position before the latest step */
  Vec3 velocity;
  Vec3 place;     /* a crack's spot rides on its first body, and this is where, in that body's frame */
  int64_t ids[2]; /* of the bodies that parted or met */
  double area, born;
  double speed; /* at which they did */
  int32_t kind;
} Spot;

typedef struct {
  LIST(Spot) list;
  double spacing;          /* about how far apart new ones lie */
  double life[SPOT_KINDS]; /* 0 for a kind that is not wanted */
} Spots;

/* Two bodies that have met. */
typedef struct {
  int64_t ids[2];
  Vec3 point, normal; /* on the second body, and out of it */
  double size;        /* of the smaller one */
  double speed;       /* at which they were closing */
  double area;
} Blow;

void spots_add_crack(Spots *spots, const Opening *opening, double time);
void spots_add_blow(Spots *spots, const Blow *blow, uint64_t key, double time);
/* Takes those that are older than `time` along with their bodies. */
void spots_follow(Spots *spots, const Scene *scene, double time);
void spots_retire(Spots *spots, double time);
/* A restart may leave them on any rank. */
void spots_keep_state(Spots *spots, World *world);
