/* Rejection sampling. Boxes cover the piece, each with a ceiling that the density cannot exceed in it. A box is drawn
 * by its ceiling times its volume, and a point in it is kept with the chance density / ceiling. The ceilings come from
 * interval arithmetic, so no peak is too narrow to be seen. While few points are kept, the weightiest boxes
 * are halved. */
#include "fracture/density.h"

#include <float.h>

#include "core/random.h"
#include "deck/span.h"

enum { BATCH = 256, MOST_BOXES_A_ROUND = 65536 };
/* Boxes without a finite ceiling are halved this often, while there are no more than this, and then get a guess. */
enum { POLE_HALVINGS = 60, POLE_BOXES = 8192, GUESS_DRAWS = 16 };

#define GUESS_MARGIN 4
#define DRAWS_A_BOX 4 /* cost about as much */
#define GOOD_YIELD 0.125

typedef struct {
  Bounds bounds;
  double ceiling, weight_so_far;
} Box;

typedef LIST(Box) Boxes;

typedef struct {
  const Fracture *plan;
  const Sampler *sampler;
  const DeckNode *density, *impact;
  Vec3 impact_at;
  double impact_radius;
  Boxes boxes;
  uint64_t random, drawn;
} Cover;

static Vec3 bounds_point(Bounds bounds, Vec3 shares)
{
  return vec_add(bounds.lower, vec_times(shares, vec_sub(bounds.upper, bounds.lower)));
}

/* Falls as the cube of the distance, so that pieces grow in proportion to it. This is its most in the bounds. */
static double impact_density(const Cover *cover, Bounds bounds)
{
  double square = 1;
  for (int axis = 0; axis < 3 && cover->impact; axis++) {
    const double at = cover->impact_at.at[axis];
    const double gap = (clamp(at, bounds.lower.at[axis], bounds.upper.at[axis]) - at) / cover->impact_radius;
    square += gap * gap;
  }
  return 1 / (square * sqrt(square));
}

static PetscErrorCode find_densities(const Cover *cover, const Vec3 *points, size_t count, double *values)
{
  const double *copy = cover->plan->copy;
  double at[3][BATCH];
  PetscFunctionBeginUser;
  for (size_t i = 0; i < count; i++) {
    const Vec3 place = pose_to_world(cover->plan->frame, points[i]);
    for (int axis = 0; axis < 3; axis++) at[axis][i] = place.at[axis];
    values[i] = 1;
  }
  const Binding bindings[] = {{"i", copy[0], NULL}, {"j", copy[1], NULL}, {"k", copy[2], NULL},
                              {"x", 0, at[0]},      {"y", 0, at[1]},      {"z", 0, at[2]}};
  if (cover->density) PetscCall(deck_evaluate_many(cover->density, bindings, LENGTH(bindings), count, values));
  for (size_t i = 0; i < count; i++) values[i] *= impact_density(cover, (Bounds){points[i], points[i]});
  PetscFunctionReturn(0);
}

static double expression_ceiling(const Cover *cover, Bounds bounds)
{
  const double *copy = cover->plan->copy;
  Bounds world = BOUNDS_EMPTY;
  for (int i = 0; i < 8; i++)
    world =
        bounds_include(world, pose_to_world(cover->plan->frame, bounds_point(bounds, vec(i & 1, i >> 1 & 1, i >> 2))));
  const SpanBinding bindings[] = {{"i", {copy[0], copy[0]}},
                                  {"j", {copy[1], copy[1]}},
                                  {"k", {copy[2], copy[2]}},
                                  {"x", {world.lower.x, world.upper.x}},
                                  {"y", {world.lower.y, world.upper.y}},
                                  {"z", {world.lower.z, world.upper.z}}};
  return expression_span(deck_expression(cover->density, ""), bindings, LENGTH(bindings)).most;
}

static double box_weight(const Box *box)
{
  const Vec3 size = vec_sub(box->bounds.upper, box->bounds.lower);
  return box->ceiling * size.x * size.y * size.z;
}

static double total_weight(const Boxes *boxes)
{
  return boxes->count ? boxes->items[boxes->count - 1].weight_so_far : 0;
}

static void add_box(Boxes *boxes, Box box)
{
  box.weight_so_far = total_weight(boxes) + box_weight(&box);
  if (box_weight(&box) > 0) LIST_PUSH(*boxes, box);
}

/* A box that is inside one with the ceiling `known`. */
static Box box_over(const Cover *cover, Bounds bounds, double known)
{
  const double ceiling = (cover->density ? expression_ceiling(cover, bounds) : 1) * impact_density(cover, bounds);
  const bool counts = ceiling > 0 && sampler_may_meet(cover->sampler, bounds);
  return (Box){bounds, counts ? lesser(ceiling, known) : 0, 0};
}

/* Adds the box, halved up to `halvings` times until no part weighs more than `heaviest`. */
static void add_parts(Cover *cover, Box box, double heaviest, int halvings)
{
  if (!halvings || box_weight(&box) <= heaviest) return add_box(&cover->boxes, box);
  const int axis = bounds_longest_axis(box.bounds);
  Bounds halves[2] = {box.bounds, box.bounds};
  halves[0].upper.at[axis] = halves[1].lower.at[axis] = (box.bounds.lower.at[axis] + box.bounds.upper.at[axis]) / 2;
  for (int i = 0; i < 2; i++) add_parts(cover, box_over(cover, halves[i], box.ceiling), heaviest, halvings - 1);
}

