/* The part whose hull adds most volume is cut in two, by the best of a few planes, again and again (the greedy form of
 * Wei, Liu, Ling and Su, ACM Trans. Graph. 41 (2022) 42). A dent is a face that has some of its part in front of it.
 * A cut along a dent's plane removes it for good, so such cuts alone end in exactly convex parts.
 * Last, the parts that block a bore are cut along its middle. */
#include "geometry/decompose.h"

#include "geometry/envelope.h"
#include "geometry/knife.h"

enum { DENTS_TRIED = 6, BORES_TRIED = 6, FEW_POINTS = 128 };

#define ON_PLANE 1e-5  /* of the solid's size: what a file's six digits blur */
#define BALANCE 0.25   /* the weight of the worse half, which makes a ring worth cutting */
#define WIDE_CUT 1     /* the weight of the cut's share of the area, so that a ring is not sliced into thinner rings */
#define LEAST_BORE 0.1 /* of the tolerance times the solid's size */
#define RANKING 0.3    /* the slack of the hulls that rank the planes, against that of the final ones */

typedef struct {
  Polyhedron solid;
  Hull hull;
  double excess; /* the hull's volume less the solid's */
  bool is_final;
} Part;

typedef struct {
  Plane plane;
  double weight; /* area times depth */
} Dent;

typedef struct {
  LIST(Part) parts;
  LIST(Dent) dents;
  LIST(Plane) planes;
  Bores bores;
  Knife knife;
  Envelope envelope;
  double slack; /* how far a point may stay outside its hull */
  bool exact;
} Cutter;

static void part_clear(Part *part)
{
  polyhedron_clear(&part->solid);
  hull_clear(&part->hull);
}

static bool part_wrap(Part *part, double slack)
{
  const size_t count = part->solid.vertices.count;
  hull_clear(&part->hull);
  if (!hull_build_within(part->solid.vertices.items, (int)count, count > FEW_POINTS ? slack : 0, &part->hull))
    return false;
  part->excess = greater(hull_volume(&part->hull) - polyhedron_volume(&part->solid), 0);
  return true;
}

static int heavier_first(const void *first, const void *second)
{
  const Dent *a = first, *b = second;
  if (a->weight != b->weight) return a->weight > b->weight ? -1 : 1;
  for (int axis = 0; axis < 3; axis++)
    if (a->plane.normal.at[axis] != b->plane.normal.at[axis])
      return a->plane.normal.at[axis] > b->plane.normal.at[axis] ? -1 : 1;
  return (a->plane.offset > b->plane.offset) - (a->plane.offset < b->plane.offset);
}

static bool is_listed(const Cutter *cutter, const Part *part, Plane plane)
{
  for (size_t i = 0; i < cutter->planes.count; i++) {
    const Plane *listed = &cutter->planes.items[i];
    const Vec3 tilt = vec_sub(plane.normal, listed->normal);
    const double apart = vec_dot(tilt, part->solid.vertices.items[0]) - (plane.offset - listed->offset);
    if (vec_length(tilt) < 1e-3 && fabs(apart) < 100 * cutter->knife.tolerance) return true;
  }
  return false;
}

/* Adds the distinct planes of the weightiest dents to the list. */
static void add_dent_planes(Cutter *cutter, const Part *part, size_t most)
{
  cutter->dents.count = 0;
  most += cutter->planes.count;
  for (size_t f = 0; f < part->solid.faces.count; f++) {
    const Face *face = &part->solid.faces.items[f];
    const double depth =
        vec_dot(face->plane.normal, hull_support(&part->hull, face->plane.normal)) - face->plane.offset;
    if (depth > 2 * cutter->knife.tolerance)
      LIST_PUSH(cutter->dents, (Dent){face->plane, depth * face_area(&part->solid, face)});
  }
  if (cutter->dents.count) qsort(cutter->dents.items, cutter->dents.count, sizeof(Dent), heavier_first);
  for (size_t i = 0; i < cutter->dents.count && cutter->planes.count < most; i++)
    if (!is_listed(cutter, part, cutter->dents.items[i].plane)) LIST_PUSH(cutter->planes, cutter->dents.items[i].plane);
}

