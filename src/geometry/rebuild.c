#include "geometry/rebuild.h"

#include <string.h>

#include "geometry/mend.h"

#define CONVEX 1e-4 /* the share of its volume that a convex body's hull may add, since points are rounded */

/* A face is inner if the triangle that faces most nearly its way is. */
static void mark_inner_faces(Hull *hull, const Surface *surface)
{
  for (HullFace *face = hull->faces.items; face < hull->faces.items + hull->faces.count; face++) {
    double best = -1;
    for (size_t t = 0; t < surface_count(surface); t++) {
      const double cosine =
          vec_dot(face->normal, vec_unit_or(triangle_span(surface_triangle(surface, t)), vec(0, 0, 0)));
      if (cosine > best) face->inner = surface->inner.items[t];
      best = greater(cosine, best);
    }
  }
}

/* NULL unless the surface is convex. */
static Shape *convex_shape(const Surface *surface, int dimensions, double slack)
{
  Shape shape = {SHAPE_HULL, .dimensions = dimensions};
  if (!hull_build(surface->points.items, (int)surface->points.count, dimensions, &shape.hull)) return NULL;
  if (dimensions == 3 && fabs(hull_volume(&shape.hull) - surface_volume(surface)) > slack * hull_volume(&shape.hull)) {
    hull_clear(&shape.hull);
    return NULL;
  }
  if (memchr(surface->inner.items, 1, surface_count(surface))) mark_inner_faces(&shape.hull, surface);
  shape_measure(&shape);
  Shape *made = NEW(Shape, 1);
  *made = shape;
  return made;
}

static Shape *concave_shape(Surface *surface, double blur, Fit fit)
{
  const double size = bounds_diagonal(surface_bounds(surface));
  Mended mended = surface_mend(surface, (MendRules){.tolerance = 1e-6 * size + 2 * blur});
  Decomposition parts =
      fit.most_parts && surface_count(&mended.solid) ? decompose(&mended.solid, fit) : (Decomposition){0};
  const size_t solid_count = surface_count(&mended.solid);
  Shape *shape = NULL;
  if (parts.hulls.count) {
    shape = shape_from_hulls(parts.hulls.items, parts.hulls.count, &mended.solid);
    shape->assembly->is_loose = shape->assembly->spills = true;
  } else {
    surface_append(&mended.solid, &mended.sheets);
    if (surface_count(&mended.solid)) shape = shape_from_mesh(mesh_new(&mended.solid, solid_count, 0));
  }
  decomposition_clear(&parts);
  surface_clear(&mended.solid);
  surface_clear(&mended.sheets);
  return shape;
}

Shape *shape_rebuild(Surface *surface, int dimensions, double blur, Fit fit)
{
  Shape *shape = convex_shape(surface, dimensions, greater(CONVEX, fit.negligible));
  if (!shape) shape = concave_shape(surface, blur, fit);
  surface_clear(surface);
  return shape;
}
