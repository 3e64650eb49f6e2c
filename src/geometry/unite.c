/* Each triangle is cut along the lines in which others meet it. A fragment then lies wholly on the boundary or off it,
 * and the winding numbers on its two sides say which (Zhou, Grinspun, Zorin and Jacobson, ACM Trans. Graph. 35 (2016)
 * 39, but with tolerances in place of exact arithmetic). */
#include "geometry/unite.h"

#include "geometry/mesh.h"
#include "geometry/shells.h"
#include "geometry/weld.h"

#define ROUNDING 1e-4 /* of the tolerance: nearer points are on a line */

/* Convex, and counter-clockwise about the triangle's normal. */
typedef LIST(Vec3) Fragment;

typedef struct {
  const Mesh *mesh;
  double tolerance;
  int32_t index; /* of the triangle in hand */
  Triangle triangle;
  Vec3 normal;
  LIST(Fragment) fragments; /* the first `count` are in use */
  size_t count;
  Fragment halves[2];
  Surface boundary;
  bool changed;
} Uniting;

static Fragment *add_fragment(Uniting *u)
{
  if (u->count == u->fragments.count) LIST_PUSH(u->fragments, (Fragment){0});
  u->fragments.items[u->count].count = 0;
  return &u->fragments.items[u->count++];
}

static double snapped(double height, double tolerance)
{
  return fabs(height) > tolerance ? height : 0;
}

/* Cuts a fragment right across, if the segment runs through it. */
static void cut_fragment(Uniting *u, size_t index, Vec3 from, Vec3 along, double length)
{
  const Fragment *fragment = &u->fragments.items[index];
  const Vec3 across = vec_cross(along, u->normal);
  const double rounding = ROUNDING * u->tolerance;
  double enter = INFINITY, leave = -INFINITY, lowest = 0, highest = 0;
  Vec3 previous = fragment->items[fragment->count - 1];
  double was = snapped(vec_dot(vec_sub(previous, from), across), rounding);
  u->halves[0].count = u->halves[1].count = 0;
  for (size_t i = 0; i < fragment->count; i++) {
    const Vec3 point = fragment->items[i];
    const double is = snapped(vec_dot(vec_sub(point, from), across), rounding);
    if (is == 0 || was * is < 0) {
      const Vec3 crossing = is == 0 ? point : vec_between(previous, point, was / (was - is));
      for (int side = 0; side < 2; side++) LIST_PUSH(u->halves[side], crossing);
      enter = lesser(enter, vec_dot(vec_sub(crossing, from), along));
      leave = greater(leave, vec_dot(vec_sub(crossing, from), along));
    }
    if (is != 0) LIST_PUSH(u->halves[is > 0], point);
    lowest = lesser(lowest, is);
    highest = greater(highest, is);
    previous = point;
    was = is;
  }
  if (lowest == 0 || highest == 0 || lesser(leave, length) - greater(enter, 0) <= rounding) return;
  SWAP(Fragment, u->fragments.items[index], u->halves[0]);
  Fragment *other = add_fragment(u);
  SWAP(Fragment, *other, u->halves[1]);
}

static void cut_along(Uniting *u, Vec3 from, Vec3 to)
{
  const Vec3 way = vec_sub(to, from), flat = vec_add_scaled(way, -vec_dot(way, u->normal), u->normal);
  const double length = vec_length(flat);
  if (length <= ROUNDING * u->tolerance) return;
  for (size_t i = 0, count = u->count; i < count; i++) cut_fragment(u, i, from, vec_scale(1 / length, flat), length);
}

/* Along the other's edges that lie in this one's plane, or else along its line through that plane. */
static void cut_by(Uniting *u, Triangle other)
{
  double heights[3];
  Vec3 ends[3];
  int count = 0;
  bool touches = false;
  for (int i = 0; i < 3; i++) heights[i] = vec_dot(vec_sub(other.at[i], u->triangle.at[0]), u->normal);
  for (int i = 0, j = 2; i < 3; j = i++) {
    if (greater(fabs(heights[i]), fabs(heights[j])) <= u->tolerance / 2) {
      cut_along(u, other.at[j], other.at[i]);
      touches = true;
    }
    if ((heights[i] > 0) != (heights[j] > 0))
      ends[count++] = vec_between(other.at[j], other.at[i], heights[j] / (heights[j] - heights[i]));
  }
  if (count == 2 && !touches) cut_along(u, ends[0], ends[1]);
}

