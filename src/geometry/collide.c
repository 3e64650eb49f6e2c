/* Collision in two stages: find the direction in which the shapes are furthest apart, then clip the features that face
 * each other along it. Spheres and planes have closed forms, two boxes use their 15 separating axes (Gottschalk, Lin
 * and Manocha, SIGGRAPH 1996), other polyhedra the likely ones of theirs, and all else goes through gap_between. */
#include "geometry/collide.h"

#include "geometry/axes.h"
#include "geometry/patch.h"

typedef struct {
  const Shape *a, *b;
  Pose pose;
  Mat3 rotation;
  double margin, tolerance;
} Meeting;

static void single_point(Gap gap, double margin, Manifold *manifold)
{
  manifold->count = gap.distance <= margin;
  manifold->distance = manifold->separations[0] = gap.distance;
  manifold->normal = gap.normal;
  manifold->points[0] = gap.point;
}

/* From a sphere, capsule, cylinder or box to a point. */
static Gap gap_to_point(const Shape *shape, Vec3 p)
{
  const Vec3 radial = vec_unit_or(vec(p.x, p.y, 0), vec(1, 0, 0));
  Vec3 normal = vec(0, 0, 0);
  if (shape->kind == SHAPE_BOX) {
    const Vec3 out = vec(fabs(p.x) - shape->half.x, fabs(p.y) - shape->half.y, fabs(p.z) - shape->half.z);
    const int nearest = out.z >= out.x && out.z >= out.y ? 2 : out.y >= out.x ? 1 : 0;
    for (int axis = 0; axis < 3; axis++)
      normal.at[axis] = (p.at[axis] < 0 ? -1 : 1) * (out.at[nearest] > 0 ? greater(out.at[axis], 0) : axis == nearest);
  } else if (shape->kind == SHAPE_CYLINDER) {
    const double side = vec_dot(p, radial) - shape->radius, cap = fabs(p.z) - shape->half_height;
    const bool beyond_rim = side > 0 && cap > 0;
    normal = vec_scale(beyond_rim ? side : side > cap, radial);
    normal.z = (p.z < 0 ? -1 : 1) * (beyond_rim ? cap : side <= cap);
  } else {
    normal = vec(p.x, p.y, p.z - clamp(p.z, -shape->half_height, shape->half_height));
  }
  normal = vec_unit_or(normal, shape->kind == SHAPE_SPHERE ? vec(0, 0, 1) : radial);
  const double distance = shape_distance(shape, p);
  return (Gap){distance, normal, vec_add_scaled(p, -distance, normal)};
}

static Gap gap_with_sphere(const Meeting *m)
{
  if (m->a->kind == SHAPE_HULL || m->b->kind == SHAPE_HULL) return gap_between(m->a, m->b, m->pose);
  if (m->a->kind != SHAPE_SPHERE) {
    const Gap gap = gap_to_point(m->a, m->pose.position);
    return (Gap){gap.distance - m->b->radius, gap.normal, gap.point};
  }
  const Gap gap = gap_to_point(m->b, pose_to_local(m->pose, vec(0, 0, 0)));
  const Vec3 normal = vec_negate(mat_apply(&m->rotation, gap.normal));
  return (Gap){gap.distance - m->a->radius, normal, vec_scale(m->a->radius, normal)};
}

static void collide_with_plane(const Meeting *m, Manifold *manifold)
{
  const Vec3 normal = vec_negate(mat_apply(&m->rotation, m->b->normal));
  manifold->normal = normal;
  manifold->on_b = true;
  manifold->distance = vec_dot(vec_sub(m->pose.position, shape_support(m->a, normal)), normal);
  if (manifold->distance > m->margin) return;
  Feature feature;
  Patch patch;
  feature_facing(m->a, normal, &feature);
  patch.count = feature.count;
  for (int i = 0; i < feature.count; i++) {
    patch.points[i] = vec_add_scaled(feature.points[i], shape_rounding(m->a), normal);
    patch.separations[i] = vec_dot(vec_sub(m->pose.position, patch.points[i]), normal);
  }
  patch_reduce(&patch, m->margin, m->tolerance, manifold);
}

