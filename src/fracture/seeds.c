/* Where the seeds of Voronoi cells lie.
 *
 * A density is sampled by rejection, without knowing its peak. Each candidate gets the rank u / density, with u
 * uniform and the density taken relative to that of the candidates, and the lowest ranks win. That is exact once the
 * winning rank times the density is below 1 everywhere, so candidates are drawn until it nearly is. */
#include "core/random.h"
#include "fracture/peaks.h"
#include "fracture/plan.h"

#define MOST_SEEDS 1e7
#define FLATTENED_SHARE 0.02 /* of the seeds may be missing from the density's peaks */

typedef struct {
  Vec3 point;
  double rank, density;
} Candidate;

typedef struct {
  const Fracture *plan;
  const DeckNode *density, *impact;
  Vec3 impact_at;
  double impact_radius;
  Sampler sampler;
  uint64_t random, drawn;
  LIST(Candidate) best;
  double winning_rank;
} Lottery;

static int compare_ranks(const void *a, const void *b)
{
  const Candidate *first = a, *second = b;
  if (first->rank != second->rank) return first->rank < second->rank ? -1 : 1;
  return (first->point.x > second->point.x) - (first->point.x < second->point.x);
}

/* Falls as the cube of the distance, so that pieces grow in proportion to it. */
static double impact_density(const Lottery *lottery, Vec3 at)
{
  const double square =
      1 + vec_square(vec_sub(at, lottery->impact_at)) / (lottery->impact_radius * lottery->impact_radius);
  return 1 / (square * sqrt(square));
}

/* A Density: the expression's, times the impact's. */
static PetscErrorCode wanted_density(const void *context, const Vec3 *points, size_t count, double *values)
{
  const Lottery *lottery = context;
  const double *copy = lottery->plan->copy;
  double at[3][DENSITY_BATCH];
  PetscFunctionBeginUser;
  for (size_t i = 0; i < count; i++) {
    const Vec3 place = pose_to_world(lottery->plan->frame, points[i]);
    for (int axis = 0; axis < 3; axis++) at[axis][i] = place.at[axis];
    values[i] = 1;
  }
  const Binding bindings[] = {{"i", copy[0], NULL}, {"j", copy[1], NULL}, {"k", copy[2], NULL},
                              {"x", 0, at[0]},      {"y", 0, at[1]},      {"z", 0, at[2]}};
  if (lottery->density) PetscCall(deck_evaluate_many(lottery->density, bindings, LENGTH(bindings), count, values));
  for (size_t i = 0; i < count && lottery->impact; i++)
    values[i] *= impact_density(lottery, vec(at[0][i], at[1][i], at[2][i]));
  PetscFunctionReturn(0);
}

static PetscErrorCode draw_batch(Lottery *lottery)
{
  Vec3 points[DENSITY_BATCH];
  double chances[DENSITY_BATCH], densities[DENSITY_BATCH];
  size_t count = 0;
  PetscFunctionBeginUser;
  for (int i = 0; i < DENSITY_BATCH; i++) {
    const uint64_t random = random_key(lottery->random, lottery->drawn++);
    chances[count] = random_uniform(random, SAMPLER_DRAWS);
    count += sampler_draw(&lottery->sampler, random, &points[count]);
  }
  PetscCall(wanted_density(lottery, points, count, densities));
  for (size_t i = 0; i < count; i++) {
    const double density = densities[i] / sampler_density(&lottery->sampler, points[i]), rank = chances[i] / density;
    if (rank < lottery->winning_rank) LIST_PUSH(lottery->best, (Candidate){points[i], rank, density});
  }
  PetscFunctionReturn(0);
}

/* Keeps the best `count`, and says whether they follow the density. */
static bool choose_winners(Lottery *lottery, size_t count)
{
  double missing = 0;
  if (!lottery->best.items || lottery->best.count < count) return false;
  qsort(lottery->best.items, lottery->best.count, sizeof(Candidate), compare_ranks);
  lottery->best.count = count;
  lottery->winning_rank = lottery->best.items[count - 1].rank;
  for (size_t i = 0; i < count; i++) missing += greater(0, lottery->best.items[i].density * lottery->winning_rank - 1);
  return missing <= FLATTENED_SHARE * (double)count;
}

/* The whole shape gets many more candidates than a piece of it does, and must not fall short. */
static PetscErrorCode hold_lottery(Lottery *lottery, size_t count, bool is_whole)
{
  const DeckNode *cause = lottery->density ? lottery->density : lottery->impact;
  const uint64_t least = 16 * count + (is_whole ? 32768 : 0), most = is_whole ? 100 * count + 20000000 : 2000 * count;
  bool fair = false;
  PetscFunctionBeginUser;
  if (is_whole && lottery->density)
    PetscCall(peaks_focus(&lottery->sampler, wanted_density, lottery, random_key(lottery->random, UINT64_MAX)));
  for (uint64_t round = 2 * count; (!fair || lottery->drawn < least) && lottery->drawn < most; round *= 2) {
    while (lottery->drawn < round && lottery->drawn < most) PetscCall(draw_batch(lottery));
    fair = choose_winners(lottery, count);
  }
  DeckCheck(!is_whole || lottery->best.count, cause,
            "this is 0 all over the body; x, y and z are in the world at the start, unless you add `frame: shape`");
  DeckCheck(!is_whole || fair, cause,
            "this crowds the seeds into too small a part of the body; widen it, or break that part again in `layers`");
  PetscFunctionReturn(0);
}

