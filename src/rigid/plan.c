/* Finds the islands, cuts the large ones into chunks, and decides which rank solves each chunk.
 *
 * An island is cut at the mean of its bodies' places, along its longest axes, and so are its parts until they are small
 * enough. Places are whole numbers, so their sums, and with them the chunks, do not depend on the ranks. A chunk goes
 * to the rank that has most of it already, unless some rank has too much work (deal.c). That choice does not affect the
 * result.
 */
#include "rigid/halo.h"
#include "rigid/shard.h"

/* A chunk has at most the share 1 / FEWEST_CHUNKS of its island, within these bounds. */
enum { FEWEST_CHUNKS = 6, SMALL_CHUNK = 400, LARGE_CHUNK = 2048 };
enum { SMALL_CLUSTER = 64 }; /* pieces */

#define PLACES_A_LENGTH 8
#define FURTHEST_PLACE 0x1p33

typedef struct {
  int64_t at[3];
} Place;

/* An island, a part of one, or the bodies that joints connect. */
typedef struct {
  int64_t count, cost;
  Place sum, lower, upper;
  int64_t largest_share; /* of the cost, on one rank: */
  int32_t leader;
} Part;

typedef struct {
  Rigid *rigid;
  Place *places;
  int64_t *costs;
  bool *spread; /* whether a body's island may lie on other ranks too */
  /* The latest census. */
  Meeting meeting;
  int32_t *seats; /* of each body, or -1 */
  Part *parts;    /* at each seat */
} Plan;

static void add_part(void *sum, const void *value)
{
  Part *total = sum;
  const Part *part = value;
  for (int axis = 0; axis < 3; axis++) {
    total->sum.at[axis] += part->sum.at[axis];
    total->lower.at[axis] = total->count ? PetscMin(total->lower.at[axis], part->lower.at[axis]) : part->lower.at[axis];
    total->upper.at[axis] = total->count ? PetscMax(total->upper.at[axis], part->upper.at[axis]) : part->upper.at[axis];
  }
  total->count += part->count;
  total->cost += part->cost;
  if (part->largest_share <= total->largest_share) return;
  total->largest_share = part->largest_share;
  total->leader = part->leader;
}

/* Collective. Sums up the dynamic bodies that have the same key. */
static PetscErrorCode take_census(Plan *plan, const int64_t *keys)
{
  const Rigid *rigid = plan->rigid;
  const World *world = rigid->world;
  PetscFunctionBeginUser;
  PetscCall(meeting_close(&plan->meeting));
  for (size_t i = 0; i < rigid->owned; i++)
    if (plan->seats[i] >= 0)
      plan->seats[i] = meeting_seat(&plan->meeting, (Seat){keys[i], world->rank},
                                    plan->spread[i] ? meeting_any_host(world, keys[i]) : world->rank);
  free(plan->parts);
  plan->parts = NEW(Part, plan->meeting.seats.count);
  for (size_t i = 0; i < rigid->owned; i++) {
    const Place place = plan->places[i];
    if (plan->seats[i] >= 0)
      add_part(&plan->parts[plan->seats[i]], &(Part){1, plan->costs[i], place, place, .upper = place});
  }
  for (Part *part = plan->parts; part < plan->parts + plan->meeting.seats.count; part++) {
    part->largest_share = part->cost;
    part->leader = world->rank;
  }
  if (world->ranks > 1) PetscCall(meeting_convene(world, &plan->meeting));
  PetscCall(meeting_hold(&plan->meeting, plan->parts, sizeof(Part), add_part));
  PetscFunctionReturn(0);
}

/* A sleeper costs little time, but as much memory. */
static void place_and_weigh(Plan *plan)
{
  enum { BODY = 4, NEARBY = 1, TOUCH = 4, AWAKE = 4 };
  const Rigid *rigid = plan->rigid;
  for (const Pair *pair = rigid->pairs.items; pair < rigid->pairs.items + rigid->pairs.count; pair++)
    plan->costs[pair->edge.a] += pair->contact == NO_CONTACT ? NEARBY : TOUCH;
  for (size_t i = 0; i < rigid->owned; i++) {
    const Body *body = &rigid->bodies.items[i];
    plan->seats[i] = body->motion == MOTION_DYNAMIC ? 0 : -1;
    plan->costs[i] = (BODY + plan->costs[i]) * (body->asleep ? 1 : AWAKE);
    for (int axis = 0; axis < 3 && plan->seats[i] == 0; axis++) {
      const double middle = (body->roomy.lower.at[axis] + body->roomy.upper.at[axis]) / 2;
      plan->places[i].at[axis] =
          (int64_t)clamp(PLACES_A_LENGTH * middle / rigid->length, -FURTHEST_PLACE, FURTHEST_PLACE);
    }
  }
}

