/* Ear clipping (Meisters, Amer. Math. Monthly 82 (1975) 648-651), seen along the polygon's mean normal. */
#include "geometry/polygon.h"

Vec3 polygon_span(const Surface *surface, const int32_t *ring, size_t count)
{
  const Vec3 *points = surface->points.items;
  Vec3 span = vec(0, 0, 0);
  for (size_t i = 2; i < count; i++)
    span = vec_add(span, triangle_span((Triangle){{points[ring[0]], points[ring[i - 1]], points[ring[i]]}}));
  return span;
}

typedef struct {
  const Vec3 *points;
  const int32_t *ring;
  size_t *next; /* among the corners that are left */
  Vec3 normal;
} Outline;

static double turn(const Outline *outline, Vec3 a, Vec3 b, Vec3 c)
{
  return vec_dot(triangle_span((Triangle){{a, b, c}}), outline->normal);
}

/* Whether the corner after `before` can be cut off. A point may come twice, where a slit leads to a hole. */
static bool is_ear(const Outline *outline, size_t before)
{
  const size_t tip = outline->next[before], after = outline->next[tip];
  const Vec3 *points = outline->points, a = points[outline->ring[before]];
  const Vec3 b = points[outline->ring[tip]], c = points[outline->ring[after]];
  if (!(turn(outline, a, b, c) > 0)) return vec_equal(a, b) || vec_equal(b, c) || vec_equal(c, a);
  for (size_t i = outline->next[after]; i != before; i = outline->next[i]) {
    const Vec3 p = points[outline->ring[i]];
    if (turn(outline, c, a, p) < 0 || turn(outline, a, b, p) < 0 || turn(outline, b, c, p) < 0) continue;
    if (!vec_equal(p, a) && !vec_equal(p, b) && !vec_equal(p, c)) return false;
  }
  return true;
}

/* A polygon that crosses itself may run out of ears. What is left becomes a fan, which has the same rim. */
void polygon_fill(Surface *surface, const int32_t *ring, size_t count)
{
  if (count == 3) surface_add_triangle(surface, ring[0], ring[1], ring[2], false);
  if (count <= 3) return;
  const Outline outline = {surface->points.items, ring, NEW(size_t, count), polygon_span(surface, ring, count)};
  size_t *next = outline.next;
  for (size_t i = 0; i + 1 < count; i++) next[i] = i + 1;
  for (size_t left = count, before = 0, misses = 0; left > 2;) {
    if (misses < left && left > 3 && !is_ear(&outline, before)) {
      before = next[before];
      misses++;
      continue;
    }
    surface_add_triangle(surface, ring[before], ring[next[before]], ring[next[next[before]]], false);
    next[before] = next[next[before]];
    if (misses < left--) misses = 0;
  }
  free(next);
}
