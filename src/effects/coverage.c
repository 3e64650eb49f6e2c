#include "effects/coverage.h"

/* A cut cell is halved at least this often, and more for a shape smaller than itself. */
enum { LEAST_DEPTH = 2, MOST_DEPTH = 9 };

typedef struct {
  const Shape *shape;
  Pose pose;
  int dimensions;
} Placed;

static double distance_at(const Placed *placed, Vec3 point)
{
  return shape_distance(placed->shape, pose_to_local(placed->pose, point));
}

static double covered_share(const Placed *placed, Vec3 centre, Vec3 size, int depth)
{
  const double distance = distance_at(placed, centre);
  const double diagonal = vec_length(size);
  if (fabs(distance) >= diagonal / 2) return distance < 0;
  if (depth == 0) return clamp(0.5 - distance * sqrt(placed->dimensions) / diagonal, 0, 1);
  const int parts = 1 << placed->dimensions;
  double sum = 0;
  for (int part = 0; part < parts; part++) {
    Vec3 middle = centre;
    for (int axis = 0; axis < placed->dimensions; axis++)
      middle.at[axis] += (part >> axis & 1 ? 0.25 : -0.25) * size.at[axis];
    sum += covered_share(placed, middle, vec_scale(0.5, size), depth - 1);
  }
  return sum / parts;
}

static uint8_t side_reached_through(const Placed *placed, Vec3 centre, Vec3 size)
{
  uint8_t links = 0;
  double deepest = 0;
  if (distance_at(placed, centre) < 0) return 0;
  for (int side = 0; side < 2 * placed->dimensions; side++) {
    Vec3 beyond = centre;
    beyond.at[side_axis(side)] += (side_is_upper(side) ? 1 : -1) * size.at[side_axis(side)];
    const double distance = distance_at(placed, beyond);
    if (distance >= deepest) continue;
    deepest = distance;
    links = (uint8_t)(1 << side);
  }
  return links;
}

void coverage_find(const Grid *grid, const Shape *shape, Pose pose, Coverage *coverage)
{
  const Placed placed = {shape, pose, grid->block.dimensions};
  const Range near = grid_cells_near(grid, shape_bounds(shape, pose), 0);
  Vec3 size = grid->domain.spacing;
  if (placed.dimensions == 2) size.z = 0;
  const int depth = (int)clamp(ceil(log2(8 * vec_length(size) / shape->thickness)), LEAST_DEPTH, MOST_DEPTH);
  coverage_empty(coverage);
  FOR_EACH_CELL (near, i, j, k) {
    const Vec3 centre = grid_point(grid, ON_CELLS, i, j, k);
    const double share = covered_share(&placed, centre, size, depth);
    if (share < 1e-12) continue;
    LIST_PUSH(coverage->cell, block_index(&grid->block, i, j, k));
    LIST_PUSH(coverage->share, share);
    LIST_PUSH(coverage->peak, share);
    LIST_PUSH(coverage->entrance, share < 1 ? side_reached_through(&placed, centre, size) : 0);
    for (int axis = 0; axis < 3; axis++) LIST_PUSH(coverage->centre[axis], centre.at[axis]);
  }
}

void coverage_add(Coverage *sum, Index *places, const Coverage *instant, double weight)
{
  for (size_t n = 0; n < instant->cell.count; n++) {
    int32_t place = index_find(places, instant->cell.items[n]);
    if (place < 0) {
      index_set(places, instant->cell.items[n], place = (int32_t)sum->cell.count);
      LIST_PUSH(sum->cell, instant->cell.items[n]);
      LIST_PUSH(sum->share, 0);
      LIST_PUSH(sum->peak, 0);
      LIST_PUSH(sum->entrance, 0);
      for (int axis = 0; axis < 3; axis++) LIST_PUSH(sum->centre[axis], instant->centre[axis].items[n]);
    }
    sum->share.items[place] += weight * instant->share.items[n];
    if (instant->peak.items[n] <= sum->peak.items[place]) continue;
    sum->peak.items[place] = instant->peak.items[n];
    sum->entrance.items[place] = instant->entrance.items[n];
  }
}

void coverage_empty(Coverage *coverage)
{
  coverage->cell.count = coverage->share.count = coverage->peak.count = coverage->entrance.count = 0;
  for (int axis = 0; axis < 3; axis++) coverage->centre[axis].count = coverage->motion[axis].count = 0;
}

void coverage_clear(Coverage *coverage)
{
  free(coverage->cell.items);
  free(coverage->share.items);
  free(coverage->peak.items);
  free(coverage->entrance.items);
  for (int axis = 0; axis < 3; axis++) free(coverage->centre[axis].items);
  for (int axis = 0; axis < 3; axis++) free(coverage->motion[axis].items);
}
