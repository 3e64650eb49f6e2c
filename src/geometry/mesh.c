/* A point is inside if a ray from it leaves the solid more often than it enters. Rays are tested in a sheared frame,
 * where the two triangles at an edge compute the same number for it, so that no ray slips between them or counts twice
 * (Woop, Benthin and Wald, J. Comput. Graph. Tech. 2 (2013) 65-82). */
#include "geometry/mesh.h"

enum { LEAF_TRIANGLES = 4, WALL_SAMPLES = 4096 };

Mesh *mesh_new(Surface *surface, size_t solid_count, double sheet_thickness)
{
  Mesh *mesh = NEW(Mesh, 1);
  *mesh = (Mesh){.surface = *surface, .solid_count = solid_count, .sheet_thickness = sheet_thickness};
  *surface = (Surface){0};
  LIST_TRIM(mesh->surface.points);
  LIST_TRIM(mesh->surface.corners);
  LIST_TRIM(mesh->surface.inner);
  const size_t count = surface_count(&mesh->surface);
  Bounds *boxes = NEW(Bounds, count);
  for (size_t t = 0; t < count; t++) boxes[t] = triangle_bounds(surface_triangle(&mesh->surface, t));
  box_tree_build(&mesh->tree, boxes, count, LEAF_TRIANGLES);
  free(boxes);
  return mesh;
}

void mesh_free(Mesh *mesh)
{
  if (!mesh) return;
  surface_clear(&mesh->surface);
  box_tree_clear(&mesh->tree);
  free(mesh);
}

typedef struct {
  Vec3 from;
  int x, y, z; /* the segment runs mostly along z */
  double shear_x, shear_y, scale;
} Ray;

static Ray ray_along(Vec3 from, Vec3 way)
{
  const int z = bounds_longest_axis((Bounds){vec(0, 0, 0), vec(fabs(way.x), fabs(way.y), fabs(way.z))});
  const int x = (z + (way.at[z] < 0 ? 2 : 1)) % 3, y = 3 - x - z;
  return (Ray){from, x, y, z, way.at[x] / way.at[z], way.at[y] / way.at[z], 1 / way.at[z]};
}

/* The side of the edge on which the ray passes. A tie is broken as if the ray had been moved a little. */
static int side_of(double area, Vec3 from, Vec3 to)
{
  const double lean = area != 0 ? area : from.y != to.y ? from.y - to.y : to.x - from.x;
  return (lean > 0) - (lean < 0);
}

/* 1 if the ray's line leaves through the triangle, -1 if it enters, else 0. */
static int ray_crossing(const Ray *ray, Triangle triangle, double *share)
{
  Vec3 p[3];
  for (int i = 0; i < 3; i++) {
    const Vec3 arm = vec_sub(triangle.at[i], ray->from);
    const double along = arm.at[ray->z];
    p[i] = vec(arm.at[ray->x] - ray->shear_x * along, arm.at[ray->y] - ray->shear_y * along, ray->scale * along);
  }
  const double u = p[1].x * p[2].y - p[1].y * p[2].x, v = p[2].x * p[0].y - p[2].y * p[0].x;
  const double w = p[0].x * p[1].y - p[0].y * p[1].x;
  const int side = side_of(u, p[1], p[2]);
  if (side != side_of(v, p[2], p[0]) || side != side_of(w, p[0], p[1]) || u + v + w == 0) return 0;
  *share = (u * p[0].z + v * p[1].z + w * p[2].z) / (u + v + w);
  return side;
}

/* The ray takes the shortest way out of the bounds, at a slant that no lattice of points shares. */
int mesh_winding(const Mesh *mesh, Vec3 point)
{
  const Bounds bounds = box_node_bounds(mesh->tree.nodes.items);
  if (!mesh->solid_count || !bounds_contain(&bounds, &(Bounds){point, point})) return 0;
  int exit_axis = 0;
  double length = INFINITY;
  for (int axis = 0; axis < 3; axis++) {
    const double up = bounds.upper.at[axis] - point.at[axis], down = bounds.lower.at[axis] - point.at[axis];
    if (lesser(up, -down) >= fabs(length)) continue;
    length = up < -down ? up : down;
    exit_axis = axis;
  }
  if (length == 0) return 0;
  Vec3 way = vec_scale(length, vec(0.0754877666, 0.0569840291, 0.0430159709));
  way.at[exit_axis] = length;
  const Ray ray = ray_along(point, way);
  int winding = 0;
  BoxWalk walk;
  int32_t t;
  for (box_walk_start(&walk, &mesh->tree, (Bounds){point, point}, way); box_walk_next(&walk, &t);) {
    double share = 0;
    const int side =
        (size_t)t < mesh->solid_count ? ray_crossing(&ray, surface_triangle(&mesh->surface, t), &share) : 0;
    if (share > 0) winding += side;
  }
  return winding;
}

