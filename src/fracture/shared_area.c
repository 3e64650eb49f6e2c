/* The shared area is a sum of convex polygons, one for each pair of faces that meet. A compound whose parts only
 * come close to it meets others with the triangles of its true surface; only an overlap is measured on its parts. */
#include "fracture/shared_area.h"

#include "fracture/facets.h"
#include "geometry/gap.h"
#include "geometry/parts.h"
#include "geometry/polygon.h"

#define FACING (-0.9998)   /* the cosine between two normals that are opposite to about a degree */
#define SHORTEST_EDGE 1e-9 /* of a part's reach, if it is to have a direction */

enum { DISC_CORNERS = 64 };

/* All in the frame of a. */
typedef struct {
  double gap;
  Pose pose; /* of b */
  Planes planes[2];
  Polygon shared, other;
  bool sections_only; /* the faces of parts do not count */
  /* the sums */
  Vec3 origin, first, normal;
  Mat3 second;
  double area;
  Polygon corners; /* of all the polygons */
} Meeting;

/* A triangle of area A has the second moment A/12 (aa' + bb' + cc' + ss'), where s = a + b + c. A strip no wider than
 * round-off is left out: it is where two faces meet along an edge. */
static bool add_shared(Meeting *meeting, Vec3 normal, double reach)
{
  const Vec3 *corners = meeting->shared.items;
  double girth = 0;
  for (size_t i = 1; i < meeting->shared.count; i++) girth += vec_length(vec_sub(corners[i], corners[i - 1]));
  if (!(vec_length(polygon_twice_area(&meeting->shared)) > SHORTEST_EDGE * reach * girth)) return false;
  if (meeting->area == 0) meeting->origin = corners[0];
  for (size_t i = 0; i < meeting->shared.count; i++) LIST_PUSH(meeting->corners, corners[i]);
  for (size_t i = 2; i < meeting->shared.count; i++) {
    Vec3 arms[4] = {vec_sub(corners[0], meeting->origin), vec_sub(corners[i - 1], meeting->origin),
                    vec_sub(corners[i], meeting->origin)};
    const double area = vec_length(triangle_span((Triangle){{arms[0], arms[1], arms[2]}})) / 2;
    arms[3] = vec_add(arms[0], vec_add(arms[1], arms[2]));
    meeting->area += area;
    meeting->normal = vec_add_scaled(meeting->normal, area, normal);
    meeting->first = vec_add_scaled(meeting->first, area / 3, arms[3]);
    for (int term = 0; term < 4; term++) mat_add_outer_product(&meeting->second, area / 12, arms[term]);
  }
  return true;
}

static size_t flat_face_count(const Shape *part)
{
  return part->kind == SHAPE_HULL       ? part->hull.faces.count
         : part->kind == SHAPE_BOX      ? 6
         : part->kind == SHAPE_CYLINDER ? 2
                                        : 0;
}

/* Counter-clockwise about u x v. */
static void make_rectangle(Polygon *polygon, Vec3 middle, Vec3 u, Vec3 v)
{
  polygon->count = 0;
  for (int i = 0; i < 4; i++)
    LIST_PUSH(*polygon, vec_add_scaled(vec_add_scaled(middle, i == 1 || i == 2 ? 1 : -1, u), i < 2 ? -1 : 1, v));
}

/* In the order of facets_of. A cylinder's end is a polygon of the same area. */
static void make_flat_face(Polygon *polygon, const Shape *part, size_t face)
{
  const double side = face % 2 ? 1 : -1;
  polygon->count = 0;
  if (part->kind == SHAPE_HULL) {
    const HullFace *own = &part->hull.faces.items[face];
    for (int i = 0; i < own->count; i++)
      LIST_PUSH(*polygon, part->hull.vertices.items[part->hull.corners.items[own->first + i]]);
  } else if (part->kind == SHAPE_BOX) {
    const Mat3 arms = mat_diagonal(part->half.x, part->half.y, part->half.z);
    make_rectangle(polygon, vec_scale(side, arms.column[face / 2]), vec_scale(side, arms.column[(face / 2 + 1) % 3]),
                   arms.column[(face / 2 + 2) % 3]);
  } else {
    const double step = 2 * PI / DISC_CORNERS, radius = part->radius * sqrt(step / sin(step));
    for (int i = 0; i < DISC_CORNERS; i++)
      LIST_PUSH(*polygon, vec(radius * cos(i * step), side * radius * sin(i * step), side * part->half_height));
  }
}

