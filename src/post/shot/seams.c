/* The pieces' vertices need not match, so a seam is sought triangle by triangle: where a corner of one lies on the
 * other, and where an edge passes an edge or pierces a face. */
#include "post/shot/seams.h"

#define USUAL_GAP 0.01 /* of the mean size */
#define SPACING 0.1    /* of the smaller piece's size: the least between a seam's points */

typedef LIST(Vec3) Touches;

double seams_gap(const Shot *shot, const DeckNode *section, double mean_size)
{
  return deck_find(section, "gap") ? deck_number(section, "gap") : USUAL_GAP * mean_size + 2 * shot->blur;
}

static void try_point(Triangle face, Vec3 point, double gap, Touches *touches)
{
  const Vec3 nearest = triangle_nearest(face, point);
  if (vec_square(vec_sub(nearest, point)) <= gap * gap) LIST_PUSH(*touches, vec_between(point, nearest, 0.5));
}

/* False if all of `other` lies beyond the gap, on one side of the face. */
static bool try_corners(Triangle face, Triangle other, double gap, Touches *touches)
{
  const Vec3 normal = vec_unit_or(triangle_span(face), vec(0, 0, 0));
  double heights[3];
  for (int i = 0; i < 3; i++) heights[i] = vec_dot(normal, vec_sub(other.at[i], face.at[0]));
  if (lesser(heights[0], lesser(heights[1], heights[2])) > gap) return false;
  if (greater(heights[0], greater(heights[1], heights[2])) < -gap) return false;
  for (int i = 0, j = 2; i < 3; j = i++) {
    if (fabs(heights[i]) <= gap) try_point(face, other.at[i], gap, touches);
    if (lesser(heights[i], heights[j]) < -gap && greater(heights[i], heights[j]) > gap)
      try_point(face, vec_between(other.at[i], other.at[j], heights[i] / (heights[i] - heights[j])), gap, touches);
  }
  return true;
}

static void try_edges(Vec3 a, Vec3 along_a, Vec3 b, Vec3 along_b, double gap, Touches *touches)
{
  const Vec3 across = vec_cross(along_a, along_b), between = vec_sub(b, a);
  const double square = vec_square(across), height = vec_dot(between, across);
  if (square <= 1e-8 * vec_square(along_a) * vec_square(along_b) || height * height > gap * gap * square) return;
  const double s = vec_dot(vec_cross(between, along_b), across) / square;
  const double t = vec_dot(vec_cross(between, along_a), across) / square;
  if (s > 0 && s < 1 && t > 0 && t < 1)
    LIST_PUSH(*touches, vec_between(vec_add_scaled(a, s, along_a), vec_add_scaled(b, t, along_b), 0.5));
}

static void try_triangles(Triangle a, Triangle b, double gap, Touches *touches)
{
  if (!try_corners(a, b, gap, touches) || !try_corners(b, a, gap, touches)) return;
  for (int i = 0; i < 3; i++)
    for (int j = 0; j < 3; j++)
      try_edges(a.at[i], vec_sub(a.at[(i + 1) % 3], a.at[i]), b.at[j], vec_sub(b.at[(j + 1) % 3], b.at[j]), gap,
                touches);
}

static void find_touches(const Neighbour *a, const Neighbour *b, double gap, Touches *touches)
{
  BoxWalk near, walk;
  int32_t own, other;
  touches->count = 0;
  for (box_walk_start(&near, &a->mesh->tree, bounds_grow(b->bounds, gap), vec(0, 0, 0)); box_walk_next(&near, &own);) {
    const Triangle first = surface_triangle(&a->mesh->surface, (size_t)own);
    const Bounds box = bounds_grow(triangle_bounds(first), gap);
    for (box_walk_start(&walk, &b->mesh->tree, box, vec(0, 0, 0)); box_walk_next(&walk, &other);) {
      const Triangle second = surface_triangle(&b->mesh->surface, (size_t)other);
      const Bounds bounds = triangle_bounds(second);
      if (bounds_overlap(&box, &bounds)) try_triangles(first, second, gap, touches);
    }
  }
}

/* The one whose nearest among the points is furthest, and the square of that distance. */
static Vec3 furthest_from(const Touches *touches, const Vec3 *points, int count, double *most)
{
  Vec3 furthest = touches->items[0];
  *most = -1;
  for (size_t i = 0; i < touches->count; i++) {
    double least = INFINITY;
    for (int n = 0; n < count; n++) least = lesser(least, vec_square(vec_sub(touches->items[i], points[n])));
    if (least > *most) furthest = touches->items[i];
    *most = greater(*most, least);
  }
  return furthest;
}

static void spread_points(const Touches *touches, double spacing, Seam *seam)
{
  while (touches->count && seam->count < SEAM_POINTS) {
    double square;
    seam->points[seam->count] = furthest_from(touches, seam->points, seam->count, &square);
    if (square <= spacing * spacing) return;
    seam->count++;
  }
}

/* Points between the corners let a long seam tear bit by bit. */
static void choose_points(Touches *touches, double spacing, Seam *seam)
{
  double square;
  seam->points[seam->count++] = furthest_from(touches, touches->items, 1, &square);
  spread_points(touches, spacing, seam);
  touches->count = 0;
  for (int i = 0; i < seam->count; i++)
    for (int j = 0; j < i; j++) LIST_PUSH(*touches, vec_between(seam->points[i], seam->points[j], 0.5));
  spread_points(touches, spacing, seam);
}

Seams seams_find(const Neighbourhood *hood, double gap)
{
  const Neighbour *all = hood->all.items;
  Seams seams = {0};
  Touches touches = {0};
  Indices near = {0}, ends = {0};
  for (size_t member = 0; member < hood->members.count; member++) {
    const int32_t a = hood->members.items[member];
    neighbourhood_find(hood, all[a].bounds, gap, &near);
    for (const int32_t *b = near.items; b < near.items + near.count; b++) {
      if (*b <= a) continue;
      find_touches(&all[a], &all[*b], gap, &touches);
      if (!touches.count) continue;
      Seam seam = {.ends = {a, *b}};
      choose_points(&touches, SPACING * lesser(all[a].size, all[*b].size), &seam);
      LIST_PUSH(seams.list, seam);
      LIST_PUSH(ends, a);
      LIST_PUSH(ends, *b);
    }
  }
  seams.of = buckets_new(ends.items, ends.count, hood->all.count);
  free(ends.items);
  free(near.items);
  free(touches.items);
  return seams;
}

void seams_clear(Seams *seams)
{
  free(seams->list.items);
  buckets_free(seams->of);
}
