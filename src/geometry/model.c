/* Mending and cutting happen before scaling, which keeps convex parts convex and the shares of volumes as they are. */
#include "geometry/model.h"

#include <float.h>

#include "geometry/files/mesh_file.h"
#include "geometry/mend.h"

/* In the order of the `holes` key's choices. */
typedef enum { HOLES_AUTO, HOLES_FILL, HOLES_KEEP } Holes;

/* Shares of the mesh's size. */
#define TOUCHING 1e-6
#define BLUR_TO_WARN 1e-5
#define BLUR_TO_REFUSE 1e-3

/* The holes that `auto` closes, as shares of the area. An obstacle with a larger one is meant to be open, as a
 * cup is. */
#define OBSTACLE_HOLE 0.1
#define SOLID_HOLE 0.5

typedef struct {
  World *world;
  const DeckNode *section, *node;
  const char *path;
  ShapeUse use;
  Holes holes;
} Reading;

static bool needs_volume(ShapeUse use)
{
  return use == USE_SOLID || use == USE_BROKEN;
}

static PetscErrorCode read_holes(Reading *r, Model *model)
{
  const DeckNode *thickness = deck_find(r->section, "thickness"), *holes = deck_find(r->section, "holes");
  r->holes = (Holes)deck_choice(holes, "");
  DeckCheck(!needs_volume(r->use) || (!thickness && r->holes != HOLES_KEEP), thickness ? thickness : holes,
            "a dynamic or fractured body cannot be a sheet; remove this, and model %s with both sides of its walls",
            r->path);
  if (thickness) model->sheet_thickness = deck_number(thickness, "");
  if (thickness && r->holes == HOLES_AUTO) r->holes = HOLES_KEEP;
  return 0;
}

/* A resolved deck spells out the defaults, and must not warn of them. */
static void warn_of_idle_keys(const Reading *r)
{
  for (const Key *key = shape_keys; key->name; key++) {
    if (words_find("tolerance parts", key->name) < 0) continue;
    if (deck_number(r->section, key->name) != strtod(key->fallback, NULL))
      deck_warn(r->world, deck_find(r->section, key->name), "has no effect on a mesh that is %s",
                r->use == USE_BROKEN ? "fractured; its pieces go by `fracture.proxy`" : "not dynamic");
  }
}

static PetscErrorCode find_tolerance(const Reading *r, const Surface *surface, double *tolerance)
{
  Bounds bounds = BOUNDS_EMPTY;
  for (size_t t = 0; t < surface_count(surface); t++)
    bounds = bounds_join(bounds, triangle_bounds(surface_triangle(surface, t)));
  DeckCheck(surface_area(surface) > 0, r->node, "%s has no face with an area; save it as a surface", r->path);
  const double size = bounds_diagonal(bounds);
  const double blur = FLT_EPSILON / 2 * greater(vec_length(bounds.lower), vec_length(bounds.upper));
  DeckCheck(blur <= BLUR_TO_REFUSE * size, r->node,
            "%s lies too far from its origin for its size to be read in single precision; move it to the origin, and "
            "place it with `position`",
            r->path);
  if (blur > BLUR_TO_WARN * size)
    deck_warn(r->world, r->node,
              "%s lies far from its origin, so its points are read to within %.2g only; move it there", r->path, blur);
  *tolerance = TOUCHING * size + 2 * blur;
  return 0;
}

static MendRules rules_for(const Reading *r, double tolerance)
{
  if (r->holes == HOLES_KEEP) return (MendRules){tolerance, 0, 0};
  if (r->holes == HOLES_FILL) return (MendRules){tolerance, INFINITY, INFINITY};
  if (r->use == USE_OBSTACLE) return (MendRules){tolerance, OBSTACLE_HOLE, INFINITY};
  return (MendRules){tolerance, INFINITY, SOLID_HOLE};
}

static PetscErrorCode judge(const Reading *r, const Mended *mended, double sheet_thickness)
{
  const size_t solid = surface_count(&mended->solid), sheets = surface_count(&mended->sheets);
  const bool sheets_serve = r->use == USE_OBSTACLE || sheet_thickness > 0;
  DeckCheck(solid || (sheets && sheets_serve), r->node, "%s is open or flat, and encloses no volume; close it, or %s",
            r->path, r->use == USE_REGION ? "give it a `thickness`" : "use it with `motion: static` and no fracture");
  if (mended->filled && r->holes == HOLES_AUTO)
    deck_warn(r->world, r->node,
              "%s is open, so its holes were closed, which adds %.2g%% to its area; accept that with "
              "`holes: fill`%s",
              r->path, 100 * mended->filled_area / surface_area(&mended->solid),
              needs_volume(r->use) ? "" : ", or make it a sheet with `holes: keep`");
  if (sheets && !sheets_serve)
    deck_warn(r->world, r->node, "%s has %zu triangles that enclose no volume, and are left out", r->path, sheets);
  else if (sheets && r->holes != HOLES_KEEP)
    deck_warn(r->world, r->node,
              "%s is open, so %zu of its triangles are a thin sheet with nothing inside; accept "
              "that with `holes: keep`, or close it with `holes: fill`",
              r->path, sheets);
  if (!sheets && sheet_thickness > 0)
    deck_warn(r->world, deck_find(r->section, "thickness"), "has no effect, since %s is closed", r->path);
  if (mended->swallowed)
    deck_warn(r->world, r->node,
              "%s has %zu shell%s inside another that face the same way, and count as solid; a "
              "cavity's faces must point into it",
              r->path, mended->swallowed, mended->swallowed > 1 ? "s" : "");
  else if (solid && mended->overlap > 1e-4 * surface_volume(&mended->solid))
    deck_warn(r->world, r->node, "%s overlaps itself, by %.2g%% of its volume; what overlaps counts once", r->path,
              100 * mended->overlap / surface_volume(&mended->solid));
  return 0;
}

