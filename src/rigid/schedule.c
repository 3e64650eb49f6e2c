/* Contacts are coloured greedily so that those of one colour share no dynamic body, and fill the kernel's lanes colour
 * by colour. A contact's colour depends only on its own island, taken in order of id. */
#include "rigid/schedule.h"

#include "core/sets.h"

enum { RUN_LINKS = RUN_BATCHES * LANES };

typedef struct {
  uint64_t used;   /* the first 64 colours */
  int32_t further; /* how many beyond those are ruled out */
} Palette;

static int32_t take_colour(Palette *a, Palette *b)
{
  const uint64_t vacant = ~(a->used | b->used);
  if (!vacant) {
    a->further = b->further = 1 + (a->further > b->further ? a->further : b->further);
    return 63 + a->further;
  }
  const int32_t colour = __builtin_ctzll(vacant);
  a->used |= UINT64_C(1) << colour;
  b->used |= UINT64_C(1) << colour;
  return colour;
}

/* The key of a link is its colour, then its number of points, so that a batch's lanes have as much work each. */
static Buckets colour_links(const Link *links, size_t count, size_t mover_count, int32_t *colour_count)
{
  Palette *palettes = NEW(Palette, mover_count);
  int32_t *keys = NEW(int32_t, count);
  *colour_count = 0;
  for (size_t i = 0; i < count; i++) {
    palettes[0] = (Palette){0}; /* nothing changes a static body's velocity, so any number of lanes may share it */
    const int32_t colour = take_colour(&palettes[links[i].a], &palettes[links[i].b]);
    keys[i] = MANIFOLD_POINTS * colour + links[i].point_count - 1;
    if (colour >= *colour_count) *colour_count = colour + 1;
  }
  const Buckets buckets = buckets_new(keys, count, MANIFOLD_POINTS * (size_t)*colour_count);
  free(keys);
  free(palettes);
  return buckets;
}

/* The links from `first` up to `end` in the order; the last has the most points. */
static void add_run(Schedule *schedule, const Link *links, const int32_t *first, const int32_t *end, Mover *movers)
{
  Run run = {schedule->batches.items + schedule->batches.count, movers, 0, links[end[-1]].point_count};
  while (first < end) {
    Batch *batch = &run.batches[run.count++];
    batch->point_count = run.point_count;
    for (batch->lanes = 0; batch->lanes < LANES && first < end; first++) {
      batch->contacts[batch->lanes] = links[*first].contact;
      batch->links[batch->lanes++] = &links[*first];
    }
  }
  schedule->batches.count += (size_t)run.count;
  LIST_PUSH(schedule->runs, run);
}

/* A batch that comes soon after that one, or else itself. */
static const Batch *successor(const Schedule *schedule, size_t batch)
{
  return &schedule->batches.items[batch + 2 < schedule->batches.count ? batch + 2 : batch];
}

void schedule_links(Schedule *schedule, const Link *links, size_t count, size_t mover_count, Loading loading)
{
  int32_t colour_count;
  const Buckets buckets = colour_links(links, count, mover_count, &colour_count);
  schedule->batches.count = schedule->runs.count = 0;
  LINES_RESERVE(schedule->batches,
                count / LANES + (size_t)colour_count + RUN_BATCHES); /* the last are only prefetched */
  for (const int32_t *start = buckets.starts; colour_count--; start += MANIFOLD_POINTS)
    for (int32_t first = *start, end = start[MANIFOLD_POINTS]; first < end; first += RUN_LINKS)
      add_run(schedule, links, buckets.order + first, buckets.order + PetscMin(end, first + RUN_LINKS), loading.movers);
  buckets_free(buckets);
  for (size_t i = 0; i < schedule->batches.count; i++) {
    batch_load(&schedule->batches.items[i], successor(schedule, i), loading);
    batch_warm_start(&schedule->batches.items[i], loading.movers);
  }
}

void schedule_store(const Schedule *schedule, double substep)
{
  for (size_t i = 0; i < schedule->batches.count; i++)
    batch_store(&schedule->batches.items[i], successor(schedule, i), substep);
}

void schedule_clear(Schedule *schedule)
{
  free(schedule->batches.items);
  free(schedule->runs.items);
}
