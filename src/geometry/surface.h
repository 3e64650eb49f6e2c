/* A list of triangles. */
#pragma once

#include <stdint.h>

#include "core/memory.h"
#include "geometry/moments.h"

struct Shape;

typedef struct {
  LIST(Vec3) points;
  LIST(int32_t) corners; /* three a triangle, counter-clockwise from outside */
  LIST(uint8_t) inner;   /* one a triangle: 1 if a fracture laid it bare */
} Surface;

typedef struct {
  Vec3 at[3];
} Triangle;

static inline size_t surface_count(const Surface *surface)
{
  return surface->inner.count;
}

static inline Triangle surface_triangle(const Surface *surface, size_t triangle)
{
  const int32_t *corners = surface->corners.items + 3 * triangle;
  const Vec3 *points = surface->points.items;
  return (Triangle){{points[corners[0]], points[corners[1]], points[corners[2]]}};
}

/* Twice its area, along its normal. */
static inline Vec3 triangle_span(Triangle t)
{
  return vec_cross(vec_sub(t.at[1], t.at[0]), vec_sub(t.at[2], t.at[0]));
}

static inline Vec3 triangle_middle(Triangle t)
{
  return vec_scale(1.0 / 3, vec_add(t.at[0], vec_add(t.at[1], t.at[2])));
}

static inline Bounds triangle_bounds(Triangle t)
{
  return bounds_include(bounds_include((Bounds){t.at[0], t.at[0]}, t.at[1]), t.at[2]);
}

void surface_add_triangle(Surface *surface, size_t a, size_t b, size_t c, bool inner);
/* Fills the convex polygon that the points from `first` on make. */
void surface_close_polygon(Surface *surface, size_t first, bool inner);
/* With its points, unless they were copied before. `places` has an entry for each point of `from`, at first 0. */
void surface_copy_triangle(Surface *surface, const Surface *from, size_t triangle, int32_t *places);
void surface_append(Surface *surface, const Surface *more);
/* Makes it face the other way. */
void surface_turn_triangle(Surface *surface, size_t triangle);
/* Adds what shows the shape, in world axes. A plane is drawn as far as `scene` reaches. A 2D shape is a slab about
 * z = 0. */
void surface_add(Surface *surface, const struct Shape *shape, Pose pose, Bounds scene);
void surface_clear(Surface *surface);

double surface_area(const Surface *surface);
double surface_volume(const Surface *closed);
Bounds surface_bounds(const Surface *surface);
/* Of the solid that its first `count` triangles enclose. */
Moments surface_moments(const Surface *surface, size_t count);
