/* The bodies' least signed distance is taken at the cells' corners. A face's open share is the area of the polygon in
 * which that distance, linear along the edges, is positive. A body thinner than a cell's diagonal can slip between the
 * corners, so it also closes every face whose two cells it separates. */
#include "couple/draw.h"

#include <string.h>

#include "core/simd.h"
#include "couple/thin.h"

/* A smaller opening would only make the pressure's equations stiff. */
static const double least_opening = 0.01;
/* In cells. A surface that lies on a grid plane closes it, whichever way its coordinates round. */
static const double skin = 1e-6;

void canvas_init(Canvas *canvas, Solids *solids)
{
  const size_t size = solids->grid->block.size;
  *canvas = (Canvas){solids, NEW(int32_t, size), NEW(uint8_t, size), NEW(uint8_t, size), .passed = NEW(uint8_t, size)};
}

void canvas_clear(Canvas *canvas)
{
  free(canvas->nearest);
  free(canvas->buried);
  free(canvas->buried_before);
  free(canvas->passed);
  free(canvas->painted.items);
}

/* The cells, faces or corners of a range of cells that also belong to the window. */
static Range in_window(const Canvas *canvas, Range cells, Location location)
{
  const Block *block = &canvas->solids->grid->block;
  return range_meet(range_bounding(block, cells, location), range_bounding(block, canvas->window, location));
}

static void fill(const Block *block, Range range, float value, float *field)
{
  FOR_EACH_CELL (range, i, j, k) field[block_index(block, i, j, k)] = value;
}

static void wipe(Canvas *canvas, Range cells)
{
  Solids *solids = canvas->solids;
  const Block *block = &solids->grid->block;
  fill(block, in_window(canvas, cells, ON_POINTS), SOLIDS_FAR, solids->distance);
  for (int axis = 0; axis < block->dimensions; axis++)
    fill(block, in_window(canvas, cells, (Location)axis), 1, solids->open[axis]);
  cells = in_window(canvas, cells, ON_CELLS);
  FOR_EACH_ROW (cells, j, k) {
    const ptrdiff_t first = block_index(block, cells.lo[0], j, k);
    const size_t count = (size_t)(cells.hi[0] - cells.lo[0]);
    memset(solids->fraction + first, 0, count * sizeof(Real));
    memset(canvas->buried + first, 0, count);
  }
}

static void draw_distance(Canvas *canvas, const BodyImage *bodies, int32_t body, Range cells)
{
  const Grid *grid = canvas->solids->grid;
  const Bounds bounds = shape_bounds(bodies[body].shape, bodies[body].pose);
  const double per_cell = 1 / domain_finest_spacing(&grid->domain);
  const double far = 1.5 * vec_length(grid->domain.spacing); /* no cell with a corner that far out is cut */
  Range corners = in_window(canvas, cells, ON_POINTS);
  /* Trimmed by coordinates, so that ranks which share a corner agree on whether it is drawn. */
  for (int axis = 0; axis < grid->block.dimensions; axis++) {
    const double *at = grid_coordinates(grid, (Location)axis, axis), reach = 1.5 * grid->domain.spacing.at[axis];
    while (corners.lo[axis] < corners.hi[axis] && at[corners.lo[axis]] < bounds.lower.at[axis] - reach)
      corners.lo[axis]++;
    while (corners.lo[axis] < corners.hi[axis] && at[corners.hi[axis] - 1] > bounds.upper.at[axis] + reach)
      corners.hi[axis]--;
  }
  FOR_EACH_CELL (corners, i, j, k) {
    const ptrdiff_t at = block_index(&grid->block, i, j, k);
    const Vec3 local = pose_to_local(bodies[body].pose, grid_node(grid, i, j, k));
    const float distance = (float)(shape_distance_within(bodies[body].shape, local, far) * per_cell - skin);
    if (distance >= canvas->solids->distance[at]) continue;
    canvas->solids->distance[at] = distance;
    canvas->nearest[at] = body;
  }
}

/* The corners go round the face. */
static float open_share(const double distance[4])
{
  static const double corner[5][2] = {{0, 0}, {1, 0}, {1, 1}, {0, 1}, {0, 0}};
  double x[8], y[8], area = 0;
  int count = 0;
  for (int n = 0; n < 4; n++) {
    const double here = distance[n], next = distance[(n + 1) % 4];
    for (int crossing = 0; crossing < 2; crossing++) {
      if (crossing ? (here > 0) == (next > 0) : here <= 0) continue;
      const double along = crossing ? here / (here - next) : 0;
      x[count] = corner[n][0] + along * (corner[n + 1][0] - corner[n][0]);
      y[count++] = corner[n][1] + along * (corner[n + 1][1] - corner[n][1]);
    }
  }
  for (int n = 0; n < count; n++) area += (x[n] * y[(n + 1) % count] - y[n] * x[(n + 1) % count]) / 2;
  return area < least_opening ? 0 : area > 1 - 10 * skin ? 1 : (float)area;
}

static void claim_face(Solids *solids, const BodyImage *bodies, int32_t body, int axis, int i, int j, int k)
{
  const ptrdiff_t at = block_index(&solids->grid->block, i, j, k);
  solids->body[axis][at] = body;
  solids->velocity[axis][at] =
      body_velocity_at(&bodies[body], grid_point(solids->grid, (Location)axis, i, j, k)).at[axis];
}

