/* Neighbours in one plane make a flat region, which bears all that presses straight on it with one manifold. A floor
 * then acts as a plane does, however it is cut up. The triangles on its border bear only what meets them at a slant. */
#include "geometry/terrain.h"

#include "geometry/edges.h"
#include "geometry/touch.h"

#define FLAT_HEIGHT 3e-7       /* of the largest coordinate: the rounding of single precision */
#define FLAT_COSINE (1 - 1e-8) /* between two triangles of a region */

static Vec3 normal_of(const Mesh *mesh, int32_t triangle)
{
  return vec_unit_or(triangle_span(surface_triangle(&mesh->surface, triangle)), vec(0, 0, 0));
}

static void grow_region(Terrain *terrain, const Mesh *mesh, int32_t first, double height, Indices *members)
{
  const Vec3 normal = normal_of(mesh, first), base = surface_triangle(&mesh->surface, first).at[0];
  members->count = 0;
  LIST_PUSH(*members, first);
  terrain->regions[first] = first;
  for (size_t side = 0; side < 3 * members->count; side++) {
    const int32_t t = terrain->across[3 * members->items[side / 3] + side % 3];
    if (t < first || terrain->regions[t] >= 0 || vec_dot(normal_of(mesh, t), normal) < FLAT_COSINE) continue;
    if (fabs(vec_dot(vec_sub(triangle_middle(surface_triangle(&mesh->surface, t)), base), normal)) > height) continue;
    terrain->regions[t] = first;
    LIST_PUSH(*members, t);
  }
  if (members->count == 1) terrain->regions[first] = -1;
}

static void find_inland(Terrain *terrain, const Surface *surface)
{
  const int32_t *corners = surface->corners.items, *regions = terrain->regions;
  bool *on_border = NEW(bool, surface->points.count);
  for (int32_t side = 0; side < (int32_t)surface->corners.count; side++) {
    const int32_t other = terrain->across[side];
    if (other < 0 || regions[other] < 0 || regions[other] != regions[side / 3])
      on_border[corners[side]] = on_border[corners[side_next(side)]] = true;
  }
  for (size_t t = 0; t < surface_count(surface); t++)
    terrain->is_inland[t] =
        !on_border[corners[3 * t]] && !on_border[corners[3 * t + 1]] && !on_border[corners[3 * t + 2]];
  free(on_border);
}

Terrain *terrain_new(const Mesh *mesh)
{
  const int32_t count = (int32_t)surface_count(&mesh->surface);
  const Bounds bounds = surface_bounds(&mesh->surface);
  Terrain *terrain = NEW(Terrain, 1);
  *terrain = (Terrain){NEW(int32_t, 3 * (size_t)count), NEW(int32_t, count), NEW(bool, count)};
  int32_t *ring = edges_link(&mesh->surface);
  for (int32_t side = 0; side < 3 * count; side++)
    terrain->across[side] = side_has_twin(ring, side) ? ring[side] / 3 : -1;
  free(ring);
  Indices members = {0};
  const double height = FLAT_HEIGHT * greater(vec_length(bounds.lower), vec_length(bounds.upper));
  for (int32_t t = 0; t < count; t++) terrain->regions[t] = -1;
  for (int32_t t = 0; t < count; t++)
    if (terrain->regions[t] < 0) grow_region(terrain, mesh, t, height, &members);
  free(members.items);
  find_inland(terrain, &mesh->surface);
  return terrain;
}

void terrain_free(Terrain *terrain)
{
  if (!terrain) return;
  free(terrain->across);
  free(terrain->regions);
  free(terrain->is_inland);
  free(terrain);
}

int terrain_parts_at(const Shape *mesh, int32_t triangle, int32_t parts[2])
{
  const Terrain *terrain = mesh->assembly->terrain;
  int count = 0;
  if (terrain->regions[triangle] >= 0)
    parts[count++] = (int32_t)surface_count(&mesh->assembly->mesh->surface) + terrain->regions[triangle];
  if (!terrain->is_inland[triangle]) parts[count++] = triangle;
  return count;
}

static bool presses_straight(const Touch *touch, const Manifold *manifold)
{
  return -vec_dot(manifold->normal, touch->normal) > FLAT_COSINE;
}

static bool covers_a_corner(const Touch *touch, const Feature *feature)
{
  for (int i = 0; i < feature->count; i++)
    if (touch_covers(touch, feature->points[i])) return true;
  return false;
}

/* A full patch is first reduced, through `whole`. */
static void pool(const Manifold *more, double tolerance, Patch *patch, Manifold *whole)
{
  if (patch->count + more->count > PATCH_POINTS) {
    patch_reduce(patch, INFINITY, tolerance, whole);
    patch->count = 0;
    pool(whole, tolerance, patch, whole);
  }
  for (int i = 0; i < more->count; i++) {
    patch->points[patch->count] = more->points[i];
    patch->separations[patch->count++] = more->separations[i];
  }
}

static void collide_region(const Touch *first, double margin, Manifold *manifold)
{
  const Shape *convex = first->convex;
  const Assembly *assembly = first->assembly;
  const Vec3 down = vec_negate(first->normal);
  const double height = touch_height(first), tolerance = FACE_PREFERENCE * convex->thickness;
  *manifold = (Manifold){.distance = height, .normal = down, .on_b = true};
  if (height > margin) return;
  Feature feature;
  feature_facing(convex, down, &feature);
  const Pose inverse = pose_inverse(first->pose);
  const Vec3 fall = quat_rotate(inverse.rotation, vec_scale(greater(height, 0), down));
  const Bounds shadow = shape_bounds(convex, (Pose){vec_add(inverse.position, fall), inverse.rotation});
  Patch patch;
  BoxWalk walk;
  int32_t t;
  patch.count = 0;
  box_walk_start(&walk, &assembly->mesh->tree, bounds_grow(shadow, tolerance),
                 quat_rotate(inverse.rotation, vec_scale(lesser(margin, 2 * convex->reach), down)));
  while (box_walk_next(&walk, &t)) {
    if (assembly->terrain->regions[t] != first->index) continue;
    const Touch touch = touch_of(convex, assembly, t, first->pose);
    if (assembly->terrain->is_inland[t] && !covers_a_corner(&touch, &feature)) continue;
    Manifold own;
    touch_collide(&touch, margin, &own);
    if (presses_straight(&touch, &own)) pool(&own, tolerance, &patch, manifold);
  }
  patch_reduce(&patch, margin, tolerance, manifold);
}

void terrain_collide(const Shape *convex, const Shape *mesh, int32_t part, Pose pose, double margin, Manifold *manifold)
{
  const Assembly *assembly = mesh->assembly;
  const int32_t count = (int32_t)surface_count(&assembly->mesh->surface);
  const Touch touch = touch_of(convex, assembly, part < count ? part : part - count, pose);
  const double padding = touch.is_sheet ? assembly->mesh->sheet_thickness / 2 : 0;
  if (part < count) {
    touch_collide(&touch, margin + padding, manifold);
    if (assembly->terrain->regions[part] >= 0 && presses_straight(&touch, manifold)) manifold->count = 0;
  } else {
    collide_region(&touch, margin + padding, manifold);
  }
  manifold->distance -= padding;
  for (int i = 0; i < manifold->count; i++) manifold->separations[i] -= padding;
}
