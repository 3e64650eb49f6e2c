/* Rigid bodies, sharded across ranks by island. The result is the same bit for bit on any rank count. */
#pragma once

#include "deck/deck.h"
#include "geometry/mould.h"

typedef struct Rigid Rigid;
struct Recorded;

/* The keys of one entry of `bodies`, and of the `rigid` section. */
extern const Key body_keys[];
extern const Key rigid_keys[];

/* The domain's faces that bodies meet, in the order xlo xhi ylo yhi zlo zhi. All false without a domain. */
typedef struct {
  Bounds box;
  bool closed[6];
  double fluid_density;  /* 0 unless the bodies feel the fluid; see immersion.h */
  bool fluid_has_weight; /* so that its load holds Archimedes' force */
} RigidWalls;

/* Collective. Reads `bodies` and `rigid` below the deck's root, publishes the bodies' views, and adds the gauge of
 * dynamic bodies. `recorded` has an item for each entry, and may be NULL if none has a cache. *rigid is set first, so
 * it must be destroyed even on failure. */
PetscErrorCode rigid_create(World *world, const DeckNode *root, RigidWalls walls, const struct Recorded *recorded,
                            Rigid **rigid);
PetscErrorCode rigid_destroy(Rigid *rigid);

/* How far planes are drawn: over the domain, or without one well beyond where the bodies start. */
Bounds rigid_scene(Bounds domain, Bounds bodies);

/* A stage: takes the bodies from step->start to step->end. */
PetscErrorCode rigid_step(void *rigid, const Step *step);

/* Collective. The longest next step that keeps the bodies accurate; infinite if none can move. */
PetscErrorCode rigid_step_limit(Rigid *rigid, double time, double *dt);

/* The dynamic bodies that this rank owns. */
int64_t rigid_owned_count(const Rigid *rigid);

/* The entry of `bodies` that a body comes from. */
const DeckNode *rigid_body_entry(const Rigid *rigid, int64_t id);
/* The same, but for a cached body without `glue` the entry that made the cache, which says where it cracks. */
const DeckNode *rigid_body_glued_entry(const Rigid *rigid, int64_t id);

/* A body as a fluid sees it. Its point x moves at velocity + spin x (x - centre). */
typedef struct {
  int64_t id;
  const Shape *shape;
  Pose pose; /* of the shape's own frame */
  Vec3 centre, velocity, spin;
  Pose earlier; /* the pose before the latest step; a restart need not restore it */
  bool is_static;
  int32_t owner; /* its rank */
} BodyImage;

/* Writes the ranks that need a body, each once, and returns how many. */
typedef int (*RanksTouching)(const void *context, const BodyImage *body, int *ranks);

/* Each has its own choice of bodies. */
typedef enum { AUDIENCE_FLUID, AUDIENCE_DEBRIS, AUDIENCE_DUST, AUDIENCE_FIRE, AUDIENCE_COUNT } Audience;

/* Collective. Gives each rank the deck's bodies (not the walls) that it needs, in id order. They are valid until the
 * audience's next call, or the next step. A body at rest gives the same bits every time. */
PetscErrorCode rigid_share_bodies(Rigid *rigid, Audience audience, RanksTouching ranks_touching, const void *context,
                                  const BodyImage **bodies, size_t *count);
/* Visits the deck's bodies that this rank owns. */
void rigid_visit_bodies(const Rigid *rigid, void (*visit)(void *context, const BodyImage *body), void *context);
