/* A cell's gas stands at one point, its anchor, and is on whichever side of a thin wall that point is (Guendelman,
 * Selle, Losasso and Fedkiw, SIGGRAPH 2005). The anchor is the cell's centre, unless a thick body cuts the cell: then
 * it lies in what is left, so that a wall which only touches that body seals against it.
 *
 * A cell is swept, and its gas is that of the wrong side, if its anchor's path in a thin body's frame meets the body,
 * or if thick bodies have reached every one of its corners. */
#include "couple/thin.h"

#include <string.h>

#include "couple/course.h"
#include "geometry/algebra.h"

enum { CORNER_PASSED = 1, ANCHOR_PASSED = 2 };

/* In cells. Without it, a path could run along the seam between two bodies that touch on a line of the grid. */
static const Vec3 off_the_seams = {{1.0e-6, 1.4142e-6, 1.7321e-6}};

static double cell_diagonal(const Domain *domain)
{
  const Vec3 h = domain->spacing;
  return vec_length(vec(h.x, h.y, domain->dimensions == 3 ? h.z : 0));
}

/* A bound on a cell's extent along a direction whose components are at most these. For a cube it is the diagonal. */
static double cell_extent(const Domain *domain, Vec3 direction)
{
  const Vec3 h = domain->spacing;
  const double stretched = vec_length(vec(h.x * direction.x, h.y * direction.y, h.z * direction.z));
  return lesser(sqrt(3) * stretched, cell_diagonal(domain));
}

/* Whether the body's two faces across a direction lie beyond the domain's ends. */
static bool runs_through(const Domain *domain, const BodyImage *body, Vec3 direction, double half)
{
  for (int axis = 0; axis < 3; axis++) {
    const double centre = body->pose.position.at[axis], reach = half + 1e-6 * domain->spacing.at[axis];
    if (fabs(direction.at[axis]) > 1 - 1e-12)
      return centre - reach <= domain->whole.lower.at[axis] && centre + reach >= domain->whole.upper.at[axis];
  }
  return false;
}

/* A box or a cylinder need only be as wide as a cell is in that direction, which matters where cells are long. */
static bool fills_long_cells(const Domain *domain, const BodyImage *body)
{
  const Shape *shape = body->shape;
  const bool is_box = shape->kind == SHAPE_BOX;
  if (domain->dimensions == 2 ? !is_box : !is_box && shape->kind != SHAPE_CYLINDER) return false;
  Vec3 direction = vec(0, 0, 0);
  for (int axis = is_box ? 0 : 2; axis < domain->dimensions; axis++) {
    const double half = is_box ? shape->half.at[axis] : shape->half_height;
    direction = quat_rotate(body->pose.rotation, vec(axis == 0, axis == 1, axis == 2));
    if (2 * half < cell_extent(domain, direction) && !runs_through(domain, body, direction, half)) return false;
  }
  for (int axis = 0; axis < 3; axis++)
    direction.at[axis] = sqrt(greater(1 - direction.at[axis] * direction.at[axis], 0));
  return is_box || 2 * shape->radius >= cell_extent(domain, direction);
}

bool is_thin(const Domain *domain, const BodyImage *body)
{
  return shape_thickness(body->shape) < cell_diagonal(domain) && !fills_long_cells(domain, body);
}

bool is_thick(const Domain *domain, const BodyImage *body)
{
  return !is_thin(domain, body) || (body->shape->volume > 0 && body->shape->thickness >= 2 * cell_diagonal(domain));
}

PetscErrorCode thin_place_anchors(Canvas *canvas)
{
  const Block *block = &canvas->solids->grid->block;
  for (size_t n = 0; n < canvas->painted.count; n++) {
    const Range cells = range_meet(canvas->painted.items[n], canvas->window);
    FOR_EACH_CELL (cells, i, j, k) {
      const ptrdiff_t cell = block_index(block, i, j, k);
      for (int corner = 0; corner < 8; corner++)
        canvas->buried[cell] |= canvas->solids->distance[block_corner(block, cell, corner)] <= 0 ? 1 << corner : 0;
    }
  }
  return halo_exchange(block, canvas->buried, sizeof(uint8_t), 1);
}

