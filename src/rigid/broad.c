/* Which bodies are near each other: those whose roomy bounds overlap. Space is cut into coarse cells that are dealt to
 * the ranks by a hash. A body's bounds go to the ranks of the cells that they cover, and a pair is reported by the rank
 * that has the lower corner of its overlap. Only the pairs of bodies with new bounds are sought again. */
#include "rigid/halo.h"
#include "rigid/near.h"
#include "rigid/tree.h"

#define BODIES_A_CELL_SIDE 12
#define MOST_CELLS_A_BODY 512 /* a larger body goes to every rank */

typedef struct {
  Bounds bounds;
  int64_t id;
  int32_t index, rank; /* NO_RANK unless the body is dynamic */
  bool sought;
} Proxy;

typedef struct {
  double side;
  int ranks;
} Cells;

static int64_t cell_along(Cells cells, double coordinate)
{
  return (int64_t)floor(clamp(coordinate / cells.side, -1e15, 1e15));
}

static int cell_rank(Cells cells, int64_t i, int64_t j, int64_t k)
{
  return (int)(random_key(random_key((uint64_t)i, (uint64_t)j), (uint64_t)k) % (uint64_t)cells.ranks);
}

/* Other ranks cannot tell whether a prescribed body has new bounds, so its pairs are always sought. */
static bool is_sought(const Rigid *rigid, const bool *renewed, size_t index)
{
  const Body *body = &rigid->bodies.items[index];
  if (!renewed) return body->motion == MOTION_DYNAMIC;
  return body->motion == MOTION_DYNAMIC ? renewed[index] : body->motion == MOTION_PRESCRIBED;
}

/* Collective. The cells follow the dynamic bodies' mean size. They decide who finds a pair, never whether it
 * is found. */
static PetscErrorCode measure_reach(Rigid *rigid)
{
  double reach = 0;
  PetscFunctionBeginUser;
  for (size_t i = 0; i < rigid->owned; i++)
    if (rigid->bodies.items[i].motion == MOTION_DYNAMIC) reach += rigid->bodies.items[i].shape->reach;
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &reach, 1, MPI_DOUBLE, MPI_SUM, rigid->world->comm));
  rigid->mean_reach = reach / (double)rigid->dynamic_count;
  PetscFunctionReturn(0);
}

/* `latest` holds, for each rank, one more than the index of the last body sent there. */
static void send_once(Outbox *outbox, int rank, const Proxy *proxy, int32_t *latest)
{
  if (latest[rank] == proxy->index + 1) return;
  latest[rank] = proxy->index + 1;
  *(Proxy *)outbox_add(outbox, rank) = *proxy;
}

static void send_to_cells(Outbox *outbox, Cells cells, const Proxy *proxy, int32_t *latest)
{
  int64_t first[3], last[3];
  double covered = 1;
  for (int axis = 0; axis < 3; axis++) {
    first[axis] = cell_along(cells, proxy->bounds.lower.at[axis]);
    last[axis] = cell_along(cells, proxy->bounds.upper.at[axis]);
    covered *= (double)(last[axis] - first[axis] + 1);
  }
  if (covered > MOST_CELLS_A_BODY || cells.ranks == 1) {
    for (int rank = 0; rank < cells.ranks; rank++) send_once(outbox, rank, proxy, latest);
    return;
  }
  for (int64_t k = first[2]; k <= last[2]; k++)
    for (int64_t j = first[1]; j <= last[1]; j++)
      for (int64_t i = first[0]; i <= last[0]; i++) send_once(outbox, cell_rank(cells, i, j, k), proxy, latest);
}

static int reporting_rank(Cells cells, const Proxy *a, const Proxy *b)
{
  int64_t cell[3];
  if (cells.ranks == 1) return 0;
  for (int axis = 0; axis < 3; axis++)
    cell[axis] = cell_along(cells, greater(a->bounds.lower.at[axis], b->bounds.lower.at[axis]));
  return cell_rank(cells, cell[0], cell[1], cell[2]);
}

