/* Shapes of many parts: compounds of hulls, and meshes. */
#include "geometry/assembly.h"

#include "geometry/terrain.h"

enum { BOUNDS_LEVELS = 6 }; /* of a mesh's tree, whose turned boxes make up its bounds */

void assembly_index(Assembly *assembly)
{
  const size_t count = assembly->parts.count;
  if (count) {
    Bounds *boxes = NEW(Bounds, count);
    for (size_t i = 0; i < count; i++)
      boxes[i] = shape_bounds(&assembly->parts.items[i], (Pose){.rotation = QUAT_IDENTITY});
    box_tree_build(&assembly->tree, boxes, count, 1);
    free(boxes);
    return;
  }
  assembly->terrain = terrain_new(assembly->mesh);
}

Shape *shape_from_hulls(const Hull *hulls, size_t count, Surface *detail)
{
  Shape *parts = NEW(Shape, count);
  for (size_t i = 0; i < count; i++) {
    parts[i] = (Shape){SHAPE_HULL, 3, .hull = hull_copy(&hulls[i])};
    shape_measure(&parts[i]);
  }
  if (count == 1 && !detail) return parts;
  Shape *shape = NEW(Shape, 1);
  *shape = (Shape){SHAPE_COMPOUND, 3, .assembly = NEW(Assembly, 1)};
  *shape->assembly = (Assembly){.parts = {parts, count, count}};
  if (detail) shape->assembly->mesh = mesh_new(detail, surface_count(detail), 0);
  assembly_index(shape->assembly);
  shape_measure(shape);
  return shape;
}

Shape *shape_from_mesh(Mesh *mesh)
{
  Shape *shape = NEW(Shape, 1);
  *shape = (Shape){SHAPE_MESH, 3, .assembly = NEW(Assembly, 1)};
  shape->assembly->mesh = mesh;
  assembly_index(shape->assembly);
  shape_measure(shape);
  return shape;
}

void assembly_free(Assembly *assembly)
{
  if (!assembly) return;
  for (size_t i = 0; i < assembly->parts.count; i++) hull_clear(&assembly->parts.items[i].hull);
  free(assembly->parts.items);
  box_tree_clear(&assembly->tree);
  mesh_free(assembly->mesh);
  mesh_free(assembly->smooth);
  terrain_free(assembly->terrain);
  free(assembly);
}

static void reach_points(Shape *shape, const Vec3 *points, size_t count)
{
  for (size_t i = 0; i < count; i++)
    shape->reach = greater(shape->reach, vec_length(vec_sub(points[i], shape->centre)));
}

static void measure_mass(Shape *shape)
{
  const Assembly *assembly = shape->assembly;
  const Mesh *mesh = assembly->mesh;
  Moments moments =
      mesh ? surface_moments(&mesh->surface, mesh->solid_count) : (Moments){.apex = assembly->parts.items[0].centre};
  for (size_t i = 0; i < assembly->parts.count && !mesh; i++)
    hull_add_moments(&assembly->parts.items[i].hull, &moments);
  if (moments.volume > 0) {
    shape->volume = moments.volume;
    shape->centre = moments_centre(&moments);
    shape->inertia = moments_inertia(&moments);
    shape->inverse_inertia = mat_invert_symmetric(&shape->inertia);
  } else if (mesh) {
    const Bounds bounds = surface_bounds(&mesh->surface);
    shape->centre = vec_between(bounds.lower, bounds.upper, 0.5);
  }
}

/* A compound's typical thickness is the mean of its parts', by volume. A solid mesh's is 4 V / A, which is a rod's
 * width and twice a plate's, and a sheet has only its reach to go by. */
void assembly_measure(Shape *shape)
{
  Assembly *assembly = shape->assembly;
  const Mesh *mesh = assembly->mesh;
  double volume = 0, weighted = 0, thinnest = INFINITY;
  measure_mass(shape);
  shape->reach = 0;
  for (size_t i = 0; i < assembly->parts.count; i++) {
    const Shape *part = &assembly->parts.items[i];
    reach_points(shape, part->hull.vertices.items, part->hull.vertices.count);
    volume += part->volume;
    weighted += part->volume * part->thickness;
    thinnest = lesser(thinnest, part->thickness);
  }
  if (mesh) reach_points(shape, mesh->surface.points.items, mesh->surface.points.count);
  if (shape->kind == SHAPE_COMPOUND) {
    shape->thickness = weighted / volume;
    assembly->thinnest_wall = thinnest;
  } else if (mesh) {
    shape->reach += mesh->sheet_thickness / 2;
    shape->thickness = shape->volume > 0 ? 4 * shape->volume / surface_area(&mesh->surface) : shape->reach;
    if (mesh->sheet_thickness > 0) shape->thickness = lesser(shape->thickness, mesh->sheet_thickness);
    assembly->thinnest_wall = mesh_thinnest_wall(mesh);
  }
}

double assembly_distance(const Assembly *assembly, Vec3 point)
{
  if (assembly->mesh) return mesh_distance(assembly->mesh, point);
  double least = INFINITY;
  for (size_t i = 0; i < assembly->parts.count; i++)
    least = lesser(least, shape_distance(&assembly->parts.items[i], point));
  return least;
}

bool assembly_meets_segment(const Assembly *assembly, Vec3 from, Vec3 to)
{
  const Mesh *mesh = assembly->mesh;
  if (mesh && mesh_first_hit(mesh, from, to) <= 1) return true;
  if (mesh && mesh->sheet_thickness > 0) return mesh_distance(mesh, from) < 0 || mesh_distance(mesh, to) < 0;
  if (mesh) return mesh_winding(mesh, vec_between(from, to, 0.5)) > 0;
  BoxWalk walk;
  int32_t part;
  for (box_walk_start(&walk, &assembly->tree, (Bounds){from, from}, vec_sub(to, from)); box_walk_next(&walk, &part);)
    if (shape_meets_segment(&assembly->parts.items[part], from, to)) return true;
  return false;
}

static Bounds turned_bounds(const BoxNode *nodes, int32_t index, const Mat3 *rotation, int levels)
{
  if (levels && !nodes[index].count)
    return bounds_join(turned_bounds(nodes, index + 1, rotation, levels - 1),
                       turned_bounds(nodes, nodes[index].next, rotation, levels - 1));
  const Bounds box = box_node_bounds(&nodes[index]);
  Bounds turned = {vec(0, 0, 0), vec(0, 0, 0)};
  for (int axis = 0; axis < 3; axis++) {
    const Vec3 one = vec_scale(box.lower.at[axis], rotation->column[axis]);
    const Bounds edge = bounds_include((Bounds){one, one}, vec_scale(box.upper.at[axis], rotation->column[axis]));
    turned = (Bounds){vec_add(turned.lower, edge.lower), vec_add(turned.upper, edge.upper)};
  }
  return turned;
}

Bounds assembly_bounds(const Assembly *assembly, Pose pose)
{
  Bounds bounds = BOUNDS_EMPTY;
  if (assembly->mesh) {
    const Mat3 rotation = mat_from_quat(pose.rotation);
    bounds = turned_bounds(assembly->mesh->tree.nodes.items, 0, &rotation, BOUNDS_LEVELS);
    bounds = (Bounds){vec_add(bounds.lower, pose.position), vec_add(bounds.upper, pose.position)};
    bounds = bounds_grow(bounds, assembly->mesh->sheet_thickness / 2);
  }
  for (size_t i = 0; i < assembly->parts.count; i++)
    bounds = bounds_join(bounds, shape_bounds(&assembly->parts.items[i], pose));
  return bounds;
}
