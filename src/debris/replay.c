#include "debris/replay.h"

#include "core/exchange.h"

/* Shares of the time. Frames may have single precision, so births and deaths are known less well than the frames'
 * times. */
static const double same_instant = 1e-9, same_event = 1e-6;

Replay *replay_create(World *world, Reel reel)
{
  Replay *replay = NEW(Replay, 1);
  *replay = (Replay){world, reel, {.number = -1}, {.number = -1}, INFINITY};
  return replay;
}

void replay_destroy(Replay *replay)
{
  if (!replay) return;
  free(replay->before.chips.items);
  free(replay->after.chips.items);
  free(replay);
}

double replay_interval(const Replay *replay)
{
  return replay->after.number < 0 ? INFINITY : replay->after.time - replay->before.time;
}

static int by_id(const void *a, const void *b)
{
  const int64_t first = ((const Chip *)a)->id, second = ((const Chip *)b)->id;
  return (first > second) - (first < second);
}

static PetscErrorCode send_to_owners(const World *world, Chips *chips)
{
  Outbox outbox = {.record_size = sizeof(Chip)};
  PetscFunctionBeginUser;
  if (world->ranks == 1) PetscFunctionReturn(0);
  LIST_RESERVE(outbox.bytes, chips->count * sizeof(Chip));
  for (const Chip *chip = chips->items; chip < chips->items + chips->count; chip++)
    *(Chip *)outbox_add(&outbox, (int)((uint64_t)chip->id % (uint64_t)world->ranks)) = *chip;
  free(chips->items);
  *chips = (Chips){0};
  PetscCall(outbox_deliver(world->comm, &outbox, &chips->items, &chips->count));
  chips->capacity = chips->count;
  PetscFunctionReturn(0);
}

static PetscErrorCode load(Replay *replay, int64_t frame, Still *still)
{
  const Reel *reel = &replay->reel;
  Chips *chips = &still->chips;
  PetscFunctionBeginUser;
  chips->count = 0;
  still->number = frame < reel->frame_count ? frame : -1;
  if (still->number < 0) PetscFunctionReturn(0);
  PetscCall(reel->read_time(reel->self, frame, &still->time));
  PetscCall(reel->read_chips(reel->self, frame, chips));
  PetscCall(send_to_owners(replay->world, chips));
  if (chips->count) qsort(chips->items, chips->count, sizeof(Chip), by_id);
  for (Chip *chip = chips->items; chip < chips->items + chips->count; chip++) {
    replay->shortest_life = lesser(replay->shortest_life, chip->death - chip->born);
    chip->death = greater(chip->death, still->time * (1 + same_event));
  }
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &replay->shortest_life, 1, MPI_DOUBLE, MPI_MIN, replay->world->comm));
  PetscFunctionReturn(0);
}

/* The last frame that is not after the time. It is usually the one in hand or the next, so the search gallops. */
static PetscErrorCode find_frame(const Replay *replay, double time, int64_t *frame)
{
  const Reel *reel = &replay->reel;
  int64_t beyond = reel->frame_count;
  PetscFunctionBeginUser;
  *frame = PetscMax(replay->before.number, 0);
  for (int64_t stride = 1; *frame + 1 < beyond; stride = PetscMin(2 * stride, beyond)) {
    const int64_t tried = PetscMin(*frame + stride, (*frame + beyond) / 2);
    double then;
    PetscCall(reel->read_time(reel->self, tried, &then));
    *(then <= time * (1 + same_instant) ? frame : &beyond) = tried;
  }
  PetscFunctionReturn(0);
}

static PetscErrorCode seek(Replay *replay, double time)
{
  int64_t frame;
  PetscFunctionBeginUser;
  PetscCall(find_frame(replay, time, &frame));
  if (frame != replay->before.number) {
    if (frame == replay->after.number)
      SWAP(Still, replay->before, replay->after);
    else
      PetscCall(load(replay, frame, &replay->before));
    PetscCall(load(replay, frame + 1, &replay->after));
  }
  InputCheck(replay->after.number >= 0 || time <= replay->before.time * (1 + same_instant), "%s",
             replay->reel.shortfall);
  PetscFunctionReturn(0);
}

