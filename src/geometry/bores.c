#include "geometry/bores.h"

#include "geometry/mesh.h"

enum { MOST_RAYS = 8192 };

#define CLEARANCE 0.25 /* of its width, round a probe: a ray that skims a wall has found no bore */
#define LIFT 0.05      /* of the least width: how far off its triangle a ray starts */

/* How far a ray from inside runs within the hull. */
static double way_out(const Hull *hull, Vec3 start, Vec3 direction)
{
  double length = INFINITY;
  for (const HullFace *face = hull->faces.items; face < hull->faces.items + hull->faces.count; face++) {
    const double speed = vec_dot(face->normal, direction), depth = face->offset - vec_dot(face->normal, start);
    if (speed > 0 && depth < length * speed) length = depth / speed;
  }
  return length;
}

Bores bores_find(const Surface *closed, const Hull *hull, double least_width)
{
  const size_t count = surface_count(closed);
  Bores bores = {0};
  Mesh *mesh = NULL;
  for (size_t t = 0; t < count; t += 1 + count / MOST_RAYS) {
    const Triangle triangle = surface_triangle(closed, t);
    const Vec3 normal = vec_unit_or(triangle_span(triangle), vec(0, 0, 0)), foot = triangle_middle(triangle);
    const Vec3 start = vec_add_scaled(foot, LIFT * least_width, normal);
    const double room = way_out(hull, start, normal);
    if (!(room > least_width) || vec_is_zero(normal)) continue;
    if (!mesh) {
      Surface copy = {0};
      surface_append(&copy, closed);
      mesh = mesh_new(&copy, count, 0);
    }
    const double beyond = room + least_width;
    const double width =
        LIFT * least_width + beyond * mesh_first_hit(mesh, start, vec_add_scaled(start, beyond, normal));
    if (!(width > least_width && isfinite(width))) continue;
    const Vec3 probe = vec_add_scaled(foot, width / 3, normal);
    if (mesh_distance_within(mesh, probe, width / 3) > CLEARANCE * width)
      LIST_PUSH(bores, (Bore){probe, {normal, vec_dot(normal, foot) + width / 2}, width});
  }
  mesh_free(mesh);
  return bores;
}

bool bore_is_blocked(const Bore *bore, const Hull *hull)
{
  for (const HullFace *face = hull->faces.items; face < hull->faces.items + hull->faces.count; face++)
    if (vec_dot(face->normal, bore->probe) > face->offset) return false;
  return true;
}
