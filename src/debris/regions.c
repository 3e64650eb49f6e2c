#include "debris/regions.h"

#include <string.h>

#include "core/exchange.h"
#include "core/random.h"

enum { MOST_CUBES = 512 }; /* bounds that cover more go to every rank */

static int64_t cube_along(const Regions *regions, double coordinate)
{
  return (int64_t)floor(clamp(coordinate / regions->side, -1e15, 1e15));
}

static int cube_owner(const Regions *regions, int64_t i, int64_t j, int64_t k)
{
  return (int)(random_key(random_key((uint64_t)i, (uint64_t)j), (uint64_t)k) % (uint64_t)regions->world->ranks);
}

int regions_owner(const Regions *regions, Vec3 point)
{
  if (regions->world->ranks == 1) return 0;
  if (!regions->grid)
    return cube_owner(regions, cube_along(regions, point.x), cube_along(regions, point.y),
                      cube_along(regions, point.z));
  const Domain *domain = &regions->grid->domain;
  int cell[3];
  for (int axis = 0; axis < 3; axis++)
    cell[axis] =
        (int)clamp((point.at[axis] - domain->lower.at[axis]) / domain->spacing.at[axis], 0, domain->cells[axis] - 1);
  return grid_owner(regions->grid, cell);
}

static int near_in_grid(const Grid *grid, Bounds bounds, int *ranks)
{
  for (int axis = 0; axis < 3; axis++) {
    const double lower = grid->domain.lower.at[axis], upper = grid->domain.upper.at[axis];
    bounds.lower.at[axis] = clamp(bounds.lower.at[axis], lower, upper);
    bounds.upper.at[axis] = clamp(bounds.upper.at[axis], lower, upper);
  }
  return grid_ranks_near(grid, bounds, 1, ranks);
}

static int add_once(int *ranks, int count, int rank)
{
  for (int n = 0; n < count; n++)
    if (ranks[n] == rank) return count;
  ranks[count] = rank;
  return count + 1;
}

int regions_near(const Regions *regions, Bounds bounds, int *ranks)
{
  if (regions->grid) return near_in_grid(regions->grid, bounds, ranks);
  int64_t first[3], last[3];
  double cubes = 1;
  int count = 0;
  for (int axis = 0; axis < 3; axis++) {
    first[axis] = cube_along(regions, bounds.lower.at[axis]);
    last[axis] = cube_along(regions, bounds.upper.at[axis]);
    cubes *= (double)(last[axis] - first[axis] + 1);
  }
  if (cubes > MOST_CUBES || regions->world->ranks == 1) {
    for (; count < regions->world->ranks; count++) ranks[count] = count;
    return count;
  }
  for (int64_t k = first[2]; k <= last[2]; k++)
    for (int64_t j = first[1]; j <= last[1]; j++)
      for (int64_t i = first[0]; i <= last[0]; i++) count = add_once(ranks, count, cube_owner(regions, i, j, k));
  return count;
}

PetscErrorCode regions_migrate(const Regions *regions, void **items, size_t *count, size_t *capacity, size_t size)
{
  Outbox outbox = {.record_size = size};
  char *records = *items, *arrivals;
  size_t kept = 0, arrived;
  PetscFunctionBeginUser;
  if (regions->world->ranks == 1) PetscFunctionReturn(0);
  for (size_t n = 0; n < *count; n++) {
    const int owner = regions_owner(regions, *(const Vec3 *)(records + n * size));
    char *place = owner == regions->world->rank ? records + kept++ * size : outbox_add(&outbox, owner);
    if (place != records + n * size) memcpy(place, records + n * size, size);
  }
  PetscCall(outbox_deliver(regions->world->comm, &outbox, &arrivals, &arrived));
  *count = kept + arrived;
  *items = records = memory_reserve(records, capacity, *count, size);
  if (arrived) memcpy(records + kept * size, arrivals, arrived * size);
  free(arrivals);
  PetscFunctionReturn(0);
}
