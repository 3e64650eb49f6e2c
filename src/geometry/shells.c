/* A patch is what hangs together across edges of just two triangles, and can be wound one way by a flood. A closed
 * patch is a shell; open ones that meet at an edge, as the faces of two bricks with a common side do, make one
 * together. */
#include "geometry/shells.h"

#include "geometry/box_tree.h"
#include "geometry/edges.h"
#include "geometry/polygon.h"

static bool run_together(const Surface *surface, int32_t side, int32_t other)
{
  return surface->corners.items[side] == surface->corners.items[other];
}

/* Appends the triangles that can be reached from the last one in `found`, and gives them its label. `passable`, if not
 * NULL, marks the triangles that may be joined across crowded edges. */
static void flood(const int32_t *ring, const bool *passable, int32_t *labels, Indices *found)
{
  for (size_t i = found->count - 1; i < found->count; i++) {
    const int32_t t = found->items[i];
    for (int32_t side = 3 * t; side < 3 * t + 3; side++)
      for (int32_t other = ring[side]; other != side; other = ring[other]) {
        const bool joined = side_has_twin(ring, side) || (passable && passable[t] && passable[other / 3]);
        if (!joined || labels[other / 3]) continue;
        labels[other / 3] = labels[t];
        LIST_PUSH(*found, other / 3);
      }
  }
}

/* Labels count from 1. `order` lists the triangles label by label, each after a neighbour. */
static int32_t *label_triangles(size_t count, const int32_t *ring, const bool *passable, Indices *order)
{
  int32_t *labels = NEW(int32_t, count);
  order->count = 0;
  for (int32_t t = 0; t < (int32_t)count; t++) {
    if (labels[t]) continue;
    labels[t] = t + 1;
    LIST_PUSH(*order, t);
    flood(ring, passable, labels, order);
  }
  return labels;
}

/* Marks the triangles of the patches that have an odd number of sides on some edge. */
static bool *find_open_patches(size_t count, const int32_t *ring, const int32_t *patches)
{
  bool *open = NEW(bool, count);
  for (int32_t side = 0; side < 3 * (int32_t)count; side++) {
    bool odd = true;
    for (int32_t other = ring[side]; other != side; other = ring[other]) odd ^= patches[other / 3] == patches[side / 3];
    open[patches[side / 3] - 1] |= odd;
  }
  for (size_t t = 0; t < count; t++) open[t] = open[patches[t] - 1];
  return open;
}

/* Drops repeated triangles, unless they are the walls between solids that touch. */
static void drop_doubles(Surface *surface)
{
  const int32_t *corners = surface->corners.items, count = (int32_t)surface_count(surface);
  int32_t *ring = edges_link(surface), *places = NEW(int32_t, surface->points.count);
  bool *odd = edges_find_odd(surface), is_open = false, all_doubled = true;
  Surface single = {0};
  for (int32_t t = 0; t < count; t++) {
    bool doubled = false, is_first = true;
    for (int32_t other = ring[3 * t]; other != 3 * t; other = ring[other]) {
      if (corners[side_next(side_next(other))] != corners[3 * t + 2]) continue;
      doubled = true;
      is_first &= other / 3 > t;
    }
    if (is_first) surface_copy_triangle(&single, surface, t, places);
    all_doubled &= doubled;
    is_open |= odd[3 * t] || odd[3 * t + 1] || odd[3 * t + 2];
  }
  if (is_open || all_doubled) SWAP(Surface, *surface, single);
  surface_clear(&single);
  free(odd);
  free(places);
  free(ring);
}

/* Returns whether it had to turn a triangle. */
static bool wind_one_way(Surface *surface)
{
  const size_t count = surface_count(surface);
  Indices order = {0};
  int32_t *ring = edges_link(surface), *patches = label_triangles(count, ring, NULL, &order);
  int *signs = NEW(int, count);
  double *votes = NEW(double, count);
  for (size_t i = 0; i < count; i++) {
    const int32_t t = order.items[i];
    int sign = 1;
    for (int32_t side = 3 * t; side < 3 * t + 3; side++)
      if (side_has_twin(ring, side) && signs[ring[side] / 3])
        sign = signs[ring[side] / 3] * (run_together(surface, side, ring[side]) ? -1 : 1);
    signs[t] = sign;
    votes[patches[t] - 1] += sign * vec_length(triangle_span(surface_triangle(surface, t)));
  }
  bool turned = false;
  for (size_t t = 0; t < count; t++) {
    if ((signs[t] < 0) == (votes[patches[t] - 1] < 0)) continue;
    surface_turn_triangle(surface, t);
    turned = true;
  }
  free(votes);
  free(signs);
  free(patches);
  free(ring);
  free(order.items);
  return turned;
}

