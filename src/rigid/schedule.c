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

/* The sorted links from `first` up to `end`; the last has the most points. */
static void load_run(Schedule *schedule, int32_t first, int32_t end, Loading loading)
{
  const Link *links = schedule->sorted.items;
  Run run = {schedule->batches + schedule->batch_count, 0, links[end - 1].point_count};
  for (; first < end; first += LANES) {
    for (int32_t next = first + LANES; next < first + 2 * LANES && (size_t)next < schedule->sorted.count; next++)
      contact_prefetch(links[next].contact);
    batch_load(&run.batches[run.count++], links + first, end - first < LANES ? end - first : LANES, run.point_count,
               loading);
  }
  schedule->batch_count += (size_t)run.count;
  LIST_PUSH(schedule->runs, run);
}

void schedule_links(Schedule *schedule, const Link *links, size_t count, size_t mover_count, Loading loading)
{
  int32_t colour_count;
  const Buckets buckets = colour_links(links, count, mover_count, &colour_count);
  LIST_RESERVE(schedule->sorted, count);
  schedule->sorted.count = count;
  for (size_t i = 0; i < count; i++) schedule->sorted.items[i] = links[buckets.order[i]];

  LIST_RESERVE(schedule->bytes, (count / LANES + (size_t)colour_count + 1) * sizeof(Batch));
  const size_t misalignment = (uintptr_t)schedule->bytes.items % sizeof(Wide);
  schedule->batches = (Batch *)(schedule->bytes.items + sizeof(Wide) - misalignment);
  schedule->batch_count = schedule->runs.count = 0;
  for (const int32_t *start = buckets.starts; colour_count--; start += MANIFOLD_POINTS)
    for (int32_t first = *start, end = start[MANIFOLD_POINTS]; first < end; first += RUN_LINKS)
      load_run(schedule, first, end - first < RUN_LINKS ? end : first + RUN_LINKS, loading);
  buckets_free(buckets);
}

void schedule_clear(Schedule *schedule)
{
  free(schedule->sorted.items);
  free(schedule->bytes.items);
  free(schedule->runs.items);
}
