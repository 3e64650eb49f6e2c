/* Turns a solid into the shape of a body: hulls to collide, a surface to draw, and its exact mass. */
#include "fracture/facets.h"
#include "fracture/lumps.h"
#include "fracture/plan.h"
#include "fracture/polygon.h"
#include "fracture/stitch.h"
#include "geometry/decompose.h"

#define NEARLY_CONVEX 0.25 /* of the tolerance: one hull will do, though a few might fit exactly */

typedef LIST(Hull) Hulls;

static bool is_plain_box(const Solid *solid)
{
  const Polyhedron *part = solid->items;
  if (solid->count > 1 || !part->convex || part->faces.count != 6) return false;
  for (const Face *face = part->faces.items; face < part->faces.items + 6; face++) {
    const Vec3 n = face->plane.normal;
    if (face->kind != FACE_OUTER || (n.x == 0) + (n.y == 0) + (n.z == 0) != 2) return false;
  }
  return true;
}

static Shape *box_shape(Bounds bounds)
{
  Shape *shape = NEW(Shape, 1);
  *shape = (Shape){SHAPE_BOX, 3, .half = vec_scale(0.5, vec_sub(bounds.upper, bounds.lower))};
  shape_measure(shape);
  return shape;
}

/* A part lies in a convex region of its own, and so do its hulls: those of neighbours cannot overlap. */
static void add_hulls(const Fracture *plan, Knife *knife, Polyhedron *part, Hulls *hulls)
{
  if (is_film(knife, part, 1)) return;
  if (part->convex) {
    polyhedron_make_polygons(part, knife->tolerance);
    LIST_PUSH(*hulls, hull_from_polyhedron(part));
    return;
  }
  Surface surface = surface_from_polyhedron(part, knife->tolerance);
  const double tolerance = deck_number(plan->section, "proxy.tolerance");
  Decomposition split = decompose(&surface, tolerance, 1);
  if (split.excess > NEARLY_CONVEX * tolerance) {
    decomposition_clear(&split);
    split = decompose(&surface, tolerance, (int)deck_integer(plan->section, "proxy.parts"));
  }
  for (size_t i = 0; i < split.hulls.count; i++) LIST_PUSH(*hulls, split.hulls.items[i]);
  free(split.hulls.items);
  surface_clear(&surface);
}

/* A rough surface is only drawn. */
static void weigh_as(Shape *shape, const Solid *solid)
{
  const Moments moments = solid_moments(solid);
  const Vec3 centre = moments_centre(&moments);
  shape->reach += vec_length(vec_sub(centre, shape->centre));
  shape->volume = moments.volume;
  shape->centre = centre;
  shape->inertia = moments_inertia(&moments);
  shape->inverse_inertia = mat_invert_symmetric(&shape->inertia);
}

/* `drawn` is empty unless it is rough. */
static Shape *shape_of(const Fracture *plan, Knife *knife, Solid *solid, Polyhedron *drawn)
{
  const bool rough = drawn->faces.count;
  Hulls hulls = {0};
  for (size_t i = 0; i < solid->count; i++) add_hulls(plan, knife, &solid->items[i], &hulls);
  if (!hulls.count) return NULL;
  if (!rough && solid->count > 1) {
    polyhedron_clear(drawn);
    *drawn = stitch(knife, solid->items, solid->count);
  }
  const Polyhedron *shown = drawn->faces.count ? drawn : solid->items;
  Surface surface = shown->convex ? (Surface){0} : surface_from_polyhedron(shown, knife->tolerance);
  Shape *shape = shape_from_hulls(hulls.items, hulls.count, surface_count(&surface) ? &surface : NULL);
  if (rough) weigh_as(shape, solid);
  for (size_t i = 0; i < hulls.count; i++) hull_clear(&hulls.items[i]);
  free(hulls.items);
  surface_clear(&surface);
  return shape;
}

static int64_t nearest_point(const Points *points, Vec3 to)
{
  size_t best = 0;
  for (size_t i = 1; i < points->count; i++)
    if (vec_square(vec_sub(points->items[i], to)) < vec_square(vec_sub(points->items[best], to))) best = i;
  return (int64_t)best;
}

bool piece_make(const Fracture *plan, Knife *knife, const Branch *branch, Piece *piece)
{
  const Bounds bounds = solid_bounds(branch->solid);
  const Vec3 middle = vec_between(bounds.lower, bounds.upper, 0.5);
  const Pose to_middle = {vec_negate(middle), QUAT_IDENTITY};
  *piece = (Piece){branch->range.first, branch->cluster, branch->material, vec_add(plan->middle, middle), NULL};
  if (is_plain_box(branch->solid)) {
    piece->shape = box_shape(bounds);
  } else {
    Polyhedron drawn = rough_surface(plan, knife, branch);
    Solid solid = {0};
    for (size_t i = 0; i < branch->solid->count; i++) {
      LIST_PUSH(solid, polyhedron_copy(&branch->solid->items[i]));
      polyhedron_move(&solid.items[i], to_middle);
    }
    polyhedron_move(&drawn, to_middle);
    piece->shape = shape_of(plan, knife, &solid, &drawn);
    polyhedron_clear(&drawn);
    solid_clear(&solid);
  }
  if (piece->shape && plan->cluster_seeds.count)
    piece->cluster = nearest_point(&plan->cluster_seeds, vec_add(middle, piece->shape->centre));
  return piece->shape;
}
