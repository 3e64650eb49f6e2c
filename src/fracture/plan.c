/* Reads and checks a `fracture` section, and makes what all of its pieces need. */
#include "fracture/plan.h"

#include "core/random.h"
#include "fracture/facets.h"
#include "fracture/lumps.h"
#include "fracture/wall.h"

#define TOLERANCE 1e-12    /* of the shape's size */
#define NEARLY_CONVEX 0.25 /* of the proxy's tolerance */
#define AMPLITUDES_A_BEND 5
#define METHODS "pieces, size, seeds, lattice, cuts and bricks"

bool layer_breaks(const Layer *layer, Material material)
{
  const DeckNode *only = deck_find(layer->node, "only");
  return !only || (int)material == MATERIAL_BRICK + deck_choice(only, "");
}

static PetscErrorCode evaluate_at(const Fracture *plan, const DeckNode *node, const char *path, Vec3 centre,
                                  double volume, double random, double *values)
{
  const Vec3 at = pose_to_world(plan->frame, centre);
  const Binding bindings[] = {{"i", plan->copy[0], NULL}, {"j", plan->copy[1], NULL}, {"k", plan->copy[2], NULL},
                              {"x", at.x, NULL},          {"y", at.y, NULL},          {"z", at.z, NULL},
                              {"volume", volume, NULL},   {"random", random, NULL}};
  return deck_evaluate(node, path, bindings, LENGTH(bindings), values);
}

PetscErrorCode plan_evaluate(const Fracture *plan, const DeckNode *node, const char *path, double *values)
{
  return evaluate_at(plan, node, path, vec(0, 0, 0), 0, 0, values);
}

PetscErrorCode plan_evaluate_for(const Fracture *plan, const Branch *piece, const DeckNode *node, double *value)
{
  if (!expression_input_count(deck_expression(node, ""))) return *value = deck_number(node, ""), 0;
  const Moments moments = solid_moments(piece->solid);
  uint64_t random = random_key(piece->random, FOR_EXPRESSIONS);
  for (const char *letter = deck_name(node); *letter; letter++) random = random_key(random, (unsigned char)*letter);
  return evaluate_at(plan, node, "", moments_centre(&moments), moments.volume, random_uniform(random, 0), value);
}

static double bend_size(const DeckNode *section)
{
  return deck_find(section, "size") ? deck_number(section, "size")
                                    : AMPLITUDES_A_BEND * deck_number(section, "amplitude");
}

Warp plan_warp(const DeckNode *section, uint64_t random)
{
  return section ? warp_new(deck_number(section, "amplitude"), bend_size(section), random) : (Warp){0};
}

PetscErrorCode plan_check_fineness(const DeckNode *section, Bounds box, double most)
{
  if (!section || deck_number(section, "amplitude") == 0) return 0;
  const double size = bend_size(section), facets_a_square = 3;
  const Vec3 bends = vec_add_scaled(vec(1, 1, 1), 1 / size, vec_sub(box.upper, box.lower));
  const double facets = facets_a_square * (bends.x * bends.y + bends.y * bends.z + bends.z * bends.x);
  DeckCheck(
      facets <= most, section,
      "bends %g m apart would give one piece about %.2g facets, and the limit is %g; give a larger `size`, or make "
      "smaller pieces",
      size, facets, most);
  return 0;
}

static PetscErrorCode check_noise(const DeckNode *section, double shape_size)
{
  if (!section) return 0;
  const double amplitude = deck_number(section, "amplitude");
  DeckCheck(amplitude <= bend_size(section), section, "the amplitude exceeds the size of a bend; give at most %g m",
            bend_size(section));
  DeckCheck(amplitude <= shape_size, section, "the amplitude exceeds the size of the shape; give well under %g m",
            shape_size);
  return 0;
}

