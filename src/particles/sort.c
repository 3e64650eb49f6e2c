/* A stable counting sort by cell. It finds the new order, and then rearranges each array where it lies. */
#include <string.h>

#include "core/lanes.h"
#include "core/random.h"
#include "particles/particles.h"

/* The new order is dealt with in groups of this many particles. */
enum { GROUP = 64 };

/* Lists all particles by cell, and gives each cell its range of that list. */
static void count_off(Particles *particles, uint32_t *restrict order)
{
  const uint32_t *restrict cell = particles->cell, *restrict tally = particles->tally;
  uint32_t *restrict next = particles->first + 1, start = 0;
  for (size_t c = 0, cells = particles->grid->block.size; c < cells; start += tally[c++]) next[c] = start;
  for (uint32_t n = 0, count = (uint32_t)particles->count; n < count; n++) order[next[cell[n]]++] = n;
}

/* Brings the `most` members with the lowest draws to the front. */
static void thin(const int64_t *ids, uint64_t key, uint32_t *members, uint32_t count, uint32_t most)
{
  while (count > most) {
    uint32_t loser = 0;
    uint64_t highest = 0;
    for (uint32_t n = 0; n < count; n++) {
      const uint64_t draw = random_key(key, (uint64_t)ids[members[n]]);
      if (draw < highest) continue;
      highest = draw;
      loser = n;
    }
    members[loser] = members[--count];
  }
}

/* Takes those that are gone and those that crowd a cell off the list. Returns how many are left. */
static uint32_t strike_off(Particles *particles, uint32_t *order, uint32_t most, uint64_t key)
{
  uint32_t *first = particles->first, *tally = particles->tally;
  uint32_t struck = tally[PARTICLE_GONE], unmoved = struck; /* the list has closed up as far as `unmoved` */
  tally[PARTICLE_GONE] = 0;
  for (size_t c = 0, cells = particles->grid->block.size; c < cells; c++) {
    if (tally[c] > most) {
      const uint32_t start = first[c + 1] - tally[c];
      thin(particles_ids(particles), key, order + start, tally[c], most);
      memmove(order + unmoved - struck, order + unmoved, (start + most - unmoved) * sizeof *order);
      unmoved = first[c + 1];
      struck += tally[c] - most;
      tally[c] = most;
    }
    first[c + 1] -= struck;
  }
  if (struck) memmove(order + unmoved - struck, order + unmoved, (particles->count - unmoved) * sizeof *order);
  return (uint32_t)particles->count - struck;
}

/* Groups are written in turn, over the old order. So each must be read, and held, before the writing reaches the lowest
 * of its particles. Most groups of a slow gas are runs that slide a little, and are held briefly. The others wait for
 * about a plane of cells, since no particle has gone past the next cell, and those that were added come down. */
enum { BRIEF = 15 };

typedef struct {
  const uint32_t *order;
  size_t groups;
  int32_t *source; /* where a group that slides starts; -1 for the others */
  size_t wait;     /* in groups */
} Plan;

/* Fills the last group with particles that stay where they are, in the arrays' spare room. */
static Plan plan_moves(uint32_t *order, size_t count)
{
  Plan plan = {order, .groups = (count + GROUP - 1) / GROUP, .wait = BRIEF};
  for (size_t n = count; n < plan.groups * GROUP; n++) order[n] = (uint32_t)n;
  plan.source = NEW(int32_t, plan.groups);
  for (size_t group = 0; group < plan.groups; group++, order += GROUP) {
    int32_t least = INT32_MAX, most = INT32_MIN;
#pragma omp simd reduction(min : least) reduction(max : most)
    for (int32_t n = 0; n < GROUP; n++) {
      least = PetscMin(least, n - (int32_t)order[n]);
      most = PetscMax(most, n - (int32_t)order[n]);
    }
    const size_t rise = (size_t)PetscMax(most + (int32_t)(group * GROUP), 0), wait = (rise + GROUP - 1) / GROUP;
    plan.source[group] = least == most && wait <= BRIEF ? (int32_t)order[0] : -1;
    plan.wait = PetscMax(plan.wait, wait);
  }
  return plan;
}

ALWAYS_INLINE void gather(const uint32_t *order, const char *restrict from, char *restrict to, size_t size)
{
  UNROLLED
  for (size_t n = 0; n < GROUP; n++) memcpy(to + n * size, from + order[n] * size, size);
}

static void gather_group(Plan plan, size_t group, const char *data, char *to, size_t size)
{
  const uint32_t *order = plan.order + group * GROUP;
  const size_t ahead = group + plan.wait + 8; /* where the particles that come down are */
  for (size_t at = 0; at < GROUP * size && ahead < plan.groups && plan.source[group + 8] < 0; at += CACHE_LINE)
    __builtin_prefetch(data + ahead * GROUP * size + at, 0, 2);
  switch (size) { /* a constant size makes each copy an instruction or two */
  case 4: gather(order, data, to, 4); break;
  case 8: gather(order, data, to, 8); break;
  case 3 * sizeof(Real): gather(order, data, to, 3 * sizeof(Real)); break;
  default: gather(order, data, to, size);
  }
}

static void copy_run(char *restrict to, const char *restrict from, size_t bytes)
{
  typedef char Bytes __attribute__((vector_size(VECTOR_BYTES), aligned(1), may_alias));
  const size_t ahead = 2048; /* the processor's own prefetching is late for such short copies */
  for (size_t at = 0; at < bytes; at += sizeof(Bytes)) {
    __builtin_prefetch(from + at + ahead);
    *(Bytes *)(to + at) = *(const Bytes *)(from + at);
  }
}

static void rearrange(Plan plan, char *data, size_t size)
{
  const size_t bytes = GROUP * size;
  char *brief = memory_resize(NULL, BRIEF + plan.wait + 2, bytes), *waiting = brief + (BRIEF + 1) * bytes;
  /* Before they start, the two that trail wrap round to numbers that are out of range. */
  for (size_t early = 0, slot = 0; early < plan.groups + plan.wait; early++) {
    const size_t written = early - plan.wait, late = written + BRIEF;
    if (early < plan.groups && plan.source[early] < 0) gather_group(plan, early, data, waiting + slot * bytes, size);
    if (late < plan.groups && plan.source[late] >= 0)
      copy_run(brief + late % (BRIEF + 1) * bytes, data + (size_t)plan.source[late] * size, bytes);
    slot = slot < plan.wait ? slot + 1 : 0;
    if (written < plan.groups)
      memcpy(data + written * bytes,
             plan.source[written] >= 0 ? brief + written % (BRIEF + 1) * bytes : waiting + slot * bytes, bytes);
  }
  free(brief);
}

void particles_sort(Particles *particles, uint32_t most, uint64_t key)
{
  uint32_t *order = LIST_RESERVE(particles->order, particles->count + GROUP);
  particles_reserve(particles, particles->count + GROUP);
  count_off(particles, order);
  particles->count = particles->sorted = strike_off(particles, order, most, key);
  particles->strays.count = 0;
  const Plan plan = plan_moves(order, particles->count);
  rearrange(plan, (char *)particles->cell, sizeof(uint32_t));
  for (size_t i = 0; i < particles->arrays.count; i++)
    rearrange(plan, particles->arrays.items[i].data, view_item_size(&particles->arrays.items[i]));
  free(plan.source);
}
