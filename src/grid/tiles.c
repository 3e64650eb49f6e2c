#include "grid/tiles.h"

static Range cubes_of(const Tiles *tiles, Range cells)
{
  Range cubes;
  for (int axis = 0; axis < 3; axis++) {
    cubes.lo[axis] = cells.lo[axis] / tiles->side;
    cubes.hi[axis] = (cells.hi[axis] - 1) / tiles->side + 1;
  }
  return cubes;
}

static int64_t cube_at(const Tiles *tiles, int i, int j, int k)
{
  return i + tiles->domain->lattice[0] * (j + (int64_t)tiles->domain->lattice[1] * k);
}

void tiles_cover(Tiles *tiles, Range cells)
{
  const Range cubes = cubes_of(tiles, cells);
  const int side = tiles->side;
  FOR_EACH_CELL (cubes, i, j, k) {
    const Range cube = {{i * side, j * side, k * side}, {(i + 1) * side, (j + 1) * side, (k + 1) * side}};
    const Tile wanted = {cube_at(tiles, i, j, k), .cells = range_meet(cells, cube)};
    const int32_t place = index_find(&tiles->places, wanted.cube);
    if (place >= 0) {
      tiles->all.items[place].cells = range_join(tiles->all.items[place].cells, wanted.cells);
    } else {
      index_set(&tiles->places, wanted.cube, (int32_t)tiles->all.count);
      LIST_PUSH(tiles->all, wanted);
    }
  }
}

static PetscErrorCode merge(Tiles *tiles)
{
  enum { NUMBERS = sizeof(Range) / sizeof(int) };
  const World *world = tiles->world;
  const int count = NUMBERS * (int)tiles->all.count;
  int *counts = NEW(int, (size_t)world->ranks), *starts = NEW(int, (size_t)world->ranks + 1);
  PetscFunctionBeginUser;
  PetscCallMPI(MPI_Allgather(&count, 1, MPI_INT, counts, 1, MPI_INT, world->comm));
  for (int rank = 0; rank < world->ranks; rank++) starts[rank + 1] = starts[rank] + counts[rank];
  const size_t total = (size_t)starts[world->ranks] / NUMBERS;
  Range *boxes = NEW(Range, total + 1), *own = boxes + starts[world->rank] / NUMBERS;
  for (size_t n = 0; n < tiles->all.count; n++) own[n] = tiles->all.items[n].cells;
  PetscCallMPI(MPI_Allgatherv(MPI_IN_PLACE, 0, MPI_INT, boxes, counts, starts, MPI_INT, world->comm));
  for (size_t n = 0; n < total; n++) tiles_cover(tiles, boxes[n]);
  free(boxes);
  free(counts);
  free(starts);
  PetscFunctionReturn(0);
}

static int lowest_cube_first(const void *a, const void *b)
{
  const int64_t one = ((const Tile *)a)->cube, other = ((const Tile *)b)->cube;
  return (one > other) - (one < other);
}

PetscErrorCode tiles_share(Tiles *tiles)
{
  const World *world = tiles->world;
  PetscFunctionBeginUser;
  PetscCall(merge(tiles));
  if (!tiles->all.count) tiles_cover(tiles, (Range){{0, 0, 0}, {1, 1, 1}});
  qsort(tiles->all.items, tiles->all.count, sizeof(Tile), lowest_cube_first);
  for (size_t n = 0; n < tiles->all.count; n++) {
    Tile *tile = &tiles->all.items[n];
    index_set(&tiles->places, tile->cube, (int32_t)n);
    tile->cells_before = tiles->cell_count;
    tiles->cell_count += (int64_t)range_volume(tile->cells);
  }
  for (Tile *tile = tiles->all.items; tile < tiles->all.items + tiles->all.count; tile++) {
    const int64_t middle = tile->cells_before + (int64_t)range_volume(tile->cells) / 2;
    tile->rank = (int)(middle * world->ranks / tiles->cell_count);
    tiles->first += tile->rank < world->rank;
    tiles->end += tile->rank <= world->rank;
  }
  PetscFunctionReturn(0);
}

void tiles_clear(Tiles *tiles)
{
  free(tiles->all.items);
  free(tiles->places.slots);
}

void tiles_find(const Tiles *tiles, Range cells, TilePlaces *found)
{
  const Range cubes = cubes_of(tiles, cells);
  found->count = 0;
  FOR_EACH_CELL (cubes, i, j, k) {
    const int32_t place = index_find(&tiles->places, cube_at(tiles, i, j, k));
    if (place >= 0 && !range_is_empty(range_meet(cells, tiles->all.items[place].cells))) LIST_PUSH(*found, place);
  }
}

Range tiles_own_bounds(const Tiles *tiles)
{
  Range bounds = {0};
  for (size_t n = tiles->first; n < tiles->end; n++) bounds = range_join(bounds, tiles->all.items[n].cells);
  return bounds;
}
