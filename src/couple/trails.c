#include "couple/trails.h"

/* A trail in cells from the rank's first: start + s way, for s from 0 to 1. */
typedef struct {
  Vec3 start, way;
} Line;

static Vec3 in_cells(const Grid *grid, Vec3 point)
{
  for (int axis = 0; axis < 3; axis++)
    point.at[axis] =
        (point.at[axis] - grid->domain.lower.at[axis]) / grid->domain.spacing.at[axis] - grid->block.start[axis];
  return point;
}

static bool is_own(const Block *block, Vec3 place)
{
  return place.x >= 0 && place.y >= 0 && place.z >= 0 && place.x < block->n[0] && place.y < block->n[1] &&
         place.z < block->n[2];
}

/* Narrows [span[0], span[1]] to the rank's cells. False if nothing is left. */
static bool clip(const Block *block, const Line *line, double span[2])
{
  for (int axis = 0; axis < 3; axis++) {
    const double start = line->start.at[axis], way = line->way.at[axis];
    if (way == 0 && !(start >= 0 && start < block->n[axis])) return false;
    if (way == 0) continue;
    span[0] = greater(span[0], ((way > 0 ? 0 : block->n[axis]) - start) / way);
    span[1] = lesser(span[1], ((way > 0 ? block->n[axis] : 0) - start) / way);
  }
  return span[0] < span[1];
}

/* A cell's gas is on its centre's side of a thin wall. So of the eight cells round the point, the first whose centre
 * can be seen from there takes the parcel. */
static void keep_to_own_side(const Trails *trails, Vec3 point, int cell[3])
{
  static const int nearest_first[8] = {0, 1, 2, 4, 3, 5, 6, 7};
  const Grid *grid = trails->solids->grid;
  const Vec3 centre = grid_point(grid, ON_CELLS, cell[0], cell[1], cell[2]);
  for (int n = 0; n < LENGTH(nearest_first); n++) {
    int other[3];
    Touch touch;
    for (int axis = 0; axis < 3; axis++)
      other[axis] = cell[axis] + (nearest_first[n] >> axis & 1) * (point.at[axis] < centre.at[axis] ? -1 : 1);
    const Chord sight = {point, .to = grid_point(grid, ON_CELLS, other[0], other[1], other[2])};
    if (!cell_is_in_domain(&grid->block, other) ||
        scene_first_touch(trails->walls, sight, 1e-9 * domain_finest_spacing(&grid->domain), &touch))
      continue;
    for (int axis = 0; axis < 3; axis++) cell[axis] = other[axis];
    return;
  }
}

static void leave_parcel(Trails *trails, const Trail *trail, const int cell[3], double from, double to)
{
  const Grid *grid = trails->solids->grid;
  const double volume = (to - from) * trail->volume;
  Parcel parcel = {{cell[0], cell[1], cell[2]}, volume, vec_scale(volume, trail->velocity)};
  if (trails->walls->bounded.members.count + trails->walls->planes.count > 0 &&
      trails->solids->sight[parcel_index(&grid->block, &parcel)] != SIGHT_ALL)
    keep_to_own_side(trails, vec_between(trail->from, trail->to, (from + to) / 2), parcel.cell);
  parcels_add(&trails->parcels, grid, parcel);
}

/* Walks from cell to cell (Amanatides and Woo, Eurographics 1987). */
static void walk(Trails *trails, const Trail *trail, Vec3 from, Vec3 to)
{
  const Block *block = &trails->solids->grid->block;
  const Line line = {from, vec_sub(to, from)};
  double span[2] = {0, 1}, exits[3];
  int cell[3];
  if (!clip(block, &line, span)) return;
  for (int axis = 0; axis < 3; axis++) {
    const double start = line.start.at[axis], way = line.way.at[axis];
    cell[axis] = (int)clamp(start + span[0] * way, 0, block->n[axis] - 1);
    exits[axis] = way == 0 ? INFINITY : (cell[axis] + (way > 0) - start) / way;
  }
  for (double done = span[0]; done < span[1];) {
    const int axis = exits[0] <= lesser(exits[1], exits[2]) ? 0 : exits[1] <= exits[2] ? 1 : 2;
    const double way = line.way.at[axis], until = lesser(exits[axis], span[1]);
    if (until > done) leave_parcel(trails, trail, cell, done, until);
    done = greater(done, until);
    cell[axis] += way > 0 ? 1 : -1;
    exits[axis] = (cell[axis] + (way > 0) - line.start.at[axis]) / way;
  }
}

