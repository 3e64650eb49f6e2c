/* Each chip that is awake is drawn to the mean place of those in its cube of a lattice. The lattice is shifted at
 * random in every step, so on average neighbours attract each other wherever they are. The pulls in a cube sum to 0.
 * Places are summed as integers, so the order of the sum does not matter. */
#include "core/exchange.h"
#include "core/index.h"
#include "debris/parts.h"

static const double ticks = 0x1p30; /* in a cube's side */

typedef struct {
  int64_t key, count, sum[3];
  int32_t rank, place; /* where this part of the sum was made */
} Cube;

typedef struct {
  LIST(Cube) list;
  Index index;
} Cubes;

static int32_t add_to_cube(Cubes *cubes, const Cube *part)
{
  int32_t place = index_find(&cubes->index, part->key);
  if (place < 0) {
    index_set(&cubes->index, part->key, place = (int32_t)cubes->list.count);
    LIST_PUSH(cubes->list, (Cube){part->key, .rank = part->rank, .place = place});
  }
  Cube *cube = &cubes->list.items[place];
  cube->count += part->count;
  for (int axis = 0; axis < 3; axis++) cube->sum[axis] += part->sum[axis];
  return place;
}

static void cubes_clear(Cubes *cubes)
{
  free(cubes->list.items);
  free(cubes->index.slots);
}

/* Collective. A cube's parts meet on the rank that its key chooses, and each goes back with the total. */
static PetscErrorCode complete_sums(const World *world, Cubes *own)
{
  Outbox outbox = {.record_size = sizeof(Cube)};
  Cubes totals = {0};
  Cube *parts;
  size_t count;
  PetscFunctionBeginUser;
  for (const Cube *cube = own->list.items; cube < own->list.items + own->list.count; cube++)
    *(Cube *)outbox_add(&outbox, (int)(cube->key % world->ranks)) = *cube;
  PetscCall(outbox_deliver(world->comm, &outbox, &parts, &count));
  for (size_t n = 0; n < count; n++) add_to_cube(&totals, &parts[n]);
  for (size_t n = 0; n < count; n++) {
    Cube *answer = outbox_add(&outbox, parts[n].rank);
    *answer = totals.list.items[index_find(&totals.index, parts[n].key)];
    answer->place = parts[n].place;
  }
  free(parts);
  cubes_clear(&totals);
  PetscCall(outbox_deliver(world->comm, &outbox, &parts, &count));
  for (size_t n = 0; n < count; n++) own->list.items[parts[n].place] = parts[n];
  free(parts);
  PetscFunctionReturn(0);
}

static Cube cube_of_one(Vec3 position, double size, Vec3 shift, int rank)
{
  Cube cube = {.count = 1, .rank = rank};
  for (int axis = 0; axis < 3; axis++) {
    const double place = clamp(position.at[axis] / size + shift.at[axis], -1e15, 1e15), corner = floor(place);
    cube.key = random_id((uint64_t)cube.key, (uint64_t)(int64_t)corner);
    cube.sum[axis] = (int64_t)((place - corner) * ticks);
  }
  return cube;
}

PetscErrorCode clumping_attract(const Debris *debris, int64_t step, Vec3 **attractions)
{
  const double size = deck_number(debris->section, "clumping.size");
  const double scale = deck_number(debris->section, "clumping.strength") / ticks;
  const uint64_t key = random_key(~debris->world->seed, (uint64_t)step);
  const Vec3 shift = vec(random_uniform(key, 0), random_uniform(key, 1), random_uniform(key, 2));
  int32_t *places = NEW(int32_t, debris->chips.count);
  Vec3 *pulls = *attractions = NEW(Vec3, debris->chips.count);
  Cubes cubes = {0};
  PetscFunctionBeginUser;
  LIST_RESERVE(cubes.list, 1);
  for (size_t n = 0; n < debris->chips.count; n++) {
    places[n] = -1;
    if (chip_sleeps(debris, &debris->chips.items[n])) continue;
    const Cube own = cube_of_one(debris->chips.items[n].position, size, shift, debris->world->rank);
    places[n] = add_to_cube(&cubes, &own);
    pulls[n] = vec((double)own.sum[0], (double)own.sum[1], (double)own.sum[2]);
  }
  if (debris->world->ranks > 1) PetscCall(complete_sums(debris->world, &cubes));
  for (size_t n = 0; n < debris->chips.count; n++) {
    if (places[n] < 0) continue;
    const Cube *cube = &cubes.list.items[places[n]];
    for (int axis = 0; axis < 3; axis++)
      pulls[n].at[axis] = scale * ((double)cube->sum[axis] / (double)cube->count - pulls[n].at[axis]);
  }
  cubes_clear(&cubes);
  free(places);
  PetscFunctionReturn(0);
}
