/* Contact patches by clipping one feature against the sides of the other (Sutherland and Hodgman, Comm. ACM 17 (1974)
 * 32-42). A cylinder's features are laid out afresh round its furthest point, so it rolls as a true circle does. */
#include "geometry/patch.h"

/* The angles, in radians, up to which two segments lie side by side: about the normal, and opening along it. */
#define MOST_CROSSING 2e-3
#define MOST_GAPING 0.05

/* About the tilt, in radians, that a load on one corner gives a body. */
#define BEARING_TILT 1e-3

static void box_face(Vec3 half, Vec3 direction, Feature *feature)
{
  static const double signs[4][2] = {{1, 1}, {-1, 1}, {-1, -1}, {1, -1}};
  const Vec3 lean = vec(fabs(direction.x), fabs(direction.y), fabs(direction.z));
  const int axis = lean.x >= lean.y && lean.x >= lean.z ? 0 : lean.y >= lean.z ? 1 : 2;
  const int u = (axis + 1) % 3, v = (axis + 2) % 3;
  const double side = direction.at[axis] < 0 ? -1 : 1;
  feature->count = 4;
  feature->normal = vec(axis == 0 ? side : 0, axis == 1 ? side : 0, axis == 2 ? side : 0);
  for (int i = 0; i < 4; i++) {
    feature->points[i].at[axis] = side * half.at[axis];
    feature->points[i].at[u] = signs[i][0] * half.at[u];
    feature->points[i].at[v] = side * signs[i][1] * half.at[v];
  }
}

/* A face with too many corners is thinned out, from the corner `start`. */
static void list_corners(const Hull *hull, const HullFace *face, int start, Feature *feature)
{
  const int *corners = hull->corners.items + face->first, count = face->count;
  feature->count = count < FEATURE_POINTS ? count : FEATURE_POINTS;
  feature->normal = face->normal;
  for (int i = 0; i < feature->count; i++)
    feature->points[i] =
        hull->vertices.items[corners[count <= FEATURE_POINTS ? i : (start + i * count / FEATURE_POINTS) % count]];
}

void feature_of_face(const Hull *hull, const HullFace *face, Feature *feature)
{
  list_corners(hull, face, 0, feature);
}

/* The face at the furthest vertex that is best aligned. */
static void hull_face(const Hull *hull, Vec3 direction, Feature *feature)
{
  const int tip = hull_tip(hull, direction);
  const HullFace *best = hull->faces.items;
  double best_alignment = -1e-9; /* some face at the tip leans towards the direction */
  int start = 0;
  for (size_t f = 0; f < hull->faces.count; f++) {
    const HullFace *face = &hull->faces.items[f];
    const double alignment = vec_dot(face->normal, direction);
    for (int i = 0; i < face->count && alignment > best_alignment; i++) {
      if (hull->corners.items[face->first + i] != tip) continue;
      best = face;
      best_alignment = alignment;
      start = i;
    }
  }
  list_corners(hull, best, start, feature);
}

static void cylinder_feature(const Shape *shape, Vec3 direction, Feature *feature)
{
  enum { RIM_POINTS = 16 };
  const double cosine = 0.92387953251128674, sine = 0.38268343236508977; /* of a sixteenth of a turn */
  const double tilt = sqrt(direction.x * direction.x + direction.y * direction.y), side = direction.z < 0 ? -1 : 1;
  const Vec3 outward = tilt > 1e-9 ? vec(direction.x / tilt, direction.y / tilt, 0) : vec(1, 0, 0);
  Vec3 point = vec(shape->radius * outward.x, shape->radius * outward.y, side * shape->half_height);
  if (tilt > fabs(direction.z)) {
    feature->count = 2;
    feature->normal = outward;
    feature->points[0] = point;
    feature->points[1] = vec(point.x, point.y, -point.z);
    return;
  }
  feature->count = RIM_POINTS;
  feature->normal = vec(0, 0, side);
  for (int i = 0; i < RIM_POINTS; i++) {
    feature->points[i] = point;
    point = vec(cosine * point.x - side * sine * point.y, side * sine * point.x + cosine * point.y, point.z);
  }
}

void feature_facing(const Shape *shape, Vec3 direction, Feature *feature)
{
  if (shape->kind == SHAPE_BOX) {
    box_face(shape->half, direction, feature);
  } else if (shape->kind == SHAPE_HULL) {
    hull_face(&shape->hull, direction, feature);
  } else if (shape->kind == SHAPE_CYLINDER) {
    cylinder_feature(shape, direction, feature);
  } else {
    feature->count = shape->kind == SHAPE_CAPSULE ? 2 : 1;
    feature->normal = direction;
    feature->points[0] = vec(0, 0, -shape->half_height);
    feature->points[1] = vec(0, 0, shape->half_height);
  }
}

