/* Walks the tree of pieces, as far as it meets a range of numbers. */
#include "core/random.h"
#include "fracture/lumps.h"
#include "fracture/plan.h"
#include "fracture/wall.h"

#define MOST_WARPED_FACETS 2e4
#define MOST_ROUGH_FACETS 5e5
#define CLUSTER_MASK ((INT64_C(1) << 52) - 1) /* expressions hold it in a double */

/* Cells are cut from a large mesh in batches, each from its own crop of it. */
enum { BATCH_CELLS = 32, CROP_ABOVE_EDGES = 1000 };

typedef struct {
  const Fracture *plan;
  int64_t from, to;
  Knife knife;
  Pieces *pieces;
} Walk;

/* What is to be done to a piece next. */
typedef struct {
  const Layer *layer;
  int cut; /* how many of the layer's `cuts` it has been through */
} Task;

static PetscErrorCode visit(Walk *walk, const Branch *piece, Task task);

static bool is_wanted(const Walk *walk, Range range)
{
  return range.first < walk->to && range.first + range.count > walk->from;
}

/* Which of `count` equal parts of the range are wanted. */
static PetscErrorCode wanted_parts(const Walk *walk, Range range, int64_t count, int64_t *first, int64_t *beyond)
{
  const int64_t each = range.count / count;
  DeckCheck(each > 0, walk->plan->section, "the layers make more pieces than can be numbered; use fewer");
  *first = walk->from > range.first ? (walk->from - range.first) / each : 0;
  *beyond = walk->to > range.first ? (walk->to - 1 - range.first) / each + 1 : 0;
  if (*beyond > count) *beyond = count;
  return 0;
}

static Range equal_part(Range range, int64_t count, int64_t part)
{
  return (Range){range.first + range.count / count * part, range.count / count};
}

/* Takes from the front of `rest` in proportion to volume, but leaves the smallest lump enough to be broken again. */
static Range part_by_volume(Range *rest, double volume, double rest_volume)
{
  const Range part = {rest->first, (int64_t)((double)rest->count * clamp(volume / rest_volume, 1e-4, 1 - 1e-4))};
  *rest = (Range){part.first + part.count, rest->count - part.count};
  return part;
}

static Branch child_of(const Walk *walk, const Branch *piece, const Layer *layer, int64_t count, int64_t index)
{
  Branch child = *piece;
  child.parent = piece;
  child.range = equal_part(piece->range, count, index);
  child.random = random_key(random_key(piece->random, FOR_CHILDREN), (uint64_t)index);
  if (layer == walk->plan->layers.items) child.cluster = (piece->cluster * count + index) & CLUSTER_MASK;
  return child;
}

/* Goes on with each lump of what `child` has taken from its parent. */
static PetscErrorCode visit_lumps(Walk *walk, const Branch *child, const Solids *lumps, Task next)
{
  double rest_volume = 0;
  Range rest = child->range;
  PetscFunctionBeginUser;
  for (size_t i = 0; lumps->count > 1 && i < lumps->count; i++) rest_volume += solid_moments(&lumps->items[i]).volume;
  for (size_t i = 0; i < lumps->count; i++) {
    Branch lump = *child;
    lump.solid = &lumps->items[i];
    lump.lumps = lumps;
    lump.random = random_key(child->random, i);
    lump.range = rest;
    if (i + 1 < lumps->count) {
      const double volume = solid_moments(lump.solid).volume;
      lump.range = part_by_volume(&rest, volume, rest_volume);
      rest_volume -= volume;
    }
    DeckCheck(lump.range.count > 0, walk->plan->section, "the layers make more pieces than can be numbered; use fewer");
    if (!lump.parent) lump.room = plan_room_for(walk->plan, lump.solid);
    if (is_wanted(walk, lump.range)) PetscCall(visit(walk, &lump, next));
  }
  PetscFunctionReturn(0);
}

/* Takes the solid. */
static PetscErrorCode visit_solid(Walk *walk, const Branch *child, Solid solid, Task next)
{
  Solids lumps = lumps_of(&walk->knife, &solid);
  const PetscErrorCode code = visit_lumps(walk, child, &lumps, next);
  solids_clear(&lumps);
  return code;
}