PetscErrorCode seeds_scatter(const Fracture *plan, const DeckNode *section, const Branch *piece, size_t count,
                             uint64_t random, Points *seeds)
{
  Lottery lottery = {plan, deck_find(section, "density"), deck_find(section, "impact"), .random = random,
                     .winning_rank = INFINITY};
  PetscErrorCode code = 0;
  PetscFunctionBeginUser;
  if (lottery.impact) PetscCall(plan_evaluate(plan, lottery.impact, "at", lottery.impact_at.at));
  if (lottery.impact) PetscCall(plan_evaluate(plan, lottery.impact, "radius", &lottery.impact_radius));
  lottery.sampler = sampler_new(piece->solid, plan->tolerance);
  if (lottery.impact)
    sampler_focus(&lottery.sampler, pose_to_local(plan->frame, lottery.impact_at), lottery.impact_radius);
  if (lottery.density || lottery.impact) {
    code = hold_lottery(&lottery, count, piece->solid == &plan->solid);
    for (size_t i = 0; i < lottery.best.count; i++) LIST_PUSH(*seeds, lottery.best.items[i].point);
  } else {
    Vec3 point;
    for (uint64_t draw = 0; seeds->count < count && draw < 10000 * (seeds->count + 10); draw++)
      if (sampler_draw(&lottery.sampler, random_key(random, draw), &point)) LIST_PUSH(*seeds, point);
  }
  sampler_clear(&lottery.sampler);
  free(lottery.best.items);
  PetscFunctionReturn(code);
}

/* Along an axis where the piece is thinner than `size`, one cell spans it. */
double seeds_by_size(double size, double volume, Bounds bounds)
{
  for (int axis = 0; axis < 3; axis++) volume /= lesser(size, bounds.upper.at[axis] - bounds.lower.at[axis]);
  return greater(1, round(volume));
}

static PetscErrorCode place_at_random(const Fracture *plan, const Layer *layer, const Branch *piece, Points *seeds)
{
  const DeckNode *node = deck_find(layer->node, fracture_keys[layer->method].name);
  double count;
  PetscFunctionBeginUser;
  PetscCall(plan_evaluate_for(plan, piece, node, &count));
  if (layer->method == METHOD_SIZE)
    count = seeds_by_size(count, solid_moments(piece->solid).volume, solid_bounds(piece->solid));
  DeckCheck(count <= MOST_SEEDS, node, "this makes %.3g pieces of one, and the limit is %g; give a larger size", count,
            MOST_SEEDS);
  const bool is_whole = piece->solid == &plan->solid; /* even its one cell may have several lumps */
  DeckCheck(count > 0.5 || !is_whole, node, "there would be no pieces; give 1 or more");
  if (count > 1.5 || is_whole)
    PetscCall(
        seeds_scatter(plan, layer->node, piece, (size_t)round(count), random_key(piece->random, FOR_SEEDS), seeds));
  PetscFunctionReturn(0);
}

static PetscErrorCode place_as_listed(const Fracture *plan, const DeckNode *list, Points *seeds)
{
  PetscFunctionBeginUser;
  for (int i = 0; i < deck_count(list); i++) {
    Vec3 point;
    PetscCall(plan_evaluate(plan, deck_item(list, i), "", point.at));
    LIST_PUSH(*seeds, pose_to_local(plan->frame, point));
  }
  PetscFunctionReturn(0);
}

static PetscErrorCode place_on_lattice(const Fracture *plan, const DeckNode *section, const Branch *piece,
                                       Points *seeds)
{
  const Bounds box = solid_bounds(piece->solid);
  const double jitter = deck_number(section, "jitter");
  const uint64_t random = random_key(piece->random, FOR_SEEDS);
  Vec3 counts;
  PetscFunctionBeginUser;
  PetscCall(plan_evaluate(plan, section, "lattice", counts.at));
  const double total = round(counts.x) * round(counts.y) * round(counts.z);
  DeckCheck(total <= MOST_SEEDS, deck_find(section, "lattice"), "these are %.3g seeds; give at most %g", total,
            MOST_SEEDS);
  for (uint64_t i = 0; i < (uint64_t)total; i++) {
    Vec3 point;
    for (uint64_t axis = 0, rest = i; axis < 3; axis++) {
      const uint64_t count = (uint64_t)round(counts.at[axis]);
      const double place = (double)(rest % count) + 0.5 + jitter * (random_uniform(random, 3 * i + axis) - 0.5);
      point.at[axis] = box.lower.at[axis] + place / (double)count * (box.upper.at[axis] - box.lower.at[axis]);
      rest /= count;
    }
    LIST_PUSH(*seeds, point);
  }
  PetscFunctionReturn(0);
}

Warp seeds_warp(const Layer *layer, const Branch *piece)
{
  return plan_warp(deck_find(layer->node, "warp"), random_key(piece->random, FOR_WARP));
}

PetscErrorCode seeds_make_cells(const Fracture *plan, const Layer *layer, const Branch *piece, Voronoi *cells)
{
  const DeckNode *node = layer->node;
  const Warp warp = seeds_warp(layer, piece);
  Points seeds = {0};
  const PetscErrorCode code = layer->method == METHOD_SEEDS ? place_as_listed(plan, deck_find(node, "seeds"), &seeds)
                              : layer->method == METHOD_LATTICE ? place_on_lattice(plan, node, piece, &seeds)
                                                                : place_at_random(plan, layer, piece, &seeds);
  for (size_t i = 0; i < seeds.count; i++) seeds.items[i] = warp_point(&warp, seeds.items[i]);
  *cells = voronoi_new(&seeds, deck_find(node, "stretch") ? deck_vector(node, "stretch") : vec(1, 1, 1));
  return code;
}
