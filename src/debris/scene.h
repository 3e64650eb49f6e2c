/* The bodies and walls near one rank's debris during a step, and where a ball on a straight path first meets them. */
#pragma once

#include "deck/deck.h"
#include "geometry/shape.h"

typedef struct {
  int64_t id;            /* negative for a wall of the domain */
  const DeckNode *entry; /* of `bodies`; NULL for a wall */
  const Shape *shape;
  Pose earlier, pose;          /* at the step's start and end */
  Vec3 centre, velocity, spin; /* at its end */
  bool firm;                   /* a static body or a plane: debris is never pressed into it */
  bool moved;                  /* set by scene_index */
} Collider;

typedef struct {
  Indices members; /* places among the colliders */
  BoxTree tree;    /* over all that they sweep */
} ColliderSet;

typedef struct {
  LIST(Collider) colliders; /* in order of id */
  ColliderSet bounded, moving;
  Indices planes;
} Scene;

static inline Vec3 collider_velocity(const Collider *body, Vec3 point)
{
  return vec_add(body->velocity, vec_cross(body->spin, vec_sub(point, body->centre)));
}

/* All that it covers in the step. */
Bounds collider_bounds(const Collider *collider);
/* Its pose at a share of the step: it moves and turns evenly. */
Pose collider_pose(const Collider *collider, double share);

/* Call it when the colliders are listed. */
void scene_index(Scene *scene);
void scene_clear(Scene *scene);
/* NULL if it is not near. */
const Collider *scene_find(const Scene *scene, int64_t id);

/* A straight path between two shares of the step. */
typedef struct {
  Vec3 from, to;
  double start, end;
} Chord;

/* In the collider's own frame. */
typedef struct {
  const Collider *collider;
  double along;       /* the share of the chord that lies before it */
  Vec3 point, normal; /* the ball's centre, and the way out */
  double heights[2];  /* of the chord's ends, over the plane that these two give */
} Touch;

/* A ball whose centre starts less than half its radius outside a body passes through it, unless the body is firm. */
bool scene_first_touch(const Scene *scene, Chord chord, double radius, Touch *touch);
/* Whether anything that moves comes near the ball. */
bool scene_disturbs(const Scene *scene, Vec3 centre, double radius);
/* Takes the ball out of the planes, as they lie at the step's end. */
Vec3 scene_lift(const Scene *scene, Vec3 centre, double radius);
