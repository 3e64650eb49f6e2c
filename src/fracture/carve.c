/* Each function here appends to `out` only if it keeps some of the part. A part that is kept whole is left to the
 * caller, who can then undo a split that proves needless. */
#include "fracture/carve.h"

static Kept keep_inside(Knife *knife, const Polyhedron *part, const Region *region, Solid *out)
{
  Polyhedron inside = polyhedron_copy(part);
  const Kept kept = knife_clip_all(knife, &inside, region->planes, region->count, region->kind);
  if (kept == KEPT_SOME)
    LIST_PUSH(*out, inside);
  else
    polyhedron_clear(&inside);
  return kept;
}

/* The points that are higher above one plane than above any other. These cones meet face to face, so each of their
 * faces is all seam or all surface. */
static void keep_cone(Knife *knife, const Polyhedron *part, const Planes *planes, size_t own, FaceKind kind, Solid *out)
{
  const Plane base = planes->items[own];
  Polyhedron cone = polyhedron_copy(part);
  Kept kept = knife_clip(knife, &cone, other_side(base), kind);
  for (size_t i = 0; i < planes->count && kept != KEPT_NONE; i++) {
    const Vec3 normal = vec_sub(planes->items[i].normal, base.normal);
    if (vec_is_zero(normal)) continue;
    const double scale = 1 / vec_length(normal);
    const Plane side = {vec_scale(scale, normal), scale * (planes->items[i].offset - base.offset)};
    kept = knife_clip(knife, &cone, side, FACE_SEAM);
  }
  if (kept == KEPT_NONE)
    polyhedron_clear(&cone);
  else
    LIST_PUSH(*out, cone);
}

static Kept keep_outside(Knife *knife, const Polyhedron *part, const Region *region, Solid *out)
{
  Polyhedron inside = polyhedron_copy(part);
  Planes cutting = {0};
  for (size_t i = 0; i < region->count && inside.faces.count; i++)
    if (knife_clip(knife, &inside, region->planes[i], FACE_SEAM) == KEPT_SOME) LIST_PUSH(cutting, region->planes[i]);
  const Kept kept = !inside.faces.count ? KEPT_ALL : cutting.count ? KEPT_SOME : KEPT_NONE;
  for (size_t i = 0; i < cutting.count && kept == KEPT_SOME; i++)
    keep_cone(knife, part, &cutting, i, region->kind, out);
  polyhedron_clear(&inside);
  free(cutting.items);
  return kept;
}

/* KEPT_SOME unless the answer is plain, whatever the shears from `shear` on will do. */
static Kept foresee(const Knife *knife, const Polyhedron *part, const Region *region, int shear)
{
  bool within = true;
  for (size_t i = 0; i < region->count; i++) {
    const double margin = warp_reach(&region->warp, shear, region->planes[i].normal) + knife->tolerance;
    double least, most;
    polyhedron_span(part, region->planes[i], &least, &most);
    if (least > margin) return region->outside ? KEPT_ALL : KEPT_NONE;
    within &= most < -margin;
  }
  return !within ? KEPT_SOME : region->outside ? KEPT_NONE : KEPT_ALL;
}

static Kept keep(Knife *knife, const Polyhedron *part, const Region *region, int shear, Solid *out);

static Kept keep_in_halves(Knife *knife, const Polyhedron *part, Plane plane, const Region *region, int shear,
                           Solid *out)
{
  Polyhedron halves[2];
  Kept kept[2];
  for (int i = 0; i < 2; i++) {
    halves[i] = polyhedron_copy(part);
    knife_clip(knife, &halves[i], i ? other_side(plane) : plane, FACE_SEAM);
    kept[i] = keep(knife, &halves[i], region, shear, out);
  }
  for (int i = 0; i < 2; i++) {
    if (kept[i] == KEPT_ALL && kept[1 - i] != KEPT_ALL)
      LIST_PUSH(*out, halves[i]);
    else
      polyhedron_clear(&halves[i]);
  }
  return kept[0] == kept[1] ? kept[0] : KEPT_SOME;
}

/* The part has been through the shears before `shear`. */
static Kept keep(Knife *knife, const Polyhedron *part, const Region *region, int shear, Solid *out)
{
  const Kept foreseen = foresee(knife, part, region, shear);
  if (foreseen != KEPT_SOME) return foreseen;
  if (shear == region->warp.count) return (region->outside ? keep_outside : keep_inside)(knife, part, region, out);

  const Shear *next = &region->warp.shears[shear];
  int64_t first, last;
  shear_boundaries(next, part, knife->tolerance, &first, &last);
  if (first <= last)
    return keep_in_halves(knife, part, shear_boundary(next, first + (last - first) / 2), region, shear, out);

  const size_t before = out->count;
  Polyhedron sheared = polyhedron_copy(part);
  shear_polyhedron(next, WARP_FORTH, &sheared);
  const Kept kept = keep(knife, &sheared, region, shear + 1, out);
  for (size_t i = before; i < out->count; i++) shear_polyhedron(next, WARP_BACK, &out->items[i]);
  polyhedron_clear(&sheared);
  return kept;
}

Solid carve(Knife *knife, const Solid *solid, const Region *region)
{
  Solid out = {0};
  for (size_t i = 0; i < solid->count; i++)
    if (keep(knife, &solid->items[i], region, 0, &out) == KEPT_ALL) LIST_PUSH(out, polyhedron_copy(&solid->items[i]));
  return out;
}

Solid crop(Knife *knife, const Solid *solid, Bounds box)
{
  Plane sides[6];
  box_sides(box, sides);
  return carve(knife, solid, &(Region){.planes = sides, .count = 6, .kind = FACE_SEAM});
}