void feature_move(Feature *feature, Vec3 position, const Mat3 *rotation)
{
  feature->normal = mat_apply(rotation, feature->normal);
  for (int i = 0; i < feature->count; i++)
    feature->points[i] = vec_add(position, mat_apply(rotation, feature->points[i]));
}

/* Keeps the part of a polygon or segment that lies behind the plane through `base`. */
static int clip(const Vec3 *points, int count, Vec3 base, Vec3 outward, Vec3 *kept)
{
  if (!count) return 0;
  int kept_count = 0;
  Vec3 previous = points[count - 1];
  double was = vec_dot(vec_sub(previous, base), outward);
  for (int i = 0; i < count && kept_count < PATCH_POINTS - 2; i++) {
    const double is = vec_dot(vec_sub(points[i], base), outward);
    if ((was > 0) != (is > 0) && (count > 2 || i > 0))
      kept[kept_count++] = vec_between(previous, points[i], was / (was - is));
    if (is <= 0) kept[kept_count++] = points[i];
    previous = points[i];
    was = is;
  }
  return kept_count;
}

/* The patch's points are those of `other`, and their separations are heights above the face along `normal`. */
static void clip_to_face(const Feature *face, const Feature *other, Vec3 normal, Patch *patch)
{
  const double alignment = vec_dot(face->normal, normal);
  if (alignment < 0.05) return;
  Vec3 buffers[2][PATCH_POINTS];
  const Vec3 *points = other->points;
  int count = other->count;
  for (int i = 0, previous = face->count - 1; i < face->count; previous = i++) {
    const Vec3 outward = vec_cross(vec_sub(face->points[i], face->points[previous]), normal);
    Vec3 *kept = i == face->count - 1 ? patch->points : buffers[i % 2];
    count = clip(points, count, face->points[i], outward, kept);
    points = kept;
  }
  patch->count = count;
  for (int i = 0; i < count; i++)
    patch->separations[i] = vec_dot(vec_sub(patch->points[i], face->points[0]), face->normal) / alignment;
}

void patch_over_face(const Feature *face, const Feature *other, Patch *patch)
{
  patch->count = 0;
  clip_to_face(face, other, face->normal, patch);
}

/* Two segments share more than a point only if they lie side by side. */
static void clip_to_segment(const Feature *segment, const Feature *other, Vec3 normal, Patch *patch)
{
  const Vec3 start = segment->points[0], along = vec_sub(segment->points[1], start);
  const Vec3 other_along = vec_sub(other->points[1], other->points[0]);
  const double square = vec_square(along), rise = vec_dot(along, normal);
  const Vec3 sine = vec_scale(1 / sqrt(square * vec_square(other_along)), vec_cross(along, other_along));
  if (!(fabs(vec_dot(sine, normal)) < MOST_CROSSING) || vec_length(sine) > MOST_GAPING) return;
  if (fabs(rise) > MOST_GAPING * sqrt(square)) return;
  Vec3 half_clipped[PATCH_POINTS];
  const int count = clip(other->points, 2, start, vec_negate(along), half_clipped);
  patch->count = clip(half_clipped, count, segment->points[1], along, patch->points);
  for (int i = 0; i < patch->count; i++) {
    const Vec3 offset = vec_sub(patch->points[i], start);
    patch->separations[i] = vec_dot(offset, normal) - rise * vec_dot(offset, along) / square;
  }
}

/* The edge with which a polygon meets a direction that is not its normal. */
static void leading_edge(const Feature *polygon, Vec3 direction, Feature *edge)
{
  const Vec3 *p = polygon->points;
  const int count = polygon->count;
  int tip = 0;
  for (int i = 1; i < count; i++)
    if (vec_dot(vec_sub(p[i], p[tip]), direction) > 0) tip = i;
  const Vec3 before = p[(tip + count - 1) % count], after = p[(tip + 1) % count], zero = vec(0, 0, 0);
  const Vec3 back = vec_unit_or(vec_sub(before, p[tip]), zero), forth = vec_unit_or(vec_sub(after, p[tip]), zero);
  edge->count = 2;
  edge->points[0] = p[tip];
  edge->points[1] = vec_dot(back, direction) > vec_dot(forth, direction) ? before : after;
}

/* A roller that lies along an edge is on the very border of the face, where clipping would keep any part of it. */
static void clip_to_edge(const Feature *polygon, const Feature *segment, Vec3 normal, Patch *patch)
{
  Feature edge;
  if (vec_dot(polygon->normal, normal) < 1 - 1e-12) {
    leading_edge(polygon, normal, &edge);
    clip_to_segment(&edge, segment, normal, patch);
  }
  if (!patch->count) clip_to_face(polygon, segment, normal, patch);
}