static bool lies_in(Bounds bounds, Vec3 point)
{
  return bounds_contain(&bounds, &(Bounds){point, point});
}

static bool misses_grid(const Domain *domain, Vec3 point)
{
  return !lies_in((Bounds){domain->lower, domain->upper}, point) && lies_in(domain->whole, point);
}

void trails_add(Trails *trails, const Trail *trail)
{
  const Grid *grid = trails->solids->grid;
  const Vec3 from = in_cells(grid, trail->from), to = in_cells(grid, trail->to);
  const bool stays = is_own(&grid->block, from) && is_own(&grid->block, to);
  if (!stays) trails->missed |= misses_grid(&grid->domain, trail->from) || misses_grid(&grid->domain, trail->to);
  if (stays || grid->world->ranks == 1) {
    walk(trails, trail, from, to);
    return;
  }
  if (!trails->ranks) trails->ranks = NEW(int, grid->world->ranks);
  trails->outbox.record_size = sizeof *trail;
  const Bounds bounds = bounds_include((Bounds){trail->from, trail->from}, trail->to);
  for (int n = 0, count = grid_ranks_near(grid, bounds, 1, trails->ranks); n < count; n++)
    *(Trail *)outbox_add(&trails->outbox, trails->ranks[n]) = *trail;
}

PetscErrorCode trails_finish(Trails *trails)
{
  const Grid *grid = trails->solids->grid;
  Trail *arrivals;
  size_t count;
  PetscFunctionBeginUser;
  trails->outbox.record_size = sizeof(Trail);
  PetscCall(outbox_deliver(grid->world->comm, &trails->outbox, &arrivals, &count));
  for (const Trail *trail = arrivals; trail < arrivals + count; trail++)
    walk(trails, trail, in_cells(grid, trail->from), in_cells(grid, trail->to));
  free(arrivals);
  PetscCall(parcels_deliver(&trails->parcels, grid));
  double sums[2] = {0, trails->missed};
  for (size_t n = 0; n < trails->parcels.list.count; n++) sums[0] += trails->parcels.list.items[n].volume;
  PetscCall(grid_reduce(grid, MPI_SUM, LENGTH(sums), sums));
  trails->volume = sums[0];
  trails->missed = sums[1] > 0;
  PetscFunctionReturn(0);
}

static void cover_cell(const Solids *solids, const Parcel *parcel, Coverage *coverage)
{
  const Grid *grid = solids->grid;
  const ptrdiff_t cell = parcel_index(&grid->block, parcel);
  if (parcel->volume == 0 || !solids->links[cell]) return;
  LIST_PUSH(coverage->cell, cell);
  LIST_PUSH(coverage->share, parcel->volume / (domain_cell_volume(&grid->domain) * (1 - solids->fraction[cell])));
  LIST_PUSH(coverage->peak, coverage->share.items[coverage->share.count - 1]);
  LIST_PUSH(coverage->entrance, 0);
  for (int axis = 0; axis < 3; axis++) {
    LIST_PUSH(coverage->centre[axis], grid_coordinates(grid, ON_CELLS, axis)[parcel->cell[axis]]);
    LIST_PUSH(coverage->motion[axis], parcel->flow.at[axis] / parcel->volume);
  }
}

PetscErrorCode trails_cover(const Trails *trails, Coverage *coverage)
{
  Parcels parcels = {0};
  PetscFunctionBeginUser;
  for (size_t n = 0; n < trails->parcels.list.count; n++)
    parcels_add(&parcels, trails->solids->grid, trails->parcels.list.items[n]);
  PetscCall(parcels_unbury(&parcels, trails->solids));
  for (size_t n = 0; n < parcels.list.count; n++) cover_cell(trails->solids, &parcels.list.items[n], coverage);
  parcels_clear(&parcels);
  PetscFunctionReturn(0);
}

void trails_clear(Trails *trails)
{
  parcels_clear(&trails->parcels);
  free(trails->outbox.ranks.items);
  free(trails->outbox.bytes.items);
  free(trails->ranks);
  *trails = (Trails){trails->solids, .walls = trails->walls};
}