static void refine(Cover *cover, double heaviest, int halvings)
{
  const Boxes old = cover->boxes;
  cover->boxes = (Boxes){0};
  for (size_t i = 0; i < old.count; i++) add_parts(cover, old.items[i], heaviest, halvings);
  free(old.items);
}

static Vec3 random_point_in(Bounds bounds, uint64_t random)
{
  return bounds_point(bounds, vec(random_uniform(random, 0), random_uniform(random, 1), random_uniform(random, 2)));
}

static PetscErrorCode guess_ceiling(Cover *cover, Box *box)
{
  Vec3 points[GUESS_DRAWS];
  double values[GUESS_DRAWS];
  size_t count = 0;
  PetscFunctionBeginUser;
  for (int i = 0; i < GUESS_DRAWS; i++) {
    points[count] = random_point_in(box->bounds, random_key(cover->random, cover->drawn++));
    count += sampler_holds(cover->sampler, points[count]);
  }
  PetscCall(find_densities(cover, points, count, values));
  box->ceiling = 0;
  for (size_t i = 0; i < count; i++) box->ceiling = greater(box->ceiling, GUESS_MARGIN * values[i]);
  PetscFunctionReturn(0);
}

static PetscErrorCode start_cover(Cover *cover)
{
  Boxes *boxes = &cover->boxes;
  PetscFunctionBeginUser;
  add_box(boxes, box_over(cover, solid_bounds(cover->sampler->solid), INFINITY));
  for (int i = 0; i < POLE_HALVINGS && boxes->count < POLE_BOXES && isinf(total_weight(boxes)); i++)
    refine(cover, DBL_MAX, 1);
  for (size_t i = 0; i < boxes->count; i++)
    if (isinf(box_weight(&boxes->items[i]))) PetscCall(guess_ceiling(cover, &boxes->items[i]));
  refine(cover, INFINITY, 0); /* which sums the weights anew */
  PetscFunctionReturn(0);
}

/* Where the density is negative or no number there may be no box, so even draws look for that. */
static PetscErrorCode check_density(Cover *cover)
{
  Vec3 points[BATCH];
  double values[BATCH];
  size_t count = 0;
  for (int i = 0; i < BATCH; i++)
    count += sampler_draw(cover->sampler, random_key(cover->random, cover->drawn++), &points[count]);
  return find_densities(cover, points, count, values);
}

static PetscErrorCode draw_batch(Cover *cover, size_t wanted, Points *seeds)
{
  Vec3 points[BATCH];
  double bars[BATCH], values[BATCH];
  size_t count = 0;
  PetscFunctionBeginUser;
  for (int i = 0; i < BATCH; i++) {
    const uint64_t random = random_key(cover->random, cover->drawn++);
    const double weight = random_uniform(random, 3) * total_weight(&cover->boxes);
    const Box *box = cover->boxes.items;
    for (size_t span = cover->boxes.count; span > 1; span -= span / 2)
      if (box[span / 2 - 1].weight_so_far <= weight) box += span / 2;
    points[count] = random_point_in(box->bounds, random);
    bars[count] = random_uniform(random, 4) * box->ceiling;
    count += sampler_holds(cover->sampler, points[count]);
  }
  PetscCall(find_densities(cover, points, count, values));
  for (size_t i = 0; i < count && seeds->count < wanted; i++)
    if (values[i] > bars[i]) LIST_PUSH(*seeds, points[i]);
  PetscFunctionReturn(0);
}

static PetscErrorCode scatter(Cover *cover, size_t count, Points *seeds)
{
  const bool is_whole = cover->sampler->solid == &cover->plan->solid;
  const size_t most_draws = is_whole ? 100 * count + 10000000 : 1000 * count + 10000;
  PetscFunctionBeginUser;
  for (int i = 0; i < (is_whole ? 64 : 1) && cover->density; i++) PetscCall(check_density(cover));
  PetscCall(start_cover(cover));
  for (size_t draws = BATCH; draws < most_draws && cover->boxes.count; draws *= 2) {
    const size_t before = seeds->count;
    for (size_t i = 0; i < draws && seeds->count < count; i += BATCH) PetscCall(draw_batch(cover, count, seeds));
    if (seeds->count == count) PetscFunctionReturn(0);
    if ((double)(seeds->count - before) < GOOD_YIELD * (double)draws)
      refine(cover, total_weight(&cover->boxes) / lesser((double)draws / DRAWS_A_BOX, MOST_BOXES_A_ROUND), INT_MAX);
  }
  const DeckNode *cause = cover->density ? cover->density : cover->impact;
  DeckCheck(!is_whole || seeds->count, cause,
            "this is 0 all over the body, or nearly; x, y and z are in the world at the start, unless you add `frame: "
            "shape`");
  DeckCheck(!is_whole, cause,
            "this crowds the seeds into too small a part of the body; widen it, or break that part again in `layers`");
  PetscFunctionReturn(0);
}

PetscErrorCode density_scatter(const Fracture *plan, const DeckNode *section, const Sampler *sampler, size_t count,
                               uint64_t random, Points *seeds)
{
  Cover cover = {plan, sampler, deck_find(section, "density"), deck_find(section, "impact"), .random = random};
  PetscFunctionBeginUser;
  if (cover.impact) PetscCall(plan_evaluate(plan, cover.impact, "at", cover.impact_at.at));
  if (cover.impact) PetscCall(plan_evaluate(plan, cover.impact, "radius", &cover.impact_radius));
  cover.impact_at = pose_to_local(plan->frame, cover.impact_at);
  const PetscErrorCode code = scatter(&cover, count, seeds);
  free(cover.boxes.items);
  PetscFunctionReturn(code);
}