static Bounds common_bounds(Bounds a, Bounds b)
{
  for (int axis = 0; axis < 3; axis++) {
    a.lower.at[axis] = greater(a.lower.at[axis], b.lower.at[axis]);
    a.upper.at[axis] = greater(a.lower.at[axis], lesser(a.upper.at[axis], b.upper.at[axis]));
  }
  return a;
}

/* The room in a piece that a convex cell of warped space can take. */
static Bounds room_in(const Walk *walk, const Branch *piece, const Warp *warp, const Polyhedron *cell)
{
  const Bounds bounds = bounds_grow(polyhedron_bounds(cell), CLEARANCE * walk->knife.tolerance);
  return common_bounds(piece->room, warp_bounds(warp, bounds));
}

static PetscErrorCode visit_cell(Walk *walk, Branch child, const Layer *layer, const Warp *warp, const Polyhedron *cell)
{
  HalfSpaces planes = {0};
  PetscFunctionBeginUser;
  child.room = room_in(walk, child.parent, warp, cell);
  if (warp->count) PetscCall(plan_check_fineness(deck_find(layer->node, "warp"), child.room, MOST_WARPED_FACETS));
  for (size_t f = 0; f < cell->faces.count; f++)
    if (cell->faces.items[f].kind == FACE_INNER) LIST_PUSH(planes, cell->faces.items[f].plane);
  const Region region = {planes.items, planes.count, false, FACE_INNER, *warp};
  child.region = &region;
  const PetscErrorCode code =
      visit_solid(walk, &child, carve(&walk->knife, child.solid, &region), (Task){layer + 1, 0});
  free(planes.items);
  PetscFunctionReturn(code);
}

static bool is_large(const Solid *solid)
{
  size_t edges = 0;
  for (size_t i = 0; i < solid->count; i++) edges += solid->items[i].edges.count;
  return edges > CROP_ABOVE_EDGES;
}

/* The wanted cells of the batch that starts at `start`. A crop serves the whole batch, so that no bit depends on which
 * of them are wanted. */
static PetscErrorCode visit_batch(Walk *walk, const Branch *piece, const Layer *layer, const Voronoi *voronoi,
                                  int64_t start, Polyhedron *cells)
{
  const Warp warp = plan_warp(deck_find(layer->node, "warp"), random_key(piece->random, FOR_WARP));
  const int64_t total = (int64_t)voronoi->seeds.count,
                count = total - start < BATCH_CELLS ? total - start : BATCH_CELLS;
  const bool cropped = total > BATCH_CELLS && is_large(piece->solid);
  Bounds room = BOUNDS_EMPTY;
  for (int64_t i = 0; i < count; i++) {
    polyhedron_empty(&cells[i]);
    if (cropped || is_wanted(walk, equal_part(piece->range, total, start + i)))
      voronoi_cell(voronoi, &walk->knife, start + i, warp_bounds(&warp, piece->room), &cells[i]);
    if (cropped && cells[i].faces.count) room = bounds_join(room, room_in(walk, piece, &warp, &cells[i]));
  }
  Solid near = {0};
  PetscErrorCode code = 0;
  if (room.lower.x <= room.upper.x) near = crop(&walk->knife, piece->solid, room);
  for (int64_t i = 0; i < count && !code; i++) {
    Branch child = child_of(walk, piece, layer, total, start + i);
    if (cropped) child.solid = &near;
    if (cells[i].faces.count && is_wanted(walk, child.range)) code = visit_cell(walk, child, layer, &warp, &cells[i]);
  }
  solid_clear(&near);
  return code;
}

static PetscErrorCode pass_by(Walk *walk, const Branch *piece, Task next)
{
  Branch same = *piece;
  same.random = random_key(piece->random, FOR_CHILDREN);
  return visit(walk, &same, next);
}