double mesh_first_hit(const Mesh *mesh, Vec3 from, Vec3 to)
{
  const Vec3 way = vec_sub(to, from);
  double first = INFINITY, share;
  if (vec_is_zero(way)) return first;
  const Ray ray = ray_along(from, way);
  BoxWalk walk;
  int32_t t;
  for (box_walk_start(&walk, &mesh->tree, (Bounds){from, from}, way); box_walk_next(&walk, &t);)
    if (ray_crossing(&ray, surface_triangle(&mesh->surface, t), &share) && share >= 0 && share <= 1)
      first = lesser(first, share);
  return first;
}

static Vec3 segment_nearest(Vec3 from, Vec3 to, Vec3 point)
{
  const Vec3 along = vec_sub(to, from);
  const double reach = vec_dot(vec_sub(point, from), along), square = vec_square(along);
  return reach <= 0 ? from : reach >= square ? to : vec_add_scaled(from, reach / square, along);
}

/* The foot on its plane, unless that lies beyond an edge. */
Vec3 triangle_nearest(Triangle triangle, Vec3 point)
{
  const Vec3 span = triangle_span(triangle);
  Vec3 nearest = point;
  double least = INFINITY;
  for (int i = 0, previous = 2; i < 3; previous = i++) {
    const Vec3 from = triangle.at[previous], to = triangle.at[i];
    if (vec_dot(vec_cross(vec_sub(to, from), vec_sub(point, from)), span) > 0) continue;
    const Vec3 on_edge = segment_nearest(from, to, point);
    const double square = vec_square(vec_sub(on_edge, point));
    if (square < least) nearest = on_edge;
    least = lesser(square, least);
  }
  if (least < INFINITY) return nearest;
  return vec_add_scaled(point, -vec_dot(vec_sub(point, triangle.at[0]), span) / vec_square(span), span);
}

static double square_distance(const void *surface, int32_t triangle, Vec3 point)
{
  return vec_square(vec_sub(triangle_nearest(surface_triangle(surface, triangle), point), point));
}

static double square_distance_to_sheet(const void *context, int32_t triangle, Vec3 point)
{
  const Mesh *mesh = context;
  return (size_t)triangle < mesh->solid_count ? INFINITY : square_distance(&mesh->surface, triangle, point);
}

double mesh_distance_within(const Mesh *mesh, Vec3 point, double far)
{
  const BoxTree *tree = &mesh->tree;
  if (mesh_winding(mesh, point) > 0)
    return -sqrt(box_tree_nearest(tree, point, INFINITY, square_distance, &mesh->surface));
  const double half = mesh->sheet_thickness / 2, most = (far + half) * (far + half);
  const double distance = sqrt(box_tree_nearest(tree, point, most, square_distance, &mesh->surface));
  if (!mesh->solid_count || half == 0) return distance - half;
  return lesser(distance, sqrt(box_tree_nearest(tree, point, most, square_distance_to_sheet, mesh)) - half);
}

/* Looks straight in from the middles of the triangles, or of evenly chosen ones in a large mesh. */
double mesh_thinnest_wall(const Mesh *mesh)
{
  const double size = bounds_diagonal(surface_bounds(&mesh->surface));
  double thinnest = mesh->solid_count < surface_count(&mesh->surface) ? mesh->sheet_thickness : size;
  for (size_t t = 0; t < mesh->solid_count && thinnest > 0; t += 1 + mesh->solid_count / WALL_SAMPLES) {
    const Triangle triangle = surface_triangle(&mesh->surface, t);
    const Vec3 inward = vec_unit_or(vec_negate(triangle_span(triangle)), vec(0, 0, 0));
    const Vec3 middle = triangle_middle(triangle);
    const double start = 1e-9 * size;
    const double share =
        mesh_first_hit(mesh, vec_add_scaled(middle, start, inward), vec_add_scaled(middle, thinnest, inward));
    if (share < 1) thinnest = start + share * (thinnest - start);
  }
  return thinnest;
}