static void move_polygon(Polygon *polygon, Pose pose)
{
  for (size_t i = 0; i < polygon->count; i++) polygon->items[i] = pose_to_world(pose, polygon->items[i]);
}

static bool clip_to_gap(Meeting *meeting, Plane plane)
{
  polygon_clip(&meeting->shared, (Plane){plane.normal, plane.offset + meeting->gap});
  polygon_clip(&meeting->shared, other_side((Plane){plane.normal, plane.offset - meeting->gap}));
  return meeting->shared.count > 2;
}

/* Sets `shared` to as much of a's face as lies within the gap of a plane that faces it. */
static bool find_near_face(Meeting *meeting, const Shape *a, size_t face, Plane plane)
{
  if (vec_dot(meeting->planes[0].items[face].normal, plane.normal) > FACING) return false;
  make_flat_face(&meeting->shared, a, face);
  return clip_to_gap(meeting, plane);
}

/* Sets `shared` to the plane's section through a. */
static void find_section(Meeting *meeting, const Shape *a, Plane plane)
{
  const Vec3 u = vec_scale(2 * a->reach, vec_perpendicular(plane.normal));
  make_rectangle(&meeting->shared, vec_add_scaled(a->centre, -height_above(plane, a->centre), plane.normal), u,
                 vec_cross(plane.normal, u));
  for (size_t i = 0; i < meeting->planes[0].count; i++) polygon_clip(&meeting->shared, meeting->planes[0].items[i]);
}

/* Whether one of two hulls lies beyond a face of the other. That settles most pairs at a tenth of the cost of their
 * gap. */
static bool a_face_parts(const Meeting *meeting, const Shape *a, const Shape *b)
{
  const Pose inverse = pose_inverse(meeting->pose);
  for (int side = 0; side < 2 && a->kind == SHAPE_HULL && b->kind == SHAPE_HULL; side++)
    for (size_t i = 0; i < meeting->planes[side].count; i++) {
      const Plane own = meeting->planes[side].items[i], plane = side ? own : plane_moved(own, inverse);
      if (height_above(plane, shape_support(side ? a : b, vec_negate(plane.normal))) >= -meeting->gap) return true;
    }
  return false;
}

static void meet_convex(Meeting *meeting, const Shape *a, const Shape *b)
{
  const double reach = lesser(a->reach, b->reach);
  bool face_to_face = false;
  facets_of(b, FINE_SECTORS, &meeting->planes[1]);
  planes_move(&meeting->planes[1], meeting->pose);
  const Plane *planes = meeting->planes[1].items;
  for (size_t g = 0; g < flat_face_count(b); g++)
    for (size_t f = 0; f < flat_face_count(a); f++) {
      if (!find_near_face(meeting, a, f, planes[g])) continue;
      if (meeting->sections_only) return;
      make_flat_face(&meeting->other, b, g);
      move_polygon(&meeting->other, meeting->pose);
      polygon_clip_over(&meeting->shared, &meeting->other, planes[g].normal, SHORTEST_EDGE * reach);
      add_shared(meeting, meeting->planes[0].items[f].normal, reach);
      face_to_face = true;
    }
  if (face_to_face || a_face_parts(meeting, a, b)) return;
  const Gap gap = gap_between(a, b, meeting->pose);
  if (gap.distance >= -meeting->gap) return;
  find_section(meeting, a, (Plane){gap.normal, vec_dot(gap.normal, gap.point) + gap.distance / 2});
  for (size_t i = 0; i < meeting->planes[1].count; i++) polygon_clip(&meeting->shared, planes[i]);
  add_shared(meeting, gap.normal, reach);
}

static void meet_true_surface(Meeting *meeting, const Shape *a, Plane plane)
{
  const Mesh *mesh = shape_true_surface(a);
  const Polygon *other = &meeting->other;
  Bounds box = other->count ? BOUNDS_EMPTY : box_node_bounds(mesh->tree.nodes.items);
  BoxWalk walk;
  int32_t number;
  for (size_t i = 0; i < other->count; i++) box = bounds_include(box, other->items[i]);
  for (box_walk_start(&walk, &mesh->tree, bounds_grow(box, meeting->gap), vec(0, 0, 0));
       box_walk_next(&walk, &number);) {
    const Triangle triangle = surface_triangle(&mesh->surface, (size_t)number);
    const Vec3 normal = vec_unit_or(triangle_span(triangle), vec(0, 0, 0));
    if (vec_dot(normal, plane.normal) > FACING) continue;
    polygon_from_triangle(&meeting->shared, triangle);
    if (!clip_to_gap(meeting, plane)) continue;
    if (other->count) polygon_clip_over(&meeting->shared, other, plane.normal, SHORTEST_EDGE * a->reach);
    add_shared(meeting, normal, a->reach);
  }
}