static PetscErrorCode break_into_cells(Walk *walk, const Branch *piece, const Layer *layer)
{
  const bool is_first = layer == walk->plan->layers.items;
  Polyhedron cells[BATCH_CELLS] = {0};
  Voronoi own = {0};
  const Voronoi *voronoi = is_first ? &walk->plan->first_cells : &own;
  int64_t first = 0, beyond = 0;
  PetscErrorCode code = is_first ? 0 : seeds_make_cells(walk->plan, layer, piece, &own);
  if (!code)
    code = voronoi->seeds.count ? wanted_parts(walk, piece->range, (int64_t)voronoi->seeds.count, &first, &beyond)
                                : pass_by(walk, piece, (Task){layer + 1, 0});
  for (int64_t start = first - first % BATCH_CELLS; start < beyond && !code; start += BATCH_CELLS)
    code = visit_batch(walk, piece, layer, voronoi, start, cells);
  for (int i = 0; i < BATCH_CELLS; i++) polyhedron_clear(&cells[i]);
  voronoi_clear(&own);
  return code;
}

static PetscErrorCode visit_sides(Walk *walk, const Branch *piece, const Region regions[2], const Solids sides[2],
                                  Task next)
{
  double volumes[2] = {0, 0};
  Range rest = piece->range;
  PetscFunctionBeginUser;
  if (!sides[0].count || !sides[1].count) PetscFunctionReturn(pass_by(walk, piece, next));
  for (int side = 0; side < 2; side++)
    for (size_t i = 0; i < sides[side].count; i++) volumes[side] += solid_moments(&sides[side].items[i]).volume;
  for (int side = 0; side < 2; side++) {
    Branch child = child_of(walk, piece, next.layer, 2, side);
    child.range = side ? rest : part_by_volume(&rest, volumes[0], volumes[0] + volumes[1]);
    child.region = &regions[side];
    if (!regions[side].outside) {
      Polyhedron cell = {0};
      polyhedron_make_box(&cell, warp_bounds(&regions[side].warp, piece->room), FACE_OUTER);
      knife_clip_all(&walk->knife, &cell, regions[side].planes, regions[side].count, FACE_INNER);
      child.room = room_in(walk, piece, &regions[side].warp, &cell);
      polyhedron_clear(&cell);
    }
    PetscCall(visit_lumps(walk, &child, &sides[side], next));
  }
  PetscFunctionReturn(0);
}

/* One warp serves a cut through all pieces, so that its crack runs on from one to the next. */
static PetscErrorCode break_by_cut(Walk *walk, const Branch *piece, Task task)
{
  const Fracture *plan = walk->plan;
  const DeckNode *cuts = deck_find(task.layer->node, "cuts"), *noise = deck_find(task.layer->node, "warp");
  const uint64_t of_layer =
      random_key(random_key(plan->root.random, FOR_CUT), (uint64_t)(task.layer - plan->layers.items));
  const Warp warp = plan_warp(noise, random_key(of_layer, (uint64_t)task.cut));
  HalfSpaces planes = {0};
  PetscFunctionBeginUser;
  if (task.cut == deck_count(cuts)) PetscFunctionReturn(visit(walk, piece, (Task){task.layer + 1, 0}));
  PetscCall(plan_check_fineness(noise, solid_bounds(piece->solid), MOST_WARPED_FACETS));
  PetscCall(cutter_read(plan, deck_item(cuts, task.cut), piece, &planes));
  const HalfSpace far_side = other_side(planes.items[0]);
  const Region regions[2] = {
      {planes.items, planes.count, false, FACE_INNER, warp},
      {planes.count > 1 ? planes.items : &far_side, planes.count, planes.count > 1, FACE_INNER, warp}};
  Solids sides[2];
  for (int side = 0; side < 2; side++) {
    Solid solid = carve(&walk->knife, piece->solid, &regions[side]);
    sides[side] = lumps_of(&walk->knife, &solid);
  }
  const PetscErrorCode code = visit_sides(walk, piece, regions, sides, (Task){task.layer, task.cut + 1});
  for (int side = 0; side < 2; side++) solids_clear(&sides[side]);
  free(planes.items);
  PetscFunctionReturn(code);
}