static void facing_features(const Meeting *m, Vec3 normal, Feature *a, Feature *b)
{
  feature_facing(m->a, normal, a);
  feature_facing(m->b, vec_negate(mat_apply_transposed(&m->rotation, normal)), b);
  feature_move(b, m->pose.position, &m->rotation);
}

static void patch_along(const Meeting *m, Vec3 normal, Patch *patch)
{
  Feature a, b;
  facing_features(m, normal, &a, &b);
  patch_between(&a, &b, normal, patch);
  for (int i = 0; i < patch->count; i++) {
    patch->points[i] = vec_add_scaled(patch->points[i], shape_rounding(m->a), normal);
    patch->separations[i] -= shape_rounding(m->a) + shape_rounding(m->b);
  }
}

static double separation_along(const Meeting *m, Vec3 normal)
{
  const Vec3 backward = vec_negate(mat_apply_transposed(&m->rotation, normal));
  return vec_dot(vec_sub(m->pose.position, shape_support(m->a, normal)), normal) -
         vec_dot(shape_support(m->b, backward), backward);
}

/* Takes the normal of a face if it parts the shapes as well as the gap's own does. */
static void prefer_face(const Meeting *m, Gap gap, Manifold *manifold)
{
  Feature a, b;
  facing_features(m, gap.normal, &a, &b);
  const double by_a = a.count > 2 ? separation_along(m, a.normal) : -INFINITY;
  const double by_b = b.count > 2 ? separation_along(m, vec_negate(b.normal)) : -INFINITY;
  const Vec3 face = by_a > by_b ? a.normal : vec_negate(b.normal);
  if (greater(by_a, by_b) < gap.distance - m->tolerance || vec_dot(face, gap.normal) < 0.999) return;
  manifold->normal = face;
  manifold->on_b = by_b >= by_a;
}

/* The points along the manifold's normal, which include the gap's own. */
static void points_at_gap(const Meeting *m, Gap gap, Manifold *manifold)
{
  Patch patch;
  patch_along(m, manifold->normal, &patch);
  const double deepest = patch.count ? patch.separations[patch_deepest(&patch)] : INFINITY;
  if (deepest < gap.distance - 2 * m->tolerance) patch.count = 0; /* the features do not truly face each other */
  if (!patch.count || deepest > gap.distance + m->tolerance) {
    patch.points[patch.count] = gap.point;
    patch.separations[patch.count++] = gap.distance;
  }
  patch_reduce(&patch, m->margin, m->tolerance, manifold);
}

static void collide_convex(const Meeting *m, Manifold *manifold)
{
  const Gap gap = gap_between(m->a, m->b, m->pose);
  manifold->distance = gap.distance;
  manifold->normal = gap.normal;
  if (gap.distance > m->margin) return;
  manifold->on_b = false;
  prefer_face(m, gap, manifold);
  points_at_gap(m, gap, manifold);
}

/* The patch between a face of one hull and the face of the other that looks at it. */
static void patch_on_face(const Meeting *m, const Placed *owner, const FaceAxis *axis, bool on_b, Patch *patch)
{
  const Vec3 down = vec_negate(axis->plane.normal);
  Feature face, other;
  feature_of_face(owner->hull, axis->face, &face);
  feature_facing(on_b ? m->a : m->b, on_b ? down : mat_apply_transposed(&m->rotation, down), &other);
  feature_move(on_b ? &face : &other, m->pose.position, &m->rotation);
  patch_over_face(&face, &other, patch);
  for (int i = 0; i < patch->count && !on_b; i++)
    patch->points[i] = vec_add_scaled(patch->points[i], patch->separations[i], down);
}

/* The hulls overlap at least as deeply as one of the gap's two points lies in the other hull. */
static double least_depth(const Placed placed[2], Gap gap)
{
  return -lesser(placed_height(&placed[0], vec_add_scaled(gap.point, gap.distance, gap.normal)),
                 placed_height(&placed[1], gap.point));
}