static Chip coasted(Chip chip, double time)
{
  chip.position = vec_add_scaled(chip.position, time, chip.velocity);
  return chip;
}

static double nearer_zero(double a, double b)
{
  return a * b <= 0 ? 0 : fabs(a) < fabs(b) ? a : b;
}

/* A parabola, which is exact for a steady acceleration. It bulges no further than either end's velocity allows, so a
 * chip that bounces between the frames stays above the floor. Chips turn one way, and frames know the turn modulo
 * 4 pi. */
static Chip between(const Chip *first, const Chip *last, double interval, double share)
{
  Chip chip = *first;
  for (int axis = 0; axis < 3; axis++) {
    const double way = last->position.at[axis] - first->position.at[axis];
    const double bulge =
        nearer_zero(interval * first->velocity.at[axis] - way, way - interval * last->velocity.at[axis]);
    chip.position.at[axis] += share * (way + (1 - share) * bulge);
  }
  chip.velocity = vec_between(first->velocity, last->velocity, share);
  chip.turn += share * (remainder(last->turn - first->turn - 1.5 * PI, 4 * PI) + 1.5 * PI);
  chip.death = last->death;
  return chip;
}

typedef struct {
  Chip *next, *end;
} Cursor;

static Cursor cursor_of(const Chips *chips)
{
  return (Cursor){chips->items, chips->items + chips->count};
}

static int64_t least_id(const Cursor *cursors, int count)
{
  int64_t id = INT64_MAX;
  for (int n = 0; n < count; n++)
    if (cursors[n].next < cursors[n].end) id = PetscMin(id, cursors[n].next->id);
  return id;
}

static Chip *take(Cursor *cursor, int64_t id)
{
  return cursor->next < cursor->end && cursor->next->id == id ? cursor->next++ : NULL;
}

/* A chip that only one of the frames has flies straight from its birth, or to its death. Any of the three may
 * be NULL. */
static Chip chip_at(const Replay *replay, const Chip *former, const Chip *first, const Chip *last, double start,
                    double end)
{
  const double interval = replay_interval(replay), since = greater(end - replay->before.time, 0);
  Chip chip = first && last ? between(first, last, interval, since / interval)
              : first       ? coasted(*first, since)
              : last        ? coasted(*last, since - interval)
                            : coasted(*former, end - start);
  if (!last) chip.death = lesser(chip.death, first ? replay->before.time + interval : end);
  chip.earlier = former ? former->position : coasted(chip, start - end).position;
  chip.rest = vec_is_zero(chip.velocity) ? INFINITY : 0;
  return chip;
}

/* Both are in order of id. */
static void merge_into(Chips *chips, const Chips *others)
{
  size_t own = chips->count, other = others->count;
  LIST_RESERVE(*chips, chips->count = own + other);
  while (other) {
    Chip *place = &chips->items[own + other - 1];
    *place =
        own && chips->items[own - 1].id > others->items[other - 1].id ? chips->items[--own] : others->items[--other];
  }
}

PetscErrorCode replay_advance(Replay *replay, double start, double end, Chips *chips)
{
  Chips newcomers = {0};
  PetscFunctionBeginUser;
  PetscCall(seek(replay, end));
  Cursor cursors[] = {cursor_of(chips), cursor_of(&replay->before.chips), cursor_of(&replay->after.chips)};
  for (int64_t id; (id = least_id(cursors, LENGTH(cursors))) < INT64_MAX;) {
    Chip *former = take(&cursors[0], id);
    const Chip *first = take(&cursors[1], id), *last = take(&cursors[2], id);
    if (former)
      *former = chip_at(replay, former, first, last, start, end);
    else if (first ? last || first->death > start : last->born <= end * (1 + same_event))
      LIST_PUSH(newcomers, chip_at(replay, NULL, first, last, start, end));
  }
  merge_into(chips, &newcomers);
  free(newcomers.items);
  PetscFunctionReturn(0);
}
