/* What the files of the rigid solver share.
 *
 * Time advances in cycles. A cycle solves the contacts in a few sub-steps (solver.c), then surveys the new poses:
 *   broad.c     lists the pairs whose roomy bounds overlap, when a body has left its own
 *   shard.c     brings the bodies that those pairs connect onto one rank
 *   contacts.c  finds where the pairs touch
 *   islands.c   groups the bodies that touch, and puts groups to sleep
 * Lists are kept in order of id, and every sum runs in that order, so no bit depends on which rank holds a body. */
#pragma once

#include "core/exchange.h"
#include "geometry/collide.h"
#include "rigid/rigid.h"

/* In the order of the `motion` key's choices. */
typedef enum { MOTION_DYNAMIC, MOTION_STATIC, MOTION_PRESCRIBED } Motion;

/* One entry of the deck's `bodies`. Every rank has them all, so any rank can make a body or its shape from an id. */
typedef struct {
  const DeckNode *node;
  int64_t first_id, count, repeat[3];
  Motion motion;
  bool is_plane;
  Mould *mould;
  Shape *shape; /* NULL if the copies differ, and each has its own */
} Group;

enum { WALL_COUNT = 6, WALL_GROUP = -1 }; /* wall f has the id f - WALL_COUNT */

typedef struct {
  int64_t id;
  int32_t group;
  Motion motion;
  Vec3 centre; /* of mass */
  Quat rotation;
  Vec3 velocity, spin;
  Vec3 start;
  double mass, friction, restitution;
  double rest; /* how long it has been still */
  bool asleep;

  /* Derived from the above. */
  Shape *shape;
  Vec3 course, swirl; /* the velocity and spin expected of the next cycle */
  Pose earlier;       /* of its shape, before the latest step */
  double wander;      /* bounds the speed at which its outline moves other than with `course` */
  Bounds swept;       /* all that it may touch in the next cycle */
  Bounds roomy;       /* the bounds for which its pairs were listed */
  int32_t island;     /* the index of its island's first body */
} Body;

typedef LIST(Body) Bodies;

typedef struct {
  Vec3 velocity, spin;
} Stride;

typedef struct {
  Vec3 on_a, on_b;   /* from each body's centre, in its own axes */
  Vec3 arm_a, arm_b; /* the same in world axes */
  double separation;
  double push; /* the impulses on b in the last sub-step: along the normal, */
  Vec3 grip;   /* and across it */
} ContactPoint;

typedef struct {
  int count;
  bool normal_on_b;
  Vec3 normal, own_normal; /* from a to b: in world axes, and in those of the body that it turns with */
  Pose made_at;            /* of the smaller body in the larger's frame, when the points were found */
  double margin;           /* within which they were sought; negative if they cannot be used again */
  double substep;          /* the time over which the impulses acted */
  ContactPoint points[MANIFOLD_POINTS];
} Contact;

enum { NO_CONTACT = -1, NO_RANK = -1 };

/* Bodies that are near each other. a is dynamic, and has the lower id if b is too. a's rank holds the pair. */
typedef struct {
  int64_t id_a, id_b;
  int32_t a, b;    /* indices of bodies */
  int32_t rank_b;  /* b's owner when the pair was found, or NO_RANK if b is not dynamic */
  int32_t contact; /* an index, or NO_CONTACT */
  /* Copied from the contact, so that most loops need not fetch it. */
  int32_t point_count;
  bool hit;          /* whether the bodies are closing fast enough for a blow in the next cycle */
  double separation; /* the least */
} Pair;

typedef struct {
  Pair pair;
  Contact contact;
} PairParcel;

typedef struct {
  int64_t id;
  Shape *shape;
} LentShape;

typedef LIST(LentShape) LentShapes;
typedef LIST(Pair) Pairs;
typedef struct Solver Solver;

struct Rigid {
  World *world;
  LIST(Group) groups;
  RigidWalls walls;
  Shape wall_shapes[WALL_COUNT];
  Bounds scene; /* how far planes are drawn */
  bool may_sleep;
  int64_t dynamic_count, prescribed_count; /* on all ranks */

  /* Every tolerance is a multiple of a body's size or of these, so a scene behaves the same at any scale. */
  double length;       /* the size of the smallest dynamic body */
  double acceleration; /* gravity's, or the Earth's if that is more */
  double cycle;        /* the longest cycle */

  double time;
  double cycle_limit; /* the longest that the next cycle may be */
  bool any_awake;     /* on any rank */
  int cycles_since_listing;
  bool warned_of_overlap;
  Vec3 gravity;   /* under which the sleepers came to rest */
  bool disturbed; /* whether a restart has changed what they rest on */

  /* First the bodies that this rank owns, then its guests: copies of the planes, and of the static and prescribed
   * bodies that its pairs name. Each part is in order of id. */
  Bodies bodies;
  size_t owned;
  Pairs pairs; /* in order of id_a, then id_b */
  LIST(Contact) contacts;
  LIST(int32_t) spare_contacts;