static void cut_triangle(Uniting *u, int32_t index)
{
  u->index = index;
  u->triangle = surface_triangle(&u->mesh->surface, index);
  u->normal = vec_unit_or(triangle_span(u->triangle), vec(0, 0, 0));
  u->count = 0;
  Fragment *whole = add_fragment(u);
  for (int i = 0; i < 3; i++) LIST_PUSH(*whole, u->triangle.at[i]);
  const Bounds box = bounds_grow(triangle_bounds(u->triangle), u->tolerance);
  BoxWalk walk;
  int32_t t;
  for (box_walk_start(&walk, &u->mesh->tree, box, vec(0, 0, 0)); box_walk_next(&walk, &t);) {
    const Triangle other = surface_triangle(&u->mesh->surface, t);
    const Bounds other_box = triangle_bounds(other);
    if (t != index && bounds_overlap(&box, &other_box)) cut_by(u, other);
  }
}

/* Of faces that lie on each other, the first stands for all. */
static bool is_covered(const Uniting *u, Vec3 point)
{
  BoxWalk walk;
  int32_t t;
  box_walk_start(&walk, &u->mesh->tree, bounds_grow((Bounds){point, point}, u->tolerance), vec(0, 0, 0));
  while (box_walk_next(&walk, &t)) {
    if (t >= u->index) continue;
    const Triangle other = surface_triangle(&u->mesh->surface, t);
    const Vec3 span = triangle_span(other), way = vec_sub(triangle_nearest(other, point), point);
    if (vec_length(way) <= u->tolerance &&
        vec_length(vec_cross(way, span)) <= ROUNDING * u->tolerance * vec_length(span) &&
        fabs(vec_dot(span, u->normal)) > 0.99 * vec_length(span))
      return true;
  }
  return false;
}

static void judge_fragment(Uniting *u, const Fragment *fragment)
{
  Vec3 middle = vec(0, 0, 0);
  for (size_t i = 0; i < fragment->count; i++)
    middle = vec_add_scaled(middle, 1.0 / (double)fragment->count, fragment->items[i]);
  const bool solid_ahead = mesh_winding(u->mesh, vec_add_scaled(middle, u->tolerance, u->normal));
  const bool solid_behind = mesh_winding(u->mesh, vec_add_scaled(middle, -u->tolerance, u->normal));
  const bool kept = solid_ahead != solid_behind && !is_covered(u, middle);
  u->changed |= !vec_is_zero(u->normal) && (!kept || solid_ahead);
  if (!kept) return;
  const size_t first = u->boundary.points.count;
  for (size_t i = 0; i < fragment->count; i++)
    LIST_PUSH(u->boundary.points, fragment->items[solid_ahead ? fragment->count - 1 - i : i]);
  surface_close_polygon(&u->boundary, first, u->mesh->surface.inner.items[u->index]);
}

void surface_unite(Surface *surface, double tolerance)
{
  const size_t count = surface_count(surface);
  if (!count) return;
  Mesh *mesh = mesh_new(surface, count, 0);
  Uniting u = {.mesh = mesh, .tolerance = tolerance};
  for (size_t t = 0; t < count; t++) {
    cut_triangle(&u, (int32_t)t);
    for (size_t i = 0; i < u.count; i++) judge_fragment(&u, &u.fragments.items[i]);
  }
  SWAP(Surface, *surface, *(u.changed ? &u.boundary : &mesh->surface));
  if (u.changed) {
    surface_weld(surface, tolerance, tolerance);
    surface_fill_holes(surface); /* cracks that rounding left */
  }
  for (size_t i = 0; i < u.fragments.count; i++) free(u.fragments.items[i].items);
  for (int side = 0; side < 2; side++) free(u.halves[side].items);
  free(u.fragments.items);
  surface_clear(&u.boundary);
  mesh_free(mesh);
}
