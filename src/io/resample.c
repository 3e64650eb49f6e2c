/* Cubic Lagrange interpolation, along one axis after another; one-sided at the ends. A linear one would take a
 * twentieth of the energy from a wave of 16 cells. */
#include "io/resample.h"

enum { STENCIL = 4 };

typedef struct {
  int64_t first, below; /* the stencil's first value, and the one just below the place */
  int count;
  double beyond; /* how far the place is outside the saved values; negative below them */
  double weight[STENCIL];
} Stencil;

/* `place` counts the saved values from 0. */
static Stencil stencil_at(double place, int64_t length)
{
  if (fabs(place - round(place)) < 1e-9) place = round(place);
  Stencil stencil = {.below = (int64_t)floor(place), .count = (int)PetscMin(STENCIL, length)};
  stencil.first = PetscMax(0, PetscMin(stencil.below - 1, length - stencil.count));
  stencil.beyond = place - clamp(place, 0, (double)length - 1);
  for (int a = 0; a < stencil.count; a++) {
    stencil.weight[a] = 1;
    for (int b = 0; b < stencil.count; b++)
      if (b != a) stencil.weight[a] *= (place - (double)(stencil.first + b)) / (a - b);
  }
  return stencil;
}

/* Axes are the file's: z, y, x. */
static Stencil *list_stencils(const ViewGrid *saved, const ViewGrid *target, Location location, int file_axis)
{
  const int axis = 2 - file_axis;
  const HdfBox box = hdf_grid_box(target, location);
  const double offset = (int)location == axis ? 0 : 0.5;
  Stencil *stencils = NEW(Stencil, (size_t)box.count[file_axis]);
  for (int64_t i = 0; i < box.count[file_axis]; i++) {
    const double along = target->origin[axis] - saved->origin[axis] +
                         ((double)(box.start[file_axis] + i) + offset) * target->spacing[axis];
    stencils[i] = stencil_at(along / saved->spacing[axis] - offset, saved->cells[axis] + ((int)location == axis));
  }
  return stencils;
}

/* Between two values, a bounded result lies between them. Beyond the last, it goes on with the last slope, up to twice
 * the one before and only if they agree, and stays within the range of all the values. */
static double bound(double value, const Stencil *stencil, const Real *from, int64_t stride, const double range[2])
{
  if (stencil->beyond == 0) {
    const Real below = from[(stencil->below - stencil->first) * stride];
    const Real above = from[PetscMin(stencil->below + 1 - stencil->first, stencil->count - 1) * stride];
    return clamp(value, lesser(below, above), greater(below, above));
  }
  const Real *edge = stencil->beyond < 0 ? from : from + (stencil->count - 1) * stride;
  const int64_t inward = stencil->count < 3 ? 0 : stencil->beyond < 0 ? stride : -stride;
  const Real last = edge[0] - edge[inward], before = edge[inward] - edge[2 * inward];
  const Real slope = clamp(last, lesser(2 * before, 0), greater(2 * before, 0));
  return clamp(*edge + fabs(stencil->beyond) * slope, range[0], range[1]);
}

/* Replaces the packed values of `box` with `count` interpolated ones along an axis. They are bounded if there is
 * a range. */
static Real *interpolate_along(Real *values, HdfBox *box, int axis, const Stencil *stencils, int64_t count,
                               const double *range)
{
  int64_t outer = 1, inner = 1;
  for (int other = 0; other < 3; other++)
    if (other != axis) *(other < axis ? &outer : &inner) *= box->count[other];
  Real *result = NEW(Real, (size_t)(outer * count * inner)), *to = result;
  for (int64_t slab = 0; slab < outer; slab++) {
    for (const Stencil *stencil = stencils; stencil < stencils + count; stencil++) {
      const Real *from = values + (slab * box->count[axis] + stencil->first - box->start[axis]) * inner;
      for (int64_t i = 0; i < inner; i++, to++) {
        for (int n = 0; n < stencil->count; n++) *to += stencil->weight[n] * from[n * inner + i];
        if (range) *to = bound(*to, stencil, from + i, inner, range);
      }
    }
  }
  free(values);
  box->count[axis] = count;
  return result;
}

/* Collective. */
static void find_range(MPI_Comm comm, const Real *values, size_t count, double range[2])
{
  range[0] = range[1] = -INFINITY;
  for (size_t i = 0; i < count; i++) {
    range[0] = greater(range[0], -values[i]);
    range[1] = greater(range[1], values[i]);
  }
  MPI_Allreduce(MPI_IN_PLACE, range, 2, MPI_DOUBLE, MPI_MAX, comm);
  range[0] = -range[0];
}

static void unpack(const Real *values, const HdfBox *box, Real *field)
{
  const int64_t width = box->before[2] + box->count[2] + box->after[2];
  const int64_t depth = box->before[1] + box->count[1] + box->after[1];
  for (int64_t k = 0; k < box->count[0]; k++)
    for (int64_t j = 0; j < box->count[1]; j++)
      for (int64_t i = 0; i < box->count[2]; i++)
        field[((k + box->before[0]) * depth + j + box->before[1]) * width + i + box->before[2]] = *values++;
}

void resample_array(const Checkpoint *checkpoint, const char *group, const ViewGrid *target, const ViewArray *array,
                    bool bounded)
{
  ViewGrid saved;
  Stencil *stencils[3];
  checkpoint_grid(checkpoint, group, &saved);
  const HdfBox own = hdf_grid_box(target, array->location);
  HdfBox part = hdf_grid_box(&saved, array->location);
  const bool has_cells = own.count[0] && own.count[1] && own.count[2];
  for (int axis = 0; axis < 3; axis++) {
    stencils[axis] = list_stencils(&saved, target, array->location, axis);
    if (!has_cells) continue;
    const Stencil *last = &stencils[axis][own.count[axis] - 1];
    part.start[axis] = stencils[axis]->first;
    part.count[axis] = last->first + last->count - part.start[axis];
  }
  ViewArray packed = *array;
  const size_t count = (size_t)(part.count[0] * part.count[1] * part.count[2]);
  double range[2];
  packed.data = NEW(Real, count);
  hdf_read_array(checkpoint->file, group, &part, &packed);
  find_range(checkpoint->world->comm, packed.data, count, range);
  for (int axis = 3; axis-- > 0;) {
    if (has_cells)
      packed.data =
          interpolate_along(packed.data, &part, axis, stencils[axis], own.count[axis], bounded ? range : NULL);
    free(stencils[axis]);
  }
  unpack(packed.data, &own, array->data);
  free(packed.data);
}
