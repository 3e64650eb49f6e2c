#include "fracture/facets.h"

#include "fracture/stitch.h"
#include "geometry/polygon.h"

/* Tangent planes at radius r enclose ball r^3 + tube r^2. Newton's method finds the r that gives the true volume. */
static double facet_radius(const Shape *shape, int sectors)
{
  const double half_side = tan(PI / sectors), section = sectors * half_side, tube = 2 * shape->half_height * section;
  double girth = 0, r = shape->radius;
  for (int band = 1; band < sectors / 2; band++) girth += sin(2 * PI * band / sectors);
  const double ball = shape->kind == SHAPE_CYLINDER ? 0 : section * half_side * (4 * girth + 2 * half_side) / 3;
  for (int i = 0; i < 6; i++) r -= ((ball * r + tube) * r * r - shape->volume) / ((3 * ball * r + 2 * tube) * r);
  return r;
}

static void add_round_facets(const Shape *shape, int sectors, Planes *planes)
{
  const bool domed = shape->kind != SHAPE_CYLINDER;
  const double radius = facet_radius(shape, sectors);
  const int bands = domed ? sectors / 4 - 1 : 0; /* on either side of the equator */
  for (int up = -1; up <= 1; up += 2) LIST_PUSH(*planes, (Plane){vec(0, 0, up), shape->half_height + domed * radius});
  for (int band = -bands; band <= bands; band++)
    for (int sector = 0; sector < sectors; sector++) {
      const double latitude = 2 * PI * band / sectors, longitude = 2 * PI * sector / sectors;
      const Vec3 normal = vec(cos(latitude) * cos(longitude), cos(latitude) * sin(longitude), sin(latitude));
      LIST_PUSH(*planes, (Plane){normal, radius + shape->half_height * fabs(normal.z)});
    }
}

void facets_of(const Shape *shape, int sectors, Planes *planes)
{
  planes->count = 0;
  if (shape->kind == SHAPE_PLANE) {
    LIST_PUSH(*planes, (Plane){shape->normal, 0});
  } else if (shape->kind == SHAPE_BOX) {
    box_sides((Bounds){vec_negate(shape->half), shape->half}, LIST_RESERVE(*planes, 6));
    planes->count = 6;
  } else if (shape->kind == SHAPE_HULL) {
    const HullFace *faces = shape->hull.faces.items;
    for (size_t i = 0; i < shape->hull.faces.count; i++) LIST_PUSH(*planes, (Plane){faces[i].normal, faces[i].offset});
  } else {
    add_round_facets(shape, sectors, planes);
  }
}

void planes_move(Planes *planes, Pose pose)
{
  for (size_t i = 0; i < planes->count; i++) planes->items[i] = plane_moved(planes->items[i], pose);
}

static Polyhedron from_facets(Knife *knife, const Shape *shape)
{
  Planes planes = {0};
  Polyhedron polyhedron = {0};
  const Bounds bounds = shape_bounds(shape, (Pose){.rotation = QUAT_IDENTITY});
  polyhedron_make_box(&polyhedron, bounds_grow(bounds, shape->kind == SHAPE_BOX ? 0 : shape->radius), FACE_OUTER);
  facets_of(shape, FINE_SECTORS, &planes);
  knife_clip_all(knife, &polyhedron, planes.items, planes.count, FACE_OUTER);
  free(planes.items);
  return polyhedron;
}

/* False if it has a face that is only nearly flat, which cuts would not share out exactly. */
static bool from_hull(const Hull *hull, double tolerance, Polyhedron *polyhedron)
{
  polyhedron->convex = true;
  for (size_t i = 0; i < hull->vertices.count; i++) LIST_PUSH(polyhedron->vertices, hull->vertices.items[i]);
  for (size_t f = 0; f < hull->faces.count; f++) {
    const HullFace *face = &hull->faces.items[f];
    const Plane plane = {face->normal, face->offset};
    const int *corners = hull->corners.items + face->first;
    for (int i = 0; i < face->count; i++) {
      if (fabs(height_above(plane, hull->vertices.items[corners[i]])) > tolerance) return false;
      LIST_PUSH(polyhedron->edges, (Edge){corners[i], corners[(i + 1) % face->count]});
    }
    polyhedron_end_face(polyhedron, &(Face){.plane = plane, .kind = face->inner ? FACE_INNER : FACE_OUTER});
  }
  return true;
}

static Polyhedron from_triangles(Knife *knife, const Shape *shape)
{
  Surface surface = {0};
  surface_add(&surface, shape, (Pose){.rotation = QUAT_IDENTITY}, BOUNDS_EMPTY);
  Polyhedron loose = polyhedron_of(&surface);
  Polyhedron polyhedron = stitch(knife, &loose, 1);
  polyhedron_clear(&loose);
  surface_clear(&surface);
  return polyhedron;
}

Polyhedron polyhedron_from_shape(Knife *knife, const Shape *shape, Vec3 shift)
{
  Polyhedron polyhedron = {0};
  if (shape->kind <= SHAPE_BOX) {
    polyhedron = from_facets(knife, shape);
  } else if (shape->kind != SHAPE_HULL || !from_hull(&shape->hull, knife->tolerance, &polyhedron)) {
    polyhedron_clear(&polyhedron);
    polyhedron = from_triangles(knife, shape);
  }
  polyhedron_move(&polyhedron, (Pose){shift, QUAT_IDENTITY});
  return polyhedron;
}

Hull hull_from_polyhedron(const Polyhedron *polyhedron)
{
  Hull hull = {0};
  for (size_t i = 0; i < polyhedron->vertices.count; i++) LIST_PUSH(hull.vertices, polyhedron->vertices.items[i]);
  for (size_t i = 0; i < polyhedron->edges.count; i++) LIST_PUSH(hull.corners, polyhedron->edges.items[i].from);
  for (size_t i = 0; i < polyhedron->faces.count; i++) {
    const Face *face = &polyhedron->faces.items[i];
    LIST_PUSH(hull.faces,
              (HullFace){face->plane.normal, face->plane.offset, face->first, face->count, face->kind == FACE_INNER});
  }
  return hull;
}

Surface surface_from_polyhedron(const Polyhedron *polyhedron, double tolerance)
{
  Polyhedron triangles = polyhedron_copy(polyhedron);
  Surface surface = {0};
  polyhedron_make_triangles(&triangles, tolerance);
  for (size_t i = 0; i < triangles.vertices.count; i++) LIST_PUSH(surface.points, triangles.vertices.items[i]);
  for (size_t i = 0; i < triangles.faces.count; i++) {
    const Edge *edges = triangles.edges.items + 3 * i;
    surface_add_triangle(&surface, edges[0].from, edges[1].from, edges[2].from,
                         triangles.faces.items[i].kind == FACE_INNER);
  }
  polyhedron_clear(&triangles);
  return surface;
}

Mesh *mesh_from_polyhedron(const Polyhedron *polyhedron, double tolerance)
{
  Surface surface = surface_from_polyhedron(polyhedron, tolerance);
  Mesh *mesh = surface_count(&surface) ? mesh_new(&surface, surface_count(&surface), 0) : NULL;
  surface_clear(&surface);
  return mesh;
}