/* The mean of the points that are as deep as `level`; there must be one. */
static Gap mean_below(const Patch *patch, Vec3 normal, double level)
{
  Gap sum = {0};
  double count = 0;
  for (int i = 0; i < patch->count; i++) {
    if (patch->separations[i] > level) continue;
    sum.distance += patch->separations[i];
    sum.point = vec_add(sum.point, patch->points[i]);
    count++;
  }
  return (Gap){sum.distance / count, normal, vec_scale(1 / count, sum.point)};
}

/* An axis bounds the distance from below. It gives the distance if two points are that far apart along it, and the best
 * axis gives the depth if the hulls overlap at all. False if neither can be shown. */
static bool collide_polyhedra(const Meeting *m, const Hull *a, const Hull *b, Manifold *manifold)
{
  const Placed placed[] = {
      {a, vec(0, 0, 0), mat_diagonal(1, 1, 1), m->a->centre},
      {b, m->pose.position, m->rotation, vec_add(m->pose.position, mat_apply(&m->rotation, m->b->centre))}};
  FaceAxis faces[2] = {axes_best_face(&placed[0], &placed[1], m->margin), {.separation = -INFINITY}};
  if (faces[0].separation <= m->margin) faces[1] = axes_best_face(&placed[1], &placed[0], m->margin);
  const bool on_b = faces[1].separation >= faces[0].separation;
  Gap gap = {faces[on_b].separation, vec_scale(on_b ? -1 : 1, faces[on_b].plane.normal), vec(0, 0, 0)};
  manifold->distance = gap.distance;
  manifold->normal = gap.normal;
  manifold->on_b = on_b;
  if (gap.distance > m->margin) return true;
  Patch patch;
  patch_on_face(m, &placed[on_b], &faces[on_b], on_b, &patch);
  const double level = gap.distance + m->tolerance;
  bool face_holds = patch.count && patch.separations[patch_deepest(&patch)] <= level, face_is_best = face_holds;
  if (face_holds && level < 0) {
    const double depth = least_depth(placed, mean_below(&patch, gap.normal, level));
    face_holds = depth > 0;
    face_is_best = -depth <= level;
  }
  Gap edges = {.distance = face_holds ? level : gap.distance - m->tolerance};
  const double reach = greater(face_holds ? 0 : m->margin, -gap.distance);
  double width = INFINITY;
  if (!face_is_best && !axes_try_edges(&placed[0], &placed[1], faces, reach, &edges, &width)) return false;
  if (width == INFINITY) {
    if (face_holds) patch_reduce(&patch, m->margin, m->tolerance, manifold);
    return face_holds;
  }
  if (width > edges.distance + m->tolerance) return false;
  if (edges.distance < -m->tolerance && !face_holds && least_depth(placed, edges) <= 0) return false;
  manifold->distance = edges.distance;
  manifold->normal = edges.normal;
  manifold->on_b = false;
  if (edges.distance <= m->margin) points_at_gap(m, edges, manifold);
  return true;
}

static void collide_hulls(const Meeting *m, Manifold *manifold)
{
  BoxStore store; /* at most one is a box */
  const Hull a = m->a->kind == SHAPE_BOX ? hull_of_box(m->a->half, &store) : m->a->hull;
  const Hull b = m->b->kind == SHAPE_BOX ? hull_of_box(m->b->half, &store) : m->b->hull;
  if (!collide_polyhedra(m, &a, &b, manifold)) collide_convex(m, manifold);
}

typedef struct {
  double separation;
  Vec3 normal;
  bool on_b;
} Axis;

