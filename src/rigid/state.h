/* The rigid solver's state on one rank.
 *
 * An island is a set of dynamic bodies that pairs, joints and bonds connect. It sleeps as a whole, and advances in
 * cycles of its own length. A small island is one chunk, and a large one is cut into several. A chunk is what a rank
 * owns. */
#pragma once

#include "core/exchange.h"
#include "rigid/edges.h"
#include "rigid/forces/forces.h"
#include "rigid/joints/joints.h"
#include "rigid/meeting.h"
#include "rigid/rigid.h"

typedef struct {
  const int32_t *items;
  int32_t count;
} Span;

typedef struct {
  int64_t name;
  Span members, pairs, joints;
  int32_t seat;   /* in Rigid.islands */
  double cycle;   /* the least of its members' */
  bool split;     /* whether its island has other chunks */
  bool near_path; /* whether it has a pair with a prescribed body */

  bool due, moving; /* whether any member is */
} Chunk;

/* The dynamic bodies on other ranks that this rank's edges name. */
typedef struct {
  LIST(int64_t) ids;
  LIST(int32_t) ranks;
  Route route;
  int32_t *wanted; /* the owned body that each arrival asks for */
} Halo;

typedef struct {
  int64_t id;
  Shape *shape;
} LentShape;

typedef LIST(LentShape) LentShapes;

/* The bodies that an audience has on this rank. */
typedef struct {
  LIST(BodyImage) images;
  LentShapes shapes;
} Showing;

typedef LIST(Pair) Pairs;
typedef struct Solver Solver;
typedef struct Immersion Immersion;
typedef struct Replay Replay;

struct Rigid {
  World *world;
  LIST(Group) groups;
  RigidWalls walls;
  Shape wall_shapes[WALL_COUNT];
  Bounds scene;          /* how far planes are drawn */
  Bounds dynamic_bounds; /* at time 0 */
  bool may_sleep;
  int crack_passes;
  bool has_pieces, has_bonds, has_holds;             /* in the deck */
  bool has_intangibles;                              /* likewise */
  bool has_recorded;                                 /* bodies from a cache */
  bool has_glue;                                     /* bonds or holds */
  bool has_joints;                                   /* or rebar */
  int64_t id_count, dynamic_count, prescribed_count; /* on all ranks */

  /* Every tolerance is a multiple of a body's size or of these, so a scene behaves the same at any scale. */
  double length;       /* the size of the smallest dynamic body */
  double acceleration; /* gravity's, or the Earth's if that is more */
  double cycle;        /* the longest cycle of any body */
  double mean_reach;   /* of the dynamic bodies. Its bits depend on the ranks, so no result may depend on it */

  double time;
  double path_cycle;        /* the longest cycle that prescribed bodies and forces allow from now */
  bool any_awake;           /* on any rank */
  bool stale;               /* whether this rank's edges have changed, so that the chunks must be planned again */
  bool strayed;             /* whether a body has left its roomy bounds */
  bool regrouped;           /* whether bodies have changed rank or cluster since the loads on bonds were last found */
  bool is_dealt;            /* whether they have left their home ranks */
  int cycles_since_listing; /* of all the pairs */
  bool warned_of_overlap;
  bool is_untangled;              /* whether no body is left inside a cluster */
  Vec3 gravity;                   /* in a checkpoint: that under which the sleepers came to rest, */
  uint8_t walls_then[WALL_COUNT]; /* and the faces that were closed */
  bool disturbed;                 /* whether a restart has changed what they rest on */

  /* First the bodies that this rank owns, in order of id. Then ghosts, which are copies of those in the halo. Then
   * guests, made from the deck: the planes, and the static and prescribed bodies that this rank's edges name. */
  Bodies bodies;
  size_t owned, first_guest;
  Halo halo;

  Pairs pairs; /* in order of id_a, then id_b */
  LIST(Contact) contacts;
  LIST(int32_t) spare_contacts;
  PartPairs near_parts;   /* scratch */
  LIST(Bond) bonds;       /* unbroken; in the same order */
  Joints joints;          /* in order of id */
  LIST(Edge) joint_edges; /* one for each; a broken joint's has no ends */
  LIST(Transfer) transfers;
  struct Stress *stress;
  Replay *replay;         /* or NULL */
  Forces *forces;         /* or NULL */
  double fluid_density;   /* 0 unless the bodies feel a fluid */
  double lifting_density; /* the same, or 0 if the fluid's load holds Archimedes' force */
  Immersion *immersion;   /* while that follows their step */

  LIST(Chunk) chunks;
  Buckets chunk_members, chunk_pairs, chunk_joints;
  Meeting islands; /* a seat for each island that has chunks here */

  Solver *solver;
  bool is_shown; /* to any audience */
  Showing showings[AUDIENCE_COUNT];
};

/* Whether bodies have a `pull`. */
static inline bool rigid_is_pulled(const Rigid *rigid)
{
  return rigid->forces || rigid->fluid_density > 0;
}

static inline Body *chunk_member(const Rigid *rigid, const Chunk *chunk, int32_t number)
{
  return &rigid->bodies.items[chunk->members.items[number]];
}

/* The same, for a loop over the members that reads the first `bytes` of each. */
ALWAYS_INLINE Body *chunk_member_in_turn(const Rigid *rigid, const Chunk *chunk, int32_t number, size_t bytes)
{
  enum { AHEAD = 6 };
  if (number + AHEAD < chunk->members.count) prefetch(chunk_member(rigid, chunk, number + AHEAD), bytes);
  return chunk_member(rigid, chunk, number);
}

/* Likewise, for a loop over the owned bodies. */
ALWAYS_INLINE Body *owned_in_turn(const Rigid *rigid, size_t index, size_t bytes)
{
  enum { AHEAD = 6 };
  if (index + AHEAD < rigid->owned) prefetch(&rigid->bodies.items[index + AHEAD], bytes);
  return &rigid->bodies.items[index];
}

/* The rank that has the body at time 0, before the first listing, and after a restart. */
static inline int32_t home_rank(const Rigid *rigid, int64_t id)
{
  return (int32_t)(((id + 1) * rigid->world->ranks - 1) / rigid->id_count);
}
