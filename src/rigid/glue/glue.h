/* Glue and holds.
 *
 * Bonds join the bodies that touch at time 0 (bonds.c). The pieces that they connect move as one rigid cluster, or stay
 * with the static or prescribed body that they are glued to (clusters.c). After each cycle, what the contacts, joints
 * and forces did to the pieces (loads.c) gives the stress in each bond. If any is overloaded, the worst break, and the
 * cycle is solved again (breaking.c). A hold pins a piece until something releases it (holds.c). */
#pragma once

#include "rigid/cycle.h"
#include "rigid/roster.h"
#include "rigid/stress/stress.h"

/* The keys of a body's `glue` and `hold` sections. */
extern const Key glue_keys[];
extern const Key hold_keys[];

static inline bool body_is_loose_piece(const Body *body)
{
  return body->glued && body_motion(body) == MOTION_DYNAMIC;
}

/* bonds.c */
/* Checks the names in `to`, and says whether any bond can leave a joint behind. */
PetscErrorCode glue_read(const Rigid *rigid, bool *has_rebar);
/* How far beyond its usual bounds a body must look for those that it is glued to. */
double glue_reach(const Rigid *rigid, const Body *body);
/* Collective. Makes the bonds among the listed pairs. */
PetscErrorCode bonds_make(Rigid *rigid);
int64_t bond_id(const Bond *bond);
/* Removes the marked bonds, and adds the joints that those with rebar leave. */
void bonds_break(Rigid *rigid, const bool *broken);

/* decay.c */
/* From the usage that it would have if it were sound. */
double bond_decayed_usage(const Bond *bond, double usage, double time);

/* clusters.c */
/* The pieces of each cluster in each chunk share a seat. */
typedef struct {
  Meeting meeting;
  int32_t *seats; /* of each owned body, or -1 */
} Gathering;
/* Collective. Seats the glued pieces: all by the given labels, or without labels the moving ones by cluster. */
PetscErrorCode gathering_open(const Rigid *rigid, const int64_t *labels, Gathering *gathering);
PetscErrorCode gathering_close(Gathering *gathering);
/* Collective. Forms the clusters anew where bonds or holds have gone, or with `all` everywhere. They keep their
 * momentum. A piece that is left alone becomes a plain body. */
PetscErrorCode clusters_form(Rigid *rigid, bool all);
/* Collective. Whether the bonds that are not `broken` still connect each cluster. */
PetscErrorCode clusters_stay_whole(Rigid *rigid, const bool *broken, bool *whole);
/* Collective. Forms those of time 0, and warns of starting velocities that an anchor takes away. */
PetscErrorCode clusters_begin(Rigid *rigid);

/* holds.c */
/* Collective. Gives every dynamic body its Glued, held or not. */
PetscErrorCode holds_make(Rigid *rigid);
/* Collective. Releases the due bodies whose time or region has come. */
PetscErrorCode holds_expire(Rigid *rigid);

/* loads.c */
/* What struck a piece in a cycle. */
typedef struct {
  Stride impulse; /* in all */
  double closing; /* the fastest approach */
  bool crushed;
} Blow;
/* Collective. Sums up the transfers for each owned body, and adds them to what the moving pieces have borne. */
PetscErrorCode loads_bear(Rigid *rigid, Cycle cycle, Blow *blows);
/* Collective. Finds the stresses in the bonds of the moving pieces, which the gathering seats. */
PetscErrorCode loads_weigh(Rigid *rigid, Gathering *gathering, StressAim aim);

/* breaking.c */
/* Collective. Makes the bonds, holds and clusters of time 0. The pairs must have been listed. */
PetscErrorCode glue_begin(Rigid *rigid);
/* Collective. As solver_advance, but bonds break and holds give way. */
PetscErrorCode glue_advance(Rigid *rigid, Cycle cycle);

/* parting.c */
/* Collective. Cuts the clusters whose cached bodies are about to part, so that each piece stays on one of them. */
PetscErrorCode glue_follow_hosts(Rigid *rigid);

/* tangles.c */
/* Collective. As pace_update, but bodies that began inside a cluster get contacts that lead them out. */
PetscErrorCode tangles_update_pace(Rigid *rigid);

/* publish.c */
void glue_publish(Rigid *rigid);

/* A body's variables, then x, y and z. */
enum { PLACE_BINDINGS = BODY_BINDINGS + 3 };
static inline void glue_bind(const Rigid *rigid, const Body *body, Vec3 place, Binding bindings[PLACE_BINDINGS])
{
  static const char *const names[] = {"x", "y", "z"};
  body_bind(rigid, body, rigid->time, bindings);
  for (int axis = 0; axis < 3; axis++)
    bindings[BODY_BINDINGS + axis] = (Binding){.name = names[axis], .value = place.at[axis]};
}
