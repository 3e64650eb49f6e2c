#include "couple/burning/tiles.h"

/* In cells. What lies this near to a plane of the lattice lies on it. */
static const double on_plane = 1e-9;

typedef struct {
  int count;
  Vec3 weights[TILE_CORNERS];
} Polygon;

typedef struct {
  const Shape *shape;
  Surface surface;
  double stretch; /* of the true area over the drawn one */
  Bounds bounds;
  Vec3 cells;
  void (*visit)(void *context, const Tile *tile);
  void *context;

  /* The triangle in hand. */
  Triangle triangle;
  Vec3 places[3]; /* its corners along each axis, in cells */
  double area;
  int side;
  Tile tile;
} Cutter;

/* The two ends of a 2D shape's slab are only for show. */
static bool is_cap(const Shape *shape, Vec3 span)
{
  return shape->dimensions == 2 && fabs(span.z) > fabs(span.x) + fabs(span.y);
}

static double drawn_area(const Shape *shape, const Surface *surface, size_t triangle)
{
  const Vec3 span = triangle_span(surface_triangle(surface, triangle));
  return is_cap(shape, span) ? 0 : vec_length(span) / 2;
}

static double true_area(const Shape *shape, const Surface *surface, double drawn)
{
  const double girth = 2 * PI * shape->radius;
  if (shape->kind == SHAPE_SPHERE || shape->kind == SHAPE_CAPSULE)
    return 2 * girth * (shape->radius + shape->half_height);
  if (shape->kind == SHAPE_CYLINDER)
    return girth * (2 * shape->half_height + (shape->dimensions == 3 ? shape->radius : 0));
  const Bounds bounds = surface_bounds(surface);
  return shape->dimensions == 3 ? drawn : drawn / (bounds.upper.z - bounds.lower.z);
}

/* Returns the true area. */
static double draw(const Shape *shape, Cutter *cutter)
{
  double drawn = 0;
  cutter->shape = shape;
  surface_add(&cutter->surface, shape, (Pose){.rotation = QUAT_IDENTITY}, (Bounds){0});
  for (size_t n = 0; n < surface_count(&cutter->surface); n++) drawn += drawn_area(shape, &cutter->surface, n);
  const double area = true_area(shape, &cutter->surface, drawn);
  cutter->stretch = drawn > 0 ? area / drawn : 0;
  return area;
}

double tiles_area(const Shape *shape)
{
  Cutter cutter = {0};
  const double area = draw(shape, &cutter);
  surface_clear(&cutter.surface);
  return area;
}

/* A compound without a mesh is drawn with the faces that its parts share. */
static bool is_seam(const Shape *shape, const Tile *tile)
{
  return shape->assembly && !shape->assembly->mesh &&
         shape_distance(shape, vec_add_scaled(tile->centre, 1e-6 * shape->reach, tile->normal)) < 0;
}

static void finish_tile(Cutter *cutter, const Polygon *polygon, int64_t cell)
{
  const Vec3 *weights = polygon->weights, *corners = cutter->triangle.at;
  Tile *tile = &cutter->tile;
  Vec3 middle = vec(0, 0, 0);
  double share = 0;
  for (int n = 2; n < polygon->count; n++) {
    const double part = vec_dot(weights[0], vec_cross(weights[n - 1], weights[n]));
    middle = vec_add_scaled(middle, part / 3, vec_add(weights[0], vec_add(weights[n - 1], weights[n])));
    share += part;
  }
  if (!(share > 0)) return;
  tile->key = cell * TILE_SIDES + cutter->side;
  tile->count = polygon->count;
  for (int n = 0; n < polygon->count; n++) tile->weights[n] = weights[n];
  tile->centre = vec(0, 0, 0);
  for (int n = 0; n < 3; n++) tile->centre = vec_add_scaled(tile->centre, middle.at[n] / share, corners[n]);
  tile->area = is_seam(cutter->shape, tile) ? 0 : share * cutter->area;
  cutter->visit(cutter->context, tile);
}