static void report_pairs(Cells cells, int rank, const Proxy *proxies, size_t count, Outbox *outbox)
{
  TreeBox *boxes = memory_resize(NULL, count, sizeof *boxes);
  Overlaps overlaps = {0};
  for (size_t i = 0; i < count; i++) boxes[i] = (TreeBox){proxies[i].bounds, (int32_t)i, proxies[i].sought};
  tree_find_overlaps(boxes, count, &overlaps);
  for (size_t i = 0; i < overlaps.count; i++) {
    const Proxy *a = &proxies[overlaps.items[i].first], *b = &proxies[overlaps.items[i].second];
    if ((a->rank == NO_RANK && b->rank == NO_RANK) || reporting_rank(cells, a, b) != rank) continue;
    if (a->rank == NO_RANK || (b->rank != NO_RANK && b->id < a->id)) SWAP(const Proxy *, a, b);
    *(Pair *)outbox_add(outbox, a->rank) = (Pair){{a->id, b->id, a->index, b->index, b->rank}, .contact = NO_CONTACT};
  }
  free(overlaps.items);
  free(boxes);
}

/* Every rank has the planes, so their pairs need no search. */
static void report_plane_pairs(const Rigid *rigid, const bool *renewed, Outbox *outbox)
{
  for (size_t guest = rigid->first_guest; guest < rigid->bodies.count; guest++) {
    const Body *plane = &rigid->bodies.items[guest];
    if (plane->shape->kind != SHAPE_PLANE) continue;
    for (size_t i = 0; i < rigid->owned; i++) {
      const Body *body = &rigid->bodies.items[i];
      if (renewed && !renewed[i] && plane->motion != MOTION_PRESCRIBED) continue;
      if (body->motion != MOTION_DYNAMIC || !body_may_meet(plane, &body->roomy)) continue;
      *(Pair *)outbox_add(outbox, rigid->world->rank) =
          (Pair){{body->id, plane->id, (int32_t)i, 0, NO_RANK}, .contact = NO_CONTACT};
    }
  }
}

static void sort_by_partner(Pair *pairs, size_t count)
{
  if (count > 32) {
    qsort(pairs, count, sizeof *pairs, edges_compare);
    return;
  }
  for (size_t i = 1; i < count; i++) {
    const Pair pair = pairs[i];
    size_t place = i;
    for (; place > 0 && pairs[place - 1].edge.id_b > pair.edge.id_b; place--) pairs[place] = pairs[place - 1];
    pairs[place] = pair;
  }
}

static Pairs sort_pairs(const Pair *found, size_t count, size_t owned)
{
  Pairs pairs = {memory_resize(NULL, count, sizeof(Pair)), count, count};
  int32_t *keys = memory_resize(NULL, count, sizeof *keys);
  for (size_t i = 0; i < count; i++) keys[i] = found[i].edge.a;
  const Buckets buckets = buckets_new(keys, count, owned);
  for (size_t i = 0; i < count; i++) pairs.items[i] = found[buckets.order[i]];
  for (size_t a = 0; a < owned; a++)
    sort_by_partner(pairs.items + buckets.starts[a], (size_t)(buckets.starts[a + 1] - buckets.starts[a]));
  buckets_free(buckets);
  free(keys);
  return pairs;
}

static bool pair_is_sought(const Rigid *rigid, const bool *renewed, const Pair *pair)
{
  if (!renewed || renewed[pair->edge.a]) return true;
  return pair->edge.rank_b != NO_RANK ? renewed[pair->edge.b] : is_sought(rigid, renewed, (size_t)pair->edge.b);
}

static bool are_known(const Rigid *rigid, const bool *renewed, const Pairs *found)
{
  size_t known = 0;
  for (const Pair *old = rigid->pairs.items; old < rigid->pairs.items + rigid->pairs.count; old++)
    if (pair_is_sought(rigid, renewed, old) && (known == found->count || edges_compare(old, &found->items[known++])))
      return false;
  return known == found->count;
}