/* `method` is -1 for a section that names none. */
static PetscErrorCode check_modifiers(const DeckNode *node, int method)
{
  static const struct {
    const char *key, *serves;
    int last_method;
  } modifiers[] = {{"density", "pieces or size", METHOD_SIZE},
                   {"impact", "pieces or size", METHOD_SIZE},
                   {"stretch", "pieces, size, seeds or lattice", METHOD_LATTICE},
                   {"warp", "pieces, size, seeds, lattice or cuts", METHOD_CUTS}};
  for (int i = 0; i < LENGTH(modifiers); i++) {
    const DeckNode *given = deck_find(node, modifiers[i].key);
    DeckCheck(!given || (method >= 0 && method <= modifiers[i].last_method), given,
              "this works only beside %s; add one of those, or remove it", modifiers[i].serves);
  }
  return 0;
}

static PetscErrorCode add_layer(Fracture *plan, const DeckNode *node, double shape_size)
{
  int method = -1;
  bool has_bricks = false;
  PetscFunctionBeginUser;
  for (int i = 0; i <= METHOD_BRICKS; i++) {
    const DeckNode *given = deck_find(node, fracture_keys[i].name);
    DeckCheck(!given || method < 0, given, "%s is given too; keep one, and put the other into `layers`",
              fracture_keys[method].name);
    DeckCheck(!given || fracture_keys[i].type != KEY_LIST || deck_count(given), given,
              "the list is empty; add an entry");
    if (given) method = i;
  }
  DeckCheck(method >= 0 || (node == plan->section && deck_count(deck_find(node, "layers"))), node,
            "nothing says how to break it; give one of " METHODS);
  PetscCall(check_modifiers(node, method));
  PetscCall(check_noise(deck_find(node, "warp"), shape_size));
  for (size_t i = 0; i < plan->layers.count; i++) has_bricks |= plan->layers.items[i].method == METHOD_BRICKS;
  DeckCheck(has_bricks || !deck_find(node, "only"), deck_find(node, "only"),
            "only a brick wall has materials; put `bricks` before this layer, or remove this key");
  if (method >= 0) LIST_PUSH(plan->layers, (Layer){node, (Method)method});
  PetscFunctionReturn(0);
}

/* The pieces of one material so far, taken as alike. */
typedef struct {
  double count, volume;
} Tally;

/* Into how many the layer breaks a typical piece. A value that is wrong only for this made-up piece is no error. */
static double typical_split(const Fracture *plan, const Layer *layer, Tally tally)
{
  const DeckNode *node = deck_find(layer->node, fracture_keys[layer->method].name);
  const double volume = tally.volume / tally.count;
  Vec3 values = vec(1, 1, 1);
  if (layer->method == METHOD_SEEDS) return deck_count(node);
  if (layer->method == METHOD_CUTS) return deck_count(node) + 1;
  if (evaluate_at(plan, node, "", vec(0, 0, 0), volume, 0.5, values.at)) return 1;
  if (layer->method == METHOD_SIZE) return seeds_by_size(values.x, volume, solid_bounds(&plan->solid));
  return greater(1, values.x * values.y * values.z);
}

static PetscErrorCode estimate_pieces(Fracture *plan)
{
  Tally tallies[MATERIAL_PLASTER + 1] = {{1, solid_moments(&plan->solid).volume}};
  PetscFunctionBeginUser;
  for (const Layer *layer = plan->layers.items; layer < plan->layers.items + plan->layers.count; layer++) {
    double share = 1;
    if (layer->method == METHOD_BRICKS) {
      Wall wall;
      PetscCall(wall_read(deck_find(layer->node, "bricks"), solid_bounds(&plan->solid), &wall));
      for (int m = 0; m < LENGTH(tallies); m++) wall_tally(&wall, (Material)m, &tallies[m].count, &tallies[m].volume);
      continue;
    }
    if (deck_find(layer->node, "share") && evaluate_at(plan, layer->node, "share", vec(0, 0, 0), 0, 0.5, &share))
      share = 1;
    for (int m = 0; m < LENGTH(tallies); m++)
      if (tallies[m].count > 0 && layer_breaks(layer, (Material)m))
        tallies[m].count *= 1 + share * (typical_split(plan, layer, tallies[m]) - 1);
  }
  for (int m = 0; m < LENGTH(tallies); m++) plan->estimate += tallies[m].count;
  PetscFunctionReturn(0);
}

