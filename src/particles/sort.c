/* Sorts by cell, in place. Few particles change cell in a step, so the new order is mostly long runs of the old one,
 * which slide up or down as a whole. The loose particles between the runs are set aside meanwhile. */
#include <string.h>

#include "core/random.h"
#include "core/simd.h"
#include "particles/particles.h"

/* A shorter run is quicker to move one particle at a time. */
enum { SHORTEST_RUN = 12 };

/* The new order, as it is being laid out. */
typedef struct {
  Particles *particles;
  Run open;
  uint32_t runs_end; /* where the last closed run ends, in the old order */
} Plan;

/* Runs must not cross. One of added particles would cross all the later ones. */
static void close_run(Plan *plan)
{
  Particles *particles = plan->particles;
  const Run run = plan->open;
  if (run.count >= SHORTEST_RUN && run.from >= plan->runs_end && (run.from < particles->sorted || !particles->sorted)) {
    LIST_PUSH(particles->runs, run);
    plan->runs_end = run.from + run.count;
    return;
  }
  Roll *loose = &particles->loose;
  if (loose->count + run.count > loose->capacity) LIST_RESERVE(*loose, loose->count + run.count);
  for (uint32_t n = 0; n < run.count; n++) loose->items[loose->count++] = run.from + n;
}

ALWAYS_INLINE uint32_t planned(const Plan *plan)
{
  return plan->open.to + plan->open.count;
}

ALWAYS_INLINE void plan_next(Plan *plan, uint32_t from, uint32_t count)
{
  if (from != plan->open.from + plan->open.count) {
    close_run(plan);
    plan->open = (Run){from, planned(plan), 0};
  }
  plan->open.count += count;
}

/* Chains each cell's unsorted particles in order. A link is one more than a number for particles_unsorted; 0 ends. */
static uint32_t *chain_arrivals(Particles *particles)
{
  const size_t count = particles_unsorted_count(particles);
  uint32_t *next = memory_resize(NULL, count, sizeof(uint32_t));
  for (size_t m = count; m-- > 0;) {
    uint32_t *head = &particles->arrival[particles->cell[particles_unsorted(particles, m)]];
    next[m] = *head;
    *head = (uint32_t)m + 1;
  }
  return next;
}

/* Keeps the `most` members with the lowest draws. */
static void thin(const int64_t *ids, uint64_t key, Roll *members, uint32_t most)
{
  while (members->count > most) {
    size_t loser = 0;
    uint64_t highest = 0;
    for (size_t n = 0; n < members->count; n++) {
      const uint64_t draw = random_key(key, (uint64_t)ids[members->items[n]]);
      if (draw < highest) continue;
      highest = draw;
      loser = n;
    }
    members->items[loser] = members->items[--members->count];
  }
}

/* Those that have stayed in the cell, and then those that have come. */
static void list_members(const Particles *particles, uint32_t cell, uint32_t start, const uint32_t *next, Roll *members)
{
  size_t count = 0;
  if (particles->tally[cell] >= members->capacity) LIST_RESERVE(*members, (size_t)particles->tally[cell] + 1);
  for (uint32_t n = start, end = particles->first[cell + 1]; n < end; n++) {
    members->items[count] = n;
    count += particles->cell[n] == cell;
  }
  for (uint32_t link = particles->arrival[cell]; link; link = next[link - 1])
    members->items[count++] = particles_unsorted(particles, link - 1);
  members->count = count;
}

/* Lists the runs and the loose particles, and gives the cells their new ranges. Returns the new count. */
static uint32_t lay_out(Particles *particles, uint32_t most, uint64_t key)
{
  uint32_t *next = chain_arrivals(particles), *first = particles->first, *tally = particles->tally, start = 0;
  Plan plan = {.particles = particles};
  Roll members = {0};
  particles->runs.count = particles->loose.count = 0;
  tally[PARTICLE_GONE] = particles->arrival[PARTICLE_GONE] = 0;
  for (uint32_t cell = 0, cells = (uint32_t)particles->grid->block.size; cell < cells; cell++) {
    const uint32_t had = first[cell + 1] - start;
    if (particles->arrival[cell] || tally[cell] != had || had > most) {
      list_members(particles, cell, start, next, &members);
      thin(particles_ids(particles), key, &members, most);
      for (size_t n = 0; n < members.count; n++) plan_next(&plan, members.items[n], 1);
      tally[cell] = (uint32_t)members.count;
      particles->arrival[cell] = 0;
    } else if (had) {
      plan_next(&plan, start, had);
    }
    start += had;
    first[cell + 1] = planned(&plan);
  }
  close_run(&plan);
  free(members.items);
  free(next);
  return planned(&plan);
}

/* Those that go down must do so from the lowest on, and those that go up from the highest. */
static void slide_runs(const Particles *particles, char *data, size_t size)
{
  const Run *runs = particles->runs.items;
  for (size_t n = 0; n < particles->runs.count; n++)
    if (runs[n].to < runs[n].from) memmove(data + runs[n].to * size, data + runs[n].from * size, runs[n].count * size);
  for (size_t n = particles->runs.count; n-- > 0;)
    if (runs[n].to > runs[n].from) memmove(data + runs[n].to * size, data + runs[n].from * size, runs[n].count * size);
}

ALWAYS_INLINE void gather(Roll loose, const char *restrict from, char *restrict to, size_t size)
{
  for (size_t n = 0; n < loose.count; n++) memcpy(to + n * size, from + loose.items[n] * size, size);
}

static void rearrange(Particles *particles, char *data, size_t size)
{
  const Roll loose = particles->loose;
  char *spare = LIST_RESERVE(particles->spare, loose.count * size);
  switch (size) { /* a constant size makes each copy an instruction or two */
  case 4: gather(loose, data, spare, 4); break;
  case 8: gather(loose, data, spare, 8); break;
  case 3 * sizeof(Real): gather(loose, data, spare, 3 * sizeof(Real)); break;
  default: gather(loose, data, spare, size);
  }
  slide_runs(particles, data, size);
  size_t gap = 0;
  for (size_t n = 0; n <= particles->runs.count; n++) {
    const Run run = n < particles->runs.count ? particles->runs.items[n] : (Run){.to = (uint32_t)particles->count};
    if (run.to > gap) memcpy(data + gap * size, spare, (run.to - gap) * size);
    spare += (run.to - gap) * size;
    gap = (size_t)run.to + run.count;
  }
}

void particles_sort(Particles *particles, uint32_t most, uint64_t key)
{
  particles_reserve(particles, 0);
  particles->count = lay_out(particles, most, key);
  particles->sorted = particles->count;
  particles->strays.count = 0;
  rearrange(particles, (char *)particles->cell, sizeof(uint32_t));
  for (size_t i = 0; i < particles->arrays.count; i++)
    rearrange(particles, particles->arrays.items[i].data, view_item_size(&particles->arrays.items[i]));
}