/* The point that lies furthest inside the hull. */
static Vec3 deepest_point(const Part *part)
{
  Vec3 deepest = part->solid.vertices.items[0];
  double most = 0;
  for (size_t i = 0; i < part->solid.vertices.count; i++) {
    const Vec3 point = part->solid.vertices.items[i];
    double depth = INFINITY;
    for (size_t f = 0; f < part->hull.faces.count && depth > most; f++)
      depth = lesser(depth, part->hull.faces.items[f].offset - vec_dot(part->hull.faces.items[f].normal, point));
    if (depth > most) deepest = point;
    most = greater(most, depth);
  }
  return deepest;
}

/* Across each axis: through the deepest point, and at the quarters. */
static void add_axis_planes(Cutter *cutter, const Part *part)
{
  const Mat3 axes = mat_diagonal(1, 1, 1);
  const Vec3 deepest = deepest_point(part);
  for (int axis = 0; axis < 3; axis++) {
    const Vec3 normal = axes.column[axis];
    const double lower = hull_support(&part->hull, vec_negate(normal)).at[axis];
    const double upper = hull_support(&part->hull, normal).at[axis];
    LIST_PUSH(cutter->planes, (Plane){normal, deepest.at[axis]});
    for (int quarter = 1; quarter < 4; quarter++)
      LIST_PUSH(cutter->planes, (Plane){normal, lower + (upper - lower) * quarter / 4});
  }
}

static void keep_behind(Cutter *cutter, const Part *part, Plane plane, Part *half)
{
  polyhedron_assign(&half->solid, &part->solid);
  knife_clip(&cutter->knife, &half->solid, plane, FACE_SEAM);
}

/* The excess of what lies behind the plane. */
static double rough_excess(Cutter *cutter, const Part *part, Plane plane, Part *half)
{
  const double slack = greater(cutter->exact ? 0 : RANKING * cutter->slack, cutter->knife.tolerance);
  keep_behind(cutter, part, plane, half);
  const size_t count = half->solid.vertices.count;
  const double volume = envelope_volume(&cutter->envelope, half->solid.vertices.items, count, slack);
  return volume > 0 ? volume - polyhedron_volume(&half->solid) : INFINITY;
}

static bool cut_off(Cutter *cutter, const Part *part, Plane plane, Part *half)
{
  keep_behind(cutter, part, plane, half);
  return part_wrap(half, cutter->slack);
}

/* By the best of the listed planes. */
static void cut_part(Cutter *cutter, size_t index)
{
  Part *part = &cutter->parts.items[index], halves[2] = {0};
  const Plane *best = NULL;
  double least = INFINITY, area = 0;
  for (size_t f = 0; f < part->solid.faces.count; f++) area += face_area(&part->solid, &part->solid.faces.items[f]);
  for (size_t i = 0; i < cutter->planes.count; i++) {
    const double one = rough_excess(cutter, part, cutter->planes.items[i], halves);
    if (!isfinite(one)) continue;
    const Polyhedron *half = &halves->solid;
    const double penalty = 1 + WIDE_CUT * face_area(half, &half->faces.items[half->faces.count - 1]) / area;
    if (penalty * (1 + BALANCE) * one >= least) continue;
    const double other = rough_excess(cutter, part, other_side(cutter->planes.items[i]), halves);
    const double cost = penalty * (one + other + BALANCE * greater(one, other));
    if (cost < least) best = &cutter->planes.items[i];
    least = lesser(least, cost);
  }
  if (best && cut_off(cutter, part, *best, &halves[0]) && cut_off(cutter, part, other_side(*best), &halves[1])) {
    SWAP(Part, *part, halves[0]);
    LIST_PUSH(cutter->parts, halves[1]);
  } else {
    part->is_final = true;
    part_clear(&halves[1]);
  }
  part_clear(&halves[0]);
}

static double total_excess(const Cutter *cutter)
{
  double sum = 0;
  for (size_t i = 0; i < cutter->parts.count; i++) sum += cutter->parts.items[i].excess;
  return sum;
}

static void cut_until(Cutter *cutter, double excess, size_t most_parts)
{
  while (cutter->parts.count < most_parts && total_excess(cutter) > excess) {
    const Part *parts = cutter->parts.items, *worst = NULL;
    for (size_t i = 0; i < cutter->parts.count; i++)
      if (!parts[i].is_final && (!worst || parts[i].excess > worst->excess)) worst = &parts[i];
    if (!worst) return;
    cutter->planes.count = 0;
    add_dent_planes(cutter, worst, DENTS_TRIED);
    if (cutter->planes.count && !cutter->exact) add_axis_planes(cutter, worst);
    cut_part(cutter, (size_t)(worst - parts));
  }
}

