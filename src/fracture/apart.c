/* Lumps of one region have no plane between them, so the hull of one may reach into another, as a ring's does into a
 * pin through it. Their concave parts are halved until no two hulls overlap. Whatever is later cut from a part, or
 * stands in for it, stays within its hull. */
#include "fracture/lumps.h"
#include "geometry/gap.h"

enum { MOST_HALVINGS = 256 }; /* for a pair of lumps; two that still overlap move as one */

/* Without volume if the part is flat. */
static Shape wrap(const Polyhedron *part)
{
  Shape shape = {.kind = SHAPE_HULL, .dimensions = 3};
  if (hull_build(part->vertices.items, (int)part->vertices.count, 3, &shape.hull)) shape_measure(&shape);
  return shape;
}

static bool hulls_overlap(const Knife *knife, const Polyhedron *a, const Polyhedron *b)
{
  const Bounds boxes[2] = {polyhedron_bounds(a), polyhedron_bounds(b)};
  if ((a->convex && b->convex) || !bounds_overlap(&boxes[0], &boxes[1])) return false;
  Shape hulls[2] = {wrap(a), wrap(b)};
  const bool overlap = hulls[0].volume > 0 && hulls[1].volume > 0 &&
                       gap_between(&hulls[0], &hulls[1], (Pose){.rotation = QUAT_IDENTITY}).distance <
                           -FILM_TOLERANCES * knife->tolerance;
  for (int i = 0; i < 2; i++) hull_clear(&hulls[i].hull);
  return overlap;
}

static double concave_size(const Polyhedron *part)
{
  return part->convex ? 0 : bounds_diagonal(polyhedron_bounds(part));
}

static void halve(Knife *knife, Solid *lump, size_t index)
{
  const Bounds box = polyhedron_bounds(&lump->items[index]);
  const int axis = bounds_longest_axis(box);
  Plane plane = {.offset = (box.lower.at[axis] + box.upper.at[axis]) / 2};
  plane.normal.at[axis] = 1;
  Polyhedron upper = polyhedron_copy(&lump->items[index]);
  knife_clip(knife, &lump->items[index], plane, FACE_SEAM);
  knife_clip(knife, &upper, other_side(plane), FACE_SEAM);
  LIST_PUSH(*lump, upper);
}

/* Halving a part cannot spoil a pair that is done, and the new half comes up later. */
static bool part_hulls(Knife *knife, Solid *a, Solid *b)
{
  int halvings = 0;
  for (size_t i = 0; i < a->count; i++)
    for (size_t j = 0; j < b->count; j++)
      while (hulls_overlap(knife, &a->items[i], &b->items[j])) {
        if (++halvings > MOST_HALVINGS) return false;
        const bool first = concave_size(&a->items[i]) > concave_size(&b->items[j]);
        halve(knife, first ? a : b, first ? i : j);
      }
  return true;
}

void lumps_keep_apart(Knife *knife, Solids *lumps)
{
  for (size_t i = 0; i < lumps->count; i++)
    for (size_t j = i + 1; j < lumps->count; j++) {
      Solid *own = &lumps->items[i], other = lumps->items[j];
      const bool parted = part_hulls(knife, own, &other);
      lumps->items[j] = other;
      if (parted) continue;
      for (size_t part = 0; part < other.count; part++) LIST_PUSH(*own, other.items[part]);
      free(other.items);
      lumps->items[j] = lumps->items[--lumps->count];
      j = i; /* the new parts have yet to meet the other lumps */
    }
}
