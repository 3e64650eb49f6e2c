/* Turns a solid into the shape of a body: hulls to collide, a surface to draw, and its exact mass. */
#include "fracture/facets.h"
#include "fracture/lumps.h"
#include "fracture/plan.h"
#include "fracture/stitch.h"
#include "geometry/polygon.h"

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

/* What a piece collides as. */
typedef struct {
  LIST(Hull) hulls;
  double added_volume, blocked;
  bool is_loose;
} Proxy;

/* A part lies in a convex region of its own, and so do its hulls: those of neighbours cannot overlap. */
static void add_hulls(const Fracture *plan, Knife *knife, Polyhedron *part, Proxy *proxy)
{
  if (is_film(knife, part, 1)) return;
  if (part->convex) {
    polyhedron_make_polygons(part, knife->tolerance);
    LIST_PUSH(proxy->hulls, hull_from_polyhedron(part));
    return;
  }
  Surface surface = surface_from_polyhedron(part, knife->tolerance);
  const Decomposition split = decompose(&surface, plan->fit);
  for (size_t i = 0; i < split.hulls.count; i++) LIST_PUSH(proxy->hulls, split.hulls.items[i]);
  proxy->added_volume += split.excess * polyhedron_volume(part);
  proxy->blocked = greater(proxy->blocked, split.blocked.width);
  proxy->is_loose = true;
  free(split.hulls.items);
  surface_clear(&surface);
}

/* A rough surface is only drawn. */
static void weigh_as(Shape *shape, const Solid *solid)
{
  const Moments moments = solid_moments(solid);
  shape_set_centre(shape, moments_centre(&moments));
  shape->volume = moments.volume;
  shape->inertia = moments_inertia(&moments);
  shape->inverse_inertia = mat_invert_symmetric(&shape->inertia);
}

/* Empty if one hull shows it. */
static Surface smooth_surface(Knife *knife, const Solid *solid)
{
  if (solid->count == 1)
    return solid->items->convex ? (Surface){0} : surface_from_polyhedron(solid->items, knife->tolerance);
  Polyhedron whole = stitch(knife, solid->items, solid->count);
  const Surface surface = surface_from_polyhedron(&whole, knife->tolerance);
  polyhedron_clear(&whole);
  return surface;
}

/* `rough` is empty for a smooth piece. */
static void give_shape(const Fracture *plan, Knife *knife, Solid *solid, const Polyhedron *rough, Piece *piece)
{
  const bool is_rough = rough->faces.count;
  Proxy proxy = {0};
  for (size_t i = 0; i < solid->count; i++) add_hulls(plan, knife, &solid->items[i], &proxy);
  if (!proxy.hulls.count) return;
  Surface drawn = is_rough ? surface_from_polyhedron(rough, knife->tolerance) : smooth_surface(knife, solid);
  Shape *shape = shape_from_hulls(proxy.hulls.items, proxy.hulls.count, surface_count(&drawn) ? &drawn : NULL);
  Surface smooth = is_rough && proxy.is_loose ? smooth_surface(knife, solid) : (Surface){0};
  if (is_rough) weigh_as(shape, solid);
  if (shape->assembly) {
    shape->assembly->is_loose = proxy.is_loose;
    if (surface_count(&smooth)) shape->assembly->smooth = mesh_new(&smooth, surface_count(&smooth), 0);
  }
  const double excess = proxy.added_volume / shape->volume;
  piece->shape = shape;
  piece->excess = excess_is_over(excess, plan->fit.tolerance) ? excess : 0;
  piece->blocked = proxy.blocked;
  for (size_t i = 0; i < proxy.hulls.count; i++) hull_clear(&proxy.hulls.items[i]);
  free(proxy.hulls.items);
  surface_clear(&drawn);
  surface_clear(&smooth);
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
  *piece = (Piece){branch->range.first, branch->cluster, branch->material, .origin = vec_add(plan->middle, middle)};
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
    give_shape(plan, knife, &solid, &drawn, piece);
    polyhedron_clear(&drawn);
    solid_clear(&solid);
  }
  if (piece->shape && plan->cluster_seeds.count)
    piece->cluster = nearest_point(&plan->cluster_seeds, vec_add(middle, piece->shape->centre));
  return piece->shape;
}
