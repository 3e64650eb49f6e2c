#include "fracture/warp.h"

#include "core/random.h"

static double signed_uniform(uint64_t random, uint64_t draw)
{
  return 2 * random_uniform(random, draw) - 1;
}

/* The slabs face the corners of a tetrahedron, turned at random so that no crease follows an axis. */
Warp warp_new(double amplitude, double width, uint64_t random)
{
  static const double corners[WARP_SHEARS][3] = {{1, 1, 1}, {1, -1, -1}, {-1, 1, -1}, {-1, -1, 1}};
  const Quat turn = quat_normalise((Quat){0.1 + random_uniform(random, 0), signed_uniform(random, 1),
                                          signed_uniform(random, 2), signed_uniform(random, 3)});
  Vec3 normals[WARP_SHEARS];
  Warp warp = {.count = amplitude > 0 ? WARP_SHEARS : 0};
  for (int i = 0; i < warp.count; i++)
    normals[i] = quat_rotate(turn, vec_scale(1 / sqrt(3), vec(corners[i][0], corners[i][1], corners[i][2])));
  for (int i = 0; i < warp.count; i++) {
    const Vec3 sideways = vec_cross(normals[i], normals[(i + 1) % WARP_SHEARS]);
    warp.shears[i] = (Shear){.base = {normals[i], width * random_uniform(random, 4 + (uint64_t)i)},
                             .slide = vec_scale(amplitude / vec_length(sideways), sideways),
                             .width = width,
                             .random = random_key(random, 8 + (uint64_t)i)};
  }
  return warp;
}

/* The share of `slide` by which the point moves, and its slope across the slab. */
static double slide_at(const Shear *shear, Vec3 point, double *slope)
{
  const double place = height_above(shear->base, point) / shear->width, slab = floor(place);
  const double before = signed_uniform(shear->random, (uint64_t)(int64_t)slab);
  const double rise = signed_uniform(shear->random, (uint64_t)(int64_t)slab + 1) - before;
  *slope = rise / shear->width;
  return before + (place - slab) * rise;
}

static Vec3 shear_point(const Shear *shear, WarpWay way, Vec3 point)
{
  double slope;
  return vec_add_scaled(point, way * slide_at(shear, point, &slope), shear->slide);
}

Vec3 warp_point(const Warp *warp, Vec3 point)
{
  for (int i = 0; i < warp->count; i++) point = shear_point(&warp->shears[i], WARP_FORTH, point);
  return point;
}

double warp_reach(const Warp *warp, int first, Vec3 direction)
{
  double reach = 0;
  for (int i = first; i < warp->count; i++) reach += fabs(vec_dot(warp->shears[i].slide, direction));
  return reach;
}

Bounds warp_bounds(const Warp *warp, Bounds box)
{
  const Vec3 reach =
      vec(warp_reach(warp, 0, vec(1, 0, 0)), warp_reach(warp, 0, vec(0, 1, 0)), warp_reach(warp, 0, vec(0, 0, 1)));
  return (Bounds){vec_sub(box.lower, reach), vec_add(box.upper, reach)};
}

void shear_boundaries(const Shear *shear, const Polyhedron *polyhedron, double tolerance, int64_t *first, int64_t *last)
{
  double least, most;
  polyhedron_span(polyhedron, shear->base, &least, &most);
  *first = (int64_t)ceil((least + 2 * tolerance) / shear->width);
  *last = (int64_t)floor((most - 2 * tolerance) / shear->width);
}

Plane shear_boundary(const Shear *shear, int64_t boundary)
{
  return (Plane){shear->base.normal, shear->base.offset + (double)boundary * shear->width};
}

void shear_polyhedron(const Shear *shear, WarpWay way, Polyhedron *polyhedron)
{
  for (size_t i = 0; i < polyhedron->vertices.count; i++)
    polyhedron->vertices.items[i] = shear_point(shear, way, polyhedron->vertices.items[i]);
  for (size_t f = 0; f < polyhedron->faces.count; f++) {
    Face *face = &polyhedron->faces.items[f];
    Vec3 middle = vec(0, 0, 0), normal = face->plane.normal;
    double slope;
    for (int i = 0; i < face->count; i++)
      middle = vec_add_scaled(middle, 1.0 / face->count, face_corner(polyhedron, face, i));
    slide_at(shear, middle, &slope);
    normal = vec_add_scaled(normal, -way * slope * vec_dot(normal, shear->slide), shear->base.normal);
    normal = vec_unit_or(normal, face->plane.normal);
    face->plane = (Plane){normal, vec_dot(normal, middle)};
  }
}

void warp_polyhedron(Knife *knife, const Warp *warp, WarpWay way, Polyhedron *polyhedron)
{
  for (int i = 0; i < warp->count; i++) {
    const Shear *shear = &warp->shears[way == WARP_FORTH ? i : warp->count - 1 - i];
    int64_t first, last;
    shear_boundaries(shear, polyhedron, knife->tolerance, &first, &last);
    for (; first <= last; first++) knife_score(knife, polyhedron, shear_boundary(shear, first));
    shear_polyhedron(shear, way, polyhedron);
    polyhedron->convex = false;
  }
}
