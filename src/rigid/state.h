/* What the files of the rigid solver share.
 *
 * An island is a set of dynamic bodies that pairs, joints and bonds connect. It sleeps as a whole, and advances in
 * cycles of its own length. A small island is one chunk, and a large one is cut into several. A chunk is what a rank
 * owns. A cycle (cycle.c) solves the contacts in a few sub-steps (solver.c), then surveys the new poses: broad.c lists
 * the pairs whose roomy bounds overlap, when a body has left its own plan.c      finds their islands, cuts those into
 * chunks, and deals the chunks out; shard.c moves them contacts.c  finds where the pairs touch pace.c      sets each
 * island's next cycle, or puts it to sleep Chunks depend on the scene alone. Within one, lists and sums run in order of
 * id, and between them in order of their names (meeting.h). So no bit depends on which rank holds what. */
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
typedef LIST(Pair) Pairs;
typedef struct Solver Solver;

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
  Forces *forces; /* or NULL */

  LIST(Chunk) chunks;
  Buckets chunk_members, chunk_pairs, chunk_joints;
  Meeting islands; /* a seat for each island that has chunks here */

  Solver *solver;
  bool is_shown; /* to a fluid */
  LIST(BodyImage) images;
  LentShapes image_shapes;
};

static inline Body *chunk_member(const Rigid *rigid, const Chunk *chunk, int32_t number)
{
  return &rigid->bodies.items[chunk->members.items[number]];
}

/* The rank that has the body at time 0, before the first listing, and after a restart. */
static inline int32_t home_rank(const Rigid *rigid, int64_t id)
{
  return (int32_t)(((id + 1) * rigid->world->ranks - 1) / rigid->id_count);
}

/* groups.c. Ids are not yet set. */
PetscErrorCode groups_read(Rigid *rigid, const DeckNode *section);
int32_t group_of(const Rigid *rigid, int64_t id);
/* False for NO_BODY. */
bool id_is_dynamic(const Rigid *rigid, int64_t id);
/* The edge between bodies that are at home. */
Edge edge_at_home(const Rigid *rigid, int64_t id_a, int64_t id_b);
/* i, j, k, t, brick, mortar, plaster and cluster, for a body that has its group, copy, cell and material. */
enum { BODY_BINDINGS = 8 };
void body_bind(const Rigid *rigid, const Body *body, double time, Binding bindings[BODY_BINDINGS]);

/* bodies.c */
/* Makes a copy, or with `piece` a piece of `whole`, as at time 0. The body must have its id, group and copy. It takes
 * the piece's shape, and must be released, also on failure. */
PetscErrorCode body_make_copy(const Rigid *rigid, Body *body);
PetscErrorCode body_make_piece(const Rigid *rigid, const Body *whole, const Piece *piece, Body *body);
/* The same for a wall, or a body of a group that is not fractured. */
PetscErrorCode body_make(const Rigid *rigid, int64_t id, Body *body);
/* Whether its centre lies beyond that face of the domain. */
bool body_is_beyond(const Rigid *rigid, const Body *body, int face);
extern const char *const wall_names[WALL_COUNT];
void body_release(const Rigid *rigid, Body *body);
/* The index of an owned body, or -1. */
int32_t body_find(const Rigid *rigid, int64_t id);
int bodies_compare(const void *a, const void *b);

/* shapes.c */
typedef struct {
  int64_t id;
  int32_t owner;
  Shape **shape;
} ShapeWish;
typedef LIST(ShapeWish) ShapeWishes;
/* The shape of a whole copy. Every shape goes back through shape_return. */
PetscErrorCode shape_borrow(const Rigid *rigid, int32_t group, int64_t copy, Shape **shape);
void shape_return(const Rigid *rigid, int32_t group, Shape *shape);
/* Collective. Grants the wishes, and frees their list. */
PetscErrorCode shapes_fetch(const Rigid *rigid, ShapeWishes *wishes);

/* populate.c */
/* Collective. Numbers the bodies, makes each on its home rank, and sets the scales. */
PetscErrorCode populate(Rigid *rigid);
/* A sheet counts as a few times its thickness. */
double body_size(const Body *body);

/* path.c. For a prescribed body, or a piece that is glued to one. */
/* Puts it where it is at that time. */
PetscErrorCode path_follow(const Rigid *rigid, Body *body, double time);
/* The steady motion that takes it through an interval. */
Stride path_stride(const Rigid *rigid, const Body *body, double start, double duration);
/* For how long from rigid->time, between the given bounds, it stays within `tolerance` of steady motion. */
double path_steady_time(const Rigid *rigid, const Body *body, double tolerance, double least, double most);
/* Sets `origin` and `unturn` of a cluster that has its anchor. */
void path_mount(const Rigid *rigid, Cluster *cluster);
/* A guest as it was at that time, perhaps in `scratch`. Any other body is returned as it is. */
const Body *body_at(const Rigid *rigid, const Body *body, double time, Body *scratch);

/* room.c */
/* Sets `swept` and `wander`, and the course of a body that has no path. */
void body_sweep(Body *body);
/* Whether the box reaches into what the body sweeps. */
bool body_may_meet(const Body *body, const Bounds *bounds);
/* Sets `roomy`. */
void body_make_room(Body *body);
/* The same, unless the old bounds are nearly as good. Says whether they have changed. */
bool body_renew_room(Body *body);