static void draw_faces(Canvas *canvas, const BodyImage *bodies, int axis, Range cells)
{
  Solids *solids = canvas->solids;
  const Grid *grid = solids->grid;
  const Range faces = in_window(canvas, cells, (Location)axis);
  const ptrdiff_t a = grid->block.stride[(axis + 1) % 3], b = grid->block.stride[(axis + 2) % 3];
  FOR_EACH_CELL (faces, i, j, k) {
    const ptrdiff_t at = block_index(&grid->block, i, j, k), corners[4] = {at, at + a, at + a + b, at + b};
    double distance[4];
    int deepest = 0;
    for (int n = 0; n < 4; n++) {
      distance[n] = solids->distance[corners[n]];
      if (distance[n] < distance[deepest]) deepest = n;
    }
    if (distance[deepest] == SOLIDS_FAR) continue;
    if (distance[deepest] <= 0) solids->open[axis][at] = open_share(distance);
    claim_face(solids, bodies, canvas->nearest[corners[deepest]], axis, i, j, k);
  }
}

/* The solid share of the corners' summed distance: exact for a plane along the grid, and without bias for others. */
static void draw_fractions(Solids *solids, Range cells)
{
  const Block *block = &solids->grid->block;
  FOR_EACH_CELL (cells, i, j, k) {
    const ptrdiff_t at = block_index(block, i, j, k);
    double inside = 0, outside = 0;
    UNROLLED
    for (int corner = 0; corner < 8; corner++) {
      const double distance = solids->distance[block_corner(block, at, corner)];
      inside += greater(-distance - 2 * skin, 0);
      outside += greater(distance, 0);
    }
    solids->fraction[at] = outside > 0 ? inside / (inside + outside) : 1;
  }
}

static void close_thin_faces(Canvas *canvas, const BodyImage *bodies, int32_t thin, int axis, Range cells)
{
  Solids *solids = canvas->solids;
  const Range faces = in_window(canvas, cells, (Location)axis);
  FOR_EACH_CELL (faces, i, j, k) {
    if (!thin_separates(canvas, &bodies[thin], axis, i, j, k)) continue;
    solids->open[axis][block_index(&solids->grid->block, i, j, k)] = 0;
    claim_face(solids, bodies, thin, axis, i, j, k);
  }
}

static Range cells_near(const Grid *grid, const BodyImage *body, int margin)
{
  return grid_cells_near(grid, shape_bounds(body->shape, body->pose), margin);
}

static void draw_distances(Canvas *canvas, const BodyImage *bodies, bool thin)
{
  for (size_t n = 0; n < canvas->painted.count; n++)
    if (is_thick(&canvas->solids->grid->domain, &bodies[n]) != thin)
      draw_distance(canvas, bodies, (int32_t)n, canvas->painted.items[n]);
}

/* Wipes a box round where the changed bodies were and are. The margin round them keeps all else as it was. */
static void open_window(Canvas *canvas, const BodyImage *bodies, const bool *changed, size_t count, bool whole)
{
  const Grid *grid = canvas->solids->grid;
  canvas->window = whole ? block_range(&grid->block, ON_CELLS) : (Range){0};
  for (size_t n = 0; n < canvas->painted.count; n++)
    if (n >= count || changed[n]) canvas->window = range_join(canvas->window, canvas->painted.items[n]);
  for (size_t n = 0; n < count; n++)
    if (changed[n]) canvas->window = range_join(canvas->window, cells_near(grid, &bodies[n], DRAW_MARGIN));
  for (size_t n = 0; n < canvas->painted.count; n++) wipe(canvas, canvas->painted.items[n]);
  canvas->painted.count = 0;
  for (size_t n = 0; n < count; n++) LIST_PUSH(canvas->painted, cells_near(grid, &bodies[n], DRAW_MARGIN));
}

PetscErrorCode canvas_draw(Canvas *canvas, const BodyImage *bodies, const bool *changed, size_t count, bool any_thin)
{
  Solids *solids = canvas->solids;
  const Grid *grid = solids->grid;
  PetscFunctionBeginUser;
  if (any_thin || canvas->has_anchors) memcpy(canvas->buried_before, canvas->buried, grid->block.size);
  open_window(canvas, bodies, changed, count, any_thin != canvas->has_anchors);
  canvas->has_anchors = any_thin;
  draw_distances(canvas, bodies, false);
  if (any_thin) PetscCall(thin_place_anchors(canvas));
  draw_distances(canvas, bodies, true);
  for (size_t n = 0; n < count; n++) {
    const Range cells = cells_near(grid, &bodies[n], 1);
    draw_fractions(solids, in_window(canvas, cells, ON_CELLS));
    for (int axis = 0; axis < grid->block.dimensions; axis++) draw_faces(canvas, bodies, axis, cells);
  }
  for (size_t n = 0; n < count; n++)
    for (int axis = 0; axis < grid->block.dimensions && is_thin(&grid->domain, &bodies[n]); axis++)
      close_thin_faces(canvas, bodies, (int32_t)n, axis, cells_near(grid, &bodies[n], 1));
  PetscFunctionReturn(0);
}
