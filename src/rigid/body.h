/* A body: a copy of one of the deck's entries, or a piece of such a copy. */
#pragma once

#include "fracture/fracture.h"
#include "geometry/mould.h"

/* In the order of the `motion` key's choices. */
typedef enum { MOTION_DYNAMIC, MOTION_STATIC, MOTION_PRESCRIBED } Motion;

/* One entry of the deck's `bodies`. Every rank has them all, so any rank can make a whole copy from its id. */
typedef struct {
  const DeckNode *node, *fracture, *glue, *hold; /* the last three are NULL if absent */
  int64_t first_id, count;                       /* of its bodies, which are pieces if it is fractured */
  int64_t copies, repeat[3];
  Motion motion;
  bool is_plane;
  bool hidden_from_gas, intangible; /* the second: to bodies, walls and debris */
  double impact_time;               /* of its glue; 0 if not given */
  Mould *mould;
  Shape *shape;                    /* of a whole copy; NULL if the copies differ */
  const struct Recorded *recorded; /* if a cache supplies its bodies; it then has no fracture, hold or mould */
} Group;

/* Whether a rank can make any of its bodies from the id. Otherwise only the owner has the shape. */
static inline bool group_is_cast(const Group *group)
{
  return !group->fracture && !group->recorded;
}

enum { WALL_COUNT = 6, WALL_GROUP = -1 }; /* wall f has the id f - WALL_COUNT */
#define WALL_FRICTION 0.6

/* What the expressions for a body's material may use. */
#define BODY_VARIABLES "i j k brick mortar plaster cluster"

static inline bool material_crumbles(Material material)
{
  return material == MATERIAL_MORTAR || material == MATERIAL_PLASTER;
}

/* A velocity and spin, a shift and turn, or a force and torque. */
typedef struct {
  Vec3 velocity, spin;
} Stride;

static inline Stride stride_add_scaled(Stride a, double scale, Stride b)
{
  return (Stride){vec_add_scaled(a.velocity, scale, b.velocity), vec_add_scaled(a.spin, scale, b.spin)};
}

/* A Fold for meetings. */
static inline void stride_fold(void *total, const void *value)
{
  *(Stride *)total = stride_add_scaled(*(Stride *)total, 1, *(const Stride *)value);
}

/* A force and torque that act at `arm` from a point, about that point. */
static inline Stride stride_about(Stride load, Vec3 arm)
{
  return (Stride){load.velocity, vec_add(load.spin, vec_cross(arm, load.velocity))};
}

/* Where something rigid is, and how it moves. */
typedef struct {
  Vec3 centre;
  Quat rotation;
  Vec3 velocity, spin;
} Flight;

/* The longest cycle and sub-step that an island may take next. */
typedef struct {
  double cycle, substep;
} Pace;

/* The pieces that bonds connect. Each has a copy of this with the same bits, so no rank needs them all. Bonds never
 * form after time 0, so the pieces lie as they did then: the point that was at `origin` has gone to flight.centre, and
 * flight.rotation is the turn since. */
typedef struct {
  int64_t id, size; /* the least id of a piece, and their number */
  Motion motion;    /* static or prescribed if it is glued to such a body, or held */
  int64_t anchor;   /* that prescribed body */
  Quat unturn;      /* the inverse of the anchor's rotation at time 0 */
  Vec3 origin;      /* the centre of mass, or the anchor's origin */
  Flight flight;
  double mass;
  Mat3 inertia, inverse_inertia; /* for unit mass, as at time 0 */
} Cluster;

/* What a body has while bonds or a hold are on it. Loads are in the axes of time 0. */
typedef struct {
  Cluster cluster;
  bool held;
  bool rides;                         /* whether it is held to its cluster's anchor, and not in place */
  Vec3 kick;                          /* of a rider, at its release */
  double release_time, release_speed; /* infinite for never */
  Stride forced;                      /* by the deck's forces and a fluid in this cycle; in world axes */
  Stride borne;                       /* the recent mean of what contacts, joints and forces put on it */
  Stride applied;                     /* what its bonds must balance */
  Stride give;                        /* its elastic displacement under that */
} Glued;