/* Keeps the hull alone if it is all of the solid. */
static bool drop_surface_if_convex(Model *model)
{
  const double volume = surface_volume(&model->surface);
  if (model->parts.hulls.count != 1 || fabs(hull_volume(model->parts.hulls.items) - volume) > 1e-7 * volume)
    return false;
  surface_clear(&model->surface);
  return true;
}

/* Convex shapes are much quicker to break. */
static void wrap_if_convex(Model *model)
{
  Hull hull;
  if (!hull_build(model->surface.points.items, (int)model->surface.points.count, 3, &hull)) return;
  LIST_PUSH(model->parts.hulls, hull);
  if (!drop_surface_if_convex(model)) decomposition_clear(&model->parts);
}

static PetscErrorCode cut_into_parts(const Reading *r, Model *model)
{
  const Fit fit = {deck_number(r->section, "tolerance"), (int)deck_integer(r->section, "parts"), 0};
  model->parts = decompose(&model->surface, fit);
  const size_t count = model->parts.hulls.count;
  const Bore *bore = &model->parts.blocked;
  const char *const remedy = count < (size_t)fit.most_parts
                                 ? "no cut fits it better, so raise `tolerance` to accept this"
                                 : "raise `parts` for a closer fit, or `tolerance` to accept this";
  DeckCheck(count, r->node, "%s is too flat for a dynamic body; make it thicker than 1e-5 of its size", r->path);
  if (excess_is_over(model->parts.excess, fit.tolerance))
    deck_warn(r->world, r->node, "%s collides as %zu convex part%s with %.3g%% more volume than it has; %s", r->path,
              count, count > 1 ? "s" : "", 100 * model->parts.excess, remedy);
  if (bore->width > 0)
    deck_warn(r->world, r->node,
              "%s has a bore or slot %.3g wide near (%.4g, %.4g, %.4g), in the file's units, that is filled in "
              "collisions; %s",
              r->path, bore->width, bore->probe.x, bore->probe.y, bore->probe.z, remedy);
  drop_surface_if_convex(model);
  return 0;
}

PetscErrorCode model_read(World *world, const DeckNode *section, ShapeUse use, Model *model)
{
  Reading r = {world, section, deck_find(section, "mesh"), deck_text(section, "mesh"), .use = use};
  double tolerance = 0;
  PetscFunctionBeginUser;
  PetscCall(read_holes(&r, model));
  if (use != USE_SOLID) warn_of_idle_keys(&r);
  if (mesh_file_read(r.path, &model->surface)) {
    char *reason = text_format("%s", error_message());
    const PetscErrorCode code = deck_refuse(r.node, "%s %s", r.path, reason);
    free(reason);
    PetscFunctionReturn(code);
  }
  PetscCall(find_tolerance(&r, &model->surface, &tolerance));
  Mended mended = surface_mend(&model->surface, rules_for(&r, tolerance));
  const PetscErrorCode code = judge(&r, &mended, model->sheet_thickness);
  model->surface = mended.solid;
  model->solid_count = surface_count(&mended.solid);
  if (use == USE_OBSTACLE || model->sheet_thickness > 0) surface_append(&model->surface, &mended.sheets);
  if (!surface_count(&mended.sheets)) model->sheet_thickness = 0;
  surface_clear(&mended.sheets);
  if (!code && use == USE_BROKEN) wrap_if_convex(model);
  PetscFunctionReturn(code || use != USE_SOLID ? code : cut_into_parts(&r, model));
}

Shape *model_scaled(const Model *model, Vec3 scale)
{
  Surface surface = {0};
  surface_append(&surface, &model->surface);
  for (size_t i = 0; i < surface.points.count; i++) surface.points.items[i] = vec_times(scale, surface.points.items[i]);
  for (size_t t = 0; t < surface_count(&surface) && scale.x * scale.y * scale.z < 0; t++)
    surface_turn_triangle(&surface, t);
  if (!model->parts.hulls.count) return shape_from_mesh(mesh_new(&surface, model->solid_count, model->sheet_thickness));
  Decomposition parts = {0};
  for (size_t i = 0; i < model->parts.hulls.count; i++)
    LIST_PUSH(parts.hulls, hull_scaled(&model->parts.hulls.items[i], scale));
  Shape *shape = shape_from_hulls(parts.hulls.items, parts.hulls.count, surface_count(&surface) ? &surface : NULL);
  if (shape->assembly) shape->assembly->is_loose = true;
  decomposition_clear(&parts);
  return shape;
}

void model_clear(Model *model)
{
  surface_clear(&model->surface);
  decomposition_clear(&model->parts);
}
