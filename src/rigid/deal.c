/* Evens out the work. The chunks are laid in a row, which is cut into equal runs, one a rank. The first time, the row
 * follows a curve through space, so that a rank has few neighbours. Later it runs through the ranks in turn and along
 * the curve within each, so that chunks move little. No rank sees another's chunks, and nothing here affects the
 * result. */
#include "rigid/shard.h"

#define TOLERATED_IMBALANCE 1.08
enum { CURVE_BITS = 48, STRETCH_BITS = 12 };

typedef struct {
  uint64_t along;
  Task *task;
} Stop;

/* Halves the box across its longest side, again and again. */
static uint64_t place_on_curve(Bounds box, Vec3 place)
{
  uint64_t along = 0;
  for (int bit = 0; bit < CURVE_BITS; bit++) {
    const int axis = bounds_longest_axis(box);
    const double middle = (box.lower.at[axis] + box.upper.at[axis]) / 2;
    const bool is_beyond = place.at[axis] > middle;
    (is_beyond ? &box.lower : &box.upper)->at[axis] = middle;
    along = 2 * along + is_beyond;
  }
  return along;
}

static int by_curve(const void *a, const void *b)
{
  const uint64_t first = ((const Stop *)a)->along, second = ((const Stop *)b)->along;
  return (first > second) - (first < second);
}

/* Collective. The row runs through 2^bits stretches of the curve, and within each through the ranks. */
static PetscErrorCode cut_row(const World *world, const Stop *stops, size_t count, int bits, int64_t total)
{
  const int stretches = 1 << bits;
  int64_t *own = NEW(int64_t, 3 * (size_t)stretches), *before = own + stretches, *all = before + stretches;
  PetscFunctionBeginUser;
  for (size_t i = 0; i < count; i++) own[stops[i].along >> (CURVE_BITS - bits)] += stops[i].task->cost;
  PetscCallMPI(MPI_Scan(own, before, stretches, MPI_INT64_T, MPI_SUM, world->comm));
  PetscCallMPI(MPI_Allreduce(own, all, stretches, MPI_INT64_T, MPI_SUM, world->comm));
  for (int64_t stretch = 0, earlier = 0; stretch < stretches; earlier += all[stretch++])
    before[stretch] += earlier - own[stretch];
  for (size_t i = 0; i < count; i++) {
    int64_t *start = &before[stops[i].along >> (CURVE_BITS - bits)];
    stops[i].task->owner = (int32_t)((*start + stops[i].task->cost / 2) * world->ranks / total);
    *start += stops[i].task->cost;
  }
  free(own);
  PetscFunctionReturn(0);
}

PetscErrorCode deal_tasks(Rigid *rigid, Task *tasks, size_t count, bool *dealt)
{
  const World *world = rigid->world;
  int64_t load = 0, total, most;
  PetscFunctionBeginUser;
  for (size_t i = 0; i < count; i++) load += tasks[i].cost;
  PetscCallMPI(MPI_Allreduce(&load, &total, 1, MPI_INT64_T, MPI_SUM, world->comm));
  PetscCallMPI(MPI_Allreduce(&load, &most, 1, MPI_INT64_T, MPI_MAX, world->comm));
  *dealt = !rigid->is_dealt || (double)most * world->ranks > TOLERATED_IMBALANCE * (double)total;
  if (!*dealt) PetscFunctionReturn(0);
  Stop *stops = NEW(Stop, count);
  for (size_t i = 0; i < count; i++)
    stops[i] = (Stop){place_on_curve(rigid->dynamic_bounds, tasks[i].place), &tasks[i]};
  qsort(stops, count, sizeof *stops, by_curve);
  PetscCall(cut_row(world, stops, count, rigid->is_dealt ? 0 : STRETCH_BITS, total));
  rigid->is_dealt = true;
  free(stops);
  PetscFunctionReturn(0);
}