/* Collective. */
static PetscErrorCode find_islands(Plan *plan, int64_t **islands)
{
  Rigid *rigid = plan->rigid;
  const Halo *halo = &rigid->halo;
  int32_t *sets = halo_sets_new(rigid);
  PetscFunctionBeginUser;
  for (int which = 0; which < EDGE_LISTS; which++) halo_join(rigid, which, sets);
  for (size_t i = 0; i < halo->ids.count; i++) plan->spread[sets_find(sets, (int32_t)(rigid->owned + i))] = true;
  for (size_t i = 0; i < halo->route.received; i++) plan->spread[sets_find(sets, halo->wanted[i])] = true;
  for (size_t i = 0; i < rigid->owned; i++) plan->spread[i] = plan->spread[sets_find(sets, (int32_t)i)];
  PetscCall(halo_label(rigid, sets, islands));
  PetscFunctionReturn(0);
}

/* Collective. Gives the bodies that rigid joints connect one place. A chunk solves those exactly, and two exact solves
 * that met at a light body, or at a small cluster, would fight. */
static PetscErrorCode unite_linkages(Plan *plan)
{
  Rigid *rigid = plan->rigid;
  int32_t *sets = halo_sets_new(rigid);
  int64_t *linkages, largest = 0;
  PetscFunctionBeginUser;
  for (size_t i = 0; i < rigid->joint_edges.count; i++) {
    const Edge *edge = &rigid->joint_edges.items[i];
    if (edge->rank_b != NO_RANK && !joint_yields(&rigid->joints.held.items[i])) sets_join(sets, edge->a, edge->b);
  }
  for (const Bond *bond = rigid->bonds.items; bond < rigid->bonds.items + rigid->bonds.count; bond++) {
    const Cluster *cluster = &rigid->bodies.items[bond->edge.a].glued->cluster;
    if (cluster->motion == MOTION_DYNAMIC && cluster->size <= SMALL_CLUSTER)
      sets_join(sets, bond->edge.a, bond->edge.b);
  }
  PetscCall(halo_label(rigid, sets, &linkages));
  PetscCall(take_census(plan, linkages));
  for (size_t i = 0; i < rigid->owned; i++) {
    if (plan->seats[i] < 0) continue;
    const Part *linkage = &plan->parts[plan->seats[i]];
    largest = PetscMax(largest, linkage->count);
    for (int axis = 0; axis < 3; axis++) plan->places[i].at[axis] = linkage->sum.at[axis] / linkage->count;
  }
  free(linkages);
  rigid->joints.largest_set = largest;
  PetscFunctionReturn(0);
}

/* The side of the cuts on which a place lies, or -1 if the part stays whole. Cuts across gravity count as twice as
 * long, since the weight has to pass through them. */
static int side_of_cuts(const Part *part, int64_t most, Vec3 down, Place place)
{
  Vec3 extent;
  int side = -1;
  for (int axis = 0; axis < 3; axis++)
    extent.at[axis] = (double)(part->upper.at[axis] - part->lower.at[axis]) * (1 - fabs(down.at[axis]) / 2);
  const double longest = greater(extent.x, greater(extent.y, extent.z));
  for (int64_t count = part->count; count > most; count /= 2) {
    const int axis = bounds_longest_axis((Bounds){vec(0, 0, 0), extent});
    if (2 * extent.at[axis] <= longest) break;
    side = 2 * PetscMax(side, 0) + ((double)place.at[axis] > (double)part->sum.at[axis] / (double)part->count);
    extent.at[axis] = 0;
  }
  return side;
}

