/* Which bodies are near each other, and where they touch. */
#pragma once

#include "rigid/state.h"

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

/* contacts.c */
/* Returns the longest cycle that the chunk's pairs allow. With `only_missing`, leaves the pairs that have contacts. */
double contacts_update(Rigid *rigid, const Chunk *chunk, bool only_missing);
/* Adds a copy of the contact after the pair's others. */
void contact_append(Rigid *rigid, Pair *pair, const Contact *contact);
void contacts_close(Rigid *rigid, Pair *pair);
/* Replaces the pair's contacts by one at the centres, so that the bodies slide out through each other. */
void contacts_untangle(Rigid *rigid, Pair *pair, Vec3 normal);