/* Puts the pairs that were found in place of those that were sought. One that is in both lists keeps its contacts. */
static void merge_pairs(Rigid *rigid, const bool *renewed, const Pairs *found)
{
  const size_t most = found->count + (renewed ? rigid->pairs.count : 0);
  Pairs merged = {memory_resize(NULL, most, sizeof(Pair)), 0, most};
  const Pair *next = found->items, *const end = found->items + found->count;
  for (Pair *old = rigid->pairs.items; old < rigid->pairs.items + rigid->pairs.count; old++) {
    while (next < end && edges_compare(next, old) < 0) merged.items[merged.count++] = *next++;
    const bool is_found = next < end && !edges_compare(next, old);
    if (is_found) old->edge = next++->edge;
    if (is_found || !pair_is_sought(rigid, renewed, old))
      merged.items[merged.count++] = *old;
    else
      contacts_close(rigid, old);
  }
  while (next < end) merged.items[merged.count++] = *next++;
  free(rigid->pairs.items);
  rigid->pairs = merged;
}

/* Collective. Holds the bounds of all bodies whose pairs are sought, so that the search can pass over most others. */
static PetscErrorCode find_region(const Rigid *rigid, const bool *renewed, Bounds *region)
{
  PetscFunctionBeginUser;
  *region = BOUNDS_EMPTY;
  for (size_t i = 0; i < rigid->owned; i++)
    if (is_sought(rigid, renewed, i) && rigid->bodies.items[i].shape->kind != SHAPE_PLANE)
      *region = bounds_join(*region, rigid->bodies.items[i].roomy);
  region->upper = vec_negate(region->upper);
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, region, 6, MPI_DOUBLE, MPI_MIN, rigid->world->comm));
  region->upper = vec_negate(region->upper);
  PetscFunctionReturn(0);
}

/* Collective. Gives each rank the sought pairs that it holds, in order. */
static PetscErrorCode seek_pairs(const Rigid *rigid, const bool *renewed, Pairs *pairs)
{
  const World *world = rigid->world;
  const Cells cells = {BODIES_A_CELL_SIDE * rigid->mean_reach, world->ranks};
  Outbox bounds = {.record_size = sizeof(Proxy)}, reports = {.record_size = sizeof(Pair)};
  Bounds region;
  Proxy *proxies;
  Pair *found;
  size_t count;
  PetscFunctionBeginUser;
  PetscCall(find_region(rigid, renewed, &region));
  int32_t *latest = NEW(int32_t, world->ranks);
  for (size_t i = 0; i < rigid->owned; i++) {
    const Body *body = &rigid->bodies.items[i];
    if (!bounds_overlap(&body->roomy, &region) || body->shape->kind == SHAPE_PLANE) continue;
    const Proxy proxy = {body->roomy, body->id, (int32_t)i, body->motion == MOTION_DYNAMIC ? world->rank : NO_RANK,
                         is_sought(rigid, renewed, i)};
    send_to_cells(&bounds, cells, &proxy, latest);
  }
  free(latest);
  PetscCall(outbox_deliver(world->comm, &bounds, &proxies, &count));
  report_pairs(cells, world->rank, proxies, count, &reports);
  report_plane_pairs(rigid, renewed, &reports);
  free(proxies);
  PetscCall(outbox_deliver(world->comm, &reports, &found, &count));
  *pairs = sort_pairs(found, count, rigid->owned);
  free(found);
  PetscFunctionReturn(0);
}

PetscErrorCode broad_list_pairs(Rigid *rigid)
{
  Pairs found;
  PetscFunctionBeginUser;
  PetscCall(measure_reach(rigid));
  PetscCall(seek_pairs(rigid, NULL, &found));
  merge_pairs(rigid, NULL, &found);
  free(found.items);
  PetscFunctionReturn(0);
}

PetscErrorCode broad_amend_pairs(Rigid *rigid, bool *renewed, bool *changed)
{
  Pairs found;
  PetscFunctionBeginUser;
  PetscCall(halo_fetch(rigid, renewed, sizeof *renewed));
  PetscCall(seek_pairs(rigid, renewed, &found));
  *changed = !are_known(rigid, renewed, &found);
  if (*changed) merge_pairs(rigid, renewed, &found);
  free(found.items);
  PetscFunctionReturn(0);
}