/* broad.c */
/* Collective. Lists the pairs afresh. Their b is an index on rank_b until shard_bodies has run. */
PetscErrorCode broad_list_pairs(Rigid *rigid);
/* Collective. The same, when only the owned bodies that are marked have new bounds. The marks have room for the halo.
 * Says whether this rank's list has changed; if not, it needs no shard_bodies. */
PetscErrorCode broad_amend_pairs(Rigid *rigid, bool *renewed, bool *changed);

/* halo.c */
typedef struct {
  char *first;
  size_t count, stride;
} EdgeList;
enum { EDGES_OF_PAIRS, EDGES_OF_JOINTS, EDGES_OF_BONDS, EDGE_LISTS };
EdgeList edge_list(const Rigid *rigid, int which);
static inline Edge *edge_at(EdgeList list, size_t index)
{
  return (Edge *)(list.first + index * list.stride);
}

/* Collective. Finds the halo, and gives the edges the indices of their dynamic ends. */
PetscErrorCode halo_open(Rigid *rigid);
PetscErrorCode halo_close(Halo *halo);
/* Collective. `values` has an entry for each owned body, then each in the halo; those get their owners'. */
PetscErrorCode halo_fetch(Rigid *rigid, void *values, size_t size);
/* Disjoint sets of the owned bodies and the halo, for halo_label. */
int32_t *halo_sets_new(const Rigid *rigid);
void halo_join(const Rigid *rigid, int which_edges, int32_t *sets);
/* Collective. Frees the sets, and returns for each of their members the least id that is connected to it on any rank.
 */
PetscErrorCode halo_label(Rigid *rigid, int32_t *sets, int64_t **labels);

/* guests.c */
/* A body on its way to another rank. Without glue in the deck, only the first part travels. */
typedef struct {
  Body body;
  Glued glued;
} BodyParcel;
size_t body_parcel_size(const Rigid *rigid);
void body_pack(const Body *body, BodyParcel *parcel);
/* Keeps the body's shape. */
void body_unpack(const BodyParcel *parcel, Body *body);
/* Takes the ghosts and guests out of the list of bodies. */
Bodies guests_dismiss(Rigid *rigid);
/* Collective. Adds the ghosts and guests that the edges need, taking what it can from the former ones. */
PetscErrorCode guests_invite(Rigid *rigid, Bodies *former);
/* Collective. */
PetscErrorCode ghosts_refresh(Rigid *rigid);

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

/* contacts.c */
/* Returns the longest cycle that the chunk's pairs allow. With `only_missing`, leaves the pairs that have contacts. */
double contacts_update(Rigid *rigid, const Chunk *chunk, bool only_missing);
/* Adds a copy of the contact after the pair's others. */
void contact_append(Rigid *rigid, Pair *pair, const Contact *contact);
void contacts_close(Rigid *rigid, Pair *pair);
/* Replaces the pair's contacts by one at the centres, so that the bodies slide out through each other. */
void contacts_untangle(Rigid *rigid, Pair *pair, Vec3 normal);

/* pace.c */
/* Counts the time for which a body that has just moved by `shift` has been still. */
void body_note_rest(const Rigid *rigid, Body *body, Stride shift, double duration);
/* Collective. After a listing: wakes the sleepers that have joined an island which is awake, and makes due the bodies
 * that lag behind others of their island. Says whether any rank has those. */
PetscErrorCode pace_reconcile(Rigid *rigid, bool *any_due);
/* Collective. Updates the contacts and pace of the islands that are at rigid->time, and their sleep. */
PetscErrorCode pace_update(Rigid *rigid);
/* Collective. Moves rigid->time on to the end of the next cycle of any island, and makes due those that stop there. */
PetscErrorCode pace_next(Rigid *rigid, double end);

/* solver.c */
typedef struct {
  double start, duration;
  int substeps;
  bool any_split; /* whether a split island is moving, on any rank */
} Cycle;
/* Collective. Takes the moving bodies through the cycle, and lists the transfers. */
PetscErrorCode solver_advance(Rigid *rigid, Cycle cycle);
void solver_free(Solver *solver);

/* pull.c. Both are collective, and need forces. */
/* Sets the `pull` of the moving bodies. */
PetscErrorCode pull_bodies(Rigid *rigid, Cycle cycle);
/* Ends the rest of the bodies that the forces are about to stir. */
PetscErrorCode pull_sleepers(Rigid *rigid);

/* cycle.c */
/* Collective. Prepares the first cycle. */
PetscErrorCode cycle_begin(Rigid *rigid);
/* Collective. Derives the rest from restored bodies and edges. */
PetscErrorCode cycle_resume(Rigid *rigid);

/* checkpoint.c */
void checkpoint_register(Rigid *rigid);
/* publish.c */
void publish_bodies(Rigid *rigid);
/* gauge.c */
PetscErrorCode gauge_bodies(void *rigid, const Step *step, Columns *columns);
/* share.c */
void images_release(Rigid *rigid);