static PetscErrorCode take_shape(Fracture *plan, const Whole *whole, Bounds bounds)
{
  const bool in_world = deck_choice(plan->section, "frame") == 0;
  Knife knife = {.tolerance = plan->tolerance};
  plan->middle = vec_between(bounds.lower, bounds.upper, 0.5);
  plan->frame = in_world ? whole->pose : (Pose){.rotation = QUAT_IDENTITY};
  plan->frame.position = pose_to_world(plan->frame, plan->middle);
  LIST_PUSH(plan->solid, polyhedron_from_shape(&knife, whole->shape, vec_negate(plan->middle)));
  const bool too_thin = is_film(&knife, plan->solid.items, 1);
  knife_clear(&knife);
  DeckCheck(!too_thin, plan->section, "the shape is too thin for its size to be broken; make it thicker");

  const uint64_t random = random_key(whole->random, (uint64_t)deck_integer(plan->section, "seed"));
  plan->roughness = plan_warp(deck_find(plan->section, "roughness"), random_key(random, FOR_ROUGHNESS));
  plan->root = (Branch){.solid = &plan->solid, .range = {0, FRACTURE_NUMBERS}, .random = random};
  plan->root.room = plan_room_for(plan, &plan->solid);
  return 0;
}

Bounds plan_room_for(const Fracture *plan, const Solid *solid)
{
  return bounds_grow(warp_bounds(&plan->roughness, solid_bounds(solid)), CLEARANCE * plan->tolerance);
}

PetscErrorCode fracture_plan(const DeckNode *section, const Whole *whole, Fracture **made)
{
  const DeckNode *layers = deck_find(section, "layers"), *clusters = deck_find(section, "clusters");
  Fracture *plan = *made = NEW(Fracture, 1);
  PetscFunctionBeginUser;
  DeckCheck(whole->shape->dimensions == 3, section, "fracture needs 3D; remove it");
  DeckCheck(whole->shape->volume > 0, section, "this shape has no volume to break; use a box, or a closed mesh");
  const Bounds bounds = shape_bounds(whole->shape, (Pose){.rotation = QUAT_IDENTITY});
  const double size = bounds_diagonal(bounds);
  *plan = (Fracture){section, .copy = {whole->copy[0], whole->copy[1], whole->copy[2]}, .tolerance = TOLERANCE * size};
  const double share = deck_number(section, "proxy.tolerance");
  plan->fit = (Fit){share, (int)deck_integer(section, "proxy.parts"), NEARLY_CONVEX * share};
  PetscCall(add_layer(plan, section, size));
  for (int i = 0; i < deck_count(layers); i++) PetscCall(add_layer(plan, deck_item(layers, i), size));
  PetscCall(check_noise(deck_find(section, "roughness"), size));
  PetscCall(take_shape(plan, whole, bounds));
  PetscCall(estimate_pieces(plan));
  if (plan->layers.items[0].method < METHOD_CUTS)
    PetscCall(seeds_make_cells(plan, plan->layers.items, &plan->root, &plan->first_cells));
  if (clusters)
    PetscCall(seeds_scatter(plan, NULL, &plan->root, (size_t)deck_integer(clusters, ""),
                            random_key(plan->root.random, FOR_CLUSTERS), &plan->cluster_seeds));
  PetscFunctionReturn(0);
}

double fracture_estimate(const Fracture *plan)
{
  return plan->estimate;
}

void fracture_free(Fracture *plan)
{
  if (!plan) return;
  free(plan->layers.items);
  solid_clear(&plan->solid);
  voronoi_clear(&plan->first_cells);
  free(plan->cluster_seeds.items);
  free(plan);
}
