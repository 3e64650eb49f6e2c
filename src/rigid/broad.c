/* Which bodies are near each other. Space is cut into coarse cells that are dealt to the ranks by a hash. A body's
 * bounds go to the ranks of the cells that they cover, and a pair is reported by the rank that has the lower corner of
 * its overlap. The bounds leave room to move, so a list serves many cycles, as Verlet's does in molecular dynamics. */
#include "rigid/state.h"
#include "rigid/tree.h"

#define ROOM 0.08 /* of a body's thickness */
#define BODIES_A_CELL_SIDE 12
#define MOST_CELLS_A_BODY 512 /* a larger body goes to every rank */

/* The speed at which spin moves the outline; turning about an axis of symmetry does not. */
static double turning_speed(const Body *body, Vec3 spin)
{
  const Shape *shape = body->shape;
  if (shape->kind == SHAPE_SPHERE || shape->kind == SHAPE_PLANE) return 0;
  if (shape->kind > SHAPE_CYLINDER) return shape->reach * vec_length(spin);
  return shape->reach * vec_length(vec_cross(spin, quat_rotate(body->rotation, vec(0, 0, 1))));
}

void body_sweep(Body *body)
{
  if (body_motion(body) != MOTION_PRESCRIBED) {
    body->course = body->velocity;
    body->swirl = body->spin;
  }
  const double straying = vec_length(vec_sub(body->velocity, body->course));
  const double turning =
      turning_speed(body, vec_square(body->spin) > vec_square(body->swirl) ? body->spin : body->swirl);
  const double skin = body->motion == MOTION_DYNAMIC ? SKIN * body->thickness : 0;
  const double margin = skin + straying * body->cycle + lesser(turning * body->cycle, body->shape->reach);
  body->speed = vec_length(body->course);
  body->wander = straying + turning;
  body->swept = bounds_sweep(bounds_grow(shape_bounds(body->shape, body_pose(body)), margin),
                             vec_scale(body->cycle, body->course));
}

bool body_may_meet(const Body *body, const Bounds *bounds)
{
  if (body->shape->kind != SHAPE_PLANE) return bounds_overlap(&body->swept, bounds);
  if (body->motion == MOTION_PRESCRIBED) return true;
  const Vec3 normal = quat_rotate(body->rotation, body->shape->normal);
  double height = 0;
  for (int axis = 0; axis < 3; axis++)
    height +=
        normal.at[axis] * ((normal.at[axis] > 0 ? bounds->lower : bounds->upper).at[axis] - body->centre.at[axis]);
  return height <= 0;
}

void body_make_room(Body *body)
{
  const double room = body->motion == MOTION_STATIC ? 0 : ROOM * body->thickness;
  body->roomy = bounds_sweep(bounds_grow(body->swept, room), vec_scale(1.5 * body->cycle, body->course));
}

typedef struct {
  Bounds bounds;
  int64_t id;
  int32_t index, rank; /* NO_RANK unless the body is dynamic */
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

/* Collective. The cells follow the dynamic bodies' mean size. They decide who finds a pair, never whether it is found.
 */
static PetscErrorCode choose_cells(const Rigid *rigid, Cells *cells)
{
  double reach = 0;
  PetscFunctionBeginUser;
  for (size_t i = 0; i < rigid->owned; i++)
    if (rigid->bodies.items[i].motion == MOTION_DYNAMIC) reach += rigid->bodies.items[i].shape->reach;
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &reach, 1, MPI_DOUBLE, MPI_SUM, rigid->world->comm));
  *cells = (Cells){BODIES_A_CELL_SIDE * reach / (double)rigid->dynamic_count, rigid->world->ranks};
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
  for (size_t i = 0; i < count; i++) boxes[i] = (TreeBox){proxies[i].bounds, (int32_t)i, proxies[i].rank != NO_RANK};
  tree_find_overlaps(boxes, count, &overlaps);
  for (size_t i = 0; i < overlaps.count; i++) {
    const Proxy *a = &proxies[overlaps.items[i].first], *b = &proxies[overlaps.items[i].second];
    if (reporting_rank(cells, a, b) != rank) continue;
    if (a->rank == NO_RANK || (b->rank != NO_RANK && b->id < a->id)) SWAP(const Proxy *, a, b);
    *(Pair *)outbox_add(outbox, a->rank) = (Pair){{a->id, b->id, a->index, b->index, b->rank}, .contact = NO_CONTACT};
  }
  free(overlaps.items);
  free(boxes);
}

/* Every rank has the planes, so their pairs need no search. */
static void report_plane_pairs(const Rigid *rigid, Outbox *outbox)
{
  for (size_t guest = rigid->first_guest; guest < rigid->bodies.count; guest++) {
    const Body *plane = &rigid->bodies.items[guest];
    if (plane->shape->kind != SHAPE_PLANE) continue;
    for (size_t i = 0; i < rigid->owned; i++) {
      const Body *body = &rigid->bodies.items[i];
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

/* Pairs that are in both lists keep their contacts. */
static void replace_pairs(Rigid *rigid, Pairs fresh)
{
  Pair *next = fresh.items, *end = fresh.items + fresh.count;
  for (size_t i = 0; i < rigid->pairs.count; i++) {
    Pair *old = &rigid->pairs.items[i];
    if (old->contact == NO_CONTACT) continue;
    while (next < end && edges_compare(next, old) < 0) next++;
    if (next < end && !edges_compare(next, old)) {
      *next = (Pair){next->edge, old->contact, old->point_count, old->hit, .separation = old->separation};
    } else {
      contacts_close(rigid, old);
    }
  }
  free(rigid->pairs.items);
  rigid->pairs = fresh;
}

PetscErrorCode broad_list_pairs(Rigid *rigid)
{
  const World *world = rigid->world;
  Outbox bounds = {.record_size = sizeof(Proxy)}, reports = {.record_size = sizeof(Pair)};
  Cells cells = {0};
  Proxy *proxies;
  Pair *found;
  size_t count;
  PetscFunctionBeginUser;
  PetscCall(choose_cells(rigid, &cells));
  int32_t *latest = NEW(int32_t, world->ranks);
  for (size_t i = 0; i < rigid->owned; i++) {
    Body *body = &rigid->bodies.items[i];
    if (body->shape->kind == SHAPE_PLANE) continue;
    const Proxy proxy = {body->roomy, body->id, (int32_t)i, body->motion == MOTION_DYNAMIC ? world->rank : NO_RANK};
    send_to_cells(&bounds, cells, &proxy, latest);
  }
  free(latest);
  PetscCall(outbox_deliver(world->comm, &bounds, &proxies, &count));
  report_pairs(cells, world->rank, proxies, count, &reports);
  report_plane_pairs(rigid, &reports);
  free(proxies);
  PetscCall(outbox_deliver(world->comm, &reports, &found, &count));
  replace_pairs(rigid, sort_pairs(found, count, rigid->owned));
  free(found);
  PetscFunctionReturn(0);
}
