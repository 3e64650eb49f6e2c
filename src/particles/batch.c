#include "particles/batch.h"

typedef uint32_t CellLanes __attribute__((vector_size(REAL_LANES * sizeof(uint32_t)), aligned(sizeof(uint32_t))));

/* Along one axis, for a vector of particles: the way from their cell to the first tap, and their share. */
typedef struct {
  IndexLanes first;
  Reals share;
} Taps;

ALWAYS_INLINE bool changes_mid_cell(Kernel kernel, bool on_faces)
{
  return on_faces == (kernel == KERNEL_QUADRATIC);
}

ALWAYS_INLINE Taps find_taps(Kernel kernel, bool on_faces, Reals place, FieldIndex stride)
{
  if (changes_mid_cell(kernel, on_faces)) {
    const RealMask back = place < (Real)0.5;
    return (Taps){back & -stride, place - (Real)0.5 + one_if(back)};
  }
  if (kernel != KERNEL_OUTREACHING) return (Taps){(IndexLanes){0} - (kernel == KERNEL_QUADRATIC ? stride : 0), place};
  const RealMask back = place<0, on = place> 1;
  return (Taps){(back & -stride) | (on & stride), place + one_if(back) - one_if(on)};
}

ALWAYS_INLINE bool share_is_place(Kernel kernel, bool on_faces)
{
  return kernel != KERNEL_OUTREACHING && !changes_mid_cell(kernel, on_faces);
}

ALWAYS_INLINE void locate(int dimensions, Kernel kernel, Batch *restrict batch)
{
  const ptrdiff_t *stride = batch->solids->grid->block.stride;
  const FieldIndex strides[3] = {1, (FieldIndex)stride[1], (FieldIndex)stride[2]};
  const Real *const place[3] = {batch->place[0], batch->place[1], batch->place[2]};
  const uint32_t *cell = batch->cell;
  const int count = batch->count;
  for (int n = 0; n < count; n += REAL_LANES) {
    IndexLanes on_cells = __builtin_convertvector(*(const CellLanes *)(cell + n), IndexLanes), to_faces[3];
    FOR_EACH_TAP (axis, dimensions) {
      const Reals at = reals_load(place[axis] + n);
      const Taps centres = find_taps(kernel, false, at, strides[axis]);
      const Taps faces = find_taps(kernel, true, at, strides[axis]);
      if (!share_is_place(kernel, false)) reals_store(batch->shares[0][axis] + n, centres.share);
      if (!share_is_place(kernel, true)) reals_store(batch->shares[1][axis] + n, faces.share);
      on_cells += centres.first;
      to_faces[axis] = faces.first - centres.first;
    }
    *(IndexLanes *)(batch->first_tap[ON_CELLS] + n) = on_cells;
    FOR_EACH_TAP (axis, dimensions) *(IndexLanes *)(batch->first_tap[axis] + n) = on_cells + to_faces[axis];
  }
  for (int location = 0; location <= ON_CELLS; location++) /* the last vector's spare lanes read from somewhere safe */
    for (int n = count; n % REAL_LANES; n++) batch->first_tap[location][n] = 0;
  for (int on_faces = 0; on_faces < 2; on_faces++)
    for (int axis = 0; axis < 3; axis++)
      batch->share[on_faces][axis] = share_is_place(kernel, on_faces) ? place[axis] : batch->shares[on_faces][axis];
}

static void locate_with(Batch *batch, Kernel kernel)
{
  const bool flat = !batch->place[2];
  batch->kernel = kernel;
  if (kernel == KERNEL_LINEAR)
    flat ? locate(2, KERNEL_LINEAR, batch) : locate(3, KERNEL_LINEAR, batch);
  else if (kernel == KERNEL_QUADRATIC)
    flat ? locate(2, KERNEL_QUADRATIC, batch) : locate(3, KERNEL_QUADRATIC, batch);
  else
    flat ? locate(2, KERNEL_OUTREACHING, batch) : locate(3, KERNEL_OUTREACHING, batch);
}

/* Sorted particles span few cells, which are quicker to look through. */
static bool is_far_from_solids(const Batch *batch)
{
  uint32_t least = UINT32_MAX, most = 0, common = SIGHT_ALL;
  if (!batch->solids->any) return true;
  for (int n = 0; n < batch->count; n++) {
    least = batch->cell[n] < least ? batch->cell[n] : least;
    most = batch->cell[n] > most ? batch->cell[n] : most;
  }
  if (most - least > BATCH_SIZE) return false;
  for (size_t cell = least; cell <= most; cell++) common &= batch->solids->sight[cell];
  return common == SIGHT_ALL;
}

static void list_near(Batch *batch)
{
  int count = 0;
  for (int n = 0; n < batch->count; n++) {
    batch->near[count] = (uint16_t)n;
    count += batch->solids->sight[batch->cell[n]] != SIGHT_ALL;
  }
  batch->near_count = count;
}

void batch_take(Batch *batch, const Particles *particles, const Solids *solids, Kernel kernel, size_t first, int count)
{
  batch->solids = solids;
  batch->count = count;
  batch->cell = particles->cell + first;
  for (int axis = 0; axis < 3; axis++)
    batch->place[axis] =
        axis < 2 || solids->grid->block.dimensions == 3 ? particles_places(particles, axis) + first : NULL;
  locate_with(batch, kernel);
  batch->near_count = 0;
  if (!is_far_from_solids(batch)) list_near(batch);
  batch->ahead_count = 0;
  for (int n = 0; n < LENGTH(batch->ahead); n++) batch->ahead[n] = batch->place[0];
  if (first + 3 * BATCH_SIZE <= particles->count)
    batch->ahead[batch->ahead_count++] = (const Real *)(batch->cell + BATCH_SIZE);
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

void batch_locate(Batch *batch, Kernel kernel, BatchValues places[3])
{
  batch->place[0] = places[0];
  batch->place[1] = places[1];
  if (batch->place[2]) batch->place[2] = places[2];
  locate_with(batch, kernel);
}
