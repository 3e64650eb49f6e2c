/* The graph of bodies and edges across ranks, and the copies of bodies that it calls for. */
#pragma once

#include "rigid/state.h"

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
/* Collective. Frees the sets, and returns for each of their members the least id that is connected to it on
 * any rank. */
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