/* The sides that no opposite side cancels, in a chain for each point at which they end. Both count sides from 1. */
static void chain_rim_sides(const Surface *surface, int32_t *ending_at, int32_t *next)
{
  int32_t *ring = edges_link(surface);
  for (int32_t side = 0; side < (int32_t)surface->corners.count; side++) {
    int surplus = 1; /* of the sides up to this one that run its way, over all that oppose it */
    for (int32_t other = ring[side]; other != side; other = ring[other])
      surplus += run_together(surface, side, other) ? other < side : -1;
    if (surplus <= 0) continue;
    int32_t *head = &ending_at[surface->corners.items[side_next(side)]];
    next[side] = *head;
    *head = side + 1;
  }
  free(ring);
}

/* Walks back along the rims. Each time the path comes to a point that it holds, a hole is complete. Returns the holes'
 * area, or -1 if there is none. */
static double visit_holes(Surface *surface, bool fill)
{
  const size_t points = surface->points.count;
  int32_t *ending_at = NEW(int32_t, points), *next = NEW(int32_t, surface->corners.count);
  size_t *depths = NEW(size_t, points); /* on the path, from 1 */
  Indices path = {0};
  double area = -1;
  chain_rim_sides(surface, ending_at, next);
  for (int32_t start = 0; start < (int32_t)points; start++)
    for (int32_t point = start; ending_at[point];) {
      LIST_PUSH(path, point);
      depths[point] = path.count;
      const int32_t side = ending_at[point] - 1;
      ending_at[point] = next[side];
      point = surface->corners.items[side];
      if (!depths[point]) continue;
      const size_t first = depths[point] - 1;
      area = greater(area, 0) + vec_length(polygon_span(surface, path.items + first, path.count - first)) / 2;
      if (fill) polygon_fill(surface, path.items + first, path.count - first);
      while (path.count > first) depths[path.items[--path.count]] = 0;
    }
  free(path.items);
  free(depths);
  free(next);
  free(ending_at);
  return area;
}

void surface_fill_holes(Surface *surface)
{
  visit_holes(surface, true);
}

static void shell_finish(Shell *shell)
{
  drop_doubles(&shell->surface);
  shell->was_mixed = wind_one_way(&shell->surface);
  const double area = visit_holes(&shell->surface, false);
  shell->is_open = area >= 0;
  shell->hole_area = greater(area, 0);
}

Shells shells_split(const Surface *surface)
{
  const size_t count = surface_count(surface);
  Indices order = {0};
  int32_t *ring = edges_link(surface), *patches = label_triangles(count, ring, NULL, &order);
  bool *open = find_open_patches(count, ring, patches);
  int32_t *labels = label_triangles(count, ring, open, &order), *places = NEW(int32_t, surface->points.count);
  Shells shells = {0};
  for (size_t first = 0, end = 0; first < count; first = end) {
    Shell shell = {0};
    for (; end < count && labels[order.items[end]] == labels[order.items[first]]; end++)
      surface_copy_triangle(&shell.surface, surface, order.items[end], places);
    for (size_t i = 3 * first; i < 3 * end; i++) places[surface->corners.items[3 * order.items[i / 3] + i % 3]] = 0;
    shell_finish(&shell);
    LIST_PUSH(shells, shell);
  }
  free(places);
  free(labels);
  free(open);
  free(patches);
  free(ring);
  free(order.items);
  return shells;
}

void shells_clear(Shells *shells)
{
  for (size_t i = 0; i < shells->count; i++) surface_clear(&shells->items[i].surface);
  free(shells->items);
  *shells = (Shells){0};
}