/* The surface of a half-space, or the polygon in `other` if there is one. `a` is convex, or has a true surface. */
static void meet_surface(Meeting *meeting, const Shape *a, Plane plane)
{
  if (shape_true_surface(a)) return meet_true_surface(meeting, a, plane);
  const bool sunk = height_above(plane, shape_support(a, vec_negate(plane.normal))) < -meeting->gap;
  if (sunk ? height_above(plane, shape_support(a, plane.normal)) <= meeting->gap : meeting->sections_only) return;
  for (size_t f = 0; f < (sunk ? 1 : flat_face_count(a)); f++) {
    if (sunk)
      find_section(meeting, a, plane);
    else if (!find_near_face(meeting, a, f, plane))
      continue;
    if (meeting->other.count) polygon_clip_over(&meeting->shared, &meeting->other, plane.normal, 0);
    add_shared(meeting, vec_negate(plane.normal), a->reach);
  }
}

static void meet_triangle(Meeting *meeting, const Shape *a, const Mesh *mesh, size_t number)
{
  Triangle triangle = surface_triangle(&mesh->surface, number);
  for (int i = 0; i < 3; i++) triangle.at[i] = pose_to_world(meeting->pose, triangle.at[i]);
  const bool is_sheet = number >= mesh->solid_count;
  if (is_sheet && vec_dot(triangle_span(triangle), vec_sub(a->centre, triangle.at[0])) < 0)
    SWAP(Vec3, triangle.at[1], triangle.at[2]);
  const Vec3 normal = vec_unit_or(triangle_span(triangle), vec(0, 0, 0));
  polygon_from_triangle(&meeting->other, triangle);
  if (!vec_is_zero(normal)) meet_surface(meeting, a, (Plane){normal, vec_dot(normal, triangle.at[0])});
}

static void meet_mesh(Meeting *meeting, const Shape *a, const Mesh *mesh)
{
  const Bounds box = bounds_grow(shape_bounds(a, pose_inverse(meeting->pose)), meeting->gap);
  BoxWalk walk;
  int32_t triangle;
  for (box_walk_start(&walk, &mesh->tree, box, vec(0, 0, 0)); box_walk_next(&walk, &triangle);)
    meet_triangle(meeting, a, mesh, (size_t)triangle);
}

static bool is_scenery(const Shape *shape)
{
  return shape->kind == SHAPE_PLANE || shape->kind == SHAPE_MESH;
}

static void meet_flat_faces(Meeting *meeting, const Shape *a, const Shape *b)
{
  facets_of(b, FINE_SECTORS, &meeting->planes[1]);
  for (size_t g = 0; g < flat_face_count(b); g++) {
    make_flat_face(&meeting->other, b, g);
    move_polygon(&meeting->other, meeting->pose);
    meet_surface(meeting, a, plane_moved(meeting->planes[1].items[g], meeting->pose));
  }
}

/* `a` is a part, or a whole shape with a true surface. */
static void meet_scenery(Meeting *meeting, const Shape *a, const Shape *b)
{
  if (b->kind == SHAPE_MESH) return meet_mesh(meeting, a, b->assembly->mesh);
  meet_surface(meeting, a, plane_moved((Plane){b->normal, 0}, meeting->pose));
}

static void meet_with_true_surface(Meeting *meeting, const Shape *a, const Shape *b)
{
  if (is_scenery(b)) return meet_scenery(meeting, a, b);
  if (shape_true_surface(b)) return meet_mesh(meeting, a, shape_true_surface(b));
  for (size_t part = 0; part < shape_part_count(b); part++) meet_flat_faces(meeting, a, shape_part(b, part));
}