/* Collective. `names` start as the islands', and end as the chunks'. */
static PetscErrorCode cut_islands(Plan *plan, int64_t *names)
{
  enum { MOST_ROUNDS = 32 };
  Rigid *rigid = plan->rigid;
  const Vec3 down = vec_unit_or(rigid->world->gravity, vec(0, 0, 0));
  int64_t *most = NEW(int64_t, rigid->owned);
  PetscFunctionBeginUser;
  for (int round = 0, any_cut = true; any_cut; round++) {
    PetscCall(take_census(plan, names));
    any_cut = false;
    for (size_t i = 0; i < rigid->owned && round < MOST_ROUNDS; i++) {
      if (plan->seats[i] < 0) continue;
      const Part *part = &plan->parts[plan->seats[i]];
      if (!round) most[i] = PetscClipInterval(part->count / FEWEST_CHUNKS, SMALL_CHUNK, LARGE_CHUNK);
      const int side = part->count > most[i] ? side_of_cuts(part, most[i], down, plan->places[i]) : -1;
      if (side < 0) continue;
      names[i] = (int64_t)(random_key((uint64_t)names[i], (uint64_t)side) >> 2) + (INT64_C(1) << 62); /* never an id */
      any_cut = true;
    }
    PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &any_cut, 1, MPI_INT, MPI_MAX, rigid->world->comm));
  }
  free(most);
  PetscFunctionReturn(0);
}

static void keep_greater(void *total, const void *value)
{
  *(int32_t *)total = PetscMax(*(int32_t *)total, *(const int32_t *)value);
}

/* Collective. Chooses the owner at each seat. A chunk's leader speaks for it. */
static PetscErrorCode choose_owners(Plan *plan, int32_t *owners)
{
  Rigid *rigid = plan->rigid;
  const size_t seats = plan->meeting.seats.count;
  LIST(Task) tasks = {0};
  bool dealt = false;
  PetscFunctionBeginUser;
  for (size_t seat = 0; seat < seats; seat++) {
    const Part *chunk = &plan->parts[seat];
    const Vec3 sum = vec((double)chunk->sum.at[0], (double)chunk->sum.at[1], (double)chunk->sum.at[2]);
    owners[seat] = chunk->leader;
    if (chunk->leader == rigid->world->rank)
      LIST_PUSH(tasks,
                (Task){chunk->cost, .place = vec_scale(rigid->length / PLACES_A_LENGTH / (double)chunk->count, sum)});
  }
  if (rigid->world->ranks > 1) PetscCall(deal_tasks(rigid, tasks.items, tasks.count, &dealt));
  for (size_t seat = 0, task = 0; seat < seats && dealt; seat++)
    owners[seat] = task < tasks.count && owners[seat] == rigid->world->rank ? tasks.items[task++].owner : NO_RANK;
  free(tasks.items);
  if (dealt) PetscCall(meeting_hold(&plan->meeting, owners, sizeof *owners, keep_greater));
  PetscFunctionReturn(0);
}

PetscErrorCode plan_chunks(Rigid *rigid, int32_t *owners)
{
  const size_t owned = rigid->owned;
  Plan plan = {rigid, NEW(Place, owned), NEW(int64_t, owned), NEW(bool, owned + rigid->halo.ids.count),
               .seats = NEW(int32_t, owned)};
  int64_t *names;
  PetscFunctionBeginUser;
  place_and_weigh(&plan);
  PetscCall(find_islands(&plan, &names));
  for (size_t i = 0; i < owned; i++) rigid->bodies.items[i].island = names[i];
  if (rigid->has_joints && rigid->dynamic_count > SMALL_CHUNK) PetscCall(unite_linkages(&plan));
  PetscCall(cut_islands(&plan, names));
  int32_t *chunk_owners = NEW(int32_t, plan.meeting.seats.count);
  PetscCall(choose_owners(&plan, chunk_owners));
  for (size_t i = 0; i < owned; i++) {
    rigid->bodies.items[i].chunk = names[i];
    owners[i] = plan.seats[i] < 0 ? rigid->world->rank : chunk_owners[plan.seats[i]];
  }
  free(chunk_owners);
  free(names);
  free(plan.parts);
  free(plan.seats);
  free(plan.spread);
  free(plan.costs);
  free(plan.places);
  PetscCall(meeting_close(&plan.meeting));
  PetscFunctionReturn(0);
}

bool plan_depends_on(const Rigid *rigid, const bool *marks)
{
  for (const Chunk *chunk = rigid->chunks.items; chunk < rigid->chunks.items + rigid->chunks.count; chunk++)
    for (int32_t i = 0; i < chunk->members.count && (chunk->split || chunk->members.count > SMALL_CHUNK); i++)
      if (marks[chunk->members.items[i]]) return true;
  return false;
}
