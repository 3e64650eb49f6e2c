/* A rank's chunks, each with its bodies and edges in order of id. */
#include "rigid/halo.h"
#include "rigid/shard.h"

static Span bucket(Buckets buckets, size_t key)
{
  return (Span){buckets.order + buckets.starts[key], buckets.starts[key + 1] - buckets.starts[key]};
}

/* The index of each owned body's chunk, or -1. */
static int32_t *chunks_of_bodies(const Rigid *rigid)
{
  int32_t *chunk_of = NEW(int32_t, rigid->owned);
  for (size_t i = 0; i < rigid->owned; i++) chunk_of[i] = -1;
  for (size_t chunk = 0; chunk < rigid->chunks.count; chunk++)
    for (int32_t i = 0; i < rigid->chunks.items[chunk].members.count; i++)
      chunk_of[rigid->chunks.items[chunk].members.items[i]] = (int32_t)chunk;
  return chunk_of;
}

/* Returns the chunk of each edge, and notes what the edges tell of chunks and bodies. */
static Buckets sort_edges(Rigid *rigid, int which, const int32_t *chunk_of)
{
  const EdgeList list = edge_list(rigid, which);
  int32_t *keys = memory_resize(NULL, list.count, sizeof *keys);
  for (size_t i = 0; i < list.count; i++) {
    const Edge *edge = edge_at(list, i);
    keys[i] = edge->a < 0 ? -1 : chunk_of[edge->a];
    if (edge->b < 0) continue;
    Body *b = &rigid->bodies.items[edge->b];
    if (edge->rank_b == rigid->world->rank && chunk_of[edge->b] != keys[i]) b->bordering = true;
    if (edge->rank_b == NO_RANK && b->motion == MOTION_PRESCRIBED) rigid->chunks.items[keys[i]].near_path = true;
  }
  const Buckets buckets = buckets_new(keys, list.count, rigid->chunks.count);
  free(keys);
  return buckets;
}

typedef struct {
  Joint joint;
  Edge edge;
} Tie;

static int by_joint_id(const void *a, const void *b)
{
  const int64_t first = ((const Tie *)a)->joint.id, second = ((const Tie *)b)->joint.id;
  return (first > second) - (first < second);
}

static void sort_joints(Rigid *rigid)
{
  Joint *joints = rigid->joints.held.items;
  const size_t count = rigid->joints.held.count;
  size_t in_order = 1;
  while (in_order < count && joints[in_order - 1].id < joints[in_order].id) in_order++;
  if (in_order >= count) return;
  Tie *ties = NEW(Tie, count);
  for (size_t i = 0; i < count; i++) ties[i] = (Tie){joints[i], rigid->joint_edges.items[i]};
  qsort(ties, count, sizeof *ties, by_joint_id);
  for (size_t i = 0; i < count; i++) {
    joints[i] = ties[i].joint;
    rigid->joint_edges.items[i] = ties[i].edge;
  }
  free(ties);
}

void chunks_list_joints(Rigid *rigid)
{
  int32_t *chunk_of = chunks_of_bodies(rigid);
  sort_joints(rigid);
  buckets_free(rigid->chunk_joints);
  rigid->chunk_joints = sort_edges(rigid, EDGES_OF_JOINTS, chunk_of);
  for (size_t i = 0; i < rigid->chunks.count; i++) rigid->chunks.items[i].joints = bucket(rigid->chunk_joints, i);
  for (size_t i = 0; i < rigid->joint_edges.count && rigid->pairs.count; i++) {
    if (rigid->joints.held.items[i].collide) continue;
    Pair *pair =
        bsearch(&rigid->joint_edges.items[i], rigid->pairs.items, rigid->pairs.count, sizeof *pair, edges_compare);
    if (pair) pair->jointed = true;
  }
  free(chunk_of);
}

static void add_chunk(Rigid *rigid, const Body *body)
{
  const World *world = rigid->world;
  const bool split = body->chunk != body->island;
  const int32_t host = split ? meeting_any_host(world, body->island) : world->rank;
  LIST_PUSH(rigid->chunks, (Chunk){body->chunk, .cycle = INFINITY, .split = split,
                                   .seat = meeting_seat(&rigid->islands, (Seat){body->island, world->rank}, host)});
}

PetscErrorCode chunks_list(Rigid *rigid)
{
  int32_t *chunk_of = NEW(int32_t, rigid->owned);
  Index places = {0};
  PetscFunctionBeginUser;
  PetscCall(chunks_clear(rigid));
  for (size_t i = 0; i < rigid->owned; i++) {
    Body *body = &rigid->bodies.items[i];
    body->bordering = false;
    chunk_of[i] = index_find(&places, body->chunk);
    if (body->motion != MOTION_DYNAMIC) continue;
    if (chunk_of[i] < 0) {
      index_set(&places, body->chunk, chunk_of[i] = (int32_t)rigid->chunks.count);
      add_chunk(rigid, body);
    }
    rigid->chunks.items[chunk_of[i]].cycle = lesser(rigid->chunks.items[chunk_of[i]].cycle, body->cycle);
  }
  for (size_t i = 0; i < rigid->halo.route.received; i++) rigid->bodies.items[rigid->halo.wanted[i]].bordering = true;
  rigid->chunk_members = buckets_new(chunk_of, rigid->owned, rigid->chunks.count);
  rigid->chunk_pairs = sort_edges(rigid, EDGES_OF_PAIRS, chunk_of);
  for (size_t i = 0; i < rigid->chunks.count; i++) {
    rigid->chunks.items[i].members = bucket(rigid->chunk_members, i);
    rigid->chunks.items[i].pairs = bucket(rigid->chunk_pairs, i);
  }
  for (size_t i = 0; i < rigid->pairs.count && rigid->has_joints; i++) rigid->pairs.items[i].jointed = false;
  if (rigid->has_joints) chunks_list_joints(rigid);
  free(places.slots);
  free(chunk_of);
  if (rigid->world->ranks > 1) PetscCall(meeting_convene(rigid->world, &rigid->islands));
  PetscFunctionReturn(0);
}

PetscErrorCode chunks_clear(Rigid *rigid)
{
  buckets_free(rigid->chunk_members);
  buckets_free(rigid->chunk_pairs);
  buckets_free(rigid->chunk_joints);
  rigid->chunk_members = rigid->chunk_pairs = rigid->chunk_joints = (Buckets){0};
  rigid->chunks.count = 0;
  return meeting_close(&rigid->islands);
}