/* `lean` has the sizes of the rotation's entries. */
static Axis best_box_face(const Meeting *m, const Mat3 *lean)
{
  const Vec3 position = m->pose.position, own = mat_apply_transposed(&m->rotation, position);
  const Vec3 of_a = vec_add(m->a->half, mat_apply(lean, m->b->half));
  const Vec3 of_b = vec_add(m->b->half, mat_apply_transposed(lean, m->a->half));
  const double separations[] = {fabs(position.x) - of_a.x, fabs(position.y) - of_a.y, fabs(position.z) - of_a.z,
                                fabs(own.x) - of_b.x,      fabs(own.y) - of_b.y,      fabs(own.z) - of_b.z};
  int best = 0;
  for (int i = 1; i < LENGTH(separations); i++) best = separations[i] > separations[best] ? i : best;
  const bool on_b = best >= 3;
  const Vec3 axis = on_b ? m->rotation.column[best - 3] : vec(best == 0, best == 1, best == 2);
  return (Axis){separations[best], (on_b ? own : position).at[best % 3] < 0 ? vec_negate(axis) : axis, on_b};
}

/* Replaces `best` if the direction across two edges is better by the tolerance. */
static void try_box_edges(const Meeting *m, const Mat3 *lean, Axis *best)
{
  const double *a = m->a->half.at, *b = m->b->half.at;
  double least = best->separation + m->tolerance;
#pragma GCC unroll 9
  for (int pair = 0; pair < 9; pair++) {
    const int i = pair / 3, j = pair % 3, i1 = (i + 1) % 3, i2 = (i + 2) % 3, j1 = (j + 1) % 3, j2 = (j + 2) % 3;
    const Vec3 *c = lean->column;
    Vec3 axis = vec(0, 0, 0); /* across a's edges along i and b's along j */
    axis.at[i1] = -m->rotation.column[j].at[i2];
    axis.at[i2] = m->rotation.column[j].at[i1];
    const double square = vec_square(axis), offset = vec_dot(m->pose.position, axis);
    const double apart =
        fabs(offset) - (a[i1] * c[j].at[i2] + a[i2] * c[j].at[i1] + b[j1] * c[j2].at[i] + b[j2] * c[j1].at[i]);
    if (square < 1e-8) continue; /* parallel edges; the faces cover this case */
    if (apart * fabs(apart) <= least * fabs(least) * square) continue;
    const double scale = 1 / sqrt(square);
    *best = (Axis){least = scale * apart, vec_scale(offset < 0 ? -scale : scale, axis), false};
  }
}

static void collide_boxes(const Meeting *m, Manifold *manifold)
{
  Mat3 lean;
  for (int j = 0; j < 3; j++)
    for (int i = 0; i < 3; i++) lean.column[j].at[i] = fabs(m->rotation.column[j].at[i]);
  Axis best = best_box_face(m, &lean);
  if (best.separation <= m->margin) try_box_edges(m, &lean, &best);

  manifold->distance = best.separation;
  manifold->normal = best.normal;
  manifold->on_b = best.on_b;
  if (best.separation > m->margin) return;
  Patch patch;
  patch_along(m, best.normal, &patch);
  if (patch.count)
    patch_reduce(&patch, m->margin, m->tolerance, manifold);
  else
    collide_convex(m, manifold); /* corner to corner */
}

void collide(const Shape *a, const Shape *b, Pose pose, double margin, Manifold *manifold)
{
  const Meeting meeting = {
      a, b, pose, mat_from_quat(pose.rotation), margin, FACE_PREFERENCE * lesser(a->thickness, b->thickness)};
  manifold->count = 0;
  manifold->on_b = false;
  if (b->kind == SHAPE_PLANE)
    collide_with_plane(&meeting, manifold);
  else if (a->kind == SHAPE_SPHERE || b->kind == SHAPE_SPHERE)
    single_point(gap_with_sphere(&meeting), margin, manifold);
  else if (a->kind == SHAPE_BOX && b->kind == SHAPE_BOX)
    collide_boxes(&meeting, manifold);
  else if (a->kind >= SHAPE_BOX && b->kind >= SHAPE_BOX)
    collide_hulls(&meeting, manifold);
  else
    collide_convex(&meeting, manifold);
}
