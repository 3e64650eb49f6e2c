/* A batch of particles, and where they lie among the staggered grid's values. Each particle uses a box of 2 or 3 taps
 * along each axis. The particles may be in any order, but sorted ones find the grid's values in cache. */
#pragma once

#include "grid/solids.h"
#include "particles/pairs.h"
#include "particles/particles.h"

/* Few enough that a batch stays in the first-level cache. */
enum { BATCH_SIZE = 256 };

/* A number for each particle of a batch. */
typedef Real BatchValues[BATCH_SIZE] __attribute__((aligned(VECTOR_BYTES)));

typedef enum {
  KERNEL_LINEAR,
  KERNEL_QUADRATIC,  /* a B-spline; it reads and writes two ghost layers of faces */
  KERNEL_OUTREACHING /* linear, for places up to half a cell outside their cell */
} Kernel;

enum { MOST_TAPS = 3, STREAMS_AHEAD = 2 };

typedef struct {
  const Solids *solids;
  int count;
  Kernel kernel;
  const uint32_t *cell;
  const Real *place[3];
  /* [on faces][axis]: from 0 to 1, how far each particle is along the stretch that has the same taps */
  const Real *share[2][3];
  BatchValues shares[2][3];
  FieldIndex first_tap[ON_CELLS + 1][BATCH_SIZE]; /* by location */
  int near_count;
  uint16_t near[BATCH_SIZE]; /* the particles whose cell lacks full sight */
  int ahead_count;
  const Real *ahead[STREAMS_AHEAD * (ON_CELLS + 1)]; /* stretches of BATCH_SIZE values that the next batch will read */
} Batch;

ALWAYS_INLINE Reals one_if(RealMask condition)
{
  return (Reals)(condition & (RealMask)reals(1));
}

/* How many of the items from `first` up to `end` make the next batch. */
static inline int batch_count(size_t first, size_t end)
{
  return end - first < BATCH_SIZE ? (int)(end - first) : BATCH_SIZE;
}

/* Takes `count` > 0 particles from `first` on. Their cells may be in the first ghost layer. */
void batch_take(Batch *batch, const Particles *particles, const Solids *solids, Kernel kernel, size_t first, int count);
/* Says that the next batch will read an array of Real, as well as the places. */
void batch_look_ahead(Batch *batch, const Particles *particles, int array, size_t first);
/* Takes the same particles at other places, which are still relative to their cells. */
void batch_locate(Batch *batch, Kernel kernel, BatchValues places[3]);

/* What a transfer at one location needs of a batch. */
typedef struct {
  const Batch *batch;
  Location location;
  const FieldIndex *first_tap;
  const Real *share[3];
  ptrdiff_t row, plane;
  const Real *ahead[STREAMS_AHEAD];
} Stencil;

ALWAYS_INLINE Stencil batch_stencil(const Batch *batch, Location location)
{
  const ptrdiff_t *stride = batch->solids->grid->block.stride;
  Stencil stencil = {batch, location, batch->first_tap[location], .row = stride[1], .plane = stride[2]};
  for (int axis = 0; axis < 3; axis++) stencil.share[axis] = batch->share[axis == (int)location][axis];
  for (int n = 0; n < STREAMS_AHEAD; n++) stencil.ahead[n] = batch->ahead[STREAMS_AHEAD * location + n];
  return stencil;
}

/* The kernels are bound by arithmetic, so on their way they fetch what the next batch needs. */
ALWAYS_INLINE void stencil_fetch_ahead(const Stencil *stencil, ptrdiff_t n)
{
  for (int stream = 0; stream < STREAMS_AHEAD; stream++) __builtin_prefetch(stencil->ahead[stream] + n, 0, 2);
}

/* A tap's place less the particle's, in cells. */
ALWAYS_INLINE Real tap_offset(int taps, int tap, Real share)
{
  return (Real)tap - (Real)(taps - 2) / 2 - share;
}

/* One tap is all that there is along z in 2D. */
ALWAYS_INLINE Real tap_weight(int taps, int tap, Real share)
{
  const Real rest = 1 - share, half = (Real)0.5;
  if (taps < 3) return taps == 1 ? 1 : tap ? share : rest;
  return tap == 0 ? half * rest * rest : tap == 1 ? half + share * rest : half * share * share;
}

/* Which of its taps a particle's cell can reach. */
typedef struct {
  uint32_t sight;
  int shift[3][MOST_TAPS];
} Reach;

/* A face counts as part of the nearer of its two cells. */
ALWAYS_INLINE Reach stencil_reach(int taps, int planes, const Stencil *stencil, int n)
{
  const Batch *batch = stencil->batch;
  Reach reach = {batch->solids->sight[batch->cell[n]], {[2] = {9}}};
  for (int axis = 0, unit = 1; axis < (planes == 1 ? 2 : 3); axis++, unit *= 3) {
    const bool on_faces = axis == (int)stencil->location;
    const Real at = batch->place[axis][n] + tap_offset(taps, 0, stencil->share[axis][n]) - (on_faces ? 0 : (Real)0.5);
    const int first = -(at < (Real)-0.5) + (at > (Real)0.5);
    for (int tap = 0; tap < taps; tap++)
      reach.shift[axis][tap] = unit * (1 + first + tap - (on_faces && first + tap > 0));
  }
  return reach;
}

/* 1 or 0 */
ALWAYS_INLINE Real reach_has(const Reach *reach, int i, int j, int k)
{
  return (Real)(int)(reach->sight >> (reach->shift[0][i] + reach->shift[1][j] + reach->shift[2][k]) & 1);
}

/* Calls a kernel with the numbers of taps along x and y, and along z, as constants, so that its loops unroll. */
#define WITH_TAP_COUNTS(kernel_function, batch, ...)                                                                   \
  do {                                                                                                                 \
    if ((batch)->kernel == KERNEL_QUADRATIC)                                                                           \
      (batch)->place[2] ? kernel_function(3, 3, __VA_ARGS__) : kernel_function(3, 1, __VA_ARGS__);                     \
    else                                                                                                               \
      (batch)->place[2] ? kernel_function(2, 2, __VA_ARGS__) : kernel_function(2, 1, __VA_ARGS__);                     \
  } while (0)

/* Hides where a pointer came from. Else GCC works out each row's address anew for every particle. */
#define CONCEAL(pointer) __asm__("" : "+r"(pointer))

#define FOR_EACH_TAP(tap, count) UNROLLED for (int tap = 0; tap < (count); tap++)