/* What the loops over pairs read comes first, so that they fetch little. */
typedef struct {
  Shape *shape;
  Glued *glued; /* or NULL */
  Motion motion;
  bool asleep;
  bool moving;    /* in the cycle that is being solved */
  bool due;       /* to be brought up to the solver's time */
  bool bordering; /* whether another chunk has an edge to it */
  double time;    /* which it has reached; within a step, islands keep their own */
  Pace pace;      /* its island's */
  int64_t chunk;
  double thickness; /* what its tolerances are shares of; a sliver has that of a fair piece */
  double cycle;     /* the longest that its size allows */
  double mass, friction, restitution;
  double rest; /* how long it has been still */
  Vec3 centre; /* of mass */
  Quat rotation;
  Vec3 velocity, spin;

  /* Derived from the above. */
  Vec3 course, swirl; /* the velocity and spin expected of the next cycle */
  double speed;       /* along its course */
  double wander;      /* bounds the speed at which its outline moves other than with `course` */
  Bounds swept;       /* all that it may touch in the next cycle */
  Bounds roomy;       /* the bounds for which its pairs were listed */
  int64_t island;     /* the same name as its chunk, if the island is whole */

  /* What it was made as. */
  int64_t id;
  int32_t group;
  Material material;
  int64_t copy, cell; /* `cell` is what decks call its cluster */
  Pose start;         /* its centre and rotation */

  Stride pull;       /* the acceleration that the deck's forces and a fluid give its carrier */
  Stride fluid_load; /* what it is taken to bear during the step, beside Archimedes' force */
  Vec3 launch;       /* its carrier's velocity before the latest step */
  Pose earlier;      /* of its shape, before the latest step */
  int32_t sender;    /* the rank that it last came from */
} Body;

typedef LIST(Body) Bodies;

static inline Pose body_pose(const Body *body)
{
  return (Pose){vec_sub(body->centre, quat_rotate(body->rotation, body->shape->centre)), body->rotation};
}

static inline Vec3 body_velocity_at(const Body *body, Vec3 arm)
{
  return vec_add(body->velocity, vec_cross(body->spin, arm));
}

/* What moves it now, with glue and holds counted. */
static inline Motion body_motion(const Body *body)
{
  return body->glued ? body->glued->cluster.motion : body->motion;
}

static inline bool body_is_awake(const Body *body)
{
  return body->motion == MOTION_DYNAMIC && !body->asleep;
}

static inline bool body_is_driven(const Body *body)
{
  return body_motion(body) == MOTION_PRESCRIBED &&
         !(vec_is_zero(body->course) && vec_is_zero(body->swirl) && body->wander == 0);
}

/* What a free body moves as one with: its cluster, or just itself. */
typedef struct {
  int64_t id;
  Flight flight;
  double mass;
  const Mat3 *inertia, *inverse_inertia;
} Carrier;

static inline Carrier body_carrier(const Body *body)
{
  if (!body->glued)
    return (Carrier){body->id,
                     {body->centre, body->rotation, body->velocity, body->spin},
                     body->mass,
                     &body->shape->inertia,
                     &body->shape->inverse_inertia};
  const Cluster *cluster = &body->glued->cluster;
  return (Carrier){cluster->id, cluster->flight, cluster->mass, &cluster->inertia, &cluster->inverse_inertia};
}

/* The mass that an impulse on it has to move. */
static inline double body_carried_mass(const Body *body)
{
  if (body_motion(body) != MOTION_DYNAMIC) return INFINITY;
  return body->glued ? body->glued->cluster.mass : body->mass;
}

/* Puts the body's carrier there, and the body with it. */
void body_carry(Body *body, Flight flight);
/* About its centre, in world axes. */
Vec3 body_angular_momentum(const Body *body);