  Solver *solver;
  LIST(BodyImage) images;
  LentShapes image_shapes;
};

/* Contacts are found before bodies touch by this share of their size. It also covers a cycle's fall from rest. */
#define SKIN 0.02

static inline Pose body_pose(const Body *body)
{
  return (Pose){vec_sub(body->centre, quat_rotate(body->rotation, body->shape->centre)), body->rotation};
}

static inline bool body_is_awake(const Body *body)
{
  return body->motion == MOTION_DYNAMIC && !body->asleep;
}

static inline bool body_is_driven(const Body *body)
{
  return body->motion == MOTION_PRESCRIBED &&
         !(vec_is_zero(body->course) && vec_is_zero(body->swirl) && body->wander == 0);
}

/* The length against which a pair's overlaps and gaps count as small. */
static inline double pair_size(const Body *a, const Body *b)
{
  return b->motion == MOTION_DYNAMIC ? lesser(a->shape->thickness, b->shape->thickness) : a->shape->thickness;
}

/* Contacts lie scattered in memory, so loops over them ask for each a few turns ahead. */
static inline void contact_prefetch(const Contact *contact)
{
  for (size_t byte = 0; byte < sizeof *contact; byte += 64) __builtin_prefetch((const char *)contact + byte);
}

/* rigid.c */
/* The rank that makes the body at time 0. */
int home_rank(const Rigid *rigid, int64_t id);
/* Collective. Drops all bodies and pairs, and makes the bodies as at time 0. */
PetscErrorCode rigid_remake_bodies(Rigid *rigid);
/* Collective. Derives the rest from restored bodies and contacts. */
PetscErrorCode rigid_resume(Rigid *rigid);

/* checkpoint.c */
void checkpoint_register(Rigid *rigid);

/* bodies.c */
PetscErrorCode groups_read(Rigid *rigid, const DeckNode *section);
/* The body as the deck gives it at time 0. It must be released, also on failure. */
PetscErrorCode body_make(const Rigid *rigid, int64_t id, Body *body);
void body_release(const Rigid *rigid, Body *body);
/* A shape goes back through shape_return. */
PetscErrorCode shape_borrow(const Rigid *rigid, int32_t group, int64_t id, Shape **shape);
void shape_return(const Rigid *rigid, int32_t group, Shape *shape);
int32_t group_of(const Rigid *rigid, int64_t id);
/* i, j, k and t */
void bind_copy(const Group *group, int64_t id, double time, Binding bindings[4]);
/* The index of the id among bodies in order of id, or -1. */
int32_t bodies_find(const Body *bodies, size_t count, int64_t id);
int bodies_compare(const void *a, const void *b);

/* path.c */
/* Puts a prescribed body where it is at rigid->time. */
PetscErrorCode path_follow(const Rigid *rigid, Body *body);
/* The steady motion that takes it through an interval which starts `delay` after rigid->time. */
Stride path_stride(const Rigid *rigid, const Body *body, double delay, double duration);
/* For how long, between the given bounds, it stays within `tolerance` of steady motion. */
double path_steady_time(const Rigid *rigid, const Body *body, double tolerance, double least, double most);

/* broad.c */
/* Sets `swept` and `wander`, and a dynamic body's course. */
void body_sweep(const Rigid *rigid, Body *body);
/* Whether the box reaches into what the body sweeps. */
bool body_may_meet(const Body *body, const Bounds *bounds);
/* Sets `roomy`. */
void body_make_room(const Rigid *rigid, Body *body);
/* Collective. Lists the pairs afresh. Their b is an index on rank_b until shard_bodies has run. */
PetscErrorCode broad_list_pairs(Rigid *rigid);

/* shard.c */
/* Collective. Moves bodies until no pair spans two ranks, evens out the load, and fetches the guests. */
PetscErrorCode shard_bodies(Rigid *rigid);

/* Collective. Delivers PairParcels, and adds them to the pairs. */
PetscErrorCode pairs_deliver(Rigid *rigid, Outbox *outbox);

/* plan.c */
/* Collective. The rank that each owned body should go to. */
PetscErrorCode plan_owners(const Rigid *rigid, int *owners);

/* contacts.c */
/* Returns the longest cycle that this rank's pairs allow. */
double contacts_update(Rigid *rigid);
Contact *contact_open(Rigid *rigid, Pair *pair);
void contact_close(Rigid *rigid, Pair *pair);

/* islands.c */
/* Returns whether any body of this rank is awake. */
bool islands_update(Rigid *rigid);
/* Counts the time for which a body that has just moved by `shift` has been still. */
void body_note_rest(const Rigid *rigid, Body *body, Vec3 shift, Vec3 turn, double duration);

/* solver.c */
void solver_advance(Rigid *rigid, double duration);
void solver_free(Solver *solver);

/* publish.c */
void publish_bodies(Rigid *rigid);
/* share.c */
void images_release(Rigid *rigid);
