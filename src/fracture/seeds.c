/* Where the seeds of Voronoi cells lie. */
#include "core/random.h"
#include "fracture/density.h"

#define MOST_SEEDS 1e7

PetscErrorCode seeds_scatter(const Fracture *plan, const DeckNode *section, const Branch *piece, size_t count,
                             uint64_t random, Points *seeds)
{
  Sampler sampler = sampler_new(piece->solid, plan->tolerance);
  const bool is_even = !deck_find(section, "density") && !deck_find(section, "impact");
  const PetscErrorCode code = is_even ? 0 : density_scatter(plan, section, &sampler, count, random, seeds);
  Vec3 point;
  for (uint64_t draw = 0; is_even && seeds->count < count && draw < 10000 * (seeds->count + 10); draw++)
    if (sampler_draw(&sampler, random_key(random, draw), &point)) LIST_PUSH(*seeds, point);
  sampler_clear(&sampler);
  return code;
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
