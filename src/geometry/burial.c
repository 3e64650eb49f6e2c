#include "geometry/burial.h"

#include "geometry/parts.h"

#define DOWNWARD 0.7 /* a cosine */

Burial burial_in_mesh(const Shape *shape, const Shape *mesh, Pose pose)
{
  const Mesh *solid = mesh->assembly->mesh;
  Burial deepest = {0};
  for (size_t i = 0; i < shape_part_count(shape) && solid->solid_count; i++) {
    const Shape *part = shape_part(shape, i);
    const Vec3 centre = pose_to_world(pose, part->centre);
    if (mesh_winding(solid, centre) <= 0) continue;
    const double depth = fabs(mesh_distance(solid, centre)) + part->thickness / 2;
    if (depth > deepest.depth) deepest = (Burial){centre, depth};
  }
  return deepest;
}

Vec3 burial_way_out(const Shape *mesh, Vec3 point, Vec3 gravity)
{
  Vec3 way = vec_unit_or(vec_negate(gravity), vec(0, 0, 1));
  double shortest = INFINITY;
  for (int face = 5; face >= 0; face--) {
    Vec3 along = {0};
    along.at[face / 2] = face % 2 ? 1 : -1;
    if (vec_dot(along, gravity) > DOWNWARD * vec_length(gravity)) continue;
    const double length = mesh_first_hit(mesh->assembly->mesh, point, vec_add_scaled(point, 4 * mesh->reach, along));
    if (length >= shortest) continue;
    shortest = length;
    way = along;
  }
  return way;
}