static Vec3 furthest_from(const Polygon *points, Vec3 from)
{
  Vec3 best = from;
  for (const Vec3 *point = points->items; point < points->items + points->count; point++)
    if (vec_square(vec_sub(*point, from)) > vec_square(vec_sub(best, from))) best = *point;
  return best;
}

/* Grows a ring towards the points' convex hull, always by the point that lies furthest outside it. */
static void choose_corners(const Polygon *points, SharedArea *shared)
{
  Vec3 *ring = shared->corners;
  ring[0] = furthest_from(points, shared->centroid);
  ring[1] = furthest_from(points, ring[0]);
  for (int count = 2; count < SHARED_CORNERS; count++) {
    Vec3 best = ring[count - 1];
    int place = count;
    double furthest = 0;
    for (int i = 0; i < count; i++) {
      const Vec3 edge = vec_sub(ring[(i + 1) % count], ring[i]);
      if (vec_square(edge) <= SHORTEST_EDGE * shared->area) continue;
      const Vec3 outward = vec_unit_or(vec_cross(edge, shared->normal), vec(0, 0, 0));
      for (const Vec3 *point = points->items; point < points->items + points->count; point++) {
        const double height = vec_dot(outward, vec_sub(*point, ring[i]));
        if (height <= furthest) continue;
        furthest = height;
        best = *point;
        place = i + 1;
      }
    }
    for (int i = count; i > place; i--) ring[i] = ring[i - 1];
    ring[place] = best;
  }
  for (int i = 0; i < SHARED_CORNERS; i++) ring[i] = vec_sub(ring[i], shared->centroid);
}

void shared_area_move(SharedArea *shared, Pose pose)
{
  shared->centroid = pose_to_world(pose, shared->centroid);
  shared->normal = quat_rotate(pose.rotation, shared->normal);
  shared->moments = mat_rotate_tensor(&shared->moments, pose.rotation, 1);
  for (int i = 0; i < SHARED_CORNERS; i++) shared->corners[i] = quat_rotate(pose.rotation, shared->corners[i]);
}

static bool share_reversed(const Shape *a, const Shape *b, Pose pose, double gap, SharedArea *shared)
{
  if (!shared_area_between(b, a, pose_inverse(pose), gap, shared)) return false;
  shared->normal = vec_negate(shared->normal);
  shared_area_move(shared, pose);
  return true;
}

static bool spills(const Shape *shape)
{
  return shape->assembly && shape->assembly->spills;
}

bool shared_area_between(const Shape *a, const Shape *b, Pose pose, double gap, SharedArea *shared)
{
  Meeting meeting = {.gap = gap, .pose = pose, .sections_only = shape_true_surface(a)};
  PartPairs pairs = {0};
  *shared = (SharedArea){0};
  if (is_scenery(a)) return !is_scenery(b) && share_reversed(a, b, pose, gap, shared);
  if (shape_true_surface(b) && !shape_true_surface(a)) return share_reversed(a, b, pose, gap, shared);
  if (shape_true_surface(a)) meet_with_true_surface(&meeting, a, b);
  const bool by_parts = !spills(a) && !spills(b);
  if (by_parts && !is_scenery(b)) parts_near(a, b, pose, vec(0, 0, 0), gap, &pairs);
  for (int32_t part = 0; by_parts && is_scenery(b) && part < (int32_t)shape_part_count(a); part++)
    LIST_PUSH(pairs, (PartPair){part, 0});
  for (size_t i = 0; i < pairs.count; i++) {
    const PartPair pair = pairs.items[i];
    const Shape *part = shape_part(a, pair.a);
    facets_of(part, FINE_SECTORS, &meeting.planes[0]);
    if (is_scenery(b))
      meet_scenery(&meeting, part, b);
    else
      meet_convex(&meeting, part, shape_part(b, pair.b));
  }
  if (meeting.area > 0) {
    const Vec3 offset = vec_scale(1 / meeting.area, meeting.first);
    mat_add_outer_product(&meeting.second, -meeting.area, offset);
    *shared = (SharedArea){meeting.area, vec_add(meeting.origin, offset), vec_unit_or(meeting.normal, vec(0, 0, 1)),
                           .moments = meeting.second};
    choose_corners(&meeting.corners, shared);
  }
  free(pairs.items);
  free(meeting.corners.items);
  free(meeting.planes[0].items);
  free(meeting.planes[1].items);
  free(meeting.shared.items);
  free(meeting.other.items);
  return meeting.area > 0;
}
