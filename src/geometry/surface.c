#include "geometry/surface.h"

void surface_add_triangle(Surface *surface, size_t a, size_t b, size_t c, bool inner)
{
  LIST_PUSH(surface->corners, (int32_t)a);
  LIST_PUSH(surface->corners, (int32_t)b);
  LIST_PUSH(surface->corners, (int32_t)c);
  LIST_PUSH(surface->inner, inner);
}

void surface_close_polygon(Surface *surface, size_t first, bool inner)
{
  for (size_t i = first + 2; i < surface->points.count; i++) surface_add_triangle(surface, first, i - 1, i, inner);
}

void surface_copy_triangle(Surface *surface, const Surface *from, size_t triangle, int32_t *places)
{
  for (size_t i = 3 * triangle; i < 3 * triangle + 3; i++) {
    const int32_t point = from->corners.items[i];
    if (!places[point]) {
      LIST_PUSH(surface->points, from->points.items[point]);
      places[point] = (int32_t)surface->points.count;
    }
    LIST_PUSH(surface->corners, places[point] - 1);
  }
  LIST_PUSH(surface->inner, from->inner.items[triangle]);
}

void surface_turn_triangle(Surface *surface, size_t triangle)
{
  SWAP(int32_t, surface->corners.items[3 * triangle + 1], surface->corners.items[3 * triangle + 2]);
}

void surface_append(Surface *surface, const Surface *more)
{
  const int32_t first = (int32_t)surface->points.count;
  for (size_t i = 0; i < more->points.count; i++) LIST_PUSH(surface->points, more->points.items[i]);
  for (size_t i = 0; i < more->corners.count; i++) LIST_PUSH(surface->corners, first + more->corners.items[i]);
  for (size_t i = 0; i < more->inner.count; i++) LIST_PUSH(surface->inner, more->inner.items[i]);
}

void surface_clear(Surface *surface)
{
  free(surface->points.items);
  free(surface->corners.items);
  free(surface->inner.items);
  *surface = (Surface){0};
}

double surface_area(const Surface *surface)
{
  double area = 0;
  for (size_t t = 0; t < surface_count(surface); t++) area += vec_length(triangle_span(surface_triangle(surface, t)));
  return area / 2;
}

double surface_volume(const Surface *closed)
{
  return surface_moments(closed, surface_count(closed)).volume;
}

Bounds surface_bounds(const Surface *surface)
{
  Bounds bounds = BOUNDS_EMPTY;
  for (size_t i = 0; i < surface->points.count; i++) bounds = bounds_include(bounds, surface->points.items[i]);
  return bounds;
}

Moments surface_moments(const Surface *surface, size_t count)
{
  Moments moments = {.apex = count ? surface_triangle(surface, 0).at[0] : vec(0, 0, 0)};
  for (size_t t = 0; t < count; t++) {
    const Triangle triangle = surface_triangle(surface, t);
    moments_add_triangle(&moments, triangle.at[0], triangle.at[1], triangle.at[2]);
  }
  return moments;
}
