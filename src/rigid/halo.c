/* The graph of bodies and edges across ranks. Its nodes on a rank are the owned bodies, then the halo. */
#include <string.h>

#include "rigid/halo.h"

EdgeList edge_list(const Rigid *rigid, int which)
{
  if (which == EDGES_OF_PAIRS) return (EdgeList){(char *)rigid->pairs.items, rigid->pairs.count, sizeof(Pair)};
  if (which == EDGES_OF_BONDS) return (EdgeList){(char *)rigid->bonds.items, rigid->bonds.count, sizeof(Bond)};
  return (EdgeList){(char *)rigid->joint_edges.items, rigid->joint_edges.count, sizeof(Edge)};
}

/* The owned bodies' ids, apart from the bodies so that they stay in cache. The table is filled when a guess fails. */
typedef struct {
  int64_t *ids;
  size_t count;
  Index table;
} Roll;

static int32_t roll_find(Roll *roll, int64_t id, int32_t guess)
{
  if ((size_t)guess < roll->count && roll->ids[guess] == id) return guess;
  for (size_t i = roll->table.count; i < roll->count; i++) index_set(&roll->table, roll->ids[i], (int32_t)i);
  return index_find(&roll->table, id);
}

static int32_t place_in_halo(Halo *halo, Index *places, const Edge *edge)
{
  const int32_t known = index_find(places, edge->id_b);
  if (known >= 0) return known;
  index_set(places, edge->id_b, (int32_t)halo->ids.count);
  LIST_PUSH(halo->ids, edge->id_b);
  LIST_PUSH(halo->ranks, edge->rank_b);
  return (int32_t)halo->ids.count - 1;
}

static void index_edges(Rigid *rigid, Roll *roll)
{
  Index places = {0};
  for (int which = 0; which < EDGE_LISTS; which++) {
    const EdgeList list = edge_list(rigid, which);
    for (size_t i = 0; i < list.count; i++) {
      Edge *edge = edge_at(list, i);
      edge->a = edge->id_a == NO_BODY ? -1 : roll_find(roll, edge->id_a, edge->a);
      if (edge->rank_b == rigid->world->rank)
        edge->b = roll_find(roll, edge->id_b, edge->b);
      else
        edge->b = edge->rank_b == NO_RANK ? -1 : (int32_t)rigid->owned + place_in_halo(&rigid->halo, &places, edge);
    }
  }
  free(places.slots);
}

PetscErrorCode halo_open(Rigid *rigid)
{
  Halo *halo = &rigid->halo;
  Roll roll = {NEW(int64_t, rigid->owned), .count = rigid->owned};
  PetscFunctionBeginUser;
  PetscCall(halo_close(halo));
  for (size_t i = 0; i < rigid->owned; i++) roll.ids[i] = rigid->bodies.items[i].id;
  index_edges(rigid, &roll);
  PetscCall(route_open(rigid->world, halo->ranks.items, halo->ranks.count, &halo->route));
  int64_t *asked = NEW(int64_t, halo->route.received);
  PetscCall(route_forward(&halo->route, halo->ids.items, sizeof(int64_t), asked));
  halo->wanted = NEW(int32_t, halo->route.received);
  for (size_t i = 0; i < halo->route.received; i++) halo->wanted[i] = roll_find(&roll, asked[i], -1);
  free(asked);
  free(roll.table.slots);
  free(roll.ids);
  PetscFunctionReturn(0);
}

PetscErrorCode halo_close(Halo *halo)
{
  PetscFunctionBeginUser;
  PetscCall(route_close(&halo->route));
  free(halo->wanted);
  free(halo->ranks.items);
  free(halo->ids.items);
  *halo = (Halo){0};
  PetscFunctionReturn(0);
}

PetscErrorCode halo_fetch(Rigid *rigid, void *values, size_t size)
{
  Halo *halo = &rigid->halo;
  char *answers = memory_resize(NULL, halo->route.received, size), *bytes = values;
  PetscFunctionBeginUser;
  for (size_t i = 0; i < halo->route.received; i++)
    memcpy(answers + size * i, bytes + size * (size_t)halo->wanted[i], size);
  PetscCall(route_back(&halo->route, answers, size, bytes + size * rigid->owned));
  free(answers);
  PetscFunctionReturn(0);
}

int32_t *halo_sets_new(const Rigid *rigid)
{
  return sets_new(rigid->owned + rigid->halo.ids.count);
}

void halo_join(const Rigid *rigid, int which_edges, int32_t *sets)
{
  const EdgeList list = edge_list(rigid, which_edges);
  for (size_t i = 0; i < list.count; i++)
    if (edge_at(list, i)->rank_b != NO_RANK) sets_join(sets, edge_at(list, i)->a, edge_at(list, i)->b);
}

static bool lower_label(int64_t *label, int64_t offered)
{
  if (offered >= *label) return false;
  *label = offered;
  return true;
}

/* Collective. Each node of the halo and its owner tell each other the labels of their sets. */
static PetscErrorCode trade_labels(Halo *halo, const int32_t *roots, size_t owned, int64_t *labels, int *changed)
{
  int64_t *told = NEW(int64_t, halo->ids.count), *heard = NEW(int64_t, halo->route.received);
  PetscFunctionBeginUser;
  for (size_t i = 0; i < halo->ids.count; i++) told[i] = labels[roots[owned + i]];
  PetscCall(route_forward(&halo->route, told, sizeof *told, heard));
  for (size_t i = 0; i < halo->route.received; i++) *changed |= lower_label(&labels[roots[halo->wanted[i]]], heard[i]);
  for (size_t i = 0; i < halo->route.received; i++) heard[i] = labels[roots[halo->wanted[i]]];
  PetscCall(route_back(&halo->route, heard, sizeof *told, told));
  for (size_t i = 0; i < halo->ids.count; i++) *changed |= lower_label(&labels[roots[owned + i]], told[i]);
  free(heard);
  free(told);
  PetscFunctionReturn(0);
}

/* A label crosses a rank or two in each round, so the rounds grow with the width of an island in ranks. */
PetscErrorCode halo_label(Rigid *rigid, int32_t *sets, int64_t **result)
{
  const size_t owned = rigid->owned, count = owned + rigid->halo.ids.count;
  int64_t *labels = *result = NEW(int64_t, count);
  PetscFunctionBeginUser;
  for (size_t i = 0; i < count; i++) {
    sets[i] = sets[sets[i]]; /* a parent comes before its child, so this is the root */
    labels[i] = i < owned ? rigid->bodies.items[i].id : rigid->halo.ids.items[i - owned];
    lower_label(&labels[sets[i]], labels[i]);
  }
  for (int changed = rigid->world->ranks > 1; changed;) {
    changed = false;
    PetscCall(trade_labels(&rigid->halo, sets, owned, labels, &changed));
    PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &changed, 1, MPI_INT, MPI_MAX, rigid->world->comm));
  }
  for (size_t i = 0; i < count; i++) labels[i] = labels[sets[i]];
  free(sets);
  PetscFunctionReturn(0);
}
