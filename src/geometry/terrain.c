/* A triangle collides as a flat hull. */
#include "geometry/terrain.h"

void terrain_collide(const Shape *convex, const Shape *terrain, int32_t triangle, Pose pose, double margin,
                     Manifold *manifold)
{
  Triangle t = surface_triangle(&terrain->assembly->mesh->surface, triangle);
  const Vec3 normal = vec_unit_or(triangle_span(t), vec(0, 0, 1));
  int corners[] = {0, 1, 2, 2, 1, 0};
  HullFace faces[] = {{normal, vec_dot(normal, t.at[0]), 0, 3, false},
                      {vec_negate(normal), -vec_dot(normal, t.at[0]), 3, 3, false}};
  const Shape flat = {SHAPE_HULL, 3, .hull = {{t.at, 3, 3}, {faces, 2, 2}, {corners, 6, 6}}, .thickness = INFINITY,
                      .reach = terrain->reach};
  collide(convex, &flat, pose, margin, manifold);
}
