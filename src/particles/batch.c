#include "particles/batch.h"

static const Real half = (Real)0.5;

int batch_extent(const Particles *particles, size_t first)
{
  const int count = batch_count(first, particles->count);
  if (first + (size_t)count == particles->count) return count;
  const uint32_t *cell = particles->cell + first;
  int whole = count;
  while (whole > 0 && cell[whole - 1] == cell[count]) whole--;
  return whole ? whole : count;
}

/* Where each bunch starts, and the last ends. Returns how many there are. */
static int find_starts(const uint32_t *cell, int count, uint16_t starts[BATCH_SIZE + 1])
{
  BatchValues sign; /* negative where the next particle has another cell */
  int bunches = 0;
  for (int n = 0; n < count; n++) sign[n] = cell[n + 1] != cell[n] ? -1 : 1;
  sign[count - 1] = -1;
  reals_store(sign + count, reals(1));
  starts[0] = 0;
  for (int word = 0; word < count; word += 64) {
    uint64_t ends = 0;
    for (int n = 0; n < 64 && word + n < count; n += REAL_LANES)
      ends |= (uint64_t)reals_signs(reals_load(sign + word + n)) << n;
    for (; ends; ends &= ends - 1) starts[++bunches] = (uint16_t)(word + __builtin_ctzll(ends) + 1);
  }
  return bunches;
}

static void find_bunches(Batch *batch, const uint32_t *cell)
{
  uint16_t starts[BATCH_SIZE + 1];
  const int bunches = find_starts(cell, batch->count, starts);
  const uint32_t *sight = batch->solids->any ? batch->solids->sight : NULL;
  int packs = 0, near = 0;
  for (int n = 0; n < bunches; n++) {
    const Bunch bunch = batch->bunches.items[n] = (Bunch){cell[starts[n]], starts[n], starts[n + 1]};
    const bool is_near = sight && sight[bunch.cell] != SIGHT_ALL;
    for (int start = bunch.start, end; start < bunch.end; start = end) {
      end = start + REAL_LANES < bunch.end ? start + REAL_LANES : bunch.end;
      const Bunch pack = batch->packs.items[packs++] = (Bunch){bunch.cell, (uint16_t)start, (uint16_t)end};
      if (is_near) batch->near.items[near++] = pack;
    }
  }
  batch->bunches.count = bunches;
  batch->packs.count = packs;
  batch->near.count = near;
}

ALWAYS_INLINE Reals positive_part(Reals a)
{
  return reals_greater(a, reals(0));
}

/* The outer weights come from the kernel. The inner ones then make the sum 1, and the weighted mean the place. */
ALWAYS_INLINE void weigh_along(Kernel kernel, const Real *places, int count, Taps *centres, Taps *faces)
{
  const bool quadratic = kernel == KERNEL_QUADRATIC;
  centres->first = -1;
  centres->count = 3;
  faces->first = kernel == KERNEL_LINEAR ? 0 : -1;
  faces->count = kernel == KERNEL_LINEAR ? 2 : 4;
  for (int n = 0; n < count; n += REAL_LANES) {
    const Reals place = reals_load(places + n), rest = 1 - place;
    const Reals before = positive_part(half - place), after = positive_part(place - half);
    const Reals below = quadratic ? half * rest * rest : before, above = quadratic ? half * place * place : after;
    reals_store(centres->weight[0] + n, below);
    reals_store(centres->weight[1] + n, 1 - below - above);
    reals_store(centres->weight[2] + n, above);
    if (kernel == KERNEL_LINEAR) {
      reals_store(faces->weight[0] + n, rest);
      reals_store(faces->weight[1] + n, place);
      continue;
    }
    const Reals lowest = quadratic ? half * before * before : positive_part(-place);
    const Reals highest = quadratic ? half * after * after : positive_part(-rest);
    reals_store(faces->weight[0] + n, lowest);
    reals_store(faces->weight[1] + n, rest - 2 * lowest + highest);
    reals_store(faces->weight[2] + n, place + lowest - 2 * highest);
    reals_store(faces->weight[3] + n, highest);
  }
}

static void weigh_flat(int count, Taps *taps)
{
  taps->first = 0;
  taps->count = 1;
  for (int n = 0; n < count; n += REAL_LANES) reals_store(taps->weight[0] + n, reals(1));
}

static void weigh(Batch *batch, Kernel kernel)
{
  batch->kernel = kernel;
  for (int axis = 0; axis < 3; axis++) {
    const Real *places = batch->place[axis];
    Taps *centres = &batch->taps[0][axis], *faces = &batch->taps[1][axis];
    if (!places)
      weigh_flat(batch->count, centres);
    else if (kernel == KERNEL_LINEAR)
      weigh_along(KERNEL_LINEAR, places, batch->count, centres, faces);
    else if (kernel == KERNEL_QUADRATIC)
      weigh_along(KERNEL_QUADRATIC, places, batch->count, centres, faces);
    else
      weigh_along(KERNEL_OUTREACHING, places, batch->count, centres, faces);
  }
}

void batch_take(Batch *batch, const Particles *particles, const Solids *solids, Kernel kernel, size_t first, int count)
{
  batch->solids = solids;
  batch->count = count;
  find_bunches(batch, particles->cell + first);
  for (int axis = 0; axis < 3; axis++)
    batch->place[axis] = axis < solids->grid->block.dimensions ? particles_places(particles, axis) + first : NULL;
  weigh(batch, kernel);
  batch->ahead_count = 0;
  for (int n = 0; n < LENGTH(batch->ahead); n++) batch->ahead[n] = batch->taps[0][0].weight[0];
  for (int axis = 0; axis < 3 && batch->place[axis]; axis++)
    batch_look_ahead(batch, particles, PARTICLE_PLACE + axis, first);
}

void batch_look_ahead(Batch *batch, const Particles *particles, int array, size_t first)
{
  const size_t components = (size_t)particles->arrays.items[array].components, next = first + (size_t)batch->count;
  if (next + BATCH_SIZE > particles->count) return;
  for (size_t n = 0; n < components && batch->ahead_count < LENGTH(batch->ahead); n++)
    batch->ahead[batch->ahead_count++] = particles_values(particles, array) + next * components + n * BATCH_SIZE;
}

void batch_weigh(Batch *batch, Kernel kernel, BatchValues places[3])
{
  for (int axis = 0; axis < 3 && batch->place[axis]; axis++) batch->place[axis] = places[axis];
  weigh(batch, kernel);
}

void batch_find_slopes(const Batch *batch, bool on_faces, int axis, Taps *slopes)
{
  const Taps *taps = &batch->taps[on_faces][axis];
  slopes->first = taps->first;
  slopes->count = taps->count;
  for (int tap = 0; tap < taps->count; tap++) {
    const Real at = taps_origin(taps, on_faces) + (Real)tap;
    for (int n = 0; n < batch->count; n += REAL_LANES) {
      const Reals place = reals_load(batch->place[axis] + n);
      /* A linear kernel takes the difference of the two taps round the place. */
      const Reals upper = on_faces ? reals(1) : reals_select(place < half, reals(half), reals(1 + half));
      const Reals linear = reals_select(upper == at, reals(1), reals_select(upper == at + 1, reals(-1), reals(0)));
      reals_store(slopes->weight[tap] + n,
                  batch->kernel == KERNEL_QUADRATIC ? 4 * reals_load(taps->weight[tap] + n) * (at - place) : linear);
    }
  }
}