/* The patch's points are those of `other`. */
static void clip_features(const Feature *base, const Feature *other, Vec3 normal, Patch *patch)
{
  (base->count == 2 ? clip_to_segment : other->count == 2 ? clip_to_edge : clip_to_face)(base, other, normal, patch);
}

void patch_between(const Feature *a, const Feature *b, Vec3 normal, Patch *patch)
{
  patch->count = 0;
  if (a->count < 2 || b->count < 2) return;
  if (b->count > 2 && (a->count == 2 || -vec_dot(b->normal, normal) > vec_dot(a->normal, normal))) {
    clip_features(b, a, vec_negate(normal), patch);
    return;
  }
  clip_features(a, b, normal, patch);
  for (int i = 0; i < patch->count; i++)
    patch->points[i] = vec_add_scaled(patch->points[i], -patch->separations[i], normal);
}

int patch_deepest(const Patch *patch)
{
  int deepest = 0;
  for (int i = 1; i < patch->count; i++)
    if (patch->separations[i] < patch->separations[deepest]) deepest = i;
  return deepest;
}

static void keep(const Patch *patch, int point, Manifold *manifold)
{
  manifold->points[manifold->count] = patch->points[point];
  manifold->separations[manifold->count++] = patch->separations[point];
}

/* The point that lies furthest from `base` along `direction`, or -1 if none is beyond the tolerance. Of points that
 * tie, the deepest. */
static int furthest_along(const Patch *patch, Vec3 base, Vec3 direction, double tolerance)
{
  int best = -1;
  double best_score = -INFINITY;
  for (int i = 0; i < patch->count; i++) {
    const double along = vec_dot(vec_sub(patch->points[i], base), direction), score = along - patch->separations[i];
    if (along <= tolerance || score <= best_score) continue;
    best = i;
    best_score = score;
  }
  return best;
}

/* Four points cut corners off a round patch. A load that leans on the deepest point needs the corners beside that one,
 * or the body tips over the chord to `widest`. So one of those takes its place, as far as it has lifted. */
static int corner_that_bears(const Patch *patch, Vec3 base, int widest, Vec3 sideways, Vec3 span, double tolerance)
{
  const Vec3 chord = vec_sub(patch->points[widest], base);
  const Vec3 outward = vec_unit_or(
      vec_sub(vec_scale(vec_dot(chord, span), sideways), vec_scale(vec_dot(chord, sideways), span)), vec(0, 0, 0));
  int best = widest;
  double best_score = vec_dot(chord, sideways) - patch->separations[widest] / BEARING_TILT;
  for (int i = 0; i < patch->count; i++) {
    const Vec3 offset = vec_sub(patch->points[i], base);
    const double along = vec_dot(offset, sideways), score = along - patch->separations[i] / BEARING_TILT;
    if (score <= best_score || along <= tolerance || vec_dot(offset, outward) <= tolerance) continue;
    best = i;
    best_score = score;
  }
  return best;
}

static int furthest_from(const Patch *patch, Vec3 base)
{
  int best = 0;
  for (int i = 1; i < patch->count; i++)
    if (vec_square(vec_sub(patch->points[i], base)) > vec_square(vec_sub(patch->points[best], base))) best = i;
  return best;
}

/* The deepest point, the one furthest from it, and the furthest on either side of the line between them. */
void patch_reduce(Patch *patch, double margin, double tolerance, Manifold *manifold)
{
  int count = 0, deepest = 0;
  for (int i = 0; i < patch->count; i++) {
    if (patch->separations[i] > margin) continue;
    patch->points[count] = patch->points[i];
    patch->separations[count] = patch->separations[i];
    if (patch->separations[count] < patch->separations[deepest] - 1e-6 * tolerance) deepest = count;
    count++;
  }
  patch->count = count;
  manifold->count = 0;
  if (count <= MANIFOLD_POINTS) {
    for (int i = 0; i < count; i++) keep(patch, i, manifold);
    return;
  }
  const int opposite = furthest_from(patch, patch->points[deepest]),
            corner = furthest_from(patch, patch->points[opposite]);
  if (patch->separations[corner] <= patch->separations[deepest] + 1e-6 * tolerance) deepest = corner;
  const Vec3 base = patch->points[deepest];
  keep(patch, deepest, manifold);
  const Vec3 span = vec_sub(patch->points[opposite], base);
  if (vec_length(span) <= tolerance) return;
  keep(patch, opposite, manifold);
  const Vec3 left = vec_unit_or(vec_cross(manifold->normal, span), vec(0, 0, 0));
  for (int side = -1; side <= 1; side += 2) {
    const Vec3 sideways = vec_scale(side, left);
    const int widest = furthest_along(patch, base, sideways, tolerance);
    if (widest >= 0) keep(patch, corner_that_bears(patch, base, widest, sideways, span, tolerance), manifold);
  }
}