static void add_corner(Polygon *polygon, Vec3 weights)
{
  if (polygon->count < TILE_CORNERS) polygon->weights[polygon->count++] = weights;
}

/* Returns what lies below the level, and leaves the rest. */
static Polygon cut_off(Polygon *rest, Vec3 places, double level)
{
  const Polygon whole = *rest;
  Polygon below = {0};
  rest->count = 0;
  for (int n = 0; n < whole.count; n++) {
    const Vec3 from = whole.weights[n], to = whole.weights[(n + 1) % whole.count];
    const double start = vec_dot(from, places) - level, end = vec_dot(to, places) - level;
    if (start <= on_plane) add_corner(&below, from);
    if (start >= -on_plane) add_corner(rest, from);
    if (lesser(start, end) >= -on_plane || greater(start, end) <= on_plane) continue;
    add_corner(&below, vec_between(from, to, start / (start - end)));
    add_corner(rest, vec_between(from, to, start / (start - end)));
  }
  return below;
}

/* NOLINTNEXTLINE(misc-no-recursion): once for each axis */
static void cut_along(Cutter *cutter, Polygon polygon, int axis, int64_t cell)
{
  if (axis == 3) {
    finish_tile(cutter, &polygon, cell);
    return;
  }
  const Vec3 places = cutter->places[axis];
  double least = INFINITY, most = -INFINITY;
  for (int n = 0; n < polygon.count; n++) {
    least = lesser(least, vec_dot(polygon.weights[n], places));
    most = greater(most, vec_dot(polygon.weights[n], places));
  }
  const double end = cutter->cells.at[axis] - 1, first = clamp(floor(least + on_plane), 0, end);
  const int64_t last = (int64_t)clamp(floor(most - on_plane), first, end);
  for (int64_t index = (int64_t)first; index <= last; index++) {
    const Polygon slab = index < last ? cut_off(&polygon, places, (double)index + 1) : polygon;
    if (slab.count >= 3) cut_along(cutter, slab, axis + 1, cell << TILE_AXIS_BITS | index);
  }
}

/* Ties go to the earlier axis, whatever the rounding. */
static int side_faced(Vec3 normal)
{
  int axis = 0;
  for (int other = 1; other < 3; other++)
    if (fabs(normal.at[other]) > fabs(normal.at[axis]) + 1e-6) axis = other;
  return 2 * axis + (normal.at[axis] > 0);
}

static void cut_triangle(Cutter *cutter, size_t number)
{
  cutter->triangle = surface_triangle(&cutter->surface, number);
  cutter->area = cutter->stretch * drawn_area(cutter->shape, &cutter->surface, number);
  cutter->tile = (Tile){.triangle = number, .normal = vec_unit_or(triangle_span(cutter->triangle), vec(0, 0, 1))};
  cutter->side = side_faced(cutter->tile.normal);
  for (int axis = 0; axis < 3; axis++) {
    const double lower = cutter->bounds.lower.at[axis], length = cutter->bounds.upper.at[axis] - lower;
    for (int n = 0; n < 3; n++)
      cutter->places[axis].at[n] =
          length > 0 ? (cutter->triangle.at[n].at[axis] - lower) / length * cutter->cells.at[axis] : 0;
  }
  cut_along(cutter, (Polygon){3, {vec(1, 0, 0), vec(0, 1, 0), vec(0, 0, 1)}}, 0, 0);
}

void tiles_visit(const Shape *shape, double size, void (*visit)(void *context, const Tile *tile), void *context)
{
  Cutter cutter = {.cells = vec(1, 1, 1), .visit = visit, .context = context};
  draw(shape, &cutter);
  cutter.bounds = surface_bounds(&cutter.surface);
  for (int axis = 0; axis < shape->dimensions; axis++)
    cutter.cells.at[axis] =
        greater(ceil((cutter.bounds.upper.at[axis] - cutter.bounds.lower.at[axis]) / size - 1e-6), 1);
  for (size_t n = 0; n < surface_count(&cutter.surface); n++) cut_triangle(&cutter, n);
  surface_clear(&cutter.surface);
}
