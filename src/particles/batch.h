/* A batch of particles, with their weights on the staggered grid. The particles of a cell all use the same stencil of
 * values round it, some with a weight of 0. So transfers work cell by cell on whole vectors, and need no gathers. */
#pragma once

#include "core/lanes.h"
#include "grid/solids.h"
#include "particles/particles.h"

/* Few enough that a batch's weights stay in the first-level cache. */
enum { BATCH_SIZE = 128 };

/* A number for each particle of a batch, with room for a vector that starts at the last. */
typedef Real BatchValues[BATCH_SIZE + REAL_LANES] __attribute__((aligned(VECTOR_BYTES)));

typedef enum {
  KERNEL_LINEAR,
  KERNEL_QUADRATIC,  /* a B-spline; it reads and writes two ghost layers of faces */
  KERNEL_OUTREACHING /* linear, for places up to half a cell outside their cell */
} Kernel;

enum { MOST_TAPS = 4 };

/* The values that a cell's particles use along one axis. */
typedef struct {
  int first, count; /* the first is relative to the cell */
  BatchValues weight[MOST_TAPS];
} Taps;

/* Consecutive particles of one cell, numbered within the batch. */
typedef struct {
  uint32_t cell;
  uint16_t start, end;
} Bunch;

typedef struct {
  int count;
  Bunch items[BATCH_SIZE];
} Bunches;

typedef struct {
  const Solids *solids;
  int count;
  Bunches bunches;
  Bunches packs; /* the same, cut to at most a vector's length */
  Bunches near;  /* the packs whose cell lacks full sight */
  Kernel kernel;
  const Real *place[3];
  Taps taps[2][3]; /* [on faces][axis] */
  int ahead_count;
  const Real *ahead[8]; /* stretches of BATCH_SIZE values that the next batch will read */
} Batch;

/* How many of the items from `first` up to `end` make the next batch. */
static inline int batch_count(size_t first, size_t end)
{
  return end - first < BATCH_SIZE ? (int)(end - first) : BATCH_SIZE;
}

/* The same for particles. The batch ends with a cell, if it can. */
int batch_extent(const Particles *particles, size_t first);

/* Takes `count` > 0 particles from `first` on, and weighs them. Their cells may be in the first ghost layer. */
void batch_take(Batch *batch, const Particles *particles, const Solids *solids, Kernel kernel, size_t first, int count);
/* Says that the next batch will read an array of Real, as well as the places. */
void batch_look_ahead(Batch *batch, const Particles *particles, int array, size_t first);
/* Weighs the same particles at other places, which are still relative to their cells. */
void batch_weigh(Batch *batch, Kernel kernel, BatchValues places[3]);

/* Where the first tap lies, in cells from the lower corner of the particles' cell. */
static inline Real taps_origin(const Taps *taps, bool on_faces)
{
  return (Real)taps->first + (on_faces ? 0 : (Real)0.5);
}

/* The taps that give a field's derivative along an axis, per cell. A linear kernel's is that of its interpolant. A
 * quadratic one's is the fit that keeps angular momentum. */
void batch_find_slopes(const Batch *batch, bool on_faces, int axis, Taps *slopes);

/* The values of a location that a cell's particles use. */
typedef struct {
  const Taps *along[3];
  Location location;
  ptrdiff_t first; /* from the cell */
  ptrdiff_t row, plane;
  const Real *ahead[2]; /* this location's share of the batch's */
} Stencil;

ALWAYS_INLINE Stencil batch_stencil(const Batch *batch, Location location)
{
  const ptrdiff_t *stride = batch->solids->grid->block.stride;
  const Taps *x = &batch->taps[location == ON_X_FACES][0], *y = &batch->taps[location == ON_Y_FACES][1],
             *z = &batch->taps[location == ON_Z_FACES][2];
  return (Stencil){{x, y, z}, location,  x->first + y->first * stride[1] + z->first * stride[2],
                   stride[1], stride[2], {batch->ahead[location], batch->ahead[location + 4]}};
}

/* The kernels are bound by arithmetic, so on their way they fetch what the next batch needs. */
ALWAYS_INLINE void stencil_fetch_ahead(const Stencil *stencil, Bunch bunch)
{
  for (int n = 0; n < LENGTH(stencil->ahead); n++) __builtin_prefetch(stencil->ahead[n] + bunch.start, 0, 2);
}

/* Whether a cell with that sight reaches a tap. A face counts as part of the nearer of its two cells. */
static inline bool stencil_sees(const Stencil *stencil, uint32_t sight, int i, int j, int k)
{
  const int x = stencil->along[0]->first + i, y = stencil->along[1]->first + j, z = stencil->along[2]->first + k;
  return sight & sight_bit(x - (stencil->location == ON_X_FACES && x > 0),
                           y - (stencil->location == ON_Y_FACES && y > 0),
                           z - (stencil->location == ON_Z_FACES && z > 0));
}

/* Calls a kernel with the stencil's three tap counts as constants, so that its loops unroll and its sums stay in
 * registers. */
#define WITH_TAP_COUNTS(kernel, stencil, ...)                                                                          \
  switch (100 * (stencil)->along[0]->count + 10 * (stencil)->along[1]->count + (stencil)->along[2]->count) {           \
  case 233: kernel(2, 3, 3, stencil, __VA_ARGS__); break;                                                              \
  case 323: kernel(3, 2, 3, stencil, __VA_ARGS__); break;                                                              \
  case 332: kernel(3, 3, 2, stencil, __VA_ARGS__); break;                                                              \
  case 433: kernel(4, 3, 3, stencil, __VA_ARGS__); break;                                                              \
  case 343: kernel(3, 4, 3, stencil, __VA_ARGS__); break;                                                              \
  case 334: kernel(3, 3, 4, stencil, __VA_ARGS__); break;                                                              \
  case 333: kernel(3, 3, 3, stencil, __VA_ARGS__); break;                                                              \
  case 231: kernel(2, 3, 1, stencil, __VA_ARGS__); break;                                                              \
  case 321: kernel(3, 2, 1, stencil, __VA_ARGS__); break;                                                              \
  case 431: kernel(4, 3, 1, stencil, __VA_ARGS__); break;                                                              \
  case 341: kernel(3, 4, 1, stencil, __VA_ARGS__); break;                                                              \
  default: kernel(3, 3, 1, stencil, __VA_ARGS__);                                                                      \
  }

/* Hides where a pointer came from. Else GCC works out each tap's address by itself, which doubles a kernel's length. */
#define CONCEAL(pointer) __asm__("" : "+r"(pointer))

#define FOR_EACH_TAP(tap, count) _Pragma("GCC unroll 4") for (int tap = 0; tap < (count); tap++)