/* Lists the middles of some of the bores that the part blocks, evenly chosen, and returns the widest. */
static const Bore *list_bore_planes(Cutter *cutter, const Part *part)
{
  const Bore *widest = NULL;
  cutter->planes.count = 0;
  for (const Bore *bore = cutter->bores.items; bore < cutter->bores.items + cutter->bores.count; bore++) {
    if (!bore_is_blocked(bore, &part->hull)) continue;
    if (!widest || bore->width > widest->width) widest = bore;
    LIST_PUSH(cutter->planes, bore->middle);
  }
  const size_t count = cutter->planes.count;
  if (count > BORES_TRIED) cutter->planes.count = BORES_TRIED;
  for (size_t i = 0; i < cutter->planes.count; i++)
    cutter->planes.items[i] = cutter->planes.items[i * count / cutter->planes.count];
  return widest;
}

/* Returns the widest that stays blocked. */
static Bore open_bores(Cutter *cutter, size_t most_parts)
{
  Bore blocked = {0};
  for (size_t i = 0; i < cutter->parts.count;) {
    const Part *part = &cutter->parts.items[i];
    const Bore *widest = list_bore_planes(cutter, part);
    if (widest && !part->is_final && cutter->parts.count < most_parts) {
      add_dent_planes(cutter, part, DENTS_TRIED);
      cut_part(cutter, i);
      continue;
    }
    if (widest && widest->width > blocked.width) blocked = *widest;
    i++;
  }
  return blocked;
}

/* Leaves the whole solid as the one part, or none if it has no hull. */
static void start(Cutter *cutter, const Surface *closed, double slack)
{
  while (cutter->parts.count) part_clear(&cutter->parts.items[--cutter->parts.count]);
  Part whole = {.solid = polyhedron_of(closed)};
  cutter->slack = slack;
  if (part_wrap(&whole, slack))
    LIST_PUSH(cutter->parts, whole);
  else
    part_clear(&whole);
}

/* Cuts the whole solid, which is the one part so far. */
static void cut_whole(Cutter *cutter, const Surface *closed, Fit fit, double volume)
{
  const double rounding = 1e-6 * volume, allowed = greater(fit.tolerance * volume, rounding);
  const size_t most_parts = (size_t)fit.most_parts;
  if (total_excess(cutter) <= greater(fit.negligible * volume, rounding)) return;
  add_dent_planes(cutter, cutter->parts.items, most_parts + 1);
  cutter->exact = cutter->planes.count && cutter->planes.count <= most_parts;
  if (cutter->exact) cut_until(cutter, rounding, most_parts);
  if (cutter->exact && total_excess(cutter) > allowed) start(cutter, closed, cutter->slack);
  cutter->exact = false;
  cut_until(cutter, allowed, most_parts);
}

Decomposition decompose(const Surface *closed, Fit fit)
{
  const double volume = surface_volume(closed), depth = volume / surface_area(closed);
  const double size = bounds_diagonal(surface_bounds(closed));
  Decomposition result = {0};
  if (!(volume > 0)) return result;
  Cutter cutter = {.knife.tolerance = lesser(ON_PLANE * size, 0.01 * depth)};
  start(&cutter, closed, fit.tolerance * depth / 2);
  if (cutter.parts.count) {
    const double least_bore = greater(LEAST_BORE * fit.tolerance, 10 * ON_PLANE) * size;
    cutter.bores = bores_find(closed, &cutter.parts.items[0].hull, least_bore);
    cut_whole(&cutter, closed, fit, volume);
    result.blocked = open_bores(&cutter, (size_t)fit.most_parts);
  }
  result.excess = total_excess(&cutter) / volume;
  for (size_t i = 0; i < cutter.parts.count; i++) {
    LIST_PUSH(result.hulls, cutter.parts.items[i].hull);
    polyhedron_clear(&cutter.parts.items[i].solid);
  }
  free(cutter.parts.items);
  knife_clear(&cutter.knife);
  envelope_clear(&cutter.envelope);
  free(cutter.bores.items);
  free(cutter.dents.items);
  free(cutter.planes.items);
  return result;
}

void decomposition_clear(Decomposition *decomposition)
{
  for (size_t i = 0; i < decomposition->hulls.count; i++) hull_clear(&decomposition->hulls.items[i]);
  free(decomposition->hulls.items);
  *decomposition = (Decomposition){0};
}
