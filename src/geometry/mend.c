/* Weld, split into shells, close those with small holes, turn each the right way out, and unite them. */
#include "geometry/mend.h"

#include "geometry/mesh.h"
#include "geometry/shells.h"
#include "geometry/unite.h"
#include "geometry/weld.h"

#define WIDEST_CRACK 100 /* tolerances */
enum { NESTING_SAMPLES = 64 };

/* A closed shell. */
typedef struct {
  Shell *shell;
  double volume; /* signed, as it is wound */
  Bounds bounds;
  Mesh *mesh; /* made when it is first asked what it holds */
  bool turn;
} Lump;

typedef LIST(Lump) Lumps;

static bool is_flat(const Surface *surface, double tolerance)
{
  Vec3 span = vec(0, 0, 0), base = span;
  for (size_t t = 0; t < surface_count(surface); t++) {
    const Triangle triangle = surface_triangle(surface, t);
    if (vec_square(triangle_span(triangle)) <= vec_square(span)) continue;
    span = triangle_span(triangle);
    base = triangle.at[0];
  }
  for (size_t i = 0; i < surface->points.count; i++)
    if (fabs(vec_dot(vec_sub(surface->points.items[i], base), span)) > 2 * tolerance * vec_length(span)) return false;
  return true;
}

static int larger_first(const void *first, const void *second)
{
  const Lump *a = first, *b = second;
  if (fabs(a->volume) != fabs(b->volume)) return fabs(a->volume) > fabs(b->volume) ? -1 : 1;
  return (a->shell > b->shell) - (a->shell < b->shell);
}

/* Asks of points just inside the inner one, so it may touch the outer. */
static bool holds(Lump *outer, const Lump *inner, double tolerance)
{
  const Bounds room = bounds_grow(outer->bounds, tolerance);
  if (!bounds_contain(&room, &inner->bounds)) return false;
  if (!outer->mesh) {
    Surface copy = {0};
    surface_append(&copy, &outer->shell->surface);
    outer->mesh = mesh_new(&copy, surface_count(&copy), 0);
  }
  const Surface *surface = &inner->shell->surface;
  for (size_t t = 0; t < surface_count(surface); t += 1 + surface_count(surface) / NESTING_SAMPLES) {
    const Triangle triangle = surface_triangle(surface, t);
    const Vec3 normal = vec_unit_or(triangle_span(triangle), vec(0, 0, 0));
    if (!mesh_winding(outer->mesh,
                      vec_add_scaled(triangle_middle(triangle), -copysign(tolerance, inner->volume), normal)))
      return false;
  }
  return true;
}

/* A shell in the open faces outward. One inside another turns with it, so that an inside-out file keeps its cavities;
 * where the file's winding cannot be trusted, solids and cavities alternate. Returns how many were swallowed. */
static size_t orient(Lumps *lumps, double tolerance)
{
  size_t swallowed = 0;
  qsort(lumps->items, lumps->count, sizeof(Lump), larger_first);
  for (size_t i = 0; i < lumps->count; i++) {
    Lump *lump = &lumps->items[i];
    size_t place = i;
    while (place && !holds(&lumps->items[place - 1], lump, tolerance)) place--;
    lump->turn = lump->volume < 0;
    if (!place) continue;
    const Lump *outer = &lumps->items[place - 1];
    const bool alike = (outer->volume < 0) == (lump->volume < 0);
    const bool trusted = !outer->shell->was_mixed && !lump->shell->was_mixed;
    lump->turn = outer->turn != (alike && !trusted);
    swallowed += alike && trusted;
  }
  return swallowed;
}

/* Closes the shells that the rules allow, and sets the others aside as sheets. */
static Lumps close_shells(const Shells *shells, MendRules rules, Mended *mended)
{
  Lumps lumps = {0};
  double area = 0, hole_area = 0;
  for (size_t i = 0; i < shells->count; i++) {
    area += surface_area(&shells->items[i].surface);
    hole_area += shells->items[i].hole_area;
  }
  for (size_t i = 0; i < shells->count; i++) {
    Shell *shell = &shells->items[i];
    const double own_area = surface_area(&shell->surface);
    const bool only_cracked = shell->hole_area <= 10 * rules.tolerance * sqrt(own_area);
    const bool may_close = shell->hole_area <= rules.largest_hole * own_area && hole_area <= rules.largest_mean * area;
    if (!(only_cracked || may_close) || is_flat(&shell->surface, rules.tolerance)) {
      surface_append(&mended->sheets, &shell->surface);
      continue;
    }
    if (shell->is_open) surface_fill_holes(&shell->surface);
    mended->filled += !only_cracked;
    mended->filled_area += shell->hole_area;
    LIST_PUSH(
        lumps,
        (Lump){.shell = shell, .volume = surface_volume(&shell->surface), .bounds = surface_bounds(&shell->surface)});
  }
  return lumps;
}

Mended surface_mend(Surface *surface, MendRules rules)
{
  Mended mended = {0};
  surface_weld(surface, rules.tolerance, WIDEST_CRACK * rules.tolerance);
  Shells shells = shells_split(surface);
  surface_clear(surface);
  Lumps lumps = close_shells(&shells, rules, &mended);
  if (lumps.count) mended.swallowed = orient(&lumps, rules.tolerance);
  for (size_t i = 0; i < lumps.count; i++) {
    Surface *closed = &lumps.items[i].shell->surface;
    for (size_t t = 0; t < surface_count(closed) && lumps.items[i].turn; t++) surface_turn_triangle(closed, t);
    surface_append(&mended.solid, closed);
    mesh_free(lumps.items[i].mesh);
  }
  free(lumps.items);
  shells_clear(&shells);
  const double summed = surface_volume(&mended.solid);
  surface_unite(&mended.solid, rules.tolerance);
  mended.overlap = summed - surface_volume(&mended.solid);
  return mended;
}