static PetscErrorCode visit_block(Walk *walk, Branch child, const Layer *layer, const WallBlock *block,
                                  const Boxes *openings)
{
  HalfSpace sides[6];
  Region region = {sides, 6, false, FACE_OUTER, {0}};
  box_sides(block->box, sides);
  Solid solid = carve(&walk->knife, child.solid, &region);
  region.outside = true;
  for (size_t i = 0; i < openings->count; i++) {
    if (!bounds_overlap(&block->box, &openings->items[i])) continue;
    box_sides(openings->items[i], sides);
    Solid rest = carve(&walk->knife, &solid, &region);
    solid_clear(&solid);
    solid = rest;
  }
  child.parent = NULL;
  child.material = block->material;
  if (layer == walk->plan->layers.items) child.cluster = block->unit;
  return visit_solid(walk, &child, solid, (Task){layer + 1, 0});
}

/* Plaster gets half of the numbers, since a later layer is likely to break it into about as many pieces. */
static PetscErrorCode break_into_bricks(Walk *walk, const Branch *piece, const Layer *layer)
{
  const DeckNode *section = deck_find(layer->node, "bricks");
  Boxes openings = {0};
  Wall wall;
  WallBlock block;
  int64_t first = 0, beyond = 0;
  PetscFunctionBeginUser;
  PetscCall(wall_read(section, solid_bounds(piece->solid), &wall));
  const int64_t slots = wall_slot_count(&wall), sheets = (wall.plaster[0] > 0) + (wall.plaster[1] > 0);
  const Range masonry = equal_part(piece->range, sheets ? 2 : 1, 0), plaster = equal_part(piece->range, 2, 1);
  PetscCall(wanted_parts(walk, masonry, slots, &first, &beyond));
  PetscErrorCode code = wall_read_openings(section, &wall, walk->plan->copy, &openings);
  for (int64_t slot = first; slot < beyond && !code; slot++) {
    if (!wall_masonry(&wall, slot, &block)) continue;
    Branch child = child_of(walk, piece, layer, slots, slot);
    child.range = equal_part(masonry, slots, slot);
    code = visit_block(walk, child, layer, &block, &openings);
  }
  for (int side = 0; side < 2 && sheets && !code; side++) {
    Branch child = child_of(walk, piece, layer, slots + 2, slots + side);
    child.range = equal_part(plaster, sheets, side % sheets);
    if (wall_plaster(&wall, side, &block) && is_wanted(walk, child.range))
      code = visit_block(walk, child, layer, &block, &openings);
  }
  free(openings.items);
  PetscFunctionReturn(code);
}

static PetscErrorCode finish(Walk *walk, const Branch *branch)
{
  Piece piece;
  PetscFunctionBeginUser;
  if (branch->range.first < walk->from) PetscFunctionReturn(0);
  if (walk->plan->roughness.count && branch->parent)
    PetscCall(plan_check_fineness(deck_find(walk->plan->section, "roughness"), branch->room, MOST_ROUGH_FACETS));
  if (piece_make(walk->plan, &walk->knife, branch, &piece)) LIST_PUSH(*walk->pieces, piece);
  PetscFunctionReturn(0);
}

static PetscErrorCode visit(Walk *walk, const Branch *piece, Task task)
{
  const Layer *layer = task.layer;
  double share = 1;
  PetscFunctionBeginUser;
  if (layer == walk->plan->layers.items + walk->plan->layers.count) PetscFunctionReturn(finish(walk, piece));
  const DeckNode *only = deck_find(layer->node, "only"), *chance = deck_find(layer->node, "share");
  if (only && (int)piece->material != MATERIAL_BRICK + deck_choice(only, ""))
    share = 0;
  else if (chance && task.cut == 0)
    PetscCall(plan_evaluate_for(walk->plan, piece, chance, &share));
  if (random_uniform(piece->random, FOR_SHARE) >= share)
    PetscFunctionReturn(pass_by(walk, piece, (Task){layer + 1, 0}));
  PetscFunctionReturn(layer->method == METHOD_BRICKS ? break_into_bricks(walk, piece, layer)
                      : layer->method == METHOD_CUTS ? break_by_cut(walk, piece, task)
                                                     : break_into_cells(walk, piece, layer));
}

PetscErrorCode fracture_make(const Fracture *plan, int64_t from, int64_t to, Pieces *pieces)
{
  Walk walk = {plan, from, to, {.tolerance = plan->tolerance}, pieces};
  const PetscErrorCode code = from < to ? visit(&walk, &plan->root, (Task){plan->layers.items, 0}) : 0;
  knife_clear(&walk.knife);
  return code;
}