/* A place is given in cells from this rank's lower corner. */
static Vec3 point_at(const Grid *grid, Vec3 place)
{
  const Domain *domain = &grid->domain;
  Vec3 point = vec(0, 0, 0);
  for (int axis = 0; axis < domain->dimensions; axis++) {
    double cells = grid->block.start[axis] + place.at[axis] + off_the_seams.at[axis];
    if (!grid->block.periodic[axis])
      cells = clamp(cells, off_the_seams.at[axis], domain->cells[axis] - off_the_seams.at[axis]);
    point.at[axis] = fma(cells, domain->spacing.at[axis], domain->lower.at[axis]);
  }
  return point;
}

/* The mean of the corners that are not buried, just inside the cell. */
static Vec3 anchor(const Grid *grid, const uint8_t *buried, int i, int j, int k)
{
  const int mask = buried[block_index(&grid->block, i, j, k)], exposed = 8 - __builtin_popcount((unsigned)mask);
  Vec3 place = vec(0.5, 0.5, 0.5);
  for (int corner = 0; corner < 8 && mask; corner++)
    if (!(mask & 1 << corner))
      place =
          vec_add_scaled(place, 0.999 / exposed, vec((corner & 1) - 0.5, (corner >> 1 & 1) - 0.5, (corner >> 2) - 0.5));
  return point_at(grid, vec_add(vec(i, j, k), place));
}

bool thin_separates(const Canvas *canvas, const BodyImage *body, int axis, int i, int j, int k)
{
  const Grid *grid = canvas->solids->grid;
  const Vec3 behind = anchor(grid, canvas->buried, i - (axis == 0), j - (axis == 1), k - (axis == 2));
  const Vec3 ahead = anchor(grid, canvas->buried, i, j, k);
  return shape_meets_segment(body->shape, pose_to_local(body->pose, behind), pose_to_local(body->pose, ahead));
}

static bool passes(const BodyImage *body, Vec3 then, Vec3 now)
{
  return shape_meets_segment(body->shape, pose_to_local(body->earlier, then), pose_to_local(body->pose, now));
}

/* Returns the cells that the body may have swept. */
static Range mark_passed(Canvas *canvas, const BodyImage *body)
{
  const Grid *grid = canvas->solids->grid;
  const Block *block = &grid->block;
  const bool thin = is_thin(&grid->domain, body), moved = !same_pose(body->pose, body->earlier);
  if (!thin && !moved) return (Range){0};
  const Bounds bounds = bounds_join(shape_bounds(body->shape, body->earlier), shape_bounds(body->shape, body->pose));
  const Range near = grid_cells_near(grid, bounds, 1), cells = moved ? near : range_meet(near, canvas->window);
  const Range places = thin ? cells : range_bounding(block, cells, ON_POINTS);
  FOR_EACH_CELL (places, i, j, k) {
    const ptrdiff_t at = block_index(block, i, j, k);
    if (!thin) {
      const Vec3 corner = point_at(grid, vec(i, j, k));
      if (canvas->solids->distance[at] > 0 && passes(body, corner, corner)) canvas->passed[at] |= CORNER_PASSED;
    } else if (moved || canvas->buried[at] != canvas->buried_before[at]) {
      if (passes(body, anchor(grid, canvas->buried_before, i, j, k), anchor(grid, canvas->buried, i, j, k)))
        canvas->passed[at] |= ANCHOR_PASSED;
    }
  }
  return cells;
}

static bool is_swept(const Canvas *canvas, ptrdiff_t cell)
{
  bool any_passed = false;
  if (canvas->passed[cell] & ANCHOR_PASSED) return true;
  for (int corner = 0; corner < 8; corner++) {
    const ptrdiff_t at = block_corner(&canvas->solids->grid->block, cell, corner);
    const bool passed = canvas->passed[at] & CORNER_PASSED;
    if (!passed && canvas->solids->distance[at] > 0) return false;
    any_passed |= passed;
  }
  return any_passed;
}

void thin_find_swept(Canvas *canvas, const BodyImage *bodies, size_t count)
{
  Solids *solids = canvas->solids;
  const Block *block = &solids->grid->block;
  Range *near = NEW(Range, count);
  memset(canvas->passed, 0, block->size);
  for (size_t n = 0; n < count; n++) near[n] = mark_passed(canvas, &bodies[n]);
  for (size_t n = 0; n < count; n++) {
    FOR_EACH_CELL (near[n], i, j, k) {
      const ptrdiff_t cell = block_index(block, i, j, k);
      if (solids->links[cell] && is_swept(canvas, cell)) LIST_PUSH(solids->swept, cell);
    }
  }
  free(near);
}
